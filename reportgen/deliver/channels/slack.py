"""Slack, in Block Kit. A bot puts the detail in a thread and edits in place; a webhook can only post."""

import html
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from reportgen.config.delivery import Slack
from reportgen.deliver import prose
from reportgen.deliver.channel import Channel, Draft, Message
from reportgen.deliver.http import Http
from reportgen.deliver.line import Busy, Failed, Line
from reportgen.deliver.outline import Block, Outline, correction, subject
from reportgen.model import Reliance

Json = dict[str, Any]
MAX_BLOCKS = 50
MAX_SECTION = 3000
MAX_MESSAGE = 12_000  # characters of JSON; messages are refused near 13,000 with every documented limit met
MOST_MENTIONS = 100
_PASSING = ("ratelimited", "service_unavailable")
_HINTS = {
    "not_in_channel": "; invite the bot to the channel",
    "channel_not_found": "; give the channel's ID, and invite the bot if it is private",
    "missing_scope": "; the token needs chat:write",
}
# Slack has no escape for its formatting marks, but ignores one that touches a zero-width space.
_MARKS = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])|(?<!\w)@")


class SlackChannel(Channel[Slack]):
    @property
    def edits(self) -> bool:
        return self.entry.token is not None

    def draft(self, message: Message) -> Draft:
        outline, title, mentions = Outline(message, 500), subject(message), self._mentions(message)

        def main(blocks: list[Block]) -> Json:
            return self._payload(title, [*_spelled(blocks[:2]), *mentions, *_spelled(blocks[2:])])

        def reply(blocks: list[Block]) -> Json:
            return self._payload("Detail", _spelled(blocks or [Block("paragraph", "There is nothing more to tell.")]))

        payloads = {"message": outline.fit_first(main, _fits)}
        if self.edits and (outline.detail(0) or "thread" in message.memo):
            payloads["thread"] = outline.fit_detail(reply, _fits)
        if self.edits and message.corrects and message.memo.get("announced") != message.id:  # an edit tells nobody
            blocks = _spelled([outline.first(0)[1], *correction(message)])
            payloads["correction"] = self._payload(title, [*blocks, *mentions]) | {"reply_broadcast": True}
        return {f"{name}.json": msgspec.json.encode(payload) for name, payload in payloads.items()}

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        if self.entry.webhook_url:
            reply = Http(line).post(line.reveal(self.entry.webhook_url), draft["message.json"])
            if reply.text.lstrip().startswith("<"):
                raise Failed("the reply is a web page; check the address")
            return
        assert self.entry.token
        bot, memo = _Bot(line, self.entry.api_url, line.reveal(self.entry.token)), message.memo
        for file, content in draft.items():
            name, payload = file.removesuffix(".json"), msgspec.json.decode(content)
            if name != "correction" and name in memo and bot.update(payload, memo["channel"], memo[name]):
                message.remember()
                continue
            if name == "message":
                memo.pop("thread", None)  # it belonged to a message that has been deleted
            else:
                payload |= {"channel": memo["channel"], "thread_ts": memo["message"]}
            memo["channel"], memo[name] = bot.post(payload)
            if name == "correction":
                memo["announced"] = message.id
            message.remember()

    def _payload(self, text: str, blocks: list[Json]) -> Json:
        channel = {"channel": self.entry.channel} if self.entry.channel else {}
        return channel | {"text": _escaped(text), "blocks": blocks, "unfurl_links": False, "unfurl_media": False}

    def _mentions(self, message: Message) -> list[Json]:
        """Only the config can ping anyone, and only over a domain that has a problem."""
        troubled = (domain for domain in message.report.domains if domain.reliance != Reliance.RELIABLE)
        names = (name for domain in troubled for name in (domain.name, domain.owner) if name)
        people = list(dict.fromkeys(each for name in names for each in self.entry.mention.get(name, ())))
        tags = (
            f"<!{each}>" if each.islower() else f"<!subteam^{each}>" if each[0] == "S" else f"<@{each}>"
            for each in people[:MOST_MENTIONS]
        )
        return [_section(f"For {' '.join(tags)}")] if people else []


class _Bot:
    def __init__(self, line: Line, url: str, token: str) -> None:
        self._line, self._url = line, url
        self._http = Http(line, {"Authorization": f"Bearer {token}"})

    def post(self, payload: Json) -> tuple[str, str]:
        """Returns the channel's ID and the message's."""
        answer = self._line.retrying(lambda: self._call("chat.postMessage", payload))
        return answer["channel"], answer["ts"]

    def update(self, payload: Json, channel: str, ts: str) -> bool:
        """Returns whether the message is still there."""
        edit = {"channel": channel, "ts": ts, "text": payload["text"], "blocks": payload["blocks"], "parse": "none"}
        return bool(self._line.retrying(lambda: self._call("chat.update", edit))["ok"])

    def _call(self, method: str, payload: Json) -> Json:
        editing = method == "chat.update"
        reply = self._http.once("POST", f"{self._url}/{method}", msgspec.json.encode(payload), repeatable=editing)
        answer: Json = reply.json()
        error = answer.get("error")
        if answer.get("ok") or (editing and error == "message_not_found"):
            return answer
        why = f"Slack answered {error}{_HINTS.get(str(error), '')}"
        raise Busy(why, reply.wait) if error in _PASSING else Failed(why)


def _fits(payload: Json) -> bool:
    return len(payload["blocks"]) <= MAX_BLOCKS and len(msgspec.json.encode(payload).decode()) <= MAX_MESSAGE


def _escaped(text: str) -> str:
    return html.escape(_MARKS.sub("\u200b\\g<0>\u200b", text), quote=False)


def _section(text: str) -> Json:
    if len(text) > MAX_SECTION:
        text = re.sub(r"&\w*$", "", text[: MAX_SECTION - 1]) + "…"
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}


def _spelled(blocks: list[Block]) -> list[Json]:
    spelled: list[Json] = []
    for block in blocks:
        if block.kind == "title":
            spelled.append({"type": "header", "text": {"type": "plain_text", "text": block.text[:150], "emoji": False}})
        elif block.kind == "aside":
            spelled.append({"type": "context", "elements": [_section(_escaped(block.text))["text"]]})
        else:
            spelled += map(_section, _packed(block))
    return spelled


def _packed(block: Block) -> Iterator[str]:
    """As many lines in each section as it holds."""
    text, gap = "", "\n\n" if block.kind == "table" else "\n"
    for line in _lines(block):
        if text and len(text) + len(gap) + len(line) > MAX_SECTION:
            yield text
            text = ""
        text += gap + line if text else line
    if text:
        yield text


def _lines(block: Block) -> Iterator[str]:
    match block.kind:
        case "table":
            for name, second, third in block.rows:
                yield f"*{_escaped(name.text)}*  ·  {_escaped(second.signed)}\n{_escaped(third.signed)}".strip()
        case "facts":
            yield from (f"*{_escaped(label.text)}:* {_escaped(text.text)}" for label, text in block.rows)
        case "prose":
            yield _escaped(prose.plain(block.text))
        case "link":
            yield f"<{html.escape(block.url, quote=False)}|{block.text}>"
        case "heading" | "subheading" | "banner":
            yield f"*{_escaped(block.signed)}*"
        case _:
            yield _escaped(block.text)


CHANNEL = SlackChannel
