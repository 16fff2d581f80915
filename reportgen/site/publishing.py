"""Writes a day's report into the output folder, and brings the site around it up to date."""

import datetime as dt
import logging
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from reportgen.errors import ReportgenError, StateError
from reportgen.model import Report
from reportgen.model.encoding import as_json
from reportgen.render import pages
from reportgen.site import index, memory, status
from reportgen.site.badge import badge
from reportgen.site.memory import MEMORY, Memory

FORMATS = ("md", "html", "json")
TOP_FILES = (MEMORY, "index.html", "status.json", *(f"latest.{suffix}" for suffix in FORMATS))
MOST_LANES = 4
PATIENCE = 60.0  # seconds to wait for another run
_DATED = re.compile(r"\d{4}-\d\d-\d\d")

Files = Iterator[tuple[str, bytes]]


def publish(report: Report, out: Path, renderer: pages.Renderer) -> None:
    with _alone(out):
        pages.write(report, out, renderer)
        known = memory.read(out)
        if known is None and (why := _hindrance(out)):
            logging.getLogger("reportgen").warning("No index or badges were written: %s.", why)
            return
        site = known or Memory()
        before = site.latest
        days = {day for day in _dated_folders(out) if _stands(day, report)}
        _keep_only(site, days)
        if site.latest is None:
            _reread(site, out, days - {report.date})
        site.add(report)
        _replace_all(out, dict(_files(site, out, renderer, site.latest is not before)))


def merged(out: Path, theirs: bytes, renderer: pages.Renderer) -> dict[str, bytes] | None:
    """The site's own files for a copy elsewhere, whose memory is `theirs` and may know of days that `out` lacks.

    None where there is nothing to merge, so that the files in `out` will do.
    """
    if memory.is_newer(theirs):
        raise StateError(f"its {MEMORY} is from a newer reportgen")
    ours, site = memory.read(out), memory.decode(theirs)
    if not (ours and ours.latest and site):
        return None
    report = pages.read(out, ours.latest.date)
    _keep_only(site, {day for day in site.reports if _stands(day, report)})
    before = site.latest
    site.add(report)
    site.absorb(ours)
    return dict(_files(site, out, renderer, site.latest is not before))


def is_own_file(name: str) -> bool:
    """Whether a path is one of those that are made from the memory."""
    return name in TOP_FILES or name.startswith("status/")


def _replace_all(out: Path, files: dict[str, bytes]) -> None:
    """The memory goes first. Replacing a file is mostly waiting for the disk, so the rest go side by side."""

    def write(lane: int, names: Sequence[str]) -> None:
        draft = out / f".draft{lane}.tmp"  # under the lock, so none of `atomic.write`'s costlier care is needed
        for name in names:
            draft.write_bytes(files[name])
            draft.replace(f"{out}/{name}")

    (out / "status").mkdir(exist_ok=True)
    write(0, [MEMORY])
    rest = [name for name in files if name != MEMORY]
    lanes = min(MOST_LANES, 1 + len(rest) // 10)
    with ThreadPoolExecutor(lanes) as pool:
        list(pool.map(write, range(lanes), (rest[lane::lanes] for lane in range(lanes))))


@contextmanager
def _alone(out: Path) -> Iterator[None]:
    """SQLite's lock is portable, dies with its process, and adds nothing to a run's start-up."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(out / ".lock", PATIENCE, isolation_level=None)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            yield
    except sqlite3.Error as error:
        raise StateError(f"the report cannot be written, as {out / '.lock'} cannot be locked: {error}") from error


def _hindrance(out: Path) -> str | None:
    """Why a folder with no usable memory must be left alone, such as someone's own index.html."""
    if memory.is_newer(memory.content(out / MEMORY)):
        return f"{out / MEMORY} is from a newer reportgen"
    if memory.schema_of(memory.content(out / "status.json")).startswith("reportgen.status."):
        return None
    return next((f"{out / name} is not reportgen's" for name in TOP_FILES if (out / name).exists()), None)


def _stands(day: dt.date, report: Report) -> bool:
    """A mistyped year must not stay the latest, so a run that is dated today outranks any that is dated later."""
    return day <= report.date or report.date != dt.datetime.now(report.as_of.tzinfo).date()


def _keep_only(site: Memory, days: set[dt.date]) -> None:
    for day in site.reports.keys() - days:
        site.forget(day)


def _files(site: Memory, out: Path, renderer: pages.Renderer, new_latest: bool) -> Files:
    assert site.latest
    yield MEMORY, msgspec.json.encode(site)
    if new_latest:
        yield from _latest_files(site.latest, site.stems, out)
    yield "index.html", index.render(site, renderer).encode(errors="replace")


def _latest_files(latest: status.SiteStatus, stems: dict[str, str], out: Path) -> Files:
    current = {domain.domain for domain in latest.domains}
    retired = [status.retired(latest, name, stem) for name, stem in stems.items() if name not in current]
    yield "status.json", as_json(latest)
    for domain in (*latest.domains, *retired):
        yield domain.status, as_json(domain)
        yield domain.badge, badge(domain).encode(errors="replace")
    for suffix in FORMATS:
        with suppress(FileNotFoundError):  # someone has deleted that part of an earlier report
            yield f"latest.{suffix}", (out / str(latest.date) / f"report.{suffix}").read_bytes()


def _reread(site: Memory, out: Path, days: set[dt.date]) -> None:
    """Only where the memory is lost, or the latest report has been taken away."""
    for day in sorted(days, reverse=True):
        with suppress(ReportgenError, OSError, ValueError):
            site.add(pages.read(out, day))


def _dated_folders(out: Path) -> set[dt.date]:
    days = set()
    for entry in os.scandir(out):
        if _DATED.fullmatch(entry.name):
            with suppress(ValueError):
                days.add(dt.date.fromisoformat(entry.name))
    return days
