"""What a one-file table holds, column by column, whatever the columns are called."""

from collections.abc import Collection

from reportgen.checks.rules.base import text
from reportgen.sources.layout import Column
from reportgen.sources.sql import literal
from reportgen.sources.table import Table


def columns_of(table: Table) -> tuple[Column, ...]:
    return table.reader.layout(table.parts[0]).columns


def values_of(table: Table) -> list[dict[str, str | None]]:
    columns = columns_of(table)
    names = [column.name for column in columns]
    names = [name if name and names.count(name) == 1 else f"{name}#{place}" for place, name in enumerate(names, 1)]
    found = table.reader.query(
        f"SELECT {', '.join(text(c.sql) for c in columns)} FROM {table.reader.relation(table.parts)}"
    )
    return [dict(zip(names, row, strict=True)) for row in found]


def checksum(table: Table, without: Collection[str]) -> int:
    """The sum of the rows' hashes, whatever the order of rows and columns. An absent column is an empty one."""
    cells = [
        f"CASE WHEN {text(column.sql)} <> '' THEN hash({literal(column.name)} || {text(column.sql)}) ELSE 0 END"
        for column in columns_of(table)
        if column.name not in without
    ]
    if not cells:
        return 0
    rows = f"SELECT list_sum([{', '.join(cells)}]) AS cells FROM {table.reader.relation(table.parts)}"
    ((total,),) = table.reader.query(f"SELECT sum(hash(cells)) FROM ({rows}) WHERE cells > 0")
    return int(total or 0)
