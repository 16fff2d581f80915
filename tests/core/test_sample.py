import shutil
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize("made_afresh", [False, pytest.param(True, marks=pytest.mark.servers)])
def test_the_sample_tells_its_story(desk, made_afresh):
    shutil.copy(ROOT / "checks.yaml", desk.root)
    data = shutil.ignore_patterns("*.parquet", "*.csv", "*.gz", "*.json") if made_afresh else None
    shutil.copytree(ROOT / "sample_data", desk.root / "sample_data", ignore=data)
    if made_afresh:
        subprocess.run([sys.executable, desk.root / "sample_data/generate.py"], check=True)
    report = desk.run().report
    assert report["summary"]["overall"] == "1 failed closed · 1 degraded · 7 clean"
    assert desk.check("volume", pipeline="orders_daily")["value"] == 48_201
    (stop,) = desk.pipeline("revenue_daily")["section"]["stops"]
    assert stop["facts"][0]["text"] == "02:45" and "312 rows, 99.3% below the usual 44,900" in stop["facts"][1]["text"]
    nulls = desk.check("nulls", "category", "inventory_daily")
    assert (round(nulls["value"], 1), round(nulls["baseline"], 1), nulls["slice"]["values"]) == (
        4.1,
        0.2,
        ["Northfield"],
    )
    assert desk.outcome("volume", pipeline="web_events_hourly") == "watch"
    assert "widening: 0.08%, 0.19%, 0.31%" in desk.check("reconciliation", pipeline="finance_extract")["summary"]
    assert "0.31%" in next(domain["affected"] for domain in report["domains"] if domain["name"] == "Finance")
    assert (len(report["disputes"]), len(report["actions"])) == (2, 5)
