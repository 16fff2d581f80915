import pytest

from support import AS_OF, ago, orders, past

DAYS = {
    "reliable": past() + orders(),
    "dated": past(),
    "caveat": past() + orders(kind=lambda n: "" if n % 10 == 3 else ...),
    "unreliable": past() + orders(rows=9),
}


def several(desk, top=None, **pipelines):
    """Each pipeline is named for the reliance that its own data has."""
    for name in pipelines.keys() & DAYS.keys():
        desk.csv(f"{name}.csv", DAYS[name])
    named = {name: {"source": f"{name}.csv", "day": "day", **settings} for name, settings in pipelines.items()}
    return desk.config(named, **top or {}).run(exit=3 if "unknown" in pipelines else 0)


def test_each_status_and_the_order_of_the_first_table(desk):
    several(desk, reliable={}, dated={}, caveat={}, unknown={}, unreliable={})
    assert [d["name"] for d in desk.report["domains"]] == ["unreliable", "unknown", "caveat", "dated", "reliable"]
    assert all(domain["reliance"] == domain["name"] for domain in desk.report["domains"])
    summary = desk.report["summary"]
    assert summary["counts"] == {"clean": 1, "stale": 1, "degraded": 2, "failed-closed": 0, "unverified": 1}
    assert summary["reliance"] == "unreliable" and summary["headline"].startswith("Do not rely on unreliable;")


def test_only_at_caveat_or_better_may_the_headline_say_that_nothing_is_wrong(desk):
    assert "No check found" in several(desk, dated={}, caveat={}).report["summary"]["headline"]
    assert "No check found" not in several(desk, dated={}, unknown={}).report["summary"]["headline"]


def test_a_domain_takes_its_worst_pipeline_and_says_what_is_and_is_not_affected(desk):
    top = {"domains": {"Sales": {"affects": ["Board pack"]}}}
    (domain,) = several(desk, top, reliable={"domain": "Sales"}, dated={"domain": "Sales"}).report["domains"]
    assert (domain["reliance"], domain["label"]) == ("dated", "Yesterday's data")
    assert "Board pack" in domain["affected"] and domain["unaffected"] == "Not affected: reliable."


def test_reliance_flows_downstream_from_its_origin_as_one_incident(desk):
    further = {"source": "reliable.csv", "depends_on": ["reliable"]}
    several(desk, further=further, reliable={"depends_on": ["unreliable"]}, unreliable={})
    assert (desk.verdict("further"), desk.pipeline("further")["origin"]) == (("clean", "unreliable"), "unreliable")
    assert [p["name"] for p in desk.report["pipelines"] if p["section"]] == ["unreliable"]
    assert "reliable and further" in desk.pipeline("unreliable")["section"]["facts"][0]["text"]


def test_a_pipeline_that_waits_for_a_late_upstream_is_not_a_second_incident(desk):
    several(desk, dated={}, waiting={"source": "dated.csv", "depends_on": ["dated"]}, caveat={"depends_on": ["dated"]})
    assert (desk.verdict("waiting"), desk.pipeline("waiting")["follows"]) == (("stale", "dated"), "dated")
    assert [action["pipeline"] for action in desk.report["actions"]] == ["caveat", "dated"]


@pytest.mark.parametrize(("behind", "reliance"), [(3, "dated"), (4, "caveat")])
def test_more_than_three_days_behind_is_not_merely_behind(desk, behind, reliance):
    desk.one([row for row in past() if row["day"] <= ago(behind)]).run()
    assert (desk.verdict(), desk.pipeline()["data_as_of"]) == (("stale", reliance), str(ago(behind)))


@pytest.mark.parametrize(("rows", "reliance"), [(70, "caveat"), (9, "unreliable")])
def test_behind_but_not_wrong_must_be_earned(desk, rows, reliance):
    assert desk.one(past(sizes={1: rows})).run().verdict() == ("stale", reliance)
    assert [(c["kind"], c["day"]) for c in desk.pipeline()["checks"]][::2][:2] == [
        ("freshness", AS_OF[:10]),
        ("volume", str(ago(1))),
    ]


def test_a_source_with_no_rows_is_stale_and_unreliable(desk):
    desk.write("orders.csv", "id,day\n")
    assert desk.config({"orders": {"source": "orders.csv", "day": "day"}}).run().verdict() == ("stale", "unreliable")


def test_a_stop_outranks_an_error(desk):
    assert desk.one(DAYS["unreliable"], uniqueness="idd").run(exit=3).verdict() == ("degraded", "unreliable")
    assert "the nearest is “id”" in desk.check("uniqueness")["summary"]


@pytest.mark.parametrize(("level", "code"), [("caveat", 1), ("unknown", 1), ("unreliable", 3)])
def test_fail_on_comes_before_an_incomplete_run(desk, level, code):
    assert several(desk, unknown={}).call("run", "--as-of", AS_OF, "--fail-on", level) == code


def test_changes_are_new_then_continuing_then_resolved(desk):
    desk.one(past(sizes={3: 70, 2: 70}) + orders())
    told = [
        [(c["label"], c["text"]) for c in desk.run(as_of=ago(back)).report["changes"]] for back in (4, 3, 2, 2, 1, 0)
    ]
    assert told == [
        [],
        [("New", "degraded (volume)")],
        [("Continuing (day 2)", "degraded (volume)")],
        [("Continuing (day 2)", "degraded (volume)")],
        [("Resolved", "after 2 days; it was last degraded (volume)")],
        [],
    ]


def test_an_upstream_that_is_no_worse_is_not_the_origin(desk):
    several(desk, caveat={}, also={"source": "caveat.csv", "depends_on": ["caveat"]})
    assert (desk.verdict("also"), desk.pipeline("also")["origin"]) == (("degraded", "caveat"), None)


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        ({"day": "day"}, ["freshness", "coverage", "volume", "nulls"]),
        ({"freshness": False}, ["volume", "nulls"]),
        ({"freshness": False, "volume": False, "nulls": False}, ["freshness"]),
    ],
)
def test_a_source_that_is_not_there_is_an_error_in_each_check_that_is_on(desk, settings, kinds):
    desk.config({"orders": {"source": "orders.csv", **settings}}).run(exit=3)
    assert [(check["kind"], check["outcome"]) for check in desk.pipeline()["checks"]] == [(k, "error") for k in kinds]


@pytest.mark.parametrize(("day", "key"), [("shop", "date_format"), ({"filename": "%Y%m%d"}, "filename")])
def test_a_source_in_which_no_row_has_a_day_is_unverified(desk, day, key):
    assert desk.one(orders(), day=day).run(exit=3).verdict() == ("unverified", "unknown")
    assert key in desk.check("freshness")["summary"]


@pytest.mark.parametrize(
    ("name", "status"),
    [("reliable", "clean"), ("caveat", "degraded"), ("unknown", "unverified"), ("unreliable", "degraded")],
)
def test_the_worst_outcome_gives_the_status_and_the_reliance(desk, name, status):
    assert several(desk, **{name: {}}).verdict(name) == (status, name)
