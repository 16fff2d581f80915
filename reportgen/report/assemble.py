"""Builds the Report. It reads nothing and writes nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from msgspec.structs import replace

from reportgen.config.notes import Notes
from reportgen.config.settings import Config
from reportgen.model import DomainReport, Fact, PipelineReport, Reliance, Report, Status, Summary
from reportgen.report import cells, changes, domains, followups, sections
from reportgen.verdict import Assessment, verdicts

_OVERALL_ORDER = (Status.FAILED_CLOSED, Status.STALE, Status.DEGRADED, Status.UNVERIFIED, Status.CLEAN)


@dataclass(frozen=True)
class Previous:
    """The last report of an earlier date."""

    as_of: datetime
    pipelines: Mapping[str, PipelineReport] = field(default_factory=dict)


def assemble(
    config: Config,
    notes: Notes,
    as_of: datetime,
    found: Mapping[str, Assessment],
    previous: Previous | None = None,
    faults: Sequence[str] = (),
) -> Report:
    today, before = as_of.date(), previous.pipelines if previous else {}
    columns = cells.kinds(found.values())
    pipelines = pipeline_entries(config, notes, today, found, before, columns)
    rows = domains.rows(config, pipelines, today)
    remarks = [Fact(name, remark) for name, each in found.items() for remark in each.remarks]
    return Report(
        title=config.title,
        date=today,
        as_of=as_of.replace(microsecond=0),
        timezone=str(config.timezone),
        reported_to=config.reported_to,
        summary=summary(rows, pipelines),
        domains=rows,
        pipelines=pipelines,
        check_kinds=columns,
        thresholds=cells.thresholds(config.pipelines),
        remarks=(*remarks, *followups.expired_waivers(notes, today)),
        previous_date=previous.as_of.date() if previous else None,
        changes=changes.changes(pipelines, before, today) if previous else (),
        disputes=followups.disputes(notes, today),
        actions=followups.actions(notes, pipelines, today),
        faults=tuple(faults),
    )


def pipeline_entries(
    config: Config,
    notes: Notes,
    today: date,
    found: Mapping[str, Assessment],
    before: Mapping[str, PipelineReport],
    columns: Sequence[str],
) -> tuple[PipelineReport, ...]:
    entries: dict[str, PipelineReport] = {}
    downstream: dict[str, list[str]] = {}
    for name, verdict in verdicts(found, {name: each.depends_on for name, each in config.pipelines.items()}).items():
        settings, own = config.pipelines[name], found[name]
        entry = PipelineReport(
            name=name,
            domain=config.domain_of(name),
            status=verdict.status,
            reliance=verdict.reliance,
            origin=verdict.origin,
            expected_day=own.expected_day,
            data_as_of=own.data_as_of,
            arrived_at=own.arrived_at,
            absence=own.absence,
            hourly=settings.hourly,
            runs=own.runs,
            since=changes.since(verdict.status, before.get(name), today),
            checks=own.checks,
            cells=cells.row(settings, own, columns),
        )
        entries[name] = replace(entry, follows=_follows(entry, [entries[upstream] for upstream in settings.depends_on]))
        if root := entries[name].follows or entry.origin:
            downstream.setdefault(root, []).append(name)
    return tuple(
        replace(
            entries[name], section=sections.section(entries[name], found[name], notes, today, downstream.get(name, ()))
        )
        for name in config.pipelines
    )


def _follows(entry: PipelineReport, upstreams: Sequence[PipelineReport]) -> str | None:
    """One upstream failure is one incident: a pipeline that only waits for it, or repeats it, is not another."""
    if entry.status == Status.CLEAN:
        return next((up.follows or entry.origin for up in upstreams if up.name == entry.origin), entry.origin)
    own = _faults(entry)
    for upstream in upstreams:
        same_day = not entry.arrived or upstream.data_as_of == entry.data_as_of
        if (
            upstream.arrived == entry.arrived
            and same_day
            and entry.status != Status.UNVERIFIED
            and own <= _faults(upstream)
        ):
            return upstream.follows or upstream.name
    return None


def _faults(entry: PipelineReport) -> set[tuple[object, ...]]:
    return {(check.kind, check.column, check.rule and check.rule.name, check.outcome) for check in entry.problems}


def summary(rows: Sequence[DomainReport], pipelines: Sequence[PipelineReport]) -> Summary:
    statuses, runs = Counter(pipeline.status for pipeline in pipelines), Counter[str]()
    for pipeline in pipelines:
        runs["hourly" if pipeline.hourly else "daily"] += pipeline.runs
    return Summary(
        headline=domains.headline(rows, pipelines),
        reliance=Reliance.worst(pipeline.reliance for pipeline in pipelines),
        counts={status: statuses[status] for status in Status},
        overall=" · ".join(f"{statuses[s]:,} {s.replace('-', ' ')}" for s in _OVERALL_ORDER if statuses[s]),
        runs=runs.total(),
        runs_detail=", ".join(f"{runs[kind]:,} {kind}" for kind in ("daily", "hourly") if runs[kind]),
    )
