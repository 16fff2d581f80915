"""Score cards as JSON, as flat records to export, and as terminal text."""

from collections.abc import Sequence

import msgspec

from reportgen.config.scoring import Scoring
from reportgen.model.cards import DIMENSIONS
from reportgen.render import spreadsheet, terminal
from reportgen.scores.blend import shown, weakest_in_words
from reportgen.scores.lookup import Reading, Scope, Sheet
from reportgen.words import count

Fields = dict[str, object]

CSV_COLUMNS = (
    *("table_name", "schema_name", "overall_score"),
    *(f"{dimension}_score" for dimension in DIMENSIONS),
    *("status", "total_issues", "critical_issues", "warnings", "calculated_at", "period_start", "period_end"),
)


def card(sheet: Sheet, scope: Scope) -> Fields:
    """With the cards one level down, and for the system its tables too."""
    parts = {name: [_fields(each) for each in readings] for name, readings in _below(sheet, scope).items()}
    return {"schema": "reportgen.score.v1", **_fields(sheet.reading(scope)), **parts}


def history(sheets: Sequence[Sheet], scope: Scope) -> Fields:
    return {"schema": "reportgen.score-history.v1", "scores": [_fields(sheet.reading(scope)) for sheet in sheets]}


def records(sheets: Sequence[Sheet], scope: Scope) -> list[Fields]:
    """One for each table and run, or for the one column."""
    readings = (r for s in sheets for r in (s.tables(scope) if scope.column is None else [s.reading(scope)]))
    return [_record(reading) for reading in readings]


def as_csv(found: Sequence[Fields]) -> str:
    names = [*CSV_COLUMNS, *(["column_name"] if "column_name" in found[0] else [])]
    return spreadsheet.as_csv([names, *([record[name] for name in names] for record in found)])


def card_text(sheet: Sheet, scope: Scope) -> str:
    reading, settings = sheet.reading(scope), sheet.project.config.quality_scoring
    card = reading.card
    trend = f"{reading.trend} ({reading.trend_percentage:+.1f}%)" if reading.trend else "nothing to compare with"
    facts = [
        ("Verdict", reading.reliance.label),
        ("Score", f"{shown(card.score, settings.thresholds)}, {card.status}"),
        ("Weakest measure", weakest_in_words(card.weakest, with_table=scope.table is None)),
        ("Weight assessed", shown(card.assessed_weight)),
        ("Trend", trend),
        ("Issues", f"{card.critical_issues:,} critical, {count(card.warnings, 'warning')}"),
    ]
    parts = [
        (name.capitalize(), f"{getattr(settings.weights, name):g}", shown(card.components[name])) for name in DIMENSIONS
    ]
    blocks = [
        terminal.plain(f"{_name(reading.scope)}, as of {reading.at:%H:%M on %Y-%m-%d}"),
        terminal.table(facts),
        terminal.table([("Dimension", "Weight", "Score"), *parts]),
    ]
    below = _below(sheet, scope)
    if len(below.get("schemas", ())) == len(below.get("tables", ())):
        below.pop("schemas", None)  # each would only repeat its one pipeline
    for name, readings in below.items():
        heading = {"schemas": "Domain", "tables": "Pipeline", "columns": "Column"}[name]
        worst_first = sorted(readings, key=lambda each: (-each.card.status.rank, each.card.score or 0))
        blocks += [_table(heading, [(each.card.name, each) for each in worst_first], settings)] if readings else []
    return "\n\n".join(blocks)


def history_text(sheets: Sequence[Sheet], scope: Scope) -> str:
    readings = [sheet.reading(scope) for sheet in sheets]
    rows = [(str(reading.at.date()), reading) for reading in readings]
    settings = sheets[0].project.config.quality_scoring
    return f"{terminal.plain(_name(readings[-1].scope))}\n\n{_table('Date', rows, settings)}"


def _below(sheet: Sheet, scope: Scope) -> dict[str, list[Reading]]:
    if scope.table is not None:
        return {"columns": sheet.columns(scope.table)} if scope.column is None else {}
    return ({"schemas": sheet.schemas()} if scope.schema is None else {}) | {"tables": sheet.tables(scope)}


def _name(scope: Scope) -> str:
    if scope.table is None:
        return "All pipelines" if scope.schema is None else f"The domain {scope.schema}"
    return scope.table if scope.column is None else f"The column {scope.column} of {scope.table}"


def _table(heading: str, rows: Sequence[tuple[str, Reading]], settings: Scoring) -> str:
    lines = [(heading, "Status", "Score", "Assessed", "Trend", "Weakest measure")]
    for name, reading in rows:
        card = reading.card
        weakest = weakest_in_words(card.weakest, with_table=reading.scope.table is None)
        score = shown(card.score, settings.thresholds)
        lines.append((name, card.status, score, shown(card.assessed_weight), reading.trend or "", weakest))
    return terminal.table(lines)


def _fields(reading: Reading) -> Fields:
    card, scope, (start, end) = reading.card, reading.scope, reading.period or (None, None)
    return {
        "level": scope.level,
        "table_name": scope.table,
        "schema_name": scope.schema,
        **({} if scope.column is None else {"column_name": scope.column}),
        "overall_score": card.score,
        "status": card.status,
        "reliance": reading.reliance,
        "weakest": msgspec.to_builtins(card.weakest),
        "assessed_weight": card.assessed_weight,
        "trend": reading.trend,
        "trend_percentage": reading.trend_percentage,
        "components": card.components,
        "issues": {"total": card.issues, "critical": card.critical_issues, "warnings": card.warnings},
        "calculated_at": reading.at.isoformat(),
        "period_start": start and start.isoformat(),
        "period_end": end and end.isoformat(),
    }


def _record(reading: Reading) -> Fields:
    card, nested = reading.card, ("level", "components", "issues")
    flat = {name: value for name, value in _fields(reading).items() if name not in nested}
    flat |= {f"{dimension}_score": score for dimension, score in card.components.items()}
    flat |= {"total_issues": card.issues, "critical_issues": card.critical_issues, "warnings": card.warnings}
    return {name: flat[name] for name in CSV_COLUMNS} | flat
