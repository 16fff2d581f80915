"""Nothing is lost, and nothing turns green, when the machine or another process misbehaves."""

import errno
import itertools
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from reportgen.sources import engine

from support import AS_OF, TODAY, ago, orders, past

TARGET = f"data/{TODAY}.csv"
GATE = ["gate", "orders", "in.csv", "--as-of", f"{TODAY}T02:45", "--publish-to", TARGET]
RUN = ["run", "--as-of", AS_OF]

# Runs a command once for each step at which it touches the project's files, and kills it at that step.
KILLER = """
import os, signal, sys
from reportgen.cli import main
import reportgen.jobs.daily, reportgen.jobs.gate

def die_at(step):
    def hook(event, arguments):
        nonlocal step
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in ("os.rename", "os.remove", "sqlite3.connect")) and os.getcwd() in str(arguments[0]):
            step -= 1
            if step < 0:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

for line in sys.stdin:
    if not (child := os.fork()):
        sys.stdout = open(os.devnull, "w")
        die_at(int(line))
        os._exit(main(sys.argv[1:]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture
def desk(desk):
    desk.daily_files(past())
    return desk.config({"orders": {"source": "data/*", "day": "day"}})


def killed_at_each_step(desk, arguments, tmp_path_factory):
    environment = os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("scratch"))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", KILLER, *arguments], cwd=desk.root, env=environment, **pipes
    ) as killer:
        for step in itertools.count():
            print(step, file=killer.stdin, flush=True)
            if (code := int(killer.stdout.readline())) != -signal.SIGKILL:
                assert code == 0 and step > 3
                return
            yield step


def test_a_killed_gate_leaves_the_old_file_or_the_new_with_its_receipt(desk, tmp_path_factory):
    old, new = desk.csv(TARGET, orders()).read_bytes(), desk.csv("in.csv", orders(rows=9)).read_bytes()
    for _ in killed_at_each_step(desk, [*GATE, "--override", "Shops were shut"], tmp_path_factory):
        held = (desk.root / TARGET).read_bytes()
        assert held == old or (held == new and desk.receipts())
        assert desk.run().verdict() == (("clean", "reliable") if held == old else ("degraded", "unreliable"))
    assert (desk.root / TARGET).read_bytes() == new


def test_a_killed_report_leaves_whole_pages_and_a_usable_history(desk, tmp_path_factory):
    desk.csv(TARGET, orders(rows=9))
    desk.run(as_of=ago(1))
    expected = desk.run().report
    for _ in killed_at_each_step(desk, RUN, tmp_path_factory):
        assert json.loads(desk.page("json")) == expected and desk.page("html").endswith("</html>\n")
    assert desk.run().report == expected


def test_a_full_disk_publishes_nothing_and_leaves_no_litter(desk, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    old = desk.csv(TARGET, orders()).read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    desk.csv("in.csv", orders(rows=101))
    assert desk.call(*GATE) == 2 and "No space" in desk.err
    desk.csv("in.csv", orders(rows=9))
    assert desk.call(*GATE) == 1 and "No space" in desk.err
    assert (desk.root / TARGET).read_bytes() == old and len(list((desk.root / "data").iterdir())) == 29
    assert not desk.receipts()


def test_a_report_that_does_not_fit_on_the_disk_leaves_the_last_one_whole(desk):
    before = desk.run().page("html")
    desk.csv(TARGET, orders(rows=9))
    limited = (
        "import resource; from reportgen.cli import *; resource.setrlimit(resource.RLIMIT_FSIZE, (4096,) * 2); script()"
    )
    done = subprocess.run([sys.executable, "-B", "-c", limited, *RUN], cwd=desk.root, capture_output=True, text=True)
    assert done.returncode == 2 and "too large" in done.stderr and "Traceback" not in done.stderr
    assert desk.page("html") == before and "Do not rely" not in desk.page("md")


def test_an_output_folder_that_cannot_be_written_is_a_clear_error(desk):
    desk.write("reports", "a file in its way")
    assert desk.call(*RUN) == 2 and "reports" in desk.err


def test_many_gates_and_reports_at_once(desk):
    batches = {
        f"in{rows}.csv": desk.csv(f"in{rows}.csv", orders(rows=rows)).read_bytes() for rows in (100, 101, 102, 9)
    }
    running = [desk.spawn(*GATE[:2], name, *GATE[3:]) for name in batches] + [desk.spawn(*RUN) for _ in range(3)]
    assert [(each.communicate()[1], each.returncode) for each in running] == [
        ("", code) for code in (0, 0, 0, 1, 0, 0, 0)
    ]
    assert (desk.root / TARGET).read_bytes() in list(batches.values())[:3] and len(desk.receipts()) == 4
    assert desk.run().verdict() == ("clean", "reliable")


def rewrite_while_reading(desk, monkeypatch, sizes):
    real = engine.Session.query

    def query(session, sql):
        found = real(session, sql)
        if "is missing" in sql and (rows := next(sizes, None)):
            desk.csv(TARGET, orders(rows=rows))
        return found

    desk.csv(TARGET, orders())
    monkeypatch.setattr(engine.Session, "query", query)


def test_a_file_that_changes_while_it_is_read_is_read_again(desk, monkeypatch):
    rewrite_while_reading(desk, monkeypatch, iter([9]))
    assert desk.run().check("volume")["value"] == 9


def test_a_file_that_never_holds_still_is_unverified(desk, monkeypatch):
    rewrite_while_reading(desk, monkeypatch, itertools.cycle([99, 100]))
    assert "kept changing" in desk.run(exit=3).check("volume")["summary"]


def test_the_gate_publishes_what_it_checked_though_the_candidate_changes(desk, monkeypatch):
    checked, real = desk.csv("in.csv", orders()).read_bytes(), engine.Session.query
    monkeypatch.setattr(engine.Session, "query", lambda *call: (desk.write("in.csv", "spoiled"), real(*call))[1])
    assert desk.call(*GATE) == 0 and (desk.root / TARGET).read_bytes() == checked


@pytest.fixture
def warehouse(desk):
    path = desk.root / "warehouse.duckdb"
    with duckdb.connect(path) as database:
        database.execute(f"CREATE TABLE orders AS FROM '{desk.csv('all.csv', past() + orders())}'")
        database.execute(
            f"CREATE VIEW endless AS SELECT DATE '{TODAY}' + (n < 0)::INT AS day FROM range(1e14::BIGINT) t(n)"
        )
    desk.config({"orders": {"source": {"path": path.name, "table": "orders"}, "day": "day"}})
    return path


@pytest.mark.parametrize(("seconds", "patience", "status"), [(0.5, 30, "clean"), (60, 0.3, "unverified")])
def test_a_loader_that_holds_the_database_is_waited_for_briefly(
    desk, warehouse, monkeypatch, seconds, patience, status
):
    monkeypatch.setattr(engine, "LOCK_PATIENCE", patience)
    hold = f"import duckdb, time; held = duckdb.connect({str(warehouse)!r}); print(flush=True); time.sleep({seconds})"
    with subprocess.Popen([sys.executable, "-c", hold], stdout=subprocess.PIPE) as loader:
        loader.stdout.readline()
        try:
            assert desk.run(exit=0 if status == "clean" else 3).verdict()[0] == status
        finally:
            loader.kill()


def test_a_query_that_never_ends_spoils_only_its_pipeline(desk, warehouse):
    source = {"path": warehouse.name, "table": "endless"}
    endless = {"source": source, "day": "day", "time_limit": "0.3s"}
    desk.config({"endless": endless, "orders": {"source": source | {"table": "orders"}, "day": "day"}}).run(exit=3)
    assert "time_limit" in desk.check("volume", pipeline="endless")["summary"] and desk.verdict() == (
        "clean",
        "reliable",
    )


def test_sources_are_only_read(desk, warehouse):
    with closing(sqlite3.connect(desk.root / "shop.sqlite")) as database, database:
        database.execute(f"CREATE TABLE orders AS SELECT '{TODAY}' AS day")
    sources = {
        "a": "data/*",
        "b": {"path": warehouse.name, "table": "orders"},
        "c": {"path": "shop.sqlite", "table": "orders"},
    }
    desk.config({name: {"source": source, "day": "day"} for name, source in sources.items()}, state="x/s", output="x/o")

    def files():
        return {
            path: path.stat().st_ctime_ns
            for path in desk.root.rglob("*")
            if "x" not in path.relative_to(desk.root).parts
        }

    before = files()
    assert desk.call(*RUN) == 0 and files() == before


def from_a_newer_version(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"x" * 5000), "damaged"),
        (lambda path: os.truncate(path, 5000), "damaged"),
        (from_a_newer_version, "newer"),
    ],
)
def test_bad_history_vouches_for_nothing_and_is_left_as_it_is(desk, spoil, cause):
    desk.run(as_of=ago(1))
    spoil(history := desk.root / ".reportgen/history.sqlite")
    before = history.read_bytes()
    desk.csv("in.csv", orders())
    assert desk.call(*GATE) == 1 and cause in desk.out
    assert desk.run(exit=3).verdict() == ("unverified", "unknown") and cause in desk.page("md")
    assert history.read_bytes() == before


@pytest.mark.parametrize(
    "content", ["", "{", "[]", '{"pipeline": "orders"}', '{"schema": "reportgen.receipt.v9"}', "[" * 9999]
)
def test_a_bad_receipt_is_reported_and_turns_nothing_green(desk, content):
    desk.config({"orders": {"source": "data/*", "day": "day", "max_empty_days": 1}})
    desk.write(".reportgen/receipts/bad.json", content)
    assert desk.run(exit=3).verdict()[0] == "stale" and "bad.json" in desk.page("html")


def test_a_damaged_cache_changes_nothing(desk):
    expected = desk.run().report
    (cache,) = Path(desk.root, ".reportgen/cache").iterdir()
    cache.write_bytes(cache.read_bytes()[:-9] + b"x" * 9)
    assert desk.run().report == expected


@pytest.mark.skipif(duckdb.__version__.startswith("1.4."), reason="DuckDB 1.4 cannot spill within so small a limit")
def test_a_day_larger_than_the_memory_limit_spills(desk):
    desk.parquet(
        "big.parquet", f"SELECT DATE '{TODAY}' AS day, md5((n % 1999999)::TEXT) AS id FROM range(2000000) t(n)"
    )
    desk.config({"orders": {"source": "big.parquet", "day": "day", "uniqueness": "id"}}, memory_limit="100MB")
    assert desk.run().check("uniqueness")["value"] == 1
