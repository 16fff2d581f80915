import csv
import gzip
import re

import duckdb
import pytest

from diagnose_support import everything_written, explain, reconciled
from support import AS_OF, TODAY, ago, orders, past


def troubled(**changes):
    today = orders(kind=lambda n: "" if n < 8 else ..., **changes)
    return past(**changes) + today + today[-2:]


def pasted(query):
    return duckdb.connect().execute(query["sql"]).fetchall()


def exported(desk, name):
    with (desk.root / "export" / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_it_shows_figures_baselines_and_rows_and_records_nothing(desk):
    notes = {"baselines": [{"pipeline": "orders", "exclude": [ago(14)]}]}
    found = explain(desk.one(troubled(), notes, uniqueness=["id"]), "--rows", 3)
    assert [(day["value"], day["left_out"]) for day in found["volume"]["baseline_days"]] == [
        (100, None),
        (100, None),
        (None, "excluded by the notes"),
        (100, None),
    ]
    assert len(found["nulls.kind"]["baseline_days"]) == 27
    (lacking,), (repeated,) = found["nulls.kind"]["failing"], found["uniqueness"]["failing"]
    assert (lacking["total"], len(lacking["rows"]), repeated["total"]) == (8, 3, 4)
    assert found["uniqueness"]["check"]["causes"][0]["kind"] == "copies"
    assert not (desk.root / ".reportgen/history.sqlite").exists()
    assert not (desk.root / "reports").exists()


def as_database(desk):
    with duckdb.connect(desk.root / "my shop.duckdb") as database:
        database.execute(f"CREATE TABLE t AS FROM '{desk.root / 'orders.csv'}'")
    return {"path": "my shop.duckdb", "table": "t"}


SOURCES = {
    "csv": lambda desk: "orders.csv",
    "tsv": lambda desk: desk.write("o.tsv", (desk.root / "orders.csv").read_text().replace(",", "\t")).name,
    "gzip": lambda desk: desk.write("o.csv.gz", gzip.compress((desk.root / "orders.csv").read_bytes())).name,
    "parquet": lambda desk: desk.parquet("o.parquet", f"FROM '{desk.root / 'orders.csv'}'").name,
    "duckdb": as_database,
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_printed_sql_runs_elsewhere_and_gives_the_figures(desk, kind):
    desk.csv("orders.csv", troubled())
    desk.csv("ledger.csv", orders())
    settings = {"sum": "amount", "key": ["id"], "against": {"source": "ledger.csv", "day": "day", "sum": "amount"}}
    pipeline = {"source": SOURCES[kind](desk), "day": "day", "uniqueness": ["id"], "reconciliation": settings}
    assert desk.config({"orders": pipeline}).call("explain", "orders", "--as-of", AS_OF) == 0
    printed = dict(re.findall(r"(?ms)^-- ([^\n(]+) \([^\n]*\n(.*?;)(?=\n\n|\n\Z)", desk.out))
    found = {label: pasted({"sql": sql}) for label, sql in printed.items()}
    assert found["The day, and the baseline days that the source holds"][-2:] == [(ago(7), 100), (TODAY, 102)]
    assert (found["Our figure"], found["The system of record's figure"]) == ([(1020,)], [(1000,)])
    assert [row[0] for row in found["The keys that differ"]] == ["repeated", "repeated"]
    assert len(found["The rows that lack kind"]) == 8
    assert len(found["The rows whose key is repeated or incomplete"]) == 4


def test_a_passing_check_has_sql_too(desk):
    desk.one(past() + orders(), freshness={"column": "loaded_at"})
    found = explain(desk)
    assert pasted(found["freshness"]["queries"][0]) == [(TODAY, 100, f"{TODAY} 02:14:00")]
    assert len(pasted(found["coverage"]["queries"][0])) == 8
    assert pasted(explain(desk, "--check", "NULLS.shop")["nulls.shop"]["queries"][0]) == []


def test_an_export_is_whole_and_holds_no_formula(desk):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "\t=1", "-12.50", "plain", 'a,"b"\n']
    desk.one(troubled(**{"=note": lambda n: notes[n % 8]}))
    assert explain(desk, "--rows", 1, "--out", "export")["nulls.kind"]["failing"][0]["exported"] == 8
    written = [row["'=note"] for row in exported(desk, "orders.nulls.kind.rows.csv")]
    assert written[:4] + written[5:] == ["'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", "-12.50", "plain", 'a,"b"\n']
    assert written[4].startswith("'")


def test_a_column_name_cannot_steer_the_export_or_the_terminal(desk):
    name = "../\x1b[2Jup"
    desk.one(past(**{name: "x"}) + orders(**{name: "", "shop": "\x1b]0;title\x07"}))
    assert desk.call("explain", "orders", "--as-of", AS_OF, "--out", "export") == 0
    assert "\x1b" not in desk.out
    assert (
        [path.name for path in desk.root.rglob("*.rows.csv")]
        == [path.name for path in desk.root.glob("export/*")]
        != []
    )


def test_differences_are_exported_by_key_and_by_group(desk):
    reconciled(desk, orders()[1:], orders(), key=["id"], by=["shop"])
    explain(desk, "--out", "export")
    assert exported(desk, "orders.reconciliation.keys.csv") == [
        {"difference": "missing", "id": str(orders()[0]["id"]), "ours": "", "theirs": "10", "gap": "-10"}
    ]
    assert exported(desk, "orders.reconciliation.groups.csv") == [
        {"shop": "shop0", "ours": "90", "theirs": "100", "gap": "-10"}
    ]


@pytest.mark.parametrize("kind", ["csv", "gzip"])
def test_sensitive_values_reach_no_row_export_sql_or_copy(desk, kind):
    desk.csv("orders.csv", troubled(shop=lambda n: f"secret-{n // 8}"))
    desk.config({"orders": {"source": SOURCES[kind](desk), "day": "day", "uniqueness": ["id"], "sensitive": ["SHOP"]}})
    found = explain(desk, "--out", "export")["nulls.kind"]
    assert found["check"]["slice"]["values"] == ["(hidden)"]
    assert {row["shop"] for row in exported(desk, "orders.nulls.kind.rows.csv")} == {"(hidden)"}
    assert "secret-" not in everything_written(desk)
    (query,) = found["queries"]
    assert query["sql"] is None if kind == "gzip" else "secret-" not in str(pasted(query))


def test_an_earlier_day_can_be_explained(desk):
    found = explain(desk.one(past() + orders(ago(2), 1) + orders(), uniqueness=["id"]), "--day", ago(2))
    assert found["uniqueness"]["failing"][0]["total"] == 2


def test_a_stopped_batch_is_told(desk):
    desk.one(past()).csv("batch.csv", orders(rows=3))
    assert desk.call("gate", "orders", "batch.csv", "--as-of", f"{TODAY}T02:45") == 1
    assert desk.call("explain", "orders", "--as-of", AS_OF) == 0
    assert re.search(r"The gate, for 2026-08-04\nTime +02:45\nTrigger +3 rows", desk.out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["order"], "the nearest is “orders”"),
        (["orders", "--check", "volum"], "the nearest is “volume”"),
        (["orders", "--day", "2020-01-01"], "no rows for 2020-01-01"),
        (["orders", "--rows", "-1"], "not a number of rows"),
    ],
)
def test_a_mistake_is_named(desk, arguments, message):
    assert desk.one(orders()).call("explain", *arguments, "--as-of", AS_OF) == 2
    assert message in desk.err


def test_a_source_that_cannot_be_read_exits_3(desk):
    found = explain(desk.config({"orders": {"source": "gone.csv"}}), exit=3)
    assert {each["check"]["outcome"] for each in found.values()} == {"error"}


def test_a_rule_shows_its_bad_rows_and_keeps_sensitive_values_out_of_its_sql(desk):
    rules = {"kinds": {"column": "kind", "one_of": [f"kind{n}" for n in range(6)]}}
    rules["spread"] = {"column": "shop", "max_share": "50%"}
    found = explain(desk.one(orders(shop="secret-shop"), rules=rules, sensitive=["shop"]))
    assert found["rules.kinds"]["failing"][0]["total"] == len(pasted(found["rules.kinds"]["queries"][0])) == 14
    assert (found["rules.spread"]["failing"][0]["total"], found["rules.spread"]["queries"][0]["sql"]) == (100, None)
    assert "secret-" not in desk.out
