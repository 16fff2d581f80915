"""Volume: a day's rows, or a total, against the usual for its weekday."""

from datetime import date
from fractions import Fraction

from reportgen.checks.baseline import STOPPED, Baseline, Figure, Volumes
from reportgen.checks.subject import Period, Subject
from reportgen.config.checks import Volume
from reportgen.config.settings import Pipeline
from reportgen.measure.metrics import Metric, Total
from reportgen.model import Check, Fact, Outcome, Point
from reportgen.schedule import DAY
from reportgen.words import count, json_number, listed, number, percent, yaml_text

KIND = "volume"
CHART_DAYS = 28


def grade(figure: Figure, empty: bool, usual: Figure | None, smallest: Figure | None, limits: Volume) -> Outcome:
    """`smallest` is the least of the previous seven days."""
    if empty:
        return Outcome.STOP
    if usual is not None and abs(Fraction(figure - usual)) < limits.min_change:
        return Outcome.PASS
    if smallest is not None and smallest > 0 and figure * 5 < smallest:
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


def judge(subject: Subject, period: Period) -> list[Check]:
    limits, day = subject.pipeline.volume, period.day
    assert limits
    volumes = Volumes(subject, period.cut)
    baseline, figure = volumes.baseline(day), volumes.held(day)
    usual = baseline.median
    smallest = None if subject.pipeline.hourly else volumes.smallest_recent(day)
    # Some hours are always quiet, so an empty part of a day is a fault only against a baseline.
    empty = not subject.probe.row_count(day) or (period.cut is not None and not figure and (usual or 0) >= 5)
    outcome = grade(figure, empty, usual, smallest, limits)
    change = (figure - usual) * 100 / abs(Fraction(usual)) if usual else None
    charted = period.explain and (outcome != Outcome.PASS or (subject.charted and not volumes.column))
    check = subject.check(
        KIND,
        day,
        outcome,
        _summary(period, figure, usual, smallest, change, outcome, limits),
        value=json_number(figure),
        baseline=json_number(usual),
        threshold=float(limits.tolerance),
        unit="total" if limits.sum else "rows",
        brief=_brief(figure, change, outcome, limits),
        evidence=_evidence(subject, day, baseline, outcome) if period.explain else (),
        trend=_trend(volumes, day, limits) if charted else (),
    )
    return [subject.allowances.waived(check, period.on, change)]


def describe(pipeline: Pipeline) -> str:
    assert pipeline.volume
    return f"within ±{percent(pipeline.volume.tolerance)} of the median for the same weekday over 28 days"


def _summary(
    period: Period,
    figure: Figure,
    usual: Figure | None,
    smallest: Figure | None,
    change: Fraction | None,
    outcome: Outcome,
    limits: Volume,
) -> str:
    found = f"A total {limits.sum} of {number(figure)}" if limits.sum else count(figure, "row")
    found += f" up to {period.cut:02}:00" if period.cut is not None else ""
    if usual is None:
        if outcome == Outcome.NOT_ASSESSED:
            return f"{found}; volume is not assessed until there are two earlier {period.day:%A}s to compare with."
        return f"{found}, where no recent day had under {number(smallest)}." if smallest else f"{found} arrived."
    against = f"the usual {number(usual)} for a {period.day:%A}"
    if figure == usual:
        return f"{found}, the same as {against}."
    size = f"{percent(abs(change), limits.tolerance, places=1)} " if change else ""
    found += f", {size}{'above' if figure > usual else 'below'} {against}"
    tolerance = f"±{percent(limits.tolerance)}"
    if outcome == Outcome.WATCH:
        return f"{found}, which is still within {tolerance}."
    if outcome == Outcome.STOP and smallest and change and abs(change) <= limits.tolerance:
        return f"{found}, and under a fifth of the smallest recent day's {number(smallest)}."
    return f"{found}." if outcome == Outcome.PASS else f"{found}; the limit is {tolerance}."


def _brief(figure: Figure, change: Fraction | None, outcome: Outcome, limits: Volume) -> str:
    if outcome == Outcome.NOT_ASSESSED:
        return f"{number(figure)}, no baseline yet"
    if outcome == Outcome.PASS or not change:
        return number(figure)
    if outcome == Outcome.WATCH:
        return f"{number(figure)}, {'high' if change > 0 else 'low'} but in range"
    return f"{number(figure)} ({percent(change, limits.tolerance, places=0, signed=True)})"


def _evidence(subject: Subject, day: date, baseline: Baseline, outcome: Outcome) -> tuple[Fact, ...]:
    facts = []
    if baseline.used:
        facts.append(Fact("Baseline days", listed(f"{like} ({number(n)})" for like, n in baseline.used.items())))
    if baseline.left_out:
        facts.append(Fact("Left out", listed(f"{like} ({why})" for like, why in sorted(baseline.left_out.items()))))
    if outcome == Outcome.STOP:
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
    volumes.prepare(day - DAY * back for back in range(2 * CHART_DAYS + 1))
    points = []
    for shown in (day - DAY * back for back in range(CHART_DAYS, -1, -1)):
        figure = volumes.held(day) if shown == day else volumes.figure(shown)
        usual = volumes.baseline(shown).median
        room = abs(float(usual or 0)) * float(limits.tolerance) / 100
        band = (None, None) if usual is None else (round(usual - room, 2), round(usual + room, 2))
        points.append(Point(shown, json_number(figure), *band))
    return tuple(points)
