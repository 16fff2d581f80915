"""The daily run: check every pipeline, write the report, and remember it."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace as replace_field

from reportgen.config.project import Project
from reportgen.diagnose import diagnose, schema_remarks
from reportgen.errors import CannotCheck, StateError
from reportgen.jobs.assess import assess, is_stopped, unverified, with_receipts
from reportgen.jobs.subjects import Sources, reading
from reportgen.model import Report
from reportgen.report.assemble import Previous, assemble
from reportgen.schedule import DAY, Schedule
from reportgen.sources.engine import Engine
from reportgen.state import reports
from reportgen.state.history import History
from reportgen.state.past import DayRecord
from reportgen.state.receipts import Found, Receipts
from reportgen.verdict import Assessment

Progress = Callable[[int, int], None]  # pipelines done, and in all
MOST_AT_ONCE = 8


def run(project: Project, as_of: datetime, out: Path | None = None, progress: Progress | None = None) -> Report:
    """Writes the report into `out/<date>/`."""
    with History(project.state) as history, ThreadPoolExecutor(1) as meanwhile:
        loading = meanwhile.submit(_writer, project, out or project.output)
        morning = Morning.begin(project, as_of, history)
        report, days, results, keep_from = morning.judge(progress)
        write = loading.result()
        try:
            if not morning.history_fault:
                history.record(as_of.date(), days, {**reports.kept(report), **results}, keep_from)
        except StateError as error:
            report = replace_field(report, faults=(*report.faults, f"this run was not recorded: {error}"))
    write(report)
    return report


def _writer(project: Project, out: Path) -> Callable[[Report], None]:
    """Jinja is slow to import, so that is done while DuckDB works."""
    from reportgen import site
    from reportgen.render.pages import Renderer

    return partial(site.publish, out=out, renderer=Renderer.of(project))


def preview(project: Project, as_of: datetime) -> Report:
    """The report that a run would make. Nothing is recorded or written."""
    with History(project.state) as history:
        return Morning.begin(project, as_of, history).judge(None).report


class Judgement(NamedTuple):
    """A report, and what history is to keep of it."""

    report: Report
    days: dict[str, tuple[DayRecord, ...]]
    results: dict[str, Mapping[str, object]]
    keep_from: dict[str, date]


@dataclass(frozen=True)
class Morning:
    """What is known before any data is read."""

    project: Project
    as_of: datetime
    history: History
    history_fault: StateError | None
    previous: Previous | None
    receipts: Found

    @classmethod
    def begin(cls, project: Project, as_of: datetime, history: History) -> "Morning":
        previous, fault = None, None
        try:
            if time := reports.latest_time(history, as_of.date()):
                previous = Previous(time, reports.pipelines(history, time.date(), time.date()).get(time.date(), {}))
        except StateError as error:
            fault = error
        days = [Schedule(pipeline, live=True).expected(as_of) for pipeline in project.config.pipelines.values()]
        since = min(*days, previous.as_of.date() if previous else date.max) - 2 * DAY
        return cls(
            project, as_of, history, fault, previous, Receipts(project.receipts, project.zone).read(since, as_of)
        )

    def judge(self, progress: Progress | None) -> Judgement:
        project, as_of, history = self.project, self.as_of, self.history
        found, faults = self.assess_all(progress), self.receipts.faults
        if project.config.dbt or project.config.runs or any(p.evidence for p in project.config.pipelines.values()):
            from reportgen.jobs import outside

            found, more = outside.weigh(project, as_of, found, self.previous.pipelines if self.previous else {})
            faults = [*faults, *more]
        report = assemble(project.config, project.notes, as_of, found, self.previous, faults)
        days = {name: each.records for name, each in found.items()}
        results: dict[str, Mapping[str, object]] = {}
        keep_from: dict[str, date] = {}
        if project.config.quality_scoring.enabled and not self.history_fault:
            from reportgen.scores.scoring import score

            report, results, keep_from = score(report, project.config, days, history)
        return Judgement(report, days, results, keep_from)

    def assess_all(self, progress: Progress | None) -> dict[str, Assessment]:
        config = self.project.config
        # Under a memory limit, one pipeline must not fail because another holds the memory.
        workers = 1 if config.memory_limit else min(MOST_AT_ONCE, (os.cpu_count() or 1) + 1)
        with Engine(self.project.folder, config.memory_limit) as engine, ThreadPoolExecutor(workers) as pool:
            try:
                futures = {name: pool.submit(self._assess, name, engine) for name in config.pipelines}
                for done, _ in enumerate(as_completed(futures.values()), 1):
                    if progress:
                        progress(done, len(futures))
            except KeyboardInterrupt:
                engine.cancelled = True
                raise
        return {name: future.result() for name, future in futures.items()}

    def _assess(self, name: str, engine: Engine) -> Assessment:
        receipts, today = self.receipts.by_pipeline.get(name, []), self.as_of.date()

        def work(sources: Sources) -> Assessment:
            subject = sources.published(self.as_of, self.history.past(name, today))
            stopped = is_stopped(receipts, subject.schedule.expected(self.as_of))
            found = assess(subject, may_be_empty=not stopped and not self.receipts.faults)
            remarks = (*found.remarks, *schema_remarks(subject, found.data_as_of))
            return replace(found, checks=diagnose(subject, found.checks), remarks=remarks)

        try:
            if self.history_fault:  # without it, a lasting fault could pass for normal
                raise self.history_fault
            found = reading(self.project, name, engine, work)
        except (CannotCheck, StateError) as error:
            found = unverified(name, self.project.pipeline(name), self.as_of, error)
        if (self.project.state / "quarantine").is_dir():
            from reportgen.jobs.backlog import with_backlog

            found = with_backlog(found, self.project, name, self.as_of)
        since = self.previous.as_of if self.previous else self.as_of - DAY
        return with_receipts(found, receipts, since, today)
