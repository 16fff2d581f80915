"""A year's backtest beside one first run on the same data, in CPU seconds and on the clock.

python benchmarks/backtest.py [FOLDER]
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb
import yaml

LAST, DAYS, REPEATS = date(2026, 8, 4), 400, 3


class Case(NamedTuple):
    name: str
    pipelines: int
    rows: int  # a day
    layout: str
    tolerance: str = "25%"
    faulty: bool = False  # every tenth day has repeated keys, and another has a slice of missing values


CASES = [
    Case("One CSV file", 1, 1_000, "all.csv"),
    Case("One CSV file, a fault every five days", 1, 1_000, "all.csv", faulty=True),
    Case("One Parquet file", 1, 10_000, "all.parquet"),
    Case("One Parquet file, `tolerance: auto`", 1, 10_000, "all.parquet", "auto"),
    Case("A Parquet file a day", 1, 10_000, "days"),
    Case("A Parquet file a day", 1, 100_000, "days"),
    Case("A Parquet file a day", 9, 1_000, "days"),
]


def build(folder: Path, case: Case) -> None:
    folder.mkdir(parents=True)
    repeats = "i // 2 * 2" if case.faulty else "i"
    rows = f"""
        SELECT d * {case.rows} + CASE WHEN d % 10 = 0 THEN {repeats} ELSE i END AS id,
               DATE '{LAST}' - CAST(d AS INT) AS day, day + INTERVAL 2 HOUR AS loaded_at, 'sup_' || i % 20 AS supplier,
               CASE WHEN NOT ({case.faulty} AND d % 10 = 5 AND i % 20 = 7) THEN 'cat_' || hash(i) % 30 END AS category,
               CAST(hash(i, d) % 50000 / 100 AS DECIMAL(12, 2)) AS amount
        FROM range({DAYS}) AS days(d), range({case.rows}) AS numbers(i) ORDER BY d DESC"""
    by_day = " (FORMAT parquet, PARTITION_BY day)" if case.layout == "days" else ""
    duckdb.execute(f"COPY ({rows}) TO '{folder / case.layout}'{by_day}")
    duckdb.execute(f"COPY (SELECT day, sum(amount) AS total FROM ({rows}) GROUP BY day) TO '{folder}/ledger.csv'")
    pipeline = {
        "source": case.layout,
        "day": "day",
        "freshness": {"column": "loaded_at", "due": "03:00"},
        "volume": {"tolerance": case.tolerance},
        "uniqueness": {"key": ["id"]},
        "reconciliation": {"sum": "amount", "against": {"source": "ledger.csv", "day": "day", "sum": "total"}},
    }
    (folder / "checks.yaml").write_text(
        yaml.safe_dump({"pipelines": {f"p{n}": pipeline for n in range(case.pipelines)}})
    )


def cost(folder: Path, *arguments: object) -> tuple[float, float]:
    """The least of a few tries, each with no history and no cache."""
    tries = []
    for _ in range(REPEATS):
        shutil.rmtree(folder / ".reportgen", ignore_errors=True)
        cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        tries.append((sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, time.perf_counter() - wall))
    return min(cpu for cpu, _ in tries), min(wall for _, wall in tries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="where to keep the generated data between runs")
    kept = parser.parse_args().folder
    print("| Source | Pipelines | Rows a day | First run, CPU | A year, CPU | Ratio | Ratio on the clock |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for index, case in enumerate(CASES):
            if not (folder := (kept or Path(scratch)) / str(index)).exists():
                build(folder, case)
            run = cost(folder, "run", "--as-of", LAST)
            year = cost(folder, "backtest", "--from", LAST - timedelta(364), "--to", LAST, "--format", "json")
            figures = f"{run[0]:.2f} s | {year[0]:.2f} s | {year[0] / run[0]:.1f} | {year[1] / run[1]:.1f}"
            print(f"| {case.name} | {case.pipelines} | {case.rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
