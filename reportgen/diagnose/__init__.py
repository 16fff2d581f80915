"""Why a check failed. Nothing here judges, and only this file is loaded on a day with nothing to tell."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from reportgen.checks.subject import Subject
from reportgen.errors import ReportgenError
from reportgen.measure.columns import types
from reportgen.model import Check, Outcome


def diagnose(subject: Subject, checks: Sequence[Check]) -> tuple[Check, ...]:
    """The same checks and outcomes, with whatever causes can be measured for those that failed, waived or not."""
    if not any(check.found in (Outcome.WARN, Outcome.STOP) for check in checks):
        return tuple(checks)
    from reportgen.diagnose.causes import with_causes

    return with_causes(subject, checks)


def schema_remarks(subject: Subject, day: date | None) -> tuple[str, ...]:
    """How the day's columns differ from those of the day before it."""
    with suppress(ReportgenError):
        if day and (earlier := next(subject.days_before(day), None)):
            before, now = columns_on(subject, earlier), types(subject.probe, day)
            if before and now and before != now and not any(map(subject.looks_headerless, (day, earlier))):
                from reportgen.diagnose.schema import remarks

                return remarks(subject, earlier, day, before)
    return ()


def columns_on(subject: Subject, day: date) -> dict[str, str]:
    """As they were when the day was judged: a table that is altered, or a file that is rewritten, forgets that."""
    record = subject.past.get(day)
    return (record.types if record else {}) or types(subject.probe, day)
