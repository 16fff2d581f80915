"""The SQL that reads a part's column as missing or not, as an exact number, as a time, or for a user's own SQL."""

import re
from collections.abc import Iterable, Sequence
from zoneinfo import ZoneInfo

from reportgen.errors import CannotCheck
from reportgen.sources.clock import Clock, ClockKind
from reportgen.sources.layout import WRITTEN, Column, Part, fold
from reportgen.sources.reader import Reader
from reportgen.sources.spelling import dates, numbers
from reportgen.sources.spelling.numbers import EXACT
from reportgen.sources.sql import identifier, literal
from reportgen.sources.surveyor import Surveyor, Use, as_text

_FENCE = "\x1f"  # the unit separator, which no null value holds
_SQL_WORDS = re.compile(r"""'(?:[^']|'')*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""")


def mentioned(expressions: Iterable[str]) -> set[str]:
    """Every word of a user's SQL that could be a column's name, folded."""
    words = (quoted.replace('""', '"') or bare for sql in expressions for quoted, bare in _SQL_WORDS.findall(sql))
    return {fold(word) for word in words if word}


class Readings:
    """Methods that take many parts give the SQL for each in turn, and NULL for one that lacks the column."""

    def __init__(self, reader: Reader, parts: Sequence[Part], business: ZoneInfo) -> None:
        self.reader = reader
        self.business = business
        self.zone = ZoneInfo(reader.source.timezone) if reader.source.timezone else business
        self.surveyor = Surveyor(reader, parts, self.missing)
        self._tokens = sorted({"", "nan", *(token.strip().lower() for token in reader.source.null_values)})

    def blank(self, column: Column) -> str | None:
        """True of a value that is not NULL and yet is missing. None for a type that has no such values."""
        if column.is_float:
            return f"isnan({column.sql})"
        if not column.is_text:
            return None
        text = spaced = as_text(column)
        for code in (9, 10, 13):  # `trim` takes off every kind of space but these
            spaced = f"replace({spaced}, chr({code}), ' ')"
        # Unlike IN or a pattern, `contains` is worked out once for each entry of a Parquet dictionary.
        tokens = literal(_FENCE + _FENCE.join(self._tokens) + _FENCE)
        is_token = f"contains({tokens}, '{_FENCE}' || lower(trim({spaced})) || '{_FENCE}')"
        # Trimming is slow, and the first letter rules out nearly every value. CASE skips work; AND would not.
        firsts = sorted(
            {letter for token in self._tokens if "!" <= token < "\xa0" for letter in (token[0], token[0].upper())}
        )
        ranges = "".join(
            f" OR ({text} >= {literal(first)} AND {text} < {literal(chr(ord(first) + 1))})" for first in firsts
        )
        return f"CASE WHEN {text} < '!' OR {text} >= chr(160){ranges} THEN {is_token} ELSE false END"

    def missing(self, column: Column) -> str:
        blank = self.blank(column)
        return f"({column.sql} IS NULL OR {blank})" if blank else f"({column.sql} IS NULL)"

    def numbers(self, parts: Sequence[Part], name: str) -> list[str]:
        self.surveyor.survey(parts, name, "number")
        return [self._number(part, name) for part in parts]

    def _number(self, part: Part, name: str) -> str:
        column = self.reader.column(part, name)
        if column is None:
            return "NULL"
        if column.is_text:
            mark = self.surveyor.convention(part, name, "number")
            survey = self.surveyor.found(part, name, "number")
            return self._if_present(column, numbers.reading(as_text(column), survey, mark))
        if column.is_float:
            # A float stands for the shortest decimal that reads back as it. Most have few places, and cast fast.
            by_text = f"TRY_CAST(CAST({column.sql} AS VARCHAR) AS {EXACT})"
            if column.type == "FLOAT":
                return by_text
            short = f"TRY_CAST({column.sql} AS DECIMAL(15, 4))"
            return f"CASE WHEN CAST({short} AS DOUBLE) = {column.sql} THEN CAST({short} AS {EXACT}) ELSE {by_text} END"
        if column.is_exact:
            return column.sql
        if column.type == "BOOLEAN":
            return f"CAST({column.sql} AS INTEGER)"
        raise CannotCheck(f"{name} holds {column.type.lower()} values, not numbers")

    def _if_present(self, column: Column, number: str) -> str:
        """A null value such as -999 would otherwise read as a number."""
        has_digits = any(re.search(r"\d", token) for token in self._tokens)
        return f"CASE WHEN NOT {self.missing(column)} THEN {number} END" if has_digits else number

    def clocks(self, parts: Sequence[Part], name: str) -> list[Clock]:
        self.surveyor.survey(parts, name, "time")
        return [Clock(*self._time(part, name), self.zone, self.business) for part in parts]

    def _time(self, part: Part, name: str) -> tuple[str, ClockKind]:
        column = self.reader.column(part, name)
        if column is None:
            return "CAST(NULL AS TIMESTAMP)", "naive"
        if column.type == "DATE":
            return column.sql, "date"
        if column.is_time:
            return column.sql, "aware" if re.search("TZ|ZONE", column.type) else "naive"
        survey, order = self.surveyor.found(part, name, "time"), self.surveyor.convention(part, name, "time")
        return dates.reading(as_text(column), survey, order, self.reader.source.date_format, self.zone.key)

    def users(self, sql: str) -> str:
        """A user's own expression, which is in the dialect of the source's engine."""
        return f"({sql}\n)"

    def spelled(self, sql: str) -> str:
        """The statement as the source's engine gets it."""
        return sql

    def named(self, parts: Sequence[Part], expressions: Sequence[str]) -> list[str]:
        """Select-list items, each after a comma, that give a user's SQL the columns it mentions, properly typed."""
        items = [""] * len(parts)
        names, possible = sorted(mentioned(expressions)), {}
        if len(parts) == 1:
            untyped = [name for name in names if (c := self.reader.column(parts[0], name)) and c.type == WRITTEN]
            possible = self.surveyor.possible(parts[0], untyped)
        for name in names:
            columns = [self.reader.column(part, name) for part in parts]
            written = [part for part, column in zip(parts, columns, strict=True) if column and column.type == WRITTEN]
            typed = dict(zip(written, self._typed(written, name, possible.get(name, ["number", "time"])), strict=True))
            for index, (part, column) in enumerate(zip(parts, columns, strict=True)):
                if column and column.sql != (alias := identifier(column.name.strip())):
                    items[index] += f", {typed.get(part, column.sql)} AS {alias}"
        return items

    def _typed(self, parts: Sequence[Part], name: str, uses: Sequence[Use]) -> list[str]:
        """Numbers if every value in the file is one, else times if every value is one, else text."""
        typed: dict[Part, str | None] = {}
        for use in uses:
            rest = [part for part in parts if part not in typed]
            self.surveyor.survey(rest, name, use)
            typed |= {part: self._as(use, part, name) for part in rest if self.surveyor.found(part, name, use).complete}
        columns = {part: self.reader.columns(part)[name][0] for part in parts}
        return [typed.get(part) or f"CASE WHEN NOT {self.missing(c)} THEN {c.sql} END" for part, c in columns.items()]

    def _as(self, use: Use, part: Part, name: str) -> str | None:
        """None for a code with leading zeros. Numbers have only the places that they need, so that products fit."""
        found = self.surveyor.found(part, name, use)
        if not found.forms:
            return "NULL"
        if use == "time":
            return self._time(part, name)[0]
        if "padded" in found.forms:
            return None
        if found.forms == ("whole",):
            return self._number(part, name).replace(EXACT, "HUGEINT")
        return self._number(part, name).replace(EXACT, f"DECIMAL(38, {found.places})")
