"""Checks one pipeline as its readers find it."""

import dataclasses
from collections.abc import Iterator
from datetime import date, datetime

from msgspec.structs import replace

from reportgen.checks import batch, coverage, freshness, records
from reportgen.checks.baseline import Volumes
from reportgen.checks.subject import Period, Subject, failure
from reportgen.config.settings import Pipeline
from reportgen.errors import CannotCheck, ReportgenError
from reportgen.model import Check, Outcome
from reportgen.report import stops
from reportgen.schedule import DAY, Schedule
from reportgen.sources.layout import fold
from reportgen.state.past import DayRecord
from reportgen.state.receipts import Receipt
from reportgen.verdict import Assessment
from reportgen.words import count, listed, nearest, quoted


def assess(subject: Subject, may_be_empty: bool = True, explain: bool = True) -> Assessment:
    """Raises CannotCheck if the source as a whole cannot be read. Without `explain` it gathers no evidence."""
    _require_readable(subject, subject.schedule.expected(subject.as_of))
    arrival = freshness.arrival(subject, may_be_empty)
    checks, period = (
        [arrival.check] if arrival.check else [],
        arrival.period and arrival.period._replace(explain=explain),
    )
    kept: list[DayRecord] = []
    if period:
        _require_readable(subject, period.day)
        batch.measure(subject, [period])
        if not subject.pipeline.snapshot:
            covered, kept = _coverage(subject, period)
            checks.append(covered)
        judged = _empty_day(subject, period.day) if arrival.empty else batch.judge(subject, period)
        # A snapshot of unknown age, or from after the report, must not be taken for this day's.
        if not (subject.pipeline.snapshot and arrival.check and arrival.check.outcome == Outcome.ERROR):
            kept = [*_unrecorded(subject, period.day), *kept, _record(subject, period, judged)]
        checks += judged
    return Assessment(
        checks=tuple(checks),
        expected_day=arrival.expected,
        arrived=arrival.arrived,
        data_as_of=period.day if period else None,
        arrived_at=arrival.at,
        behind=arrival.behind,
        runs=_runs(subject, arrival),
        remarks=(*_future_rows(subject), *_absent_sensitive(subject, period)) if explain else (),
        records=tuple(kept),
    )


def unverified(name: str, pipeline: Pipeline, as_of: datetime, error: ReportgenError) -> Assessment:
    expected = Schedule(pipeline).expected(as_of)
    kinds = [freshness.KIND] if pipeline.freshness else []
    kinds += [*([] if pipeline.snapshot else [coverage.KIND]), *batch.kinds_on(pipeline)]
    checks = (failure(name, pipeline, kind, expected, error) for kind in kinds or [freshness.KIND])
    return Assessment(checks=tuple(checks), expected_day=expected)


def is_stopped(receipts: list[Receipt], day: date) -> bool:
    """Whether the gate's latest decision on that day was to stop it."""
    return next((receipt.decision for receipt in reversed(receipts) if receipt.day == day), None) == "stopped"


def with_receipts(found: Assessment, receipts: list[Receipt], since: datetime, today: date) -> Assessment:
    """Adds what the gate decided. `since` is the time of the previous report."""
    if not receipts:
        return found
    told = stops.told(receipts, found.expected_day, since, today)
    runs = found.runs + sum(not stop.overridden and stop.day == found.expected_day for stop in told)
    return dataclasses.replace(found, stops=told, refused=is_stopped(receipts, found.expected_day), runs=runs)


def _require_readable(subject: Subject, day: date) -> None:
    census, column = subject.probe.census(day), subject.pipeline.day
    if unreadable := census.unreadable.get(day):
        raise unreadable
    if census.undated and not census.rows and subject.probe.table and not subject.probe.table.latest_before(day):
        if not isinstance(column, str):
            raise CannotCheck(f"no file's name fits the `filename` pattern: {listed(census.undated_examples)}")
        examples = listed(subject.shown(column, example) for example in census.undated_examples)
        raise CannotCheck(f"no value of {column} reads as a date ({examples}); set `date_format` on the source")


def _empty_day(subject: Subject, day: date) -> list[Check]:
    summary, kinds = "The day has no rows, as is allowed.", batch.kinds_on(subject.pipeline)
    return [
        subject.check(kind, day, Outcome.PASS, summary, value=0 if kind == "volume" else None, brief="no rows")
        for kind in kinds
    ]


def _coverage(subject: Subject, period: Period) -> tuple[Check, list[DayRecord]]:
    try:
        return coverage.judge(subject, period)
    except CannotCheck as error:
        return subject.failure(coverage.KIND, period.day, error), []


def _record(subject: Subject, period: Period, checks: list[Check]) -> DayRecord:
    record = records.judged(subject, period, checks, records.signatures(subject, [period.day])[period.day])
    return replace(record, undated=subject.probe.census(period.day).undated)


def _unrecorded(subject: Subject, day: date) -> list[DayRecord]:
    """Baselines must outlast a source that keeps only its last few days."""
    recent = (day - DAY * back for back in range(1, coverage.BASELINE_REACH + 1))
    days = [earlier for earlier in recent if subject.probe.row_count(earlier) and not subject.past.get(earlier)]
    if days and not subject.pipeline.snapshot:
        Volumes(subject).prepare(days)
        if subject.pipeline.hourly:
            subject.probe.rows_by_hour(days)
    probe, week = subject.probe, sorted(each for each in days if (day - each).days < coverage.DAYS)
    # A file that holds other days too changes with every load, which says nothing of this one.
    own = (each for each in week if each in probe.census(each).files or (probe.table and probe.table.fingerprint(each)))
    watched = {each: probe.fingerprint(each) for each in own}
    return [replace(records.counted(subject, earlier), fingerprint=watched.get(earlier)) for earlier in days]


def _runs(subject: Subject, arrival: freshness.Arrival) -> int:
    """The loads that the data itself shows: the day's, or one for each hour with rows."""
    day = arrival.expected
    if not subject.pipeline.hourly or subject.pipeline.snapshot or not arrival.period:
        return int(arrival.arrived and not arrival.empty)
    hours = subject.probe.rows_by_hour([day]).get(day, [])
    return sum(map(bool, hours[: subject.as_of.hour + 1] if day == subject.as_of.date() else hours))


def _absent_sensitive(subject: Subject, period: Period | None) -> Iterator[str]:
    if period and (columns := subject.probe.columns(period.day)) and not subject.looks_headerless(period.day):
        for name in subject.own_sensitive:
            if fold(name) not in columns:
                absent = f"There is no sensitive column {quoted(name)}{nearest(name, columns.values())}"
                yield f"{absent}. Any column that could stand for it is hidden."


def _future_rows(subject: Subject) -> Iterator[str]:
    today = subject.as_of.date()
    future = {day: rows for day, rows in subject.probe.census(today).rows.items() if day > today}
    if future:
        rows = count(sum(future.values()), "row is", "rows are")
        yield f"{rows} dated after {today} (up to {max(future)}) and not counted."
