"""Rules on duplicates: exact copies of a value, and records that are likely to be of one entity."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import msgspec

from reportgen.checks.rules.base import PARTS, Marks, Tally, Test, among, concatenated, filled, is_local, joined, text
from reportgen.config import rules
from reportgen.errors import CannotCheck
from reportgen.model import Fact
from reportgen.sources.engine import Row, Session
from reportgen.sources.rows import Rows
from reportgen.sources.sql import count_where, literal
from reportgen.words import count, listed, number

MOST_PAIRS = 200_000  # at or above the review band
MOST_FETCHED = 2_000_000  # records of a table on a server
NEAR = 0.85  # the Jaro-Winkler similarity below which two values are simply different


class Unique(Test):
    """Every row that shares a value is marked, and all but one of them count against the score."""

    @property
    def words(self) -> str:
        return f"must not be repeated among {self.grain}; each extra copy counts"

    def define(self, rows: Rows) -> Marks:
        value, covered = self._value(rows), filled(rows, self.rule.column)
        repeated = f"""SELECT {value} FROM day_rows WHERE {self.applies(rows)} AND {covered}
            GROUP BY {value} HAVING {self.size(rows, "true")} > 1"""
        return Marks(covered, f"({covered} AND coalesce({value} IN ({repeated}), false))")

    def aggregates(self, rows: Rows) -> list[str]:
        value, covered = self._value(rows), self.marks(rows).covered
        copies = count_where(covered)
        if self.rule.grain:
            entity = self.entity(rows)
            copies = f"count(DISTINCT CASE WHEN {covered} THEN {concatenated([entity, value])} END)"
            copies += f" + {count_where(f'{covered} AND {entity} IS NULL')}"
        return [f"{copies} - count(DISTINCT CASE WHEN {covered} THEN {value} END)", self.size(rows, covered), "NULL"]

    def to_hold(self, rows: Rows, position: str) -> str:
        """The first in the file stays."""
        covered = self.marks(rows).covered
        holder = f"coalesce({self.entity(rows)}, '{PARTS}' || {position})" if self.rule.grain else position
        first = f"first_value({holder}) OVER (PARTITION BY {covered}, {self._value(rows)} ORDER BY {position})"
        return f"({covered} AND {holder} <> {first})"

    def reason(self, entity: str | None) -> str:
        return f"it is repeated among {self.grain}"

    def _value(self, rows: Rows) -> str:
        return rows.value(self.column) if len(self.rule.column) == 1 else joined(rows, self.rule.column)


class Linked(NamedTuple):
    pairs: list[tuple[str, str, float]]  # at or above the review band, best first
    crowded: int  # records in a block that is too large to compare
    compared: int  # records in at least one block that is not
    best_below: float | None


class Link(Test):
    """Pairs from `match_from` count as duplicates, and those in the review band are only shown. Nothing is merged."""

    shares_scan = False
    uncovered = "no record has a `block_by` value in a block small enough to compare"

    @property
    def settings(self) -> rules.Link:
        assert self.rule.link
        return self.rule.link

    @property
    def _session(self) -> Session:
        return self.table.reader.session

    @property
    def words(self) -> str:
        weights = listed(f"{name} {weight:g}" for name, weight in self.settings.weights.items())
        link = self.settings
        return (
            f"must score under {link.match_from:g} against any other by {weights}; reviewed from {link.review_from:g}"
        )

    def define(self, rows: Rows) -> Marks:
        entity = self.entity(rows)
        return Marks(f"({entity} IS NOT NULL)", among(rows, entity, self._partners))

    def to_hold(self, rows: Rows, position: str) -> str:
        """Of each group of duplicates, the one whose key sorts first stays."""
        return f"({self.applies(rows)} AND {among(rows, self.entity(rows), self._extra)})"

    def reason(self, entity: str | None) -> str:
        other, score = self._partners[entity or ""]
        band = "a likely duplicate" if score >= self.settings.match_from else "in the review band"
        return f"it scores {score:.3f} against {self._shown(other)}, {band}; nothing is merged"

    def tally(self) -> Tally:
        found, match_from = self.linked, self.settings.match_from
        matches = [pair for pair in found.pairs if pair[2] >= match_from]
        review = found.pairs[len(matches) :]
        facts = [
            Fact(label, listed((f"{self._shown(a)} with {self._shown(b)} ({score:.3f})" for a, b, score in pairs), 5))
            for label, pairs in (("Likely duplicates", matches), ("For review", review))
            if pairs
        ]
        if found.best_below is not None:
            facts.append(Fact("Best pair under the band", f"{found.best_below:.3f}"))
        doubts = [f"{count(len(review), 'pair is', 'pairs are')} in the review band"] if review else []
        if found.crowded:
            blocks = f"in blocks of over {number(self.settings.max_block)}, which are not compared"
            doubts.append(f"{count(found.crowded, 'record is', 'records are')} {blocks}")
        return Tally(len(self._extra), found.compared, facts=tuple(facts), doubt="; ".join(doubts))

    @cached_property
    def linked(self) -> Linked:
        link, session = self.settings, self._session
        names = list(dict.fromkeys([*link.weights, *link.block_by]))
        field = {name: f"f{index}" for index, name in enumerate(names)}
        blocks = " UNION ALL ".join(
            f"SELECT {index} AS kind, {field[name]} AS block, * FROM records WHERE {field[name]} IS NOT NULL"
            for index, name in enumerate(link.block_by)
        )
        score = " + ".join(
            f"{weight!r} * {_likeness(field[name], name in link.similar)}" for name, weight in link.weights.items()
        )
        found = session.query(f"""
            WITH records AS MATERIALIZED ({self._records(field)}),
            blocked AS MATERIALIZED (
                SELECT *, count(*) OVER (PARTITION BY kind, block) <= {link.max_block} AS small FROM ({blocks})),
            pairs AS MATERIALIZED (
                SELECT one.entity AS one, two.entity AS two, max(round({score}, 9)) AS score
                FROM (FROM blocked WHERE small) AS one JOIN (FROM blocked WHERE small) AS two USING (kind, block)
                WHERE one.entity < two.entity GROUP BY ALL)
            SELECT (SELECT list((one, two, score)) FROM (FROM pairs WHERE score >= {link.review_from!r}
                                                        LIMIT {MOST_PAIRS + 1})),
                   count(DISTINCT entity) FILTER (NOT small), count(DISTINCT entity) FILTER (small),
                   (SELECT max(score) FROM pairs WHERE score < {link.review_from!r})
            FROM blocked""")
        pairs, crowded, compared, best_below = found[0]
        if len(pairs or ()) > MOST_PAIRS:
            raise CannotCheck(f"over {MOST_PAIRS:,} pairs reach `review_from`; raise it, or weigh rarer columns")
        return Linked(sorted(pairs or (), key=lambda pair: (-pair[2], pair)), crowded, compared, best_below)

    def _records(self, field: dict[str, str]) -> str:
        """Each entity's distinct values, without regard to case or outer spaces, where the local engine reads them."""
        rows = self.rows()
        values = ", ".join(
            f"CASE WHEN {filled(rows, [name])} THEN lower(trim({text(rows.value(name))})) END AS {alias}"
            for name, alias in field.items()
        )
        entity = self.entity(rows)
        sql = f"SELECT DISTINCT {entity} AS entity, {values} FROM day_rows WHERE {entity} IS NOT NULL"
        sql += f" AND {self.applies(rows)}"
        if is_local(rows):
            return f"WITH day_rows AS {rows.sql} {sql}"
        return self._copied(rows.query(f"{sql} LIMIT {MOST_FETCHED + 1}"), ["entity", *field.values()])

    def _copied(self, records: list[Row], names: list[str]) -> str:
        if len(records) > MOST_FETCHED:
            raise CannotCheck(f"it would have to fetch over {MOST_FETCHED:,} records from the server")
        path = self._session.scratch_file(".jsonl")
        path.write_bytes(msgspec.json.Encoder().encode_lines([dict(zip(names, row, strict=True)) for row in records]))
        columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
        return f"FROM read_json({literal(str(path))}, columns = {{{columns}}}, format = 'newline_delimited')"

    @cached_property
    def _partners(self) -> dict[str, tuple[str, float]]:
        """Each record's best match."""
        worst_first = reversed(self.linked.pairs)
        return {own: (other, score) for one, two, score in worst_first for own, other in ((one, two), (two, one))}

    @cached_property
    def _extra(self) -> set[str]:
        """All but one of each group that matches join."""
        neighbours = defaultdict(list)
        for one, two, score in self.linked.pairs:
            if score >= self.settings.match_from:
                neighbours[one].append(two)
                neighbours[two].append(one)
        extra: set[str] = set()
        for first in sorted(neighbours):
            waiting = [] if first in extra else [first]
            while waiting:
                reached = set(neighbours[waiting.pop()]) - extra - {first}
                extra |= reached
                waiting += reached
        return extra

    def _shown(self, entity: str) -> str:
        assert self.rule.grain
        parts = zip(self.rule.grain.key, entity.split(PARTS), strict=False)
        return " ".join(self.subject.shown(column, value) for column, value in parts)


def _likeness(field: str, similar: bool) -> str:
    """From 0 to 1. A missing value is like nothing."""
    if similar:
        return f"coalesce(jaro_winkler_similarity(one.{field}, two.{field}, {NEAR}), 0)"
    return f"coalesce(CAST(one.{field} = two.{field} AS DOUBLE), 0)"
