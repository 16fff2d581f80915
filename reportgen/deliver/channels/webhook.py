"""The report as JSON, for any receiver."""

import msgspec
from msgspec.structs import replace

from reportgen.config.delivery import Webhook
from reportgen.deliver.channel import Channel, Draft, Message
from reportgen.deliver.http import Http
from reportgen.deliver.line import Line
from reportgen.deliver.outline import largest, subject, worst_first

SCHEMA = "reportgen.delivery.v1"
MAX_BYTES = 1_000_000  # nginx's default limit
_DETAIL = ("pipelines", "changes", "alerts", "disputes", "actions", "remarks")


class Hook(Channel[Webhook]):
    def draft(self, message: Message) -> Draft:
        report = message.report
        ranked = replace(report, pipelines=tuple(worst_first(report)))
        top = max(len(getattr(report, name)) for name in _DETAIL)

        def spell(domains: int, detail: int) -> bytes:
            most = {"domains": domains} | dict.fromkeys(_DETAIL, detail)
            left_out = {name: rest for name in most if (rest := len(getattr(report, name)[most[name] :]))}
            kept = {name: getattr(ranked, name)[: most[name]] for name in left_out}
            return msgspec.json.encode(
                {
                    "schema": SCHEMA,
                    "id": message.id,
                    "text": subject(message).replace("<", "\u2039"),  # chat services take `text`, and <…> pings there
                    "reliance": report.summary.reliance,
                    "corrects": message.corrects,
                    "url": message.link,
                    "left_out": left_out,
                    "report": replace(report, **kept, **({"scores": None} if left_out else {})),
                }
            )

        def fits(body: bytes) -> bool:
            return len(body) <= MAX_BYTES

        domains, _ = largest(top, lambda most: spell(most, 0), fits)
        return {"message.json": largest(top, lambda most: spell(domains, most), fits)[1]}

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        headers = {name: line.reveal(value) for name, value in self.entry.headers.items()}
        Http(line, {"Idempotency-Key": message.id} | headers).post(line.reveal(self.entry.url), draft["message.json"])


CHANNEL = Hook
