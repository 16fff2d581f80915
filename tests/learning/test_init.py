import os
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import duckdb
import openpyxl
import pytest
import yaml

from database_support import PASSWORD, postgresql, postgresql_url  # noqa: F401
from support import AS_OF, ago, orders, past

CLEAN = ("clean", "reliable")


def init(desk, *arguments, exit=0, as_of=AS_OF):
    """The pipelines that it wrote."""
    assert desk.call("init", *arguments, "--as-of", as_of) == exit, desk.out + desk.err
    return yaml.safe_load((desk.root / "checks.yaml").read_text(encoding="utf-8"))["pipelines"]


def month(**changes):
    return past(20, **changes) + orders(rows=20, **changes)


def test_what_it_writes_runs_as_it_is(desk):
    desk.csv("data/orders.csv", month(email="someone@example.org"))
    assert init(desk, "data")["orders"] == {
        "source": "data/orders.csv",
        "day": "day",
        "schedule": "daily",
        "lag_days": 0,
        "freshness": {"column": "loaded_at", "due": "03:00"},
        "uniqueness": {"key": ["id"]},
        "sensitive": ["email"],
    }
    assert desk.run().verdict() == CLEAN
    notes = desk.root / "notes.yaml"
    notes.write_text(notes.read_text().replace("#   - ", "  - "))
    assert desk.call("validate") == 0, desk.err


def test_it_never_overwrites(desk):
    desk.csv("orders.csv", month())
    notes = desk.write("notes.yaml", "actions: [{action: Look, owner: Us, pipeline: other}]")
    init(desk, "orders.csv")
    assert "does not fit these pipelines" in desk.out
    assert desk.run().verdict() == CLEAN
    before = (desk.root / "checks.yaml").read_bytes(), notes.read_bytes()
    assert desk.call("init", "orders.csv") == 2
    assert "never overwrites" in desk.err
    assert ((desk.root / "checks.yaml").read_bytes(), notes.read_bytes()) == before
    notes.write_text("actions: [{action: Look, owner: Us, pipeline: orders}]")
    assert desk.call("init", ".", "-c", "again.yaml") == 0
    again = yaml.safe_load((desk.root / "again.yaml").read_text())
    assert (again["notes"], list(again["pipelines"])) == ("notes.yaml", ["orders"])


@pytest.mark.parametrize(
    ("name", "source", "day"),
    [
        ("orders/%Y-%m-%d.csv", "data/orders/*.csv", {"filename": "%Y-%m-%d"}),
        ("orders_%Y%m%d_0215.csv", "data/orders_*.csv", {"filename": "%Y%m%d"}),
        ("orders/%m-%d-%Y.csv", "data/orders/*.csv", {"filename": "%m-%d-%Y"}),
        ("orders %d.%m.%Y.csv", "data/orders *.csv", {"filename": "%d.%m.%Y"}),
        ("orders-%d-%b-%Y.csv", "data/orders-*.csv", {"filename": "%d-%b-%Y"}),
        ("%Y/%m/%d/orders.csv", "data/*/*/*/orders.csv", {"filename": "%Y/%m/%d"}),
        ("orders/dt=%Y-%m-%d/part-0.csv", "data/orders/dt=*/part-*.csv", "dt"),
        (
            "orders/year=%Y/month=%m/day=%d/data_0.csv",
            "data/orders/year=*/month=*/day=*/data_*.csv",
            {"filename": "year=%Y/month=%m/day=%d"},
        ),
    ],
)
def test_a_file_for_each_day_is_one_pipeline(desk, name, source, day):
    for back in range(16):
        desk.csv(f"data/{ago(back):{name}}", [{"id": 100 * back + n, "shop": "north"} for n in range(9)])
    found = init(desk, "data")["orders"]
    assert (found["source"], found["day"], found["uniqueness"]) == (source, day, {"key": ["id"]})
    assert desk.run().verdict() == CLEAN


def test_tables_that_share_a_folder_stay_apart(desk):
    for back in range(3):
        for name, rows in (("sales", 5), ("sales_eu", 7), ("s1", 8), ("s2", 9)):
            desk.csv(f"data/{name}_{ago(back)}.csv", orders(ago(back), rows))
    desk.csv("data/table1.csv", [{"a": 1, "b": 2}])
    desk.csv("data/table2.csv", [{"c": 1, "d": 2}])
    desk.write("data/README.txt", "All about the data.\n")
    assert init(desk, "data").keys() == {"sales", "sales_eu", "s1", "s2", "table1", "table2"}
    desk.run(exit=3)  # the snapshots' files are newer than the report
    assert [desk.check("volume", pipeline=name)["value"] for name in ("sales", "sales_eu", "s1")] == [5, 7, 8]


@pytest.mark.parametrize(
    ("runs_on", "schedule"),
    [
        (lambda day: day != ago(9), "daily"),
        (lambda day: day.weekday() < 5, "weekdays"),
        (
            lambda day: day.weekday() < 5 and day not in (date(2026, 7, 3), date(2026, 6, 19), date(2026, 5, 25)),
            "business_days",
        ),
        (lambda day: day.weekday() in (0, 3), ["mon", "thu"]),
        (lambda day: day.weekday() == 6, ["sun"]),
        (lambda day: day.day == 1, "monthly"),
        (lambda day: day.day == 15, {"monthly": 15}),
        (lambda day: (day + timedelta(1)).day == 1, {"monthly": "last"}),
    ],
)
def test_the_schedule_is_inferred(desk, runs_on, schedule):
    desk.csv("orders.csv", [row for back in range(130) if runs_on(ago(back)) for row in orders(ago(back), 8)])
    found = init(desk, "orders.csv", "--holidays", "US")["orders"]
    assert str(found["schedule"]).replace("'", "") == str(schedule).replace("'", "")
    assert desk.run().verdict() == CLEAN


def test_lag_comes_from_the_load_stamps_or_else_from_the_newest_day(desk):
    rows = [row for back in range(2, 30) for row in orders(ago(back), 8, loaded_at=f"{ago(back - 2)} 05:40:00")]
    desk.csv("data/stamped.csv", rows)
    desk.csv("data/plain.csv", [{"id": row["id"], "day": row["day"]} for row in past(8)])
    found = init(desk, "data")
    assert (found["stamped"]["lag_days"], found["stamped"]["freshness"]["due"]) == (2, "06:30")
    assert found["plain"]["lag_days"] == 1
    assert desk.run().report["summary"]["reliance"] == "reliable"


def test_a_table_that_fills_round_the_clock_is_hourly(desk):
    times = [f"{ago(back)} {hour:02}:20:00" for back in range(15) for hour in range(24 if back else 10)]
    desk.csv("orders.csv", [{"event_id": n, "occurred_at": time} for n, time in enumerate(times)])
    assert init(desk, "orders.csv")["orders"]["schedule"] == "hourly"
    assert desk.run().verdict() == CLEAN


def test_the_day_and_key_are_not_the_first_that_might_do(desk):
    rows = [
        {"birth_date": ago(9000 + n), "ship_date": ago(back - 2), "order_date": ago(back), "price": f"{n}.50"}
        | {"order_no": f"A{back}-{n // 3}", "line": n % 3}
        for back in range(20)
        for n in range(12)
    ]
    desk.csv("orders.csv", rows + rows[:12])  # the last day was loaded twice
    found = init(desk, "orders.csv")["orders"]
    assert (found["day"], found["uniqueness"]["key"]) == ("order_date", ["order_no", "line"])
    assert desk.run().outcome("uniqueness") == "stop"


def test_scattered_dates_make_a_snapshot(desk):
    desk.csv("people.csv", [{"id": n, "joined": ago(n * n * 3)} for n in range(40)])
    assert init(desk, "people.csv")["people"] == {"source": "people.csv", "uniqueness": {"key": ["id"]}}


@pytest.mark.parametrize(("odd_day", "tolerance"), [(100, "auto"), (82, "25%")])
def test_the_learned_band_is_chosen_where_it_does_better(desk, odd_day, tolerance):
    desk.csv("orders.csv", [{"day": ago(n), "n": 100 if n % 11 else odd_day} for n in range(120)])
    assert init(desk, "orders.csv")["orders"]["volume"] == {"sum": "n", "tolerance": tolerance}


def test_a_messy_file_is_read_and_each_guess_is_told(desk):
    lines = [f"{n};{ago(back):%d/%m/%Y};Café;1.234,50" for back in range(4) for n in range(9)]
    text = "\r\n".join(["Export vom Montag", "", "Nr: #;Datum ;Größe;Betrag", *lines, ";;;"])
    desk.write("Umsätze [neu].csv", text.encode("cp1252"))
    found = init(desk, "Umsätze [neu].csv")["umsätze_neu"]
    assert found["source"] == {"path": "Umsätze [neu].csv", "encoding": "windows-1252", "date_format": "%d/%m/%Y"}
    assert (found["day"], found["uniqueness"]["key"]) == ("Datum", ["Nr: #"])
    assert desk.out.count("Confirm this") == 2
    assert desk.run().verdict("umsätze_neu") == CLEAN


def test_each_table_and_sheet_is_a_pipeline(desk):
    path = desk.csv("orders.csv", month())
    with duckdb.connect(desk.root / "shop.db") as database:
        database.execute(f"CREATE SCHEMA sales; CREATE TABLE sales.orders AS FROM '{path}'")
        database.execute("CREATE TABLE shops AS SELECT DISTINCT shop FROM sales.orders; CREATE TABLE skipped (a INT)")
    with closing(sqlite3.connect(desk.root / "app.sqlite")) as database, database:
        database.execute('CREATE TABLE "order lines" (id, day)')
        database.executemany('INSERT INTO "order lines" VALUES (?, ?)', [(r["id"], str(r["day"])) for r in month()])
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Refunds")):
        for row in [("id", "day"), *((each["id"], each["day"]) for each in month())]:
            sheet.append(row)
    book.save(desk.root / "book.xlsx")
    found = init(desk, "shop.db", "app.sqlite", "book.xlsx", "--table", "order*", "--table", "shops")
    assert found.keys() == {"sales_orders", "shops", "order_lines", "book_sheet", "book_refunds"}
    assert desk.run().report["summary"]["counts"]["clean"] == 5


def test_what_cannot_be_read_is_named_and_left_out(desk):
    desk.csv("data/orders.csv", month())
    desk.write("data/broken.parquet", b"PAR1 and no more")
    assert list(init(desk, "data", exit=3)) == ["orders"]
    assert "Left out data/broken.parquet" in desk.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the data"),
        (["nowhere"], "there is no file or folder nowhere"),
        (["empty.csv"], "it has no rows"),
        (["empty.csv", "--timezone", "Europe/Lundon"], "Europe/London"),
        (["mysql://me:hunter2@127.0.0.1/shop"], "must start with postgresql:// or trino://"),
    ],
)
def test_with_nothing_to_go_on_it_writes_nothing(desk, arguments, message):
    desk.write("empty.csv", "id,day\n")
    assert desk.call("init", *arguments) == 2
    assert message in desk.err
    assert "hunter2" not in desk.err
    assert [path.name for path in desk.root.iterdir()] == ["empty.csv"]


@pytest.mark.servers
def test_a_server_s_password_is_not_written(desk, postgresql, postgresql_url, monkeypatch):  # noqa: F811
    postgresql.table("orders", month())
    for name in [name for name, value in os.environ.items() if value == postgresql_url]:
        monkeypatch.delenv(name)
    ((name, found),) = init(desk, postgresql_url, "--table", f"{postgresql.schema}.*").items()
    assert (found["day"], found["uniqueness"], found["freshness"]["due"]) == ("day", {"key": ["id"]}, "03:00")
    assert PASSWORD not in desk.out + "".join(path.read_text() for path in desk.root.glob("*.yaml"))
    monkeypatch.setenv("WAREHOUSE_URL", postgresql_url)
    assert desk.run().verdict(name) == CLEAN
