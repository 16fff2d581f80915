"""Trino, through its own Python client."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import trino
from sqlglot import exp

from reportgen.errors import CannotCheck
from reportgen.sources.engine import Row
from reportgen.sources.remote.link import CONNECT_PATIENCE, Field, Link, Relation
from reportgen.sources.remote.translate import SPACES, Dialect, Spelling
from reportgen.sources.sql import identifier, literal
from reportgen.words import nearest, quoted

_OPTIONS = ("ssl", "verify", "access_token")
_TYPES = {
    "varchar": ("VARCHAR", "{}"),
    "char": ("VARCHAR", "rtrim(CAST({} AS varchar))"),
    "real": ("FLOAT", "{}"),
    "timestamp with time zone": ("TIMESTAMPTZ", "at_timezone({}, 'UTC')"),
    "varbinary": ("BLOB", "to_hex({})"),
    "json": ("NESTED", "json_format({})"),
}
_SECONDS = "to_unixtime(CAST({0} AS timestamp(6) with time zone))"
_FUNCTIONS: dict[str, Spelling] = {
    "checksum": lambda *values: f"to_hex(checksum(ROW({', '.join(values)})))",
    "contains": "(strpos({0}, {1}) > 0)",
    "epoch": _SECONDS,
    "epoch_us": f"CAST(round({_SECONDS} * 1000000) AS bigint)",
    "isfinite": "is_finite({0})",
    "isnan": "is_nan({0})",
    "md5": "lower(to_hex(md5(to_utf8({0}))))",
    "regexp_full_match": r"regexp_like({0}, '\A(?:' || {1} || ')\z')",
    "regexp_matches": "regexp_like({0}, {1})",
    "timezone": "with_timezone({1}, {0})",
    "trim": lambda text, characters=None: f"trim({text}, {characters or literal(SPACES)})",
}
_TIMES = {
    exp.DataType.Type.TIMESTAMP: "timestamp(6)",
    exp.DataType.Type.TIMESTAMPNTZ: "timestamp(6)",
    exp.DataType.Type.TIMESTAMPTZ: "timestamp(6) with time zone",
}


def _rewrite(node: exp.Expr, write: Callable[[exp.Expr], str]) -> str | None:
    if isinstance(node, exp.CTE):
        node.set("materialized", None)  # Trino always inlines
    elif isinstance(node, exp.Cast) and node.to.this in _TIMES:  # a plain cast keeps only milliseconds
        value, to = write(node.this), _TIMES[node.to.this]
        if isinstance(node, exp.TryCast):
            return f"TRY_CAST(replace(replace({value}, 'T', ' '), 'Z', '+00:00') AS {to})"
        return f"TIMESTAMP {value}" if node.this.is_string else f"CAST({value} AS {to})"
    return None


class Trino(Link):
    driver_errors = (trino.exceptions.Error, trino.exceptions.HttpError, OSError, ValueError)
    one_snapshot = False  # that is up to each connector
    dialect = Dialect("trino", _FUNCTIONS, _rewrite)
    _cursor: Any = None

    def open(self) -> None:
        address, options = self.address, self.address.options
        for option in options.keys() - _OPTIONS:
            raise ValueError(f"unknown option {quoted(option)}{nearest(option, _OPTIONS)}")
        auth: Any = trino.auth.BasicAuthentication(address.user, address.password) if address.password else None
        auth = trino.auth.JWTAuthentication(options["access_token"]) if "access_token" in options else auth
        secure = auth or options.get("ssl", "").lower() == "true" or address.server.endswith(":443")
        catalog, _, schema = address.path.partition("/")
        self._connection: Any = trino.dbapi.Connection(  # type: ignore[no-untyped-call, unused-ignore]
            host=f"{'https' if secure else 'http'}://{address.server}",
            user=address.user or None,
            catalog=catalog or None,
            schema=schema or None,
            auth=auth,
            verify=options.get("verify", True),
            source="reportgen",
            timezone="UTC",
            max_attempts=2,
            request_timeout=min(2 * CONNECT_PATIENCE, max(2, self.session.remaining)),
        )
        self._begin()

    def _begin(self) -> None:
        """The client's own transactions cannot be read-only, so the header that names one is set here."""
        self._transaction = None
        request = self._connection._create_request()
        request.transaction_id = trino.transaction.NO_TRANSACTION
        response = request.post("START TRANSACTION READ ONLY")
        while True:
            status = request.process(response)
            self._transaction = response.headers.get(trino.constants.HEADER_STARTED_TRANSACTION, self._transaction)
            if not status.next_uri:
                break
            response = request.get(status.next_uri)
        request.transaction_id = self._transaction

    def execute(self, sql: str) -> tuple[list[Row], list[Field]]:
        if not self._transaction:
            self._begin()
        self._cursor = self._connection.cursor()
        try:
            rows = self._cursor.execute(sql).fetchall()
            self.session.check_time()  # a query that was cancelled may end quietly, with only some of its rows
            return rows, [_field(column.name, column.type_code) for column in self._cursor.description]
        except trino.exceptions.TrinoQueryError:
            self._quietly(self._end)  # a failure aborts the transaction
            raise
        finally:
            self._cursor = None

    def _end(self) -> None:
        if self._transaction:
            self._transaction = None
            self._connection.cursor().execute("ROLLBACK").fetchall()

    def find(self, names: Sequence[str]) -> Relation:
        if len(names) > 3:
            raise CannotCheck(f"{quoted('.'.join(names))} has more parts than CATALOG.SCHEMA.TABLE")
        return Relation(".".join(map(identifier, names)))

    def message(self, error: Exception) -> str:
        if isinstance(error, trino.exceptions.TrinoQueryError):
            return re.sub(r"^line \d+:\d+: ", "", error.message)
        cause = re.search(r"\[(?:Errno -?\d+|SSL[^\]]*)\] ([^'\"(]+)|(Read timed out)", str(error))
        return cause[1] or cause[2] if cause else str(error)

    def is_lost(self, error: Exception) -> bool:
        return not isinstance(error, trino.exceptions.TrinoQueryError | trino.exceptions.TrinoDataError)

    def cancel(self) -> None:
        if cursor := self._cursor:
            cursor.cancel()

    def disconnect(self) -> None:
        if not self._failure:
            self._quietly(self._end)
        self._connection.close()


def _field(name: str, type_: str) -> Field:
    base = re.sub(r"\(.*\)", "", type_).lower()
    if base in ("array", "map", "row"):  # JSON is their only way to text, and cannot hold every type
        opaque = re.search(r"(?i)\b(zone|varbinary|time|interval|uuid|char|ipaddress)\b", type_)
        return Field(name, "NESTED", "{}" if opaque else "json_format(CAST({} AS json))")
    return Field(name, *_TYPES.get(base, (base.upper(), "{}")))


LINK = Trino
