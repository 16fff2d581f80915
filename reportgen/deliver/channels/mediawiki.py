"""MediaWiki, through its action API and a bot password."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from reportgen.config.delivery import MediaWiki
from reportgen.deliver import prose
from reportgen.deliver.channel import Draft, Message, Wiki, page_titles
from reportgen.deliver.http import Http
from reportgen.deliver.line import Busy, Failed, Line
from reportgen.deliver.outline import Block, Outline, subject

MAX_BYTES = 500_000  # the limit is 2 MB, but the page is parsed while the request waits
_PASSING = {"maxlag": 5, "ratelimited": 30, "readonly": 10, "editconflict": 0}  # seconds to wait
# Tags, templates, links, tables, bold, signatures, __SWITCHES__, bare addresses, and what starts a list or a heading.
_SPECIAL = re.compile(r"[&<>\[\]{}|!=\n]|'(?=')|~|_(?=_)|:(?!\s)|^[\s*#;:-]|(?<=ISBN) |(?<=RFC) |(?<=PMID) ")


class MediaWikiChannel(Wiki[MediaWiki]):
    def draft(self, message: Message) -> Draft:
        page = Outline(message, 10_000, checks=True).fit_whole(_page, lambda page: len(page) <= MAX_BYTES)
        return {f"{role}.wiki": page for role in page_titles(message, self.entry.title)}

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        username, password = line.reveal(self.entry.username), line.reveal(self.entry.password)
        api = _Api(line, self.entry.url)
        login = api.call(action="login", lgname=username, lgpassword=password, lgtoken=api.token("login"))["login"]
        if login["result"] != "Success":
            raise Failed(f"the login was refused: {login.get('reason', login['result'])}")
        token = api.token("csrf")
        for role, title in page_titles(message, self.entry.title).items():
            edit = api.call(
                action="edit",
                title=re.sub(r"[#<>\[\]|{}]", "-", title),
                text=draft[f"{role}.wiki"].decode(),
                summary=subject(message).replace("[", "("),
                bot="1",
                **{"assert": "user"},  # or a lost session would edit anonymously
                token=token,
            )["edit"]
            if edit["result"] != "Success":
                raise Failed(f"the wiki turned the edit down: {line.excerpt(str(edit))}")
            message.remember()


class _Api:
    def __init__(self, line: Line, url: str) -> None:
        self._line, self._http = line, Http(line)
        self._url = url if url.endswith("api.php") else f"{url}/api.php"

    def token(self, kind: str) -> str:
        return str(self.call(action="query", meta="tokens", type=kind)["query"]["tokens"][f"{kind}token"])

    def call(self, **form: str) -> Any:
        def attempt() -> Any:
            reply = self._http.once("POST", self._url, {"format": "json", "maxlag": "5"} | form)
            answer = reply.json()
            if error := answer.get("error"):
                why = f"the wiki answered {error['code']}: {self._line.excerpt(error.get('info', ''))}"
                raise Busy(why, max(reply.wait, _PASSING[error["code"]])) if error["code"] in _PASSING else Failed(why)
            return answer

        return self._line.retrying(attempt)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", text)


def _tag(name: str, link: str | None, opens: bool) -> str:
    if name == "h4":  # which would make an entry in the contents
        return "<p><b>" if opens else "</b></p>"
    if name != "a":
        return prose.xhtml_tag(name, None, opens)
    if not (link and re.match(r"https?://|mailto:", link)):
        return ""
    return f"[{quote(link, safe=':/?#@&=%+,;').replace('~', '%7E').replace('__', '%5F_')} " if opens else "]"


def _page(blocks: list[Block]) -> bytes:
    return "\n\n".join([*("\n".join(_lines(block)) for block in blocks), "__NOTOC____NOEDITSECTION__"]).encode()


def _lines(block: Block) -> Iterator[str]:
    text = _escaped(block.signed)
    match block.kind:
        case "title" | "heading":
            yield f"== {text} =="
        case "subheading":
            yield f"=== {text} ==="
        case "banner":
            yield f"<b>{text}</b>"
        case "aside":
            yield f"<small>{text}</small>"
        case "link":
            yield f"{_tag('a', block.url, True)}{text}]"
        case "prose":
            yield f"<div>{prose.respelled(block.text, _tag, _escaped)}</div>"
        case "table" | "facts":
            yield '{| class="wikitable"'
            yield from (f"! {_escaped(column)}" for column in block.columns)
            for first, *rest in block.rows:
                yield f'|-\n! scope="row" style="text-align:left" | {_escaped(first.text)}'
                yield from (f"| {_escaped(cell.signed)}" for cell in rest)
            yield "|}"
        case _:
            yield text


CHANNEL = MediaWikiChannel
