"""The report: report.json, and all that a template or a channel reads."""

import datetime as dt
from enum import StrEnum

import msgspec

from reportgen.model.cards import ScoreAlert, Scores
from reportgen.model.check import Check, Fact
from reportgen.model.grades import Outcome, Reliance, Status


class Cell(msgspec.Struct, frozen=True):
    """One cell in the table of checks. It has no outcome where the check is off or undeclared."""

    kind: str
    outcome: Outcome | None
    text: str


class Stop(msgspec.Struct, frozen=True, kw_only=True):
    """A batch that the gate stopped, or that someone published over its objection."""

    time: dt.datetime
    day: dt.date
    overridden: bool
    facts: tuple[Fact, ...]  # time, trigger, check, action taken


class Absence(msgspec.Struct, frozen=True):
    """Why the expected data has not arrived, where a scheduler or dbt tells."""

    cause: str  # "did not run", "ran and crashed", "refused its input", "skipped by dbt"
    text: str  # a clause: "its job started at 02:00 and crashed"
    undated: bool = False  # readers see earlier data, of a date that nothing records


class Incident(msgspec.Struct, frozen=True, kw_only=True):
    cause: str = ""
    fix: str = ""
    text: str = ""  # Markdown


class Section(msgspec.Struct, frozen=True, kw_only=True):
    """The account of a pipeline that needs one. Its evidence is the pipeline's `findings`."""

    title: str  # follows the pipeline's name: "failed closed, as designed"
    opening: str
    facts: tuple[Fact, ...] = ()
    stops: tuple[Stop, ...] = ()
    incidents: tuple[Incident, ...] = ()


class PipelineReport(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    domain: str
    status: Status
    reliance: Reliance
    origin: str | None = None  # the upstream pipeline whose worse reliance this one takes
    follows: str | None = None  # the upstream pipeline whose incident explains all that is amiss with this one
    expected_day: dt.date | None = None
    data_as_of: dt.date | None = None
    arrived_at: dt.datetime | None = None
    absence: Absence | None = None
    hourly: bool = False
    runs: int = 0
    since: dt.date | None = None  # the first report of the present run of problems
    checks: tuple[Check, ...] = ()
    cells: tuple[Cell, ...] = ()  # one for each of `Report.check_kinds`
    section: Section | None = None

    @property
    def arrived(self) -> bool:
        return self.status not in (Status.STALE, Status.FAILED_CLOSED)

    @property
    def routine(self) -> bool:
        """Whether there is nothing at all to tell."""
        return (
            self.reliance == Reliance.RELIABLE
            and not self.section
            and all(c.outcome == Outcome.PASS for c in self.checks)
        )

    @property
    def volume(self) -> Check | None:
        return next((check for check in self.checks if check.kind == "volume"), None)

    @property
    def told(self) -> list[Check]:
        """The findings that its section sets out. A stop already says why the day has not arrived."""
        stopped = self.status == Status.FAILED_CLOSED and self.section and self.section.stops
        return [check for check in self.findings if not (stopped and check.kind == "freshness")]

    @property
    def problems(self) -> list[Check]:
        return [check for check in self.findings if check.outcome.is_problem]

    @property
    def findings(self) -> list[Check]:
        """The checks that a reader should see in full, worst first."""
        shown = [check for check in self.checks if check.outcome.rank >= Outcome.WATCH.rank]
        once = {check.summary: check for check in reversed(shown)}  # an unreadable source fails every check alike
        return sorted((check for check in shown if once[check.summary] is check), key=lambda c: -c.found.rank)


class DomainReport(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    reliance: Reliance
    label: str  # the reliance in plain words: "Yesterday's data", "Do not rely"
    affected: str  # empty when there is nothing to say
    unaffected: str = ""
    owner: str | None = None
    affects: tuple[str, ...] = ()
    links: tuple[Fact, ...] = ()  # something that it affects, and its address
    pipelines: tuple[str, ...] = ()
    data_as_of: dt.date | None = None  # the oldest among its pipelines


class ChangeKind(StrEnum):
    NEW = "new"
    CONTINUING = "continuing"
    RESOLVED = "resolved"


class Change(msgspec.Struct, frozen=True, kw_only=True):
    pipeline: str
    kind: ChangeKind
    label: str  # "New", "Continuing (day 3)", "Resolved"
    days: int
    text: str


class Dispute(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    owner: str
    opened: dt.date
    age_days: int
    domains: tuple[str, ...] = ()
    text: str = ""  # Markdown


class Action(msgspec.Struct, frozen=True, kw_only=True):
    action: str
    owner: str | None  # None for a problem that nobody has taken on
    due: dt.date | None = None
    pipeline: str | None = None
    overdue: bool = False


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    headline: str  # the one-sentence verdict
    reliance: Reliance
    counts: dict[Status, int]
    overall: str  # "1 failed closed · 1 degraded · 7 clean"
    runs: int
    runs_detail: str  # "8 daily, 9 hourly"


class Report(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = "reportgen.report.v1"
    title: str
    date: dt.date
    as_of: dt.datetime
    timezone: str
    reported_to: tuple[str, ...] = ()
    summary: Summary
    domains: tuple[DomainReport, ...]  # worst first
    pipelines: tuple[PipelineReport, ...]  # in the config's order
    check_kinds: tuple[str, ...]  # the columns of the table of checks
    thresholds: tuple[Fact, ...] = ()
    remarks: tuple[Fact, ...] = ()  # worth knowing, but no problem: future-dated rows, an expired waiver
    previous_date: dt.date | None = None  # None on the first report
    changes: tuple[Change, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    actions: tuple[Action, ...] = ()
    scores: Scores | None = None  # None where scoring is off
    alerts: tuple[ScoreAlert, ...] = ()
    faults: tuple[str, ...] = ()  # what went wrong with the run itself, such as an unreadable receipt

    @property
    def sections(self) -> list[PipelineReport]:
        """The pipelines that have a section: the gate's stops, then the rest worst first."""
        told = [pipeline for pipeline in self.pipelines if pipeline.section]
        return sorted(told, key=lambda p: (p.status != Status.FAILED_CLOSED, -p.reliance.rank, p.origin is not None))

    @property
    def charted(self) -> bool:
        """Whether pipelines that passed have charts too."""
        return any(p.volume and p.volume.trend and p.volume.outcome == Outcome.PASS for p in self.pipelines)

    @property
    def complete(self) -> bool:
        """Whether everything could be checked."""
        return not self.faults and all(c.outcome != Outcome.ERROR for p in self.pipelines for c in p.checks)
