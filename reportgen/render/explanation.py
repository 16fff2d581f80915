"""What `explain` prints."""

from collections.abc import Iterator

from reportgen.diagnose.explanation import Explained, Explanation, Failing
from reportgen.model import Check, Outcome
from reportgen.render.terminal import plain, table
from reportgen.words import count, number

WIDEST = 40  # characters of one value
_IN_BASELINE_TABLE = ("Baseline days", "Left out")


def text(found: Explanation) -> str:
    heading = f"{found.pipeline}, as of {found.as_of:%Y-%m-%d %H:%M}" + (
        f": the data for {found.day}" if found.day else ""
    )
    rows = [(_name(found, each.check), _outcome(each.check), each.check.summary) for each in found.checks]
    blocks = [plain(heading), table([("Check", "Outcome", "Finding"), *rows])]
    blocks += [f"Note: {plain(remark)}" for remark in found.remarks]
    for stop in found.stops:
        blocks.append(f"== The gate, for {stop.day}\n{table([(fact.label, fact.text) for fact in stop.facts])}")
    told = [each for each in found.checks if each.queries or each.check.evidence or each.fault]
    if any(each.check.found != Outcome.PASS for each in told):
        rest = len(told)
        told = [each for each in told if each.check.found != Outcome.PASS or each.check.kind == "volume"]
        hint = ["For the workings of a check that passed, add --check NAME."] if rest > len(told) else []
    else:
        hint = []
    for each in sorted(told, key=lambda each: -each.check.found.rank):
        blocks += [plain(f"== {_name(found, each.check)}: {_outcome(each.check)}"), *_workings(each)]
    return "\n\n".join(filter(None, [*blocks, *hint]))


def _name(found: Explanation, check: Check) -> str:
    return check.id.removeprefix(f"{found.pipeline}.")


def _outcome(check: Check) -> str:
    return check.outcome.replace("_", " ") + (f" (a {check.found}, waived)" if check.waiver else "")


def _workings(each: Explained) -> Iterator[str]:
    check = each.check
    figures = {"Value": check.value, "Baseline": check.baseline, "Threshold": check.threshold}
    facts = [(label, _figure(check, label, figure)) for label, figure in figures.items() if figure is not None]
    if waiver := check.waiver:
        facts.append(("Waiver", f"By {waiver.owner}, until {waiver.until}: {waiver.reason}"))
    facts += [(f.label, f.text) for f in check.evidence if not f.code and f.label not in _IN_BASELINE_TABLE]
    if check.kind == "reconciliation" and check.found in (Outcome.WARN, Outcome.STOP) and not check.causes:
        facts.append(("Hint", "Give the reconciliation a `key` or `by` to compare rows or groups."))
    facts += [("Not shown", each.fault)] if each.fault else []
    yield table(facts) if facts else ""
    yield from (f"{plain(fact.label)}:\n{_lines(fact.text)}" for fact in check.evidence if fact.code)
    if each.baseline_days:
        days = [
            (
                f"{day.day:%Y-%m-%d %a}",
                f"left out: {day.left_out}" if day.left_out else _figure(check, "", day.value or 0),
            )
            for day in each.baseline_days
        ]
        yield table([("Baseline day", "Figure"), *days])
    yield from map(_failing, each.failing)
    for query in each.queries:
        yield (
            plain(f"-- {query.label} ({query.engine}). {query.note}".strip()) + f"\n{_lines(query.sql or '')}".rstrip()
        )


def _figure(check: Check, label: str, figure: float) -> str:
    if check.kind == "volume" and label == "Threshold":
        return f"±{figure:g}%"
    if check.unit == "percent":
        return f"{figure:g}%"
    return count(figure, "row") if check.unit == "rows" else number(figure)


def _failing(failing: Failing) -> str:
    heading = f"Failing {failing.name}: {number(failing.total)}"
    heading += f", of which {number(len(failing.rows))} shown" if 0 < len(failing.rows) < failing.total else ""
    lines = [f"{heading}. {failing.note}".strip()]
    if failing.rows:
        lines.append(table([[*map(_cell, row), ""] for row in (failing.columns, *failing.rows)]))
    if failing.file:
        more = "; raise --rows for more" if failing.exported < failing.total else ""
        lines.append(plain(f"Exported {number(failing.exported)} to {failing.file}{more}"))
    return "\n".join(lines)


def _cell(value: str | None) -> str:
    return "NULL" if value is None else value if len(value) <= WIDEST else f"{value[: WIDEST - 1]}…"


def _lines(code: str) -> str:
    return "\n".join(map(plain, code.split("\n")))
