"""Can today's numbers be relied on? Each name is imported when it is first used, so that the command starts quickly."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reportgen.api import BatchStopped, Undelivered, checks_frame, gate, history_frame, run
    from reportgen.errors import ConfigError, ReportgenError
    from reportgen.evidence.scorecard import Scorecard
    from reportgen.jobs.evidence import evaluate_evidence
    from reportgen.model import Outcome, Reliance, Report, Status
    from reportgen.state.receipts import Receipt

__all__ = [
    "BatchStopped",
    "ConfigError",
    "Outcome",
    "Receipt",
    "Reliance",
    "Report",
    "ReportgenError",
    "Scorecard",
    "Status",
    "Undelivered",
    "checks_frame",
    "evaluate_evidence",
    "gate",
    "history_frame",
    "run",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        for module in ("errors", "model", "state.receipts", "api", "jobs.evidence"):
            if found := getattr(importlib.import_module(f"reportgen.{module}"), name, None):
                return found
    raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
