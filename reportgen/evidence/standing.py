"""One pipeline in the daily run, as another tool's word about it is weighed."""

from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any

from msgspec.structs import replace as replace_field

from reportgen.checks.allowances import Allowances
from reportgen.checks.freshness import KIND as FRESHNESS
from reportgen.config.notes import Notes
from reportgen.config.settings import Pipeline
from reportgen.model import Absence, Check, Fact, Outcome, PipelineReport
from reportgen.schedule import DAY, Schedule
from reportgen.verdict import Assessment
from reportgen.words import clock, sentence

LONGEST_MESSAGE = 600


@dataclass
class Standing:
    """`found` is replaced as each tool has its say."""

    name: str
    pipeline: Pipeline
    as_of: datetime
    notes: Notes
    before: PipelineReport | None  # in the previous report
    found: Assessment
    built: bool = False  # dbt vouches that it is up to date

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.pipeline)

    @cached_property
    def run_began(self) -> datetime:
        """The start of the day on which the latest run was due."""
        return datetime.combine(self.schedule.run_date(self.schedule.expected(self.as_of)), time(), self.as_of.tzinfo)

    def oldest_proof(self, max_age: timedelta | None) -> float:
        return self.as_of.timestamp() - max_age.total_seconds() if max_age else self.run_began.timestamp()

    @property
    def shows_its_age(self) -> bool:
        """A database file is written for any of its tables, so its time says nothing of one of them."""
        freshness = self.pipeline.freshness
        return not self.pipeline.snapshot or bool(freshness and (freshness.column or not self.pipeline.source.table))

    @property
    def readable(self) -> bool:
        return self.found.data_as_of is not None or not self.found.arrived or bool(self.found.records)

    @property
    def landed(self) -> bool:
        """Whether the data itself, or dbt's building of it, shows that it has arrived."""
        held, wanted = self.found.data_as_of, self.found.expected_day
        current = bool(held and (held >= wanted or self.pipeline.hourly))
        return (self.shows_its_age or self.built) and self.found.arrived and current

    def clock(self, moment: datetime) -> str:
        return clock(moment.astimezone(self.as_of.tzinfo), self.as_of.date())

    def quoting(self, label: str, message: str | None) -> tuple[Fact, ...]:
        """Another tool's message may quote any value, so a pipeline with sensitive columns shows none."""
        text = " ".join((message or "").split())
        shown = text if len(text) <= LONGEST_MESSAGE else f"{text[:LONGEST_MESSAGE]}…"
        return (Fact(label, shown),) if text and not self.pipeline.sensitive else ()

    def add(self, kind: str, outcome: Outcome, summary: str, brief: str, part: str = "", **fields: Any) -> None:
        check = Check(
            id=".".join(filter(None, [self.name, kind, part])),
            kind=kind,
            day=self.found.data_as_of or self.found.expected_day,
            outcome=outcome,
            summary=sentence(summary),
            brief=brief,
            **fields,
        )
        if outcome.is_problem and not check.waiver:
            check = Allowances(self.notes, self.name).waived(check, self.as_of.date())
        self.update(checks=(*self.found.checks, check))

    def update(self, **changes: Any) -> None:
        self.found = replace(self.found, **changes)

    def unproven(self) -> None:
        """A snapshot that does not show its age is no newer than the previous report knew it to be."""
        if not (self.shows_its_age or self.built) and self.found.arrived:
            self.update(data_as_of=self.before and self.before.data_as_of, records=(), runs=0)

    def withhold(self, cause: str, text: str, *, refused: bool = False, newest: datetime | None = None) -> None:
        """The expected data has not arrived, and this is why. `newest` is the time of the data that is there."""
        has_rows = self.found.arrived and self.readable
        was_late = not self.found.arrived
        self.unproven()
        if newest and has_rows and not self.shows_its_age:
            self.update(data_as_of=newest.date())
        found, held = self.found, self.found.data_as_of
        own = next((check for check in found.checks if check.kind == FRESHNESS), None)
        why = sentence(text[0].upper() + text[1:])
        if own and was_late:
            late = replace_field(own, summary=own.summary if found.absence else f"{own.summary} {why}", brief=cause)
        else:
            late = Check(
                id=f"{self.name}.{FRESHNESS}",
                kind=FRESHNESS,
                day=found.expected_day,
                outcome=Outcome.WARN,
                summary=f"The data for {found.expected_day} has not arrived. {why}",
                brief=cause,
            )
        others = [check for check in found.checks if check is not own]
        if not was_late and not self.shows_its_age:  # they were of the old data, though judged as today's
            others = [replace_field(check, day=held or found.expected_day - DAY) for check in others]
        undated = found.absence.undated if found.absence else has_rows and held is None
        self.update(
            checks=(late, *others),
            arrived=False,
            arrived_at=found.arrived_at if was_late else newest,
            behind=found.behind if was_late or not held else self.schedule.days_behind(held, found.expected_day),
            refused=refused or found.refused,
            absence=Absence(cause, text, undated),
        )
