import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.sources.engine import Session

from support import TODAY, Desk, ago, orders, past

FAULTS = {
    "none": lambda day: orders(day, 20),
    "absent": lambda day: [],
    "low": lambda day: orders(day, 13),
    "collapsed": lambda day: orders(day, 2),
    "doubled": lambda day: orders(day, 20) * 2,
    "gaps": lambda day: orders(day, 20, kind=lambda n: "" if n % 2 else ...),
    "late": lambda day: orders(day, 20, loaded_at=f"{day} 11:00:00"),
    "cheap": lambda day: orders(day, 20, amount="9.95"),
}
REPLAYED = 6


def backtest(desk, days, *arguments, exit=0):
    assert desk.call("backtest", "--from", ago(days - 1), "--to", TODAY, "--format", "json", *arguments) == exit
    return json.loads(desk.out)


def verdict(entry):
    """All but the evidence, which a replay does not gather."""
    fields = ("id", "day", "outcome", "value", "baseline", "threshold", "slice", "brief")
    checks = [[check[name] for name in fields] for check in entry["checks"]]
    return [entry[name] for name in ("name", "status", "reliance", "expected_day", "data_as_of", "since")], checks


@settings(max_examples=4)
@given(
    st.lists(st.sampled_from(["none"] * 3 + list(FAULTS)), min_size=REPLAYED + 3, max_size=REPLAYED + 3),
    st.sampled_from(["daily", "weekdays", ["mon", "thu", "sat"]]),
    st.sampled_from(["25%", "auto"]),
    st.sampled_from(["02:00", "09:30"]),
)
def test_it_agrees_with_daily_runs_on_the_data_as_it_grew(tmp_path_factory, faults, schedule, tolerance, at):
    desk = Desk(tmp_path_factory.mktemp("replay"))
    by_day = {
        ago(back): FAULTS[faults[back] if back < len(faults) else "none"](ago(back)) for back in range(45, -1, -1)
    }
    desk.csv("ledger.csv", [{"date": day, "total": 200} for day in by_day])
    pipeline = {
        "source": "orders.csv",
        "day": "day",
        "schedule": schedule,
        "holidays": [ago(2), ago(8)],
        "freshness": {"column": "loaded_at", "due": "03:00"},
        "volume": {"tolerance": tolerance},
        "uniqueness": {"key": "id"},
        "reconciliation": {"sum": "amount", "against": {"source": "ledger.csv", "day": "date", "sum": "total"}},
    }
    desk.config({"orders": pipeline, "ledger": {"source": "ledger.csv", "day": "date", "depends_on": "orders"}})
    lived = []
    for today in list(by_day)[-REPLAYED:]:
        desk.csv("orders.csv", [row for day, rows in by_day.items() if day <= today for row in rows])
        lived += desk.run(as_of=f"{today}T{at}").report["pipelines"]
    assert list(map(verdict, backtest(desk, REPLAYED, "--at", at)["days"])) == list(map(verdict, lived))


@pytest.mark.parametrize("at", ["00:30", "09:30"])
def test_it_agrees_with_daily_runs_of_an_hourly_pipeline(desk, at):
    rows = [{"at": f"{ago(n)} {hour:02}:10:00"} for n in range(32) for hour in range(24) if n != 2 or hour > 7] * 2
    desk.one(rows, day="at", schedule="hourly")
    lived = [desk.run(as_of=f"{ago(n)}T{at}").pipeline() for n in (3, 2, 1, 0)]
    assert list(map(verdict, backtest(desk, 4, "--at", at)["days"])) == list(map(verdict, lived))
    assert {entry["status"] for entry in lived} != {"clean"}


def test_it_neither_reads_nor_writes_history(desk):
    desk.one(past(20, 40, {3: 2}) + orders(rows=20))
    alone = backtest(desk, 5)
    assert not (desk.root / ".reportgen").exists()
    desk.run(as_of=ago(3))
    files = {path: path.read_bytes() for path in desk.root.rglob("*") if path.is_file()}
    assert backtest(desk, 5) == alone
    assert {path: path.read_bytes() for path in desk.root.rglob("*") if path.is_file()} == files


def test_it_counts_warns_and_stops(desk):
    found = backtest(desk.one(past(20, 60, {3: 2, 20: 13}) + orders(rows=20)), 30)
    (volume,) = (tally for tally in found["summary"] if tally["kind"] == "volume")
    assert [volume["outcomes"][outcome] for outcome in ("pass", "warn", "stop")] == [28, 1, 1]
    assert volume["dates"] == [str(ago(20)), str(ago(3))]
    assert [day["date"] for day in found["days"]] == [str(ago(n)) for n in range(29, -1, -1)]
    assert found["days"][-1].keys() == {"date", *desk.run().pipeline()}
    assert desk.call("backtest", "--from", ago(29), "--to", TODAY) == 0
    assert "Replayed 30 daily runs" in desk.out
    assert "2 rows, 90% below the usual 20" in desk.out


def test_a_year_takes_no_more_queries_than_a_month(desk, monkeypatch):
    desk.csv("ledger.csv", [{"date": ago(n), "total": 50} for n in range(420)])
    ledger = {"sum": "amount", "against": {"source": "ledger.csv", "day": "date", "sum": "total"}}
    settings = {"freshness": {"column": "loaded_at"}, "uniqueness": "id", "volume": {"tolerance": "auto"}}
    desk.one(past(5, 420) + orders(rows=5), reconciliation=ledger, **settings)
    queries, query = [], Session.query
    monkeypatch.setattr(Session, "query", lambda self, sql: queries.append(sql) or query(self, sql))
    backtest(desk, 30)
    month = len(queries)
    backtest(desk, 365)
    assert len(queries) - month <= month < 15


def test_a_stop_at_the_gate_shows_as_it_did(desk):
    desk.one(past(20))
    assert desk.call("gate", "orders", desk.csv("new.csv", orders(rows=1)), "--as-of", f"{TODAY}T02:45") == 1
    assert [day["status"] for day in backtest(desk, 2)["days"]] == ["clean", "failed-closed"]


def test_snapshots_and_unreadable_sources_are_named(desk):
    desk.csv("orders.csv", past(5) + orders(rows=5))
    desk.config(
        {
            "orders": {"source": "orders.csv", "day": "day", "depends_on": "whole"},
            "whole": {"source": "orders.csv"},
            "gone": {"source": "gone.csv", "day": "day"},
        }
    )
    found = backtest(desk, 1, exit=3)
    assert found["not_replayed"] == ["whole"]
    assert [(day["name"], day["status"]) for day in found["days"]] == [("orders", "clean"), ("gone", "unverified")]
    assert [day["name"] for day in backtest(desk, 1, "orders")["days"]] == ["orders"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--from", TODAY, "--to", ago(1)], "is after --to"),
        (["--from", "1950-01-01"], "is more than 7,320 days before"),
        (["--at", "noon"], "24-hour clock"),
        (["order"], "the nearest is “orders”"),
    ],
)
def test_bad_usage_is_refused(desk, arguments, message):
    assert desk.one(orders()).call("backtest", *arguments) == 2
    assert message in desk.err
