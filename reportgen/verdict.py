"""From the checks' outcomes to a pipeline's status, and from there to what can be relied on."""

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple

from reportgen.model import Absence, Check, Outcome, Reliance, Status, Stop
from reportgen.state.past import DayRecord

LONGEST_MERELY_BEHIND = 3  # scheduled days
_BY_OUTCOME = {
    Outcome.STOP: (Status.DEGRADED, Reliance.UNRELIABLE),
    Outcome.ERROR: (Status.UNVERIFIED, Reliance.UNKNOWN),
    Outcome.WARN: (Status.DEGRADED, Reliance.CAVEAT),
}


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """All that was found out about one pipeline."""

    checks: tuple[Check, ...]
    expected_day: date
    arrived: bool = True  # also where that could not be told
    data_as_of: date | None = None
    arrived_at: datetime | None = None
    behind: int = 0  # scheduled days
    refused: bool = False  # the expected day was stopped before anyone could read it
    absence: Absence | None = None
    untouched_since: date | None = None  # it was not rebuilt, so no later day's upstream data is in it
    stops: tuple[Stop, ...] = ()
    runs: int = 0
    remarks: tuple[str, ...] = ()
    records: tuple[DayRecord, ...] = ()  # for history


class Verdict(NamedTuple):
    status: Status
    reliance: Reliance
    origin: str | None = None  # the upstream pipeline that the reliance comes from


def own_verdict(found: Assessment) -> Verdict:
    published = [c.outcome for c in found.checks if found.arrived or c.kind != "freshness"]
    status, reliance = _BY_OUTCOME.get(Outcome.worst(published), (Status.CLEAN, Reliance.RELIABLE))
    if found.arrived:
        return Verdict(status, reliance)
    if found.data_as_of is None and not (found.absence and found.absence.undated):
        at_best = Reliance.UNRELIABLE
    else:
        at_best = Reliance.CAVEAT if found.behind > LONGEST_MERELY_BEHIND else Reliance.DATED
    return Verdict(Status.FAILED_CLOSED if found.refused else Status.STALE, Reliance.worst([reliance, at_best]))


def verdicts(found: Mapping[str, Assessment], depends_on: Mapping[str, Sequence[str]]) -> dict[str, Verdict]:
    """A pipeline keeps its own status, and takes the worst reliance of those that it depends on."""
    order = list(graphlib.TopologicalSorter({name: depends_on[name] for name in found}).static_order())
    by_day: dict[date, dict[str, Verdict]] = {}
    for day in [*sorted({each.untouched_since for each in found.values() if each.untouched_since}), date.max]:
        settled = by_day[day] = {}
        for name in order:
            verdict = own_verdict(found[name] if day == date.max else _up_to(day, found[name]))
            upstreams = by_day[min(day, found[name].untouched_since or day)]
            for upstream in depends_on[name]:
                if (theirs := upstreams[upstream]).reliance.rank > verdict.reliance.rank:
                    verdict = Verdict(verdict.status, theirs.reliance, theirs.origin or upstream)
            settled[name] = verdict
    return by_day[date.max]


def _up_to(day: date, found: Assessment) -> Assessment:
    """Without what was found in later days' data. Coverage is about the days before its own."""
    return replace(found, checks=tuple(c for c in found.checks if c.kind == "coverage" or (c.day or day) <= day))
