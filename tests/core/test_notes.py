import pytest

from support import TODAY, ago, orders, past


def waiver(**fields):
    return {"waivers": [{"pipeline": "orders", "check": "volume", "owner": "Finance", "until": TODAY, **fields}]}


@pytest.mark.parametrize(
    ("rows", "fields", "outcome"),
    [
        (70, {}, "watch"),
        (40, {}, "warn"),
        (70, {"up_to": "30%"}, "watch"),
        (69, {"up_to": "30%"}, "warn"),
        (70, {"until": ago(1)}, "warn"),
        (70, {"opened": ago(-1), "until": ago(-2)}, "warn"),
        (70, {"check": "uniqueness"}, "warn"),
    ],
)
def test_a_waiver_takes_one_step_within_its_bounds(desk, rows, fields, outcome):
    assert desk.one(past() + orders(rows=rows), waiver(**fields)).run().outcome("volume") == outcome


def test_a_waived_figure_stays_in_the_first_table(desk):
    desk.one(past() + orders(rows=70), waiver(reason="Sale ended")).run()
    (domain,) = desk.report["domains"]
    assert desk.verdict() == ("clean", "reliable") and "70 rows" in domain["affected"] and "waiver" in domain["label"]
    assert "Sale ended" in desk.page("html") and "waived" in desk.report["summary"]["headline"]


def test_a_nulls_waiver_covers_only_its_column(desk):
    desk.one(past() + orders(kind="", shop=""), waiver(check="nulls", column="Kind")).run()
    assert (desk.outcome("nulls", "kind"), desk.outcome("nulls", "shop")) == ("warn", "stop")


def test_no_waiver_lifts_an_error_or_makes_stale_data_clean(desk):
    assert (
        desk.one(past() + orders(), waiver(check="uniqueness"), uniqueness="absent").run(exit=3).verdict()[1]
        == "unknown"
    )
    assert desk.one(past(), waiver(check="freshness")).run().verdict() == ("stale", "dated")


def test_an_expired_waiver_is_reported(desk):
    assert f"expired on {ago(1)}" in desk.one(past() + orders(), waiver(until=ago(1))).run().page("md")
    assert "expired" not in desk.run(as_of=ago(1)).page("md")


def test_a_past_report_shows_the_notes_as_they_stood(desk):
    notes = {
        "disputes": [{"title": "Active", "owner": "Finance", "opened": ago(5), "resolved": ago(1)}],
        "actions": [{"action": "Mend it", "owner": "Data", "due": ago(3), "done": ago(1)}],
        "incidents": [{"pipeline": "orders", "date": ago(3), "until": ago(2), "cause": "A slow replica"}],
    }
    desk.one(past() + orders(), notes)
    seen = {}
    for back in (6, 3, 2, 1):
        report = desk.run(as_of=ago(back)).report
        ages, overdue = [d["age_days"] for d in report["disputes"]], [a["overdue"] for a in report["actions"]]
        seen[back] = ages, overdue, "slow replica" in desk.page("md")
    assert seen == {6: ([], [False], False), 3: ([2], [False], True), 2: ([3], [True], True), 1: ([], [], False)}


def test_a_problem_that_no_action_covers_is_unassigned(desk):
    assert [action["owner"] for action in desk.one(past()).run().report["actions"]] == [None]
    assert "Unassigned" in desk.page("html")
    notes = {"actions": [{"action": "Load it", "owner": "Data", "pipeline": "orders"}]}
    assert [action["owner"] for action in desk.one(past(), notes).run().report["actions"]] == ["Data"]


def test_notes_for_one_pipeline_allow_another_nothing(desk):
    desk.csv("orders.csv", past(sizes={3: 0}) + orders(rows=70))
    notes = waiver(pipeline="other") | {"baselines": [{"pipeline": "other", "exclude": [ago(3)]}]}
    desk.config({name: {"source": "orders.csv", "day": "day"} for name in ("orders", "other")}, notes).run()
    assert (desk.outcome("volume"), desk.outcome("coverage")) == ("warn", "warn")
    assert (desk.outcome("volume", pipeline="other"), desk.outcome("coverage", pipeline="other")) == ("watch", "pass")


def test_a_bounded_waiver_does_not_cover_a_fault_that_has_no_size(desk):
    desk.csv("ledger.csv", [{"day": TODAY, "total": 0}])
    against = {"source": "ledger.csv", "day": "day", "sum": "total"}
    desk.one(orders(), waiver(check="reconciliation", up_to="50%"), reconciliation={"against": against})
    assert desk.run().outcome("reconciliation") == "stop"


@pytest.mark.parametrize(
    ("key", "up_to", "outcome"), [(1, "2%", "warn"), (1, "1.99%", "stop"), ("", "1%", "watch"), ("", "0.99%", "warn")]
)
def test_a_uniqueness_waiver_bounds_the_share_of_rows_at_fault(desk, key, up_to, outcome):
    today = orders(id=lambda n: key if n < (3 if key else 1) else ...)
    desk.one(today, waiver(check="uniqueness", up_to=up_to), uniqueness="id")
    assert desk.run().outcome("uniqueness") == outcome
