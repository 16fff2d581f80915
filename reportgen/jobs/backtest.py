"""Replays the daily run over past dates, with a history of its own that starts empty and is never stored."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import partial

from msgspec.structs import replace as replace_field

from reportgen.checks import batch, records
from reportgen.checks.coverage import BASELINE_REACH
from reportgen.checks.subject import Period, Subject
from reportgen.config.project import Project
from reportgen.config.settings import Config
from reportgen.errors import CannotCheck, UsageError
from reportgen.jobs.assess import assess, is_stopped, unverified, with_receipts
from reportgen.jobs.subjects import WINDOW, Sources, reading
from reportgen.measure.metrics import Newest
from reportgen.model import PipelineReport
from reportgen.report import cells
from reportgen.report.assemble import pipeline_entries
from reportgen.schedule import DAY, Schedule
from reportgen.sources.engine import Engine, OutOfTime
from reportgen.sources.reader import grouped
from reportgen.state.past import Past
from reportgen.state.receipts import Found, Receipt, Receipts
from reportgen.verdict import Assessment
from reportgen.words import listed

MOST_DAYS = 7_320  # twenty years
SCANS_BEFORE_HOLDING = 3  # a faulty day has queries of its own, and each would parse a text file again
WORTH_OWN_SCAN = 50_000  # rows; a day in files of its own is then read twice as fast without the grouping
ROWS_AT_ONCE = 20_000_000  # a scan holds a hash of each row's key


@dataclass(frozen=True)
class Backtest:
    entries: dict[date, tuple[PipelineReport, ...]]  # by the date of the report
    snapshots: tuple[str, ...]  # pipelines that have no past to replay
    faults: tuple[str, ...]


def backtest(project: Project, first: date, last: date, at: time = time.max, only: Sequence[str] = ()) -> Backtest:
    """`only` names the pipelines to show. Those that they depend on are replayed too."""
    wanted = list(only or project.config.pipelines)
    snapshots = tuple(name for name in wanted if project.pipeline(name).snapshot)
    config = _needed(project.config, wanted)
    if not set(wanted) - set(snapshots):
        raise UsageError(f"{listed(snapshots)}: a pipeline with no `day` keeps no past days to replay")
    replay = Replay.of(project, first, last, at)
    with Engine(project.folder, config.memory_limit) as engine:
        found = {name: replay.assessments(name, engine) for name in config.pipelines}
    entries, before = {}, dict[str, PipelineReport]()
    for index, today in enumerate(as_of.date() for as_of in replay.moments):
        days = {name: each[index] for name, each in found.items()}
        reported = pipeline_entries(config, project.notes, today, days, before, cells.kinds(days.values()))
        before = {entry.name: entry for entry in reported}
        entries[today] = tuple(entry for entry in reported if not only or entry.name in only)
    return Backtest(entries, snapshots, tuple(replay.receipts.faults))


def _needed(config: Config, names: list[str]) -> Config:
    needed = list(names)
    for name in needed:
        needed += [upstream for upstream in config.pipelines[name].depends_on if upstream not in needed]
    kept = {name: each for name, each in config.pipelines.items() if name in needed and not each.snapshot}
    pipelines = {
        name: replace_field(each, depends_on=tuple(upstream for upstream in each.depends_on if upstream in kept))
        for name, each in kept.items()
    }
    return replace_field(config, pipelines=pipelines)


@dataclass(frozen=True)
class Replay:
    project: Project
    moments: tuple[datetime, ...]  # of the runs, one a day
    receipts: Found

    @classmethod
    def of(cls, project: Project, first: date, last: date, at: time = time.max) -> "Replay":
        if not 0 <= (last - first).days < MOST_DAYS:
            problem = "is after" if first > last else f"is more than {MOST_DAYS:,} days before"
            raise UsageError(f"--from {first} {problem} --to {last}")
        dates = (first + DAY * ahead for ahead in range((last - first).days + 1))
        moments = tuple(project.moment(datetime.combine(day, at)) for day in dates)
        days = (Schedule(pipeline, live=True).expected(moments[0]) for pipeline in project.config.pipelines.values())
        return cls(project, moments, Receipts(project.receipts, project.zone).read(min(days) - 2 * DAY, moments[-1]))

    def assessments(self, name: str, engine: Engine) -> list[Assessment]:
        """One for each moment."""
        try:
            found = reading(self.project, name, engine, self._assess_all, cached=False)
        except CannotCheck as error:
            found = list(map(partial(unverified, name, self.project.pipeline(name), error=error), self.moments))
        return [
            with_receipts(each, self._receipts(name, as_of), as_of - DAY, as_of.date())
            for each, as_of in zip(found, self.moments, strict=True)
        ]

    def days(self, sources: Sources) -> Iterator[tuple[Subject, Assessment]]:
        """Each subject's past is that of its own morning until the next is asked for."""
        with suppress(CannotCheck):  # met again just below
            sources.own().census(Schedule(sources.pipeline, live=True).expected(self.moments[0]) - WINDOW)
        template = sources.published(self.moments[-1], Past())
        _measure_ahead(template, self.moments)
        for table in sources.opened.values():
            table.reader.hold_after = SCANS_BEFORE_HOLDING
        for as_of in self.moments:
            subject = replace(template, as_of=as_of)
            stopped = is_stopped(self._receipts(subject.name, as_of), subject.schedule.expected(as_of))
            try:
                found = assess(subject, may_be_empty=not stopped and not self.receipts.faults, explain=False)
            except OutOfTime:
                raise
            except CannotCheck as error:
                found = unverified(subject.name, subject.pipeline, as_of, error)
            yield subject, found
            subject.past.add(found.records)

    def _assess_all(self, sources: Sources) -> list[Assessment]:
        return [found for _, found in self.days(sources)]

    def _receipts(self, name: str, as_of: datetime) -> list[Receipt]:
        moment = as_of.timestamp()
        return [receipt for receipt in self.receipts.by_pipeline.get(name, ()) if receipt.time.timestamp() <= moment]


def _measure_ahead(subject: Subject, moments: Sequence[datetime]) -> None:
    """Takes in a few scans what the days' checks would each scan for. It changes no result."""
    probe, pipeline = subject.probe, subject.pipeline
    first, last = subject.schedule.expected(moments[0]) - DAY * BASELINE_REACH, moments[-1].date()
    days = sorted(day for day in probe.census(first).rows if first <= day <= last)
    stamps = {pipeline.freshness and pipeline.freshness.column, probe.hour_column if pipeline.hourly else None}
    cuts = {None, moments[0].hour or None} if pipeline.hourly else {None}
    for cut in cuts:
        newest = [Newest(column) for column in stamps if column and cut is None]
        for alike in grouped(days, lambda day: id(probe.columns(day))):
            for some in _in_batches(subject, alike):
                batch.measure(subject, [Period(day, day, cut) for day in some], newest)
    with suppress(CannotCheck):  # the checks will meet it again, and report it
        records.signatures(subject, days)
        if pipeline.hourly:
            probe.rows_by_hour(days)


def _in_batches(subject: Subject, days: Sequence[date]) -> Iterator[list[date]]:
    probe, some, rows = subject.probe, list[date](), 0
    for day in days:
        if probe.row_count(day) > WORTH_OWN_SCAN and probe.table and all(probe.table.parts_of(day).values()):
            yield [day]
            continue
        some.append(day)
        if (rows := rows + probe.row_count(day)) > ROWS_AT_ONCE:
            yield some
            some, rows = [], 0
    if some:
        yield some
