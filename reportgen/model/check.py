"""What one check found."""

import datetime as dt

import msgspec

from reportgen.model.grades import Outcome


class Fact(msgspec.Struct, frozen=True):
    label: str
    text: str
    code: bool = False  # the text is for pasting: show it in a fixed-width font, unchanged


class Point(msgspec.Struct, frozen=True):
    """One day on a chart. `low` and `high` bound what was expected, where that is known."""

    day: dt.date
    value: float | None
    low: float | None = None
    high: float | None = None


class Slice(msgspec.Struct, frozen=True):
    """The few values of another column that hold a column's missing values."""

    column: str
    values: tuple[str, ...]
    rows: int
    missing: int


class Cause(msgspec.Struct, frozen=True, kw_only=True):
    """What diagnosis measured about why a check failed."""

    kind: str  # docs/diagnosis.md lists them, each with its `figures`
    text: str
    hypothesis: bool = False  # the figures fit it, but do not prove it
    column: str | None = None
    values: tuple[str, ...] = ()
    figures: dict[str, int | float] = {}

    @property
    def fact(self) -> Fact:
        return Fact("Hypothesis" if self.hypothesis else "Diagnosis", self.text)


class Waived(msgspec.Struct, frozen=True):
    outcome: Outcome  # what the check found, before the waiver
    owner: str
    reason: str
    until: dt.date


class Conformity(msgspec.Struct, frozen=True, kw_only=True):
    """How much of a field meets a named rule. The counts and the score are None where it was not assessed."""

    name: str
    dimension: str  # completeness, validity, consistency, freshness, uniqueness or accuracy
    grain: str  # "rows", or an entity such as "customers"
    words: str  # the rule itself
    passed: int | None = None
    of: int | None = None
    score: float | None = None  # percent
    fields: tuple[str, ...] = ()
    scored: bool = True  # whether it enters blends and score cards


class Backlog(msgspec.Struct, frozen=True, kw_only=True):
    """What the gate did with one day's rows, and the held rows of any day that nobody has yet closed."""

    rows_in: int = 0
    published: int = 0
    quarantined: int = 0
    standardised: int = 0
    unresolved: int = 0  # published with a flag or an unresolved defect
    open: int = 0
    ratio: float = 0  # open rows, as a percentage of the batches that they came in
    oldest_hours: float | None = None


class Check(msgspec.Struct, frozen=True, kw_only=True):
    id: str = ""
    kind: str
    column: str | None = None
    day: dt.date | None = None
    outcome: Outcome
    value: int | float | None = None
    baseline: int | float | None = None
    threshold: float | None = None
    unit: str | None = None
    summary: str  # a whole sentence, with the figures
    gist: str = ""  # a shorter sentence for the first table, where the summary is too long for it
    brief: str = ""  # a few words for a table cell
    slice: Slice | None = None
    rule: Conformity | None = None
    backlog: Backlog | None = None  # on the check of kind `quarantine`
    waiver: Waived | None = None
    causes: tuple[Cause, ...] = ()  # each is told in `evidence` too
    evidence: tuple[Fact, ...] = ()
    trend: tuple[Point, ...] = ()  # oldest first, in `unit`

    @property
    def found(self) -> Outcome:
        """The outcome before any waiver."""
        return self.waiver.outcome if self.waiver else self.outcome
