"""The in-memory DuckDB that a job measures with, and each pipeline's time-limited session on it."""

import itertools
import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from reportgen.errors import CannotCheck
from reportgen.sources.sql import identifier, literal
from reportgen.words import duration

if TYPE_CHECKING:
    from reportgen.sources.remote.link import Link

MB_A_THREAD = 125
LOCK_PATIENCE = 3.0  # seconds to wait for a loader to let go of a database file

Row = tuple[Any, ...]


class OutOfTime(CannotCheck):
    """Says nothing about the query that met it, so nothing is retried."""


class Refused(CannotCheck):
    """DuckDB would not read a file's contents."""


def _threads_within(memory_limit: str) -> int:
    """Each thread holds memory that cannot be spilled."""
    amount, unit = re.findall(r"([\d.]+)\s*([MGT])", memory_limit)[0]
    megabytes = float(amount) * 1000 ** "MGT".index(unit)
    return max(1, min(os.cpu_count() or 1, int(megabytes // MB_A_THREAD)))


class Engine:
    def __init__(self, folder: Path, memory_limit: str | None = None) -> None:
        self.folder = folder
        self._scratch = tempfile.TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,  # it would hold whole files in memory
            "temp_directory": str(self.scratch / "spill"),
        }
        if memory_limit:
            settings |= {"memory_limit": memory_limit, "threads": _threads_within(memory_limit)}
        self._database = duckdb.connect(config=settings)
        self._database.execute("SET GLOBAL TimeZone = 'UTC'")
        self._attached: dict[str, str] = {}
        self._lock = threading.Lock()
        self._serial = itertools.count()
        self._sessions: set[Session] = set()
        self._closing = threading.Event()
        self._watchdog = threading.Thread(target=self._interrupt_overdue, daemon=True)
        self._watchdog.start()
        self.cancelled = False
        self.lent: dict[str, Link] = {}  # connections that every session is to use, and leave open

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._watchdog.join()
        self._database.close()
        self._scratch.cleanup()

    @contextmanager
    def session(self, time_limit: timedelta) -> Iterator["Session"]:
        with self._lock:
            session = Session(self, self._database.cursor(), time_limit)
            self._sessions.add(session)
        try:
            yield session
        finally:
            with self._lock:
                self._sessions.remove(session)
            session.close()

    def _interrupt_overdue(self) -> None:
        while not self._closing.wait(0.1):
            with self._lock:
                for session in self._sessions:
                    if session.overdue:
                        session.interrupt()

    def scratch_file(self, suffix: str = "") -> Path:
        return self.scratch / f"{next(self._serial)}{suffix}"

    def attach(self, path: str, writable: bool = False) -> str:
        """Opens a DuckDB file, once for all sessions, and returns the name that queries know it by."""
        path, give_up = os.path.realpath(path), time.monotonic() + LOCK_PATIENCE
        while True:
            try:
                with self._lock:
                    if path not in self._attached:
                        # Its views may refer to it by the name that DuckDB gives it when it is opened alone.
                        name = Path(path).stem
                        if name.lower() in {"memory", "system", "temp", "main", *self._attached.values()}:
                            name = f"{name}_{len(self._attached)}"
                        mode = "READ_WRITE" if writable else "READ_ONLY"
                        self._database.execute(f"ATTACH {literal(path)} AS {identifier(name)} ({mode}, TYPE duckdb)")
                        self._attached[path] = name.lower()
                    return identifier(self._attached[path])
            except duckdb.Error as error:
                if "file handle conflict" in str(error):
                    raise CannotCheck(f"this program has {Path(path).name} open; close it first") from None
                if not re.search(r"set lock|used by another process", str(error)):
                    raise CannotCheck(self.explain(error)) from error
                if time.monotonic() > give_up:
                    held = "open" if writable else "open for writing"
                    raise CannotCheck(f"another process holds {Path(path).name} {held}") from error
                time.sleep(0.2)

    def explain(self, error: duckdb.Error) -> str:
        """DuckDB's message without its advice, its copy of the query or this host's folders."""
        message = re.sub(r"^[A-Za-z /]+ Error: ", "", str(error).partition("\n")[0])
        if isinstance(error, duckdb.OutOfMemoryException):
            message += "; raise `memory_limit`"
        return message.replace(f"{self.folder}{os.sep}", "").replace(f"{self.scratch}{os.sep}", "")[:400]


class Session:
    """One thread's connection. Everything it does must end by its deadline."""

    def __init__(self, engine: Engine, cursor: duckdb.DuckDBPyConnection, time_limit: timedelta) -> None:
        self.engine = engine
        self.cursor = cursor
        self.time_limit = time_limit
        self.deadline = time.monotonic() + time_limit.total_seconds()
        self.links: dict[str, Link] = {}  # by the connection's name
        self._scratch_files: list[Path] = []

    @property
    def remaining(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def overdue(self) -> bool:
        return self.engine.cancelled or time.monotonic() > self.deadline

    def interrupt(self) -> None:
        self.cursor.interrupt()
        for link in list(self.links.values()):
            link.interrupt()

    def check_time(self) -> None:
        if self.overdue:
            raise OutOfTime(f"it took longer than its `time_limit` of {duration(self.time_limit)}")

    def query(self, sql: str) -> list[Row]:
        self.check_time()
        try:
            return self.cursor.execute(sql).fetchall()
        except duckdb.Error as error:
            self.check_time()
            malformed = isinstance(error, duckdb.InvalidInputException | duckdb.NotImplementedException)
            raise (Refused if malformed else CannotCheck)(self.engine.explain(error)) from error
        except UnicodeError as error:  # DuckDB's message quotes the bytes that it could not read
            raise Refused("the source holds text that is not valid UTF-8") from error

    def scratch_file(self, suffix: str = "") -> Path:
        """A path to write to, removed when the session ends."""
        self._scratch_files.append(self.engine.scratch_file(suffix))
        return self._scratch_files[-1]

    def close(self) -> None:
        self.cursor.close()
        for name in self.links.keys() - self.engine.lent.keys():
            self.links[name].close()
        for path in self._scratch_files:
            path.unlink(missing_ok=True)
