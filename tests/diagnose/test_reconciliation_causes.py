from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest

from reportgen.checks import groups
from reportgen.checks.reconciliation import Sides
from reportgen.diagnose import buckets

from diagnose_support import causes, diagnosis, entries, everything_written, last_days, reconciled
from support import AS_OF, TODAY, orders


def without(rows, column):
    return [{name: value for name, value in row.items() if name != column} for row in rows]


def totals(rows):
    sums = Counter()
    for row in rows:
        sums[row["day"]] += Decimal(row["amount"])
    return [{"day": day, "amount": total} for day, total in sums.items()]


def filed_early(rows, hours=1):
    return [row | {"day": day} for row in rows if (day := (row["at"] + timedelta(hours=hours)).date()) <= TODAY]


def differing():
    theirs = orders()
    ours = [*theirs[2:], theirs[50], theirs[0] | {"id": 7, "amount": "1.25"}]
    ours[10:12] = [ours[10] | {"amount": "14.00"}, ours[11] | {"amount": "9.00"}]
    return ours, theirs


@pytest.fixture(params=["joined", "bucketed"])
def either_way(request, monkeypatch):
    """The comparison that crosses engines must agree with the one that does not."""
    monkeypatch.setattr(Sides, "remote", request.param == "bucketed")


def test_keys_are_missing_extra_repeated_or_mismatched_with_their_amounts(desk, either_way):
    found = causes(reconciled(desk, *differing(), key=["id"]).run(), "reconciliation")
    assert {kind: cause["figures"] for kind, cause in found.items()} == {
        "missing": {"keys": 2, "gap": -20, "gross": 20},
        "repeated": {"keys": 1, "gap": 10, "gross": 10},
        "mismatched": {"keys": 2, "gap": 3, "gross": 5},
        "extra": {"keys": 1, "gap": 1.25, "gross": 1.25},
    }
    assert found["extra"]["values"] == ["7"]


def test_keys_match_across_types_and_names(desk, either_way):
    desk.csv(
        "orders.csv", [{"day": TODAY, "no": f"{n:03}", "due": f"{n + 13}/08/2026", "amount": "5"} for n in range(9)]
    )
    desk.parquet("ledger.parquet", "SELECT n::DOUBLE AS ref, DATE '2026-08-13' + n::INT AS d FROM range(10) AS t(n)")
    settings = {"key": ["no", "due"], "against": {"source": "ledger.parquet", "key": ["ref", "d"]}}
    desk.config({"orders": {"source": "orders.csv", "day": "day", "reconciliation": settings}}, timezone="Asia/Tokyo")
    found = causes(desk.run(), "reconciliation")
    assert {kind: cause["values"] for kind, cause in found.items()} == {"missing": ["9 / 2026-08-22"]}


def test_past_the_bound_buckets_give_an_estimate_that_says_so(desk, monkeypatch):
    monkeypatch.setattr(Sides, "remote", True)
    monkeypatch.setattr(buckets, "MOST_KEYS", 1000)
    theirs = orders(rows=4000)
    found = causes(reconciled(desk, theirs[::2], theirs, key=["id"]).run(), "reconciliation")["missing"]
    assert found["text"].startswith("About")
    assert 20 < found["figures"]["sampled_percent"] < 30
    assert found["figures"]["keys"] == pytest.approx(2000, rel=0.1)


def test_groups_that_cancel_in_the_total_are_no_pass(desk):
    ours = orders(shop=lambda n: "shop11" if n == 1 else ...)
    check = reconciled(desk, ours, orders(), by=["shop"]).run().check("reconciliation")
    assert (check["outcome"], check["value"], check["brief"]) == ("stop", 0, "2 of 11 groups off")
    assert "“shop11” is not in the system of record" in check["causes"][0]["text"]
    assert "cancel in the total (10 too much, 10 too little)" in check["causes"][0]["text"]
    assert desk.call("gate", "orders", "orders.csv", "--as-of", AS_OF) == 1


@pytest.mark.parametrize(("amount", "outcome"), [("10.10", "pass"), ("10.11", "warn"), ("20.01", "stop")])
def test_each_group_is_held_to_the_tolerance(desk, amount, outcome):
    ours = orders(amount=lambda n: amount if n == 0 else ...)
    assert reconciled(desk, ours, orders(), by=["shop"]).run().outcome("reconciliation") == outcome


@pytest.mark.parametrize(("up_to", "outcome"), [("1%", "stop"), ("2%", "warn")])
def test_a_waiver_bounds_the_groups_gaps_and_not_their_net(desk, up_to, outcome):
    waiver = {
        "pipeline": "orders",
        "check": "reconciliation",
        "up_to": up_to,
        "until": TODAY,
        "owner": "A",
        "reason": "B",
    }
    ours = orders(shop=lambda n: "shop2" if n == 1 else ...)
    reconciled(desk, ours, orders(), notes={"waivers": [waiver]}, by=["shop"]).run()
    assert desk.outcome("reconciliation") == outcome


def test_groups_that_cannot_be_compared_are_an_error_unless_the_total_stops(desk, monkeypatch):
    reconciled(desk, orders(), without(orders(), "shop"), by=["shop"]).run(exit=3)
    assert "no column “shop”" in desk.check("reconciliation")["summary"]
    assert (
        reconciled(desk, orders(rows=50), without(orders(), "shop"), by=["shop"]).run().outcome("reconciliation")
        == "stop"
    )
    monkeypatch.setattr(groups, "MOST_GROUPS", 99)
    assert "use `key`" in reconciled(desk, orders(), orders(), by=["id"]).run(exit=3).check("reconciliation")["summary"]


@pytest.mark.parametrize("timed", ["both", "ours", "theirs"])
def test_a_boundary_at_23_is_revealed_whichever_side_has_times(desk, timed):
    ours, theirs = filed_early(last_days()), last_days()
    if timed == "ours":
        reconciled(desk, ours, totals(theirs))
    else:
        reconciled(desk, ours if timed == "both" else without(ours, "at"), without(theirs, "day"), {"day": "at"})
    found = causes(desk.run(), "reconciliation")["boundary"]
    assert (found["hypothesis"], found["values"], found["figures"]["our_start_hour"]) == (True, ["23:00"], -1)
    assert "entries after 23:00 land in our next day" in found["text"]
    assert ("cannot be recounted" in found["text"]) == (timed == "ours")


def test_a_ledger_kept_in_another_zone_is_revealed(desk):
    reconciled(desk, last_days(), totals(filed_early(last_days(), 5))).run()
    figures = causes(desk, "reconciliation")["boundary"]["figures"]
    assert (figures["our_start_hour"], figures["their_start_hour"]) == (0, -5)


def test_a_boundary_that_moved_today_is_told_as_one_end(desk):
    ours = [row for row in last_days() if row["day"] < TODAY or row["at"].hour < 23]
    found = causes(reconciled(desk, ours, last_days()).run(), "reconciliation")["boundary"]
    assert "our day runs from midnight to 23:00" in found["text"]


def test_an_old_boundary_does_not_explain_a_new_collapse(desk):
    ours = [row for row in filed_early(last_days()) if row["day"] < TODAY or row["id"] % 2]
    assert causes(reconciled(desk, ours, totals(last_days())).run(), "reconciliation") == {}


def test_rows_lost_at_random_get_no_boundary(desk):
    reconciled(desk, [row for row in last_days() if row["id"] % 37], last_days()).run()
    assert diagnosis(desk, "reconciliation").startswith("Moving the day boundary")


def test_nothing_is_said_where_there_was_nothing_to_search_or_another_check_has_a_cause(desk):
    assert diagnosis(reconciled(desk, orders(rows=90), totals(orders())).run(), "reconciliation") == ""
    reconciled(desk, last_days() + entries()[:9], last_days(), pipeline={"uniqueness": ["id"]}).run()
    assert (desk.outcome("reconciliation"), diagnosis(desk, "reconciliation")) == ("stop", "")


def test_sensitive_keys_groups_and_amounts_show_nowhere(desk):
    secret = {"id": lambda row: f"secret-{row['id']}", "region": lambda row: f"secret-{row['region']}"}
    theirs = entries(**secret)
    theirs[0]["amount"] = "4242.42"
    hidden = {"sensitive": ["id", "region", "amount"]}
    reconciled(desk, theirs[1:], theirs, pipeline=hidden, key=["id"], by=["region"]).run()
    assert causes(desk, "reconciliation").keys() == {"missing", "groups"}
    assert desk.call("explain", "orders", "--as-of", AS_OF, "--out", "export") == 0
    written = everything_written(desk)
    assert "secret-" not in written
    assert "242.42" not in written


def test_padding_and_spellings_of_nothing_make_no_new_group(desk):
    ours, theirs = (
        orders(shop=lambda n: "" if n < 5 else ...),
        orders(shop=lambda n: "NULL" if n < 5 else f" shop{n % 10} "),
    )
    assert reconciled(desk, ours, theirs, by=["shop"]).run().outcome("reconciliation") == "pass"


def test_a_key_saved_as_a_float_or_with_loose_accents_is_the_same_key(desk):
    theirs = [row | {"id": f"{row['id']}.0", "shop": "Su\u0308d"} for row in orders()]
    reconciled(desk, orders(shop="S\u00fcd")[1:], theirs, key=["id", "shop"]).run()
    assert {kind: cause["figures"]["keys"] for kind, cause in causes(desk, "reconciliation").items()} == {"missing": 1}


def test_a_missing_amount_does_not_stop_groups_being_compared(desk):
    rows = orders(amount=lambda n: "N/A" if n == 3 else ...)
    desk.csv("ledger.csv", without(rows, "day"))
    desk.one(rows, reconciliation={"sum": "amount", "by": "shop", "against": {"source": "ledger.csv", "sum": "amount"}})
    assert desk.run().outcome("reconciliation") == "pass"
