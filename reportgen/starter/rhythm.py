"""From the days that have rows, and when they were loaded, to a schedule, a lag and a due time. It reads nothing."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.checks.baseline import median
from reportgen.config.calendar import WEEKDAYS, DayOfMonth, RunDays, Timetable
from reportgen.config.settings import Pipeline
from reportgen.schedule import DAY, Schedule

WINDOW = 84  # days
MONTHS = 12
FEW_ROWS = 5  # a day; with so few, an empty day is chance rather than a fault
MOST_LAG = 7
STEP = 30  # minutes: the grain of a due time, and the slack in it

Spelled = str | list[str] | dict[str, str]  # a schedule as it is written


class Rhythm(NamedTuple):
    schedule: Spelled
    held: int  # scheduled days that have rows
    of: int
    max_empty_days: int = 0


class Timing(NamedTuple):
    lag: int
    due: time
    usually: time  # by when nine loads in ten were done
    days: int


def timetable(spelled: Spelled) -> Timetable:
    if isinstance(spelled, dict):
        return Timetable(monthly=DayOfMonth.parse(spelled["monthly"]))
    return Timetable(days=tuple(map(RunDays.parse, [spelled] if isinstance(spelled, str) else spelled)))


def rhythm(rows: Mapping[date, int], pipeline: Pipeline) -> Rhythm | None:
    """None where the days are too scattered to be those of loads."""
    if not rows:
        return None
    days = sorted(rows)
    return _monthly(days[-MONTHS:], pipeline) or _weekly(rows, days, pipeline)


def _monthly(days: list[date], pipeline: Pipeline) -> Rhythm | None:
    if len(days) < 2 or any((later - earlier).days < 25 for earlier, later in itertools.pairwise(days)):
        return None
    commonest = Counter(day.day for day in days).most_common(1)[0][0]
    options = ["1", "last", "first_business_day", "last_business_day", str(commonest)]
    found = []
    for option in options:
        schedule = Schedule(replace(pipeline, schedule=timetable({"monthly": option})))
        held, of = sum(map(schedule.runs_on, days)), round((days[-1] - days[0]).days / 30.4) + 1
        found.append(Rhythm("monthly" if option == "1" else {"monthly": option}, held, of))
    best = max(found, key=lambda each: each.held)
    return best if best.held * 3 >= best.of * 2 else None


def _weekly(rows: Mapping[date, int], days: list[date], pipeline: Pipeline) -> Rhythm | None:
    first = next(day for day in days if (days[-1] - day).days < WINDOW)
    span = [first + DAY * ahead for ahead in range((days[-1] - first).days + 1)]
    if len(span) < 7 and first != days[0] and sum(day in rows for day in span) * 2 < len(days):
        return None  # the last of many scattered days
    sparse = median([float(rows[day]) for day in span if day in rows]) <= FEW_ROWS
    seen, held = Counter(day.weekday() for day in span), Counter(day.weekday() for day in span if day in rows)
    idle = {n for n in seen if held[n] * (8 if sparse else 3) <= seen[n]}
    # One empty Tuesday is a gap, not a habit; one empty weekend is the commonest schedule of all.
    idle = idle if idle == {5, 6} or all(seen[n] > 1 for n in idle) or len(idle) > 3 else set()
    scheduled = [day for day in span if day.weekday() not in idle]
    spelled: Spelled = [name[:3] for n, name in enumerate(WEEKDAYS) if n not in idle] if idle else "daily"
    if idle == {5, 6}:
        holidays = [day for day in scheduled if not Schedule(pipeline).is_business_day(day)]
        spelled = "business_days" if holidays and not any(day in rows for day in holidays) else "weekdays"
        scheduled = [day for day in scheduled if spelled == "weekdays" or day not in holidays]
    gaps = [len(list(run)) for has_rows, run in itertools.groupby(scheduled, rows.__contains__) if not has_rows]
    if not scheduled or sum(gaps) * 2 > len(scheduled):
        return None
    allowed = max(gaps) if sparse and len(gaps) > 2 and sum(gaps) * 10 > len(scheduled) else 0
    return Rhythm(spelled, len(scheduled) - sum(gaps), len(scheduled), allowed)


def timing(loaded: Mapping[date, datetime], schedule: Schedule) -> Timing | None:
    """None unless most days were loaded the same number of scheduled days later."""
    lags = {}
    for day, moment in loaded.items():
        if schedule.runs_on(day) and moment.date() >= day:
            lags[day] = next((n for n in range(MOST_LAG + 1) if schedule.step(day, n) >= moment.date()), -1)
    if not lags:
        return None
    usual, days = Counter(lags.values()).most_common(1)[0]
    # Loads that straddle midnight belong to the later day.
    lag = usual + 1 if sum(n == usual + 1 for n in lags.values()) * 5 > len(loaded) else usual
    days += sum(n == lag for n in lags.values()) if lag != usual else 0
    if usual < 0 or days * 4 < len(loaded) * 3:
        return None
    on_the_day = [moment for day, moment in loaded.items() if moment.date() == schedule.step(day, lag)]
    minutes = sorted(moment.hour * 60 + moment.minute for moment in on_the_day or loaded.values())
    usually = minutes[math.ceil(len(minutes) * 0.9) - 1]
    due = min(math.ceil(usually / STEP + 1) * STEP, 24 * 60 - 1)
    return Timing(lag, time(*divmod(due, 60)), time(*divmod(usually, 60)), len(loaded))
