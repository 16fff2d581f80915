import time
from types import SimpleNamespace

import pytest
from deliver_services import KEY, Services

from reportgen.deliver import line

from deliver_support import Repository, Smtp, entries


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(line, "PAUSES", (0, 0, 0))


@pytest.fixture
def waits(monkeypatch):
    """The pauses before retries, noted instead of slept."""
    noted = []
    monkeypatch.setattr(line, "time", SimpleNamespace(monotonic=time.monotonic, sleep=noted.append))
    return noted


@pytest.fixture
def services():
    started = Services()
    yield started
    started.close()


@pytest.fixture
def to(services):
    return entries(services)


@pytest.fixture
def start_smtp():
    started = []

    def start(*arguments):
        started.append(Smtp(*arguments))
        return started[-1]

    yield start
    for server in started:
        server.controller.stop()


@pytest.fixture
def smtp(start_smtp):
    return start_smtp()


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "wiki.git")


@pytest.fixture
def everywhere(to, smtp, repository):
    return [*to.values(), smtp.entry(), {"type": "git_wiki", "url": "wiki.git"}]
