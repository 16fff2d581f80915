"""On which days a pipeline runs, and which day a run delivers."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from reportgen.config.settings import Pipeline

DAY = timedelta(days=1)
WEEK = timedelta(days=7)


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

    def runs_on(self, day: date) -> bool:
        return self.pipeline.schedule != "weekdays" or day.weekday() < 5

    def step(self, day: date, steps: int) -> date:
        """The day that many scheduled days later, or earlier if `steps` is negative."""
        stride = DAY if steps > 0 else -DAY
        for _ in range(abs(steps)):
            day += stride
            while not self.runs_on(day):
                day += stride
        return day

    def delivers(self, run_date: date) -> date:
        """The day that the latest run on or before this date delivers."""
        return self.step(run_date + DAY, -1 - self.lag)

    def expected(self, as_of: datetime) -> date:
        """The latest day that should have arrived by now."""
        first_due = time(1) if self.pipeline.hourly else self.due or time()
        return self.delivers(as_of.date() if as_of.time() >= first_due else as_of.date() - DAY)

    def run_date(self, day: date) -> date:
        return self.step(day, self.lag)

    def days_behind(self, held: date, expected: date) -> int:
        return sum(self.runs_on(held + DAY * ahead) for ahead in range(1, (expected - held).days + 1))

    def like_days(self, day: date) -> Iterator[date]:
        """The earlier days that this one should resemble, nearest first and without end."""
        while True:
            day -= WEEK
            yield day
