"""JSON Lines. A line that is not changed is copied, and in one that is, the other values keep their spelling."""

import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from reportgen.cleaning.contents import columns_of
from reportgen.cleaning.rewrite import Changes
from reportgen.cleaning.text import copying
from reportgen.errors import CannotCheck
from reportgen.sources.table import Table

_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|false")


def write(table: Table, changes: Changes, target: Path) -> None:
    names, row = [column.name for column in columns_of(table)], 0
    with copying(table, target) as (lines, out):
        for line in lines:
            if line.strip():
                row += 1
                if row in changes.dropped:
                    continue
                if row in changes.edits:
                    line = _edited(line, {names[place]: value for place, value in changes.edits[row].items()})
            out.write(line)


def _edited(line: str, values: Mapping[str, str]) -> str:
    try:
        fields = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError as error:
        raise CannotCheck(f"a line to be standardised is not strict JSON ({error})") from error
    for name, value in values.items():
        stays_bare = not bytes(fields.get(name, b'"')).startswith(b'"') and _BARE.fullmatch(value)
        fields[name] = msgspec.Raw(value if stays_bare else msgspec.json.encode(value))
    return msgspec.json.encode(fields).decode() + line[len(line.rstrip("\r\n")) :]
