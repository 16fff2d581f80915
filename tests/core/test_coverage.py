import pytest

from hourly_support import hours
from support import AS_OF, TODAY, ago, orders, past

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


@pytest.mark.parametrize(("back", "excluded", "outcome"), [(28, 1, "error"), (29, 1, "pass"), (3, 3, "pass")])
def test_an_unreadable_file_counts_for_28_days_unless_it_is_excluded(desk, back, excluded, outcome):
    desk.daily_files(past(5) + orders(rows=5))
    desk.write(f"data/{ago(back)}.csv", "id,day\n1,2,3\n4\n")
    desk.config(FILES, {"baselines": [{"pipeline": "orders", "exclude": [ago(excluded)]}]})
    assert desk.run(exit=3 if outcome == "error" else 0).outcome("coverage") == outcome


@pytest.mark.parametrize(
    ("empty", "outcome"), [((3, 4), "pass"), ((2, 4, 5), "pass"), ((3, 4, 5), "warn"), ((6, 7, 8), "warn")]
)
def test_a_run_of_empty_days_is_a_gap_only_past_its_limit(desk, empty, outcome):
    desk.one(past(sizes=dict.fromkeys(empty, 0)) + orders(), max_empty_days=2)
    check = desk.run().check("coverage")
    named = [back for back in empty if str(ago(back)) in check["summary"]]
    assert (check["outcome"], named) == (outcome, [back for back in empty if back <= 7 and outcome == "warn"])


def test_stray_rows_on_a_day_off_are_not_judged(desk):
    assert desk.one(past(sizes={2: 3}) + orders(), schedule="weekdays").run().outcome("coverage") == "pass"


def test_a_from_note_forgives_an_earlier_days_level_but_not_its_repeats(desk):
    notes = {"baselines": [{"pipeline": "orders", "from": ago(1)}]}
    desk.one(past(sizes={2: 9}) + orders(), notes, uniqueness="id").run(as_of=ago(2))
    assert desk.run().outcome("coverage") == "pass"
    desk.one(past() + orders(ago(2), 1) + orders(), notes, uniqueness="id")
    assert desk.run().outcome("coverage") == "warn"


def test_a_stopped_day_that_can_no_longer_be_checked_stays_a_stop(desk):
    settings = {"reconciliation": {"against": {"source": "ledger.csv", "day": "day"}}}
    desk.csv("ledger.csv", orders(ago(1), 50))
    assert desk.one(past() + orders(), **settings).run(as_of=ago(1)).outcome("reconciliation") == "stop"
    desk.csv("ledger.csv", orders())
    assert "could not be checked again" in desk.run().check("coverage")["summary"]


def test_a_day_is_judged_again_when_its_ledger_changes(desk):
    desk.csv("ledger.csv", orders(ago(1)))
    desk.one(past() + orders(), reconciliation={"against": {"source": "ledger.csv", "day": "day"}}).run(as_of=ago(1))
    desk.csv("ledger.csv", orders(ago(1), 50) + orders())
    assert desk.run().outcome("coverage") == "warn"


def test_a_day_that_could_not_be_checked_is_judged_once_it_can_be(desk):
    rows = past() + orders(ago(1), 1) + orders()
    desk.one(rows, uniqueness="idd").run(as_of=ago(1), exit=3)
    assert "surplus" in desk.one(rows, uniqueness="id").run().check("coverage")["summary"]


@pytest.mark.parametrize(
    ("skip", "note", "outcome"),
    [
        (["08-03 09"], {}, "warn"),
        (["08-03 08"], {}, "pass"),
        (["08-04 08"], {}, "warn"),
        (["08-04 05", "07-07 05"], {}, "pass"),
        (["08-04 05", "07-07 05"], {"exclude": [ago(28)]}, "warn"),
        (["08-04 05", "07-14 05"], {"from": ago(14)}, "warn"),
        (["08-04 05"], {"from": ago(13)}, "pass"),
        (["08-03 22"], {"exclude": [ago(1)]}, "pass"),
    ],
)
def test_an_empty_hour_in_the_last_24_is_a_gap_if_every_baseline_day_had_it(desk, skip, note, outcome):
    notes = {"baselines": [{"pipeline": "orders", **note}]} if note else None
    assert desk.one(hours(AS_OF, skip=skip), notes, schedule="hourly").run().outcome("coverage") == outcome


def test_a_copied_file_is_no_fault_on_an_excluded_day(desk):
    for back in range(2):
        desk.csv(f"data/{ago(back)}.csv", [{"id": 1}])
    notes = {"baselines": [{"pipeline": "orders", "exclude": [TODAY]}]}
    desk.config({"orders": {"source": "data", "day": {"filename": "%Y-%m-%d"}}}, notes)
    assert desk.run().outcome("coverage") == "pass"


def test_the_first_undated_row_after_a_clean_day_is_a_warning(desk):
    desk.one(past()).run(as_of=ago(1))
    assert desk.one([*past(), *orders(), orders()[0] | {"day": ""}]).run().outcome("coverage") == "warn"


def test_the_worst_finding_decides(desk):
    desk.daily_files(past(sizes={2: 0}) + orders())
    desk.write(f"data/{ago(3)}.csv", "id,day\n1,2,3\n4\n")
    check = desk.config(FILES).run(exit=3).check("coverage")
    assert check["outcome"] == "error" and f"no rows for {ago(2)}." in check["summary"]


def test_a_day_is_judged_again_under_the_waivers_of_its_own_time(desk):
    notes = {"waivers": [{"pipeline": "orders", "check": "uniqueness", "owner": "Data", "until": ago(2)}]}
    desk.one(past() + orders(ago(2), 1) + orders(), notes, uniqueness="id").run(as_of=ago(3))
    assert desk.run().outcome("coverage") == "pass"


def test_a_day_that_was_never_a_stop_is_not_made_one_by_a_check_that_cannot_run(desk):
    desk.csv("ledger.csv", orders())
    desk.one(past() + orders(), reconciliation={"against": {"source": "ledger.csv", "day": "day"}})
    assert desk.run(as_of=ago(1), exit=3).run().outcome("coverage") == "pass"


def test_a_day_from_before_the_first_run_is_judged_in_full_once_it_grows(desk):
    desk.one(past(), uniqueness="id").run(as_of=ago(1))
    assert desk.one(past() + orders(ago(3), 1) + orders(), uniqueness="id").run().outcome("coverage") == "warn"


def test_an_hourly_day_that_was_seen_in_part_is_judged_whole(desk):
    rows = hours(AS_OF)
    desk.one([*rows, {"day": f"{ago(1)}T22:15:00+00:00"}], schedule="hourly", uniqueness="day")
    assert desk.run(as_of=f"{ago(1)}T09:30").verdict() == ("clean", "reliable")
    assert "surplus" in desk.run().check("coverage")["summary"]


def test_empty_files_are_not_copies_of_each_other(desk):
    desk.daily_files(past(sizes={2: 0, 3: 0}) + orders())
    for back in (2, 3):
        desk.csv(f"data/{ago(back)}.csv", [], list(orders()[0]))
    desk.config({"orders": FILES["orders"] | {"max_empty_days": 2}})
    assert desk.run().outcome("coverage") == "pass"
