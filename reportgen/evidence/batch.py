"""The three standard artifacts, written from a decision of reportgen's own gate."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reportgen import atomic
from reportgen.errors import StateError
from reportgen.evidence.fields import exact
from reportgen.evidence.scorecard import STANDARD, Route
from reportgen.model import Backlog, Check, Outcome
from reportgen.model.encoding import as_json
from reportgen.state.receipts import Receipt
from reportgen.words import count

SCHEMA = "reportgen.evidence.v1"
CONTRACT, QUARANTINE, RECONCILIATION = STANDARD
_STATUSES = {Outcome.STOP: "failed", Outcome.ERROR: "error", Outcome.WARN: "warning"}


def write(receipt: Receipt, backlog: Backlog | StateError, folder: Path, route: Route | None) -> None:
    """They say what the checks found, so a batch that was published by override still fails."""
    checks: dict[str, list[Check]] = {name: [] for name in STANDARD}
    for check in receipt.checks:
        checks[check.kind if check.kind in checks else CONTRACT].append(check)
    about = {
        "schema": SCHEMA,
        "generated_at": receipt.time,
        "route": route,
        "batch": {name: getattr(receipt, name) for name in ("pipeline", "day", "decision", "sha256")},
    }
    results = {
        CONTRACT: _result(checks[CONTRACT], "The pipeline has no check that could judge the batch."),
        QUARANTINE: _quarantine(checks[QUARANTINE], backlog),
        RECONCILIATION: _result(checks[RECONCILIATION], "The batch was not set against a system of record."),
    }
    for name, result in results.items():
        atomic.write(folder / f"{name}.json", as_json(about | result))


def _result(checks: Sequence[Check], unjudged: str) -> dict[str, Any]:
    judged = [check for check in checks if check.outcome != Outcome.NOT_ASSESSED]
    if not judged:
        return {"status": "not_assessed", "summary": unjudged}
    worst = max(judged, key=lambda check: check.outcome.rank)
    blockers = [check.summary for check in checks if check.outcome in (Outcome.STOP, Outcome.ERROR)]
    doubts = [c for c in checks if c.outcome in (Outcome.WARN, Outcome.NOT_ASSESSED) or c.waiver]
    clear = len(checks) - len(blockers) - len(doubts)
    return {
        "status": _STATUSES.get(worst.outcome, "warning" if doubts else "passed"),
        "summary": worst.summary if len(checks) == 1 else f"{clear:,} of {count(len(checks), 'check')} passed.",
        "blockers": list(dict.fromkeys(blockers)),
        "warnings": [check.summary for check in doubts],
    }


def _quarantine(checks: Sequence[Check], backlog: Backlog | StateError) -> dict[str, Any]:
    """The rows that are still open, from this batch and from earlier ones."""
    if isinstance(backlog, StateError):
        return {"status": "error", "summary": f"The quarantine cannot be read: {backlog}"}
    held = {"status": "passed", "summary": f"{count(backlog.open, 'row is', 'rows are')} held in quarantine."}
    ratio, age = float(exact(backlog.ratio) / 100), backlog.oldest_hours or 0
    exceptions = {"count": backlog.open, "ratio": ratio, "max_age_hours": age}
    return (_result(checks, "The batch's rows could not be weighed.") if checks else held) | {"exceptions": exceptions}
