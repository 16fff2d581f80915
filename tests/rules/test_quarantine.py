"""The backlog, the commands that work it, trials, and the example."""

import json
import shutil

import pytest

from rules_support import counts, gate, gated, quarantine, rule
from support import AS_OF, ROOT, ago

HOLD = {"it": {"column": "state", "one_of": "ok", "action": "quarantine"}}
LATER = f"{ago(-1)}T09:30"


@pytest.fixture
def holding(desk):
    desk.write("in.csv", "id,state,card,n\n1,ok,s3cret,1\n2,=cmd(),s3cret,-5.0\n3,no,s3cret,1\n4,ok,s3cret,1\n")
    gate(gated(desk, HOLD, sensitive=["card"]))
    return desk


def close(desk, *arguments):
    return desk.call("quarantine", "close", "orders", *arguments, "--reason", "mended", "--by", "Ops", "--as-of", LATER)


def test_held_rows_are_a_caveat_until_they_are_closed(holding):
    backlog = holding.run(as_of=LATER).check("quarantine")["backlog"]
    assert (backlog["open"], backlog["ratio"], backlog["oldest_hours"]) == (2, 50, 24)
    assert holding.verdict() == ("degraded", "caveat") and "the oldest has waited 1 day" in holding.page("md")
    first = quarantine(holding, "list")[0]["id"]
    assert close(holding) == 2 and close(holding, first, "nonsense") == 2
    assert close(holding, first) == 0 and [row["key"] for row in quarantine(holding, "list", as_of=LATER)] == ["3"]
    assert close(holding, "--all") == 0 and holding.run(as_of=LATER).verdict() == ("clean", "reliable")
    assert [row["closed"]["by"] for row in quarantine(holding, "export", "--all", as_of=LATER)] == ["Ops", "Ops"]
    assert holding.run().check("quarantine")["backlog"]["open"] == 2  # as it stood then


def test_an_earlier_days_rows_are_watched_until_they_have_waited_too_long(desk):
    desk.config(
        {
            "orders": {
                "source": "data/*.csv",
                "day": "day",
                "volume": "off",
                "rules": HOLD,
                "quarantine": {"stop_at": "50%", "max_age": "1d"},
            }
        }
    )
    for ahead, state, outcome in [(0, "no", "warn"), (1, "ok", "watch"), (2, "ok", "warn")]:
        day = ago(-ahead)
        desk.write("in.csv", f"day,state\n{day},ok\n{day},{state}\n")
        assert desk.call("gate", "orders", "in.csv", "--publish-to", f"data/{day}.csv", "--as-of", day) == 0
        assert desk.run(as_of=day).outcome("quarantine") == outcome


def test_a_batch_that_is_sent_again_does_not_double_the_backlog(holding):
    gate(holding)
    assert [row["status"] for row in quarantine(holding, "list", "--all")] == ["replaced"] * 2 + ["open"] * 2


def test_an_export_hides_sensitive_values_and_makes_no_formula(holding):
    export = ["quarantine", "export", "orders", "--as-of", AS_OF, "--out", "held.csv"]
    assert holding.call(*export) == 0
    assert (holding.root / "held.csv").read_text().splitlines()[1].startswith("2,'=cmd(),(hidden),-5.0,")
    assert holding.call(*export) == 2
    assert quarantine(holding, "export", "--with-sensitive")[0]["values"]["card"] == "s3cret"


def test_sensitive_values_reach_no_log(desk):
    desk.write("in.csv", "id,state\nk3y,s3cret\nk3y2,ok\nk3y3,OK\n")
    lower = {"column": "state", "matches": "[a-z0-9]+", "action": "standardise", "to": "lower(state)"}
    gate(gated(desk, {"lower": lower, **HOLD}, sensitive=["state", "id"]))
    told = desk.out + json.dumps([quarantine(desk, "audit"), quarantine(desk, "export"), desk.receipts()])
    assert "standardise" in told and not any(value in told for value in ("s3cret", "k3y", "OK"))


@pytest.mark.parametrize("content", ["{", '{"schema": "reportgen.quarantine.v9"}'])
def test_a_backlog_that_cannot_be_read_is_not_an_empty_one(holding, content):
    next(holding.root.glob(".reportgen/quarantine/*/*/batch.json")).write_text(content)
    assert holding.run(exit=3).outcome("quarantine") == "error"


@pytest.fixture
def example(desk):
    shutil.copytree(ROOT / "examples/rules", desk.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".reportgen"))
    assert desk.call("gate", "orders", "feed.csv", "--publish-to", "published/orders.csv", "--as-of", "2026-03-31") == 0
    return desk


def test_the_examples_figures(example):
    done = example.run(as_of="2026-03-31").check("quarantine")["backlog"]
    assert [done[name] for name in ("rows_in", "published", "quarantined", "unresolved")] == [14, 12, 2, 7]
    rules = [check["rule"] for check in example.pipeline()["checks"] if check["rule"] and check["rule"]["scored"]]
    ratios = sorted((each["passed"], each["of"]) for each in rules if each["of"])
    assert ratios == [(6, 9), *[(11, 12)] * 3, *[(12, 12)] * 3] and len(rules) == 9
    assert round(example.report["scores"]["system"]["score"], 1) == 91.7
    assert "91.7% over 7 ratios; the weakest is industry_registered, 66.7%" in example.page("html")
    assert len(quarantine(example, "audit")) == 10


def test_a_trial_is_labelled_and_leaves_no_trace(example):
    example.run(as_of="2026-03-31")

    def kept():
        paths = [*example.root.glob("reports/**/*.*"), *example.root.glob(".reportgen/history*")]
        return {path: path.read_bytes() for path in paths if "trial" not in path.parts}

    before = kept()
    assert example.call("run", "--as-of", "2026-03-31", "--without", "orders.industry_registered") == 0
    assert "95.8% over 6 ratios" in example.out and kept() == before
    example.report = json.loads((example.root / "reports/trial/2026-03-31/report.json").read_bytes())
    assert example.report["schema"] == "reportgen.trial.v1" and example.report["title"].startswith("Trial without")
    assert counts(example, "industry_registered")[0] == "not_assessed"
    assert "switched off" in rule(example, "industry_registered")["summary"]
    assert example.call("run", "--without", "industry") == 2 and "the nearest is" in example.err
    assert example.call("run", "--without", "customer_once", "--send") == 2


def test_trying_a_batch_without_a_rule_brings_its_rows_back(example):
    arguments = ["orders", "feed.csv", "--as-of", "2026-03-31", "--without", "postcode_known"]
    assert example.call("quarantine", "try", *arguments) == 0
    assert "Rule postcode_known 100.0% (12 of 12) 92.3% (12 of 13)" in " ".join(example.out.split())
    assert len(example.receipts()) == 1
