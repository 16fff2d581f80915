"""What the gate did to each batch's rows, the rows that it held, and who has closed them. Nothing here is deleted."""

import datetime as dt
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from reportgen import atomic
from reportgen.errors import StateError

SCHEMA = "reportgen.quarantine.v1"
FOLDER = "quarantine"

T = TypeVar("T")


class Entry(msgspec.Struct, frozen=True, gc=False):
    """One line of the audit log."""

    row: int
    key: str | None
    rule: str
    action: str  # standardise, quarantine, flag or unresolved
    field: str
    reason: str
    before: str | None
    after: str | None


class HeldRow(msgspec.Struct, frozen=True):
    row: int
    key: str | None
    reasons: dict[str, str]  # by rule
    values: dict[str, str | None]  # as they arrived


class Batch(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = SCHEMA
    id: str  # its receipt's
    pipeline: str
    day: dt.date
    time: dt.datetime
    written_at: dt.datetime
    stopped: bool  # then only its audit log is kept, since its rows are all still in the candidate
    published_to: str | None
    published_sha256: str | None
    held_file: str | None
    rows_in: int
    quarantined: int
    standardised: int
    unresolved: int


class Closure(msgspec.Struct, frozen=True, kw_only=True):
    schema: str = SCHEMA
    rows: tuple[int, ...]
    time: dt.datetime
    by: str
    reason: str


class Held(NamedTuple):
    batch: Batch
    row: HeldRow
    status: str  # open, closed, or replaced by a later batch
    closure: Closure | None

    @property
    def id(self) -> str:
        return f"{self.batch.id[-8:]}-{self.row.row}"


class Store:
    """One pipeline's batches, a folder each. A file is written once, so gates, reports and closers need no lock."""

    def __init__(self, state: Path, pipeline: str) -> None:
        plain = re.sub(r"[^A-Za-z0-9_-]", "-", pipeline)[:60]
        self.folder = state / FOLDER / f"{plain}_{hashlib.sha256(pipeline.encode()).hexdigest()[:8]}"

    def put_rows(self, batch: Batch, audit: Sequence[Entry], held: Sequence[HeldRow], held_path: Path | None) -> None:
        """They count for nothing until `put` follows."""
        folder, lines = self.folder / batch.id, msgspec.json.Encoder().encode_lines
        if audit:
            atomic.write(folder / "audit.jsonl", lines(audit))
        if batch.held_file and held_path:
            atomic.write(folder / "rows.jsonl", lines(held))
            with held_path.open("rb") as source, atomic.replacing(folder / batch.held_file) as copy:
                shutil.copyfileobj(source, copy)

    def put(self, batch: Batch) -> None:
        atomic.write(self.folder / batch.id / "batch.json", msgspec.json.format(msgspec.json.encode(batch)) + b"\n")

    def close(self, batch: Batch, closure: Closure) -> None:
        atomic.write(self.folder / batch.id / f"closed-{os.urandom(6).hex()}.json", msgspec.json.encode(closure))

    def batches(self, as_of: dt.datetime | None) -> list[Batch]:
        """Oldest first."""
        found = [
            batch for batch in _each(self.folder.glob("*/batch.json"), Batch) if batch.time <= (as_of or batch.time)
        ]
        return sorted(found, key=lambda batch: (batch.time, batch.written_at))

    def closures(self, batch: Batch, as_of: dt.datetime) -> dict[int, Closure]:
        found = _each((self.folder / batch.id).glob("closed-*.json"), Closure)
        latest_first = sorted((each for each in found if each.time <= as_of), key=lambda each: each.time, reverse=True)
        return {row: closure for closure in latest_first for row in closure.rows}

    def held(self, batch: Batch) -> list[HeldRow]:
        return _lines(self.folder / batch.id / "rows.jsonl", HeldRow) if batch.held_file else []

    def audit(self, batch: Batch) -> list[Entry]:
        logged = batch.quarantined or batch.standardised or batch.unresolved
        return _lines(self.folder / batch.id / "audit.jsonl", Entry) if logged else []


def standing(batches: Sequence[Batch], snapshot: bool) -> list[Batch]:
    """Those that readers see: a batch gives way to a later one that is published in its place."""
    places = {(batch.published_to, snapshot or batch.day): batch for batch in batches if not batch.stopped}
    return sorted(places.values(), key=lambda batch: (batch.time, batch.written_at))


def _each(paths: Iterable[Path], kind: type[T]) -> list[T]:
    found = []
    for path in paths:
        try:
            fields = msgspec.json.decode(path.read_bytes(), type=dict)
            if fields.get("schema") != SCHEMA:
                raise ValueError(f"its schema is not {SCHEMA}; if a newer reportgen wrote it, upgrade this one")
            found.append(msgspec.convert(fields, kind))
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise _unreadable(path, error) from error
    return found


def _lines(path: Path, kind: type[T]) -> list[T]:
    try:
        return msgspec.json.Decoder(kind).decode_lines(path.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> StateError:
    name = "/".join(path.parts[-4:])
    return StateError(f"{name} cannot be read: {getattr(error, 'strerror', error)}")
