from deliver_services import pings

from deliver_support import HOSTILE, load, shop
from support import TODAY


def test_a_bot_threads_the_detail_edits_on_a_rerun_and_announces_a_correction(desk, services, to):
    shop(desk, [to["bot"]], "doubled").run("--send").run("--send", as_of=f"{TODAY}T10:00")
    main, detail = services.messages
    assert "checked at 10:00" in str(main) and "Do not rely on Sales" in main["blocks"][1]["text"]["text"]
    assert detail["thread_ts"] == main["ts"] and "published, but not fit to use" in str(detail)
    load(desk, "sales")
    services.script["bot"] = [None, None, (200, {"ok": False, "error": "fatal_error"})]
    desk.run("--send", as_of=f"{TODAY}T11:00", exit=4)
    assert desk.call("send") == 0
    desk.run("--send", as_of=f"{TODAY}T12:00")
    main, detail, notice = services.messages
    assert "can be relied on" in main["text"] and "not fit to use" not in str(detail)
    assert notice["reply_broadcast"] and notice["text"].startswith("Correction:")


def test_a_failed_thread_does_not_repeat_the_message(desk, services, to):
    services.script["bot"] = [None, (200, {"ok": False, "error": "fatal_error"})]
    shop(desk, [to["bot"]], "doubled").run("--send", exit=4)
    assert desk.call("send") == 0
    assert ["thread_ts" in message for message in services.messages] == [False, True]


def test_a_deleted_message_is_posted_anew(desk, services, to):
    shop(desk, [to["bot"]], "doubled").run("--send")
    del services.messages[0]
    desk.run("--send", as_of=f"{TODAY}T10:00")
    assert services.messages[-1]["thread_ts"] == services.messages[-2]["ts"]


def test_ok_false_is_a_failure(desk, to):
    shop(desk, [to["bot"] | {"channel": "#other"}]).run("--send", exit=4)
    assert "not_in_channel; invite the bot" in desk.err


def test_only_the_config_pings_and_only_over_a_problem(desk, services, to):
    mention = {"Shop team": ["U111", "S222"], "Sales": "here", "Controller": "U333"}
    notes = {
        "incidents": [
            {
                "pipeline": "sales_daily",
                "date": TODAY,
                "cause": HOSTILE,
                "text": f"**Lost** [rows](https://example.com/t)\n\n- {HOSTILE}",
            }
        ]
    }
    domains = {"Sales": {"owner": "Shop team", "affects": [HOSTILE]}, "Finance": {"owner": "Controller"}}
    deliver = [to["bot"] | {"mention": mention}, to["teams"], to["hook"]]
    shop(desk, deliver, "doubled", notes=notes, domains=domains, title="<!everyone>").run("--send")
    main, detail = services.messages
    assert (pings(main), pings(detail)) == (["<!here>", "<@U111>", "<!subteam^S222>"], [])
    assert "&lt;!channel&gt;" in str(main) and "&lt;!channel&gt;" in str(detail)
    assert r"Lost rows (https://example.com/t)\n• &lt;!channel" in str(detail)
    (card,) = services.cards
    assert {element["type"] for element in card["body"]} == {"RichTextBlock"} and "{{T" not in str(card)
    assert "Do not rely on Sales" in str(card["body"][1])
    assert "<!" not in services.hooks[0]["text"]
