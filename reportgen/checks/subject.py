"""One pipeline as the checks see it: its settings, its data, its past and its notes."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from reportgen.checks.allowances import Allowances
from reportgen.config.settings import Pipeline
from reportgen.config.source import Day, Source
from reportgen.errors import ReportgenError
from reportgen.measure.probe import Probe
from reportgen.model import Check, Outcome
from reportgen.schedule import DAY, Schedule
from reportgen.sources.layout import fold
from reportgen.sources.table import Table
from reportgen.state.past import Past, fault_key
from reportgen.words import quoted, sentence

HIDDEN = "(hidden)"


class Period(NamedTuple):
    """The rows being judged."""

    day: date
    on: date  # the date of the run that judges them, for waivers
    cut: int | None = None  # an hourly pipeline's day so far: the hours before this one
    explain: bool = True  # whether a reader will see the result, so that evidence is worth gathering
    at_gate: bool = False

    @property
    def row_cut(self) -> int | None:
        """For checks of single rows. The gate lets none through unseen, whatever its hour."""
        return None if self.at_gate else self.cut


@dataclass(frozen=True)
class Subject:
    name: str
    pipeline: Pipeline
    as_of: datetime
    schedule: Schedule
    probe: Probe
    past: Past
    allowances: Allowances
    other_table: Callable[[Source, Day], Table]  # opens a ledger or a reference, once
    charted: bool = False  # whether a check that passes gets a chart too

    def check(self, kind: str, day: date | None, outcome: Outcome, summary: str, **fields: Any) -> Check:
        name = ".".join(filter(None, [self.name, kind, fields.get("column")]))
        return Check(id=fields.pop("id", name), kind=kind, day=day, outcome=outcome, summary=summary, **fields)

    def failure(self, kind: str, day: date | None, error: ReportgenError, column: str | None = None) -> Check:
        return failure(self.name, self.pipeline, kind, day, error, column)

    def is_sensitive(self, column: str) -> bool:
        return fold(column) in self._hidden_columns

    @property
    def own_sensitive(self) -> list[str]:
        """Less those that are the ledger's names."""
        ledger = self.pipeline.reconciliation.against if self.pipeline.reconciliation else None
        theirs = {fold(name) for name in (*ledger.key, *ledger.by, ledger.sum or "")} if ledger else set()
        return [name for name in self.pipeline.sensitive if fold(name) not in theirs]

    @cached_property
    def _hidden_columns(self) -> set[str]:
        """A sensitive column may be renamed or misspelt, so any that is never seen beside it could be it."""
        hidden = set(map(fold, self.pipeline.sensitive))
        if names := self.own_sensitive:
            days = [*self.probe.census(self.as_of.date()).rows, *([self.probe.batch[0]] if self.probe.batch else [])]
            layouts = [self.probe.columns(day).keys() for day in days]
            for name in map(fold, names):
                beside = set[str]().union(*(layout for layout in layouts if name in layout))
                hidden |= set[str]().union(*layouts) - beside
        return hidden

    def looks_headerless(self, day: date) -> bool:
        """Whether the day's column names may be a row of data, and so hold a sensitive value."""
        if not self.pipeline.sensitive or not (columns := self.probe.columns(day)):
            return False
        known = set(map(fold, self.pipeline.sensitive))
        for earlier in itertools.islice(self.days_before(day), 1):
            record = self.past.get(earlier)
            known |= set(self.probe.columns(earlier) or map(fold, record.missing if record else ()))
            return known.isdisjoint(columns)
        return False

    def shown(self, column: str, value: object) -> str:
        """A value from the data, fit for a report."""
        stamps = self.pipeline.freshness.column if self.pipeline.freshness else None
        # These are quoted only when they hold no date, and so may hold another column's value.
        strayed = self.pipeline.sensitive and column in (self.pipeline.day, stamps)
        return HIDDEN if strayed or self.is_sensitive(column) else quoted(value)

    def rows_on(self, day: date) -> int:
        """From the source where it holds the day, and else from history."""
        return self.probe.row_count(day) or (record.rows if (record := self.past.get(day)) else 0)

    def days_before(self, day: date) -> Iterator[date]:
        """The earlier days with rows that may serve as this one's baseline, nearest first."""
        start, table = self.allowances.start(day), self.probe.table
        while True:
            if self.rows_on(day - DAY):
                day -= DAY
            else:
                held, recorded = table and table.latest_before(day), self.past.latest(day)
                day = max(held or date.min, recorded.day if recorded else date.min)
            if day < start or day == date.min:
                return
            if day not in self.allowances.excluded and self.rows_on(day):
                yield day

    def recorded_fault(self, day: date, kind: str, column: str | None = None) -> Outcome | None:
        """The warn or stop that history holds for a day, unless a `from` note has since voided it."""
        record = self.past.get(day)
        if record and record.faults and (record.baseline_from or date.min) == self.allowances.start(day):
            return record.faults.get(fault_key(kind, column))
        return None


def failure(
    name: str, pipeline: Pipeline, kind: str, day: date | None, error: ReportgenError, column: str | None = None
) -> Check:
    """The `error` outcome. A message may quote the data, so it loses its quotations where they could be sensitive."""
    reason = str(error)
    if pipeline.sensitive:
        named = "".join(re.findall(r"^[^“'\"]*there is no column “[^”]*”", reason))  # the config's own word
        reason = named + re.sub(r"(?s)“.*”|(?<!\w)['\"].*['\"]", HIDDEN, reason[len(named) :])
    return Check(
        id=".".join(filter(None, [name, kind, column])),
        kind=kind,
        column=column,
        day=day,
        outcome=Outcome.ERROR,
        summary=sentence(f"Could not be checked: {reason}"),
        brief="could not run",
    )
