"""Runs each failed check's diagnosis, within a time budget, and lets no failure of one go further than a note."""

import importlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.checks import freshness
from reportgen.checks.subject import Period, Subject
from reportgen.errors import CannotCheck
from reportgen.model import Cause, Check, Fact, Outcome
from reportgen.sources.engine import OutOfTime, Session

MOST_SECONDS = 120.0

# By kind of check, the module whose `causes` diagnoses it. That may also yield a sentence on what it searched in vain.
DIAGNOSES = {"volume": "volume", "uniqueness": "repeats", "nulls": "schema", "reconciliation": "reconciliation"}


class Diagnosis(NamedTuple):
    causes: Sequence[Cause] = ()
    searched: Sequence[str] = ()
    fault: str = ""


def with_causes(subject: Subject, checks: Sequence[Check]) -> tuple[Check, ...]:
    with budget(subject):
        found = [(check, _diagnosis(subject, check)) for check in checks]
    # Beside a cause that may well explain it too, it is only noise that a check has none of its own.
    explained = {check.day for check, each in found if (each.causes or check.causes) and check.kind != "nulls"}
    return tuple(_told(check, each, check.day in explained) for check, each in found)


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


def _diagnosis(subject: Subject, check: Check) -> Diagnosis:
    if check.kind not in DIAGNOSES or check.found not in (Outcome.WARN, Outcome.STOP) or not check.day:
        return Diagnosis()
    if check.slice or not subject.probe.row_count(check.day):
        return Diagnosis()
    found: list[Cause | str] = []
    fault = ""
    try:
        module = importlib.import_module(f"reportgen.diagnose.{DIAGNOSES[check.kind]}")
        for each in module.causes(subject, period_of(subject, check.day), check):
            found.append(each)  # one at a time, so that a later failure loses none
    except OutOfTime:
        fault = "It ran out of time before it could finish."
    except CannotCheck as error:
        fault = f"It could not finish: {subject.failure(check.kind, check.day, error).summary.partition(': ')[2]}"
    except Exception as error:  # a fault in an explanation must not cost the report; its message may quote data
        fault = f"It could not finish, through a fault in reportgen ({type(error).__name__})."
    return Diagnosis([c for c in found if isinstance(c, Cause)], [s for s in found if isinstance(s, str)], fault)


def _told(check: Check, found: Diagnosis, explained: bool) -> Check:
    notes = filter(None, [*(() if explained else found.searched), found.fault])
    facts = [*(cause.fact for cause in found.causes), *(Fact("Diagnosis", note) for note in notes)]
    return replace(check, causes=(*found.causes, *check.causes), evidence=(*facts, *check.evidence)) if facts else check
