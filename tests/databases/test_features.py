"""Diagnosis, `explain`, `backtest` and `init` find on every engine what they find on DuckDB."""

import json

import pytest
import yaml

from reportgen.sources.remote.link import Link

from database_support import ORDERS
from diagnose_support import causes, entries, explain, like_days
from support import AS_OF, TODAY, ago, orders, past

ENTRIES = {"id": "BIGINT", "day": "DATE", "at": "TIMESTAMP", "region": "VARCHAR", "amount": "DECIMAL(18, 2)"}


def reconciled(twins, ours, theirs, types=ORDERS, **settings):
    def configure(desk, engine):
        engine.table("ledger", theirs, types)
        against = {"source": engine.source("ledger"), "day": "day", "sum": "amount"}
        engine.one(desk, ours, types, reconciliation={"sum": "amount", "against": against, **settings})

    twins.each(configure)
    return twins


def differing(rows):
    theirs = orders(rows=rows)
    ours = [*theirs[2:], theirs[50], theirs[0] | {"id": 7, "amount": "1.25"}]
    ours[10] = ours[10] | {"amount": "94.00"}
    return ours, theirs


GAPS = {"missing": -20, "repeated": 10, "mismatched": 84, "extra": 1.25}


def test_a_lost_segment(twins):
    desk = twins.one(like_days() + [row for row in entries() if row["region"] != "east"], ENTRIES).run()
    assert causes(desk, "volume")["segment"]["values"] == ["east"]


def test_a_total_cut_off_at_an_hour(twins):
    rows = like_days() + [row for row in entries() if row["at"].hour < 14]
    desk = twins.one(rows, ENTRIES, volume={"sum": "amount"}).run()
    assert "from 14:00 to 24:00" in causes(desk, "volume")["hours"]["text"]


def test_copies_and_conflicts(twins):
    rows = orders()
    again = [*rows[:60], rows[75] | {"amount": "11.00"}, rows[76] | {"shop": None}]
    found = causes(twins.one(past(days=14) + rows + again, uniqueness="id").run(), "uniqueness")
    assert (found["copies"]["figures"]["rows"], found["conflicts"]["figures"]["keys"]) == (60, 2)


def test_keys_that_differ_and_groups(twins):
    desk = reconciled(twins, *differing(100), key=["id", "loaded_at"], by=["shop"]).run()
    assert {kind: causes(desk, "reconciliation")[kind]["figures"]["gap"] for kind in GAPS} == GAPS


def test_a_day_that_ends_an_hour_apart(twins):
    theirs = [row for back in range(4, -1, -1) for row in entries(ago(back), 96)]
    ours = [row | {"day": ago(-1 + (TODAY - row["day"]).days)} if row["at"].hour == 23 else row for row in theirs]
    desk = reconciled(twins, [row for row in ours if row["day"] <= TODAY], theirs, ENTRIES, tolerance="0%").run()
    assert "boundary" in causes(desk, "reconciliation")


def test_a_file_against_a_server_fetches_only_the_buckets_that_differ(desk, server, monkeypatch):
    ours, theirs = differing(6000)
    server.table("ledger", theirs, ORDERS | {"amount": "DOUBLE"})
    fetched, query = [], Link.query
    monkeypatch.setattr(Link, "query", lambda link, sql: fetched.extend(rows := query(link, sql)) or rows)
    against = {"source": server.source("ledger"), "day": "day", "sum": "amount"}
    desk.one(ours, top=server.top, reconciliation={"sum": "amount", "key": "id", "against": against}).run()
    assert {kind: causes(desk, "reconciliation")[kind]["figures"]["gap"] for kind in GAPS} == GAPS
    assert len(fetched) < len(theirs) / 2


def test_explain_shows_the_same_rows_and_sql_that_the_engine_runs(twins):
    today = orders(kind=lambda n: "" if n < 8 else ...)
    twins.one(past(days=14) + today + today[-2:], uniqueness="id")
    found, local = (twins.each(lambda desk, _: explain(desk, "--rows", 20))[end] for end in (0, -1))
    for name, total in (("nulls.kind", 8), ("uniqueness", 4)):
        (failing,), (expected,) = found[name]["failing"], local[name]["failing"]
        assert failing["total"] == total
        assert sorted(row[0] for row in failing["rows"]) == sorted(row[0] for row in expected["rows"])
    if twins.database.name != "duckdb":
        pasted = {
            name: [twins.database.sql(query["sql"].removesuffix(";")) for query in found[name]["queries"]]
            for name in ("volume", "nulls.kind", "uniqueness")
        }
        assert pasted["volume"][0][-1][-1] == 102
        assert all(map(all, pasted.values()))


def test_backtest(twins):
    twins.one(past(20, sizes={2: 4}), uniqueness="id")

    def replay(desk, _):
        assert desk.call("backtest", "--from", ago(4), "--to", ago(1), "--format", "json") == 0, desk.err
        return json.loads(desk.out)

    found = twins.each(replay)
    assert found[0] == found[-1]
    assert "80% below the usual 20" in json.dumps(found[0])


def test_init_drafts_what_then_runs(desk, server, monkeypatch):
    server.table("orders", past(20) + orders(rows=20))
    monkeypatch.setenv("AN_ADDRESS", server.url)
    assert desk.call("init", server.url, "--table", f"{server.schema}.*", "--as-of", AS_OF) == 0, desk.out + desk.err
    ((name, found),) = yaml.safe_load((desk.root / "checks.yaml").read_text())["pipelines"].items()
    assert (found["day"], found["uniqueness"], found["freshness"]["column"]) == ("day", {"key": ["id"]}, "loaded_at")
    assert desk.run().verdict(name) == ("clean", "reliable")


@pytest.mark.parametrize(("rows", "exit"), [(20, 0), (3, 1)])
def test_a_file_is_gated_against_a_published_table(desk, database, rows, exit):
    database.one(desk, past(20), uniqueness="id").csv("batch.csv", orders(rows=rows))
    assert desk.call("gate", "orders", "batch.csv", "--as-of", AS_OF) == exit, desk.out + desk.err
    assert "the usual 20" in desk.out


def test_a_files_keys_are_set_against_a_whole_published_table(desk, database):
    database.one(desk, past(20), uniqueness={"key": "id", "scope": "all"})
    desk.csv("batch.csv", orders(rows=18) + [row | {"day": TODAY} for row in orders(ago(9), 2)])
    assert desk.call("gate", "orders", "batch.csv", "--as-of", AS_OF) == 1
    assert "2 surplus rows" in desk.out
