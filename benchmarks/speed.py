"""Whole-process time and peak memory of a run: python benchmarks/speed.py [--commands] [WORKLOAD ...]

Run it with the Python of a plain `pip install .`. The data is made once, under the temporary folder (about 3 GB).
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import yaml

DAY = date(2026, 8, 4)
DATA = Path(tempfile.gettempdir()) / "reportgen-speed"
ROUNDS = 3


@dataclass(frozen=True)
class Workload:
    pipelines: int
    rows: int  # a day
    days: int = 29
    format: str = "parquet"
    extra_columns: int = 0
    key: str = "serial"


WORKLOADS = {
    "small": Workload(9, 50_000),
    "many": Workload(100, 5_000),
    "large": Workload(3, 1_000_000),
    "csv": Workload(1, 1_000_000, format="csv"),
    "duckdb": Workload(1, 1_000_000, format="duckdb"),
    "200-columns": Workload(1, 50_000, extra_columns=193),
    "text-keys": Workload(1, 1_000_000, key="md5(serial::TEXT)"),
    "3-years": Workload(1, 5_000, days=1096),
    "3-years-csv": Workload(1, 5_000, days=1096, format="csv"),
    "10-million": Workload(1, 10_000_000),
}


def day_sql(load, back, faulty):
    """A faulty day lacks most of one supplier's categories."""
    extra = "".join(
        f", 'v' || (h >> {n % 40}) % 9 AS text_{n}" if n % 2 else f", (h >> {n % 40}) % 99 AS number_{n}"
        for n in range(load.extra_columns)
    )
    lacking = "h % 500 = 0" + (" OR (h // 11 % 25 = 3 AND h % 5 > 0)" if faulty else "")
    return f"""
        SELECT {load.key} AS id, DATE '{DAY}' - {back} AS day, DATE '{DAY}' - {back} + TIME '02:10' AS loaded_at,
               (h // 7 % 100000)::INT AS customer, 'supplier ' || h // 11 % 25 AS supplier,
               CASE WHEN NOT ({lacking}) THEN 'category ' || h // 13 % 40 END AS category,
               (h // 17 % 20000 / 100)::DECIMAL(10, 2) AS amount{extra}
        FROM (SELECT serial, hash(serial) AS h
              FROM range({-back * load.rows}, {(1 - back) * load.rows}) AS t(serial))"""


def build(name):
    """The last day is kept apart in `today/`, so that the day before's run cannot see it."""
    import duckdb

    load, root, pipelines = WORKLOADS[name], DATA / name, {}
    database = duckdb.connect()
    for number in range(load.pipelines):
        pipeline, totals = f"p{number}", ["date,total"]
        for folder in (root / pipeline, root / "today" / pipeline):
            folder.mkdir(parents=True, exist_ok=True)
        for back in range(load.days - 1, -1, -1):
            database.execute(f"CREATE OR REPLACE TABLE day AS {day_sql(load, back, (number, back) == (0, 0))}")
            totals.append("{},{}".format(*database.execute("SELECT max(day), sum(amount) FROM day").fetchone()))
            file = f"{DAY - timedelta(back)}.{'csv' if load.format == 'csv' else 'parquet'}"
            database.execute(f"COPY day TO '{root / ('' if back else 'today') / pipeline / file}'")
        (root / f"{pipeline}.csv").write_text("\n".join(totals))
        pipelines[pipeline] = {
            "source": {"path": "orders.duckdb", "table": "orders"} if load.format == "duckdb" else pipeline,
            "day": "day",
            "freshness": {"column": "loaded_at", "due": "03:00"},
            "uniqueness": "id",
            "reconciliation": {
                "sum": "amount",
                "against": {"source": f"{pipeline}.csv", "day": "date", "sum": "total"},
            },
        }
    if load.format == "duckdb":
        for path, files in (("orders.duckdb", ["p0/*"]), ("today/orders.duckdb", ["p0/*", "today/p0/*"])):
            with duckdb.connect(root / path) as table:
                table.execute(f"CREATE TABLE orders AS FROM read_parquet({[str(root / each) for each in files]})")
        shutil.copy(root / "orders.duckdb", root / "before.duckdb")
    (root / "checks.yaml").write_text(yaml.safe_dump({"pipelines": pipelines}))


def timed(root, *arguments):
    """Seconds and megabytes."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("reportgen"), *map(str, arguments)]
    process = subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed in {root}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def deliver_today(root, delivered):
    for file in (path for path in (root / "today").rglob("*") if path.is_file()):
        target = root / file.relative_to(root / "today")
        target.unlink(missing_ok=True)
        if delivered or file.suffix == ".duckdb":
            target.hardlink_to(file if delivered else root / "before.duckdb")
    time.sleep(0.05)


def runs(root):
    first, daily = [], []
    for _ in range(ROUNDS):
        for found in (first, daily):
            shutil.rmtree(root / ".reportgen", ignore_errors=True)
            if found is daily:
                deliver_today(root, False)
                timed(root, "run", "--as-of", DAY - timedelta(1))
            deliver_today(root, True)
            found.append(timed(root, "run", "--as-of", DAY))
    seconds = (statistics.median(took for took, _ in found) for found in (first, daily))
    return "{:.2f} s | {:.2f} s | {:.0f} MB".format(*seconds, max(peak for _, peak in first + daily))


def commands(root):
    deliver_today(root, True)
    timed(root, "run", "--as-of", DAY)
    candidate = next((root / "today/p0").iterdir())
    for arguments in (
        ["--help"],
        ["validate"],
        ["gate", "p0", candidate, "--as-of", DAY],
        ["explain", "p0", "--as-of", DAY],
        ["review", "--as-of", DAY],
        ["score"],
        ["backtest", "--from", DAY - timedelta(13), "--to", DAY],
        ["init", "p0", "-c", "made/checks.yaml"],
    ):
        took = []
        for _ in range(ROUNDS):
            shutil.rmtree(root / "made", ignore_errors=True)
            (root / "made").mkdir()
            took.append(timed(root, *arguments)[0])
        yield f"{arguments[0]} {statistics.median(took):.2f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--commands", action="store_true", help="time the other commands")
    parser.add_argument("--build", action="store_true", help="only make the data")
    options = parser.parse_args()
    for name in options.workloads or WORKLOADS:
        if options.build:
            if not (DATA / name / "checks.yaml").exists():
                build(name)
            continue
        # Made in another process, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, "--build", name], check=True)
        print(
            f"| {name} | {' | '.join(commands(DATA / name)) if options.commands else runs(DATA / name)} |", flush=True
        )
