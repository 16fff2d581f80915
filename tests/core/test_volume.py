import pytest

from support import TODAY, ago, orders, past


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
    assert "25.001% above" in desk.check("volume")["summary"]


def test_a_check_can_be_turned_off(desk):
    desk.one(past() + orders(rows=3), volume=False).run()
    assert desk.verdict() == ("clean", "reliable")
    assert [cell["text"] for cell in desk.pipeline()["cells"] if not cell["outcome"]] == ["off", "n/a", "n/a"]
