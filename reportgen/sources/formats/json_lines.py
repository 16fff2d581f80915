"""JSON Lines. The columns are the keys of every line, not of a sample, and are read as text."""

from collections.abc import Sequence
from pathlib import Path

from reportgen.errors import CannotCheck
from reportgen.sources.formats import text
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import WRITTEN, Layout, Part
from reportgen.sources.sql import literal
from reportgen.words import quoted

_OPTIONS = "compression = 'uncompressed', hive_partitioning = false"


class JsonLines(Format):
    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        self.downloads.whole(parts)
        return [self._layout(part) for part in parts]

    def _layout(self, part: Part) -> Layout:
        shapes = self.session.query(f"""
            SELECT DISTINCT json_type(json), json_keys(json)
            FROM read_ndjson_objects({self.files([part])}, {_OPTIONS}) ORDER BY ALL""")
        if any(kind != "OBJECT" for kind, _ in shapes):
            raise CannotCheck("it is not JSON Lines: every line must be one object")
        keys = {key: None for _, keys in sorted(shapes, key=lambda shape: -len(shape[1])) for key in keys if key}
        layout = Layout.of((key, WRITTEN) for key in keys)
        for first, *others in layout.by_name.values():
            if others:
                raise CannotCheck(f"it spells one key both {quoted(first.name)} and {quoted(others[0].name)}")
        return layout

    def reader(self, files: str, layout: Layout) -> str:
        columns = ", ".join(f"{literal(column.name)}: 'VARCHAR'" for column in layout.columns)
        return f"read_json({files}, columns = {{{columns}}}, format = 'newline_delimited', records = true, {_OPTIONS})"

    def copy(self, part: Part, rewrite: bool) -> Path:
        return text.utf8_copy(self.local(part), self.source, self.session)


READER = JsonLines
