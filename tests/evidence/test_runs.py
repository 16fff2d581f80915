import sqlite3

import pytest

from support import TODAY, ago, orders, past


def run(outcome, start="02:00", end="02:14", day=TODAY, message="", pipeline="orders"):
    times = {"start": f"{day} {start}:00", "end": end and f"{day} {end}:00"}
    return {"pipeline": pipeline, **times, "outcome": outcome, "message": message}


def logged(desk, runs, arrived, **settings):
    desk.csv("runs.csv", [run("success", day=ago(9)), *runs])
    return desk.one(past(10) + orders(rows=10 * arrived), top={"runs": "runs.csv"}, **settings)


@pytest.mark.parametrize(
    ("runs", "status", "cause", "count"),
    [
        ([], "stale", "did not run", 0),
        ([run("upstream_failed")], "stale", "did not run", 0),
        ([run("success", "10:00", "10:10")], "stale", "did not run", 0),
        ([run("FAILED"), run("failed", "03:00", "03:01")], "stale", "ran and crashed", 2),
        ([run("refused")], "failed-closed", "refused its input", 1),
        ([run("", end="")], "stale", "still running", 1),
        ([run("failed", end="11:00")], "stale", "still running", 1),
        ([run("success")], "stale", "ran but delivered nothing", 1),
    ],
)
def test_the_log_says_why_a_day_has_not_arrived(desk, runs, status, cause, count):
    logged(desk, runs, arrived=False).run()
    assert desk.verdict() == (status, "dated")
    assert (desk.pipeline()["absence"]["cause"], desk.report["summary"]["runs"]) == (cause, count)
    assert desk.pipeline()["cells"][0]["text"] == cause
    assert f"Shows {ago(1)}: its job" in desk.report["domains"][0]["affected"]


@pytest.mark.parametrize(
    ("runs", "outcome", "reliance"),
    [
        ([run("success")], "pass", "reliable"),
        ([run("success", day=ago(1)) | {"end": f"{TODAY} 00:10:00"}], "pass", "reliable"),
        ([run("failed"), run("ok", "03:00", "03:10")], "watch", "reliable"),
        ([], "watch", "reliable"),
        ([run("failed")], "warn", "caveat"),
        ([run("exploded")], "error", "unknown"),
    ],
)
def test_data_that_arrived_from_a_run_that_never_succeeded_may_be_partial(desk, runs, outcome, reliance):
    logged(desk, runs, arrived=True).run(exit=3 if outcome == "error" else 0)
    assert (desk.outcome("runs"), desk.verdict()[1]) == (outcome, reliance)


def test_a_message_is_shown_unless_columns_are_sensitive(desk):
    crash = [run("failed", message="bad value 4111")]
    assert "bad value 4111" in logged(desk, crash, arrived=False).run().page("md")
    assert "4111" not in logged(desk, crash, arrived=False, sensitive=["shop"]).run().page("md")


def test_a_scheduler_s_own_table_with_one_job_for_two_pipelines(desk):
    with sqlite3.connect(desk.root / "scheduler.db") as database:
        database.execute("CREATE TABLE dag_run (dag_id TEXT, start_date TEXT, state TEXT)")
        rows = [("nightly", f"{TODAY}T01:00:00+00:00", "green"), ("nightly", None, "queued")]
        database.executemany("INSERT INTO dag_run VALUES (?, ?, ?)", rows)
    desk.csv("orders.csv", past(10) + orders(rows=10))
    own = {"source": "orders.csv", "day": "day"}
    log = {"source": {"path": "scheduler.db", "table": "dag_run"}, "pipeline": "dag_id", "start": "start_date"}
    pipelines = {"orders": own | {"job": "nightly"}, "copy": own | {"job": "Nightly"}, "other": own}
    desk.config(pipelines, runs=log | {"outcome": "state", "succeeded": ["green"]}, timezone="Europe/London").run()
    assert desk.check("runs", pipeline="copy")["brief"] == "02:00"
    assert desk.report["summary"]["runs"] == 2  # the job's, and the load that `other` shows
    assert all(check["kind"] != "runs" for check in desk.pipeline("other")["checks"])


@pytest.mark.parametrize(
    ("log", "fault"),
    [
        ("job,start,outcome\norders,2026-08-04 02:00,ok\n", "pipeline"),
        ("pipeline,start,outcome\n", "no recent run"),
        ("pipeline,start,outcome\norders,soon,ok\n", "start"),
        ("pipeline,start,outcome\nanother,2026-08-04 02:00,ok\n", "names none of the pipelines"),
    ],
)
def test_a_log_that_cannot_be_used_makes_the_run_incomplete(desk, log, fault):
    desk.write("runs.csv", log)
    desk.one(past(10) + orders(rows=10), top={"runs": "runs.csv"}).run(exit=3)
    assert fault in desk.report["faults"][0]
    assert desk.verdict() == ("clean", "reliable")
