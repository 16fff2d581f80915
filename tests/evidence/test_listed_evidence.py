import json

import pytest

import reportgen

from support import AS_OF, TODAY, ago, orders, past

FRESH = {"generated_at": f"{TODAY}T03:00"}
FILES = [f"proof/{name}.json" for name in ("data_contract", "quarantine")]


@pytest.mark.parametrize(
    ("content", "outcome", "verdict"),
    [
        ({"passed": True}, "pass", ("clean", "reliable")),
        ({"passed": True, "warnings": ["slow"]}, "watch", ("clean", "reliable")),
        ({"passed": True, "quarantined_rows": 4}, "warn", ("degraded", "caveat")),
        ({"passed": False}, "stop", ("degraded", "unreliable")),
        ({"score": 90}, "stop", ("degraded", "unreliable")),
        ({"passed": False, "generated_at": f"{ago(1)}T23:00"}, "error", ("unverified", "unknown")),
        ({"passed": True, "route": "a:b:other"}, "error", ("unverified", "unknown")),
        ({}, "error", ("unverified", "unknown")),
        (None, "error", ("unverified", "unknown")),
        (
            {"passed": False, "waiver": {"approver": "Steward", "until": str(TODAY), "lifts": ["not_passed"]}},
            "warn",
            ("degraded", "caveat"),
        ),
    ],
)
def test_a_listed_file_bears_on_the_status(desk, content, outcome, verdict):
    if content is not None:
        desk.write(f"contract-{TODAY}.json", json.dumps(FRESH | content))
    evidence = {"files": [{"path": "contract-{day}.json", "name": "contract"}], "route": "a:b:c"}
    desk.one(past(10) + orders(rows=10), evidence=evidence).run(exit=3 if outcome == "error" else 0)
    assert (desk.outcome("evidence"), desk.verdict()) == (outcome, verdict)
    assert desk.report["check_kinds"][-1] == "evidence"


def test_a_file_s_words_are_not_shown_beside_sensitive_columns(desk):
    desk.write("contract.json", json.dumps(FRESH | {"passed": False, "summary": "s3cret", "blockers": ["s3cret"]}))
    desk.one(past(10) + orders(rows=10), evidence="contract.json", sensitive=["shop"]).run()
    assert desk.outcome("evidence") == "stop"
    assert "s3cret" not in desk.page("json") + desk.page("html")


def gated(desk, rows, *options, **settings):
    desk.daily_files(past(10))
    desk.csv("batch.csv", rows)
    desk.config({"orders": {"source": "data/*.csv", "day": "day", "uniqueness": ["id"], "evidence": FILES, **settings}})
    publish = ("--publish-to", f"data/{TODAY}.csv", "--evidence-dir", "proof")
    return desk.call("gate", "orders", "batch.csv", "--as-of", f"{TODAY}T02:00", *publish, *options)


def blockers(desk):
    artifacts = {path.stem: path for path in (desk.root / "proof").iterdir()}
    route = {"source": "a", "sink": "b", "strategy": "c"}
    return reportgen.evaluate_evidence(**route, artifacts=artifacts, output_dir=desk.root / "out", as_of=AS_OF).blockers


def test_a_reconciliation_that_was_never_made_is_no_pass(desk):
    assert gated(desk, orders(rows=10)) == 0
    assert blockers(desk) == ("reconciliation.inconclusive", "route_data_quality.score_below_min")
    assert desk.run().verdict() == ("clean", "reliable")


def test_a_stopped_batch_s_artifacts_do_not_condemn_the_data_that_stayed(desk):
    assert gated(desk, orders(rows=10, id=1)) == 1
    assert "data_contract.not_passed" in blockers(desk)
    assert desk.run().verdict() == ("failed-closed", "dated")


def test_an_override_publishes_but_does_not_pass(desk):
    assert gated(desk, orders(rows=10, id=1), "--override", "month end", "--route", "a:b:other") == 0
    assert {"data_contract.not_passed", "data_contract.route_mismatch"} < set(blockers(desk))


def test_quarantined_rows_reach_the_backlog(desk):
    rules = {"sound": {"column": "amount", "range": {"from": 0}, "action": "quarantine"}}
    rows = orders(rows=10, amount=lambda n: "-1.00" if n == 0 else ...)
    assert gated(desk, rows, rules=rules, quarantine={"stop_at": "20%"}) == 0, desk.out + desk.err
    held = json.loads((desk.root / "proof/quarantine.json").read_bytes())["exceptions"]
    assert (held["count"], held["ratio"]) == (1, 0.1)
    assert "quarantine.exception_count_exceeded" in blockers(desk)


def test_a_bad_route_is_refused_before_anything_is_published(desk):
    assert gated(desk, orders(rows=10), "--route", "a:b") == 2
    assert not (desk.root / f"data/{TODAY}.csv").exists()
