"""A date or time column, and how its values map to business days.

Zones are worked out here and reach SQL only as constants, so that filters stay ranges that can prune.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from reportgen.sources.sql import literal

ClockKind = Literal["date", "naive", "aware"]
_EPOCH = datetime(1970, 1, 1)
_EARLIEST, _LATEST = ((datetime(year, 1, 1) - _EPOCH) // timedelta(microseconds=1) for year in (1900, 9999))


@dataclass(frozen=True)
class Clock:
    sql: str
    kind: ClockKind
    zone: ZoneInfo  # the zone that naive values are in
    business: ZoneInfo
    written: tuple[str, str] | None = None  # the text or digits that it is read from, and a day's format as SQL

    def at(self, moment: datetime) -> str:
        """A constant to compare the column with."""
        if self.kind == "date":
            return f"DATE '{moment.astimezone(self.business).date()}'"
        if self.kind == "aware":
            return f"TIMESTAMPTZ '{moment.astimezone(UTC).isoformat(' ')}'"
        return f"TIMESTAMP '{moment.astimezone(self.zone).replace(tzinfo=None).isoformat(' ')}'"

    def start_of(self, day: date, hour: int = 0) -> str:
        return self.at(datetime.combine(day, time(hour), self.business))

    def moment(self, micros: int | None) -> datetime | None:
        """The business time that `epoch_us` of a value stands for. None if it is empty or before 1900."""
        if micros is None or micros < _EARLIEST:
            return None
        zone = {"date": self.business, "naive": self.zone, "aware": UTC}[self.kind]
        return (_EPOCH + timedelta(microseconds=min(micros, _LATEST))).replace(tzinfo=zone).astimezone(self.business)

    @property
    def unreadable(self) -> str:
        return f"({self.sql} IS NULL OR {self.too_early})"

    @property
    def too_early(self) -> str:
        return f"{self.sql} < {self.start_of(date(1900, 1, 2))}"

    @property
    def quarter_hour(self) -> str:
        """Every zone's hours begin on one of these."""
        return f"floor(epoch({self.sql}) / 900)"

    @property
    def day_bucket(self) -> str:
        """Something to group by that never straddles two business days."""
        if self.kind == "date":
            return self.sql
        return f"CAST({self.sql} AS DATE)" if (self.kind, self.zone) == ("naive", self.business) else self.quarter_hour

    def as_aware(self) -> "Clock":
        if self.kind == "aware":
            return self
        zone = self.business if self.kind == "date" else self.zone
        return Clock(f"timezone({literal(zone.key)}, CAST({self.sql} AS TIMESTAMP))", "aware", zone, self.business)

    def within(self, days: Sequence[date]) -> str:
        """True for the rows of these days, which are in order."""
        runs = [[days[0], days[0]]]
        for day in days[1:]:
            if (day - runs[-1][1]).days == 1:
                runs[-1][1] = day
            else:
                runs.append([day, day])
        ranges = [self._between(first, last) for first, last in runs]
        return ranges[0] if len(runs) == 1 else f"{self._between(days[0], days[-1])} AND ({' OR '.join(ranges)})"

    def _between(self, first: date, last: date) -> str:
        return f"{self.since(first)} AND {self.before(last + timedelta(1))}"

    def since(self, day: date) -> str:
        return self._bound(">=", day, -2)

    def before(self, day: date) -> str:
        return self._bound("<", day, 3)

    def _bound(self, operator: str, day: date, slack: int) -> str:
        """The written form is bounded too, since only that can prune; loosely, where zones could shift its day."""
        bound = f"{self.sql} {operator} {self.start_of(day)}"
        if not self.written:
            return bound
        column, form = self.written
        return f"{column} {operator} {day + timedelta(0 if self.kind == 'date' else slack):{form}} AND {bound}"

    def ordinal(self, days: Sequence[date]) -> str:
        """Which of these days a row is in, as `date.toordinal`, by binary search."""
        if len(days) == 1:
            return str(days[0].toordinal())
        middle = len(days) // 2
        earlier, later = self.ordinal(days[:middle]), self.ordinal(days[middle:])
        return f"CASE WHEN {self.sql} < {self.start_of(days[middle])} THEN {earlier} ELSE {later} END"
