"""A project folder to test in: rows and settings go in, and the command line's results come out."""

import csv
import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import date, timedelta
from pathlib import Path

import duckdb
import pytest
import yaml

from reportgen.cli import main

ROOT = Path(__file__).parent.parent
TODAY = date(2026, 8, 4)  # a Tuesday
AS_OF = f"{TODAY}T09:30"
COMMAND = [sys.executable, "-m", "reportgen"]


def ago(days):
    return TODAY - timedelta(days)


def orders(day=TODAY, rows=100, **changes):
    """One day's rows. A change is a value, or a function of the row's number; a function's `...` keeps the usual."""
    made = []
    for n in range(rows):
        row = {
            "id": day.toordinal() * 10_000 + n,
            "day": day,
            "loaded_at": f"{day} 02:14:00",
            "shop": f"shop{n % 10}",
            "kind": f"kind{n % 7}",
            "amount": "10.00",
        }
        changed = {name: change(n) if callable(change) else change for name, change in changes.items()}
        made.append(row | {name: value for name, value in changed.items() if value is not ...})
    return made


def past(rows=100, days=28, sizes=None, **changes):
    """The days before TODAY. `sizes` maps a number of days ago to that day's own count of rows."""
    return [row for n in range(days, 0, -1) for row in orders(ago(n), (sizes or {}).get(n, rows), **changes)]


class Desk:
    def __init__(self, root):
        self.root = root
        self.out = self.err = ""
        self.report = None

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def csv(self, name, rows, columns=None):
        text = io.StringIO()
        writer = csv.DictWriter(text, columns or list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return self.write(name, text.getvalue())

    def daily_files(self, rows, folder="data"):
        by_day = {}
        for row in rows:
            by_day.setdefault(row["day"], []).append(row)
        for day, each in by_day.items():
            self.csv(f"{folder}/{day}.csv", each)

    def parquet(self, name, select):
        path = self.write(name, b"")
        duckdb.connect().execute(f"COPY ({select}) TO '{path}' (FORMAT parquet)")
        return path

    def config(self, pipelines, notes=None, **top):
        if notes is not None:
            top["notes"] = self.write("notes.yaml", yaml.safe_dump(notes)).name
        self.write("checks.yaml", yaml.safe_dump({**top, "pipelines": pipelines}, sort_keys=False))
        return self

    def one(self, rows, notes=None, top=None, **settings):
        """A single pipeline, `orders`, in one CSV file."""
        self.csv("orders.csv", rows)
        return self.config({"orders": {"source": "orders.csv", "day": "day", **settings}}, notes, **(top or {}))

    def call(self, *arguments):
        """The exit code. What was printed is left in `out` and `err`."""
        out, err = io.StringIO(), io.StringIO()
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            try:
                code = main([str(argument) for argument in arguments])
            except SystemExit as exit:
                code = exit.code
        self.out, self.err = out.getvalue(), err.getvalue()
        return code

    def spawn(self, *arguments, **options):
        """The command in a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=self.root, **pipes | options)

    def run(self, *arguments, as_of=AS_OF, exit=0):
        assert self.call("run", "--as-of", as_of, *arguments) == exit, self.out + self.err
        self.folder = self.root / "reports" / str(as_of)[:10]
        self.report = json.loads(self.page("json"))
        return self

    def page(self, suffix):
        return (self.folder / f"report.{suffix}").read_text(encoding="utf-8")

    def pipeline(self, name="orders"):
        return next(each for each in self.report["pipelines"] if each["name"] == name)

    def verdict(self, name="orders"):
        return self.pipeline(name)["status"], self.pipeline(name)["reliance"]

    def check(self, kind, column=None, pipeline="orders"):
        checks = self.pipeline(pipeline)["checks"]
        return next(each for each in checks if each["kind"] == kind and column in (None, each["column"]))

    def outcome(self, kind, column=None, pipeline="orders"):
        return self.check(kind, column, pipeline)["outcome"]

    def receipts(self):
        found = [json.loads(path.read_bytes()) for path in self.root.glob(".reportgen/receipts/*.json")]
        return sorted(found, key=lambda receipt: receipt["written_at"])


def require(present, what):
    """Skips a test that needs what this machine lacks, except in CI, which installs everything."""
    if not present:
        (pytest.fail if os.environ.get("REPORTGEN_TEST_ALL") else pytest.skip)(f"needs {what}")
