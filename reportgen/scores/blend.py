"""From measures to a card, and from pipelines' cards to a domain's or the system's."""

from collections.abc import Sequence
from decimal import Decimal
from math import fsum

from reportgen.config.scoring import Scoring, Thresholds
from reportgen.model import Reliance
from reportgen.model.cards import DIMENSIONS, Card, Health, Measure, Weakest
from reportgen.words import percent


def card(
    name: str, table: str, measures: Sequence[Measure], reliance: Reliance, issues: tuple[int, int], settings: Scoring
) -> Card:
    """`issues` counts the critical ones, and then the warnings."""
    groups: dict[str, list[Measure]] = {}
    for measure in measures:
        groups.setdefault(measure.dimension, []).append(measure)
    parts = {dimension: _capped_mean(group) for dimension, group in groups.items()}
    weights = {dimension: getattr(settings.weights, dimension) for dimension in parts}
    assessed = fsum(weights.values())
    if settings.blend == "rules" and any(measure.rule_ratio for measure in measures):
        blend: float | None = _capped_mean([measure for measure in measures if measure.rule_ratio or measure.caps])
    else:
        blend = fsum(parts[dimension] * weights[dimension] for dimension in parts) / assessed if assessed else None
    score = kept(blend, settings.thresholds)
    lowest = min(measures, key=lambda measure: measure.score, default=None)
    return Card(
        name=name,
        score=score,
        status=status(score, reliance, settings.thresholds),
        components={dimension: kept(parts.get(dimension)) for dimension in DIMENSIONS},
        assessed_weight=round(assessed, 2),
        weakest=Weakest(table, lowest.dimension, lowest.name, kept(lowest.score) or 0.0) if lowest else None,
        critical_issues=issues[0],
        warnings=issues[1],
    )


def rolled_up(name: str, cards: Sequence[Card], thresholds: Thresholds) -> Card:
    """Every pipeline counts alike, so that one that loses its rows does not lose its say. The status is the worst."""
    return Card(
        name=name,
        score=kept(_mean([each.score for each in cards]), thresholds),
        status=max({each.status for each in cards}, key=lambda health: health.rank),
        components={part: kept(_mean([each.components[part] for each in cards])) for part in DIMENSIONS},
        assessed_weight=kept(_mean([each.assessed_weight for each in cards])) or 0.0,
        weakest=min((each.weakest for each in cards if each.weakest), key=lambda found: found.score, default=None),
        critical_issues=sum(each.critical_issues for each in cards),
        warnings=sum(each.warnings for each in cards),
    )


def status(score: float | None, reliance: Reliance, thresholds: Thresholds) -> Health:
    """Never better than the verdict."""
    if score is None:
        return Health.WARNING if reliance == Reliance.RELIABLE else Health.CRITICAL
    if reliance == Reliance.UNRELIABLE or score < thresholds.warning:
        return Health.CRITICAL
    return Health.HEALTHY if reliance == Reliance.RELIABLE and score >= thresholds.healthy else Health.WARNING


def kept(score: float | None, thresholds: Thresholds | None = None) -> float | None:
    """To two places, but never rounded up onto 100 or a threshold."""
    if score is None or score == 100:
        return score
    exact, near = round(score, 11), round(score, 2)  # the first sheds the error of float arithmetic
    marks = (100, thresholds.healthy, thresholds.warning) if thresholds else (100,)
    return round(near - 0.01, 2) if any(exact < mark <= near for mark in marks) else near


def shown(score: float | None, thresholds: Thresholds | None = None) -> str:
    marks = (thresholds.healthy, thresholds.warning) if thresholds else ()
    return "not assessed" if score is None else percent(Decimal(str(score)), *map(Decimal, map(str, marks)), places=1)


def weakest_in_words(weakest: Weakest | None, *, with_table: bool) -> str:
    if weakest is None or weakest.score == 100:
        return "none is under 100%" if weakest else "nothing was measured"
    where = f" in {weakest.table}" if with_table else ""
    return f"{weakest.dimension} ({weakest.measure}){where}, {shown(weakest.score)}"


def _capped_mean(measures: Sequence[Measure]) -> float:
    mean = _mean([measure.score for measure in measures if not measure.caps])
    return min([100.0 if mean is None else mean, *(measure.score for measure in measures if measure.caps)])


def _mean(scores: Sequence[float | None]) -> float | None:
    assessed = [score for score in scores if score is not None]
    return fsum(assessed) / len(assessed) if assessed else None
