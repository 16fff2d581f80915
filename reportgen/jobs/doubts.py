"""A batch against what is already published: whether it stands in for what it replaces, and is not a copy."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from reportgen.checks.subject import Subject
from reportgen.errors import CannotCheck
from reportgen.jobs.landing import Landing
from reportgen.measure.metrics import Newest
from reportgen.measure.probe import Probe
from reportgen.model import Check, Outcome
from reportgen.sources.engine import OutOfTime
from reportgen.sources.table import Table
from reportgen.words import clock, count, listed

KIND = "batch"


def judge(subject: Subject, batch: Table, landing: Landing, day: date) -> list[Check]:
    ours, checks = Probe(None, (day, batch)), list[Check]()
    if replaced := landing.replaced:
        theirs = Probe(replaced) if replaced.day else Probe(None, (day, replaced))
        theirs.hour_column = subject.probe.hour_column
        try:
            checks += _losses(subject, ours, theirs, day)
        except OutOfTime:
            raise
        except CannotCheck:  # what cannot be read may be mended by replacing it
            pass
    if ours.row_count(day) and landing.target and not subject.pipeline.may_repeat:
        with suppress(CannotCheck):
            checks += _copies(subject, batch, landing, day)
    return checks


def _losses(subject: Subject, ours: Probe, theirs: Probe, day: date) -> Iterator[Check]:
    """Each may be meant, so it is a stop, which an override passes."""
    pipeline, rows = subject.pipeline, theirs.row_count(day)
    if not rows:
        return
    if not ours.row_count(day):
        summary = f"The batch has no rows, and would replace {count(rows, 'published row')}."
        yield subject.check(KIND, day, Outcome.STOP, summary, value=rows, unit="rows", brief="would empty the day")
    elif pipeline.snapshot and pipeline.freshness and pipeline.freshness.column:
        newest = Newest(pipeline.freshness.column)
        new, old = ours.value(newest, day).newest, theirs.value(Newest(newest.column, subject.as_of), day).newest
        if new and old and new.timestamp() < old.timestamp():
            new_at, old_at = (clock(each.astimezone(subject.as_of.tzinfo), subject.as_of.date()) for each in (new, old))
            summary = f"The batch's newest {newest.column} is {new_at}, before the published snapshot's {old_at}."
            yield subject.check(KIND, day, Outcome.STOP, summary, brief="older snapshot")
    # A reload may stamp its rows anew, so hours by a load stamp count only where rows go too.
    elif pipeline.hourly and not pipeline.snapshot and (theirs.hours_by == pipeline.day or ours.row_count(day) < rows):
        before, after = (probe.rows_by_hour([day])[day] for probe in (theirs, subject.probe))
        if lost := [f"{hour:02}:00" for hour in range(24) if before[hour] and not after[hour]]:
            summary = f"The batch would replace published rows for the {'hours' if lost[1:] else 'hour'} from "
            summary += f"{listed(lost, 4)}, for which it has none."
            yield subject.check(KIND, day, Outcome.STOP, summary, brief=f"{count(len(lost), 'hour')} lost")


def _copies(subject: Subject, batch: Table, landing: Landing, day: date) -> Iterator[Check]:
    (ours,), published = batch.parts, subject.probe.table
    for part in landing.beside:
        if (part.size, part.keys) == (ours.size, ours.keys) and batch.same_bytes(part, ours):
            summary = f"The batch is a copy of {part.name}, which is already published."
            yield subject.check(KIND, day, Outcome.STOP, summary, brief="already published")
            return
    before = subject.schedule.step(day, -1)
    for part in published.census(before).files.get(before, ()) if published else ():
        if part.size == ours.size and batch.same_bytes(part, ours):  # as the report will say
            summary = f"The batch is a copy of the day before's {part.name}."
            check = subject.check("coverage", day, Outcome.WARN, summary, brief="repeated file")
            yield subject.allowances.waived(check, subject.as_of.date())
            return
