"""The shape of checks.yaml."""

from typing import Annotated

from msgspec import Meta, field

from reportgen import s3
from reportgen.config.calendar import DAILY, Holiday, Timetable
from reportgen.config.checks import Defaults, Freshness, Nulls, Reconciliation, Uniqueness, Volume
from reportgen.config.delivery import AnyEntry, Url
from reportgen.config.outside import Dbt, DbtNode, Evidence, Runs
from reportgen.config.rules import Quarantine, Rule
from reportgen.config.scoring import Scoring
from reportgen.config.source import Day, Source
from reportgen.config.values import Duration, Secret, Settings, Size, Zone

Days = Annotated[int, Meta(ge=0, le=366)]


class Domain(Settings, frozen=True):
    """A group of pipelines as readers know it, and what goes wrong for them when it does."""

    owner: str | None = None
    affects: tuple[str, ...] = ()
    links: dict[str, str] = field(default_factory=dict)  # the address of something that it affects

    def __post_init__(self) -> None:
        if not all(link.lower().startswith(("http://", "https://")) for link in self.links.values()):
            raise ValueError("each of `links` must start with https:// or http://")


class Pipeline(Settings, frozen=True):
    """One table to check. With no `day` it is a snapshot that each load overwrites."""

    source: Source
    domain: str | None = None
    day: Day = None
    schedule: Timetable = DAILY
    holidays: tuple[Holiday, ...] | None = None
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
    rules: dict[str, Rule] = field(default_factory=dict)
    quarantine: Quarantine = Quarantine()
    evidence: Evidence | None = None
    dbt: DbtNode | None = DbtNode()
    job: str | None = None  # its name in the log of `runs`, where that differs

    @property
    def snapshot(self) -> bool:
        return self.day is None

    @property
    def hourly(self) -> bool:
        return self.schedule.days == ("hourly",)


class Config(Settings, frozen=True):
    """reportgen's checks.yaml. Paths are relative to this file."""

    pipelines: Annotated[dict[str, Pipeline], Meta(min_length=1)]
    title: str = "Data quality"
    timezone: Zone = Zone("UTC")
    holidays: tuple[Holiday, ...] = ()
    reported_to: tuple[str, ...] = ()
    notes: str | None = None
    state: str = ".reportgen"
    receipts: str | None = None
    output: str = "reports"
    publish: str | None = None
    report_url: Url | None = None
    deliver: tuple[AnyEntry, ...] = ()
    heartbeat: Secret | None = None
    templates: str | None = None
    memory_limit: Size | None = None
    time_limit: Duration = Duration(minutes=15)
    dbt: Dbt | None = None
    runs: Runs | None = None
    defaults: Defaults = Defaults()
    quality_scoring: Scoring = Scoring()
    connections: dict[str, Secret] = field(default_factory=dict)
    domains: dict[str, Domain] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if s3.is_url(self.state) or s3.is_url(self.output):
            raise ValueError("`state` and `output` are local folders; `receipts` and `publish` take s3:// addresses")
        for address in (self.publish, self.receipts if "://" in (self.receipts or "") else None):
            if address:
                s3.require_plain(address)

    def domain_of(self, pipeline: str) -> str:
        return self.pipelines[pipeline].domain or pipeline
