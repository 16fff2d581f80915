"""Opens the table that a source's settings describe."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from reportgen.config.source import Day, Source
from reportgen.config.values import Secret
from reportgen.errors import CannotCheck
from reportgen.sources import listing
from reportgen.sources.cache import Cache, digest
from reportgen.sources.database import DatabaseTable, DuckDBReader
from reportgen.sources.engine import Session
from reportgen.sources.files import FileTable
from reportgen.sources.layout import Part
from reportgen.sources.reader import FileReader
from reportgen.sources.readings import Readings
from reportgen.sources.table import Table
from reportgen.words import nearest, quoted

if TYPE_CHECKING:
    from reportgen.sources.remote.link import Link


@dataclass(frozen=True)
class Opener:
    session: Session
    folder: Path
    zone: ZoneInfo
    cache_folder: Path | None
    connections: Mapping[str, Secret] = field(default_factory=dict)
    figures: Collection[str] = ()  # see `FileTable`

    def source(self, source: Source, day: Day, cache_name: str) -> Table:
        if source.connection:
            return self._remote(source, source.connection, day)
        path = self.cache_folder / digest(cache_name) if self.cache_folder else None
        cache = Cache(path, (source, day, self.zone.key))
        parts = listing.find(source, day, self.folder)
        if len(parts) == 1 and parts[0].format == "duckdb":
            reader = DuckDBReader(source, self.session, cache, parts[0])
            return DatabaseTable(Readings(reader, parts, self.zone), parts[0], day)
        readings = Readings(FileReader(source, self.session, cache), parts, self.zone)
        return FileTable(readings, parts, day, lambda: listing.find(source, day, self.folder), self.figures)

    def _remote(self, source: Source, name: str, day: Day) -> Table:
        link = self.link(name)
        from reportgen.sources.remote.reader import RemoteReader
        from reportgen.sources.remote.readings import RemoteReadings

        reader = RemoteReader(source, link)
        return DatabaseTable(RemoteReadings(reader, self.zone), reader.part, day)

    def link(self, name: str) -> "Link":
        """Sources on one connection share it, and so its snapshot."""
        from reportgen.sources.remote import connect

        session = self.session
        if name not in self.connections:
            raise CannotCheck(f"unknown connection {quoted(name)}{nearest(name, self.connections)}")
        if name not in session.links:
            session.links[name] = session.engine.lent.get(name) or connect(name, self.connections[name], session)
            session.links[name].session = session
        return session.links[name]

    def files(self, source: Source, day: Day, parts: Sequence[Part], published: Table | None = None) -> Table:
        """Files outside the source, read by its rules. Ambiguous ones follow the `published` files' conventions."""
        if source.connection:
            source, published = replace(source, path=parts[0].name, connection=None, table=None, query=None), None
        readings = Readings(FileReader(source, self.session, Cache()), parts, self.zone)
        readings.surveyor.elder = published.readings.surveyor if published else None
        return FileTable(readings, parts, day, lambda: list(parts), self.figures)
