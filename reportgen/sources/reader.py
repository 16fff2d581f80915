"""Turns parts into something that SQL can select from."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

import msgspec

from reportgen.config.source import Source
from reportgen.errors import CannotCheck
from reportgen.sources import formats
from reportgen.sources.cache import Cache, digest
from reportgen.sources.engine import OutOfTime, Refused, Row, Session
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import WRITTEN, Column, Layout, Part, fold
from reportgen.sources.sql import identifier, literals
from reportgen.words import quoted

FILES_AT_ONCE = 64

T = TypeVar("T")
Failures = dict[Part, CannotCheck]


def grouped(items: Sequence[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


class Reader:
    hold_after: int | None = None  # scans of one text file, past which it is parsed once and for all

    def __init__(self, source: Source, session: Session, cache: Cache) -> None:
        self.source = source
        self.session = session
        self.cache = cache

    def layout(self, part: Part) -> Layout:
        raise NotImplementedError

    def relation(self, parts: Sequence[Part]) -> str:
        """The rows of parts that are `alike`, each with its part's position as `_part`."""
        raise NotImplementedError

    def query(self, sql: str) -> list[Row]:
        return self.session.query(sql)

    def marked(self, part: Part, column: Column) -> set[str]:
        """See `Format.marked`."""
        return set()

    def alike(self, part: Part) -> Hashable:
        return part.format, self.layout(part), tuple(part.keys)

    def columns(self, part: Part) -> dict[str, list[Column]]:
        """By folded name."""
        own = self.layout(part).by_name
        if not part.keys:
            return own
        return {fold(key): [Column(key, WRITTEN, identifier(f"_key {key}"))] for key in part.keys} | own

    def column(self, part: Part, name: str) -> Column | None:
        found = self.columns(part).get(fold(name), [])
        if len(found) > 1:
            raise CannotCheck(f"{part.name} has {len(found)} columns named {quoted(name)}")
        return found[0] if found else None

    def each(self, parts: Sequence[Part], work: Callable[[Sequence[Part]], None]) -> Failures:
        """Does the work on many alike parts at once. Returns the parts that it cannot be done on."""
        work(parts)
        return {}


class FileReader(Reader):
    def __init__(self, source: Source, session: Session, cache: Cache) -> None:
        super().__init__(source, session, cache)
        self._formats: dict[str, Format] = {}
        self._scans: dict[str, int] = {}

    def format(self, part: Part) -> Format:
        if part.format not in self._formats:
            self._formats[part.format] = formats.load(part.format, self.source, self.session)
        return self._formats[part.format]

    def layout(self, part: Part) -> Layout:
        index = self.cache.file(part.fingerprint).layout
        assert index is not None, "`each` learns the layout before any work is done on a part"
        return self.cache.contents.layouts[index]

    def marked(self, part: Part, column: Column) -> set[str]:
        return self.format(part).marked(part, column) if column in self.layout(part).columns else set()

    def relation(self, parts: Sequence[Part], wary: bool = False) -> str:
        format_, layout = self.format(parts[0]), self.layout(parts[0])
        position = "file_index::BIGINT" if len(parts) > 1 else "0"
        keys = "".join(
            f", {literals(part.keys[key] for part in parts)}[{position} + 1]::VARCHAR AS {identifier(f'_key {key}')}"
            for key in parts[0].keys
        )
        scan = (format_.wary_scan if wary else format_.scan)(format_.files(parts, layout.rewrite), layout)
        sql = f"(SELECT *, {position} AS _part{keys} FROM {scan})"
        return sql if wary or len(parts) > 1 or parts[0].format == "parquet" else self._held(parts[0], sql)

    def _held(self, part: Part, sql: str) -> str:
        if self.hold_after is None:
            return sql
        name = identifier(digest(part.fingerprint, self.source, self.layout(part)))
        scans = self._scans.get(name, 0)
        if scans == self.hold_after:
            self.session.query(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM {sql}")
        self._scans[name] = scans + 1
        return sql if scans < self.hold_after else name

    def each(self, parts: Sequence[Part], work: Callable[[Sequence[Part]], None]) -> Failures:
        failures: Failures = {}
        for batch in self._batches(parts):
            unknown = [part for part in batch if self.cache.file(part.fingerprint).layout is None]
            for group in grouped(unknown, lambda part: part.format):
                failures |= self._attempt(group, self._learn_layouts)
            for group in grouped([part for part in batch if part not in failures], self.alike):
                failures |= self._attempt(group, work)
        return failures

    def _batches(self, parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
        """Years of files must not all have scratch copies at once."""
        for start in range(0, len(parts), FILES_AT_ONCE):
            if start:
                for format_ in self._formats.values():
                    format_.discard_copies()
            yield parts[start : start + FILES_AT_ONCE]

    def _attempt(self, parts: Sequence[Part], work: Callable[[Sequence[Part]], None]) -> Failures:
        try:
            work(parts)
        except OutOfTime:
            raise
        except (CannotCheck, OSError) as error:
            if len(parts) > 1:
                return {failed: why for part in parts for failed, why in self._attempt([part], work).items()}
            if isinstance(error, Refused) and self._mark_for_rewrite(parts[0]):
                return self._attempt(parts, work)
            name, reason = parts[0].name, error.strerror if isinstance(error, OSError) else str(error)
            return {parts[0]: CannotCheck(reason if str(reason).startswith(name) else f"{name}: {reason}")}
        return {}

    def _mark_for_rewrite(self, part: Part) -> bool:
        if not self.format(part).can_rewrite or self.layout(part).rewrite:
            return False
        self._set_layout(part, msgspec.structs.replace(self.layout(part), rewrite=True))
        return True

    def _learn_layouts(self, parts: Sequence[Part]) -> None:
        for part, layout in zip(parts, self.format(parts[0]).layouts(parts), strict=True):
            self._set_layout(part, layout)

    def _set_layout(self, part: Part, layout: Layout) -> None:
        layouts = self.cache.contents.layouts
        if layout not in layouts:
            layouts.append(layout)
        self.cache.file(part.fingerprint).layout = layouts.index(layout)
