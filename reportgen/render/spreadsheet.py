"""CSV in which no text can become a formula."""

import csv
import io
import re
from collections.abc import Iterable

# Also after a semicolon, a tab or a line break, where a spreadsheet set for another locale starts a new cell.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "\xa0]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r\n])')


def inert(value: object) -> object:
    """A number stays a number, whatever its sign."""
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()
