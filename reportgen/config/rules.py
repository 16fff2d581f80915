"""The settings of a pipeline's named rules, and of its quarantine."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self

from msgspec import Meta, field

from reportgen.config.source import Day, Source
from reportgen.config.values import Duration, Percent, Settings, Written
from reportgen.words import listed

AS_OF = "as_of"
Names = Annotated[tuple[str, ...], Meta(min_length=1)]
Score = Annotated[float, Meta(gt=0, le=1)]
Dimension = Literal["completeness", "validity", "consistency", "freshness", "uniqueness", "accuracy"]
Action = Literal["flag", "unresolved", "quarantine", "none"]

# Each kind of rule is a key of `Rule`, and has a usual dimension.
DIMENSIONS: dict[str, Dimension] = {
    "present": "completeness",
    "one_of": "validity",
    "in_table": "validity",
    "range": "validity",
    "matches": "validity",
    "max_age": "freshness",
    "unique": "uniqueness",
    "agrees_with": "consistency",
    "verified_by": "accuracy",
    "max_share": "validity",
    "drift": "consistency",
    "sql": "validity",
    "link": "uniqueness",
    "not_assessed": "accuracy",
}
_OF_ONE_COLUMN = ("one_of", "range", "matches", "max_age", "agrees_with", "verified_by", "max_share", "drift")


class Bound(str, Written):
    pattern = r"([+-]?\d{1,20}(?:\.\d{1,18})?|[12]\d{3}-\d\d-\d\d|as[_-]of)"
    expected = "a plain number, a date such as 1990-01-01, or as_of"

    @classmethod
    def of(cls, *parts: str) -> Self:
        bound = cls(parts[0].replace("as-of", AS_OF))
        bound.on(date.max)
        return bound

    def on(self, today: date) -> date | Decimal:
        if self == AS_OF:
            return today
        return date.fromisoformat(self) if "-" in self[1:] else Decimal(self)


class Range(Settings, frozen=True):
    """The lowest and highest number or date allowed, both included. `as_of` is the date of the run."""

    low: Bound | None = field(name="from", default=None)
    high: Bound | None = field(name="to", default=None)

    def __post_init__(self) -> None:
        ends = [bound.on(date.max) for bound in (self.low, self.high) if bound]
        if len({type(end) for end in ends}) != 1:
            raise ValueError("needs `from`, `to` or both, as two numbers or two dates")
        if self.low != AS_OF and ends != sorted(ends):
            raise ValueError("`from` is after `to`")


class Reference(Settings, frozen=True):
    """Another table. `column` is its name for the rule's column; with `day`, only the same day's rows are read."""

    shorthand = "source"

    source: Source
    column: tuple[str, ...] = ()
    day: Day = None
    compare_as: Literal["text", "number", "date"] | None = None


class KeyedReference(Reference, frozen=True, kw_only=True):
    """Another table, whose rows are found by `key`. `their_key` is its name for the key, where that differs."""

    key: Names
    their_key: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.their_key and len(self.their_key) != len(self.key):
            raise ValueError("`their_key` needs as many columns as `key`")


class Drift(Settings, frozen=True):
    """The mix of values, set against earlier days of the source or else a `baseline` table."""

    switchable = True

    baseline: Reference | None = None


class Link(Settings, frozen=True):
    """Scores pairs of entities that share a `block_by` value. Columns in `similar` earn part marks for a near miss."""

    weights: Annotated[dict[str, Score], Meta(min_length=1)]
    block_by: Names
    similar: tuple[str, ...] = ()
    review_from: Score = 0.6
    match_from: Score = 0.85
    max_block: Annotated[int, Meta(ge=2, le=5_000)] = 100

    def __post_init__(self) -> None:
        if abs(sum(self.weights.values()) - 1) > 1e-9:
            raise ValueError("`weights` must total 1")
        if self.review_from > self.match_from:
            raise ValueError("`review_from` is above `match_from`")
        if unweighted := [name for name in self.similar if name not in self.weights]:
            raise ValueError(f"`similar` names {listed(unweighted)}, which `weights` does not")


class Grain(Settings, frozen=True):
    """The entity that a rule counts in place of rows: its plural `name`, and the columns that identify one."""

    shorthand = "key"

    key: Names
    name: str | None = None


class Rule(Settings, frozen=True):
    """One test of a field. Failures beyond `max` are a warn, and beyond `stop_at` a stop. `action` is for the gate."""

    column: tuple[str, ...] = ()
    present: bool = False
    one_of: tuple[str, ...] = ()
    in_table: Reference | None = None
    range: Range | None = None
    matches: str | None = None
    max_age: Duration | None = None
    unique: bool = False
    agrees_with: KeyedReference | None = None
    verified_by: KeyedReference | None = None
    max_share: Percent | None = None
    drift: Drift | None = None
    sql: str | None = None
    link: Link | None = None
    not_assessed: str | None = None
    where: str | None = None
    dimension: Dimension | None = None
    grain: Grain | None = None
    words: str | None = None
    scored: bool = True
    max: Percent | None = None
    stop_at: Percent | None = None
    action: Literal["flag", "unresolved", "standardise", "quarantine", "none"] = "flag"
    to: str | None = None
    otherwise: Action | None = None

    def __post_init__(self) -> None:
        kinds = [f"`{kind}`" for kind in DIMENSIONS if getattr(self, kind)]
        if len(kinds) > 1:
            raise ValueError(f"a rule makes one test, and this has {listed(kinds)}")
        if not kinds:
            raise ValueError(f"needs one of {listed(DIMENSIONS, 20, 'or')}")
        self._check_test(self.kind)
        self._check_action(self.kind)
        if max(self.limit, self.stop_at or 0, self.max_share or 0) > 100:
            raise ValueError("a share cannot be over 100%")
        if self.stop_at is not None and self.stop_at < self.limit:
            raise ValueError("`stop_at` is below `max`")

    def _check_test(self, kind: str) -> None:
        if kind in _OF_ONE_COLUMN and len(self.column) != 1:
            raise ValueError(f"`{kind}` needs one `column`")
        if kind in ("present", "in_table", "unique") and not self.column:
            raise ValueError(f"`{kind}` needs its `column`")
        if self.reference and self.reference.column and len(self.reference.column) != len(self.column):
            raise ValueError("the other table's `column` needs as many columns as the rule's")
        if self.max_age and self.max_age.seconds:
            raise ValueError("`max_age` is a whole number of days, such as 90d")
        if self.link and not self.grain:
            raise ValueError("`link` needs a `grain`, whose `key` tells one record from another")

    def _check_action(self, kind: str) -> None:
        if (self.action == "standardise") != bool(self.to) or (self.otherwise and not self.to):
            raise ValueError("`action: standardise` needs `to`, and only it takes `to` or `otherwise`")
        if self.to and self.present:
            raise ValueError("nothing ever fills a blank, so `present` cannot standardise")
        if self.to and (len(self.column) != 1 or kind in ("unique", "link", "max_share", "max_age")):
            raise ValueError("only a rule on how one `column` is written can standardise")
        if self.to and re.search(r"(?i)\bselect\b|\(\s*from\b|\bover\b", re.sub(r"'[^']*'|\"[^\"]*\"", "", self.to)):
            raise ValueError("`to` may use only what is recorded on the row itself")
        if self.action not in ("flag", "none") and kind in ("drift", "not_assessed"):
            raise ValueError(f"`{kind}` finds no fault in any one row, so it takes no `action`")
        if self.action == "quarantine" and self.max_share:
            raise ValueError("`max_share` cannot tell which rows are wrong, so it cannot quarantine them")

    @property
    def kind(self) -> str:
        return next(kind for kind in DIMENSIONS if getattr(self, kind))

    @property
    def reference(self) -> Reference | None:
        return self.in_table or self.agrees_with or self.verified_by or (self.drift.baseline if self.drift else None)

    @property
    def fields(self) -> tuple[str, ...]:
        return self.column or (tuple(self.link.weights) if self.link else ())

    @property
    def limit(self) -> Percent:
        return Percent(10 if self.drift else 0) if self.max is None else self.max

    @property
    def last_resort(self) -> Action:
        """What the gate does with a row that still fails once values are standardised."""
        return (self.otherwise or "flag") if self.action == "standardise" else self.action


class Quarantine(Settings, frozen=True):
    """The share of a batch that may be held, how long a row may wait, and the `key` that names a row in the log."""

    key: tuple[str, ...] = ()
    max: Percent = Percent(0)
    stop_at: Percent = Percent(5)
    max_age: Duration = Duration(days=7)

    def __post_init__(self) -> None:
        if not self.max <= self.stop_at <= 100:
            raise ValueError("`stop_at` must be from `max` to 100%")
