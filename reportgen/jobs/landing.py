"""What publishing a batch would do to its day: the rows that it replaces, and the files that it joins."""

import itertools
import os
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from reportgen.checks.subject import Subject
from reportgen.config.source import DayInFilename
from reportgen.jobs.subjects import Sources
from reportgen.measure.probe import Probe
from reportgen.sources import listing
from reportgen.sources.layout import Part
from reportgen.sources.table import Census, Table

HABIT_DAYS = 7  # on each of which a file must have come, to be awaited
BASELINE_DAYS = 35


@dataclass(frozen=True)
class Landing:
    seen: Table  # the day as its readers would then find it
    replaced: Table | None = None
    beside: list[Part] = field(default_factory=list)  # the day's other published files
    target: Path | None = None  # if it is a file of the pipeline's source


class _Together(Table):
    """One day's rows of several files, which may hold other days too."""

    def __init__(self, files: Table, holders: dict[Part, date | None], day: date) -> None:
        super().__init__(files.readings, files.parts, None)
        self.day_column, self._holders = files.day_column, holders
        if unreadable := files.census(date.min).unreadable:
            raise unreadable[max(unreadable)]
        ((self._rows,),) = self.rows(holders, [day]).query("SELECT count(*) FROM day_rows")

    def census(self, since: date) -> Census:
        return Census(undated=self._rows)

    def whole(self, day: date) -> dict[Part, date | None]:
        return self._holders


def of_file(sources: Sources, batch: Table, day: date, target: Path) -> Landing:
    """Outside the pipeline's source it cannot be told what the batch joins, so it stands for the whole day."""
    source, folder = sources.pipeline.source, sources.project.folder
    own = listing.would_find(source, target, folder)
    published = sources.own_if_any() if own or not sources.pipeline.snapshot else None
    old = listing.describe(str(target.absolute()), source, None, folder) if target.exists() else None
    replaced = sources.opener.files(source, None, [old], published) if old else None
    if not own or not published:
        return Landing(batch, replaced)
    held = published.parts_of(day) if published.day else dict.fromkeys(published.parts, day)
    beside = {part: whole for part, whole in held.items() if Path(part.path).resolve() != target.resolve()}
    if not beside:
        return Landing(batch, replaced, target=target)
    holders = beside | batch.whole(day)
    files = sources.opener.files(source, published.day, list(holders), published)
    return Landing(_Together(files, holders, day), replaced, list(beside), target)


def same_files_before(sources: Sources, subject: Subject, landing: Landing, day: date) -> Probe | None:
    """Where the day still awaits files that always come: earlier days, with only those that this one has so far."""
    published, folder = subject.probe.table, sources.project.folder.resolve()
    if not published or not landing.target:
        return None

    def slot(path: str | Path, of: date) -> str:
        """A file's name, less its day."""
        name = os.path.relpath(Path(path).parent.resolve() / Path(path).name, folder)
        if isinstance(published.day, DayInFilename):
            name = name.replace(of.strftime(published.day.filename), "")
        return re.sub(f"{of:%Y[-_./]?%m[-_./]?%d}", "", name)

    so_far = {slot(landing.target, day), *(slot(part.path, day) for part in landing.beside)}
    earlier = (
        {slot(part.path, each): part for part in published.parts_of(each)}
        for each in itertools.islice(subject.days_before(day), BASELINE_DAYS)
    )
    recent = [files for files in itertools.islice(earlier, HABIT_DAYS) if files]
    if not recent or not so_far < set(recent[0]).intersection(*recent):
        return None
    alike = {files[name]: None for files in (*recent, *earlier) for name in sorted(so_far) if name in files}
    table = sources.opener.files(sources.pipeline.source, published.day, list(alike), published)
    return Probe(table, subject.probe.batch, subject.probe.hour_column)
