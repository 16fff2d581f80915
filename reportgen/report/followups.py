"""What people have to do or decide, from the notes as they stood on the report's date."""

from collections.abc import Iterator, Sequence
from datetime import date

from reportgen.config.notes import Notes
from reportgen.model import Action, Dispute, Fact, PipelineReport, Status
from reportgen.report.changes import trouble


def disputes(notes: Notes, today: date) -> tuple[Dispute, ...]:
    return tuple(
        Dispute(
            title=note.title,
            owner=note.owner,
            opened=note.opened,
            age_days=(today - note.opened).days,
            domains=note.domains,
            text=note.text,
        )
        for note in notes.disputes
        if note.opened <= today < (note.resolved or date.max)
    )


def actions(notes: Notes, pipelines: Sequence[PipelineReport], today: date) -> tuple[Action, ...]:
    """The open actions, soonest first, and then each problem that none of them covers."""
    taken = [
        Action(action=n.action, owner=n.owner, due=n.due, pipeline=n.pipeline, overdue=bool(n.due and n.due < today))
        for n in notes.actions
        if (n.opened or today) <= today < (n.done or date.max)
    ]
    covered = {action.pipeline for action in taken}
    unassigned = (
        Action(action=f"Look into {pipeline.name}: {trouble(pipeline)}", owner=None, pipeline=pipeline.name)
        for pipeline in sorted(pipelines, key=lambda pipeline: -pipeline.reliance.rank)
        if pipeline.status != Status.CLEAN and not pipeline.follows and pipeline.name not in covered
    )
    return (*sorted(taken, key=lambda action: action.due or date.max), *unassigned)


def expired_waivers(notes: Notes, today: date) -> Iterator[Fact]:
    renewed = {
        (w.pipeline, w.check, w.column or w.rule) for w in notes.waivers if (w.opened or today) <= today <= w.until
    }
    for waiver in notes.waivers:
        if waiver.until < today and (waiver.pipeline, waiver.check, waiver.column or waiver.rule) not in renewed:
            what = f"{waiver.check} in {waiver.column}" if waiver.column else waiver.rule or waiver.check
            text = f"Its waiver for {what} expired on {waiver.until}. {waiver.owner} can renew it or remove it."
            yield Fact(waiver.pipeline, text)
