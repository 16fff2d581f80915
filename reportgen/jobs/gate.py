"""The gate: check one batch before anyone can read it, and publish it whole or not at all."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import nullcontext
from datetime import date
from pathlib import Path

from reportgen import atomic
from reportgen.errors import CannotCheck, UsageError
from reportgen.jobs import destination
from reportgen.jobs.candidate import judge_file
from reportgen.jobs.request import Gated, Request
from reportgen.jobs.subjects import Sources, reading
from reportgen.sources.engine import Engine
from reportgen.state.history import History
from reportgen.state.receipts import Receipt


def gate_file(request: Request, candidate: Path, publish_to: Path | None = None, label: str | None = None) -> Gated:
    """Raises UsageError, with nothing written, where publishing would lose data."""
    project, cleaning = request.project, None
    require_file(candidate, "" if candidate.exists() else "; for a table, add --table")
    if publish_to:
        destination.require_fit(candidate, publish_to, project.pipeline(request.pipeline))
        destination.require_not_anothers(publish_to, project, request.pipeline)
    with (
        destination.turn(project, request.pipeline) if publish_to else nullcontext(),
        Engine(project.folder, project.config.memory_limit) as engine,
        History(project.state) as history,
    ):
        # A private copy, so that the bytes that are checked are the bytes that are published.
        copy = Path(shutil.copyfile(candidate, engine.scratch_file("".join(candidate.suffixes[-2:]))))
        if rules := project.pipeline(request.pipeline).rules:
            from reportgen.jobs.cleaning import Cleaning

            # With nowhere to publish, the caller will use the candidate itself, so it is judged as it stands.
            cleaning = Cleaning(request, copy, may_change=rules if publish_to else ())
        judged = judge_file(request, engine, history, copy, candidate, publish_to, cleaning)
        checked, record = (cleaning.path, cleaning.file) if cleaning else (copy, request.file)
        with copy.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        target = destination.shown(publish_to, project.folder) if publish_to else None
        receipt = request.receipt(judged, label or destination.shown(candidate, project.folder), sha256, target)
        if publish_to and receipt.decision != "stopped":
            _publish(request, engine, checked, publish_to, receipt, record)
            return Gated(receipt)
        if publish_to:
            _require_replaceable(request, engine, publish_to, judged.day)
        return record(receipt)


def require_file(candidate: Path, hint: str = "") -> None:
    if not candidate.is_file():
        raise UsageError(f"the candidate {candidate} is not a file{hint}")


def _publish(
    request: Request,
    engine: Engine,
    checked: Path,
    publish_to: Path,
    receipt: Receipt,
    record: Callable[[Receipt], Gated],
) -> None:
    """The receipt goes first: one whose batch never landed shows as stale, where the reverse would hide an override."""
    with destination.lock(request.project, publish_to):
        _require_replaceable(request, engine, publish_to, receipt.day, checked)
        with atomic.replacing(publish_to) as draft, checked.open("rb") as source:
            shutil.copyfileobj(source, draft)
            draft.flush()
            record(receipt)


def _require_replaceable(request: Request, engine: Engine, path: Path, day: date, batch: Path | None = None) -> None:
    """`batch` is given if it is about to be published. A stopped one gets its receipt, whatever it lacks."""

    def look(sources: Sources) -> None:
        destination.require_only_day(sources, path, day)
        if batch:
            destination.require_nothing_else(sources, batch, path)

    try:
        reading(request.project, request.pipeline, engine, look, cached=False)
    except CannotCheck as error:
        raise UsageError(f"{path} is not replaced, since it cannot be told which days it holds: {error}") from error
