"""The shape of notes.yaml: what no check can know."""

import datetime as dt
from typing import Annotated, Literal

from msgspec import Meta, field

from reportgen.config.values import Percent, Settings

Text = Annotated[str, Meta(pattern=r"\S")]


class DisputeNote(Settings, frozen=True):
    """A disagreement over what a number means. It is shown until it is resolved."""

    title: Text
    owner: Text
    opened: dt.date
    resolved: dt.date | None = None
    domains: tuple[str, ...] = ()
    text: str = ""


class ActionNote(Settings, frozen=True):
    """Something that someone has taken on. It is shown until it is done."""

    action: Text
    owner: Text
    due: dt.date | None = None
    pipeline: str | None = None
    opened: dt.date | None = None
    done: dt.date | None = None


class IncidentNote(Settings, frozen=True):
    """The cause and fix of a problem, shown in its pipeline's section on `date`, or through `until`."""

    pipeline: str
    date: dt.date
    until: dt.date | None = None
    cause: str = ""
    fix: str = ""
    text: str = ""

    def __post_init__(self) -> None:
        if self.until and self.until < self.date:
            raise ValueError("`until` is before `date`")


class Waiver(Settings, frozen=True):
    """Takes one check one step down (stop to warn, warn to watch), within `up_to` and through `until`."""

    pipeline: str
    check: Literal[
        "freshness",
        "coverage",
        "volume",
        "uniqueness",
        "nulls",
        "reconciliation",
        "rules",
        "quarantine",
        "dbt",
        "evidence",
    ]
    owner: Text
    until: dt.date
    column: str | None = None
    rule: str | None = None
    up_to: Percent | None = None
    reason: str = ""
    opened: dt.date | None = None

    def __post_init__(self) -> None:
        if self.check == "nulls" and not self.column:
            raise ValueError("a waiver for nulls needs its `column`")
        if self.check != "nulls" and self.column:
            raise ValueError("only a waiver for nulls takes a `column`")
        if (self.check == "rules") != bool(self.rule):
            raise ValueError("a waiver for rules needs its `rule`, and no other waiver takes one")
        if self.check in ("freshness", "coverage", "dbt", "evidence") and self.up_to is not None:
            raise ValueError(f"{self.check} has no percentage for `up_to` to bound")


class BaselineNote(Settings, frozen=True):
    """Days to keep out of a pipeline's baselines, or the first day of a new normal."""

    pipeline: str
    exclude: tuple[dt.date, ...] = ()
    start: dt.date | None = field(name="from", default=None)
    reason: str = ""

    def __post_init__(self) -> None:
        if not self.exclude and not self.start:
            raise ValueError("needs `exclude` or `from`")


class Notes(Settings, frozen=True):
    """reportgen's notes.yaml."""

    disputes: tuple[DisputeNote, ...] = ()
    actions: tuple[ActionNote, ...] = ()
    incidents: tuple[IncidentNote, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    baselines: tuple[BaselineNote, ...] = ()
