"""What history keeps of a day."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from msgspec.structs import replace

from reportgen.checks.subject import Period, Subject
from reportgen.errors import CannotCheck
from reportgen.measure.columns import types
from reportgen.measure.metrics import Missing, RowCount, Total
from reportgen.model import Check, Outcome
from reportgen.sources.layout import fold
from reportgen.state.past import DayRecord, fault_key


def signatures(subject: Subject, days: Sequence[date]) -> dict[date, str]:
    """A day needs judging again when its own data changes, and when the ledger's figure for it does."""
    known: dict[date, str] = subject.past.memo(("signature", subject.probe))
    known.update(_signatures(subject, [day for day in days if day not in known]))
    return {day: known[day] for day in days}


def _signatures(subject: Subject, days: Sequence[date]) -> dict[date, str]:
    settings, theirs = subject.pipeline.reconciliation, {}
    if days and settings and settings.against.day:
        from reportgen.checks.reconciliation import Sides

        with suppress(CannotCheck):
            theirs = Sides(subject, Period(max(days), max(days))).their_figures(days)
    return {day: f"{subject.probe.fingerprint(day)} {theirs.get(day, '')}" for day in days}


def counted(subject: Subject, day: date) -> DayRecord:
    """Enough for the day to serve in a baseline once the source has let it go."""
    volume, probe, totals = subject.pipeline.volume, subject.probe, {}
    hours: Sequence[int] = ()
    with suppress(CannotCheck):
        if volume and volume.sum:
            totals[fold(volume.sum)] = str(probe.value(Total(volume.sum), day) or 0)
        if subject.pipeline.hourly and not subject.pipeline.snapshot:
            hours = probe.rows_by_hour([day]).get(day, ())
    return DayRecord(day=day, rows=probe.row_count(day), totals=totals, hours=tuple(hours))


def judged(subject: Subject, period: Period, checks: Sequence[Check], signature: str) -> DayRecord:
    day, probe, start = period.day, subject.probe, subject.allowances.start(period.day)
    own, present = [check for check in checks if check.day == day], probe.columns(day)
    faults = {
        fault_key(c.kind, c.rule.name if c.rule else c.column): c.found
        for c in own
        if c.found in (Outcome.WARN, Outcome.STOP)
    }
    measured = [c.column for c in own if c.kind == "nulls" and c.column and c.value is not None]
    record = counted(subject, day) if period.cut is None else DayRecord(day=day, rows=probe.row_count(day))
    return replace(
        record,
        rows=probe.value(RowCount(), day, period.cut) if measured else record.rows,
        signature=signature,
        partial=period.cut is not None or any(check.outcome == Outcome.ERROR for check in own),
        stopped=any(check.outcome == Outcome.STOP for check in own),
        faults=faults,
        types=types(probe, day),
        baseline_from=None if start == date.min else start,
        missing={name: probe.value(Missing(name), day, period.cut) for name in measured if fold(name) in present},
    )
