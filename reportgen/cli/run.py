import argparse
import sys
import time
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_config, add_format, print_json

RELIANCES = ("reliable", "dated", "caveat", "unknown", "unreliable")
QUIET_SECONDS = 2.0


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_as_of(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the config's `output`")
    parser.add_argument(
        "--fail-on",
        choices=RELIANCES,
        metavar="LEVEL",
        help=f"exit 1 at this reliance or worse: {', '.join(RELIANCES)}",
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the checks as JUnit XML, for CI")
    parser.add_argument(
        "--without",
        action="append",
        metavar="RULE",
        help="make a trial with this rule off, and record nothing; repeatable",
    )
    parser.add_argument("--send", action="store_true", help="deliver the report to each entry under `deliver`")
    parser.add_argument("--dry-run", action="store_true", help="write the report and what would go out; send nothing")
    add_format(parser)


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.jobs import daily
    from reportgen.model import Reliance
    from reportgen.render import terminal

    if arguments.without:
        from reportgen.cli import trial

        return trial.execute(arguments)
    project = load(arguments.config)
    report = daily.run(project, project.moment(arguments.as_of), arguments.out, _Progress())
    if as_json := arguments.format == "json":
        print_json(report)
    else:
        print(terminal.first_table(report))
        print(f"\nReport: {terminal.near((arguments.out or project.output) / str(report.date) / 'report.html')}")
    if arguments.junit:
        from reportgen.render import junit

        junit.write(report, arguments.junit)
    delivered = True
    if arguments.send or arguments.dry_run:
        from reportgen.cli.send import tell
        from reportgen.jobs import send

        delivered = tell(send.report(project, report, arguments.out, dry_run=arguments.dry_run), as_json)
    if arguments.fail_on and report.summary.reliance.rank >= Reliance(arguments.fail_on).rank:
        return Exit.STOPPED
    if not delivered:
        return Exit.UNDELIVERED
    return Exit.DONE if report.complete else Exit.INCOMPLETE


class _Progress:
    """Says nothing on a quick run."""

    def __init__(self) -> None:
        self.last = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if done < total and time.monotonic() - self.last > QUIET_SECONDS:
            self.last = time.monotonic()
            print(f"Checked {done:,} of {total:,} pipelines", file=sys.stderr, flush=True)
