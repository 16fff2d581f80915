import hashlib
import json

import pytest

from support import TODAY, ago, orders, past

TARGET = f"data/{TODAY}.csv"


@pytest.fixture
def desk(desk):
    desk.daily_files(past())
    return desk.config({"orders": {"source": "data/*.csv", "day": "day", "uniqueness": "id"}})


def gate(desk, rows, *options, to=TARGET, at="02:45"):
    desk.csv("in.csv", rows, list(orders()[0]))
    return desk.call("gate", "orders", "in.csv", "--as-of", f"{TODAY}T{at}", "--publish-to", to, *options)


def test_a_good_batch_is_published_byte_for_byte_with_a_receipt(desk):
    assert gate(desk, orders()) == 0
    content, (receipt,) = (desk.root / "in.csv").read_bytes(), desk.receipts()
    assert (desk.root / TARGET).read_bytes() == content
    assert (receipt["decision"], receipt["day"], receipt["time"]) == ("published", str(TODAY), f"{TODAY}T02:45:00Z")
    assert receipt["sha256"] == hashlib.sha256(content).hexdigest()


def test_a_warning_is_published_with_a_marker(desk):
    assert gate(desk, orders(rows=70)) == 0 and "1 marker" in desk.out
    assert desk.run().verdict() == ("degraded", "caveat")


@pytest.mark.parametrize(
    "rows",
    [
        orders(rows=9),
        [],
        orders(id=1),
        orders(kind=""),
        orders() + orders(ago(1), 1),
        [*orders(), orders(id=5)[0] | {"day": "soon"}],
        orders(ago(1)),
    ],
)
def test_a_stop_leaves_the_published_file_alone(desk, rows):
    before = desk.csv(TARGET, orders()).read_bytes()
    assert gate(desk, rows) == 1 and (desk.root / TARGET).read_bytes() == before
    assert [receipt["decision"] for receipt in desk.receipts()] == ["stopped"]
    assert len(list(desk.root.glob("data/*"))) == 29


def test_a_stop_reads_as_the_system_working(desk):
    gate(desk, orders(rows=9))
    assert desk.run().verdict() == ("failed-closed", "dated")
    section = desk.pipeline()["section"]
    facts = {fact["label"]: fact["text"] for fact in section["stops"][0]["facts"]}
    assert (section["title"], facts["Time"], facts["Check that caught it"]) == (
        "failed closed, as designed",
        "02:45",
        "Volume",
    )
    assert "9 rows" in facts["Trigger"] and "Nothing was published" in facts["Action taken"]
    assert desk.run(as_of=f"{TODAY}T02:44").verdict() == ("stale", "dated")


@pytest.mark.parametrize("sizes", [(9, 100), (100, 9)])
def test_every_stop_is_shown_even_when_another_batch_got_through(desk, sizes):
    for rows in sizes:
        gate(desk, orders(rows=rows))
    assert desk.run().verdict() == ("clean", "reliable") and len(desk.pipeline()["section"]["stops"]) == 1


def test_a_stop_after_one_report_is_in_the_next_and_no_later(desk):
    desk.daily_files(orders() + orders(ago(-1)) + orders(ago(-2)))
    desk.run()
    gate(desk, orders(rows=9), at="15:00")
    assert desk.run(as_of=ago(-1)).pipeline()["section"]["stops"]
    assert desk.run(as_of=ago(-2)).pipeline()["section"] is None


def test_a_stopped_day_is_not_an_allowed_empty_day(desk):
    desk.config({"orders": {"source": "data/*.csv", "day": "day", "max_empty_days": 1}})
    assert gate(desk, orders(rows=9)) == 1
    assert desk.run().verdict() == ("failed-closed", "dated")


def test_an_override_publishes_and_the_report_still_judges(desk):
    assert gate(desk, orders(rows=9), "--override", "Shops were shut") == 0
    assert desk.run().verdict() == ("degraded", "unreliable") and "Shops were shut" in desk.page("md")
    assert gate(desk, orders(rows=9), "--override", " ") == 2


def test_an_override_does_not_pass_an_error(desk):
    desk.write("in.csv", f"id,day\n1,{TODAY}\n2,{TODAY},x\n")
    assert desk.call("gate", "orders", "in.csv", "--as-of", TODAY, "--publish-to", TARGET, "--override", "go") == 1
    assert not (desk.root / TARGET).exists()


def test_an_earlier_day_can_be_reloaded(desk):
    assert gate(desk, orders(ago(3), 101), "--day", ago(3), to=f"data/{ago(3)}.csv") == 0


@pytest.mark.parametrize(
    "target", [f"data/{ago(1)}.csv", "data/x.parquet", "data/x.csv.gz", "data", "in.csv", "x.duckdb"]
)
@pytest.mark.parametrize("rows", [100, 9])
def test_it_refuses_to_lose_data_or_mislabel_a_format(desk, target, rows):
    before = {path: path.read_bytes() for path in desk.root.glob("data/*")}
    assert gate(desk, orders(rows=rows), "--override", "go", to=target) == 2
    assert {path: path.read_bytes() for path in desk.root.glob("data/*")} == before and not desk.receipts()


def test_rows_that_the_checks_filter_out_are_not_lost_either(desk):
    desk.config({"orders": {"source": {"path": "data/*.csv", "where": "shop <> 'old'"}, "day": "day"}})
    desk.csv("data/all.csv", orders(ago(60), shop="old"))
    assert gate(desk, orders(), to="data/all.csv") == 2 and "other days" in desk.err


def test_a_snapshot_is_replaced_whole(desk):
    desk.csv("all.csv", past())
    desk.config({"orders": {"source": "all.csv"}})
    assert gate(desk, past(days=2), to="all.csv") == 0


def test_a_first_batch_needs_nothing_before_it(desk):
    desk.config({"orders": {"source": "new/*.csv", "day": "day"}})
    assert gate(desk, orders(), to=f"new/{TODAY}.csv") == 0 and "not assessed" in desk.out


def test_where_names_hold_the_day_they_must_agree_with_it(desk):
    desk.config({"orders": {"source": "data/*.csv", "day": {"filename": "%Y-%m-%d"}}})
    assert gate(desk, orders(), to=f"data/{ago(1)}.csv") == 2
    assert desk.call("gate", "orders", f"data/{ago(1)}.csv", "--as-of", TODAY, "--publish-to", TARGET) == 1
    assert gate(desk, orders()) == 0


def test_a_hive_key_need_not_be_in_the_batch(desk):
    for back in range(1, 29):
        desk.csv(f"lake/day={ago(back)}/part.csv", [{"id": n} for n in range(back, back + 100)])
    desk.config({"orders": {"source": "lake", "day": "day"}})
    for rows, code in ((9, 1), (100, 0)):
        desk.csv("in.csv", [{"id": n} for n in range(rows)])
        assert (
            desk.call("gate", "orders", "in.csv", "--as-of", TODAY, "--publish-to", f"lake/day={TODAY}/part.csv")
            == code
        )
    assert desk.run().verdict() == ("clean", "reliable")


def test_another_job_can_write_a_receipt(desk):
    receipt = {"pipeline": "orders", "time": f"{TODAY}T02:00:00", "day": str(TODAY), "decision": "stopped"}
    desk.write(".reportgen/receipts/loader.json", json.dumps(receipt))
    assert desk.run().verdict() == ("failed-closed", "dated")
