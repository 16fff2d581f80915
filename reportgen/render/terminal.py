"""What the commands print."""

import re
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from reportgen.model import Check, Outcome, Report
from reportgen.state.receipts import Receipt
from reportgen.words import count, sentence

MOST_RELIABLE = 12  # domains with nothing to say; past this they are counted


def plain(text: str) -> str:
    """Data must not move the cursor or set the terminal's title."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns, of which the last wraps."""
    cleaned = [[plain(cell) for cell in row] for row in rows]
    widths = [min(40, max(map(len, column))) for column in zip(*cleaned, strict=True)][:-1]
    indent = sum(widths) + 2 * len(widths)
    room, lines = max(40, shutil.get_terminal_size((120, 24)).columns - indent), []
    for *first, last in cleaned:
        start = "".join(f"{cell:<{width}}  " for cell, width in zip(first, widths, strict=True))
        wrapped = textwrap.wrap(last, room, break_on_hyphens=False, break_long_words=False)
        lines.append((start + f"\n{' ' * indent}".join(wrapped)).rstrip())
    return "\n".join(lines)


def first_table(report: Report) -> str:
    told = [domain for domain in report.domains if domain.affected]
    shown = report.domains if len(report.domains) - len(told) <= MOST_RELIABLE else told
    rows = [("Domain", "Reliance", "What is affected")]
    rows += [(domain.name, domain.label, f"{domain.affected} {domain.unaffected}") for domain in shown]
    if rest := len(report.domains) - len(shown):
        rows.append((count(rest, "other domain" if told else "domain"), "Reliable", ""))
    faults = (f"\nNote: {plain(sentence(fault))}" for fault in report.faults)
    heading = plain(f"{report.title}, {report.date}: {report.summary.overall}")
    return f"{heading}\n\n{table(rows)}\n\n{plain(report.summary.headline)}{''.join(faults)}"


def decision(receipt: Receipt) -> str:
    batch = f"{receipt.pipeline} for {receipt.day}"
    if receipt.decision == "stopped":
        verdict = f"Stopped {batch}. Nothing was published."
    else:
        verdict = f"Published {batch} to {receipt.published_to}" if receipt.published_to else f"Passed {batch}"
        verdict += " by override" if receipt.override else ""
        verdict += f", with {count(len(receipt.markers), 'marker')}." if receipt.markers else "."
    shown = [
        check for check in receipt.checks if check.outcome != Outcome.PASS or check.kind in ("volume", "quarantine")
    ]
    rows = [(f"  {check.outcome.replace('_', ' ')}", check.kind, check.summary + _waiver(check)) for check in shown]
    return "\n".join(filter(None, [plain(verdict), table(rows) if rows else ""]))


def _waiver(check: Check) -> str:
    if not (waiver := check.waiver):
        return ""
    return " " + sentence(f"This {waiver.outcome} is waived by {waiver.owner} until {waiver.until}: {waiver.reason}")


def near(path: Path) -> Path:
    """From the working folder, if it is under that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
