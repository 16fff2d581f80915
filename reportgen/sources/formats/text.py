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


def is_compressed(path: Path) -> bool:
    """By its bytes, since a browser may unpack a download and keep its name."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def decoded(path: Path, source: Source) -> Iterator[tuple[Iterator[str], str]]:
    """The text in pieces, and the name of its encoding. Python's gzip, unlike DuckDB's, notices a cut-off file."""
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
            pieces, encoding = webencodings.iter_decode(
                iter(lambda: file.read(2**17), b""), source.encoding_label, "strict"
            )
            yield pieces, encoding.name
    except UnicodeDecodeError as error:
        raise CannotCheck(
            f"it is not {source.encoding} text; set `encoding` on the source, such as windows-1252"
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise CannotCheck(f"it is a cut-off or damaged gzip file ({error})") from error


def utf8_copy(path: Path, source: Source, session: Session) -> Path:
    copy = session.scratch_file(".txt")
    with decoded(path, source) as (pieces, _), copy.open("w", encoding="utf-8", newline="") as file:
        for piece in pieces:
            session.check_time()
            file.write(piece)
    return copy
