"""What each entry has been sent: one JSON file for each, locked while it is sending."""

import datetime as dt
import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock
import msgspec

from reportgen import atomic
from reportgen.config.delivery import Entry
from reportgen.config.values import Secret
from reportgen.errors import StateError
from reportgen.model import Reliance

SCHEMA = "reportgen.deliveries.v1"


class Day(msgspec.Struct, kw_only=True):
    """The last report of one date that the entry was offered."""

    as_of: dt.datetime
    verdict: str  # a digest, empty where nothing is amiss
    reliance: Reliance
    headline: str
    alerts: frozenset[str] = frozenset()  # the score alerts so far
    edition: int = 0  # 0 if its filters passed the report over, 1 for the first message, then the corrections
    corrects: str | None = None  # the headline of the edition before
    content: str = ""  # a digest of the whole report, set once all of it has gone out
    memo: dict[str, str] = {}  # the channel's own: who has had it, the message to edit


class Incident(msgspec.Struct, kw_only=True):
    """A page that is open."""

    key: str
    mark: str  # a digest of what it last said
    paged_at: dt.datetime
    as_of: dt.datetime
    stopped_day: dt.date | None = None  # of the batch that the gate stopped
    reported: bool = False  # a report found more than that stop


class Ledger(msgspec.Struct, kw_only=True):
    schema: str = SCHEMA
    latest: dt.datetime | None = None  # the time of the newest report acted on
    days: dict[dt.date, Day] = {}
    incidents: dict[str, Incident] = {}  # by pipeline


class Book:
    """A ledger and its file. One without a file forgets."""

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        self._path = None if read_only else path
        try:
            self.ledger = msgspec.json.decode(path.read_bytes(), type=Ledger) if path and path.exists() else Ledger()
        except (OSError, msgspec.DecodeError) as error:
            raise StateError(f"{path} cannot be read ({error}); delete it to send afresh") from error
        if self.ledger.schema != SCHEMA:
            raise StateError(f"a newer reportgen wrote {path}; upgrade this one")

    def save(self) -> None:
        if self._path:
            atomic.write(self._path, msgspec.json.encode(self.ledger))


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[Book]:
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(path.with_suffix(".lock"), timeout=seconds))
        except filelock.Timeout:
            raise StateError("another reportgen is still sending to it") from None
        except OSError as error:
            raise StateError(f"what is sent cannot be recorded in {path.parent}: {error.strerror}") from error
        yield Book(path)


def identity(entry: Entry) -> str:
    """The same wherever the entry stands in the list, and whatever its variables hold."""
    places = [getattr(entry, key) for key in entry.destination]
    written = [place.template if isinstance(place, Secret) else str(place) for place in places]
    return f"{entry.kind}-{digest(entry.name or [written, sorted(entry.domains), entry.reliance, entry.only_changes])}"


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def overtaken(time: dt.datetime, by: dt.datetime | None) -> bool:
    """A time still to come is a mistyped --as-of or a day's end, and must not hold back the reports before it."""
    return by is not None and time.timestamp() < by.timestamp() <= dt.datetime.now(dt.UTC).timestamp()
