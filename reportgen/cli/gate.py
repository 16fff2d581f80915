import argparse
import sys
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_config, add_format, iso_date, print_json
from reportgen.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pipeline", metavar="PIPELINE", help="as checks.yaml names it")
    parser.add_argument("candidate", metavar="CANDIDATE", help="the file that holds the batch")
    add_config(parser)
    add_as_of(parser)
    parser.add_argument(
        "--day", type=iso_date, metavar="D", help="default: the day that a run on the as-of date delivers"
    )
    parser.add_argument("--publish-to", metavar="PATH", help="where the batch goes if it is fit to read")
    parser.add_argument(
        "--table", action="store_true", help="CANDIDATE and --publish-to are tables of the pipeline's database"
    )
    parser.add_argument("--override", metavar="REASON", help="publish through a stop; the report shows the reason")
    parser.add_argument("--evidence-dir", type=Path, metavar="DIR", help="write the three artifacts of `evidence` here")
    parser.add_argument("--route", metavar="SOURCE:SINK:STRATEGY", help="the route that those artifacts are for")
    parser.add_argument("--send", action="store_true", help="page whoever is on call if the batch is stopped")
    parser.add_argument("--dry-run", action="store_true", help="write the page that would go out; send nothing")
    add_format(parser)


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.jobs.decide import decide
    from reportgen.jobs.request import Request
    from reportgen.render import terminal

    if arguments.dry_run and arguments.publish_to:
        raise UsageError("a dry run publishes nothing; leave out --publish-to")
    project = load(arguments.config)
    request = Request(project, arguments.pipeline, project.moment(arguments.as_of), arguments.day, arguments.override)
    gated = decide(
        request,
        arguments.candidate,
        arguments.publish_to,
        table=arguments.table,
        evidence_dir=arguments.evidence_dir,
        route=arguments.route,
    )
    if as_json := arguments.format == "json":
        print_json(gated.receipt)
    else:
        print(terminal.decision(gated.receipt))
    if gated.unfiled:
        print(f"reportgen: {gated.unfiled}", file=sys.stderr)
    if arguments.send or arguments.dry_run:
        from reportgen.cli.send import tell
        from reportgen.jobs import send

        tell(send.decision(project, gated.receipt, dry_run=arguments.dry_run)[1], as_json)  # the decision stands
    return Exit.STOPPED if gated.receipt.decision == "stopped" else Exit.DONE
