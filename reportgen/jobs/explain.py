"""Explains one pipeline's checks. It judges as the daily run does, and records nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from reportgen import atomic
from reportgen.checks import batch
from reportgen.checks.subject import Period, Subject
from reportgen.config.project import Project
from reportgen.diagnose import diagnose, schema_remarks
from reportgen.diagnose.causes import period_of
from reportgen.diagnose.explanation import Explained, Explanation, Failing
from reportgen.diagnose.pasting import Paster
from reportgen.diagnose.workings import Workings
from reportgen.errors import CannotCheck, UsageError
from reportgen.jobs.assess import assess, unverified
from reportgen.jobs.daily import Morning
from reportgen.jobs.subjects import Sources, reading
from reportgen.model import Check, Outcome
from reportgen.render import spreadsheet
from reportgen.report import stops
from reportgen.sources.cache import digest
from reportgen.sources.engine import Engine
from reportgen.sources.layout import fold
from reportgen.state.history import History
from reportgen.words import nearest, quoted

MOST_EXPORTED = 100_000  # rows of one check, unless more are asked for
_NEGATIVE = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True)
class Wanted:
    day: date | None = None  # by default, the day that the report judges
    check: str | None = None  # a kind, or a check's id with or without the pipeline's name
    rows: int = 5
    out: Path | None = None  # a folder for the failing rows


def explain(project: Project, name: str, as_of: datetime, wanted: Wanted) -> Explanation:
    pipeline, today = project.pipeline(name), as_of.date()
    with History(project.state) as history, Engine(project.folder, project.config.memory_limit) as engine:
        morning = Morning.begin(project, as_of, history)
        receipts = morning.receipts.by_pipeline.get(name, [])
        latest = {receipt.day: receipt.decision for receipt in receipts}

        def work(sources: Sources) -> Explanation:
            subject = sources.published(as_of, history.past(name, today))
            expected = subject.schedule.expected(as_of)
            found = assess(subject, may_be_empty=latest.get(expected) != "stopped" and not morning.receipts.faults)
            day, checks = wanted.day or found.data_as_of, found.checks
            if day and day != found.data_as_of:
                checks = _checks_of(subject, day)
            return Explanation(
                pipeline=name,
                as_of=as_of.replace(microsecond=0),
                day=day,
                remarks=(*found.remarks, *schema_remarks(subject, day)),
                stops=stops.told(receipts, expected, as_of, today),
                checks=_explained(project, subject, _chosen(name, checks, wanted.check), wanted),
            )

        try:
            found = reading(project, name, engine, work)
        except CannotCheck as error:
            failed = tuple(Explained(check=check) for check in unverified(name, pipeline, as_of, error).checks)
            return Explanation(pipeline=name, as_of=as_of.replace(microsecond=0), day=None, checks=failed)
    taken: set[str] = set()
    return replace(
        found,
        checks=tuple(
            replace(each, failing=tuple(_exported(each.check, rows, wanted, taken) for rows in each.failing))
            for each in found.checks
        ),
    )


def _checks_of(subject: Subject, day: date) -> tuple[Check, ...]:
    if not subject.probe.row_count(day):
        raise subject.probe.census(day).unreadable.get(day) or UsageError(f"{subject.name} holds no rows for {day}")
    period = Period(day, subject.as_of.date())
    batch.measure(subject, [period])
    return tuple(batch.judge(subject, period))


def _chosen(pipeline: str, checks: Sequence[Check], wanted: str | None) -> Sequence[Check]:
    if wanted is None:
        return checks
    names = [(check.kind, check.id.removeprefix(f"{pipeline}."), check.id) for check in checks]
    if chosen := [check for check, own in zip(checks, names, strict=True) if fold(wanted) in map(fold, own)]:
        return chosen
    raise UsageError(f"{pipeline} has no check {quoted(wanted)}{nearest(wanted, (own[1] for own in names))}")


def _explained(project: Project, subject: Subject, checks: Sequence[Check], wanted: Wanted) -> tuple[Explained, ...]:
    paster = Paster(subject, project.state / "cache" / f"explain-{digest(subject.name)}")
    most, explained = max(wanted.rows, MOST_EXPORTED if wanted.out else 0), []
    for check in diagnose(subject, checks):
        wants_rows = wanted.check or check.found != Outcome.PASS
        # SQL for each passing column would grow with the square of a table's width.
        if check.day and (wants_rows or check.kind not in ("nulls", "rules")):
            period = period_of(subject, check.day)
            explained.append(Workings(subject, period, check, paster, most if wants_rows else None).explained())
        else:
            explained.append(Explained(check=check))
    return tuple(explained)


def _exported(check: Check, failing: Failing, wanted: Wanted, taken: set[str]) -> Failing:
    shown = replace(failing, rows=failing.rows[: wanted.rows])
    if not wanted.out:
        return shown
    stem = re.sub(r"[^\w.-]", "_", f"{check.id}.{failing.name}").encode()[-150:].decode(errors="ignore").lstrip(".")
    stem += f".{len(taken)}" if stem.casefold() in taken else ""
    taken.add(stem.casefold())
    path = wanted.out / f"{stem}.csv"
    # A negative number is no formula, and must stay a number.
    rows = ([Decimal(text) if text and _NEGATIVE.fullmatch(text) else text for text in row] for row in failing.rows)
    atomic.write(path, spreadsheet.as_csv([failing.columns, *rows]).encode("utf-8-sig", "replace"))
    return replace(shown, file=str(path), exported=len(failing.rows))
