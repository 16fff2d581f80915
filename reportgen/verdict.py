"""From the checks' outcomes to a pipeline's status, and from there to what can be relied on."""

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
    worst = max(published, key=lambda outcome: outcome.rank, default=Outcome.PASS)
    status, reliance = _BY_OUTCOME.get(worst, (Status.CLEAN, Reliance.RELIABLE))
    if found.arrived:
        return Verdict(status, reliance)
    if found.data_as_of is None:
        at_best = Reliance.UNRELIABLE
    else:
        at_best = Reliance.CAVEAT if found.behind > LONGEST_MERELY_BEHIND else Reliance.DATED
    return Verdict(Status.FAILED_CLOSED if found.refused else Status.STALE, Reliance.worst([reliance, at_best]))


def verdicts(found: Mapping[str, Assessment], depends_on: Mapping[str, Sequence[str]]) -> dict[str, Verdict]:
    """A pipeline keeps its own status, and takes the worst reliance of those that it depends on."""
    settled: dict[str, Verdict] = {}
    for name in graphlib.TopologicalSorter({name: depends_on[name] for name in found}).static_order():
        verdict = own_verdict(found[name])
        for upstream in depends_on[name]:
            if settled[upstream].reliance.rank > verdict.reliance.rank:
                verdict = Verdict(verdict.status, settled[upstream].reliance, settled[upstream].origin or upstream)
        settled[name] = verdict
    return settled
