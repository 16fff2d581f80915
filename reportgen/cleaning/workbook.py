"""Excel workbooks. Rows close up, so every formula gives way to the value that it had."""

import re
import warnings
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter

from reportgen.cleaning.contents import columns_of
from reportgen.cleaning.delimited import is_header
from reportgen.cleaning.rewrite import Changes
from reportgen.errors import CannotCheck
from reportgen.sources.formats.header import filled
from reportgen.sources.layout import fold
from reportgen.sources.table import Table


def write(table: Table, changes: Changes, target: Path) -> None:
    with Path(table.parts[0].path).open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, data_only=True, rich_text=True)
    sheet, rows, left = _locate(book, table)
    if any(merged.max_row >= rows[0] for merged in sheet.merged_cells.ranges):
        raise CannotCheck("its rows have merged cells, so none can be held or changed")
    for row, values in changes.edits.items():
        for place, value in values.items():
            _put(sheet.cell(rows[row - 1], left + place), value)
    gone = sorted(rows[row - 1] for row in changes.dropped)
    last, right = sheet.max_row, get_column_letter(sheet.max_column)
    for closed, (gap, following) in enumerate(zip(gone, [*gone[1:], last + 1], strict=False), 1):
        if gap + 1 < following:
            sheet.move_range(f"A{gap + 1}:{right}{following - 1}", rows=-closed)
    if gone:
        sheet.delete_rows(last - len(gone) + 1, len(gone))
    book.save(target)


def _locate(book: Any, table: Table) -> tuple[Any, list[int], int]:
    """The sheet that was checked, the lines that its rows are on, and its first column."""
    names = [column.name for column in columns_of(table)]
    wanted, indent = table.reader.source.sheet, next(place for place, name in enumerate(names) if name)
    for sheet in book.worksheets:
        if fold(sheet.title) == fold(wanted) if wanted else sheet.sheet_state == "visible":
            lines = [["" if value is None else str(value) for value in row] for row in sheet.values]
            for line, cells in enumerate(lines, 1):
                if is_header(cells, names):
                    left = next(place for place, cell in enumerate(cells, 1) if cell.strip()) - indent
                    return sheet, [n for n, row in enumerate(lines[line:], line + 1) if filled(row)], left
    raise CannotCheck("its header cannot be found again to rewrite the sheet")


def _put(cell: Any, value: str) -> None:
    """A number stays one if it can, and text never becomes a formula."""
    if cell.data_type == "n" and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", value) and len(value) <= 15:
        cell.value = float(value)
    else:
        cell.value, cell.data_type = value, "s"
