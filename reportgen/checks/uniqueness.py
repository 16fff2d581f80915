"""Uniqueness: no two rows share a key."""

from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.subject import Period, Subject
from reportgen.config.checks import Uniqueness
from reportgen.config.settings import Pipeline
from reportgen.measure import keys
from reportgen.measure.metrics import IncompleteKeys, Metric, RowCount
from reportgen.model import Check, Fact, Outcome
from reportgen.words import count, listed, number, percent

KIND = "uniqueness"


class KeyCounts(NamedTuple):
    rows: int
    repeated: int  # keys
    surplus: int  # rows beyond the first for each key
    incomplete: int  # rows with a missing key part

    @property
    def surplus_share(self) -> Fraction:
        return Fraction(self.surplus * 100, self.rows or 1)


def grade(counts: KeyCounts, limits: Uniqueness) -> Outcome:
    if counts.surplus_share > limits.max:
        return Outcome.STOP
    return Outcome.WARN if counts.incomplete else Outcome.PASS


def metrics(subject: Subject, period: Period) -> list[Metric[object]]:
    limits = subject.pipeline.uniqueness
    assert limits
    return [RowCount(), IncompleteKeys(limits.key), keys.screen(subject.probe, limits.key, period.day)]


def judge(subject: Subject, period: Period) -> list[Check]:
    limits, probe, day, cut = subject.pipeline.uniqueness, subject.probe, period.day, period.row_cut
    assert limits
    incomplete, rows = probe.value(IncompleteKeys(limits.key), day, cut), probe.value(RowCount(), day, cut)
    if (others := other_days(subject, period)) and rows:
        repeats = keys.repeats_against(probe, limits.key, day, cut, others)
    else:
        repeats = keys.repeats(probe, limits.key, day, cut)
    counts = KeyCounts(rows, *repeats, incomplete)
    outcome = grade(counts, limits)
    figures = {"Repeated keys": counts.repeated, "Surplus rows": counts.surplus, "Incomplete keys": incomplete}
    check = subject.check(
        KIND,
        day,
        outcome,
        _summary(counts, limits),
        value=counts.surplus,
        threshold=float(limits.max * rows // 100),
        unit="rows",
        brief=_brief(counts),
        evidence=tuple(Fact(label, number(n)) for label, n in figures.items()) if any(figures.values()) else (),
    )
    size = counts.surplus_share if outcome == Outcome.STOP else Fraction(incomplete * 100, rows or 1)
    return [subject.allowances.waived(check, period.on, size)]


def describe(pipeline: Pipeline) -> str:
    limits = pipeline.uniqueness
    assert limits
    allowed = f"at most {percent(limits.max)} of rows repeat a key" if limits.max else "no repeated key"
    return f"{allowed} {'in the whole table' if limits.scope == 'all' else 'within the day'}"


def other_days(subject: Subject, period: Period) -> list[date]:
    """Those whose keys the day's must not repeat."""
    if not subject.pipeline.uniqueness or subject.pipeline.uniqueness.scope != "all":
        return []
    return [other for other in subject.probe.census(date.min).rows if period.day != other <= period.on]


def _summary(counts: KeyCounts, limits: Uniqueness) -> str:
    key = listed(limits.key)
    where = " in the whole table" if limits.scope == "all" else ""
    found = f"No {key} is repeated{where}" + ("" if where else f" among {count(counts.rows, 'row')}")
    if counts.surplus:
        share = percent(counts.surplus_share, limits.max)
        found = f"{count(counts.surplus, 'surplus row')} ({share} of {number(counts.rows)}): "
        found += f"{count(counts.repeated, 'value')} of {key} {'is' if counts.repeated == 1 else 'are'} repeated{where}"
        found += f"; the limit is {percent(limits.max)}" if limits.max else ""
    if counts.incomplete:
        found += f"; {count(counts.incomplete, 'row has', 'rows have')} an incomplete key"
    return f"{found}."


def _brief(counts: KeyCounts) -> str:
    if counts.surplus:
        return count(counts.surplus, "surplus row")
    return count(counts.incomplete, "incomplete key") if counts.incomplete else "unique"
