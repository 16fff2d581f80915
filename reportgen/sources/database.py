"""A table or view in a database. Every query bounds the day, so that cost follows the window and not the history."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from reportgen.config.source import Day, DayInFilename, Source
from reportgen.errors import CannotCheck
from reportgen.sources.cache import Cache, Tally, digest
from reportgen.sources.engine import OutOfTime, Session
from reportgen.sources.layout import Column, Layout, Part, fold, unknown_column
from reportgen.sources.reader import Reader
from reportgen.sources.readings import Readings
from reportgen.sources.rows import Rows
from reportgen.sources.sql import identifier, literal
from reportgen.sources.surveyor import as_text
from reportgen.sources.table import Census, Table, count_bucket
from reportgen.words import nearest, quoted

FINGERPRINTS_AT_ONCE = 8  # a day, and the week that coverage looks at


def subquery(query: str) -> str:
    """A user's whole query, as something to select from."""
    return "(" + re.sub(r";(?:[\s;]|--[^\n']*+)*$", "", query.strip()) + "\n)"


class TableReader(Reader):
    table: str  # the SQL that names it
    version: str | None = None  # an aggregate that changes whenever a row does, without reading the row's values
    one_snapshot = True
    _layout: Layout

    def layout(self, part: Part) -> Layout:
        return self._layout

    def relation(self, parts: Sequence[Part]) -> str:
        return f"(SELECT *, 0 AS _part FROM {self.table} AS source)"

    def checksum(self, values: str) -> str:
        """An aggregate of these values that does not depend on the order of the rows."""
        return f"sum(hash({values}))"


class DuckDBReader(TableReader):
    def __init__(self, source: Source, session: Session, cache: Cache, part: Part) -> None:
        super().__init__(source, session, cache)
        if not source.table:
            raise CannotCheck(f"{part.name} is a database; set `table` on the source")
        database = session.engine.attach(part.path)
        tables = {
            name if schema == "main" else f"{schema}.{name}": (
                f"{database}.{identifier(schema)}.{identifier(name)}",
                kind,
            )
            for schema, name, kind in session.query(f"""
                SELECT table_schema, table_name, table_type FROM information_schema.tables
                WHERE lower(table_catalog) = {literal(database[1:-1].replace('""', '"'))}""")
        }
        found = next((name for name in tables if fold(name) == fold(source.table).removeprefix("main.")), None)
        if found is None:
            raise CannotCheck(f"{part.name} has no table {quoted(source.table)}{nearest(source.table, tables)}")
        self.table, self.kind = tables[found]
        if self.kind == "VIEW":  # it may read other files, so this one's fingerprint proves nothing
            part.fingerprint += os.urandom(8).hex()
        described = session.query(f"DESCRIBE SELECT * FROM {self.table}")
        self._layout = Layout(tuple(Column(name, type_, identifier(name)) for name, type_, *_ in described))


class DatabaseTable(Table):
    reader: TableReader

    def __init__(self, readings: Readings, part: Part, day: Day) -> None:
        super().__init__(readings, [part], day)
        if isinstance(day, DayInFilename):
            raise CannotCheck("a table's `day` must be a column")
        self._part = part
        self._census = Census()
        self._counted_since: date | None = None
        self._earlier: dict[date, date | None] = {}
        self._fingerprints: dict[date, str] = {}
        self._scanned: set[date] = set()
        where, relation = self.reader.source.where, self.reader.relation([part])
        (named,) = readings.named([part], [where or ""])
        if self.day_column:
            columns = self.reader.columns(part)
            if (column := self.reader.column(part, self.day_column)) is None:
                raise unknown_column(self.day_column, (same[0].name for same in columns.values()))
            (self.clock,) = readings.clocks([part], self.day_column)
            named += f", {self.clock.sql} AS _when, {as_text(column)} AS _written"
            self._clock = replace(self.clock, sql="_when")
            # An index serves only the plain test. Trino tries a computed day on partition keys only if named once.
            computed = f"coalesce({self._clock.too_early}, true)"
            self._undated = self._clock.unreadable if column.is_time else computed
        self.kept = readings.users(where) if where else "true"
        self._from = f"FROM (SELECT *{named} FROM {relation} AS source) AS source WHERE {self.kept}"

    def census(self, since: date) -> Census:
        if self._counted_since is None:
            self._count_undated()
        if self.day_column and since < (self._counted_since or date.max):
            bounds = self._clock.since(max(since, date(1900, 1, 2)))
            bounds += f" AND {self._clock.before(self._counted_since)}" if self._counted_since else ""
            self._census.add(self._tally(bounds))
        self._counted_since = min(since, self._counted_since or date.max)
        return self._census

    def _tally(self, bounds: str) -> Tally:
        clock, tally = self._clock, Tally()
        counts = f"SELECT epoch_us(max(_when)), count(*) {self._from} AND {bounds} GROUP BY {clock.day_bucket}"
        for newest, rows in self.reader.query(counts):
            count_bucket(tally, clock, newest, rows)
        return tally

    def _count_undated(self) -> None:
        if self.day_column:
            sql = f"SELECT count(*), min(_written), max(_written) {self._from} AND {self._undated}"
        else:
            sql = f"SELECT count(*), NULL, NULL {self._from}"
        ((rows, *examples),) = self.reader.query(sql)
        self._census.add(Tally(undated=rows, examples=[example or "" for example in examples] if rows else []))

    def latest_before(self, day: date) -> date | None:
        if counted := [earlier for earlier in self.census(day).rows if earlier < day]:
            return max(counted)
        since = self._counted_since or day
        if since not in self._earlier:
            sql = f"SELECT epoch_us(max(_when)) {self._from} AND {self._clock.before(since)}"
            moment = self._clock.moment(self.reader.query(sql)[0][0]) if since.year > 1900 else None
            self._earlier[since] = moment.date() if moment else None
        return self._earlier[since]

    def parts_of(self, day: date) -> dict[Part, date | None]:
        return {self._part: None} if day in self.census(day).rows else {}

    def whole(self, day: date) -> dict[Part, date | None]:
        return {self._part: day}

    def rows(self, parts: dict[Part, date | None], days: Sequence[date]) -> Rows:
        self._scanned.update(days)
        return super().rows(parts, days)

    def fingerprint(self, day: date) -> str:
        """A day whose rows are as they were need not be judged again, though the table has grown."""
        if day not in self._fingerprints:
            week = (day + timedelta(ahead) for ahead in range(FINGERPRINTS_AT_ONCE))
            days = [each for each in week if each in self.census(day).rows and each not in self._fingerprints]
            try:
                self._fingerprints |= self._take_fingerprints(days)
            except OutOfTime:
                raise
            except CannotCheck:  # one column cannot be read; the days will pass for changed, and be judged again
                self._fingerprints |= dict.fromkeys(days, os.urandom(8).hex())
        return self._fingerprints[day]

    def _take_fingerprints(self, days: list[date]) -> dict[date, str]:
        columns, clock = self.reader.layout(self._part).columns, self.clock
        # Which rows a subquery lets through depends on other tables.
        version = None if "select" in (self.reader.source.where or "").lower() else self.reader.version
        version = version or self.reader.checksum(", ".join(column.sql for column in columns))
        found = self.reader.query(f"""
            SELECT {clock.ordinal(days)}, count(*), CAST({version} AS VARCHAR) FROM {self.reader.table} AS source
            WHERE {self.kept} AND {clock.within(days)}{" GROUP BY 1" if len(days) > 1 else ""}""")
        figures, types = {ordinal: rest for ordinal, *rest in found}, [(each.name, each.type) for each in columns]
        return {day: digest(types, self.reader.source.where, figures.get(day.toordinal())) for day in days}

    def changed(self) -> bool:
        """With no snapshot to rely on, the days that were measured are counted again."""
        if self.reader.one_snapshot or not self._scanned:
            return False
        census, days = self._census, sorted(self._scanned)
        try:
            if not self.day_column:
                return self.reader.query(f"SELECT count(*) {self._from}") != [(census.undated,)]
            now = self._tally(self._clock.within(days)).days
        except CannotCheck:
            return False  # what was measured stands
        today = datetime.now(self.readings.business).date()
        for day in days:
            then, added = census.rows.get(day, 0), now.get(day, 0) - census.rows.get(day, 0)
            # A live table never holds still: today fills, and late rows trickle into the days before.
            if added and not (census.timed and added > 0 and (day >= today or added * 100 <= then)):
                return True
        return False
