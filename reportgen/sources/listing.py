"""Finds a source's files, and what their names say about them."""

import fnmatch
import glob
import hashlib
import os
import re
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from reportgen import s3
from reportgen.config.source import Day, DayInFilename, Source
from reportgen.errors import CannotCheck
from reportgen.sources.cache import digest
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
# What Spark, Hadoop, Redshift, Excel and macOS leave beside data.
_BOOKKEEPING = re.compile(
    r"(^|[/\\])(~\$|_SUCCESS|_temporary|_delta_log|_(common_|spark_)?metadata|_committed|_started|__MACOSX)"
    r"|(^|[/\\])\.[^/\\.][^/\\]*$|_\$folder\$$|(^|[/\\_-])manifest$"
)
_LOG = "_delta_log"
_INSIDE_DELTA = "reaches into a Delta table, whose folders also hold removed rows; name the table's own folder"


class NoFiles(CannotCheck):
    pass


def suffix_format(name: str) -> str | None:
    return SUFFIXES.get(name.lower().removesuffix(".gz").removesuffix(".gzip").rpartition(".")[2])


def find(source: Source, day: Day, folder: Path) -> list[Part]:
    """The source's files in order of name. A folder stands for the data files under it."""
    try:
        parts = _find_objects(source, day) if s3.is_url(source.path) else _find_files(source, day, folder)
    except OSError as error:
        raise CannotCheck(f"{source.path} cannot be listed: {error.strerror}") from error
    if not parts:
        raise NoFiles(f"no file matches {source.path}")
    return parts


def would_find(source: Source, path: Path, folder: Path) -> bool:
    """Whether a local file, which need not exist yet, is one of the source's."""
    if not source.path or s3.is_url(source.path):
        return False
    place = (folder / Path(source.path).expanduser()).resolve()
    pattern = Path(os.path.relpath(place, folder.resolve()))
    for file in (path.resolve(), path.parent.resolve() / path.name):
        name = Path(os.path.relpath(file, folder.resolve()))
        if file == place or (file.is_relative_to(place) and _is_data(str(name), source)):
            return True
        if name.parts.count("..") == pattern.parts.count("..") and _matches(pattern.as_posix(), name.as_posix()):
            return not _BOOKKEEPING.search(str(name))
    return False


def _find_files(source: Source, day: Day, folder: Path) -> list[Part]:
    pattern = os.path.expanduser(source.path)  # noqa: PTH111 - a Path would not keep the pattern as written
    root = f"{pattern.rstrip('/')}/"
    if source.format == "delta" or (folder / pattern / _LOG).is_dir():
        return _logged(str(folder / pattern), root, day, lambda name: describe(name, source, day, folder))
    if (folder / pattern).is_dir():
        found = glob.glob(f"{glob.escape(root)}**", root_dir=folder, recursive=True)  # noqa: PTH207
        names = [name for name in found if _is_data(name, source)]
    elif (folder / pattern).exists():
        names = [pattern]
    else:
        found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - Path.glob takes hidden files
        names = [name for name in found if not _BOOKKEEPING.search(name)]
    names.sort()
    if any((parent / _LOG).is_dir() for name in names[:1] + names[-1:] for parent in (folder / name).parents):
        raise CannotCheck(f"{source.path} {_INSIDE_DELTA}")
    return [part for name in names if (part := describe(name, source, day, folder))]


def _find_objects(source: Source, day: Day) -> list[Part]:
    fixed, root = re.split(r"[*?\[]", source.path)[0], s3.folder(source.path)
    objects = cache(lambda: {each.url: each for each in s3.objects(fixed)})  # a log is read before its files are listed

    def part(url: str) -> Part | None:
        if not (found := objects().get(url)):
            return None
        keys, mark = hive_keys(url), f"{url}|{found.size}:{found.etag}"
        format_ = source.format or suffix_format(url) or ("sqlite" if source.table else "")
        if format_ == "duckdb":
            raise CannotCheck(f"{url} is a DuckDB file, which can be read only from a local folder")
        return Part(url, url, format_, mark, found.size, found.modified, keys, named_day(url, keys, day), found.etag)

    if fixed == source.path and (source.format == "delta" or _has_log(root)):
        return _logged(root, root, day, part)
    urls = [url for url in objects() if url == source.path or (url.startswith(root) and _is_data(url, source))]
    urls = urls or [url for url in objects() if _matches(source.path, url) and not _BOOKKEEPING.search(url)]
    tables = [url.partition(f"{_LOG}/")[0] for url in objects() if f"/{_LOG}/" in url]
    above = re.sub(r"(/[^/]*=[^/]*)*/[^/]*$", "/", s3.folder(fixed) if fixed.count("/") < 3 else fixed)
    if any(url.startswith(tuple(tables)) for url in urls) or (urls and _has_log(above)):
        raise CannotCheck(f"{source.path} {_INSIDE_DELTA}")
    return [found for url in sorted(urls) if "/." not in url[len(fixed) - 1 :] and (found := part(url))]


def _has_log(folder: str) -> bool:
    with suppress(OSError):  # a reader may be kept to its own prefix
        return next(s3.objects(f"{folder}{_LOG}/"), None) is not None
    return False


def _matches(pattern: str, url: str) -> bool:
    return bool(_wildcards(pattern).fullmatch(url))


@cache
def _wildcards(pattern: str) -> re.Pattern[str]:
    """As in a local glob, only `**` crosses folders."""
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/?|[*?]|\[[^]]+\])", pattern)
    return re.compile(
        "".join(
            meanings.get(piece) or f"(?={fnmatch.translate(piece + '*')})." if index % 2 else re.escape(piece)
            for index, piece in enumerate(pieces)
        )
    )


def _logged(location: str, root: str, day: Day, part_named: Callable[[str], Part | None]) -> list[Part]:
    """The files of a Delta table's current version."""
    from reportgen.sources import delta

    parts = []
    for name, keys, names, kept in delta.entries(location):
        if not (part := part_named(root + name)):
            raise CannotCheck(f"{root}{name} cannot be read: it is in the Delta table's log, but is gone")
        part.format, part.keys, part.names, part.kept, part.logged = "parquet", keys, names, kept, True
        part.named_day = named_day(name.rpartition("/")[0], keys, day)
        part.fingerprint += f"|{digest(keys, names, kept and hashlib.blake2b(kept).digest())}"
        parts.append(part)
    return parts or [Part(root, location, "delta", root, logged=True)]


def _is_data(name: str, source: Source) -> bool:
    return bool(source.format or suffix_format(name)) and not _BOOKKEEPING.search(name)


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
