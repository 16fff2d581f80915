import hashlib
import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen

from support import ROOT, Desk

NOW = "2026-08-04T09:30:00Z"
STANDARD = ("data_contract", "quarantine", "reconciliation")
ROUTE = ("--source", "mssql", "--sink", "clickhouse", "--strategy", "incremental_merge")
SCHEMA = json.loads((ROOT / "docs/schemas/evidence.json").read_bytes())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
APPROVED = {"approver": "Data steward", "until": "2026-08-04"}


def artifact(desk, name, content, written="2026-08-04T09:00Z"):
    path = desk.write(f"in/{name}.json", content if isinstance(content, str | bytes) else json.dumps(content))
    os.utime(path, (datetime.fromisoformat(written).timestamp(),) * 2)
    return f"--artifact={name}=in/{name}.json"


def call(desk, *options, out="out"):
    code = desk.call("evidence", *ROUTE, "--as-of", NOW, "--output-dir", out, "--format", "json", *options)
    assert code in (0, 1), desk.err
    card = json.loads((desk.root / out / "route_data_quality.json").read_bytes())
    VALIDATOR.validate(card)
    assert card == json.loads(desk.out)
    assert card["passed"] == (code == 0) == (card["status"] in ("passed", "warning")) == (not card["blockers"])
    return card


def judge(desk, *options, **contents):
    """The standard artifacts pass unless they are given; `...` leaves one out."""
    contents = {name: {"passed": True} for name in STANDARD} | contents
    return call(desk, *(artifact(desk, name, each) for name, each in contents.items() if each is not ...), *options)


def test_clean_evidence_passes_with_its_checksums(desk):
    card = judge(desk)
    assert (card["status"], card["score"], card["warnings"]) == ("passed", 100, [])
    assert {entry["sha256"] for entry in card["evidence"]} == {hashlib.sha256(b'{"passed": true}').hexdigest()}
    assert "1. Promote the data." in (desk.root / "out/route_data_quality.md").read_text()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "invalid_json"),
        ("all good", "invalid_json"),
        ('{"passed": true', "invalid_json"),
        ('{"passed": true, "score": NaN}', "invalid_json"),
        ('{"passed": false, "passed": true}', "invalid_json"),
        pytest.param("[" * 100_000, "invalid_json", id="deep"),
        (b'{"passed": true, "summary": "caf\xe9"}', "invalid_json"),
        ({}, "invalid_shape"),
        ([], "invalid_shape"),
        ({"result": "fine"}, "invalid_shape"),
        ({"waiver": {**APPROVED, "lifts": ["not_passed"]}}, "invalid_shape"),
        ({"status": "error"}, "inconclusive"),
        ({"passed": True, "status": "splendid"}, "unknown_status"),
        ({"passed": "false"}, "invalid_type"),
        ({"passed": 1}, "invalid_type"),
        ({"passed": True, "score": "99"}, "invalid_type"),
        ({"passed": True, "score": None}, "invalid_type"),
        ({"passed": True, "score": 101}, "invalid_type"),
        ('{"passed": true, "score": 1e999}', "invalid_type"),
        ({"passed": True, "exception_count": "nan"}, "invalid_type"),
        ({"passed": True, "exception_count": -1}, "invalid_type"),
        ({"passed": True, "quality": {"dimensions": {"validity": {}}}}, "invalid_type"),
        ({"passed": True, "generated_at": "last night"}, "invalid_type"),
        ({"passed": True, "generated_at": "2026-08-03T09:29:59Z"}, "too_old"),
        ({"passed": True, "generated_at": "2026-08-05T09:00:00Z"}, "from_future"),
        ({"passed": True, "route": {"case_id": "mssql_to_postgres__incremental_merge"}}, "route_mismatch"),
        ({"passed": True, "route": {"sink": "postgres"}}, "route_mismatch"),
        ({"passed": False, "score": 100}, "not_passed"),
        ({"passed": True, "status": "regression"}, "not_passed"),
        ({"violations": ["amount is negative"]}, "reported:amount is negative"),
        ({"passed": True, "quality": {"score": 100, "dimensions": {"validity": 60}}}, "dimension_failed:validity"),
        ({"passed": True, "summary": {"missing_rows": 2}}, "rows_differ"),
        (..., "missing"),
    ],
)
def test_what_is_no_proof_of_a_pass_blocks(desk, content, code):
    card = judge(desk, reconciliation=content)
    assert card["status"] == "blocked"
    assert f"reconciliation.{code}" in card["blockers"]


@pytest.mark.parametrize(
    "content",
    [
        {"status": "PASSED"},
        {"decision": {"status": "ok", "score": 100}},
        {"passed": True, "failed_rows": "0", "exceptions": {"count": 0, "max_age_hours": None}},
        {"missing_rows": 0, "extra_rows": 0, "mismatched_rows": 0},
        {"passed": True, "generated_at": "2026-08-03T09:30:00Z"},
        {"passed": True, "route": {"source": "SQL-Server", "sink": "ClickHouse", "strategy": "incremental-merge"}},
        {"passed": True, "route": {"case_id": "sqlserver_to_clickhouse__incremental_merge"}},
        '{"passed": true}\r\n'.encode("utf-16"),
        '{"passed": true}'.encode("utf-8-sig"),
    ],
)
def test_the_usual_ways_to_say_that_all_is_well(desk, content):
    assert judge(desk, reconciliation=content)["status"] == "passed"


def test_a_file_with_no_time_of_its_own_is_as_old_as_its_last_change(desk):
    old = artifact(desk, "slo", {"passed": True}, written="2026-08-01T09:00Z")
    assert "slo.too_old" in judge(desk, old)["blockers"]
    assert judge(desk, old, "--max-evidence-age-hours", 100)["status"] == "passed"


def test_the_score_weighs_each_file_by_its_dimensions(desk):
    three = {"passed": True, "quality": {"score": 100, "dimensions": [100, 100, {"score": 100}]}}
    card = judge(desk, data_contract=three, quarantine={"score": 90})
    assert (card["score"], card["status"]) == (98, "passed")
    assert judge(desk, quarantine={"score": 85})["warnings"] == ["route_data_quality.score_below_warning"]
    card = judge(desk, quarantine={"score": 84.999})
    assert card["blockers"] == ["route_data_quality.score_below_min"]
    assert card["score"] < 95
    assert judge(desk, quarantine=...)["score"] == 66.67


@pytest.mark.parametrize(
    ("content", "limit", "code"),
    [
        ({"total_rows": 3, "entries": [{}, {}, {}]}, ("--max-quarantine-rows", 3), "count"),
        ({"exceptions": {"count": 0}, "quarantined_rows": 3}, ("--max-quarantine-rows", 3), "count"),
        ({"passed": True, "failed_ratio": 0.1}, ("--max-exception-ratio", 0.1), "ratio"),
        ({"passed": True, "exceptions": {"age_hours": 25}}, ("--max-exception-age-hours", 25), "age"),
    ],
)
def test_a_backlog_is_held_to_its_limits(desk, content, limit, code):
    card = judge(desk, quarantine=content)
    assert (card["status"], card["blockers"]) == ("quarantine_sla_breached", [f"quarantine.exception_{code}_exceeded"])
    assert judge(desk, *limit, quarantine=content)["passed"]


def test_open_rows_go_on_ageing_after_their_file_is_written(desk):
    held = {"generated_at": "2026-08-04T04:30Z", "exceptions": {"count": 1, "ratio": 0, "max_age_hours": 20}}
    card = judge(desk, "--max-quarantine-rows", 1, quarantine=held)
    assert (card["blockers"], card["exceptions"]["max_age_hours"]) == (["quarantine.exception_age_exceeded"], 25)


def test_every_blocker_is_listed_whichever_status_wins(desk):
    needs = {"passed": True, "waiver": {"required": True}}
    card = judge(desk, "--require", "slo", data_contract=needs, quarantine={"exception_count": 2})
    assert card["status"] == "quarantine_sla_breached"
    assert {"slo.missing", "data_contract.waiver_required", "quarantine.exception_count_exceeded"} < {*card["blockers"]}
    assert judge(desk, "--require", "slo", data_contract=needs)["status"] == "waiver_required"


def test_further_evidence_may_be_absent_but_may_not_fail(desk):
    card = judge(desk, "--artifact", "slo=nowhere.json")
    assert (card["status"], card["score"], card["warnings"]) == ("warning", 100, ["slo.optional_missing"])
    assert judge(desk, slo={"passed": False})["status"] == "blocked"


@pytest.mark.parametrize(
    ("waiver", "status"),
    [
        ({"approved": True, **APPROVED}, "warning"),
        ({"approved": True, "approver": "Data steward"}, "waiver_required"),
        ({"approved": True, "until": "2026-08-04", "approver": " "}, "waiver_required"),
        ({"approved": True, **APPROVED, "until": "2026-08-03"}, "waiver_required"),
        ({"approved": False, **APPROVED}, "waiver_required"),
        (APPROVED, "waiver_required"),
    ],
)
def test_a_waiver_needs_an_approver_and_an_end(desk, waiver, status):
    assert judge(desk, data_contract={"passed": True, "waiver": {"required": True, **waiver}})["status"] == status


def test_a_waiver_lifts_only_what_it_names_and_never_a_lack_of_proof(desk):
    rows, ratio = "quarantine.exception_count_exceeded", "quarantine.exception_ratio_exceeded"
    held = {"exception_count": 2, "exception_ratio": 0.01}
    card = judge(desk, quarantine=held, waiver={**APPROVED, "lifts": [rows]})
    assert (card["blockers"], card["waived"]) == ([ratio], [rows])
    assert judge(desk, quarantine=held, waiver={**APPROVED, "lifts": [rows, ratio]})["status"] == "warning"
    lifts = ["quarantine.missing", "route_data_quality.score_below_min"]
    assert judge(desk, quarantine=..., waiver={**APPROVED, "lifts": lifts})["blockers"] == ["quarantine.missing"]
    elsewhere = {**APPROVED, "lifts": [rows, ratio], "route": "a:b:c"}
    assert judge(desk, quarantine=held, waiver=elsewhere)["waived"] == []


def release(desk, *options):
    card = "--artifact=route_data_quality=out/route_data_quality.json"
    return call(desk, card, "--require", "route_data_quality", *options, out="release")


def test_a_release_gate_takes_a_scorecard_that_has_moved_with_its_artifacts(desk, tmp_path_factory):
    judge(desk)
    moved = Desk(shutil.move(desk.root, tmp_path_factory.mktemp("moved") / "bundle"))
    assert release(moved)["status"] == "passed"
    again = call(moved, "--artifact=route_data_quality=release/route_data_quality.json", out="again")
    assert again["status"] == "passed"


def test_a_release_gate_catches_a_changed_artifact_and_an_edited_scorecard(desk):
    judge(desk)
    artifact(desk, "quarantine", {"passed": True, "summary": "changed"})
    assert release(desk)["blockers"] == ["route_data_quality.checksum_mismatch:quarantine"]
    card = judge(desk, quarantine={"passed": False})
    assert "route_data_quality.not_passed" in release(desk)["blockers"]
    desk.write("out/route_data_quality.json", json.dumps(card | {"status": "passed", "passed": True, "blockers": []}))
    assert "quarantine.not_passed" in release(desk)["blockers"]
    judge(desk)
    assert release(desk, "--sha256", f"route_data_quality={'0' * 64}")["blockers"] == [
        "route_data_quality.checksum_mismatch"
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--artifact", "quarantine"], "NAME=PATH"),
        (["--artifact", "a=x", "--artifact", "a=y"], "twice"),
        (["--min-score", "nan"], "min-score must be a number from 0 to 100"),
        (["--max-exception-ratio", "5"], "from 0 to 1"),
        (["--artifact", "card=out/route_data_quality.json"], "would replace the evidence"),
    ],
)
def test_bad_usage_writes_nothing(desk, options, message):
    assert desk.call("evidence", *ROUTE, "--output-dir", "out", *options) == 2
    assert message in desk.err
    assert not (desk.root / "out").exists()


def test_an_artifact_s_words_stay_text(desk):
    judge(desk, data_contract={"blockers": ["<script>x</script> | [a](http://b)\n# c \ud800"]})
    page = (desk.root / "out/route_data_quality.md").read_text()
    assert "&lt;script&gt;x&lt;/script&gt; &#124; \\[a\\]" in page
    assert "<script>" not in page


def test_the_published_schema_is_current(desk):
    assert desk.call("schema", "evidence") == 0
    assert json.loads(desk.out) == SCHEMA


KEYS = [
    "passed",
    "status",
    "score",
    "quality",
    "dimensions",
    "decision",
    "exceptions",
    "count",
    "route",
    "waiver",
    "until",
    "lifts",
    "name",
    "generated_at",
    "blockers",
    "summary",
    "missing_rows",
    "entries",
    "total_rows",
    "weight",
    "approver",
    "approved",
    "required",
    "case_id",
    "schema",
    "batch",
]
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "ok", "2026-08-04", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


@given(st.dictionaries(st.sampled_from(KEYS), ANYTHING, max_size=6))
def test_nothing_beside_a_failure_turns_it_into_a_pass(tmp_path_factory, fields):
    folder = tmp_path_factory.mktemp("any")
    (folder / "good").write_text('{"passed": true}')
    (folder / "bad").write_text(json.dumps(fields | {"passed": False}))
    artifacts = dict.fromkeys(STANDARD, folder / "good") | {"quarantine": folder / "bad"}
    card = reportgen.evaluate_evidence(source="a", sink="b", strategy="c", artifacts=artifacts, output_dir=folder)
    assert not card.passed
    assert card.generated_at <= datetime.now(UTC)


@pytest.mark.parametrize(("batch", "code", "last"), [("good", 0, "can be relied on"), ("repeated", 1, "blocked")])
def test_the_example_runs(tmp_path, batch, code, last):
    folder = shutil.copytree(ROOT / "examples/evidence", tmp_path / "example", ignore=shutil.ignore_patterns("out"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", folder / "run.sh", f"incoming/{batch}.csv"], capture_output=True, text=True, env=environment
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert last in done.stdout
    assert done.stdout.count("passed, with a score of 100") == (0 if code else 2)
