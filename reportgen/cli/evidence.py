import argparse
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_format, print_json
from reportgen.errors import UsageError
from reportgen.evidence.scorecard import NAME, STANDARD, Scorecard, Thresholds

THRESHOLDS = {
    "min_score": "the lowest score that passes",
    "warning_score": "a passing score below this is a warning",
    "max_quarantine_rows": "the most rejected rows in any one artifact",
    "max_exception_ratio": "the largest share of rejected rows, from 0 to 1",
    "max_exception_age_hours": "how long a rejected row may stay open",
    "max_evidence_age_hours": "how old an artifact may be",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="S", help="where the data comes from")
    parser.add_argument("--sink", required=True, metavar="K", help="where it goes")
    parser.add_argument("--strategy", required=True, metavar="T", help="how it is loaded")
    repeated = {
        "--artifact": ("NAME=PATH", f"a JSON file of evidence; {', '.join(STANDARD)} are always required"),
        "--require": ("NAME", "further evidence that must be there"),
        "--sha256": ("NAME=HEX", "the checksum that an artifact must have"),
    }
    for option, (metavar, purpose) in repeated.items():
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=f"{purpose} (may be repeated)")
    for name, purpose in THRESHOLDS.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=int if name.endswith("rows") else float,
            default=getattr(Thresholds(), name),
            metavar="N",
            help=f"{purpose} (default: %(default)s)",
        )
    add_as_of(parser)
    parser.add_argument("--output-dir", "--out", required=True, metavar="DIR", help=f"for {NAME}.json and {NAME}.md")
    add_format(parser)


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.jobs.evidence import evaluate_evidence

    card = evaluate_evidence(
        source=arguments.source,
        sink=arguments.sink,
        strategy=arguments.strategy,
        artifacts=_named("--artifact", "PATH", arguments.artifact),
        sha256=_named("--sha256", "HEX", arguments.sha256),
        require=arguments.require,
        output_dir=arguments.output_dir,
        as_of=arguments.as_of,
        **{name: getattr(arguments, name) for name in THRESHOLDS},
    )
    if arguments.format == "json":
        print_json(card)
    else:
        print(_text(card), f"\nWritten to {Path(arguments.output_dir) / NAME}.md and .json", sep="\n")
    return Exit.DONE if card.passed else Exit.STOPPED


def _named(option: str, what: str, pairs: list[str]) -> dict[str, str]:
    found = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if not name or not value:
            raise UsageError(f"{option} takes NAME={what}, not {pair!r}")
        if name in found:
            raise UsageError(f"{option} is given twice for {name}")
        found[name] = value
    return found


def _text(card: Scorecard) -> str:
    from reportgen.render.terminal import plain, table
    from reportgen.words import number

    rows = [
        ("  blocker" if f.blocks else "  waived" if f.waiver else "  warning", f"{f.text} [{f.code.partition(':')[0]}]")
        for f in card.findings
    ]
    rows += [("  next", action) for action in card.next_actions]
    return f"{plain(str(card.route))}: {card.status}, with a score of {number(card.score)}\n{table(rows)}"
