"""The gate for tables: check a staging table, then replace that day in the published table, or touch nothing."""

import dataclasses
from contextlib import closing
from datetime import date

from msgspec.structs import replace

from reportgen.checks.subject import failure
from reportgen.config.settings import Pipeline
from reportgen.config.source import Source
from reportgen.errors import CannotCheck, UsageError
from reportgen.jobs.candidate import judge
from reportgen.jobs.doubts import KIND
from reportgen.jobs.landing import Landing
from reportgen.jobs.request import Gated, Judged, Request
from reportgen.jobs.subjects import Sources
from reportgen.jobs.table_swap import Swap
from reportgen.schedule import Schedule
from reportgen.sources.engine import Engine, OutOfTime
from reportgen.sources.sql import name_parts
from reportgen.sources.table import Table
from reportgen.state.history import History
from reportgen.words import listed


def gate_table(request: Request, staging: str, publish_to: str | None = None) -> Gated:
    """Both are tables of the pipeline's own database. Raises UsageError, with nothing written, if it cannot publish."""
    project, pipeline = request.project, request.project.pipeline(request.pipeline)
    _require_fit(request.pipeline, pipeline, publish_to)
    staged = replace(pipeline.source, table=staging, query=None)
    with Engine(project.folder, project.config.memory_limit) as engine, History(project.state) as history:
        if not publish_to:
            return request.file(request.receipt(_judge(request, engine, history, staged), staging, None, None))
        with (
            engine.session(pipeline.time_limit or project.config.time_limit) as session,
            closing(Swap(Sources(project, request.pipeline, session, cached=False), staged)) as swap,
        ):
            try:
                return _publish(request, engine, history, swap, publish_to)
            except CannotCheck as error:
                # The engine's message may quote a sensitive value.
                reason = failure(request.pipeline, pipeline, KIND, None, error).summary.partition(": ")[2]
                raise UsageError(f"{staging} is not published to {publish_to}: {reason}") from None


def _publish(request: Request, engine: Engine, history: History, swap: Swap, publish_to: str) -> Gated:
    try:
        swap.begin()
    except OutOfTime as error:  # the database is out of reach, which is a stop like any check that cannot run
        pipeline = swap.sources.pipeline
        day = request.day or Schedule(pipeline).delivers(request.as_of.date())
        judged = Judged(day, (failure(request.pipeline, pipeline, KIND, day, error),))
    else:
        judged = _judge(request, engine, history, swap.staged, publishing=True)
    receipt = request.receipt(judged, swap.staged.name, None, publish_to)
    if receipt.decision == "stopped":
        return request.file(receipt)
    swap.replace_day(judged.day)
    gated = request.file(receipt)  # first, as for a file
    swap.commit()
    return gated


def _judge(request: Request, engine: Engine, history: History, staged: Source, publishing: bool = False) -> Judged:
    def open_batch(sources: Sources, _: Table | None) -> Table:
        opener, day = dataclasses.replace(sources.opener, cache_folder=None), sources.pipeline.day
        return sources.opened.setdefault((staged, day), opener.source(staged, day, ""))

    def land(sources: Sources, table: Table, _: date) -> Landing:
        return Landing(table, replaced=sources.own() if publishing else None)

    return judge(request, engine, history, open_batch, land)


def _require_fit(name: str, pipeline: Pipeline, publish_to: str | None) -> None:
    source = pipeline.source
    if not source.table and not source.query:
        raise UsageError(f"the source of {name} is not in a database, so its batch cannot be a table")
    if changing := [rule for rule, settings in pipeline.rules.items() if settings.action not in ("flag", "none")]:
        raise UsageError(
            f"the gate does not rewrite or hold back the rows of a table, as the `action` of {listed(changing)} asks;"
            " gate the batch as a file, or use `action: flag` with a `stop_at`"
        )
    # A view or a query may show only some of a day's rows, and replacing the day would lose the others.
    if publish_to and name_parts(publish_to.casefold()) != name_parts((source.table or "").casefold()):
        own = f"that is {source.table}" if source.table else "it has a `query`"
        raise UsageError(f"a table is published only to the pipeline's own `table`, and for {name} {own}")
