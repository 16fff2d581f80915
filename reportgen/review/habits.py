"""How punctual each pipeline is, and which checks make noise."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from fractions import Fraction
from itertools import groupby
from statistics import median_low

from reportgen.config.notes import Notes
from reportgen.model import Check, Outcome, PipelineReport
from reportgen.review.incidents import Timeline
from reportgen.review.model import NoisyCheck, Punctuality
from reportgen.words import rounded

NOISY_BOUTS = 2
NOISY_WATCHES = 3


def punctuality(timelines: Mapping[str, Timeline]) -> tuple[Punctuality, ...]:
    """The least punctual first."""
    found = (_punctuality(name, timeline) for name, timeline in timelines.items())
    return tuple(sorted(filter(None, found), key=lambda each: each.rate))


def rate(on_time: int, loads: int) -> float:
    return float(rounded(Fraction(100 * on_time, loads), places=1))


def noisy_checks(timelines: Mapping[str, Timeline], notes: Notes) -> tuple[NoisyCheck, ...]:
    found = (noisy for name, timeline in timelines.items() for noisy in _noisy(name, timeline, notes))
    return tuple(sorted(found, key=lambda each: (-each.bouts, -each.warnings, -each.watches)))


def _punctuality(name: str, timeline: Timeline) -> Punctuality | None:
    """A load counts once however many reports expected it, and not at all if its arrival could not be checked."""
    fates: dict[date, str] = {}
    arrivals = {}
    for day, entry in timeline:
        check = next((check for check in entry.checks if check.kind == "freshness"), None)
        if check is None or check.outcome == Outcome.ERROR:
            continue
        load = day if entry.hourly else entry.expected_day or day
        on_time = check.found == Outcome.PASS and fates.get(load, "on time") == "on time"
        fates[load] = "missing" if not entry.arrived else "on time" if on_time else "late"
        if entry.arrived and entry.arrived_at and not entry.hourly:
            # From its own day's start, so that 23:50 and 00:10 are twenty minutes apart.
            arrivals[load] = entry.arrived_at.replace(tzinfo=None) - datetime.combine(load, time())
    if not fates:
        return None
    counts, waits = Counter(fates.values()), list(arrivals.values())
    earliest, usual, latest = (
        (datetime(2000, 1, 1) + pick(waits)).time().replace(microsecond=0) if waits else None
        for pick in (min, median_low, max)
    )
    return Punctuality(
        pipeline=name,
        loads=len(fates),
        on_time=counts["on time"],
        late=counts["late"],
        missing=counts["missing"],
        rate=rate(counts["on time"], len(fates)),
        earliest=earliest,
        usual=usual,
        latest=latest,
    )


def _noisy(name: str, timeline: Timeline, notes: Notes) -> Iterator[NoisyCheck]:
    """It keeps warning and clearing by itself, or keeps nearing its limit, and nothing comes of it."""
    explained = [(note.date, note.until or note.date) for note in notes.incidents if note.pipeline == name]
    by_data = {
        entry.data_as_of: _raised(entry) for day, entry in timeline if not any(a <= day <= b for a, b in explained)
    }
    for check_id, check in {key: check for raised in by_data.values() for key, check in raised.items()}.items():
        outcomes = [raised[check_id].outcome if check_id in raised else None for raised in by_data.values()]
        bouts = sum(warned for warned, _ in groupby(outcome == Outcome.WARN for outcome in outcomes))
        watches = outcomes.count(Outcome.WATCH)
        if Outcome.STOP not in outcomes and (bouts >= NOISY_BOUTS or watches >= NOISY_WATCHES):
            subject = check.rule.name if check.rule else check.column
            yield NoisyCheck(
                pipeline=name,
                check=f"{check.kind} ({subject})" if subject else check.kind,
                warnings=outcomes.count(Outcome.WARN),
                watches=watches,
                bouts=bouts,
                latest=check.gist or check.summary,
            )


def _raised(entry: PipelineReport) -> dict[str, Check]:
    """Lateness has its own table, and a waived check already has an owner."""
    shown = (Outcome.WATCH, Outcome.WARN, Outcome.STOP)
    return {c.id: c for c in entry.checks if c.outcome in shown and c.kind != "freshness" and not c.waiver}
