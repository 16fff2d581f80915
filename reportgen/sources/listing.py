"""Finds a source's files, and what their names say about them."""

import glob
import os
import re
import stat
import time
from datetime import date, datetime
from pathlib import Path
from urllib.parse import unquote

from reportgen.config.source import Day, DayInFilename, Source
from reportgen.errors import CannotCheck
from reportgen.sources.layout import Part, fold

SUFFIXES = {
    **dict.fromkeys(["parquet", "parq", "pq"], "parquet"),
    **dict.fromkeys(["csv", "txt", "psv"], "csv"),
    **dict.fromkeys(["tsv", "tab"], "tsv"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["xlsx", "xlsm"], "xlsx"),
    **dict.fromkeys(["duckdb", "ddb"], "duckdb"),
    **dict.fromkeys(["sqlite", "sqlite3"], "sqlite"),
}
_CODES = {"Y": r"\d{4}", "y": r"\d\d", "b": "[A-Za-z]{3}", "B": "[A-Za-z]{3,9}"}
_ANY_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")


class NoFiles(CannotCheck):
    pass


def suffix_format(name: str) -> str | None:
    return SUFFIXES.get(name.lower().removesuffix(".gz").rpartition(".")[2])


def find(source: Source, day: Day, folder: Path) -> list[Part]:
    """The source's files in order of name. A folder stands for the data files under it."""
    pattern = os.path.expanduser(source.path)  # noqa: PTH111 - a Path would not keep the pattern as written
    if (folder / pattern).is_dir():
        found = glob.glob(f"{glob.escape(pattern.rstrip('/'))}/**", root_dir=folder, recursive=True)  # noqa: PTH207
        names = [name for name in found if (source.format or suffix_format(name)) and not _is_bookkeeping(name)]
    elif (folder / pattern).exists():
        names = [pattern]
    else:
        found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - Path.glob takes hidden files
        names = [name for name in found if not _is_bookkeeping(name)]
    parts = [part for name in sorted(names) if (part := describe(name, source, day, folder))]
    if not parts:
        raise NoFiles(f"no file matches {source.path}")
    return parts


def _is_bookkeeping(name: str) -> bool:
    """What Spark, Delta Lake and Excel leave beside data."""
    return bool(
        re.search(r"(^|[/\\])(~\$|_SUCCESS|_temporary|_delta_log|_(common_)?metadata|_committed|_started)", name)
    )


def describe(name: str, source: Source, day: Day, folder: Path) -> Part | None:
    """None for a folder."""
    path = os.path.join(folder, name)  # noqa: PTH118 - several times faster, on thousands of files
    try:
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode):
            return None
        if not stat.S_ISREG(status.st_mode):
            raise CannotCheck(f"{name} is not a regular file")
        format_ = source.format or (_database_format(path) if source.table else suffix_format(name)) or ""
    except OSError as error:
        raise CannotCheck(f"{name} cannot be read: {error.strerror}") from error
    keys = hive_keys(name)
    return Part(
        name,
        path,
        format_,
        fingerprint(path, format_),
        status.st_size,
        status.st_mtime,
        keys,
        named_day(name, keys, day),
    )


def _database_format(path: str) -> str:
    with Path(path).open("rb") as file:
        return "sqlite" if file.read(6) == b"SQLite" else "duckdb"


def fingerprint(path: str, format_: str) -> str:
    """Changes whenever the file does. The change time catches a rewrite that keeps the size and modification time."""
    marks = [path]
    for suffix in {"sqlite": ("", "-wal"), "duckdb": ("", ".wal")}.get(format_, ("",)):
        try:
            status = os.stat(path + suffix)  # noqa: PTH116
        except OSError:
            continue
        # A second write within one tick of the file system's clock would leave these as they are.
        tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0
        if 0 <= (age := time.time() - status.st_ctime) < tick:
            time.sleep(tick - age)
        if status.st_size or not suffix:
            marks.append(f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
    return "|".join(marks)


def hive_keys(name: str) -> dict[str, str | None]:
    pairs = re.findall(r"(?:^|(?<=[/\\]))([^/\\=]+)=([^/\\]*)(?=[/\\])", name) if "=" in name else []
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}


def day_key(keys: dict[str, str | None], day: Day) -> str | None:
    """The hive key that `day` names, if it names one."""
    return next((key for key in keys if fold(key) == fold(day)), None) if isinstance(day, str) else None


def named_day(name: str, keys: dict[str, str | None], day: Day) -> date | None:
    """The day that a file is named for: by `day` if that reads names, else by any year-first date in its path."""
    if isinstance(day, DayInFilename):
        return _day_by_pattern(name.replace(os.sep, "/"), day.filename)
    if key := day_key(keys, day):
        found = [match] if (match := _ANY_DAY.fullmatch(keys[key] or "")) else []
    else:
        found = list(_ANY_DAY.finditer(name))
    try:
        return date(int(found[-1][1]), int(found[-1][3]), int(found[-1][4])) if found else None
    except ValueError:
        return None


def _day_by_pattern(name: str, pattern: str) -> date | None:
    pieces = re.split(r"%(.)", pattern)
    digits = r"\d\d" if re.search(r"%\w%", pattern) else r"\d\d?"
    regex = "".join(
        f"({_CODES.get(piece, digits)})" if index % 2 else re.escape(piece).replace(r"\*", "[^/]*?")
        for index, piece in enumerate(pieces)
    )
    for match in reversed(list(re.finditer(rf"(?<!\d){regex}", name))):
        try:
            day = datetime.strptime(" ".join(match.groups()), " ".join(f"%{code}" for code in pieces[1::2])).date()
        except ValueError:
            continue
        if day.year >= 1900:
            return day
    return None
