"""Runs each failed check's diagnosis, within a time budget, and lets no failure of one go further than a note."""

import importlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from msgspec.structs import replace

from reportgen.checks import freshness
from reportgen.checks.subject import Period, Subject
from reportgen.errors import CannotCheck
from reportgen.model import Cause, Check, Fact, Outcome
from reportgen.sources.engine import OutOfTime, Session

MOST_SECONDS = 120.0

# By kind of check: the module whose `causes` diagnoses it, and what to say if that finds nothing.
DIAGNOSES = {
    "volume": ("volume", "No segment or stretch of hours was found that accounts for the change."),
    "uniqueness": ("repeats", ""),
    "nulls": ("schema", ""),
    "reconciliation": ("reconciliation", "No cause was found. With a `key` or `by`, rows or groups can be compared."),
}


def with_causes(subject: Subject, checks: Sequence[Check]) -> tuple[Check, ...]:
    with budget(subject):
        return tuple(_diagnosed(subject, check) for check in checks)


def period_of(subject: Subject, day: date) -> Period:
    """The rows that the report judged for this day."""
    judged = freshness.arrival(subject, may_be_empty=False).period if subject.pipeline.hourly else None
    return judged if judged and judged.day == day else Period(day, subject.as_of.date())


def session_of(subject: Subject) -> Session:
    table = subject.probe.batch[1] if subject.probe.batch else subject.probe.table
    assert table
    return table.reader.session


@contextmanager
def budget(subject: Subject) -> Iterator[None]:
    """Allows half of the time that the pipeline has left, so that what follows is not starved."""
    session, now = session_of(subject), time.monotonic()
    deadline = session.deadline
    session.deadline = min(deadline, now + min(MOST_SECONDS, (deadline - now) / 2))
    try:
        yield
    finally:
        session.deadline = deadline


def _diagnosed(subject: Subject, check: Check) -> Check:
    if check.kind not in DIAGNOSES or check.found not in (Outcome.WARN, Outcome.STOP) or not check.day:
        return check
    if check.slice or not subject.probe.row_count(check.day):
        return check
    module, note = DIAGNOSES[check.kind]
    found: list[Cause] = []
    try:
        diagnosis = importlib.import_module(f"reportgen.diagnose.{module}")
        for cause in diagnosis.causes(subject, period_of(subject, check.day), check):
            found.append(cause)  # one at a time, so that a later failure loses none
        note = "" if found or check.causes else note
    except OutOfTime:
        note = "It ran out of time before it could finish."
    except CannotCheck as error:
        note = f"It could not finish: {subject.failure(check.kind, check.day, error).summary.partition(': ')[2]}"
    except Exception as error:  # a fault in an explanation must not cost the report; its message may quote data
        note = f"It could not finish, through a fault in reportgen ({type(error).__name__})."
    facts = [cause.fact for cause in found] + ([Fact("Diagnosis", note)] if note else [])
    return replace(check, causes=(*found, *check.causes), evidence=(*facts, *check.evidence))
