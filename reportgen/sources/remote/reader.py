"""A table or a query in another engine."""

import os

from reportgen.config.source import Source
from reportgen.sources.cache import Cache
from reportgen.sources.database import TableReader, subquery
from reportgen.sources.engine import Row
from reportgen.sources.layout import Column, Layout, Part
from reportgen.sources.remote.link import Link, Relation
from reportgen.sources.remote.translate import verbatim
from reportgen.sources.sql import identifier, name_parts


class RemoteReader(TableReader):
    """It has no fingerprint, so nothing that it measures is kept for another run."""

    def __init__(self, source: Source, link: Link) -> None:
        super().__init__(source, link.session, Cache())
        self.link = link
        self.one_snapshot = link.one_snapshot
        self.part = Part(source.name, "", "remote", os.urandom(8).hex())
        found = Relation(subquery(source.query)) if source.query else link.find(name_parts(source.table or ""))
        self.table, self.version = verbatim(found.sql), found.version and verbatim(found.version)
        self._layout = Layout(
            tuple(
                Column(field.name, field.type, verbatim(field.reading.format(identifier(field.name))))
                for field in link.fields(found.sql)
            )
        )

    def checksum(self, values: str) -> str:
        return f"checksum({values})"

    def query(self, sql: str) -> list[Row]:
        return self.link.query(self.link.dialect.translate(sql))
