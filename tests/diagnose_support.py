"""Rows with times and varied amounts, and short ways to read a diagnosis."""

import json
import random
import zlib
from datetime import datetime, time, timedelta

from support import AS_OF, TODAY, ago


def entries(day=TODAY, rows=240, **changes):
    """A day's rows, spread evenly over its hours. A change is a function of the row."""
    draw, midnight, made = random.Random(str(day)), datetime.combine(day, time()), []
    for n in range(rows):
        row = {
            "id": day.toordinal() * 10_000 + n,
            "day": day,
            "at": midnight + timedelta(minutes=n * 1440 // rows),
            "region": ("north", "south", "east")[n % 3],
            "amount": f"{draw.randrange(100, 90_000) / 100:.2f}",
        }
        made.append(row | {name: change(row) for name, change in changes.items()})
    return made


def last_days(days=5, **options):
    return [row for back in range(days, -1, -1) for row in entries(ago(back), **options)]


def like_days(**options):
    return [row for back in (28, 21, 14, 7) for row in entries(ago(back), **options)]


def reconciled(desk, ours, theirs, against=None, notes=None, pipeline=None, **settings):
    desk.csv("ledger.csv", theirs)
    against = {"source": "ledger.csv", "day": "day", "sum": "amount", **(against or {})}
    return desk.one(ours, notes, reconciliation={"sum": "amount", "against": against, **settings}, **(pipeline or {}))


def causes(desk, kind, column=None):
    return {cause["kind"]: cause for cause in desk.check(kind, column)["causes"]}


def diagnosis(desk, kind):
    return " ".join(fact["text"] for fact in desk.check(kind)["evidence"] if fact["label"] == "Diagnosis")


def explain(desk, *arguments, exit=0):
    """Each check's workings, by its id without the pipeline's name."""
    assert desk.call("explain", "orders", "--as-of", AS_OF, "--format", "json", *arguments) == exit, desk.out + desk.err
    return {each["check"]["id"].removeprefix("orders."): each for each in json.loads(desk.out)["checks"]}


def everything_written(desk):
    """The terminal, the reports, exports and state, with the cache unpacked."""
    found = (desk.out + desk.err).encode()
    for folder in ("reports", ".reportgen", "export"):
        for path in filter(lambda path: path.is_file(), (desk.root / folder).rglob("*")):
            try:
                found += zlib.decompress(path.read_bytes())
            except zlib.error:
                found += path.read_bytes()
    return found.decode(errors="replace")
