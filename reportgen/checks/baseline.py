"""The usual volume for a day, and the earlier days that it rests on."""

import itertools
from collections.abc import Iterable, Sequence
from datetime import date
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from reportgen.checks.subject import Subject
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Total
from reportgen.model import Outcome
from reportgen.sources.engine import OutOfTime
from reportgen.sources.layout import fold

Figure = int | Fraction
N = TypeVar("N", float, Fraction)
LIKE_DAYS = 4
EXCLUDED = "excluded by the notes"
STOPPED = "a volume stop"


class Baseline(NamedTuple):
    median: Figure | None  # None with fewer than two days
    used: dict[date, Figure]
    left_out: dict[date, str]  # with the reason


class Volumes:
    """A pipeline's figure for any day: its rows or its total, up to the same hour."""

    def __init__(self, subject: Subject, cut: int | None = None) -> None:
        self.subject = subject
        self.cut = cut
        self.column = subject.pipeline.volume.sum if subject.pipeline.volume else None

    def prepare(self, days: Iterable[date]) -> None:
        """Measures these days in one scan."""
        days = sorted(days)
        if days:
            self.subject.probe.census(days[0])
        if self.column:
            self.subject.probe.measure([Total(self.column)], days, self.cut)
        elif self.cut is not None:
            self.subject.probe.rows_by_hour(days)

    def held(self, day: date) -> Figure:
        """By the source alone."""
        probe = self.subject.probe
        if self.column:
            return probe.value(Total(self.column), day, self.cut) or 0
        return probe.row_count(day) if self.cut is None else sum(probe.rows_by_hour([day]).get(day, ())[: self.cut])

    def recorded(self, day: date) -> Figure | None:
        record = self.subject.past.get(day)
        if not record or not record.rows or (record.partial and self.subject.pipeline.hourly and not record.hours):
            return None
        if self.column:
            total = record.totals.get(fold(self.column))
            return Fraction(total) if total and self.cut is None else None
        return record.rows if self.cut is None else sum(record.hours[: self.cut]) if record.hours else None

    def figure(self, day: date) -> Figure | None:
        """None for a day with no rows, or none that can be read: absent is not zero."""
        try:
            return self.held(day) if self.subject.probe.row_count(day) else self.recorded(day)
        except OutOfTime:
            raise
        except CannotCheck:
            return None

    def stands_stopped(self, day: date) -> bool:
        """Whether history records the day as a volume stop, and it has not been reloaded since."""
        if self.subject.recorded_fault(day, "volume") != Outcome.STOP:
            return False
        whole = Volumes(self.subject)
        known: dict[date, bool] = whole.memo("unchanged")
        if day not in known:
            known[day] = whole.recorded(day) in (None, whole.figure(day))
        return known[day]

    def unfit(self, day: date) -> str | None:
        """Why a day cannot stand for others, whatever its figure."""
        if day in self.subject.allowances.excluded:
            return EXCLUDED
        if self.subject.schedule.holiday(day) is not None and not self.subject.schedule.monthly:
            return "a holiday"
        return STOPPED if self.stands_stopped(day) else None

    def memo(self, name: str) -> dict[date, Any]:
        return self.subject.past.memo((name, self.subject.probe, self.cut))

    def baseline(self, day: date) -> Baseline:
        known: dict[date, Baseline] = self.memo("baseline")
        if day not in known:
            known[day] = self._baseline(day)
        return known[day]

    def _baseline(self, day: date) -> Baseline:
        used, left_out = {}, {}
        start, like_days = self.subject.allowances.start(day), self.subject.schedule.like_days(day)
        wanted = list(itertools.islice(like_days, LIKE_DAYS))
        self.prepare(wanted)
        for like in wanted:  # grows as holidays and stopped days give their place to earlier ones
            if like < start:
                left_out[like] = "before the notes' `from` date"
            elif reason := self.unfit(like):
                left_out[like] = reason
                wanted += [] if reason == EXCLUDED else [next(like_days)]
            elif (figure := self.figure(like)) is None:
                left_out[like] = "no rows"
            else:
                used[like] = figure
        return settle(used, left_out)

    def smallest_recent(self, day: date) -> Figure | None:
        """Of the previous seven days with rows, if there are three."""
        known: dict[date, list[date]] = self.memo("sound week")
        start, days = self.subject.allowances.start, list[date]()
        for earlier in self.subject.days_before(day):
            days += [] if self.unfit(earlier) else [earlier]
            if len(days) < 7 and earlier in known and start(earlier) == start(day):  # a long stop is walked once
                days = [*days, *known[earlier]][:7]
                break
            if len(days) == 7:
                break
        known[day] = days
        self.prepare(days)
        figures = [figure for figure in map(self.figure, days) if figure is not None]
        return min(figures) if len(figures) >= 3 else None


def size_of(figure: Figure) -> Figure:
    return -figure if figure < 0 else figure


def median(values: Sequence[N]) -> N:
    ordered, middle = sorted(values), len(values) // 2
    return (ordered[middle] + ordered[~middle]) / 2


def settle(figures: dict[date, Figure], left_out: dict[date, str]) -> Baseline:
    """Leaves out the collapsed days, and takes the median of the rest."""
    sizes = sorted(map(size_of, figures.values()))
    collapsed = {
        day: "collapsed" for day, figure in figures.items() if len(sizes) > 1 and size_of(figure) * 10 < sizes[-2]
    }
    used = {day: figure for day, figure in figures.items() if day not in collapsed}
    usual = median([Fraction(figure) for figure in used.values()]) if len(used) > 1 else None
    return Baseline(usual, used, left_out | collapsed)
