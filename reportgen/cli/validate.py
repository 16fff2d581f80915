import argparse
from pathlib import Path

from reportgen.cli.options import Exit, add_config


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.words import count

    config = load(arguments.config).config
    if any(pipeline.rules or pipeline.source.where for pipeline in config.pipelines.values()):
        from reportgen.checks.rules.syntax import require_parsable

        require_parsable(Path(arguments.config), config)
    files = f"{arguments.config} and {config.notes} are" if config.notes else f"{arguments.config} is"
    print(f"{files} valid: {count(len(config.pipelines), 'pipeline')}.")
    return Exit.DONE
