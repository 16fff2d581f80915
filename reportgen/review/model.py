"""The review, as plain frozen values. It is also its JSON."""

import datetime as dt

import msgspec

from reportgen.model import Action, Dispute, Reliance
from reportgen.words import count, listed


class Episode(msgspec.Struct, frozen=True, kw_only=True):
    """An incident: an unbroken run of reports in which a pipeline was not clean."""

    pipeline: str
    domain: str
    began: dt.date  # may be before the review's first day
    last_seen: dt.date
    resolved: dt.date | None  # the first clean report
    open: bool  # in the latest report; neither this nor resolved if the pipeline left the config
    days: int
    reliance: Reliance  # at its worst
    trouble: str
    detail: str
    cause: str = ""
    fix: str = ""
    also_affected: tuple[str, ...] = ()


class StoppedBatch(msgspec.Struct, frozen=True, kw_only=True):
    pipeline: str
    time: dt.datetime
    day: dt.date
    overridden: bool
    trigger: str


class Punctuality(msgspec.Struct, frozen=True, kw_only=True):
    pipeline: str
    loads: int
    on_time: int
    late: int
    missing: int  # had not arrived by the last report that expected it
    rate: float
    earliest: dt.time | None = None
    usual: dt.time | None = None  # the median
    latest: dt.time | None = None


class Offender(msgspec.Struct, frozen=True, kw_only=True):
    pipeline: str
    incidents: int
    stopped_days: int
    troubled_reports: int
    reports: int


class NoisyCheck(msgspec.Struct, frozen=True, kw_only=True):
    pipeline: str
    check: str
    warnings: int
    watches: int
    bouts: int  # separate runs of warnings
    latest: str

    @property
    def tally(self) -> str:
        warned = f"warned on {count(self.warnings, 'day')}" + (f" in {self.bouts} bouts" if self.bouts > 1 else "")
        watched = f"near its limit on {count(self.watches, 'day')}"
        return listed(text for text, days in ((warned, self.warnings), (watched, self.watches)) if days)


class EndingWaiver(msgspec.Struct, frozen=True, kw_only=True):
    pipeline: str
    check: str
    owner: str
    until: dt.date
    days_left: int  # negative once it has ended
    reason: str

    @property
    def ending(self) -> str:
        if self.days_left < 0:
            return f"ended on {self.until}"
        return f"ends on {self.until}, {'in ' + count(self.days_left, 'day') if self.days_left else 'today'}"


class Review(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = "reportgen.review.v1"
    title: str
    first: dt.date
    last: dt.date
    headline: str
    reliance: Reliance  # in the latest report, or unknown where there is none
    days: dict[dt.date, Reliance | None]  # None for a day with no report
    on_time_rate: float | None
    on_time_text: str
    incidents: tuple[Episode, ...]
    stopped_batches: tuple[StoppedBatch, ...]
    punctuality: tuple[Punctuality, ...]
    repeat_offenders: tuple[Offender, ...]
    noisy_checks: tuple[NoisyCheck, ...]
    overdue_actions: tuple[Action, ...]
    unassigned: tuple[Action, ...]
    disputes: tuple[Dispute, ...]  # oldest first
    waivers: tuple[EndingWaiver, ...]

    @property
    def unreported(self) -> list[dt.date]:
        return [day for day, reliance in self.days.items() if reliance is None]
