import pytest

from support import ago, orders, past

FILES = {"orders": {"source": "data/*.csv", "day": "day", "uniqueness": "id"}}


@pytest.mark.parametrize(("back", "outcome"), [(1, "warn"), (7, "warn"), (8, "pass")])
def test_a_missing_day_in_the_last_seven_is_named(desk, back, outcome):
    check = desk.one(past(sizes={back: 0}) + orders()).run().check("coverage")
    assert check["outcome"] == outcome and (str(ago(back)) in check["summary"]) == (outcome == "warn")


def test_days_before_the_first_and_excluded_days_are_no_gap(desk):
    assert desk.one(past(days=2) + orders()).run().outcome("coverage") == "pass"
    notes = {"baselines": [{"pipeline": "orders", "exclude": [ago(3)]}]}
    assert desk.one(past(sizes={3: 0}) + orders(), notes).run().outcome("coverage") == "pass"


def test_a_stopped_day_stays_in_view_until_it_is_mended(desk):
    desk.daily_files(past() + orders() + orders(ago(1), 1))
    assert desk.config(FILES).run(as_of=ago(1)).verdict() == ("degraded", "unreliable")
    assert desk.run().verdict() == ("degraded", "caveat") and str(ago(1)) in desk.check("coverage")["summary"]
    assert "No check found" not in desk.report["summary"]["headline"]
    desk.daily_files(orders(ago(1)))
    assert desk.run().verdict() == ("clean", "reliable")


def test_a_day_that_fell_between_two_runs_is_judged(desk):
    desk.daily_files(past() + orders() + orders(ago(2), 1))
    desk.config(FILES).run(as_of=ago(4))
    assert "surplus" in desk.run().check("coverage")["summary"]


def test_a_good_day_that_was_spoiled_later_is_judged_again(desk):
    desk.daily_files(past() + orders())
    desk.config(FILES).run(as_of=ago(1))
    desk.daily_files(orders(ago(1), id=7))
    assert desk.run().outcome("coverage") == "warn"


@pytest.mark.parametrize(("may_repeat", "outcome"), [(False, "warn"), (True, "pass")])
def test_a_copy_of_yesterdays_file(desk, may_repeat, outcome):
    for back in range(29):
        desk.csv(f"data/{ago(back)}.csv", [{"id": 100 * max(back, 1) + n} for n in range(50)])
    desk.config({"orders": {"source": "data", "day": {"filename": "%Y-%m-%d"}, "may_repeat": may_repeat}})
    assert desk.run().outcome("coverage") == outcome


def test_undated_rows_warn_when_they_grow(desk):
    rows = past() + orders() + [orders()[0] | {"day": "soon"}]
    check = desk.one(rows).run(as_of=ago(1)).check("coverage")
    assert check["outcome"] == "warn" and "soon" in check["summary"]
    assert desk.run().outcome("coverage") == "watch"
    assert desk.one([*rows, orders()[0] | {"day": ""}]).run().outcome("coverage") == "warn"


def test_an_unreadable_file_spoils_the_report_only_inside_the_window(desk):
    desk.daily_files(past() + orders())
    desk.write(f"data/{ago(90)}.csv", "id,day\n1,2,3\n4\n")
    assert desk.config(FILES).run().verdict() == ("clean", "reliable")
    desk.write(f"data/{ago(3)}.csv", "id,day\n1,2,3\n4\n")
    assert desk.run(exit=3).verdict() == ("unverified", "unknown")
