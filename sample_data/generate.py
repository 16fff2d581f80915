"""Makes the sample's data, all of it invented: python sample_data/generate.py

It ends by handing a short revenue batch to the real gate, which stops it and writes the receipt.
"""

import random
import shutil
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import duckdb

import reportgen

HERE = Path(__file__).parent
TODAY = date(2026, 8, 4)
DAYS = [TODAY - timedelta(back) for back in range(56, -1, -1)]
WEEKDAY_SHAPE = (1.03, 1.0, 0.99, 1.01, 1.06, 0.86, 0.8)
PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 19, PARQUET_VERSION v2"

chance = random.Random(20260804)
database = duckdb.connect()


def sizes(usual, noise=0.025, shape=WEEKDAY_SHAPE):
    return {day: round(usual * shape[day.weekday()] * chance.gauss(1, noise)) for day in DAYS}


def table(name, rows_by_day, columns):
    """`columns` is SQL over a row's `day`, its number `n` within that day, the day's `size`, and its `serial`."""
    values = ", ".join(f"(DATE '{day}', {rows})" for day, rows in rows_by_day.items())
    database.execute(f"""
        CREATE OR REPLACE TABLE {name} AS SELECT {columns}
        FROM (SELECT *, 1000000 + row_number() OVER (ORDER BY day, n) AS serial
              FROM (SELECT day, size, unnest(range(size)) AS n FROM (VALUES {values}) AS days(day, size)))
        ORDER BY serial""")


def save(query, name):
    path = HERE / name
    path.parent.mkdir(exist_ok=True)
    options = PARQUET if name.endswith(".parquet") else "FORMAT json" if ".jsonl" in name else "FORMAT csv"
    database.execute(f"COPY ({query}) TO '{path}' ({options})")


def ledger(name, day, total):
    save(f"SELECT {day} AS date, {total} AS total FROM {name} GROUP BY ALL ORDER BY 1", f"ledgers/{name}.csv")


def pick(values, stride=1):
    """Values in rotation, which keeps millions of rows to a few hundred kilobytes."""
    return f"{list(values)}[n // {stride} % {len(values)} + 1]"


def loaded(time, days_later=0):
    return (
        f"day + {days_later} + TIME '{time}' - to_minutes((DATE '{TODAY}' - day - {days_later}) * 7 % 11) AS loaded_at"
    )


PRICE = "CAST(4.99 + n * 37 % 101 * 1.25 AS DECIMAL(10, 2))"


def orders_and_refunds():
    channel = pick(["web", "app", "web", "store", "app"])
    columns = f"serial AS order_id, day AS order_date, {loaded('02:14')}, {channel} AS channel, {PRICE} AS amount"
    table("orders", sizes(47_600) | {TODAY: 48_201}, columns)
    save("FROM orders", "orders.parquet")
    ledger("orders", "order_date", "sum(amount)")
    reason = pick(["damaged", "wrong size", "late", "unwanted"])
    table(
        "refunds",
        sizes(160),
        f"serial AS refund_id, day AS refund_date, {loaded('02:20')}, {reason} AS reason, {PRICE} AS amount",
    )
    save("FROM refunds", "refunds.csv")


def revenue():
    tuesdays = dict(
        zip((TODAY - timedelta(7 * n) for n in (1, 2, 3, 4)), (45_310, 44_780, 45_020, 44_260), strict=True)
    )
    region = pick(["north", "south", "east", "west"])
    columns = f"serial AS line_id, day AS revenue_date, {loaded('02:45')}, {region} AS region, {PRICE} AS amount"
    table("revenue", sizes(44_900) | tuesdays, columns)
    ledger("revenue", "revenue_date", "sum(amount)")
    for day in DAYS[:-1]:
        save(f"FROM revenue WHERE revenue_date = '{day}'", f"revenue/{day}.parquet")
    save(f"FROM revenue WHERE revenue_date = '{TODAY}' LIMIT 312", f"incoming/revenue_{TODAY}.parquet")


def customers_and_tickets():
    country = pick(["GB", "GB", "IE", "GB", "FR", "DE", "GB"])
    columns = f"serial AS customer_id, day AS signup_date, {loaded('02:31')}, {country} AS country"
    table("customers", sizes(1_180) | {TODAY: 1_204}, columns)
    save("FROM customers", "customers.parquet")
    ledger("customers", "signup_date", "count(*)")
    topic = pick(["delivery", "billing", "account", "returns", "delivery"])
    table("tickets", sizes(340), f"serial AS ticket_id, day AS opened_on, {loaded('04:10')}, {topic} AS topic")
    save("FROM tickets", "support_tickets.jsonl.gz")


def inventory_and_deliveries():
    supplier = pick(["Northfield", *(f"Supplier {letter}" for letter in "BCDEFGHJKLMNPQRSTUV")])
    unmapped = f"n % 499 = 7 OR (day = '{TODAY}' AND n % 20 = 0 AND n // 20 % 100 < 78)"
    category = (
        f"CASE WHEN NOT ({unmapped}) THEN {pick(['garden', 'kitchen', 'toys', 'tools', 'bath', 'pets', 'office'])} END"
    )
    table(
        "inventory",
        sizes(88_000, 0.006, [1] * 7) | {TODAY: 88_410},
        f"100000 + n AS sku, day AS stock_date, {loaded('03:02')}, {supplier} AS supplier, "
        f"{category} AS category, n * 13 % 41 AS units",
    )
    save("FROM inventory", "inventory.parquet")
    ledger("inventory", "stock_date", "CAST(sum(units) * 0.9998 AS BIGINT)")
    weekdays = {day: rows for day, rows in sizes(210).items() if day.weekday() < 5}
    table(
        "deliveries",
        weekdays,
        f"serial AS delivery_id, day AS delivery_date, {loaded('03:20')}, {supplier} AS supplier, "
        "1 + n % 12 AS pallets",
    )
    save("FROM deliveries", "deliveries.csv")


def web_events():
    occurred = "day + to_minutes(n * 1440 // size)"
    page = pick(["home", "search", "product", "product", "basket", "home", "product"])
    table(
        "events",
        sizes(21_000) | {TODAY: 17_000},
        f"""serial AS event_id, {occurred} AS occurred_at,
            date_trunc('hour', {occurred}) + INTERVAL 65 MINUTE AS loaded_at, {page} AS page""",
    )
    save(f"FROM events WHERE occurred_at < '{TODAY} 09:00'", "web_events.parquet")


def finance():
    """Late-evening bookings began on 1 August, and the extract takes those after 23:00 for the next day's."""
    rows = {day: size for day, size in sizes(2_400).items() if day < TODAY}
    booked = "day + to_minutes(360 + n * 1000 // size)"
    table("entries", rows, f"serial AS entry_id, {booked} AS booked_at, {PRICE} AS amount")
    carried = 0
    for back, gap in ((3, 0.0008), (2, 0.0019), (1, 0.0031)):
        day = TODAY - timedelta(back)
        (total,) = database.execute(f"SELECT sum(amount) FROM entries WHERE booked_at::DATE = '{day}'").fetchone()
        carried = (carried + gap * float(total)) / (1 - gap)
        database.execute(f"""
            INSERT INTO entries SELECT {back} * 100 + n, TIMESTAMP '{day} 23:01' + to_minutes(n * 7), {carried / 8}
            FROM range(8) AS late(n)""")
    save("FROM entries ORDER BY booked_at", "ledgers/finance.parquet")
    save(
        f"""SELECT entry_id, day AS extract_date, booked_at, {loaded("04:00", 1)}, amount
            FROM (SELECT *, CAST(booked_at + INTERVAL 1 HOUR AS DATE) AS day FROM entries)
            WHERE day < '{TODAY}' ORDER BY booked_at""",
        "finance_extract.parquet",
    )


def stop_the_short_batch():
    shutil.rmtree(HERE / "receipts", ignore_errors=True)
    with suppress(reportgen.BatchStopped):
        reportgen.gate(
            "revenue_daily",
            HERE / f"incoming/revenue_{TODAY}.parquet",
            config=HERE.parent / "checks.yaml",
            as_of=f"{TODAY}T02:45",
            publish_to=HERE / f"revenue/{TODAY}.parquet",
        )


if __name__ == "__main__":
    orders_and_refunds()
    revenue()
    customers_and_tickets()
    inventory_and_deliveries()
    web_events()
    finance()
    stop_the_short_batch()
