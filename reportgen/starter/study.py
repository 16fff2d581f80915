"""Reads one table, by the daily run's own means, and fills in its draft."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, TypeVar

from msgspec.structs import replace

from reportgen.checks.baseline import median
from reportgen.config.calendar import Holiday
from reportgen.config.checks import Volume
from reportgen.config.settings import Pipeline
from reportgen.config.source import Day, DayInFilename, Source
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Newest
from reportgen.measure.probe import Probe
from reportgen.schedule import DAY, Schedule
from reportgen.sources.engine import OutOfTime
from reportgen.sources.listing import day_key
from reportgen.sources.opening import Opener
from reportgen.sources.table import Table
from reportgen.starter import columns, rhythm
from reportgen.starter.columns import Sampled
from reportgen.starter.draft import Draft
from reportgen.words import count

T = TypeVar("T")
LOOK_BACK = DAY * 400
KEY_DAYS = 7
LOAD_DAYS = 28
MOST_BEHIND = 3  # scheduled days; a table further behind is late, not lagging
BUSY_HOURS = 20
ORDERS = {"%d/%m/%Y": "day first", "%m/%d/%Y": "month first"}


@dataclass
class Days:
    """The table by one reading of its days."""

    day: Day
    probe: Probe
    rows: dict[date, int]  # up to today
    timed: bool
    reading: dict[str, str] = field(default_factory=dict)  # what the source needs for it


class Study:
    def __init__(self, draft: Draft, opener: Opener, today: date, holidays: tuple[Holiday, ...]) -> None:
        self.draft = draft
        self.opener = opener
        self.today = today
        self.holidays = holidays
        self.span: tuple[date, date] | None = None  # of its days
        self.is_table = True

    def pipeline(self, day: Day = None, schedule: rhythm.Spelled = "daily") -> Pipeline:
        source: dict[str, Any] = self.draft.source
        return Pipeline(source=Source(**source), day=day, schedule=rhythm.timetable(schedule), holidays=self.holidays)

    def is_one_table(self) -> bool:
        """Whether numbered files have the same columns, or nearly."""
        ends = (self.draft.if_alike[0], self.draft.if_alike[-1])
        try:
            first, last = (set(self._whole(each.source).columns(self.today)) for each in ends)
        except CannotCheck:
            return True
        return len(first & last) * 3 >= len(first | last) * 2

    def run(self) -> Pipeline | None:
        """Gives what a trial of its volume check needs, unless it is a snapshot."""
        draft = self.draft
        by_name = self._in_any_encoding(self._by_filename) if draft.filenames else None
        if by_name and by_name.rows:
            probe, day = by_name.probe, max(by_name.rows)
        else:
            probe, day = self._in_any_encoding(lambda: self._whole(draft.source)), self.today
        if not probe.row_count(day):
            raise CannotCheck("it has no rows")
        sampled = columns.sample(probe, day)
        self.is_table = len(sampled) > 1 and probe.row_count(day) > 1
        days, beat = self._choose_day(sampled, by_name if by_name and by_name.rows else None)
        pipeline = None
        if days and beat:
            probe, recent = days.probe, sorted(days.rows)[-KEY_DAYS:]
            pipeline, self.span = self._dated(days, beat, sampled), (min(days.rows), recent[-1])
            alike = [each for each in recent if probe.columns(each).keys() == probe.columns(recent[-1]).keys()]
            sampled = columns.sample(probe, sorted(alike, key=days.rows.__getitem__)[(len(alike) - 1) // 2])
            recent = alike
        else:
            recent = [day]
            self._snapshot(sampled)
        if key := columns.key(probe, sampled, recent, draft.name, days and days.day):
            seen = f"the last {count(len(recent), 'day')}" if pipeline else count(probe.row_count(day), "row")
            draft.set("uniqueness", {"key": list(key)}, f"judged from {seen}")
        else:
            draft.reasons["uniqueness"] = "no column or pair of columns tells the rows apart"
        if pipeline and key == (pipeline.day,) and len(totals := columns.numbers(sampled)) == 1:
            draft.set("volume", {"sum": totals[0]}, "a row for each time, so the total says more than the count")
            pipeline = replace(pipeline, volume=Volume(sum=totals[0]))
        if personal := columns.personal(sampled):
            draft.set("sensitive", personal, "by their names; their values never show in a report")
        return pipeline

    def _table(self, source: dict[str, Any], day: Day) -> Table:
        return self.opener.source(Source(**source), day, "")

    def _whole(self, source: dict[str, str]) -> Probe:
        probe = Probe(None, (self.today, self._table(source, None)))
        probe.row_count(self.today)
        return probe

    def _in_any_encoding(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except CannotCheck as error:
            if "`encoding`" not in str(error):
                raise
        self.draft.source["encoding"] = "windows-1252"
        self.draft.guesses.append("it is not UTF-8, and `encoding: windows-1252` is a guess")
        return read()

    def _days(self, day: Day, reading: dict[str, str] | None = None) -> Days:
        table = self._table(self.draft.source | (reading or {}), day)
        latest = table.latest_before(self.today + DAY)
        census = table.census((latest or self.today) - LOOK_BACK)
        if failures := [error for error in census.unreadable.values() if "`" in str(error) or not census.rows]:
            raise failures[-1]  # a setting would cure it
        rows = {each: n for each, n in census.rows.items() if each <= self.today}
        # A column that is mostly empty or mostly in the future is no day of loading.
        usable = sum(rows.values()) * 2 > sum(census.rows.values()) + census.undated
        return Days(day, Probe(table), rows if usable or not isinstance(day, str) else {}, census.timed, reading or {})

    def _by_filename(self) -> Days:
        return self._days(DayInFilename(filename=self.draft.filenames[0]))

    def _by_column(self, name: str) -> Days | None:
        try:
            return self._days(name)
        except OutOfTime:
            raise
        except CannotCheck as error:
            if "more than one date" not in str(error):
                return None
        readings = []
        for order in ORDERS:
            with suppress(CannotCheck):
                readings.append(self._days(name, {"date_format": order}))
        readings = [each for each in readings if each.rows]
        return min(readings, key=lambda each: (-len(each.rows), max(each.rows) - min(each.rows)), default=None)

    def _choose_day(self, sampled: list[Sampled], by_name: Days | None) -> tuple[Days | None, rhythm.Rhythm | None]:
        table, patterns = by_name and by_name.probe.table, self.draft.filenames
        keys = table.parts[-1].keys if table else {}
        for column in sorted(columns.days(sampled), key=lambda each: not day_key(keys, each.name)):
            # Only a year-first name tells a file's day when a column decides, and an unreadable file needs that.
            if by_name and (not patterns[0].startswith("%Y") or (column.is_stamp and not day_key(keys, column.name))):
                continue
            days = self._by_column(column.name)
            if not days or (column.is_stamp and len(days.rows) < 3 and not by_name):
                continue
            if by_name and any(days.rows.get(each) != by_name.rows[each] for each in sorted(by_name.rows)[-KEY_DAYS:]):
                continue
            if beat := rhythm.rhythm(days.rows, self.pipeline()):
                return days, beat
        if by_name and len(patterns) > 1:
            self.draft.guesses.append(f"its files' names also fit {patterns[1]}, and {patterns[0]} is a guess")
        if by_name:
            return by_name, rhythm.rhythm(by_name.rows, self.pipeline()) or rhythm.Rhythm("daily", 0, 0)
        return None, None

    def _dated(self, days: Days, beat: rhythm.Rhythm, sampled: list[Sampled]) -> Pipeline:
        draft = self.draft
        draft.source |= days.reading
        if order := days.reading.get("date_format"):
            draft.guesses.append(f"{days.day} can be read both ways, and {ORDERS[order]} is a guess (`date_format`)")
        day = {"filename": days.day.filename} if isinstance(days.day, DayInFilename) else days.day
        usual = round(median([float(days.rows[each]) for each in sorted(days.rows)[-LOAD_DAYS:]]))
        draft.set("day", day, f"about {count(usual, 'row')} a day, up to {max(days.rows)}")
        pipeline = self.pipeline(days.day, beat.schedule)
        stamps = [each.name for each in columns.stamps(sampled)]
        if beat.schedule == "daily" and days.timed and self._is_hourly(days, stamps):
            draft.set("schedule", "hourly", "rows come in round the clock")
            draft.set("freshness", {"max_age": "2h"}, "how old the newest row may be")
            return pipeline
        if not beat.of:
            draft.set("schedule", beat.schedule, "the files come on no regular days")
            draft.set("freshness", "off", "with no schedule, no day is late")
            return pipeline
        draft.set("schedule", beat.schedule, f"{beat.held:,} of the last {beat.of:,} scheduled days have rows")
        if beat.max_empty_days:
            draft.set("max_empty_days", beat.max_empty_days, "with so few rows, some days have none")
        self._arrival(days, Schedule(pipeline), stamps)
        return pipeline

    def _is_hourly(self, days: Days, stamps: list[str]) -> bool:
        """Its days are filled hour by hour, and either the last is not over or the load stamps say so too."""
        recent, probe = sorted(days.rows)[-KEY_DAYS:], days.probe

        def hours(column: str) -> list[list[int]]:
            probe.hour_column = column
            return list(probe.rows_by_hour(recent).values())

        def round_the_clock(found: list[list[int]]) -> bool:
            return len(found) > 1 and median([float(sum(map(bool, day))) for day in found[:-1]]) >= BUSY_HOURS

        if not round_the_clock(events := hours(str(days.day))):
            return False
        for stamp in stamps:
            with suppress(CannotCheck):
                return round_the_clock(hours(stamp))
        return not any(events[-1][BUSY_HOURS + 1 :]) and all(any(day[BUSY_HOURS + 1 :]) for day in events[1:-1])

    def _arrival(self, days: Days, schedule: Schedule, stamps: list[str]) -> None:
        draft, recent = self.draft, sorted(days.rows)[-LOAD_DAYS:]
        for stamp in [*stamps, None]:
            loaded = self._stamped(days, stamp, recent) if stamp else self._written(days, recent)
            if found := rhythm.timing(loaded, schedule):
                later = f"{count(found.lag, 'scheduled day')} later" if found.lag else "on that same day"
                draft.set("lag_days", found.lag, f"a day's rows are loaded {later}")
                freshness = {"column": stamp} if stamp else {}
                what = "loads were done" if stamp else "files were written"
                reason = f"9 in 10 {what} by {found.usually:%H:%M}, over {count(found.days, 'day')}"
                draft.set("freshness", freshness | {"due": f"{found.due:%H:%M}"}, reason)
                return
        behind = schedule.days_behind(recent[-1], self.today)
        if 0 < behind <= (MOST_BEHIND if isinstance(draft.settings["schedule"], str) and not schedule.monthly else 0):
            draft.set("lag_days", behind, f"its lag on {self.today}; lower it if a load was just late")
        elif days.timed and recent == [self.today]:
            draft.set("lag_days", 0, "it holds only today; make this 1 if a day's rows come in until midnight")
        draft.reasons["freshness"] = "nothing in the data says when a day is loaded"

    def _stamped(self, days: Days, column: str, recent: list[date]) -> dict[date, datetime]:
        days.probe.measure([Newest(column)], recent)
        loaded = {}
        for day in recent:
            with suppress(CannotCheck):
                if newest := days.probe.value(Newest(column), day).newest:
                    loaded[day] = newest.astimezone(self.opener.zone)
        has_times = any(moment.hour or moment.minute for moment in loaded.values())
        return loaded if has_times and recent[-1] in loaded else {}

    def _written(self, days: Days, recent: list[date]) -> dict[date, datetime]:
        """Files that were copied together say nothing of when they were made."""
        files = days.probe.census(recent[0]).files
        times = {day: max(part.modified for part in files[day]) for day in recent if day in files}
        loaded = {day: datetime.fromtimestamp(time, self.opener.zone) for day, time in times.items()}
        return loaded if len({moment.date() for moment in loaded.values()}) > max(2, len(loaded) // 2) else {}

    def _snapshot(self, sampled: list[Sampled]) -> None:
        draft = self.draft
        draft.reasons["day"] = "no column holds regular days, so it is taken for a snapshot"
        if stamps := columns.stamps(sampled):
            if columns.is_load_stamp(stamps[0]) or "table" in draft.source:
                draft.set("freshness", {"column": stamps[0].name}, "its newest value is the snapshot's age")
        elif "table" in draft.source:
            draft.set("freshness", "off", "no column says when it was loaded")
        draft.reasons.setdefault("freshness", "the file must be new each day; if not, `freshness: off`")
