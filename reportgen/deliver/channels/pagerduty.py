"""PagerDuty's Events API v2."""

import msgspec

from reportgen.config.delivery import PagerDuty
from reportgen.deliver.http import Http
from reportgen.deliver.incidents import Event, Pager
from reportgen.deliver.line import Line
from reportgen.deliver.outline import one_line

MAX_SUMMARY = 1024


class PagerDutyPager(Pager[PagerDuty]):
    service = "PagerDuty"

    def draft(self, event: Event) -> bytes:
        body: dict[str, object] = {"routing_key": "***", "event_action": "resolve", "dedup_key": event.key}
        if event.opens:
            payload = {
                "summary": one_line(event.summary, 900).encode()[:MAX_SUMMARY].decode(errors="ignore"),
                "source": one_line(event.source) or "reportgen",
                "severity": "critical" if event.wrong else "error",
                **({"component": one_line(event.pipeline), "group": one_line(event.domain)} if event.pipeline else {}),
                "custom_details": event.details,
            }
            links = [{"href": event.link, "text": "The full report"}] if event.link else []
            body |= {"event_action": "trigger", "client": "reportgen", "payload": payload, "links": links}
        return msgspec.json.encode(body)

    def send(self, draft: bytes, line: Line) -> None:
        body = msgspec.json.decode(draft) | {"routing_key": line.reveal(self.entry.routing_key)}
        Http(line).post(self.entry.url, msgspec.json.encode(body), repeatable=True)  # the key makes a repeat harmless


CHANNEL = PagerDutyPager
