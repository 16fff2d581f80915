import argparse
from collections.abc import Callable
from pathlib import Path

from reportgen.cli.options import Exit, add_as_of, add_config, add_format, iso_date
from reportgen.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, purpose: str, work: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        each = actions.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        each.set_defaults(work=work)
        each.add_argument("pipeline", metavar="PIPELINE", nargs="?" if name == "list" else None)
        add_config(each)
        add_as_of(each)
        each.add_argument("--day", type=iso_date, metavar="D", help="the batch's day")
        if name != "try":
            each.add_argument("--rule", metavar="RULE", help="only the rows that this rule caught")
        return each

    listing = action("list", "show the rows that are waiting for review", _list)
    add_format(listing)
    export = action("export", "write held rows as they arrived, with their reasons", _export)
    export.add_argument("--format", choices=("csv", "json"), help="default: by the suffix of --out, or csv")
    export.add_argument("--out", type=Path, metavar="FILE", help="a new file (default: standard output)")
    export.add_argument("--with-sensitive", action="store_true", help="include the values of `sensitive` columns")
    for each in (listing, export):
        each.add_argument("--all", action="store_true", help="also rows that are closed, or whose batch was replaced")
    close = action("close", "take reviewed rows out of the backlog; they stay on file", _close)
    close.add_argument("ids", metavar="ID", nargs="*", help="as `list` shows them")
    close.add_argument("--all", action="store_true", help="every open row of the pipeline")
    close.add_argument("--reason", required=True, metavar="TEXT", help="what was done about them")
    close.add_argument("--by", metavar="NAME", help="default: your login name")
    audit = action("audit", "show what the rules did to each row of the latest batch, or of a day's batches", _audit)
    add_format(audit, "csv")
    trying = action("try", "show what the gate would make of a batch, and write nothing", _try)
    trying.add_argument("candidate", metavar="CANDIDATE", type=Path, help="the file that holds the batch")
    trying.add_argument(
        "--without", action="append", default=[], metavar="RULE", help="also with this rule's action off; repeatable"
    )


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load

    arguments.project = load(arguments.config)
    arguments.as_of = arguments.project.moment(arguments.as_of) if arguments.as_of else None
    arguments.work(arguments)
    return Exit.DONE


def _list(arguments: argparse.Namespace) -> None:
    from reportgen.jobs.backlog import Ledger
    from reportgen.render import held

    names = [arguments.pipeline] if arguments.pipeline else arguments.project.config.pipelines
    ledgers = (Ledger(arguments.project, name, arguments.as_of) for name in names)
    rows = [row for ledger in ledgers for row in ledger.held(not arguments.all, arguments.day, arguments.rule)]
    now = arguments.project.moment(arguments.as_of)
    print(held.as_json(rows, values=False) if arguments.format == "json" else held.table(rows, now))


def _export(arguments: argparse.Namespace) -> None:
    from reportgen import atomic
    from reportgen.jobs.backlog import Ledger
    from reportgen.render import held
    from reportgen.words import count

    ledger, out = Ledger(arguments.project, arguments.pipeline, arguments.as_of), arguments.out
    rows = list(ledger.held(not arguments.all, arguments.day, arguments.rule, arguments.with_sensitive))
    format_ = arguments.format or ("json" if out and out.suffix.lower() == ".json" else "csv")
    text = held.as_json(rows, values=True) + "\n" if format_ == "json" else held.csv(rows)
    if not out:
        print(text, end="")
    elif out.exists():
        raise UsageError(f"{out} already exists, and may hold someone's corrections; name a new file")
    else:
        atomic.write(out, text)
        print(f"Wrote {count(len(rows), 'row')} to {out}")


def _close(arguments: argparse.Namespace) -> None:
    import getpass

    from reportgen.jobs.backlog import Ledger
    from reportgen.words import count, listed

    if not arguments.reason.strip():
        raise UsageError("closing needs its reason")
    if not (arguments.ids or arguments.all or arguments.day or arguments.rule):
        raise UsageError("say which rows to close: their ids, --day, --rule or --all")
    ledger = Ledger(arguments.project, arguments.pipeline, arguments.as_of)
    rows = {row.id: row for row in ledger.held(True, arguments.day, arguments.rule)}
    if unknown := [each for each in arguments.ids if each not in rows]:
        raise UsageError(f"no open row has the id {listed(unknown, joiner='or')}, so none was closed")
    chosen = [rows[each] for each in dict.fromkeys(arguments.ids or rows)]
    ledger.close(chosen, arguments.by or getpass.getuser(), arguments.reason)
    print(f"Closed {count(len(chosen), 'row')}; {ledger.backlog(None).open:,} still open.")


def _audit(arguments: argparse.Namespace) -> None:
    from reportgen.jobs.backlog import Ledger
    from reportgen.render import held

    logs = Ledger(arguments.project, arguments.pipeline, arguments.as_of).audit(arguments.day, arguments.rule)
    write = {"text": held.audit_table, "json": held.audit_json, "csv": held.audit_csv}[arguments.format]
    print(write(logs), end="" if arguments.format == "csv" else "\n")


def _try(arguments: argparse.Namespace) -> None:
    from reportgen.cli.trial import side_by_side
    from reportgen.jobs import trial
    from reportgen.jobs.request import Request

    request = Request(arguments.project, arguments.pipeline, arguments.project.moment(arguments.as_of), arguments.day)
    moves = trial.gate(request, arguments.candidate, arguments.without)
    print(f"A trial: nothing is published, held or recorded.\n\n{side_by_side(moves, arguments.without)}")
