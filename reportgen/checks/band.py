"""`tolerance: auto`: a forecast for the day, and a band as wide as the earlier forecasts' misses call for.

Each of the last eight like days gives an estimate: its own figure, moved by how the fortnight before today compares
with the fortnight before it. That follows trends and seasons with nothing to tune. The sums are in floats, but the
band is rounded before it is used, so that the band which is printed is exactly the one in force.
"""

import itertools
import math
from collections.abc import Sequence
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.baseline import Volumes, median

LIKE_DAYS = 8
RECENT_DAYS = 14
FEWEST = 3  # estimates, or recent days behind one: with three, a single bad day cannot decide
MISSES = 56
FEWEST_MISSES = 12
MOST_LIKE_DAYS = 26  # how far a weekly or monthly schedule looks back for misses
SPREADS = 3.0  # a normal variable is further out than this on 0.27% of days
LEAST_CHANGE = 0.10  # real days have small causes of their own, however steady the past was
OUTLIER = 6.0  # median misses, or four spreads; a day further out was an incident, and must not widen the band


class Miss(NamedTuple):
    """A day against its forecast, on a square-root scale, where counts scatter alike on both sides."""

    size: float  # for a small miss, its share of the forecast
    forecast: float


class Band(NamedTuple):
    forecast: float
    below: Fraction  # in percent
    above: Fraction
    days: int


def fit(misses: Sequence[Miss], forecast: float) -> Band | None:
    """None with too few misses to go by."""
    if len(misses) < FEWEST_MISSES:
        return None
    # Quiet days are noisier than busy ones, so a day is held to those of its own size where there are enough.
    level = abs(forecast)
    sizes = [size for size, then in misses if level / 2 <= then <= level * 2]
    if len(sizes) < FEWEST_MISSES:
        sizes = [size * math.sqrt(max(1, then / level)) for size, then in misses]
    furthest = max(OUTLIER * median(sizes), LEAST_CHANGE)
    kept = [size for size in sizes if size <= furthest]
    spread = math.hypot(*kept) / math.sqrt(len(kept))
    doubt = 1 + 3 / len(kept)  # about Student's t over the normal quantile
    half = max(SPREADS * doubt * spread, LEAST_CHANGE + spread) / 2
    below, above = 1 - max(0, 1 - half) ** 2, (1 + half) ** 2 - 1
    return Band(forecast, Fraction(round(below * 1000), 10), Fraction(round(above * 1000), 10), len(sizes))


class Learner:
    """Looks only at days before the one that it is asked about."""

    def __init__(self, volumes: Volumes) -> None:
        self.volumes = volumes
        self.schedule = volumes.subject.schedule
        self._figures: dict[date, float | None] = volumes.memo("sound figure")
        self._changes: dict[date, list[float | None]] = volumes.memo("changes")
        self._forecasts: dict[date, float] = volumes.memo("forecast")
        self._misses: dict[date, Miss | None] = volumes.memo("miss")

    def band(self, day: date) -> Band | None:
        start = max(self.volumes.subject.allowances.start(day), self._like_days(day, MOST_LIKE_DAYS)[-1])
        days = [earlier for earlier in self.schedule.days_before(day, MISSES) if earlier >= start]
        if unknown := [earlier for earlier in days if earlier not in self._misses]:
            self._read(self._like_days(self._recent(unknown[-1])[-1])[-1], day)
            self._misses.update((earlier, self._miss(earlier)) for earlier in unknown)
        forecast = self._forecast(day)
        return fit([miss for earlier in days if (miss := self._misses[earlier])], forecast) if forecast else None

    def _read(self, first: date, before: date) -> None:
        """One scan for all the days that the forecasts will ask for."""
        days = map(date.fromordinal, range(first.toordinal(), before.toordinal()))
        self.volumes.prepare(day for day in days if day not in self._figures)

    def _miss(self, day: date) -> Miss | None:
        figure, forecast = self._figure(day), self._forecast(day)
        flagged = (self.volumes.subject.recorded_fault(each, "volume") for each in (day, self.schedule.step(day, -1)))
        if figure is None or not forecast or all(flagged):  # a lasting fault must not widen the band until it fits
            return None
        return Miss(2 * abs(math.sqrt(max(0, figure / forecast)) - 1), abs(forecast))

    def _forecast(self, day: date) -> float:
        """0 where there is none."""
        if day not in self._forecasts:
            start, estimates = self.volumes.subject.allowances.start(day), []
            changes = [self._changes_to(earlier) for earlier in self._recent(day) if earlier >= start]
            for like, since_then in zip(self._like_days(day), zip(*changes, strict=True), strict=False):
                known = [change for change in since_then if change]
                if like >= start and len(known) >= FEWEST and (figure := self._figure(like)) is not None:
                    estimates.append(figure * _middle(known))
            enough = len(estimates) >= FEWEST
            self._forecasts[day] = _middle(estimates) if enough else float(self.volumes.baseline(day).median or 0)
        return self._forecasts[day]

    def _changes_to(self, day: date) -> list[float | None]:
        """The day as a multiple of each of its like days. One that was flagged must not set the level."""
        if day not in self._changes:
            subject = self.volumes.subject
            start = subject.allowances.start(day)
            figure = None if subject.recorded_fault(day, "volume") else self._figure(day)
            earlier = (self._figure(like) if like >= start else None for like in self._like_days(day))
            self._changes[day] = [figure / then if figure and then and figure * then > 0 else None for then in earlier]
        return self._changes[day]

    def _figure(self, day: date) -> float | None:
        if day not in self._figures:
            figure = None if self.volumes.unfit(day) else self.volumes.figure(day)
            self._figures[day] = None if figure is None else float(figure)
        return self._figures[day]

    def _recent(self, day: date) -> list[date]:
        days = self.schedule.days_before(day, RECENT_DAYS)
        return [each for index, each in enumerate(days) if index <= FEWEST or (day - each).days <= RECENT_DAYS]

    def _like_days(self, day: date, most: int = LIKE_DAYS) -> list[date]:
        return list(itertools.islice(self.schedule.like_days(day), most))


def _middle(values: Sequence[float]) -> float:
    """The mean of the middle half: as hard to sway as a median, nearly, and steadier."""
    ends = (len(values) + 1) // 4
    kept = sorted(values)[ends : len(values) - ends]
    return math.fsum(kept) / len(kept)
