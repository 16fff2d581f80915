"""The front page: the latest verdict, a calendar of pipelines by day, and every earlier report."""

import datetime as dt
from itertools import groupby

from reportgen.model import Reliance
from reportgen.render.pages import Renderer
from reportgen.site.memory import ABSENT, CALENDAR_DAYS, LETTERS, Memory

Row = tuple[str, list[Reliance | None]]
Month = list[tuple[dt.date, Reliance]]

_BY_LETTER: dict[str, Reliance | None] = {letter: reliance for reliance, letter in LETTERS.items()} | {ABSENT: None}
_RANKS = {letter: reliance.rank for reliance, letter in LETTERS.items()} | {ABSENT: -1}


def render(memory: Memory, renderer: Renderer) -> str:
    assert memory.latest
    days = [memory.latest.date - dt.timedelta(back) for back in reversed(range(CALENDAR_DAYS))]
    troubled: list[Row] = []
    steady: list[Row] = []
    for name, letters in sorted(memory.pipelines.items(), key=_worst_first):
        row = name, [_BY_LETTER[letter] for letter in letters]
        (troubled if _troubles(letters) else steady).append(row)
    return renderer.render(
        "index.html.j2",
        latest=memory.latest,
        days=days,
        reports=memory.reports,
        troubled=troubled,
        steady=steady,
        years=_years(memory.reports),
        reliances=list(Reliance),
    )


def _troubles(letters: str) -> int:
    return len(letters) - letters.count(ABSENT) - letters.count(LETTERS[Reliance.RELIABLE])


def _worst_first(row: tuple[str, str]) -> tuple[int, int, str]:
    name, letters = row
    return -_RANKS[letters[-1]], -_troubles(letters), name


def _years(reports: dict[dt.date, Reliance]) -> dict[int, list[Month]]:
    """With the newest year and month first."""
    years: dict[int, list[Month]] = {}
    for (year, _), days in groupby(sorted(reports, reverse=True), lambda day: (day.year, day.month)):
        years.setdefault(year, []).append([(day, reports[day]) for day in sorted(days)])
    return years
