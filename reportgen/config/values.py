"""The kinds of single value that the config and the notes hold, beyond text, numbers and dates."""

import os
import re
from datetime import time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import ClassVar, Self

import msgspec

from reportgen.errors import UsageError
from reportgen.words import quoted

VARIABLE = re.compile(r"\$\{(\w+)\}")


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base of every mapping. A `__post_init__` may raise ValueError, which is reported at the mapping's line."""

    shorthand: ClassVar[str | None] = None  # the key that a bare value stands for
    switchable: ClassVar[bool] = False  # whether `off` may stand in its place


class Written:
    """A value with a spelling of its own. `pattern` both parses it and goes into the JSON Schema."""

    pattern: ClassVar[str]
    expected: ClassVar[str]

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(cls.pattern, text.strip())
        if not match:
            raise ValueError(f"expected {cls.expected}, not {quoted(text)}")
        return cls.of(*match.groups())

    @classmethod
    def of(cls, *parts: str) -> Self:
        raise NotImplementedError


class Percent(Fraction, Written):
    """An exact number of percentage points: 0.1% is Percent(1, 10)."""

    pattern = r"(\d{1,9}(?:\.\d{1,12})?|\.\d{1,12})\s*%"
    expected = "a percentage with its sign, such as 0.5%"

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(Decimal(parts[0]))


class Duration(timedelta, Written):
    pattern = r"(\d{1,5}(?:\.\d+)?)\s*(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?)"
    expected = "a length of time with its unit, such as 90m or 2h"

    @classmethod
    def of(cls, *parts: str) -> Self:
        amount, unit = parts
        return cls(seconds=float(amount) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[unit[0]])


class TimeOfDay(time, Written):
    pattern = r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?"
    expected = "a time on the 24-hour clock, such as 03:00"

    @classmethod
    def of(cls, *parts: str) -> Self:
        hour, minute, second = parts
        return cls(int(hour), int(minute), int(second or 0))


class Size(str, Written):
    pattern = r"(\d{1,6}(?:\.\d+)?\s*[MGT]i?B)"
    expected = "a size such as 500MB or 4GB"

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(parts[0])


class Zone(str, Written):
    pattern = r"([\w+/-]+)"
    expected = "a time zone such as Europe/London"

    @classmethod
    def of(cls, *parts: str) -> Self:
        import zoneinfo

        from reportgen.words import nearest

        name = parts[0]
        try:
            zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = nearest(name, zoneinfo.available_timezones())
            raise ValueError(f"unknown time zone {quoted(name)}{hint}") from None
        return cls(name)


class Secret(Written):
    """A credential. Its `${VAR}`s are read only when it is used, and it never prints."""

    pattern = r"([\s\S]*)"
    expected = "text, usually ${VARIABLE}"

    def __init__(self, template: str) -> None:
        self.template = template

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(parts[0])

    def reveal(self) -> str:
        return expand(self.template)

    def __repr__(self) -> str:
        return "Secret(...)"


def expand(text: str) -> str:
    """Replaces each `${VAR}` with that environment variable."""

    def lookup(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise UsageError(f"the environment variable {match[1]} is not set")
        return os.environ[match[1]]

    return VARIABLE.sub(lookup, text)
