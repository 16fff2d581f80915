"""Excel workbooks, read by way of a CSV copy of one sheet."""

import csv
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import python_calamine as calamine

from reportgen.errors import CannotCheck
from reportgen.sources.formats import header
from reportgen.sources.formats.delimited import Delimited
from reportgen.sources.layout import WRITTEN, Layout, Part, fold
from reportgen.words import listed, nearest, quoted

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 100_000_000  # from A1 to the furthest value; calamine holds the empty ones in memory too
# calamine reads both of these as empty. Only #N/A means that.
_ERROR = re.compile(rb' t="e"(?=[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>#(?!N/A))')
UNCALCULATED = re.compile(rb'<c( r="\w+"(?: s="\d+")?)(?: t="n")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class Workbook(Delimited):
    can_rewrite = False

    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        layouts = []
        for part in parts:
            with Path(self.readable(part)).open(encoding="utf-8", newline="") as file:
                layouts.append(Layout.of((name, WRITTEN) for name in next(csv.reader(file), [])))
        return layouts

    def copy(self, part: Part, rewrite: bool) -> Path:
        rows = ([_text(cell, self.source.decimal) for cell in row] for row in self._sheet(part).to_python())
        top = list(itertools.islice(rows, 100))
        start, copy = header.find(top), self.session.scratch_file(".csv")
        with copy.open("w", encoding="utf-8", newline="") as file:
            if start is not None:
                names = [" ".join(name.splitlines()) for name in header.names(top[start:])]
                table = itertools.chain([names], top[start + 1 :], rows)
                csv.writer(file).writerows(row for row in table if header.filled(row))
        return copy

    def _sheet(self, part: Part) -> calamine.CalamineSheet:
        try:
            book = calamine.CalamineWorkbook.from_filelike(_unpacked(self.local(part)))
            if wanted := self.source.sheet:
                names = [name for name in book.sheet_names if fold(name) == fold(wanted)]
                if not names:
                    raise CannotCheck(f"it has no sheet {quoted(wanted)}{nearest(wanted, book.sheet_names)}")
            else:
                names = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names or book.sheet_names]
        except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise CannotCheck(f"it is not a readable workbook ({error})") from error
        tables = [sheet for sheet in sheets if sheet.width > 1] or [sheet for sheet in sheets if sheet.height]
        if len(tables) > 1:
            raise CannotCheck(f"it has the sheets {listed(quoted(s.name) for s in tables)}; set `sheet` on the source")
        return (tables or sheets)[0]


def _unpacked(path: Path) -> io.BytesIO:
    """The workbook, with text in each cell whose formula has given no value."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as unpacked:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise CannotCheck(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB")
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            if name.lower().startswith("xl/worksheets/"):
                _require_compact(content)
                content = _ERROR.sub(b' t="str"', content)
                if b"<f>" in content:
                    content = UNCALCULATED.sub(rb'<c\1 t="str"><v>#UNCALCULATED</v></c>', content)
            unpacked.writestr(name, content)
    copy.seek(0)
    return copy


def _require_compact(sheet: bytes) -> None:
    columns, rows = (
        set(re.findall(rb'<c r="%b"[^>/]*>' % ref, sheet)) for ref in (rb"([A-Z]{2,3})\d+", rb"[A-Z]+(\d{4,7})")
    )
    column, row = max(columns, key=lambda name: (len(name), name), default=b"Z"), max(map(int, rows), default=0)
    if row * sum((letter - ord("@")) * 26**place for place, letter in enumerate(column[::-1])) > MAX_CELLS:
        raise CannotCheck(f"a sheet reaches {column.decode()}{row}, and the limit is {MAX_CELLS:,} cells")


def _text(cell: object, decimal: str | None) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = str(int(cell)) if cell.is_integer() else f"{cell:.15g}"  # the 15 digits that Excel itself keeps
    if decimal:
        return text.replace(".", decimal)
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # never to be taken for thousands


READER = Workbook
