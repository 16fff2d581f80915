"""Scores a day's report."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.config.scoring import Scoring
from reportgen.config.settings import Config
from reportgen.errors import StateError
from reportgen.model import Outcome, PipelineReport, Reliance, Report
from reportgen.model.cards import Card, Measure, ScoreAlert, Scores
from reportgen.scores import blend, measures
from reportgen.scores.alerts import alerts
from reportgen.state import scores
from reportgen.state.history import History
from reportgen.state.past import DayRecord
from reportgen.words import count, listed


class Scored(NamedTuple):
    report: Report  # with its `scores` and `alerts`
    results: dict[str, Mapping[str, object]]  # these two are as `History.record` takes them
    keep_from: dict[str, date]


def score(report: Report, config: Config, days: Mapping[str, Sequence[DayRecord]], history: History) -> Scored:
    """`days` is what the run recorded of each pipeline. History is read for the previous scores, and not written."""
    settings = config.quality_scoring
    try:
        previous_date, before = scores.latest(history, report.date)
    except StateError as error:
        previous_date, before = None, {}
        report = replace(report, faults=(*report.faults, f"the previous scores are not known: {error}"))
    run: scores.Run = {}
    raised: list[ScoreAlert] = []
    for entry in report.pipelines:
        rows = next((record.rows for record in reversed(days[entry.name]) if record.day == entry.data_as_of), None)
        found = measures.measures(entry, config.pipelines[entry.name], rows, report.as_of, settings.freshness)
        stops = sum(check.outcome == Outcome.STOP for check in entry.checks)
        warnings = 0 if entry.status == "clean" else sum(check.outcome != Outcome.STOP for check in entry.problems)
        card = blend.card(entry.name, entry.name, found, entry.reliance, (stops, warnings), settings)
        run[entry.name] = _recorded(card, entry, found, report.as_of)
        last = before[entry.name].card.score if entry.name in before else None
        raised += alerts(card, entry.domain, last, settings.thresholds)
    tables = tuple(each.card for each in run.values())
    system = blend.rolled_up("", tables, settings.thresholds)
    cards = Scores(system=system, tables=tables, text=_told(system, tables, settings))
    first_kept = _first_kept(report, previous_date, settings)
    return Scored(replace(report, scores=cards, alerts=tuple(raised)), {scores.KIND: run}, {scores.KIND: first_kept})


def _recorded(card: Card, entry: PipelineReport, found: Sequence[Measure], at: datetime) -> scores.Recorded:
    filled, others = [], []
    for measure in found:
        if measure.column and measure == measures.filled(measure.column):
            filled.append(measure.column)
        elif measure.column or measures.is_shared(measure):
            others.append(measure)
    return scores.Recorded(
        card=card,
        domain=entry.domain,
        reliance=entry.reliance,
        at=at,
        day=entry.data_as_of,
        filled=tuple(filled),
        measures=tuple(others),
    )


def _first_kept(report: Report, previous: date | None, settings: Scoring) -> date:
    """The previous scores always stay, for trends and for a rerun's alerts."""
    today = min(report.date, datetime.now(report.as_of.tzinfo).date())  # a mistyped year must not empty the history
    days = settings.history_retention_days if settings.store_history else 1
    return min(today - timedelta(days - 1), previous or today)


def _told(system: Card, tables: Sequence[Card], settings: Scoring) -> str:
    if system.score is None:
        return "There is no blended score, since nothing that it weighs could be assessed."
    text = f"Blended score {blend.shown(system.score, settings.thresholds)}, rated {system.status}"
    by_score = blend.status(system.score, Reliance.RELIABLE, settings.thresholds)
    text += ". " if by_score == system.status else ", since a score never outranks the worst verdict. "
    text += f"Weakest measure: {blend.weakest_in_words(system.weakest, with_table=len(tables) > 1)}. "
    text += f"Weight assessed: {blend.shown(system.assessed_weight)}"
    absent = [dimension for dimension, part in system.components.items() if part is None]
    text += f" (not {listed(absent, joiner='or')})." if absent else "."
    unscored = sum(card.score is None for card in tables)
    return f"{text} {count(unscored, 'pipeline has', 'pipelines have')} no score." if unscored else text
