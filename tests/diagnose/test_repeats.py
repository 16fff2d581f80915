from diagnose_support import causes
from support import TODAY, ago, orders, past


def test_copies_and_conflicts_are_told_apart(desk):
    rows = orders()
    again = rows[:3] + rows[:1] + [rows[5] | {"amount": "11.00"}, rows[6] | {"amount": "", "shop": "other"}]
    desk.one(rows + again, uniqueness=["id"]).run()
    found = causes(desk, "uniqueness")
    assert found["copies"]["figures"] == {"keys": 3, "rows": 4}
    assert (found["copies"]["hypothesis"], found["conflicts"]["hypothesis"]) == (True, False)
    assert found["conflicts"]["text"].endswith("they differ in amount and shop (1 of them).")


def test_a_later_load_stamp_does_not_make_a_conflict(desk):
    again = orders(rows=7, loaded_at=f"{TODAY} 05:00:00")
    desk.one(orders() + again, uniqueness=["id"], freshness={"column": "loaded_at"}).run()
    assert causes(desk, "uniqueness")["copies"]["text"].endswith(
        "7 surplus rows are exact copies, apart from loaded_at."
    )


def test_keys_from_an_earlier_day_are_traced_to_it(desk):
    resent = [row | {"day": TODAY} for row in orders(ago(2), 4)]
    old_repeat = orders(ago(3), 1)
    desk.one(past(days=3) + old_repeat + orders() + resent, uniqueness={"key": ["id"], "scope": "all"}).run()
    found = causes(desk, "uniqueness")["copies"]
    assert found["figures"] == {"keys": 4, "rows": 4}
    assert str(ago(2)) in found["text"]


def test_the_missing_part_of_a_key_is_named(desk):
    desk.one(orders(shop=lambda n: "" if n < 2 else ...), uniqueness=["id", "shop"]).run()
    assert causes(desk, "uniqueness")["incomplete"]["text"] == "2 rows lack shop."
