import itertools
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.checks import slices
from reportgen.measure.segments import Segment

from support import TODAY, ago, orders, past


def spread(count):
    """Blanks on the first rows, which no shop holds more of than another."""
    return lambda n: "" if n < count else ...


def with_gaps(desk, today, usual=0, rows=100, **settings):
    def day(date, count):
        return [{"day": date, "kind": "" if n < count else "k"} for n in range(rows)]

    desk.one([row for back in range(28, 0, -1) for row in day(ago(back), usual)] + day(TODAY, today), **settings)
    return desk.run().check("nulls", "kind")


@pytest.mark.parametrize(("missing", "outcome"), [(0, "pass"), (1, "pass"), (2, "warn"), (3, "warn"), (4, "stop")])
def test_limits_for_a_column_that_is_usually_filled(desk, missing, outcome):
    check = with_gaps(desk, missing)
    assert (check["outcome"], check["value"]) == (outcome, missing)


@pytest.mark.parametrize(
    ("usual", "missing", "limit", "outcome"),
    [
        (2, 8, 8, "pass"),
        (2, 24, 8, "warn"),
        (2, 25, 8, "stop"),
        (40, 70, 70, "pass"),
        (40, 85, 70, "warn"),
        (40, 86, 70, "stop"),
        (100, 100, 100, "pass"),
    ],
)
def test_a_patchy_column_gets_room(desk, usual, missing, limit, outcome):
    check = with_gaps(desk, missing, usual)
    assert (check["outcome"], check["threshold"], check["baseline"]) == (outcome, limit, usual)


@pytest.mark.parametrize(("days", "usual"), [(1, 2), (2, 3.5), (5, 8), (40, 42.5)])
def test_the_usual_rate_is_the_upper_quartile_of_the_latest_28_days(desk, days, usual):
    rows = [row for back in range(1, days + 1) for row in orders(ago(back), kind=spread(2 * back))]
    assert desk.one(rows + orders(kind=spread(9))).run().check("nulls", "kind")["baseline"] == usual


def test_a_listed_column_is_held_to_max_whatever_its_history(desk):
    assert with_gaps(desk, 40, 40, nulls={"columns": ["KIND "]})["outcome"] == "stop"


def test_an_ignored_column_is_not_checked(desk):
    desk.one(past() + orders(kind=""), nulls={"ignore": ["kind"]}).run()
    assert desk.verdict() == ("clean", "reliable")


def test_with_no_history_only_a_listed_column_is_judged(desk):
    assert desk.one(orders(kind="")).run().outcome("nulls", "kind") == "not_assessed"
    assert desk.one(orders(kind=""), nulls={"columns": ["kind"]}).run().outcome("nulls", "kind") == "stop"


def test_days_recorded_as_faults_never_widen_the_limit(desk):
    broken = [row for back in range(10, -1, -1) for row in orders(ago(back), kind=spread(50))]
    desk.one([row for row in past(days=38) if row["day"] < ago(10)] + broken)
    for back in range(10, -1, -1):
        assert desk.run(as_of=ago(back)).outcome("nulls", "kind") == "stop"


@pytest.mark.parametrize(
    "spelling", ["NULL", "''", "'  '", "chr(9)", "chr(160)", "' n/a '", "'NaN'", "'\\N'", "'null'"]
)
def test_every_spelling_of_nothing_is_missing(desk, spelling):
    kind = f"CASE WHEN n < 2 THEN {spelling} WHEN n < 9 THEN 'Namibia' ELSE 'k' END"
    desk.parquet("orders.parquet", f"SELECT DATE '{TODAY}' AS day, {kind} AS kind FROM range(100) AS t(n)")
    desk.config({"orders": {"source": "orders.parquet", "day": "day", "nulls": {"columns": ["kind"]}}}).run()
    assert desk.check("nulls", "kind")["value"] == 2


def test_a_slice_turns_a_stop_into_a_warning_and_is_named(desk):
    check = desk.one(past() + orders(kind=lambda n: "" if n % 10 in (3, 4) else ...)).run().check("nulls", "kind")
    assert (check["outcome"], check["slice"]["column"], check["slice"]["values"]) == (
        "warn",
        "shop",
        ["shop3", "shop4"],
    )
    assert "confined" in desk.pipeline()["section"]["opening"]


def test_a_slice_holds_at_most_a_quarter_of_the_rows(desk):
    check = desk.one(past() + orders(kind=lambda n: "" if n % 10 < 3 else ...)).run().check("nulls", "kind")
    assert (check["outcome"], check["slice"]) == ("stop", None)


def test_a_sensitive_columns_values_show_nowhere(desk):
    desk.one(past() + orders(kind=lambda n: "" if n % 10 == 3 else ...), sensitive=["shop"]).run()
    assert desk.check("nulls", "kind")["slice"]["column"] == "shop"
    assert all("shop3" not in text for text in (desk.out, *map(desk.page, ("md", "html", "json"))))


def test_a_column_that_todays_file_lacks_is_absent(desk):
    desk.daily_files(past())
    desk.csv(f"data/{TODAY}.csv", [{k: v for k, v in row.items() if k != "kind"} for row in orders()])
    check = desk.config({"orders": {"source": "data", "day": "day"}}).run().check("nulls", "kind")
    assert (check["outcome"], check["value"]) == ("stop", 100) and "absent" in check["summary"]


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(0, 100)), min_size=1, max_size=9),
    st.integers(0, 400),
    st.integers(0, 8),
)
def test_the_search_for_a_slice_agrees_with_trying_every_one(shapes, rest, limit):
    values = [Segment(f"v{n}", size, size * share // 100) for n, (size, share) in enumerate(shapes)]
    rows, missing = sum(v.rows for v in values) + rest, sum(v.marked for v in values)
    if missing * 100 <= limit * rows:
        return

    def fits(chosen):
        size, held = sum(v.rows for v in chosen), sum(v.marked for v in chosen)
        if size * 4 > rows or any(v.rows < 5 for v in chosen):
            return False
        outside = Fraction(missing - held, rows - size)
        return outside * 100 <= limit and outside * 5 <= Fraction(held, size)

    def cost(chosen):
        return chosen and (sum(v.rows for v in chosen), len(chosen))

    every = [chosen for n in (1, 2, 3) for chosen in itertools.combinations(values, n) if fits(chosen)]
    found = slices.smallest(slices.contenders(values, rows), rows, missing, Fraction(limit))
    assert cost(found) == min(map(cost, every), default=None)


@pytest.mark.parametrize(("missing", "outcome"), [(8, "pass"), (54, "warn"), (55, "stop")])
def test_with_a_max_of_nothing_a_patchy_column_stops_halfway_to_all(desk, missing, outcome):
    assert with_gaps(desk, missing, 2, nulls={"max": "0%"})["outcome"] == outcome


def test_a_listed_column_that_never_existed_is_an_error(desk):
    check = desk.one(orders(), nulls={"columns": ["kinds"]}).run(exit=3).check("nulls", "kinds")
    assert check["outcome"] == "error" and "“kind”" in check["summary"]


def test_history_gives_each_columns_usual_rate_once_the_source_has_let_it_go(desk):
    desk.one(past(days=3, kind=spread(10))).run(as_of=ago(1))
    desk.one(orders(kind=spread(40), shop=spread(40), new=spread(40))).run()
    found = [desk.check("nulls", column) for column in ("kind", "shop", "new")]
    assert [(c["outcome"], c["baseline"]) for c in found] == [("pass", 10), ("stop", 0), ("not_assessed", None)]


def test_an_absent_column_stays_a_stop_when_every_day_that_had_it_is_gone(desk):
    desk.one(orders(ago(30), 5, extra=1)).run(as_of=ago(30))
    desk.one(past(5, days=29) + orders(rows=5))
    assert {desk.run(as_of=ago(back)).outcome("nulls", "extra") for back in range(29, -1, -1)} == {"stop"}


@pytest.mark.parametrize(("outside", "sliced"), [(15, True), (16, False)])
def test_a_slice_is_at_least_five_times_as_bad_as_the_rest(desk, outside, sliced):
    rows = [{"day": TODAY, "shop": min(n // 25, 1), "kind": "" if n < 25 + outside else "k"} for n in range(100)]
    desk.one(rows, nulls={"columns": ["kind"], "max": "30%"}).run()
    assert bool(desk.check("nulls", "kind")["slice"]) == sliced


@pytest.mark.parametrize(
    ("shops", "each", "outcome"), [(3, 5, "warn"), (4, 5, "stop"), (1, 4, "stop"), (1, 25, "warn")]
)
def test_a_slice_is_at_most_three_values_of_at_least_five_rows(desk, shops, each, outcome):
    rows = [{"day": TODAY, "shop": min(n // each, shops), "kind": "" if n < shops * each else "k"} for n in range(100)]
    assert desk.one(rows, nulls={"columns": ["kind"]}).run().outcome("nulls", "kind") == outcome


def test_the_slice_with_the_fewest_rows_is_the_one_named(desk):
    rows = [{"day": TODAY, "wide": n < 20, "narrow": n < 10, "kind": "" if n < 10 else "k"} for n in range(100)]
    assert desk.one(rows, nulls={"columns": ["kind"]}).run().check("nulls", "kind")["slice"]["column"] == "narrow"


def test_days_that_the_notes_leave_out_never_widen_the_limit(desk):
    rows = orders(ago(3), kind=spread(30)) + orders(ago(2)) + orders(ago(1), kind=spread(30)) + orders(kind=spread(30))
    desk.one(rows, {"baselines": [{"pipeline": "orders", "from": ago(2), "exclude": [ago(1)]}]})
    assert desk.run().outcome("nulls", "kind") == "stop"


def test_a_day_recorded_as_a_warning_never_widens_the_limit(desk):
    desk.one(orders(ago(2)) + orders(ago(1), kind=spread(3)) + orders(kind=spread(3))).run(as_of=ago(1))
    assert desk.run().outcome("nulls", "kind") == "warn"


def test_a_day_with_no_rows_has_no_rate(desk):
    desk.daily_files(past(days=1))
    desk.csv(f"data/{TODAY}.csv", [], list(orders()[0]))
    assert desk.config({"orders": {"source": "data", "day": "day"}}).run().outcome("nulls") == "not_assessed"
