"""The same cases on every engine. Each asserts its figures, and `Twins.run` that the whole report is DuckDB's."""

from datetime import datetime, timedelta

import pytest

from database_support import ORDERS
from support import TODAY, ago, orders, past

HISTORY = past(20)
LEDGER = {"day": "DATE", "total": "DECIMAL(38, 9)"}


def test_a_clean_day(twins):
    settings = {"uniqueness": "id", "freshness": {"column": "loaded_at", "due": "03:00"}}
    desk = twins.one(HISTORY + orders(rows=20), **settings).run()
    assert desk.verdict() == ("clean", "reliable")
    assert (desk.check("volume")["value"], desk.check("volume")["baseline"]) == (20, 20)
    assert "02:14" in desk.check("freshness")["summary"]


def test_a_table_that_stopped_long_ago(twins):
    desk = twins.one(orders(ago(207), 20) + orders(ago(200), 20)).run()
    assert (desk.pipeline()["status"], desk.pipeline()["data_as_of"]) == ("stale", str(ago(200)))


def test_an_empty_table(twins):
    assert twins.one([]).run().verdict() == ("stale", "unreliable")


def test_a_short_day_a_gap_and_rows_with_no_day_or_a_future_one(twins):
    strays = [row | {"day": None} for row in orders(rows=3)] + orders(ago(-5), 2)
    desk = twins.one(past(20, sizes={3: 0}) + orders(rows=6) + strays).run()
    assert (desk.outcome("volume"), desk.check("volume")["value"]) == ("stop", 6)
    assert f"no rows for {ago(3)}" in desk.check("coverage")["summary"]
    assert "3 rows have no readable day" in desk.check("coverage")["summary"]


def test_blank_text_in_every_spelling(twins):
    missing = [None, "", " ", "\t\r\n", "\xa0", "\u2003", "NULL", " n/a ", "Na", "\\N", "nan", "\u3000null", "NÉANT"]
    present = ["Nancy", "n", "none", "0", "-", "é", "_", "~", "N/A/B", "Ñ", "a"]
    values = missing + present
    source = {"null_values": ["NULL", "NA", "N/A", "\\N", "néant"]}
    desk = twins.one(HISTORY + orders(rows=len(values), kind=lambda n: values[n]), source=source).run()
    assert f"({len(missing)} of {len(values)})" in desk.check("nulls", "kind")["summary"]


@pytest.mark.parametrize("kind", ["DOUBLE", "FLOAT"])
def test_nan_is_missing_and_floats_add_up_as_written(twins, kind):
    values = ["NaN", None, "1e-7", "-1e-7", *["0.1"] * 16]
    twins.table("ledger", [{"day": TODAY, "total": "1.6"}], LEDGER)
    reconcile(twins, HISTORY + orders(rows=20, amount=lambda n: values[n]), ORDERS | {"amount": kind})
    desk = twins.run()
    assert (desk.check("nulls", "amount")["value"], desk.outcome("reconciliation")) == (10, "pass")


def test_infinity_is_not_a_number(twins):
    rows = HISTORY + orders(rows=20, amount=lambda n: "Infinity" if n == 3 else ...)
    desk = twins.one(rows, ORDERS | {"amount": "DOUBLE"}, volume={"sum": "amount"}).desk.run(exit=3)
    assert "1 value that is not a number" in desk.check("volume")["summary"]


def reconcile(twins, rows, types=ORDERS, **more):
    def configure(desk, engine):
        against = {"source": engine.source("ledger"), "day": "day", "sum": "total"}
        engine.one(desk, rows, types, reconciliation={"sum": "amount", "tolerance": "0%", "against": against}, **more)

    twins.each(configure)


@pytest.mark.parametrize(
    ("kind", "amount", "total", "outcome"),
    [
        ("DECIMAL(38, 9)", "1234567890123456.000000001", "24691357802469120.000000020", "pass"),
        ("DECIMAL(38, 9)", "1234567890123456.000000001", "24691357802469120.000000021", "warn"),
        ("BIGINT", "9000000000000000001", "180000000000000000020", "pass"),
        ("VARCHAR", " 0.10 ", "2", "pass"),
    ],
)
def test_totals_are_exact(twins, kind, amount, total, outcome):
    twins.table("ledger", [{"day": TODAY, "total": total}], LEDGER)
    reconcile(twins, past(20, amount="10") + orders(rows=20, amount=amount), ORDERS | {"amount": kind})
    assert twins.run().outcome("reconciliation") == outcome


def test_text_that_is_not_a_number(twins):
    rows = HISTORY + orders(rows=20, amount=lambda n: "ten" if n == 3 else ...)
    desk = twins.one(rows, ORDERS | {"amount": "VARCHAR"}, volume={"sum": "amount"}).run(exit=3)
    assert "1 value that is not a number, such as “ten”" in desk.check("volume")["summary"]


def test_text_that_stands_for_missing_is_not_summed(twins):
    rows = HISTORY + orders(rows=20, amount=lambda n: "-999" if n == 3 else ...)
    twins.one(rows, ORDERS | {"amount": "VARCHAR"}, volume={"sum": "amount"}, source={"null_values": ["-999"]})
    assert twins.run().check("volume")["value"] == 190


def test_a_file_against_a_ledger_in_a_database(desk, database):
    database.table("ledger", [{"day": ago(n), "total": 201 - n / 4} for n in range(5)], LEDGER)
    against = {"source": database.source("ledger"), "day": "day", "sum": "total"}
    desk.one(HISTORY + orders(rows=20), top=database.top, reconciliation={"sum": "amount", "against": against}).run()
    assert (desk.outcome("reconciliation"), desk.check("reconciliation")["value"]) == (
        "warn",
        pytest.approx(-0.5, 0.01),
    )


def test_a_null_key_part_equals_null_and_differs_from_empty_text(twins):
    keys = [(None, "a"), (None, "a"), ("", "a"), ("a", None), ("A", None), ("a ", None), ("x|", "y"), ("x", "|y")]
    rows = orders(rows=len(keys), shop=lambda n: keys[n][0], kind=lambda n: keys[n][1])
    check = twins.one(rows, uniqueness={"key": ["shop", "kind"]}).run().check("uniqueness")
    assert (check["outcome"], check["value"]) == ("stop", 1)
    assert "6 rows have an incomplete key" in check["summary"]


def test_one_null_key_is_no_repeat(twins):
    check = twins.one(orders(rows=9, id=lambda n: ... if n else None), uniqueness="id").run().check("uniqueness")
    assert (check["outcome"], check["value"]) == ("warn", 0)


def test_keys_against_the_whole_table(twins):
    old = orders(ago(300), 2, id=lambda n: n, shop=lambda n: None if n else "s")
    new = orders(rows=20, id=lambda n: n, shop=lambda n: None if n else "s")
    desk = twins.one(old + HISTORY + new, uniqueness={"key": ["id", "shop"], "scope": "all"}).run()
    assert desk.check("uniqueness")["value"] == 2


def test_a_slice(twins):
    desk = twins.one(past(100, days=8) + orders(kind=lambda n: None if n % 10 == 3 else ...)).run()
    found = desk.check("nulls", "kind")["slice"]
    assert (desk.outcome("nulls", "kind"), found["column"], found["values"]) == ("warn", "shop", ["shop3"])


def test_awkward_names(twins):
    names = ["order", 'say "hi"', "it's 100%s {0}", "a.b", "größe", "back\\slash", "x" * 59 + "_a", "x" * 59 + "_b"]
    types = {"order date": "DATE"} | dict.fromkeys(names, "VARCHAR")
    rows = [{"order date": row["day"]} | dict.fromkeys(names, row["id"]) for row in HISTORY + orders(rows=20)]
    rows[-1] |= {names[-1]: None}
    twins.table("select", rows, types)

    def configure(desk, engine):
        pipeline = {"source": engine.source("SELECT"), "day": " Order Date", "uniqueness": {"key": names[:4]}}
        desk.config({"orders": pipeline}, **engine.top)

    twins.each(configure)
    desk = twins.run()
    assert [desk.check("nulls", name)["value"] for name in names] == [0] * 7 + [5]
    assert desk.outcome("uniqueness") == "pass"


def test_an_unknown_column_spoils_only_its_check(twins):
    desk = twins.one(HISTORY + orders(rows=20), uniqueness="idd").run(exit=3)
    assert (desk.outcome("uniqueness"), desk.outcome("volume")) == ("error", "pass")


def half_hours(first, count, suffix=""):
    return [{"id": n, "day": f"{first + timedelta(minutes=30 * n)}{suffix}"} for n in range(count)]


@pytest.mark.parametrize(
    ("kind", "suffix", "source"),
    [("TIMESTAMPTZ", "+00:00", {}), ("TIMESTAMP", "", {"timezone": "UTC"}), ("VARCHAR", "Z", {})],
)
@pytest.mark.parametrize(("zone", "rows"), [("America/New_York", 46), ("Asia/Kathmandu", 48)])
def test_the_business_day_when_the_clocks_change(twins, kind, suffix, source, zone, rows):
    stamps = half_hours(datetime(2026, 2, 20), 48 * 19, suffix)
    twins.one(stamps, {"id": "INTEGER", "day": kind}, source=source, top={"timezone": zone})
    volume = twins.run(as_of="2026-03-09T09:30").check("volume")
    assert (volume["day"], volume["value"], volume["baseline"]) == ("2026-03-08", rows, 48)


def test_the_last_microsecond_belongs_to_its_day(twins):
    stamps = [{"day": f"{ago(1)} 23:59:59.999999"}, {"day": f"{ago(1)} 00:00:00"}, {"day": f"{TODAY} 00:00:00"}]
    assert twins.one(stamps, {"day": "TIMESTAMP"}).run().check("volume")["value"] == 2


def test_an_hourly_pipeline_with_an_empty_hour(twins):
    stamps = [row for row in half_hours(datetime(2026, 7, 20), 48 * 15 + 19) if f"{TODAY} 04" not in row["day"]]
    desk = twins.one(stamps, {"id": "INTEGER", "day": "TIMESTAMP"}, schedule="hourly", uniqueness="id").run()
    assert (desk.check("volume")["value"], desk.check("volume")["baseline"]) == (16, 18)
    assert "04:00" in desk.check("coverage")["summary"]


@pytest.mark.parametrize(
    ("kind", "form", "stated"),
    [("VARCHAR", "%Y-%m-%d", False), ("INTEGER", "%Y%m%d", False), ("VARCHAR", "%d/%m/%Y", True)],
)
def test_a_day_kept_as_text_or_digits(twins, kind, form, stated):
    rows = [row | {"day": f"{row['day']:{form}}"} for row in HISTORY + orders(rows=20)]
    rows += [rows[0] | {"day": form.replace("%Y", "2026").replace("%m", "02").replace("%d", "30")}]
    desk = twins.one(rows, ORDERS | {"day": kind}, source={"date_format": form} if stated else {}).run()
    assert (desk.check("volume")["value"], desk.check("volume")["baseline"]) == (20, 20)
    assert "1 row has no readable day" in desk.check("coverage")["summary"]


def test_a_snapshot(twins):
    desk = twins.one(orders(rows=20), day=None, freshness={"column": "loaded_at"}, uniqueness="shop").run()
    assert (desk.outcome("freshness"), desk.check("uniqueness")["value"]) == ("pass", 10)


def test_where(twins):
    desk = twins.one(HISTORY + orders(rows=20), source={"where": "shop LIKE '%1' -- ours"}).run()
    assert (desk.check("volume")["value"], desk.check("volume")["baseline"]) == (2, 2)


def test_an_earlier_day_that_changes_but_keeps_its_size_is_judged_again(twins):
    twins.one(HISTORY + orders(rows=20), uniqueness="id").run(as_of=f"{ago(1)}T09:30")

    def spoil(_, engine):
        table = f"{engine.schema}.orders"
        if engine.name != "trino":
            return engine.sql(f"UPDATE {table} SET id = 1 WHERE day = DATE '{ago(1)}'")
        engine.sql(f"DROP TABLE {table}")
        return engine.table("orders", HISTORY[:-20] + orders(ago(1), 20, id=1) + orders(rows=20))

    twins.each(spoil)
    assert f"{ago(1)} failed a check" in twins.run().check("coverage")["summary"]


def test_text_is_a_day_exactly_when_the_calendar_has_it(twins):
    written = [
        f"{y}-{m:02}-{d:02}" for y in (2000, 2023, 2024, 2100) for m in range(14) for d in (0, 1, 28, 29, 30, 31, 32)
    ]
    real = 4 * (12 * 2 + 11 * 2 + 7) + 2
    rows = [{"day": day} for day in [*written, TODAY]]
    summary = twins.one(rows, {"day": "VARCHAR"}).run().check("coverage")["summary"]
    assert f"{len(written) - real} rows have no readable day" in summary
