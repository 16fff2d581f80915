"""Nulls: each column's share of missing values, against a limit that its own history may widen."""

import itertools
from collections.abc import Sequence
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks import slices
from reportgen.checks.subject import HIDDEN, Period, Subject
from reportgen.config.checks import Nulls
from reportgen.config.settings import Pipeline
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Metric, Missing, RowCount
from reportgen.model import Check, Fact, Outcome, Point, Slice
from reportgen.schedule import DAY
from reportgen.sources.layout import fold, unknown_column
from reportgen.words import count, listed, number, percent, quoted, rounded, yaml_text

KIND = "nulls"
HISTORY_DAYS = 28
STAND_IN_REACH = 3 * HISTORY_DAYS


class Limits(NamedTuple):
    warn: Fraction
    stop: Fraction


def upper_quartile(rates: Sequence[Fraction]) -> Fraction:
    ordered = sorted(rates)
    below, remainder = divmod(3 * (len(ordered) - 1), 4)
    return ordered[below] + (ordered[min(below + 1, len(ordered) - 1)] - ordered[below]) * remainder / 4


def limits_for(usual: Fraction | None, settings: Nulls) -> Limits:
    """A patchy column gets room, and its stop level grows with that."""
    limit = Fraction(settings.max) if usual is None else max(settings.max, min(4 * usual, (usual + 100) / 2))
    if limit == settings.max:
        return Limits(limit, max(limit, settings.stop_at))
    halfway = (limit + 100) / 2
    grown = min(settings.stop_at * limit / settings.max, halfway) if settings.max else halfway
    return Limits(limit, max(limit, grown))


def grade(rate: Fraction, limits: Limits, sliced: bool) -> Outcome:
    if rate <= limits.warn:
        return Outcome.PASS
    return Outcome.WARN if sliced or rate <= limits.stop else Outcome.STOP


def metrics(subject: Subject, period: Period) -> list[Metric[object]]:
    assert subject.pipeline.nulls
    ignored = set(map(fold, subject.pipeline.nulls.ignore))
    columns = subject.probe.columns(period.day).items()
    return [RowCount(), *(Missing(name) for folded, name in columns if folded not in ignored)]


def judge(subject: Subject, period: Period) -> list[Check]:
    settings, probe, day = subject.pipeline.nulls, subject.probe, period.day
    assert settings
    rows = probe.value(RowCount(), day, period.row_cut)
    if not rows:
        return [subject.check(KIND, day, Outcome.NOT_ASSESSED, "There are no rows to look in.", brief="no rows")]
    present, ignored = probe.columns(day), set(map(fold, settings.ignore))
    lost = {folded: name for folded, name in _earlier_columns(subject, day).items() if folded not in present}
    stand_ins = _stand_ins(subject, day, lost.keys() - ignored - set(map(fold, settings.columns)))
    known = present | {folded: name for folded, name in lost.items() if folded not in stand_ins}
    checks, missing = {}, {}
    for name in settings.columns:
        if fold(name) not in known:
            checks[name] = subject.failure(KIND, day, unknown_column(name, known.values()), name)
    for folded, name in known.items():
        try:
            if folded not in ignored:
                missing[name] = probe.value(Missing(name), day, period.row_cut) if folded in present else rows
        except CannotCheck as error:
            checks[name] = subject.failure(KIND, day, error, name)
    numerator, denominator = settings.max.as_integer_ratio()
    if over := [name for name, found in missing.items() if found * 100 * denominator > numerator * rows]:
        probe.measure_missing(over, list(itertools.islice(subject.days_before(day), HISTORY_DAYS)))
    for name, found in missing.items():
        try:
            checks[name] = (_judge_over if name in over else _within)(subject, period, name, found, rows)
        except CannotCheck as error:
            checks[name] = subject.failure(KIND, day, error, name)
    return list(checks.values())


def describe(pipeline: Pipeline) -> str:
    assert pipeline.nulls
    most, stop = percent(pipeline.nulls.max), percent(pipeline.nulls.stop_at)
    return f"at most {most} missing in a column that is usually filled, and a stop above {stop} unless in one slice"


def _earlier_columns(subject: Subject, day: date) -> dict[str, str]:
    """Those of recent days, and those whose absence is still a fault."""
    layouts, recorded = {}, []
    columns: dict[str, str] = {}
    for earlier in itertools.islice(subject.days_before(day), HISTORY_DAYS):
        held = subject.probe.columns(earlier)
        layouts[id(held)] = held
        record = subject.past.get(earlier)
        recorded += [record.types] if record and record.types else []
        if record and (record.faults or not held):
            faulted = [key.partition(".")[2] for key in record.faults if key.startswith(f"{KIND}.")]
            columns |= {name: name for name in faulted if subject.recorded_fault(earlier, KIND, name)}
            columns |= {} if held else {fold(name): name for name in record.missing}
    if recorded and day >= subject.schedule.expected(subject.as_of):  # dropped from a table, it is gone from every day
        columns |= {fold(name): name for name in recorded[0] if all(name in each for each in recorded)}
    return columns | {folded: name for held in layouts.values() for folded, name in held.items()}


def _stand_ins(subject: Subject, day: date, lost: set[str]) -> set[str]:
    """Those that were only there in the place of a column that is now back, as when a rename is undone."""
    if not lost:
        return set()
    days = _reach(subject, day)
    layouts = [columns for earlier in reversed(days) if (columns := _columns_on(subject, earlier))]
    found = set()
    for column in lost:
        having = [layout for layout in layouts if column in layout]
        before = set().union(*layouts[: layouts.index(having[0])]) if having else set()
        for other in (before & subject.probe.columns(day).keys()).difference(*having):
            # Where earlier days are out of reach, the one that came first may have been the stand-in.
            if len(days) < STAND_IN_REACH or sum(other in layout for layout in layouts) > len(having):
                found.add(column)
    return found


def _columns_on(subject: Subject, day: date) -> set[str]:
    record = subject.past.get(day)
    return set(subject.probe.columns(day) or map(fold, record.missing if record else ()))


def _rate_on(subject: Subject, day: date, column: str) -> tuple[Fraction | None, bool]:
    """The day's missing rate, if it is known, and whether the day had the column."""
    probe, record = subject.probe, subject.past.get(day)
    if rows := probe.row_count(day):
        had = fold(column) in probe.columns(day)
        return Fraction(100 * probe.value(Missing(column), day), rows) if had else Fraction(100), had
    if not record or not record.missing or not record.rows:
        return None, False
    found = next((n for name, n in record.missing.items() if fold(name) == fold(column)), None)
    return (Fraction(100), False) if found is None else (Fraction(100 * found, record.rows), True)


def history(subject: Subject, day: date, column: str) -> dict[date, Fraction | None]:
    """The rates that the usual one rests on, and None for each day that is left out as a fault."""
    days: list[date] = []
    faulted: list[date] = []
    for earlier in subject.days_before(day):
        (faulted if subject.recorded_fault(earlier, KIND, column) else days).append(earlier)
        if len(days) == HISTORY_DAYS:
            break
    subject.probe.measure_missing([column], days)
    oldest_first = ((earlier, *_rate_on(subject, earlier, column)) for earlier in reversed(days))
    since_it_began = itertools.dropwhile(lambda found: not found[2], oldest_first)
    return {earlier: rate for earlier, rate, _ in since_it_began if rate is not None} | dict.fromkeys(faulted)


def _usual_rate(subject: Subject, day: date, column: str) -> Fraction | None:
    rates = [rate for rate in history(subject, day, column).values() if rate is not None]
    return upper_quartile(rates) if rates else None


def _within(subject: Subject, period: Period, column: str, missing: int, rows: int) -> Check:
    assert subject.pipeline.nulls
    most = subject.pipeline.nulls.max
    summary, value = f"No row lacks {column}.", 0.0
    if missing:
        rate = Fraction(100 * missing, rows)
        summary, value = f"{_found(column, missing, rows, most)}.", float(rounded(rate, most))
    return subject.check(
        KIND, period.day, Outcome.PASS, summary, column=column, value=value, threshold=float(most), unit="percent"
    )


def _judge_over(subject: Subject, period: Period, column: str, missing: int, rows: int) -> Check:
    settings, day, rate = subject.pipeline.nulls, period.day, Fraction(100 * missing, rows)
    assert settings
    is_listed, usual = fold(column) in map(fold, settings.columns), _usual_rate(subject, day, column)
    limits, found, evidence = limits_for(None if is_listed else usual, settings), None, []
    absent = fold(column) not in subject.probe.columns(day)
    summary = _found(column, missing, rows, *limits)
    if absent:
        summary = f"The column {column} is absent, so all {count(rows, 'row')} lack it"
    summary += "" if usual is None or (absent and not usual) else f", against a usual {percent(usual, places=1)}"
    if usual is None and not is_listed and not absent:
        outcome, summary = Outcome.NOT_ASSESSED, f"{summary}; there is no history yet to say whether that is usual"
    else:
        found = slices.find(subject, period, column, rows, missing, limits.warn) if rate > limits.warn else None
        outcome = grade(rate, limits, found is not None)
    if found:
        summary += f"; {'all' if found.missing == missing else 'most'} are where {_named(found)}"
        evidence = _slice_evidence(found, missing, rows, limits)
    elif outcome.is_problem and not absent:
        summary += f"; the limit is {percent(limits.warn)}"
        evidence = [Fact("Slice", "None: no few values of any other column hold the missing ones.")]
    elif outcome.is_problem and period.explain and not is_listed:
        evidence = [_offer_to_forget(subject, day, column)]
    check = subject.check(
        KIND,
        day,
        outcome,
        f"{summary}.",
        column=column,
        value=float(rounded(rate, *limits)),
        baseline=None if usual is None else float(rounded(usual)),
        threshold=float(rounded(limits.warn)),
        unit="percent",
        brief=f"{column} {'absent' if absent else percent(rate, *limits, places=1)}",
        slice=found,
        evidence=tuple(evidence),
        trend=_trend(subject, day, column, rate, limits.warn) if outcome.is_problem and period.explain else (),
    )
    return subject.allowances.waived(check, period.on, rate)


def _offer_to_forget(subject: Subject, day: date, column: str) -> Fact:
    since = [
        day,
        *itertools.takewhile(lambda earlier: fold(column) not in _columns_on(subject, earlier), _reach(subject, day)),
    ]
    note = f"baselines:\n  - {{pipeline: {yaml_text(subject.name)}, from: {since[-1]}}}"
    return Fact("If it is gone for good, add to the notes", note, code=True)


def _reach(subject: Subject, day: date) -> list[date]:
    return list(itertools.islice(subject.days_before(day), STAND_IN_REACH))


def _found(column: str, missing: int, rows: int, *marks: Fraction) -> str:
    share = percent(Fraction(100 * missing, rows), *marks, places=1)
    return f"{share} of rows ({number(missing)} of {number(rows)}) lack {column}"


def _named(found: Slice) -> str:
    if set(found.values) == {HIDDEN}:
        return f"{found.column} has {'one value' if len(found.values) == 1 else 'a few values'} {HIDDEN}"
    return f"{found.column} is {listed(map(quoted, found.values), joiner='or')}"


def _slice_evidence(found: Slice, missing: int, rows: int, limits: Limits) -> list[Fact]:
    inside, outside = (
        Fraction(100 * found.missing, found.rows),
        Fraction(100 * (missing - found.missing), rows - found.rows),
    )
    return [
        Fact("In the slice", f"{percent(inside, places=1)} of its {count(found.rows, 'row')} are missing it."),
        Fact("Outside it", f"{percent(outside, limits.warn)} are, within the limit of {percent(limits.warn)}."),
    ]


def _trend(subject: Subject, day: date, column: str, rate: Fraction, limit: Fraction) -> tuple[Point, ...]:
    days = [day - DAY * back for back in range(HISTORY_DAYS, 0, -1)]
    subject.probe.measure_missing([column], days)
    rates = {earlier: _rate_on(subject, earlier, column)[0] for earlier in days} | {day: rate}
    return tuple(
        Point(each, None if n is None else round(float(n), 4), 0, round(float(limit), 4)) for each, n in rates.items()
    )
