"""Uniqueness: whether the rows that share a key are exact copies or conflict, and in which columns."""

from collections.abc import Iterator, Sequence
from datetime import date

from reportgen.checks.subject import Period, Subject
from reportgen.checks.uniqueness import other_days
from reportgen.measure.columns import types
from reportgen.measure.metrics import Missing
from reportgen.model import Cause, Check
from reportgen.sources.layout import fold
from reportgen.sources.rows import Rows
from reportgen.sources.sql import count_where
from reportgen.words import count, listed, number

MOST_COLUMNS = 200


def causes(subject: Subject, period: Period, check: Check) -> Iterator[Cause]:
    assert subject.pipeline.uniqueness
    key = subject.pipeline.uniqueness.key
    if check.value:
        yield from _surplus(subject, period, key)
    lacking = {name: n for name in key if (n := subject.probe.value(Missing(name), period.day, period.row_cut))}
    if lacking:
        text = listed(f"{count(rows, 'row lacks', 'rows lack')} {name}" for name, rows in lacking.items())
        yield Cause(kind="incomplete", text=f"{text}.", values=tuple(lacking), figures={**lacking})


def compared_columns(subject: Subject, day: date) -> list[str]:
    """All but the load stamp, which a second load changes. One that is also the day column is data."""
    pipeline = subject.pipeline
    stamp = fold(pipeline.freshness.column or "") if pipeline.freshness else ""
    stamp = "" if isinstance(pipeline.day, str) and stamp == fold(pipeline.day) else stamp
    return [name for name in types(subject.probe, day) if fold(name) != stamp]


def judged_rows(subject: Subject, period: Period) -> Rows:
    """The day's rows; with `scope: all`, those that it is set against too."""
    others = other_days(subject, period)
    return subject.probe.rows([period.day, *others], None if others else period.row_cut)


def is_repeated(rows: Rows, key: Sequence[str], day: date) -> str:
    """True of every row that shares its key with another, if one of them is of this day."""
    text = _key_text(rows, key)
    of_the_day = f" AND {count_where(f'_day = {day.toordinal()}')} > 0" if len(rows.days) > 1 else ""
    return f"{text} IN (SELECT {text} FROM day_rows GROUP BY 1 HAVING count(*) > 1{of_the_day})"


def _key_text(rows: Rows, key: Sequence[str]) -> str:
    """Unlike columns that may be NULL, one text joins by hashing in every engine."""
    return " || chr(31) || ".join(_text(rows, name) for name in key)


def _text(rows: Rows, name: str) -> str:
    return f"coalesce(CAST({rows.value(name)} AS VARCHAR), chr(30))"


def _surplus(subject: Subject, period: Period, key: Sequence[str]) -> Iterator[Cause]:
    rows, day, day_column = judged_rows(subject, period), period.day, subject.pipeline.day
    compared = compared_columns(subject, day)
    stamps = [name for name in types(subject.probe, day) if name not in compared]
    unfit = {*map(fold, key), *([fold(day_column)] if len(rows.days) > 1 and isinstance(day_column, str) else [])}
    others = [name for name in compared if fold(name) not in unfit]
    columns, unseen = [*others[:MOST_COLUMNS], *stamps], len(others[MOST_COLUMNS:])
    differs = [f"min({_text(rows, name)}) <> max({_text(rows, name)}) AS d{n}" for n, name in enumerate(columns)]
    conflict = " OR ".join(f"d{n}" for n in range(len(columns) - len(stamps))) or "false"
    selected = [
        f"min(_day) AS first_day, {count_where(f'_day = {day.toordinal()}')} AS own, count(*) AS size",
        *differs,
    ]
    figures = ["count(*)", "sum(CASE WHEN own = size THEN own - 1 ELSE own END)", "min(first_day)"]
    figures += [count_where(f"d{n}") for n in range(len(columns))]
    for conflicting, keys, surplus, first, *differing in rows.query(f"""
        WITH repeated AS (
            SELECT {", ".join(selected)} FROM day_rows
            WHERE {is_repeated(rows, key, day)} GROUP BY {_key_text(rows, key)})
        SELECT conflicting, {", ".join(figures)}
        FROM (SELECT *, {conflict} AS conflicting FROM repeated) AS sorted GROUP BY 1 ORDER BY 3 DESC, 1"""):
        where = {name: int(n) for name, n in zip(columns, differing, strict=True) if n}
        since = f" The earliest is from {date.fromordinal(first)}." if first < day.toordinal() else ""
        amounts = {"keys": int(keys), "rows": int(surplus)}
        if conflicting:
            names = sorted((name for name in where if name not in stamps), key=lambda name: -where[name])
            text = f"The rows of {count(keys, 'repeated key')} conflict, so they are no mere copies: they differ in "
            text += listed(name if where[name] == keys else f"{name} ({number(where[name])} of them)" for name in names)
            yield Cause(kind="conflicts", text=f"{text}.{since}", values=tuple(names), figures={**amounts})
        else:
            text = f"A double load: {count(surplus, 'surplus row is an exact copy', 'surplus rows are exact copies')}"
            text += f", apart from {listed(where)}" if where else ""
            text += f" in the first {MOST_COLUMNS} columns" if unseen else ""
            yield Cause(kind="copies", text=f"{text}.{since}", hypothesis=True, figures={**amounts})
