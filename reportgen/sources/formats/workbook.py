"""Excel workbooks, read by way of a CSV copy of one sheet."""

import csv
import itertools
import zipfile
from collections.abc import Sequence
from pathlib import Path

import python_calamine as calamine

from reportgen.errors import CannotCheck
from reportgen.sources.formats import header
from reportgen.sources.formats.delimited import Delimited
from reportgen.sources.layout import WRITTEN, Layout, Part, fold
from reportgen.words import listed, nearest, quoted

MAX_UNPACKED_BYTES = 2 * 2**30


class Workbook(Delimited):
    can_rewrite = False

    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        layouts = []
        for part in parts:
            with Path(self.readable(part)).open(encoding="utf-8", newline="") as file:
                layouts.append(Layout.of((name, WRITTEN) for name in next(csv.reader(file), [])))
        return layouts

    def copy(self, part: Part, rewrite: bool) -> Path:
        rows = ([_text(cell) for cell in row] for row in self._sheet(part).to_python())
        top = list(itertools.islice(rows, 100))
        start, copy = header.find(top), self.session.scratch_file(".csv")
        with copy.open("w", encoding="utf-8", newline="") as file:
            if start is not None:
                names = [" ".join(name.splitlines()) for name in header.names(top[start])]
                csv.writer(file).writerows(itertools.chain([names], top[start + 1 :], rows))
        return copy

    def _sheet(self, part: Part) -> calamine.CalamineSheet:
        try:
            with zipfile.ZipFile(self.local(part)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise CannotCheck(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB")
            with self.local(part).open("rb") as file:
                book = calamine.CalamineWorkbook.from_filelike(file)
            if wanted := self.source.sheet:
                names = [name for name in book.sheet_names if fold(name) == fold(wanted)]
                if not names:
                    raise CannotCheck(f"it has no sheet {quoted(wanted)}{nearest(wanted, book.sheet_names)}")
            else:
                names = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            sheets = [book.get_sheet_by_name(name) for name in names or book.sheet_names]
        except (calamine.CalamineError, zipfile.BadZipFile) as error:
            raise CannotCheck(f"it is not a readable workbook ({error})") from error
        tables = [sheet for sheet in sheets if sheet.height]
        if len(tables) > 1:
            raise CannotCheck(f"it has the sheets {listed(quoted(s.name) for s in tables)}; set `sheet` on the source")
        return (tables or sheets)[0]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"  # the 15 digits that Excel itself keeps
    return str(cell)


READER = Workbook
