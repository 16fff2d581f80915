"""A table or view in a database. Every query bounds the day, so that cost follows the window and not the history."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from reportgen.config.source import Day, DayInFilename, Source
from reportgen.errors import CannotCheck
from reportgen.sources.cache import Cache, Tally
from reportgen.sources.engine import Session
from reportgen.sources.layout import Column, Layout, Part, fold, unknown_column
from reportgen.sources.reader import Reader
from reportgen.sources.readings import Readings
from reportgen.sources.sql import identifier, literal
from reportgen.sources.surveyor import as_text
from reportgen.sources.table import Census, Table, count_bucket
from reportgen.words import nearest, quoted


class DuckDBReader(Reader):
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
        self._table, kind = tables[found]
        if kind == "VIEW":  # it may read other files, so this one's fingerprint proves nothing
            part.fingerprint += os.urandom(8).hex()
        described = session.query(f"DESCRIBE SELECT * FROM {self._table}")
        self._layout = Layout(tuple(Column(name, type_, identifier(name)) for name, type_, *_ in described))

    def layout(self, part: Part) -> Layout:
        return self._layout

    def relation(self, parts: Sequence[Part]) -> str:
        return f"(SELECT *, 0 AS _part FROM {self._table})"


class DatabaseTable(Table):
    def __init__(self, readings: Readings, part: Part, day: Day) -> None:
        super().__init__(readings, [part], day)
        if isinstance(day, DayInFilename):
            raise CannotCheck("a table's `day` must be a column")
        self._part = part
        self._census = Census()
        self._counted_since: date | None = None
        self._earlier: dict[date, date | None] = {}
        where, relation = self.reader.source.where, self.reader.relation([part])
        (named,) = readings.named([part], [where or ""])
        if self.day_column:
            columns = self.reader.columns(part)
            if (column := self.reader.column(part, self.day_column)) is None:
                raise unknown_column(self.day_column, (same[0].name for same in columns.values()))
            (clock,) = readings.clocks([part], self.day_column)
            named += f", {clock.sql} AS _when, {as_text(column)} AS _written"
            self._clock = replace(clock, sql="_when")
        self._from = f"FROM (SELECT *{named} FROM {relation} AS source) AS source WHERE ({where or 'true'}\n)"

    def census(self, since: date) -> Census:
        if self._counted_since is None:
            self._count_undated()
        if self.day_column and since < (self._counted_since or date.max):
            clock, tally = self._clock, Tally()
            bounds = f"AND _when >= {clock.start_of(max(since, date(1900, 1, 2)))}"
            bounds += f" AND _when < {clock.start_of(self._counted_since)}" if self._counted_since else ""
            counts = f"SELECT epoch_us(max(_when)), count(*) {self._from} {bounds} GROUP BY {clock.day_bucket}"
            for newest, rows in self.reader.query(counts):
                count_bucket(tally, clock, newest, rows)
            self._census.add(tally)
        self._counted_since = min(since, self._counted_since or date.max)
        return self._census

    def _count_undated(self) -> None:
        if self.day_column:
            sql = f"SELECT count(*), min(_written), max(_written) {self._from} AND {self._clock.unreadable}"
        else:
            sql = f"SELECT count(*), NULL, NULL {self._from}"
        ((rows, *examples),) = self.reader.query(sql)
        self._census.add(Tally(undated=rows, examples=[example or "" for example in examples] if rows else []))

    def latest_before(self, day: date) -> date | None:
        if counted := [earlier for earlier in self.census(day).rows if earlier < day]:
            return max(counted)
        since = self._counted_since or day
        if since not in self._earlier:
            sql = f"SELECT epoch_us(max(_when)) {self._from} AND _when < {self._clock.start_of(since)}"
            moment = self._clock.moment(self.reader.query(sql)[0][0]) if since.year > 1900 else None
            self._earlier[since] = moment.date() if moment else None
        return self._earlier[since]

    def parts_of(self, day: date) -> dict[Part, date | None]:
        return {self._part: None} if day in self.census(day).rows else {}

    def whole(self, day: date) -> dict[Part, date | None]:
        return {self._part: day}
