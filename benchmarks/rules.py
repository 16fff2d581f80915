"""Twenty rules on a million rows, beside the same predicates as one bare SQL query.

    python benchmarks/rules.py [--rows N] [--repeats N] [--format parquet|csv]

Both run in this process after a warm-up, so start-up counts for neither. Each run of reportgen starts with no cache
and no history, and includes writing the report. The counts of the two must agree. Exits 1 beyond twice the time.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import yaml

from reportgen.config.project import load
from reportgen.jobs import daily

DAY = "2026-08-04"
TABLE = f"""SELECT
    range - (range % 50021 = 1)::INT AS id,
    (hash(range) % 50010)::BIGINT AS customer_id,
    CASE WHEN range % 997 > 0
        THEN 'user' || hash(range) % 200000 || if(range % 1009 > 0, '@', '') || 'shop.example' END AS email,
    ['new', 'paid', 'sent', 'done', 'lost'][1 + range % 4 + (range % 4003 = 3)::INT] AS status,
    ['AU', 'NZ', 'GB', 'US', 'DE', 'FR'][1 + range % 6] AS country,
    'SKU-' || lpad((range * 7 % 9000)::VARCHAR, 5, '0') AS sku,
    'P' || (1000 + range * 13 % 3001) AS postcode,
    ((range * 31 % 100003) / 100 - 0.05)::DECIMAL(12, 2) AS amount,
    (range % 31) / 100 AS discount,
    (1 + range % 20)::INT AS quantity,
    DATE '{DAY}' - (range % 400)::INT AS ordered_on,
    DATE '{DAY}' - (range % 400)::INT + (range % 9)::INT - (range % 5003 = 0)::INT AS shipped_on,
    TIMESTAMP '{DAY}' - to_minutes(range % 130000) AS captured_at
    FROM range({{rows}})"""
EMAIL, SKU = r"[^@ ]+@[^@ ]+\.[a-z]+", r"SKU-\d{5}"
STATUSES, COUNTRIES = ("new", "paid", "sent", "done"), ("AU", "NZ", "GB", "US", "DE", "FR")


def failing(good):
    return f"count_if(NOT ({good}))"


def rules(folder):
    """Each rule's settings, and the aggregate that counts its failures."""
    return [
        *(({"column": c, "present": True}, f"count_if({c} IS NULL)") for c in ("email", "status", "amount", "sku")),
        ({"column": "status", "one_of": list(STATUSES)}, failing(f"status IN {STATUSES}")),
        ({"column": "country", "one_of": list(COUNTRIES)}, failing(f"country IN {COUNTRIES}")),
        ({"column": "postcode", "in_table": "postcodes.csv"}, failing(f"postcode IN (FROM '{folder}/postcodes.csv')")),
        (
            {"column": "customer_id", "in_table": "customers.parquet"},
            failing(f"customer_id IN (FROM '{folder}/customers.parquet')"),
        ),
        ({"column": "amount", "range": {"from": 0, "to": 999}}, failing("amount BETWEEN 0 AND 999")),
        ({"column": "quantity", "range": {"from": 1}}, failing("quantity >= 1")),
        ({"column": "discount", "range": {"from": 0, "to": 0.25}}, failing("discount BETWEEN 0 AND 0.25")),
        (
            {"column": "ordered_on", "range": {"from": "1990-01-01", "to": "as_of"}},
            failing(f"ordered_on BETWEEN '1990-01-01' AND '{DAY}'"),
        ),
        ({"column": "email", "matches": EMAIL}, failing(f"regexp_full_match(email, '{EMAIL}')")),
        ({"column": "sku", "matches": SKU}, failing(f"regexp_full_match(sku, '{SKU}')")),
        (
            {"column": "captured_at", "max_age": "90d"},
            failing(f"captured_at::DATE BETWEEN DATE '{DAY}' - 90 AND '{DAY}'"),
        ),
        ({"column": "id", "unique": True}, "count(id) - count(DISTINCT id)"),
        *(
            ({"sql": sql}, failing(sql))
            for sql in (
                "shipped_on >= ordered_on",
                "amount * quantity < 19000",
                "status <> 'done' OR amount > 0",
                "country <> 'US' OR discount < 0.3",
            )
        ),
    ]


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - wall, time.process_time() - cpu, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--format", choices=("parquet", "csv"), default="parquet")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), f"orders.{arguments.format}"
        with duckdb.connect() as database:
            database.execute(f"COPY ({TABLE.format(rows=arguments.rows)}) TO '{folder / source}'")
            database.execute(
                f"COPY (SELECT 'P' || range AS postcode FROM range(1000, 4000)) TO '{folder}/postcodes.csv'"
            )
            database.execute(f"COPY (SELECT range AS customer_id FROM range(50000)) TO '{folder}/customers.parquet'")
        settings, aggregates = zip(*rules(folder), strict=True)
        pipeline = {"source": source, "freshness": "off", "volume": "off", "nulls": "off"}
        pipeline["rules"] = {f"rule_{n}": rule for n, rule in enumerate(settings)}
        (folder / "checks.yaml").write_text(yaml.safe_dump({"pipelines": {"orders": pipeline}}, sort_keys=False))

        def ours():
            project = load(folder / "checks.yaml")
            checks = daily.run(project, project.moment(DAY)).pipelines[0].checks
            return tuple(check.rule.of - check.rule.passed for check in checks)

        def bare():
            with duckdb.connect() as database:
                return database.execute(f"SELECT {', '.join(aggregates)} FROM '{folder / source}'").fetchall()[0]

        runs = []
        for _ in range(arguments.repeats + 1):
            shutil.rmtree(folder / ".reportgen", ignore_errors=True)
            runs.append((timed(ours), timed(bare)))
            assert runs[-1][0][2] == runs[-1][1][2], runs[-1]
    print(f"{len(settings)} rules, {arguments.rows:,} rows of {arguments.format}, median of {arguments.repeats}")
    ratios = []
    for index, clock in enumerate(("wall", "CPU")):
        own, other = (statistics.median(run[side][index] for run in runs[1:]) for side in (0, 1))
        ratios.append(own / other)
        print(f"{clock:>4}: reportgen {own:.3f} s, bare SQL {other:.3f} s, {own / other:.2f} times")
    return ratios[0] > 2


if __name__ == "__main__":
    sys.exit(main())
