"""CSV and TSV. Every column is read as text, strictly, so that DuckDB guesses nothing and drops nothing."""

import csv
import io
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from reportgen.errors import CannotCheck
from reportgen.sources.formats import header, text
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import WRITTEN, Column, Layout, Part
from reportgen.sources.sql import literal

MAX_LINE_BYTES = 2_000_000
TOP_ROWS = 100
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class Head(NamedTuple):
    """The top of a file, as one delimiter splits it."""

    delimiter: str
    rows: list[list[str]]
    header: int | None
    spaced: bool = False  # a space follows each of the header's delimiters, as when a file is typed

    @property
    def fit(self) -> tuple[float, ...]:
        """Decimal commas split rows evenly too, but then the true header is passed over, and figures stand in it."""
        if self.header is None:
            return ()
        names, table = self.rows[self.header], [row for row in self.rows[self.header :] if header.filled(row)]
        even = sum(len(row) == len(names) for row in table)
        return len(names) > 1, even, -sum(map(str.isdigit, "".join(names))), even / len(table), len(names)


class Delimited(Format):
    can_rewrite = True

    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        self.downloads.whole(parts)
        return [self._layout(self._head(part)) for part in parts]

    def _layout(self, head: Head) -> Layout:
        if head.header is None:
            return Layout(())
        cells = head.rows[head.header]
        # A line break in the header misleads DuckDB about the line ends, and it then finds no rows.
        rewrite = head.header > 0 or head.spaced or any("\n" in cell or "\r" in cell for cell in cells)
        return Layout.of([(name, WRITTEN) for name in header.names(head.rows[head.header :])], head.delimiter, rewrite)

    def _head(self, part: Part) -> Head:
        with text.decoded(self.local(part), self.source) as (pieces, _):
            top = ""
            for piece in pieces:
                top += piece
                if (top.count("\n") > TOP_ROWS and top.strip()) or len(top) > MAX_LINE_BYTES:
                    break
        if "\0" in top[:20]:
            raise CannotCheck("it is not text in the source's `encoding`; if it is UTF-16, set that")
        usual, heads = "\t,;|\x01" if part.format == "tsv" else ",;\t|\x01", []
        for delimiter in self.source.separator or [usual[0], *(other for other in usual[1:] if other in top)]:
            lines = io.StringIO(top[:MAX_LINE_BYTES], newline="")
            rows = list(
                itertools.islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), TOP_ROWS)
            )
            if f'\n"1"{delimiter}' in top and header.lacks_row_names(rows):
                rows[0].insert(0, "")
            heads.append(Head(delimiter, rows, header.find(rows)))
        head = max(heads, key=lambda head: head.fit) if len(heads) > 1 else heads[0]
        as_written = csv.reader(io.StringIO(top[:MAX_LINE_BYTES], newline=""), delimiter=head.delimiter)
        names = next(itertools.islice(as_written, head.header or 0, None), [])[1:]
        return head._replace(spaced=bool(names) and all(name.startswith(" ") for name in names))

    def reader(self, files: str, layout: Layout, options: str = "") -> str:
        columns = ", ".join(f"{column.sql}: 'VARCHAR'" for column in layout.columns)
        return f"""read_csv({files}, columns = {{{columns}}}, delim = {literal(layout.delimiter)}, header = true,
            quote = '"', escape = '"', auto_detect = false, strict_mode = true, allow_quoted_nulls = false,
            compression = 'none', hive_partitioning = false, parallel = {not layout.rewrite},
            max_line_size = {MAX_LINE_BYTES}, buffer_size = {4 * MAX_LINE_BYTES}{options})"""

    def wary_scan(self, files: str, layout: Layout) -> str:
        if layout.rewrite or not self.can_rewrite:
            return self.scan(files, layout)
        names = [column.sql for column in layout.columns]
        # An empty row is blank in these columns too, and reading them all would be slow.
        odd = " AND ".join(f"coalesce({name}, '') < '!'" for name in dict.fromkeys([*names[:2], names[-1]]))
        # DuckDB ignores surplus fields that are NULL, though `1,234,` may be an amount that has been split in two.
        options = ", nullstr = '\x1f'"
        if duckdb.__version__ < "2":  # an empty one is ignored all the same, unless a spare column takes it
            columns = (*layout.columns, Column("", WRITTEN, "_spare"))
            layout = Layout(columns, layout.delimiter, rewrite=True)  # padding needs the one thread that this gets
            options, odd = f"{options}, null_padding = true", f"{odd} OR _spare IS NOT NULL OR {names[-1]} IS NULL"
        return f"{self.reader(files, layout, options)} WHERE CASE WHEN {odd} THEN error('an odd row') ELSE true END"

    def copy(self, part: Part, rewrite: bool) -> Path | None:
        original = text.utf8_copy(self.local(part), self.source, self.session, always=rewrite)
        if not (rewrite and original):
            return original
        from reportgen.sources.formats.tidy import tidy

        head, copy = self._head(part), self.session.scratch_file(".csv")
        tidy(original, copy, head.delimiter, head.rows[: (head.header or 0) + 1], self.session, head.spaced)
        original.unlink()
        return copy


READER = Delimited
