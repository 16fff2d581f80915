"""Decides which pages to open and which to resolve: one for each problem. A pager only carries them."""

import datetime as dt
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

from reportgen.config.delivery import Entry
from reportgen.deliver.channel import E
from reportgen.deliver.ledger import Incident, digest, overtaken
from reportgen.deliver.line import Line
from reportgen.deliver.outline import one_line
from reportgen.model import Outcome, PipelineReport, Reliance, Report, Status
from reportgen.state.receipts import Receipt
from reportgen.words import count, listed

MOST_INCIDENTS = 10  # past this, the rest share one
OVERFLOW = ""  # in place of a pipeline's name


@dataclass(frozen=True)
class Event:
    pipeline: str
    key: str
    opens: Incident | None = None  # None resolves
    summary: str = ""
    source: str = ""
    domain: str = ""
    wrong: bool = False  # wrong figures are in front of readers
    details: Mapping[str, object] = field(default_factory=dict)
    link: str | None = None


class Pager(ABC, Generic[E]):
    service: str

    def __init__(self, entry: E) -> None:
        self.entry = entry

    @abstractmethod
    def draft(self, event: Event) -> bytes:
        """What would go out, less the secret."""

    @abstractmethod
    def send(self, draft: bytes, line: Line) -> None:
        """Raises Failed."""


def of_decision(receipt: Receipt, title: str, domain: str, opened: Mapping[str, Incident]) -> list[Event]:
    name, known = receipt.pipeline, opened.get(receipt.pipeline)
    if receipt.decision != "stopped":
        mended = receipt.decision == "published" and known and known.stopped_day == receipt.day and not known.reported
        return [Event(name, known.key)] if known and mended else []
    mark = digest([receipt.day, receipt.sha256])
    if known and known.mark == mark:
        return []
    key, findings = known.key if known else _key(title, name), [check.summary for check in receipt.objections]
    opens = Incident(
        key=key,
        mark=mark,
        paged_at=dt.datetime.now(dt.UTC),
        as_of=receipt.time,
        stopped_day=receipt.day,
        reported=bool(known and known.reported),
    )
    summary = f"{name}: the gate stopped the batch for {receipt.day}. {' '.join(findings[:1])}"
    details = {"findings": _few(findings), "action_taken": "Nothing was published.", "receipt": receipt.id}
    return [Event(name, key, opens, summary, title, domain, details=details)]


def of_report(report: Report, entry: Entry, link: str | None, opened: Mapping[str, Incident]) -> list[Event]:
    """The worst first, and what is resolved last."""
    by_name = {pipeline.name: pipeline for pipeline in report.pipelines}
    problems = _problems(by_name, Reliance(entry.reliance))
    fresh = [name for name in problems if name not in opened]
    rest = fresh[max(0, MOST_INCIDENTS - (len(problems) - len(fresh))) :]
    if len(rest) < 2 and OVERFLOW not in opened:
        rest = []
    groups = {name: problems[name] for name in problems if name not in set(rest)}
    if rest:
        groups[OVERFLOW] = [pipeline for name in rest for pipeline in problems[name]]
    events = []
    for name, group in groups.items():
        known, worst = opened.get(name), Reliance.worst(pipeline.reliance for pipeline in group)
        if known and known.stopped_day and _only_stopped(by_name[name], known, worst):
            continue
        # Sent again each day: that adds a line to an open incident, and reopens one that was closed too soon.
        states = [(pipeline.name, pipeline.status, pipeline.reliance) for pipeline in group]
        mark = digest([states, None if entry.only_changes else report.date])
        if known and known.mark == mark:
            continue
        key = known.key if known else _key(report.title, name)
        opens = Incident(key=key, mark=mark, paged_at=dt.datetime.now(dt.UTC), as_of=report.as_of, reported=True)
        summary, details = _account(by_name[name], group, worst) if name else _overflow(rest, group, worst)
        domain = by_name[name].domain if name else ""
        events.append(
            Event(name, key, opens, summary, report.title, domain, worst == Reliance.UNRELIABLE, details, link)
        )
    troubled = groups.keys() | {pipeline.name for group in groups.values() for pipeline in group}
    return events + [
        Event(name, known.key)
        for name, known in opened.items()
        if name not in troubled and _recovered(by_name.get(name), known, report)
    ]


def _problems(by_name: Mapping[str, PipelineReport], level: Reliance) -> dict[str, list[PipelineReport]]:
    """The pipelines that each problem affects, by the pipeline where it starts."""

    def pages(pipeline: PipelineReport) -> bool:
        serious = pipeline.reliance.rank >= Reliance.UNKNOWN.rank
        return (serious or _overdue(pipeline)) and pipeline.reliance.rank >= level.rank

    def root(pipeline: PipelineReport) -> str:
        own = _overdue(pipeline) or any(check.outcome in (Outcome.STOP, Outcome.ERROR) for check in pipeline.checks)
        upstream = by_name.get(pipeline.follows or (None if own else pipeline.origin) or "")
        return root(upstream) if upstream and pages(upstream) else pipeline.name

    problems: dict[str, list[PipelineReport]] = {}
    for pipeline in sorted(filter(pages, by_name.values()), key=lambda each: -each.reliance.rank):
        problems.setdefault(root(pipeline), []).append(pipeline)
    return problems


def _overdue(pipeline: PipelineReport) -> bool:
    return not pipeline.arrived and not any(check.kind == "freshness" and check.waiver for check in pipeline.checks)


def _only_stopped(pipeline: PipelineReport, known: Incident, worst: Reliance) -> bool:
    """Whether the gate's page has already said it all."""
    same = pipeline.status == Status.FAILED_CLOSED and pipeline.expected_day == known.stopped_day
    return same and worst.rank < Reliance.UNKNOWN.rank


def _recovered(pipeline: PipelineReport | None, known: Incident, report: Report) -> bool:
    if overtaken(report.as_of + dt.timedelta(seconds=1), known.as_of):  # a report's time has no fraction
        return False
    # Until the stopped day is due, a report calls the pipeline clean.
    return not (pipeline and known.stopped_day) or (pipeline.data_as_of or dt.date.min) >= known.stopped_day


def _account(
    pipeline: PipelineReport, group: Sequence[PipelineReport], worst: Reliance
) -> tuple[str, dict[str, object]]:
    findings = list(_findings(pipeline))
    state = "overdue" if worst.rank < Reliance.UNKNOWN.rank else worst.label.lower()
    details: dict[str, object] = {
        "status": pipeline.status,
        "reliance": worst,
        "data_as_of": pipeline.data_as_of,
        "findings": _few(findings),
        "also_affects": _few([each.name for each in group if each is not pipeline]),
    }
    return f"{pipeline.name}: {state}. {' '.join(findings[:1])}", details


def _findings(pipeline: PipelineReport) -> Iterator[str]:
    if pipeline.section and pipeline.status == Status.FAILED_CLOSED:
        stops = pipeline.section.stops[-1:]
        trigger = (fact.text for stop in stops for fact in stop.facts if fact.label == "Trigger")
        yield " ".join([f"The batch for {pipeline.expected_day} was stopped.", *trigger])
    yield from (check.summary for check in pipeline.problems)
    if not pipeline.problems:
        yield "It takes this from a pipeline that it is built on."


def _overflow(names: Sequence[str], group: Sequence[PipelineReport], worst: Reliance) -> tuple[str, dict[str, object]]:
    summary = f"{count(len(names), 'more problem')}, at worst “{worst.label}”: {listed(names, 5)}"
    return summary, {"pipelines": _few([f"{each.name}: {each.reliance.label}" for each in group], 300, 200)}


def _few(texts: Sequence[str], most: int = 20, longest: int = 1000) -> list[str]:
    rest = [f"{len(texts) - most:,} more are left out"] if len(texts) > most else []
    return [*(one_line(text, longest) for text in texts[:most]), *rest]


def _key(title: str, pipeline: str) -> str:
    """With no date in it, so that one problem is one incident for as long as it lasts."""
    return f"reportgen-{digest([title, pipeline])}"
