import duckdb
import pytest

import reportgen

from database_support import ORDERS
from support import AS_OF, TODAY, ago, orders, past

HISTORY = past(20)
servers = pytest.mark.servers


def arguments(database, staging="staging", target="orders"):
    publish = ["--publish-to", f"{database.schema}.{target}"] if target else []
    return ["gate", "orders", f"{database.schema}.{staging}", "--table", "--as-of", AS_OF, *publish]


def rows_of(database, where="true"):
    return database.sql(f"SELECT * FROM {database.schema}.orders WHERE {where} ORDER BY id, shop")


def test_a_good_batch_replaces_its_day_alone_and_may_be_gated_again(desk, writable):
    writable.one(desk, HISTORY + orders(rows=7, shop="old"), uniqueness={"key": "id", "scope": "all"})
    writable.table("staging", orders(rows=20))
    earlier = rows_of(writable, f"day < '{TODAY}'")
    for _ in range(2):
        assert desk.call(*arguments(writable)) == 0, desk.out + desk.err
        assert rows_of(writable) == earlier + writable.sql(f"SELECT * FROM {writable.schema}.staging ORDER BY id")
    assert desk.receipts()[-1]["published_to"] == f"{writable.schema}.orders"
    assert desk.run().verdict() == ("clean", "reliable")


def test_a_stop_touches_nothing_and_an_override_publishes(desk, writable):
    writable.one(desk, HISTORY, uniqueness="id").run()
    writable.table("staging", orders(rows=10) * 2)
    before = rows_of(writable)
    assert desk.call(*arguments(writable)) == 1
    assert rows_of(writable) == before
    assert desk.run().verdict() == ("failed-closed", "dated")
    assert desk.call(*arguments(writable), "--override", "known repeats") == 0
    assert len(rows_of(writable)) == len(before) + 20


def test_any_engine_checks_a_staging_table(desk, database):
    database.one(desk, HISTORY)
    database.table("staging", orders(rows=3))
    assert desk.call(*arguments(database, target=None)) == 1
    assert "below the usual 20" in desk.out


@servers
def test_trino_does_not_publish(desk, trino):
    trino.one(desk, [])
    assert desk.call(*arguments(trino)) == 2
    assert "Trino cannot replace a day in one transaction" in desk.err


@pytest.mark.parametrize(
    ("rows", "types", "settings", "more", "told"),
    [
        (orders(rows=20, amount="10.004"), {"amount": "DECIMAL(18, 3)"}, {}, [], "20 rows would not be stored as"),
        (orders(rows=20, id="x"), {"id": "VARCHAR"}, {}, [], "is not published"),
        (orders(rows=20, note="n"), {"note": "VARCHAR"}, {}, [], "no column there for note"),
        (orders(rows=20), {"loaded_at": "TIMESTAMPTZ"}, {}, [], "loaded_at is staged as timestamp"),
        (orders(rows=19) + orders(ago(1), 1), {}, {}, ["--override", "why"], "1 row of other days"),
        (orders(rows=20), {}, {"source": {"where": "shop <> 'shop1'"}}, [], "leaves out 2 rows"),
        (
            orders(rows=20),
            {},
            {"rules": {"shops": {"column": "shop", "one_of": "shop1", "action": "quarantine"}}},
            [],
            "`action` of shops",
        ),
    ],
)
def test_what_would_not_be_published_as_checked_is_refused(desk, writable, rows, types, settings, more, told):
    writable.one(desk, HISTORY + orders(rows=5), **settings)
    writable.table("staging", rows, ORDERS | types)
    before = rows_of(writable)
    assert desk.call(*arguments(writable), *more) == 2, desk.out
    assert told in desk.err
    assert (rows_of(writable), desk.receipts()) == (before, [])


@pytest.mark.parametrize(
    ("staging", "target", "told"),
    [
        ("stagin", "orders", "has no table"),
        ("orders", "orders", "the same table"),
        ("seen", "orders", "not a plain table"),
        ("orders", "staging", "only to the pipeline's own"),
    ],
)
def test_the_wrong_tables_are_refused(desk, writable, staging, target, told):
    writable.one(desk, orders(rows=5))
    writable.table("staging", orders(rows=5))
    writable.sql(f"CREATE VIEW {writable.schema}.seen AS SELECT * FROM {writable.schema}.staging")
    assert desk.call(*arguments(writable, staging, target)) == 2
    assert told in desk.err


def test_rows_outside_the_sources_where_stay(desk, writable):
    writable.one(desk, orders(rows=20), source={"where": "shop = 'shop1'"})
    writable.table("staging", orders(rows=3, shop="shop1"))
    assert desk.call(*arguments(writable)) == 0, desk.out + desk.err
    assert (len(rows_of(writable)), len(rows_of(writable, "shop = 'shop1'"))) == (21, 3)


def test_a_snapshot_is_replaced_whole(desk, writable):
    writable.one(desk, HISTORY, day=None)
    writable.table("staging", orders(rows=5))
    assert desk.call(*arguments(writable)) == 0, desk.out + desk.err
    assert len(rows_of(writable)) == 5


def test_without_a_receipt_nothing_is_published(desk, writable):
    writable.one(desk, HISTORY, top={"receipts": desk.write("in-the-way", "").name})
    writable.table("staging", orders(rows=20))
    assert desk.call(*arguments(writable)) == 2
    assert len(rows_of(writable)) == len(HISTORY)


@servers
def test_gates_at_once_leave_one_batch(desk, postgresql):
    postgresql.one(desk, HISTORY)
    for n in range(3):
        postgresql.table(f"staging{n}", orders(rows=20, shop=f"batch{n}"))
    gates = [desk.spawn(*arguments(postgresql, f"staging{n}")) for n in range(3)]
    assert [(gate.communicate()[1], gate.returncode) for gate in gates] == [("", 0)] * 3
    published = rows_of(postgresql, f"day = '{TODAY}'")
    assert (len(published), len({row[3] for row in published})) == (20, 1)


@servers
def test_rows_staged_after_the_checks_began_are_not_published(desk, postgresql, monkeypatch):
    from reportgen.jobs.table_swap import Swap

    postgresql.one(desk, HISTORY)
    postgresql.table("staging", orders(rows=20))
    replace_day = Swap.replace_day
    monkeypatch.setattr(Swap, "replace_day", lambda *a: (postgresql.insert("staging", orders()), replace_day(*a)))
    assert desk.call(*arguments(postgresql)) == 0
    assert len(rows_of(postgresql)) == len(HISTORY) + 20


@servers
def test_the_checks_cannot_write_though_the_gate_can(desk, postgresql):
    postgresql.sql(f"CREATE SEQUENCE {postgresql.schema}.counter")
    postgresql.one(desk, HISTORY, source={"where": f"nextval('{postgresql.schema}.counter') > 0"})
    postgresql.table("staging", orders(rows=20))
    assert desk.call(*arguments(postgresql)) == 2
    assert "read-only transaction" in desk.err


@servers
def test_a_cascading_foreign_key_is_refused(desk, postgresql):
    postgresql.one(desk, orders(rows=5))
    postgresql.table("staging", orders(rows=5))
    postgresql.sql(f"""SET search_path = {postgresql.schema}; ALTER TABLE orders ADD PRIMARY KEY (id);
        CREATE TABLE lines (id bigint REFERENCES orders ON DELETE CASCADE)""")
    assert desk.call(*arguments(postgresql)) == 2
    assert "lines too" in desk.err


def test_a_database_out_of_reach_is_a_stop_with_a_receipt(desk, closed_port):
    source = {"connection": "warehouse", "table": "orders"}
    desk.config({"orders": {"source": source}}, connections={"warehouse": f"postgresql://127.0.0.1:{closed_port}/db"})
    assert desk.call("gate", "orders", "staging", "--table", "--publish-to", "orders") == 1
    assert "cannot be opened" in desk.receipts()[0]["checks"][0]["summary"]


@servers
def test_a_writer_that_never_lets_go_is_a_stop(desk, postgresql):
    postgresql.one(desk, HISTORY, time_limit="3s")
    postgresql.table("staging", orders(rows=20))
    with postgresql.connect() as writer:
        writer.execute(f"DELETE FROM {postgresql.schema}.orders WHERE false")
        assert desk.call(*arguments(postgresql)) == 1
    assert "`time_limit`" in desk.receipts()[0]["checks"][0]["summary"]


def test_a_duckdb_file_that_the_caller_still_holds_is_left_alone(desk, duck):
    duck.one(desk, HISTORY)
    duck.table("staging", orders(rows=20))
    with duckdb.connect(duck.url), pytest.raises(reportgen.ReportgenError, match="close it first"):
        reportgen.gate(
            "orders",
            f"{duck.schema}.staging",
            table=True,
            publish_to=f"{duck.schema}.orders",
            config=desk.root / "checks.yaml",
            as_of=AS_OF,
        )
    assert len(rows_of(duck)) == len(HISTORY)
