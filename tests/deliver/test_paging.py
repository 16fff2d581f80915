import json

import pytest

from deliver_support import load, shop
from support import TODAY, ago, orders


def gate(desk, *more, good=False, at="02:45"):
    desk.csv("batch.csv", orders(TODAY, 20) if good else orders(TODAY, 20, id=1))
    return desk.call("gate", "sales_daily", "batch.csv", "--as-of", f"{TODAY}T{at}", *more)


def actions(services):
    return [event["event_action"] for event in services.events]


def test_the_gate_pages_once_and_the_report_says_who_and_when(desk, services, to):
    shop(desk, [to["pager"] | {"name": "Data on-call"}, to["slack"]], "late", "late", depends=True)
    load(desk, "ledger")
    assert gate(desk) == gate(desk, "--dry-run") == 1 and not services.calls
    assert gate(desk, "--send") == gate(desk, "--send") == 1
    assert "the gate stopped the batch" in services.events[0]["payload"]["summary"] and not services.messages
    assert [len(receipt["alerts"]) for receipt in desk.receipts()] == [0, 0, 1, 1]
    desk.run("--send", as_of=f"{TODAY}T02:50")  # not yet due, so it looks clean
    load(desk, "ledger", "late")
    desk.run("--send")
    assert "| Alerted | Data on-call (PagerDuty) at " in desk.page("md")
    assert actions(services) == ["trigger"]
    assert gate(desk, "--send", good=True, at="10:00") == 0
    assert actions(services) == ["trigger", "resolve"] and not services.incidents


def test_failing_to_page_never_changes_the_decision(desk, services, to):
    shop(desk, [to["pager"]], "late")
    services.script["pager"] = [(400, "Invalid routing key"), None, (400, "")]
    assert gate(desk, "--send") == 1 and "pagerduty failed" in desk.err
    assert desk.receipts()[0]["alerts"] == []
    assert gate(desk, "--send") == 1
    assert gate(desk, "--send", "--publish-to", "out.csv", good=True) == 0 and "pagerduty failed" in desk.err
    assert (desk.root / "out.csv").exists()


def test_the_run_pages_for_a_stop_that_the_gate_did_not(desk, services, to):
    gate(shop(desk, [to["pager"]], "late"))
    desk.run("--send")
    assert len(services.incidents) == 1


def test_another_domains_pager_stays_quiet(desk, services, to):
    assert gate(shop(desk, [to["pager"] | {"domains": ["Finance"]}], "late"), "--send") == 1
    assert not services.calls and "no pager" in desk.err


@pytest.mark.parametrize(
    ("sales", "ledger", "paged"),
    [
        ("clean", "patchy", {}),
        ("late", "late", {"sales_daily": "error"}),
        ("doubled", "clean", {"sales_daily": "critical"}),
        ("doubled", "doubled", {"sales_daily": "critical"}),
        ("doubled", "patchy", {"sales_daily": "critical"}),
        ("late", "doubled", {"sales_daily": "error", "ledger_daily": "critical"}),
    ],
)
def test_one_incident_for_each_problem(desk, services, to, sales, ledger, paged):
    shop(desk, [to["pager"]], sales, ledger, depends=True).run("--send")
    assert {each["component"]: each["severity"] for each in services.incidents.values()} == paged


def test_a_pipeline_that_cannot_be_checked_pages(desk, services, to):
    shop(desk, [to["pager"]])
    (desk.root / "sales.csv").unlink()
    desk.run("--send", exit=3)
    assert "sales_daily: could not be checked" in json.dumps(services.incidents)


def test_an_incident_lasts_over_days_until_recovery(desk, services, to):
    shop(desk, [to["pager"]])
    for back, state in ((2, "late"), (1, "doubled"), (0, "clean")):
        load(desk, "sales", state, ago(back))
        desk.run("--send", as_of=f"{ago(back)}T09:30").run("--send", as_of=f"{ago(back)}T10:30")
        assert len(services.incidents) == bool(back)
    assert actions(services) == ["trigger", "trigger", "resolve"]
    assert len({event["dedup_key"] for event in services.events}) == 1


def test_a_waived_delay_does_not_page(desk, services, to):
    waiver = {"pipeline": "sales_daily", "check": "freshness", "owner": "Shop team", "until": TODAY}
    shop(desk, [to["pager"]], "late", notes={"waivers": [waiver]}).run("--send")
    assert not services.events
