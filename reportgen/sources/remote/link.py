"""One pipeline's connection to an engine. An engine's module is a subclass."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import ClassVar, NamedTuple

from reportgen.errors import CannotCheck
from reportgen.sources.engine import OutOfTime, Row, Session
from reportgen.sources.remote.address import Address
from reportgen.sources.remote.translate import Dialect

CONNECT_PATIENCE = 15  # seconds


class Unreachable(OutOfTime):
    """The connection was refused or lost."""


class Field(NamedTuple):
    name: str
    type: str  # the nearest of DuckDB's types
    reading: str = "{}"  # the engine's SQL that makes the column behave as that type


class Relation(NamedTuple):
    sql: str  # in the engine's dialect
    version: str | None = None  # an aggregate that changes whenever a row does, without reading the row's values


class Link:
    driver_errors: ClassVar[tuple[type[Exception], ...]]
    one_snapshot: ClassVar[bool]  # whether every query is sure to see the same rows
    dialect: Dialect

    def __init__(self, name: str, address: Address, session: Session) -> None:
        self.name = name
        self.address = address
        self.session = session
        self._is_open = False
        self._failure: Unreachable | None = None
        self._cancelling: threading.Thread | None = None

    def open(self) -> None:
        """Connects, and begins a read-only transaction in UTC."""
        raise NotImplementedError

    def execute(self, sql: str) -> tuple[list[Row], list[Field]]:
        """One statement, whole or not at all. One that fails must not spoil the next."""
        raise NotImplementedError

    def is_lost(self, error: Exception) -> bool:
        raise NotImplementedError

    def cancel(self) -> None:
        """Stops the running statement, from another thread."""
        raise NotImplementedError

    def disconnect(self) -> None:
        raise NotImplementedError

    def find(self, names: Sequence[str]) -> Relation:
        """The table that these parts of a dotted name stand for."""
        raise NotImplementedError

    def message(self, error: Exception) -> str:
        return str(error)

    def hold(self, target: Sequence[str], staging: Sequence[str]) -> None:
        """For the gate: begins a transaction that keeps other writers from `target`, and is read-only for now."""
        raise CannotCheck(f"{self.dialect.name.title()} cannot replace a day in one transaction")

    def allow_writes(self) -> None:
        raise NotImplementedError

    def commit(self) -> None:
        raise NotImplementedError

    def query(self, sql: str) -> list[Row]:
        """Whole numbers come back as `int`, as they do from DuckDB."""
        return [tuple(map(_plain, row)) for row in self._run(sql)[0]]

    def fields(self, relation: str) -> list[Field]:
        return self._run(f"SELECT * FROM {relation} AS source LIMIT 0")[1]

    def interrupt(self) -> None:
        """Returns at once, since one watchdog serves every pipeline."""
        if self._is_open and not (self._cancelling and self._cancelling.is_alive()):
            cancelling = threading.Thread(target=self._quietly, args=[self.cancel], daemon=True)
            cancelling.start()
            self._cancelling = cancelling

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._quietly(self.disconnect)

    def _await_cancel(self) -> None:
        """Or it might stop the next statement in place of the last."""
        if self._cancelling:
            self._cancelling.join()

    def _quietly(self, action: Callable[[], None]) -> None:
        with suppress(*self.driver_errors):
            action()

    def _run(self, sql: str) -> tuple[list[Row], list[Field]]:
        self.session.check_time()
        if self._failure:
            raise self._failure
        self._await_cancel()
        with self.explained():
            if not self._is_open:
                self.open()
                self._is_open = True
            return self.execute(sql)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the driver's errors into ours."""
        try:
            yield
        except self.driver_errors as error:
            self.session.check_time()
            first_line = self.message(error).strip().partition("\n")[0]
            reason = re.sub(r"\s+", " ", self.address.scrubbed(first_line))[:400]
            if self._is_open and not self.is_lost(error):
                raise CannotCheck(reason) from error
            what = "was lost" if self._is_open else "cannot be opened"
            self._failure = Unreachable(f"the connection {self.name} {what}: {reason}")
            raise self._failure from None


def _plain(value: object) -> object:
    return int(value) if isinstance(value, Decimal) and value.as_tuple().exponent == 0 else value
