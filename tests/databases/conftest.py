import socket

import pytest

from database_support import DuckDB, database, duck, engines, postgresql, postgresql_url, trino, trino_url  # noqa: F401
from support import AS_OF, Desk


class Twins:
    """A project on one engine and its twin on DuckDB. Each run must report the same on both."""

    def __init__(self, desk, database):  # noqa: F811
        self.desk, self.database = desk, database
        self.pairs = [(desk, database)]
        if database.name != "duckdb":
            (desk.root / "twin").mkdir()
            twin = DuckDB(str(desk.root / "twin/warehouse.duckdb"))
            twin.schema = database.schema
            twin.sql(f"CREATE SCHEMA {twin.schema}")
            self.pairs.append((Desk(desk.root / "twin"), twin))

    def each(self, step):
        return [step(*pair) for pair in self.pairs]

    def one(self, rows, *types, **settings):
        self.each(lambda desk, engine: engine.one(desk, rows, *types, **settings))
        return self

    def table(self, *arguments):
        self.each(lambda _, engine: engine.table(*arguments))

    def run(self, as_of=AS_OF, exit=0):
        reports = self.each(lambda desk, _: without_sql(desk.run(as_of=as_of, exit=exit).report["pipelines"]))
        assert reports[0] == reports[-1]
        return self.desk


def without_sql(value):
    """Each engine's SQL is its own."""
    if isinstance(value, dict):
        return {key: without_sql(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_sql(each) for each in value]
    return "SQL" if isinstance(value, str) and "SELECT " in value else value


@pytest.fixture
def twins(desk, database):  # noqa: F811
    return Twins(desk, database)


@pytest.fixture(params=engines("postgresql", "trino"))
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=engines("duck", "postgresql"))
def writable(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def closed_port():
    """Ours for the length of the test, and not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
