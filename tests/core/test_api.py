import pickle
import subprocess
import sys

import pandas as pd
import pytest

import reportgen

from support import AS_OF, TODAY, ago, orders, past


@pytest.fixture
def config(desk):
    desk.daily_files(past())
    return desk.config({"orders": {"source": "data", "day": "day", "uniqueness": "id"}}).root / "checks.yaml"


def test_run_returns_the_report_and_frames_hold_it(config):
    reportgen.run(config, as_of=ago(1))
    report = reportgen.run(config, as_of=AS_OF)
    assert (report.summary.reliance, report.pipelines[0].status) == (reportgen.Reliance.DATED, reportgen.Status.STALE)
    assert reportgen.checks_frame(report).set_index("id").loc["orders.volume", "value"] == 100
    history = reportgen.history_frame(config)
    assert list(history[history.kind == "freshness"].outcome) == ["pass", "warn"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "jsonl"])
def test_a_frame_is_published_in_its_targets_format(config, suffix):
    target = config.parent / f"data/{TODAY}.{suffix}"
    frame = pd.DataFrame(orders()).set_index("id")
    assert reportgen.gate("orders", frame, config=config, as_of=AS_OF, publish_to=target).decision == "published"
    assert reportgen.run(config, as_of=AS_OF).summary.reliance == "reliable"


def test_a_stop_raises_with_its_receipt(config):
    target = config.parent / f"data/{TODAY}.csv"
    with pytest.raises(reportgen.BatchStopped, match="9 rows") as stopped:
        reportgen.gate("orders", pd.DataFrame(orders(rows=9)), config=config, day=str(TODAY), publish_to=target)
    assert pickle.loads(pickle.dumps(stopped.value)).receipt.objections[0].kind == "volume" and not target.exists()


def test_mistakes_raise_the_products_own_errors(config):
    with pytest.raises(reportgen.ConfigError):
        reportgen.run(config.with_name("absent.yaml"))
    for pipeline, candidate in (("order", config), ("orders", [1, 2]), ("orders", "absent.csv")):
        with pytest.raises(reportgen.ReportgenError):
            reportgen.gate(pipeline, candidate, config=config)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"duckdb", "jinja2", "yaml", "msgspec"}),
        (
            ["run", "--as-of", AS_OF],
            {"pandas", "numpy", "pyarrow", "sqlglot", "markdown", "holidays", "httpx", "boto3"},
        ),
    ],
)
def test_what_is_not_in_use_is_not_imported(config, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "reportgen", *arguments]
    traced = subprocess.run(command, cwd=config.parent, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in traced.splitlines()}
    assert "argparse" in imported and not imported & unwanted
