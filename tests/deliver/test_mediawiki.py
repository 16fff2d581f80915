"""Against Debian's MediaWiki, on SQLite under PHP's built-in server."""

import html
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import requests
from deliver_services import KEY

from deliver_support import HOSTILE, free_port, load, shop, worst_morning
from support import TODAY, require

CODE = Path.home() / ".cache/reportgen-tests/mediawiki/usr/share/mediawiki"
BOT_PASSWORD = "b0" * 16  # MediaWiki takes only 0-9 and a-w


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    require(CODE.is_dir() and shutil.which("php"), "MediaWiki (.ci/install.d/mediawiki.sh)")
    folder, port = tmp_path_factory.mktemp("mediawiki"), free_port()
    url, settings = f"http://127.0.0.1:{port}", folder / "LocalSettings.php"
    environment = os.environ | {"MW_CONFIG_FILE": str(settings)}

    def maintain(script, *arguments):
        subprocess.run(["php", CODE / "maintenance" / script, *arguments], env=environment, check=True)

    places = [f"--dbpath={folder}", f"--confpath={folder}", f"--server={url}", "--scriptpath="]
    maintain("install.php", "--dbtype=sqlite", *places, f"--pass={KEY}", "--skins=Vector", "Test", "Admin")
    with settings.open("a") as file:
        file.write(f"$wgGroupPermissions['*']['edit'] = false; $wgCacheDirectory = '{folder}'; $wgPingback = false;\n")
    maintain("createBotPassword.php", "--appid=dq", "--grants=basic,createeditmovepage", "Admin", BOT_PASSWORD)
    command = ["php", "-S", f"127.0.0.1:{port}", "-t", CODE]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield url
        finally:
            server.terminate()


def entry(url, **more):
    return {"type": "mediawiki", "url": f"{url}/api.php", "username": "Admin@dq", "password": BOT_PASSWORD, **more}


def ask(url, **query):
    return requests.get(f"{url}/api.php", {"format": "json", "formatversion": "2", **query}, timeout=60).json()


@pytest.mark.servers
def test_pages_are_updated_in_place_and_data_stays_text(desk, wiki):
    note = {"pipeline": "sales_daily", "date": TODAY, "cause": HOSTILE, "fix": "* RFC 1 -{x}- __NOINDEX__"}
    note["text"] = f"**Bold**, [a ticket](https://example.com/t?a=1&b=2)\n\n- one\n- {HOSTILE}"
    shop(desk, [entry(wiki, title="DQ [all]")], notes={"incidents": [note]}).run("--send").run("--send")
    load(desk, "sales", "doubled")
    desk.run("--send", as_of=f"{TODAY}T11:00")
    for title in (f"DQ -all- {TODAY}", "DQ -all- latest"):
        (page,) = ask(wiki, action="query", prop="revisions", rvlimit=9, titles=title)["query"]["pages"]
        assert [revision["user"] for revision in page["revisions"]] == ["Admin", "Admin"]
        parsed = ask(wiki, action="parse", page=title)["parse"]
        assert (parsed["links"], parsed["templates"]) == ([], [])
        assert parsed["externallinks"] == ["https://example.com/t?a=1&b=2"]
        text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", parsed["text"])).split())
        assert text.count(" ".join(HOSTILE.split())[:35]) == 2 and " ".join(HOSTILE.split()) in text
        assert all(words in text for words in (note["fix"], "Do not rely on Sales", "Correction"))
        assert "<strong>Bold</strong>" in parsed["text"]


@pytest.mark.servers
def test_a_wrong_password_is_reported(desk, wiki):
    shop(desk, [entry(wiki, password="a" * 32)]).run("--send", exit=4)
    assert "the login was refused" in desk.err


@pytest.mark.servers
def test_the_worst_morning(desk, wiki):
    worst_morning(desk, [entry(wiki)])
    assert desk.call("send") == 0, desk.err
    text = ask(wiki, action="parse", page="Data quality latest")["parse"]["text"]
    assert len(set(re.findall(r"Area (\d+)", text))) == 300 and re.search(r"Left out: \d+ more pipeline sections", text)


def test_lag_is_waited_out_and_an_error_in_a_200_is_a_failure(desk, services, waits):
    lagging, refused = ({"error": {"code": code, "info": "…"}} for code in ("maxlag", "readapidenied"))
    services.script["hook"] = [(200, lagging, {"Retry-After": "1"}), (200, refused)]
    shop(desk, [entry(f"{services.url}/hook")]).run("--send", exit=4)
    assert waits == [5] and "readapidenied" in desk.err
