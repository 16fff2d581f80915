"""What is new, continuing or resolved since the previous report."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from reportgen.model import Change, ChangeKind, PipelineReport, Status
from reportgen.words import count, listed

_IN_WORDS = {
    "coverage": "gaps or bad days",
    "uniqueness": "keys",
    "nulls": "missing values",
}


def since(status: Status, before: PipelineReport | None, today: date) -> date | None:
    """The first report of the present run of problems."""
    return None if status == Status.CLEAN else (before and before.since) or today


def changes(
    pipelines: Sequence[PipelineReport], previous: Mapping[str, PipelineReport], today: date
) -> tuple[Change, ...]:
    order = list(ChangeKind)
    found = (change for pipeline in pipelines for change in _changes(pipeline, previous.get(pipeline.name), today))
    return tuple(sorted(found, key=lambda change: order.index(change.kind)))


def trouble(pipeline: PipelineReport) -> str:
    """A pipeline's problem in a few words."""
    status = pipeline.status.replace("-", " ")
    kinds = dict.fromkeys(
        _IN_WORDS.get(check.kind, check.kind)
        for check in pipeline.problems
        if pipeline.arrived or check.kind != "freshness"
    )
    return f"{status} ({listed(kinds)})" if kinds and pipeline.status != Status.UNVERIFIED else status


def _changes(now: PipelineReport, before: PipelineReport | None, today: date) -> Iterator[Change]:
    if now.since:
        days, text = (today - now.since).days + 1, trouble(now)
        if not (before and before.since):
            yield Change(pipeline=now.name, kind=ChangeKind.NEW, label="New", days=days, text=text)
        else:
            text += "" if trouble(before) == text else f"; it was {trouble(before)}"
            label = f"Continuing (day {days:,})"
            yield Change(pipeline=now.name, kind=ChangeKind.CONTINUING, label=label, days=days, text=text)
    elif before and before.since:
        days = (today - before.since).days
        waived = any(check.waiver for check in now.checks)
        text = f"after {count(days, 'day')}; it was last {trouble(before)}"
        yield Change(
            pipeline=now.name, kind=ChangeKind.RESOLVED, label="Waived" if waived else "Resolved", days=days, text=text
        )
