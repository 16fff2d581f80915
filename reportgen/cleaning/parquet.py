"""Parquet, with its columns' types, its order of rows, its compression and its writer's metadata."""

import glob
from pathlib import Path

import msgspec

from reportgen.cleaning.contents import columns_of
from reportgen.cleaning.rewrite import Changes
from reportgen.errors import CannotCheck
from reportgen.sources.engine import Session
from reportgen.sources.sql import identifier, literal
from reportgen.sources.table import Table


def write(table: Table, changes: Changes, target: Path) -> None:
    part, session = table.parts[0], table.reader.session
    file, columns = literal(glob.escape(part.path)), columns_of(table)
    _require_exact(session, file)
    plan = session.scratch_file(".jsonl")
    steps: list[dict[str, object]] = [{"n": row, "dropped": True} for row in changes.dropped]
    steps += [
        {"n": row, **{f"e{place}": value for place, value in values.items()}}
        for row, values in changes.edits.items()
        if row not in changes.dropped
    ]
    plan.write_bytes(msgspec.json.Encoder().encode_lines(steps))
    edited = {place for values in changes.edits.values() for place in values}
    selected = ", ".join(
        (f"coalesce(CAST(e{place} AS {column.type}), {column.sql})" if place in edited else column.sql)
        + f" AS {identifier(column.name)}"
        for place, column in enumerate(columns)
    )
    types = "".join(f", e{place}: 'VARCHAR'" for place in edited)
    session.query(f"""COPY (
        SELECT {selected} FROM (SELECT *, row_number() OVER () AS n FROM {table.reader.relation([part])})
        LEFT JOIN read_json({literal(glob.escape(str(plan)))}, format = 'newline_delimited', hive_partitioning = false,
                            columns = {{n: 'BIGINT', dropped: 'BOOLEAN'{types}}}) USING (n)
        WHERE dropped IS NULL ORDER BY n
        ) TO {literal(str(target))} (FORMAT parquet{_options(session, file)})""")


def _require_exact(session: Session, file: str) -> None:
    """DuckDB cuts INT96 to microseconds, and only Spark is known to write no more than those."""
    by_spark = (b"org.apache.spark.version",) in session.query(f"SELECT key FROM parquet_kv_metadata({file})")
    for name, stored_as, read_as, logical, precision in session.query(
        f"SELECT name, type, duckdb_type, logical_type, precision FROM parquet_schema({file})"
    ):
        if stored_as == "INT96" and not by_spark:
            raise CannotCheck(
                f"{name} is stored as INT96, whose nanoseconds a copy would lose, so no row is held or changed;"
                " write it as an INT64 timestamp"
            )
        if (precision or 0) > 38 or ("NanoSeconds" in (logical or "") and not read_as.endswith("_NS")):
            raise CannotCheck(f"the values of {name} cannot be copied without rounding, so no row is held or changed")


def _options(session: Session, file: str) -> str:
    """Arrow and pandas keep a column's time zone and categories in the metadata. DuckDB writes `geo` for itself."""
    pairs = [
        f"{literal(key.decode())}: from_hex('{value.hex()}')"
        for key, value in session.query(f"SELECT key, value FROM parquet_kv_metadata({file})")
        if key != b"geo" and value is not None
    ]
    codecs = session.query(f"SELECT compression FROM parquet_metadata({file}) LIMIT 1")
    options = "".join(f", COMPRESSION {literal(codec)}" for (codec,) in codecs)
    return options + (f", KV_METADATA {{{', '.join(pairs)}}}" if pairs else "")
