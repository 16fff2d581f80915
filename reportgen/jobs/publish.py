"""Uploads what has changed in the output folder to the config's `publish` address. Nothing there is ever deleted."""

import hashlib
import mimetypes
from contextlib import suppress
from pathlib import Path

import msgspec

from reportgen import atomic, s3
from reportgen import site as static
from reportgen.config.project import Project
from reportgen.errors import ReportgenError, StateError, UsageError
from reportgen.render.pages import Renderer

# Python's own table, and not the host's, so that every host uploads alike.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".md": "text/markdown", ".js": "text/javascript"}
_PRIVATE = "trial/"  # reports made with rules switched off


class NotPublished(ReportgenError):
    """The report is written, but readers of the published site do not have all of it."""


def publish(project: Project, out: Path | None = None) -> int:
    """Returns how many files were uploaded."""
    assert project.config.publish
    site, folder = s3.folder(project.config.publish), (out or project.output).resolve()
    try:
        if any(private.resolve().is_relative_to(folder) for private in (project.folder, project.state)):
            raise NotPublished(f"{site} was not updated: the output folder also holds the config or the state")
        return _upload_changes(folder, site, project.state / "cache" / "published.json", Renderer.of(project))
    except OSError as error:
        raise NotPublished(f"{site} was not updated: {error.strerror}") from error
    except (StateError, UsageError) as error:
        raise NotPublished(f"{site} was not updated: {error}") from error


def _upload_changes(folder: Path, site: str, memo: Path, renderer: Renderer) -> int:
    """`memo` pairs each file with the ETag that it was given, since an encrypted object's is not its MD5."""
    there = {each.url.removeprefix(site): each.etag for each in s3.objects(site)}
    known: dict[str, str] = {}
    with suppress(OSError, msgspec.DecodeError):
        known = msgspec.json.decode(memo.read_bytes(), type=dict[str, str])

    # This machine may not hold the earlier reports, or the latest, and must not make the site forget them.
    theirs = b"".join(s3.read(site + static.MEMORY)) if static.MEMORY in there else b""
    merged = static.merged(folder, theirs, renderer) or {}

    def upload(name: str) -> bool:
        content = merged[name] if name in merged else (folder / name).read_bytes()
        md5, etag = hashlib.md5(content, usedforsecurity=False).hexdigest(), there.get(name)
        if md5 == etag or known.get(name) == f"{md5} {etag}":
            return False
        if (etag := s3.write(site + name, content, _content_type(name))) != md5:
            known[name] = f"{md5} {etag}"
        return True

    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    names = [path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts)]
    names = [n for n in names if not n.startswith(_PRIVATE) and not (merged and static.is_own_file(n))] + [*merged]
    # The pages at the top link to the rest, so they go last.
    uploaded = sum(s3.side_by_side(upload, [name for name in names if "/" in name]))
    uploaded += sum(s3.side_by_side(upload, [name for name in names if "/" not in name]))
    if known and uploaded:
        with suppress(OSError):
            atomic.write(memo, msgspec.json.encode(known), durable=False)
    return uploaded


def _content_type(name: str) -> str:
    found = _TYPES.get(Path(name).suffix.lower(), "application/octet-stream")
    return f"{found}; charset=utf-8" if found.startswith("text/") else found
