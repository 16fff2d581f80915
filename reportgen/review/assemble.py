"""Builds the Review. It reads nothing and writes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from fractions import Fraction

from reportgen.config.notes import Notes, Waiver
from reportgen.config.settings import Config
from reportgen.model import PipelineReport, Reliance
from reportgen.report import followups
from reportgen.review import habits, incidents
from reportgen.review.model import EndingWaiver, Episode, Review
from reportgen.words import count, number, percent

NOTICE = 7  # days before a waiver ends


def assemble(
    config: Config, notes: Notes, first: date, last: date, reports: Mapping[date, Mapping[str, PipelineReport]]
) -> Review:
    """`reports` holds those from `first` to `last`, oldest first."""
    timelines: dict[str, list[tuple[date, PipelineReport]]] = {}
    for day, entries in reports.items():
        for name, entry in entries.items():
            timelines.setdefault(name, []).append((day, entry))
    verdicts = {day: Reliance.worst(each.reliance for each in entries.values()) for day, entries in reports.items()}
    latest = max(reports, default=last)
    episodes, batches = incidents.incidents(timelines, notes, latest), incidents.stopped_batches(timelines, first)
    punctuality = habits.punctuality(timelines)
    loads, on_time = sum(each.loads for each in punctuality), sum(each.on_time for each in punctuality)
    actions = followups.actions(notes, list(reports.get(latest, {}).values()), last)
    days = [first + timedelta(ahead) for ahead in range((last - first).days + 1)]
    stale = latest < last - timedelta(1)  # today's report may simply be still to come
    return Review(
        title=config.title,
        first=first,
        last=last,
        headline=_headline(episodes, len(reports), len(days), latest if stale else None),
        reliance=Reliance.worst([verdicts.get(latest, Reliance.UNKNOWN), *([Reliance.UNKNOWN] if stale else [])]),
        days={day: verdicts.get(day) for day in days},
        on_time_rate=habits.rate(on_time, loads) if loads else None,
        on_time_text=_on_time(on_time, loads),
        incidents=episodes,
        stopped_batches=batches,
        punctuality=punctuality,
        repeat_offenders=incidents.repeat_offenders(timelines, episodes, batches),
        noisy_checks=habits.noisy_checks(timelines, notes),
        overdue_actions=tuple(action for action in actions if action.overdue),
        unassigned=tuple(action for action in actions if action.owner is None),
        disputes=tuple(sorted(followups.disputes(notes, last), key=lambda dispute: -dispute.age_days)),
        waivers=tuple(sorted(_ending(notes, first, last), key=lambda waiver: waiver.until)),
    )


def _headline(episodes: Sequence[Episode], reports: int, days: int, last_report: date | None) -> str:
    if not reports:
        return f"There is no report in {count(days, 'day')}, so nothing is known of the data."
    span = count(days, "day") if reports == days else f"the {count(reports, 'report')} of {days:,} days"
    still = sum(episode.open for episode in episodes)
    text = f"No incident in {span}."
    if episodes:
        text = f"{count(len(episodes), 'incident')} in {span}; {number(still) if still else 'none'} still open."
    return f"{text} There has been no report since {last_report}." if last_report else text


def _on_time(on_time: int, loads: int) -> str:
    if not loads:
        return "No load's arrival was checked."
    return f"{percent(Fraction(100 * on_time, loads), places=1)} on time: {number(on_time)} of {count(loads, 'load')}."


def _ending(notes: Notes, first: date, last: date) -> Iterator[EndingWaiver]:
    """Those that end soon or ended within the review, unless another carries on from them."""
    for waiver in notes.waivers:
        renewed = any(
            _subject(other) == _subject(waiver)
            and other.until > waiver.until
            and ((other.opened or first) - waiver.until).days <= 1
            for other in notes.waivers
        )
        if (waiver.opened or last) <= last and first <= waiver.until <= last + timedelta(NOTICE) and not renewed:
            pipeline, check = _subject(waiver)
            left = (waiver.until - last).days
            yield EndingWaiver(
                pipeline=pipeline,
                check=check,
                owner=waiver.owner,
                until=waiver.until,
                days_left=left,
                reason=waiver.reason,
            )


def _subject(waiver: Waiver) -> tuple[str, str]:
    named = waiver.rule or waiver.column
    return waiver.pipeline, f"{waiver.check} ({named})" if named else waiver.check
