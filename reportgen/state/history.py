"""History: one SQLite file of what each run measured and concluded."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from reportgen.errors import StateError
from reportgen.state.past import DayRecord, Past

T = TypeVar("T")
FORMAT_VERSION = 1
PATIENCE = 30.0  # seconds to wait for another run's write
_TABLES = (
    """CREATE TABLE days (pipeline TEXT, day TEXT, run_date TEXT, record TEXT NOT NULL,
        PRIMARY KEY (pipeline, day, run_date)) WITHOUT ROWID""",
    "CREATE TABLE results (kind TEXT, date TEXT, name TEXT, body TEXT NOT NULL, PRIMARY KEY (kind, date, name))",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class History:
    """Reading never creates the file. Every method raises StateError if it is damaged or from a newer version."""

    def __init__(self, state: Path) -> None:
        self.path = state / "history.sqlite"
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._database:
            self._database.close()

    def past(self, pipeline: str, before: date) -> Past:
        """What runs on earlier dates recorded, so that a rerun sees just what the first run saw."""

        def load(until: date) -> list[DayRecord]:
            rows = self._select(
                """SELECT record, max(run_date) FROM days WHERE pipeline = ? AND day < ? AND run_date < ?
                   GROUP BY day ORDER BY day DESC LIMIT 64""",
                pipeline,
                until,
                before,
            )
            return [self._decode(record, DayRecord) for record, _ in rows]

        return Past(load)

    def latest_date(self, kind: str, before: date = date.max) -> date | None:
        rows = self._select("SELECT max(date) FROM results WHERE kind = ? AND date < ?", kind, before)
        return self._decode(f'"{rows[0][0]}"', date) if rows and rows[0][0] else None

    def results(
        self, kind: str, shape: type[T], first: date, last: date, only: str | None = None
    ) -> dict[date, dict[str, T]]:
        """What the reports of these dates stored under `kind`, by date (oldest first) and name."""
        found: dict[date, dict[str, T]] = {}
        sql = "SELECT date, name, body FROM results WHERE kind = ? AND date BETWEEN ? AND ?"
        sql += " AND name = coalesce(?, name) ORDER BY date, rowid"
        for day, name, body in self._select(sql, kind, first, last, only):
            found.setdefault(self._decode(f'"{day}"', date), {})[name] = self._decode(body, shape)
        return found

    def record(
        self,
        run_date: date,
        days: Mapping[str, Sequence[DayRecord]],
        results: Mapping[str, Mapping[str, object]],
        keep_from: Mapping[str, date] | None = None,
    ) -> None:
        """Stores one run, whole or not at all, in place of an earlier one on that date.

        `keep_from` drops older results of those kinds. The day records, which baselines need, are never dropped.
        """
        stamp = run_date.isoformat()
        with self._transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO days VALUES (?, ?, ?, ?)",
                (
                    (name, each.day.isoformat(), stamp, _json(each))
                    for name, records in days.items()
                    for each in records
                ),
            )
            for kind, bodies in results.items():
                database.execute("DELETE FROM results WHERE kind = ? AND date = ?", (kind, stamp))
                rows = ((kind, stamp, name, _json(body)) for name, body in bodies.items())
                database.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", rows)
            for kind, first in (keep_from or {}).items():
                database.execute("DELETE FROM results WHERE kind = ? AND date < ?", (kind, first.isoformat()))

    def _select(self, sql: str, *values: str | date | None) -> list[tuple[Any, ...]]:
        bound = [value.isoformat() if isinstance(value, date) else value for value in values]
        with self._lock, self._explained("read"):
            if not self._database and not self.path.exists():
                return []
            database = self._connect()
            return database.execute(sql, bound).fetchall() if self._is_set_up(database) else []

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained("written"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as database:
                database.execute("BEGIN IMMEDIATE")
                for statement in () if self._is_set_up(database) else _TABLES:
                    database.execute(statement)
                yield database

    def _connect(self) -> sqlite3.Connection:
        if not self._database:
            self._database = sqlite3.connect(self.path, PATIENCE, isolation_level=None, check_same_thread=False)
        return self._database

    def _is_set_up(self, database: sqlite3.Connection) -> bool:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StateError(f"{self.path.name} is in format {version}, from a newer reportgen; upgrade this one")
        return bool(version)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise StateError(f"{self.path.name} cannot be {verb}: {getattr(error, 'strerror', error)}") from error
        except sqlite3.Error as error:
            raise self._damaged(error) from error

    def _decode(self, text: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(text, type=shape)
        except (msgspec.DecodeError, TypeError) as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> StateError:
        return StateError(f"{self.path.name} is damaged ({error}); restore it, or move it aside to start afresh")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
