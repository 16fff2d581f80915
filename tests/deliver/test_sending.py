"""What holds for every channel: once only, corrections, retries, time limits, secrets and the heartbeat."""

import json
import logging

import pytest
from deliver_services import KEY, Services

from deliver_support import AUTHORITY, free_port, load, server_context, shop
from support import AS_OF, TODAY, ago

LATER, TOMORROW = f"{TODAY}T11:00", f"{ago(-1)}T09:30"


def test_nothing_goes_out_without_send_and_nothing_twice_with_it(desk, services, smtp, repository, everywhere):
    shop(desk, everywhere, sales="doubled", heartbeat=f"{services.url}/beat").run()
    assert not services.calls and not smtp.mails
    assert desk.call("send", "--date", TODAY) == 0, desk.err
    assert (len(services.messages), len(services.cards), len(services.hooks), len(services.pages)) == (3, 1, 1, 4)
    assert (len(services.incidents), len(smtp.mails), repository.commits(), len(services.to("beat"))) == (1, 1, 1, 1)
    calls = len(services.calls)
    shop(desk, everywhere[::-1], sales="doubled", heartbeat=f"{services.url}/beat").run("--send")
    assert desk.call("send", "--format", "json") == 0
    assert {each["state"] for each in json.loads(desk.out)["deliveries"]} == {"skipped"}
    assert (len(services.calls), len(smtp.mails), repository.commits()) == (calls, 1, 1)


def test_runs_at_the_same_moment_send_once(desk, services, to, smtp):
    shop(desk, [to["slack"], to["pager"], smtp.entry()], sales="doubled").run()
    senders = [desk.spawn("send") for _ in range(3)]
    assert [(sender.communicate()[1], sender.returncode) for sender in senders] == [("", 0)] * 3
    assert (len(services.messages), len(services.events), len(smtp.mails)) == (1, 1, 1)


def test_only_a_changed_verdict_is_a_correction(desk, services, to):
    shop(desk, [to["hook"]], sales="doubled").run("--send").run("--send", as_of=f"{TODAY}T10:00")
    assert len(services.hooks) == 1
    load(desk, "sales")
    desk.run("--send", as_of=LATER)
    first, second = services.hooks
    assert second["text"].startswith("Correction: Today's numbers can be relied on")
    assert (first["corrects"], second["corrects"]) == (None, first["report"]["summary"]["headline"])
    assert [call.headers["Idempotency-Key"] for call in services.calls] == [first["id"], second["id"]]
    assert first["id"] != second["id"]


def test_an_earlier_run_does_not_correct_a_later_one(desk, services, to):
    shop(desk, [to["hook"]], sales="doubled").run("--send", as_of=LATER)
    load(desk, "sales")
    desk.run("--send")
    assert len(services.hooks) == 1 and "a later report" in desk.out


def test_a_failed_channel_holds_up_nothing_and_is_the_only_one_tried_again(desk, services, to):
    services.script["slack"] = [(410, "channel_is_archived")]
    shop(desk, [to["slack"], to["teams"]], heartbeat=f"{services.url}/beat").run("--send", exit=4)
    assert "slack failed: HTTP 410 channel_is_archived" in desk.err
    assert (len(services.cards), services.to("beat")) == (1, [])
    assert desk.call("send", "--date", TODAY) == 0
    assert (len(services.messages), len(services.cards), len(services.to("beat"))) == (1, 1, 1)


def test_fail_on_outranks_a_failed_delivery(desk, services, to):
    services.script["slack"] = [(404, "no_team")]
    shop(desk, [to["slack"]], sales="doubled").run("--send", "--fail-on", "caveat", exit=1)


def test_sending_a_stale_report_does_not_call_the_heartbeat(desk, services, to):
    shop(desk, [to["hook"]], heartbeat=f"{services.url}/beat").run(as_of="2020-01-01T09:00")
    assert desk.call("send") == 0
    assert services.hooks and not services.to("beat")


def test_retry_after_is_honoured_and_retries_are_bounded(desk, services, to, waits):
    services.script["slack"] = [(429, "", {"Retry-After": "7"}), (503, "", {"Retry-After": "soon"})]
    shop(desk, [to["slack"]]).run("--send")
    assert (waits, len(services.messages)) == ([7, 0], 1)
    services.script["hook"] = [(500, "")] * 9
    shop(desk, [to["hook"]]).run("--send", exit=4)
    assert len(services.to("hook")) == 4
    services.script["hook"] = [(429, "", {"Retry-After": "3600"})]
    assert desk.call("send") == 4
    assert len(services.to("hook")) == 5 and "waiting 3,600 s" in desk.err


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("drop", "may or may not have arrived"),
        ("trickle", "time limit"),
        ((302, "", {"Location": "/hook"}), "a redirect"),
        ((200, "<html>Sign in</html>"), "a web page"),
    ],
)
def test_an_unclear_answer_is_a_failure_and_is_not_posted_again(desk, services, to, reply, said):
    services.script["slack"] = [reply]
    shop(desk, [to["slack"] | {"time_limit": "1s" if reply == "trickle" else "1m"}, to["teams"]]).run("--send", exit=4)
    assert said in desk.err
    assert (len(services.to("slack")), len(services.cards)) == (1, 1)


def test_a_dry_run_needs_no_secret_and_writes_what_is_then_sent(desk, services, smtp, everywhere, monkeypatch):
    monkeypatch.delenv("KEY")
    shop(desk, everywhere, sales="doubled", heartbeat=f"{services.url}/beat").run("--dry-run")
    assert not services.calls and not smtp.mails and not (desk.root / ".reportgen/deliveries").exists()
    outbox = desk.root / ".reportgen/outbox" / str(TODAY)
    assert len(list(outbox.iterdir())) == len(everywhere)
    monkeypatch.setenv("KEY", KEY)
    assert desk.call("send") == 0
    for service, folder in (("slack", "1-slack"), ("teams", "3-teams"), ("hook", "4-webhook")):
        assert services.to(service)[0].body == (outbox / folder / "message.json").read_bytes()
    assert services.pages[f"Data quality {TODAY}"]["value"] == (outbox / "5-confluence/day.xml").read_text()
    assert services.events[0] | {"routing_key": "***"} == json.loads((outbox / "7-pagerduty/event-01.json").read_text())


@pytest.mark.parametrize(("value", "said"), [(None, "variable KEY is not set"), ("", "${KEY} is empty")])
def test_a_missing_secret_fails_only_its_own_channel(desk, services, to, smtp, monkeypatch, value, said):
    monkeypatch.delenv("KEY") if value is None else monkeypatch.setenv("KEY", value)
    shop(desk, [to["pager"], smtp.entry()], sales="late")
    assert desk.call("validate") == 0
    desk.run("--send", exit=4)
    assert said in desk.err and len(smtp.mails) == 1


def test_a_secret_reaches_no_output_log_or_file(desk, services, to, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("KEY", KEY + "\n")
    services.script = {name: [(400, "x" * 285 + KEY)] for name in ("slack", "bot", "teams", "hook", "wiki", "pager")}
    closed = f"http://127.0.0.1:{free_port()}"
    broken = [
        {"type": "webhook", "url": closed + "/${KEY}"},
        {"type": "webhook", "url": "no-scheme/${KEY}"},
        {"type": "git_wiki", "url": closed.replace("//", "//me:${KEY}@")},
        {"type": "git_wiki", "url": "missing/${KEY}.git"},
    ]
    shop(desk, [*to.values(), *broken], sales="doubled").run("--send", exit=4)
    assert desk.err.count("failed:") == 10 and "POST /slack/" in caplog.text
    said = desk.out + desk.err
    assert desk.call("send") == 4 and desk.err.count("failed:") == 4
    stored = b"".join(path.read_bytes() for path in desk.root.rglob("*") if path.is_file())
    assert KEY[:10] not in said + desk.out + desk.err + caplog.text + stored.decode("latin-1")


def test_https_certificates_are_verified(desk):
    services = Services(server_context())
    try:
        entry = {"type": "webhook", "url": f"{services.url}/hook"}
        shop(desk, [entry]).run("--send", exit=4)
        assert "ca_file" in desk.err and not services.calls
        desk.write("ca.pem", AUTHORITY.cert_pem.bytes())
        shop(desk, [entry | {"ca_file": "ca.pem"}]).run("--send")
        assert services.hooks
    finally:
        services.close()


def test_a_damaged_record_is_reported_and_does_not_silence_the_pager(desk, services, to):
    shop(desk, [to["hook"], to["pager"]]).run("--send")
    for path in desk.root.glob(".reportgen/deliveries/*.json"):
        path.write_text("{")
    load(desk, "sales", "doubled")
    desk.run("--send", as_of=LATER, exit=4)
    assert desk.err.count("cannot be read") == 2
    assert (len(services.hooks), len(services.incidents)) == (1, 1)


def test_there_must_be_a_report_and_somewhere_to_send_it(desk):
    shop(desk, [])
    assert desk.call("send") == 2 and "no report" in desk.err
    assert desk.call("run", "--send", "--as-of", AS_OF) == 4 and "no entry" in desk.err
    assert desk.call("send", "--date", ago(1)) == 2


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"type": "fax"}, "`type` must be"),
        ({"type": "slack", "token": "x"}, "`token` and `channel`"),
        ({"type": "slack", "webhook_url": "x", "mention": {"Controller": "<!everyone>"}}, "member ID"),
        ({"type": "slack", "webhook_url": "x", "mention": {"Nobody": "U123"}}, "Nobody"),
        ({"type": "teams", "webhook_url": "x", "domains": ["Finanse"]}, "Finance"),
        ({"type": "email", "host": "h", "from": "a@example.com", "to": ["b@example.com\nBcc: c"]}, "not an email"),
        (
            {
                "type": "email",
                "host": "h",
                "from": "a@b",
                "to": "c@d",
                "security": "none",
                "username": "u",
                "password": "p",
            },
            "unencrypted",
        ),
    ],
)
def test_a_wrong_entry_is_a_config_error(desk, entry, said):
    assert shop(desk, [entry]).call("validate") == 2
    assert "checks.yaml:" in desk.err and said in desk.err


def test_an_old_report_replaces_no_latest_page_and_moves_no_incident(desk, services, to):
    shop(desk, [to["cloud"], to["pager"]], sales="doubled").run()
    load(desk, "sales", day=ago(-1))
    load(desk, "ledger", day=ago(-1))
    desk.run("--send", as_of=TOMORROW)
    assert desk.call("send", "--date", TODAY) == 0
    assert "Do not rely" in services.pages[f"Data quality {TODAY}"]["value"]
    assert "Do not rely" not in services.pages["Data quality latest"]["value"]
    assert not services.events
