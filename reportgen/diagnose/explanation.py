"""What `explain` finds, as plain values. `Explanation` is its JSON."""

import datetime as dt

import msgspec

from reportgen.model import Check, Stop


class Query(msgspec.Struct, frozen=True, kw_only=True):
    label: str
    engine: str  # "DuckDB", or the name of a connection
    sql: str | None  # None where it cannot be given, and `note` says why
    note: str = ""


class Failing(msgspec.Struct, frozen=True, kw_only=True):
    """Values are text, and hidden where they are sensitive."""

    name: str  # "rows", "keys" or "groups"
    total: int
    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]  # the first of them
    note: str = ""
    file: str | None = None  # where they were exported
    exported: int = 0


class BaselineDay(msgspec.Struct, frozen=True):
    day: dt.date
    value: int | float | None = None  # in the check's unit
    left_out: str | None = None  # the reason


class Explained(msgspec.Struct, frozen=True, kw_only=True):
    check: Check
    baseline_days: tuple[BaselineDay, ...] = ()
    queries: tuple[Query, ...] = ()
    failing: tuple[Failing, ...] = ()
    fault: str | None = None  # why some of this could not be had


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = "reportgen.explain.v1"
    pipeline: str
    as_of: dt.datetime
    day: dt.date | None
    remarks: tuple[str, ...] = ()
    stops: tuple[Stop, ...] = ()
    checks: tuple[Explained, ...] = ()
