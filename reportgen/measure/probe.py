"""Measures a table day by day: in shared scans, and never twice for a day that has not changed."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any, TypeVar

from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Metric, Missing
from reportgen.sources.cache import digest
from reportgen.sources.engine import OutOfTime
from reportgen.sources.layout import Part, fold, unknown_column
from reportgen.sources.reader import grouped
from reportgen.sources.rows import Rows
from reportgen.sources.table import Census, Table

T = TypeVar("T")
WORTH_FOOTERS = 2_000_000  # rows, below which a scan is as quick


class Probe:
    """`batch`, if given, stands in whole for one day: a gate's candidate, or a snapshot.

    Wherever a method takes `cut`, only each day's rows before that hour count, by `hour_column`.
    """

    def __init__(self, table: Table | None, batch: tuple[date, Table] | None = None, hour_column: str | None = None):
        self.table = table
        self.batch = batch
        self.hour_column = hour_column
        self._failures: dict[tuple[date, str], CannotCheck] = {}
        self._fingerprints: dict[date, str] = {}
        self._columns: dict[object, dict[str, str]] = {}

    def census(self, since: date) -> Census:
        return self.table.census(since) if self.table else Census()

    def row_count(self, day: date) -> int:
        if self.batch and day == self.batch[0]:
            census = self.batch[1].census(date.min)
            return sum(census.rows.values()) + census.undated
        return self.census(day).rows.get(day, 0)

    def columns(self, day: date) -> dict[str, str]:
        """The day's column names, by their folded form. Days with the same layouts share one dict."""
        table, parts = self._locate(day)
        if not table:
            return {}
        alike = {table.reader.alike(part): part for part in parts}
        if (key := tuple(alike)) not in self._columns:
            found = (item for part in alike.values() for item in table.reader.columns(part).items())
            self._columns[key] = {folded: same[0].name.strip() for folded, same in found}
        return self._columns[key]

    def is_remote(self, day: date) -> bool:
        table = self._locate(day)[0]
        return bool(table and table.reader.source.connection)

    def fingerprint(self, day: date) -> str:
        """Changes when the day's rows do."""
        table, parts = self._locate(day)
        of_rows = table.fingerprint(day) if table and parts and table is self.table else None
        return of_rows or self._of_parts(day)

    def _of_parts(self, day: date) -> str:
        if day not in self._fingerprints:
            self._fingerprints[day] = digest(*(part.fingerprint for part in self._locate(day)[1]))
        return self._fingerprints[day]

    def rows(self, days: Sequence[date], cut: int | None = None) -> Rows:
        """The days must have rows, and be all of the batch or all of the table."""
        located = [self._locate(day) for day in days]
        table = located[0][0]
        assert table
        rows = table.rows({part: whole for _, parts in located for part, whole in parts.items()}, days)
        if cut is not None:
            rows.before_hour(self.hours_by, cut)
        return rows

    @property
    def hours_by(self) -> str:
        if not self.hour_column:
            raise CannotCheck("an hourly pipeline needs a timestamp as its `day` or its freshness `column`")
        return self.hour_column

    def value(self, metric: Metric[T], day: date, cut: int | None = None) -> T:
        """Raises CannotCheck if this metric cannot be taken on this day."""
        if not self.row_count(day):
            return metric.read(None)
        key, known = self._key(metric, cut), self._known(day)
        if key not in known:
            self.measure([metric], [day], cut)
            if key not in known:
                raise self._failures[day, key]
        return metric.read(known[key])

    def measure(self, metrics: Iterable[Metric[Any]], days: Iterable[date], cut: int | None = None) -> None:
        """Takes whatever is not yet known, in one scan. A failure is kept for `value` to raise."""
        keyed = {self._key(metric, cut): metric for metric in metrics}
        wanted = {day: keys for day in sorted(days) if self.row_count(day) and (keys := self._wanted(keyed, day))}
        for group in grouped(list(wanted), lambda day: (self._locate(day)[0], wanted[day])):
            self._scan({key: keyed[key] for key in wanted[group[0]]}, group, cut)

    def measure_missing(self, columns: Sequence[str], days: Sequence[date]) -> None:
        """`measure` for the missing values of many whole days, which footers may count without a scan."""
        for column in columns if self.table and len(columns) <= 4 else ():
            key = self._key(Missing(column), None)
            wanted = [day for day in days if self.row_count(day) and key not in self._known(day)]
            large = sum(map(self.row_count, wanted)) > WORTH_FOOTERS
            if self.table and large and (counts := self.table.null_counts(column, wanted)):
                rows = self.rows(list(counts))
                # As a filter this is tested on each row group's dictionary, and nearly all are skipped.
                found = rows.query(f"SELECT _day, count(*) FROM day_rows WHERE {rows.blank(column)} GROUP BY 1")
                blanks = {date.fromordinal(ordinal): blank for ordinal, blank in found}
                for day, nulls in counts.items():
                    self._known(day)[key] = [nulls + blanks.get(day, 0)]
        self.measure(map(Missing, columns), days)

    def by_day(self, key: str, days: Iterable[date], take: Callable[[list[date]], dict[date, T]]) -> dict[date, T]:
        """For a measurement with a query of its own. `take` gets the days with rows that lack it.

        Its results go through the cache, so they must be lists, numbers and text.
        """
        held = sorted(day for day in set(days) if self.row_count(day))
        unknown = [day for day in held if key not in self._known(day)]
        for group in grouped(unknown, lambda day: self._locate(day)[0]):
            for day, found in take(group).items():
                self._known(day)[key] = found
        return {day: self._known(day)[key] for day in held}

    def rows_by_hour(self, days: Iterable[date]) -> dict[date, list[int]]:
        """24 counts for each day that has rows, by the business day's clock."""

        def take(days: list[date]) -> dict[date, list[int]]:
            rows, hours = self.rows(days), {day: [0] * 24 for day in days}
            clock = rows.clock(self.hours_by)
            for ordinal, newest, count in rows.query(
                f"SELECT _day, epoch_us(max({clock.sql})), count(*) FROM day_rows GROUP BY _day, {clock.quarter_hour}"
            ):
                day, moment = date.fromordinal(ordinal), clock.moment(newest)
                if not moment or moment.date() <= day:  # as `Rows.before_hour` counts them
                    hours[day][moment.hour if moment and moment.date() == day else 0] += count
            return hours

        return self.by_day(f"hours by {self.hours_by}", days, take)

    def _key(self, metric: Metric[Any], cut: int | None) -> str:
        return repr(metric) if cut is None else f"{metric!r} before {cut} by {self.hour_column}"

    def _locate(self, day: date) -> tuple[Table | None, dict[Part, date | None]]:
        if self.batch and day == self.batch[0]:
            return self.batch[1], self.batch[1].whole(day)
        return self.table, self.table.parts_of(day) if self.table else {}

    def _known(self, day: date) -> dict[str, Any]:
        table = self.batch[1] if self.batch and day == self.batch[0] else self.table
        assert table
        return table.cache.day(day, self._of_parts(day))

    def _wanted(self, metrics: dict[str, Metric[Any]], day: date) -> tuple[str, ...]:
        known, wanted = self._known(day), []
        for key, metric in metrics.items():
            if key not in known and (day, key) not in self._failures:
                columns = self.columns(day) if metric.needs else {}
                if absent := [name for name in metric.needs if fold(name) not in columns]:
                    self._failures[day, key] = unknown_column(absent[0], columns.values())
                else:
                    wanted.append(key)
        return tuple(wanted)

    def _scan(self, metrics: dict[str, Metric[Any]], days: list[date], cut: int | None) -> None:
        """One bad column or day must not spoil the rest, so a scan that fails is tried again in halves."""
        try:
            self._scan_together(metrics, days, cut)
        except OutOfTime:
            raise
        except CannotCheck as error:
            if len(metrics) > 1:
                items = list(metrics.items())
                for half in (items[: len(items) // 2], items[len(items) // 2 :]):
                    self._scan(dict(half), days, cut)
            elif len(days) > 1:
                for some in (days[: len(days) // 2], days[len(days) // 2 :]):
                    self._scan(metrics, some, cut)
            else:
                self._failures[days[0], next(iter(metrics))] = error

    def _scan_together(self, metrics: dict[str, Metric[Any]], days: list[date], cut: int | None) -> None:
        rows = self.rows(days, cut)
        aggregates = {key: metric.sql(rows) for key, metric in metrics.items()}
        selected = ", ".join(sql for each in aggregates.values() for sql in each)
        if len(days) == 1:
            found = rows.query(f"SELECT {days[0].toordinal()}, {selected} FROM day_rows")
        else:
            found = rows.query(f"SELECT _day, {selected} FROM day_rows GROUP BY _day")
        by_ordinal = {ordinal: values for ordinal, *values in found}
        for day in days:
            values, known, start = by_ordinal.get(day.toordinal()), self._known(day), 0
            for key, each in aggregates.items():
                known[key] = list(metrics[key].store(values[start : start + len(each)], rows)) if values else None
                start += len(each)
