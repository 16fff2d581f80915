"""Score cards, as plain frozen values. Scores run from 0 to 100, and None always means not assessed."""

from enum import StrEnum
from typing import Literal

import msgspec

DIMENSIONS = ("completeness", "validity", "consistency", "freshness", "uniqueness", "accuracy")


class Health(StrEnum):
    """A card's status, from best to worst."""

    HEALTHY = "healthy"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Health).index(self)


class Measure(msgspec.Struct, frozen=True, array_like=True):
    """What one check says of one dimension. History stores it by position, so a new field goes last."""

    dimension: str
    name: str
    score: float
    outcome: str = "pass"
    column: str | None = None
    caps: bool = False  # it is about rows that are not there, so those that are cannot average it away
    rule_ratio: bool = False


class Weakest(msgspec.Struct, frozen=True):
    """The lowest of the measures behind a blend."""

    table: str
    dimension: str
    measure: str
    score: float


class Card(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # of its column, pipeline or domain; empty for the system
    score: float | None
    status: Health
    components: dict[str, float | None]  # by dimension
    assessed_weight: float
    weakest: Weakest | None
    critical_issues: int = 0
    warnings: int = 0

    @property
    def issues(self) -> int:
        return self.critical_issues + self.warnings


class Scores(msgspec.Struct, frozen=True, kw_only=True):
    """What a report holds. Cards for columns and domains are made when they are asked for."""

    system: Card
    tables: tuple[Card, ...]
    text: str  # the system's blend, its weakest measure and the weight assessed, in a sentence


class ScoreAlert(msgspec.Struct, frozen=True, kw_only=True):
    event: Literal["QualityScoreDegraded", "QualityScoreThresholdBreached"]
    table: str
    domain: str
    current_score: float
    previous_score: float | None
    score_change: float | None
    threshold_type: Literal["warning", "critical"]
    threshold_value: float | None = None  # the line that was crossed
    text: str  # a whole sentence
