"""What a day's checks score."""

import json

import pytest

from support import TODAY, ago, orders, past


def card(desk, *arguments):
    assert desk.call("score", "--format", "json", *arguments) == 0, desk.err
    return json.loads(desk.out)


def table(desk, *arguments):
    return card(desk, "--table", "orders", *arguments)


def test_what_was_not_assessed_is_null_and_drops_out(desk):
    desk.one(past(20) + orders(rows=20)).run()
    found = table(desk)
    assert found["components"] == {
        "completeness": 100,
        "validity": None,
        "consistency": 100,
        "freshness": 100,
        "uniqueness": None,
        "accuracy": None,
    }
    assert (found["overall_score"], found["assessed_weight"], found["status"]) == (100, 60, "healthy")
    assert (found["trend"], found["trend_percentage"]) == (None, None)
    assert desk.report["alerts"] == []


def test_a_table_with_no_data_scores_nothing(desk):
    desk.csv("orders.csv", [], ["id", "day"])
    desk.config({"orders": {"source": "orders.csv", "day": "day"}}).run()
    assert (table(desk)["overall_score"], table(desk)["status"]) == (0, "critical")


def test_an_empty_file_for_the_day_scores_nothing(desk):
    desk.daily_files(past(10))
    desk.csv(f"data/{TODAY}.csv", [], list(orders()[0]))
    desk.config({"orders": {"source": "data/*.csv", "day": {"filename": "%Y-%m-%d"}}}).run()
    assert (table(desk)["overall_score"], table(desk)["status"]) == (0, "critical")


def test_a_day_that_may_be_empty_loses_nothing(desk):
    desk.one(past(10), max_empty_days=1).run()
    assert (table(desk)["overall_score"], table(desk)["components"]["completeness"]) == (100, None)


def test_a_day_that_lost_its_rows_is_not_saved_by_the_one_left(desk):
    desk.one(past() + orders(rows=1), uniqueness={"key": ["id"]}).run()
    found = table(desk)
    assert found["overall_score"] == round((25 * 1 + 20 * 1 + 15 * 100 + 10 * 100) / 70, 2)
    assert found["status"] == "critical"
    assert found["weakest"] == {"table": "orders", "dimension": "completeness", "measure": "rows", "score": 1}
    assert found["issues"] == {"total": 1, "critical": 1, "warnings": 0}
    assert table(desk, "--column", "shop")["components"]["completeness"] == 1


def test_each_check_gives_its_ratio_and_the_weights_apply(desk):
    today = orders(kind=lambda n: "" if n < 2 else ..., id=lambda n: max(n, 4))
    desk.csv("ledger.csv", [{"day": TODAY, "total": 1250}])
    against = {"source": "ledger.csv", "day": "day", "sum": "total"}
    weights = {"completeness": 30, "validity": 30, "consistency": 20, "freshness": 10, "uniqueness": 5, "accuracy": 5}
    top = {"quality_scoring": {"weights": weights}}
    desk.one(
        past() + today, None, top, uniqueness={"key": ["id"]}, reconciliation={"sum": "amount", "against": against}
    )
    found = table(desk.run())
    assert list(found["components"].values()) == [99.67, None, 100, 100, 96, 80]
    assert found["overall_score"] == round((30 * (598 / 6) + 2000 + 1000 + 5 * 96 + 5 * 80) / 70, 2)
    assert (found["status"], found["reliance"]) == ("critical", "unreliable")
    columns = {each["column_name"]: each for each in found["columns"]}
    assert [columns[name]["components"]["completeness"] for name in ("kind", "shop")] == [98, 100]
    assert table(desk, "--column", " KIND")["issues"]["warnings"] == 1


def test_nothing_short_of_reliable_is_healthy_even_downstream(desk):
    desk.csv("up.csv", past() + orders(kind=lambda n: "" if n < 2 else ...))
    desk.csv("down.csv", past(10) + orders(rows=10))
    down = {"source": "down.csv", "day": "day", "depends_on": ["up"]}
    desk.config({"up": {"source": "up.csv", "day": "day"}, "orders": down}).run()
    assert (table(desk)["overall_score"], table(desk)["status"]) == (100, "warning")


def test_a_source_that_cannot_be_read_has_no_score_and_spoils_its_domain(desk):
    desk.csv("good.csv", past(10) + orders(rows=10))
    pipelines = {name: {"source": f"{name}.csv", "day": "day", "domain": "Sales"} for name in ("good", "orders")}
    desk.config(pipelines).run(exit=3)
    assert [table(desk)[key] for key in ("overall_score", "assessed_weight", "status")] == [None, 0, "critical"]
    domain = card(desk, "--schema", "Sales")
    assert [domain[key] for key in ("overall_score", "assessed_weight", "status")] == [100, 30, "critical"]
    assert "rated critical, since a score never outranks" in desk.page("md")
    assert "1 pipeline has no score" in desk.page("md")


@pytest.mark.parametrize(("behind", "points"), [(1, 80), (2, 60), (6, 60), (8, 46.04), (14, 0)])
def test_freshness_goes_by_the_age_of_the_data(desk, behind, points):
    desk.one(orders(ago(behind), 5)).run()
    assert table(desk)["components"]["freshness"] == points


def test_the_hours_for_freshness_can_be_set(desk):
    top = {"quality_scoring": {"freshness": {"excellent": 4, "good": 8}}}
    desk.one(orders(rows=5), None, top, freshness={"column": "loaded_at"}).run()
    assert table(desk)["components"]["freshness"] == 80


def test_data_does_not_age_while_no_load_is_due(desk):
    desk.one(orders(ago(4), 5), schedule="weekdays").run(as_of=f"{ago(2)}T20:00")
    assert table(desk)["components"]["freshness"] == 100


def test_the_plain_mean_of_the_rules(desk):
    rules = {
        "has a kind": {"column": "kind", "present": True},
        "has a shop": {"column": "shop", "present": True},
        "known shop": {"column": "shop", "one_of": [f"shop{n}" for n in range(10)]},
    }
    rows = orders(rows=10, kind=lambda n: "" if n < 3 else ...)
    desk.one(rows, None, {"quality_scoring": {"blend": "rules"}}, nulls="off", rules=rules).run()
    assert table(desk)["overall_score"] == 90
    assert (table(desk)["components"]["completeness"], table(desk)["components"]["validity"]) == (85, 100)


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_the_report_shows_the_blend_below_reliance_and_beside_its_weakest_measure(desk, suffix):
    page = desk.one(past() + orders(kind=lambda n: "" if n < 2 else ...)).run().page(suffix)
    line = "Blended score 99.9%, rated warning, since a score never outranks the worst verdict. "
    line += "Weakest measure: completeness (kind), 98%."
    assert page.index("What is affected") < page.index(line) < page.index("The checks")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"weights": {"completeness": 30}}, "weights: must total 100, not 105"),
        ({"weights": {"completeness": -5, "validity": 55}}, "completeness: expected a number >= 0"),
        ({"weights": {"completeness": "nan"}}, "completeness: expected a number"),
        ({"thresholds": {"healthy": 50}}, "`warning` cannot be above `healthy`"),
        ({"thresholds": {"critical": 40}}, "`critical` can only be 0"),
        ({"freshness": {"good": 200}}, "the hours must not fall"),
        ({"history_retention_days": 0}, "history_retention_days: expected a whole number >= 1"),
    ],
)
def test_bad_settings_are_refused(desk, settings, said):
    assert desk.one(orders(rows=1), None, {"quality_scoring": settings}).call("validate") == 2
    assert said in desk.err


def test_scoring_can_be_switched_off(desk):
    desk.one(orders(rows=5), None, {"quality_scoring": {"enabled": False}}).run()
    assert desk.report["scores"] is None and "Blended" not in desk.page("html")
    assert desk.call("score") == 2 and "scoring is off" in desk.err
