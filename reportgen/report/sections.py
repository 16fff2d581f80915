"""The account of each pipeline that needs one."""

from collections.abc import Sequence
from datetime import date

from reportgen.config.notes import Notes
from reportgen.model import Fact, Incident, Outcome, PipelineReport, Reliance, Section, Status, Stop
from reportgen.verdict import Assessment
from reportgen.words import count, listed


def section(
    entry: PipelineReport, found: Assessment, notes: Notes, today: date, downstream: Sequence[str]
) -> Section | None:
    incidents = tuple(
        Incident(cause=note.cause, fix=note.fix, text=note.text)
        for note in notes.incidents
        if note.pipeline == entry.name and note.date <= today <= (note.until or note.date)
    )
    amiss = entry.status != Status.CLEAN and not entry.follows
    if not (amiss or incidents or found.stops or any(check.waiver for check in entry.checks)):
        return None
    facts = []
    if entry.since and entry.since < today:
        facts.append(Fact("Since", f"{entry.since} (day {(today - entry.since).days + 1:,})"))
    if entry.origin:
        facts.append(Fact("Upstream", f"It is built on {entry.origin}, and takes its reliance from that."))
    if downstream:
        facts.append(Fact("Also affects", f"{listed(downstream, 20)}, built on it."))
    title, opening = _published(entry, found.stops) if entry.arrived else _not_arrived(entry, found)
    return Section(title=title, opening=opening, facts=tuple(facts), stops=found.stops, incidents=incidents)


def _not_arrived(entry: PipelineReport, found: Assessment) -> tuple[str, str]:
    if entry.absence and entry.absence.undated:
        readers = "Readers still see earlier data, of a date that nothing records."
    elif entry.data_as_of is None:
        readers = "There is no earlier data to fall back on."
    elif entry.data_as_of == entry.expected_day:
        readers = "Readers see the day as far as it has come."
    else:
        readers = f"Readers still see {entry.data_as_of}"
        if any(check.kind != "freshness" for check in entry.problems):
            readers += ", which has problems of its own."
        elif entry.reliance == Reliance.DATED:
            readers += ", which passed its checks."
        else:
            readers += f", {count(found.behind, 'scheduled day')} behind."
    if entry.status == Status.FAILED_CLOSED:
        return (
            "failed closed, as designed",
            f"The safeguard worked: it stopped a batch before anyone could read it. {readers}",
        )
    if entry.absence:
        return f"stale: {entry.absence.cause}", f"The expected data has not arrived: {entry.absence.text}. {readers}"
    return "stale", f"The expected data has not arrived. {readers}"


def _published(entry: PipelineReport, stops: Sequence[Stop]) -> tuple[str, str]:
    outcomes = {check.outcome for check in entry.problems}
    if Outcome.STOP in outcomes:
        forced = any(stop.overridden and stop.day == entry.data_as_of for stop in stops)
        how = "was published by override" if forced else "is already in front of readers"
        return (
            "published, but not fit to use",
            f"Data that fails a check outright {how}. Do not use it until it is mended.",
        )
    if Outcome.ERROR in outcomes:
        return "could not be checked", "At least one check could not run, so nothing vouches for this data."
    if outcomes and all(check.kind == "coverage" for check in entry.problems):
        return (
            "not whole",
            "The latest day passed its checks, but figures that span several days take in the fault below.",
        )
    if outcomes:
        return "published with a marker", _why_published(entry)
    if waived := [check for check in entry.checks if check.waiver]:
        kinds = listed(dict.fromkeys(check.kind for check in waived))
        return (
            f"{kinds} under a waiver",
            "A known breach has been accepted for now, and stays in view until it is mended.",
        )
    if any(not stop.overridden for stop in stops):
        return "a bad batch was kept out", "The safeguard worked, and the data that readers see passed its checks."
    if stops:
        return (
            "published by override",
            "A batch was let through over the gate's objection. The latest data passes its checks.",
        )
    return "noted", "Its checks found no problem. The notes add this."


def _why_published(entry: PipelineReport) -> str:
    problems = [check for check in entry.problems if check.kind != "coverage"]
    if all(check.slice for check in problems):
        return "The gap is confined to rows that can be named, and the rest are within the limit, so the data stands."
    if any(check.waiver for check in problems):
        return "A waiver lowers what would have been a stop, so the data stands."
    return "It is beyond a threshold but short of a stop, so the data stands."
