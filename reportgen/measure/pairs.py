"""The two sides of a reconciliation, and one text for a key or a group that both sides spell alike."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

from reportgen.measure.probe import Probe
from reportgen.sources.rows import Rows

SEPARATOR = "\x1f"
AMOUNT = "DECIMAL(38, 9)"

Reading = Literal["text", "folded", "number", "time"]


class Side(NamedTuple):
    probe: Probe
    sum: str | None
    key: tuple[str, ...]
    by: tuple[str, ...]

    def total(self, rows: Rows) -> str:
        """The aggregate that is reconciled."""
        return f"coalesce(sum({rows.number(self.sum)}), 0)" if self.sum else "count(*)"


def plain_number(sql: str) -> str:
    """The same text in every engine, whatever the number's type and scale."""
    return f"rtrim(rtrim(CAST(CAST({sql} AS {AMOUNT}) AS VARCHAR), '0'), '.')"


class Pairing(NamedTuple):
    """How each pair of columns is compared. Where one side has a type, the other's text is read as that type."""

    readings: tuple[Reading, ...]
    local: bool  # both sides are in DuckDB

    @classmethod
    def of(cls, day: date, *sides: tuple[Probe, Sequence[str]]) -> "Pairing":
        held = [(probe.rows([day]), names) for probe, names in sides if probe.row_count(day)]
        readings: list[Reading] = []
        for pair in zip(*([rows.column(name) for name in names] for rows, names in held), strict=True):
            if any(column.is_time for column in pair):
                readings.append("time")
            elif any(column.is_exact or column.is_float for column in pair):
                readings.append("number")
            else:
                readings.append("folded" if any(column.type in ("BOOLEAN", "UUID") for column in pair) else "text")
        return cls(tuple(readings), not any(rows.engine for rows, _ in held))

    def text(self, rows: Rows, names: Sequence[str]) -> str:
        parts = (_part(rows, name, reading, self.local) for name, reading in zip(names, self.readings, strict=True))
        return f" || chr({ord(SEPARATOR)}) || ".join(parts)

    def values(self, text: str, zone: tzinfo | None) -> list[str]:
        """The parts of a `text`, as people write them."""
        parts = text.split(SEPARATOR, len(self.readings) - 1)
        return [_readable(part, reading, zone) for part, reading in zip(parts, self.readings, strict=True)]


def _part(rows: Rows, name: str, reading: Reading, local: bool) -> str:
    """Empty for a missing value, however each source spells that."""
    written = f"CAST({rows.value(name)} AS VARCHAR)"
    if reading == "number" and all(column.is_integer for column in rows.variants(name)):
        return f"coalesce({written}, '')"
    text = f"nfc_normalize(trim({written}))" if local else f"trim({written})"
    # A whole number that has been through a column of floats is written with ".0".
    whole = f"WHEN regexp_full_match({text}, '[0-9]+[.]0+') THEN rtrim(rtrim({text}, '0'), '.')"
    written = f"CASE WHEN {rows.missing(name)} THEN '' {whole} ELSE {text} END"
    if reading == "number":
        return f"coalesce({plain_number(rows.number(name))}, {written})"
    if reading == "time":
        return f"coalesce('@' || CAST(epoch_us({rows.clock(name).as_aware().sql}) AS VARCHAR), {written})"
    return f"lower({written})" if reading == "folded" else written


def _readable(part: str, reading: Reading, zone: tzinfo | None) -> str:
    if reading != "time" or not part.startswith("@"):
        return part
    try:
        moment = (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=int(part[1:]))).astimezone(zone)
    except (ValueError, OverflowError):
        return part
    return str(moment.date() if moment.time() == time() else moment.replace(tzinfo=None))
