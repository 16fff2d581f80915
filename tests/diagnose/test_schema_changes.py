import duckdb
import pytest
import yaml

from reportgen.checks import nulls

from diagnose_support import causes
from support import TODAY, ago, orders, past


def renamed(rows, old, new):
    return [{new if name == old else name: value for name, value in row.items()} for row in rows]


def remarks(desk):
    return " ".join(remark["text"] for remark in desk.report["remarks"])


def run_files(desk, today):
    desk.daily_files(past(days=3) + today)
    return desk.config({"orders": {"source": "data/*.csv", "day": "day"}}).run()


def test_a_new_column_on_a_clean_day_is_a_remark(desk):
    assert run_files(desk, orders(coupon="none")).verdict() == ("clean", "reliable")
    assert remarks(desk) == f"Its columns changed between {ago(1)} and {TODAY}: added coupon."


def test_another_order_or_case_is_no_change(desk):
    assert remarks(run_files(desk, [dict(reversed(row.items())) for row in renamed(orders(), "shop", "SHOP")])) == ""


@pytest.mark.parametrize(("new", "why"), [("s_hop", "punctuation"), ("outlet", "same values")])
def test_a_rename_is_a_hypothesis_on_the_absent_column(desk, new, why):
    found = causes(run_files(desk, renamed(orders(), "shop", new)), "nulls", "shop")["renamed"]
    assert (found["values"], found["hypothesis"]) == ([new], True)
    assert why in found["text"]
    assert f"probably renamed shop to {new}" in remarks(desk)


def test_an_unrelated_column_in_its_place_is_no_rename(desk):
    run_files(desk, renamed(orders(shop=lambda n: "yes" if n % 2 else "no"), "shop", "gift"))
    assert causes(desk, "nulls", "shop").keys() == {"removed"}
    assert "added gift; removed shop" in remarks(desk)


def test_a_table_that_was_altered_is_set_against_history(desk):
    def execute(sql):
        with duckdb.connect(desk.root / "shop.duckdb") as database:
            database.execute(sql)

    execute(f"CREATE TABLE t AS SELECT DATE '{ago(1)}' AS day, n::INT AS id, 'a' AS shop FROM range(9) AS r(n)")
    desk.config({"orders": {"source": {"path": "shop.duckdb", "table": "t"}, "day": "day"}}).run(as_of=ago(1))
    execute("ALTER TABLE t ALTER id TYPE VARCHAR; ALTER TABLE t RENAME shop TO outlet")
    execute("INSERT INTO t SELECT day + 1, id, outlet FROM t")
    assert "retyped id (from integer to varchar); probably renamed shop to outlet" in remarks(desk.run())


def with_outlet_on(*days_ago, days=6):
    rows = (orders(ago(back), 10) for back in range(days, -1, -1))
    return [
        row
        for day in rows
        for row in (renamed(day, "shop", "outlet") if (TODAY - day[0]["day"]).days in days_ago else day)
    ]


@pytest.mark.parametrize("kept", ["source", "history"])
def test_a_rename_that_was_undone_leaves_no_column_missed(desk, kept):
    desk.daily_files(with_outlet_on(2, days=4))
    desk.config({"orders": {"source": "data/*.csv", "day": "day"}})
    for back in (3, 2, 1) if kept == "history" else ():
        desk.run(as_of=ago(back))
    for back in (4, 3, 2) if kept == "history" else ():
        (desk.root / f"data/{ago(back)}.csv").unlink()
    assert {check["outcome"] for check in desk.run().pipeline()["checks"] if check["kind"] == "nulls"} == {"pass"}


def test_a_rename_that_comes_again_is_a_stop_again(desk, monkeypatch):
    monkeypatch.setattr(nulls, "STAND_IN_REACH", 6)
    desk.daily_files(with_outlet_on(6, 0, days=8))
    assert desk.config({"orders": {"source": "data/*.csv", "day": "day"}}).run().outcome("nulls", "shop") == "stop"


def test_a_column_that_came_and_went_is_missed_until_the_offered_note_is_added(desk):
    desk.daily_files(orders(ago(3)) + orders(ago(2), coupon="none") + orders(ago(1)) + orders())
    pipelines = {"orders": {"source": "data/*.csv", "day": "day"}}
    check = desk.config(pipelines).run().check("nulls", "coupon")
    assert check["outcome"] == "stop"
    desk.config(pipelines, yaml.safe_load(check["evidence"][-1]["text"])).run()
    assert desk.verdict() == ("clean", "reliable")
