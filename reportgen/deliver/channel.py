"""What a channel is given, and the two steps that it implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from reportgen.config.delivery import Entry
from reportgen.deliver.line import Line
from reportgen.model import Report
from reportgen.render.pages import Renderer

E = TypeVar("E", bound=Entry)
Draft = dict[str, bytes]  # by the name of the file that a dry run writes


@dataclass(frozen=True)
class Message:
    report: Report  # of the entry's domains only
    renderer: Renderer
    link: str | None  # to the full report
    id: str  # the same for every try at one edition
    corrects: str | None  # the headline that was sent earlier for this date
    newest: bool  # no later date has been reported
    memo: dict[str, str]  # kept for this entry and date
    remember: Callable[[], None]  # stores the memo: call it whenever a part has gone out


class Channel(ABC, Generic[E]):
    def __init__(self, entry: E) -> None:
        self.entry = entry

    @property
    def edits(self) -> bool:
        """Whether it keeps what it sent up to date, also when the verdict is the same."""
        return False

    def owes(self, message: Message) -> bool:
        """Whether somebody still lacks an edition that has gone out."""
        return False

    @abstractmethod
    def draft(self, message: Message) -> Draft:
        """What would go out. It reads no secret and calls nobody."""

    @abstractmethod
    def send(self, message: Message, draft: Draft, line: Line) -> None:
        """Raises Failed."""


class Wiki(Channel[E]):
    @property
    def edits(self) -> bool:
        return True


def page_titles(message: Message, title: str | None) -> dict[str, str]:
    """A wiki's pages, by role. A past day never replaces the latest."""
    stem = " ".join((title or message.report.title).split())
    return {"day": f"{stem} {message.report.date}", **({"latest": f"{stem} latest"} if message.newest else {})}
