"""What a day's volume should be: its baseline, moved and widened by what the pipeline's past and the calendar say."""

from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks import occasions
from reportgen.checks.baseline import Baseline, Figure, Volumes, size_of
from reportgen.checks.occasions import Multiples
from reportgen.config.checks import Volume


class Expectation(NamedTuple):
    baseline: Baseline
    usual: Figure | None
    below: Fraction  # the tolerance on each side, in percent
    above: Fraction
    learned_from: int = 0  # days
    holiday: str | None = None
    unbounded: bool = False  # a holiday with no earlier years to go by
    peak: bool = False
    precedents: Multiples | None = None

    def tolerance(self, figure: Figure) -> Fraction:
        return self.below if figure < (self.usual or 0) else self.above

    def holds(self, figure: Figure) -> bool:
        return self.usual is None or size_of(figure - self.usual) * 100 <= size_of(self.usual) * self.tolerance(figure)

    @property
    def bounds(self) -> tuple[Fraction, Fraction]:
        usual = Fraction(self.usual or 0)
        return usual - abs(usual) * self.below / 100, usual + abs(usual) * self.above / 100


def expect(volumes: Volumes, day: date, figure: Figure | None, limits: Volume) -> Expectation:
    """`figure` only decides how far back it is worth reading, and between two levels that are both usual."""
    baseline, holiday = volumes.baseline(day), volumes.subject.schedule.holiday(day)
    found = Expectation(baseline, baseline.median, limits.tolerance, limits.tolerance, holiday=holiday)
    if not baseline.median:
        return found._replace(unbounded=holiday is not None)
    if limits.tolerance.learned:
        from reportgen.checks.band import Learner

        if band := Learner(volumes).band(day):
            usual = _tidy(Fraction(band.forecast), limits)
            below, above = (band.below, band.above) if usual > 0 else (band.above, band.below)
            found = found._replace(usual=usual, below=below, above=above, learned_from=band.days)
    if figure is None:
        return found
    if limits.month_end and holiday is None:
        found = _with_peak(found, volumes, day, figure, limits)
    if found.holds(figure) or not occasions.holidays_near(volumes.subject.schedule, day):
        return found
    return _near_holiday(found, volumes, day)


def _with_peak(found: Expectation, volumes: Volumes, day: date, figure: Figure, limits: Volume) -> Expectation:
    ordinary, median = found.usual, found.baseline.median
    if not ordinary or not median or 4 < day.day < 22:
        return found
    margin = 1 + found.above * 3 / 500
    peak = occasions.month_peak(volumes, day, margin, Fraction(figure) / ordinary > margin)
    if not peak:
        return found
    level = _tidy(median * peak.multiple, limits)
    if not peak.certain and abs(Fraction(figure) / ordinary - 1) <= abs(Fraction(figure) / (level or 1) - 1):
        return found
    # Three peaks say less about the next than eight weeks say about an ordinary day.
    below, above = max(found.below, limits.tolerance), max(found.above, limits.tolerance)
    return found._replace(usual=level, below=below, above=above, peak=True, precedents=peak.seen)


def _near_holiday(found: Expectation, volumes: Volumes, day: date) -> Expectation:
    """Widens the band to take in what the same day was in earlier years."""
    earlier = occasions.in_earlier_years(volumes, day)
    if found.holiday is not None and len(earlier) < 2:
        return found._replace(unbounded=True)
    # A holiday varies from year to year, and so may the day beside one if no earlier year says otherwise.
    beside = found.learned_from and not earlier and occasions.is_beside_holiday(volumes.subject.schedule, day)
    room, sign = 2 if beside or found.holiday is not None else 1, 1 if (found.usual or 0) > 0 else -1
    changes = [Fraction(0), *((multiple - 1) * 100 * sign for multiple in earlier.values())]
    below, above = round(found.below * room - min(changes), 1), round(found.above * room + max(changes), 1)
    return found._replace(below=below, above=above, precedents=earlier)


def _tidy(level: Fraction, limits: Volume) -> Figure:
    return (round(level, 2) if limits.sum and abs(level) < 1000 else round(level)) or level
