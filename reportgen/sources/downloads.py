"""Local copies of the objects that a source reads from S3. Each is of the very version that was listed."""

from collections.abc import Sequence
from pathlib import Path

from reportgen import s3
from reportgen.errors import CannotCheck
from reportgen.sources.engine import Session
from reportgen.sources.layout import Part

FOOTER_GUESS = 2**15  # bytes; a longer footer takes a second request
MOST_KEPT = 2**30  # bytes, between one batch of files and the next


class Downloads:
    """A local part stands for itself."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._whole: dict[Part, Path] = {}
        self._footers: dict[Part, Path] = {}

    def whole(self, parts: Sequence[Part]) -> list[str]:
        if wanted := [part for part in parts if part.etag and part not in self._whole]:
            s3.side_by_side(self._fetch, wanted)
        return [str(self._whole.get(part, part.path)) for part in parts]

    def footers(self, parts: Sequence[Part]) -> list[str]:
        """Parquet files that may lack everything but their footers."""
        if wanted := [part for part in parts if part.etag and part not in self._whole and part not in self._footers]:
            s3.side_by_side(self._fetch_footer, wanted)
        return [str(self._whole.get(part) or self._footers.get(part) or part.path) for part in parts]

    def make_room(self) -> None:
        while sum(part.size for part in self._whole) > MOST_KEPT:
            self._whole.pop(next(iter(self._whole))).unlink()

    def _fetch(self, part: Part) -> None:
        copy = self._session.scratch_file()
        try:
            with copy.open("wb") as file:
                for piece in s3.read(part.path, part.etag):
                    self._session.check_time()
                    file.write(piece)
        except OSError as error:
            raise CannotCheck(f"{part.name} cannot be read: {error.strerror}") from error
        self._whole[part] = copy

    def _fetch_footer(self, part: Part) -> None:
        if part.size <= FOOTER_GUESS:
            return self._fetch(part)
        copy = self._session.scratch_file()
        tail = self._span(part, part.size - FOOTER_GUESS, part.size)
        length = int.from_bytes(tail[-8:-4], "little") + 8
        if tail.endswith(b"PAR1") and FOOTER_GUESS < length < part.size:
            tail = self._span(part, part.size - length, part.size - FOOTER_GUESS) + tail
        copy.write_bytes(b"PAR1" + tail)
        self._footers[part] = copy
        return None

    def _span(self, part: Part, start: int, stop: int) -> bytes:
        self._session.check_time()
        try:
            return b"".join(s3.read(part.path, part.etag, range(start, stop)))
        except OSError as error:
            raise CannotCheck(f"{part.name} cannot be read: {error.strerror}") from error
