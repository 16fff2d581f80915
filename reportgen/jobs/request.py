"""What is asked of the gate, and the receipt that answers it, whatever holds the batch."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from reportgen.config.project import Project
from reportgen.errors import StateError, UsageError
from reportgen.model import Check, Outcome
from reportgen.state.receipts import Decision, Receipt, Receipts, new_id


class Judged(NamedTuple):
    day: date
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Request:
    project: Project
    pipeline: str
    as_of: datetime
    day: date | None = None  # by default, the day that a run now delivers
    override: str | None = None

    def __post_init__(self) -> None:
        self.project.pipeline(self.pipeline)
        if self.override is not None and not self.override.strip():
            raise UsageError("an override needs its reason")

    def decide(self, checks: tuple[Check, ...]) -> Decision:
        """An override answers for a fault that is known. Nobody can answer for a check that did not run."""
        outcomes = {check.outcome for check in checks}
        if Outcome.ERROR in outcomes or (Outcome.STOP in outcomes and not self.override):
            return "stopped"
        return "overridden" if Outcome.STOP in outcomes else "published"

    def receipt(self, judged: Judged, candidate: str, sha256: str | None, target: str | None) -> Receipt:
        decision = self.decide(judged.checks)
        return Receipt(
            id=new_id(self.pipeline, self.as_of),
            pipeline=self.pipeline,
            time=self.as_of,
            day=judged.day,
            decision=decision,
            sha256=sha256,
            candidate=candidate,
            published_to=None if decision == "stopped" else target,
            override=self.override if decision == "overridden" else None,
            checks=judged.checks,
            written_at=datetime.now(UTC),
        )

    def file(self, receipt: Receipt) -> "Gated":
        """Without a receipt nothing is published, but a stop stands."""
        try:
            Receipts(self.project.receipts, self.project.zone).write(receipt)
        except StateError as error:
            if receipt.decision != "stopped":
                raise
            return Gated(receipt, error)
        return Gated(receipt)


@dataclass(frozen=True)
class Gated:
    receipt: Receipt
    unfiled: StateError | None = None  # why a stop's receipt could not be written; the stop stands
