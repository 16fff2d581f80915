"""Compares the two sides of a reconciliation key by key: what is missing, extra, repeated or of another amount."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.groups import hidden_parts, hides_amounts, shown_parts
from reportgen.checks.reconciliation import Sides
from reportgen.diagnose import buckets
from reportgen.diagnose.causes import session_of
from reportgen.measure.pairs import AMOUNT, Pairing, Side
from reportgen.model import Cause
from reportgen.sources.engine import Row
from reportgen.words import count, json_number, listed, number, percent, quoted

EXAMPLES = 3
KINDS = {
    "missing": ("is in the system of record and missing here", "are in the system of record and missing here"),
    "extra": ("is here and not in the system of record", "are here and not in the system of record"),
    "repeated": (
        "is on more rows here than in the system of record",
        "are on more rows here than in the system of record",
    ),
    "mismatched": ("has another amount", "have other amounts"),
}


class Difference(NamedTuple):
    kind: str
    key: tuple[str, ...]
    ours: Fraction | None  # None where that side lacks the key
    theirs: Fraction | None


class Differences:
    """`sql` defines `differences`, in the local DuckDB. A side in another engine is first narrowed to what differs."""

    def __init__(self, sides: Sides) -> None:
        self.sides, subject, both = sides, sides.subject, (sides.our_side, sides.their_side)
        self.pairing = Pairing.of(sides.day, *((side.probe, side.key) for side in both))
        self.hidden = hidden_parts(subject, *(side.key for side in both))
        self.hide_amounts = hides_amounts(subject, *both)
        self.session = session_of(subject)
        ours, theirs = map(self._by_key, both)
        if sides.remote:
            keys = max(side.probe.row_count(sides.day) for side in both)
            own, other, self.share = buckets.narrowed(ours, theirs, keys, self.session)
        else:
            own, other, self.share = ours.rows.statement(ours.sql), theirs.rows.statement(theirs.sql), Fraction(1)
        self.sql = f"""WITH ours AS ({own}),
theirs AS ({other}),
differences AS (
    SELECT CASE WHEN ours.row_key IS NULL THEN 'missing' WHEN theirs.row_key IS NULL THEN 'extra'
                WHEN ours.size > theirs.size AND ours.amount * theirs.size = theirs.amount * ours.size THEN 'repeated'
                ELSE 'mismatched' END AS difference,
           coalesce(ours.row_key, theirs.row_key) AS row_key, ours.amount AS ours, theirs.amount AS theirs,
           coalesce(ours.amount, 0) - coalesce(theirs.amount, 0) AS gap
    FROM ours FULL JOIN theirs ON ours.row_key = theirs.row_key
    WHERE ours.amount IS DISTINCT FROM theirs.amount)"""

    def causes(self) -> Iterator[Cause]:
        key, found = (
            listed(self.sides.our_side.key),
            self.session.query(f"""{self.sql}
            SELECT difference, count(*), sum(gap), sum(abs(gap)),
                   min({{'size': -abs(gap), 'text': row_key}}, {EXAMPLES})
            FROM differences GROUP BY 1 ORDER BY 4 DESC, 1"""),
        )
        for kind, keys, net, gross, largest in found:
            keys, net, gross = (
                round(Fraction(n) / self.share, 9 if self.share == 1 else 0) for n in (keys, net, gross)
            )
            text = f"{'About ' if self.share < 1 else ''}{count(keys, 'value')} of {key} {KINDS[kind][keys != 1]}"
            figures = {"keys": keys} if self.hide_amounts else {"keys": keys, "gap": net, "gross": gross}
            if not self.hide_amounts and (self.sides.our_side.sum or keys != gross):
                text += f", which makes our figure {number(abs(net))} {'lower' if net < 0 else 'higher'}"
                text += f" ({number(gross)} before errors cancel)" if gross != abs(net) else ""
            examples = () if all(self.hidden) else tuple(" / ".join(self._key(each["text"])) for each in largest)
            if examples:
                text += f"{'; the largest are' if keys > len(examples) else ':'} {listed(map(quoted, examples))}"
            if self.share < 1:
                text += f". Too many differ to fetch, so this is scaled up from {percent(self.share * 100)} of them"
                figures["sampled_percent"] = round(self.share * 100, 4)
            shown = {name: json_number(figure) or 0 for name, figure in figures.items()}
            yield Cause(kind=kind, text=f"{text}.", column=key, values=examples, figures=shown)

    def largest(self, most: int) -> tuple[int, list[Difference]]:
        """How many keys differ, and those with the largest gaps."""
        found = self.session.query(f"""{self.sql}
            SELECT difference, row_key, ours, theirs, count(*) OVER () FROM differences
            ORDER BY abs(gap) DESC, row_key LIMIT {max(most, 1)}""")
        return found[0][-1] if found else 0, [self._difference(row) for row in found[:most]]

    def _difference(self, row: Row) -> Difference:
        ours, theirs = (None if n is None else Fraction(n) for n in row[2:4])
        return Difference(row[0], self._key(row[1]), ours, theirs)

    def _key(self, text: str) -> tuple[str, ...]:
        return shown_parts(self.pairing.values(text, self.sides.subject.as_of.tzinfo), self.hidden)

    def _by_key(self, side: Side) -> buckets.Keyed:
        rows = side.probe.rows([self.sides.day], self.sides.cut)
        key, amount = self.pairing.text(rows, side.key), f"CAST({side.total(rows)} AS {AMOUNT})"
        return buckets.Keyed(
            rows, f"SELECT {key} AS row_key, {amount} AS amount, count(*) AS size FROM day_rows GROUP BY 1"
        )
