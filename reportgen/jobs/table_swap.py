"""Replaces one day of a pipeline's table with a staging table's rows, in one transaction."""

from datetime import date
from typing import TYPE_CHECKING

from reportgen.config.source import Source
from reportgen.errors import CannotCheck, UsageError
from reportgen.jobs.subjects import Sources
from reportgen.sources import listing
from reportgen.sources.database import DatabaseTable, DuckDBReader
from reportgen.sources.layout import Column
from reportgen.sources.sql import identifier, name_parts
from reportgen.words import count, listed

if TYPE_CHECKING:
    from reportgen.sources.remote.link import Link


class Swap:
    """From `begin` on, the staging table is seen as it stood then, and nobody else writes to the published one."""

    def __init__(self, sources: Sources, staged: Source) -> None:
        self.sources, self.staged = sources, staged
        self.session = sources.opener.session
        self.link: Link | None = None

    def begin(self) -> None:
        pipeline, engine = self.sources.pipeline, self.session.engine
        if name := pipeline.source.connection:
            self.link = engine.lent[name] = self.sources.opener.link(name)  # the checks run in this transaction
            self.link.hold(name_parts(pipeline.source.name), name_parts(self.staged.name))
        else:
            parts = listing.find(pipeline.source, pipeline.day, engine.folder)
            if [part.format for part in parts] != ["duckdb"]:
                raise CannotCheck("the gate publishes tables only in DuckDB and PostgreSQL")
            engine.attach(parts[0].path, writable=True)  # which locks the file
        self.target, self.staging = self._open(pipeline.source), self._open(self.staged)
        if self.target.reader.table == self.staging.reader.table:
            raise CannotCheck("they are the same table")
        self.columns = self._pair_columns()
        if pipeline.source.where and (outside := self._count(self.staging, f"{self.staging.kept} IS NOT TRUE")):
            raise CannotCheck(f"the source's `where` leaves out {count(outside, 'row')}, which would go unchecked")

    def replace_day(self, day: date) -> None:
        target, staging = self.target, self.staging
        if self.link:
            self.link.session = self.session
            self.link.allow_writes()
        else:
            self.session.query("BEGIN")
        if strays := self._count(staging, f"({_of_day(staging, day)}) IS NOT TRUE"):
            raise CannotCheck(f"it holds {count(strays, 'row')} of other days, which no override can publish")
        target.reader.query(f"DELETE FROM {target.reader.table} AS source WHERE {_of_day(target, day)}")
        ours, theirs = (", ".join(identifier(pair[side].name) for pair in self.columns) for side in (0, 1))
        into, staged = (each.readings.spelled(each.reader.table) for each in (target, staging))
        if self.link:
            self.link.query(f"INSERT INTO {into} ({ours}) OVERRIDING SYSTEM VALUE SELECT {theirs} FROM {staged}")
            self.link.query("SET CONSTRAINTS ALL IMMEDIATE")
        else:
            self.session.query(f"INSERT INTO {into} ({ours}) SELECT {theirs} FROM {staged}")
        self._require_as_checked(day)

    def commit(self) -> None:
        try:
            self.link.commit() if self.link else self.session.query("COMMIT")
        except CannotCheck as error:
            raise UsageError(f"the commit was not confirmed, so gate the batch again: {error}") from None

    def close(self) -> None:
        """What was not committed is undone."""
        if self.link:
            self.link.close()

    def _open(self, source: Source) -> DatabaseTable:
        table = self.sources.table(source, self.sources.pipeline.day)
        assert isinstance(table, DatabaseTable)
        if isinstance(table.reader, DuckDBReader) and table.reader.kind == "VIEW":
            raise CannotCheck(f"{source.name} is not a plain table")
        return table

    def _pair_columns(self) -> list[tuple[Column, Column]]:
        """The published table's column for each that is staged."""
        target, staging = self.target, self.staging
        pairs = [
            (target.reader.column(target.parts[0], column.name), column)
            for column in staging.reader.layout(staging.parts[0]).columns
        ]
        if extra := [column.name for ours, column in pairs if not ours]:
            raise CannotCheck(f"there is no column there for {listed(extra)}")
        for ours, theirs in pairs:
            if ours and ours.type != theirs.type and (ours.is_time or theirs.is_time):  # a cast could shift the zone
                raise CannotCheck(f"{theirs.name} is staged as {theirs.type.lower()}, not {ours.type.lower()}")
        return [(ours, theirs) for ours, theirs in pairs if ours]

    def _require_as_checked(self, day: date) -> None:
        """A cast may have rounded a value, or a trigger changed a row."""
        target, staging = self.target, self.staging
        ours, theirs = (", ".join(pair[side].sql for pair in self.columns) for side in (0, 1))
        ((altered,),) = target.reader.query(f"""
            SELECT count(*) FROM (SELECT {theirs} FROM {staging.reader.table} AS source EXCEPT ALL
                                  SELECT {ours} FROM {target.reader.table} AS source WHERE {_of_day(target, day)}
            ) AS altered""")
        if altered := altered or abs(self._count(target, _of_day(target, day)) - self._count(staging, "true")):
            raise CannotCheck(f"{count(altered, 'row')} would not be stored as checked; compare the columns' types")

    def _count(self, table: DatabaseTable, condition: str) -> int:
        return int(table.reader.query(f"SELECT count(*) FROM {table.reader.table} AS source WHERE {condition}")[0][0])


def _of_day(table: DatabaseTable, day: date) -> str:
    """Rows that the source's `where` leaves out may be another pipeline's, so they stay."""
    return f"{table.kept} AND {table.clock.within([day])}" if table.day_column else table.kept
