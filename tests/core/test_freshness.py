import os
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support import AS_OF, TODAY, ago, orders, past

STAMPED = {"column": "loaded_at", "due": "03:00"}


@pytest.mark.parametrize(("time", "expected"), [("02:59:59", ago(1)), ("03:00", TODAY)])
def test_a_day_is_expected_from_the_moment_it_is_due(desk, time, expected):
    desk.one(past(), freshness=STAMPED).run(as_of=f"{TODAY}T{time}")
    assert desk.pipeline()["expected_day"] == str(expected)
    assert desk.verdict()[0] == ("stale" if expected == TODAY else "clean")


@pytest.mark.parametrize(
    ("stamp", "outcome"), [("03:00:00", "pass"), ("03:00:01", "watch"), ("09:30:00", "watch"), ("09:30:01", "warn")]
)
def test_the_arrival_time_is_the_newest_stamp_not_after_now(desk, stamp, outcome):
    assert (
        desk.one(past() + orders(loaded_at=f"{TODAY} {stamp}"), freshness=STAMPED).run().outcome("freshness") == outcome
    )


def test_stamps_that_are_all_empty_are_an_error(desk):
    desk.one(past() + orders(loaded_at=""), freshness=STAMPED, nulls=False).run(exit=3)
    assert desk.verdict() == ("unverified", "unknown")


def test_future_rows_are_reported_and_make_nothing_fresh(desk):
    desk.one(past() + orders(ago(-3), 7)).run()
    assert desk.verdict() == ("stale", "dated") and "7 rows are dated after" in desk.page("md")


def test_weekdays_and_lag_count_scheduled_days(desk):
    desk.one([row for row in past() if row["day"].weekday() < 5], schedule="weekdays", lag_days=2).run()
    assert (desk.pipeline()["data_as_of"], desk.verdict()) == ("2026-07-31", ("clean", "reliable"))


def test_a_live_table_is_judged_on_yesterday_unless_it_is_due_today(desk):
    rows = [row | {"day": row["loaded_at"]} for row in past() + orders(rows=9)]
    assert desk.one(rows).run().pipeline()["data_as_of"] == str(ago(1))
    assert desk.one(rows, freshness={"due": "03:00"}).run().verdict() == ("degraded", "unreliable")


@pytest.mark.parametrize(("empty", "status"), [(2, "clean"), (3, "stale")])
def test_empty_days_are_allowed_up_to_a_limit(desk, empty, status):
    desk.one([row for row in past() if row["day"] <= ago(empty)], max_empty_days=2).run()
    assert desk.verdict()[0] == status


def test_the_business_zone_decides_the_day(desk):
    rows = [{"day": f"{row['day'] - timedelta(1)}T20:00:00Z"} for row in past() + orders()]
    desk.one(rows, top={"timezone": "Asia/Tokyo"}, lag_days=0).run()
    assert (desk.verdict(), desk.report["as_of"]) == (("clean", "reliable"), f"{AS_OF}:00+09:00")
    assert desk.one(rows, lag_days=0).run().verdict()[0] == "stale"


def hours(end, zone=UTC, skip=(), days=29):
    """Two rows in every real hour before `end`."""
    end = datetime.fromisoformat(end).replace(tzinfo=zone).astimezone(UTC)
    moments = (end - timedelta(minutes=30 * n - 15) for n in range(48 * days, 0, -1))
    return [{"day": moment.isoformat()} for moment in moments if f"{moment:%m-%d %H}" not in skip]


def test_an_hourly_day_so_far_is_set_against_the_same_hours(desk):
    check = desk.one(hours(AS_OF), schedule="hourly").run().check("volume")
    assert (check["value"], check["baseline"], desk.verdict()) == (18, 18, ("clean", "reliable"))
    assert desk.report["summary"]["runs_detail"] == "10 hourly"


def test_before_one_in_the_morning_an_hourly_day_is_yesterday(desk):
    desk.one(hours(f"{TODAY}T00:30"), schedule="hourly").run(as_of=f"{TODAY}T00:30")
    assert (desk.pipeline()["data_as_of"], desk.check("volume")["value"]) == (str(ago(1)), 48)


@pytest.mark.parametrize(("now", "verdict"), [("09:45:00", ("clean", "reliable")), ("09:45:01", ("stale", "dated"))])
def test_an_hourly_feed_may_be_max_age_old(desk, now, verdict):
    assert desk.one(hours(f"{TODAY}T08:00"), schedule="hourly").run(as_of=f"{TODAY}T{now}").verdict() == verdict


def test_an_empty_hour_is_a_gap(desk):
    desk.one(hours(AS_OF, skip=["08-03 22"]), schedule="hourly").run()
    assert desk.verdict() == ("degraded", "caveat") and f"22:00 on {ago(1)}" in desk.check("coverage")["summary"]


@pytest.mark.parametrize(("day", "rows"), [(date(2026, 3, 29), 46), (date(2026, 10, 25), 50)])
def test_a_day_of_23_or_25_hours_is_whole(desk, day, rows):
    now = f"{day + timedelta(1)}T00:30"
    for schedule in ("hourly", "daily"):
        desk.one(hours(now, ZoneInfo("Europe/London")), top={"timezone": "Europe/London"}, schedule=schedule)
        assert (desk.run(as_of=now).check("volume")["value"], desk.verdict()) == (rows, ("clean", "reliable"))


def snapshot(desk, taken, rows=100):
    path = desk.csv("orders.csv", orders(rows=rows))
    os.utime(path, (stamp := datetime.fromisoformat(f"{taken}Z").timestamp(), stamp))
    return desk.config({"orders": {"source": "orders.csv"}})


def test_a_snapshot_is_as_old_as_its_file(desk):
    assert snapshot(desk, f"{TODAY}T00:00").run().verdict() == ("clean", "reliable")
    assert snapshot(desk, f"{ago(1)}T23:59").run().verdict() == ("stale", "dated")


def test_a_snapshots_baseline_comes_from_history_and_a_later_one_is_not_recorded(desk):
    for back in (21, 14):
        snapshot(desk, f"{ago(back)}T02:00").run(as_of=ago(back))
    assert snapshot(desk, f"{ago(6)}T02:00", 900).run(as_of=ago(7), exit=3).outcome("freshness") == "error"
    check = snapshot(desk, f"{TODAY}T02:00", 60).run().check("volume")
    assert (check["outcome"], check["baseline"]) == ("warn", 100) and str(ago(7)) not in check["evidence"][0]["text"]
