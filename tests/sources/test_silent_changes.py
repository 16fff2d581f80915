"""Each way in which DuckDB, left to its defaults, changes a figure without a word."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from storage_support import read, report
from support import TODAY, ago

PAST_THE_SAMPLE = 25_000


def test_late_decimals_are_not_rounded(desk):
    assert read(desk, "day,amount\n" + f"{TODAY},0\n" * PAST_THE_SAMPLE + f"{TODAY},0.4\n")[1] == 0.4
    lines = [json.dumps({"day": str(TODAY), "amount": amount}) + "\n" for amount in (0, 0.4)]
    assert read(desk, lines[0] * PAST_THE_SAMPLE + lines[1], "in.jsonl")[1] == 0.4


def test_leading_zeros_and_long_keys_are_kept(desk):
    keys = [*range(PAST_THE_SAMPLE), "007", "7.0", 10**30, 10**30 + 1]
    desk.one([{"id": key, "day": TODAY} for key in keys], uniqueness={"key": ["id"]}).run()
    assert desk.check("uniqueness")["value"] == 0


def test_the_first_files_types_and_order_are_not_forced_on_the_rest(desk):
    desk.parquet("data/a.parquet", f"SELECT DATE '{TODAY}' AS day, 1 AS amount")
    desk.parquet("data/b.parquet", f"SELECT 0.4::DOUBLE AS Amount, 'x' AS extra, TIMESTAMP '{TODAY} 01:00:00' AS day")
    desk.parquet("data/c.parquet", f"SELECT '{TODAY}' AS day, 0.004::DECIMAL(9, 3) AS amount")
    desk.write("data/d.csv", f"amount;day\n0,04;{TODAY:%d.%m.%Y}\n")
    assert read(desk, None, "data") == (4, 1.444)


def test_wider_rows_do_not_make_earlier_ones_vanish(desk):
    assert "line 4 has 3 fields" in read(desk, "day,amount\n" + f"{TODAY},1\n" * 2 + f"{TODAY},1,x\n" * 500)


def test_a_late_json_key_is_a_column(desk):
    lines = [json.dumps({"day": str(TODAY), **more}) + "\n" for more in ({}, {"amount": 2})]
    assert read(desk, lines[0] * PAST_THE_SAMPLE + lines[1], "in.jsonl") == (PAST_THE_SAMPLE + 1, 2)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_day_and_month_are_settled_by_every_row(desk, form):
    earlier = "".join(f"{ago(n):{form}},5\n" for n in range(1, 8))
    assert read(desk, "day,amount\n" + f"{TODAY:{form}},0\n" * PAST_THE_SAMPLE + earlier) == (PAST_THE_SAMPLE, 0)


@pytest.mark.parametrize("files", [1, 2])
def test_an_offset_is_not_dropped(desk, files):
    for n in range(files):
        desk.write(
            f"data/{n}.csv", f"day,amount\n{TODAY} 01:00:00,1\n{ago(1)} 23:30:00-02:00,2\n{TODAY} 00:30:00+02,4\n"
        )
    assert read(desk, None, "data") == (2 * files, 3 * files)


def test_nan_is_missing_and_passes_no_comparison(desk):
    desk.parquet("in.parquet", f"SELECT DATE '{TODAY}' AS day, unnest(['2', 'nan']::DOUBLE[]) AS amount")
    assert read(desk, None, "in.parquet") == (2, 2)
    assert desk.check("nulls", "amount")["value"] == 50
    assert read(desk, f"day,amount\n{TODAY},2\n{TODAY},NaN\n", where="amount > 1") == (1, 2)


@pytest.mark.parametrize("name", ["in.csv.gz", "in.jsonl.gz"])
@pytest.mark.parametrize("lost", [4, 9, 2_000])
def test_a_cut_off_gzip_file_is_not_read_as_whole(desk, name, lost):
    line = f"{TODAY},%d\n" if "csv" in name else f'{{"day": "{TODAY}", "amount": %d}}\n'
    text = "day,amount\n" * ("csv" in name) + "".join(line % n for n in range(20_000))
    assert "cut-off or damaged gzip" in read(desk, gzip.compress(text.encode())[:-lost], name)


def test_a_hive_key_keeps_its_leading_zeros(desk):
    for shop in ("07", "7"):
        desk.parquet(f"data/day={TODAY}/shop={shop}/0.parquet", "SELECT 1 AS id")
    desk.config({"orders": {"source": "data", "day": "day", "uniqueness": {"key": ["id", "shop"]}}})
    report(desk)
    assert (desk.check("volume")["value"], desk.check("uniqueness")["value"]) == (2, 0)


def test_a_stored_number_never_takes_the_decimal_comma_of_text(desk):
    def lines(*amounts):
        return "".join(json.dumps({"day": str(TODAY), "amount": amount}) + "\n" for amount in amounts)

    for stated in ({}, {"decimal": ","}):
        assert "mix decimal points and decimal commas" in read(desk, lines(1.234, "2,5"), "in.jsonl", **stated)
        assert read(desk, lines(1.234, 2.5, "3"), "in.jsonl", **stated) == (3, 6.734)
        assert read(desk, lines("1.234", "2,5", 3), "in.jsonl", **stated) == (3, 1239.5)
    with closing(sqlite3.connect(desk.root / "in.sqlite")) as database:
        database.execute(f"CREATE TABLE t AS SELECT '{TODAY}' AS day, column1 AS amount FROM (VALUES (1.234), ('2,5'))")
    assert "mix decimal points and decimal commas" in read(desk, None, "in.sqlite", table="t")
    assert read(desk, None, "in.sqlite", table="t", decimal=",") == (2, 3.734)
