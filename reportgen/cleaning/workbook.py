"""Excel workbooks. Rows close up, so every formula gives way to the value that it had."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter

from reportgen.cleaning.contents import columns_of
from reportgen.cleaning.delimited import is_header
from reportgen.cleaning.rewrite import Changes
from reportgen.errors import CannotCheck
from reportgen.sources.formats.header import filled
from reportgen.sources.formats.workbook import UNCALCULATED
from reportgen.sources.layout import fold
from reportgen.sources.table import Table

# What openpyxl would drop or damage: the part of the workbook, and its mark there.
_UNKEPT = {
    "a formula that was never calculated": (r"xl/worksheets/[^/]+\.xml", UNCALCULATED.pattern),
    "a chart, an image or a shape": (r"xl/drawings/[^/]+\.xml", rb"Anchor\b"),
    "an image, an embedded file or a macro": (r"xl/(media/.+|embeddings/.+|vbaProject\.bin)", rb""),
}


class _Reader(ExcelReader):
    def read_worksheets(self) -> None:
        """Dates stay the numbers that they are stored as, since openpyxl's own are rounded."""
        self.wb._date_formats = set()  # type: ignore[attr-defined]
        super().read_worksheets()


def write(table: Table, changes: Changes, target: Path) -> None:
    with Path(table.parts[0].path).open("rb") as file, warnings.catch_warnings(action="ignore"):
        reader = _Reader(file, data_only=True, rich_text=True)
        _require_keepable(reader.archive)
        reader.read()
    book = reader.wb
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
    for cell in (cell for each in book.worksheets for cell in each._cells.values()):
        if cell.data_type == "n" and cell.value is not None:  # openpyxl would write 16 digits, and a float has 17
            cell.value, cell.data_type = repr(cell.value), "n"
        if link := getattr(cell, "hyperlink", None):  # it does not follow a cell that moves
            link.ref = cell.coordinate
    book.save(target)


def _require_keepable(archive: zipfile.ZipFile) -> None:
    for what, (part, mark) in _UNKEPT.items():
        if any(re.fullmatch(part, name) and re.search(mark, archive.read(name)) for name in archive.namelist()):
            raise CannotCheck(f"the workbook has {what}, which a copy would lose, so no row is held or changed")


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
