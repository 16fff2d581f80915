"""What the checks may ask of any source."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, time

from reportgen.config.source import Day
from reportgen.errors import CannotCheck
from reportgen.sources.cache import Tally
from reportgen.sources.clock import Clock
from reportgen.sources.layout import Part
from reportgen.sources.readings import Readings
from reportgen.sources.rows import Rows


@dataclass
class Census:
    """How many rows each day has."""

    rows: dict[date, int] = field(default_factory=dict)
    files: dict[date, list[Part]] = field(default_factory=dict)  # those that are named for a day and hold no other
    unreadable: dict[date, CannotCheck] = field(default_factory=dict)  # by the day that the file is named for
    undated: int = 0
    undated_examples: list[str] = field(default_factory=list)
    timed: bool = False  # the day column holds times of day, not just dates or midnights

    def add(self, tally: Tally) -> None:
        for day, rows in tally.days.items():
            self.rows[day] = self.rows.get(day, 0) + rows
        self.undated += tally.undated
        self.timed |= tally.timed
        if tally.examples:
            self.undated_examples = sorted({*self.undated_examples, *tally.examples})[:3]


def count_bucket(tally: Tally, clock: Clock, newest: int | None, rows: int) -> None:
    """Adds rows that share a day, given the `epoch_us` of the newest of them."""
    moment = clock.moment(newest)
    if moment is None:
        tally.undated += rows
    else:
        tally.days[moment.date()] = tally.days.get(moment.date(), 0) + rows
        tally.timed |= moment.astimezone(clock.business if clock.kind != "naive" else clock.zone).time() != time()


class Table:
    def __init__(self, readings: Readings, parts: Sequence[Part], day: Day) -> None:
        self.readings = readings
        self.reader = readings.reader
        self.cache = readings.reader.cache
        self.parts = parts
        self.day = day
        self.day_column = day if isinstance(day, str) else None

    def census(self, since: date) -> Census:
        """Whole from `since` on; it may hold earlier days too. With no `day`, every row counts as undated."""
        raise NotImplementedError

    def latest_before(self, day: date) -> date | None:
        """The last earlier day that has rows or a file of its own."""
        raise NotImplementedError

    def parts_of(self, day: date) -> dict[Part, date | None]:
        """The parts with rows of a day that `census` has covered, each with that day if it holds nothing else."""
        raise NotImplementedError

    def whole(self, day: date) -> dict[Part, date | None]:
        """Every part that has rows, as though all were of this day."""
        raise NotImplementedError

    def changed(self) -> bool:
        """Whether what was read may have changed since the table was opened."""
        return False

    def fingerprint(self, day: date) -> str | None:
        """Of the day's own rows, where its parts' fingerprints say nothing of them."""
        return None

    def same_bytes(self, one: Part, other: Part) -> bool:
        return False

    def null_counts(self, column: str, days: Sequence[date]) -> dict[date, int]:
        """NULLs on those days for which the count is known without a scan."""
        return {}

    def rows(self, parts: dict[Part, date | None], days: Sequence[date]) -> Rows:
        return Rows(self.readings, parts, days, self.day_column)

    def save(self) -> None:
        self.cache.save({part.fingerprint for part in self.parts})
