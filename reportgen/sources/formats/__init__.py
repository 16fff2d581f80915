"""One module for each file format: how to learn a file's columns, and how DuckDB scans it."""

import importlib

from reportgen.config.source import Source
from reportgen.errors import CannotCheck
from reportgen.sources.engine import Session
from reportgen.sources.formats.base import Format

_MODULES = {
    "parquet": "parquet",
    "delta": "empty",
    "csv": "delimited",
    "tsv": "delimited",
    "jsonl": "json_lines",
    "xlsx": "workbook",
    "sqlite": "sqlite",
}


def load(name: str, source: Source, session: Session) -> Format:
    """Imports only the formats that are in use."""
    if name == "duckdb":
        raise CannotCheck("a DuckDB source is one file and a `table`")
    if name not in _MODULES:
        raise CannotCheck(
            "its suffix does not tell its format; set `format` on the source (and `table` for a database)"
        )
    reader: type[Format] = importlib.import_module(f"{__name__}.{_MODULES[name]}").READER
    return reader(source, session)
