"""The two alerts: a sharp drop, and a fall across a threshold."""

from collections.abc import Iterator
from functools import partial

from reportgen.config.scoring import Thresholds
from reportgen.model.cards import Card, Health, ScoreAlert
from reportgen.scores.blend import shown, weakest_in_words

SHARP_DROP = 5  # points


def alerts(card: Card, domain: str, previous: float | None, thresholds: Thresholds) -> Iterator[ScoreAlert]:
    """With no previous score, one that is already under a threshold counts as having crossed it."""
    score = card.score
    if score is None:
        return
    change = None if previous is None else round(score - previous, 2)
    before = 100 if previous is None else previous
    crossed = [line for line in (thresholds.warning, thresholds.healthy) if score < line <= before]
    dropped = change is not None and -change > SHARP_DROP
    if not crossed and not dropped:
        return
    alert = partial(
        ScoreAlert, table=card.name, domain=domain, current_score=score, previous_score=previous, score_change=change
    )
    now, was = shown(score, thresholds), shown(previous, thresholds)
    weakest = f"Weakest measure: {weakest_in_words(card.weakest, with_table=False)}."
    if dropped:
        yield alert(
            event="QualityScoreDegraded",
            threshold_type="critical" if card.status == Health.CRITICAL else "warning",
            text=f"The score of {card.name} fell from {was} to {now}. {weakest}",
        )
    if crossed:
        critical = score < thresholds.warning
        line = (
            f"{shown(crossed[0], thresholds)}, where a score {'turns critical' if critical else 'stops being healthy'}"
        )
        yield alert(
            event="QualityScoreThresholdBreached",
            threshold_type="critical" if critical else "warning",
            threshold_value=float(crossed[0]),
            text=f"The score of {card.name}, {now}, is under {line}. {weakest}",
        )
