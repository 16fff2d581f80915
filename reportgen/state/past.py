"""What earlier runs recorded about one pipeline's days."""

import bisect
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from typing import Any

import msgspec

from reportgen.model import Outcome


class DayRecord(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    day: date
    rows: int
    totals: dict[str, str] = {}  # by column, as exact fractions
    hours: tuple[int, ...] = ()  # rows in each hour, for an hourly pipeline
    fingerprint: str | None = None  # of a recent day that was only counted, so that a restatement shows
    # The rest is known only of a day that was judged, rather than just counted.
    signature: str | None = None  # changes when the day's data or its ledger figure does
    partial: bool = False
    stopped: bool = False  # after waivers
    faults: dict[str, Outcome] = {}  # warns and stops before waivers, by `fault_key`
    baseline_from: date | None = None  # the `from` note that those faults were judged under
    missing: dict[str, int] = {}  # for each column that the day had
    types: dict[str, str] = {}  # of those columns, so that a change to them can be told
    undated: int | None = None  # in the whole source, when this was the day being reported on


def fault_key(kind: str, column: str | None = None) -> str:
    return f"{kind}.{column.strip().casefold()}" if column else kind


class Past:
    """`load` gives the next few records before a day, newest first, so that only what is used is read."""

    def __init__(self, load: Callable[[date], list[DayRecord]] | None = None) -> None:
        self._load = load
        self._records: dict[date, DayRecord] = {}
        self._days: list[date] = []  # of the records, in order
        self._loaded_since = date.max
        self._memos: dict[Hashable, dict[date, Any]] = {}

    def get(self, day: date) -> DayRecord | None:
        while day < self._loaded_since and self._load_more():
            pass
        return self._records.get(day)

    def latest(self, before: date, wanted: Callable[[DayRecord], object] = bool) -> DayRecord | None:
        while True:
            for index in reversed(range(bisect.bisect_left(self._days, before))):
                if wanted(record := self._records[self._days[index]]):
                    return record
            if not self._load_more():
                return None

    def add(self, records: Iterable[DayRecord]) -> None:
        """Remembers without storing, for a replay."""
        changed = date.max
        for record in records:
            if record.day not in self._records:
                bisect.insort(self._days, record.day)
            if self._records.get(record.day) != record:
                self._records[record.day], changed = record, min(changed, record.day)
        for memo in self._memos.values():
            for day in list(filter(changed.__le__, memo)):
                del memo[day]

    def memo(self, key: Hashable) -> dict[date, Any]:
        """A place for what was worked out about each day from the records up to it. `add` drops what it outdates."""
        return self._memos.setdefault(key, {})

    def _load_more(self) -> bool:
        records = self._load(self._loaded_since) if self._load else []
        for record in records:
            self._records.setdefault(record.day, record)
        if records:
            self._days = sorted(self._records)
            self._loaded_since = records[-1].day
        else:
            self._load = None
        return bool(records)
