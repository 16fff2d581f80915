import re

import pytest

from deliver_support import AUTHORITY, HOSTILE, shop
from support import TODAY


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_goes_over_verified_tls_with_a_login(desk, start_smtp, security, monkeypatch):
    smtp = start_smtp(security)
    desk.write("ca.pem", AUTHORITY.cert_pem.bytes())
    shop(desk, [smtp.entry()]).run("--send", exit=4)
    assert "is not trusted" in desk.err
    shop(desk, [smtp.entry(ca_file="ca.pem")])
    with monkeypatch.context() as patch:
        patch.setenv("KEY", "not-the-password")
        assert desk.call("send") == 4 and "refused the login: 535" in desk.err
    assert not smtp.mails
    assert desk.call("send") == 0 and len(smtp.mails) == 1


def test_a_certificate_for_another_host_is_refused(desk, start_smtp):
    smtp = start_smtp("starttls", "mail.example.com")
    shop(desk, [smtp.entry(ca_file="ca.pem")]).run("--send", exit=4)
    assert "there is no file" in desk.err
    desk.write("ca.pem", AUTHORITY.cert_pem.bytes())
    assert desk.call("send") == 4
    assert "mismatch" in desk.err and not smtp.mails


def test_there_is_no_falling_back_to_plain_text(desk, smtp):
    shop(desk, [smtp.entry(security=None)]).run("--send", exit=4)
    assert "STARTTLS" in desk.err and not smtp.mails


def test_the_parts_of_the_message(desk, smtp):
    notes = {"disputes": [{"title": HOSTILE, "owner": "Zoë", "opened": TODAY, "text": "**Bold** <script>"}]}
    entry = smtp.entry(**{"from": "Qualité <dq@example.com>", "to": ["a@example.com; Bée <b@example.com>"]})
    shop(desk, [entry], "doubled", notes=notes, title="Data\nquality", report_url="https://r.example.com").run("--send")
    (mail,), (envelope,) = smtp.mails, smtp.envelopes
    assert mail["Subject"].startswith("Do not rely: Sales") and mail["Subject"].endswith(f"Data quality {TODAY}")
    assert (envelope.mail_from, envelope.rcpt_tos) == ("dq@example.com", ["a@example.com", "b@example.com"])
    assert mail["Date"] and mail["Message-ID"].endswith("@example.com>") and mail["Auto-Submitted"]
    assert envelope.content.isascii() and max(map(len, envelope.content.splitlines())) <= 998
    text, html = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert all(desk.report["summary"]["headline"] in part and "r.example.com/2026" in part for part in (text, html))
    assert "<strong>Bold</strong>" in html and "&lt;b&gt;&amp;x;" in html
    assert not re.search(r"<(svg|script|style|img)|var\(|flex|data:", html)
    (attachment,) = mail.iter_attachments()
    assert attachment.get_content() == desk.page("html")


def test_refused_recipients_are_reported_and_alone_are_tried_again(desk, smtp):
    smtp.refuse = {"gone@example.com": ["550 no such user"], "slow@example.com": ["451 greylisted"]}
    everyone = ["team@example.com", "gone@example.com", "slow@example.com"]
    shop(desk, [smtp.entry(to=everyone)]).run("--send", exit=4)
    assert "refused 1 of 3 recipients: gone@example.com (550 no such user)" in desk.err
    assert desk.call("send") == desk.call("send") == 0
    shop(desk, [smtp.entry(to=[*everyone, "zoë@example.com"])])
    assert desk.call("send") == 0, desk.err
    assert [envelope.rcpt_tos for envelope in smtp.envelopes] == [
        [f"{name}@example.com"] for name in ("team", "slow", "gone", "zoë")
    ]


def test_two_entries_on_one_server_reach_each_address_once(desk, smtp):
    lists = (["a@example.com", "b@example.com"], ["b@example.com", "c@example.com"])
    shop(desk, [smtp.entry(to=each) for each in lists]).run("--send").run("--send")
    assert sorted(to[0] for envelope in smtp.envelopes for to in envelope.rcpt_tos) == ["a", "b", "c"]
