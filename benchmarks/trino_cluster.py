"""A daily run on Trino with a coordinator and a separate worker, over Hive tables that are partitioned by day.

    python benchmarks/trino_cluster.py

It prints how many rows each node read from the table, which shows where the work was done and what was pruned.
"""

import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import reportgen

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from database_support import Trino, trino_server

TODAY, DAYS, PER_DAY = date(2026, 8, 4), 100, 10_000
ROWS = f"""
SELECT back * {PER_DAY} + n AS id, 'shop' || CAST(n % 40 AS varchar) AS shop, CAST(n AS decimal(12, 2)) AS amount,
       CAST(date_add('day', -back, DATE '{TODAY}') AS {{kind}}) AS day
FROM unnest(sequence(0, {DAYS - 1})) AS days(back), unnest(sequence(1, {PER_DAY})) AS numbers(n)"""
READ = """
SELECT IF(coordinator, 'coordinator', 'worker'), coalesce(sum(raw_input_rows), 0)
FROM system.runtime.nodes LEFT JOIN (
    SELECT node_id, raw_input_rows FROM system.runtime.tasks
    WHERE physical_input_bytes > 0 AND query_id IN ({})) USING (node_id)
GROUP BY 1 ORDER BY 1"""


def measure(server, kind, folder):
    table, config = f"hive.shop.by_{kind}", folder / kind / "checks.yaml"
    server.sql(f"CREATE TABLE {table} WITH (partitioned_by = ARRAY['day']) AS {ROWS.format(kind=kind)}")
    config.parent.mkdir()
    source = f"source: {{connection: lake, table: {table}}}, day: day, uniqueness: id"
    config.write_text(f"connections: {{lake: '{server.url}'}}\npipelines:\n  orders: {{{source}}}\n")
    reportgen.run(config, as_of=f"{TODAY - timedelta(1)}T09:30")
    ours = "SELECT query_id, query FROM system.runtime.queries WHERE source = 'reportgen' AND query LIKE '%FROM%'"
    before, start = set(server.sql(ours)), time.perf_counter()
    (pipeline,) = reportgen.run(config, as_of=f"{TODAY}T09:30").pipelines
    print(f"day as {kind}: {pipeline.status} in {time.perf_counter() - start:.1f} s, of {DAYS * PER_DAY:,} rows")
    for query_id, query in sorted(set(server.sql(ours)) - before):
        read = ", ".join(f"{node} {rows:,}" for node, rows in server.sql(READ.format(f"'{query_id}'")))
        print(f"  {query[:70]:<70}  {read}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        hive = f"hive.metastore=file\nhive.metastore.catalog.dir=file://{name}/lake\nhive.security=allow-all\n"
        with trino_server(workers=1, hive=hive) as url:
            Trino(url).sql("CREATE SCHEMA hive.shop")
            for kind in ("date", "varchar"):
                measure(Trino(url), kind, Path(name))
