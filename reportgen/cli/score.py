import argparse
import datetime as dt
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_config, add_format, print_json
from reportgen.errors import UsageError

EXPORTS = ("csv", "json")


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_as_of(parser)
    parser.add_argument("--table", metavar="PIPELINE", help="one pipeline's card (default: the whole system's)")
    parser.add_argument("--schema", metavar="DOMAIN", help="one domain's card")
    parser.add_argument("--column", metavar="NAME", help="with --table, one column's card")
    add_format(parser)
    parser.add_argument("--history", action="store_true", help="every score that is kept, and not just the latest")
    parser.add_argument("--export", choices=EXPORTS, help="a flat record for each pipeline and run")
    parser.add_argument(
        "--output", "--out", type=Path, metavar="FILE", help="where the export goes (default: standard output)"
    )


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.render import scores
    from reportgen.scores.lookup import Scope, sheets

    if arguments.column is not None and arguments.table is None:
        raise UsageError("--column needs --table")
    if arguments.output and not arguments.export:
        raise UsageError("--output needs --export csv or --export json")
    project, scope = load(arguments.config), Scope(arguments.schema, arguments.table, arguments.column)
    until = project.moment(arguments.as_of).date() if arguments.as_of else dt.date.max
    found = sheets(project, scope, dt.date.max.toordinal() if arguments.history else 1, until)
    if arguments.export:
        _export(scores.records(found, scope), arguments.export, arguments.output)
    elif arguments.format == "json":
        fields = scores.history(found, scope) if arguments.history else scores.card(found[-1], scope)
        print_json(fields)
    else:
        print(scores.history_text(found, scope) if arguments.history else scores.card_text(found[-1], scope))
    return Exit.DONE


def _export(records: list[dict[str, object]], kind: str, path: Path | None) -> None:
    from reportgen import atomic
    from reportgen.model.encoding import as_json
    from reportgen.render import scores
    from reportgen.words import count

    text = scores.as_csv(records) if kind == "csv" else as_json(records).decode()
    if path is None:
        print(text, end="")
    elif path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file")
    else:
        atomic.write(path, text)
        print(f"Wrote {count(len(records), 'score')} to {path}")
