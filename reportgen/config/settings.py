"""The shape of checks.yaml."""

from typing import Annotated, Literal

from msgspec import Meta, field

from reportgen.config.checks import Defaults, Freshness, Nulls, Reconciliation, Uniqueness, Volume
from reportgen.config.source import Day, Source
from reportgen.config.values import Duration, Settings, Size, Zone

Days = Annotated[int, Meta(ge=0, le=366)]


class Domain(Settings, frozen=True):
    """A group of pipelines as readers know it, and what goes wrong for them when it does."""

    owner: str | None = None
    affects: tuple[str, ...] = ()


class Pipeline(Settings, frozen=True):
    """One table to check. With no `day` it is a snapshot that each load overwrites."""

    source: Source
    domain: str | None = None
    day: Day = None
    schedule: Literal["daily", "weekdays", "hourly"] = "daily"
    lag_days: Days | None = None
    max_empty_days: Days = 0
    may_repeat: bool = False
    depends_on: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    time_limit: Duration | None = None
    freshness: Freshness | None = Freshness()
    volume: Volume | None = Volume()
    uniqueness: Uniqueness | None = None
    nulls: Nulls | None = Nulls()
    reconciliation: Reconciliation | None = None

    @property
    def snapshot(self) -> bool:
        return self.day is None

    @property
    def hourly(self) -> bool:
        return self.schedule == "hourly"


class Config(Settings, frozen=True):
    """reportgen's checks.yaml. Paths are relative to this file."""

    pipelines: Annotated[dict[str, Pipeline], Meta(min_length=1)]
    title: str = "Data quality"
    timezone: Zone = Zone("UTC")
    reported_to: tuple[str, ...] = ()
    notes: str | None = None
    state: str = ".reportgen"
    receipts: str | None = None
    output: str = "reports"
    templates: str | None = None
    memory_limit: Size | None = None
    time_limit: Duration = Duration(minutes=15)
    defaults: Defaults = Defaults()
    domains: dict[str, Domain] = field(default_factory=dict)

    def domain_of(self, pipeline: str) -> str:
        return self.pipelines[pipeline].domain or pipeline
