"""The aggregates that share a day's scan. A metric's `repr` is its key in the cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeVar

from reportgen.errors import CannotCheck
from reportgen.sources.layout import Column
from reportgen.sources.rows import Rows
from reportgen.sources.sql import count_where
from reportgen.words import count, quoted

T_co = TypeVar("T_co", covariant=True)


class Metric(Generic[T_co]):
    @property
    def needs(self) -> Sequence[str]:
        """Columns without which it has no meaning."""
        return ()

    def sql(self, rows: Rows) -> list[str]:
        raise NotImplementedError

    def store(self, values: Sequence[Any], rows: Rows) -> Sequence[Any]:
        """The aggregates' values as numbers and text that the cache can hold."""
        return values

    def read(self, values: Sequence[Any] | None) -> T_co:
        """`values` is None for a day with no rows."""
        raise NotImplementedError


class Counter(Metric[int]):
    def read(self, values: Sequence[Any] | None) -> int:
        return int(values[0]) if values else 0


@dataclass(frozen=True)
class RowCount(Counter):
    def sql(self, rows: Rows) -> list[str]:
        return ["count(*)"]


@dataclass(frozen=True)
class Missing(Counter):
    column: str

    def sql(self, rows: Rows) -> list[str]:
        return [count_where(rows.missing(self.column))]


@dataclass(frozen=True)
class Keyed(Counter):
    key: tuple[str, ...]

    @property
    def needs(self) -> Sequence[str]:
        return self.key


class IncompleteKeys(Keyed):
    def sql(self, rows: Rows) -> list[str]:
        return [count_where(" OR ".join(map(rows.missing, self.key)))]


class DistinctHashes(Keyed):
    """If there are as many as rows, no key repeats. If there are fewer, the keys themselves must be compared."""

    def sql(self, rows: Rows) -> list[str]:
        return [f"count(DISTINCT hash({', '.join(map(rows.value, self.key))}))"]


@dataclass(frozen=True)
class DistinctInRange(Keyed):
    """Distinct whole numbers by one bit each, which is several times faster than hashing them."""

    low: int
    high: int

    def sql(self, rows: Rows) -> list[str]:
        return [f"bit_count(bitstring_agg(CAST({rows.value(self.key[0])} AS BIGINT), {self.low}, {self.high}))"]


@dataclass(frozen=True)
class OfColumn(Metric[T_co]):
    column: str

    @property
    def needs(self) -> Sequence[str]:
        return (self.column,)


class Range(OfColumn[tuple[int, int] | None]):
    """Of an integer column."""

    def sql(self, rows: Rows) -> list[str]:
        return [f"CAST({end}({rows.value(self.column)}) AS VARCHAR)" for end in ("min", "max")]

    def read(self, values: Sequence[Any] | None) -> tuple[int, int] | None:
        return (int(values[0]), int(values[1])) if values and values[0] else None


class Total(OfColumn[Fraction | None]):
    """The exact sum, or None if every value is missing. A value that is not a number is an error."""

    def sql(self, rows: Rows) -> list[str]:
        number = rows.number(self.column)
        return [f"CAST(sum({number}) AS VARCHAR)", *_unreadable(rows, self.column, number, lambda c: c.is_exact)]

    def read(self, values: Sequence[Any] | None) -> Fraction | None:
        total, bad, example = values or (None, 0, None)
        if bad:
            what = "that is not a number" if bad == 1 else "that are not numbers"
            raise CannotCheck(f"{self.column} holds {count(bad, 'value')} {what}, such as {quoted(example)}")
        if total in ("NaN", "Infinity", "-Infinity"):
            raise CannotCheck(f"{self.column} holds a value that is not a number: infinity")
        return None if total is None else Fraction(total)


class Stamps(NamedTuple):
    newest: datetime | None
    unreadable: int
    example: str | None


@dataclass(frozen=True)
class Newest(OfColumn[Stamps]):
    not_after: datetime | None = None

    def sql(self, rows: Rows) -> list[str]:
        clock = rows.clock(self.column)
        stamp = (
            f"CASE WHEN {clock.sql} <= {clock.at(self.not_after)} THEN {clock.sql} END" if self.not_after else clock.sql
        )
        return [f"epoch_us(max({stamp}))", *_unreadable(rows, self.column, clock.sql, lambda c: c.is_time)]

    def store(self, values: Sequence[Any], rows: Rows) -> Sequence[Any]:
        moment = rows.clock(self.column).moment(values[0])
        return [moment and moment.isoformat(), *values[1:]]

    def read(self, values: Sequence[Any] | None) -> Stamps:
        newest, unreadable, example = values or (None, 0, None)
        return Stamps(newest and datetime.fromisoformat(newest), unreadable, example)


def _unreadable(rows: Rows, column: str, reading: str, always_reads: Callable[[Column], bool]) -> list[str]:
    """How many values are present and yet have no reading, and one of them."""
    if all(map(always_reads, rows.variants(column))):
        return ["0", "NULL"]
    bad = f"{reading} IS NULL AND NOT {rows.missing(column)}"
    return [count_where(bad), f"min(CASE WHEN {bad} THEN CAST({rows.value(column)} AS VARCHAR) END)"]
