"""The command line. Each command is a module with `configure(parser)` and `execute(arguments)`."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from reportgen.cli.options import Exit
from reportgen.errors import ConfigError, ReportgenError
from reportgen.version import __version__

COMMANDS = {
    "run": "check every pipeline and write the day's report",
    "gate": "check one batch, and publish it only if it is fit to read",
    "send": "deliver a report that is already written",
    "explain": "show one pipeline's figures, baselines, SQL and failing rows",
    "review": "write the handover for the last few days",
    "score": "show the latest score cards",
    "serve": "serve the reports and the scores, read-only",
    "quarantine": "list, export or close the rows that the gate held back",
    "evidence": "judge other tools' results for one route, and write its scorecard",
    "init": "write a checks.yaml and notes.yaml for your own data",
    "backtest": "replay the checks over past days",
    "validate": "list every problem in the config and the notes",
    "schema": "print the JSON Schema of checks.yaml, notes.yaml or an evidence scorecard",
}


def build_parser(wanted: Sequence[str]) -> argparse.ArgumentParser:
    """Only the `wanted` commands are imported and given their options."""
    parser = argparse.ArgumentParser(prog="reportgen", description="Can today's numbers be relied on?")
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if name in wanted:
            module = importlib.import_module(f"reportgen.cli.{name}")
            module.configure(command)
            command.set_defaults(execute=module.execute)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(argv[:1]).parse_args(argv)
    try:
        return int(arguments.execute(arguments))
    except ConfigError as error:
        print(error, file=sys.stderr)
    except ReportgenError as error:
        print(f"reportgen: {error}", file=sys.stderr)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"reportgen: {where}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    return Exit.USAGE


def script() -> NoReturn:
    """The `reportgen` executable."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console that lacks a character must not fail the run
    gc.set_threshold(200_000)  # start-up makes many objects and no garbage
    code = main()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)  # every file is closed by now, and unloading DuckDB costs as much as a small run's checks
