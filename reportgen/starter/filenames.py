"""Tells from their names which files are batches of one table, and the day that each is named for."""

import glob
import re
from collections.abc import Sequence
from datetime import date, timedelta

from reportgen.config.source import DayInFilename
from reportgen.sources.listing import named_day

_YEAR, _MONTH = r"(?:19|20)\d\d", r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?<!\d)(?:(?P<ymd>{_YEAR}(?P<a>[-_./ ])\d\d?(?P=a)\d\d?(?!\d)|{_YEAR}[01]\d[0-3]\d)"
    rf"|(?P<dmy>\d\d?(?P<b>[-_. ])\d\d?(?P=b){_YEAR}(?!\d)|[0-3]\d[0-3]\d{_YEAR}(?!\d))"
    rf"|(?P<named>\d\d?(?P<c>[-_. ]?){_MONTH}(?P=c){_YEAR}(?!\d))"
    rf"|(?P<keys>(?P<y>\w+=){_YEAR}(?P<m>/\w*m\w*=)\d\d?(?P<d>/\w*d\w*=)\d\d?(?=/)))"
)
_KEY_VALUE = r"(?<==)[^/]*(?=/)"
_SERIAL = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![a-z])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z])|\d+"
ANY = "\0"  # no path holds one


def shape(name: str) -> str:
    """The name with what changes from batch to batch marked as `ANY`. Numbers before a date tell tables apart."""
    name = re.sub(_KEY_VALUE, ANY, name)
    if found := _DATE.search(name):
        start, rest = name[: found.start()], _DATE.sub(_blank, name[found.start() :])
    else:
        folders, slash, rest = name.rpartition("/")
        start = re.sub(r"(?<![^/])\d+(?=/)", ANY, folders + slash)
    stem, suffix = re.fullmatch(r"(?s)(.*?)((?:\.\w+)?(?:\.gz)?)", rest).groups()  # type: ignore[union-attr]
    return start + re.sub(f"{ANY}(?:[-_.:T ]?{ANY})+", ANY, re.sub(_SERIAL, ANY, stem)) + suffix


def _blank(found: re.Match[str]) -> str:
    return "/".join(ANY * (found[0].count("/") + 1))


def is_dated(name: str) -> bool:
    return bool(_DATE.search(name))


def literal(path: str) -> str:
    """As a source's `path` must spell it, where `${` reads the environment."""
    return glob.escape(path).replace("${", "[$]{")


def pattern(shaped: str, others: Sequence[str]) -> str:
    """A glob for the shape, which takes in none of the `others`."""
    pieces = [literal(piece) for piece in shaped.split(ANY)]
    loose = re.compile("[^/]*".join(map(re.escape, shaped.split(ANY))))
    if not any(map(loose.fullmatch, others)):
        return "*".join(pieces)
    tight = pieces[0]
    for piece in pieces[1:]:
        tight += ("*" if tight.endswith("=") else "[0-9]*[0-9]" if piece.startswith(".") else "[0-9]*") + piece
    return tight


def day_patterns(names: Sequence[str]) -> list[str]:
    """Those that fit every name, with the one that packs the days closest first."""
    found = next(reversed(list(_DATE.finditer(names[-1]))), None)
    if not found:
        return []
    orders = {"ymd": ["Ymd"], "dmy": ["dmY", "mdY"], "named": ["dbY", "dBY"]}.get(found.lastgroup or "", [])
    between = found["a"] or found["b"] or found["c"] or ""
    patterns = [between.join(f"%{code}" for code in order) for order in orders]
    spans: dict[tuple[date, ...], tuple[timedelta, str]] = {}
    for each in patterns or [f"{found['y']}%Y{found['m']}%m{found['d']}%d"]:
        days: list[date] = [day for name in names if (day := named_day(name, {}, DayInFilename(filename=each)))]
        if len(days) == len(names):
            spans.setdefault(tuple(days), (max(days) - min(days), each))
    return [each for _, each in sorted(spans.values())]
