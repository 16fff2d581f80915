"""Ordinary set-ups in which a fault could pass, or a good day fail, without any check being wrong."""

from datetime import UTC, datetime, timedelta

import pytest

from support import TODAY, ago, orders, past

FILES = {"source": "data/*.csv", "day": "day"}
LEDGER = {"sum": "amount", "against": {"source": "ledger.csv", "day": "date", "sum": "total"}}


@pytest.mark.parametrize(("usual", "today", "outcome"), [("4.2", "0.1", "stop"), ("4", "1", "pass")])
def test_min_change_is_for_counts_and_not_for_amounts(desk, usual, today, outcome):
    desk.one(past(1, amount=usual) + orders(rows=1, amount=today), volume={"sum": "amount"})
    assert desk.run().outcome("volume") == outcome


@pytest.mark.parametrize(("total", "today", "later"), [("1000", "stale", "warn"), ("0", "clean", "pass")])
def test_a_day_that_the_ledger_has_is_not_an_empty_day(desk, total, today, later):
    desk.csv("ledger.csv", [{"date": ago(n), "total": total if n == 1 else 1000} for n in range(3)])
    desk.one(past(sizes={1: 0}), max_empty_days=1, reconciliation=LEDGER)
    assert desk.run(as_of=ago(1)).verdict()[0] == today
    assert (
        desk.one(past(sizes={1: 0}) + orders(), max_empty_days=1, reconciliation=LEDGER).run().outcome("coverage")
        == later
    )


def test_a_day_from_before_the_first_run_is_judged_once_it_is_restated(desk):
    desk.daily_files(past() + orders())
    desk.config({"orders": FILES | {"uniqueness": "id"}}).run(as_of=ago(1))
    assert "volume alone" in desk.check("coverage")["summary"]
    desk.daily_files(orders(ago(3), 50) * 2)
    assert str(ago(3)) in desk.run().check("coverage")["summary"]


def test_faults_found_after_a_gap_in_runs_do_not_widen_todays_limit(desk):
    broken = [row for back in range(10, -1, -1) for row in orders(ago(back), kind=lambda n: "" if n < 10 else ...)]
    desk.one([row for row in past(days=45) if row["day"] < ago(10)] + broken).run(as_of=ago(10))
    assert desk.run().outcome("nulls", "kind") == "stop"


def test_a_ledgers_undated_rows_are_counted(desk):
    desk.csv("ledger.csv", [{"date": TODAY, "total": 1000}, {"date": "", "total": 500}])
    check = desk.one(past() + orders(), reconciliation=LEDGER).run().check("reconciliation")
    assert check["outcome"] == "watch" and "1 row of ledger.csv" in check["summary"]


@pytest.mark.parametrize(("then", "reliance"), [(100, "dated"), (150, "unreliable")])
def test_a_ledger_with_no_day_speaks_for_the_expected_day_alone(desk, then, reliance):
    desk.csv("control.csv", [{"n": then}])
    desk.one(past(), reconciliation={"against": {"source": "control.csv", "sum": "n"}}).run(as_of=ago(1))
    desk.csv("control.csv", [{"n": 110}])
    assert desk.run().verdict() == ("stale", reliance)


def test_old_data_shows_its_date_where_freshness_is_off(desk):
    (domain,) = desk.one(past(), freshness=False).run(as_of=ago(-19)).report["domains"]
    assert str(ago(1)) in domain["affected"] and "as far as" in domain["label"]


@pytest.mark.parametrize(("now", "rows"), [("2026-03-29T02:30Z", 12), ("2026-10-25T02:30Z", 18)])
def test_an_hourly_feed_is_steady_across_a_clock_change(desk, now, rows):
    end = datetime.fromisoformat(now).astimezone(UTC)
    events = [{"day": (end - timedelta(minutes=10 * n + 5)).isoformat()} for n in range(6 * 24 * 29)]
    check = desk.one(events, top={"timezone": "Europe/London"}, schedule="hourly").run(as_of=now).check("volume")
    assert (check["outcome"], check["value"], check["baseline"]) == ("pass", rows, rows)


def people(day, **changes):
    return orders(
        day,
        **{"shop": lambda n: f"SECRET{n % 10}", "kind": lambda n: "" if (day, n % 10) == (TODAY, 3) else ...} | changes,
    )


def renamed(desk):
    desk.csv(
        f"data/{TODAY}.csv", [{name.replace("shop", "store"): v for name, v in row.items()} for row in people(TODAY)]
    )


def shifted(desk):
    desk.csv(f"data/{TODAY}.csv", [*people(TODAY), people(TODAY)[0] | {"day": "SECRET1"}])


def headerless(desk):
    desk.write(f"data/{TODAY}.csv", "".join(f"x{n},SECRET{n},y\n" for n in range(100)))


def headerless_with_numbers(desk):
    desk.write(f"data/{TODAY}.csv", "".join(f"SECRET{n},{TODAY},{n}\n" for n in range(100)))


@pytest.mark.parametrize("day", ["day", {"filename": "%Y-%m-%d"}])
@pytest.mark.parametrize(
    ("spoil", "name"),
    [(renamed, "shop"), (shifted, "shop"), (headerless, "shop"), (headerless_with_numbers, "shop"), (None, "shpo")],
)
def test_sensitive_values_stay_hidden_when_the_file_or_the_name_is_wrong(desk, day, spoil, name):
    desk.daily_files([row for back in range(15) for row in people(ago(back))])
    if spoil:
        spoil(desk)
    desk.config({"orders": FILES | {"day": day, "sensitive": [name]}})
    printed = ""
    for command in (["run"], ["explain", "orders"], ["gate", "orders", f"data/{TODAY}.csv"]):
        assert desk.call(*command, "--as-of", TODAY) != 2
        printed += desk.out + desk.err
    written = [*desk.root.glob("reports/*/report.*"), *desk.root.glob(".reportgen/receipts/*")]
    assert "secret" not in (printed + "".join(path.read_text() for path in written)).lower()
    assert spoil or "the nearest is “shop”" in written[0].read_text()


def test_a_column_dropped_from_the_whole_table_is_absent_until_the_notes_accept_it(desk):
    desk.one(past()).run(as_of=ago(1))
    rows = [{name: value for name, value in row.items() if name != "kind"} for row in past() + orders()]
    assert (desk.one(rows).run().outcome("nulls", "kind"), desk.outcome("coverage")) == ("stop", "pass")
    assert desk.one(rows, {"baselines": [{"pipeline": "orders", "from": TODAY}]}).run().verdict()[1] == "reliable"


def test_a_further_change_shows_while_a_volume_fault_lasts(desk):
    desk.one(past(sizes={1: 300}) + orders(rows=200)).run(as_of=ago(1))
    assert f"The load before: {ago(1)} (300)" in desk.run().page("md")
