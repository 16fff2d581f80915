"""Parquet, JSON Lines, workbooks, databases and hive partitions."""

import io
import json
import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import openpyxl
import pandas as pd
import pytest

from storage_support import figures, read, report
from support import TODAY, ago, orders, past

LINE = json.dumps({"day": str(TODAY), "amount": 1.5}) + "\n"


def workbook(*rows, cells=None, **sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for place, value in (cells or {}).items():
        book.active[place] = value
    for name, more in sheets.items():
        sheet = book.create_sheet(name)
        for row in more:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def to_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("orders", database, index=False)


def to_duckdb(frame, path):
    with duckdb.connect(path) as database:
        database.execute("CREATE TABLE orders AS FROM read_parquet(?)", [str(saved_beside(frame, path))])


def saved_beside(frame, path):
    frame.to_parquet(path.with_suffix(".parquet"))
    return path.with_suffix(".parquet")


WRITERS = {
    "a.csv.gz": lambda frame, path: frame.to_csv(path),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", decimal=",", na_rep="NA", index=False),
    "a.parquet.gzip": lambda frame, path: frame.to_parquet(path, compression="gzip"),
    "int96.parquet": lambda frame, path: frame.to_parquet(path, use_deprecated_int96_timestamps=True),
    "categories.parquet": lambda frame, path: frame.astype({"kind": "category"}).to_parquet(path, row_group_size=15),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "a.sqlite": to_sqlite,
    "a.duckdb": to_duckdb,
    "hive": lambda frame, path: frame.astype({"day": str}).to_parquet(path, partition_cols=["day", "kind"]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_whatever_pandas_writes_reads_as_plain_csv(desk, name):
    rows = past(10, 14, kind="a") + orders(
        rows=12, kind=lambda n: "a" if n else None, id=lambda n: n % 11, amount="0.1"
    )
    desk.csv("plain.csv", rows)
    desk.csv("ledger.csv", [{"day": TODAY, "total": "1.2"}])
    WRITERS[name](pd.read_csv(desk.root / "plain.csv", parse_dates=["day", "loaded_at"]), desk.root / name)
    checks = {
        "day": "day",
        "freshness": {"column": "loaded_at", "due": "03:00"},
        "uniqueness": {"key": ["id"]},
        "reconciliation": {"sum": "amount", "against": {"source": "ledger.csv", "day": "day", "sum": "total"}},
    }
    source = {"path": name, "table": "Orders"} if name.endswith(("sqlite", "duckdb")) else name
    desk.config({"plain": {"source": "plain.csv", **checks}, "orders": {"source": source, **checks}}).run()
    assert figures(desk) == figures(desk, "plain")
    assert [desk.outcome("uniqueness"), desk.outcome("nulls", "kind"), desk.check("reconciliation")["value"]] == [
        "stop",
        "stop",
        0,
    ]


@pytest.mark.parametrize(
    "content",
    [
        (LINE * 2).encode("utf-8-sig"),
        (LINE * 2).encode("utf-16"),
        f"\n{LINE}\n{LINE}".replace("\n", "\r\n"),
        LINE + '{"amount": "1.50", "more": {"a": [1]}, "file_index": 7, "day": "4 Aug 2026"}',
    ],
)
def test_json_lines(desk, content):
    assert read(desk, content, "in.jsonl") == (2, 3)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LINE + LINE[:-9], "in.jsonl: line 2 is not one whole object"),
        (f"[{LINE.strip()}]", "line 1 is not one whole object"),
        (LINE + LINE.replace("amount", "Amount"), "spells one key both"),
        (LINE.replace("}", ', "amount": 2}'), "same key twice"),
        (LINE.replace("1.5", "Infinity"), "not a number"),
    ],
)
def test_faults_in_json_lines(desk, content, words):
    assert words in read(desk, content, "in.jsonl")


TABLE = [["day", "amount"], [TODAY, 1.234]]


def test_a_workbook_with_a_title_empty_rows_and_a_sheet_of_notes(desk):
    content = workbook(["Orders"], [], *TABLE, [], [datetime(2026, 8, 4), "1.00"], about=[["Made on Tuesday"]])
    assert read(desk, content, "in.xlsx") == (2, 2.234)


def test_two_tables_need_the_sheet_named(desk):
    content = workbook(*TABLE, July=[*TABLE, [TODAY, 1]])
    assert "set `sheet`" in read(desk, content, "in.xlsx")
    assert read(desk, content, "in.xlsx", sheet="july") == (2, 2.234)
    assert "the nearest is “July”" in read(desk, content, "in.xlsx", sheet="Juli")


def test_a_cell_that_is_a_number_is_never_read_as_thousands(desk):
    content = workbook(*TABLE, [TODAY, "2,5"])
    assert "`decimal`" in read(desk, content, "in.xlsx")
    assert read(desk, content, "in.xlsx", decimal=",") == (2, 3.734)


@pytest.mark.parametrize(("cell", "words"), [("#DIV/0!", "“#DIV/0!”"), ("=1+1", "“#UNCALCULATED”")])
def test_a_formula_with_no_value_is_not_left_out_of_a_total(desk, cell, words):
    assert words in read(desk, workbook(*TABLE, [TODAY, cell]), "in.xlsx")


def test_workbooks_that_cannot_be_read(desk):
    assert "limit is 100,000,000 cells" in read(desk, workbook(*TABLE, cells={"XFD1048576": 1}), "in.xlsx")
    assert "not a readable workbook" in read(desk, workbook(*TABLE)[:-200], "in.xlsx")


def test_a_sqlite_column_of_mixed_types(desk):
    with closing(sqlite3.connect(desk.root / "in.db")) as database, database:
        database.execute('CREATE TABLE "my t" (day, amount, note)')
        rows = [(str(TODAY), 1.234, 'a\r"b'), (str(TODAY), "2,5", b"\xff"), (str(TODAY), None, 3)]
        database.executemany('INSERT INTO "my t" VALUES (?, ?, ?)', rows)
    before = (desk.root / "in.db").read_bytes()
    assert read(desk, None, "in.db", table="My T", decimal=",") == (3, 3.734)
    assert "the nearest is “my t”" in read(desk, None, "in.db", table="myt")
    assert (desk.root / "in.db").read_bytes() == before


def test_an_unreadable_file_spoils_only_a_window_that_holds_its_day(desk):
    desk.parquet(f"data/{TODAY}.parquet", f"SELECT DATE '{TODAY}' AS day, 1 AS amount")
    desk.write(f"data/{ago(200)}.parquet", "PAR1 and no more")
    assert read(desk, None, "data") == (1, 1)
    desk.write(f"data/{ago(2)}.parquet", "PAR1 and no more")
    assert f"{ago(2)}.parquet" in read(desk, None, "data")


@pytest.mark.parametrize(("where", "latest"), [("true", 100), ("n > 0", 101), ("n > 99", 200)])
def test_old_parquet_files_are_opened_when_they_hold_the_latest_day(desk, where, latest):
    for first in (100, 200):
        desk.parquet(
            f"data/{first}.parquet",
            f"SELECT DATE '{ago(first)}' - n::INT AS day, n + {first - 100} AS n FROM range(5) t(n)",
        )
    desk.config({"orders": {"source": {"path": "data", "where": where}, "day": "day"}})
    assert [report(desk)["pipelines"][0]["data_as_of"] for _ in range(2)] == [str(ago(latest))] * 2
