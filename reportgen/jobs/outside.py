"""Adds what other tools report to a day's assessments: a scheduler's runs, dbt's results and evidence files."""

from collections.abc import Mapping
from datetime import datetime

from reportgen.config.outside import Runs
from reportgen.config.project import Project
from reportgen.errors import CannotCheck
from reportgen.evidence.standing import Standing
from reportgen.jobs.subjects import Sources, reading
from reportgen.model import PipelineReport
from reportgen.schedule import DAY
from reportgen.sources.engine import Engine
from reportgen.verdict import Assessment


def weigh(
    project: Project, as_of: datetime, found: Mapping[str, Assessment], before: Mapping[str, PipelineReport]
) -> tuple[dict[str, Assessment], list[str]]:
    """`before` is the previous report's pipelines. Also returns what is wrong with the run as a whole."""
    config, faults = project.config, []
    standings = {
        name: Standing(name, config.pipelines[name], as_of, project.notes, before.get(name), each)
        for name, each in found.items()
    }
    if config.dbt:
        from reportgen.evidence.dbt import daily

        faults += daily.weigh(standings, config.dbt, project.folder)
    if config.runs:
        faults += _weigh_runs(project, config.runs, as_of, list(standings.values()))
    for standing in standings.values():
        if standing.pipeline.evidence:
            from reportgen.evidence import files

            files.weigh(standing, standing.pipeline.evidence, project.folder)
    return {name: standing.found for name, standing in standings.items()}, faults


def _weigh_runs(project: Project, settings: Runs, as_of: datetime, standings: list[Standing]) -> list[str]:
    from reportgen.evidence import runs

    since = min(standing.run_began for standing in standings).date() - DAY  # a run may cross midnight

    def read(sources: Sources) -> runs.Log:
        return runs.Log.read(sources.table(settings.source, settings.start), settings, since, as_of)

    try:
        with Engine(project.folder, project.config.memory_limit) as engine:
            log = reading(project, standings[0].name, engine, read)
    except CannotCheck as error:
        fault = f"the log of runs cannot be read: {error}"
        for standing in standings:
            runs.unreadable(standing, fault)
        return [fault]
    counted: set[str] = set()
    for standing in standings:
        runs.weigh(standing, log, runs.job(standing) in counted)
        counted.add(runs.job(standing))
    if not counted & log.runs.keys():
        why = "names none of the pipelines; give each its `job`" if log.runs else "has no recent run in it"
        return [f"the log of runs {why}"]
    return []
