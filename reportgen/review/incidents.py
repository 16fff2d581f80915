"""Incidents, stopped batches, and the pipelines that keep having them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby

from reportgen.config.notes import Notes
from reportgen.model import PipelineReport, Status
from reportgen.report.changes import trouble
from reportgen.review.model import Episode, Offender, StoppedBatch

Timeline = Sequence[tuple[date, PipelineReport]]  # one pipeline's entries, oldest first


def incidents(timelines: Mapping[str, Timeline], notes: Notes, latest: date) -> tuple[Episode, ...]:
    """Open ones first, and then the worst. A pipeline that only followed its upstream is listed under that."""
    followers: dict[tuple[str, date], list[str]] = {}
    for name, timeline in timelines.items():
        for day, entry in timeline:
            if root := entry.follows or entry.origin:
                followers.setdefault((root, day), []).append(name)
    found = (
        _episode(spell, resolved, notes, latest, followers)
        for timeline in timelines.values()
        for spell, resolved in _spells(timeline)
        if not all(entry.follows for _, entry in spell)
    )
    return tuple(sorted(found, key=lambda each: (not each.open, -each.reliance.rank, -each.days, each.began)))


def stopped_batches(timelines: Mapping[str, Timeline], first: date) -> tuple[StoppedBatch, ...]:
    """Two reports may tell of the same one."""
    found = {
        StoppedBatch(
            pipeline=name,
            time=stop.time,
            day=stop.day,
            overridden=stop.overridden,
            trigger=next((fact.text for fact in stop.facts if fact.label == "Trigger"), ""),
        ): None
        for name, timeline in timelines.items()
        for _, entry in timeline
        for stop in (entry.section.stops if entry.section else ())
        if stop.time.date() >= first
    }
    return tuple(sorted(found, key=lambda batch: batch.time))


def repeat_offenders(
    timelines: Mapping[str, Timeline], episodes: Sequence[Episode], batches: Sequence[StoppedBatch]
) -> tuple[Offender, ...]:
    counts = Counter(episode.pipeline for episode in episodes)
    stopped = Counter(pipeline for pipeline, _ in {(batch.pipeline, batch.day) for batch in batches})
    found = (
        Offender(
            pipeline=name,
            incidents=counts[name],
            stopped_days=stopped[name],
            troubled_reports=sum(entry.status != Status.CLEAN for _, entry in timeline),
            reports=len(timeline),
        )
        for name, timeline in timelines.items()
        if counts[name] > 1 or stopped[name] > 1
    )
    return tuple(sorted(found, key=lambda each: (-each.incidents - each.stopped_days, -each.troubled_reports)))


def _spells(timeline: Timeline) -> Iterator[tuple[Timeline, date | None]]:
    """Each run of troubled reports, and the date of the clean one after it."""
    runs = [(clean, list(run)) for clean, run in groupby(timeline, lambda each: each[1].status == Status.CLEAN)]
    for place, (clean, run) in enumerate(runs, 1):
        if not clean:
            yield run, runs[place][1][0][0] if place < len(runs) else None


def _episode(
    spell: Timeline, resolved: date | None, notes: Notes, latest: date, followers: Mapping[tuple[str, date], list[str]]
) -> Episode:
    (start, opening), end = spell[0], spell[-1][0]
    began = opening.since or start
    worst = max((entry for _, entry in spell), key=lambda entry: (not entry.follows, entry.reliance.rank))
    noted = [n for n in notes.incidents if n.pipeline == worst.name and n.date <= end and began <= (n.until or n.date)]
    affected = (name for day, _ in spell for name in followers.get((worst.name, day), ()))
    return Episode(
        pipeline=worst.name,
        domain=worst.domain,
        began=began,
        last_seen=end,
        resolved=resolved,
        open=end == latest,
        days=(resolved - began).days if resolved else (end - began).days + 1,
        reliance=worst.reliance,
        trouble=", then ".join(list(dict.fromkeys(trouble(entry) for _, entry in spell))[:3]),
        detail=next((check.gist or check.summary for check in worst.problems), ""),
        cause=" ".join(dict.fromkeys(note.cause for note in noted if note.cause)),
        fix=" ".join(dict.fromkeys(note.fix for note in noted if note.fix)),
        also_affected=tuple(dict.fromkeys(affected)),
    )
