"""Volume: the segment, the hours or the copied rows that account for the change."""

from collections.abc import Iterator, Sequence
from datetime import date
from fractions import Fraction

from reportgen.checks.baseline import Volumes
from reportgen.checks.groups import shown_parts
from reportgen.checks.subject import HIDDEN, Period, Subject
from reportgen.diagnose import times
from reportgen.diagnose.repeats import compared_columns
from reportgen.diagnose.shares import LEAST_EXPLAINED, Part, Shares, Totals
from reportgen.measure import segments
from reportgen.measure.columns import types
from reportgen.measure.metrics import RowCount
from reportgen.model import Cause, Check
from reportgen.sources.layout import fold
from reportgen.sources.rows import Rows
from reportgen.words import count, listed, number, percent, quoted

MOST_DAYS = 6
MISSING = ""  # stands for every missing value, since no segment's own value is empty
SCALE = 10_000  # `segments` counts in whole numbers
HOURS = [f"{hour:02}:00" for hour in range(24)]


def causes(subject: Subject, period: Period, check: Check) -> Iterator[Cause | str]:
    if not check.baseline or not check.value:
        return
    change = Change(subject, period, check.value, check.baseline)
    if copies := change.copies():
        yield copies
    if len(change.days) > 1:
        found = max([*change.hours(), *change.segments()], key=lambda each: round(each[0], 3), default=None)
        yield found[1] if found else "No segment or stretch of hours was found that accounts for the change."


class Change:
    def __init__(self, subject: Subject, period: Period, figure: float, usual: float) -> None:
        self.subject, self.probe, self.day, self.cut = subject, subject.probe, period.day, period.cut
        self.figure, self.usual = figure, usual
        volumes = Volumes(subject, period.cut)
        self.sum = volumes.column
        self.hide_amounts = bool(self.sum and subject.is_sensitive(self.sum))
        held = {day: n for day, n in volumes.baseline(self.day).used.items() if self.probe.row_count(day)}
        # A baseline day that was itself far off would pass its fault for ordinary scatter.
        typical = [day for day, n in held.items() if abs(float(n) - usual) < abs(figure - usual) * 0.6]
        self.days = sorted(typical if len(typical) > 1 else held)[-MOST_DAYS:]

    def copies(self) -> Cause | None:
        if self.sum or self.figure <= self.usual:
            return None
        found, rise = self._copies_on(self.day), self.figure - self.usual
        if found < LEAST_EXPLAINED * rise:
            return None
        # Rows with no identity of their own are often alike by chance.
        before = self._copies_on(self.days[-1]) if self.days else 0
        if before * 20 > found:
            return None
        text = f"Some rows were loaded twice: {count(found, 'row is an exact copy', 'rows are exact copies')} of others"
        text += f", and without them the day has {number(self.figure - found)}."
        return Cause(kind="copies", text=text, hypothesis=True, figures={"rows": found})

    def hours(self) -> Iterator[tuple[float, Cause]]:
        for column in times.event_columns(self.subject, self.probe, self.days[-1]):
            found = times.by_hour(self.probe, column, self.sum, [self.day, *self.days], self.cut, not self.hide_amounts)
            if len(found) <= len(self.days):
                continue
            today, *before = (_by_the_clock(found[day]) for day in (self.day, *self.days))
            if abs(sum(today.values()) - self.figure) > abs(self.figure - self.usual) / 10:
                continue  # too many rows have no time
            if part := self._shares(today, before).best_run(HOURS):
                start, end = HOURS.index(part.values[0]), HOURS.index(part.values[-1]) + 1
                where = f"{column} is from {start:02}:00 to {end:02}:00"
                yield part.strength, self._cause("hours", column, where, part, part.values)

    def segments(self) -> Iterator[tuple[float, Cause]]:
        unfit = {fold(name) for name in (self.subject.pipeline.day, self.sum) if isinstance(name, str)}
        columns = [name for name in types(self.probe, self.day) if fold(name) not in unfit]
        days: list[dict[str, Totals]] = []
        for day in (self.day, *self.days):
            days.append(self._by_value(day, [name for name in columns if fold(name) in self.probe.columns(day)]))
            columns = list(days[-1])
        for column in columns:
            if part := self._shares(days[0][column], [day[column] for day in days[1:]]).best_values():
                values = shown_parts(sorted(part.values), [self.subject.is_sensitive(column)] * len(part.values))
                where = listed((quoted(value) if value else "missing" for value in values), joiner="or")
                where = f"has {count(len(values), 'value')} {HIDDEN}" if HIDDEN in values else f"is {where}"
                yield part.strength, self._cause("segment", column, f"{column} {where}", part, values)

    def _shares(self, today: Totals, before: Sequence[Totals]) -> Shares:
        rows = self.probe.value(RowCount(), self.day, self.cut)
        summarised = self.sum and rows < 5 * len(today)  # a row for each value: chance says nothing of its size
        return Shares(today, before, self.usual, 0 if summarised else self.figure / rows)

    def _by_value(self, day: date, columns: Sequence[str]) -> dict[str, Totals]:
        def weight(rows: Rows) -> str:
            return f"{rows.number(self.sum)} * {SCALE}" if self.sum else str(SCALE)

        whole = float(Volumes(self.subject, self.cut).held(day))
        counted = segments.by_value(
            lambda: self.probe.rows([day], self.cut), columns, weight, lambda sql: f"coalesce(sum({sql}), 0)"
        )
        found: dict[str, Totals] = {}
        for column, values in counted.items():
            totals = {segment.value: segment.marked / SCALE for segment in values}
            unnamed = whole - sum(totals.values())
            found[column] = totals | ({MISSING: unnamed} if unnamed > abs(whole) * 1e-6 else {})
        return found

    def _copies_on(self, day: date) -> int:
        rows = self.probe.rows([day], self.cut)
        columns = ", ".join(f"CAST({rows.value(name)} AS VARCHAR)" for name in compared_columns(self.subject, day))
        sizes = f"SELECT count(*) AS size FROM day_rows GROUP BY {columns} HAVING count(*) > 1"
        return int(rows.query(f"SELECT coalesce(sum(size - 1), 0) FROM ({sizes}) AS sizes")[0][0])

    def _cause(self, kind: str, column: str, where: str, part: Part, values: tuple[str, ...]) -> Cause:
        share = "all" if part.explained > 0.995 else percent(Fraction(part.explained * 100), places=0)
        text = f"The rows where {where} account for {share} of the {'rise' if self.figure > self.usual else 'fall'}"
        figures: dict[str, float] = {"explained_percent": round(part.explained * 100, 1)}
        if not self.hide_amounts:
            names = ("found", "usual", "rest_found", "rest_usual")
            figures |= {name: round(getattr(part, name), 2 if self.sum else None) + 0 for name in names}
            found, usual, rest_found, rest_usual = (number(figures[name]) for name in names)
            text += f": {found} against a usual {usual}. The rest come to {rest_found} against a usual {rest_usual}"
        return Cause(kind=kind, text=f"{text}.", column=column, values=values, figures=figures)


def _by_the_clock(hours: times.Hours) -> Totals:
    totals = dict.fromkeys(HOURS, 0.0)
    for hour, amount in hours.items():
        totals[HOURS[hour % 24]] += float(amount)
    return totals
