"""Counts repeated keys. A quick screen clears most days; the rest have their keys compared."""

from collections.abc import Sequence
from datetime import date

from reportgen.errors import CannotCheck
from reportgen.measure.metrics import DistinctHashes, DistinctInRange, Metric, Range, RowCount
from reportgen.measure.probe import Probe
from reportgen.sources.rows import Rows
from reportgen.sources.sql import literal

WORTH_BITS = 200_000  # rows, below which hashing is as quick as a second scan
BITS_PER_ROW = 64
MOST_SENT, SENT_AT_ONCE = 200_000, 10_000  # keys of a file that are looked up in a table on a server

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
    if ours.engine != theirs.engine:
        return _repeats_across_engines(ours, theirs, key)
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


def _repeats_across_engines(ours: Rows, theirs: Rows, key: Key) -> Repeats:
    """The batch's keys go to the table, as text."""

    def written(rows: Rows) -> str:
        return " || chr(31) || ".join(f"coalesce(CAST({rows.value(name)} AS VARCHAR), chr(30))" for name in key)

    for name in key:
        if not ((column := theirs.column(name)).is_text or column.is_integer or column.type in ("DATE", "UUID")):
            raise CannotCheck(f"engines write {name} differently, so gate the batch as a staging table (--table)")
    sizes: dict[str, int] = dict(
        ours.query(f"SELECT {written(ours)}, count(*) FROM day_rows GROUP BY 1 LIMIT {MOST_SENT + 1}")
    )
    if len(sizes) > MOST_SENT:
        raise CannotCheck(
            f"over {MOST_SENT:,} keys would go to the server; gate the batch as a staging table (--table)"
        )
    keys, text, seen = list(sizes), written(theirs), set[str]()
    for start in range(0, len(keys), SENT_AT_ONCE):
        some = ", ".join(map(literal, keys[start : start + SENT_AT_ONCE]))
        seen.update(
            found for (found,) in theirs.query(f"SELECT DISTINCT {text} FROM day_rows WHERE {text} IN ({some})")
        )
    surplus = [size - (each not in seen) for each, size in sizes.items()]
    return sum(map(bool, surplus)), sum(surplus)
