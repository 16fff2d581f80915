"""Microsoft Teams: an Adaptive Card, posted to a Workflows webhook."""

from collections.abc import Iterator
from typing import Any

import msgspec

from reportgen.config.delivery import Teams
from reportgen.deliver.channel import Channel, Draft, Message
from reportgen.deliver.http import Http
from reportgen.deliver.line import Line
from reportgen.deliver.outline import Block, Outline, Text

Json = dict[str, Any]
MAX_BYTES = 24_000  # Teams drops a message of about 28 kB, after the webhook has accepted it
_COLOURS = {"good": "Good", "note": "Accent", "care": "Warning", "blind": "Warning", "bad": "Attention"}
_STYLES: dict[str, Json] = {
    "title": {"size": "Large", "weight": "Bolder"},
    "subheading": {"weight": "Bolder"},
    "banner": {"weight": "Bolder"},
    "aside": {"size": "Small", "isSubtle": True},
}


class TeamsChannel(Channel[Teams]):
    def draft(self, message: Message) -> Draft:
        def spell(blocks: list[Block]) -> bytes:
            card = {
                "type": "AdaptiveCard",
                "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
                "version": "1.4",
                "msteams": {"width": "Full"},
                "body": [element for block in blocks for element in _elements(block)],
                "actions": [
                    {"type": "Action.OpenUrl", "title": each.text, "url": each.url} for each in blocks if each.url
                ],
            }
            attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
            return msgspec.json.encode({"type": "message", "attachments": [attachment]})

        return {"message.json": Outline(message, 500).fit_first(spell, lambda body: len(body) <= MAX_BYTES)}

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        Http(line).post(line.reveal(self.entry.webhook_url), draft["message.json"])


def _run(text: Text, **style: Any) -> Json:
    """A TextRun, unlike a TextBlock, is not read as Markdown. Both expand {{DATE(…)}}."""
    colour = {"color": _COLOURS[text.tone]} if text.tone else {}
    return {"type": "TextRun", "text": text.signed.replace("{{", "{\u200b{"), **colour, **style}


def _paragraph(*runs: Json, **layout: Any) -> Json:
    return {"type": "RichTextBlock", "inlines": runs, **layout}


def _elements(block: Block) -> Iterator[Json]:
    if block.kind == "table":
        for name, reliance, affected in block.rows:
            yield _paragraph(_run(Text(f"{name.text} · "), weight="Bolder"), _run(reliance), separator=True)
            if affected.text:
                yield _paragraph(_run(affected), spacing="None")
    elif block.kind == "facts":
        for label, text in block.rows:
            yield _paragraph(_run(Text(f"{label.text}: "), weight="Bolder"), _run(text), spacing="None")
    elif block.kind != "link":
        yield _paragraph(_run(Text(block.text, block.tone), **_STYLES.get(block.kind, {})))


CHANNEL = TeamsChannel
