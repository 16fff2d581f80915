"""Rules that look a row up in another table, which may be in another engine than the source."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from reportgen.checks.rules.base import PARTS, Marks, Test, among, concatenated, filled, text, unless
from reportgen.config.rules import KeyedReference, Reference
from reportgen.errors import CannotCheck
from reportgen.measure.probe import Probe
from reportgen.sources.layout import WRITTEN
from reportgen.sources.rows import Rows
from reportgen.sources.spelling.numbers import EXACT
from reportgen.words import listed

MOST_FETCHED = 2_000_000  # distinct values, from either side, where the two are in different engines


class Pair(NamedTuple):
    """One column on each side, read so that equal things are equal."""

    ours: str
    theirs: str
    numeric: bool

    def canonical(self, written: str) -> object:
        return Decimal(written) if self.numeric else written


def pair(ours: Rows, own: str, theirs: Rows, other: str, compare_as: str | None = None) -> Pair:
    """As numbers or times if either side has that type, and otherwise as written."""
    columns = [ours.column(own), theirs.column(other)]
    if compare_as == "number" or (not compare_as and any(column.is_exact or column.is_float for column in columns)):
        return Pair(ours.number(own), theirs.number(other), True)
    if compare_as == "date" or (not compare_as and any(column.is_time for column in columns)):
        one, two = ours.clock(own), theirs.clock(other)
        if (one.kind, one.zone) != (two.kind, two.zone):
            one, two = one.as_aware(), two.as_aware()
        return Pair(f"epoch_us({one.sql})", f"epoch_us({two.sql})", True)
    read = "lower({})" if any(column.type == "BOOLEAN" for column in columns) else "{}"
    return Pair(read.format(text(ours.value(own))), read.format(text(theirs.value(other))), False)


class Referring(Test):
    @property
    def reference(self) -> Reference:
        assert self.rule.reference
        return self.rule.reference

    @property
    def their_columns(self) -> Sequence[str]:
        return self.reference.column or self.rule.column

    def their_probe(self) -> Probe:
        table = self.subject.other_table(self.reference.source, self.reference.day)
        return Probe(table) if self.reference.day else Probe(None, (self.period.day, table))

    def their_rows(self) -> Rows:
        """A reference that is declared and empty is a fault, not a lack."""
        probe, day = self.their_probe(), self.period.day
        if unreadable := probe.census(day).unreadable.get(day):
            raise unreadable
        if not probe.row_count(day):
            raise CannotCheck(f"{self.reference.source.name} has no rows{f' for {day}' if self.reference.day else ''}")
        return probe.rows([day])

    def their_column(self, theirs: Rows, name: str) -> str:
        try:
            theirs.column(name)
        except CannotCheck as error:
            raise CannotCheck(f"in {self.reference.source.name}, {error}") from error
        return name

    def depends_on(self) -> object:
        return self.their_probe().fingerprint(self.period.day), self.reference.day and self.period.day


class Lookup(Referring):
    def found(self, rows: Rows, own: Sequence[str], other: Sequence[str], needs: Sequence[str]) -> str:
        """Whether the other table has a row with these values, and with a value in each of `needs`."""
        theirs, pairs = self.their_rows(), []
        for ours, their in zip(own, other, strict=True):
            compare_as = self.reference.compare_as if ours in self.rule.column else None
            pairs.append(pair(rows, ours, theirs, self.their_column(theirs, their), compare_as))
        # A list that someone typed has stray spaces, which the values that it allows do not.
        typed = [theirs.column(name).type == WRITTEN and not p.numeric for name, p in zip(other, pairs, strict=True)]
        spellings = {
            _key(pairs, [f"trim({p.theirs})" if trim and t else p.theirs for p, t in zip(pairs, typed, strict=True)])
            for trim in (False, True)
        }
        usable = filled(theirs, [self.their_column(theirs, name) for name in needs])
        keys = " UNION ".join(
            f"SELECT DISTINCT {key} AS their_key FROM {theirs.sql} AS other WHERE {usable} AND {key} IS NOT NULL"
            for key in sorted(spellings)
        )
        own_key = _key(pairs, [each.ours for each in pairs])
        if rows.engine == theirs.engine:
            return f"coalesce({own_key} IN ({keys}), false)"
        return _across_engines(rows, own_key, theirs, keys, pairs)


class InTable(Lookup):
    @property
    def words(self) -> str:
        return f"must be in {self.reference.source.name}"

    def define(self, rows: Rows) -> Marks:
        own, other = self.rule.column, self.their_columns
        return unless(self.found(rows, own, other, other), filled(rows, own))


class Agrees(Lookup):
    """It covers the rows for which the other table has a value. Of those, a blank does not agree."""

    @property
    def uncovered(self) -> str:  # type: ignore[override]
        return f"{self.reference.source.name} covers none of the {self.grain}"

    @property
    def words(self) -> str:
        assert isinstance(self.reference, KeyedReference)
        verb = "must agree with" if self.rule.agrees_with else "must match"
        return f"{verb} {self.reference.source.name} by {listed(self.reference.key)}, over the {self.grain} it covers"

    def define(self, rows: Rows) -> Marks:
        assert isinstance(self.reference, KeyedReference)
        key, their_key = self.reference.key, self.reference.their_key or self.reference.key
        other = [*their_key, *self.their_columns]
        return unless(self.found(rows, [*key, self.column], other, other), self.found(rows, key, their_key, other))


def _key(pairs: Sequence[Pair], parts: Sequence[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return concatenated(f"CAST({part} AS {EXACT})" if p.numeric else part for p, part in zip(pairs, parts, strict=True))


def _across_engines(ours: Rows, own_key: str, theirs: Rows, keys: str, pairs: Sequence[Pair]) -> str:
    """Compares the distinct values here, and names to the source whichever are fewer: the found or the rest."""

    def canonical(key: str) -> tuple[object, ...]:
        return tuple(p.canonical(part) for p, part in zip(pairs, key.split(PARTS, len(pairs) - 1), strict=True))

    known = set(map(canonical, _fetch(theirs, f"SELECT {text('their_key')} FROM ({keys}) AS their_keys")))
    own = _fetch(ours, f"SELECT DISTINCT {text(own_key)} FROM day_rows WHERE {own_key} IS NOT NULL")
    strangers = {key for key in own if canonical(key) not in known}
    if len(strangers) * 2 > len(own):
        return among(ours, text(own_key), own - strangers)
    return f"({own_key} IS NOT NULL AND NOT {among(ours, text(own_key), strangers)})"


def _fetch(rows: Rows, sql: str) -> set[str]:
    found = rows.query(f"{sql} LIMIT {MOST_FETCHED + 1}")
    if len(found) > MOST_FETCHED:
        raise CannotCheck(f"its two tables are in different engines, and one has over {MOST_FETCHED:,} values")
    return {value for (value,) in found}
