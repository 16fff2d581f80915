"""The gate judges the day as its readers would find it, and replaces only what the batch stands in for."""

import duckdb
import openpyxl
import pytest

from support import TODAY, ago, orders, past

TARGET = f"data/{TODAY}.csv"
COLUMNS = list(orders()[0])
REGIONS = ("EU", "US", "ASIA")
LEDGER = {"against": {"source": "ledger.csv", "day": "day", "sum": "n"}}


def pipeline(desk, notes=None, **settings):
    desk.config({"orders": {"source": "data/*.csv", "day": "day", **settings}}, notes)


def gate(desk, rows, to=TARGET, *options, at=f"{TODAY}T09:05"):
    desk.csv("in.csv", rows, None if rows else COLUMNS)
    return desk.call("gate", "orders", "in.csv", "--as-of", at, *(["--publish-to", to] if to else []), *options)


def said(desk):
    return " ".join((desk.out + desk.err).split())


def hours(day, which):
    return [{"id": f"{day} {h} {n}", "day": f"{day} {h:02}:{n * 9:02}:30"} for h in which for n in range(6)]


def bare(day, region, rows=100):
    return [{"id": f"{day} {region} {n}"} for n in range(rows)]


def region_file(day, region):
    return f"lake/day={day}/region={region}/part.csv"


@pytest.fixture
def lake(desk):
    for back in range(1, 16):
        for region in REGIONS:
            desk.csv(region_file(ago(back), region), bare(ago(back), region))
    pipeline(desk, source="lake")
    return desk


@pytest.fixture
def hourly(desk):
    for back in range(1, 16):
        desk.csv(f"data/{ago(back)}.csv", hours(ago(back), range(24)))
    pipeline(desk, schedule="hourly", uniqueness="id")
    return desk


@pytest.mark.parametrize("source", ["data/*.csv", "data", "./data/**/*.csv"])
def test_a_retry_under_a_new_name_is_judged_with_the_first_load(desk, source):
    desk.daily_files(past() + orders())
    pipeline(desk, source=source, uniqueness="id")
    assert gate(desk, orders(amount="11.00"), f"data/{TODAY}_retry.csv") == 1
    assert "100 surplus rows" in said(desk) and f"data/{TODAY}.csv" in said(desk)
    assert gate(desk, orders(rows=80)) == 0 and "80 rows" in said(desk)
    assert gate(desk, orders(), "outbox/orders.csv") == 0 and gate(desk, orders(), None) == 0


def test_retries_at_the_same_moment_publish_once(desk):
    desk.daily_files(past())
    pipeline(desk, uniqueness="id")
    desk.csv("in.csv", orders())
    gates = [desk.spawn("gate", "orders", "in.csv", "--as-of", TODAY, "--publish-to", f"data/{n}.csv") for n in "ab"]
    assert sorted(each.communicate() and each.returncode for each in gates) == [0, 1]


def test_only_the_days_own_rows_of_a_file_beside_it_count(desk):
    desk.csv("data/all.csv", past() + orders()[:60])
    pipeline(desk, uniqueness="id")
    assert gate(desk, orders()[60:]) == 0 and "100 rows, the same as" in said(desk)


def test_each_region_gets_through_in_turn_and_the_last_is_reconciled(lake):
    lake.csv("ledger.csv", [{"day": TODAY, "n": 300}])
    pipeline(lake, source="lake", uniqueness="id", reconciliation=LEDGER)
    for rows, code in ((9, 1), (200, 1), (100, 0)):
        assert gate(lake, bare(TODAY, "EU", rows), region_file(TODAY, "EU")) == code, said(lake)
    assert gate(lake, bare(TODAY, "US"), region_file(TODAY, "US")) == 0 and "marker" not in lake.out
    assert gate(lake, bare(TODAY, "ASIA", 90), region_file(TODAY, "ASIA")) == 1 and "290 against 300" in said(lake)
    assert gate(lake, bare(TODAY, "ASIA"), region_file(TODAY, "ASIA")) == 0
    assert lake.run().verdict() == ("clean", "reliable")


def test_a_late_file_on_one_day_is_not_awaited_on_the_next(desk):
    desk.daily_files(past())
    desk.csv(f"data/{ago(1)}_late.csv", orders(ago(1), 2))
    desk.csv("ledger.csv", [{"day": TODAY, "n": 100}])
    pipeline(desk, reconciliation=LEDGER)
    assert gate(desk, orders(rows=90)) == 1 and "90 against 100" in said(desk)


def test_a_part_that_cannot_be_placed_is_told_what_to_do(lake):
    assert gate(lake, bare(TODAY, "EU"), f"lake/day={TODAY}/region=EU/run-81.csv") == 1
    assert "named alike every day" in said(lake)


def test_with_no_target_folder_keys_are_not_asked_of_the_file(lake):
    assert gate(lake, bare(TODAY, "all", 300), None) == 0 and "marker" not in lake.out
    assert gate(lake, [row | {"day": ago(1)} for row in bare(TODAY, "all", 300)], None) == 1


def test_an_hours_file_joins_the_earlier_hours_once(hourly):
    hourly.csv(TARGET, hours(TODAY, range(8)))
    pipeline(hourly, schedule="hourly")
    assert gate(hourly, hours(TODAY, [8]), f"data/{TODAY}_08.csv") == 0 and "54 rows up to 09:00" in said(hourly)
    assert gate(hourly, hours(TODAY, [8]), f"data/{TODAY}_08b.csv") == 1 and "already published" in said(hourly)


def test_published_hours_are_not_lost(hourly):
    hourly.csv(TARGET, hours(TODAY, range(9)))
    assert gate(hourly, hours(TODAY, range(8))) == 1 and "the hour from 08:00" in said(hourly)
    assert gate(hourly, hours(TODAY, range(9))[1:]) == 0
    assert gate(hourly, hours(TODAY, range(8)), TARGET, "--override", "The hour was a test") == 0


def test_a_refusal_names_the_batchs_day(hourly):
    hourly.csv(TARGET, hours(TODAY, [0]))
    assert gate(hourly, hours(TODAY, [0]), at=f"{TODAY}T00:59") == 2 and f"the batch is for {ago(1)}" in hourly.err


def test_an_allowed_empty_batch_does_not_wipe_a_day(desk):
    desk.daily_files(past())
    pipeline(desk, max_empty_days=2)
    assert [gate(desk, rows) for rows in ([], [], orders(), [])] == [0, 0, 0, 1]
    assert "would replace 100 published rows" in said(desk)
    assert gate(desk, [], TARGET, "--override", "The day was loaded by mistake") == 0


@pytest.mark.parametrize(
    ("kept", "settings", "told"),
    [(0, {"max_empty_days": 1}, "54 published rows"), (8, {"schedule": "hourly"}, "the hour from 08:00")],
)
def test_a_table_keeps_what_its_batch_does_not_stand_in_for(desk, kept, settings, told):
    rows = desk.csv("rows.csv", hours(ago(1), range(24)) + hours(TODAY, range(9)))
    with duckdb.connect(desk.root / "shop.duckdb") as database:
        database.execute(f"CREATE TABLE orders AS FROM '{rows}'")
        database.execute(f"CREATE TABLE staging AS FROM orders WHERE day >= '{TODAY}' AND hour(day) < {kept}")
    pipeline(desk, source={"path": "shop.duckdb", "table": "orders"}, **settings)
    call = ["gate", "orders", "staging", "--table", "--publish-to", "orders", "--day", TODAY]
    assert desk.call(*call, "--as-of", f"{TODAY}T09:05") == 1 and told in said(desk)


def test_rows_outside_where_are_not_lost(desk):
    desk.daily_files(past() + orders() + orders(shop="other"))
    pipeline(desk, source={"path": "data/*.csv", "where": "shop <> 'other'"})
    assert gate(desk, orders(), TARGET, "--override", "go") == 2 and "100 rows outside" in desk.err
    assert not desk.receipts()
    assert gate(desk, orders() + orders(rows=90, shop="other")) == 0


@pytest.mark.parametrize("target", [f"refunds/{TODAY}.csv", "ledger.csv"])
def test_what_another_pipeline_or_a_reconciliation_reads_is_not_a_target(desk, target):
    refunds = {"source": "refunds/*.csv", "day": "day", "reconciliation": LEDGER}
    desk.config({"orders": {"source": "all.csv"}, "same": {"source": "all.csv"}, "refunds": refunds})
    before = desk.csv(target, orders(rows=7)).read_bytes()
    assert gate(desk, orders(), target) == 2 and "of refunds" in desk.err
    assert (desk.root / target).read_bytes() == before
    assert gate(desk, orders(), "all.csv") == 0


@pytest.mark.parametrize(("sheets", "code"), [(["Orders"], 2), (["Orders", "Archive"], 0)])
def test_a_workbooks_other_sheets_are_not_lost(desk, sheets, code):
    for file, names in (("book.xlsx", ["Orders", "Archive"]), ("in.xlsx", sheets)):
        book = openpyxl.Workbook()
        book.active.title = f"Blank in {file}"
        for name in names:
            sheet = book.create_sheet(name)
            for row in [COLUMNS, *(list(row.values()) for row in orders())]:
                sheet.append(row)
        book.save(desk.root / file)
    pipeline(desk, source={"path": "book.xlsx", "sheet": "Orders"})
    assert desk.call("gate", "orders", "in.xlsx", "--as-of", TODAY, "--publish-to", "book.xlsx") == code
    assert ("“Archive”" in desk.err) == bool(code)


@pytest.mark.parametrize("volume", [{}, {"volume": {"sum": "amount"}}])
def test_a_snapshot_has_a_baseline_from_the_gate_alone(desk, volume):
    desk.config({"orders": {"source": "all.csv", **volume}})
    for back in (4, 3, 2):
        assert gate(desk, orders(), "all.csv", at=ago(back)) == 0
    assert gate(desk, orders(rows=3), "all.csv", "--override", "go", at=ago(1)) == 0
    assert gate(desk, orders(rows=3), "all.csv") == 1 and "no recent day had under" in said(desk)


def test_an_older_snapshot_is_stopped_and_a_broken_one_can_be_replaced(desk):
    desk.config({"orders": {"source": "all.csv", "freshness": {"column": "loaded_at"}}})
    desk.write("all.csv", "a,b\n1,2\n1,2,3\n")
    assert [gate(desk, orders(ago(back)), "all.csv") for back in (1, 1, 200)] == [0, 0, 1]
    assert "before the published snapshot's" in said(desk)


def test_a_snapshot_of_several_files_is_judged_whole(desk):
    desk.csv("all/eu.csv", orders())
    desk.config({"orders": {"source": "all/*.csv", "uniqueness": "id"}})
    assert gate(desk, orders(rows=5), "all/us.csv") == 1
    assert gate(desk, orders(ago(1)), "all/us.csv") == 0 and "200 rows" in said(desk)


@pytest.mark.parametrize("may_repeat", [False, True])
def test_a_copy_of_the_day_before_is_marked(desk, may_repeat):
    desk.daily_files(past())
    pipeline(desk, day={"filename": "%Y-%m-%d"}, may_repeat=may_repeat)
    assert gate(desk, orders(ago(1))) == 0 and ("1 marker" in desk.out) != may_repeat


def test_a_waiver_is_named(desk):
    desk.daily_files(past())
    waiver = {"pipeline": "orders", "check": "volume", "owner": "Finance", "reason": "Shops shut", "until": TODAY}
    pipeline(desk, {"waivers": [waiver]})
    assert gate(desk, orders(rows=70)) == 0
    assert f"This warn is waived by Finance until {TODAY}: Shops shut." in said(desk)


def test_files_that_are_dated_by_name_are_judged_together_too(desk):
    for back in range(1, 16):
        for region in REGIONS:
            desk.csv(f"data/{region}_{ago(back):%d%m%Y}.csv", bare(ago(back), region))
    pipeline(desk, day={"filename": "%d%m%Y"}, uniqueness="id")
    for region in REGIONS:
        assert gate(desk, bare(TODAY, region), f"data/{region}_{TODAY:%d%m%Y}.csv") == 0 and "marker" not in desk.out
    assert "300 rows" in said(desk)


def test_a_part_is_cleaned_alone_and_judged_with_the_rest(desk):
    desk.daily_files(past() + orders()[:60])
    pipeline(desk, rules={"sold": {"column": "amount", "range": {"from": 0}, "action": "quarantine"}})
    rows = orders(rows=101, amount=lambda n: -1 if n == 100 else ...)[60:]
    assert gate(desk, rows, f"data/{TODAY}_b.csv") == 0 and "100 rows, the same as" in said(desk)
    assert len((desk.root / f"data/{TODAY}_b.csv").read_text().splitlines()) == 41
