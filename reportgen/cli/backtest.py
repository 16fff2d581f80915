import argparse
from datetime import time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import Exit, add_config, iso_date

if TYPE_CHECKING:
    from reportgen.jobs.backtest import Backtest

DEFAULT_DAYS = 90
MOST_DATES = 4
MOST_FINDINGS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pipelines", nargs="*", metavar="PIPELINE", help="default: all")
    add_config(parser)
    parser.add_argument(
        "--from",
        dest="first",
        type=iso_date,
        metavar="D",
        help=f"the first report's date (default: {DEFAULT_DAYS} days in all)",
    )
    parser.add_argument("--to", dest="last", type=iso_date, metavar="D", help="the last one's (default: yesterday)")
    parser.add_argument("--at", metavar="HH:MM", help="the time of each run (default: the end of the day)")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen import atomic
    from reportgen.config.project import load
    from reportgen.config.values import TimeOfDay
    from reportgen.errors import UsageError
    from reportgen.jobs.backtest import backtest
    from reportgen.model import Outcome
    from reportgen.report import replayed

    try:
        at = TimeOfDay.parse(arguments.at) if arguments.at else time.max
    except ValueError as error:
        raise UsageError(f"--at: {error}") from None
    project = load(arguments.config)
    last = arguments.last or project.moment(None).date() - timedelta(1)
    found = backtest(project, arguments.first or last - timedelta(DEFAULT_DAYS - 1), last, at, arguments.pipelines)
    if arguments.format == "json":
        text = replayed.as_json(found.entries, found.snapshots, found.faults).decode()
    else:
        text = _text(found)
    if arguments.out:
        atomic.write(arguments.out, f"{text}\n")
    else:
        print(text)
    checks = (check for entries in found.entries.values() for entry in entries for check in entry.checks)
    return Exit.INCOMPLETE if found.faults or any(check.outcome == Outcome.ERROR for check in checks) else Exit.DONE


def _text(found: "Backtest") -> str:
    from reportgen.model import Outcome, Reliance
    from reportgen.render.terminal import plain, table
    from reportgen.report import replayed
    from reportgen.words import count, listed, sentence

    entries, shown = found.entries, (Outcome.PASS, Outcome.WATCH, Outcome.WARN, Outcome.STOP, Outcome.ERROR)
    verdicts = [["Pipeline", *(reliance.label for reliance in Reliance)]]
    for name, days in replayed.reliances(entries).items():
        verdicts.append(
            [name, *(f"{days[each]:,} ({days[each] / len(entries):.1%})" if days[each] else "0" for each in Reliance)]
        )
    checks = [["Pipeline", "Check", *(each.capitalize() for each in shown), "Not assessed", "When"]]
    tallies = replayed.tallies(entries)
    for tally in (each for each in tallies if each.outcomes[Outcome.PASS] < sum(each.outcomes.values())):
        counts = (f"{tally.outcomes[outcome]:,}" for outcome in (*shown, Outcome.NOT_ASSESSED))
        checks.append([tally.pipeline, tally.kind, *counts, listed(tally.dates, MOST_DATES)])
    passed = len(tallies) - len(checks[1:])
    parts = [
        f"Replayed {count(len(entries), 'daily run')}, {min(entries)} to {max(entries)}.",
        table(verdicts),
        f"{table(checks)}\n{count(passed, 'other check')} passed every time." if checks[1:] else "Every check passed.",
    ]
    # Coverage repeats a bad day for a week, and a late pipeline repeats its last day's findings.
    findings = {
        (entry.name, check.day, check.id): (str(day), entry.name, check.outcome.value, check.summary)
        for day, each in reversed(entries.items())
        for entry in each
        for check in entry.problems
        if check.kind != "coverage"
    }
    if latest := sorted(findings.values())[-MOST_FINDINGS:]:
        some = f"The last {len(latest)} of {len(findings):,} findings" if len(findings) > len(latest) else "Findings"
        parts.append(f"{some}:\n{table(latest)}")
    if found.snapshots:
        parts.append(plain(f"Not replayed, since a snapshot keeps no past days: {listed(found.snapshots)}."))
    return "\n\n".join([*parts, *(f"Note: {plain(sentence(fault))}" for fault in found.faults)])
