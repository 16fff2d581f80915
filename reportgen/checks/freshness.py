"""Freshness: has the expected day arrived, and if not, which day are people looking at?"""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from reportgen.checks import batch
from reportgen.checks.subject import Period, Subject
from reportgen.config.settings import Pipeline
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Newest
from reportgen.model import Check, Outcome
from reportgen.schedule import DAY
from reportgen.sources.engine import OutOfTime
from reportgen.words import clock, count, duration

KIND = "freshness"
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Arrival:
    expected: date
    arrived: bool
    period: Period | None  # what readers see, and so what is judged; None if there is nothing
    check: Check | None = None  # None where freshness is off
    at: datetime | None = None
    empty: bool = False  # a day with no rows, which `max_empty_days` allows
    behind: int = 0  # scheduled days


def arrival(subject: Subject, may_be_empty: bool) -> Arrival:
    """`may_be_empty` is false where a receipt says, or might say, that the gate stopped the day."""
    pipeline, expected = subject.pipeline, subject.schedule.expected(subject.as_of)
    if subject.probe.batch:
        found = _of_snapshot(subject, expected, subject.probe.batch[0])
    elif pipeline.hourly:
        found = _of_hours(subject, expected)
    else:
        found = _of_day(subject, expected, may_be_empty)
    if pipeline.freshness is None and found.period:
        return replace(found, arrived=True, check=None)
    if found.period and not found.arrived:
        behind = subject.schedule.days_behind(found.period.day, expected) - pipeline.max_empty_days
        found = replace(found, behind=behind)
    return replace(found, check=found.check and subject.allowances.waived(found.check, subject.as_of.date()))


def describe(pipeline: Pipeline) -> str:
    assert pipeline.freshness
    if pipeline.hourly:
        return f"the newest row is at most {duration(pipeline.freshness.max_age)} old"
    return "the expected day has arrived by the time that it is due"


def is_allowed_empty(subject: Subject, day: date, until: date) -> bool:
    """Whether the day is in a run of empty days, up to `until`, that `max_empty_days` allows."""
    most, schedule, rows = subject.pipeline.max_empty_days, subject.schedule, subject.probe.row_count
    if not most or rows(day):
        return False
    length, earlier, later = 1, day, day
    while length <= most and not rows(earlier := schedule.step(earlier, -1)):
        length += 1
    while length <= most and (later := schedule.step(later, 1)) <= until and not rows(later):
        length += 1
    return length <= most and not _ledger_has(subject, day)


def _ledger_has(subject: Subject, day: date) -> bool:
    """A day that the system of record has a figure for is missing, not empty."""
    if not (settings := subject.pipeline.reconciliation) or not settings.against.day:
        return False
    from reportgen.checks.reconciliation import Sides

    return bool(Sides(subject, Period(day, day)).their_figures([day]).get(day))


def snapshot_time(subject: Subject) -> datetime:
    """When the snapshot was taken: its newest stamp, or else when its file was written."""
    assert subject.probe.batch
    (day, table), column = subject.probe.batch, _column(subject)
    if column and subject.probe.row_count(day):
        batch.measure(subject, [Period(day, day)], [Newest(column)])
        # A stamp that is still in the future is a bad value, not the time of a later snapshot.
        if newest := _newest(subject, column, day, max(subject.as_of, datetime.now(UTC), key=datetime.timestamp)):
            return newest
        raise CannotCheck(f"every {column} is in the future")
    if not (modified := max(part.modified for part in table.parts)):
        raise CannotCheck("a table with no `day` needs a freshness `column` to tell its age")
    return datetime.fromtimestamp(modified, subject.as_of.tzinfo)


def _column(subject: Subject) -> str | None:
    return subject.pipeline.freshness.column if subject.pipeline.freshness else None


def _newest(subject: Subject, column: str, day: date, not_after: datetime) -> datetime | None:
    """None if every stamp is later."""
    stamps = subject.probe.value(Newest(column), day)
    if stamps.newest is None:
        example = f", such as {subject.shown(column, stamps.example)}; set `date_format` on the source"
        raise CannotCheck(f"{column} holds no times{example}" if stamps.unreadable else f"every {column} is empty")
    if stamps.newest.timestamp() > not_after.timestamp():
        stamps = subject.probe.value(Newest(column, not_after), day)
    return stamps.newest and stamps.newest.astimezone(subject.as_of.tzinfo)


def _of_day(subject: Subject, expected: date, may_be_empty: bool) -> Arrival:
    today = subject.as_of.date()
    period = Period(expected, today)
    if may_be_empty and is_allowed_empty(subject, expected, expected):
        summary = (
            f"{expected} has no rows, which is allowed for {count(subject.pipeline.max_empty_days, 'day')} running."
        )
        check = subject.check(KIND, expected, Outcome.PASS, summary, brief="empty, as allowed")
        return Arrival(expected, True, period, check, empty=True)
    try:
        arrived, at = _has_arrived(subject, period)
    except OutOfTime:
        raise
    except CannotCheck as error:
        return Arrival(expected, True, period, subject.failure(KIND, expected, error))
    if arrived:
        return Arrival(expected, True, period, _on_arrival(subject, expected, at), at)
    held = _last_published(subject, expected)
    return Arrival(expected, False, Period(held, today) if held else None, _not_arrived(subject, expected, held))


def _has_arrived(subject: Subject, period: Period) -> tuple[bool, datetime | None]:
    probe, column, day = subject.probe, _column(subject), period.day
    if not probe.row_count(day) or not column:
        return bool(probe.row_count(day) or day in probe.census(day).files), None
    batch.measure(subject, [period], [Newest(column)])
    at = _newest(subject, column, day, subject.as_of)
    return at is not None, at


def _last_published(subject: Subject, before: date) -> date | None:
    table, day, unscheduled = subject.probe.table, before, None
    while table and (earlier := table.latest_before(day)):
        day = earlier
        unreadable = table.census(day).unreadable
        if since := [named for named in unreadable if day <= named < before]:
            raise unreadable[max(since)]
        try:
            arrived = _has_arrived(subject, Period(day, day))[0]
        except OutOfTime:
            raise
        except CannotCheck:
            arrived = True
        if arrived and not is_allowed_empty(subject, day, day):
            if subject.schedule.runs_on(day):
                return day
            unscheduled = unscheduled or day
    return unscheduled


def _on_arrival(subject: Subject, day: date, at: datetime | None) -> Check:
    due, today = subject.schedule.due, subject.as_of.date()
    if at is None:
        return subject.check(KIND, day, Outcome.PASS, f"The data for {day} has arrived.", brief="arrived")
    summary, brief = f"The data for {day} arrived at {clock(at, today)}", clock(at, today)
    late = at.timestamp() - datetime.combine(subject.schedule.run_date(day), due, at.tzinfo).timestamp() if due else 0
    if late > 0:
        summary += f", {duration(timedelta(seconds=late))} after it was due at {due:%H:%M}."
        return subject.check(KIND, day, Outcome.WATCH, summary, brief=f"{brief}, late")
    return subject.check(KIND, day, Outcome.PASS, f"{summary}.", brief=brief)


def _not_arrived(subject: Subject, expected: date, held: date | None) -> Check:
    due = subject.schedule.due
    when = due and clock(datetime.combine(subject.schedule.run_date(expected), due), subject.as_of.date())
    summary = f"The data for {expected}{f', due at {when},' if when else ''} has not arrived; "
    summary += f"the latest is for {held}." if held else "the source holds no earlier rows either."
    return subject.check(KIND, expected, Outcome.WARN, summary, brief="not arrived")


def _by_age(subject: Subject, expected: date, newest: datetime | None, period: Period | None) -> Arrival:
    if newest is None:
        return Arrival(expected, False, None, _not_arrived(subject, expected, None))
    most = subject.pipeline.freshness.max_age if subject.pipeline.freshness else timedelta.max
    age, when = timedelta(seconds=subject.as_of.timestamp() - newest.timestamp()), clock(newest, subject.as_of.date())
    summary = f"The newest data is from {when}"
    if age <= most:
        check = subject.check(KIND, expected, Outcome.PASS, f"{summary}.", brief=when)
    else:
        summary += f", {duration(age)} ago; the limit is {duration(most)}."
        check = subject.check(KIND, expected, Outcome.WARN, summary, brief=f"nothing since {when}")
    return Arrival(expected, age <= most, period, check, newest)


def _of_hours(subject: Subject, expected: date) -> Arrival:
    """The day so far ends at the last whole hour, or with the newest rows if they are from before that."""
    now, probe = subject.as_of, subject.probe
    event = _newest_of_all(subject, probe.hours_by) if probe.census(expected).rows or probe.hour_column else None
    column = _column(subject)
    try:
        newest = _newest_of_all(subject, column) if column and column != probe.hour_column else event
        found = _by_age(subject, expected, newest, None)
    except OutOfTime:
        raise
    except CannotCheck as error:
        found = Arrival(expected, True, None, subject.failure(KIND, expected, error))
    if event is None:
        return _by_age(subject, expected, None, None)
    end = now.replace(tzinfo=None)
    if not found.arrived:
        end = event.replace(tzinfo=None)
    elif _by_age(subject, expected, event, None).arrived:  # a load that is not yet late is not missing
        end = min(end, event.replace(tzinfo=None) + HOUR)
    period = Period(end.date(), now.date(), end.hour) if end.hour else Period(end.date() - DAY, now.date())
    if not found.arrived and not probe.row_count(period.day):
        period = Period(end.date(), now.date(), end.hour + 1)
    return replace(found, period=period)


def _newest_of_all(subject: Subject, column: str) -> datetime | None:
    table, day = subject.probe.table, subject.as_of.date() + DAY
    while table and (earlier := table.latest_before(day)):
        day = earlier
        if subject.probe.row_count(day) and (newest := _newest(subject, column, day, subject.as_of)):
            return newest
    return None


def _of_snapshot(subject: Subject, expected: date, day: date) -> Arrival:
    period = Period(day, subject.as_of.date())
    if not subject.probe.row_count(day):
        summary = "The snapshot has no rows."
        return Arrival(expected, False, None, subject.check(KIND, expected, Outcome.WARN, summary, brief="no rows"))
    if subject.pipeline.freshness is None:
        return Arrival(expected, True, period)
    try:
        taken = snapshot_time(subject)
        if taken.timestamp() > subject.as_of.timestamp():
            raise CannotCheck(
                f"the snapshot is from {taken:%H:%M on %Y-%m-%d}, and cannot be checked as of an earlier time"
            )
    except OutOfTime:
        raise
    except CannotCheck as error:
        return Arrival(expected, True, period, subject.failure(KIND, expected, error))
    if subject.pipeline.hourly:
        return _by_age(subject, expected, taken, period)
    if day >= expected:
        return Arrival(expected, True, period, _on_arrival(subject, day, taken), taken)
    return Arrival(expected, False, period, _not_arrived(subject, expected, day))
