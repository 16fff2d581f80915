"""Opens a pipeline's sources for the checks, and sees to it that they held still while they were read."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from typing import TypeVar

from reportgen.checks import freshness
from reportgen.checks.allowances import Allowances
from reportgen.checks.subject import Subject
from reportgen.config.project import Project
from reportgen.config.settings import Pipeline
from reportgen.config.source import Day, Source
from reportgen.errors import CannotCheck
from reportgen.measure.probe import Probe
from reportgen.schedule import DAY, Schedule
from reportgen.sources.engine import Engine, OutOfTime, Session
from reportgen.sources.layout import fold
from reportgen.sources.listing import NoFiles
from reportgen.sources.opening import Opener
from reportgen.sources.readings import mentioned
from reportgen.sources.surveyor import Use
from reportgen.sources.table import Table
from reportgen.state.past import Past

T = TypeVar("T")
WINDOW = DAY * 57  # a 28-day chart, and the baseline of its first day
ATTEMPTS = 3
MOST_CHARTED = 30  # pipelines; past this, only problems get a chart


class Sources:
    """The tables that one pipeline reads."""

    def __init__(self, project: Project, name: str, session: Session, cached: bool = True) -> None:
        self.project = project
        self.name = name
        self.pipeline = project.pipeline(name)
        cache = project.state / "cache" if cached else None
        figures = _figures(self.pipeline)
        self.opener = Opener(session, project.folder, project.zone, cache, project.config.connections, figures)
        self.opened: dict[tuple[Source, Day], Table] = {}

    def table(self, source: Source, day: Day) -> Table:
        if (source, day) not in self.opened:
            self.opened[source, day] = self.opener.source(source, day, repr((self.name, source, day)))
        return self.opened[source, day]

    def own(self) -> Table:
        table = self.table(self.pipeline.source, self.pipeline.day)
        table.readings.surveyor.expected = _uses(self.pipeline)
        return table

    def own_if_any(self) -> Table | None:
        """None before the pipeline's first batch is published."""
        try:
            return self.own()
        except NoFiles:
            return None

    def subject(self, probe: Probe, as_of: datetime, past: Past, live: bool) -> Subject:
        """`live` says whether the `day` column holds times of day."""
        day, stamps = self.pipeline.day, self.pipeline.freshness
        probe.hour_column = day if live and isinstance(day, str) else stamps.column if stamps else None
        schedule, allowances = Schedule(self.pipeline, live), Allowances(self.project.notes, self.name)
        charted = len(self.project.config.pipelines) <= MOST_CHARTED
        return Subject(self.name, self.pipeline, as_of, schedule, probe, past, allowances, self.table, charted)

    def published(self, as_of: datetime, past: Past) -> Subject:
        """The pipeline as its readers find it. Raises CannotCheck if its source cannot be read."""
        table, expected = self.own(), Schedule(self.pipeline, live=True).expected(as_of)
        if not self.pipeline.snapshot:
            census = table.census(expected - WINDOW)
            if not census.rows and (latest := table.latest_before(expected)):
                census = table.census(latest - WINDOW)
            return self.subject(Probe(table), as_of, past, census.timed)
        expected = Schedule(self.pipeline).expected(as_of)
        subject = self.subject(Probe(None, (expected, table)), as_of, past, live=False)
        day = self._snapshot_day(subject, expected)
        return subject if day == expected else replace(subject, probe=Probe(None, (day, table)))

    def _snapshot_day(self, subject: Subject, expected: date) -> date:
        """The day that the snapshot stands for. If its age cannot be told, the freshness check will say why."""
        with suppress(CannotCheck):
            if self.pipeline.freshness:
                taken = min(freshness.snapshot_time(subject).date(), subject.as_of.date())
                return taken if taken < expected else max(expected, subject.schedule.delivers(taken))
        return expected


def _uses(pipeline: Pipeline) -> list[tuple[str, Use]]:
    stamps, volume, reconciliation = pipeline.freshness, pipeline.volume, pipeline.reconciliation
    columns: dict[Use, list[object]] = {
        "time": [pipeline.day, stamps and stamps.column],
        "number": [volume and volume.sum, reconciliation and reconciliation.sum],
    }
    return [(column, use) for use, each in columns.items() for column in each if isinstance(column, str)]


def _figures(pipeline: Pipeline) -> set[str]:
    """The columns that the checks may read as numbers or times. One that is left out only costs a pass."""
    rules = pipeline.rules.values()
    names = [name for rule in rules if rule.range or rule.max_age or rule.reference for name in rule.column]
    names += [name for name, _ in _uses(pipeline)]
    return {*map(fold, names), *mentioned(sql for rule in rules for sql in (rule.sql, rule.where) if sql)}


def reading(project: Project, name: str, engine: Engine, work: Callable[[Sources], T], cached: bool = True) -> T:
    """Does the work within the pipeline's time limit, and again if a file changed under it."""
    with engine.session(project.pipeline(name).time_limit or project.config.time_limit) as session:
        for _ in range(ATTEMPTS):
            sources = Sources(project, name, session, cached)
            try:
                result = work(sources)
            except OutOfTime:
                raise
            except CannotCheck:
                if not any(table.changed() for table in sources.opened.values()):
                    raise
                continue
            if not any(table.changed() for table in sources.opened.values()):
                for table in sources.opened.values():
                    table.save()
                return result
    raise CannotCheck("its data kept changing while it was being read")
