import random

import pytest

from hourly_support import hours
from support import AS_OF, TODAY, ago, orders, past


@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        (100, "pass"),
        (85, "pass"),
        (84, "watch"),
        (75, "watch"),
        (74, "warn"),
        (50, "warn"),
        (49, "stop"),
        (115, "pass"),
        (116, "watch"),
        (125, "watch"),
        (126, "warn"),
        (174, "warn"),
        (175, "stop"),
    ],
)
def test_a_value_on_a_threshold_is_within_it(desk, rows, outcome):
    check = desk.one(past() + orders(rows=rows)).run().check("volume")
    assert (check["outcome"], check["value"], check["baseline"]) == (outcome, rows, 100)


@pytest.mark.parametrize(("rows", "outcome"), [(8, "pass"), (9, "stop")])
def test_a_small_change_in_a_small_table_passes(desk, rows, outcome):
    assert desk.one(past(4) + orders(rows=rows)).run().outcome("volume") == outcome


def test_the_baseline_is_the_median_of_the_same_weekday(desk):
    desk.one(past(300, sizes={7: 90, 14: 100, 21: 111, 28: 200}) + orders(rows=105)).run()
    assert desk.check("volume")["baseline"] == 105.5


def test_absent_excluded_and_collapsed_days_are_left_out_and_listed(desk):
    notes = {"baselines": [{"pipeline": "orders", "exclude": [ago(14)]}]}
    desk.one(past(sizes={14: 900, 21: 9}) + orders(), notes).run()
    left_out = desk.check("volume")["evidence"][1]["text"]
    assert f"{ago(14)} (excluded by the notes)" in left_out and f"{ago(21)} (collapsed)" in left_out
    desk.one(past(sizes={14: 0, 21: 10}) + orders()).run()
    assert desk.check("volume")["evidence"][1]["text"] == f"{ago(14)} (no rows)"


def test_one_baseline_day_is_not_assessed_and_the_first_table_says_so(desk):
    desk.one(past(days=13) + orders()).run()
    assert (desk.outcome("volume"), desk.verdict()) == ("not_assessed", ("clean", "reliable"))
    assert "Not assessed" in desk.report["domains"][0]["affected"]
    assert "as far as" in desk.report["summary"]["headline"]
    assert desk.one(past(days=14) + orders()).run().outcome("volume") == "pass"


@pytest.mark.parametrize(
    ("days", "rows", "outcome"), [(3, 19, "stop"), (3, 20, "not_assessed"), (2, 19, "not_assessed")]
)
def test_a_collapse_stops_even_with_no_baseline(desk, days, rows, outcome):
    assert desk.one(past(days=days) + orders(rows=rows)).run().outcome("volume") == outcome


def test_a_collapse_is_measured_against_the_smallest_of_seven_days(desk):
    assert desk.one(past(days=9, sizes={7: 50}) + orders(rows=10)).run().outcome("volume") == "not_assessed"
    assert desk.one(past(days=9, sizes={8: 50}) + orders(rows=10)).run().outcome("volume") == "stop"


def test_a_file_that_arrives_empty_is_a_stop(desk):
    desk.daily_files(past())
    desk.csv(f"data/{TODAY}.csv", [], list(orders()[0]))
    desk.config({"orders": {"source": "data/*.csv", "day": "day"}}).run()
    assert (desk.outcome("volume"), desk.verdict()) == ("stop", ("degraded", "unreliable"))


def test_a_total_can_stand_in_for_the_rows(desk):
    desk.one(past(1, amount="1000") + orders(rows=1, amount="700.5"), volume={"sum": "amount"}).run()
    assert [desk.check("volume")[key] for key in ("outcome", "value", "baseline")] == ["warn", 700.5, 1000]


def test_history_gives_the_baseline_once_the_source_has_let_it_go(desk):
    desk.one(past()).run(as_of=ago(1))
    assert desk.one(orders(rows=60)).run().check("volume")["baseline"] == 100


def test_a_lasting_stop_never_becomes_normal_until_the_notes_accept_it(desk):
    rows = past(days=63, sizes=dict.fromkeys(range(1, 36), 30)) + orders(rows=30)
    desk.one(rows)
    for back in range(35, -1, -7):
        assert desk.run(as_of=ago(back)).outcome("volume") == "stop"
    assert desk.check("volume")["baseline"] == 100
    assert f"from: {ago(35)}" in desk.page("md")
    desk.one(rows, {"baselines": [{"pipeline": "orders", "from": ago(35)}]}).run()
    assert (desk.check("volume")["baseline"], desk.verdict()) == (30, ("clean", "reliable"))


def test_a_stopped_day_that_was_reloaded_counts_again(desk):
    desk.one(past(sizes={7: 30}, days=35)).run(as_of=ago(7))
    desk.one(past(sizes={7: 104}, days=35) + orders()).run()
    assert f"{ago(7)} (104)" in desk.check("volume")["evidence"][0]["text"]


def test_a_breach_is_never_rounded_into_a_pass(desk):
    desk.one(past(1, amount="100000") + orders(rows=1, amount="125001"), volume={"sum": "amount"}).run()
    assert desk.outcome("volume") == "warn" and "25.001% above" in desk.check("volume")["summary"]


def test_a_check_can_be_turned_off(desk):
    desk.one(past() + orders(rows=3), volume=False).run()
    assert desk.verdict() == ("clean", "reliable")
    assert [cell["text"] for cell in desk.pipeline()["cells"] if not cell["outcome"]] == ["off", "n/a", "n/a"]


@pytest.mark.parametrize(
    ("usual", "today", "outcome"), [(0, 4, "pass"), (0, 5, "stop"), (-100, -126, "warn"), (1, 0, "pass")]
)
def test_a_total_may_be_zero_or_negative(desk, usual, today, outcome):
    desk.one(past(1, amount=usual) + orders(rows=1, amount=today), volume={"sum": "amount"})
    assert desk.run().outcome("volume") == outcome


@pytest.mark.parametrize(("usual", "outcome"), [(4, "pass"), (5, "stop")])
def test_an_empty_part_of_a_day_is_a_stop_only_where_rows_are_usual(desk, usual, outcome):
    rows = [{"day": f"{ago(back)} 08:30:00"} for back in range(1, 29) for _ in range(usual)]
    desk.one([*rows, {"day": f"{TODAY} 09:10:00"}], schedule="hourly", volume={"min_change": 9})
    assert desk.run().outcome("volume") == outcome


def test_history_keeps_totals_and_hours_once_the_source_has_let_them_go(desk):
    desk.one(past(1, amount="7.5"), volume={"sum": "amount"}).run(as_of=ago(1))
    assert desk.one(orders(rows=1), volume={"sum": "amount"}).run().check("volume")["baseline"] == 7.5
    assert desk.one(orders(rows=1), volume={"sum": "id"}).run().outcome("volume") == "not_assessed"
    desk.csv("feed.csv", hours(f"{ago(1)}T12:00"))
    desk.config({"feed": {"source": "feed.csv", "day": "day", "schedule": "hourly"}}).run(as_of=f"{ago(1)}T12:00")
    desk.csv("feed.csv", hours(AS_OF, days=2))
    assert desk.run().check("volume", pipeline="feed")["baseline"] == 18


def test_a_day_that_history_saw_only_in_part_is_no_baseline(desk):
    for back in (14, 7):
        desk.one(hours(f"{ago(back)}T03:00", days=1), schedule="hourly").run(as_of=f"{ago(back)}T03:00")
    desk.one(hours(f"{ago(-1)}T00:00", days=1), schedule="hourly").run(as_of=f"{ago(-1)}T00:10")
    assert desk.outcome("volume") == "not_assessed"


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("small", "usual"), [("9.99", 110), ("10", 105)])
def test_a_collapsed_day_is_under_a_tenth_of_the_second_largest(desk, sign, small, usual):
    totals = {28: 110, 21: 100, 14: 120, 7: float(small) * 1.1, 0: 110}
    desk.one([{"day": ago(back), "n": f"{sign * n:.3f}"} for back, n in totals.items()], volume={"sum": "n"})
    assert desk.run().check("volume")["baseline"] == sign * usual


def test_the_baseline_has_four_days_and_an_excluded_one_is_not_replaced(desk):
    rows = [{"day": ago(back), "n": 100 + back} for back in range(0, 50, 7)]
    assert desk.one(rows, volume={"sum": "n"}).run().check("volume")["baseline"] == 117.5
    notes = {"baselines": [{"pipeline": "orders", "exclude": [ago(7)]}]}
    assert desk.one(rows, notes, volume={"sum": "n"}).run().check("volume")["baseline"] == 121


def test_the_latest_from_note_that_has_begun_is_the_one_in_force(desk):
    notes = {"baselines": [{"pipeline": "orders", "from": ago(back)} for back in (28, 14, -1)]}
    rows = [{"day": ago(back), "n": 100 + back} for back in range(0, 50, 7)]
    assert desk.one(rows, notes, volume={"sum": "n"}).run().check("volume")["baseline"] == 110.5


def test_a_stopped_day_does_not_lower_the_mark_for_a_collapse(desk):
    desk.one(past(days=5, sizes={1: 10}) + orders(rows=10)).run(as_of=ago(1))
    assert desk.run().outcome("volume") == "stop"


def test_a_quiet_hourly_morning_is_not_set_against_other_weekdays(desk):
    rows = [{"day": f"{ago(back)} 08:30:00"} for back in range(7) for _ in range(100 if back else 3)]
    assert desk.one(rows, schedule="hourly").run().outcome("volume") == "not_assessed"


def learned(desk, days, spread):
    """A band learned from weekdays of 10,000 and weekends of 1,000, each with its own `spread`."""
    chance, rows = random.Random(3), []
    for back in range(days, -1, -1):
        weekend = ago(back).weekday() > 4
        rows.append({"day": ago(back), "n": round((1000 if weekend else 10_000) * chance.gauss(1, spread[weekend]))})
    return desk.one(rows, volume={"sum": "n", "tolerance": "auto"})


@pytest.mark.parametrize(("days", "is_learned"), [(25, False), (26, True)])
def test_a_band_is_learned_from_twelve_misses(desk, days, is_learned):
    assert (learned(desk, days, (0, 0)).run().check("volume")["threshold"] != 25) == is_learned


def test_a_band_is_about_three_spreads_of_the_days_of_its_own_size(desk):
    learned(desk, 120, (0.01, 0.1))
    assert 10 < desk.run().check("volume")["threshold"] < 14
    assert 27 < desk.run(as_of=ago(2)).check("volume")["threshold"] < 42


def test_a_whole_days_recorded_total_is_no_baseline_for_part_of_a_day(desk):
    settings = {"schedule": "hourly", "volume": {"sum": "n"}}
    desk.one([row | {"n": 9} for row in hours(f"{ago(1)}T12:00")], **settings).run(as_of=f"{ago(1)}T12:00")
    desk.one([row | {"n": 9} for row in hours(AS_OF, days=2)], **settings)
    assert desk.run().outcome("volume") == "not_assessed"
