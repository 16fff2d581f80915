"""The settings of the score cards."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import astuple

from reportgen.config.values import Settings

Points = Annotated[float, Meta(ge=0, le=100)]
Hours = Annotated[float, Meta(gt=0, le=100_000)]


class Weights(Settings, frozen=True):
    """Each dimension's share of the blend. They must total 100."""

    completeness: Points = 25
    validity: Points = 25
    consistency: Points = 20
    freshness: Points = 15
    uniqueness: Points = 10
    accuracy: Points = 5

    def __post_init__(self) -> None:
        total = sum(astuple(self))
        if round(abs(total - 100), 6) > 0.01:
            raise ValueError(f"must total 100, not {total:g} (a dimension that is left out keeps its default)")


class Thresholds(Settings, frozen=True):
    """The lowest score of each status."""

    healthy: Points = 80
    warning: Points = 60
    critical: Points = 0

    def __post_init__(self) -> None:
        if self.warning > self.healthy:
            raise ValueError("`warning` cannot be above `healthy`")
        if self.critical:
            raise ValueError("`critical` can only be 0, since every score under `warning` is critical")


class Ages(Settings, frozen=True):
    """The greatest age of the data, in hours, that earns 100, 80 and 60 points for freshness."""

    excellent: Hours = 24
    good: Hours = 48
    acceptable: Hours = 168

    def __post_init__(self) -> None:
        if not self.excellent <= self.good <= self.acceptable:
            raise ValueError("the hours must not fall from `excellent` to `good` to `acceptable`")


class Scoring(Settings, frozen=True):
    """How results become score cards. `blend: rules` is the plain mean of the rules' ratios, without weights."""

    enabled: bool = True
    blend: Literal["dimensions", "rules"] = "dimensions"
    weights: Weights = Weights()
    thresholds: Thresholds = Thresholds()
    freshness: Ages = Ages()
    store_history: bool = True
    history_retention_days: Annotated[int, Meta(ge=1, le=36_500)] = 90
