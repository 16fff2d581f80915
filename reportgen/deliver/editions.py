"""Decides whether an entry is owed a report, and whether that is a correction."""

from msgspec.structs import replace

from reportgen.config.delivery import Entry
from reportgen.deliver.ledger import Day, Ledger, digest
from reportgen.model import Reliance, Report, Status


def verdict(report: Report) -> str:
    """Which numbers cannot be relied on, and why. Figures and wording may move without changing it."""
    amiss = sorted(
        (each.name, each.status, each.reliance, sorted((check.id, check.outcome) for check in each.problems))
        for each in report.pipelines
        if each.status != Status.CLEAN or each.reliance != Reliance.RELIABLE
    )
    return digest([amiss, bool(report.faults)]) if amiss or report.faults else ""


def next_edition(entry: Entry, report: Report, ledger: Ledger) -> Day:
    """The record that the report's date will have. Its edition is 0 if the entry's filters pass the report over."""
    now = Day(
        as_of=report.as_of,
        verdict=verdict(report),
        reliance=report.summary.reliance,
        headline=report.summary.headline,
        alerts=frozenset(f"{alert.table}:{alert.event}:{alert.threshold_type}" for alert in report.alerts),
    )
    today = ledger.days.get(report.date)
    alerted = bool(now.alerts - (today.alerts if today else set()))
    if today and today.edition:  # whoever was told something today hears if it no longer holds, whatever the filters
        if now.verdict == today.verdict and not alerted:
            return replace(today, as_of=report.as_of)
        return replace(
            now, alerts=now.alerts | today.alerts, edition=today.edition + 1, corrects=today.headline, memo=today.memo
        )
    settled = [date for date, day in ledger.days.items() if date <= report.date and (day.content or not day.edition)]
    before = ledger.days[max(settled)] if settled else None
    level, wanted = now.reliance.rank, True
    if entry.only_changes:
        wanted = alerted or now.verdict != (before.verdict if before else "")
        level = max(level, before.reliance.rank if before else 0)  # a recovery is a change too
    return replace(now, edition=int(wanted and level >= Reliance(entry.reliance).rank))
