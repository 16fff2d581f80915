"""The words that results are graded in."""

from collections.abc import Iterable
from enum import StrEnum


class Outcome(StrEnum):
    """What one check found, from the least to the most serious."""

    PASS = "pass"
    NOT_ASSESSED = "not_assessed"
    WATCH = "watch"
    WARN = "warn"
    ERROR = "error"
    STOP = "stop"

    @property
    def rank(self) -> int:
        return _OUTCOME_RANKS[self]

    @property
    def is_problem(self) -> bool:
        return self in (Outcome.WARN, Outcome.ERROR, Outcome.STOP)

    @staticmethod
    def worst(outcomes: Iterable["Outcome"]) -> "Outcome":
        return max(outcomes, key=lambda outcome: outcome.rank, default=Outcome.PASS)


class Status(StrEnum):
    CLEAN = "clean"
    STALE = "stale"
    DEGRADED = "degraded"
    FAILED_CLOSED = "failed-closed"
    UNVERIFIED = "unverified"


class Reliance(StrEnum):
    """How far the numbers can be relied on, from best to worst."""

    RELIABLE = "reliable"
    DATED = "dated"
    CAVEAT = "caveat"
    UNKNOWN = "unknown"
    UNRELIABLE = "unreliable"

    @property
    def rank(self) -> int:
        return _RELIANCE_RANKS[self]

    @property
    def label(self) -> str:
        return _RELIANCE_LABELS[self]

    @staticmethod
    def worst(reliances: Iterable["Reliance"]) -> "Reliance":
        return max(reliances, key=lambda reliance: reliance.rank, default=Reliance.RELIABLE)


_OUTCOME_RANKS = {outcome: rank for rank, outcome in enumerate(Outcome)}
_RELIANCE_RANKS = {reliance: rank for rank, reliance in enumerate(Reliance)}
_RELIANCE_LABELS = {
    Reliance.RELIABLE: "Reliable",
    Reliance.DATED: "Behind, not wrong",
    Reliance.CAVEAT: "Use with care",
    Reliance.UNKNOWN: "Could not be checked",
    Reliance.UNRELIABLE: "Do not rely",
}
