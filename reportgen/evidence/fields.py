"""Reads another tool's JSON strictly: a field that is there and makes no sense is a complaint, never a default."""

import codecs
import json
import math
import stat
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, tzinfo
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from reportgen.errors import CannotCheck
from reportgen.words import number, quoted

T = TypeVar("T")
LARGEST = 10**15


def content(path: Path, most_mb: int) -> bytes:
    """Raises CannotCheck with what follows the file's name in a sentence."""
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise CannotCheck("is not a file")
        if found.st_size > most_mb * 2**20:
            raise CannotCheck(f"is larger than {most_mb:,} MB")
        return path.read_bytes()
    except OSError as error:
        raise CannotCheck(f"cannot be read: {error.strerror}") from error


def utf8(raw: bytes) -> bytes:
    """PowerShell and Notepad save JSON with a byte order mark, and sometimes as UTF-16."""
    encoding = json.detect_encoding(raw)
    return raw.removeprefix(codecs.BOM_UTF8) if encoding.startswith("utf-8") else raw.decode(encoding).encode()


def parse(raw: bytes) -> object:
    """Raises CannotCheck, also for NaN and for a repeated key, of which a lenient reader would drop one."""

    def refuse(constant: str) -> NoReturn:
        raise CannotCheck(f"holds {constant}, which is not a number")

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise CannotCheck(f"gives {quoted(_whole(key))} twice")
            found[key] = value
        return found

    try:
        return json.loads(utf8(raw), parse_constant=refuse, object_pairs_hook=unique)
    except UnicodeError:
        raise CannotCheck("is not JSON: its encoding is not UTF-8") from None
    except RecursionError:
        raise CannotCheck("is nested too deeply") from None
    except ValueError as error:
        raise CannotCheck(f"is not JSON: {error}") from None


def exact(value: float) -> Fraction:
    """The decimal that was written, rather than the float that is nearest to it."""
    return Fraction(repr(value))


def _whole(text: str) -> str:
    """JSON can spell half of a character, which nothing can write out again."""
    return text.encode(errors="replace").decode()


class Fields:
    """A JSON object. A path such as `quality.score` reaches into it, and a method takes any number of synonyms."""

    def __init__(self, values: dict[str, Any], complaints: list[str], prefix: str = "") -> None:
        self.values = values
        self.complaints = complaints
        self.prefix = prefix

    def each(self, *paths: str) -> Iterator[tuple[str, Any]]:
        for path in paths:
            outer, _, key = path.rpartition(".")
            holder = self.values.get(outer) if outer else self.values
            if isinstance(holder, dict) and key in holder:
                yield path, holder[key]

    def has(self, *paths: str) -> bool:
        return any(value is not None for _, value in self.each(*paths))

    def complain(self, path: str, expected: str, value: object) -> None:
        shown = "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else json.dumps(value)
        self.complaints.append(_whole(f"{self.prefix}{path} must be {expected}, not {shown[:60]}"))

    def typed(self, kind: type[T], expected: str, *paths: str, nullable: bool = True) -> list[T]:
        found = []
        for path, value in self.each(*paths):
            if isinstance(value, kind):
                found.append(value)
            elif value is not None or not nullable:
                self.complain(path, expected, value)
        return found

    def inner(self, path: str) -> "Fields | None":
        found = self.typed(dict, "an object", path)
        return Fields(found[0], self.complaints, f"{self.prefix}{path}.") if found else None

    def flag(self, path: str) -> bool | None:
        return next(iter(self.typed(bool, "true or false", path, nullable=False)), None)

    def text(self, *paths: str) -> str:
        return next((_whole(text.strip()) for text in self.typed(str, "text", *paths) if text.strip()), "")

    def remark(self, *paths: str) -> str:
        """Text that decides nothing, under a key that other tools fill with other things."""
        return next((_whole(value)[:500] for _, value in self.each(*paths) if isinstance(value, str)), "")

    def figure(self, path: str, value: Any, most: int = LARGEST, whole: bool = False) -> float | None:
        if type(value) in (int, float) and 0 <= value <= most and not (whole and value % 1):
            return cast(float, value)
        bounds = "of 0 or more" if most == LARGEST else f"from 0 to {number(most)}"
        self.complain(path, f"a {'whole ' if whole else ''}number {bounds}", value)
        return None

    def figures(self, *paths: str, most: int = LARGEST) -> list[float]:
        found = (self.figure(path, value, most) for path, value in self.each(*paths))
        return [figure for figure in found if figure is not None]

    def amounts(self, *paths: str, most: int = LARGEST, rows: bool = False) -> list[float]:
        """Figures that may be written as text. `rows` are whole and never null, and a list of them is its length."""
        found = []
        for path, value in self.each(*paths):
            if rows or value is not None:
                amount = len(value) if rows and isinstance(value, list) else _unquoted(value)
                found.append(self.figure(path, amount, most, whole=rows))
        return [amount for amount in found if amount is not None]

    def messages(self, *paths: str) -> list[str]:
        """A list of anything, or one message on its own."""
        found = []
        for _, value in self.each(*paths):
            for item in value if isinstance(value, list) else [value] if value else []:
                said = Fields(item, []).remark("message", "summary", "code") if isinstance(item, dict) else ""
                # What an object holds besides its message may be rows of data, which a report must not quote.
                found.append(_whole(item)[:300] if isinstance(item, str) else said or "an entry with no message")
        return found

    def moments(self, *paths: str, zone: tzinfo, day_at: time = time.min) -> list[datetime]:
        found = []
        for path, value in self.each(*paths):
            if moment := _moment(value, zone, day_at):
                found.append(moment)
            elif value is not None:
                self.complain(path, "a date or time such as 2026-08-04T09:30:00Z", value)
        return found


def _unquoted(value: object) -> object:
    try:
        return float(value) if isinstance(value, str) and math.isfinite(float(value)) else value
    except ValueError:
        return value


def _moment(value: Any, zone: tzinfo, day_at: time) -> datetime | None:
    try:
        if not isinstance(value, str):
            moment = datetime.fromtimestamp(value / 1000 if value > 10**11 else value, UTC)
        elif len(value) <= len("2026-08-04"):
            moment = datetime.combine(date.fromisoformat(value), day_at)
        else:
            moment = datetime.fromisoformat(value)
    except (ValueError, TypeError, OverflowError, OSError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or zone) if 1971 <= moment.year <= 2999 else None
