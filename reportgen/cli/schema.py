import argparse

from reportgen.cli.options import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", choices=["checks", "notes", "evidence"], default="checks", help="default: checks"
    )


def execute(arguments: argparse.Namespace) -> Exit:
    import json

    from reportgen.config.notes import Notes
    from reportgen.config.schema import json_schema
    from reportgen.config.settings import Config

    if arguments.file == "evidence":
        from reportgen.evidence import scorecard

        print(json.dumps(scorecard.json_schema(), indent=2))
        return Exit.DONE
    print(json.dumps(json_schema(Config if arguments.file == "checks" else Notes), indent=2))
    return Exit.DONE
