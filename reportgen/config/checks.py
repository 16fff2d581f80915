"""The settings of each check."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from reportgen.config.source import Day, Source
from reportgen.config.values import Duration, Percent, Settings, TimeOfDay


class Freshness(Settings, frozen=True):
    """When a day is due, and the column that says when its rows were loaded."""

    switchable = True

    column: str | None = None
    due: TimeOfDay | None = None
    max_age: Duration = Duration(hours=2)


class Tolerance(Percent):
    pattern = rf"(?:{Percent.pattern}|auto|Auto|AUTO)"
    expected = "a percentage with its sign, such as 25%, or auto"
    learned: ClassVar[bool] = False

    @classmethod
    def of(cls, *parts: str) -> "Tolerance":
        return Tolerance(parts[0]) if parts[0] else LearnedTolerance(25)


class LearnedTolerance(Tolerance):
    """`auto`. Its value is the tolerance that holds until there is enough to learn from."""

    learned = True


class Volume(Settings, frozen=True):
    """How far a day's rows, or the total of `sum`, may differ from the usual for its weekday.

    `tolerance: auto` learns that from the pipeline's past. `month_end` expects a peak where earlier months had one.
    """

    switchable = True

    tolerance: Tolerance = Tolerance(25)
    min_change: Annotated[int, Meta(ge=0)] = 5
    sum: str | None = None
    month_end: bool = True


class UniquenessLimits(Settings, frozen=True):
    """The share of rows that may repeat a key, within the day or against the whole table."""

    max: Percent = Percent(0)
    scope: Literal["day", "all"] = "day"


class Uniqueness(UniquenessLimits, frozen=True, kw_only=True):
    """The columns that identify a row."""

    switchable = True
    shorthand = "key"

    key: Annotated[tuple[str, ...], Meta(min_length=1)]


class Nulls(Settings, frozen=True):
    """The share of missing values allowed. Listed `columns` are held to `max` whatever their history."""

    switchable = True

    max: Percent = Percent(1)
    stop_at: Percent = Percent(3)
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if max(self.max, self.stop_at) > 100:
            raise ValueError("a share of rows cannot be over 100%")


class Ledger(Settings, frozen=True):
    """The system of record. With no `sum` its rows are counted; with no `day` all of it is the day's figure."""

    source: Source
    day: Day = None
    sum: str | None = None
    key: tuple[str, ...] = ()  # its own names for the `key` and `by` columns, where they differ
    by: tuple[str, ...] = ()


class ReconciliationLimits(Settings, frozen=True):
    """How far the two sides may differ."""

    tolerance: Percent = Percent(1, 10)
    stop_at: Percent = Percent(1)


class Reconciliation(ReconciliationLimits, frozen=True, kw_only=True):
    """The total of `sum`, or else the count of rows, set against a system of record."""

    switchable = True

    against: Ledger
    sum: str | None = None
    key: tuple[str, ...] = ()
    by: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, ours, theirs in (("key", self.key, self.against.key), ("by", self.by, self.against.by)):
            if theirs and len(theirs) != len(ours):
                raise ValueError(
                    f"`{name}` under `against` must name as many columns as the reconciliation's own `{name}`"
                )


class Defaults(Settings, frozen=True):
    """Settings for every pipeline that does not give its own."""

    freshness: Freshness | None = Freshness()
    volume: Volume | None = Volume()
    nulls: Nulls | None = Nulls()
    uniqueness: UniquenessLimits = UniquenessLimits()
    reconciliation: ReconciliationLimits = ReconciliationLimits()
