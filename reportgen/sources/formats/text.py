"""Text files, compressed or not, in the source's encoding."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from reportgen.config.source import Source
from reportgen.errors import CannotCheck
from reportgen.sources.engine import Session

_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")


def is_compressed(path: Path) -> bool:
    """By its bytes, since a browser may unpack a download and keep its name."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def decoded(path: Path, source: Source) -> Iterator[tuple[Iterator[str], str]]:
    """The text in pieces, and the name of its encoding. Python's gzip, unlike DuckDB's, notices a cut-off file."""
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
            if file.read(4) in _NOT_TEXT:
                raise CannotCheck("it is a zip file, a workbook or Parquet, and not text; set `format` on the source")
            file.seek(0)
            pieces, encoding = webencodings.iter_decode(
                iter(lambda: file.read(2**14), b""), source.encoding_label, "strict"
            )
            yield pieces, encoding.name
    except UnicodeDecodeError as error:
        raise CannotCheck(
            f"it is not {source.encoding} text; set `encoding` on the source, such as windows-1252"
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise CannotCheck(f"it is a cut-off or damaged gzip file ({error})") from error


def utf8_copy(path: Path, source: Source, session: Session, always: bool = False) -> Path | None:
    """None if the file is plain UTF-8 as it stands."""
    with decoded(path, source) as (pieces, encoding):
        if encoding == "utf-8" and not always and not is_compressed(path):
            return None
        copy = session.scratch_file(".txt")
        with copy.open("w", encoding="utf-8", newline="") as file:
            for piece in pieces:
                session.check_time()
                file.write(piece)
    return copy
