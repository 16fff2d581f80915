from datetime import date, timedelta

import pytest

from support import TODAY, ago, orders, past

JULY_3 = date(2026, 7, 3)  # a Friday, on which Independence Day is observed


def totals(desk, figure, last, days=70, volume=None, top=None, **settings):
    """One row for each day whose `figure` is not None."""
    dates = [last - timedelta(back) for back in range(days, -1, -1)]
    rows = [{"day": day, "n": figure(day)} for day in dates if figure(day) is not None]
    return desk.one(rows, top=top, volume={"sum": "n", **(volume or {})}, **settings)


def is_month_end(day):
    return (day + timedelta(1)).day == 1


def is_last_business_day(day):
    return day.weekday() < 5 and (day + timedelta(3 if day.weekday() == 4 else 1)).month != day.month


@pytest.mark.parametrize(
    ("figure", "outcome"), [(1000, "pass"), (400, "watch"), (200, "watch"), (3000, "watch"), (199, "stop")]
)
@pytest.mark.parametrize("holidays", ["US", ["DE-BY", JULY_3]])
def test_a_holiday_may_differ_but_not_collapse(desk, holidays, figure, outcome):
    totals(desk, lambda day: figure if day == JULY_3 else 1000, JULY_3, top={"holidays": holidays}).run(as_of=JULY_3)
    assert desk.outcome("volume") == outcome
    assert ("Independence Day" if holidays == "US" else "on a holiday") in desk.check("volume")["summary"]


def test_a_pipeline_may_do_without_the_holidays(desk):
    totals(desk, lambda day: 400 if day == JULY_3 else 1000, JULY_3, top={"holidays": "US"}, holidays="none")
    assert desk.run(as_of=JULY_3).outcome("volume") == "stop"


def test_holidays_give_their_place_in_the_baseline_to_earlier_days(desk):
    today, quiet = date(2026, 7, 10), (JULY_3, date(2026, 6, 19))
    totals(desk, lambda day: 300 if day in quiet else 1000, today, holidays="US").run(as_of=today)
    check = desk.check("volume")
    facts = {fact["label"]: fact["text"] for fact in check["evidence"]}
    assert (check["baseline"], desk.verdict()) == (1000, ("clean", "reliable"))
    assert facts["Left out"] == "2026-06-19 (a holiday) and 2026-07-03 (a holiday)"
    assert "2026-05-29" in facts["Baseline days"]


@pytest.mark.parametrize(("earlier", "outcome"), [(600, "watch"), (1000, "warn")])
def test_the_day_after_a_holiday_is_set_against_earlier_years(desk, earlier, outcome):
    today = date(2026, 11, 27)
    figures = {date(2025, 11, 28): earlier, today: 580}
    totals(desk, lambda day: figures.get(day, 1000), today, days=420, holidays="US").run(as_of=today)
    assert desk.outcome("volume") == outcome


def test_a_holiday_that_was_always_ordinary_is_held_to_that(desk):
    today = date(2026, 10, 12)
    totals(desk, lambda day: 400 if day == today else 1000, today, days=800, holidays="US").run(as_of=today)
    assert desk.outcome("volume") == "warn"


def test_an_hourly_pipeline_may_have_empty_hours_on_a_holiday(desk):
    rows = [
        {"at": f"{ago(back)} {hour:02}:30:00"}
        for back in range(29)
        for hour in range(24)
        if back or hour not in (3, 4, 5, 6)
        for _ in range(2)
    ]
    desk.one(rows, day="at", schedule="hourly", holidays=[TODAY]).run()
    assert (desk.outcome("coverage"), desk.outcome("volume")) == ("pass", "watch")
    desk.one(rows, day="at", schedule="hourly").run()
    assert (desk.outcome("coverage"), desk.outcome("volume")) == ("warn", "warn")


@pytest.mark.parametrize(
    ("schedule", "as_of", "expected"),
    [
        (["mon", "thu"], "2026-08-05", "2026-08-03"),
        ("Wednesdays", "2026-08-04", "2026-07-29"),
        ("tue, fri", "2026-08-03", "2026-07-31"),
        ("business_days", "2026-07-05", "2026-07-02"),
        ("weekdays", "2026-07-05", "2026-07-03"),
        ("monthly", "2026-08-04", "2026-08-01"),
        ({"monthly": 15}, "2026-08-04", "2026-07-15"),
        ({"monthly": 31}, "2026-07-04", "2026-06-30"),
        ({"monthly": "last"}, "2026-03-30", "2026-02-28"),
        ({"monthly": "first_business_day"}, "2026-01-20", "2026-01-02"),
        ({"monthly": "last business day"}, "2026-06-02", "2026-05-29"),
    ],
)
def test_the_expected_day_follows_the_schedule(desk, schedule, as_of, expected):
    desk.one(orders(date.fromisoformat(expected), 5), schedule=schedule, holidays="US").run(as_of=as_of)
    assert (desk.pipeline()["expected_day"], desk.outcome("freshness")) == (expected, "pass")


def test_a_live_weekly_table_is_judged_the_next_morning(desk):
    desk.one([{"day": f"{ago(back)} 15:00:00"} for back in (1, 8)], schedule="mon").run()
    assert desk.pipeline()["expected_day"] == str(ago(1))


@pytest.mark.parametrize(("figure", "outcome"), [(1050, "pass"), (700, "warn")])
def test_a_monthly_load_is_set_against_earlier_months(desk, figure, outcome):
    figures = {date(2026, month, 1): 1000 for month in range(1, 8)} | {date(2026, 8, 1): figure}
    totals(desk, figures.get, TODAY, days=250, schedule="monthly").run()
    assert (desk.outcome("volume"), desk.check("volume")["baseline"]) == (outcome, 1000)
    assert "for a month" in desk.check("volume")["summary"]


@pytest.mark.parametrize(("figure", "outcome"), [(3000, "pass"), (1000, "stop"), (6000, "stop"), (2100, "warn")])
@pytest.mark.parametrize("peaks", [is_month_end, is_last_business_day])
def test_a_month_end_peak_is_expected(desk, peaks, figure, outcome):
    today = date(2026, 7, 31)
    totals(desk, lambda day: figure if day == today else 3000 if peaks(day) else 1000, today, 130).run(as_of=today)
    assert (desk.outcome("volume"), desk.check("volume")["baseline"]) == (outcome, 3000)


@pytest.mark.parametrize("today", [date(2026, 5, 29), date(2026, 5, 31)])
@pytest.mark.parametrize("peaks", [is_month_end, is_last_business_day])
def test_the_last_day_and_the_last_business_day_are_told_apart(desk, peaks, today):
    totals(desk, lambda day: 3000 if peaks(day) else 1000, today, 130).run(as_of=today)
    assert desk.outcome("volume") == "pass"


def test_a_peak_needs_earlier_peaks_and_can_be_turned_off(desk):
    today = date(2026, 7, 31)
    totals(desk, lambda day: 3000 if day == today else 1000, today, 130).run(as_of=today)
    assert desk.outcome("volume") == "stop"
    totals(desk, lambda day: 3000 if is_month_end(day) else 1000, today, 130, {"month_end": False}).run(as_of=today)
    assert desk.outcome("volume") == "stop"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"holidays": "Narnia"}, "unknown country “Narnia”"),
        ({"holidays": "DE-XX"}, "DE has no region “XX”"),
        ({"holidays": ["2026-02-30"]}, "there is no date"),
        ({"schedule": "fortnightly"}, "expected daily, hourly"),
        ({"schedule": ["daily", "mon"]}, "daily cannot be listed"),
        ({"schedule": []}, "expected either"),
        ({"schedule": {"monthly": 32}}, "from 1 to 31"),
        ({"volume": {"tolerance": "automatic"}}, "such as 25%, or auto"),
    ],
)
def test_a_bad_calendar_is_refused(desk, settings, message):
    assert desk.one(past(1, 1), **settings).call("validate") == 2
    assert message in desk.err
