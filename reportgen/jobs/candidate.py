"""Judges a batch that is not yet published, with its pipeline's own checks and baselines."""

from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.checks import batch
from reportgen.checks.freshness import is_allowed_empty
from reportgen.checks.subject import Period, Subject, failure
from reportgen.config.settings import Pipeline
from reportgen.config.source import DayInFilename
from reportgen.errors import CannotCheck, StateError
from reportgen.jobs.request import Judged, Request
from reportgen.jobs.subjects import WINDOW, Sources, reading
from reportgen.measure.metrics import Newest
from reportgen.measure.probe import Probe
from reportgen.model import Check, Outcome
from reportgen.schedule import Schedule
from reportgen.sources import listing
from reportgen.sources.engine import Engine
from reportgen.sources.layout import Part
from reportgen.sources.table import Table
from reportgen.state.history import History
from reportgen.words import count, listed

if TYPE_CHECKING:
    from reportgen.jobs.cleaning import Cleaning

KIND = "batch"

OpenBatch = Callable[[Sources, Table | None], Table]  # given what is published, if anything is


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

    def part_of(path: Path) -> Part:
        return _part(pipeline, path, original, target)

    def open_batch(sources: Sources, published: Table | None) -> Table:
        table = open_file(sources, published, part_of(copy))
        if not cleaning:
            return table
        day, _ = _timing(request, published, table)
        cleaning.run(sources, published, history.past(request.pipeline, request.as_of.date()), day, part_of)
        return table if cleaning.path == copy else open_file(sources, published, part_of(cleaning.path))

    def open_file(sources: Sources, published: Table | None, part: Part) -> Table:
        # Where the day is in a file's name, a candidate whose own name gives none is taken at the caller's word.
        day = None if by_name and not part.named_day else pipeline.day
        if isinstance(day, str) and not listing.day_key(part.keys, day) and listing.day_key(_keys(published), day):
            probed = sources.opener.files(pipeline.source, None, [part], published)
            day = day if day.strip().casefold() in Probe(None, (date.min, probed)).columns(date.min) else None
        return sources.opener.files(pipeline.source, day, [part], published)

    judged = judge(request, engine, history, open_batch)
    return Judged(judged.day, (*judged.checks, *cleaning.checks(judged.day))) if cleaning else judged


def judge(request: Request, engine: Engine, history: History, open_batch: OpenBatch) -> Judged:
    """A batch that cannot be read is a result too."""
    pipeline, today = request.project.pipeline(request.pipeline), request.as_of.date()
    day = _day(request, Schedule(pipeline))

    def work(sources: Sources) -> Judged:
        nonlocal day
        published = None if pipeline.snapshot else sources.own_if_any()  # a snapshot's past is in history
        day, _ = _timing(request, published)
        table = open_batch(sources, published)
        day, live = _timing(request, published, table)
        subject = sources.subject(
            Probe(published, (day, table)), request.as_of, history.past(request.pipeline, today), live
        )
        return Judged(day, tuple(_checks(subject, table, day)))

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


def _keys(published: Table | None) -> dict[str, str | None]:
    return published.parts[-1].keys if published else {}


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
    status = copy.stat()
    return Part(original.name, str(copy), format_, str(copy), status.st_size, status.st_mtime, keys, day)


def _checks(subject: Subject, table: Table, day: date) -> list[Check]:
    if not subject.probe.row_count(day) and is_allowed_empty(subject, day, day):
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
    return [*_strays(subject, table, day), *batch.judge(subject, period)]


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
