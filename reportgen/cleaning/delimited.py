"""CSV and TSV. Whatever is not changed is copied as it was written, quotes, titles and all."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reportgen.cleaning.contents import columns_of
from reportgen.cleaning.rewrite import Changes
from reportgen.cleaning.text import BOM, copying
from reportgen.sources.formats.tidy import is_row
from reportgen.sources.table import Table


def is_header(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Columns with no name may have no cell either."""
    own, wanted = ([" ".join(name.lstrip(BOM).split()) for name in each if name.strip()] for each in (cells, names))
    return own == wanted


def write(table: Table, changes: Changes, target: Path) -> None:
    delimiter = table.reader.layout(table.parts[0]).delimiter
    names = [column.name for column in columns_of(table)]
    with copying(table, target) as (lines, out):
        records, row = _records(lines, delimiter), 0
        for cells, written in records:
            out.write(written)
            if is_header(cells, names):
                break
        for cells, written in records:
            if is_row(cells, len(names), is_first=not row):
                row += 1
                if row in changes.dropped:
                    continue
                if row in changes.edits:
                    written = _edited(written, changes.edits[row], delimiter)
            out.write(written)


def _records(lines: Iterator[str], delimiter: str) -> Iterator[tuple[list[str], str]]:
    """Each record's cells, and its text."""
    taken: list[str] = []

    def tapped() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    for cells in csv.reader(tapped(), delimiter=delimiter, skipinitialspace=delimiter != " "):
        yield cells, "".join(taken)
        taken.clear()


def _edited(written: str, values: Mapping[int, str], delimiter: str) -> str:
    indent = "" if delimiter == " " else " *"
    cell = re.compile(rf'(?:{indent}"[^"]*(?:""[^"]*)*")?[^{re.escape(delimiter)}\r\n]*')
    pieces, start = [], 0
    for place in range(max(values) + 1):
        found = cell.match(written, start)
        assert found
        pieces.append(_cell(values[place], found[0], delimiter) if place in values else found[0])
        start = found.end() + 1
    return delimiter.join(pieces) + written[start - 1 :]


def _cell(value: str, before: str, delimiter: str) -> str:
    needs_quotes = before.startswith('"') or any(mark in value for mark in (delimiter, '"', "\r", "\n"))
    return '"' + value.replace('"', '""') + '"' if needs_quotes else value
