import base64
import json
import os
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from reportgen import server
from reportgen.config.project import load

from support import TODAY, Desk, ago, orders, past

API = "/api/quality/scores"
TOKEN = "a-token-for-this-test-only"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("site"))
    desk.csv("orders.csv", past(20) + orders(rows=14))
    pipeline = {"source": "orders.csv", "day": "day", "domain": "Sales/EU"}
    return desk.config({"orders": pipeline, "system": pipeline}).run(as_of=ago(3)).run(as_of=ago(1)).run()


@pytest.fixture
def client(site):
    return server.application(load(site.root / "checks.yaml")).test_client()


@contextmanager
def serving(desk, token):
    with desk.spawn("serve", "--port", 0, env=os.environ | {"REPORTGEN_TOKEN": token}) as process:
        try:
            address = urlsplit(process.stdout.readline().split()[2])
            assert address.hostname == "127.0.0.1"
            with closing(HTTPConnection(address.hostname, address.port, timeout=30)) as connection:
                yield connection
        finally:
            process.terminate()


def test_the_four_routes(client, site):
    table = client.get(f"{API}/orders").json
    assert site.call("score", "--table", "orders", "--format", "json") == 0 and table == json.loads(site.out)
    assert (table["schema_name"], table["overall_score"], table["trend"]) == ("Sales/EU", 77.5, "degrading")
    assert [each["overall_score"] for each in client.get(f"{API}/orders/history").json["scores"]] == [100, 100, 77.5]
    assert [each["trend"] for each in client.get(f"{API}/orders/history?days=2").json["scores"]] == [
        "stable",
        "degrading",
    ]
    assert [each["table_name"] for each in client.get(f"{API}/schema/Sales/EU").json["tables"]] == ["orders", "system"]
    assert client.get(f"{API}/system").json["level"] == "system"
    assert client.get(f"{API}?table=system").json["level"] == "table"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/none", 404),
        ("/none/history", 404),
        ("/schema/none", 404),
        ("/orders/history?days=0", 400),
        ("/orders/history?days=x", 400),
    ],
)
def test_a_bad_request_is_a_json_error(client, path, code):
    response = client.get(API + path)
    assert response.status_code == code and response.json["error"]


def test_it_serves_the_site_and_no_other_file(client, site):
    site.write("reports/notes.txt", "private")
    for path in ("/", "/index.html", "/latest.html", "/status/sales-eu.svg", f"/{TODAY}/report.md"):
        with client.get(path) as response:
            assert response.status_code == 200 and str(TODAY) in response.text
    for path in ("/notes.txt", "/.lock", "/../checks.yaml", "/2020-01-01/report.html", "/status/"):
        assert client.get(path).status_code == 404
    assert {client.open("/index.html", method=method).status_code for method in ("POST", "PUT", "DELETE")} == {405}


def test_without_a_token_only_loopback_names_are_answered(client):
    hosts = ("localhost:8000", "127.0.0.1", "[::1]:8000", "reports.example")
    assert [client.get(f"{API}/system", headers={"Host": host}).status_code for host in hosts] == [200, 200, 200, 403]


def test_another_address_is_refused_without_a_token(desk, monkeypatch):
    monkeypatch.delenv("REPORTGEN_TOKEN", raising=False)
    # There is no config here, so nothing could come to listen even if the refusal were gone.
    assert desk.call("serve", "--host", "0.0.0.0") == 2 and "needs a token" in desk.err
    monkeypatch.setenv("REPORTGEN_TOKEN", "short")
    assert desk.call("serve") == 2 and "at least 16" in desk.err and "short" not in desk.err


def test_a_token_guards_every_page_of_a_real_server(site):
    basic = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    with serving(site, TOKEN) as connection:
        for offered, code in [("", 401), ("Bearer wrong", 401), (f"Bearer {TOKEN}", 200), (f"Basic {basic}", 200)]:
            for path in ("/", f"{API}/system"):
                connection.request("GET", path, headers={"Authorization": offered} if offered else {})
                response = connection.getresponse()
                assert (response.status, b"Sales" in response.read()) == (code, code == 200)
