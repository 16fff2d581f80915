from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TODAY, Desk, ago, orders, past


def figures(desk):
    return {fact["label"]: int(fact["text"]) for fact in desk.check("uniqueness")["evidence"] if fact["text"].isdigit()}


def test_repeated_keys_surplus_rows_and_incomplete_keys_are_told_apart(desk):
    today = orders(id=lambda n: 1 if n < 3 else 2 if n < 5 else "" if n == 5 else ...)
    desk.one(past() + today, uniqueness="id").run()
    assert (desk.outcome("uniqueness"), desk.check("uniqueness")["value"]) == ("stop", 3)
    assert figures(desk) == {"Repeated keys": 2, "Surplus rows": 3, "Incomplete keys": 1}


def test_an_incomplete_key_alone_is_a_warning(desk):
    desk.one(past() + orders(id=lambda n: "" if n == 0 else ...), uniqueness="id").run()
    assert desk.outcome("uniqueness") == "warn"


@pytest.mark.parametrize(("copies", "outcome"), [(3, "pass"), (4, "stop")])
def test_max_allows_a_share_of_surplus_rows(desk, copies, outcome):
    desk.one(past() + orders(id=lambda n: 1 if n < copies else ...), uniqueness={"key": "id", "max": "2%"}).run()
    assert desk.outcome("uniqueness") == outcome


def test_scope_all_sets_the_day_against_the_whole_table(desk):
    rows = past() + orders(id=lambda n: orders(ago(20))[0]["id"] if n == 0 else ...)
    assert desk.one(rows, uniqueness="id").run().outcome("uniqueness") == "pass"
    assert desk.one(rows, uniqueness={"key": "id", "scope": "all"}).run().check("uniqueness")["value"] == 1


@pytest.mark.parametrize(
    ("key", "surplus"), [("n", 0), ("CASE n WHEN 7 THEN 8 ELSE n END", 1), ("n * 1000003 // 2", 0)]
)
def test_a_large_day_of_whole_numbers_is_counted_exactly(desk, key, surplus):
    desk.parquet("orders.parquet", f"SELECT {key} AS id, DATE '{TODAY}' AS day FROM range(250000) AS t(n)")
    desk.config({"orders": {"source": "orders.parquet", "day": "day", "uniqueness": "id"}}).run()
    assert desk.check("uniqueness")["value"] == surplus


PART = st.sampled_from([None, "", "a", "A", "a|", "|b", "b", "NULL"])


@given(st.lists(st.tuples(PART, PART), min_size=1, max_size=8))
def test_keys_compare_column_by_column_and_as_written(tmp_path_factory, keys):
    desk = Desk(tmp_path_factory.mktemp("keys"))
    values = ", ".join(f"({', '.join('NULL' if part is None else repr(part) for part in key)})" for key in keys)
    desk.parquet(
        "orders.parquet", f"SELECT a::TEXT AS a, b::TEXT AS b, DATE '{TODAY}' AS day FROM (VALUES {values}) t(a, b)"
    )
    desk.config({"orders": {"source": "orders.parquet", "day": "day", "uniqueness": ["a", "b"], "nulls": False}}).run()
    assert desk.check("uniqueness")["value"] == sum(size - 1 for size in Counter(keys).values())


def test_scope_all_takes_in_the_days_up_to_the_report_and_none_later(desk):
    for back, surplus in ((0, 1), (-1, 0)):
        rows = orders(ago(1), 1, id=7) + orders(ago(back), 1, id=7)
        desk.one(rows, uniqueness={"key": "id", "scope": "all"}, lag_days=1)
        assert desk.run().check("uniqueness")["value"] == surplus
