"""A domain's status as a small SVG image."""

import re
import unicodedata

from markupsafe import escape

from reportgen.model import Reliance
from reportgen.site.status import DomainStatus

LONGEST_NAME = 40
PADDING = 7
_COLOURS = {
    Reliance.RELIABLE: "#1b6b43",
    Reliance.DATED: "#285d8f",
    Reliance.CAVEAT: "#845400",
    Reliance.UNKNOWN: "#5d4a94",
    Reliance.UNRELIABLE: "#a82222",
}


def badge(status: DomainStatus) -> str:
    name = " ".join(re.sub("[\x00-\x1f\ufffe\uffff]", " ", status.domain).split())  # XML cannot hold these at all
    name = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
    left, right = _width(name) + 2 * PADDING, _width(status.text) + 2 * PADDING
    title = escape(f"{name}: {status.text}")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" viewBox="0 0 {left + right} 20"'
        f' role="img" aria-label="{title}"><title>{title}</title>'
        f'<rect width="{left + right}" height="20" rx="3" fill="{_COLOURS[status.reliance]}"/>'
        f'<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#3b4147"/>'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
        f"{_text(name, 0, left)}{_text(status.text, left, right)}</g></svg>\n"
    )


def _text(text: str, start: int, room: int) -> str:
    """`textLength` makes it fit in whichever font the reader has."""
    fit = f'textLength="{room - 2 * PADDING}" lengthAdjust="spacingAndGlyphs"'
    return f'<text x="{start + PADDING}" y="14" {fit}>{escape(text)}</text>'


def _width(text: str) -> int:
    """Roughly, in pixels."""
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text if c > "\u10ff")
    narrow, broad = sum(map(text.count, " ·,.-ijlftrI")), sum(map(text.count, "mwMW"))
    return round(6.9 * len(text) + 4.5 * wide - 3 * narrow + 3.5 * broad)
