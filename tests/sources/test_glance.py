"""Spellings that are guessed from a file's first rows: they save a pass, and never change a result."""

import shutil

import pytest

from reportgen.sources import glance
from reportgen.sources.engine import Session

from storage_support import read, report
from support import TODAY, ago

RULES = {
    "recent": {"column": "at", "max_age": "1d"},
    "small": {"column": "amount", "range": {"to": 5}},
    "exact": {"sql": "amount * 1000 = round(amount, 1) * 1000"},
}
PIPELINE = {"source": "in.csv", "day": "day", "lag_days": 0, "volume": {"sum": "amount"}, "rules": RULES}
USUAL = {"day": TODAY, "at": f"{TODAY} 01:00:00", "amount": "1.5"}


def test_a_plain_file_is_parsed_twice(desk, monkeypatch):
    asked, query = [], Session.query
    monkeypatch.setattr(Session, "query", lambda session, sql: asked.append(sql) or query(session, sql))
    desk.csv("in.csv", [USUAL] * 300 + [USUAL | {"amount": "2"}])
    desk.config({"orders": PIPELINE}).run()
    assert len([sql for sql in asked if "read_csv" in sql and "LIMIT" not in sql]) == 2


@pytest.mark.parametrize(
    "late",
    [
        *({"amount": text} for text in ("1.5004", "1,5", "1,234.5", "(7)", "1e-4", "007", "oops", "n/a", "")),
        *({"at": text} for text in (f"{ago(2)} 23:30:00-02:00", "30/07/2026 01:00", f"{TODAY}", "2026-13-45 01:00:00")),
        *({"day": text} for text in (ago(1), f"{ago(1)} 23:30:00-02:00", "26-08-04", "4 Aug 2026", "Total", "")),
    ],
    ids=str,
)
def test_a_late_row_is_read_as_it_is_with_no_guess(desk, monkeypatch, late):
    desk.csv("in.csv", [USUAL] * glance.TOP_ROWS + [USUAL | late])
    guessed = report(desk.config({"orders": PIPELINE}))["pipelines"]
    shutil.rmtree(desk.root / ".reportgen")
    monkeypatch.setattr(glance, "guesses", lambda *_: {})
    assert guessed == report(desk)["pipelines"]


def test_a_number_that_stands_for_missing_is_not_summed(desk):
    content = f"day,amount\n{TODAY},2\n{TODAY},-999\n"
    assert read(desk, content, null_values=["-999"]) == (2, 2)
    assert read(desk, content, null_values=["-999"], where="amount < 5") == (1, 2)
