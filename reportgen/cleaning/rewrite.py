"""A copy of a batch's file with some rows left out and some values changed, in the same format."""

import importlib
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.errors import CannotCheck
from reportgen.sources.table import Table

_WRITERS = {"csv": "delimited", "tsv": "delimited", "jsonl": "json_lines", "parquet": "parquet", "xlsx": "workbook"}

Edits = Mapping[int, Mapping[int, str]]  # by row, and then by the column's place in the layout


@dataclass(frozen=True)
class Changes:
    """Rows are numbered from 1 as the checks read them: without the header, or empty rows."""

    dropped: Set[int]
    edits: Edits = field(default_factory=dict)


def rewrite(table: Table, changes: Changes, target: Path) -> None:
    format_ = table.parts[0].format
    if format_ not in _WRITERS:
        raise CannotCheck(f"rows cannot be held or changed in a {format_} file")
    importlib.import_module(f"reportgen.cleaning.{_WRITERS[format_]}").write(table, changes, target)
