"""Rules that a row meets or fails by its own values. A missing value fails only `present`."""

import re
from datetime import date, timedelta
from decimal import Decimal

from reportgen.checks.rules.base import Marks, NothingToJudgeBy, Tally, Test, among, filled, text, unless
from reportgen.config.rules import AS_OF
from reportgen.errors import CannotCheck
from reportgen.sources.rows import Rows
from reportgen.sources.sql import literal
from reportgen.sources.surveyor import Use
from reportgen.words import count, listed, number, quoted


class Present(Test):
    uncovered = "no row is one that it applies to"

    @property
    def words(self) -> str:
        return "must have a value"

    def define(self, rows: Rows) -> Marks:
        for name in self.rule.column:
            rows.column(name)
        return Marks("true", f"(NOT {filled(rows, self.rule.column)})")


class OneOf(Test):
    @property
    def words(self) -> str:
        allowed = count(len(self.rule.one_of), "listed value") if self.hidden else listed(self.rule.one_of, 8, "or")
        return f"must be one of {allowed}"

    def define(self, rows: Rows) -> Marks:
        allowed, variants = self.rule.one_of, rows.variants(self.column)
        if all(column.is_exact or column.is_float for column in variants):
            rows.column(self.column)
            if wrong := [value for value in allowed if not re.fullmatch(r"[+-]?\d+(\.\d+)?", value)]:
                raise CannotCheck(f"{self.column} holds numbers, and {quoted(wrong[0])} is not one")
            good = f"{_number(rows, self.column)} IN ({', '.join(allowed)})"
        else:
            if all(column.type == "BOOLEAN" for column in variants):
                allowed = tuple(value.lower() for value in allowed)
            good = among(rows, text(rows.value(self.column)), allowed)
        return unless(good, filled(rows, [self.column]))


class InRange(Test):
    @property
    def ends(self) -> tuple[date | Decimal | None, date | Decimal | None]:
        """A day that is judged again is not faulted for time that has passed since, nor for later updates."""
        assert self.rule.range
        low, high = self.rule.range.low, self.rule.range.high
        return low.on(self.period.on) if low else None, high.on(self.subject.as_of.date()) if high else None

    @property
    def words(self) -> str:
        assert self.rule.range
        low, high = (
            None if end is None else number(end) if isinstance(end, Decimal) else str(end) for end in self.ends
        )
        high = f"the as-of date, {high}" if self.rule.range.high == AS_OF else high
        if low and high:
            return f"must be between {low} and {high}"
        dates = any(isinstance(end, date) for end in self.ends)
        if low:
            return f"must be {'on or after' if dates else 'at least'} {low}"
        return f"must be {'on or before' if dates else 'at most'} {high}"

    @property
    def reads(self) -> Use:
        return "time" if any(isinstance(end, date) for end in self.ends) else "number"

    def depends_on(self) -> object:
        return self.ends

    def define(self, rows: Rows) -> Marks:
        low, high = self.ends
        tests = []
        if isinstance(low, date):
            clock = rows.clock(self.column)
            tests.append(f"{clock.sql} >= {clock.start_of(low)}")
        elif low is not None:
            tests.append(f"{_number(rows, self.column)} >= {low:f}")
        if isinstance(high, date):
            clock = rows.clock(self.column)
            tests.append(f"{clock.sql} < {clock.start_of(high + timedelta(1))}")
        elif high is not None:
            tests.append(f"{_number(rows, self.column)} <= {high:f}")
        return unless(" AND ".join(tests), filled(rows, [self.column]))


class Recent(InRange):
    """A date in the future is no sign of freshness."""

    @property
    def ends(self) -> tuple[date, date]:
        assert self.rule.max_age
        return self.period.on - timedelta(self.rule.max_age.days), self.subject.as_of.date()

    @property
    def words(self) -> str:
        assert self.rule.max_age
        return (
            f"must be no older than {count(self.rule.max_age.days, 'day')} on {self.period.on}, and not in the future"
        )


class Matches(Test):
    @property
    def words(self) -> str:
        return f"must match the pattern {self.rule.matches}"

    def define(self, rows: Rows) -> Marks:
        good = f"regexp_full_match({text(rows.value(self.column))}, {literal(self.rule.matches)})"
        return unless(good, filled(rows, [self.column]))


class Predicate(Test):
    """As in SQL's own CHECK, a row for which it is NULL does not fail. Nor does it count as passing."""

    uncovered = "its SQL is NULL for every row"

    @property
    def words(self) -> str:
        return f"must meet {' '.join((self.rule.sql or '').split())}"

    def define(self, rows: Rows) -> Marks:
        result = self.user_sql(rows, self.rule.sql or "")
        return Marks(f"({result} IS NOT NULL)", f"coalesce(NOT {result}, false)")


class Untestable(Test):
    """A measure that is wanted, and has nothing to be judged by."""

    shares_scan = False

    @property
    def words(self) -> str:
        return self.rule.not_assessed or ""

    def define(self, rows: Rows) -> Marks:
        raise NothingToJudgeBy(self.words)

    def tally(self) -> Tally:
        raise NothingToJudgeBy(self.words)


def _number(rows: Rows, column: str) -> str:
    """A double compares with a constant just as the decimal that it stands for does, and far faster."""
    return rows.value(column) if {each.type for each in rows.variants(column)} == {"DOUBLE"} else rows.number(column)
