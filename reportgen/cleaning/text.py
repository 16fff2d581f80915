"""Copies text in its own encoding and compression, with its own line ends and byte order mark."""

import gzip
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import webencodings

from reportgen.errors import CannotCheck
from reportgen.sources.formats import text
from reportgen.sources.table import Table

BOM = "\ufeff"


@contextmanager
def copying(table: Table, target: Path) -> Iterator[tuple[Iterator[str], TextIO]]:
    """The original's lines, and the file to write them to."""
    original = Path(table.parts[0].path)
    with text.decoded(original, table.reader.source) as (_, name):
        codec = webencodings.lookup(name).codec_info.name
    with ExitStack() as files:
        source, copy = files.enter_context(original.open("rb")), files.enter_context(target.open("wb"))
        packed: list[object] = [source, copy]
        if text.is_compressed(original):
            packed = [gzip.GzipFile(fileobj=source), gzip.GzipFile("", "wb", 6, copy, mtime=0)]
        lines, out = (files.enter_context(io.TextIOWrapper(cast(BinaryIO, file), codec, newline="")) for file in packed)
        try:
            yield _after_mark(lines, out), out
        except UnicodeEncodeError as error:
            raise CannotCheck(f"a standardised value cannot be written in the file's encoding, {name}") from error


def _after_mark(lines: Iterator[str], out: TextIO) -> Iterator[str]:
    first = next(lines, "")
    out.write(BOM if first.startswith(BOM) else "")
    yield first.removeprefix(BOM)
    yield from lines
