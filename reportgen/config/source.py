"""Where a table of rows lives, and which day each row belongs to."""

import re
from typing import Literal

from reportgen.config.values import Settings, Zone
from reportgen.words import quoted

Format = Literal["parquet", "csv", "tsv", "jsonl", "xlsx", "duckdb", "sqlite"]


class Source(Settings, frozen=True):
    """A file, folder or glob. The other keys say how to read it, where that cannot be told from the file."""

    shorthand = "path"

    path: str
    table: str | None = None
    where: str | None = None
    format: Format | None = None
    delimiter: str | None = None
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    null_values: tuple[str, ...] = ("NULL", "NA", "N/A", "\\N")
    sheet: str | None = None
    timezone: Zone | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError("`delimiter` must be one character, or `tab`")
        if self.encoding != "utf-8":
            import webencodings

            if not webencodings.lookup(self.encoding_label):
                raise ValueError(f"unknown `encoding` {quoted(self.encoding)}; try windows-1252, utf-16 or shift_jis")

    @property
    def name(self) -> str:
        """As a reader of the report should see it."""
        return self.table or re.split(r"[/\\]", self.path.rstrip("/"))[-1]

    @property
    def separator(self) -> str | None:
        return "\t" if self.delimiter in ("tab", "\\t") else self.delimiter

    @property
    def encoding_label(self) -> str:
        """The encoding as the web names it; these are Python's and Windows' names for the same."""
        aliases = {"utf-8-sig": "utf-8", "latin-1": "latin1", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr"}
        return aliases.get(self.encoding.lower(), self.encoding)


class DayInFilename(Settings, frozen=True):
    """Each file holds one day, which its name or folders spell out with %Y, %m and %d."""

    filename: str

    def __post_init__(self) -> None:
        codes = re.findall(r"%(.)", self.filename)
        parts = [{"y": "Y", "b": "m", "B": "m"}.get(code, code) for code in codes if code not in "HMS"]
        if sorted(parts) != ["Y", "d", "m"] or len(set(codes)) < len(codes):
            raise ValueError("`filename` needs a year (%Y or %y), a month (%m, %b or %B) and a day (%d), once each")


Day = str | DayInFilename | None
