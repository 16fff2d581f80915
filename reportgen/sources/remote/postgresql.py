"""PostgreSQL, through psycopg."""

import math
import os
import re
import socket
import time
from collections.abc import Callable, Sequence
from urllib.parse import quote

import psycopg
from sqlglot import exp

from reportgen.errors import CannotCheck
from reportgen.sources.engine import Row
from reportgen.sources.remote.link import CONNECT_PATIENCE, Field, Link, Relation
from reportgen.sources.remote.translate import SPACES, Dialect, Spelling
from reportgen.sources.sql import literal
from reportgen.words import nearest, quoted

CANCEL_PATIENCE = 3  # seconds
_SETTINGS = {"TimeZone": "UTC", "DateStyle": "ISO", "standard_conforming_strings": "on", "extra_float_digits": "1"}
_SETTINGS["jit"] = "off"  # compiling a long query takes more time than it saves
_SETTINGS["work_mem"] = "128MB"  # a subquery that does not fit is searched again for every row

# Text compares by its bytes, as in DuckDB, whatever the database's collation.
_TEXT = '(CAST({} AS text) COLLATE "C")'
_TYPES = {
    "bool": ("BOOLEAN", "{}"),
    "int2": ("SMALLINT", "{}"),
    "int4": ("INTEGER", "{}"),
    "int8": ("BIGINT", "{}"),
    "numeric": ("DECIMAL", "nullif({}, 'NaN')"),
    "money": ("DECIMAL", "CAST({} AS numeric)"),
    "float4": ("FLOAT", "{}"),
    "float8": ("DOUBLE", "{}"),
    "date": ("DATE", "{}"),
    "timestamp": ("TIMESTAMP", "{}"),
    "timestamptz": ("TIMESTAMPTZ", "{}"),
    "uuid": ("UUID", "{}"),
    "json": ("NESTED", _TEXT),
    "jsonb": ("NESTED", "{}"),
    "bytea": ("BLOB", "{}"),
}

# Before version 16 there is no asking whether a cast would fail, so these say exactly what will not.
_LEAP_YEAR = r"(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_MONTH_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DAY = rf"(?!0000)(\d{{4}}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
_TIME = r"[T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,9})?)?"
_CASTABLE = {
    exp.DataType.Type.DATE: _DAY,
    exp.DataType.Type.TIMESTAMP: f"{_DAY}({_TIME})?",
    exp.DataType.Type.TIMESTAMPNTZ: f"{_DAY}({_TIME})?",
    exp.DataType.Type.TIMESTAMPTZ: rf"{_DAY}{_TIME}(Z|[+-](0\d|1[0-5])(:?[0-5]\d)?)",
}
_NUMBER = r"\s*[+-]?(\d{1,60}(\.\d{0,200})?|\.\d{1,200})([eE][+-]?\d{1,3})?\s*"


def _matches(text: str, pattern: str, whole: bool = False) -> str:
    """RE2's flags must come first here, and its word boundary is another letter."""
    flags = re.match(r"'\(\?([is]+)\)", pattern)
    pattern = re.sub(r"\\(.)", lambda m: {"b": r"\y", "B": r"\Y", "z": r"\Z"}.get(m[1], m[0]), pattern)
    pattern = f"'{pattern[flags.end() :]}" if flags else pattern
    operator = "~*" if flags and "i" in flags[1] else "~"
    return f"(({text}) {operator} ('^(?:' || {pattern} || ')$'))" if whole else f"(({text}) {operator} ({pattern}))"


def _functions(spaces: str) -> dict[str, Spelling]:
    return {
        "contains": "(strpos({0}, {1}) > 0)",
        "count_if": "count(*) FILTER (WHERE {0})",
        "epoch": "date_part('epoch', {0})",
        "epoch_us": "CASE WHEN isfinite({0}) THEN round(extract(epoch FROM {0}) * 1000000) END",
        "checksum": lambda *values: f"sum(hash_record_extended(ROW({', '.join(values)}), 0))",
        "isfinite": "(abs({0}) < 'Infinity')",
        "isnan": "({0} = 'NaN')",
        "lower": '(lower(({0}) COLLATE "default") COLLATE "C")',
        "regexp_full_match": lambda text, pattern: _matches(text, pattern, whole=True),
        "regexp_matches": _matches,
        "timezone": "(({1}) AT TIME ZONE {0})",
        "trim": lambda text, characters=None: f"btrim({text}, {characters or literal(spaces)})",
    }


def _rewrite(node: exp.Expr, write: Callable[[exp.Expr], str]) -> str | None:
    if isinstance(node, exp.TryCast) and not node.to.is_type(*exp.DataType.TEXT_TYPES):
        return _try_cast(_TEXT.format(write(node.this)), node.to, write(node.to))
    if isinstance(node, exp.NullSafeEQ) and node.find_ancestor(exp.Join):  # which could not be joined by hash
        return f"ARRAY[{write(node.this)}] = ARRAY[{write(node.expression)}]"
    return None


def _try_cast(text: str, to: exp.DataType, name: str) -> str:
    if to.this in _CASTABLE:
        return f"CASE WHEN {text} ~ '^{_CASTABLE[to.this]}$' THEN CAST({text} AS {name}) END"
    if to.is_type(*exp.DataType.FLOAT_TYPES):
        limit = "1e38" if to.is_type("float") else "1e308"
    elif to.is_type("decimal"):
        precision, scale = (int(each.name) for each in to.expressions)
        limit = f"1e{precision - scale}"
    elif to.is_type("bigint", "int"):
        limit = str(2 ** (63 if to.is_type("bigint") else 31) - 1)
    else:
        raise CannotCheck(f"PostgreSQL cannot try a cast to {name}")
    number = f"CAST({text} AS numeric)"
    return f"CASE WHEN {text} !~ '^{_NUMBER}$' THEN NULL WHEN abs({number}) < {limit} THEN CAST({number} AS {name}) END"


class PostgreSQL(Link):
    driver_errors = (psycopg.Error, OSError, UnicodeError)
    one_snapshot = True
    dialect = Dialect("postgres", _functions(SPACES), _rewrite)
    _pinned = _running = False

    def open(self) -> None:
        address, patience = self.address, max(2, min(CONNECT_PATIENCE, math.ceil(self.session.remaining)))
        options = {"application_name": "reportgen", "connect_timeout": str(patience), "keepalives_idle": "30"}
        options |= address.options | {"client_encoding": "UTF8"}
        options |= {key: value for key, value in [("user", address.user), ("password", address.password)] if value}
        url = psycopg.conninfo.make_conninfo(f"postgresql://{address.server}/{quote(address.path)}", **options)
        self._connection = psycopg.connect(url, autocommit=True, prepare_threshold=None)
        if self._connection.info.parameter_status("server_encoding") != "UTF8":
            self.dialect = Dialect("postgres", _functions(" "), _rewrite)  # it could not take in the other spaces
        self._begin()

    def _begin(self, first: str = "", mode: str = "READ ONLY") -> None:
        """The snapshot is taken by the first query after `first`. LOCAL settings leave a pooler's session clean."""
        settings = "".join(f"SET LOCAL {name} = {literal(value)}; " for name, value in _SETTINGS.items())
        self._send(f"BEGIN ISOLATION LEVEL REPEATABLE READ {mode}; {settings}{self._timeout}; {first}; SAVEPOINT step")

    @property
    def _timeout(self) -> str:
        return f"SET LOCAL statement_timeout = {min(2**31 - 1, max(1, math.ceil(self.session.remaining * 1000) + 50))}"

    def _send(self, sql: str, alone: bool = False) -> psycopg.Cursor[Row]:
        """The binary protocol takes one statement alone, so a user's SQL cannot end the transaction."""
        self._await_cancel()
        self._running = True
        try:
            return self._connection.execute(sql.encode(), binary=alone)
        finally:
            self._running = False

    def execute(self, sql: str) -> tuple[list[Row], list[Field]]:
        self._send(f"RELEASE step; SAVEPOINT step; {self._timeout}")
        try:
            cursor = self._send(sql, alone=True)
        except psycopg.Error:
            if not self._connection.closed:
                self._send("ROLLBACK TO step")
            raise
        return (cursor.fetchall(), list(map(self._field, cursor.description))) if cursor.description else ([], [])

    def _field(self, column: psycopg.Column) -> Field:
        known = self._connection.adapters.types.get(column.type_code)
        if known and known.array_oid == column.type_code:
            return Field(column.name, "NESTED", _TEXT)
        return Field(column.name, *_TYPES.get(known.name if known else "", ("VARCHAR", _TEXT)))

    def fields(self, relation: str) -> list[Field]:
        fields = super().fields(relation)
        self._pin()
        return fields

    def _pin(self, lock: str = "") -> None:
        """To a snapshot from before it, a reload by TRUNCATE leaves a table empty. So it is taken after any wait."""
        if not self._pinned:
            with self.explained():
                self._send("ROLLBACK")
                self._begin(lock)
            self._pinned = True

    def find(self, names: Sequence[str]) -> Relation:
        name, kind = self.look_up(names)
        if kind in "rpv":
            self._pin(f"LOCK {name} IN ACCESS SHARE MODE")
        # Any write gives a row a new `xmin`. `age` is its cheapest way to a number, but counts from the present.
        writes = "sum((CAST(age(xmin) AS bigint) - age(CAST('3' AS xid))) & 4294967295)"
        return Relation(name, writes if kind in "rpm" else None)

    def hold(self, target: Sequence[str], staging: Sequence[str]) -> None:
        (ours, kind), (staged, staged_kind) = self.look_up(target), self.look_up(staging)
        if kind not in "rp" or staged_kind not in "rp":
            raise CannotCheck(f"{ours if kind not in 'rp' else staged} is not a plain table")
        for (child,) in self.query(f"""
            SELECT CAST(CAST(conrelid AS regclass) AS text) FROM pg_catalog.pg_constraint
            WHERE confrelid = CAST({literal(ours)} AS regclass) AND confdeltype IN ('c', 'n', 'd')"""):
            raise CannotCheck(f"deleting a day's rows would change {child} too, through its foreign key")
        with self.explained():
            self._send("ROLLBACK")
            self._begin(f"LOCK {ours} IN SHARE ROW EXCLUSIVE MODE; LOCK {staged} IN ACCESS SHARE MODE", "READ WRITE")
            self._send("SAVEPOINT checks; SET TRANSACTION READ ONLY; SAVEPOINT step")
        self._pinned = True

    def allow_writes(self) -> None:
        with self.explained():
            self._send("RELEASE checks; SAVEPOINT step")

    def commit(self) -> None:
        with self.explained():
            self._send("COMMIT")

    def look_up(self, names: Sequence[str]) -> tuple[str, str]:
        """The table's full name and its `relkind`. Names match in any case, and an exact match wins."""
        *schemas, table = names
        place = f"lower(nspname) = lower({literal(schemas[-1])})" if schemas else "pg_table_is_visible(c.oid)"
        if len(schemas) > 1:
            place += f" AND lower(current_database()) = lower({literal('.'.join(schemas[:-1]))})"
        tables = f"""FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND {place}"""
        found = self.query(f"""
            SELECT format('%I.%I', nspname, relname), CASE WHEN relhassubclass AND EXISTS (
                SELECT FROM pg_catalog.pg_foreign_table JOIN pg_catalog.pg_inherits ON inhrelid = ftrelid
            ) THEN 'f' ELSE CAST(relkind AS text) END
            {tables} AND lower(relname) = lower({literal(table)})
            ORDER BY relname <> {literal(table)}, nspname <> {literal("".join(schemas[-1:]))}, 1 LIMIT 1""")
        if not found:
            others = [name for (name,) in self.query(f"SELECT relname {tables} AND nspname <> 'pg_catalog'")]
            raise CannotCheck(f"{self.name} has no table {quoted('.'.join(names))}{nearest(table, others)}")
        return found[0][0], found[0][1]

    def message(self, error: Exception) -> str:
        stated = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        return stated or re.sub(r"^connection (failed|is bad): (connection to server .*? failed: )?", "", str(error))

    def is_lost(self, error: Exception) -> bool:
        return self._connection.closed or self._connection.info.transaction_status.name != "INTRANS"

    def cancel(self) -> None:
        if not self._running:
            return
        give_up = time.monotonic() + CANCEL_PATIENCE
        self._quietly(lambda: self._connection.cancel_safe(timeout=CANCEL_PATIENCE))
        while self._running:
            if time.monotonic() > give_up:  # a server that has gone silent keeps no time limit
                with socket.socket(fileno=os.dup(self._connection.fileno())) as connection:
                    connection.shutdown(socket.SHUT_RDWR)
                return
            time.sleep(0.05)

    def disconnect(self) -> None:
        self._connection.close()


LINK = PostgreSQL
