"""JSON Lines. The columns are the keys of every line, not of a sample, and are read as text."""

import codecs
import json
from collections.abc import Sequence
from pathlib import Path

from reportgen.errors import CannotCheck
from reportgen.sources.engine import Refused
from reportgen.sources.formats import text
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import WRITTEN, Column, Layout, Part
from reportgen.sources.sql import literal
from reportgen.words import quoted

_OPTIONS = "compression = 'uncompressed', hive_partitioning = false"
_RECORDS = f"format = 'newline_delimited', records = true, {_OPTIONS}"


class JsonLines(Format):
    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        self.downloads.whole(parts)
        return [self._layout(part) for part in parts]

    def _layout(self, part: Part) -> Layout:
        try:
            shapes = self.session.query(f"""
                SELECT DISTINCT json_type(json), json_keys(json)
                FROM read_ndjson_objects({self.files([part])}, {_OPTIONS}) ORDER BY ALL""")
        except Refused as error:
            raise CannotCheck(self._fault(part) or str(error)) from error
        if any(kind != "OBJECT" or len(set(keys)) < len(keys) for kind, keys in shapes):
            raise CannotCheck(self._fault(part) or "a line has the same key twice")
        keys = {key: None for _, keys in sorted(shapes, key=lambda shape: -len(shape[1])) for key in keys if key}
        layout = Layout.of((key, WRITTEN) for key in keys)
        for first, *others in layout.by_name.values():
            if others:
                raise CannotCheck(f"it spells one key both {quoted(first.name)} and {quoted(others[0].name)}")
        return layout

    def _fault(self, part: Part) -> str | None:
        """The first line that is no object. DuckDB's own count of lines is off."""
        copy = text.utf8_copy(self.local(part), self.source, self.session, always=True)
        assert copy
        with copy.open(encoding="utf-8", newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                self.session.check_time()
                try:
                    if not line.strip() or isinstance(json.loads(line), dict):
                        continue
                except (ValueError, RecursionError):
                    pass
                return f"line {number} is not one whole object, as every line of JSON Lines must be"
        return None

    def reader(self, files: str, layout: Layout) -> str:
        columns = ", ".join(f"{literal(column.name)}: 'VARCHAR'" for column in layout.columns)
        return f"read_json({files}, columns = {{{columns}}}, {_RECORDS})"

    def marked(self, part: Part, column: Column) -> set[str]:
        found = self.session.query(f"""
            SELECT DISTINCT if(json_type(value) = 'VARCHAR', 'text', 'number')
            FROM read_json({self.files([part])}, columns = {{{literal(column.name)}: 'JSON'}}, {_RECORDS}) AS t(value)
            WHERE regexp_matches(value, '[.,]')""")
        return {kind for (kind,) in found}

    def copy(self, part: Part, rewrite: bool) -> Path | None:
        with self.local(part).open("rb") as file:
            has_bom = file.read(3) == codecs.BOM_UTF8
        return text.utf8_copy(self.local(part), self.source, self.session, always=has_bom)


READER = JsonLines
