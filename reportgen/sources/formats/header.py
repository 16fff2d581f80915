"""Finds the header among the first rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.errors import CannotCheck
from reportgen.words import quoted

MAX_TITLE_ROWS = 30
_FIGURE = re.compile(r"[-+(]?\d[\d.,:/ T+Z-]*\)?")
_MEASURE = re.compile(r"-?\d+\.\d+|\d+[-/.]\d+[-/.]\d+([ T][\d:.+Z-]+)?")

Cells = Sequence[str]


def filled(row: Cells) -> int:
    return len(row) - [*map(str.strip, row)].count("")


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
            return index if is_title and not _is_data(rows[index:]) else occupied[0]
    return occupied[0]


def names(table: Sequence[Cells]) -> list[str]:
    """`table` starts at the header."""
    if _is_data(table):
        raise CannotCheck(f"it has no header row: its first row starts with {quoted(table[0][0])}")
    return [cell.strip().lstrip("\ufeff") for cell in table[0]]


def lacks_row_names(rows: Sequence[Cells]) -> bool:
    """R's `write.table` numbers the rows, and gives that column no place in the header."""
    return len(rows) > 1 and all(len(row) == len(rows[0]) + 1 and row[0].isdigit() for row in rows[1:])


def _could_be_header(row: Cells, width: int, fullest: int) -> bool:
    if row[0].lstrip().startswith("#") and len(row) != width:
        return False
    unnamed_index = not row[0].strip() and len(row) == width
    return filled(row) + unnamed_index > fullest / 2 and len(row) >= fullest and not row[0].rstrip().endswith(":")


def _is_title(rows: Sequence[Cells], index: int, header: int, fullest: int) -> bool:
    row = rows[index]
    if filled(row) == 1 or row[0].lstrip().startswith("#") or row[0].rstrip().endswith(":"):
        return True
    if len({cell.strip() for cell in row} & {cell.strip() for cell in rows[header]} - {""}) > 1:
        return False  # the header of an earlier, narrower table
    set_apart = any(not filled(between) for between in rows[index:header])
    return (set_apart or filled(row) <= fullest / 2) and not _is_data([row])


def _is_data(table: Sequence[Cells]) -> bool:
    """Whether the first row starts with a figure, or has a date or a decimal spelled like the one below it."""
    pairs = zip(*table[:2], strict=False) if len(table) > 1 else ()
    return bool(_FIGURE.fullmatch(table[0][0].strip())) or any(
        _MEASURE.fullmatch(cell) and re.sub(r"\d+", "0", cell) == re.sub(r"\d+", "0", below) for cell, below in pairs
    )
