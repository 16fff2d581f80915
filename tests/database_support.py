"""Real database servers on loopback, and one way to put the same tables in each engine.

Import the fixtures into a conftest.py. To keep a server between test runs, start it with
`python tests/database_support.py trino` (or `postgresql`) and export the variable that it prints.
"""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import duckdb
import pytest

from reportgen.sources.sql import identifier, literal

from support import require

POSTGRESQL = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
TRINO = Path.home() / ".cache/reportgen-tests/trino"
PASSWORD = "tiger-lily-7"
ORDERS = {
    "id": "BIGINT",
    "day": "DATE",
    "loaded_at": "TIMESTAMP",
    "shop": "VARCHAR",
    "kind": "VARCHAR",
    "amount": "DECIMAL(18, 2)",
}
_serial = itertools.count()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def postgresql_server(*settings):
    """Its collation is not byte order, and its zone is not UTC, so that nothing can lean on either."""
    with tempfile.TemporaryDirectory(prefix="reportgen-postgresql-") as name:
        folder, port, user = Path(name), free_port(), "nobody" if os.geteuid() == 0 else None
        (folder / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [POSTGRESQL.with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        locale = ["-E", "UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        call("initdb", "-U", "tester", "--pwfile=password", "-A", "scram-sha-256", "--no-sync", *locale)
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", *settings]
        options = " ".join(f"-c {setting}" for setting in [f"port={port}", "timezone=Asia/Kolkata", *settings])
        call("pg_ctl", "start", "-w", "-l", "log", "-o", options)
        try:
            yield f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def _trino_node(port, coordinator, works, catalogs):
    home = TRINO / "opt/trino-server"
    with tempfile.TemporaryDirectory(prefix="reportgen-trino-") as name:
        folder = Path(name)
        (folder / "etc/catalog").mkdir(parents=True)
        (folder / "plugin").mkdir()
        for plugin, more in {"memory": "", "tpch": "", **catalogs}.items():
            (folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
            (folder / f"etc/catalog/{plugin}.properties").write_text(f"connector.name={plugin}\n{more}")
        settings = {
            "coordinator": str(port == coordinator).lower(),
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{coordinator}",
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "plugin.dir": folder / "plugin",
        } | ({"node-scheduler.include-coordinator": str(works).lower()} if port == coordinator else {})
        (folder / "etc/config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        java = [TRINO / "bin/java", "-Xmx2G", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M"]
        java += ["-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", home / "lib/*"]
        with (folder / "log").open("w") as log:
            process = subprocess.Popen([*java, "io.trino.server.TrinoServer"], cwd=folder, stdout=log, stderr=log)
        try:
            give_up = time.monotonic() + 300
            while "SERVER STARTED" not in (written := (folder / "log").read_text()):
                assert process.poll() is None and time.monotonic() < give_up, written[-4000:]
                time.sleep(0.5)
            yield
        finally:
            process.kill()
            process.wait()


@contextmanager
def trino_server(workers=0, **catalogs):
    """With `workers`, the coordinator does no work of its own. `catalogs` are more connectors, with their settings."""
    port = free_port()
    with ExitStack() as nodes:
        nodes.enter_context(_trino_node(port, port, not workers, catalogs))
        for _ in range(workers):
            nodes.enter_context(_trino_node(free_port(), port, True, catalogs))
        url = f"trino://tester@127.0.0.1:{port}/memory"
        for _ in range(60):
            if Trino(url).sql("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'")[0][0] > workers:
                break
            time.sleep(1)
        yield url


class Database:
    """Types and values are written as for DuckDB."""

    types = {}  # noqa: RUF012

    def __init__(self, url):
        self.url = url
        self.schema = f"test_{os.getpid()}_{next(_serial)}"

    @property
    def top(self):
        """The config's top-level keys."""
        return {"connections": {"warehouse": self.url}}

    def source(self, table="orders", /, **more):
        return {"connection": "warehouse", "table": f"{self.schema}.{table}", **more}

    def table(self, name, rows, types=ORDERS):
        columns = ", ".join(f"{identifier(column)} {self.types.get(kind, kind)}" for column, kind in types.items())
        self.sql(f"CREATE TABLE {self.schema}.{identifier(name)} ({columns})")
        self.insert(name, rows, types)

    def insert(self, name, rows, types=ORDERS):
        casts = ", ".join(f"CAST(c{n} AS {self.types.get(kind, kind)})" for n, kind in enumerate(types.values()))
        names = ", ".join(f"c{n}" for n in range(len(types)))
        for start in range(0, len(rows), 4000):
            written = ([row.get(column) for column in types] for row in rows[start : start + 4000])
            values = self.values([[None if value is None else str(value) for value in row] for row in written], names)
            self.sql(f"INSERT INTO {self.schema}.{identifier(name)} SELECT {casts} FROM {values}")

    def values(self, rows, names):
        listed = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        return f"(VALUES {listed}) AS given({names})"

    def one(self, desk, rows, types=ORDERS, top=None, source=None, **settings):
        """A single pipeline, `orders`, in one table."""
        self.table("orders", rows, types)
        pipeline = {"source": self.source(**source or {}), "day": "day", **settings}
        return desk.config({"orders": pipeline}, **self.top | (top or {}))


class DuckDB(Database):
    name = "duckdb"
    top = {}  # noqa: RUF012

    def source(self, table="orders", **more):
        return {"path": self.url, "table": f"{self.schema}.{table}", **more}

    def sql(self, sql):
        with duckdb.connect(self.url) as connection:
            return connection.execute("SET TimeZone = 'UTC'").execute(sql).fetchall()


class PostgreSQL(Database):
    name = "postgresql"
    types = {"DOUBLE": "float8", "FLOAT": "float4"}  # noqa: RUF012

    def connect(self, **options):
        import psycopg

        return psycopg.connect(self.url, **options)

    def sql(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []


class Trino(Database):
    name = "trino"
    types = {"FLOAT": "real", "TIMESTAMP": "timestamp(6)", "TIMESTAMPTZ": "timestamp(6) with time zone"}  # noqa: RUF012

    def sql(self, sql):
        import trino

        port = urlsplit(self.url).port
        connection = trino.dbapi.connect("127.0.0.1", port, "tester", catalog="memory", timezone="UTC")
        return [tuple(row) for row in connection.cursor().execute(sql).fetchall()]

    def values(self, rows, names):
        """Trino plans a long VALUES slowly."""
        text = "\x1e".join("\x1f".join("\x1d" if value is None else value for value in row) for row in rows)
        cells = ", ".join(f"nullif(cells[{n + 1}], chr(29))" for n in range(len(rows[0])))
        lines = f"SELECT split(line, chr(31)) AS cells FROM unnest(split({literal(text)}, chr(30))) AS lines(line)"
        return f"(SELECT {cells} FROM ({lines})) AS given({names})"


def _kept_or_started(variable, start, present, what):
    if variable in os.environ:
        yield os.environ[variable]
        return
    require(present, what)
    with start() as url:
        yield url


@pytest.fixture(scope="session")
def postgresql_url():
    yield from _kept_or_started("REPORTGEN_TEST_POSTGRESQL", postgresql_server, POSTGRESQL, "PostgreSQL")


@pytest.fixture(scope="session")
def trino_url():
    yield from _kept_or_started("REPORTGEN_TEST_TRINO", trino_server, TRINO.exists(), "Trino")


def _with_schema(database):
    database.sql(f"CREATE SCHEMA {database.schema}")
    return database


@pytest.fixture
def duck(tmp_path):
    return _with_schema(DuckDB(str(tmp_path / "warehouse.duckdb")))


@pytest.fixture
def postgresql(postgresql_url):
    return _with_schema(PostgreSQL(postgresql_url))


@pytest.fixture
def trino(trino_url):
    return _with_schema(Trino(trino_url))


def engines(*names):
    return [pytest.param(name, marks=[] if name == "duck" else [pytest.mark.servers]) for name in names]


@pytest.fixture(params=engines("duck", "postgresql", "trino"))
def database(request):
    """Each engine in turn."""
    return request.getfixturevalue(request.param)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    start = {"postgresql": postgresql_server, "trino": trino_server}[sys.argv[1]]
    with start(*map(int, sys.argv[2:])) as url, suppress(KeyboardInterrupt):
        print(f"export REPORTGEN_TEST_{sys.argv[1].upper()}={url}", flush=True)
        signal.pause()
