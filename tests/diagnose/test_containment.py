"""Diagnosis costs nothing on a clean day, and cannot change a verdict on a bad one."""

import subprocess
import sys

import pytest

from reportgen.diagnose import causes, repeats
from reportgen.sources.engine import Session

from diagnose_support import diagnosis, reconciled
from support import AS_OF, orders, past


def test_a_clean_day_loads_no_diagnosis(desk):
    reconciled(desk, past() + orders(), past() + orders(), pipeline={"uniqueness": ["id"]}, key=["id"])
    code = f"import sys, reportgen; reportgen.run(as_of='{AS_OF}'); print([m for m in sys.modules if 'diagnose.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=desk.root, text=True).strip() == "[]"


def test_a_new_column_costs_no_query(desk, monkeypatch):
    queries, query = [], Session.query
    monkeypatch.setattr(Session, "query", lambda self, sql: queries.append(sql) or query(self, sql))
    desk.daily_files(past(days=3) + orders(coupon="none"))
    desk.config({"orders": {"source": "data/*.csv", "day": "day"}}).run()
    queries.clear()
    assert desk.run().report["remarks"]
    assert queries == []


def endless(subject, period, check):
    yield from causes.session_of(subject).query("SELECT count(*) FROM range(100000000000) WHERE hash(range) = 1")


def broken(subject, period, check):
    raise KeyError("secret")


@pytest.mark.parametrize(("fault", "note"), [(endless, "ran out of time"), (broken, "fault in reportgen (KeyError)")])
def test_a_diagnosis_that_fails_leaves_the_verdict(desk, monkeypatch, fault, note):
    monkeypatch.setattr(repeats, "causes", fault)
    monkeypatch.setattr(causes, "MOST_SECONDS", 0.2 if fault is endless else 60)
    desk.one(orders() + orders(rows=1), uniqueness=["id"]).run(exit=0)
    assert desk.verdict() == ("degraded", "unreliable")
    assert note in diagnosis(desk, "uniqueness")
    assert "secret" not in desk.page("json")


def test_a_key_that_the_ledger_lacks_spoils_only_the_diagnosis(desk):
    reconciled(desk, orders(rows=50), orders(), {"key": ["ref"]}, key=["id"]).run(exit=0)
    assert desk.outcome("reconciliation") == "stop"
    assert "there is no column “ref”" in diagnosis(desk, "reconciliation")
