"""`run --without`, and how a trial's figures are printed."""

import argparse
from collections.abc import Sequence

from reportgen.cli.options import Exit
from reportgen.config.project import load
from reportgen.errors import UsageError
from reportgen.jobs import trial
from reportgen.render import terminal
from reportgen.report.measures import Move
from reportgen.words import listed


def execute(arguments: argparse.Namespace) -> Exit:
    if arguments.send or arguments.dry_run or arguments.fail_on:
        raise UsageError("--without makes a trial, which takes no --send, --dry-run or --fail-on")
    project = load(arguments.config)
    tried = trial.run(project, project.moment(arguments.as_of), arguments.without, arguments.out)
    print(terminal.first_table(tried.report), end="\n\n")
    print(side_by_side(tried.moves, arguments.without) if tried.moves else "No measure moves.")
    print(f"\nTrial: {terminal.near(tried.folder / 'report.html')}")
    return Exit.DONE if tried.report.complete else Exit.INCOMPLETE


def side_by_side(moves: Sequence[Move], without: Sequence[str]) -> str:
    if not without:
        return terminal.table([(move.measure, move.before) for move in moves])
    rows = [(move.measure, move.before, move.after if move.moved else "the same") for move in moves]
    return terminal.table([("Measure", "With every rule", f"Without {listed(without, 3)}"), *rows])
