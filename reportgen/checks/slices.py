"""Looks for the few values of another column that hold a column's missing values."""

import bisect
from collections.abc import Sequence
from datetime import date
from fractions import Fraction

from reportgen.checks.subject import HIDDEN, Period, Subject
from reportgen.measure import segments
from reportgen.measure.segments import Segment
from reportgen.model import Slice
from reportgen.sources.layout import fold

MOST_VALUES = 3
FEWEST_ROWS = 5


def find(subject: Subject, period: Period, column: str, rows: int, missing: int, limit: Fraction) -> Slice | None:
    if missing * 100 > rows * 40:  # a quarter of the rows all missing, and a fifth of the rest
        return None
    probe, day = subject.probe, period.day

    def take(days: list[date]) -> dict[date, list[tuple[str, list[Segment]]]]:
        dated_by = subject.pipeline.day if not subject.schedule.live else None  # a date is the same all day
        unfit = {fold(name) for name in (column, dated_by) if isinstance(name, str)}
        others = [name for folded, name in probe.columns(day).items() if folded not in unfit]
        found = segments.by_value(lambda: probe.rows(days, period.row_cut), others, lambda rows: rows.missing(column))
        for name in filter(subject.is_sensitive, list(found)):  # this goes into the cache
            found[name] = [segment._replace(value=HIDDEN) for segment in found[name]]
        return {day: [(name, contenders(values, rows)) for name, values in found.items()]}

    found = []
    key = f"slices of {fold(column)} before {period.row_cut} hiding {subject.pipeline.sensitive}"
    for name, values in probe.by_day(key, [day], take)[day]:
        if chosen := smallest([Segment(*value) for value in values], rows, missing, limit):
            shown = tuple(part.value for part in sorted(chosen))
            found.append(Slice(name, shown, sum(part.rows for part in chosen), sum(part.marked for part in chosen)))
    return min(found, key=lambda each: (each.rows, len(each.values)), default=None)


def contenders(values: Sequence[Segment], rows: int) -> list[Segment]:
    """Those that could be in the best slice, smallest first: one that three others beat on both counts cannot."""
    kept, most_missing = [], [0] * MOST_VALUES
    for value in sorted(values, key=lambda value: (value.rows, -value.marked, value.value)):
        if FEWEST_ROWS <= value.rows <= rows / 4 and value.marked > most_missing[0]:
            kept.append(value)
            bisect.insort(most_missing, value.marked)
            del most_missing[0]
    return kept


def smallest(values: Sequence[Segment], rows: int, missing: int, limit: Fraction) -> tuple[Segment, ...] | None:
    """The slice with the fewest rows, then the fewest values. `values` are in order of rows."""
    if not values:
        return None
    most = sorted((value.marked for value in values), reverse=True)[:MOST_VALUES]
    if max(value.marked / value.rows for value in values) * 1.001 < 5 * (missing - sum(most)) / rows:
        return None  # even the worst value is not five times the rest
    needed, best, best_rows = int(missing - limit * rows / 100), None, rows // 4 + 1

    def extend(chosen: tuple[Segment, ...], start: int, size: int, held: int, left: int) -> None:
        nonlocal best, best_rows
        if not left:
            outside, rest = missing - held, rows - size
            if outside * 5 * size <= held * rest and outside * 100 <= limit * rest:
                best, best_rows = chosen, size
            return
        for after, value in enumerate(values[start:], start + 1):
            if size + value.rows * left >= best_rows:
                return
            if held + value.marked + sum(most[: left - 1]) >= needed:
                extend((*chosen, value), after, size + value.rows, held + value.marked, left - 1)

    for length in range(1, MOST_VALUES + 1):
        extend((), 0, 0, 0, length)
    return best
