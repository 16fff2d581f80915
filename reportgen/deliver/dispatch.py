"""Runs the entries side by side, each under its own lock and time limit, and records what went out."""

import importlib
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from reportgen import atomic
from reportgen.config.delivery import Entry
from reportgen.deliver import ledger
from reportgen.deliver.channel import Channel, Draft, Message
from reportgen.deliver.editions import next_edition
from reportgen.deliver.incidents import Event, Pager
from reportgen.deliver.ledger import Book, Ledger, digest, overtaken
from reportgen.deliver.line import Line
from reportgen.errors import ReportgenError, StateError
from reportgen.model import Report
from reportgen.render.pages import Renderer
from reportgen.render.terminal import near
from reportgen.words import count

State = Literal["sent", "corrected", "updated", "drafted", "skipped", "failed"]
Outcome = tuple[State, str]
GRACE_SECONDS = 1.0  # for a call that is timing out to say so itself
_OVERTAKEN: Outcome = ("skipped", "a later report has been written or sent")


class Result(msgspec.Struct, frozen=True):
    entry: str
    state: State
    detail: str

    @property
    def failed(self) -> bool:
        return self.state == "failed"


@dataclass(frozen=True)
class Turn:
    """One destination's part in a delivery."""

    label: str
    line: Line
    record: Path  # its ledger
    outbox: Path | None  # where a dry run writes

    def book(self) -> AbstractContextManager[Book]:
        if self.outbox:
            shutil.rmtree(self.outbox, ignore_errors=True)  # an earlier draft must not pass for this one
            return nullcontext(Book(self.record, read_only=True))
        return ledger.locked(self.record, max(0, self.line.deadline - time.monotonic()))

    def drafted(self, draft: Draft) -> Outcome:
        assert self.outbox
        for name, content in draft.items():
            atomic.write(self.outbox / name, content, durable=False)
        return "drafted", f"not sent; what would go out is in {near(self.outbox)}"


def channel_of(entry: Entry) -> Channel[Any] | Pager[Any]:
    found: Channel[Any] | Pager[Any] = importlib.import_module(f"{__package__}.channels.{entry.kind}").CHANNEL(entry)
    return found


def side_by_side(jobs: Sequence[tuple[Turn, Callable[[], Outcome]]]) -> list[Result]:
    """A server that trickles its answer defeats any socket timeout, so a thread that overruns is left behind."""
    results = [Result(turn.label, "failed", "its time limit ran out") for turn, _ in jobs]

    def run(place: int, turn: Turn, job: Callable[[], Outcome]) -> None:
        try:
            results[place] = Result(turn.label, *job())
        except Exception as error:  # whatever one entry meets, the others go on, and no traceback shows a secret
            why = str(error) if isinstance(error, ReportgenError | OSError) else f"unexpected {error!r}"
            results[place] = Result(turn.label, "failed", turn.line.masked(why))

    threads = [threading.Thread(target=run, args=(place, *job), daemon=True) for place, job in enumerate(jobs)]
    for thread in threads:
        thread.start()
    for thread, (turn, _) in zip(threads, jobs, strict=True):
        thread.join(max(0, turn.line.deadline - time.monotonic()) + GRACE_SECONDS)
    return list(results)


def tell(
    channel: Channel[Any], turn: Turn, report: Report, renderer: Renderer, link: str | None, newest: bool
) -> Outcome:
    with turn.book() as book:
        known, days = book.ledger.days.get(report.date), book.ledger.days
        if known and overtaken(report.as_of, known.as_of):
            return _OVERTAKEN
        day = next_edition(channel.entry, report, book.ledger)
        repeat = bool(known and known.edition == day.edition and known.content)

        def remember() -> None:
            days[report.date] = day
            book.save()

        if not day.edition:
            remember()
            return "skipped", "nothing to send under its filters"
        message = Message(
            report=report,
            renderer=renderer,
            link=link,
            id=f"{report.date}-{day.edition}-{digest([turn.record.stem, report.title, day.verdict])}",
            corrects=day.corrects,
            newest=newest and not any(overtaken(report.as_of, each.as_of) for each in days.values()),
            memo=day.memo,
            remember=remember,
        )
        content = digest(report)
        if repeat and not channel.owes(message) and not (channel.edits and content != day.content):
            remember()
            return "skipped", "already sent"
        draft = channel.draft(message)
        if turn.outbox:
            return turn.drafted(draft)
        channel.send(message, draft, turn.line)
        day.content = content
        remember()
    if repeat and channel.edits:
        return "updated", "updated in place"
    return ("corrected", "sent as a correction") if day.corrects else ("sent", "sent")


def page(pager: Pager[Any], turn: Turn, plan: Callable[[Ledger], list[Event] | None]) -> Outcome:
    """`plan` gives None for news that is out of date. A page goes out even if it cannot be recorded."""
    with ExitStack() as stack:
        fault: Exception | None = None
        try:
            book = stack.enter_context(turn.book())
        except StateError as error:
            book, fault = Book(), error
        events = plan(book.ledger)
        if events is None:
            return _OVERTAKEN
        if turn.outbox and events:
            return turn.drafted({f"event-{n:02}.json": pager.draft(event) for n, event in enumerate(events, 1)})
        for event in events:
            pager.send(pager.draft(event), turn.line)
            if event.opens:
                book.ledger.incidents[event.pipeline] = event.opens
            else:
                del book.ledger.incidents[event.pipeline]
            try:
                book.save()
            except OSError as error:
                fault = error
        if not events:
            book.save()
    opened = sum(bool(event.opens) for event in events)
    done = f"{count(opened, 'page')} sent, {len(events) - opened:,} resolved" if events else "nothing new to page"
    if fault:
        return "failed", f"{done}, but {fault}"
    return "sent" if events else "skipped", done
