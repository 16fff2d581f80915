"""What the site remembers between runs, so that none of them rereads old reports."""

import datetime as dt
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec

from reportgen.model import Reliance, Report
from reportgen.site import names, status

MEMORY = "calendar.json"
SCHEMA = "reportgen.calendar.v1"
CALENDAR_DAYS = 28
ABSENT = "."
LETTERS = dict(zip(Reliance, "rdcux", strict=True))

Letters = Annotated[str, msgspec.Meta(pattern=rf"^[rdcux.]{{{CALENDAR_DAYS}}}\Z")]
Stem = Annotated[str, msgspec.Meta(pattern=rf"^{names.STEM}\Z")]


class _Versioned(msgspec.Struct):
    schema: str = ""


class Memory(msgspec.Struct, kw_only=True):
    schema: str = SCHEMA
    latest: status.SiteStatus | None = None
    reports: dict[dt.date, Reliance] = {}  # every one
    pipelines: dict[str, Letters] = {}  # a letter for each day up to the latest
    stems: dict[str, Stem] = {}  # of every domain that there has ever been

    def add(self, report: Report) -> None:
        """The report becomes the latest unless there is one of a later date."""
        if self.latest is None or report.date >= self.latest.date:
            gap = min(CALENDAR_DAYS, (report.date - self.latest.date).days) if self.latest else 0
            self.pipelines = {name: letters[gap:] + ABSENT * gap for name, letters in self.pipelines.items()}
            self.stems = names.stems((domain.name for domain in report.domains), self.stems)
            self.latest = status.of_site(report, self.stems)
        self.reports[report.date] = report.summary.reliance
        self._mark(report.date, {pipeline.name: LETTERS[pipeline.reliance] for pipeline in report.pipelines})

    def forget(self, day: dt.date) -> None:
        del self.reports[day]
        self._mark(day, {})
        if self.latest and self.latest.date == day:
            self.latest, self.pipelines = None, {}

    def absorb(self, other: "Memory") -> None:
        """Takes the other's word for each day that it knows. Its latest must be no later than this one's."""
        self.reports |= other.reports
        for back in range(CALENDAR_DAYS):
            if other.latest and (day := other.latest.date - dt.timedelta(back)) in other.reports:
                self._mark(day, {name: row[-1 - back] for name, row in other.pipelines.items()})

    def _mark(self, day: dt.date, marks: Mapping[str, str]) -> None:
        place = CALENDAR_DAYS - 1 - (self.latest.date - day).days if self.latest else -1
        if 0 <= place < CALENDAR_DAYS:
            rows = dict.fromkeys(marks, ABSENT * CALENDAR_DAYS) | self.pipelines
            rows = {name: row[:place] + marks.get(name, ABSENT) + row[place + 1 :] for name, row in rows.items()}
            self.pipelines = {name: row for name, row in rows.items() if row.strip(ABSENT)}


def content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def schema_of(text: bytes) -> str:
    """Empty unless it is JSON that names one."""
    try:
        return msgspec.json.decode(text, type=_Versioned).schema
    except (ValueError, RecursionError, msgspec.DecodeError):
        return ""


def is_newer(text: bytes) -> bool:
    return (schema := schema_of(text)) != SCHEMA and schema.startswith("reportgen.calendar.")


def decode(text: bytes) -> Memory | None:
    """None if it is empty, damaged or in another format."""
    try:
        return msgspec.json.decode(text, type=Memory) if schema_of(text) == SCHEMA else None
    except (ValueError, msgspec.DecodeError):
        return None


def read(out: Path) -> Memory | None:
    return decode(content(out / MEMORY))
