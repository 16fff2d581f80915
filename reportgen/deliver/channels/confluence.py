"""Confluence: REST v2 on Cloud, and v1 on Data Center."""

import re
from functools import partial
from typing import Any

import msgspec

from reportgen.config.delivery import Confluence
from reportgen.deliver import prose
from reportgen.deliver.channel import Draft, Message, Wiki, page_titles
from reportgen.deliver.http import Http
from reportgen.deliver.line import Busy, Failed, Line
from reportgen.deliver.outline import Block, Outline

Json = dict[str, Any]
MAX_BYTES = 2_000_000  # Cloud refuses a request of 5 MB, and JSON's escapes add to the page


class ConfluenceChannel(Wiki[Confluence]):
    def draft(self, message: Message) -> Draft:
        def spell(blocks: list[Block]) -> bytes:
            return message.renderer.render("messages/confluence.xml.j2", blocks=blocks, prose=prose.xhtml).encode()

        page = Outline(message, 10_000, checks=True).fit_whole(spell, lambda page: len(page) <= MAX_BYTES)
        return {f"{role}.xml": page for role in page_titles(message, self.entry.title)}

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        token = line.reveal(self.entry.token)
        login = line.basic(line.reveal(self.entry.username), token) if self.entry.username else f"Bearer {token}"
        http = Http(line, {"Authorization": login, "Accept": "application/json"})
        space = _Cloud(self.entry, http) if self.entry.cloud else _DataCenter(self.entry, http)
        for role, title in page_titles(message, self.entry.title).items():
            line.retrying(partial(space.put, title[-255:], draft[f"{role}.xml"].decode()))
            message.remember()


class _DataCenter:
    def __init__(self, entry: Confluence, http: Http) -> None:
        self.entry, self.http = entry, http
        self.pages = f"{entry.url}/rest/api/content"

    def query(self) -> dict[str, str]:
        return {"type": "page", "spaceKey": self.entry.space, "expand": "version"}

    def place(self) -> Json:
        parent = {"ancestors": [{"id": str(self.entry.parent_id)}]} if self.entry.parent_id else {}
        return {"space": {"key": self.entry.space}, **parent}

    def content(self, storage: Json) -> Json:
        return {"type": "page", "body": {"storage": storage}}

    def put(self, title: str, body: str) -> None:
        """Each try looks the page up afresh, so a lost reply or a rival's edit leads to an update."""
        reply = self.http.once("GET", self.pages, query=self.query() | {"title": title}, expect=(404,))
        found = reply.json()["results"] if reply.status != 404 else []
        page = {"title": title, **self.content({"representation": "storage", "value": body})}
        if found:
            page |= {"id": found[0]["id"], "version": {"number": found[0]["version"]["number"] + 1}}
            method, url = "PUT", f"{self.pages}/{found[0]['id']}"
        else:
            page |= self.place()
            method, url = "POST", self.pages
        reply = self.http.once(method, url, msgspec.json.encode(page), expect=(404, 409))
        if reply.status == 409:
            raise Busy("somebody else keeps changing the page")
        if reply.status == 404:
            raise Failed(
                f"the space {self.entry.space} or the parent page is not there, or this account cannot write to it"
            )
        reply.json()  # a sign-in page also answers 200


class _Cloud(_DataCenter):
    def __init__(self, entry: Confluence, http: Http) -> None:
        super().__init__(entry, http)
        api = re.sub(r"/wiki(/.*)?$", "", entry.url) + "/wiki/api/v2"
        self.pages = f"{api}/pages"
        spaces = http.call("GET", f"{api}/spaces", query={"keys": entry.space}).json()["results"]
        if not spaces:
            raise Failed(f"there is no space with the key {entry.space}, or this account cannot see it")
        self.space_id = str(spaces[0]["id"])

    def query(self) -> dict[str, str]:
        return {"space-id": self.space_id, "status": "current"}  # or archived pages match too

    def place(self) -> Json:
        return {"spaceId": self.space_id, **({"parentId": str(self.entry.parent_id)} if self.entry.parent_id else {})}

    def content(self, storage: Json) -> Json:
        return {"status": "current", "body": storage}


CHANNEL = ConfluenceChannel
