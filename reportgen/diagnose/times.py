"""Finds the columns that say when in the day each row happened, and totals the rows by the hour."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from fractions import Fraction

from reportgen.checks.subject import Subject
from reportgen.errors import CannotCheck
from reportgen.measure.columns import types
from reportgen.measure.probe import Probe
from reportgen.schedule import DAY
from reportgen.sources.engine import OutOfTime
from reportgen.sources.layout import fold
from reportgen.sources.sql import count_where

MOST_COLUMNS = 3
SAMPLE_ROWS = 50
_DATE_AND_TIME = re.compile(r"\d.{4,24}[ T]\d\d?:\d\d.{0,24}")

Hours = dict[int, Fraction]  # by the business clock: 24 times the date's ordinal, plus the hour


def event_columns(subject: Subject, probe: Probe, day: date) -> Iterator[str]:
    """Those whose times lie around the day and over some hours: not a sign-up time, or one load's stamp."""
    day_column = probe.table.day_column if probe.table else None
    if (
        day_column
        and probe.census(day).timed
        and not subject.is_sensitive(day_column)
        and _is_spread(probe, day_column, day)
    ):
        yield day_column
    others = [name for name in _time_columns(probe, day) if fold(name) != fold(day_column or "")]
    others = [name for name in others if not subject.is_sensitive(name)]
    yield from [name for name in others[: 2 * MOST_COLUMNS] if _is_spread(probe, name, day)][:MOST_COLUMNS]


def by_hour(
    probe: Probe, column: str, total: str | None, days: Sequence[date], cut: int | None, keep: bool
) -> dict[date, Hours]:
    """Each day's rows, or the sum of `total`, by the hour of `column`. `keep` lets the totals into the cache."""

    def take(days: list[date]) -> dict[date, list[tuple[int, str]]]:
        rows = probe.rows(days, cut)
        clock, figure = rows.clock(column), f"sum({rows.number(total)})" if total else "count(*)"
        found: dict[date, list[tuple[int, str]]] = {day: [] for day in days}
        for ordinal, newest, amount in rows.query(f"""
            SELECT _day, epoch_us(max({clock.sql})), CAST({figure} AS VARCHAR)
            FROM day_rows GROUP BY _day, {clock.quarter_hour}"""):
            if amount and (moment := clock.moment(newest)):
                found[date.fromordinal(ordinal)].append((moment.toordinal() * 24 + moment.hour, amount))
        return found

    held = [day for day in days if {fold(column), fold(total or column)} <= probe.columns(day).keys()]
    totals: dict[date, Hours] = {}
    found = probe.by_day(f"{total} by the hour of {column} before {cut}", held, take) if keep else take(held)
    for day, quarters in found.items():
        hours = totals[day] = {}
        for hour, amount in quarters:
            hours[hour] = hours.get(hour, 0) + Fraction(amount)
    return totals


def _time_columns(probe: Probe, day: date) -> list[str]:
    def take(days: list[date]) -> dict[date, list[str]]:
        rows, names = probe.rows(days), list(types(probe, day))
        found = [name for name in names if rows.column(name).is_time and rows.column(name).type != "DATE"]
        if texts := [name for name in names if rows.column(name).is_text]:
            sample = rows.query(f"SELECT {', '.join(map(rows.value, texts))} FROM day_rows LIMIT {SAMPLE_ROWS}")
            for name, values in zip(texts, zip(*sample, strict=True), strict=False):
                found += (
                    [name] if sum(bool(_DATE_AND_TIME.fullmatch(v or "")) for v in values) * 2 > len(values) else []
                )
        return {day: found}

    return probe.by_day("columns of times", [day], take).get(day, [])


def _is_spread(probe: Probe, column: str, day: date) -> bool:
    def take(days: list[date]) -> dict[date, bool]:
        rows = probe.rows(days)
        clock = rows.clock(column)
        ((first, last),) = rows.query(f"SELECT epoch_us(min({clock.sql})), epoch_us(max({clock.sql})) FROM day_rows")
        if clock.kind == "date" or first is None or last - first < 3600 * 10**6:
            return {day: False}
        near = f"{clock.sql} >= {clock.start_of(day - DAY)} AND {clock.sql} < {clock.start_of(day + 2 * DAY)}"
        return {day: rows.query(f"SELECT {count_where(near)} FROM day_rows")[0][0] * 10 >= probe.row_count(day) * 9}

    try:
        return probe.by_day(f"{column} is spread", [day], take).get(day, False)
    except OutOfTime:
        raise
    except CannotCheck:  # no check asked for this column, so it is no fault that it cannot be read as times
        return False
