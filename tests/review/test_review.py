import json

import pytest

from support import TODAY, Desk, ago, orders, past

OWNED = {"owner": "Data platform"}
WAIVER = {"pipeline": "steady", **OWNED}
NOTES = {
    "incidents": [{"pipeline": "patchy", "date": ago(6), "cause": "A <b>bad</b> | mapping"}],
    "actions": [
        {"action": "Late one", "due": ago(3), **OWNED},
        {"action": "Due today", "due": TODAY, **OWNED},
        {"action": "Done one", "due": ago(3), "done": ago(1), **OWNED},
    ],
    "disputes": [
        {"title": "Young", "opened": ago(2), **OWNED},
        {"title": "Old", "opened": ago(40), **OWNED},
        {"title": "Settled", "opened": ago(50), "resolved": ago(1), **OWNED},
    ],
    "waivers": [
        {"check": "volume", "until": ago(-2), **WAIVER},
        {"check": "freshness", "until": ago(1), **WAIVER},
        {"check": "coverage", "until": ago(-1), **WAIVER},
        {"check": "coverage", "until": ago(-30), **WAIVER},
    ],
}


def week(change):
    """Five weeks up to today. `change` gives each day's arguments to `orders`, by days ago."""
    return [row for back in range(35, -1, -1) for row in orders(ago(back), **{"rows": 40, **change(back)})]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("week"))
    gaps = {"kind": lambda n: "" if n == 0 else ...}
    arrivals = {5: "03:30", 4: "01:00", 2: "04:00"}
    desk.csv("steady.csv", week(lambda back: {}))
    desk.csv("patchy.csv", week(lambda back: gaps if back in (8, 7, 6, 4, 1) else {}))
    desk.csv("tardy.csv", week(lambda back: {"loaded_at": f"{ago(back)} {arrivals.get(back, '02:00')}:00"})[:-40])
    timed = {"day": "day", "freshness": {"column": "loaded_at", "due": "03:00"}}
    pipelines = {name: {"source": f"{name}.csv", **timed} for name in ("steady", "patchy", "tardy")}
    desk.config(pipelines | {"derived": pipelines["tardy"] | {"depends_on": ["tardy"]}}, NOTES)
    for back in (8, 7, 6, 5, 4, 2, 1):
        desk.run(as_of=f"{ago(back)}T09:30")
    desk.csv("batch.csv", orders(rows=1))
    assert desk.call("gate", "tardy", "batch.csv", "--as-of", f"{TODAY}T02:45") == 1
    return desk.run()


@pytest.fixture(scope="module")
def review(desk):
    assert desk.call("review", "--as-of", TODAY, "--format", "json") == 0
    return json.loads(desk.out)


def picked(items, *keys):
    return [tuple(item[key] for key in keys) for item in items]


def test_incidents_have_their_whole_length_and_one_failure_is_one_incident(review):
    assert picked(review["incidents"], "pipeline", "began", "days", "open", "also_affected") == [
        ("tardy", str(TODAY), 1, True, ["derived"]),
        ("patchy", str(ago(8)), 3, False, []),
        ("patchy", str(ago(4)), 2, False, []),
        ("patchy", str(ago(1)), 1, False, []),
    ]
    assert [bool(each["cause"]) for each in review["incidents"]] == [False, True, False, False]
    assert review["headline"] == "4 incidents in the 6 reports of 7 days; 1 still open."
    assert review["days"][str(ago(3))] is None
    assert picked(review["stopped_batches"], "pipeline", "overridden") == [("tardy", False)]


def test_punctuality(review):
    tardy = next(each for each in review["punctuality"] if each["pipeline"] == "tardy")
    assert picked([tardy], "loads", "on_time", "late", "missing", "rate") == [(6, 3, 2, 1, 50)]
    assert picked([tardy], "earliest", "usual", "latest") == [("01:00:00", "02:00:00", "04:00:00")]
    assert review["on_time_rate"] == 75


def test_offenders_and_noise(review):
    assert picked(review["repeat_offenders"], "pipeline", "incidents", "troubled_reports") == [("patchy", 3, 3)]
    assert picked(review["noisy_checks"], "pipeline", "check", "bouts") == [("patchy", "nulls (kind)", 2)]


def test_what_people_have_to_do(review):
    assert picked(review["overdue_actions"], "action") == [("Late one",)]
    assert picked(review["unassigned"], "pipeline") == [("tardy",)]
    assert picked(review["disputes"], "title", "age_days") == [("Old", 40), ("Young", 2)]
    assert picked(review["waivers"], "check", "days_left") == [("freshness", -1), ("volume", 2)]


def test_both_pages_are_written_and_notes_stay_text(desk):
    assert desk.call("review", "--as-of", TODAY) == 0
    markdown, html = ((desk.root / f"reports/reviews/{TODAY}/review.{s}").read_text("utf-8") for s in ("md", "html"))
    assert desk.out == markdown
    for page in (markdown, html):
        assert all(text in page for text in ("3 days overdue", "75% on time", "40 days", "in 2 days", "&lt;b&gt;bad"))
    assert "| mapping" not in markdown


def test_silence_is_not_good_news(desk):
    assert desk.call("review", "--as-of", ago(-3)) == 0 and f"no report since {TODAY}" in desk.out
    assert desk.call("review", "--as-of", ago(-30)) == 3 and "nothing is known of the data" in desk.out


@pytest.mark.parametrize("days", ["0", "367", "x"])
def test_days_are_bounded(desk, days):
    assert desk.call("review", "--days", days) == 2 and "--days" in desk.err


def test_a_weekend_does_not_count_fridays_load_again(tmp_path):
    desk = Desk(tmp_path).one(past(5), schedule="weekdays")
    for back in (4, 3, 2, 1):
        desk.run(as_of=ago(back))
    assert desk.call("review", "--as-of", ago(1)) == 0 and "2 of 2 loads" in desk.out
