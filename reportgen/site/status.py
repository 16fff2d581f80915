"""What dashboards read: a status for each domain, and one for them all."""

import datetime as dt

import msgspec

from reportgen.model import DomainReport, Reliance, Report

RETIRED = "No longer checked"


class DomainStatus(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = "reportgen.domain-status.v1"
    domain: str
    date: dt.date  # of the report
    as_of: dt.datetime
    reliance: Reliance
    label: str
    data_as_of: dt.date | None = None
    text: str  # a label for a dashboard, true on whichever day it is read
    affected: str = ""
    pipelines: tuple[str, ...] = ()
    status: str  # paths from the top of the site
    badge: str
    report: str


class SiteStatus(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = "reportgen.status.v1"
    title: str
    date: dt.date
    as_of: dt.datetime
    reliance: Reliance
    headline: str
    complete: bool
    report: str
    domains: tuple[DomainStatus, ...]


def of_site(report: Report, stems: dict[str, str]) -> SiteStatus:
    return SiteStatus(
        title=report.title,
        date=report.date,
        as_of=report.as_of,
        reliance=report.summary.reliance,
        headline=report.summary.headline,
        complete=report.complete,
        report=f"{report.date}/report.html",
        domains=tuple(_of_domain(report, domain, stems[domain.name]) for domain in report.domains),
    )


def retired(latest: SiteStatus, name: str, stem: str) -> DomainStatus:
    """For a domain that has left the config, whose last badge must not go on vouching for it."""
    return _of_domain(latest, DomainReport(name=name, reliance=Reliance.UNKNOWN, label=RETIRED, affected=""), stem)


def _of_domain(report: Report | SiteStatus, domain: DomainReport, stem: str) -> DomainStatus:
    label = domain.reliance.label if domain.reliance == Reliance.DATED else domain.label  # not "Yesterday's data"
    held = f"data as of {domain.data_as_of} · " if domain.data_as_of else ""
    return DomainStatus(
        domain=domain.name,
        date=report.date,
        as_of=report.as_of,
        reliance=domain.reliance,
        label=label,
        data_as_of=domain.data_as_of,
        text=f"{label} · {held}{'as of' if label == RETIRED else 'checked'} {report.date}",
        affected=domain.affected,
        pipelines=domain.pipelines,
        status=f"status/{stem}.json",
        badge=f"status/{stem}.svg",
        report=f"{report.date}/report.html",
    )
