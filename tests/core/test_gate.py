import hashlib
import json

import pytest

from hourly_support import hours
from support import AS_OF, TODAY, ago, orders, past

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
    assert (receipt["published_to"], receipt["override"]) == (TARGET, None)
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
    assert [(receipt["decision"], receipt["published_to"]) for receipt in desk.receipts()] == [("stopped", None)]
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


def test_a_batch_may_be_empty_where_the_day_may(desk):
    desk.config({"orders": {"source": "data/*.csv", "day": "day", "max_empty_days": 1}})
    assert gate(desk, []) == 0
    assert [(check["outcome"], check["value"]) for check in desk.receipts()[0]["checks"]] == [("pass", 0)]


@pytest.mark.parametrize("day", [ago(1), "soon"])
def test_a_batch_of_other_days_rows_is_not_an_allowed_empty_one(desk, day):
    desk.config({"orders": {"source": "data/*.csv", "day": "day", "max_empty_days": 1}})
    assert gate(desk, [row | {"day": day} for row in orders()]) == 1 and not (desk.root / TARGET).exists()


@pytest.mark.parametrize("target", ["s3://lake/orders.csv", "delta/part/orders.csv", "orders.db", "orders.sqlite"])
def test_it_publishes_only_to_a_plain_local_file(desk, target):
    desk.write("delta/_delta_log/0.json", "{}")
    assert gate(desk, orders(), to=target) == 2 and not (desk.root / target).exists()


def test_a_name_with_no_suffix_takes_the_format_of_the_other(desk):
    assert gate(desk, orders(), to="latest") == 0
    assert desk.call("gate", "orders", "latest", "--as-of", TODAY, "--publish-to", TARGET) == 0


def test_undated_rows_may_be_replaced_only_in_the_days_own_file(desk):
    for target, code in (("data/latest.csv", 2), (TARGET, 0)):
        desk.csv(target, [*orders(), orders()[0] | {"day": ""}])
        assert gate(desk, orders(), to=target) == code
        (desk.root / target).unlink()


@pytest.mark.parametrize(("name", "day"), [("in.csv", ago(1)), (f"day={ago(1)}/in.csv", None)])
def test_a_hive_target_does_not_relabel_a_batch_of_another_day(desk, name, day):
    desk.csv(f"lake/day={ago(1)}/part.csv", [{"id": 1}])
    desk.config({"orders": {"source": "lake", "day": "day"}})
    desk.csv(name, [{"id": 2, "day": day} if day else {"id": 2}])
    assert desk.call("gate", "orders", name, "--as-of", TODAY, "--publish-to", f"lake/day={TODAY}/part.csv") == 1


def test_only_a_first_batch_decides_for_itself_that_the_table_is_live(desk):
    def timed(day):
        return [row | {"day": row["loaded_at"]} for row in orders(day)]

    assert gate(desk, timed(TODAY)) == 0
    desk.config({"orders": {"source": "new/*.csv", "day": "day"}})
    assert gate(desk, timed(ago(1)), to="new/first.csv") == 0


def gate_hours(desk, end, at, day=TODAY, **settings):
    """The checks of the day's rows up to `end`, by kind."""
    desk.one([row for row in hours(f"{TODAY}T00:00") if row["day"] < str(day)], schedule="hourly", **settings)
    desk.csv("in.csv", [row for row in hours(f"{day}T{end}", days=1) if row["day"] > str(day)])
    desk.call("gate", "orders", "in.csv", "--as-of", f"{TODAY}T{at}")
    return {check["kind"]: check for check in desk.receipts()[-1]["checks"]}


@pytest.mark.parametrize(
    ("end", "at", "settings", "rows", "usual"),
    [
        ("09:30", "09:30", {}, 18, 18),
        ("08:00", "09:45:00", {}, 16, 16),
        ("08:00", "09:45:01", {}, 16, 18),
        ("08:00", "09:30", {"freshness": False}, 16, 18),
    ],
)
def test_an_hourly_batch_is_held_to_the_hours_that_are_due(desk, end, at, settings, rows, usual):
    check = gate_hours(desk, end, at, **settings)["volume"]
    assert (check["value"], check["baseline"]) == (rows, usual)


def test_before_one_in_the_morning_an_hourly_batch_is_the_whole_of_yesterday(desk):
    check = gate_hours(desk, "23:59", "00:30", ago(1))["volume"]
    assert (check["day"], check["value"], check["baseline"]) == (str(ago(1)), 48, 48)


@pytest.mark.parametrize(
    ("ledger", "day", "outcome"),
    [([{"day": TODAY}], "day", "not_assessed"), (hours(AS_OF, days=1), "day", "pass"), ([{"n": 1}], None, "stop")],
)
def test_part_of_a_day_is_not_reconciled_with_a_ledger_of_whole_days(desk, ledger, day, outcome):
    desk.csv("ledger.csv", ledger)
    settings = {"against": {"source": "ledger.csv", **({"day": day} if day else {})}}
    assert gate_hours(desk, "09:30", "09:30", reconciliation=settings)["reconciliation"]["outcome"] == outcome


def test_rows_of_the_hour_that_is_not_over_are_checked_too(desk):
    desk.one(hours(f"{TODAY}T00:00"), schedule="hourly", uniqueness="day", volume=False)
    desk.csv("in.csv", [{"day": f"{TODAY}T{time}:00+00:00"} for time in ("08:15", "09:15", "09:15")])
    assert desk.call("gate", "orders", "in.csv", "--as-of", AS_OF) == 1 and "surplus" in desk.out


def test_a_stop_with_nowhere_to_leave_a_receipt_stands_and_a_good_batch_waits(desk):
    desk.write(".reportgen/receipts", "not a folder")
    assert (gate(desk, orders(rows=9)), gate(desk, orders())) == (1, 2) and not (desk.root / TARGET).exists()


def test_an_override_that_was_not_needed_is_not_recorded(desk):
    assert gate(desk, orders(), "--override", "In case") == 0
    assert [(receipt["decision"], receipt["override"]) for receipt in desk.receipts()] == [("published", None)]


def test_a_stop_counts_the_rows_of_other_days_and_of_none(desk):
    gate(desk, [*orders(), *orders(ago(1), 3), orders(id=5)[0] | {"day": ""}])
    assert [check["value"] for check in desk.receipts()[0]["checks"] if check["kind"] == "batch"] == [4]


def test_a_batch_is_taken_at_the_callers_word_where_only_folders_hold_the_day(desk):
    desk.csv(f"lake/day={ago(1)}/part.csv", [{"id": 1}])
    desk.config({"orders": {"source": "lake", "day": "day"}})
    for row, code in (({"id": 2}, 0), ({"id": 2, "day": TODAY}, 0), ({"id": 2, "day": ago(1)}, 1)):
        desk.csv("in.csv", [row])
        assert desk.call("gate", "orders", "in.csv", "--as-of", TODAY) == code


def test_a_batch_for_today_is_judged_as_todays_before_it_is_due(desk):
    desk.config({"orders": {"source": "data/*.csv", "day": "day", "freshness": {"due": "03:00"}}})
    assert gate(desk, orders(), at="02:45") == 0


def test_a_file_of_any_name_is_replaced_only_if_it_holds_no_other_day_even_at_a_stop(desk):
    for held, rows, code in ((TODAY, 100, 0), (ago(40), 9, 2)):
        desk.csv("data/latest.csv", orders(held))
        assert gate(desk, orders(rows=rows), to="data/latest.csv") == code


def test_an_hourly_snapshot_is_judged_whole(desk):
    desk.csv("all.csv", orders())
    desk.config({"orders": {"source": "all.csv", "schedule": "hourly"}})
    assert gate(desk, orders(), to="all.csv") == 0


def test_a_stop_of_another_day_does_not_make_a_late_day_failed_closed(desk):
    assert gate(desk, orders(ago(1), 9), "--day", ago(1), to=f"data/{ago(1)}.csv") == 1
    assert desk.run().verdict() == ("stale", "dated")
