"""However a table is spelled, and whatever the cache has seen, the report is the same."""

import csv
import gzip
import io
import random
import shutil
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from storage_support import figures, report
from support import TODAY, Desk, ago

COLUMNS = ["id", "day", "loaded_at", "shop", "amount"]
CHECKS = {
    "source": "data",
    "day": "day",
    "freshness": {"column": "loaded_at", "due": "03:00"},
    "uniqueness": {"key": ["id"]},
    "reconciliation": {"sum": "amount", "against": {"source": "ledger.csv", "day": "day", "sum": "total"}},
}
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%d-%b-%y", "%Y/%m/%d"]
TIMES = [" %H:%M:%S", " %H:%M", " %I:%M %p", " %H:%M:%S.000", " %H:%M:%S UTC"]
EUROPEAN = str.maketrans(",.", ".,")
AMOUNTS = [
    lambda value: f"{value:,}",
    lambda value: f"{value:,}".translate(EUROPEAN),
    lambda value: f"{value:,} €".replace(",", "\xa0").replace(".", ","),
    lambda value: f"(${-value:,})" if value < 0 else f"${value:,} ",
    lambda value: f"{-value}-" if value < 0 else f"{value}",
]


def day_of_rows(chance, day):
    size, gaps = chance.choice([3, 20, 20, 20, 26]), chance.choice([0, 0, 0.3])
    return [
        {
            "id": f"{n if chance.random() < 0.98 else 0:04}",
            "day": day,
            "loaded_at": datetime.fromisoformat(f"{day} 02:00") + timedelta(minutes=chance.randrange(63)),
            "shop": None if chance.random() < gaps else chance.choice(["Café", 'a "b", c', "x;y", "two\nlines"]),
            "amount": Decimal(chance.randrange(-200_000, 900_000)).scaleb(-2),
        }
        for n in range(size)
    ]


def messy(chance, rows, day_form):
    names = chance.sample(list(rows[0]), len(rows[0]))
    number, gap, time_form = (
        chance.choice(AMOUNTS),
        chance.choice(["", " ", "NULL", "n/a", "\\N"]),
        chance.choice(TIMES),
    )

    def cell(value):
        if isinstance(value, datetime):
            return f"{value:{day_form}{time_form}}"
        if isinstance(value, Decimal):
            return number(value)
        return gap if value is None else value if isinstance(value, str) else f"{value:{day_form}}"

    table = [[chance.choice([name, name.upper(), f" {name.title()} "]) for name in names]]
    for row in rows:
        table += [[cell(row[name]) for name in names], *chance.choices([[], [[]], [[""] * len(names)]], [40, 1, 1])[0]]
    text = io.StringIO()
    quoting, ends = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chance.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=chance.choice(",;\t|"), quoting=quoting, lineterminator=ends)
    writer.writerows(chance.choice([[], [], [["Orders export"], []]]) + table)
    content = text.getvalue().encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))
    return gzip.compress(content) if chance.random() < 0.2 else content


@pytest.mark.parametrize("seed", range(9))
def test_a_messy_spelling_gives_the_clean_files_report(tmp_path, seed):
    chance, clean, other = random.Random(seed), Desk(tmp_path / "clean"), Desk(tmp_path / "messy")
    days, form = [day_of_rows(chance, ago(n)) for n in (21, 14, 7, 2, 1, 0)], DAYS[seed % len(DAYS)]
    for index, rows in enumerate(days if seed % 3 else [[row for each in days for row in each]]):
        clean.csv(f"data/{index}.csv", rows)
        other.write(f"data/{index}.csv", messy(chance, rows, form))
    ledger = [
        {"day": rows[0]["day"], "total": sum(row["amount"] for row in rows) + chance.choice([0, 90])} for rows in days
    ]
    clean.csv("ledger.csv", ledger)
    other.write("ledger.csv", messy(chance, ledger, chance.choice(DAYS)))
    for desk in (clean, other):
        desk.config({"orders": CHECKS}).run()
    assert figures(other) == figures(clean)


def save(desk, chance, name, rows):
    """In either format, with nothing of the last one left."""
    for old in desk.root.glob(f"data/{name}.*"):
        old.unlink()
    if rows:
        path = desk.csv(f"data/{name}.csv", rows, COLUMNS)
        if chance.random() < 0.5:
            desk.parquet(f"data/{name}.parquet", f"FROM read_csv('{path}', types = {{id: 'VARCHAR'}})")
            path.unlink()


@pytest.mark.parametrize("seed", range(2))
def test_cached_and_fresh_runs_agree_through_additions_restatements_and_deletions(tmp_path, seed):
    chance, desk, kept = random.Random(seed), Desk(tmp_path / "project"), tmp_path / "kept"
    state = desk.write(".reportgen/empty", "").parent
    desk.config({"orders": CHECKS})
    save(desk, chance, "archive", [row for n in (90, 80, 70) for row in day_of_rows(chance, ago(n))])
    for n in (*range(1, 9), 14):
        save(desk, chance, ago(n), day_of_rows(chance, ago(n)))
    today, verdicts = TODAY, set()
    for _ in range(7):
        earlier = today - timedelta(chance.choice([0, 1, 2, 7]))
        if chance.random() < 0.8:
            save(desk, chance, today, day_of_rows(chance, today))
        match chance.choice(["restate", "delete", "add", "in place"]):
            case "restate":
                save(desk, chance, earlier, day_of_rows(chance, earlier))
            case "delete":
                save(desk, chance, earlier, [])
            case "add":
                save(desk, chance, "late", day_of_rows(chance, earlier) + day_of_rows(chance, today)[:2])
            case "in place":
                for path in desk.root.glob("data/*.csv"):
                    path.write_bytes(path.read_bytes().replace(b"0001,", b"0002,"))
        desk.csv("ledger.csv", [{"day": today - timedelta(n), "total": chance.randrange(70_000)} for n in range(20)])
        shutil.copytree(state, kept)
        fresh = report(desk, f"{today}T09:30", cached=False)
        shutil.rmtree(state)
        kept.rename(state)
        assert report(desk, f"{today}T09:30") == fresh
        verdicts.add(repr(figures(desk)))
        today += timedelta(chance.choice([0, 1, 1]))
    assert len(verdicts) > 3


def test_a_daily_run_reads_only_the_new_file(desk, monkeypatch):
    from reportgen.sources.engine import Session

    statements, query = [], Session.query
    rows = [{"id": f"{n}", "day": TODAY, "loaded_at": None, "shop": "a", "amount": 1} for n in range(9)]
    desk.config({"orders": CHECKS})
    for n in range(40, -1, -1):
        desk.csv(f"data/{ago(n)}.csv", [row | {"day": ago(n), "loaded_at": f"{ago(n)} 02:00:00"} for row in rows])
        if n < 2:
            desk.csv("ledger.csv", [{"day": ago(n), "total": 9}])
            statements.clear()
            monkeypatch.setattr(Session, "query", lambda self, sql: statements.append(sql) or query(self, sql))
            assert report(desk, f"{ago(n)}T09:30")["summary"]["reliance"] == "reliable"
    assert [n for n in range(41) if any(f"{ago(n)}.csv" in sql for sql in statements)] == [0]
