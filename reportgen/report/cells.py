"""The table of checks: one cell for each pipeline and kind, and the thresholds under it."""

from collections.abc import Iterable, Mapping, Sequence

from reportgen.checks import batch, coverage, freshness
from reportgen.config.settings import Pipeline
from reportgen.model import Cell, Check, Fact, Outcome
from reportgen.verdict import Assessment
from reportgen.words import count, listed, sentence

FIVE = ("freshness", "volume", "uniqueness", "nulls", "reconciliation")
_ON_BY_DEFAULT = ("freshness", "volume", "nulls")


def kinds(found: Iterable[Assessment]) -> tuple[str, ...]:
    """The five, then any other kind that some pipeline has."""
    return tuple(dict.fromkeys([*FIVE, *(_column(check) for each in found for check in each.checks)]))


def row(pipeline: Pipeline, found: Assessment, columns: Sequence[str]) -> tuple[Cell, ...]:
    by_kind: dict[str, list[Check]] = {kind: [] for kind in columns}
    for check in found.checks:
        by_kind[_column(check)].append(check)
    return tuple(_cell(pipeline, found, kind, checks) for kind, checks in by_kind.items())


def thresholds(pipelines: Mapping[str, Pipeline]) -> tuple[Fact, ...]:
    """For each kind, the commonest setting, and then the pipelines that differ from it."""
    users: dict[str, dict[str, list[str]]] = {kind: {} for kind in FIVE}
    for name, pipeline in pipelines.items():
        rules = {freshness.KIND: freshness.describe(pipeline)} if pipeline.freshness else {}
        rules |= {kind: module.describe(pipeline) for kind, module in batch.kinds_on(pipeline).items()}
        for kind, rule in rules.items():
            users.setdefault(kind, {}).setdefault(rule, []).append(name)
    facts = []
    for kind, by_rule in users.items():
        if by_rule:
            usual, *others = sorted(by_rule, key=lambda rule: -len(by_rule[rule]))
            texts = [usual[0].upper() + usual[1:], *(f"For {listed(by_rule[rule], 4)}, {rule}" for rule in others[:8])]
            texts += [f"Another {len(others) - 8:,} settings are in report.json"] if len(others) > 8 else []
            facts.append(Fact(kind.capitalize(), " ".join(map(sentence, texts))))
    return tuple(facts)


def _column(check: Check) -> str:
    return freshness.KIND if check.kind == coverage.KIND else check.kind


def _cell(pipeline: Pipeline, found: Assessment, kind: str, checks: list[Check]) -> Cell:
    if not any(check.kind == kind or check.outcome != Outcome.PASS for check in checks):
        is_on = kind in FIVE and getattr(pipeline, kind)
        return Cell(kind, None, "no data" if is_on else "off" if kind in _ON_BY_DEFAULT else "n/a")
    worst = Outcome.worst(check.outcome for check in checks)
    if worst == Outcome.PASS and (kind == "nulls" or (len(checks) > 1 and kind != freshness.KIND)):
        text = count(len(checks), "column") if kind == "nulls" and checks[0].column else f"{len(checks):,} passed"
    else:
        shown = [check for check in checks if check.outcome == worst]
        briefs = (f"{check.brief}, waived" if check.waiver else check.brief for check in shown if check.brief)
        text = listed(dict.fromkeys(briefs), 2) or worst.replace("_", " ")
    if kind == freshness.KIND and found.refused and not found.arrived and not found.absence:
        text = "stopped before publishing"
    elif kind in batch.KINDS and not found.arrived and not pipeline.hourly and found.data_as_of:
        text += f" ({found.data_as_of:%b}\N{NO-BREAK SPACE}{found.data_as_of.day})"
    return Cell(kind, worst, text)
