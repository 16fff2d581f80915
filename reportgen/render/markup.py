"""Keeps text as text in Markdown, and makes the notes' prose safe to show."""

import html
import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from markupsafe import Markup

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from markdown import Markdown

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "~": "&#126;", "$": "&#36;", "@": "&#64;", "|": "&#124;"}
# An underscore inside a word and a lone ampersand mean nothing to Markdown, and read better raw as they are.
_SPECIAL = re.compile(r"[\\`*\[\]<>~$|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<!\w)@|^#|^[+-](?![\d.])|(?<=\s)#+$")
_SAFE_LINK = re.compile(r"(https?://|mailto:|#|[\w./%-]+($|[#?]))", re.IGNORECASE)


def markdown_text(value: object) -> str:
    """On one line, and with nothing that Markdown would take for markup."""
    text = " ".join(str(value).split())
    text = _SPECIAL.sub(lambda match: _ENTITIES.get(match[0]) or f"\\{match[0]}", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text).replace("://", "&#58;//")


def markdown_address(url: str) -> Markup:
    return Markup(quote(url, safe=":/?#=&%+,;@"))


def markdown_code(text: str) -> Markup:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return Markup(f"{fence}\n{text}\n{fence}")


def prose_html(text: str) -> Markup:
    """No raw HTML, no script links, and no images, which would make a page fetch from elsewhere."""
    return Markup(_converter().convert(text))


def prose_markdown(text: str) -> Markup:
    """The notes' own Markdown, less anything that a wiki would take for HTML, an image or a script link."""
    text = re.sub(r"<(https?://[^\s<>]+)>", r"\1", text.strip()).replace("<", "&lt;").replace("![", "!&#91;")
    text = re.sub(
        r"\]([(:])(?=\s*(\S*))", lambda m: m[0] if _SAFE_LINK.match(m[2].rstrip(").,;")) else f"&#93;{m[1]}", text
    )
    text = re.sub(r"(?m)^#{1,3}(?=\s)", "####", text)
    fences = re.findall(r"(?m)^ {0,3}(`{3,}|~{3,})", text)
    return Markup(f"{text}\n{fences[-1]}" if len(fences) % 2 else text)


def _converter() -> "Markdown":
    from markdown import Markdown
    from markdown.treeprocessors import Treeprocessor

    class Tame(Treeprocessor):
        def run(self, root: "Element") -> None:
            for element in root.iter():
                if element.tag == "a" and not _SAFE_LINK.match(
                    html.unescape(element.get("href", "").replace("\x02amp\x03", "&"))
                ):
                    element.tag = "span"
                    element.attrib.clear()
                elif re.fullmatch(r"h\d", element.tag):
                    element.tag = "h4"

    converter = Markdown()
    converter.preprocessors.deregister("html_block")
    for pattern in ("html", "image_link", "image_reference", "short_image_ref"):
        converter.inlinePatterns.deregister(pattern)
    converter.treeprocessors.register(Tame(converter), "tame", -1)
    return converter
