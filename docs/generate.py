"""Writes the pages and schemas that are made from the code: python docs/generate.py"""

import argparse
import json
import os
from datetime import date, time, timedelta
from fractions import Fraction
from pathlib import Path
from unittest import mock

import msgspec
from msgspec import inspect

from reportgen import words
from reportgen.cli import COMMANDS, build_parser
from reportgen.config.notes import Notes
from reportgen.config.schema import json_schema
from reportgen.config.settings import Config
from reportgen.config.values import Secret, Written
from reportgen.evidence import scorecard
from reportgen.model import Report
from reportgen.state.receipts import Receipt

DOCS = Path(__file__).parent
MADE = "<!-- Made by docs/generate.py. -->"
EXITS = """
| Exit | Meaning (where several apply, the first listed wins) |
|---|---|
| 2 | Bad usage, config or notes, or the output cannot be written. |
| 1 | The gate stopped the batch, or `--fail-on` was met. |
| 4 | The report was written, but a delivery or an upload failed. |
| 3 | The output was written, but something could not be checked. |
| 0 | Done. Bad data, truly reported, is a success. |

`--as-of` takes an ISO date-time, in the config's zone unless it has an offset, or a date for the end of that day.
"""


def commands():
    with mock.patch.dict(os.environ, COLUMNS="1000"):
        parts = [f"# Commands\n\n{MADE}\n{EXITS}"]
        parts += (command(parser) for parser in subparsers(build_parser(list(COMMANDS))))
    return "\n".join(parts)


def subparsers(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                yield each
                yield from subparsers(each)


def command(parser):
    rows = []
    for action in parser._actions[1:]:
        choices = " or ".join(map(str, action.choices or ()))
        value = "" if action.nargs == 0 else action.metavar or choices or action.dest.upper()
        name = f"{', '.join(action.option_strings)} {value}".strip()
        rows.append(f"| `{name}` | {(action.help or '') % vars(action)} |\n".replace("<", "&lt;"))
    return f"## {parser.prog}\n\n{parser.description or ''}\n\n| Argument | Meaning |\n|---|---|\n{''.join(rows)}"


def keys():
    found = {}
    for root in (Config, Notes):
        kind(inspect.type_info(root), found)
    intro = (
        "Every key of checks.yaml ([Config](#config)) and notes.yaml ([Notes](#notes)). "
        "[Writing the config](config.md) and the page for each job explain them.\n"
    )
    return "\n".join([f"# Keys\n\n{MADE}\n\n{intro}", *found.values()])


def kind(info, found):
    """A type in words. Each mapping that it meets gets its section in `found`."""
    match info:
        case inspect.Metadata():
            return kind(info.type, found)
        case inspect.UnionType():
            return " or ".join(kind(each, found) for each in info.types if not isinstance(each, inspect.NoneType))
        case inspect.VarTupleType():
            return f"list of {kind(info.item_type, found)}"
        case inspect.DictType():
            return f"name: {kind(info.value_type, found)}"
        case inspect.StructType():
            name = info.cls.__name__
            if name not in found:
                found[name] = ""
                found[name] = section(info, found)
            return f"[{name}](#{name.lower()})"
        case inspect.LiteralType():
            return ", ".join(f"`{value}`" for value in info.values)
        case inspect.CustomType() if issubclass(info.cls, Secret):
            return "a secret, usually `${VARIABLE}`"
        case inspect.CustomType() if issubclass(info.cls, Written):
            return info.cls.expected
    plain = {inspect.IntType: "whole number", inspect.FloatType: "number", inspect.BoolType: "true or false"}
    return (plain | {inspect.DateType: "date"}).get(type(info), "text")


def section(info, found):
    cls = info.cls
    about = " ".join((cls.__doc__ or "").split())
    about += f" A bare value stands for `{cls.shorthand}`." if cls.shorthand else ""
    about += " `off` turns it off." if cls.switchable else ""
    rows = [f"| `{info.tag_field}` | `{info.tag}` | required |\n"] if info.tag_field else []
    rows += (f"| `{each.encode_name}` | {kind(each.type, found)} | {default(each)} |\n" for each in info.fields)
    return f"## {cls.__name__}\n\n{about}\n\n| Key | Takes | Default |\n|---|---|---|\n{''.join(rows)}"


def default(field):
    match value := field.default:
        case _ if field.required:
            return "required"
        case None | () | "" | msgspec.NODEFAULT | msgspec.Struct():
            return ""
        case bool():
            return str(value).lower()
        case Fraction():
            return words.percent(value)
        case timedelta():
            return words.duration(value)
        case tuple():
            return ", ".join(f"`{item}`" for item in value)
        case str() | int() | float() | date() | time():
            return f"`{value}`"
    return ""


def pages():
    schemas = {"checks": json_schema(Config), "notes": json_schema(Notes), "evidence": scorecard.json_schema()}
    schemas |= {"report": msgspec.json.schema(Report), "receipt": msgspec.json.schema(Receipt)}
    made = {f"schemas/{name}.json": json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}
    return made | {"commands.md": commands(), "keys.md": keys()}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).parent.mkdir(exist_ok=True)
        (DOCS / name).write_text(text, encoding="utf-8")
