"""The geometry of a small chart: a figure by day, over the band that was expected."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from reportgen.model import Check, Point
from reportgen.words import number

WIDTH, HEIGHT, MARGIN = 280, 64, 5


class Chart(NamedTuple):
    line: str  # SVG paths
    band: str
    last: tuple[float, float] | None
    description: str
    width: int = WIDTH
    height: int = HEIGHT


def chart(check: Check) -> Chart | None:
    points = check.trend
    figures = [n for point in points for n in (point.value, point.low, point.high) if n is not None]
    shown = [point for point in points if point.value is not None]
    if len(shown) < 2:
        return None
    low, span = min(figures), (max(figures) - min(figures)) or 1
    step = (WIDTH - 2 * MARGIN) / (len(points) - 1)

    def place(index: int, figure: float | None) -> tuple[float, float]:
        height = (HEIGHT - 2 * MARGIN) * ((figure or 0) - low) / span
        return round(MARGIN + index * step, 1), round(HEIGHT - MARGIN - height, 1)

    def path(places: Sequence[tuple[float, float]]) -> str:
        return "M" + " ".join(f"{x:g},{y:g}" for x, y in places)

    lines = (path([place(i, points[i].value) for i in run]) + "h0" for run in _runs(points, "value"))
    bands = (
        path([*(place(i, points[i].high) for i in run), *(place(i, points[i].low) for i in reversed(run))]) + "Z"
        for run in _runs(points, "low")
    )
    unit, values = "%" if check.unit == "percent" else "", [round(point.value or 0, 2) for point in shown]
    description = f"From {shown[0].day} to {shown[-1].day} it ran between {number(min(values))}{unit} and "
    description += f"{number(max(values))}{unit}, and ended at {number(values[-1])}{unit}."
    last = None if points[-1].value is None else place(len(points) - 1, points[-1].value)
    return Chart("".join(lines), "".join(bands), last, description)


def _runs(points: Sequence[Point], field: str) -> list[list[int]]:
    """A day with no figure breaks the line: absent is not zero."""
    groups = itertools.groupby(range(len(points)), lambda index: getattr(points[index], field) is not None)
    return [list(run) for present, run in groups if present]
