"""The rows in quarantine: for the report, and for the people who review them."""

import dataclasses
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from fractions import Fraction

from msgspec.structs import replace

from reportgen.checks import quarantine
from reportgen.checks.allowances import Allowances
from reportgen.checks.subject import HIDDEN, failure
from reportgen.config.project import Project
from reportgen.errors import StateError
from reportgen.model import Backlog
from reportgen.sources.layout import fold
from reportgen.state.quarantine import Batch, Closure, Entry, Held, HeldRow, Store, standing
from reportgen.verdict import Assessment
from reportgen.words import rounded


class Ledger:
    """One pipeline's quarantine as it stood at `as_of`, or else all of it. Raises StateError."""

    def __init__(self, project: Project, pipeline: str, as_of: datetime | None) -> None:
        self.store = Store(project.state, pipeline)
        self.pipeline = project.pipeline(pipeline)
        self.snapshot = self.pipeline.snapshot
        self.batches = self.store.batches(as_of)
        # A gate given today's date stands at the end of the day, and its rows must be in sight before that.
        self.as_of = as_of or max([project.moment(None), *(batch.time for batch in self.batches)])
        self.standing = standing(self.batches, self.snapshot)

    def open_rows(self, batch: Batch) -> int:
        return batch.quarantined and batch.quarantined - len(self.store.closures(batch, self.as_of))

    def of_day(self, day: date | None) -> list[Batch]:
        """A batch that was only checked does not count beside one that was published."""
        batches = [batch for batch in self.standing if self.snapshot or batch.day == day]
        return [batch for batch in batches if batch.published_to] or batches[-1:]

    def backlog(self, day: date | None) -> Backlog:
        waiting = [(batch, rows) for batch in self.standing if (rows := self.open_rows(batch))]
        rows, shown = sum(rows for _, rows in waiting), self.of_day(day)
        return Backlog(
            rows_in=sum(batch.rows_in for batch in shown),
            published=sum(batch.rows_in - batch.quarantined for batch in shown),
            quarantined=sum(batch.quarantined for batch in shown),
            standardised=sum(batch.standardised for batch in shown),
            unresolved=sum(batch.unresolved for batch in shown),
            open=rows,
            ratio=float(rounded(Fraction(100 * rows, sum(batch.rows_in for batch, _ in waiting) or 1), places=1)),
            oldest_hours=(self.as_of - waiting[0][0].time) / timedelta(hours=1) if waiting else None,
        )

    def held(
        self, only_open: bool, day: date | None = None, rule: str | None = None, with_sensitive: bool = False
    ) -> Iterator[Held]:
        current = {batch.id for batch in self.standing}
        for batch in filter(self.open_rows, self.standing) if only_open else self.batches:
            closures = self.store.closures(batch, self.as_of)
            for row in self.store.held(batch) if day in (None, batch.day) else ():
                status = "closed" if row.row in closures else "open" if batch.id in current else "replaced"
                if (status == "open" or not only_open) and rule in (None, *row.reasons):
                    yield Held(batch, row if with_sensitive else self._masked(row), status, closures.get(row.row))

    def _masked(self, row: HeldRow) -> HeldRow:
        hidden = set(map(fold, self.pipeline.sensitive))
        return replace(row, values={name: HIDDEN if fold(name) in hidden else v for name, v in row.values.items()})

    def audit(self, day: date | None, rule: str | None) -> list[tuple[Batch, list[Entry]]]:
        """Of every batch for that day, or else of the latest."""
        batches = [batch for batch in self.batches if batch.day == day] if day else self.batches[-1:]
        return [(batch, [e for e in self.store.audit(batch) if rule in (None, e.rule)]) for batch in batches]

    def close(self, rows: Sequence[Held], by: str, reason: str) -> None:
        by_batch: dict[Batch, list[int]] = {}
        for held in rows:
            by_batch.setdefault(held.batch, []).append(held.row.row)
        for batch, numbers in by_batch.items():
            self.store.close(batch, Closure(rows=tuple(numbers), time=self.as_of, by=by, reason=reason))


def with_backlog(found: Assessment, project: Project, name: str, as_of: datetime) -> Assessment:
    """Adds the quarantine's check, for a pipeline whose rules have acted at the gate."""
    pipeline, day = project.pipeline(name), found.data_as_of
    try:
        ledger = Ledger(project, name, as_of)
        backlog, open_today = ledger.backlog(day), sum(map(ledger.open_rows, ledger.of_day(day)))
        if not backlog.open and not (pipeline.rules and backlog.rows_in):
            return found
        allowed = Allowances(project.notes, name)
        check = quarantine.of_backlog(name, day, as_of, pipeline.quarantine, backlog, open_today, allowed)
    except StateError as error:
        check = failure(name, pipeline, quarantine.KIND, day, error)
    return dataclasses.replace(found, checks=(*found.checks, check))
