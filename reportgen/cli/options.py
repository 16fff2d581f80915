"""What the commands share: their exit codes and common options."""

import argparse
from datetime import date
from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    STOPPED = 1  # the gate stopped the batch, or --fail-on was met
    USAGE = 2
    INCOMPLETE = 3  # the report was written, but something could not be checked
    UNDELIVERED = 4
    INTERRUPTED = 130


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--config", default="checks.yaml", metavar="FILE", help="default: checks.yaml")


def add_as_of(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--as-of", metavar="WHEN", help="an ISO date-time, or a date for the end of that day (default: now)"
    )


def add_format(parser: argparse.ArgumentParser, *more: str) -> None:
    parser.add_argument(
        "--format",
        type=lambda name: "text" if name == "table" else name,
        choices=("text", "json", *more),
        default="text",
        help="what to print (default: text, which is also called table)",
    )


def print_json(value: object) -> None:
    from reportgen.model.encoding import as_json

    print(as_json(value).decode(), end="")


def iso_date(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if not 1900 <= day.year <= 2999:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-08-04")
    return day
