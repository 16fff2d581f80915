"""Finds the tables behind what the user points at: files, folders, workbooks, database files and servers."""

import glob
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath

from reportgen.config.source import Source
from reportgen.config.values import Secret
from reportgen.errors import CannotCheck, UsageError
from reportgen.sources import listing
from reportgen.sources.engine import LOCK_PATIENCE, Session
from reportgen.sources.reader import grouped
from reportgen.sources.sql import identifier, literal
from reportgen.starter import filenames
from reportgen.starter.draft import Draft, name_from

MOST_FILES = 500_000
_NOT_DATA = {"node_modules", "__pycache__", "site-packages", "venv"}
_SAYS_NOTHING = re.compile(r"(part|data|file|batch|export|c|t|snappy|zstd|gzip|gz|_)*")
_SERVER_TABLES = {
    "postgresql": """SELECT nspname, relname FROM pg_catalog.pg_class AS c
        JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND has_table_privilege(c.oid, 'SELECT')
          AND has_schema_privilege(n.oid, 'USAGE') AND nspname !~ '^pg_' AND nspname <> 'information_schema'""",
    "trino": """SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_schema <> 'information_schema'""",
}


def in_files(paths: Sequence[str], folder: Path) -> list[Draft]:
    """Sources are written relative to `folder`. A database file has no `table` yet, nor a workbook its `sheet`."""
    drafts, files = [], []
    for path in paths:
        if "://" in path:
            drafts += _in_bucket(path, folder)
            continue
        expanded = Path(path).expanduser()
        found = [expanded] if expanded.exists() else sorted(map(Path, glob.glob(str(expanded), recursive=True)))  # noqa: PTH207
        if not found:
            raise UsageError(f"there is no file or folder {path}")
        for each in (Path(os.path.abspath(each)) for each in found):  # noqa: PTH100 - links stay as the user has them
            if each.is_dir():
                drafts += _in_folder(each, folder)
            else:
                files.append(each)
    if files:
        root = Path(os.path.commonpath([file.parent for file in files]))
        while filenames.is_dated(root.name) or "=" in root.name:
            root = root.parent
        drafts += _drafts(_prefix(root, folder), [file.relative_to(root).as_posix() for file in files], root.name)
    return list({tuple(draft.source.items()): draft for draft in drafts}.values())


def _prefix(root: Path, folder: Path) -> str:
    """Relative where the data is near the config, so that the two can move together."""
    near = root.is_relative_to(folder.parent) and folder.parent != folder.parent.parent
    path = Path(os.path.relpath(root, folder)) if near or root.is_relative_to(folder) else root
    return "" if path == Path() else f"{path.as_posix().rstrip('/')}/"


def _in_folder(root: Path, folder: Path) -> list[Draft]:
    names, drafts = [], []
    for place, folders, files in os.walk(root):
        here = Path(place)
        if "_delta_log" in folders:
            drafts.append(Draft(name_from(here.name), {"path": _prefix(here, folder).rstrip("/") or "."}))
        if "_delta_log" in folders or "pyvenv.cfg" in files or any(here.glob("*/report.html")):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith((".", "_")) and name not in _NOT_DATA]
        data = (name for name in files if listing.suffix_format(name) or name.lower().endswith(".db"))
        names += [(here / name).relative_to(root).as_posix() for name in data if not name.startswith((".", "_", "~$"))]
        if len(names) > MOST_FILES:
            raise UsageError(f"{root} holds more than {MOST_FILES:,} data files; name the folders that you want")
    found = _drafts(_prefix(root, folder), names, root.name)
    for draft in found:
        draft.doubtful = not draft.filenames and draft.source["path"].lower().endswith((".txt", ".json", ".db"))
    return drafts + found


def _in_bucket(url: str, folder: Path) -> list[Draft]:
    try:
        parts = listing.find(Source(path=url), None, folder)
    except (CannotCheck, ValueError) as error:
        raise UsageError(str(error)) from error
    if parts[0].logged:
        return [Draft(name_from(PurePosixPath(url).name), {"path": url})]
    fixed = re.split(r"[*?\[]", url)[0]
    root = f"{url}/" if parts[0].name.startswith(f"{url}/") else fixed[: fixed.rindex("/") + 1]
    return _drafts(root, [part.name.removeprefix(root) for part in parts], PurePosixPath(root).name)


def _drafts(prefix: str, names: list[str], fallback: str) -> list[Draft]:
    def single(name: str) -> Draft:
        path = prefix + name
        source = {"path": filenames.literal(path) if "${" in path else path}
        source |= {} if listing.suffix_format(name) else {"format": "csv"}
        return Draft(name_from(re.sub(r"(?i)\.\w+(\.gz)?$", "", PurePosixPath(name).name)) or "data", source)

    def shape(name: str) -> str:
        is_database = listing.suffix_format(name) in (None, "duckdb", "sqlite")
        return name if is_database and not filenames.is_dated(name) else filenames.shape(name)

    drafts: list[Draft] = []
    groups = sorted(grouped(sorted(set(names)), shape), key=lambda group: group[0].count("/"))
    for group in groups:
        shaped, dated = shape(group[0]), filenames.is_dated(group[0])
        draft = single(group[0])
        if len(group) > 1 or dated or "=" in shaped:
            pattern = filenames.pattern(shaped, [other[0] for other in groups if other is not group])
            source = draft.source | {"path": filenames.literal(prefix) + pattern}
            draft = Draft(_name(shaped, fallback), source, filenames.day_patterns([prefix + name for name in group]))
            draft.if_alike = [] if dated or "=" in shaped else list(map(single, group))
        if (above := name_from(shaped.rpartition("/")[0])) != draft.name:
            draft.place = above
        drafts.append(draft)
    return drafts


def _name(shaped: str, fallback: str) -> str:
    """From the file's name if that says anything, and else from the nearest folder that does."""
    pieces = re.sub(r"(?i)\.\w+(\.gz)?$", "", shaped).split("/")
    names = [name_from(piece) for piece in reversed(pieces) if "=" not in piece] + [name_from(fallback)]
    return next((name for name in names if not _SAYS_NOTHING.fullmatch(name)), next(filter(None, names), "data"))


def tables_in(draft: Draft, folder: Path, session: Session) -> list[Draft]:
    """One draft for each table of a database file or sheet of a workbook; any other is left as it is."""
    written = draft.source.get("path", "://")
    if "://" in written:
        return [draft]
    path = Path(listing.find(Source(path=written), None, folder)[-1].path)
    if listing.suffix_format(written) == "xlsx":
        sheets = _sheets(path)
        if len(sheets) < 2:
            return [draft]
        return [Draft(name_from(f"{draft.name} {s}"), draft.source | {"sheet": s}, draft.filenames) for s in sheets]
    if not path.is_file():
        return [draft]
    with path.open("rb") as file:
        magic = file.read(16)
    if magic == b"SQLite format 3\0":
        tables = _sqlite_tables(path)
    elif magic[8:12] == b"DUCK":
        catalog = literal(session.engine.attach(str(path))[1:-1].replace('""', '"'))
        sql = f"SELECT table_schema, table_name FROM information_schema.tables WHERE lower(table_catalog) = {catalog}"
        tables = [name if schema == "main" else f"{schema}.{name}" for schema, name in sorted(session.query(sql))]
    else:
        return [draft]
    if not tables:
        raise CannotCheck(f"{path.name} has no tables")
    return [Draft(name_from(table), {"path": written, "table": table}, draft.filenames) for table in tables]


def _sheets(path: Path) -> list[str]:
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            sheets = calamine.CalamineWorkbook.from_filelike(file).sheets_metadata
    except calamine.CalamineError:
        return []  # reading it will say what is wrong
    return [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]


def _sqlite_tables(path: Path) -> list[str]:
    sql = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY 1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=LOCK_PATIENCE)) as database:
            return [name for (name,) in database.execute(sql)]
    except sqlite3.Error as error:
        raise CannotCheck(f"{path.name}: {error}") from error


def on_server(connection: str, url: Secret, session: Session) -> Iterator[Draft]:
    from reportgen.sources.remote import ENGINES, connect

    link = session.links[connection] = connect(connection, url, session)
    engine = ENGINES[link.address.scheme]
    catalog, _, only = link.address.path.partition("/") if engine == "trino" else ("-", "", "")
    if not catalog:
        raise CannotCheck("name the catalog in the URL: trino://USER@HOST:PORT/CATALOG, with /SCHEMA if you like")
    tables = sorted(
        link.query(_SERVER_TABLES[engine] + (f" AND table_schema = {literal(only.lower())}" if only else ""))
    )
    one_schema = len({schema for schema, _ in tables}) == 1
    for schema, table in tables:
        dotted = ".".join(part if re.fullmatch(r"\w+", part) else identifier(part) for part in (schema, table))
        name = table if one_schema or schema == "public" else f"{schema} {table}"
        yield Draft(name_from(name), {"connection": connection, "table": dotted})
