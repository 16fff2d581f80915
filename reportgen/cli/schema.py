import argparse

from reportgen.cli.options import Exit, print_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", choices=["checks", "notes", "evidence"], default="checks", help="default: checks"
    )


def execute(arguments: argparse.Namespace) -> Exit:

    from reportgen.config.notes import Notes
    from reportgen.config.schema import json_schema
    from reportgen.config.settings import Config

    if arguments.file == "evidence":
        from reportgen.evidence import scorecard

        print_json(scorecard.json_schema())
        return Exit.DONE
    print_json(json_schema(Config if arguments.file == "checks" else Notes))
    return Exit.DONE
