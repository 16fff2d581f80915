"""The project in shop/, really built by dbt."""

import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest
import yaml

from support import require

pytestmark = pytest.mark.servers
DBT = Path.home() / ".cache/reportgen-tests/dbt/bin/dbt"


def dbt(desk, *arguments, exit=0):
    quiet = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    done = subprocess.run([DBT, *arguments], cwd=desk.root, env=quiet, capture_output=True, text=True)
    assert done.returncode == exit, done.stdout + done.stderr


def change(desk, sql):
    with duckdb.connect(desk.root / "data/warehouse.duckdb") as database:
        database.execute(sql)


def report(desk, exit=0):
    desk.run(as_of=datetime.now(UTC).isoformat(), exit=exit)
    return {each["name"]: (each["status"], each["reliance"]) for each in desk.report["pipelines"]}


@pytest.fixture
def shop(desk):
    require(DBT.exists(), "dbt (see .ci/install.d/dbt.sh)")
    shutil.copytree(Path(__file__).parent / "shop", desk.root, dirs_exist_ok=True)
    (desk.root / "data").mkdir()
    now = f"TIMESTAMP '{datetime.now(UTC):%Y-%m-%d %H:%M:%S}'"
    change(
        desk,
        f"""CREATE SCHEMA raw;
        CREATE TABLE raw.till_sales AS
            SELECT range AS id, ['n', 's'][range % 2 + 1] AS code, 10 AS amount, {now} AS loaded_at FROM range(100);
        CREATE TABLE raw.refunds AS SELECT 1 AS order_id, {now} AS loaded_on""",
    )
    dbt(desk, "source", "freshness")
    dbt(desk, "build")
    assert desk.call("init", "--dbt", "target/") == 0, desk.err
    return desk


def test_a_project_from_init_to_a_failed_test(shop):
    config = yaml.safe_load((shop.root / "checks.yaml").read_bytes())
    pipelines = config["pipelines"]
    assert set(pipelines) == {"till_sales", "till_refunds", "regions", "orders", "large_orders", "revenue", "board"}
    assert pipelines["till_sales"]["source"]["table"] == "raw.till_sales"
    assert pipelines["till_sales"]["freshness"] == {"column": "loaded_at", "max_age": "6h"}
    assert (pipelines["orders"]["uniqueness"], pipelines["orders"]["nulls"]) == ({"key": ["id"]}, {"columns": ["id"]})
    assert sorted(pipelines["revenue"]["depends_on"]) == ["orders", "regions"]
    assert config["domains"]["orders"] == {"owner": "Data platform"}
    assert config["domains"]["finance"] == {
        "owner": "Finance data team",
        "affects": ["Revenue dashboard"],
        "links": {"Revenue dashboard": "https://bi.example.com/revenue"},
    }
    assert set(report(shop).values()) == {("clean", "reliable")}

    change(shop, "UPDATE raw.till_sales SET id = 1 WHERE id = 2")
    dbt(shop, "build", exit=1)
    found = report(shop)
    assert found["orders"] == ("degraded", "unreliable")
    assert found["revenue"] == found["board"] == ("failed-closed", "dated")
    assert found["large_orders"][1] == "unreliable"
    assert "orders failed its test unique_orders_id" in shop.page("md")
    assert 'href="https://bi.example.com/revenue"' in shop.page("html")

    dbt(shop, "docs", "generate")
    assert report(shop, exit=3)["revenue"][0] == "unverified"


def test_a_warning_a_crash_and_a_source_that_dbt_leaves_out(shop):
    change(shop, "UPDATE raw.till_sales SET code = 'x' WHERE id = 2")
    dbt(shop, "build", "--vars", "{revenue_extra: no_such_column}", exit=1)
    found = report(shop)
    assert found["orders"] == ("degraded", "caveat")
    assert found["revenue"][0] == found["board"][0] == "stale"
    assert shop.pipeline("revenue")["absence"]["cause"] == "ran and crashed"
    assert "no_such_column" in shop.page("md")

    change(shop, "ALTER TABLE raw.refunds DROP COLUMN loaded_on")
    dbt(shop, "source", "freshness", exit=1)
    found = report(shop, exit=3)
    assert (found["till_refunds"][0], found["till_sales"][0]) == ("unverified", "clean")
