import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import Exit, add_as_of, add_config

if TYPE_CHECKING:
    from reportgen.starter.init import Init

MOST_SHOWN = 40
STALE_DAYS = 7


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a file, folder or glob, a DuckDB or SQLite file, or an s3://, postgresql:// or trino:// URL",
    )
    add_config(parser)
    add_as_of(parser)
    parser.add_argument("--dbt", type=Path, metavar="DIR", help="take the pipelines from dbt's target folder")
    parser.add_argument("--timezone", default="UTC", metavar="ZONE", help="of the business day (default: UTC)")
    parser.add_argument("--holidays", action="append", default=[], metavar="COUNTRY", help="such as US or GB-ENG")
    parser.add_argument(
        "--table", action="append", default=[], metavar="PATTERN", help="only these tables of a database: 'sales.*'"
    )


def execute(arguments: argparse.Namespace) -> Exit:
    from zoneinfo import ZoneInfo

    from reportgen.config.calendar import Holiday
    from reportgen.config.project import moment
    from reportgen.config.values import Zone
    from reportgen.errors import UsageError
    from reportgen.starter.init import Init

    if not arguments.paths and not arguments.dbt:
        raise UsageError("name the data to look at, such as `reportgen init data/`, or give --dbt")
    try:
        zone, holidays = Zone.parse(arguments.timezone), tuple(map(Holiday.parse, arguments.holidays))
    except ValueError as error:
        raise UsageError(str(error)) from None
    as_of = moment(arguments.as_of, ZoneInfo(zone))
    init = Init(Path(arguments.config), as_of, zone, tuple(filter(None, holidays)), arguments.table)
    init.run(arguments.paths, arguments.dbt)
    print(_told(init))
    return Exit.INCOMPLETE if init.left_out else Exit.DONE


def _told(init: "Init") -> str:
    from reportgen.render.terminal import plain, table
    from reportgen.starter.writing import flow
    from reportgen.words import count, listed, sentence

    rows, drafts = [("Pipeline", "Day", "Schedule", "Lag", "Due", "Volume", "Key")], list(init.drafts.values())
    for draft in drafts[:MOST_SHOWN]:
        settings = draft.settings
        due, tolerance, key = (
            settings[check].get(name) if isinstance(settings.get(check), dict) else None
            for check, name in (("freshness", "due"), ("volume", "tolerance"), ("uniqueness", "key"))
        )
        day = settings.get("day", "(snapshot)")
        day = "(file name)" if isinstance(day, dict) else day
        schedule, lag = flow(settings.get("schedule", "daily")), str(settings.get("lag_days", "-"))
        rows.append((draft.name, day, schedule, lag, due or "-", tolerance or "25%", ", ".join(key or "-")))
    more = f"\nand {len(drafts) - MOST_SHOWN:,} more" if len(drafts) > MOST_SHOWN else ""
    notes = [f"Confirm this for {draft.name}: {guess}." for draft in drafts for guess in draft.guesses]
    notes += [sentence(f"Left out {name}: {why}") for name, why in init.left_out.items()]
    command = "reportgen run" + ("" if init.config == Path("checks.yaml") else f" -c {shlex.quote(str(init.config))}")
    if init.latest and (init.as_of.date() - init.latest).days > STALE_DAYS:
        notes.append(f"The data ends on {init.latest}; add --as-of {init.latest} to see a report for that time.")
    wrote = f"Wrote {listed(init.written)}, with {count(len(drafts), 'pipeline')}."
    return "\n\n".join([wrote, table(rows) + more, "\n".join(map(plain, [*notes, *init.advice, f"Next: {command}"]))])
