import json
import re

from deliver_support import worst_morning


def test_three_hundred_failures_get_through_on_every_channel(desk, services, smtp, repository, everywhere):
    worst_morning(desk, everywhere)
    assert desk.call("send") == 0, desk.err
    (mail,), (card,), (hook,) = smtp.mails, services.cards, services.hooks
    html = mail.get_body(["html"])
    assert len(html.get_payload()) < 90_000 and len(smtp.envelopes[0].content) < 10_000_000
    assert len(list(mail.iter_attachments())) == 1
    chats = [message["blocks"] for message in services.messages if "thread_ts" not in message] + [card["body"]]
    for text in [*(json.dumps(each, ensure_ascii=False) for each in chats), html.get_content()]:
        assert "Do not rely" in text[:700]
        shown = len(set(re.findall(r"Area (\d+)", text)))
        left_out = re.search(r"Left out: (\d+) more domains", text)
        assert shown >= 15 and shown + int(left_out[1] if left_out else 0) == 300
    (thread,) = [message for message in services.messages if "thread_ts" in message]
    assert re.search(r"Left out: \d+ more pipeline sections", str(thread))
    for page in [*repository.files().values(), *(page["value"] for page in services.pages.values())]:
        assert "Do not rely" in page[:300] and len(set(re.findall(r"Area (\d+)", page))) == 300
        assert re.search(r"Left out: \d+ more pipeline sections", page)
    assert len(hook["report"]["domains"]) == len(hook["report"]["pipelines"]) + hook["left_out"]["pipelines"] == 300
    assert len(services.incidents) == 11 and "290 more problems" in services.events[-1]["payload"]["summary"]
    assert desk.call("send") == 0 and len(services.events) == 11
    worst_morning(desk, everywhere[6:7], "clean")
    assert desk.call("send") == 0 and not services.incidents
