"""What each check says of a dimension, as a figure from 0 to 100."""

from collections.abc import Iterator
from datetime import datetime, time

from reportgen.config.scoring import Ages
from reportgen.config.settings import Pipeline
from reportgen.model import Check, Outcome, PipelineReport
from reportgen.model.cards import Measure

EXCELLENT, GOOD, ACCEPTABLE = 100.0, 80.0, 60.0
LOST_A_DAY = 10  # points, once the data is older than `acceptable`
_BY_OUTCOME = {Outcome.PASS: 100.0, Outcome.WATCH: 100.0, Outcome.WARN: 60.0, Outcome.STOP: 0.0}
_OTHER_TOOLS = ("dbt", "evidence")  # their tests are about validity
_NO_DATA = [Measure("completeness", "rows", 0.0, "stop", caps=True), Measure("freshness", "age", 0.0, "stop")]


def measures(entry: PipelineReport, settings: Pipeline, rows: int | None, now: datetime, ages: Ages) -> list[Measure]:
    """`rows` is the count on the day that was checked. A check that could not run measures nothing."""
    never_loaded = entry.data_as_of is None and not entry.arrived and not (entry.absence and entry.absence.undated)
    if never_loaded or (rows == 0 and not _may_be_empty(entry, settings)):
        return _NO_DATA
    found = []
    for check in entry.checks:
        if check.outcome == Outcome.ERROR:
            continue
        if check.kind == "nulls":
            if check.value is not None:
                found.append(filled(check.column or "", 100.0 - check.value, check.outcome))
        elif check.kind == "freshness":
            points = freshness(_age_in_hours(entry, settings, now), ages)
            found.append(Measure("freshness", "age", points if entry.arrived else min(points, GOOD), check.outcome))
        elif check.outcome != Outcome.NOT_ASSESSED:
            found += _of_check(check, rows)
    return found


def filled(column: str, score: float = 100.0, outcome: str = "pass") -> Measure:
    return Measure("completeness", column, score, outcome, column)


def is_shared(measure: Measure) -> bool:
    """Whether a measure of the whole table is also one of each of its columns."""
    return not measure.column and (measure.caps or (measure.dimension, measure.name) == ("freshness", "age"))


def freshness(hours: float, ages: Ages) -> float:
    if hours <= ages.good:
        return EXCELLENT if hours <= ages.excellent else GOOD
    return max(0.0, ACCEPTABLE - max(0.0, hours - ages.acceptable) * LOST_A_DAY / 24)


def _may_be_empty(entry: PipelineReport, settings: Pipeline) -> bool:
    return bool(settings.max_empty_days) and not (entry.volume and entry.volume.found == Outcome.STOP)


def _age_in_hours(entry: PipelineReport, settings: Pipeline, now: datetime) -> float:
    """Days on which no load was due do not count, or a weekday pipeline would decay every weekend."""
    stamp = entry.arrived_at or datetime.combine(entry.data_as_of or now.date(), time())
    age = now.replace(tzinfo=None) - stamp.replace(tzinfo=None)
    if entry.expected_day and not settings.hourly:
        age -= now.date() - entry.expected_day
    return age.total_seconds() / 3600


def _of_check(check: Check, rows: int | None) -> Iterator[Measure]:
    kind, value = check.kind, check.value
    if rule := check.rule:
        if rule.scored and rule.score is not None:
            yield Measure(rule.dimension, rule.name, rule.score, check.outcome, check.column, rule_ratio=True)
    elif kind == "volume":
        yield from _of_volume(check)
    elif kind == "coverage":
        if check.found.is_problem:
            yield Measure("completeness", "earlier days", _scored(check), check.outcome, caps=True)
    elif kind == "uniqueness":
        if rows and value is not None:
            yield Measure("uniqueness", "key", _scored(check, 100 - 100 * value / rows), check.outcome)
    elif kind == "reconciliation":
        if value is not None or check.found.is_problem:
            gap = 100 if value is None else abs(value)
            yield Measure("accuracy", "reconciliation", _scored(check, 100 - gap), check.outcome)
    elif kind in _OTHER_TOOLS and not check.id.endswith(".freshness"):
        yield Measure("validity", kind, _scored(check), check.outcome, check.column)


def _of_volume(check: Check) -> Iterator[Measure]:
    """Inside its band a day is whole. Outside, it scores the smaller of it and the baseline over the larger."""
    found, usual = check.value or 0, check.baseline or 0
    score = _scored(check)
    if check.found.is_problem and usual:
        score = _scored(check, 100 * min(found / usual, usual / found) if found else 0)
    if check.found.is_problem and (abs(found) < abs(usual) or check.baseline is None):
        yield Measure("completeness", "rows", score, check.outcome, caps=True)
    yield Measure("consistency", "volume", score, check.outcome)


def _scored(check: Check, ratio: float = 100.0) -> float:
    """A check with no ratio, or one that failed where its ratio does not show it, scores by its outcome."""
    return max(0.0, float(ratio)) if ratio < 100 else _BY_OUTCOME[check.found]
