"""A table in a SQLite file, read by way of a CSV copy, since any of its columns can hold any type."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from reportgen.errors import CannotCheck
from reportgen.sources.engine import LOCK_PATIENCE
from reportgen.sources.formats.delimited import Delimited
from reportgen.sources.layout import WRITTEN, Column, Layout, Part, fold
from reportgen.sources.sql import identifier
from reportgen.words import nearest, quoted


class Sqlite(Delimited):
    can_rewrite = False

    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        layouts = []
        for part in parts:
            with self._table(part) as (_, _, names):
                layouts.append(Layout.of((name, WRITTEN) for name in names))
        return layouts

    def marked(self, part: Part, column: Column) -> set[str]:
        if self.source.decimal:  # the copy writes numbers with that mark
            return set()
        with self._table(part) as (database, table, _):
            name = identifier(column.name)
            found = database.execute(f"SELECT DISTINCT typeof({name}) FROM {table} WHERE {name} GLOB '*[.,]*'")
            return {"number" if kind == "real" else "text" for (kind,) in found}

    def copy(self, part: Part, rewrite: bool) -> Path:
        copy = self.session.scratch_file(".csv")
        with self._table(part) as (database, table, names), copy.open("w", encoding="utf-8", newline="") as file:
            fields = ", ".join(
                f"""CASE typeof({column}) WHEN 'null' THEN '' WHEN 'blob' THEN hex({column})
                    WHEN 'text' THEN '"' || replace({column}, '"', '""') || '"'
                    WHEN 'real' THEN '"' || replace({column}, '.', '{self.source.decimal or "."}') || '"'
                    ELSE CAST({column} AS TEXT) END"""
                for column in map(identifier, names)
            )
            file.write(",".join(["_"] * len(names)) + "\n")
            file.writelines(",".join(row) + "\n" for row in database.execute(f"SELECT {fields} FROM {table}"))
        return copy

    @contextmanager
    def _table(self, part: Part) -> Iterator[tuple[sqlite3.Connection, str, list[str]]]:
        wanted = self.source.table
        if not wanted:
            raise CannotCheck("it is a database; set `table` on the source")
        try:
            uri = f"{self.local(part).as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True, timeout=LOCK_PATIENCE)) as database:
                database.set_progress_handler(lambda: self.session.overdue, 100_000)
                known = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type <> 'index'")]
                table = next((identifier(name) for name in known if fold(name) == fold(wanted)), None)
                if not table:
                    raise CannotCheck(f"it has no table {quoted(wanted)}{nearest(wanted, known)}")
                yield database, table, [c[0] for c in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
        except sqlite3.Error as error:
            self.session.check_time()
            undecodable = str(error).startswith("Could not decode")  # the message goes on to quote the value
            raise CannotCheck("it holds text that is not valid UTF-8" if undecodable else str(error)) from error


READER = Sqlite
