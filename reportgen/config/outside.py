"""The settings for what other tools report: evidence files, dbt's artifacts and a scheduler's runs."""

from typing import Annotated, Self

from msgspec import Meta

from reportgen.config.source import Source
from reportgen.config.values import Duration, Percent, Settings, Written

Score = Annotated[float, Meta(ge=0, le=100)]


class RouteName(str, Written):
    pattern = r"([^:]*[^:\s][^:]*:[^:]*[^:\s][^:]*:[^:]*[^:\s][^:]*)"
    expected = "a route as SOURCE:SINK:STRATEGY"

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(parts[0])


class EvidenceFile(Settings, frozen=True):
    """A JSON file of another tool's results. `{day}` in its path stands for the day that readers see."""

    shorthand = "path"

    path: str
    name: str | None = None
    required: bool = True

    @property
    def label(self) -> str:
        return self.name or self.path.replace("\\", "/").rpartition("/")[2].removesuffix(".json")


class Evidence(Settings, frozen=True):
    """Files that must vouch for a pipeline. With no `max_age`, each must date from the day of the run or later."""

    shorthand = "files"

    files: Annotated[tuple[EvidenceFile, ...], Meta(min_length=1)]
    route: RouteName | None = None
    max_age: Duration | None = None
    min_score: Score = 95
    warning_score: Score = 98
    max_quarantine_rows: Annotated[int, Meta(ge=0)] = 0
    max_exception_ratio: Percent = Percent(0)
    max_exception_age: Duration = Duration(hours=24)

    def __post_init__(self) -> None:
        if len({file.label for file in self.files}) < len(self.files):
            raise ValueError("two files go by the same name; give each its own `name`")


class Dbt(Settings, frozen=True):
    """The folders that dbt writes its artifacts to. With no `max_age`, results must be from the day of the run."""

    shorthand = "target"

    target: Annotated[tuple[str, ...], Meta(min_length=1)]
    max_age: Duration | None = None


class DbtNode(Settings, frozen=True):
    """The model, seed, snapshot or source that a pipeline is. By default, the one with its name or its table's."""

    switchable = True
    shorthand = "node"

    node: str | None = None


class Runs(Settings, frozen=True):
    """A scheduler's log, a row for each run: the names of its columns, and any outcomes beyond the usual words."""

    shorthand = "source"

    source: Source
    pipeline: str = "pipeline"
    start: str = "start"
    end: str | None = None
    outcome: str = "outcome"
    message: str | None = None
    succeeded: tuple[str, ...] = ()
    crashed: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    running: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
