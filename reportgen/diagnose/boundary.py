"""Tests whether the two sides merely disagree on when a day begins.

One side is recounted by its rows' own times, with the day moved by whole hours. Some move will often come close by
luck, so one is named only if it closes the gap so nearly, or on so many days running, that luck is no explanation;
or if the times in the rows show that very boundary.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.groups import hides_amounts
from reportgen.checks.reconciliation import Sides
from reportgen.diagnose import times
from reportgen.errors import CannotCheck
from reportgen.measure.pairs import Side
from reportgen.model import Cause
from reportgen.schedule import DAY
from reportgen.words import listed, number

DAYS = 5
SHIFTS = sorted(range(-14, 15), key=abs)  # hours; no zone is further from UTC
MOST_LUCK = 1 / 300


class Figures(NamedTuple):
    recounted: Fraction  # the figure of the side that has times, as it stands
    fixed: Fraction  # the other side's

    @property
    def gap(self) -> Fraction:
        return abs(self.recounted - self.fixed)


class Move(NamedTuple):
    start: int  # where the other side's day starts, in hours from midnight
    end: int  # and by how many hours its end is moved
    closed: dict[date, Fraction]  # the days on which that closes a gap, with what is left of it
    luck: float


def cause(sides: Sides) -> Cause | str | None:
    """A sentence if no move closes the gap, and None if there is nothing to test."""
    if not sides.dated or not sides.subject.probe.row_count(sides.day):
        return None
    if sides.within(sides.ours(sides.day), sides.theirs(sides.day)):
        return None  # only groups are off
    ours, theirs = (
        [Recount(sides, side, column) for column in times.event_columns(sides.subject, side.probe, sides.day)]
        for side in (sides.our_side, sides.their_side)
    )
    for recounts, others in ((theirs, ours), (ours, theirs)):
        for recount in recounts:
            if move := recount.best({other.filed for other in others} or {0}):
                return recount.told(move)
    return "Moving the day boundary by whole hours does not explain the gap." if ours or theirs else None


class Recount:
    def __init__(self, sides: Sides, side: Side, column: str) -> None:
        self.sides, self.column, self.is_ours = sides, column, side is sides.our_side
        self.day, self.length = sides.day, sides.cut or 24
        around = [self.day - DAY * back for back in range(-1, DAYS + 1)]
        keep = not hides_amounts(sides.subject, sides.our_side, sides.their_side)
        self.hours: times.Hours = {}
        from_midnight: dict[int, float] = {}
        for day, hours in times.by_hour(side.probe, column, side.sum, around, None, keep).items():
            for hour, amount in hours.items():
                self.hours[hour] = self.hours.get(hour, 0) + amount
                place = hour - day.toordinal() * 24
                from_midnight[place] = from_midnight.get(place, 0) + abs(float(amount))
        # Where this side's own day starts, going by the times of the rows that it files under each day.
        self.filed = max(SHIFTS, key=lambda n: math.fsum(from_midnight.get(n + hour, 0) for hour in range(24)))
        self.figures = {
            day: Figures(ours, theirs) if self.is_ours else Figures(theirs, ours)
            for day, ours, theirs in _both_figures(sides)
        }
        amounts = [*self.hours.values(), *(figure for both in self.figures.values() for figure in both)]
        denominator = math.lcm(*(amount.denominator for amount in amounts))
        self.step = Fraction(math.gcd(*(int(amount * denominator) for amount in amounts)), denominator)

    def best(self, seen: set[int]) -> Move | None:
        """`seen` holds the hours at which the other side's day is already thought to start."""
        # On the day that a boundary moves, and on the day that it is mended, only one end of the day is out.
        ends = [(n, n) for n in SHIFTS] + [pair for n in SHIFTS[1:] for pair in ((0, n), (n, 0))]
        moves = [self._tried(start, end) for start, end in ends if end + self.length > start]
        closing = sorted((move for move in moves if move.closed), key=lambda move: move.luck)
        expected = [move for move in closing if move.start == move.end != self.filed and move.start in seen]
        return next(iter(expected or [move for move in closing if move.luck < MOST_LUCK]), None)

    def told(self, move: Move) -> Cause:
        ours, theirs = (self.filed, move.start) if self.is_ours else (move.start, self.filed)
        clock = self.column if self.is_ours else f"the system of record's {self.column}"
        edge = move.end or move.start or self.filed
        if move.start != move.end:
            text = f"One end of the day is out, through a moved boundary or a cut-off load. By {clock}, "
            text += f"{'their' if self.is_ours else 'our'} day runs from {_time(move.start)} "
            text += f"to {_time(self.length + move.end)}."
        elif ours == theirs:
            text = f"Some rows are filed under another day than {clock} gives them."
        else:
            text = f"The two sides cut the day at different times. By {clock}, our day starts at {_time(ours)} and "
            text += f"theirs at {_time(theirs)}"
            text += f", so entries after {_time(ours % 24)} land in our next day." if ours < 0 == theirs else "."
        left = max(move.closed.values())
        text += f" Counted alike, the gap closes {f'to within {number(left)}' if left else 'exactly'}"
        text += f" on {listed(sorted(move.closed))}."
        if self.day not in move.closed:
            text += f" {self.day} itself cannot be recounted until the next day's rows are in."
        figures = {"our_start_hour": ours, "their_start_hour": theirs, "days": len(move.closed)}
        values = (f"{edge % 24:02}:00",)
        return Cause(
            kind="boundary", text=text, hypothesis=True, column=self.column, values=values, figures={**figures}
        )

    def _tried(self, start: int, end: int) -> Move:
        # Small moves of the whole day are the likeliest, so the others need more evidence.
        luck = float((1 + max(abs(start), abs(end))) ** 2 * (1 if start == end else 4)) / 4
        closed, gaps = {}, set()
        for day, figures in self.figures.items():
            left = abs(self._between(day, start, self.length + end) - figures.fixed)
            if left * 10 > figures.gap or not self.sides.within(figures.fixed + left, figures.fixed):
                if day == self.day and start == end and self._awaits_tomorrow(end):
                    continue
                break
            if figures.gap:
                closed[day] = left
                # A gap that is the same each day, as a fixed fee makes it, is one piece of luck and not several.
                luck *= 1 if figures.gap in gaps else min(1, float((2 * left + self.step) / figures.gap))
                gaps.add(figures.gap)
        return Move(start, end, closed, luck)

    def _awaits_tomorrow(self, end: int) -> bool:
        """Whether the day's recount needs rows that are not in yet, and its gap is no more than they could explain."""
        if end <= self.filed or max(self.hours, default=0) >= self.day.toordinal() * 24 + self.length + end:
            return False
        carried = (self._between(day, self.filed, end) for day in self.figures)
        return self.figures[self.day].gap <= 3 * max(map(abs, carried))

    def _between(self, day: date, start: int, end: int) -> Fraction:
        midnight = day.toordinal() * 24
        return Fraction(sum(self.hours.get(hour, 0) for hour in range(midnight + start, midnight + end)))


def _both_figures(sides: Sides) -> Iterator[tuple[date, Fraction, Fraction]]:
    """Newest first, as far back as both can be had."""
    days = [day for back in range(DAYS) if sides.subject.probe.row_count(day := sides.day - DAY * back)]
    theirs = sides.their_figures(days)
    sides.subject.probe.measure([sides.our_metric], theirs, sides.cut)
    with suppress(CannotCheck):
        for day, figure in theirs.items():
            yield day, sides.ours(day), figure


def _time(hour: int) -> str:
    day = " the day before" if hour < 0 else " the day after" if hour > 24 else ""
    return f"{hour % 24:02}:00{day}" if hour % 24 else "midnight"
