"""Delta Lake tables. The log says which Parquet files make up the table, and what they leave unsaid."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from reportgen import s3
from reportgen.errors import CannotCheck
from reportgen.words import listed

if TYPE_CHECKING:
    from deltalake import DeltaTable

# A feature outside these could change which rows a file stands for.
UNDERSTOOD = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck"}
UNDERSTOOD |= {"typeWidening-preview", "variantType", "variantType-preview"}


class Entry(NamedTuple):
    """A file in the table's current version."""

    name: str  # within the table's folder
    keys: dict[str, str | None]
    names: Mapping[str, str] | None
    kept: bytes


def entries(location: str) -> list[Entry]:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise CannotCheck("a Delta table needs reportgen's `delta` extra, which is not installed") from None
    options = s3.rust_options() if s3.is_url(location) else {}
    try:
        return sorted(_entries(DeltaTable(location, storage_options=options)), key=lambda entry: entry.name)
    except (DeltaError, OSError, ValueError) as error:
        # A failed request is described with its address and the store's answer, either of which can hold a secret.
        reason = re.sub(r"(?s)\bhttps?://.*|\n.*", "", re.sub(r"\x1b\[[\d;]*m", "", str(error)))
        raise CannotCheck(f"the Delta table's log cannot be read: {reason[:200]}") from None


def _entries(table: "DeltaTable") -> Iterator[Entry]:
    features = set(table.protocol().reader_features or ())
    if unknown := features - UNDERSTOOD:
        raise CannotCheck(f"the Delta table uses {listed(sorted(unknown))}, which reportgen cannot read")
    names, partitions = _names(table), table.metadata().partition_columns
    masks = _masks(table) if "deletionVectors" in features else {}
    actions = table.get_add_actions(flatten=True)
    if not actions.num_rows:
        return
    values = [actions[f"partition.{name}"].to_pylist() for name in partitions]
    for path, *row in zip(actions["path"].to_pylist(), *values, strict=True):
        if "://" in path or path.startswith(("/", "file:")):
            raise CannotCheck(
                "the Delta table has files outside its folder, as a shallow clone does; check the original"
            )
        keys = dict(zip(partitions, map(_text, row), strict=True))
        yield Entry(unquote(path), keys, names, masks.pop(unquote(path), b""))
    if masks:
        raise CannotCheck("the Delta table has a deletion vector that matches none of its files")


def _names(table: "DeltaTable") -> dict[str, str] | None:
    """Each column's name by the one that it has in the files, if the two can differ."""
    mode = table.metadata().configuration.get("delta.columnMapping.mode", "none").lower()
    if mode == "none":
        return None
    if mode != "name":
        raise CannotCheck(f"the Delta table uses column mapping by {mode}, and reportgen reads only mapping by name")
    fields = json.loads(table.schema().to_json())["fields"]
    return {field["metadata"].get("delta.columnMapping.physicalName", field["name"]): field["name"] for field in fields}


def _masks(table: "DeltaTable") -> dict[str, bytes]:
    """For each file that has deleted rows, a byte for each row: 0 if it is deleted."""
    root = s3.folder(unquote(table.table_uri))
    return {
        unquote(batch["filepath"][row].as_py()).removeprefix(root): bytes(batch["selection_vector"][row].as_py())
        for batch in table.deletion_vectors()
        for row in range(batch.num_rows)
    }


def _text(value: Any) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
