import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import Exit, add_config, iso_date

if TYPE_CHECKING:
    from reportgen.deliver.dispatch import Result


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--date", type=iso_date, metavar="D", help="default: the latest report")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where the reports are (default: the config's `output`)"
    )
    parser.add_argument("--dry-run", action="store_true", help="write what would go out, and send nothing")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.jobs import send
    from reportgen.render.pages import as_json

    day, results = send.written(load(arguments.config), arguments.date, arguments.out, dry_run=arguments.dry_run)
    if arguments.format == "json":
        print(as_json({"schema": "reportgen.send.v1", "date": day, "deliveries": results}).decode(), end="")
    else:
        print(f"The report of {day}")
        tell(results)
    return Exit.UNDELIVERED if any(result.failed for result in results) else Exit.DONE


def tell(results: Sequence["Result"]) -> bool:
    """Prints a line for each entry, with failures on stderr. Returns whether there were none."""
    from reportgen.render.terminal import plain

    for result in results:
        if result.failed:
            print(plain(f"reportgen: {result.entry} failed: {result.detail}"), file=sys.stderr)
        else:
            print(plain(f"{result.entry}: {result.detail}"))
    return not any(result.failed for result in results)
