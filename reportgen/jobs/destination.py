"""Whether a file may be published to. The gate never loses data."""

import os
import re
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from reportgen.config.project import Project
from reportgen.config.settings import Pipeline
from reportgen.errors import UsageError
from reportgen.jobs.subjects import Sources
from reportgen.sources import listing
from reportgen.sources.cache import digest
from reportgen.words import count, listed


def require_fit(candidate: Path, target: Path, pipeline: Pipeline) -> None:
    if re.match(r"[a-z0-9]{2,}:/", target.as_posix()):
        raise UsageError("the gate publishes to a local file; publish to one, and upload that on exit 0")
    if any((folder / "_delta_log").is_dir() for folder in target.absolute().parents):
        raise UsageError(f"{target} is inside a Delta table, whose log would not know of it")
    if target.is_dir():
        raise UsageError(f"{target} is a folder; name the file to publish to")
    if target.exists() and target.samefile(candidate):
        raise UsageError("the candidate is already the published file, so it cannot be kept from readers")
    ours, theirs = listing.suffix_format(candidate.name), listing.suffix_format(target.name)
    if (theirs or pipeline.source.format) in ("duckdb", "sqlite") or target.suffix == ".db":
        raise UsageError(f"{target} is a database, and replacing it would lose its other tables")
    zipped = {path.suffix.lower() == ".gz" for path in (candidate, target)}
    if (ours and theirs and ours != theirs) or len(zipped) > 1:
        raise UsageError(f"{candidate.name} cannot be published as {target.name}: the gate does not convert formats")


def require_only_day(sources: Sources, target: Path, day: date) -> None:
    """Raises CannotCheck if the file is there and it cannot be told what it holds."""
    pipeline = sources.pipeline
    if pipeline.snapshot:
        return
    name = shown(target, sources.project.folder)
    keys = listing.hive_keys(name)
    named = listing.named_day(name, keys, pipeline.day)
    by_path = not isinstance(pipeline.day, str) or listing.day_key(keys, pipeline.day)
    if by_path and named != day:
        raise UsageError(f"{target} is named for {named or 'no day'}, but the batch is for {day}")
    if by_path or not target.exists():
        return
    source = replace(pipeline.source, where=None)  # rows that the checks leave out would be lost all the same
    part = listing.describe(str(target.absolute()), source, pipeline.day, sources.project.folder)
    assert part
    part.name, part.named_day = name, None
    census = sources.opener.files(source, pipeline.day, [part], sources.own_if_any()).census(date.min)
    if others := sorted(census.rows.keys() - {day}):
        raise UsageError(f"{target} holds rows of other days ({listed(others, 3)}), which replacing it would lose")
    if census.undated and named != day:
        raise UsageError(
            f"{target} holds {count(census.undated, 'row')} of no readable day, which replacing it would lose"
        )


def lock(project: Project, target: Path) -> AbstractContextManager[object]:
    """Keeps another gate from publishing between this one's look at the file and its replacing it."""
    from filelock import FileLock

    folder = project.state / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / f"{digest(os.path.realpath(target))[:2]}.lock")  # a few are shared by all targets


def shown(path: Path, folder: Path) -> str:
    """As the config would name it."""
    absolute = Path(os.path.normpath(path.absolute()))
    return absolute.relative_to(folder).as_posix() if absolute.is_relative_to(folder) else str(path)
