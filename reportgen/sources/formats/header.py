"""Finds the header among the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.errors import CannotCheck
from reportgen.words import quoted

MAX_TITLE_ROWS = 30
_FIGURE = re.compile(r"[-+(]?\d[\d.,:/ T+Z-]*\)?")

Cells = Sequence[str]


def filled(row: Cells) -> int:
    return sum(1 for cell in row if cell.strip())


def find(rows: Sequence[Cells]) -> int | None:
    """The header's index, or None if every row is empty.

    Rows above it are skipped only if they look like a title. In doubt the first row is the header, so that
    rows of another width are reported as ragged rather than lost.
    """
    occupied = [index for index, row in enumerate(rows) if filled(row)]
    if not occupied:
        return None
    width = Counter(len(rows[index]) for index in reversed(occupied)).most_common(1)[0][0]
    fullest = max(filled(rows[index]) for index in occupied if len(rows[index]) == width)
    for index in occupied[:MAX_TITLE_ROWS]:
        row = rows[index]
        if _could_be_header(row, width, fullest):
            is_title = all(_is_title(rows, above, index, fullest) for above in occupied if above < index)
            return index if is_title and not _is_data(row) else occupied[0]
    return occupied[0]


def names(header: Cells) -> list[str]:
    if _is_data(header):
        raise CannotCheck(f"it has no header row: its first row starts with {quoted(header[0])}")
    return [cell.strip() for cell in header]


def _could_be_header(row: Cells, width: int, fullest: int) -> bool:
    if row[0].lstrip().startswith("#") and len(row) != width:
        return False
    unnamed_index = not row[0].strip() and len(row) == width
    return filled(row) + unnamed_index > fullest / 2 and len(row) >= fullest and not row[0].rstrip().endswith(":")


def _is_title(rows: Sequence[Cells], index: int, header: int, fullest: int) -> bool:
    row = rows[index]
    if filled(row) == 1 or row[0].lstrip().startswith("#") or row[0].rstrip().endswith(":"):
        return True
    set_apart = any(not filled(between) for between in rows[index:header])
    return (set_apart or filled(row) <= fullest / 2) and not _is_data(row)


def _is_data(row: Cells) -> bool:
    return bool(_FIGURE.fullmatch(row[0].strip()))
