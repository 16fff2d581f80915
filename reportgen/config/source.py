"""Where a table of rows lives, and which day each row belongs to."""

import re
from typing import Literal

from reportgen.config.values import Settings, Zone
from reportgen.words import quoted

Format = Literal["parquet", "csv", "tsv", "jsonl", "xlsx", "duckdb", "sqlite", "delta"]


class Source(Settings, frozen=True):
    """A file, folder or glob, or a `table` or `query` on a `connection`. The other keys say how to read it."""

    shorthand = "path"

    path: str = ""
    connection: str | None = None
    table: str | None = None
    query: str | None = None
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
        if bool(self.path) == bool(self.connection):
            raise ValueError("needs either a `path` or a `connection`")
        if self.connection and bool(self.table) == bool(self.query):
            raise ValueError("a `connection` needs either a `table` or a `query`")
        if self.query and not self.connection:
            raise ValueError("`query` is for a `connection`; use `where` on a file")
        if self.connection and (self.format or self.delimiter or self.sheet or self.encoding != "utf-8"):
            raise ValueError("`format`, `delimiter`, `encoding` and `sheet` are for files, not for a `connection`")
        if "://" in self.path:
            from reportgen import s3

            s3.require_plain(self.path)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError("`delimiter` must be one character, or `tab`")
        if self.encoding != "utf-8":
            import webencodings

            if not webencodings.lookup(self.encoding_label):
                raise ValueError(f"unknown `encoding` {quoted(self.encoding)}; try windows-1252, utf-16 or shift_jis")

    @property
    def name(self) -> str:
        """As a reader of the report should see it."""
        if self.query:
            return f"the query on {self.connection}"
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
