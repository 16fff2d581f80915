"""The notes' Markdown for places that take neither Markdown nor loose HTML."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape
from html.parser import HTMLParser

from markupsafe import Markup

from reportgen.deliver.outline import clipped
from reportgen.render.markup import prose_html

Tag = Callable[[str, str | None, bool], str]  # from its name, its link, and whether it opens


class _Respeller(HTMLParser):
    def __init__(self, tag: Tag, text: Callable[[str], str]) -> None:
        super().__init__()
        self._tag, self._text = tag, text
        self._link: str | None = None
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._link = dict(attrs).get("href")
        self.parts.append(self._tag(tag, self._link if tag == "a" else None, True))

    def handle_endtag(self, tag: str) -> None:
        self.parts.append(self._tag(tag, self._link if tag == "a" else None, False))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.parts.append(self._tag(tag, None, True))

    def handle_data(self, data: str) -> None:
        self.parts.append(self._text(clipped(data, len(data))))


@lru_cache(maxsize=2048)  # fitting a message to its limit spells it several times
def respelled(markdown: str, tag: Tag, text: Callable[[str], str]) -> str:
    parser = _Respeller(tag, text)
    parser.feed(prose_html(markdown))
    parser.close()
    return "".join(parser.parts)


def plain(markdown: str) -> str:
    """The words alone, a paragraph or an item to a line, with each link's address after it."""
    return re.sub(r" *\n\s*", "\n", respelled(markdown, _plain_tag, _unwrapped)).strip()


def _plain_tag(name: str, link: str | None, opens: bool) -> str:
    if link and not opens:
        return f" ({link})"
    return {"p": "\n", "br": "\n", "h4": "\n", "pre": "\n", "li": "\n• " if opens else ""}.get(name, "")


def _unwrapped(text: str) -> str:
    return text.replace("\n", " ")


def xhtml(markdown: str) -> Markup:
    """Well-formed XML, with no named entity that XML lacks."""
    return Markup(respelled(markdown, xhtml_tag, escape))


def xhtml_tag(name: str, link: str | None, opens: bool) -> str:
    if name in ("br", "hr"):
        return f"<{name} />"
    if not opens:
        return f"</{name}>"
    return f'<{name} href="{escape(clipped(link, len(link)))}">' if link else f"<{name}>"
