"""Measurements kept between runs, each under a fingerprint of what it was measured from.

The cache only saves time. One that is damaged, foreign or cannot be written is done without.
"""

import hashlib
import zlib
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from reportgen import atomic
from reportgen.sources.layout import Layout
from reportgen.sources.spelling.survey import Survey
from reportgen.version import __version__

KEEP_DAYS = 70


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


class Tally(msgspec.Struct, array_like=True):
    """A part's rows by day."""

    days: dict[date, int] = {}
    undated: int = 0
    examples: list[str] = []  # of the undated rows' values
    timed: bool = False  # some day value has a time other than midnight


class FileFacts(msgspec.Struct, array_like=True):
    layout: int | None = None  # an index into `Contents.layouts`
    surveys: dict[str, Survey] = {}
    tally: Tally | None = None
    last_day: date | None = None  # of a file with several days, where its footer tells
    sha256: bytes = b""


class DayFacts(msgspec.Struct, array_like=True):
    fingerprint: str
    values: dict[str, Any] = {}


class Contents(msgspec.Struct, array_like=True):
    definition: str
    layouts: list[Layout] = []
    files: dict[str, FileFacts] = {}
    days: dict[date, DayFacts] = {}
    borrowed: dict[str, str] = {}  # conventions that ambiguous files took from the others


class Cache:
    """One source's measurements. With no `path` they last only for the run."""

    def __init__(self, path: Path | None = None, definition: object = None) -> None:
        self._path = path
        self._stored = b""
        self._days_used: set[date] = set()
        self.contents = Contents(digest(__version__, duckdb.__version__, definition))
        with suppress(OSError, zlib.error, msgspec.DecodeError):
            self._stored = zlib.decompress(path.read_bytes()) if path else b""  # zlib's checksum catches damage
            stored = msgspec.msgpack.decode(self._stored, type=Contents)
            if stored.definition == self.contents.definition:
                self.contents = stored

    def file(self, fingerprint: str) -> FileFacts:
        files = self.contents.files
        return files.get(fingerprint) or files.setdefault(fingerprint, FileFacts())

    def day(self, day: date, fingerprint: str) -> dict[str, Any]:
        self._days_used.add(day)
        if day not in self.contents.days or self.contents.days[day].fingerprint != fingerprint:
            self.contents.days[day] = DayFacts(fingerprint)
        return self.contents.days[day].values

    def forget_measurements(self) -> None:
        self.contents.days.clear()
        self.contents.borrowed.clear()
        for facts in self.contents.files.values():
            facts.tally = None

    def save(self, fingerprints: Collection[str]) -> None:
        """Keeps what is known of these files, and of recent days."""
        contents, latest = self.contents, max(self._days_used, default=date.min)
        contents.files = {key: facts for key, facts in contents.files.items() if key in fingerprints}
        contents.days = {day: facts for day, facts in contents.days.items() if (latest - day).days <= KEEP_DAYS}
        encoded = msgspec.msgpack.encode(contents)
        if self._path and encoded != self._stored:
            with suppress(OSError):
                atomic.write(self._path, zlib.compress(encoded, 1), durable=False)
