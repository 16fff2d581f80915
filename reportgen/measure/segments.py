"""Counts a day's rows by the values of each column that has few of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from reportgen.sources.rows import Rows
from reportgen.sources.sql import count_where

MAX_VALUES = 1_000
SAMPLE_ROWS = 8_000
COLUMNS_AT_ONCE = 16  # time and memory grow faster than the columns of one query

Total = Callable[[str], str]  # a whole-number aggregate of what `mark` gives


class Segment(NamedTuple):
    value: str
    rows: int
    marked: int


def by_value(
    select: Callable[[], Rows], columns: Sequence[str], mark: Callable[[Rows], str], total: Total = count_where
) -> dict[str, list[Segment]]:
    """For each column with up to 1,000 values: the rows of each that is not missing, and how many meet `mark`."""
    rows = select()
    columns = [name for name in columns if len(rows.variants(name)) and rows.column(name).type != "NESTED"]
    found: dict[str, list[Segment]] = {}
    for start in range(0, len(columns), COLUMNS_AT_ONCE):
        if few := _with_few_values(select(), columns[start : start + COLUMNS_AT_ONCE]):
            found |= _grouped(select(), few, mark, total)
    return found


def _with_few_values(rows: Rows, columns: Sequence[str]) -> list[str]:
    """A column with too many values in a sample has too many in all, and grouping by it would be slow."""
    distinct = ", ".join(f"count(DISTINCT {rows.value(name)})" for name in columns)
    (sampled,) = rows.query(f"SELECT {distinct} FROM (SELECT * FROM day_rows LIMIT {SAMPLE_ROWS}) AS sampled")
    return [name for name, values in zip(columns, sampled, strict=True) if values <= MAX_VALUES + 20]


def _grouped(rows: Rows, columns: Sequence[str], mark: Callable[[Rows], str], total: Total) -> dict[str, list[Segment]]:
    pairs = [(rows.value(name), rows.missing(name)) for name in columns]
    position = " ".join(f"WHEN NOT {missing} THEN {index}" for index, (_, missing) in enumerate(pairs))
    text = " ".join(f"WHEN NOT {missing} THEN CAST({value} AS VARCHAR)" for value, missing in pairs)
    sets = ", ".join(f"({value}, {missing})" for value, missing in pairs)
    found: dict[str, list[Segment]] = {}
    for index, value, size, marked in rows.query(f"""
        WITH counted AS (
            SELECT CASE {position} END AS place, CASE {text} END AS written, count(*) AS size,
                   {total(mark(rows))} AS marked
            FROM day_rows GROUP BY GROUPING SETS ({sets}))
        SELECT place, written, size, marked
        FROM (SELECT *, count(*) OVER (PARTITION BY place) AS siblings FROM counted WHERE place IS NOT NULL) AS sized
        WHERE siblings <= {MAX_VALUES}"""):
        found.setdefault(columns[index], []).append(Segment(value, size, int(marked)))
    return {name: sorted(found[name]) for name in columns if name in found}
