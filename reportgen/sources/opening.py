"""Opens the table that a source's settings describe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from reportgen.config.source import Day, Source
from reportgen.sources import listing
from reportgen.sources.cache import Cache, digest
from reportgen.sources.database import DatabaseTable, DuckDBReader
from reportgen.sources.engine import Session
from reportgen.sources.files import FileTable
from reportgen.sources.layout import Part
from reportgen.sources.reader import FileReader
from reportgen.sources.readings import Readings
from reportgen.sources.table import Table


@dataclass(frozen=True)
class Opener:
    session: Session
    folder: Path
    zone: ZoneInfo
    cache_folder: Path | None

    def source(self, source: Source, day: Day, cache_name: str) -> Table:
        path = self.cache_folder / digest(cache_name) if self.cache_folder else None
        cache = Cache(path, (source, day, self.zone.key))
        parts = listing.find(source, day, self.folder)
        if len(parts) == 1 and parts[0].format == "duckdb":
            reader = DuckDBReader(source, self.session, cache, parts[0])
            return DatabaseTable(Readings(reader, parts, self.zone), parts[0], day)
        readings = Readings(FileReader(source, self.session, cache), parts, self.zone)
        return FileTable(readings, parts, day, lambda: listing.find(source, day, self.folder))

    def files(self, source: Source, day: Day, parts: Sequence[Part], published: Table | None = None) -> Table:
        """Files outside the source, read by its rules. Ambiguous ones follow the `published` files' conventions."""
        readings = Readings(FileReader(source, self.session, Cache()), parts, self.zone)
        readings.surveyor.elder = published.readings.surveyor if published else None
        return FileTable(readings, parts, day, lambda: list(parts))
