"""Every kind of rule gives the same result on each engine as on a file, wherever its reference is."""

from database_support import ORDERS
from rules_support import QUIET
from support import ago, orders

SHOPS = [{"id": n, "shop": f"shop{n}", "amount": "10.00" if n else "11.5", "day": ago(0)} for n in range(8)]


def rules(other):
    link = {"weights": {"shop": 0.5, "kind": 0.5}, "similar": "kind", "block_by": "shop", "match_from": 1}
    return {
        "present": {"column": "kind", "present": True, "grain": "shop"},
        "listed": {"column": "kind", "one_of": ["kind1", "kind2"], "where": "shop <> 'shop1'"},
        "amounts": {"column": "amount", "range": {"from": 1, "to": 10}},
        "recent": {"column": "loaded_at", "max_age": "1d"},
        "pattern": {"column": "shop", "matches": r"shop[1-5]|\d"},
        "once": {"column": ["shop", "kind"], "unique": True},
        "once_each": {"column": "kind", "unique": True, "grain": "shop"},
        "share": {"column": "shop", "max_share": "9%"},
        "mix": {"column": "kind", "drift": "on"},
        "sizes": {"column": "amount", "drift": "on"},
        "sql": {"sql": "amount * amount < 400 AND day <= {as_of}"},
        "link": {"link": link, "grain": "id"},
        "known": {"column": "shop", "in_table": {"source": other}},
        "known_pair": {"column": ["shop", "day"], "in_table": {"source": other}},
        "agrees": {"column": "amount", "agrees_with": {"source": other, "key": "shop", "compare_as": "number"}},
    }


def test_the_same_counts(desk, database):
    rows = orders(ago(1), amount=lambda n: f"{n}.50")
    rows += orders(
        kind=lambda n: "" if n == 3 else "kind0" if n > 60 else ..., amount=lambda n: f"{n}.25" if n % 3 else ...
    )
    rows[-1]["loaded_at"] = f"{ago(2)} 23:59:59"
    desk.csv("orders.csv", rows), desk.csv("shops.csv", SHOPS)
    database.table("orders", rows), database.table("shops", SHOPS, {name: ORDERS[name] for name in SHOPS[0]})
    pipelines = {
        "file": {"source": "orders.csv", "rules": rules("shops.csv")},
        "table": {"source": database.source(), "rules": rules(database.source("shops"))},
        "table_to_file": {"source": database.source(), "rules": dict(list(rules("shops.csv").items())[-3:])},
        "file_to_table": {"source": "orders.csv", "rules": dict(list(rules(database.source("shops")).items())[-3:])},
    }
    desk.config({name: {**each, "day": "day", **QUIET} for name, each in pipelines.items()}, **database.top)
    desk.call("run", "--as-of", ago(0))
    assert "Could not" not in desk.out, desk.out
    desk.run(as_of=ago(0))

    def results(name):
        checks = [check for check in desk.pipeline(name)["checks"] if check["rule"]]
        return {c["rule"]["name"]: (c["outcome"], c["rule"]["passed"], c["rule"]["of"]) for c in checks}

    expected = results("file")
    assert all(passed < of for _, passed, of in expected.values())
    for name in pipelines:
        assert results(name) == {rule: expected[rule] for rule in pipelines[name]["rules"]}
