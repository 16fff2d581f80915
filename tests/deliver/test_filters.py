import json

import pytest

from deliver_support import everything, load, shop
from support import TODAY, ago

NOTES = {
    "disputes": [
        {"title": "Till timing", "owner": "Shop team", "opened": ago(3), "domains": ["Sales"]},
        {"title": "Till, of no domain", "owner": "Shop team", "opened": ago(3)},
        {"title": "Refund dates", "owner": "Controller", "opened": ago(3), "domains": ["Sales", "Finance"]},
    ],
    "actions": [
        {"action": "Mend the till", "owner": "Shop team", "pipeline": "sales_daily"},
        {"action": "Close the books", "owner": "Controller", "pipeline": "ledger_daily"},
    ],
    "incidents": [{"pipeline": "ledger_daily", "date": TODAY, "cause": "It waits for sales_daily to load."}],
    "waivers": [{"pipeline": "sales_daily", "check": "volume", "owner": "Shop team", "until": ago(2)}],
}


@pytest.mark.parametrize(("sales", "ledger"), [("doubled", "clean"), ("doubled", "patchy"), ("late", "late")])
def test_finance_learns_nothing_of_sales(desk, services, smtp, repository, everywhere, sales, ledger):
    deliver = [entry | {"domains": ["Finance"]} for entry in everywhere]
    top = {"report_url": "https://reports.example.com", "reported_to": ["Shop team"]}
    shop(desk, deliver, sales, ledger, depends=True, notes=NOTES, **top).run(as_of=f"{ago(1)}T09:30")
    desk.write(f".reportgen/receipts/{TODAY}_sales_daily.json", "{")
    desk.run("--send", exit=3)
    mail = everything(smtp.mails[0])
    sent = [mail, *repository.files().values(), *(call.body.decode() for call in services.calls)]
    for word in ("sales", "till ", "the till", "shop team", "reports.example.com", "2 pipelines", "other domain can"):
        assert not [text for text in sent if f" {word}" in text.lower() or f'"{word}' in text.lower()], word
    assert "sales" not in "".join(sent).lower()
    assert all(words in mail for words in ("Refund dates", "Close the books", "run is incomplete"))
    assert services.hooks[0]["reliance"] == desk.pipeline("ledger_daily")["reliance"] != "reliable"
    assert len(services.incidents) == 1


def test_a_domain_has_a_verdict_of_its_own(desk, services, to):
    entry = to["hook"] | {"domains": ["Finance"], "link": True}
    shop(desk, [entry], "doubled", report_url="https://reports.example.com/").run("--send")
    load(desk, "sales", "late")
    desk.run("--send", as_of=f"{TODAY}T11:00")
    (hook,) = services.hooks
    assert hook["text"] == f"Today's numbers can be relied on | Data quality (Finance) {TODAY}"
    assert hook["url"] == f"https://reports.example.com/{TODAY}/report.html"
    assert hook["report"]["scores"] is None


def test_a_level_of_reliance_holds_back_good_news_but_not_a_correction(desk, services, to):
    shop(desk, [to["hook"] | {"reliance": "caveat"}])
    for hour, state in enumerate(["late", "patchy", "clean"], 10):
        load(desk, "sales", state)
        desk.run("--send", as_of=f"{TODAY}T{hour}:00")
    assert [(hook["reliance"], bool(hook["corrects"])) for hook in services.hooks] == [
        ("caveat", False),
        ("reliable", True),
    ]


def mornings(desk, states, **options):
    for back, state in zip(range(len(states) - 1, -1, -1), states, strict=True):
        load(desk, "sales", state, ago(back))
        desk.run("--send", as_of=f"{ago(back)}T09:30", **options)


def test_only_changes(desk, services, to):
    shop(desk, [to["hook"] | {"only_changes": True}], quality_scoring={"enabled": False})
    mornings(desk, ["clean", "late", "late", "clean", "clean"])
    assert [(hook["report"]["date"], hook["reliance"]) for hook in services.hooks] == [
        (str(ago(3)), "dated"),
        (str(ago(1)), "reliable"),
    ]


def test_a_change_that_failed_to_go_out_is_still_a_change_tomorrow(desk, services, to):
    shop(desk, [to["hook"] | {"only_changes": True}], quality_scoring={"enabled": False})
    services.script["hook"] = [(404, "")]
    load(desk, "sales", "late", ago(1))
    desk.run("--send", as_of=f"{ago(1)}T09:30", exit=4)
    mornings(desk, ["late"])
    assert len(services.hooks) == 1


def test_a_new_score_alert_is_a_change_for_its_domain_alone(desk, services, to):
    watching = {"only_changes": True}
    shop(desk, [to["slack"] | watching, to["hook"] | watching | {"domains": ["Finance"]}]).run()
    alert = {"event": "QualityScoreDegraded", "table": "sales_daily", "domain": "Sales", "threshold_type": "warning"}
    alert |= {"current_score": 90, "previous_score": 99, "score_change": -9, "text": "Its score fell by 9."}
    (desk.folder / "report.json").write_text(json.dumps(desk.report | {"alerts": [alert]}))
    assert desk.call("send") == desk.call("send") == 0
    (message,) = services.messages
    assert "1 score alert" in message["text"] and "Its score fell by 9." in str(message["blocks"])
    assert not services.hooks
