"""Seeded faults for benchmarks/diagnosis.py: each is a small table with one thing wrong, and the truth about it."""

import math
import random
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal

TODAY = date(2026, 8, 4)
LIKE_DAYS = [TODAY - timedelta(7 * weeks) for weeks in (4, 3, 2, 1)]
LAST_DAYS = [TODAY - timedelta(back) for back in range(5, 0, -1)]
SEGMENTS = {"channel": (2, 4), "region": (4, 12), "product": (15, 60), "store": (80, 400)}  # how many values


@dataclass
class Case:
    check: str  # the kind that must fail, or "remarks"
    rows: list[dict]
    settings: dict = field(default_factory=dict)
    ledger: list[dict] | None = None
    truth: dict = field(default_factory=dict)  # the fields of the true cause; empty where there is none
    also_true: tuple[str, ...] = ()  # kinds of cause that the fault makes true as well


class World:
    """One business. Its size, its mix of segments and its hours all vary from day to day, by more than chance."""

    def __init__(self, seed: str) -> None:
        self.random = draw = random.Random(seed)
        self.size = round(math.exp(draw.uniform(math.log(300), math.log(5000))))
        self.level_noise, self.mix_noise = draw.uniform(0.01, 0.06), draw.choice([0, 0.05, 0.1, 0.2])
        self.mix = {
            name: [1 / (rank + 1) ** skew for rank in range(draw.randint(*values))]
            for name, values in SEGMENTS.items()
            for skew in [draw.uniform(0, 1.3)]
        }
        peak, night = draw.uniform(10, 20), draw.choice([0.03, 0.2, 1])
        self.hours = [night + math.exp(-(((hour - peak) / 4) ** 2)) for hour in range(24)]
        self.spread, self.serial = draw.uniform(0.3, 1.2), 0

    def day(self, day: date, scale: float = 1) -> list[dict]:
        draw = self.random
        size = round(self.size * scale * draw.lognormvariate(0, self.level_noise))

        def choices(weights: list[float]) -> list[int]:
            return draw.choices(
                range(len(weights)), [w * draw.lognormvariate(0, self.mix_noise) for w in weights], k=size
            )

        values, hours, rows = {name: choices(weights) for name, weights in self.mix.items()}, choices(self.hours), []
        for n in range(size):
            self.serial += 1
            rows.append(
                {"id": self.serial, "day": day, "at": datetime.combine(day, time(hours[n], draw.randrange(60)))}
                | {name: f"{name}{values[name][n]}" for name in values}
                | {"batch": f"{day}/{n * 6 // size}", "amount": self.amount()}
            )
        return rows

    def amount(self) -> Decimal:
        return Decimal(1 + round(self.random.lognormvariate(8, self.spread))) / 100

    def days(self, days: list[date]) -> list[dict]:
        return [row for day in days for row in self.day(day)]

    def some(self, rows: list[dict], low: float, high: float) -> list[dict]:
        return self.random.sample(rows, max(1, round(len(rows) * self.random.uniform(low, high))))

    def segment(self, rows: list[dict], low: float, high: float) -> tuple[str, list[str]]:
        """Up to three values of a column that hold such a share of the rows."""
        for attempt in range(1000):
            column = self.random.choice(["channel", "region", "product"])
            values = sorted({self.random.choice(rows)[column] for _ in range(self.random.randint(1, 3))})
            share = sum(row[column] in values for row in rows) / len(rows)
            if low <= share <= high or attempt == 999:
                break
        return column, values


def _without(rows: list[dict], gone: list[dict]) -> list[dict]:
    ids = {row["id"] for row in gone}
    return [row for row in rows if row["id"] not in ids]


def _volume(world: World, today: list[dict], **truth) -> Case:
    settings = {"volume": {"sum": "amount"}} if world.random.random() < 0.25 and truth.get("kind") != "copies" else {}
    return Case("volume", world.days(LIKE_DAYS) + today, settings, truth=truth)


def segment_lost(world):
    rows = world.day(TODAY)
    column, values = world.segment(rows, 0.33, 0.85)
    lost = world.some([row for row in rows if row[column] in values], 0.8, 1)
    return _volume(world, _without(rows, lost), kind="segment", column=column, values=values)


def segment_surged(world):
    rows = world.day(TODAY)
    column, value = (
        (name := world.random.choice(list(SEGMENTS))),
        world.random.choice([world.random.choice(rows)[name], "new"]),
    )
    surge = [row | {column: value} for row in world.day(TODAY, world.random.uniform(0.35, 1.5))]
    return _volume(world, rows + surge, kind="segment", column=column, values=[value])


def hours_lost(world):
    rows, cut_off = world.day(TODAY), world.random.random() < 0.5
    while True:
        start = world.random.randrange(1, 23)
        hours = range(start, 24 if cut_off else world.random.randint(start + 1, 24))
        if 0.33 < len(lost := [row for row in rows if row["at"].hour in hours]) / len(rows) < 0.9:
            return _volume(world, _without(rows, lost), kind="hours", values=[f"{hour:02}:00" for hour in hours])


def loaded_twice_without_a_key(world):
    rows = world.day(TODAY)
    again = world.some(rows, 0.4, 1)
    return _volume(world, rows + again, kind="copies", rows=len(again))


def keys_copied(world):
    rows = world.day(TODAY)
    again = world.some(rows, 0, 0.2)
    return Case("uniqueness", rows + again, {"uniqueness": ["id"]}, truth={"kind": "copies", "rows": len(again)})


def keys_conflict(world):
    rows, columns = world.day(TODAY), world.random.sample([*SEGMENTS, "amount"], world.random.randint(1, 3))
    again = [
        row | {name: row[name] + 1 if name == "amount" else world.random.choice([None, "other"]) for name in columns}
        for row in world.some(rows, 0, 0.2)
    ]
    return Case("uniqueness", rows + again, {"uniqueness": ["id"]}, truth={"kind": "conflicts", "values": columns})


def _reconciled(ours, theirs, truth, ledger="rows", counted=False, **settings) -> Case:
    """The ledger has times (`rows`), only dates (`dated`), or a total for each day (`totals`)."""
    against = {"day": "at" if ledger == "rows" else "day", "sum": None if counted else "amount"}
    if ledger == "totals":
        totals = {}
        for row in theirs:
            totals[row["day"]] = totals.get(row["day"], 0) + (1 if counted else row["amount"])
        theirs, against["sum"] = [{"day": day, "amount": total} for day, total in totals.items()], "amount"
    else:
        theirs = [{name: row[name] for name in ("id", against["day"], "region", "amount")} for row in theirs]
    settings |= {"sum": None if counted else "amount", "against": against}
    return Case("reconciliation", ours, {"reconciliation": settings}, theirs, truth)


def keys_differ(world):
    past, rows = world.days(LAST_DAYS[-2:]), world.day(TODAY)
    chosen, kind = world.some(rows, 0.004, 0.1), world.random.choice(["missing", "extra", "mismatched"])
    rest = _without(rows, chosen)
    changed = rest + [row | {"amount": row["amount"] * 2} for row in chosen]
    ours, theirs = {"missing": (rest, rows), "extra": (rows, rest), "mismatched": (changed, rows)}[kind]
    gap = sum(row["amount"] for row in chosen) * (-1 if kind == "missing" else 1)
    return _reconciled(past + ours, past + theirs, {"kind": kind, "keys": len(chosen), "gap": float(gap)}, key=["id"])


def groups_differ(world):
    rows = world.day(TODAY)
    source, target = world.random.choice(rows)["region"], world.random.choice(["elsewhere", rows[0]["region"]])
    target = "elsewhere" if source == target else target
    moved = world.some([row for row in rows if row["region"] == source], 0.1, 1)
    ours = _without(rows, moved) + [row | {"region": target} for row in moved]
    return _reconciled(ours, rows, {"kind": "groups", "values": [source, target]}, by=["region"])


def boundary_moved(world):
    shift, ledger = (
        world.random.choice([1, 1, 1, 2, 5, 8, -1, -2, -5]),
        world.random.choice(["rows", "dated", "totals"]),
    )
    theirs = world.days([*LAST_DAYS, TODAY, *([TODAY + timedelta(1)] if shift < 0 else [])])
    ours = [row | {"day": day} for row in theirs if (day := (row["at"] + timedelta(hours=shift)).date()) <= TODAY]
    if ledger == "rows" and world.random.random() < 0.5:
        ours = [{name: value for name, value in row.items() if name != "at"} for row in ours]
    truth = {"kind": "boundary", "our_start_hour": -shift, "their_start_hour": 0}
    return _reconciled(ours, theirs, truth, ledger, counted=world.random.random() < 0.25)


def _altered(world, old, new, change=lambda value: value, **truth) -> Case:
    today = [
        {new if name == old else name: change(value) if name == old else value for name, value in row.items()}
        for row in world.day(TODAY)
    ]
    today = [{name: value for name, value in row.items() if name} for row in today]
    return Case("nulls" if truth else "remarks", world.days(LAST_DAYS[-2:]) + today, truth=truth)


def column_renamed(world):
    old = world.random.choice(["channel", "region", "product", "store", "amount", "id"])
    new = world.random.choice([f"{old}_name", f"order {old}", "field_7", "label"])
    return _altered(world, old, new, kind="renamed", values=[new])


def column_removed(world):
    return _altered(world, world.random.choice([*SEGMENTS, "amount"]), None, kind="removed")


def column_added_or_retyped(world):
    if world.random.random() < 0.5:
        rows = world.days(LAST_DAYS[-2:]) + [row | {"coupon": "none"} for row in world.day(TODAY)]
        return Case("remarks", rows, truth={"text": "added coupon"})
    case = _altered(world, "id", "id", lambda value: f"A{value}")
    return Case("remarks", case.rows, truth={"text": "retyped id"})


def everything_fell(world):
    return _volume(world, world.day(TODAY, world.random.uniform(0.05, 0.7)))


def everything_rose(world):
    return _volume(world, world.day(TODAY, world.random.uniform(1.3, 2.5)))


def _drifted(world, change) -> Case:
    days = [world.day(day) for day in [*LAST_DAYS, TODAY]]
    since = world.random.choice([0, 3, 5])
    ours = [row for n, rows in enumerate(days) for row in (change(rows) if n >= since else rows)]
    ledger, counted = world.random.choice(["rows", "dated", "totals"]), len(ours) != sum(map(len, days))
    return _reconciled(
        ours, [row for rows in days for row in rows], {}, ledger, counted and world.random.random() < 0.5
    )


def rows_lost_at_random(world):
    return _drifted(world, lambda rows: _without(rows, world.some(rows, 0.003, 0.08)))


def amounts_drifted(world):
    rate = Decimal(world.random.choice([950, 990, 997, 1003, 1010, 1050])) / 1000
    return _drifted(world, lambda rows: [row | {"amount": round(row["amount"] * rate, 2)} for row in rows])


def nulls_scattered(world):
    rows, column = world.day(TODAY), world.random.choice(list(SEGMENTS))
    for row in world.some(rows, 0.015, 0.3):
        row[column] = None
    return Case("nulls", world.days(LAST_DAYS[-3:]) + rows)


def column_replaced_by_another(world):
    draw = world.random
    new, value = draw.choice(
        [
            ("carrier", lambda _: f"carrier{draw.randrange(5)}"),
            ("quantity", lambda _: draw.randint(1, 9)),
            ("reference", lambda _: f"{draw.getrandbits(48):x}"),
            ("weight", lambda _: Decimal(draw.randrange(90_000)) / 100),
        ]
    )
    case = _altered(world, draw.choice([*SEGMENTS, "amount", "id"]), new, value)
    return Case("nulls", case.rows, also_true=("removed",))


LOCALISED = [
    segment_lost,
    segment_surged,
    hours_lost,
    loaded_twice_without_a_key,
    keys_copied,
    keys_conflict,
    keys_differ,
    groups_differ,
    boundary_moved,
    column_renamed,
    column_removed,
    column_added_or_retyped,
]
DIFFUSE = [
    everything_fell,
    everything_rose,
    rows_lost_at_random,
    amounts_drifted,
    nulls_scattered,
    column_replaced_by_another,
]
