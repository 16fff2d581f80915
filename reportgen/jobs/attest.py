"""Has the gate write its decision as the three artifacts that the evidence gate requires."""

from collections.abc import Callable
from pathlib import Path

from reportgen.config.project import Project
from reportgen.errors import StateError, UsageError
from reportgen.evidence import batch
from reportgen.evidence.scorecard import Route
from reportgen.jobs.backlog import Ledger
from reportgen.model import Backlog
from reportgen.state.receipts import Receipt


def writer(project: Project, folder: Path | None, route: str | None) -> Callable[[Receipt], None]:
    """Made before the gate runs, so that a bad folder or route is refused before anything is published."""
    if folder is None:
        raise UsageError("a route is only for the artifacts; say which folder they go to")
    named = Route.parse(route) if route else None
    folder.mkdir(parents=True, exist_ok=True)
    return lambda receipt: batch.write(receipt, _backlog(project, receipt), folder, named)


def _backlog(project: Project, receipt: Receipt) -> Backlog | StateError:
    try:
        return Ledger(project, receipt.pipeline, receipt.time).backlog(receipt.day)
    except StateError as error:
        return error
