"""Explains one pipeline's checks. It judges as the daily run does, and records nothing."""

import dataclasses
import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from reportgen import atomic
from reportgen.checks import batch
from reportgen.checks.subject import Period, Subject
from reportgen.config.project import Project
from reportgen.diagnose import diagnose
from reportgen.diagnose.causes import period_of
from reportgen.diagnose.explanation import Explained, Explanation, Failing
from reportgen.diagnose.pasting import Paster
from reportgen.diagnose.workings import Workings
from reportgen.errors import CannotCheck, StateError, UsageError
from reportgen.jobs import outside
from reportgen.jobs.assess import unverified
from reportgen.jobs.daily import Morning
from reportgen.jobs.subjects import Sources, reading
from reportgen.model import Check, Outcome
from reportgen.render import spreadsheet
from reportgen.sources.cache import digest
from reportgen.sources.engine import Engine
from reportgen.sources.layout import fold
from reportgen.state.history import History
from reportgen.verdict import Assessment
from reportgen.words import listed, nearest, quoted

MOST_EXPORTED = 100_000  # rows of one check, unless more are asked for
_NEGATIVE = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclasses.dataclass(frozen=True)
class Wanted:
    day: date | None = None  # by default, the day that the report judges
    check: str | None = None  # a kind, or a check's id with or without the pipeline's name
    rows: int = 5
    out: Path | None = None  # a folder for the failing rows


def explain(project: Project, name: str, as_of: datetime, wanted: Wanted) -> Explanation:
    upstream = project.pipeline(name).depends_on
    with History(project.state) as history:
        found = _assessed(project, name, as_of, history)
        built_on = [f"It is built on {listed(upstream)}, whose checks are not shown here."] if upstream else []
        told = Explanation(
            pipeline=name,
            as_of=as_of.replace(microsecond=0),
            day=wanted.day or found.data_as_of,
            remarks=(*found.remarks, *built_on),
            stops=found.stops,
        )

        def work(sources: Sources) -> tuple[Explained, ...]:
            subject = sources.published(as_of, history.past(name, as_of.date()))
            checks = _checks_of(subject, told.day) if told.day and told.day != found.data_as_of else found.checks
            return _explained(project, subject, _chosen(name, checks, wanted.check), wanted)

        try:
            with Engine(project.folder, project.config.memory_limit) as engine:
                explained = reading(project, name, engine, work)
        except (CannotCheck, StateError) as error:
            failed = unverified(name, project.pipeline(name), as_of, error).checks
            return replace(told, checks=tuple(Explained(check=check) for check in failed))
    taken: set[str] = set()
    exported = (
        replace(each, failing=tuple(_exported(each.check, rows, wanted, taken) for rows in each.failing))
        for each in explained
    )
    return replace(told, checks=tuple(exported))


def _assessed(project: Project, name: str, as_of: datetime, history: History) -> Assessment:
    """As the report has it, with what other tools say of it."""
    alone = dataclasses.replace(project, config=replace(project.config, pipelines={name: project.pipeline(name)}))
    morning = Morning.begin(alone, as_of, history)
    before = morning.previous.pipelines if morning.previous else {}
    return outside.weigh(alone, as_of, morning.assess_all(None), before)[0][name]


def _checks_of(subject: Subject, day: date) -> tuple[Check, ...]:
    if not subject.probe.row_count(day):
        raise subject.probe.census(day).unreadable.get(day) or UsageError(f"{subject.name} holds no rows for {day}")
    period = Period(day, subject.as_of.date())
    batch.measure(subject, [period])
    return diagnose(subject, batch.judge(subject, period))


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
    for check in checks:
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
