"""Scores over time: trends, alerts, exports and pruning."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from support import TODAY, ago, orders, past


def dates(desk):
    assert desk.call("score", "--table", "orders", "--history", "--format", "json") == 0
    return [each["calculated_at"][:10] for each in json.loads(desk.out)["scores"]]


def test_a_fall_raises_both_alerts_and_a_rerun_raises_the_same(desk):
    desk.one(past() + orders(rows=55), domain="Sales").run(as_of=ago(1))
    first = desk.run().report["alerts"]
    degraded, breached = first
    assert (degraded["event"], degraded["domain"], degraded["table"]) == ("QualityScoreDegraded", "Sales", "orders")
    assert [degraded[key] for key in ("previous_score", "current_score", "score_change")] == [100, 66.25, -33.75]
    assert (breached["event"], breached["threshold_type"]) == ("QualityScoreThresholdBreached", "warning")
    assert "fell from 100% to 66.2%. Weakest measure: completeness (rows), 55%." in desk.page("md")
    assert desk.run().report["alerts"] == first
    assert dates(desk) == [str(ago(1)), str(TODAY)]
    assert desk.call("score", "--format", "json") == 0
    assert [json.loads(desk.out)[key] for key in ("trend", "trend_percentage")] == ["degrading", -33.75]
    assert desk.call("score") == 0 and "66.2%, warning" in desk.out and "completeness (rows), 55%" in desk.out
    assert desk.call("score", "--as-of", ago(1)) == 0 and "100%, healthy" in desk.out


def test_exports_have_their_columns_and_no_formula(desk):
    desk.csv("orders.csv", past(10) + orders(rows=10))
    desk.config({"=1+1": {"source": "orders.csv", "day": "day", "domain": "@sales"}}).run(as_of=ago(1)).run()
    assert desk.call("score", "--history", "--export", "csv", "--output", "out/scores.csv") == 0
    header, *rows = csv.reader((desk.root / "out/scores.csv").read_text().splitlines())
    assert ",".join(header) == (
        "table_name,schema_name,overall_score,completeness_score,validity_score,consistency_score,freshness_score,"
        "uniqueness_score,accuracy_score,status,total_issues,critical_issues,warnings,calculated_at,period_start,"
        "period_end"
    )
    assert [row[:5] for row in rows] == [["'=1+1", "'@sales", "100.0", "100.0", ""]] * 2
    assert rows[1][-3:] == [f"{TODAY}T09:30:00+00:00", f"{TODAY}T00:00:00+00:00", f"{TODAY}T09:30:00+00:00"]
    assert desk.call("score", "--export", "json") == 0
    (record,) = json.loads(desk.out)
    assert set(header) <= record.keys() and (record["table_name"], record["validity_score"]) == ("=1+1", None)


def test_pruning_takes_old_scores_and_leaves_baselines(desk):
    top = {"quality_scoring": {"history_retention_days": 3}}
    for back in (14, 7, 2, 1, 0):  # the source only ever holds one day
        desk.one(orders(ago(back), 50), None, top).run(as_of=ago(back))
    assert dates(desk) == [str(ago(2)), str(ago(1)), str(TODAY)]
    assert desk.check("volume")["baseline"] == 50


def test_a_mistyped_year_prunes_nothing_that_is_in_date(desk):
    desk.one(past(5), None, {"quality_scoring": {"history_retention_days": 36_500}})
    desk.run(as_of=ago(2)).run(as_of=ago(1)).run(as_of="2926-08-04")
    assert len(dates(desk)) == 3


def test_without_history_only_the_last_two_stay(desk):
    desk.one(past(5), None, {"quality_scoring": {"store_history": False}})
    for back in (3, 2, 1):
        desk.run(as_of=ago(back))
    assert dates(desk) == [str(ago(2)), str(ago(1))]


def test_damaged_scores_are_reported_and_cost_no_check(desk):
    desk.one(past(5) + orders(rows=5)).run(as_of=ago(1))
    with closing(sqlite3.connect(desk.root / ".reportgen/history.sqlite")) as database, database:
        database.execute("UPDATE results SET body = '[]' WHERE kind = 'score'")
    assert desk.run(exit=3).verdict() == ("clean", "reliable")
    assert "previous scores are not known" in desk.report["faults"][0]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--table", "ordres"], "no score for the pipeline “ordres”; the nearest is “orders”"),
        (["--schema", "Sale"], "no score for the domain “Sale”; the nearest is “Sales”"),
        (["--table", "orders", "--schema", "Stock"], "orders is in the domain “Sales”"),
        (["--table", "orders", "--column", "shp"], "the nearest is “shop”"),
        (["--column", "shop"], "--column needs --table"),
        (["--output", "x.csv"], "--output needs --export"),
        (["--export", "csv", "--output", "reports"], "reports is not a file"),
        (["--as-of", "2020-01-01"], "no scores are recorded on or before 2020-01-01"),
    ],
)
def test_a_bad_request_says_what_is_wrong(desk, arguments, said):
    desk.one(orders(rows=5), domain="Sales").run()
    assert desk.call("score", *arguments) == 2
    assert said in desk.err


def test_before_any_run_it_says_so_and_creates_nothing(desk):
    assert desk.one(orders(rows=5)).call("score") == 2 and "`reportgen run` records them" in desk.err
    assert not (desk.root / ".reportgen").exists()
