"""Loopback stand-ins for the hosted services. Each refuses what its service is documented to refuse."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

KEY = "k3y0123456789abcdefABCDEF0123456"  # every service's credential


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Refusal(Exception):
    pass


def need(condition, status, reply):
    if not condition:
        raise Refusal(status, reply)


class Services:
    """The first part of a path picks the service. `script[service]` holds replies that come before its own."""

    def __init__(self, context=None):
        self.calls, self.script = [], {}
        self.messages, self.cards, self.hooks, self.events = [], [], [], []
        self.incidents, self.pages = {}, {}
        self.released, self.lock = threading.Event(), threading.Lock()
        services = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                services.handle(self)

            do_GET = do_POST = do_PUT = handle_any

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if context:
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if context else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()

    def to(self, service):
        return [call for call in self.calls if call.path.split("/")[1] == service]

    def handle(self, request):
        address = urlsplit(request.path)
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        call = Call(request.command, address.path, dict(parse_qsl(address.query)), request.headers, body)
        service = address.path.split("/")[1]
        with self.lock:
            self.calls.append(call)
            scripted = self.script[service].pop(0) if self.script.get(service) else None
            try:
                answer = scripted or getattr(self, f"on_{service}")(call)
            except Refusal as refusal:
                answer = refusal.args
        if answer == "drop":
            return
        if answer == "trickle":
            request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            while not self.released.wait(0.05):
                request.wfile.write(b" ")
            return
        status, reply, headers = (*answer, {})[:3]
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        request.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(content)

    def on_slack(self, call):
        need(call.path.endswith(KEY), 404, "no_service")
        need(valid_blocks(call.json), 400, "invalid_blocks")
        self.messages.append(call.json)
        return 200, "ok"

    def on_bot(self, call):
        def accept(condition, error):
            need(condition, 200, {"ok": False, "error": error})

        message = call.json
        accept(call.headers["Authorization"] == f"Bearer {KEY}", "invalid_auth")
        accept(valid_blocks(message), "invalid_blocks")
        if call.path.endswith("/chat.update"):
            accept(message["channel"] == "C1", "channel_not_found")  # an edit needs the ID
            found = [each for each in self.messages if each.get("ts") == message["ts"]]
            accept(found, "message_not_found")
            found[0].update(message)
        else:
            accept(message["channel"] in ("#data", "C1"), "not_in_channel")
            parents = [each.get("ts") for each in self.messages if "thread_ts" not in each]
            accept(message.get("thread_ts") in (None, *parents), "thread_not_found")
            message["ts"] = f"1700000000.{len(self.calls):05}0"
            self.messages.append(message)
        return 200, {"ok": True, "channel": "C1", "ts": message["ts"]}

    def on_teams(self, call):
        need(call.query.get("sig") == KEY, 401, "")
        (attachment,) = call.json["attachments"]
        card = attachment["content"]
        shaped = call.json["type"] == "message" and attachment["contentType"].endswith("card.adaptive")
        if shaped and card["type"] == "AdaptiveCard" and card["version"] <= "1.4" and len(call.body) <= 28_000:
            self.cards.append(card)
        return 202, ""  # also where the flow then fails

    def on_hook(self, call):
        need(len(call.body) <= 2**20, 413, "")
        self.hooks.append(call.json)
        return 204, ""

    def on_beat(self, call):
        return 200, "OK"

    def on_pager(self, call):
        event = call.json
        need(len(call.body) <= 512_000 and event["routing_key"] == KEY, 400, "Invalid routing key")
        need(len(event["dedup_key"]) <= 255, 400, {"status": "invalid event"})
        need(len(self.events) < 120, 429, "")
        if event["event_action"] == "trigger":
            payload = event["payload"]
            need(0 < len(payload["summary"]) <= 1024 and payload["source"], 400, {"status": "invalid event"})
            need(payload["severity"] in ("critical", "error", "warning", "info"), 400, {"status": "invalid event"})
            self.incidents.setdefault(event["dedup_key"], payload)
        else:
            need(event["event_action"] == "resolve", 400, {"status": "invalid event"})
            self.incidents.pop(event["dedup_key"], None)
        self.events.append(event)
        return 202, {"status": "success", "dedup_key": event["dedup_key"]}

    def on_wiki(self, call):
        """Confluence Cloud."""
        login = base64.b64encode(f"dq@example.com:{KEY}".encode()).decode()
        need(call.headers["Authorization"] == f"Basic {login}", 401, "")
        if call.path == "/wiki/api/v2/spaces":
            return 200, {"results": [{"id": "77"}] if call.query["keys"] == "DATA" else []}
        need(call.path.startswith("/wiki/api/v2/pages"), 410, "")
        if call.method == "GET":
            archived = [{"id": "0", "version": {"number": 1}}] if call.query.get("status") != "current" else []
            return 200, {"results": archived + self.found(call, call.query["space-id"] == "77")}
        need(call.json["status"] == "current", 400, "")
        return self.store(call, call.json.get("spaceId") == "77", call.json["body"])

    def on_confluence(self, call):
        """Confluence Data Center, under a context path."""
        need(call.headers["Authorization"] == f"Bearer {KEY}", 401, "")
        need(call.path.startswith("/confluence/rest/api/content"), 404, "")
        if call.method == "GET":
            need(call.query["expand"] == "version", 400, "")
            return 200, {"results": self.found(call, call.query["spaceKey"] == "DATA")}
        need(call.json["type"] == "page", 400, "")
        return self.store(call, call.json.get("space") == {"key": "DATA"}, call.json["body"]["storage"])

    def found(self, call, in_space):
        return [page for title, page in self.pages.items() if in_space and title == call.query["title"]]

    def store(self, call, in_space, body):
        page = call.json
        need(len(call.body) <= 5_000_000, 413, "")
        need(body["representation"] == "storage" and len(page["title"]) <= 255, 400, "")
        try:
            storage(body["value"])
        except ElementTree.ParseError as error:
            return 400, f"Error parsing xhtml: {error}"
        known = self.pages.get(page["title"])
        if call.method == "POST":
            need(in_space, 404, "")
            need(not known, 400, "A page with this title already exists")
            known = self.pages[page["title"]] = page | {"id": str(len(self.pages) + 1), "version": {"number": 1}}
        else:
            need(known and call.path.endswith(f"/{known['id']}") and page["id"] == known["id"], 404, "")
            need(page["version"]["number"] == known["version"]["number"] + 1, 409, {"errors": [{"code": "CONFLICT"}]})
            known["version"] = page["version"]
        known["value"] = body["value"]
        return 200, {"id": known["id"]}


def storage(value):
    return ElementTree.fromstring(f'<page xmlns:ac="ac" xmlns:ri="ri">{value}</page>')


def valid_blocks(message):
    def valid(block):
        if block["type"] == "header":
            return block["text"]["type"] == "plain_text" and 0 < len(block["text"]["text"]) <= 150
        texts = block["elements"] if block["type"] == "context" else [block["text"]]
        return len(texts) <= 10 and all(0 < len(text["text"]) <= 3000 for text in texts)

    blocks = message["blocks"]
    sized = len(blocks) <= 50 and len(json.dumps(blocks, ensure_ascii=False)) <= 13_000
    return sized and 0 < len(message["text"]) <= 4000 and all(map(valid, blocks))


def pings(message):
    """Whom Slack would notify."""
    texts = [text for block in message["blocks"] for text in block.get("elements") or [block["text"]]]
    marked = [text for text in texts if text["type"] == "mrkdwn"]
    assert all(text["verbatim"] for text in marked) and "link_names" not in message
    whole = " ".join([message["text"], *(text["text"] for text in marked)])
    return re.findall(r"<[@!#][^>]*>|@(?:channel|here|everyone)", whole)
