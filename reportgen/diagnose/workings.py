"""The workings behind each kind of check: its baseline days, its SQL and the rows that fail it."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from reportgen.checks import groups, nulls
from reportgen.checks.baseline import Volumes
from reportgen.checks.coverage import DAYS
from reportgen.checks.reconciliation import Sides
from reportgen.checks.subject import HIDDEN, Period, Subject
from reportgen.diagnose import repeats
from reportgen.diagnose.differences import Differences
from reportgen.diagnose.explanation import BaselineDay, Explained, Failing, Query
from reportgen.diagnose.pasting import Paster
from reportgen.errors import CannotCheck
from reportgen.measure.columns import types
from reportgen.measure.pairs import Side
from reportgen.model import Check, Outcome
from reportgen.schedule import DAY
from reportgen.sources.layout import fold
from reportgen.sources.rows import Rows
from reportgen.sources.sql import identifier, literal
from reportgen.words import json_number, number, percent, rounded

Piece = BaselineDay | Query | Failing


class Workings:
    """`most` is how many failing rows to fetch; with None they are not even counted."""

    def __init__(self, subject: Subject, period: Period, check: Check, paster: Paster, most: int | None) -> None:
        self.subject, self.probe, self.period, self.day = subject, subject.probe, period, period.day
        self.check, self.paster, self.most = check, paster, most

    def explained(self) -> Explained:
        by_kind: dict[str, Callable[[], Iterator[Piece]]] = {
            "freshness": self._arrivals,
            "coverage": self._arrivals,
            "volume": self._volume,
        }
        if self.probe.row_count(self.day):
            by_kind |= {
                "uniqueness": self._uniqueness,
                "nulls": self._nulls,
                "reconciliation": self._reconciliation,
                "rules": self._rule,
            }
        pieces: list[Piece] = []
        fault = None
        try:
            for piece in by_kind[self.check.kind]() if self.check.kind in by_kind else ():
                pieces.append(piece)  # one at a time, so that a later failure loses none
        except CannotCheck as error:
            if self.check.outcome != Outcome.ERROR:  # which has said so already
                fault = self.subject.failure(self.check.kind, self.day, error).summary.partition(": ")[2]
        return Explained(
            check=self.check,
            baseline_days=tuple(sorted((p for p in pieces if isinstance(p, BaselineDay)), key=lambda p: p.day)),
            queries=tuple(piece for piece in pieces if isinstance(piece, Query)),
            failing=tuple(piece for piece in pieces if isinstance(piece, Failing) and piece.total),
            fault=fault,
        )

    def _arrivals(self) -> Iterator[Piece]:
        settings, table = self.subject.pipeline.freshness, self.probe.table
        latest = [day] if table and (day := table.latest_before(self.day + DAY)) else [self.day]
        week = {self.day - DAY * back for back in range(DAYS + 1)} if self.check.kind == "coverage" else set()
        if days := self._held([*week, *latest]):
            rows, column = self.probe.rows(days), (settings and settings.column) or self.probe.hour_column
            figures = "count(*) AS row_count"
            if column and self.check.kind == "freshness" and not self.subject.is_sensitive(column):
                figures += f", CAST(max({rows.clock(column).sql}) AS VARCHAR) AS newest"
            yield self._query("The rows of each day" if week else "The latest day's rows", rows, _by_day(rows, figures))

    def _volume(self) -> Iterator[Piece]:
        volumes = Volumes(self.subject, self.period.cut)
        baseline = volumes.baseline(self.day)
        yield from (BaselineDay(day, json_number(figure)) for day, figure in baseline.used.items())
        yield from (BaselineDay(day, left_out=why) for day, why in baseline.left_out.items())
        if days := self._held([*baseline.used, self.day]):
            rows = self.probe.rows(days, self.period.cut)
            figure = f"sum({rows.number(volumes.column)}) AS total" if volumes.column else "count(*) AS row_count"
            yield self._query("The day, and the baseline days that the source holds", rows, _by_day(rows, figure))

    def _uniqueness(self) -> Iterator[Piece]:
        assert self.subject.pipeline.uniqueness
        key, rows = self.subject.pipeline.uniqueness.key, repeats.judged_rows(self.subject, self.period)
        incomplete = f"_day = {self.day.toordinal()} AND ({' OR '.join(map(rows.missing, key))})"
        condition = f"{repeats.is_repeated(rows, key, self.day)}\n   OR ({incomplete})"
        order = ", ".join([*map(rows.value, key), "_day"])
        yield from self._bad_rows("The rows whose key is repeated or incomplete", rows, condition, order)

    def _nulls(self) -> Iterator[Piece]:
        column = self.check.column
        if column and self.check.baseline is not None:
            for day, rate in nulls.history(self.subject, self.day, column).items():
                why = None if rate is not None else "a warn or stop for this column"
                yield BaselineDay(day, None if rate is None else float(rounded(rate)), why)
        if column and fold(column) in self.probe.columns(self.day):
            rows = self.probe.rows([self.day], self.period.row_cut)
            yield from self._bad_rows(f"The rows that lack {column}", rows, rows.missing(column))

    def _rule(self) -> Iterator[Piece]:
        from reportgen.checks import rules

        name = self.check.rule and self.check.rule.name
        if name and (found := rules.bad_rows(self.subject, self.period, name)):
            rule = self.subject.pipeline.rules[name]
            quotes = any(map(self.subject.is_sensitive, [*rule.fields, *(rule.grain.key if rule.grain else ())]))
            for piece in self._bad_rows("The rows that break the rule", *found):
                # A rule's test may quote the values that it found.
                withheld = quotes and isinstance(piece, Query)
                yield replace(piece, sql=None, note="It could show sensitive values.") if withheld else piece

    def _reconciliation(self) -> Iterator[Piece]:
        sides = Sides(self.subject, self.period)
        limits, both = sides.settings, (sides.our_side, sides.their_side)
        yield self._total("Our figure", sides, sides.our_side)
        if not sides.ledger.row_count(sides.day):
            return
        yield self._total("The system of record's figure", sides, sides.their_side)
        if limits.by and self.most is not None:
            off = groups.compare(self.subject, *both, sides.day, sides.cut, limits.tolerance).off
            hide = groups.hides_amounts(self.subject, *both)
            found = tuple((*group.values, *_amounts(group.ours, group.theirs, hide)) for group in off[: self.most])
            yield Failing(name="groups", total=len(off), columns=(*limits.by, "ours", "theirs", "gap"), rows=found)
        if limits.key and (self.most is not None or not sides.remote):
            yield from self._keys(Differences(sides))

    def _keys(self, differences: Differences) -> Iterator[Piece]:
        hide = differences.hide_amounts
        if not differences.sides.remote:
            key = literal(HIDDEN) if any(differences.hidden) else "replace(row_key, chr(31), ' / ')"
            select = f"SELECT difference, {key} AS row_key{'' if hide else ', ours, theirs, gap'}"
            sql = f"{differences.sql}\n{select} FROM differences ORDER BY abs(gap) DESC"
            yield self.paster.query("The keys that differ", sql)
        if self.most is not None:
            total, found = differences.largest(self.most)
            share = percent(differences.share * 100)
            yield Failing(
                name="keys",
                total=total,
                columns=("difference", *differences.sides.our_side.key, "ours", "theirs", "gap"),
                rows=tuple((each.kind, *each.key, *_amounts(each.ours, each.theirs, hide)) for each in found),
                note=f"Too many differ to fetch: these are about {share} of them." if differences.share < 1 else "",
            )

    def _total(self, label: str, sides: Sides, side: Side) -> Query:
        rows = side.probe.rows([sides.day], sides.cut)
        hidden = groups.hidden_parts(self.subject, sides.our_side.by, sides.their_side.by)
        by = [(rows.value(name), name, hide) for name, hide in zip(side.by, hidden, strict=True)]
        names = "".join(f"{literal(HIDDEN) if hide else value} AS {identifier(name)}, " for value, name, hide in by)
        grouping = f" GROUP BY {', '.join(value for value, _, _ in by)} ORDER BY 1" if by else ""
        sql = f"SELECT {names}{side.total(rows)} AS total FROM day_rows{grouping}"
        return self._query(label, rows, sql)

    def _bad_rows(self, label: str, rows: Rows, condition: str, order: str = "") -> Iterator[Piece]:
        columns, chosen = list(types(self.probe, self.day)), f"FROM day_rows\nWHERE {condition}"
        # Counted first, while the relation has no more columns than the test needs.
        total = 0 if self.most is None else rows.query(f"SELECT count(*) {chosen}")[0][0]
        selected = ", ".join(f"{self._shown(rows, name)} AS {identifier(name)}" for name in columns)
        sql = f"SELECT {selected}\n{chosen}" + (f"\nORDER BY {order}" if order else "")
        yield self._query(label, rows, sql)
        found = rows.query(f"{sql} LIMIT {self.most}") if total and self.most else []
        texts = tuple(tuple(None if value is None else str(value) for value in row) for row in found)
        yield Failing(name="rows", total=total, columns=tuple(columns), rows=texts)

    def _shown(self, rows: Rows, name: str) -> str:
        if self.subject.is_sensitive(name):
            return literal(HIDDEN)
        return rows.value(name) if rows.column(name).is_text else f"CAST({rows.value(name)} AS VARCHAR)"

    def _held(self, days: Sequence[date]) -> list[date]:
        return sorted(day for day in set(days) if self.probe.row_count(day))

    def _query(self, label: str, rows: Rows, sql: str) -> Query:
        return self.paster.query(label, rows.statement(sql), rows.engine)


def _by_day(rows: Rows, figures: str) -> str:
    dates = " ".join(f"WHEN {day.toordinal()} THEN DATE '{day}'" for day in rows.days)
    return f"SELECT CASE _day {dates} END AS day, {figures}\nFROM day_rows GROUP BY _day ORDER BY _day"


def _amounts(ours: Fraction | None, theirs: Fraction | None, hide: bool) -> tuple[str | None, ...]:
    amounts = (ours, theirs, (ours or Fraction()) - (theirs or 0))
    return tuple(None if n is None else HIDDEN if hide else _plain(n) for n in amounts)


def _plain(amount: Fraction) -> str:
    return number(Decimal(amount.numerator) / amount.denominator).replace(",", "")
