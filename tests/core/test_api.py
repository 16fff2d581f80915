import json
import pickle
import socket
import subprocess
import sys
from decimal import Decimal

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


def test_run_and_gate_print_json_on_request(desk, config):
    desk.csv("in.csv", orders(rows=9))
    assert desk.call("gate", "orders", "in.csv", "--as-of", AS_OF, "--format", "json") == 1
    assert json.loads(desk.out) == desk.receipts()[0]
    assert json.loads(desk.run("--format", "json").out) == desk.report


def test_run_can_send_and_raises_when_that_fails(desk, config):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        entry = {"type": "webhook", "url": f"http://127.0.0.1:{unanswered.getsockname()[1]}/", "time_limit": "1s"}
        desk.config({"orders": {"source": "data", "day": "day"}}, deliver=[entry])
        with pytest.raises(reportgen.Undelivered, match="webhook failed") as failed:
            reportgen.run(config, as_of=AS_OF, send=True)
    assert failed.value.report.date == TODAY


def test_a_frames_types_are_not_guessed_from_a_sample(desk):
    amounts = [Decimal("1.25") if n != 4321 else Decimal("1.23456") for n in range(9000)]
    desk.config({"orders": {"source": "out.parquet"}})
    target = desk.root / "out.parquet"
    reportgen.gate("orders", pd.DataFrame({"amount": amounts}), config=desk.root / "checks.yaml", publish_to=target)
    assert list(pd.read_parquet(target).amount) == amounts
