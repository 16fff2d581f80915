import argparse
import sys
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_config, add_format, print_json
from reportgen.errors import UsageError

MOST_DAYS = 366


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_as_of(parser)
    parser.add_argument("--days", type=int, default=7, metavar="N", help="how many, ending on --as-of (default: 7)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the config's `output`")
    add_format(parser, "html")


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load
    from reportgen.jobs import review
    from reportgen.render import pages, terminal

    if not 1 <= arguments.days <= MOST_DAYS:
        raise UsageError(f"--days must be from 1 to {MOST_DAYS}")
    project = load(arguments.config)
    found = review.review(project, project.moment(arguments.as_of).date(), arguments.days)
    paths = review.write(found, arguments.out or project.output, pages.Renderer.of(project))
    if arguments.format == "json":
        print_json(found)
    else:
        text = paths["html" if arguments.format == "html" else "md"].read_text(encoding="utf-8")
        print("\n".join(map(terminal.plain, text.splitlines())))
    print(f"\nReview: {terminal.near(paths['html'])}, and review.md beside it", file=sys.stderr)
    return Exit.DONE if any(found.days.values()) else Exit.INCOMPLETE
