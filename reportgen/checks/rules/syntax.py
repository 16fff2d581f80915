"""Finds the patterns and SQL in checks.yaml that DuckDB cannot parse, without reading any data."""

import re
from collections.abc import Iterator
from pathlib import Path

import duckdb

from reportgen.config import document
from reportgen.config.document import Node
from reportgen.config.settings import Config, Pipeline
from reportgen.config.source import Source
from reportgen.errors import ConfigError
from reportgen.sources.sql import literal


def require_parsable(path: Path, config: Config) -> None:
    """Raises ConfigError with every problem. What goes to a server is in its dialect, and is left to it."""
    checks = document.read(path)
    with duckdb.connect() as database:
        for name, pipeline in config.pipelines.items():
            for source, node, key, written in _written(pipeline, checks.root["pipelines"][name]):
                if not written or source.connection:
                    continue
                try:
                    if key == "matches":
                        database.execute(f"SELECT regexp_full_match('', {literal(written)})")
                    else:
                        database.extract_statements(f"SELECT ({written.replace('{as_of}', 'current_date')}\n)")
                except duckdb.Error as error:
                    what = "a regular expression of RE2's" if key == "matches" else "a SQL expression"
                    reason = re.sub(r"^[A-Za-z ]+ Error: ", "", str(error).partition("\n")[0])
                    checks.complain(node[key].line, f"{key}: is not {what} ({reason})")
    if checks.problems:
        raise ConfigError(checks.problems)


def _written(pipeline: Pipeline, node: Node) -> Iterator[tuple[Source, Node, str, str | None]]:
    """Each with the source that it runs on, and its mapping and key in the file."""
    yield pipeline.source, node["source"], "where", pipeline.source.where
    for name, rule in pipeline.rules.items():
        own = node["rules"][name]
        yield from ((pipeline.source, own, key, getattr(rule, key)) for key in ("matches", "sql", "where", "to"))
        if rule.reference:
            other = own["drift"]["baseline"] if rule.drift else own[rule.kind]
            yield rule.reference.source, other["source"], "where", rule.reference.source.where
