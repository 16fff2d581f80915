"""A daily run on a large PostgreSQL table, beside the same aggregates written by hand.

    python benchmarks/postgresql.py [ROWS ...]     # default: 3,000,000 and 30,000,000; needs about 5 GB of disk

It starts a server of its own on loopback. Linux only, since the server's CPU time is read from /proc.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import psycopg

import reportgen

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from database_support import postgresql_server

TODAY, DAYS, ROUNDS = date(2026, 8, 4), 365, 7
CONFIG = """
connections: {warehouse: "${WAREHOUSE_URL}"}
pipelines:
  orders:
    source: {connection: warehouse, table: orders}
    day: day
    freshness: {column: loaded_at, due: "03:00"}
    uniqueness: {key: id}
    reconciliation: {sum: amount, against: {source: {connection: warehouse, table: ledger}, day: day, sum: total}}
"""
LOAD = """
DROP TABLE IF EXISTS orders, ledger;
CREATE UNLOGGED TABLE orders AS
SELECT CAST(n AS bigint) AS id, day, day + time '02:14' AS loaded_at, n % 99991 AS customer, 'shop' || n % 40 AS shop,
       CASE WHEN n % 997 > 0 THEN 'kind' || n % 7 END AS kind, CAST(n % 9973 * 0.01 AS numeric(12, 2)) AS amount
FROM (SELECT n, DATE '{today}' - {days} + 1 + n / {per_day} AS day
      FROM (SELECT generate_series(0, {per_day} * {days} - 1) AS n) AS numbers) AS dated;
CREATE INDEX ON orders (day);
CREATE TABLE ledger AS SELECT day, sum(amount) AS total FROM orders WHERE day > DATE '{today}' - 60 GROUP BY 1
"""
MISSING = [f"{name} IS NULL" for name in ("id", "day", "loaded_at", "customer")] + ["amount IS NULL OR amount = 'NaN'"]
MISSING += [
    rf"{name} IS NULL OR lower(trim({name})) IN ('', 'nan', 'null', 'na', 'n/a', '\n')" for name in ("shop", "kind")
]
THE_DAY = [
    "SELECT count(*) FROM orders WHERE day IS NULL OR day < '1900-01-02'",
    f"SELECT day, count(*) FROM orders WHERE day >= DATE '{TODAY}' - 57 GROUP BY day",
    f"""SELECT count(*), count(DISTINCT id), max(loaded_at), sum(amount),
        {", ".join(f"count(*) FILTER (WHERE {test})" for test in MISSING)} FROM orders WHERE day = '{TODAY}'""",
    f"SELECT day, sum(total) FROM ledger WHERE day >= DATE '{TODAY}' - 8 GROUP BY day",
]
THE_WEEK = [f"SELECT day, count(*), sum(age(xmin)) FROM orders WHERE day >= DATE '{TODAY}' - 7 GROUP BY day"]


def by_hand(url, queries):
    with psycopg.connect(url) as connection:
        connection.execute("SET jit = off; SET work_mem = '128MB'")  # as reportgen does
        for query in queries:
            connection.execute(query).fetchall()


def daily(config, day=TODAY):
    (pipeline,) = reportgen.run(config, as_of=f"{day}T09:30").pipelines
    assert pipeline.status == "clean", pipeline


def cost(work, server):
    """Wall seconds, and the CPU seconds of this process and the server's."""

    def cpu():
        time.sleep(0.3)  # a backend's time is booked once it has exited
        ticks = Path(f"/proc/{server}/stat").read_text().split()[15:17]
        return time.process_time() + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    before, start = cpu(), time.perf_counter()
    work()
    return time.perf_counter() - start, cpu() - before


def many_tables(url, config, tables=200):
    """What a pipeline costs the client, whatever its table's size."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(LOAD.format(today=TODAY, days=DAYS, per_day=20))
    source = "source: {connection: warehouse, table: orders}, day: day, uniqueness: id"
    pipelines = "".join(f"  orders{n}: {{{source}}}\n" for n in range(tables))
    config.write_text(f"{CONFIG.partition('pipelines:')[0]}pipelines:\n{pipelines}")
    reportgen.run(config, as_of=f"{TODAY - timedelta(1)}T09:30")
    start = time.process_time()
    reportgen.run(config, as_of=f"{TODAY}T09:30")
    each = (time.process_time() - start) / tables
    print(f"{tables} pipelines: {each * 1000:.0f} ms of client CPU each, and {peak_megabytes(config):.0f} MB in all")


def peak_megabytes(config):
    script = f"import reportgen; reportgen.run({str(config)!r}, as_of='{TODAY}T09:30')"
    script += "; print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", script], text=True)
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def measure(url, rows, config):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(LOAD.format(today=TODAY, days=DAYS, per_day=-(-rows // DAYS)))
        connection.execute("VACUUM ANALYZE")
        server = connection.execute("SELECT pg_read_file('postmaster.pid')").fetchone()[0].split()[0]
    config.write_text(CONFIG)
    for back in range(8, 0, -1):  # so that today is an ordinary day, with a week of runs behind it
        daily(config, TODAY - timedelta(back))
    ways = {
        "reportgen": lambda: daily(config),
        "by hand": lambda: by_hand(url, THE_DAY + THE_WEEK),
        "by hand, blind to changes in earlier days": lambda: by_hand(url, THE_DAY),
    }
    rounds = [[cost(work, server) for work in ways.values()] for _ in range(ROUNDS)]
    print(f"{rows:,} rows; the client's peak memory is {peak_megabytes(config):.0f} MB")
    for name, costs in zip(ways, zip(*rounds, strict=True), strict=True):
        wall, cpu = map(statistics.median, zip(*costs, strict=True))
        print(f"  {name:<42} {wall:6.2f} s wall {cpu:6.2f} s CPU", flush=True)


if __name__ == "__main__":
    with postgresql_server("shared_buffers=1GB", "autovacuum=off") as url:
        os.environ["WAREHOUSE_URL"] = url
        with tempfile.TemporaryDirectory() as folder:
            many_tables(url, Path(folder) / "checks.yaml")
        for rows in map(int, sys.argv[1:] or [3_000_000, 30_000_000]):
            with tempfile.TemporaryDirectory() as folder:
                measure(url, rows, Path(folder) / "checks.yaml")
