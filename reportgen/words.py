"""Figures and lists as a reader outside engineering expects to see them."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

Exact = int | Decimal | Fraction


def number(value: Exact | float) -> str:
    """With thousands separators, and decimals only where there are some."""
    if value == int(value):
        return f"{int(value):,}"
    exact = value if isinstance(value, Decimal) else Decimal(repr(float(value)))
    whole, _, decimals = f"{exact:,f}".partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}"


def count(amount: Exact | float, noun: str, plural: str = "") -> str:
    return f"{number(amount)} {noun if amount == 1 else plural or noun + 's'}"


def rounded(value: Exact, *marks: Exact, places: int = 4) -> Decimal:
    """Rounds, with as many more places as keep the value on its own side of 0, 100 and each mark."""
    exact = Fraction(value)
    size, limits = abs(exact), [Fraction(mark) for mark in (0, 100, *marks)]
    while places < 30 and any(_side(round(size, places), limit) != _side(size, limit) for limit in limits):
        places += 1
    return Decimal(round(exact * 10**places)).scaleb(-places)


def _side(value: Fraction, limit: Fraction) -> int:
    return (value > limit) - (value < limit)


def percent(value: Exact, *marks: Exact, places: int = 2, signed: bool = False) -> str:
    """A percentage that is never rounded onto or across one of the `marks`."""
    shown = rounded(value, *marks, places=places).normalize()
    return f"{shown:{'+' if signed and shown else ''},f}%"


def duration(length: timedelta) -> str:
    minutes = int(length.total_seconds()) // 60
    if not minutes:
        return count(int(length.total_seconds()), "second")
    parts = [(minutes // 1440, "day"), (minutes // 60 % 24, "hour"), (minutes % 60, "minute")]
    return " ".join([count(amount, unit) for amount, unit in parts if amount][:2])


def clock(moment: datetime, today: date) -> str:
    return f"{moment:%H:%M}" if moment.date() == today else f"{moment:%H:%M on %Y-%m-%d}"


def listed(items: Iterable[object], most: int = 8, joiner: str = "and") -> str:
    """`a, b and c`; past `most` items, the rest are counted."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)


def quoted(value: object, longest: int = 120) -> str:
    """A value from the data, set off from the sentence around it."""
    text = str(value)
    return f"“{text if len(text) <= longest else text[:longest] + '…'}”"


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def heading(kind: str) -> str:
    """A kind of check, to start a sentence or head a column."""
    return kind if kind == "dbt" else kind.capitalize()


def nearest(name: str, known: Iterable[str]) -> str:
    """A hint to end an error with: the known name that is most like `name`."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known}
    closest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0)
    return f"; the nearest is {quoted(by_folded[closest[0]])}" if closest else ""


def json_number(value: Exact | None) -> int | float | None:
    return None if value is None else int(value) if value == int(value) else float(value)


def yaml_text(text: str) -> str:
    """Text as it must be typed in a YAML file."""
    import json

    return text if text.isidentifier() and text != "null" else json.dumps(text, ensure_ascii=False)
