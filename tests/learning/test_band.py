import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.checks.band import Miss, fit

from support import TODAY, Desk, ago, orders, past


def series(desk, figure, days=120, future=0, notes=None, noise=0.02):
    """`figure` takes the number of days ago. Weekends are half as busy."""
    chance = random.Random(5)
    rows = [
        {"day": ago(back), "n": round(figure(back) * chance.gauss(1, noise) / (1 + (ago(back).weekday() > 4)))}
        for back in range(days, -1 - future, -1)
    ]
    return desk.one(rows, notes, volume={"sum": "n", "tolerance": "auto"})


def outcomes(desk, days):
    assert desk.call("backtest", "--from", ago(days - 1), "--to", TODAY, "--format", "json") == 0
    checks = (check for day in json.loads(desk.out)["days"] for check in day["checks"])
    return [check["outcome"] for check in checks if check["kind"] == "volume"]


@pytest.mark.parametrize(("today", "outcome"), [(1000, "pass"), (800, "warn"), (1200, "warn"), (400, "stop")])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_steady_pipeline_gets_a_narrow_band(desk, sign, today, outcome):
    series(desk, lambda back: sign * (1000 if back else today)).run()
    assert desk.outcome("volume") == outcome
    assert 10 <= desk.check("volume")["threshold"] < 15


def test_the_band_in_force_is_printed_and_is_exact(desk):
    desk.one(past(days=40) + orders(rows=90), volume={"tolerance": "auto"}).run()
    assert desk.outcome("volume") == "warn"
    assert "the learned band is -9.8% to +10.3% (91 to 110)" in desk.check("volume")["summary"]
    desk.one(past(days=40) + orders(rows=99), volume={"tolerance": "auto"}).run()
    assert all("99 (band 91 to 110)" in desk.page(suffix) for suffix in ("md", "html"))


def test_the_fixed_band_holds_until_there_is_enough_to_learn_from(desk):
    desk.one(past(days=20) + orders(rows=80), volume={"tolerance": "auto"}).run()
    assert (desk.outcome("volume"), desk.check("volume")["threshold"]) == ("watch", 25)
    assert "within ±25% until a band is learned" in desk.check("volume")["summary"]


@pytest.mark.parametrize(("growth", "noise"), [(1.015, 0.02), (0.99, 0.02), (1, 0.15)])
def test_trend_and_noise_raise_few_alarms(desk, growth, noise):
    found = outcomes(series(desk, lambda back: 10_000 * growth**-back, 200, noise=noise), 120)
    assert found.count("warn") + found.count("stop") <= 1


def test_earlier_incidents_do_not_widen_the_band(desk):
    series(desk, lambda back: {0: 800, 3: 500, 9: 2000, 14: 10, 30: 600}.get(back, 1000)).run()
    assert desk.outcome("volume") == "warn"
    assert desk.check("volume")["threshold"] < 15


def test_a_lasting_loss_is_flagged_for_two_weeks_and_a_lasting_stop_for_good(desk):
    assert outcomes(series(desk, lambda back: 780 if back < 14 else 1000), 14) == ["warn"] * 14
    assert outcomes(series(desk, lambda back: 400 if back < 100 else 1000, 200), 100) == ["stop"] * 100


def test_a_from_note_starts_the_learning_again(desk):
    notes = {"baselines": [{"pipeline": "orders", "from": ago(40)}]}
    found = outcomes(series(desk, lambda back: 3000 if back <= 40 else 1000, notes=notes), 41)
    assert set(found[:14]) == {"not_assessed"}
    assert set(found[14:]) <= {"pass", "watch"}


def test_with_no_baseline_the_day_before_is_given(desk):
    desk.one(past(days=2) + orders(rows=70)).run()
    assert desk.check("volume")["summary"].startswith("70 rows (100 the day before); volume is not assessed")


def test_the_gate_holds_a_batch_to_the_learned_band(desk):
    desk.one(past(days=40), volume={"tolerance": "auto"})
    assert desk.call("gate", "orders", desk.csv("new.csv", orders(rows=82)), "--as-of", TODAY) == 0
    assert "the learned band is" in " ".join(desk.out.split())
    assert "1 marker" in desk.out


@settings(max_examples=3)
@given(st.integers(1, 5000), st.integers(1, 5000))
def test_the_band_rests_on_earlier_days_alone(tmp_path_factory, today, later):
    def band(figure, future):
        desk = series(Desk(tmp_path_factory.mktemp("band")), figure, future=future).run()
        point = desk.check("volume")["trend"][-1:] or [{}]
        return desk.check("volume")["baseline"], point[0].get("low"), point[0].get("high")

    changed = band(lambda back: 1000 if back > 0 else later if back else today, 9)
    same = band(lambda back: 1000 if back else 1, 0)
    assert changed in (same, (same[0], None, None))


@given(st.lists(st.tuples(st.floats(0, 3), st.floats(1, 1e6)), min_size=12, max_size=56), st.floats(1, 1e6))
def test_a_band_is_never_narrower_than_the_least_change(misses, forecast):
    band = fit([Miss(*miss) for miss in misses], forecast)
    assert 9.7 <= band.below <= min(100, band.above)


def test_a_bad_week_is_told_briefly_with_the_note_that_accepts_it(desk):
    desk.one(past(sizes={2: 0, 3: 5}) + orders(rows=70)).run()
    assert desk.check("volume")["gist"] == "70 rows, 30% below the usual 100 for a Tuesday."
    coverage = desk.check("coverage")
    assert coverage["gist"].endswith(f"The data for {ago(3)} failed a check and should not be relied on.")
    desk.write("notes.yaml", coverage["evidence"][0]["text"])
    desk.config({"orders": {"source": "orders.csv", "day": "day"}})
    desk.write("checks.yaml", (desk.root / "checks.yaml").read_text() + "notes: notes.yaml\n")
    assert desk.run().outcome("coverage") == "pass"
