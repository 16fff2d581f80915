"""Numbers and dates in any spelling that has one reading."""

from datetime import datetime, timedelta

import pytest

from storage_support import read, report
from support import TODAY, ago


def amounts(desk, *values):
    return read(desk, "day;amount\n" + "".join(f"{TODAY};{value}\n" for value in values))


@pytest.mark.parametrize(
    ("values", "total"),
    [
        (["1,234.50", "1,23,456.5", "1,000", "1.5E+3", "+5", ".5"], 127_196.5),
        (["1.234,50", "1.000", "0,5", "1 234,50 €", "R$ 1,00"], 3470.5),
        (["$(1,234.50)", "($1.00)", "-$5.10", "$-5.10", "2.30-", "\u22122", "\u20131"], -1251),
        (["1'234.50", "1\u202f000", "USD 5", " $ -   ", "NA"], 2239.5),
    ],
)
def test_numbers(desk, values, total):
    assert amounts(desk, *values) == (len(values), total)


@pytest.mark.parametrize(
    "value", ["5%", "inf", "#DIV/0!", "12.50 CR", "1_000", "0x10", "1e400", "5€5", "1.2.3", "(-5)"]
)
def test_what_is_not_a_number_is_quoted(desk, value):
    assert f"not a number, such as “{value}”" in amounts(desk, "1.5", value)


@pytest.mark.parametrize("values", [["1.234"], ["1,234", "5"], ["1.5", "2,5"]])
def test_two_readings_of_a_number_ask_for_the_key(desk, values):
    assert "`decimal`" in amounts(desk, *values)


MOMENT = datetime(2026, 7, 30, 14, 5)
STAMPS = [
    "2026-07-30T14:05:00Z",
    "2026-07-30 07:05:00.000 -0700",
    "2026-07-30 15:05:00.0000000 +01:00",
    "2026-07-30 14:05:00 UTC",
    "2026-07-30T10:05:00-04:00[America/New_York]",
    "2026/7/30 14:05",
    "20260730T140500Z",
    "20260730140500",
    "2026-07-30-14.05.00.000000",
    "30/07/2026 14:05",
    "30.07.2026 14:05:00",
    "7/30/2026 2:05:00 PM",
    "7/30/26 14:05",
    "30-JUL-26 02.05.00.000000 PM",
    "30JUL2026:14:05:00",
    "Jul 30 2026  2:05PM",
    "July 30th, 2026 at 2:05\u202fpm",
    "Thu, 30 Jul 2026 14:05:00 GMT",
    "Thu Jul 30 14:05:00 UTC 2026",
    "46233.586805556",
    "1785420300",
    "1785420300000",
]


def is_read_as_the_moment(desk, stamp, **settings):
    """The row has arrived at MOMENT, and not a minute before."""
    desk.write("a.csv", f'day,at\n{MOMENT.date()},"{stamp}"\n')
    desk.config({"orders": {"source": {"path": "a.csv", **settings}, "day": "day", "freshness": {"column": "at"}}})
    runs = (report(desk, (MOMENT - timedelta(minutes=early)).isoformat()) for early in (1, 0))
    return [each["pipelines"][0]["status"] for each in runs] == ["stale", "clean"]


@pytest.mark.parametrize("stamp", STAMPS)
def test_times(desk, stamp):
    assert is_read_as_the_moment(desk, stamp)


def test_a_named_zone_is_read_by_a_stated_format_but_an_abbreviation_is_not(desk):
    assert is_read_as_the_moment(desk, "2026-07-30 10:05 America/New_York", date_format="%Y-%m-%d %H:%M %Z")
    assert "reads as a date" in read(desk, "day,amount\n2026-08-04 10:05 BST,1\n", date_format="%Y-%m-%d %H:%M %Z")


@pytest.mark.parametrize(
    "day", ["04-AUG-26", "4 August 2026", "04.08.2026", "20260804", "20260804.0", "46238", "2026-8-4"]
)
def test_days(desk, day):
    assert read(desk, f"day,amount\n{day},1\n") == (1, 1)


def test_two_readings_of_a_date_ask_for_the_key(desk):
    assert "set `date_format`" in read(desk, "day,amount\n04/08/2026,1\n")
    assert "mix day and month" in read(desk, "day,amount\n30/07/2026,1\n07/31/2026,1\n")


def test_an_ambiguous_file_follows_the_others_only_while_they_agree(desk):
    for n in range(8):
        desk.write(f"data/{n}.csv", f"day,amount\n{ago(n):%d/%m/%Y},1\n")
    assert read(desk, None, "data") == (1, 1)
    desk.write("data/7.csv", f"day,amount\n{ago(7):%m/%d/%Y},1\n")
    assert "set `date_format`" in read(desk, None, "data")
