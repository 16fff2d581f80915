"""Parquet, whose footers answer some questions without a scan."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reportgen.sources.engine import Row
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import Column, Layout, Part
from reportgen.sources.sql import literal, literals

_PLAIN = "hive_partitioning = false"


class RowGroup(NamedTuple):
    rows: int
    nulls: int | None
    low: int | None  # for a date or time column, as `epoch_us`
    high: int | None


class Parquet(Format):
    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        nodes = self._ask_footers(parts, "name, duckdb_type, num_children", "parquet_schema")
        schemas = [tuple(nodes[part][1:]) for part in parts]
        names = parts[0].names  # a column that a Delta table has dropped is left with none
        layouts = {
            schema: Layout.of((names.get(name, "") if names else name, type_) for name, type_ in _top_level(schema))
            for schema in set(schemas)
        }
        return [layouts[schema] for schema in schemas]

    def reader(self, files: str, layout: Layout) -> str:
        return f"read_parquet({files}, {_PLAIN})"

    def copy(self, part: Part, rewrite: bool) -> Path | None:
        """Without the rows that a Delta table has deleted."""
        if not part.kept:
            return None
        deleted, copy = self.session.scratch_file(), self.session.scratch_file()
        deleted.write_text("".join(f"{row}\n" for row, kept in enumerate(part.kept) if not kept))
        self.session.query(f"""COPY (
            SELECT * EXCLUDE (file_row_number)
            FROM read_parquet({literal(glob.escape(str(self.local(part))))}, file_row_number = true, {_PLAIN})
            WHERE file_row_number NOT IN (
                FROM read_csv({literal(str(deleted))}, columns = {{n: 'BIGINT'}}, auto_detect = false, header = false))
            ) TO {literal(str(copy))} (FORMAT parquet)""")
        return copy

    def row_counts(self, parts: Sequence[Part]) -> dict[Part, int]:
        return {part: rows for part, [(rows,)] in self._ask_footers(parts, "num_rows", "parquet_file_metadata").items()}

    def row_groups(self, parts: Sequence[Part], column: Column) -> dict[Part, list[RowGroup]]:
        """What the footers say of one column. A part is left out where they say nothing."""
        low, high = (
            f"epoch_us(TRY_CAST(stats_{end}_value AS {column.type}))" if column.is_time else "NULL"
            for end in ("min", "max")
        )
        stored = next((key for key, name in (parts[0].names or {}).items() if name == column.name), column.name)
        figures = f"row_group_num_rows, stats_null_count, {low}, {high}"
        found = self._ask_footers(parts, figures, "parquet_metadata", f"path_in_schema = {literal(stored)}")
        return {part: [RowGroup(*row) for row in rows] for part, rows in found.items()}

    def _ask_footers(
        self, parts: Sequence[Part], figures: str, function: str, condition: str = "true"
    ) -> dict[Part, list[Row]]:
        plain = [part for part in parts if not part.kept]
        by_path = dict(zip(self.downloads.footers(plain), plain, strict=True))
        by_path |= {self.readable(part): part for part in parts if part.kept}
        files, found = literals(map(glob.escape, by_path)), dict[Part, list[Row]]()
        for path, *row in self.session.query(f"SELECT file_name, {figures} FROM {function}({files}) WHERE {condition}"):
            found.setdefault(by_path[path], []).append(tuple(row))
        return found


def _top_level(nodes: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """The schema is a tree, listed depth first."""
    descendants = 0
    for name, type_, children in nodes:
        if descendants:
            descendants -= 1
        else:
            yield name, "NESTED" if children else type_
        descendants += children or 0


READER = Parquet
