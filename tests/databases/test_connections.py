"""What a connection promises: few queries, no writes, one snapshot, a time limit, and no password on show."""

import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from urllib.parse import quote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.sources.remote.address import Address
from reportgen.sources.remote.link import Link

from database_support import ORDERS, PASSWORD
from support import AS_OF, TODAY, ago, orders, past

ROWS = past(20) + orders(rows=20)
ALL_CHECKS = {"uniqueness": "id", "freshness": {"column": "loaded_at"}}
servers = pytest.mark.servers


class Statements(list):
    """What was sent. `before` is called with each, first."""

    def before(self, sql):
        pass


@pytest.fixture
def sent(monkeypatch):
    statements, run = Statements(), Link._run

    def record(link, sql):
        statements.before(sql)
        statements.append(sql)
        return run(link, sql)

    monkeypatch.setattr(Link, "_run", record)
    return statements


def everything_written(desk):
    files = [path for path in desk.root.rglob("*") if path.is_file() and path.name != "checks.yaml"]
    return desk.out + desk.err + "".join(path.read_text("latin-1") for path in files)


def beside_a_file(desk, url, **source):
    desk.csv("local.csv", ROWS)
    remote = {"source": {"connection": "warehouse", "table": "orders"} | source, "day": "day"}
    return desk.config(
        {"orders": remote, "local": {"source": "local.csv", "day": "day"}}, connections={"warehouse": url}
    )


def reason(desk):
    assert desk.verdict() == ("unverified", "unknown")
    return next(check["summary"] for check in desk.pipeline()["checks"] if check["outcome"] == "error")


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ({"connection": "warehous", "table": "t"}, "unknown connection “warehous”"),
        ({"connection": "warehouse"}, "either a `table` or a `query`"),
        ({"connection": "warehouse", "table": "t", "query": "q"}, "either a `table` or a `query`"),
        ({"connection": "warehouse", "table": "t", "path": "p"}, "either a `path` or a `connection`"),
        ({"path": "p", "query": "q"}, "`query` is for a `connection`"),
    ],
)
def test_mistakes_in_a_source(desk, source, told):
    assert desk.config({"orders": {"source": source}}, connections={"warehouse": "${UNSET}"}).call("validate") == 2
    assert told in desk.out + desk.err


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("postgresql://me:s3cr@t/#?x@127.0.0.1:{}/db", "cannot be opened: Connection refused"),
        ("postgresql+psycopg2://127.0.0.1:{}/db?user=me@corp&password=s3cr", "cannot be opened: Connection refused"),
        ("postgresql://me:s3cr@127.0.0.1:{}/db?sslmod=require", "sslmod"),
        ("trino://me:s3cr@127.0.0.1:{}/hive", "cannot be opened: Connection refused"),
        ("trino://me@127.0.0.1:{}/hive?acces_token=s3cr", "unknown option “acces_token”"),
        ("mysql://me:s3cr@127.0.0.1:{}/db", "must start with postgresql:// or trino://"),
        ("host=127.0.0.1 port={} password=s3cr", "expected a URL"),
        ("${{REPORTGEN_UNSET}}", "REPORTGEN_UNSET is not set"),
    ],
)
def test_a_bad_connection_spoils_only_its_pipelines_and_shows_no_password(desk, closed_port, url, told):
    beside_a_file(desk, url.format(closed_port)).run(exit=3)
    assert told in reason(desk)
    assert desk.verdict("local") == ("clean", "reliable")
    assert "s3cr" not in everything_written(desk)


@given(st.text("a1:/@#?&+[] é", min_size=1), st.booleans())
def test_a_password_may_be_escaped_or_not(password, escaped):
    address = Address.parse(f"postgresql://me:{quote(password, safe='') if escaped else password}@db:5/x?a=b@c")
    assert (address.password, address.server, address.path, address.options) == (password, "db:5", "x", {"a": "b@c"})


def test_a_run_on_files_loads_no_driver(desk):
    desk.one(ROWS, top={"connections": {"warehouse": "${UNSET}"}})
    script = f"import sys, reportgen; reportgen.run(as_of='{AS_OF}'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=desk.root, text=True).split()
    assert "duckdb" in loaded
    assert not {"sqlglot", "psycopg", "trino"} & set(loaded)


def test_a_clean_pipeline_takes_six_queries_every_day(desk, server, sent):
    server.one(desk, past(20, days=70) + orders(rows=20), **ALL_CHECKS)
    for day in (ago(2), ago(1), TODAY):
        sent.clear()
        assert desk.run(as_of=f"{day}T09:30").verdict() == ("clean", "reliable")
        assert len(sent) == 6, "\n\n".join(sent)


def test_a_query_and_a_where_are_in_the_engines_own_dialect(desk, server):
    own = {"postgresql": "shop SIMILAR TO 'shop[12]'", "trino": "any_match(ARRAY['1', '2'], n -> shop = 'shop' || n)"}
    server.table("orders", ROWS)
    query = f"SELECT *, 'it''s; 100%' AS note FROM {server.schema}.orders -- all\n; -- done"
    source = {"connection": "warehouse", "query": query, "where": own[server.name]}
    desk.config({"orders": {"source": source, "day": "day"}}, **server.top).run()
    assert (desk.check("volume")["value"], desk.outcome("nulls", "note")) == (4, "pass")


def test_a_table_that_is_not_there(desk, server):
    beside_a_file(desk, server.url, table=f"{server.schema}.nowhere").run(exit=3)
    assert "nowhere" in reason(desk)


def test_a_query_that_fails_spoils_only_its_check(desk, server):
    server.table("orders", ROWS)
    query = f"SELECT *, 1 / (id - id) AS broken FROM {server.schema}.orders"
    source = {"connection": "warehouse", "query": query}
    desk.config({"orders": {"source": source, "day": "day", "uniqueness": "id"}}, **server.top).run(exit=3)
    assert (desk.outcome("nulls", "broken"), desk.outcome("nulls", "shop")) == ("error", "pass")
    assert desk.outcome("uniqueness") == "pass"


def test_the_time_limit_ends_the_query_on_the_server(desk, server):
    slow, running = {
        "postgresql": (
            "SELECT current_date AS day, 1 AS endless FROM pg_sleep(600)",
            "SELECT query FROM pg_stat_activity WHERE state = 'active'",
        ),
        "trino": (
            "SELECT shipdate AS day, 1 AS endless FROM tpch.sf10000.lineitem",
            "SELECT query FROM system.runtime.queries WHERE state = 'RUNNING'",
        ),
    }[server.name]
    pipeline = {"source": {"connection": "warehouse", "query": slow}, "day": "day", "time_limit": "3s"}
    assert "`time_limit`" in reason(desk.config({"orders": pipeline}, **server.top).run(exit=3))
    assert any(all("endless" not in query for (query,) in server.sql(running)) for _ in range(50))


class Relay:
    """Stands between the client and a server, to cut the line or go silent."""

    def __init__(self, url):
        self.listener, self.port = socket.create_server(("127.0.0.1", 0)), urlsplit(url).port
        self.url = url.replace(f":{self.port}/", f":{self.listener.getsockname()[1]}/")
        self.lines, self.silent = [self.listener], False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                ends = [self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))]
                self.lines += ends
                for way in (ends, ends[::-1]):
                    threading.Thread(target=self.carry, args=way, daemon=True).start()

    def carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.silent:
                    sink.sendall(data)

    def cut(self):
        for line in self.lines:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
            line.close()


@pytest.mark.parametrize("fault", ["cut", "silence"])
def test_a_connection_that_fails_midway(desk, server, sent, fault):
    server.table("orders", ROWS)
    relay = Relay(server.url)
    fail = relay.cut if fault == "cut" else lambda: setattr(relay, "silent", True)
    sent.before = lambda sql: "is missing" in sql and fail()
    beside_a_file(desk, relay.url, **server.source())
    desk.write("checks.yaml", (desk.root / "checks.yaml").read_text() + "time_limit: 12s\n" * (fault == "silence"))
    desk.run(exit=3)
    relay.cut()
    assert ("warehouse was lost" if fault == "cut" else "`time_limit`") in reason(desk)
    assert desk.verdict("local") == ("clean", "reliable")


def test_a_load_during_the_run_is_seen_whole_or_not_at_all(desk, server, sent):
    server.one(desk, ROWS, **ALL_CHECKS)
    loads = [orders(rows=4)]
    sent.before = lambda sql: "is missing" in sql and loads and server.insert("orders", loads.pop())
    desk.run()
    seen = desk.check("volume")["value"], desk.check("uniqueness")["value"]
    assert seen == {"postgresql": (20, 0), "trino": (24, 4)}[server.name]


@servers
@pytest.mark.parametrize("by_query", [False, True])
def test_a_reload_by_truncate_is_waited_for(desk, postgresql, by_query):
    table, waiting = f"{postgresql.schema}.orders", "SELECT 1 FROM pg_locks WHERE NOT granted"
    postgresql.one(desk, ROWS, source={"table": None, "query": f"TABLE {table}"} if by_query else {}).run()
    with postgresql.connect() as loader:
        loader.execute(f"CREATE TEMP TABLE kept AS TABLE {table}; TRUNCATE {table}; INSERT INTO {table} TABLE kept")
        run = desk.spawn("run", "--as-of", AS_OF, "--fail-on", "dated")
        while run.poll() is None and not postgresql.sql(waiting):
            pass
    assert (run.communicate()[1], run.returncode) == ("", 0)


@servers
@pytest.mark.parametrize("query", ["SELECT nextval('{}.counter')", "SELECT 1) AS a; COMMIT; DROP SCHEMA {}; (SELECT 1"])
def test_postgresql_is_only_read(desk, postgresql, query):
    postgresql.sql(f"CREATE SEQUENCE {postgresql.schema}.counter")
    source = {"connection": "warehouse", "query": query.format(postgresql.schema)}
    desk.config({"orders": {"source": source, "freshness": False}}, **postgresql.top).run(exit=3)
    assert re.search("read-only transaction|multiple commands|syntax error", reason(desk))
    assert postgresql.sql(f"SELECT is_called FROM {postgresql.schema}.counter") == [(False,)]


@servers
def test_trino_is_read_in_a_read_only_transaction(desk, trino, monkeypatch):
    from reportgen.errors import CannotCheck

    close, refusals = Link.close, []

    def write_first(link):
        with pytest.raises(CannotCheck) as refusal:
            link.query(f"INSERT INTO {trino.schema}.orders (id) VALUES (1)")
        refusals.append(str(refusal.value))
        close(link)

    monkeypatch.setattr(Link, "close", write_first)
    trino.one(desk, ROWS).run()
    assert "read-only transaction" in refusals[0]


@servers
def test_a_wrong_password_and_a_refused_permission(desk, postgresql):
    schema = postgresql.schema
    postgresql.table("orders", ROWS)
    postgresql.table("open", ROWS)
    postgresql.sql(f"""CREATE ROLE {schema} LOGIN PASSWORD 's3cr@t/'; GRANT USAGE ON SCHEMA {schema} TO {schema};
        GRANT SELECT ON {schema}.open TO {schema}""")
    pipelines = {name: {"source": postgresql.source(name), "day": "day"} for name in ("orders", "open")}
    url = postgresql.url.replace(f"tester:{PASSWORD}", f"{schema}:s3cr@t/")
    assert "permission denied" in reason(desk.config(pipelines, connections={"warehouse": url}).run(exit=3))
    assert desk.verdict("open") == ("clean", "reliable")
    desk.config(pipelines, connections={"warehouse": url.replace("s3cr", "s3cr3")}).run(exit=3)
    assert "password authentication failed" in reason(desk)
    assert "s3cr" not in everything_written(desk)


@servers
@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMPTZ"])
def test_old_partitions_are_left_unread(desk, postgresql, sent, kind):
    postgresql.sql(f"""SET search_path = {postgresql.schema};
        CREATE TABLE orders (id bigint, day {kind}, loaded_at timestamp, shop text, kind text, amount numeric)
            PARTITION BY RANGE (day);
        CREATE TABLE ancient PARTITION OF orders FOR VALUES FROM ('2020-01-01') TO ('2026-01-01');
        CREATE TABLE recent PARTITION OF orders FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')""")
    postgresql.insert("orders", orders(ago(900)) + ROWS, ORDERS)
    desk.config({"orders": {"source": postgresql.source(), "day": "day", **ALL_CHECKS}}, **postgresql.top).run()
    plans = "".join(str(postgresql.sql(f"EXPLAIN {sql}")) for sql in sent if "LIMIT 0" not in sql)
    assert "recent" in plans
    assert "ancient" not in plans


@servers
def test_postgresqls_own_types(desk, postgresql):
    postgresql.sql(f"""SET search_path = {postgresql.schema};
        CREATE TYPE mood AS ENUM ('calm', 'N/A'); CREATE DOMAIN price AS numeric(9, 2);
        CREATE TABLE "Orders" AS SELECT DATE '{TODAY}' - n / 100 AS day, gen_random_uuid() AS "Id",
            CAST(CASE WHEN n < 10 THEN 'N/A' ELSE 'calm' END AS mood), CAST('1.5' AS price), CAST('1.5' AS money),
            CAST(CASE WHEN n < 2 THEN 'NaN' ELSE '1' END AS numeric), CAST(' ' AS char(3)) AS padded,
            CAST('[]' AS json), CAST('[]' AS jsonb), ARRAY[n] AS list, point(1, 2), CAST('x' AS bytea), n < 10 AS early,
            CAST('1 day' AS interval), CAST('10:00' AS time), CAST('<a/>' AS xml), CAST('infinity' AS timestamp) AS far
        FROM generate_series(0, 999) AS n; CREATE VIEW orders_view AS TABLE "Orders" """)
    for table in ("orders", "orders_view"):
        pipeline = {"source": postgresql.source(table), "day": "day", "uniqueness": "id", "volume": {"sum": "money"}}
        desk.config({"orders": pipeline}, **postgresql.top).run()
        assert [desk.check("nulls", name)["value"] for name in ("mood", "numeric", "padded", "json")] == [10, 2, 100, 0]
        assert (desk.check("volume")["value"], desk.check("nulls", "mood")["slice"]["values"]) == (150, ["true"])


@servers
def test_trinos_own_types(desk, trino):
    query = f"""SELECT DATE '{TODAY}' AS day, uuid() AS id, CAST(' ' AS char(3)) AS padded, JSON '[]' AS doc,
        IF(n > 2, ARRAY[n]) AS list, MAP(ARRAY[1], ARRAY['a']) AS pairs, CAST(ROW(1) AS ROW(a int)) AS nested,
        ARRAY[X'00'] AS opaque, X'00' AS bytes,
        TIME '10:00' AS clock, INTERVAL '1' DAY AS span, TINYINT '2' AS small,
        TIMESTAMP '{TODAY} 07:00:00.123456789 Asia/Tokyo' AS stamp FROM unnest(sequence(1, 100)) AS numbers(n)"""
    pipeline = {"day": "day", "volume": {"sum": "small"}, "freshness": {"column": "stamp"}}
    desk.config({"orders": {"source": {"connection": "warehouse", "query": query}, **pipeline}}, **trino.top).run()
    assert [desk.check("nulls", name)["value"] for name in ("padded", "list", "doc")] == [100, 2, 0]
    assert (desk.check("volume")["value"], desk.pipeline()["arrived_at"][:19]) == (200, f"{ago(1)}T22:00:00")


@servers
def test_a_live_table_in_trino_may_grow_during_the_run(desk, trino, sent):
    types, late = {"day": "TIMESTAMP"}, [{"day": f"{ago(1)} 12:00:00"}]
    trino.one(desk, late * 500, types)
    sent.before = lambda sql: "is missing" in sql and trino.insert("orders", late, types)
    assert desk.run().check("volume")["value"] == 500


def test_a_point_among_decimal_commas_is_no_number(desk, server):
    rows = orders(rows=3, amount=lambda n: ["1,5", "2", "1.5"][n])
    server.one(desk, rows, ORDERS | {"amount": "VARCHAR"}, source={"decimal": ","}, volume={"sum": "amount"})
    assert "1 value that is not a number, such as “1.5”" in reason(desk.run(exit=3))


@servers
@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_postgresql_database_that_is_not_utf8(desk, postgresql, encoding):
    plain = "TEMPLATE template0 LOCALE 'C' LOCALE_PROVIDER libc"
    with postgresql.connect(autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {postgresql.schema} ENCODING {encoding} {plain}")
    query = f"SELECT DATE '{TODAY}' AS day, unnest(ARRAY[' n/a', 'é', 'a', '']) AS größe"
    connections = {"warehouse": postgresql.url.removesuffix("postgres") + postgresql.schema}
    desk.config(
        {"orders": {"source": {"connection": "warehouse", "query": query}, "day": "day"}}, connections=connections
    )
    assert desk.run().check("nulls", "größe")["value"] == 50
