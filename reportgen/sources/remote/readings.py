"""Reads a remote table's columns. Its types are taken at their word, and text must be spelled plainly."""

import re
from collections.abc import Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from reportgen.errors import CannotCheck
from reportgen.sources.clock import Clock, ClockKind
from reportgen.sources.layout import Column, Part
from reportgen.sources.readings import Readings
from reportgen.sources.remote.reader import RemoteReader
from reportgen.sources.remote.translate import verbatim
from reportgen.sources.spelling.numbers import EXACT
from reportgen.sources.sql import count_where, identifier, literal
from reportgen.sources.surveyor import as_text
from reportgen.words import quoted

SAMPLE_ROWS = 1_000  # that tell which form a text column's times have; a value of another form counts as unreadable
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = _DAY + r"[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?"
_ISO: dict[ClockKind, tuple[str, str]] = {
    "aware": (_TIME + r"(Z|[+-]\d\d(:?\d\d)?)", "TIMESTAMPTZ"),
    "naive": (f"{_TIME}|{_DAY}", "TIMESTAMP"),
    "date": (_DAY, "DATE"),
}
_WIDTHS = {"%Y": 4, "%m": 2, "%d": 2, "%H": 2, "%M": 2, "%S": 2}


class RemoteReadings(Readings):
    reader: RemoteReader

    def __init__(self, reader: RemoteReader, business: ZoneInfo) -> None:
        super().__init__(reader, [reader.part], business)
        self._clocks: dict[Column, Clock] = {}

    def users(self, sql: str) -> str:
        return verbatim(super().users(sql))

    def spelled(self, sql: str) -> str:
        return self.reader.link.dialect.translate(sql)

    def named(self, parts: Sequence[Part], expressions: Sequence[str]) -> list[str]:
        return [""] * len(parts)  # a user's SQL names columns by the engine's own rules

    def numbers(self, parts: Sequence[Part], name: str) -> list[str]:
        return [self._number(part, name) for part in parts]

    def _number(self, part: Part, name: str) -> str:
        column = self.reader.column(part, name)
        if column and (column.is_text or column.is_float):
            text = f"trim({column.sql})" if column.is_text else as_text(column)
            if column.is_text and self.reader.source.decimal == ",":
                text = f"replace(replace({text}, '.', '?'), ',', '.')"  # a point then makes it no number
            return self._if_present(column, f"TRY_CAST({text} AS {EXACT})")
        if column and column.type == "BIGINT":  # some engines' sums of these overflow
            return f"CAST({column.sql} AS DECIMAL(38, 0))"
        return super()._number(part, name)

    def clocks(self, parts: Sequence[Part], name: str) -> list[Clock]:
        return [self._clock(part, name) for part in parts]

    def _clock(self, part: Part, name: str) -> Clock:
        column = self.reader.column(part, name)
        if column is None or column.is_time:
            return Clock(*self._time(part, name), self.zone, self.business)
        if column not in self._clocks:
            form = self.reader.source.date_format or self._form(part, column)
            clock = self._iso(as_text(column), form) if form in _ISO else self._formatted(as_text(column), form)
            self._clocks[column] = replace(clock, written=self._sortable(column, "%Y-%m-%d" if form in _ISO else form))
        return self._clocks[column]

    def _form(self, part: Part, column: Column) -> str:
        """One of the ISO kinds, or a format."""
        forms = {"aware": _ISO["aware"][0], "naive": _TIME, "date": _DAY, "%Y%m%d": r"(19|20)\d{6}"}
        counts = ", ".join(count_where(f"regexp_full_match(written, {literal(form)})") for form in forms.values())
        (found,) = self.reader.query(f"""
            SELECT {counts} FROM (SELECT {as_text(column)} AS written FROM {self.reader.relation([part])} AS source
                                  WHERE NOT {self.missing(column)} LIMIT {SAMPLE_ROWS}) AS sampled""")
        return next((form for form, rows in zip(forms, found, strict=True) if rows), "date")

    def _iso(self, text: str, kind: str) -> Clock:
        kind = next(each for each in _ISO if each == kind)
        pattern, type_ = _ISO[kind]
        sql = f"CASE WHEN regexp_full_match({text}, {literal(pattern)}) THEN TRY_CAST({text} AS {type_}) END"
        return Clock(sql, kind, self.zone, self.business)

    def _formatted(self, text: str, form: str) -> Clock:
        pattern, fields, place = "", dict[str, str](), 1
        for piece in re.findall(r"(?s)%?.", form):
            width = _WIDTHS.get(piece, 1)
            pattern += rf"\d{{{width}}}" if piece in _WIDTHS else re.escape(piece)
            fields |= {piece: f"substr({text}, {place}, {width})"} if piece.startswith("%") else {}
            place += width
        if not {"%Y", "%m", "%d"} <= fields.keys() <= _WIDTHS.keys():
            raise CannotCheck(
                f"on a connection, `date_format` takes only {' '.join(_WIDTHS)}, not {quoted(form)};"
                " convert the column in a `query`"
            )
        timed = "%H" in fields
        pieces = re.findall(r"%?.", "%Y-%m-%d %H:%M:%S" if timed else "%Y-%m-%d")
        iso = " || ".join(fields.get(piece) or literal("00" if piece in _WIDTHS else piece) for piece in pieces)
        cast = f"TRY_CAST({iso} AS {'TIMESTAMP' if timed else 'DATE'})"
        sql = f"CASE WHEN regexp_full_match({text}, {literal(pattern)}) THEN {cast} END"
        return Clock(sql, "naive" if timed else "date", self.zone, self.business)

    def _sortable(self, column: Column, form: str) -> tuple[str, str] | None:
        """For `Clock.written`, where the values sort by day as they stand."""
        stored = self.users(identifier(column.name))
        if column.is_integer:
            return (stored, form) if form == "%Y%m%d" else None
        day = re.match(r"%Y\W?%m\W?%d", form)
        return (f"CAST({stored} AS VARCHAR)", literal(day[0])) if day and column.is_text else None
