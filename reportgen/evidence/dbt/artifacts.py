"""The parts of dbt's three artifacts that matter here. dbt adds fields within a version, and those are passed over."""

import graphlib
import re
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from reportgen.errors import CannotCheck
from reportgen.evidence.fields import content, utf8

MOST_MB = 1024
RELATIONS = ("model", "seed", "snapshot", "source")


class Metadata(Struct):
    dbt_schema_version: str
    generated_at: datetime
    adapter_type: str | None = None
    project_name: str | None = None

    def __post_init__(self) -> None:
        self.generated_at = in_utc(self.generated_at)


class Period(Struct):
    count: int | None = None
    period: str | None = None

    @property
    def length(self) -> timedelta | None:
        known = self.period in ("minute", "hour", "day") and self.count is not None and 0 <= self.count < 10**6
        return timedelta(**{f"{self.period}s": self.count or 0}) if known else None


class Freshness(Struct):
    warn_after: Period | None = None
    error_after: Period | None = None
    filter: str | None = None

    @property
    def limit(self) -> timedelta | None:
        """The age at which dbt first objects."""
        return min((p.length for p in (self.warn_after, self.error_after) if p and p.length is not None), default=None)


class Config(Struct):
    materialized: str | None = None
    severity: str | None = None
    where: str | None = None
    error_if: str | None = None
    group: str | None = None
    location: str | None = None
    meta: dict[str, Any] | None = None
    loaded_at_field: str | None = None
    freshness: Freshness | None = None


class Parents(Struct):
    nodes: list[str] = []


class Generic(Struct):
    name: str
    kwargs: dict[str, Any] = {}


class Owner(Struct):
    name: str | None = None
    email: str | list[str] | None = None

    def __str__(self) -> str:
        return self.name or (", ".join(self.email) if isinstance(self.email, list) else self.email or "")


class Node(Struct, kw_only=True):
    """A model, seed, snapshot, source, test, group or exposure."""

    name: str
    resource_type: str = ""
    package_name: str = ""
    version: str | int | float | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    source_name: str | None = None
    group: str | None = None
    config: Config = field(default_factory=Config)
    meta: dict[str, Any] | None = None
    source_meta: dict[str, Any] | None = None
    depends_on: Parents = field(default_factory=Parents)
    loaded_at_field: str | None = None
    freshness: Freshness | None = None
    test_metadata: Generic | None = None
    column_name: str | None = None
    attached_node: str | None = None
    owner: Owner | None = None
    label: str | None = None
    url: str | None = None

    @property
    def table(self) -> str:
        return self.identifier or self.alias or self.name

    @property
    def title(self) -> str:
        return f"{self.source_name}.{self.name}" if self.source_name else self.name

    @property
    def is_relation(self) -> bool:
        return self.resource_type in RELATIONS and self.config.materialized != "ephemeral"

    @property
    def is_view(self) -> bool:
        """It holds no rows of its own, and shows whatever its parents hold."""
        return self.config.materialized in ("view", "ephemeral")

    @property
    def promised(self) -> Freshness | None:
        """A source's only: a model's `freshness` says when to rebuild it."""
        found = (self.freshness or self.config.freshness) if self.resource_type == "source" else None
        return found if found and found.limit is not None else None

    @property
    def all_meta(self) -> dict[str, Any]:
        return (self.source_meta or {}) | (self.meta or {}) | (self.config.meta or {})


class Manifest(Struct, dict=True):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    exposures: dict[str, Node] = {}
    groups: dict[str, Node] | None = None
    unit_tests: dict[str, Node] | None = None

    @cached_property
    def data(self) -> dict[str, Node]:
        """Models, seeds, snapshots and sources, each after its parents."""
        found = self.sources | {key: node for key, node in self.nodes.items() if node.resource_type in RELATIONS}
        graph = {key: [parent for parent in node.depends_on.nodes if parent in found] for key, node in found.items()}
        try:
            return {key: found[key] for key in graphlib.TopologicalSorter(graph).static_order()}
        except graphlib.CycleError as error:
            raise CannotCheck(f"the manifest has a cycle through {error.args[1][0]}") from None

    def parents(self, node: Node) -> list[str]:
        return [key for key in node.depends_on.nodes if key in self.data]

    @cached_property
    def tests(self) -> dict[str, dict[str, Node]]:
        """By what they test. A test that is attached to nothing counts against all that it reads."""
        found: dict[str, dict[str, Node]] = {key: {} for key in self.data}
        for key, test in (self.nodes | (self.unit_tests or {})).items():
            if test.resource_type in ("test", "unit_test"):
                for tested in self._tested(test):
                    found[tested][key] = test
        return found

    def _tested(self, test: Node) -> list[str]:
        if test.attached_node in self.data:
            return [str(test.attached_node)]
        read = self.parents(test)
        model = str(test.test_metadata.kwargs.get("model")) if test.test_metadata else ""
        source = ".".join(re.findall(r"""['"]([^'"]+)['"]""", model))
        return [key for key in read if self.data[key].title == source] or read


class Timing(Struct):
    name: str
    completed_at: datetime | None = None


class Result(Struct, kw_only=True):
    unique_id: str
    status: str
    message: str | int | float | None = None
    failures: int | None = None
    execution_time: float | None = None
    timing: list[Timing] = []
    compiled_code: str | None = None
    max_loaded_at: datetime | None = None


class Arguments(Struct):
    which: str | None = None
    empty: bool | None = None
    sample: Any = None


class Results(Struct):
    """run_results.json, or sources.json."""

    metadata: Metadata
    results: list[Result]
    args: Arguments = field(default_factory=Arguments)


A = TypeVar("A", Manifest, Results)


def load(path: Path, kind: type[A]) -> A:
    """Raises CannotCheck with a whole clause."""
    try:
        found = msgspec.json.decode(utf8(content(path, MOST_MB)), type=kind)
    except CannotCheck as error:
        raise CannotCheck(f"dbt's {path.name} {error}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise CannotCheck(f"{path.name} is not as dbt writes it: {error}") from error
    if f"/{path.stem.replace('_', '-')}/" not in found.metadata.dbt_schema_version:
        raise CannotCheck(f"{path.name} holds another of dbt's artifacts")
    return found


def in_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
