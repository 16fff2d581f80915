"""The gate's use of a pipeline's rules: it cleans the candidate, and keeps the record of what was done."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from reportgen.checks import quarantine
from reportgen.checks.allowances import Allowances
from reportgen.checks.subject import Period, Subject, failure
from reportgen.cleaning.cleaner import Cleaned, Cleaner
from reportgen.errors import CannotCheck, StateError
from reportgen.jobs.request import Gated, Request
from reportgen.jobs.subjects import Sources
from reportgen.measure.probe import Probe
from reportgen.model import Backlog, Check
from reportgen.sources.layout import Part
from reportgen.sources.table import Table
from reportgen.state.past import Past
from reportgen.state.quarantine import Batch, Store
from reportgen.state.receipts import Receipt


class Cleaning:
    """Only the rules named in `may_change` hold or rewrite rows."""

    def __init__(self, request: Request, candidate: Path, may_change: Collection[str]) -> None:
        self.request, self.candidate, self.may_change = request, candidate, may_change
        self.pipeline = request.project.pipeline(request.pipeline)
        self.cleaned: Cleaned | None = None
        self.fault: CannotCheck | None = None

    @property
    def path(self) -> Path:
        """What is checked, and published."""
        return self.cleaned.path if self.cleaned else self.candidate

    def run(
        self, sources: Sources, published: Table | None, past: Past, day: date, part: Callable[[Path], Part]
    ) -> None:
        # Rows outside the source's `where` are published too, so all are numbered and each rule leaves them alone.
        source, rules = replace(self.pipeline.source, where=None), self.pipeline.rules
        if scope := self.pipeline.source.where:
            rules = {name: replace(r, where=f"({scope}\n) AND ({r.where or 'true'}\n)") for name, r in rules.items()}
        pipeline, as_of = replace(self.pipeline, source=source, rules=rules), self.request.as_of

        def open_file(path: Path) -> Subject:
            probe = Probe(None, (day, sources.opener.files(source, None, [part(path)], published)))
            return dataclasses.replace(sources.subject(probe, as_of, past, live=False), pipeline=pipeline)

        def new_file() -> Path:
            return sources.opener.session.engine.scratch_file("".join(self.candidate.suffixes))

        self.cleaned = self.fault = None
        try:
            cleaner = Cleaner(self.candidate, Period(day, as_of.date(), at_gate=True), open_file, new_file)
            self.cleaned = cleaner.clean(self.may_change)
        except CannotCheck as error:
            self.fault = error

    def checks(self, day: date) -> list[Check]:
        name, project = self.request.pipeline, self.request.project
        if self.fault:
            return [failure(name, self.pipeline, quarantine.KIND, day, self.fault)]
        if not self.cleaned:
            return []
        by_rule = Counter(entry.rule for entry in self.cleaned.audit if entry.action == "quarantine")
        limits, allowed = self.pipeline.quarantine, Allowances(project.notes, name)
        return [
            quarantine.of_batch(name, day, self.request.as_of.date(), limits, _done(self.cleaned), by_rule, allowed)
        ]

    def file(self, receipt: Receipt) -> Gated:
        """Held rows are safe on disk before any batch that lacks them is published."""
        if not self.cleaned:
            return self.request.file(receipt)
        store, batch = Store(self.request.project.state, receipt.pipeline), self._batch(receipt, self.cleaned)
        try:
            store.put_rows(batch, self.cleaned.audit, self.cleaned.held, self.cleaned.held_path)
            gated = self.request.file(receipt)
            store.put(batch)
        except OSError as error:
            fault = StateError(f"the audit log cannot be written to {store.folder}: {error.strerror}")
            if not batch.stopped:
                raise fault from error
            return Gated(self.request.file(receipt).receipt, fault)
        return gated

    def _batch(self, receipt: Receipt, cleaned: Cleaned) -> Batch:
        done, stopped = _done(cleaned), receipt.decision == "stopped"
        with cleaned.path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return Batch(
            id=receipt.id,
            pipeline=receipt.pipeline,
            day=receipt.day,
            time=receipt.time,
            written_at=receipt.written_at or receipt.time,
            stopped=stopped,
            published_to=receipt.published_to,
            published_sha256=sha256 if receipt.published_to else None,
            held_file="held" + "".join(self.candidate.suffixes) if cleaned.held and not stopped else None,
            rows_in=done.rows_in,
            quarantined=done.quarantined,
            standardised=done.standardised,
            unresolved=done.unresolved,
        )


def _done(cleaned: Cleaned) -> Backlog:
    def rows(*actions: str) -> int:
        return len({entry.row for entry in cleaned.audit if entry.action in actions})

    return Backlog(
        rows_in=cleaned.rows_in,
        published=cleaned.rows_in - len(cleaned.held),
        quarantined=len(cleaned.held),
        standardised=rows("standardise"),
        unresolved=rows("flag", "unresolved"),
    )
