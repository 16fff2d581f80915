"""What history keeps of each pipeline's score card."""

import datetime as dt

import msgspec

from reportgen.model.cards import Card, Measure
from reportgen.state.history import History

KIND = "score"


class Recorded(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    card: Card
    domain: str
    reliance: str
    at: dt.datetime
    day: dt.date | None = None  # of the data that was scored
    # Enough to make its columns' cards. Most columns have one measure, and it is perfect, so they are only named.
    filled: tuple[str, ...] = ()
    measures: tuple[Measure, ...] = ()


Run = dict[str, Recorded]  # by pipeline


def latest(history: History, before: dt.date = dt.date.max) -> tuple[dt.date | None, Run]:
    day = history.latest_date(KIND, before)
    return day, (history.results(KIND, Recorded, day, day).get(day, {}) if day else {})


def between(history: History, first: dt.date, last: dt.date, table: str | None = None) -> dict[dt.date, Run]:
    return history.results(KIND, Recorded, first, last, table)
