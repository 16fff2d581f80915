"""Reconciliation: a day's total against the system of record's."""

import itertools
from collections.abc import Sequence
from datetime import date
from fractions import Fraction

from msgspec.structs import replace

from reportgen.checks.subject import Period, Subject
from reportgen.config.checks import Reconciliation
from reportgen.config.settings import Pipeline
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Metric, RowCount, Total
from reportgen.measure.pairs import Side
from reportgen.measure.probe import Probe
from reportgen.model import Check, Fact, Outcome, Point
from reportgen.schedule import DAY
from reportgen.sources.engine import OutOfTime
from reportgen.words import count, listed, number, percent, rounded

KIND = "reconciliation"
LONGEST_DRIFT = 28


def gap(ours: Fraction, theirs: Fraction) -> Fraction | None:
    """In percent. None against zero, where only an amount can be given."""
    return (ours - theirs) * 100 / abs(theirs) if theirs else None if ours else Fraction(0)


def grade(found: Fraction | None, limits: Reconciliation) -> Outcome:
    if found is None or abs(found) > max(limits.tolerance, limits.stop_at):
        return Outcome.STOP
    return Outcome.WARN if abs(found) > limits.tolerance else Outcome.PASS


class Sides:
    """Our figure and the ledger's, for any day."""

    def __init__(self, subject: Subject, period: Period) -> None:
        assert subject.pipeline.reconciliation
        self.subject = subject
        self.settings = subject.pipeline.reconciliation
        ledger = self.settings.against
        table = subject.other_table(ledger.source, ledger.day)
        self.dated = ledger.day is not None
        self.ledger = Probe(table, hour_column=table.day_column) if self.dated else Probe(None, (period.day, table))
        self.day, self.cut = period.day, period.cut
        timed = self.ledger.census(period.day - DAY * 8).timed
        if not self.dated:
            self.cut = None
        elif self.cut is not None and not timed and not period.at_gate:  # it has no figure for part of a day
            self.day, self.cut = period.day - DAY, None
        elif not timed:
            self.cut = None
        self.our_metric, self._their_metric = _metric(self.settings.sum), _metric(ledger.sum)
        key, by = self.settings.key, self.settings.by
        self.our_side = Side(subject.probe, self.settings.sum, key, by)
        self.their_side = Side(self.ledger, ledger.sum, ledger.key or key, ledger.by or by)

    @property
    def remote(self) -> bool:
        return bool(self.subject.pipeline.source.connection or self.settings.against.source.connection)

    def within(self, ours: Fraction, theirs: Fraction) -> bool:
        return grade(gap(ours, theirs), self.settings) == Outcome.PASS

    def ours(self, day: date) -> Fraction:
        return Fraction(self.subject.probe.value(self.our_metric, day, self.cut) or 0)

    def theirs(self, day: date) -> Fraction:
        if failure := self.ledger.census(day).unreadable.get(day):
            raise failure
        figure = self.ledger.value(self._their_metric, day, self.cut) if self.ledger.row_count(day) else None
        if figure is None:
            raise CannotCheck(f"{self.settings.against.source.name} has no figure for {day}")
        return Fraction(figure)

    def their_figures(self, days: Sequence[date]) -> dict[date, Fraction]:
        """Of those days that have one."""
        self.ledger.measure([self._their_metric], days, self.cut)
        figures = {}
        for day in days:
            try:
                figures[day] = self.theirs(day)
            except OutOfTime:
                raise
            except CannotCheck:
                continue
        return figures

    def earlier_gaps(self, sign: bool) -> dict[date, Fraction]:
        """Back to the day on which the gap last had the other sign, or none; nearest first."""
        gaps: dict[date, Fraction] = {}
        held = filter(self.subject.probe.row_count, self.subject.days_before(self.day))
        for size in (3, LONGEST_DRIFT - 3):  # most runs are short, and each day is a scan
            days = list(itertools.islice(held, size))
            theirs = self.their_figures(days)
            self.subject.probe.measure([self.our_metric], theirs, self.cut)
            for day in days:
                try:
                    found = gap(self.ours(day), theirs[day]) if day in theirs else None
                except CannotCheck:
                    found = None
                if not found or (found > 0) != sign:
                    return gaps
                gaps[day] = found
        return gaps


def metrics(subject: Subject, period: Period) -> list[Metric[object]]:
    assert subject.pipeline.reconciliation
    return [_metric(subject.pipeline.reconciliation.sum)]


def judge(subject: Subject, period: Period) -> list[Check]:
    sides = Sides(subject, period)
    limits, day = sides.settings, sides.day
    if period.at_gate and period.cut is not None and sides.dated and sides.cut is None:
        summary = "The system of record has whole days only, and this day is not over."
        return [subject.check(KIND, day, Outcome.NOT_ASSESSED, summary, brief="day not over")]
    if day != period.day and not subject.probe.row_count(day):
        return [
            subject.check(KIND, day, Outcome.NOT_ASSESSED, "There is no whole day to compare.", brief="no whole day")
        ]
    if not sides.dated and not period.at_gate and day < subject.schedule.expected(subject.as_of):
        return [subject.allowances.waived(_as_recorded(subject, day), period.on)]
    ours, theirs = sides.ours(day), sides.theirs(day)
    found = gap(ours, theirs)
    outcome, marks = grade(found, limits), (limits.tolerance, limits.stop_at)
    what = f"Total {limits.sum}" if limits.sum else "The count of rows"
    what += f" for {day}" if day != period.day else ""
    near = (round(ours, 4), round(theirs, 4))  # a ledger that was written from floats ends in noise
    figures = " against ".join(map(number, near if near[0] != near[1] else (ours, theirs)))
    if found is None:
        summary, brief = f"{what} is {figures} in the system of record", f"{number(ours)} against 0"
    elif found:
        summary = f"{what} is {percent(abs(found), *marks)} {'above' if found > 0 else 'below'} the system of record"
        summary, brief = f"{summary} ({figures})", percent(found, *marks, signed=True)
    else:
        summary, brief = f"{what} matches the system of record, at {number(ours)}", "matches"
    gist = f"{summary}."
    evidence: tuple[Fact, ...] = ()
    trend: tuple[Point, ...] = ()
    if found and outcome != Outcome.PASS:
        summary += f"; the limit is ±{percent(limits.tolerance)}"
        run = dict(sorted(sides.earlier_gaps(found > 0).items())) if period.explain and sides.dated else {}
        if run := run and run | {day: found}:
            sizes = [abs(each) for each in run.values()]
            course = "widening" if sizes[-1] > sizes[-2] else "narrowing" if sizes[-1] < sizes[-2] else "steady"
            shown = ", ".join(percent(size, *marks) for size in sizes[-7:])
            summary += f". It has been on that side for {count(len(run), 'day')} running and is {course}: {shown}"
            recent = list(run.items())[-7:]
            evidence = (Fact("Drift", listed(f"{each} ({percent(n, *marks, signed=True)})" for each, n in recent)),)
            band = float(limits.tolerance)
            trend = tuple(Point(each, float(rounded(n)), -band, band) for each, n in run.items())
    check = subject.check(
        KIND,
        day,
        outcome,
        f"{summary}.",
        value=None if found is None else float(rounded(found, *marks)),
        threshold=float(limits.tolerance),
        unit="percent",
        gist=gist if outcome != Outcome.PASS else "",
        brief=brief,
        evidence=evidence,
        trend=trend,
    )
    if limits.by:
        check, found = _by_group(sides, check, found)
    if sides.dated and (undated := sides.ledger.census(day).undated):
        left_out = f"{count(undated, 'row')} of {limits.against.source.name}"
        summary = f"{check.summary} It leaves out {left_out} with no readable day."
        check = replace(check, summary=summary, outcome=Outcome.worst([check.outcome, Outcome.WATCH]))
    return [subject.allowances.waived(check, period.on, found)]


def _as_recorded(subject: Subject, day: date) -> Check:
    """A ledger with no `day` holds only the latest figure, so an earlier day keeps the outcome that it had."""
    record = subject.past.get(day)
    if not record or not record.signature or record.rows != subject.probe.row_count(day):
        return subject.check(
            KIND, day, Outcome.NOT_ASSESSED, "The system of record holds only its latest figure.", brief="no figure"
        )
    if fault := subject.recorded_fault(day, KIND):
        return subject.check(
            KIND, day, fault, "It differed from the system of record on its own day.", brief="differed"
        )
    if record.partial:
        return subject.failure(KIND, day, CannotCheck("the system of record holds only its latest figure"))
    return subject.check(KIND, day, Outcome.PASS, "It agreed with the system of record on its own day.", brief="agreed")


def _by_group(sides: Sides, check: Check, found: Fraction | None) -> tuple[Check, Fraction | None]:
    """Also gives the size that a waiver's `up_to` bounds, which errors that cancel must not shrink."""
    from reportgen.checks import groups

    subject, limits, both = sides.subject, sides.settings, (sides.our_side, sides.their_side)
    try:
        parts = groups.compare(subject, *both, sides.day, sides.cut, limits.tolerance)
    except CannotCheck as error:
        failed = subject.failure(KIND, sides.day, error)
        if check.outcome != Outcome.STOP:
            return failed, None
        return replace(check, evidence=(Fact("Groups", failed.summary), *check.evidence)), None
    by, summary = listed(limits.by), check.summary
    if not parts.off:
        return replace(check, summary=f"{summary} Each {by} is within the limit."), found
    off = f"{number(len(parts.off))} of {count(parts.compared, 'group')}"
    agrees, worst = check.outcome == Outcome.PASS, Outcome.worst([check.outcome, parts.grade(limits)])
    if worst != check.outcome:
        summary = f"{summary[:-1]}, but by" if agrees else f"{summary} By"
        summary += f" {by}, {off} {'is' if len(parts.off) == 1 else 'are'} off by more than "
        summary += percent(limits.tolerance)
        together = parts.gross and percent(parts.gross, limits.tolerance, limits.stop_at)
        summary += f"; the groups' gaps add up to {together} of the total." if together else "."
        check = replace(check, outcome=worst, summary=summary, gist="", brief=f"{off} off")
    cause = groups.cause(parts, limits.by, agrees, groups.hides_amounts(subject, *both))
    size = None if found is None or parts.gross is None else max(abs(found), parts.gross)
    return replace(check, causes=(cause,), evidence=(cause.fact, *check.evidence)), size


def describe(pipeline: Pipeline) -> str:
    limits = pipeline.reconciliation
    assert limits
    stop = percent(max(limits.tolerance, limits.stop_at))
    each = f", in total and for each {listed(limits.by)}" if limits.by else ""
    return f"within ±{percent(limits.tolerance)} of the system of record{each}, and a stop beyond ±{stop}"


def _metric(column: str | None) -> Metric[Fraction | int | None]:
    return Total(column) if column else RowCount()
