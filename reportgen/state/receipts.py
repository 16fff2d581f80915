"""The gate's receipts: one JSON file for each decision, which other jobs may write too."""

import datetime as dt
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from reportgen import atomic, s3
from reportgen.errors import StateError
from reportgen.model import Check, Outcome

SCHEMA = "reportgen.receipt.v1"
MAX_BYTES = 16 * 2**20

Decision = Literal["published", "stopped", "overridden"]


class Alert(msgspec.Struct, frozen=True):
    to: str
    time: dt.datetime


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    """One decision of the gate."""

    schema: str = SCHEMA
    id: str = ""  # its file's name, without `.json`
    pipeline: str
    time: dt.datetime
    day: dt.date
    decision: Decision
    sha256: str | None = None
    candidate: str | None = None
    published_to: str | None = None
    override: str | None = None
    checks: tuple[Check, ...] = ()
    alerts: tuple[Alert, ...] = ()
    written_at: dt.datetime | None = None

    @property
    def objections(self) -> list[Check]:
        """The checks that stop a batch, worst first."""
        found = [check for check in self.checks if check.outcome in (Outcome.STOP, Outcome.ERROR)]
        return sorted(found, key=lambda check: -check.outcome.rank)

    @property
    def markers(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == Outcome.WARN]


class Stored(NamedTuple):
    name: str
    modified: float


class Found(NamedTuple):
    by_pipeline: dict[str, list[Receipt]]  # oldest first
    faults: list[str]


def new_id(pipeline: str, time: dt.datetime) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]", "-", pipeline)[:80]
    return f"{time:%Y-%m-%dT%H%M%S}_{plain}_{os.urandom(4).hex()}"


class Receipts:
    def __init__(self, folder: Path | str, zone: ZoneInfo) -> None:
        """`folder` is a path, or an s3:// address."""
        self.folder = folder
        self._store = _Bucket(str(folder)) if s3.is_url(folder) else _Folder(Path(folder))
        self.zone = zone

    def write(self, receipt: Receipt) -> None:
        """Writing the same `id` again replaces that receipt."""
        try:
            self._store.put(f"{receipt.id}.json", msgspec.json.format(msgspec.json.encode(receipt)) + b"\n")
        except OSError as error:
            raise StateError(f"the receipt cannot be written to {self.folder}: {error.strerror}") from error

    def read(self, since: dt.date, as_of: dt.datetime) -> Found:
        """Those not after `as_of`. A file whose name starts with a date before `since` is not opened."""
        found, dated = Found({}, []), []
        try:
            files = sorted(each for each in self._store.listed() if _is_wanted(each.name, since))
        except OSError as error:
            return Found({}, [f"the receipts cannot be listed: {error.strerror}"])
        self._store.expect([name for name, _ in files])
        for name, modified in files:
            try:
                receipt = self._decode(self._store.get(name))
            except (OSError, ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
                found.faults.append(f"the receipt {name} cannot be read: {getattr(error, 'strerror', error)}")
                continue
            if receipt.time.timestamp() <= as_of.timestamp():
                written = receipt.written_at.timestamp() if receipt.written_at else modified
                dated.append((receipt.time.timestamp(), written, receipt))
        for *_, receipt in sorted(dated, key=lambda each: each[:2]):
            found.by_pipeline.setdefault(receipt.pipeline, []).append(receipt)
        return found

    def _decode(self, content: bytes) -> Receipt:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
        fields = msgspec.json.decode(content.decode("utf-8-sig"), type=dict)
        if fields.get("schema", SCHEMA) != SCHEMA:
            raise ValueError(f"its schema is not {SCHEMA}; if a newer reportgen wrote it, upgrade this one")
        receipt = msgspec.convert(fields, Receipt)
        time = receipt.time.astimezone(self.zone) if receipt.time.tzinfo else receipt.time.replace(tzinfo=self.zone)
        return msgspec.structs.replace(receipt, time=time)


def _is_wanted(name: str, since: dt.date) -> bool:
    earlier = re.match(r"\d{4}-\d\d-\d\d", name) and name[:10] < since.isoformat()
    return name.endswith(".json") and not name.startswith(".") and not earlier


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def listed(self) -> Iterator[Stored]:
        if self.path.exists():
            for entry in os.scandir(self.path):
                if not entry.name.startswith("."):  # a gate's draft may be gone by now
                    yield Stored(entry.name, entry.stat().st_mtime)

    def expect(self, names: Sequence[str]) -> None:
        """Says which receipts are about to be read."""

    def get(self, name: str) -> bytes:
        with (self.path / name).open("rb") as file:
            return file.read(MAX_BYTES + 1)

    def put(self, name: str, content: bytes) -> None:
        atomic.write(self.path / name, content)


class _Bucket:
    def __init__(self, url: str) -> None:
        self.url = s3.folder(url)
        self._fetched: dict[str, bytes] = {}

    def listed(self) -> Iterator[Stored]:
        return (Stored(each.url.removeprefix(self.url), each.modified) for each in s3.objects(self.url, deep=False))

    def expect(self, names: Sequence[str]) -> None:
        with suppress(OSError):  # `get` will tell which one it was
            self._fetched = dict(zip(names, s3.side_by_side(self.get, names), strict=True))

    def get(self, name: str) -> bytes:
        return self._fetched.pop(name, None) or b"".join(s3.read(self.url + name, span=range(MAX_BYTES + 1)))

    def put(self, name: str, content: bytes) -> None:
        s3.write(self.url + name, content, "application/json")
