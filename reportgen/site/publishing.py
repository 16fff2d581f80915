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
from reportgen.render import pages
from reportgen.site import index, memory, status
from reportgen.site.badge import badge
from reportgen.site.memory import MEMORY, Memory

FORMATS = ("md", "html", "json")
TOP_FILES = (MEMORY, "index.html", "status.json", *(f"latest.{suffix}" for suffix in FORMATS))
MOST_LANES = 8
PATIENCE = 60.0  # seconds to wait for another run
_DATED = re.compile(r"\d{4}-\d\d-\d\d")

Files = Iterator[tuple[str, bytes]]


def publish(report: Report, out: Path, renderer: pages.Renderer, *, partial: bool = False) -> list[Path]:
    """Gives what it wrote. `partial` says that earlier days' folders are kept elsewhere, and not deleted."""
    with _alone(out):
        pages.write(report, out, renderer)
        written = [out / str(report.date) / f"report.{suffix}" for suffix in FORMATS]
        known = memory.read(out)
        if known is None and (why := _hindrance(out)):
            logging.getLogger("reportgen").warning("No index or badges were written: %s.", why)
            return written
        files = dict(_files(report, out, renderer, known, partial))
        _replace_all(out, files)
    return written + [out / name for name in files]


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
    schema = memory.schema_of(out / MEMORY)
    if schema != memory.SCHEMA and schema.startswith("reportgen.calendar."):
        return f"{out / MEMORY} is from a newer reportgen"
    if memory.schema_of(out / "status.json").startswith("reportgen.status."):
        return None
    return next((f"{out / name} is not reportgen's" for name in TOP_FILES if (out / name).exists()), None)


def _files(report: Report, out: Path, renderer: pages.Renderer, known: Memory | None, partial: bool) -> Files:
    site = known or Memory()
    before = site.latest
    days = _dated_folders(out) | (site.reports.keys() if partial else set())
    if report.date == dt.datetime.now(report.as_of.tzinfo).date():
        days = {day for day in days if day <= report.date}  # a mistyped year must not stay the latest
    for day in site.reports.keys() - days:
        site.forget(day)
    if not before or before.date not in days:
        site = Memory(reports=site.reports, stems=site.stems)
        _reread(site, out, days - {report.date})
    site.add(report)
    assert site.latest
    yield MEMORY, msgspec.json.encode(site)
    if site.latest is not before:
        yield from _latest_files(site.latest, site.stems, out)
    yield "index.html", index.render(site, renderer).encode(errors="replace")


def _latest_files(latest: status.SiteStatus, stems: dict[str, str], out: Path) -> Files:
    current = {domain.domain for domain in latest.domains}
    retired = [status.retired(latest, name, stem) for name, stem in stems.items() if name not in current]
    yield "status.json", pages.as_json(latest)
    for domain in (*latest.domains, *retired):
        yield domain.status, pages.as_json(domain)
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
