"""Parquet, whose footers answer some questions without a scan."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.sources.engine import Row
from reportgen.sources.formats.base import Format
from reportgen.sources.layout import Column, Layout, Part
from reportgen.sources.sql import literal


class RowGroup(NamedTuple):
    rows: int
    nulls: int | None
    low: int | None  # for a date or time column, as `epoch_us`
    high: int | None


class Parquet(Format):
    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        nodes: dict[str, list[Row]] = {part.path: [] for part in parts}
        schema = f"SELECT file_name, name, duckdb_type, num_children FROM parquet_schema({self.files(parts)})"
        for path, *node in self.session.query(schema):
            nodes[path].append(tuple(node))
        schemas = [tuple(nodes[part.path][1:]) for part in parts]
        layouts = {schema: Layout.of(_top_level(schema)) for schema in set(schemas)}
        return [layouts[schema] for schema in schemas]

    def reader(self, files: str, layout: Layout) -> str:
        return f"read_parquet({files}, hive_partitioning = false)"

    def row_groups(self, parts: Sequence[Part], column: Column) -> dict[Part, list[RowGroup]]:
        """What the footers say of one column. A part is left out where they say nothing."""
        low, high = (
            f"epoch_us(TRY_CAST(stats_{end}_value AS {column.type}))" if column.is_time else "NULL"
            for end in ("min", "max")
        )
        by_path = {part.path: part for part in parts}
        groups: dict[Part, list[RowGroup]] = {}
        for path, *figures in self.session.query(f"""
            SELECT file_name, row_group_num_rows, stats_null_count, {low}, {high}
            FROM parquet_metadata({self.files(parts)}) WHERE path_in_schema = {literal(column.name)}"""):
            groups.setdefault(by_path[path], []).append(RowGroup(*figures))
        return groups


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
