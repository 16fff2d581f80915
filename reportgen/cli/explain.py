import argparse
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_config, add_format, iso_date, print_json

MOST_ROWS = 1_000_000  # as many as a spreadsheet opens


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pipeline", metavar="PIPELINE")
    add_config(parser)
    add_as_of(parser)
    parser.add_argument("--day", type=iso_date, metavar="D", help="default: the day that the report judges")
    parser.add_argument("--check", metavar="NAME", help="only this check or kind, such as nulls.category or volume")
    parser.add_argument("--rows", type=_rows, default=5, metavar="N", help="failing rows to show (default: 5)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="export each check's failing rows to a CSV file here")
    add_format(parser)


def execute(arguments: argparse.Namespace) -> Exit:

    from reportgen.config.project import load
    from reportgen.jobs.explain import Wanted, explain
    from reportgen.model import Outcome
    from reportgen.render import explanation

    project, wanted = load(arguments.config), Wanted(arguments.day, arguments.check, arguments.rows, arguments.out)
    found = explain(project, arguments.pipeline, project.moment(arguments.as_of), wanted)
    if arguments.format == "json":
        print_json(found)
    else:
        print(explanation.text(found))
        if arguments.out and not any(each.failing for each in found.checks):
            print("\nThere are no failing rows to export.")
    incomplete = any(each.fault or each.check.outcome == Outcome.ERROR for each in found.checks)
    return Exit.INCOMPLETE if incomplete else Exit.DONE


def _rows(text: str) -> int:
    if not text.isdecimal() or int(text) > MOST_ROWS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of rows from 0 to {MOST_ROWS:,}")
    return int(text)
