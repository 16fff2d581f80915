import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import Exit, add_config, add_format, iso_date, print_json

if TYPE_CHECKING:
    from reportgen.deliver.dispatch import Result


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--date", type=iso_date, metavar="D", help="default: the latest report")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where the reports are (default: the config's `output`)"
    )
    parser.add_argument("--dry-run", action="store_true", help="write what would go out, and send nothing")
    add_format(parser)


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.jobs import send

    day, results = send.written(load(arguments.config), arguments.date, arguments.out, dry_run=arguments.dry_run)
    if arguments.format == "json":
        print_json({"schema": "reportgen.send.v1", "date": day, "deliveries": results})
    else:
        print(f"The report of {day}")
        tell(results)
    return Exit.UNDELIVERED if any(result.failed for result in results) else Exit.DONE


def tell(results: Sequence["Result"], beside_json: bool = False) -> bool:
    """Prints a line for each entry, with failures on stderr. Returns whether there were none."""
    from reportgen.render.terminal import plain

    for result in results:
        if result.failed:
            print(plain(f"reportgen: {result.entry} failed: {result.detail}"), file=sys.stderr)
        else:
            print(plain(f"{result.entry}: {result.detail}"), file=sys.stderr if beside_json else sys.stdout)
    return not any(result.failed for result in results)
