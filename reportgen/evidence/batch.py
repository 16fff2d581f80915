"""The three standard artifacts, written from a decision of reportgen's own gate."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from reportgen import atomic
from reportgen.errors import UsageError
from reportgen.evidence.fields import exact
from reportgen.evidence.scorecard import STANDARD, Route
from reportgen.model import Check, Outcome
from reportgen.state.receipts import Receipt
from reportgen.words import count

SCHEMA = "reportgen.evidence.v1"
CONTRACT, QUARANTINE, RECONCILIATION = STANDARD
_STATUSES = {Outcome.STOP: "failed", Outcome.ERROR: "error", Outcome.WARN: "warning"}


def writer(folder: Path | None, route: str | None) -> Callable[[Receipt], None]:
    """Made before the gate runs, so that a bad folder or route is refused before anything is published."""
    if folder is None:
        raise UsageError("a route is only for the artifacts; say which folder they go to")
    named = Route.parse(route) if route else None
    folder.mkdir(parents=True, exist_ok=True)
    return partial(_write, folder, named)


def _write(folder: Path, route: Route | None, receipt: Receipt) -> None:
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
        QUARANTINE: _quarantine(checks[QUARANTINE], receipt),
        RECONCILIATION: _result(checks[RECONCILIATION], "The batch was not set against a system of record."),
    }
    for name, result in results.items():
        atomic.write(folder / f"{name}.json", json.dumps(msgspec.to_builtins(about | result), indent=1) + "\n")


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


def _quarantine(checks: Sequence[Check], receipt: Receipt) -> dict[str, Any]:
    """The rows that are still open, from this batch and from earlier ones."""
    if not checks:
        if any(check.outcome == Outcome.ERROR for check in receipt.checks):
            return {"status": "error", "summary": "The batch could not be checked, so no row was weighed."}
        return {"status": "passed", "summary": "No row is held back.", "exceptions": {"count": 0}}
    result = _result(checks, "The quarantine could not be judged.")
    if backlog := next((check.backlog for check in checks if check.backlog), None):
        ratio, age = float(exact(backlog.ratio) / 100), backlog.oldest_hours or 0
        result["exceptions"] = {"count": backlog.open, "ratio": ratio, "max_age_hours": age}
    return result
