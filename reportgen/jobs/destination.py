"""Whether a file may be published to. The gate never loses data."""

import dataclasses
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from reportgen.config.project import Project
from reportgen.config.settings import Pipeline
from reportgen.config.source import Source
from reportgen.errors import CannotCheck, UsageError
from reportgen.jobs.subjects import Sources
from reportgen.sources import listing
from reportgen.sources.cache import digest
from reportgen.sources.engine import OutOfTime
from reportgen.sources.layout import Part, fold
from reportgen.words import count, listed, quoted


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


def require_not_anothers(target: Path, project: Project, name: str) -> None:
    if listing.would_find(project.pipeline(name).source, target, project.folder):
        return
    for other, pipeline in project.config.pipelines.items():
        ledger = pipeline.reconciliation and pipeline.reconciliation.against.source
        for role, source in (("source", pipeline.source), ("system of record", ledger)):
            if source and listing.would_find(source, target, project.folder):
                raise UsageError(f"{target} belongs to the {role} of {other}, and not to the source of {name}")


def require_nothing_else(sources: Sources, batch: Path, target: Path) -> None:
    """The checks see one sheet, and the rows within `where`. The batch must stand in for the rest of the file too."""
    source = sources.pipeline.source
    old = listing.describe(str(target.absolute()), source, None, sources.project.folder) if target.exists() else None
    if not old:
        return
    new = dataclasses.replace(old, path=str(batch), fingerprint=str(batch), size=batch.stat().st_size)

    def left_out(part: Part) -> int:
        whole, kept = (
            sources.opener.files(each, None, [part], sources.own_if_any()).census(date.min).undated
            for each in (replace(source, where=None), source)
        )
        return whole - kept

    try:
        lost = _sheets_lost(target, batch, source) if old.format == "xlsx" else ""
        if not lost and source.where and (rows := left_out(old)) and not left_out(new):
            lost = f"{count(rows, 'row')} outside the source's `where`"
    except OutOfTime:
        raise
    except CannotCheck:  # what cannot be read may be mended by replacing it
        return
    if lost:
        raise UsageError(
            f"{target} holds {lost}, which the batch lacks and replacing it would lose;"
            " put the same in the batch, or move the file away first"
        )


def _sheets_lost(target: Path, batch: Path, source: Source) -> str:
    import python_calamine as calamine

    with suppress(calamine.CalamineError), target.open("rb") as old_file, batch.open("rb") as new_file:
        old, new = map(calamine.CalamineWorkbook.from_filelike, (old_file, new_file))
        # With no `sheet`, the one that is read may have a new name each time.
        if source.sheet or len(new.sheet_names) < len(old.sheet_names):
            filled = [name for name in old.sheet_names if old.get_sheet_by_name(name, load_merged_cells=False).height]
            lost = [name for name in filled if fold(name) not in map(fold, new.sheet_names)]
            if lost and len(filled) > 1:
                return f"the {'sheets' if lost[1:] else 'sheet'} {listed(map(quoted, lost))}"
    return ""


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
        raise UsageError(
            f"the batch is for {day}, but {target} holds rows of other days ({listed(others, 3)}),"
            " which replacing it would lose"
        )
    if census.undated and named != day:
        raise UsageError(
            f"{target} holds {count(census.undated, 'row')} of no readable day, which replacing it would lose"
        )


def lock(project: Project, target: Path) -> AbstractContextManager[object]:
    """Keeps another gate from publishing between this one's look at the file and its replacing it."""
    return _lock(project, digest(os.path.realpath(target))[:2])  # a few are shared by all targets


@contextmanager
def turn(project: Project, pipeline: str) -> Iterator[None]:
    """One pipeline's gates publish in turn, so that each is judged with what the last one published."""
    with ExitStack() as held:
        with suppress(OSError):  # a stop stands even where the state cannot be written
            held.enter_context(_lock(project, digest(pipeline)))
        yield


def _lock(project: Project, name: str) -> AbstractContextManager[object]:
    from filelock import FileLock

    folder = project.state / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / f"{name}.lock")


def shown(path: Path, folder: Path) -> str:
    """As the config would name it."""
    absolute = Path(os.path.normpath(path.absolute()))
    return absolute.relative_to(folder).as_posix() if absolute.is_relative_to(folder) else str(path)
