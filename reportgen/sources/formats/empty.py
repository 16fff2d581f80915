"""What stands for a Delta table that has no files: it can be read, and has no rows."""

from collections.abc import Sequence

from reportgen.sources.formats.base import Format
from reportgen.sources.layout import Layout, Part


class Empty(Format):
    def layouts(self, parts: Sequence[Part]) -> list[Layout]:
        return [Layout(())] * len(parts)


READER = Empty
