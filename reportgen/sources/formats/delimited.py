"""CSV and TSV. Every column is read as text, strictly, so that DuckDB guesses nothing and drops nothing."""

import csv
import io
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reportgen.errors import CannotCheck
from reportgen.sources.formats import header, text
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import WRITTEN, Layout, Part
from reportgen.sources.sql import literal
from reportgen.words import count

MAX_LINE_BYTES = 2_000_000
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class Head(NamedTuple):
    """The top of a file, as one delimiter splits it."""

    delimiter: str
    rows: list[list[str]]
    header: int | None

    @property
    def fit(self) -> tuple[bool, float, int]:
        if self.header is None:
            return False, 0, 0
        table = [row for row in self.rows[self.header :] if header.filled(row)]
        return len(table[0]) > 1, round(sum(len(row) == len(table[0]) for row in table) / len(table), 1), len(table[0])


class Delimited(Format):
    has_empty_rows = True
    can_rewrite = True

    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        self.downloads.whole(parts)
        return [self._layout(self._head(part)) for part in parts]

    def _layout(self, head: Head) -> Layout:
        if head.header is None:
            return Layout(())
        cells = head.rows[head.header]
        # A line break in the header misleads DuckDB about the line ends, and it then finds no rows.
        rewrite = head.header > 0 or any("\n" in cell or "\r" in cell for cell in cells)
        return Layout.of([(name, WRITTEN) for name in header.names(cells)], head.delimiter, rewrite)

    def _head(self, part: Part) -> Head:
        with text.decoded(self.local(part), self.source) as (pieces, _):
            top = "".join(itertools.islice(pieces, 2))
        if "\0" in top[:200]:
            raise CannotCheck("it is not text in the source's `encoding`; if it is UTF-16, set that")
        usual = "\t,;|" if part.format == "tsv" else ",;\t|"
        heads = []
        for delimiter in self.source.separator or [usual[0], *(other for other in usual[1:] if other in top)]:
            reader = csv.reader(io.StringIO(top, newline=""), delimiter=delimiter, skipinitialspace=delimiter != " ")
            rows = list(itertools.islice(reader, 100))
            heads.append(Head(delimiter, rows, header.find(rows)))
        return max(heads, key=lambda head: head.fit)

    def reader(self, files: str, layout: Layout) -> str:
        columns = ", ".join(f"{column.sql}: 'VARCHAR'" for column in layout.columns)
        return f"""read_csv({files}, columns = {{{columns}}}, delim = {literal(layout.delimiter)}, header = true,
            quote = '"', escape = '"', auto_detect = false, strict_mode = true, allow_quoted_nulls = false,
            compression = 'none', hive_partitioning = false, parallel = {not layout.rewrite},
            max_line_size = {MAX_LINE_BYTES}, buffer_size = {4 * MAX_LINE_BYTES})"""

    def copy(self, part: Part, rewrite: bool) -> Path | None:
        if rewrite:
            return self._rewritten(part)
        with text.decoded(self.local(part), self.source) as (_, encoding):
            as_it_stands = encoding == "utf-8" and not text.is_compressed(self.local(part))
        return None if as_it_stands else text.utf8_copy(self.local(part), self.source, self.session)

    def _rewritten(self, part: Part) -> Path:
        """The table alone, with one kind of line end. A row that does not fit the header is refused by its line."""
        head, copy = self._head(part), self.session.scratch_file(".csv")
        width = len(head.rows[head.header or 0])
        original = text.utf8_copy(self.local(part), self.source, self.session)
        with original.open(encoding="utf-8", newline="") as lines, copy.open("w", encoding="utf-8", newline="") as file:
            top = csv.reader(lines, delimiter=head.delimiter)
            writer = csv.writer(file, delimiter=head.delimiter)
            writer.writerow(range(width))
            list(itertools.islice(top, (head.header or 0) + 1))
            line = first = top.line_num + 1
            reader = csv.reader(lines, delimiter=head.delimiter, strict=True)
            try:
                for row in reader:
                    if len(row) == width or (len(row) > width and not header.filled(row[width:])):
                        writer.writerow(row[:width])
                    elif header.filled(row):
                        raise CannotCheck(f"line {line} has {count(len(row), 'field')}, where the header has {width}")
                    line = first + reader.line_num
                    if not line % 10_000:
                        self.session.check_time()
            except csv.Error as error:
                raise CannotCheck(f"line {line} has a quote that is unclosed or misplaced ({error})") from error
        original.unlink()
        return copy


READER = Delimited
