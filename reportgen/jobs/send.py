"""Delivers a report, or a decision of the gate, to the entries under `deliver:`."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from reportgen.config.delivery import Entry
from reportgen.config.project import Project
from reportgen.deliver import dispatch, incidents
from reportgen.deliver.dispatch import Outcome, Result, Turn
from reportgen.deliver.incidents import Event, Pager
from reportgen.deliver.ledger import Ledger, identity, overtaken
from reportgen.deliver.line import Failed, Line
from reportgen.errors import ReportgenError, StateError, UsageError
from reportgen.model import Report
from reportgen.render import pages
from reportgen.state.receipts import Alert, Receipt, Receipts
from reportgen.words import count

HEARTBEAT_SECONDS = 60


def written(project: Project, day: dt.date | None, out: Path | None, *, dry_run: bool) -> tuple[dt.date, list[Result]]:
    """By default the latest report."""
    folder = out or project.output
    chosen = day or max(_dates(project, folder) or _dates(project, folder, dt.date.max), default=None)
    if not chosen:
        raise UsageError(f"there is no report in {folder}; `reportgen run` writes one")
    # If today's run wrote nothing, sending yesterday's report must not reassure the monitor.
    current = day is not None or chosen == project.moment(None).date()
    return chosen, report(project, pages.read(folder, chosen), out, dry_run=dry_run, heartbeat=current)


def report(
    project: Project, whole: Report, out: Path | None = None, *, dry_run: bool = False, heartbeat: bool = True
) -> list[Result]:
    if not (project.config.deliver or project.config.heartbeat or project.config.publish):
        return [Result("sending", "failed", "the config has no entry under `deliver:`")]
    whole = msgspec.json.decode(msgspec.json.encode(whole), type=Report)  # to the byte as `send` would read it
    newest = all(day <= whole.date for day in _dates(project, out or project.output))
    results = [_publish(project, out, dry_run)] if project.config.publish else []  # first: the messages link to it
    turns = _turns(project, str(whole.date) if dry_run else None)
    results += dispatch.side_by_side(
        [(turn, partial(_deliver, project, entry, turn, whole, newest)) for entry, turn in turns]
    )
    if project.config.heartbeat:
        if not (heartbeat and newest):
            results.append(Result("heartbeat", "skipped", "not called for an old report"))
        elif any(result.failed for result in results):
            results.append(Result("heartbeat", "skipped", "not called, since a delivery failed"))
        elif dry_run:
            results.append(Result("heartbeat", "skipped", "not called in a dry run"))
        else:
            turn = Turn("heartbeat", Line(HEARTBEAT_SECONDS, project.folder), _record(project, "heartbeat"), None)
            results += dispatch.side_by_side([(turn, partial(_beat, project, turn, whole))])
    return results


def decision(project: Project, receipt: Receipt, *, dry_run: bool = False) -> tuple[Receipt, list[Result]]:
    """Pages for a stop, and resolves the page once that day is published. The receipt gains who was alerted."""
    domain, alerts = project.config.domain_of(receipt.pipeline), dict[str, Alert]()

    def page(pager: Pager[Any], turn: Turn) -> Outcome:
        seen: list[Ledger] = []

        def plan(ledger: Ledger) -> list[Event]:
            seen.append(ledger)
            return incidents.of_decision(receipt, _title(project, pager.entry), domain, ledger.incidents)

        outcome = dispatch.page(pager, turn, plan)
        if receipt.decision == "stopped" and not dry_run:
            who = f"{pager.entry.name or 'On-call'} ({pager.service})"
            alerts[who] = Alert(who, seen[0].incidents[receipt.pipeline].paged_at.astimezone(project.zone))
        return outcome

    jobs: list[tuple[Turn, Callable[[], Outcome]]] = [
        (turn, partial(page, pager, turn))
        for entry, turn in _turns(project, f"gate-{receipt.id}" if dry_run else None)
        if domain in (entry.domains or [domain]) and isinstance(pager := dispatch.channel_of(entry), Pager)
    ]
    if not jobs:
        return receipt, [Result("paging", "failed", f"no pager under `deliver:` covers {receipt.pipeline}")]
    results = dispatch.side_by_side(jobs)
    if alerts:
        receipt = replace(receipt, alerts=tuple(alerts[who] for who in sorted(alerts)))
        try:
            Receipts(project.receipts, project.zone).write(receipt)
        except StateError as error:
            results.append(Result("recording the page", "failed", str(error)))
    return receipt, results


def _publish(project: Project, out: Path | None, dry_run: bool) -> Result:
    if dry_run:
        return Result("site", "skipped", "not uploaded in a dry run")
    from reportgen.jobs.publish import publish

    try:
        changed = publish(project, out)
    except ReportgenError as error:
        return Result("site", "failed", str(error))
    return Result(
        "site",
        "sent" if changed else "skipped",
        f"Published {count(changed, 'changed file')} to {project.config.publish}",
    )


def _deliver(project: Project, entry: Entry, turn: Turn, whole: Report, newest: bool) -> Outcome:
    part, channel = _part(project, entry, whole), dispatch.channel_of(entry)
    # The full report shows every domain, so an entry for some of them links to it only on request.
    linked = project.config.report_url and (not entry.domains if entry.link is None else entry.link)
    link = f"{project.config.report_url}/{whole.date}/report.html" if linked else None
    if not isinstance(channel, Pager):
        return dispatch.tell(channel, turn, part, pages.Renderer.of(project), link, newest)

    def plan(ledger: Ledger) -> list[Event] | None:
        if not newest or overtaken(part.as_of, ledger.latest):
            return None
        ledger.latest = part.as_of
        return incidents.of_report(part, entry, link, ledger.incidents)

    return dispatch.page(channel, turn, plan)


def _part(project: Project, entry: Entry, whole: Report) -> Report:
    if not entry.domains:
        return whole
    from reportgen.deliver.narrow import narrowed
    from reportgen.report.cells import thresholds

    config = project.config
    if not any(domain.name in entry.domains for domain in whole.domains):  # or it would read as all clear
        raise Failed("this report has none of its domains; run it again")
    own = {name: each for name, each in config.pipelines.items() if config.domain_of(name) in entry.domains}
    return replace(narrowed(whole, entry.domains, thresholds(own)), title=_title(project, entry))


def _title(project: Project, entry: Entry) -> str:
    """Its domains are in it, so that two entries for one wiki or pager keep apart."""
    return project.config.title + (f" ({', '.join(sorted(entry.domains))})" if entry.domains else "")


def _beat(project: Project, turn: Turn, whole: Report) -> Outcome:
    from reportgen.deliver.http import Http

    assert project.config.heartbeat
    with turn.book() as book:
        if book.ledger.latest == whole.as_of:
            return "skipped", "already called"
        Http(turn.line).call("GET", turn.line.reveal(project.config.heartbeat))
        book.ledger.latest = whole.as_of
        book.save()
    return "sent", "called"


def _turns(project: Project, outbox: str | None) -> list[tuple[Entry, Turn]]:
    entries, turns = project.config.deliver, []
    kinds = Counter(entry.kind for entry in entries)
    for place, entry in enumerate(entries, 1):
        label = entry.name or (entry.kind if kinds[entry.kind] == 1 else f"{entry.kind} (entry {place})")
        line = Line(
            entry.time_limit.total_seconds(), project.folder, project.path(entry.ca_file) if entry.ca_file else None
        )
        # Not in the output folder, which may be public.
        drafts = project.state / "outbox" / outbox / f"{place}-{entry.kind}" if outbox else None
        turns.append((entry, Turn(label, line, _record(project, identity(entry)), drafts)))
    return turns


def _record(project: Project, name: str) -> Path:
    return project.state / "deliveries" / f"{name}.json"


def _dates(project: Project, folder: Path, last: dt.date | None = None) -> list[dt.date]:
    """Those that have a report, by default through today."""
    found = []
    for path in folder.glob("*/report.json"):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", path.parent.name):
            with suppress(ValueError):
                found.append(dt.date.fromisoformat(path.parent.name))
    last = last or project.moment(None).date()
    return [day for day in found if day <= last]
