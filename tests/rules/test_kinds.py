"""Each kind of rule, through the daily run."""

import random

import pytest

from reportgen.sources.engine import Session

from rules_support import QUIET, counts, rule
from support import TODAY, ago, orders, past


def run(desk, rows, settings, exit=0, notes=None, **more):
    return desk.one(rows, notes, rules={"it": settings}, **QUIET | more).run(exit=exit)


def of(values):
    return orders(rows=len(values), x=lambda n: values[n])


@pytest.mark.parametrize(
    ("test", "values", "passed", "covered"),
    [
        ({"present": True}, ["a", "", " ", "N/A"], 1, 4),
        ({"one_of": ["a", "it's"]}, ["a", "it's", "A", "a ", ""], 2, 4),
        ({"range": {"from": 0, "to": "10.5"}}, ["0", "10.50", "10.51", "-1", "abc", ""], 2, 5),
        ({"range": {"to": 2000}}, ["1,999.50", "2,000.01"], 1, 2),
        ({"range": {"from": "1990-01-01", "to": "as_of"}}, ["1990-01-01", "1989-12-31", TODAY, ago(-1), "soon"], 2, 5),
        ({"range": {"to": "as_of"}}, [f"{TODAY} 23:59:59", f"{ago(-1)} 00:00:00"], 1, 2),
        ({"matches": r"\d{4}|x"}, ["0800", "08000", "x", "0800\n", ""], 2, 4),
        ({"max_age": "90d"}, [ago(90), ago(91), ago(0), ago(-1)], 2, 4),
        ({"unique": True}, ["a", "a", "a", "b", "", ""], 2, 4),
        ({"max_share": "50%"}, ["a", "a", "a", "b", "c", ""], 2, 5),
        ({"sql": "x > 1 AND day <= {as_of}"}, ["1", "2", "3", ""], 2, 3),
        ({"present": True, "where": "shop <> 'shop0'"}, ["", "", "a"], 1, 2),
    ],
)
def test_counts(desk, test, values, passed, covered):
    run(desk, of(values), {"column": "x", **test})
    assert counts(desk) == ("warn", passed, covered)
    assert desk.verdict() == ("degraded", "caveat")


def test_typed_columns(desk):
    desk.parquet("t.parquet", "FROM (VALUES (0.1::DOUBLE, 1, true), (0.3, 2, false), ('nan', 3, NULL)) t(d, i, b)")
    rules = {
        "d": {"column": "d", "range": {"from": 0.1, "to": 0.3}},
        "i": {"column": "i", "one_of": ["1.0", 2]},
        "b": {"column": "b", "one_of": "True"},
    }
    desk.config({"orders": {"source": "t.parquet", "rules": rules, **QUIET}}).run()
    assert [counts(desk, name) for name in rules] == [("pass", 2, 2), ("warn", 2, 3), ("warn", 1, 2)]


@pytest.mark.parametrize(("bad", "outcome"), [(2, "pass"), (3, "warn"), (5, "warn"), (6, "stop")])
def test_levels(desk, bad, outcome):
    run(desk, of([""] * bad + ["a"] * (100 - bad)), {"column": "x", "present": True, "max": "2%", "stop_at": "5%"})
    assert rule(desk)["outcome"] == outcome
    assert (desk.verdict()[1] == "unreliable") == (outcome == "stop")


def test_a_failure_never_rounds_to_a_full_score(desk):
    run(desk, of([""] + ["a"] * 4999), {"column": "x", "present": True})
    assert "99.98%" in desk.page("html") and "4,999 of 5,000" in desk.page("md")


def test_an_entity_fails_if_any_row_does_and_a_keyless_row_is_its_own(desk):
    pairs = [("a", "1"), ("a", ""), ("b", "1"), ("b", "1"), ("", ""), ("", "1")]
    rows = orders(rows=6, who=lambda n: pairs[n][0], x=lambda n: pairs[n][1])
    run(desk, rows, {"column": "x", "present": True, "grain": {"name": "customers", "key": "who"}})
    assert counts(desk) == ("warn", 2, 4)
    assert rule(desk)["rule"]["grain"] == "customers"


def test_a_waiver_lowers_only_its_own_rule(desk):
    waiver = {"pipeline": "orders", "check": "rules", "rule": "it", "owner": "Ops", "until": TODAY, "up_to": "50%"}
    rules = {name: {"column": "x", "present": True} for name in ("it", "other")}
    desk.one(of(["", "a"]), {"waivers": [waiver]}, rules=rules, **QUIET).run()
    assert (rule(desk)["outcome"], rule(desk, "other")["outcome"]) == ("watch", "warn")
    desk.one(of(["", "", "a"]), {"waivers": [waiver]}, rules=rules, **QUIET).run()
    assert rule(desk)["outcome"] == "warn"


@pytest.mark.parametrize(
    "test", [{"one_of": "a"}, {"not_assessed": "no register exists"}, {"drift": "on"}, {"max_share": "20%"}]
)
def test_nothing_to_judge_by_is_never_a_score(desk, test):
    run(desk, of(["", ""]), {"column": "x", **test})
    assert counts(desk) == ("not_assessed", None, None)
    assert rule(desk)["rule"]["score"] is None


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        ({"column": "shopp", "present": True}, "the nearest is “shop”"),
        ({"column": "shop", "matches": "("}, "missing )"),
        ({"sql": "nonsense > 1"}, "nonsense"),
        ({"column": "shop", "in_table": "none.csv"}, "none.csv"),
        ({"column": "shop", "in_table": "empty.csv"}, "empty.csv has no rows"),
        ({"column": "kind", "in_table": "shops.csv"}, "in shops.csv, there is no column"),
    ],
)
def test_a_rule_that_cannot_run_spoils_only_itself(desk, broken, said):
    desk.write("empty.csv", "shop\n"), desk.write("shops.csv", "shop\nshop1\n")
    desk.one(orders(), rules={"it": broken, "fine": {"column": "shop", "present": True}}).run(exit=3)
    assert rule(desk)["outcome"] == "error" and said in rule(desk)["summary"]
    assert (rule(desk, "fine")["outcome"], desk.verdict()[1]) == ("pass", "unknown")


def test_a_foreign_key_of_two_columns_matches_across_formats(desk):
    desk.parquet("parents.parquet", "FROM (VALUES (1.0::DOUBLE, DATE '2026-08-04'), (2, '2026-08-03')) t(n, on_day)")
    reference = {"source": "parents.parquet", "column": ["n", "on_day"]}
    run(desk, of(["1", "2", "x", ""]), {"column": ["x", "day"], "in_table": reference})
    assert counts(desk) == ("warn", 1, 3)


def test_agreement_is_over_the_rows_that_the_other_system_covers(desk):
    desk.write("crm.csv", "store,total\nshop0,10\nshop1,11\nshop2,10\nshop3,\n")
    other = {"source": "crm.csv", "key": "shop", "their_key": "store", "column": "total", "compare_as": "number"}
    run(desk, of(["10.00", "10.00", "", "10.00", "10.00"]), {"column": "x", "agrees_with": other})
    assert counts(desk) == ("warn", 1, 3) and rule(desk)["rule"]["dimension"] == "consistency"
    desk.write("crm.csv", "store,total\nelsewhere,10\n")
    assert counts(desk.run()) == ("not_assessed", None, None)


def test_the_cache_follows_the_reference_the_date_and_what_sql_reads(desk):
    rules = {
        "listed": {"column": "x", "in_table": "known.csv"},
        "recent": {"column": "day", "max_age": "1d"},
        "dated": {"sql": "day >= {as_of} - 1"},
        "reading": {"sql": f"x IN (SELECT x FROM '{desk.root}/known.csv')"},
    }
    desk.csv("orders.csv", of(["a", "b"])), desk.write("known.csv", "x\na\nb\n")
    desk.config({"orders": {"source": "orders.csv", "day": "day", "rules": rules}}).run()
    assert [counts(desk, name)[1] for name in rules] == [2, 2, 2, 2]
    desk.write("known.csv", "x\na\n")
    desk.run(as_of=ago(-2))
    assert [counts(desk, name)[1] for name in rules] == [1, 0, 0, 1]


def test_rules_share_the_days_scan(desk, monkeypatch):
    desk.parquet("t.parquet", "SELECT range AS n, 'a' || range AS s FROM range(50)")
    queries, query = [], Session.query
    monkeypatch.setattr(Session, "query", lambda self, sql: queries.append(sql) or query(self, sql))
    rules = {f"r{n}": {"column": "n", "range": {"to": n}} for n in range(10)}
    rules |= {"u": {"column": "s", "unique": True}, "m": {"column": "s", "matches": "a1.*"}, "q": {"sql": "n > 3"}}
    desk.config({"orders": {"source": "t.parquet", "rules": rules, "freshness": "off"}}).run()
    assert sum("day_rows" in sql for sql in queries) == 1
    assert counts(desk, "r9") == ("warn", 10, 50)


def test_sensitive_values_are_not_quoted(desk):
    rules = {"it": {"column": "x", "matches": "b"}, "share": {"column": "x", "max_share": "50%"}}
    desk.one(of(["secret"] * 3), rules=rules, sensitive=["x"], **QUIET).run()
    assert counts(desk, "share") == ("warn", 0, 3)
    assert all("secret" not in desk.page(suffix) for suffix in ("json", "html", "md"))


def test_drift_is_set_against_the_same_weekday_and_does_not_become_normal(desk):
    def shifted(day):
        return orders(day, 140, kind=lambda n: "kind0" if n % 2 else ...)

    settings = {"column": "kind", "drift": "on"}
    assert counts(run(desk, past(140, 14) + orders(rows=140), settings)) == ("pass", 140, 140)
    rows = past(140, 14)
    for week in range(4):
        rows += shifted(ago(-7 * week))
        desk.one(rows, rules={"it": settings}, **QUIET).run(as_of=ago(-7 * week))
        assert counts(desk) == ("warn", 80, 140)
    assert "“kind0”, from 14.3% to 57.1%" in str(rule(desk)["evidence"])


def test_drift_of_numbers_against_a_table_and_chance_on_a_small_day(desk):
    chance = random.Random(1)
    desk.parquet("usual.parquet", "SELECT range / 10 AS x FROM range(1000)")
    settings = {"column": "x", "drift": {"baseline": "usual.parquet"}}
    for rows, low, outcome in [(2000, 0, "pass"), (30, 0, "watch"), (2000, 30, "warn")]:
        run(desk, of([f"{chance.uniform(low, 100):.2f}" for _ in range(rows)]), settings)
        assert rule(desk)["outcome"] == outcome


PEOPLE = [
    ("ann@x.example", "Ann Lee", "1"),
    ("ANN@x.example ", "Anne Lee", "1"),
    ("ann@x.example", "Ann Lee", "2"),
    ("bo@x.example", "Bo Ray", "3"),
    ("bo@x.example", "Zed Quill", "3"),
    ("", "Cy Fox", "4"),
    ("", "Cy Fox", "4"),
]


def linked(desk, people, **more):
    rows = orders(
        rows=len(people), email=lambda n: people[n][0], name=lambda n: people[n][1], zip=lambda n: people[n][2]
    )
    link = {"weights": {"email": 0.55, "name": 0.3, "zip": 0.15}, "similar": "name", "block_by": ["email", "zip"]}
    return run(desk, rows, {"link": link | more, "grain": "id"})


def test_linkage_counts_matches_and_shows_the_review_band(desk):
    assert counts(linked(desk, PEOPLE)) == ("warn", 5, 7)
    facts = {fact["label"]: fact["text"] for fact in rule(desk)["evidence"]}
    assert "(0.700)" in facts["For review"] and facts["Best pair under the band"] == "0.450"
    assert counts(linked(desk, PEOPLE[3:])) == ("watch", 4, 4)


def test_linkage_owns_up_to_a_block_that_it_does_not_compare(desk):
    linked(desk, [(f"{n}@x.example", "Same Name", "1") for n in range(5000)])
    assert rule(desk)["outcome"] == "watch" and "5,000 records are in blocks of over 100" in rule(desk)["summary"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"column": "x"}, "needs one of present"),
        ({"column": "x", "present": True, "unique": True}, "one test"),
        ({"matches": "a"}, "needs one `column`"),
        ({"column": "x", "range": {"from": 5, "to": 1}}, "`from` is after `to`"),
        ({"column": "x", "range": {"from": 5, "to": "as_of"}}, "two numbers or two dates"),
        ({"column": "x", "range": {"from": "2026-02-30"}}, "day"),
        ({"column": "x", "max_age": "36h"}, "whole number of days"),
        ({"column": "x", "present": True, "action": "standardise", "to": "y"}, "nothing ever fills a blank"),
        ({"column": "x", "one_of": "a", "action": "standardise", "to": "(select 1)"}, "the row itself"),
        ({"column": "x", "max_share": "5%", "action": "quarantine"}, "cannot quarantine"),
        ({"link": {"weights": {"a": 0.5}, "block_by": "a"}, "grain": "id"}, "must total 1"),
    ],
)
def test_mistakes_are_named_with_their_line(desk, settings, said):
    assert desk.one(orders(), rules={"it": settings}).call("validate") == 2
    assert said in desk.err and desk.err.startswith("checks.yaml:")
