"""Judges a batch that is not yet published, with its pipeline's own checks and baselines."""

import dataclasses
from collections.abc import Callable
from datetime import date, timedelta
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from reportgen.checks import batch
from reportgen.checks.freshness import is_allowed_empty
from reportgen.checks.subject import Period, Subject, failure
from reportgen.config.settings import Pipeline
from reportgen.config.source import DayInFilename
from reportgen.errors import CannotCheck, StateError
from reportgen.jobs import doubts
from reportgen.jobs.doubts import KIND
from reportgen.jobs.landing import BASELINE_DAYS, Landing, of_file, same_files_before
from reportgen.jobs.request import Judged, Request
from reportgen.jobs.subjects import WINDOW, Sources, reading
from reportgen.measure.metrics import Newest
from reportgen.measure.probe import Probe
from reportgen.model import Check, Outcome
from reportgen.schedule import DAY, Schedule
from reportgen.sources import listing
from reportgen.sources.engine import Engine
from reportgen.sources.layout import Part, fold
from reportgen.sources.table import Table
from reportgen.state.history import History
from reportgen.state.past import DayRecord, Past
from reportgen.state.receipts import Receipts
from reportgen.words import count, listed

if TYPE_CHECKING:
    from reportgen.jobs.cleaning import Cleaning

OpenBatch = Callable[[Sources, Table | None], Table]  # given what is published, if anything is
Land = Callable[[Sources, Table, date], Landing]  # given the batch and its day


def judge_file(
    request: Request,
    engine: Engine,
    history: History,
    copy: Path,
    original: Path,
    target: Path | None,
    cleaning: "Cleaning | None" = None,
) -> Judged:
    """With `cleaning`, what is judged is the batch as its rules leave it."""
    pipeline = request.project.pipeline(request.pipeline)
    by_name = isinstance(pipeline.day, DayInFilename)
    joins = target is not None and listing.would_find(pipeline.source, target, request.project.folder)

    def open_batch(sources: Sources, published: Table | None) -> Table:
        folder_keys = {} if joins else _folder_keys(published, _timing(request, published)[0])

        def part_of(path: Path) -> Part:
            part = _part(pipeline, path, original, target)
            own = set(map(fold, part.keys))
            part.keys |= {key: value for key, value in folder_keys.items() if fold(key) not in own}
            return part

        def open_file(path: Path) -> Table:
            # Where the day is in a file's name, a candidate whose own name gives none is taken at the caller's word.
            part = part_of(path)
            day = None if by_name and not part.named_day else pipeline.day
            return sources.opener.files(pipeline.source, day, [part], published)

        table = open_file(copy)
        if not cleaning:
            return table
        day, _ = _timing(request, published, table)
        cleaning.run(sources, published, history.past(request.pipeline, request.as_of.date()), day, part_of)
        return table if cleaning.path == copy else open_file(cleaning.path)

    def land(sources: Sources, table: Table, day: date) -> Landing:
        return of_file(sources, table, day, target) if target else Landing(table)

    judged = judge(request, engine, history, open_batch, land)
    return Judged(judged.day, (*judged.checks, *cleaning.checks(judged.day))) if cleaning else judged


def judge(request: Request, engine: Engine, history: History, open_batch: OpenBatch, land: Land) -> Judged:
    """Judges the day as its readers would find it. A batch that cannot be read is a result too."""
    pipeline, today = request.project.pipeline(request.pipeline), request.as_of.date()
    day = _day(request, Schedule(pipeline))

    def work(sources: Sources) -> Judged:
        nonlocal day
        published = None if pipeline.snapshot else sources.own_if_any()  # a snapshot's past is in history
        day, _ = _timing(request, published)
        table = open_batch(sources, published)
        day, live = _timing(request, published, table)
        landing, past = land(sources, table, day), history.past(request.pipeline, today)
        if pipeline.snapshot and pipeline.volume:
            past.add(_gated_levels(request, past, day))
        subject = sources.subject(Probe(published, (day, landing.seen)), request.as_of, past, live)
        checks = [*_strays(subject, table, day), *_checks(sources, subject, landing, day)]
        return Judged(day, (*checks, *doubts.judge(subject, table, landing, day)))

    try:
        return reading(request.project, request.pipeline, engine, work)
    except (CannotCheck, StateError) as error:
        return Judged(day, (failure(request.pipeline, pipeline, KIND, day, error),))


def _timing(request: Request, published: Table | None, table: Table | None = None) -> tuple[date, bool]:
    """The batch's day, and whether the `day` column holds times: by what is published, or else by the batch."""
    pipeline = request.project.pipeline(request.pipeline)
    live = bool(published and published.census(_day(request, Schedule(pipeline)) - WINDOW).timed)
    if table:
        census = table.census(date.min)
        if census.unreadable:
            raise census.unreadable[max(census.unreadable)]
        live = live or (census.timed and not (published and published.latest_before(date.max)))
    return _day(request, Schedule(pipeline, live)), live


def _day(request: Request, schedule: Schedule) -> date:
    as_of = request.as_of
    return request.day or (schedule.expected(as_of) if schedule.pipeline.hourly else schedule.delivers(as_of.date()))


def _gated_levels(request: Request, past: Past, day: date) -> list[DayRecord]:
    """A snapshot's volume on the days that the gate published and no report recorded."""
    project, volume = request.project, request.project.pipeline(request.pipeline).volume
    if all(map(past.get, Schedule(project.pipeline(request.pipeline)).days_before(day, 7))):
        return []
    found, levels = Receipts(project.receipts, project.zone).read(day - DAY * BASELINE_DAYS, request.as_of), {}
    column = volume and volume.sum
    for receipt in found.by_pipeline.get(request.pipeline, ()):
        for check in receipt.checks if receipt.published_to and not past.get(receipt.day) else ():
            sound = check.kind == "volume" and check.found != Outcome.STOP
            if sound and check.value and check.unit == ("total" if column else "rows") and receipt.day < day:
                totals = {fold(column): str(Fraction(str(check.value)))} if column else {}
                levels[receipt.day] = DayRecord(day=receipt.day, rows=1 if column else int(check.value), totals=totals)
    return list(levels.values())


def _folder_keys(published: Table | None, day: date) -> dict[str, str | None]:
    """Those of the latest published file, which a batch that is not bound for the source is not asked to hold."""
    if not published or not published.parts[-1].keys:
        return {}
    latest = published.latest_before(date.max)
    part = [published.parts[-1], *(published.parts_of(latest) if latest else ())][-1]
    day_key = listing.day_key(part.keys, published.day)
    keys = {} if part.logged else part.keys  # a Delta writer takes them from the batch's columns
    return keys | ({day_key: day.isoformat()} if day_key else {})


def _part(pipeline: Pipeline, copy: Path, original: Path, target: Path | None) -> Part:
    """The copy under the candidate's name, with the hive keys that it will have once it is published."""
    keys = listing.hive_keys(str(target or original))
    format_ = listing.suffix_format(original.name) or pipeline.source.format or listing.suffix_format(str(target)) or ""
    if pipeline.source.format and listing.suffix_format(original.name) == listing.suffix_format(pipeline.source.name):
        format_ = pipeline.source.format
    own_keys = listing.hive_keys(str(original))
    if key := listing.day_key(own_keys, pipeline.day):
        keys[key] = own_keys[key]
    named = isinstance(pipeline.day, DayInFilename) or listing.day_key(keys, pipeline.day)
    day = listing.named_day(str(original), keys, pipeline.day) if named else None
    if day and (key := listing.day_key(keys, pipeline.day)):  # read as a column, so that the rows' own comes first
        keys[key], day = day.isoformat(), None
    status = copy.stat()
    return Part(original.name, str(copy), format_, str(copy), status.st_size, status.st_mtime, keys, day)


def _checks(sources: Sources, subject: Subject, landing: Landing, day: date) -> list[Check]:
    if is_allowed_empty(subject, day, day):
        return [
            subject.check(
                "volume", day, Outcome.PASS, "The batch has no rows, as is allowed.", value=0, brief="no rows"
            )
        ]
    if not subject.probe.row_count(day) and not subject.pipeline.volume:  # which otherwise stops it
        summary = "The batch has no rows. If a day may have none, set `max_empty_days`."
        return [subject.check(KIND, day, Outcome.STOP, summary, value=0, unit="rows", brief="no rows")]
    period = Period(day, subject.as_of.date(), _cut(subject, day), at_gate=True)
    batch.measure(subject, [period])
    checks = batch.judge(subject, period)
    # Part of an hourly day is already set against the same hours, which will do unless it finds fault.
    wanted = period.cut is None or any(check.kind == "volume" and check.outcome.is_problem for check in checks)
    if alike := same_files_before(sources, subject, landing, day) if wanted else None:
        so_far = dataclasses.replace(subject, probe=alike, past=Past())  # history has whole days only
        checks = [_of_early_part(so_far, period, check) for check in checks]
    return [_explained(subject, landing, check, day, early=bool(alike)) for check in checks]


def _of_early_part(so_far: Subject, period: Period, check: Check) -> Check:
    """A day is not short for lack of the files that are still to come."""
    if check.kind == "volume":
        return batch.judge(so_far, period, ["volume"])[0]
    if check.kind == "reconciliation" and period.cut is None and check.found != Outcome.PASS and (check.value or 0) < 0:
        summary = "The day's other files are still to come, so its total is not yet set against the system of record."
        return so_far.check(check.kind, period.day, Outcome.NOT_ASSESSED, summary, brief="day not whole")
    return check


def _explained(subject: Subject, landing: Landing, check: Check, day: date, early: bool) -> Check:
    """Says which rows were judged, where they are not just the batch's or it may be only a part."""
    notes, stopped, published = [check.summary], check.outcome == Outcome.STOP, subject.probe.table
    if landing.beside and (stopped or check.kind == "volume"):
        notes.append(f"That is together with the published {listed((part.name for part in landing.beside), 2)}.")
    if check.kind == "volume" and early:
        notes.append("More files are to come, so it is set against the same files of earlier days.")
    elif check.kind == "volume" and stopped and 0 < (check.value or 0) < (check.baseline or 0):
        before = published and published.latest_before(day)
        if subject.pipeline.hourly or (published and before and len(published.parts_of(before)) > 1):
            parts = ", or publish each part to a file of the source that is named alike every day"
            notes.append(
                "If this is only a part, gate the whole day so far as one batch"
                f"{'' if subject.pipeline.source.table or subject.pipeline.source.query else parts}."
            )
    return replace(check, summary=" ".join(notes))


def _cut(subject: Subject, day: date) -> int | None:
    """An hourly batch for today is set against the same whole hours of earlier days."""
    now = subject.as_of
    if not subject.pipeline.hourly or subject.pipeline.snapshot or day != now.date():
        return None
    newest = subject.probe.value(Newest(subject.probe.hours_by), day).newest
    allowed = subject.pipeline.freshness.max_age if subject.pipeline.freshness else timedelta(0)
    if newest and timedelta(0) <= now - newest <= allowed:  # a load that is not yet late is not missing
        return min(now.hour, newest.astimezone(now.tzinfo).hour + 1)
    return now.hour


def _strays(subject: Subject, table: Table, day: date) -> list[Check]:
    if table.day is None:
        return []
    census, column = table.census(date.min), table.day_column or ""
    others = {other: rows for other, rows in census.rows.items() if other != day}
    found = [f"{count(sum(others.values()), 'row')} of {listed(sorted(others), 3)}"] if others else []
    if census.undated:
        examples = listed(
            subject.shown(column, text) if text.strip() else "an empty one" for text in census.undated_examples
        )
        found.append(f"{count(census.undated, 'row')} with no readable day ({examples})")
    if not found:
        return []
    summary, strays = f"The batch for {day} holds {' and '.join(found)}.", sum(others.values()) + census.undated
    return [subject.check(KIND, day, Outcome.STOP, summary, value=strays, unit="rows", brief="rows of other days")]
