import pytest

from hourly_support import hours
from support import AS_OF, TODAY, ago, orders, past

AGAINST = {"source": "ledger.csv", "day": "date", "sum": "total"}


def reconcile(desk, totals, today=None, exit=0, **settings):
    """`totals` ends with today's. Each of our days comes to 1,000."""
    desk.csv("ledger.csv", [{"date": ago(back), "total": total} for back, total in enumerate(reversed(totals))])
    desk.one(past() + (today or orders()), reconciliation={"sum": "amount", "against": AGAINST, **settings})
    return desk.run(exit=exit).check("reconciliation")


@pytest.mark.parametrize(
    ("ours", "outcome", "gap"),
    [
        ("10.01", "pass", 0.1),
        ("10.0101", "warn", 0.101),
        ("10.10", "warn", 1),
        ("10.1001", "stop", 1.001),
        ("9.99", "pass", -0.1),
        ("9.89", "stop", -1.1),
    ],
)
def test_the_gap_is_exact_and_signed(desk, ours, outcome, gap):
    check = reconcile(desk, ["1000"], orders(amount=ours))
    assert (check["outcome"], check["value"]) == (outcome, gap)


def test_a_stop_must_be_beyond_the_tolerance_too(desk):
    assert reconcile(desk, ["1000"], orders(amount="10.4"), tolerance="5%")["outcome"] == "pass"


def test_the_gap_keeps_its_sign_against_a_negative_total(desk):
    assert reconcile(desk, ["-1000"], orders(amount="-10.05"))["value"] == -0.5


def test_against_zero_only_zero_passes(desk):
    assert reconcile(desk, ["0"], orders(amount="0"))["outcome"] == "pass"
    check = reconcile(desk, ["0"])
    assert (check["outcome"], check["value"]) == ("stop", None) and "1,000 against 0" in check["summary"]


@pytest.mark.parametrize(("totals", "amount"), [(["1000", ""], "10"), (["soon"], "10"), (["1000"], "ten")])
def test_a_missing_figure_or_one_that_is_no_number_is_an_error(desk, totals, amount):
    check = reconcile(desk, totals, orders(amount=lambda n: amount if n == 0 else ...), exit=3)
    assert (check["outcome"], desk.verdict(), desk.outcome("volume")) == ("error", ("unverified", "unknown"), "pass")


@pytest.mark.parametrize(("last", "course"), [("1004", "widening"), ("1002", "narrowing"), ("1003", "steady")])
def test_a_breach_shows_its_run_of_days(desk, last, course):
    summary = reconcile(desk, ["1005", "999", "1000.5", "1003", last])["summary"]
    assert f"3 days running and is {course}: 0.05%, 0.3%" in summary


def test_either_side_may_be_a_count_of_rows(desk):
    desk.csv("ledger.csv", [{"date": TODAY, "n": n} for n in range(101)])
    desk.one(past() + orders(), reconciliation={"against": {"source": "ledger.csv", "day": "date"}}).run()
    assert desk.check("reconciliation")["value"] == pytest.approx(-100 / 101, abs=1e-4)


def test_an_hourly_day_is_reconciled_as_far_as_the_ledger_can_follow(desk):
    settings = {"schedule": "hourly", "reconciliation": {"against": {"source": "ledger.csv", "day": "day"}}}
    whole_days = [{"day": ago(1)}] * 48
    for ours, ledger, expected in (
        (hours(AS_OF, days=2), hours(f"{TODAY}T09:00", days=2), (str(TODAY), "pass")),
        (hours(AS_OF, days=2), whole_days, (str(ago(1)), "pass")),
        (hours(AS_OF, days=1, skip=["08-03"]), whole_days, (str(ago(1)), "not_assessed")),
    ):
        desk.csv("ledger.csv", ledger)
        check = desk.one(ours, **settings).run().check("reconciliation")
        assert (check["day"], check["outcome"]) == expected


def test_a_ledger_file_that_cannot_be_read_is_an_error_though_another_holds_the_day(desk):
    desk.csv(f"ledger/{TODAY}-a.csv", [{"date": TODAY, "total": 1000}])
    desk.write(f"ledger/{TODAY}-b.csv", "date,total\n1,2,3\n4\n")
    desk.one(orders(), reconciliation={"sum": "amount", "against": AGAINST | {"source": "ledger"}})
    assert f"{TODAY}-b.csv" in desk.run(exit=3).check("reconciliation")["summary"]


def test_a_ledger_with_no_day_is_the_days_figure(desk):
    desk.csv("ledger.csv", [{"total": 995}])
    desk.one(past() + orders(), reconciliation={"sum": "amount", "against": {"source": "ledger.csv", "sum": "total"}})
    check = desk.run().check("reconciliation")
    assert check["outcome"] == "warn" and "running" not in check["summary"]


def test_a_ledger_with_no_rows_for_the_day_has_no_count(desk):
    desk.csv("ledger.csv", orders(ago(1)))
    desk.one(orders(), reconciliation={"against": {"source": "ledger.csv", "day": "day"}})
    assert desk.run(exit=3).outcome("reconciliation") == "error"


def test_a_run_of_days_above_the_ledger_is_told_and_a_pass_has_none(desk):
    assert "29 days running and is steady" in reconcile(desk, ["995"] * 29)["summary"]
    assert "running" not in reconcile(desk, ["999.5"] * 29)["summary"]


@pytest.mark.parametrize(("total", "outcome"), [(100, "pass"), (0, "stop")])
def test_groups_that_agree_pass_and_groups_against_zero_stop(desk, total, outcome):
    desk.csv("ledger.csv", [{"date": TODAY, "shop": f"shop{n}", "total": total} for n in range(10)])
    desk.one(orders(), reconciliation={"sum": "amount", "by": "shop", "against": AGAINST}).run()
    assert desk.outcome("reconciliation") == outcome
    assert ("Each shop is within" in desk.check("reconciliation")["summary"]) == (outcome == "pass")
