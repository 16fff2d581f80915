"""Counts repeated keys. A quick screen clears most days; the rest have their keys compared."""

from collections.abc import Sequence
from datetime import date

from reportgen.measure.metrics import DistinctHashes, DistinctInRange, Metric, Range, RowCount
from reportgen.measure.probe import Probe

WORTH_BITS = 200_000  # rows, below which hashing is as quick as a second scan
BITS_PER_ROW = 64

Key = tuple[str, ...]
Repeats = tuple[int, int]  # keys, and surplus rows


def screen(probe: Probe, key: Key, day: date) -> Metric[object]:
    """What the day's shared scan should take."""
    if len(key) == 1 and probe.row_count(day) > WORTH_BITS and not probe.is_remote(day):
        variants = probe.rows([day]).variants(key[0])
        if len(variants) == 1 and variants.pop().type in ("INTEGER", "BIGINT"):
            return Range(key[0])
    return DistinctHashes(key)


def repeats(probe: Probe, key: Key, day: date, cut: int | None) -> Repeats:
    rows, first = probe.value(RowCount(), day, cut), screen(probe, key, day)
    distinct: Metric[int] = DistinctHashes(key)
    if isinstance(first, Range) and (span := probe.value(first, day, cut)) and span[1] - span[0] < BITS_PER_ROW * rows:
        distinct = DistinctInRange(key, *span)
    if probe.value(distinct, day, cut) == rows:
        return 0, 0

    def take(days: list[date]) -> dict[date, list[int]]:
        selected = probe.rows(days, cut)
        columns = ", ".join(map(selected.value, key))
        sizes = f"SELECT count(*) AS size FROM day_rows GROUP BY {columns} HAVING count(*) > 1"
        return {day: list(selected.query(f"SELECT count(*), coalesce(sum(size - 1), 0) FROM ({sizes}) AS sizes")[0])}

    repeated, surplus = probe.by_day(f"repeats of {key} before {cut}", [day], take)[day]
    return int(repeated), int(surplus)


def repeats_against(probe: Probe, key: Key, day: date, cut: int | None, others: Sequence[date]) -> Repeats:
    """As `repeats`, but every row whose key is on one of the `others` is surplus too."""
    if unreadable := probe.census(date.min).unreadable:
        raise unreadable[max(unreadable)]
    ours, theirs = probe.rows([day], cut), probe.rows(others)
    own, other = [], []
    for index, name in enumerate(key):
        alike = len({column.type for column in ours.variants(name) | theirs.variants(name)}) == 1
        read = "{}" if alike else "CAST({} AS VARCHAR)"
        own.append(f"{read.format(ours.value(name))} AS k{index}")
        other.append(f"{read.format(theirs.value(name))} AS k{index}")
    columns = ", ".join(f"k{index}" for index in range(len(key)))
    same = " AND ".join(f"other.k{index} IS NOT DISTINCT FROM own.k{index}" for index in range(len(key)))
    ((repeated, surplus),) = ours.query(f"""
        WITH own AS (SELECT {columns}, count(*) AS size FROM (SELECT {", ".join(own)} FROM day_rows) AS keyed
                     GROUP BY {columns}),
        seen AS (SELECT DISTINCT other.* FROM (SELECT {", ".join(other)} FROM {theirs.sql} AS earlier) AS other
                 JOIN own ON {same}),
        sizes AS (SELECT size - CASE WHEN other.found THEN 0 ELSE 1 END AS surplus
                  FROM own LEFT JOIN (SELECT *, true AS found FROM seen) AS other ON {same})
        SELECT count(*), coalesce(sum(surplus), 0) FROM sizes WHERE surplus > 0""")
    return int(repeated), int(surplus)
