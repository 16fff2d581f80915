"""On which days a pipeline runs, and which day a run delivers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, cached_property

from reportgen.config.calendar import WEEKDAYS
from reportgen.config.settings import Pipeline

DAY = timedelta(days=1)
WEEK = timedelta(days=7)


@cache
def holidays_in(year: int, named: tuple[str, ...]) -> Mapping[date, str]:
    """Each with its name, which is empty for one that is given as a date."""
    found = {date.fromisoformat(each): "" for each in named if each.startswith(str(year))}
    for place in filter(lambda each: each[:1].isalpha(), named):
        import holidays

        country, _, region = place.partition("-")
        # Without a language, the names would follow the host's locale.
        calendar = holidays.country_holidays(country, region or None, year, language="en_US")
        found |= dict(calendar.items())
    return found


def last_of_month(day: date) -> date:
    return (day.replace(day=28) + 4 * DAY).replace(day=1) - DAY


@dataclass(frozen=True)
class Schedule:
    pipeline: Pipeline
    live: bool = False  # its `day` is a timestamp, so rows keep coming until midnight

    @property
    def due(self) -> time | None:
        return self.pipeline.freshness.due if self.pipeline.freshness else None

    @property
    def lag(self) -> int:
        if self.pipeline.lag_days is not None:
            return self.pipeline.lag_days
        return int(self.live and not self.pipeline.hourly and self.due is None)

    @cached_property
    def monthly(self) -> bool:
        return self._kind == "monthly"

    @cached_property
    def _kind(self) -> str:
        return str(self.pipeline.schedule)

    @cached_property
    def _weekdays(self) -> set[int]:
        named = {index for index, name in enumerate(WEEKDAYS) if name in self._kind}
        return named or set(range(5 if self._kind == "weekdays" else 7))

    @cached_property
    def _waits_a_night(self) -> bool:
        """A live table's day is whole the next morning, which on a sparse schedule is long before its next run."""
        sparse = self.monthly or len(self._weekdays) < 5
        return sparse and self.pipeline.lag_days is None and self.lag == 1

    def holiday(self, day: date) -> str | None:
        """Its name, which may be empty; None for an ordinary day."""
        named = self.pipeline.holidays
        return holidays_in(day.year, named).get(day) if named else None

    def is_business_day(self, day: date) -> bool:
        return day.weekday() < 5 and self.holiday(day) is None

    def business_days(self, month: date) -> list[date]:
        if (first := month.replace(day=1)) not in self._business_days:
            days = [first + DAY * ahead for ahead in range(last_of_month(month).day)]
            working = [day for day in days if self.is_business_day(day)]
            self._business_days[first] = working if len(working) > 2 else days
        return self._business_days[first]

    @cached_property
    def _business_days(self) -> dict[date, list[date]]:
        return {}

    def runs_on(self, day: date) -> bool:
        if self.monthly:
            return day == self._day_in(day)
        return self.is_business_day(day) if self._kind == "business_days" else day.weekday() in self._weekdays

    def _day_in(self, month: date) -> date:
        wanted, last = self.pipeline.schedule.monthly or "1", last_of_month(month)
        if wanted.endswith("business_day"):
            return self.business_days(month)[0 if wanted.startswith("first") else -1]
        return last if wanted == "last" else last.replace(day=min(int(wanted), last.day))

    def step(self, day: date, steps: int) -> date:
        """The day that many scheduled days later, or earlier if `steps` is negative."""
        stride = DAY if steps > 0 else -DAY
        for _ in range(abs(steps)):
            day += stride
            while not self.runs_on(day):
                day += stride
        return day

    def days_before(self, day: date, many: int) -> list[date]:
        """That many scheduled days, nearest first."""
        days: list[date] = []
        while len(days) < many:
            day -= DAY
            if self.runs_on(day):
                days.append(day)
        return days

    def delivers(self, run_date: date) -> date:
        """The day that the latest run on or before this date delivers."""
        return self.step(run_date, -1) if self._waits_a_night else self.step(run_date + DAY, -1 - self.lag)

    def expected(self, as_of: datetime) -> date:
        """The latest day that should have arrived by now."""
        first_due = time(1) if self.pipeline.hourly else self.due or time()
        return self.delivers(as_of.date() if as_of.time() >= first_due else as_of.date() - DAY)

    def run_date(self, day: date) -> date:
        return day + DAY if self._waits_a_night else self.step(day, self.lag)

    def days_behind(self, held: date, expected: date) -> int:
        return sum(self.runs_on(held + DAY * ahead) for ahead in range(1, (expected - held).days + 1))

    def like_days(self, day: date) -> Iterator[date]:
        """The earlier days that this one should resemble, nearest first and without end."""
        while True:
            day = self.step(day, -1) if self.monthly else day - WEEK
            yield day

    def peers(self, day: date) -> str:
        """What its `like_days` are called."""
        return "month" if self.monthly else WEEKDAYS[day.weekday()].capitalize()
