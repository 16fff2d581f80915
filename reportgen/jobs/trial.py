"""What would change with some rules switched off. A trial records nothing, sends nothing and publishes nothing."""

import dataclasses
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.config.project import Project
from reportgen.config.rules import DIMENSIONS, Rule
from reportgen.errors import UsageError
from reportgen.jobs import daily
from reportgen.jobs.candidate import judge_file
from reportgen.jobs.cleaning import Cleaning
from reportgen.jobs.gate import require_file
from reportgen.jobs.request import Request
from reportgen.model import Fact, Report
from reportgen.render import pages
from reportgen.report import measures
from reportgen.sources.engine import Engine
from reportgen.state.history import History
from reportgen.words import listed, nearest, quoted

SCHEMA = "reportgen.trial.v1"
FOLDER = "trial"


class Trial(NamedTuple):
    report: Report
    moves: list[measures.Move]
    folder: Path


def run(project: Project, as_of: datetime, without: Sequence[str], out: Path | None = None) -> Trial:
    """Each of `without` is RULE, in every pipeline that has it, or PIPELINE.RULE. Writes into `out/trial/<date>/`."""
    lighter = _switched_off(project, without)
    real, tried = daily.preview(project, as_of), daily.preview(lighter, as_of)
    moves = []
    for before, after in zip(real.pipelines, tried.pipelines, strict=True):
        each = {"Reliance": before.reliance.label, **measures.of(before.checks)}
        moved = measures.moves(each, {"Reliance": after.reliance.label, **measures.of(after.checks)})
        moves += [move._replace(measure=f"{before.name}: {move.measure}") for move in moved if move.moved]
    warning = f"This is a trial with {listed(without)} switched off, and not the day's report."
    report = replace(
        tried,
        schema=SCHEMA,
        title=f"Trial without {listed(without, 3)}: {tried.title}",
        summary=replace(tried.summary, headline=f"{warning} With every rule on: {real.summary.headline}"),
        remarks=(
            *(Fact(m.measure, f"{m.before} with every rule; {m.after} in this trial.") for m in moves),
            *tried.remarks,
        ),
    )
    folder = (out or project.output) / FOLDER
    pages.write(report, folder, pages.Renderer.of(project))
    return Trial(report, moves, folder / str(report.date))


def gate(request: Request, candidate: Path, without: Sequence[str]) -> list[measures.Move]:
    """The batch as all its rules leave it, and as it is left when some hold and change nothing but still measure."""
    project, rules = request.project, request.project.pipeline(request.pipeline).rules
    require_file(candidate)
    for name in without:
        _require_rule(name, list(rules))
    acting = {name: rule for name, rule in rules.items() if name not in without}
    measuring = {name: replace(rules[name], action="flag", to=None, otherwise=None) for name in without}
    idle = dataclasses.replace(request, project=_with_rules(project, {request.pipeline: rules | measuring}))
    found = []
    with Engine(project.folder, project.config.memory_limit) as engine, History(project.state) as history:
        for each, may_change in [(request, rules), (idle, acting)][: 2 if without else 1]:
            path = candidate.absolute()
            checks = judge_file(each, engine, history, path, candidate, None, Cleaning(each, path, may_change)).checks
            objections = (check.summary for check in checks if check.outcome in ("stop", "error"))
            decision = "stop" if each.decide(checks) == "stopped" else "publish"
            found.append({**measures.of(checks), "The gate would": decision, "Because": next(objections, "")})
    return [move for move in measures.moves(found[0], found[-1]) if move.before or move.after]


def _switched_off(project: Project, without: Sequence[str]) -> Project:
    """A rule that is off stays in view, as not assessed."""
    pipelines = project.config.pipelines
    known = [known for name, each in pipelines.items() for rule in each.rules for known in (rule, f"{name}.{rule}")]
    for name in without:
        _require_rule(name, known)
    return _with_rules(
        project,
        {
            name: {
                key: _off(rule) if {key, f"{name}.{key}"} & set(without) else rule for key, rule in each.rules.items()
            }
            for name, each in pipelines.items()
        },
    )


def _off(rule: Rule) -> Rule:
    dimension = rule.dimension or DIMENSIONS[rule.kind]
    return Rule(column=rule.fields, not_assessed="switched off for this trial", dimension=dimension, grain=rule.grain)


def _with_rules(project: Project, rules: dict[str, dict[str, Rule]]) -> Project:
    pipelines = {
        name: replace(each, rules=rules.get(name, each.rules)) for name, each in project.config.pipelines.items()
    }
    return dataclasses.replace(project, config=replace(project.config, pipelines=pipelines))


def _require_rule(name: str, known: Sequence[str]) -> None:
    if name not in known:
        raise UsageError(f"unknown rule {quoted(name)}{nearest(name, known)}")
