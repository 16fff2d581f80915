"""Rules on how a column's values are spread: no one too common, and the mix much as it was."""

import itertools
import math
from collections.abc import Callable
from datetime import date
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from reportgen.checks.rules.base import Marks, NothingToJudgeBy, Tally, Test, among, filled, text
from reportgen.checks.rules.references import Referring
from reportgen.model import Fact
from reportgen.sources.rows import Rows
from reportgen.words import count, listed, number, percent

MOST_VALUES = 1_000
MOST_UNBINNED = 30  # distinct numbers; more are compared by the baseline's tenths
BASELINE_DAYS = 28


class Share(Test):
    shares_scan = False

    @property
    def words(self) -> str:
        return f"no one value may be in more than {percent(self.rule.max_share or 0)} of {self.grain}"

    @cached_property
    def common(self) -> tuple[dict[str, int], int]:
        """The values above the share with their sizes, and the size of the whole."""
        rows, limit = self.rows(), self.rule.max_share or 0
        covered = f"{self.applies(rows)} AND {filled(rows, [self.column])}"
        value, size = rows.value(self.column), self.size(rows, "true")
        whole = int(rows.query(f"SELECT {size} FROM day_rows WHERE {covered}")[0][0])
        if 0 < whole * limit < 100:
            raise NothingToJudgeBy(f"among {whole:,} {self.grain}, even a single one is above {percent(limit)}")
        found = rows.query(
            f"SELECT {text(value)}, {size} FROM day_rows WHERE {covered} "
            f"GROUP BY {value} HAVING {size} > {whole * limit // 100}"
        )
        return {value: int(size) for value, size in sorted(found, key=lambda row: (-row[1], row[0]))}, whole

    def define(self, rows: Rows) -> Marks:
        return Marks(filled(rows, [self.column]), among(rows, text(rows.value(self.column)), self.common[0]))

    def tally(self) -> Tally:
        sizes, whole = self.common
        facts = (Fact("Too common", self._shares()),) if sizes else ()
        return Tally(min(sum(sizes.values()), whole), whole, facts=facts)

    def reason(self, entity: str | None) -> str:
        return f"{self._shares()} of {self.grain}, above the limit of {percent(self.rule.max_share or 0)}"

    def _shares(self) -> str:
        (sizes, whole), limit = self.common, self.rule.max_share or 0
        return listed(
            (
                f"{self.subject.shown(self.column, value)} is {percent(Fraction(100 * size, whole), limit, places=1)}"
                for value, size in sizes.items()
            ),
            5,
        )


class Mix(NamedTuple):
    """Sizes by class, today and in the baseline."""

    now: dict[str, int]
    before: dict[str, int]
    classify: Callable[[Rows], str]  # the SQL that gives a row's class
    baseline: str

    def shares(self, name: str) -> tuple[Fraction, Fraction]:
        now, before = (Fraction(side.get(name, 0), sum(side.values())) for side in (self.now, self.before))
        return now, before


class Drift(Referring):
    """The distance is the share of rows that would need another value for the mix to be the baseline's."""

    shares_scan = False

    @property
    def words(self) -> str:
        baseline = self.reference.source.name if self.rule.reference else "earlier days"
        return f"must stay within {percent(self.rule.limit)} of the mix of {baseline}"

    def define(self, rows: Rows) -> Marks:
        """No one row is wrong, but the value that has grown most is where to look."""
        mix, covered = self.mix, filled(rows, [self.column])
        return Marks(covered, f"({covered} AND {among(rows, mix.classify(rows), _by_change(mix)[-1:])})")

    def tally(self) -> Tally:
        mix = self.mix
        ordered, size, earlier = _by_change(mix), sum(mix.now.values()), sum(mix.before.values())
        distance = sum((abs(now - before) for now, before in map(mix.shares, ordered)), Fraction()) / 2
        # Two samples of one mix differ too: by 0.4 of this sum on average, and seldom by three deviations more.
        scale = math.sqrt(1 / size + 1 / earlier)
        pooled = [(mix.now.get(name, 0) + mix.before.get(name, 0)) / (size + earlier) for name in ordered]
        chance = scale * (0.4 * sum(math.sqrt(p * (1 - p)) for p in pooled) + 1.0)
        facts = [Fact("Baseline", mix.baseline)]
        for label, name in (("Grew most", ordered[-1]), ("Shrank most", ordered[0])):
            now, before = (percent(100 * share, places=1) for share in mix.shares(name))
            facts.append(Fact(label, f"{self.subject.shown(self.column, name)}, from {before} to {now}"))
        excused = distance <= chance
        doubt = "With so few rows, chance alone could move it that far" if excused else ""
        beyond = 100 * Fraction(round(distance * size), size) > self.rule.limit
        return Tally(round(distance * size), size, None, tuple(facts), doubt if beyond else "", excused)

    @cached_property
    def mix(self) -> Mix:
        ours = self.rows()
        if self.rule.reference:
            theirs, baseline = self.their_rows(), self.reference.source.name
            other, within = self.their_column(theirs, self.their_columns[0]), "true"
        else:
            days = self._baseline_days()
            theirs, other = self.subject.probe.rows(days, self.period.row_cut), self.column
            baseline, within = listed(sorted(days), 4), self.applies(theirs)
            if not theirs.variants(other):
                raise NothingToJudgeBy(f"no earlier day has the column {other}")
        own_rows = f"{self.applies(ours)} AND {filled(ours, [self.column])}"
        their_rows = f"{within} AND {filled(theirs, [other])}"
        classify: Callable[[Rows, str], str] = _as_written
        before = self._sizes(theirs, classify(theirs, other), their_rows)
        if not before:
            raise NothingToJudgeBy(f"its baseline ({baseline}) has no value")
        typed = any(
            column.is_exact or column.is_float for column in ours.variants(self.column) | theirs.variants(other)
        )
        if (typed or len(before) > MOST_UNBINNED) and _is_numeric(theirs, other, their_rows):
            classify = _bins(theirs, other, their_rows, len(before))
            before = self._sizes(theirs, classify(theirs, other), their_rows)
        if len(before) > MOST_VALUES:
            raise NothingToJudgeBy(f"its baseline has over {count(MOST_VALUES, 'value')}, and they are not numbers")

        now = self._sizes(ours, classify(ours, self.column), own_rows)
        if not now:
            raise NothingToJudgeBy(self.uncovered)
        if len(now) <= MOST_VALUES:
            return Mix(now, before, lambda rows: classify(rows, self.column), baseline)

        def lumped(rows: Rows) -> str:
            found = classify(rows, self.column)
            return f"CASE WHEN {among(rows, found, before)} THEN {found} ELSE 'new values' END"

        return Mix(self._sizes(ours, lumped(ours), own_rows), before, lumped, baseline)

    def _sizes(self, rows: Rows, classed: str, condition: str) -> dict[str, int]:
        size = self.size(rows, "true")
        found = rows.query(
            f"SELECT {classed}, {size} FROM day_rows WHERE {condition} GROUP BY 1 LIMIT {MOST_VALUES + 2}"
        )
        return {name: int(size) for name, size in found}

    def _baseline_days(self) -> list[date]:
        """The same weekday where it can be had. A day that had drifted never becomes the norm."""
        subject, day = self.subject, self.period.day
        held = itertools.takewhile(subject.probe.row_count, subject.days_before(day))
        sound = (each for each in held if not subject.recorded_fault(each, "rules", self.name))
        days = list(itertools.islice(sound, BASELINE_DAYS))
        if not days:
            raise NothingToJudgeBy("the source holds no earlier day to compare with; give `drift` a `baseline` table")
        same_weekday = [each for each in days if each.weekday() == day.weekday()]
        return same_weekday[:4] if len(same_weekday) > 1 else days


def _by_change(mix: Mix) -> list[str]:
    """From the class that shrank most to the one that grew most."""
    shares = {name: mix.shares(name) for name in mix.now.keys() | mix.before.keys()}
    return sorted(shares, key=lambda name: (shares[name][0] - shares[name][1], name))


def _as_written(rows: Rows, column: str) -> str:
    return text(rows.value(column))


def _is_numeric(rows: Rows, column: str, condition: str) -> bool:
    described = rows.column(column)
    if not described.is_text:
        return described.is_exact or described.is_float
    return not rows.query(f"SELECT 1 FROM day_rows WHERE {condition} AND {rows.number(column)} IS NULL LIMIT 1")


def _bins(rows: Rows, column: str, condition: str, distinct: int) -> Callable[[Rows, str], str]:
    """Classes that end at each of a few numbers, or else at each tenth of many."""
    value = f"CAST({rows.number(column)} AS DOUBLE)"
    numbers = f"SELECT {value} AS x FROM day_rows WHERE {condition} AND {value} IS NOT NULL"
    if distinct <= MOST_UNBINNED:
        found = rows.query(f"SELECT DISTINCT x FROM ({numbers}) AS numbers")
    else:
        tenths = f"SELECT x, ntile(10) OVER (ORDER BY x) AS tenth FROM ({numbers}) AS numbers"
        found = rows.query(f"SELECT max(x) FROM ({tenths}) AS tenths WHERE tenth < 10 GROUP BY tenth")
    edges = sorted({float(edge) for (edge,) in found})

    def classify(rows: Rows, column: str) -> str:
        value, steps, last = f"CAST({rows.number(column)} AS DOUBLE)", "", ""
        for edge in edges:
            at, shown = f"CAST('{edge!r}' AS DOUBLE)", number(edge)
            span = f"between {last} and {shown}" if last else f"under {shown}"
            on_it = shown if distinct <= MOST_UNBINNED else span
            steps += f" WHEN {value} < {at} THEN '{span}' WHEN {value} = {at} THEN '{on_it}'"
            last = shown
        return f"CASE WHEN {value} IS NULL THEN 'not a number'{steps} ELSE 'over {last}' END"

    return classify
