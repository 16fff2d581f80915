"""Days that the calendar makes unusual: the turn of the month, and holidays with the days around them.

Each is set against the same occasion in earlier months or years, as a multiple of that day's own baseline.
"""

from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.baseline import Volumes, median
from reportgen.schedule import DAY, WEEK, Schedule, last_of_month

PLACES = (-1, -2, -3, 0)  # among a month's days, or its business days
MONTHS = 3
YEARS = 3
HOLIDAY_REACH = 3  # days on either side
MOVES_BY = 35  # days from one year to the next, as Easter does

Multiples = dict[date, Fraction]


class Peak(NamedTuple):
    multiple: Fraction
    seen: Multiples
    certain: bool  # otherwise an ordinary day would be no surprise either


def month_peak(volumes: Volumes, day: date, margin: Fraction, above: bool) -> Peak | None:
    """`margin` is the least multiple that counts as a peak, and `above` says whether this day reaches it."""
    schedule, peaks = volumes.subject.schedule, []
    for place in PLACES if not schedule.monthly and not 4 < day.day < 22 else ():
        turns = [_turn(schedule, day, place, back) for back in range(MONTHS + 1)]
        for kind, ours in enumerate(turns[0]):
            earlier = [turn[kind] for turn in turns[1:]]
            # Most pipelines have no peak, and a look at last month spares them the reading of three.
            if ours != day or not (above or _stands_out(volumes, earlier[0], margin)):
                continue
            known = _multiples(volumes, earlier)
            seen = {each: n for each, n in known.items() if n > margin and _stands_out(volumes, each, margin)}
            if len(seen) > 1:
                # A month's last day is often its last business day too, which leaves open which of them peaks.
                told_apart = len(set(turns[0])) == 1 or any(len(set(turn)) > 1 for turn in turns if turn[kind] in seen)
                peaks.append(Peak(median(list(seen.values())), seen, told_apart and len(seen) == MONTHS))
    return max(peaks, key=lambda peak: (peak.certain, len(peak.seen)), default=None)


def holidays_near(schedule: Schedule, day: date) -> list[date]:
    nearby = (
        (day + DAY * ahead for ahead in range(-HOLIDAY_REACH, HOLIDAY_REACH + 1)) if schedule.pipeline.holidays else ()
    )
    return [each for each in nearby if schedule.holiday(each) is not None]


def is_beside_holiday(schedule: Schedule, day: date) -> bool:
    """The day before or after one, or the rest of the long weekend that it begins."""
    return any(abs(day - each) == DAY or (each < day and day.weekday() > 4) for each in holidays_near(schedule, day))


def in_earlier_years(volumes: Volumes, day: date) -> Multiples:
    """The same holiday, or the day as far from the same holiday."""
    schedule = volumes.subject.schedule
    is_holiday = schedule.holiday(day) is not None
    days = {
        then + (day - holiday)
        for holiday in ([day] if is_holiday else holidays_near(schedule, day))
        for back in range(1, YEARS + 1)
        if (then := _same_holiday(schedule, holiday, back))
    }
    if is_holiday:  # one that falls at a weekend says little about one that empties a working day
        days = {each for each in days if (each.weekday() < 5) == (day.weekday() < 5)}
    start = volumes.subject.allowances.start(day)
    return _multiples(volumes, [each for each in days if each >= start])


def _same_holiday(schedule: Schedule, holiday: date, years_back: int) -> date | None:
    name = schedule.holiday(holiday)
    anniversary = holiday.replace(year=holiday.year - years_back, day=1) + DAY * (holiday.day - 1)
    shifts = sorted(range(-MOVES_BY, MOVES_BY + 1), key=abs) if name else [0]
    return next((then for shift in shifts if schedule.holiday(then := anniversary + DAY * shift) == name), None)


def _turn(schedule: Schedule, day: date, place: int, months_back: int) -> tuple[date, date]:
    """The day at that place in an earlier month: among all its days, and among its business days."""
    for _ in range(months_back):
        day = day.replace(day=1) - DAY
    by_calendar = day.replace(day=1) if place == 0 else last_of_month(day) + DAY * (place + 1)
    return by_calendar, schedule.business_days(day)[place]


def _stands_out(volumes: Volumes, day: date, margin: Fraction) -> bool:
    """From the week before, which a trend or a lasting change of level does not."""
    volumes.prepare([day - WEEK, day])
    figure, before = volumes.figure(day), volumes.figure(day - WEEK)
    return bool(figure and before and Fraction(figure) / before > margin)


def _multiples(volumes: Volumes, days: list[date]) -> Multiples:
    days = sorted(set(days) - volumes.subject.allowances.excluded)
    volumes.prepare(each - WEEK * back for each in days for back in range(5))
    return {
        each: figure / Fraction(usual)
        for each in days
        if (figure := volumes.figure(each)) is not None and (usual := volumes.baseline(each).median)
    }
