"""What every file format provides."""

import glob
from collections.abc import Sequence
from pathlib import Path

from reportgen.config.source import Source
from reportgen.sources.downloads import Downloads
from reportgen.sources.engine import Session
from reportgen.sources.layout import Column, Layout, Part
from reportgen.sources.sql import literals


class Format:
    can_rewrite = False  # whether `Layout.rewrite` may mend a file that DuckDB refuses

    def __init__(self, source: Source, session: Session) -> None:
        self.source = source
        self.session = session
        self.downloads = Downloads(session)
        self._copies: dict[tuple[Part, bool], Path | None] = {}

    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        raise NotImplementedError

    def reader(self, files: str, layout: Layout) -> str:
        """The table function that scans `files`, a SQL list."""
        raise NotImplementedError

    def scan(self, files: str, layout: Layout) -> str:
        """What follows FROM, with the columns under their names in SQL."""
        return f"{self.reader(files, layout)} AS file({', '.join(column.sql for column in layout.columns)})"

    def wary_scan(self, files: str, layout: Layout) -> str:
        """For a file's first count. It fails on what `scan` would misread, so that the file gets rewritten."""
        return self.scan(files, layout)

    def marked(self, part: Part, column: Column) -> set[str]:
        """Which of `number` and `text` its values with a point or a comma are, where the format tells them apart."""
        return set()

    def copy(self, part: Part, rewrite: bool) -> Path | None:
        """A scratch file for DuckDB to read in the part's place, if it cannot read the part."""
        return None

    def local(self, part: Part) -> Path:
        """The part's own bytes, on this host."""
        return Path(self.downloads.whole([part])[0])

    def readable(self, part: Part, rewrite: bool = False) -> str:
        if (part, rewrite) not in self._copies:
            self._copies[part, rewrite] = self.copy(part, rewrite)
        return str(self._copies[part, rewrite] or self.local(part))

    def files(self, parts: Sequence[Part], rewrite: bool = False) -> str:
        self.downloads.whole(parts)
        return literals(glob.escape(self.readable(part, rewrite)) for part in parts)

    def discard_copies(self) -> None:
        self.downloads.make_room()
        while self._copies:
            if copy := self._copies.popitem()[1]:
                copy.unlink(missing_ok=True)
