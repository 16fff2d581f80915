"""A report of some domains only, which tells nothing of the others."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from reportgen.model import Fact, PipelineReport, Report
from reportgen.report import assemble, cells
from reportgen.words import listed

ELSEWHERE = "a pipeline of another domain"
_FAULT = "a part of the run failed, and the full report says which"
_NAMES = ("name", "id", "kind", "column", "domain", "pipeline", "table", "origin", "follows")  # fields, not prose


def narrowed(report: Report, domains: Collection[str], thresholds: tuple[Fact, ...]) -> Report:
    """Built field by field, so that whatever is added to `Report` stays out until it is named here."""
    own = {each.name for each in report.pipelines if each.domain in domains}
    others = {each.name for each in report.pipelines} - own
    members = [each for each in report.pipelines if each.name in own]
    upstream = {name for each in members for name in (each.origin, each.follows) if name and name in others}
    unnamed = _unnaming(upstream)
    used = {cell.kind for each in members for cell in each.cells if cell.outcome}
    kinds = tuple(kind for kind in report.check_kinds if kind in cells.FIVE or kind in used)
    pipelines = tuple(_alone(each, members, own, kinds, unnamed) for each in members)
    rows = tuple(replace(row, affected=unnamed(row.affected)) for row in report.domains if row.name in domains)
    part = Report(
        title=report.title,
        date=report.date,
        as_of=report.as_of,
        timezone=report.timezone,
        summary=assemble.summary(rows, pipelines),
        domains=rows,
        pipelines=pipelines,
        check_kinds=kinds,
        thresholds=thresholds,
        remarks=tuple(remark for remark in report.remarks if remark.label in own),
        previous_date=report.previous_date,
        changes=tuple(change for change in report.changes if change.pipeline in own),
        disputes=tuple(
            replace(dispute, domains=shared)
            for dispute in report.disputes
            if (shared := tuple(name for name in dispute.domains if name in domains))
        ),
        actions=tuple(action for action in report.actions if action.pipeline in own),
        alerts=tuple(alert for alert in report.alerts if alert.domain in domains),
        faults=(_FAULT,) if report.faults else (),
    )
    # Notes and evidence may name any pipeline. A name that is an ordinary word cannot be told from that word.
    coined = _unnaming({name for name in others - set(domains) if not name.isalpha()})
    return msgspec.convert(_reworded(msgspec.to_builtins(part), coined), Report)


def _alone(
    pipeline: PipelineReport,
    members: Sequence[PipelineReport],
    own: Collection[str],
    kinds: Collection[str],
    unnamed: Callable[[str], str],
) -> PipelineReport:
    section = pipeline.section
    if section:
        facts = [replace(fact, text=unnamed(fact.text)) for fact in section.facts if fact.label != "Also affects"]
        if downstream := [each.name for each in members if (each.follows or each.origin) == pipeline.name]:
            facts.append(Fact("Also affects", f"{listed(downstream, 20)}, built on it."))
        section = replace(section, opening=unnamed(section.opening), facts=tuple(facts))
    return replace(
        pipeline,
        origin=pipeline.origin if pipeline.origin in own else None,
        follows=pipeline.follows if pipeline.follows in own else None,
        cells=tuple(cell for cell in pipeline.cells if cell.kind in kinds),
        absence=pipeline.absence and replace(pipeline.absence, text=unnamed(pipeline.absence.text)),
        section=section,
    )


def _unnaming(names: Collection[str]) -> Callable[[str], str]:
    if not names:
        return str
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w-])(?:{choices})(?![\w-])")
    return lambda text: pattern.sub(ELSEWHERE, text)


def _reworded(value: Any, reword: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: each if key in _NAMES else _reworded(each, reword) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_reworded(each, reword) for each in value]
    return reword(value) if isinstance(value, str) and " " in value else value
