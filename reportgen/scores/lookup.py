"""Finds recorded cards, at any level, with their trends."""

import datetime as dt
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reportgen.config.project import Project
from reportgen.errors import UsageError
from reportgen.model import Outcome, Reliance
from reportgen.model.cards import Card, Measure
from reportgen.scores import blend, measures
from reportgen.state import scores
from reportgen.state.history import History
from reportgen.words import nearest, quoted

STEADY = 1  # percent, either way

Level = Literal["system", "schema", "table", "column"]


class NoScores(UsageError):
    """Nothing is recorded under that name, or at all."""


class Scope(NamedTuple):
    schema: str | None = None
    table: str | None = None
    column: str | None = None

    @property
    def level(self) -> Level:
        if self.table is not None:
            return "table" if self.column is None else "column"
        return "system" if self.schema is None else "schema"


@dataclass(frozen=True)
class Reading:
    """A card as it stood after one run."""

    scope: Scope
    card: Card
    reliance: Reliance
    at: dt.datetime
    period: tuple[dt.datetime, dt.datetime] | None  # of the data that was scored
    previous: float | None

    @property
    def trend_percentage(self) -> float | None:
        """Relative to the previous score, not in points."""
        score = self.card.score
        if score is None or self.previous is None:
            return None
        return round(100 * (score - self.previous) / self.previous, 2) if self.previous else 100.0 * bool(score)

    @property
    def trend(self) -> str | None:
        change = self.trend_percentage
        if change is None:
            return None
        return "improving" if change > STEADY else "degrading" if change < -STEADY else "stable"


@dataclass(frozen=True)
class Sheet:
    """One run's cards, and those of the run before."""

    project: Project
    run: scores.Run
    before: scores.Run
    _by_column: dict[int, dict[str, list[Measure]]] = field(default_factory=dict)  # by each record's identity

    def reading(self, scope: Scope) -> Reading:
        members, earlier = _members(self.run, scope), _members(self.before, scope)
        card, previous = self._card(members, scope), self._card(earlier, scope)
        if card is None:
            raise self.unknown(scope)
        if scope.table is not None:
            scope = Scope(members[0].domain, scope.table, card.name if scope.column is not None else None)
        at, days = members[0].at, [each.day for each in members if each.day]
        period = (self._start(min(days)), min(at, self._start(max(days) + dt.timedelta(1)))) if days else None
        reliance = Reliance.worst(Reliance(each.reliance) for each in members)
        return Reading(scope, card, reliance, at, period, previous.score if previous else None)

    def has(self, scope: Scope) -> bool:
        return self._card(_members(self.run, scope), scope) is not None

    def schemas(self) -> list[Reading]:
        return [self.reading(Scope(name)) for name in dict.fromkeys(each.domain for each in self.run.values())]

    def tables(self, scope: Scope) -> list[Reading]:
        return [self.reading(Scope(table=each.card.name)) for each in _members(self.run, scope)]

    def columns(self, table: str) -> list[Reading]:
        return [self.reading(Scope(None, table, name)) for name in self._column_names(table)]

    def _card(self, members: list[scores.Recorded], scope: Scope) -> Card | None:
        settings = self.project.config.quality_scoring
        if not members:
            return None
        if scope.table is None:
            return blend.rolled_up(scope.schema or "", [each.card for each in members], settings.thresholds)
        (recorded,) = members
        if scope.column is None:
            return recorded.card
        own = self._columns(recorded).get(_folded(scope.column))
        if not own:
            return None
        issues = sum(m.outcome == Outcome.STOP for m in own), sum(m.outcome == Outcome.WARN for m in own)
        found = [*own, *filter(measures.is_shared, recorded.measures)]
        return blend.card(own[0].column or "", scope.table, found, Reliance(recorded.reliance), issues, settings)

    def unknown(self, scope: Scope) -> NoScores:
        known: Iterable[str]
        if scope.table is not None and scope.table not in self.run:
            noun, name, known = "pipeline", scope.table, self.run
        elif scope.table is None:
            noun, name, known = "domain", scope.schema or "", {each.domain for each in self.run.values()}
        elif not _members(self.run, scope):
            return NoScores(
                f"{scope.table} is in the domain {quoted(self.run[scope.table].domain)}, not {quoted(scope.schema)}"
            )
        else:
            noun, name, known = "column", scope.column or "", self._column_names(scope.table)
        return NoScores(f"there is no score for the {noun} {quoted(name)}{nearest(name, known)}")

    def _columns(self, recorded: scores.Recorded) -> dict[str, list[Measure]]:
        if id(recorded) not in self._by_column:
            grouped = self._by_column[id(recorded)] = {}
            for measure in (*map(measures.filled, recorded.filled), *recorded.measures):
                if measure.column:
                    grouped.setdefault(_folded(measure.column), []).append(measure)
        return self._by_column[id(recorded)]

    def _column_names(self, table: str) -> list[str]:
        return [own[0].column or "" for own in self._columns(self.run[table]).values()]

    def _start(self, day: dt.date) -> dt.datetime:
        return dt.datetime.combine(day, dt.time(), self.project.zone)


def sheets(project: Project, scope: Scope, days: int = 1, until: dt.date = dt.date.max) -> list[Sheet]:
    """Of the `days` that end with the latest run, those runs that have a card for `scope`; oldest first."""
    if not project.config.quality_scoring.enabled:
        raise NoScores("scoring is off; set `enabled: true` under `quality_scoring`")
    with History(project.state) as history:
        last, newest = scores.latest(history, until if until == dt.date.max else until + dt.timedelta(1))
        if last is None:
            when = "yet" if until == dt.date.max else f"on or before {until}"
            raise NoScores(f"no scores are recorded {when}; `reportgen run` records them")
        first = last - dt.timedelta(min(days, last.toordinal()) - 1)
        runs = [scores.latest(history, first)[1], *scores.between(history, first, last, scope.table).values()]
    found = [Sheet(project, run, before) for before, run in itertools.pairwise(runs)]
    if found := [sheet for sheet in found if sheet.has(scope)]:
        return found
    raise Sheet(project, newest, {}).unknown(scope)


def _members(run: scores.Run, scope: Scope) -> list[scores.Recorded]:
    named = run.values() if scope.table is None else [run[scope.table]] if scope.table in run else []
    return [each for each in named if scope.schema in (None, each.domain)]


def _folded(column: str) -> str:
    return column.strip().casefold()
