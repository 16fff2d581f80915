"""dbt's artifacts in the shapes that test_dbt_built.py sees dbt write, with the cases that are slow to build."""

import json

import duckdb
import pytest
import yaml

from database_support import postgresql, postgresql_url  # noqa: F401
from support import TODAY, ago

ORDERS, REVENUE, TEST, SOURCE = "model.p.orders", "model.p.revenue", "test.p.positive", "source.p.till.sales"
GOOD = {ORDERS: "success", TEST: "pass", REVENUE: "success"}
STOPPED = {ORDERS: "success", TEST: "fail", REVENUE: "skipped"}


def write(desk, name, day=TODAY, folder="target", time="02:00", adapter="duckdb", **content):
    version = f"https://schemas.getdbt.com/dbt/{name.replace('_', '-')}/v1.json"
    metadata = {"dbt_schema_version": version, "generated_at": f"{day}T{time}:00Z", "adapter_type": adapter}
    desk.write(f"{folder}/{name}.json", json.dumps({"metadata": metadata, **content}))


def results(desk, statuses, which="build", arguments=None, **options):
    listed = [{"unique_id": key, "status": status, "failures": 3, "new": 1} for key, status in statuses.items()]
    write(desk, "run_results", results=listed, args={"which": which, **(arguments or {})}, **options)
    return desk


def manifest(desk, revenue="table", adapter="duckdb"):
    def node(kind, name, *parents, **more):
        place = {"database": "dev", "schema": "main"}
        return {"resource_type": kind, "name": name, **place, "depends_on": {"nodes": parents}, **more}

    nodes = {
        ORDERS: node("model", "orders", SOURCE, config={"materialized": "table"}),
        REVENUE: node("model", "revenue", ORDERS, config={"materialized": revenue}),
        TEST: node("test", "positive", ORDERS),
    }
    promise = {"warn_after": {"count": 12, "period": "hour"}, "error_after": {"count": None, "period": None}}
    sources = {SOURCE: node("source", "sales", source_name="till", freshness=promise)}
    write(desk, "manifest", nodes=nodes, sources=sources, adapter=adapter)


def project(desk, names=("orders", "revenue"), target="target", notes=None, **options):
    manifest(desk, **options)
    with duckdb.connect(desk.root / "dev.duckdb") as database:
        for name in names:
            database.execute(f"CREATE TABLE {name} AS FROM range(10)")
    pipelines = {name: {"source": {"path": "dev.duckdb", "table": name}, "freshness": "off"} for name in names}
    if {"orders", "revenue"} <= set(names):
        pipelines["revenue"]["depends_on"] = ["orders"]
    return desk.config(pipelines, notes, dbt=target)


def on(desk, day, statuses, **options):
    return results(desk, statuses, day=day).run(as_of=f"{day}T09:30", **options)


def test_a_failed_test_is_published_bad_data_and_what_it_stopped_is_merely_behind(desk):
    on(project(desk), ago(1), GOOD)
    assert (desk.verdict("revenue"), desk.report["summary"]["runs"]) == (("clean", "reliable"), 2)
    on(desk, TODAY, STOPPED)
    assert (desk.verdict(), desk.verdict("revenue")) == (("degraded", "unreliable"), ("failed-closed", "dated"))
    assert (desk.pipeline("revenue")["data_as_of"], desk.report["summary"]["runs"]) == (str(ago(1)), 1)
    assert "orders failed its test positive, with 3 failures" in desk.page("md")


def test_a_model_that_is_skipped_day_after_day_falls_further_behind(desk):
    on(project(desk), ago(4), GOOD)
    reliances = [on(desk, ago(back), STOPPED).verdict("revenue")[1] for back in (3, 2, 1, 0)]
    assert reliances == ["dated", "dated", "dated", "caveat"]
    assert desk.pipeline("revenue")["data_as_of"] == str(ago(4))


def test_skipping_a_model_does_not_mend_what_it_was_last_built_on(desk):
    on(project(desk), ago(2), GOOD | {TEST: "fail"})
    for back in (1, 0):
        assert on(desk, ago(back), STOPPED).verdict("revenue") == ("failed-closed", "unreliable")
    assert on(desk, ago(-1), GOOD).verdict("revenue") == ("clean", "reliable")


def test_a_build_that_nothing_vouched_for_is_not_merely_behind(desk):
    results(project(desk), GOOD, "compile", day=ago(1)).run(as_of=f"{ago(1)}T09:30", exit=3)
    assert on(desk, TODAY, STOPPED).verdict("revenue") == ("failed-closed", "caveat")


def test_a_skipped_view_protects_nobody(desk):
    on(project(desk, revenue="view"), TODAY, STOPPED)
    assert desk.verdict("revenue")[1] == "unreliable"
    assert "it is a view" in desk.page("json")


def test_a_failure_reaches_a_pipeline_from_a_model_that_is_none(desk):
    on(project(desk, ["revenue"]), TODAY, GOOD | {TEST: "fail"})
    assert desk.verdict("revenue") == ("degraded", "unreliable")


def test_a_crash_is_not_a_safeguard(desk):
    on(project(desk), TODAY, {ORDERS: "error", TEST: "skipped", REVENUE: "skipped"})
    assert desk.verdict() == desk.verdict("revenue") == ("stale", "dated")
    assert "Shows earlier data, of unknown date: dbt failed to build it" in desk.page("md")


@pytest.mark.parametrize(
    ("changes", "reliance"),
    [
        ({TEST: "warn"}, "caveat"),
        ({TEST: "error"}, "unknown"),
        ({ORDERS: "partial success"}, "caveat"),
        ({ORDERS: "reused"}, "reliable"),
        ({ORDERS: "no-op"}, "unknown"),
        ({ORDERS: "splendid"}, "unknown"),
    ],
)
def test_the_other_statuses(desk, changes, reliance):
    on(project(desk), TODAY, GOOD | changes, exit=3 if reliance == "unknown" else 0)
    assert desk.verdict()[1] == reliance


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"day": ago(1)}, "too old"),
        ({"time": "11:00"}, "after the time of this report"),
        ({"which": "compile"}, "`dbt compile`, which runs nothing"),
        ({"which": "generate"}, "`dbt docs generate`"),
        ({"arguments": {"empty": True}}, "--empty"),
        ({"folder": "elsewhere"}, "has written no run_results.json"),
    ],
)
def test_results_that_prove_nothing(desk, options, why):
    results(project(desk), GOOD, **options).run(exit=3)
    assert desk.verdict() == ("unverified", "unknown")
    assert why in desk.check("dbt")["summary"]


@pytest.mark.parametrize("name", ["manifest", "run_results"])
def test_an_artifact_that_is_cut_short_proves_nothing(desk, name):
    path = results(project(desk), GOOD).root / f"target/{name}.json"
    path.write_bytes(path.read_bytes()[:-9])
    assert desk.run(exit=3).verdict() == ("unverified", "unknown")


def test_separate_commands_count_together_but_a_test_must_follow_its_build(desk):
    project(desk, target=["target", "tested"])
    results(desk, {ORDERS: "success", REVENUE: "success"}, "run").run()
    assert "dbt did not run 1 test" in desk.page("json")
    assert "1 test passed" in results(desk, {TEST: "pass"}, "test", folder="tested", time="02:30").run().page("md")
    assert "1 test passed" not in results(desk, {TEST: "pass"}, "test", folder="tested", time="01:30").run().page("md")


def test_a_waiver_in_the_notes_takes_a_failed_test_one_step_down(desk):
    waiver = {"pipeline": "orders", "check": "dbt", "owner": "Data platform", "until": TODAY}
    on(project(desk, notes={"waivers": [waiver]}), TODAY, GOOD | {TEST: "fail"})
    assert desk.verdict() == ("degraded", "caveat")


@pytest.mark.parametrize(
    ("status", "newest", "verdict"),
    [
        ("pass", TODAY, ("clean", "reliable")),
        ("warn", ago(1), ("stale", "dated")),
        ("error", ago(9), ("stale", "caveat")),
        ("runtime error", None, ("unverified", "unknown")),
        (None, None, ("unverified", "unknown")),
    ],
)
def test_source_freshness(desk, status, newest, verdict):
    entry = {"unique_id": SOURCE, "status": status, "max_loaded_at": newest and f"{newest}T01:00:00+00:00"}
    write(desk, "sources", results=[entry] if status else [])
    assert project(desk, ["sales"]).run(exit=0 if newest else 3).verdict("sales") == verdict


@pytest.mark.parametrize(("adapter", "table"), [("postgres", "main.orders"), ("trino", "dev.main.orders")])
def test_init_reaches_a_warehouse_through_a_connection(desk, adapter, table):
    manifest(desk, adapter=adapter)
    assert desk.call("init", "--dbt", "target") == 0, desk.err
    assert "WAREHOUSE_URL" in desk.out
    config = yaml.safe_load((desk.root / "checks.yaml").read_bytes())
    assert config["pipelines"]["orders"]["source"] == {"connection": "warehouse", "table": table}
    assert desk.call("validate") == 0, desk.err


@pytest.mark.servers
def test_a_project_and_its_scheduler_on_postgresql(desk, postgresql, monkeypatch):  # noqa: F811
    manifest(desk, adapter="postgres")
    path = desk.root / "target/manifest.json"
    path.write_text(path.read_text().replace('"main"', f'"{postgresql.schema}"'))
    for name in ("sales", "orders", "revenue"):
        postgresql.table(name, [{"id": 1}], {"id": "BIGINT"})
    run = {"pipeline": "till_sales", "start": f"{TODAY} 01:00:00+00", "end": f"{TODAY} 01:05:00+00", "outcome": "ok"}
    postgresql.table("log", [run], {name: "TIMESTAMPTZ" if name in ("start", "end") else "VARCHAR" for name in run})
    write(desk, "sources", results=[{"unique_id": SOURCE, "status": "pass", "max_loaded_at": f"{TODAY}T01:00:00Z"}])
    assert desk.call("init", "--dbt", "target") == 0, desk.err
    with (desk.root / "checks.yaml").open("a") as file:
        yaml.safe_dump({"runs": {"source": postgresql.source("log")}}, file)
    monkeypatch.setenv("WAREHOUSE_URL", postgresql.url)
    assert on(desk, TODAY, STOPPED).verdict("revenue") == ("failed-closed", "dated")
    assert desk.check("volume")["value"] == 1
    assert desk.check("runs", pipeline="till_sales")["summary"] == "Its job succeeded at 01:05, taking 5 minutes."


def test_a_warehouse_that_cannot_be_read_is_judged_by_dbt_alone(desk):
    manifest(desk, adapter="snowflake")
    write(desk, "sources", results=[{"unique_id": SOURCE, "status": "pass", "max_loaded_at": f"{TODAY}T01:00:00Z"}])
    assert desk.call("init", "--dbt", "target") == 0, desk.err
    assert on(desk, TODAY, GOOD).verdict() == ("clean", "reliable")
    assert on(desk, TODAY, STOPPED).verdict("revenue") == ("failed-closed", "dated")


def test_init_without_a_manifest(desk):
    assert desk.call("init", "--dbt", "target") == 2
    assert "`dbt parse` writes one" in desk.err
