"""A file name for each domain that is safe on any file system or host, and is no other domain's."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

LONGEST = 60
STEM = r"[a-z0-9_-]+"
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # Windows opens these in place of a file


def stems(domains: Iterable[str], given: Mapping[str, str]) -> dict[str, str]:
    """Adds to those already `given`, which never change: a dashboard must not come to show another domain's badge."""
    plain = {name: _plain(name) for name in domains if name not in given}
    claims = Counter([*given.values(), *plain.values()])
    new = {
        name: stem if _is_usable(stem) and claims[stem] == 1 else _marked(name, stem) for name, stem in plain.items()
    }
    return {**given, **new}


def _plain(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return re.sub(r"[^a-z0-9_]+", "-", "".join(letters)).strip("-")[:LONGEST].rstrip("-")


def _is_usable(stem: str) -> bool:
    return bool(stem) and not _DEVICES.fullmatch(stem)


def _marked(name: str, stem: str) -> str:
    """No plain name has two hyphens running."""
    return f"{stem or 'domain'}--{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:12]}"
