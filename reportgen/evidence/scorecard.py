"""The shape of route_data_quality.json. Its published JSON Schema is made from these types."""

import datetime as dt
import math
from typing import Any, Literal, Self

import msgspec

from reportgen.errors import UsageError
from reportgen.words import quoted

SCHEMA = "reportgen.route_data_quality.v1"
NAME = "route_data_quality"
STANDARD = ("data_contract", "quarantine", "reconciliation")

Status = Literal["passed", "warning", "blocked", "waiver_required", "quarantine_sla_breached"]
Kind = Literal["unproven", "failed", "backlog", "unapproved", "warning"]
_ALIASES = {"postgresql": "postgres", "sqlserver": "mssql", "sql_server": "mssql", "odbc": "mssql", "api": "rest"}


class Route(msgspec.Struct, frozen=True):
    """Where the data comes from, where it goes, and how it is loaded."""

    source: str
    sink: str
    strategy: str

    @classmethod
    def of(cls, source: str, sink: str, strategy: str) -> Self:
        """In one spelling, so that `PostgreSQL` and `postgres` are the same route."""
        names = [name.strip().lower().replace("-", "_") for name in (source, sink, strategy)]
        return cls(_ALIASES.get(names[0], names[0]), _ALIASES.get(names[1], names[1]), names[2])

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = text.split(":")
        if len(parts) != 3 or not all(map(str.strip, parts)):
            raise UsageError(f"{quoted(text)} is not a route such as postgres:duckdb:append")
        return cls.of(*parts)

    def __str__(self) -> str:
        return f"{self.source} to {self.sink} ({self.strategy})"


class Thresholds(msgspec.Struct, frozen=True, kw_only=True):
    """The policy. A value on a threshold is within it."""

    min_score: float = 95
    warning_score: float = 98
    max_quarantine_rows: int = 0
    max_exception_ratio: float = 0
    max_exception_age_hours: float = 24
    max_evidence_age_hours: float = 24

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            most = 100 if name.endswith("score") else 1 if name.endswith("ratio") else None
            if not (math.isfinite(value) and 0 <= value <= (most or value)):
                expected = f"from 0 to {most}" if most else "0 or more"
                raise UsageError(f"{name.replace('_', '-')} must be a number {expected}, not {value}")


class Waiver(msgspec.Struct, frozen=True, kw_only=True):
    """An approval that is in force. `until` is its last moment."""

    approver: str
    until: dt.datetime
    lifts: tuple[str, ...]
    reason: str = ""


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """A blocker or a warning. `unproven` means that the evidence cannot be taken at all, which no waiver mends."""

    code: str
    kind: Kind
    evidence: str
    text: str
    waiver: Waiver | None = None

    @property
    def blocks(self) -> bool:
        return self.kind != "warning" and not self.waiver


class Dimension(msgspec.Struct, frozen=True, kw_only=True):
    """One aspect of quality that an artifact scores."""

    name: str
    evidence: str
    score: float
    passed: bool
    weight: float
    summary: str = ""


class Exceptions(msgspec.Struct, frozen=True, kw_only=True):
    """The rows that one artifact says were rejected or held back. A figure that it does not give is null."""

    count: int | None = None
    ratio: float | None = None
    max_age_hours: float | None = None


class Backlog(msgspec.Struct, frozen=True, kw_only=True):
    """The largest figures of any one artifact, since two of them may well count the same rows."""

    count: int
    max_ratio: float
    max_age_hours: float
    by_evidence: dict[str, Exceptions]


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """One artifact. Its `path` is relative to the scorecard's folder, so that the two can be moved together."""

    name: str
    path: str | None
    required: bool
    missing: bool
    passed: bool
    sha256: str | None
    generated_at: dt.datetime | None
    score: float | None
    weight: float
    summary: str


class Scorecard(msgspec.Struct, frozen=True, kw_only=True):
    """Whether one route's evidence is good enough to promote its data."""

    schema: str
    generated_at: dt.datetime
    route: Route
    status: Status
    passed: bool
    score: float
    thresholds: Thresholds
    required_evidence: tuple[str, ...]
    evidence: tuple[Entry, ...]
    dimensions: tuple[Dimension, ...]
    exceptions: Backlog
    blockers: tuple[str, ...]
    warnings: tuple[str, ...]
    waived: tuple[str, ...]
    findings: tuple[Finding, ...]
    next_actions: tuple[str, ...]


def json_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Scorecard)
    schema["$defs"]["Scorecard"]["properties"]["schema"] = {"const": SCHEMA}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
