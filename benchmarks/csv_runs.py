"""Times a first run and a daily run on CSV files: python benchmarks/csv_runs.py FOLDER [WORKLOAD ...]

A daily run has yesterday's state and one new file. The files are made in FOLDER once, and kept.
"""

import os
import shutil
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb

TODAY = date(2026, 8, 4)
CONFIG = """pipelines:
  orders:
    source: data/*.csv
    day: day
    freshness: {column: loaded_at, due: "03:00"}
    uniqueness: {key: [id]}
    reconciliation: {sum: amount, against: {source: ledger.csv, day: day, sum: total}}
"""


class Workload(NamedTuple):
    days: int
    rows: int
    columns: int = 6
    european: bool = False  # semicolons, decimal commas, and dates with the day first


WORKLOADS = {
    "large": Workload(29, 1_000_000),
    "years": Workload(1096, 1_000),
    "wide": Workload(29, 20_000, columns=200),
    "european": Workload(29, 200_000, european=True),
}


def make(folder: Path, load: Workload) -> None:
    (folder / "data").mkdir(parents=True)
    ledger, form = ["day,total"], "%d.%m.%Y" if load.european else "%Y-%m-%d"
    extra = "".join(f", i * {n} % 997 AS extra{n}" for n in range(load.columns - 6))
    cents = sum(n % 50_000 for n in range(load.rows))
    for day in (TODAY - timedelta(n) for n in range(load.days)):
        duckdb.execute(f"""COPY (
            SELECT {day.toordinal()}::BIGINT * 10000000 + i AS id, '{day:{form}}' AS day,
                strftime(TIMESTAMP '{day}' + to_seconds(i % 7200), '{form} %H:%M:%S') AS loaded_at,
                'shop' || i % 40 AS shop, CASE WHEN i % 500 > 0 THEN 'kind' || i % 7 END AS kind,
                printf('%d{"," if load.european else "."}%02d', i % 50000 // 100, i % 100) AS amount {extra}
            FROM range({load.rows}) AS t(i)
            ) TO '{folder}/data/{day}.csv' (DELIMITER '{";" if load.european else ","}')""")
        ledger.append(f"{day},{cents / 100:.2f}")
    (folder / "ledger.csv").write_text("\n".join(ledger))
    (folder / "checks.yaml").write_text(CONFIG)


def run(folder: Path, day: date) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-m", "reportgen", "run", "--as-of", f"{day}T09:30", "--fail-on", "dated"]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"the run in {folder} did not find the data reliable")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:6.2f} s, {cpu:6.2f} s of CPU, {usage.ru_maxrss // 1024:4} MB"


def main(root: str, *names: str) -> None:
    for name in names or WORKLOADS:
        folder = Path(root) / name
        if not folder.exists():
            make(folder, WORKLOADS[name])
        shutil.rmtree(folder / ".reportgen", ignore_errors=True)
        newest = folder / "data" / f"{TODAY}.csv"
        held = newest.rename(folder / "held")
        try:
            first = run(folder, TODAY - timedelta(1))
        finally:
            held.rename(newest)
        print(f"{name:9} first: {first}   daily: {run(folder, TODAY)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
