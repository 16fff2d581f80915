"""Helpers for the tests of sources: what a run reads from a file, and a store on loopback."""

import json
import os
import shutil
import threading
from functools import cache
from typing import NamedTuple

import pytest

from support import AS_OF, TODAY

SECRETS = {
    "AWS_ACCESS_KEY_ID": "MADEUPKEYID",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_SESSION_TOKEN": "made-up-token",
}


def read(desk, content, name="in.csv", **settings):
    """(rows, total of `amount`) on TODAY as a run finds them, or the sentences that say why it cannot."""
    if content is not None:
        desk.write(name, content)
    desk.write("theirs.csv", f"day,total\n{TODAY},1\n")
    against = {"source": "theirs.csv", "day": "day", "sum": "total"}
    pipeline = {"source": {"path": name, **settings}, "day": "day", "lag_days": 0}
    desk.config({"orders": pipeline | {"reconciliation": {"sum": "amount", "against": against}}})
    checks = report(desk)["pipelines"][0]["checks"]
    if troubles := [
        each for each in checks if each["outcome"] == "error" or (each["kind"], each["outcome"]) == ("coverage", "warn")
    ]:
        return " ".join(each["summary"] for each in troubles)
    found = {each["kind"]: each["value"] for each in checks if each["day"] == str(TODAY)}
    if "volume" not in found:
        return "not arrived"
    return found["volume"], round(found["reconciliation"] / 100 + 1, 4)


def report(desk, as_of=AS_OF, cached=True):
    if not cached:
        shutil.rmtree(desk.root / ".reportgen" / "cache", ignore_errors=True)
    assert desk.call("run", "--as-of", as_of) in (0, 3), desk.err
    desk.folder = desk.root / "reports" / as_of[:10]
    desk.report = json.loads(desk.page("json"))
    return desk.report


def figures(desk, name="orders"):
    """What a pipeline's checks found, without the words, which may name a file or spell a column."""
    keys = ("day", "outcome", "value", "baseline")
    checks = desk.pipeline(name)["checks"]
    found = {(each["kind"], (each["column"] or "").lower()): [each[key] for key in keys] for each in checks}
    return desk.verdict(name), found


class Exchange(NamedTuple):
    method: str
    key: str  # empty for a listing
    size: int  # of the answer


class Store:
    """moto on loopback. It keeps each exchange in `seen`, and `meddle(method, key)` may answer with an error's code."""

    def __init__(self):
        import logging

        from moto.server import DomainDispatcherApplication, create_backend_app
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.seen, self.meddle = [], None
        self._moto = DomainDispatcherApplication(create_backend_app)
        server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.endpoint = f"http://127.0.0.1:{server.port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _answer(self, environ, start_response):
        method, key = environ["REQUEST_METHOD"], environ["PATH_INFO"][1:].partition("/")[2]
        if self.meddle and (code := self.meddle(method, key)):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("403 Forbidden", [])
            echo = " ".join(SECRETS.values())  # real stores repeat the key and the token that they were given
            return [f"<Error><Code>{code}</Code><Message>{echo}</Message></Error>".encode()]
        body = b"".join(self._moto(environ, start_response))
        self.seen.append(Exchange(method, key, len(body)))
        return [body]


class Bucket:
    def __init__(self, store):
        from botocore.session import Session

        self.store, self.name = store, f"test-{os.urandom(4).hex()}"
        self.url, self.client = f"s3://{self.name}", Session().create_client("s3")
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)

    def keys(self):
        return [each["Key"] for each in self.client.list_objects_v2(Bucket=self.name).get("Contents", [])]

    def upload(self, root, folder):
        for path in (root / folder).rglob("*"):
            if path.is_file():
                self.put(path.relative_to(root).as_posix(), path.read_bytes())
        self.store.seen.clear()

    def exchanges(self, method):
        """Those about an object, since this was last asked."""
        found = [each for each in self.store.seen if each.method == method and each.key]
        self.store.seen.clear()
        return found


_store = cache(Store)


@pytest.fixture
def bucket(monkeypatch):
    """An empty bucket, with the environment set so that no client can look anywhere else."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1", "NO_PROXY": "127.0.0.1", **SECRETS}
    settings |= dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull)
    settings |= dict.fromkeys(["AWS_REGION", "AWS_DEFAULT_REGION"], "us-east-1")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    store = _store()
    monkeypatch.setenv("AWS_ENDPOINT_URL", store.endpoint)
    store.meddle = None
    return Bucket(store)


def require_no_secret(desk):
    kept = b"".join(path.read_bytes() for path in desk.root.rglob("*") if path.is_file())
    assert not [secret for secret in SECRETS.values() if secret in desk.out + desk.err or secret.encode() in kept]
