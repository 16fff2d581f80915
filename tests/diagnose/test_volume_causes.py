import random

from hypothesis import given
from hypothesis import strategies as st

from reportgen.diagnose.shares import Shares

from diagnose_support import causes, diagnosis, entries, everything_written, like_days
from support import TODAY, ago, orders, past


def test_a_lost_segment_is_named_with_its_figures(desk):
    desk.one(like_days() + [row for row in entries() if row["region"] != "east"]).run()
    found = causes(desk, "volume")["segment"]
    assert (found["column"], found["values"]) == ("region", ["east"])
    assert found["figures"] == {"explained_percent": 100, "found": 0, "usual": 80, "rest_found": 160, "rest_usual": 160}
    assert "account for all of the fall: 0 against a usual 80" in desk.page("md")


def test_several_values_are_named_in_a_small_table(desk):
    desk.one(past() + [row for row in orders() if row["shop"] not in ("shop1", "shop4", "shop7")]).run()
    assert causes(desk, "volume")["segment"]["values"] == ["shop1", "shop4", "shop7"]


def test_a_cut_off_load_is_named_by_its_hours(desk):
    desk.one(like_days() + [row for row in entries() if row["at"].hour < 14]).run()
    assert "at is from 14:00 to 24:00" in causes(desk, "volume")["hours"]["text"]


def test_an_hourly_pipeline_is_set_against_the_same_hours(desk):
    today = [row for row in entries() if row["at"].hour not in (2, 3, 4, 5) and row["at"].hour < 10]
    desk.one(like_days() + today, day="at", schedule="hourly").run()
    found = causes(desk, "volume")["hours"]
    assert (found["values"], found["figures"]["rest_usual"]) == (["02:00", "03:00", "04:00", "05:00"], 50)


def test_a_total_is_traced_in_a_table_that_is_already_summed(desk):
    def day(on, west):
        sizes = {"north": 500 + on.day, "south": 300 - on.day, "east": 250, "west": west}
        return [{"day": on, "region": region, "sales": size} for region, size in sizes.items()]

    desk.one([row for n in (28, 21, 14, 7) for row in day(ago(n), 600 + n)] + day(TODAY, 12.5), volume={"sum": "sales"})
    found = causes(desk.run(), "volume")["segment"]
    assert (found["values"], found["figures"]["found"]) == (["west"], 12.5)


def test_a_second_load_is_seen_without_a_key(desk):
    again = orders(rows=60, loaded_at=f"{TODAY} 04:00:00")
    desk.one(past() + orders() + again, freshness={"column": "loaded_at"}).run()
    assert causes(desk, "volume")["copies"]["figures"] == {"rows": 60}


def test_rows_that_are_always_alike_are_no_second_load(desk):
    desk.one(past(id=1) + orders(rows=200, id=1)).run()
    assert (desk.outcome("volume"), causes(desk, "volume")) == ("stop", {})


def test_an_even_fall_has_no_cause_and_says_so(desk):
    desk.one(like_days() + entries(rows=144)).run()
    assert causes(desk, "volume") == {}
    assert diagnosis(desk, "volume").startswith("No segment")


def test_a_sensitive_segment_is_found_but_not_shown(desk):
    secret = {"region": lambda row: f"secret-{row['region']}"}
    today = [row for row in entries(**secret) if "east" not in row["region"]]
    desk.one(like_days(**secret) + today, sensitive=["Region"]).run()
    assert causes(desk, "volume")["segment"]["values"] == ["(hidden)"]
    assert "secret-" not in everything_written(desk)


@given(st.integers(), st.integers(2, 40), st.sampled_from([0.1, 0.5, 0.7, 1.4, 3]))
def test_a_change_that_every_value_shares_is_never_localised(seed, values, scale):
    draw = random.Random(seed)
    weights = [draw.random() ** 3 for _ in range(values)]

    def day(rows):
        chosen = draw.choices(range(values), weights, k=rows)
        return {str(value): chosen.count(value) for value in set(chosen)}

    assert Shares(day(int(600 * scale)), [day(600) for _ in range(4)], 600, 1).best_values() is None
