"""The columns of a file or a table, and the parts that a source is made of."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import msgspec

from reportgen.errors import CannotCheck
from reportgen.words import nearest, quoted

MAX_COLUMNS = 5_000
WRITTEN = "WRITTEN"  # the type of a column in a format that has no types


def fold(name: str) -> str:
    """Column names match without regard to case or outer spaces."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def unknown_column(name: str, known: Iterable[str]) -> CannotCheck:
    return CannotCheck(f"there is no column {quoted(name)}{nearest(name, known)}")


class Column(msgspec.Struct, frozen=True, array_like=True):
    name: str
    type: str  # as DuckDB names it, or WRITTEN
    sql: str

    @property
    def is_text(self) -> bool:
        return self.type in (WRITTEN, "VARCHAR") or self.type.startswith("ENUM")

    @property
    def is_float(self) -> bool:
        return self.type in ("FLOAT", "DOUBLE")

    @property
    def is_integer(self) -> bool:
        return self.type.endswith(("INT", "INTEGER"))

    @property
    def is_exact(self) -> bool:
        return self.is_integer or (self.type.startswith("DECIMAL") and not self.type.endswith("]"))

    @property
    def is_time(self) -> bool:
        return self.type == "DATE" or (self.type.startswith("TIMESTAMP") and not self.type.endswith("]"))


class Layout(msgspec.Struct, frozen=True, array_like=True, dict=True, cache_hash=True):
    """Files with equal layouts are read by one scan."""

    columns: tuple[Column, ...]
    delimiter: str = ","
    rewrite: bool = False  # DuckDB cannot read the file as it stands

    @classmethod
    def of(cls, columns: Iterable[tuple[str, str]], delimiter: str = ",", rewrite: bool = False) -> "Layout":
        """From names and types. SQL knows a file's columns by position, whatever their names hold."""
        named = tuple(Column(name, type_, f"_c{index}") for index, (name, type_) in enumerate(columns))
        if len(named) > MAX_COLUMNS:
            raise CannotCheck(f"it has {len(named):,} columns, and the limit is {MAX_COLUMNS:,}")
        return cls(named, delimiter, rewrite)

    @cached_property
    def by_name(self) -> dict[str, list[Column]]:
        """Columns with no name, such as an exported index, are left out."""
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            if column.name.strip():
                found.setdefault(fold(column.name), []).append(column)
        return found


@dataclass(eq=False, slots=True)
class Part:
    """One file, or a whole table in a database."""

    name: str  # as the user knows it
    path: str
    format: str
    fingerprint: str
    size: int = 0
    modified: float = 0
    keys: dict[str, str | None] = field(default_factory=dict)  # from `key=value` folders
    named_day: date | None = None
    etag: str = ""  # of an object on S3, whose `path` is its address
    names: Mapping[str, str] | None = None  # in a Delta table: each column's name by the one that the file gives it
    kept: bytes = b""  # in a Delta table: a byte for each row, 0 if it is deleted
    logged: bool = False  # it belongs to one version of a Delta table, which never changes
