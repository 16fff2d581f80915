"""The gate's decisions as the report tells them."""

from datetime import date, datetime

from reportgen.model import Fact, Outcome, Stop
from reportgen.state.receipts import Receipt
from reportgen.words import clock, listed, sentence


def told(receipts: list[Receipt], expected: date, since: datetime, today: date) -> tuple[Stop, ...]:
    """Every stop or override that is of the expected day, or that no earlier report has shown."""
    return tuple(
        _stop(receipt, receipts[place + 1 :], today)
        for place, receipt in enumerate(receipts)
        if receipt.decision != "published"
        and (receipt.day == expected or receipt.time.date() == today or receipt.time.timestamp() > since.timestamp())
    )


def _stop(receipt: Receipt, later: list[Receipt], today: date) -> Stop:
    objections = receipt.objections
    facts = [Fact("Time", clock(receipt.time, today) + ("" if receipt.day == today else f", for {receipt.day}"))]
    if objections:
        summaries = list(dict.fromkeys(check.summary for check in objections))
        more = f" Another {len(summaries) - 3:,} are in the receipt." if len(summaries) > 3 else ""
        kinds = dict.fromkeys(check.kind for check in objections if check.outcome == objections[0].outcome)
        unreadable = all(check.outcome == Outcome.ERROR for check in objections)
        facts.append(Fact("Trigger", " ".join(summaries[:3]) + more))
        facts.append(
            Fact("Check that could not run" if unreadable else "Check that caught it", listed(kinds).capitalize())
        )
    if receipt.decision == "overridden":
        action = f"Published by override. Reason given: {sentence(receipt.override or 'none')}"
    else:
        action = "Nothing was published, and what was already there was left as it was."
        if replacement := next((r for r in later if r.day == receipt.day and r.decision != "stopped"), None):
            action += f" Another batch for that day was published at {clock(replacement.time, today)}."
    facts.append(Fact("Action taken", action))
    if receipt.alerts:
        zone = receipt.time.tzinfo
        alerts = (
            f"{a.to} at {clock(a.time.astimezone(zone) if a.time.tzinfo else a.time, today)}" for a in receipt.alerts
        )
        facts.append(Fact("Alerted", listed(alerts)))
    return Stop(time=receipt.time, day=receipt.day, overridden=receipt.decision == "overridden", facts=tuple(facts))
