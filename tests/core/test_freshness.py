import os
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from hourly_support import hours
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
    assert desk.check("volume")["value"] == (16 if verdict[0] == "clean" else 14)


def test_an_empty_hour_is_a_gap(desk):
    desk.one(hours(AS_OF, skip=["08-03 22"]), schedule="hourly").run()
    assert desk.verdict() == ("degraded", "caveat") and f"22:00 on {ago(1)}" in desk.check("coverage")["summary"]


@pytest.mark.parametrize(("day", "rows"), [(date(2026, 3, 29), 46), (date(2026, 10, 25), 50)])
def test_a_day_of_23_or_25_hours_is_whole(desk, day, rows):
    now = f"{day + timedelta(1)}T00:30"
    for schedule in ("hourly", "daily"):
        desk.one(hours(now, ZoneInfo("Europe/London")), top={"timezone": "Europe/London"}, schedule=schedule)
        assert (desk.run(as_of=now).check("volume")["value"], desk.verdict()) == (rows, ("clean", "reliable"))


def snapshot(desk, taken, rows=100, **settings):
    path = desk.csv("orders.csv", orders(rows=rows), list(orders()[0]))
    os.utime(path, (stamp := datetime.fromisoformat(f"{taken}Z").timestamp(), stamp))
    return desk.config({"orders": {"source": "orders.csv", **settings}})


def test_a_snapshot_is_as_old_as_its_file(desk):
    assert snapshot(desk, f"{TODAY}T00:00").run().verdict() == ("clean", "reliable")
    assert snapshot(desk, f"{ago(1)}T23:59").run().verdict() == ("stale", "dated")


def test_a_snapshots_baseline_comes_from_history_and_a_later_one_is_not_recorded(desk):
    for back in (21, 14):
        snapshot(desk, f"{ago(back)}T02:00").run(as_of=ago(back))
    assert snapshot(desk, f"{ago(7)}T12:00", 110).run(as_of=f"{ago(7)}T09:00", exit=3).outcome("freshness") == "error"
    check = snapshot(desk, f"{TODAY}T02:00", 60).run().check("volume")
    assert (check["outcome"], check["baseline"]) == ("warn", 100) and str(ago(7)) not in check["evidence"][0]["text"]


@pytest.mark.parametrize(("taken", "outcome"), [("07:29:59", "warn"), ("07:30", "pass"), ("09:30", "pass")])
def test_an_hourly_snapshot_may_be_max_age_old(desk, taken, outcome):
    assert snapshot(desk, f"{TODAY}T{taken}", schedule="hourly").run().outcome("freshness") == outcome


def test_a_snapshot_with_no_rows_is_stale_and_unreliable(desk):
    snapshot(desk, f"{TODAY}T02:00", 0).run()
    assert (desk.outcome("freshness"), desk.verdict()) == ("warn", ("stale", "unreliable"))


def test_a_snapshots_stamps_come_before_the_time_of_its_file(desk):
    assert snapshot(desk, f"{ago(9)}T02:00", freshness=STAMPED).run().verdict() == ("clean", "reliable")
    assert desk.run(as_of=ago(-1)).verdict() == ("stale", "dated")
    assert desk.run(as_of=f"{TODAY}T02:13", exit=3).verdict() == ("unverified", "unknown")


def test_a_stamp_in_the_far_future_does_not_date_a_snapshot(desk):
    desk.csv("orders.csv", orders(ago(1)) + orders(rows=1, loaded_at="2999-01-01 00:00:00"))
    assert desk.config({"orders": {"source": "orders.csv", "freshness": STAMPED}}).run().verdict() == ("stale", "dated")
    desk.csv("orders.csv", orders(loaded_at="2999-01-01 00:00:00"))
    assert "in the future" in desk.run(exit=3).check("freshness")["summary"]


def test_with_freshness_off_the_latest_day_is_judged_however_old(desk):
    desk.one(past(sizes={1: 0, 2: 0, 4: 0}), freshness=False).run()
    assert (desk.pipeline()["data_as_of"], desk.verdict()) == (str(ago(3)), ("clean", "reliable"))
    assert snapshot(desk, f"{ago(9)}T02:00", freshness=False).run().verdict() == ("clean", "reliable")
    desk.one(hours(f"{ago(1)}T12:00", skip=["08-03 05"]), schedule="hourly", freshness=False, volume=False)
    assert desk.run().verdict() == ("clean", "reliable")


@pytest.mark.parametrize("settings", [{"freshness": False}, {"schedule": "hourly"}])
def test_a_source_with_no_rows_has_never_arrived(desk, settings):
    desk.parquet("orders.parquet", "SELECT now() AS day WHERE false")
    desk.config({"orders": {"source": "orders.parquet", "day": "day", **settings}})
    assert desk.run().verdict() == ("stale", "unreliable")


def test_the_last_published_day_is_a_scheduled_one_that_had_arrived(desk):
    desk.one([row for row in past() if row["day"] < ago(1)], schedule="weekdays").run()
    assert desk.pipeline()["data_as_of"] == "2026-07-31"
    desk.one(past(sizes={1: 0}) + orders(ago(1), loaded_at=f"{TODAY} 11:00:00"), freshness=STAMPED).run()
    assert desk.pipeline()["data_as_of"] == str(ago(2))
    desk.one(past(sizes={1: 0}) + orders(ago(1), loaded_at=""), freshness=STAMPED).run()
    assert desk.pipeline()["data_as_of"] == str(ago(1))


@pytest.mark.parametrize("back", [0, 1])
def test_an_unreadable_latest_file_is_not_merely_behind(desk, back):
    desk.daily_files(past())
    desk.write(f"data/{ago(back)}.csv", "id,day\n1,2,3\n4\n")
    desk.config({"orders": {"source": "data", "day": "day", "max_empty_days": 1 - back}}).run(exit=3)
    assert desk.verdict() == ("unverified", "unknown")


@pytest.mark.parametrize(("empty", "reliance"), [(5, "dated"), (6, "caveat")])
def test_allowed_empty_days_do_not_count_as_days_behind(desk, empty, reliance):
    desk.one([row for row in past() if row["day"] <= ago(empty)], max_empty_days=2).run()
    assert desk.verdict() == ("stale", reliance)


def test_an_hourly_feed_is_as_fresh_as_its_stamps(desk):
    for stamp, code, verdict in (("09:00", 0, "clean"), ("07:00", 0, "stale"), (None, 3, "unverified")):
        rows = [row | {"loaded_at": stamp and f"{TODAY} {stamp}:00"} for row in hours(AS_OF, days=2)]
        desk.one(rows, schedule="hourly", freshness={"column": "loaded_at"}).run(exit=code)
        assert desk.verdict()[0] == verdict


def test_fresh_stamps_do_not_hide_that_an_hourly_feeds_rows_have_stopped(desk):
    rows = [row | {"loaded_at": f"{TODAY} 09:00:00"} for row in hours(f"{TODAY}T03:00")]
    desk.one(rows, schedule="hourly", freshness={"column": "loaded_at"}).run()
    assert [desk.check("volume")[key] for key in ("outcome", "value", "baseline")] == ["stop", 6, 18]


def test_later_rows_do_not_make_an_hourly_feed_fresh(desk):
    rows = [*hours(f"{ago(1)}T20:00"), {"day": f"{TODAY}T15:00:00+00:00"}]
    desk.one(rows, schedule="hourly").run()
    assert (desk.pipeline()["data_as_of"], desk.verdict()) == (str(ago(1)), ("stale", "dated"))


def test_a_stale_feed_whose_only_rows_are_just_after_midnight_is_judged_on_those(desk):
    desk.one([{"day": f"{TODAY} 00:15:00"}] * 3, schedule="hourly").run()
    assert desk.check("volume")["summary"].startswith("3 rows up to 01:00") and desk.verdict() == ("stale", "dated")


def test_a_snapshot_in_several_files_is_as_new_as_its_newest(desk):
    for back in (0, 5):
        stamp = datetime.fromisoformat(f"{ago(back)}T02:00Z").timestamp()
        os.utime(desk.csv(f"data/part{back}.csv", orders()), (stamp, stamp))
    assert desk.config({"orders": {"source": "data"}}).run().verdict() == ("clean", "reliable")


@pytest.mark.parametrize(("now", "day"), [("00:59", ago(1)), ("01:00", TODAY)])
def test_an_hourly_day_is_expected_from_one_in_the_morning(desk, now, day):
    desk.one(hours(f"{TODAY}T01:00", days=2), schedule="hourly").run(as_of=f"{TODAY}T{now}")
    assert desk.pipeline()["expected_day"] == str(day)


def test_an_allowed_empty_day_passes_every_check_with_no_rows(desk):
    desk.one(past(), max_empty_days=1).run()
    assert {(c["kind"], c["outcome"], c["value"]) for c in desk.pipeline()["checks"]} == {
        (kind, "pass", 0 if kind == "volume" else None) for kind in ("freshness", "coverage", "volume", "nulls")
    }


def test_a_live_table_on_weekdays_is_judged_a_scheduled_day_behind(desk):
    rows = [{"day": row["loaded_at"]} for row in past(5) if row["day"].weekday() < 5]
    assert desk.one(rows, schedule="weekdays").run(as_of=ago(3)).pipeline()["expected_day"] == "2026-07-30"
