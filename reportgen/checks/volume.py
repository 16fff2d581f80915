"""Volume: a day's rows, or a total, against the usual for its weekday."""

import itertools
import re
from datetime import date, datetime, time
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.checks.baseline import STOPPED, Figure, Volumes, median
from reportgen.checks.expectation import Expectation, expect
from reportgen.checks.subject import Period, Subject
from reportgen.config.checks import Volume
from reportgen.config.settings import Pipeline
from reportgen.measure.metrics import Metric, Total
from reportgen.model import Check, Fact, Outcome, Point
from reportgen.schedule import DAY, Schedule
from reportgen.words import count, json_number, listed, number, percent, yaml_text

KIND = "volume"
CHART_DAYS = 28
CHART_MONTHS = 6


def grade(figure: Figure, empty: bool, usual: Figure | None, smallest: Figure | None, limits: Volume) -> Outcome:
    """`smallest` is the least of the previous seven days."""
    if empty:
        return Outcome.STOP
    if usual is not None and abs(Fraction(figure - usual)) < limits.min_change:
        return Outcome.PASS
    if _collapsed(figure, smallest):
        return Outcome.STOP
    if usual is None:
        return Outcome.NOT_ASSESSED
    change, allowed = abs(Fraction(figure - usual)) * 100, abs(Fraction(usual)) * limits.tolerance
    if change > allowed:
        return Outcome.WARN if usual and Fraction(1, 2) <= Fraction(figure) / usual < Fraction(7, 4) else Outcome.STOP
    return Outcome.WATCH if change * 5 > allowed * 3 else Outcome.PASS


def metrics(subject: Subject, period: Period) -> list[Metric[object]]:
    limits = subject.pipeline.volume
    return [Total(limits.sum)] if limits and limits.sum and period.cut == period.row_cut else []


class Weighed(NamedTuple):
    figure: Figure
    expected: Expectation
    smallest: Figure | None  # of the previous seven days
    outcome: Outcome

    @property
    def change(self) -> Fraction | None:
        usual = self.expected.usual
        return (self.figure - usual) * 100 / abs(Fraction(usual)) if usual else None

    @property
    def tolerance(self) -> Fraction:
        return self.expected.tolerance(self.figure)


def weigh(volumes: Volumes, day: date, figure: Figure, no_rows: bool = False) -> Weighed:
    """The outcome if this were the day's figure."""
    pipeline = volumes.subject.pipeline
    assert pipeline.volume
    expected = _across_clock_change(volumes, day, expect(volumes, day, figure, pipeline.volume))
    usual, holiday = expected.usual, expected.holiday is not None
    smallest = None if pipeline.hourly and not holiday else volumes.smallest_recent(day)
    # Some hours are always quiet, so an empty part of a day is a fault only against a baseline.
    empty = no_rows or (volumes.cut is not None and not figure and (usual or 0) >= 5)
    limits = replace(pipeline.volume, tolerance=expected.tolerance(figure))
    if any(each.denominator > 1 for each in (figure, *expected.baseline.used.values())):
        limits = replace(limits, min_change=0)  # it is a count of things, and this total is not
    outcome = grade(figure, empty, usual, smallest, limits)
    if holiday and outcome.is_problem and not empty and not _collapsed(figure, usual if smallest is None else smallest):
        outcome = Outcome.WATCH if expected.unbounded else Outcome.WARN
    return Weighed(figure, expected, smallest, outcome)


def _across_clock_change(volumes: Volumes, day: date, expected: Expectation) -> Expectation:
    """A morning with a skipped or a repeated hour is short, or long, by that hour's usual figure."""
    subject, usual = volumes.subject, expected.usual
    for hour in range(volumes.cut or 0):
        first, second = (datetime.combine(day, time(hour, fold=n), subject.as_of.tzinfo) for n in (0, 1))
        if usual is not None and (extra := round((second.timestamp() - first.timestamp()) / 3600)):
            before, after = Volumes(subject, hour), Volumes(subject, hour + 1)
            sizes = [
                Fraction((after.figure(like) or 0) - (before.figure(like) or 0)) for like in expected.baseline.used
            ]
            usual += extra * median(sizes)
    return expected._replace(usual=usual)


def _collapsed(figure: Figure, smallest: Figure | None) -> bool:
    return smallest is not None and smallest > 0 and figure * 5 < smallest


def judge(subject: Subject, period: Period) -> list[Check]:
    limits, day = subject.pipeline.volume, period.day
    assert limits
    volumes = Volumes(subject, period.cut)
    volumes.baseline(day)  # first, so that a source that is read by the window is read once
    found = weigh(volumes, day, volumes.held(day), not subject.probe.row_count(day))
    charted = period.explain and (found.outcome != Outcome.PASS or (subject.charted and not volumes.column))
    summary = _summary(subject, period, found, limits)
    gist = re.sub(r"; the (limit|learned band) is [^;]*$", ".", summary)
    check = subject.check(
        KIND,
        day,
        found.outcome,
        summary,
        gist=gist if found.outcome.is_problem and gist != summary else "",
        value=json_number(found.figure),
        baseline=json_number(found.expected.usual),
        threshold=float(found.tolerance),
        unit="total" if limits.sum else "rows",
        brief=_brief(found),
        evidence=_evidence(volumes, day, found, limits) if period.explain else (),
        trend=_trend(volumes, day, limits) if charted else (),
    )
    return [subject.allowances.waived(check, period.on, found.change)]


def describe(pipeline: Pipeline) -> str:
    assert pipeline.volume
    tolerance, monthly = pipeline.volume.tolerance, Schedule(pipeline).monthly
    usual = "the median of the last four months" if monthly else "the median for the same weekday over 28 days"
    holidays = ", holidays apart" if any(pipeline.holidays or ()) and not monthly else ""
    if tolerance.learned:
        return f"within a band learned from the pipeline's own past{holidays}, or ±{percent(tolerance)} at first"
    return f"within ±{percent(tolerance)} of {usual}{holidays}"


def _summary(subject: Subject, period: Period, found: Weighed, limits: Volume) -> str:
    figure, expected, smallest, outcome = found
    usual, change, peers = expected.usual, found.change, subject.schedule.peers(period.day)
    text = f"A total {limits.sum} of {number(figure)}" if limits.sum else count(figure, "row")
    text += f" up to {period.cut:02}:00" if period.cut is not None else ""
    text += "" if expected.holiday is None else f" on {expected.holiday or 'a holiday'}"
    if usual is None:
        if outcome == Outcome.NOT_ASSESSED:
            before = subject.schedule.step(period.day, -1)
            if (previous := Volumes(subject, period.cut).figure(before)) is not None:
                text += f" ({number(previous)} {'the day before' if before == period.day - DAY else f'on {before}'})"
            return f"{text}; volume is not assessed until there are two earlier {peers}s to compare with."
        return f"{text}, where no recent day had under {number(smallest)}." if smallest else f"{text} arrived."
    against = f"the usual {_level(usual, limits)} for {'the turn of the month' if expected.peak else f'a {peers}'}"
    size = f"{percent(abs(change), found.tolerance, places=1)} " if change else ""
    text += f", {size}{'the same as' if figure == usual else 'above' if figure > usual else 'below'} {against}"
    if outcome == Outcome.STOP and _collapsed(figure, smallest) and (expected.holds(figure) or expected.unbounded):
        return f"{text}, and under a fifth of the smallest recent day's {number(smallest or 0)}."
    if expected.unbounded:
        return f"{text}." if outcome == Outcome.STOP else f"{text}; a holiday is expected to differ."
    band = _band(expected)
    band += " until a band is learned" if limits.tolerance.learned and not expected.learned_from else ""
    if outcome == Outcome.WATCH:
        return f"{text}, which is still within {'the learned band of ' if expected.learned_from else ''}{band}."
    if expected.learned_from:
        return f"{text}; the learned band is {band}."
    return f"{text}." if outcome == Outcome.PASS else f"{text}; the limit is {band}."


def _level(usual: Figure, limits: Volume) -> str:
    """A median of rows may end in a half, which should not look like money."""
    return number(usual) if limits.sum else number(usual).replace(".50", ".5")


def _band(expected: Expectation) -> str:
    below, above = expected.below, expected.above
    shares = f"±{percent(above)}" if below == above else f"{percent(-min(below, Fraction(100)))} to +{percent(above)}"
    return f"{shares} ({_range(expected)})" if expected.learned_from else shares


def _range(expected: Expectation) -> str:
    low, high = expected.bounds
    places = 1 if abs(high) >= 100 or Fraction(expected.usual or 0).denominator < 3 else 100
    low = max(low, Fraction(0)) if (expected.usual or 0) > 0 else low
    return f"{number(Fraction(ceil(low * places), places))} to {number(Fraction(floor(high * places), places))}"


def _brief(found: Weighed) -> str:
    figure, change, expected = number(found.figure), found.change, found.expected
    if found.outcome == Outcome.NOT_ASSESSED:
        return f"{figure}, no baseline yet"
    if found.outcome == Outcome.PASS or not change:
        return f"{figure} (band {_range(expected)})" if expected.learned_from else figure
    if found.outcome == Outcome.WATCH:
        return f"{figure}, {'high' if change > 0 else 'low'} {'on a holiday' if expected.unbounded else 'but in range'}"
    return f"{figure} ({percent(change, found.tolerance, places=0, signed=True)})"


def _evidence(volumes: Volumes, day: date, found: Weighed, limits: Volume) -> tuple[Fact, ...]:
    expected, baseline, facts = found.expected, found.expected.baseline, []
    subject = volumes.subject
    # While a fault lasts the baseline stands still, so only this shows a further change.
    if found.outcome.is_problem and subject.recorded_fault(before := subject.schedule.step(day, -1), KIND):
        previous = volumes.figure(before)
        facts += [] if previous is None else [Fact("The load before", f"{before} ({number(previous)})")]
    if baseline.used:
        facts.append(Fact("Baseline days", listed(f"{like} ({number(n)})" for like, n in baseline.used.items())))
    if baseline.left_out:
        facts.append(Fact("Left out", listed(f"{like} ({why})" for like, why in sorted(baseline.left_out.items()))))
    if expected.learned_from and baseline.median and not expected.unbounded:
        text = f"{_band(expected)}, learned from {count(expected.learned_from, 'day')}"
        if expected.usual != baseline.median and not expected.peak:
            text += (
                f"; recent weeks move the median of {_level(baseline.median, limits)} to {number(expected.usual or 0)}"
            )
        facts.append(Fact("Band in force", text))
    elif limits.tolerance.learned and baseline.median and not expected.unbounded:
        facts.append(Fact("Band in force", f"{_band(expected)}, until there are enough days to learn from"))
    if expected.precedents:
        changes = (
            f"{each} ({percent((n - 1) * 100, places=0, signed=True)})" for each, n in expected.precedents.items()
        )
        facts.append(Fact("In earlier months" if expected.peak else "In earlier years", listed(changes)))
    if found.outcome == Outcome.STOP:
        first = day
        while (record := subject.past.latest(first, lambda record: record.signature)) and (
            subject.recorded_fault(record.day, KIND)
        ):
            first = record.day
        first = min([first, *(like for like, why in baseline.left_out.items() if why == STOPPED and first == day)])
        if first < day:
            note = f"baselines:\n  - {{pipeline: {yaml_text(subject.name)}, from: {first}}}"
            facts.append(Fact("If this level is the new normal, add to the notes", note, code=True))
    return tuple(facts)


def _trend(volumes: Volumes, day: date, limits: Volume) -> tuple[Point, ...]:
    schedule = volumes.subject.schedule
    if schedule.monthly:
        days = [*reversed(list(itertools.islice(schedule.like_days(day), CHART_MONTHS))), day]
    else:
        days = [day - DAY * back for back in range(CHART_DAYS, -1, -1)]
    volumes.prepare([*days, *(days[0] - DAY * back for back in range(CHART_DAYS + 1))])
    points = []
    for shown in days:
        figure = volumes.held(day) if shown == day else volumes.figure(shown)
        expected = expect(volumes, shown, None, limits)
        if figure is not None and (shown == day or not expected.holds(figure)):  # only then are earlier months read
            expected = expect(volumes, shown, figure, limits)
        known = expected.usual is not None and not expected.unbounded
        points.append(Point(shown, json_number(figure), *(round(float(end), 2) for end in expected.bounds if known)))
    return tuple(points)
