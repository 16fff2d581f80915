"""What every kind of rule shares: its `where`, its grain, and its count within the day's scan."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from reportgen.checks.subject import Period, Subject
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Metric
from reportgen.measure.probe import Probe
from reportgen.model import Fact
from reportgen.sources.cache import digest
from reportgen.sources.rows import Rows
from reportgen.sources.sql import count_where, literal
from reportgen.sources.surveyor import Use
from reportgen.sources.table import Table
from reportgen.words import count, listed

MOST_LISTED = 20_000  # values written into one query for a server
PARTS = "\x1f"  # between the parts of a key
# SQL that may read the clock, chance or another table is never answered from an earlier run.
_MAY_VARY = re.compile(r"(?i)select|from|now|current|today|localtime|random|uuid|getenv|(age|ago|timestamp|val)\s*\(")
_RUNS: WeakKeyDictionary[Probe, bytes] = WeakKeyDictionary()


class NothingToJudgeBy(Exception):
    """The rule is not assessed, for this reason."""


class Marks(NamedTuple):
    """Conditions on `day_rows`. Neither is ever NULL, and a bad row is always a covered one."""

    covered: str
    bad: str


class Tally(NamedTuple):
    """In rows, or in the grain's entities."""

    bad: int
    of: int
    example: str | None = None
    facts: tuple[Fact, ...] = ()
    doubt: str = ""  # worth a look, even if nothing fails
    excused: bool = False  # beyond the limit, but no more than chance explains


class Test:
    """One rule, on one day. Any method may raise CannotCheck or NothingToJudgeBy."""

    shares_scan = True
    uncovered = "no row has a value to test"

    def __init__(self, name: str, subject: Subject, period: Period) -> None:
        self.name = name
        self.rule = subject.pipeline.rules[name]
        self.subject = subject
        self.period = period
        self.column = self.rule.column[0] if self.rule.column else ""

    @property
    def words(self) -> str:
        """What a good row is like."""
        raise NotImplementedError

    def define(self, rows: Rows) -> Marks:
        raise NotImplementedError

    def depends_on(self) -> object:
        """Whatever can change the result, other than the rule and the day's rows."""
        return None

    @property
    def reads(self) -> Use | None:
        """How it will read its column, so that one pass over a text file can learn every column's spelling."""
        return None

    def marks(self, rows: Rows) -> Marks:
        marks = self.define(rows)
        return Marks(*(f"({self.applies(rows)} AND {mark})" for mark in marks)) if self.rule.where else marks

    def to_hold(self, rows: Rows, position: str) -> str:
        """The rows that a quarantine takes."""
        return self.marks(rows).bad

    def reason(self, entity: str | None) -> str:
        """For the audit log."""
        return f"the rule reads: {self.rule.words}" if self.rule.words else f"it {self.words}"

    def metric(self) -> Metric[Tally]:
        rule = self.rule
        sql = " ".join(filter(None, [rule.sql, rule.where, rule.reference.source.where if rule.reference else None]))
        once = _RUNS.setdefault(self.subject.probe, os.urandom(8)) if _MAY_VARY.search(sql) else None
        return _Counted(digest(rule, self.hidden, self.depends_on(), once, "{as_of}" in sql and self.period.on), self)

    def tally(self) -> Tally:
        return self.subject.probe.value(self.metric(), self.period.day, self.period.row_cut)

    def aggregates(self, rows: Rows) -> list[str]:
        """The bad, the covered, and an example."""
        covered, bad = self.marks(rows)
        shown = "''" if self.hidden or not self.column else f"coalesce({joined(rows, self.rule.column)}, '')"
        # DuckDB works out a repeated function call once, which it would not do for a bare CASE.
        example = f"substr(CASE WHEN {bad} THEN {shown} END, 1, 121)"
        failing = self.size(rows, bad) if self.rule.grain else f"count({example})"
        return [failing, self.size(rows, covered), f"min({example})"]

    def rows(self) -> Rows:
        return self.subject.probe.rows([self.period.day], self.period.row_cut)

    @property
    def table(self) -> Table:
        probe = self.subject.probe
        table = probe.batch[1] if probe.batch else probe.table
        assert table
        return table

    def applies(self, rows: Rows) -> str:
        return f"coalesce({self.user_sql(rows, self.rule.where)}, false)" if self.rule.where else "true"

    def user_sql(self, rows: Rows, sql: str) -> str:
        return rows.expression(sql.replace("{as_of}", f"DATE '{self.period.on}'"))

    def entity(self, rows: Rows) -> str:
        """NULL where the row does not say which entity it is of."""
        assert self.rule.grain
        return f"CASE WHEN {filled(rows, self.rule.grain.key)} THEN {joined(rows, self.rule.grain.key)} END"

    def size(self, rows: Rows, condition: str) -> str:
        """An entity counts if any of its rows does, and a row with no key is an entity of its own."""
        if not self.rule.grain:
            return count_where(condition)
        keyless = count_where(f"{condition} AND NOT {filled(rows, self.rule.grain.key)}")
        return f"count(DISTINCT CASE WHEN {condition} THEN {self.entity(rows)} END) + {keyless}"

    @property
    def hidden(self) -> bool:
        return any(map(self.subject.is_sensitive, self.rule.fields))

    @property
    def grain(self) -> str:
        grain = self.rule.grain
        return (grain.name or f"values of {listed(grain.key)}") if grain else "rows"


@dataclass(frozen=True)
class _Counted(Metric[Tally]):
    key: str
    test: Test = field(repr=False)

    @property
    def needs(self) -> Sequence[str]:
        rule = self.test.rule
        return (*rule.column, *(rule.grain.key if rule.grain else ()))

    def sql(self, rows: Rows) -> list[str]:
        return self.test.aggregates(rows)

    def read(self, values: Sequence[Any] | None) -> Tally:
        bad, of, example = values or (0, 0, None)
        return Tally(min(int(bad), int(of)), int(of), example)


def text(sql: str) -> str:
    return f"CAST({sql} AS VARCHAR)"


def concatenated(expressions: Iterable[str]) -> str:
    return f" || {literal(PARTS)} || ".join(map(text, expressions))


def joined(rows: Rows, columns: Sequence[str]) -> str:
    return concatenated(map(rows.value, columns))


def filled(rows: Rows, columns: Sequence[str]) -> str:
    return f"(NOT ({' OR '.join(map(rows.missing, columns))}))"


def unless(good: str, covered: str) -> Marks:
    """The marks of a rule that every covered row must meet. Most rows are good, and are tested no further."""
    return Marks(covered, f"CASE WHEN {good} THEN false ELSE {covered} END")


def is_local(rows: Rows) -> bool:
    return rows.engine is None


def among(rows: Rows, sql: str, values: Iterable[str]) -> str:
    """Whether some text is one of these values. Never NULL."""
    ordered = sorted(values)
    if len(ordered) > MOST_LISTED and not is_local(rows):
        raise CannotCheck(
            f"it would have to send {count(len(ordered), 'value')} to the server, and the limit is {MOST_LISTED:,}"
        )
    return f"coalesce({sql} IN ({', '.join(map(literal, ordered))}), false)" if ordered else "false"
