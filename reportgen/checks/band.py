"""`tolerance: auto`: how far a pipeline's own earlier days strayed from their baselines."""

import itertools
import math
from collections.abc import Sequence
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.baseline import LIKE_DAYS, Figure, Volumes, median
from reportgen.schedule import DAY

DAYS = 84
MOST_LIKE_DAYS = 26  # how far a weekly or monthly schedule looks back
FEWEST_DAYS = 12
SPREADS = 3.0  # a normal variable is further out than this on 0.27% of days
CUSHION = 0.03  # real days have small causes of their own, however steady the past was
OUTLIER = 4.0  # spreads; a day further out was an incident, and must not widen the band


class Miss(NamedTuple):
    """One day against its own baseline."""

    share: float  # of the baseline, signed
    usual: float


class Band(NamedTuple):
    drift: Fraction  # what a baseline must be multiplied by, since it trails a trend
    tolerance: Fraction  # in percent
    days: int


def learn(volumes: Volumes, day: date, usual: Figure) -> Band | None:
    """None until there are enough earlier days."""
    return fit(_misses(volumes, day), abs(float(usual))) if usual else None


def fit(misses: Sequence[Miss], usual: float) -> Band | None:
    if len(misses) < FEWEST_DAYS:
        return None
    # Quiet days are noisier than busy ones, so a day is held to those of its own size where there are enough.
    alike = [miss for miss in misses if usual / 2 <= miss.usual <= usual * 2]
    misses = alike if len(alike) >= FEWEST_DAYS else misses
    drift = max(-0.9, median([miss.share for miss in misses]))
    sizes = [
        abs(share - drift) / (1 + drift) * math.sqrt(max(1, size / usual))
        if misses is not alike
        else abs(share - drift) / (1 + drift)
        for share, size in misses
    ]
    furthest = OUTLIER * 1.4826 * median(sizes) + CUSHION
    kept = [size for size in sizes if size <= furthest]
    spread = math.sqrt(sum(size * size for size in kept) / len(kept))
    doubt = 1 + 4 / len(kept)  # about Student's t over the normal quantile
    tolerance = SPREADS * doubt * spread + CUSHION
    return Band(Fraction(round((1 + drift) * 1000), 1000), Fraction(math.ceil(tolerance * 1000), 10), len(misses))


def _misses(volumes: Volumes, day: date) -> list[Miss]:
    schedule, start = volumes.subject.schedule, volumes.subject.allowances.start(day)
    reach = max(start, next(itertools.islice(schedule.like_days(day), MOST_LIKE_DAYS - 1, None)))
    days, earlier = list[date](), day
    while len(days) < DAYS and (earlier := schedule.step(earlier, -1)) >= reach:
        days.append(earlier)
    known = volumes.memo("miss")
    if unknown := [each for each in days if each not in known]:
        oldest = next(itertools.islice(schedule.like_days(unknown[-1]), LIKE_DAYS - 1, None))
        span = (oldest + DAY * ahead for ahead in range((unknown[0] - oldest).days + 1))
        volumes.prepare(each for each in span if each >= start and schedule.runs_on(each))
        known.update((each, _miss(volumes, each)) for each in unknown)
    return [miss for each in days if (miss := known[each])]


def _miss(volumes: Volumes, day: date) -> Miss | None:
    if volumes.unfit(day) or (figure := volumes.figure(day)) is None or not (usual := volumes.baseline(day).median):
        return None
    return Miss(float(figure) / float(usual) - 1, abs(float(usual)))
