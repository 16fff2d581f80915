"""Reconciliation by group. A total can agree while its parts do not, so each group is held to the tolerance."""

from collections.abc import Sequence
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from reportgen.checks.subject import HIDDEN, Subject
from reportgen.config.checks import Reconciliation
from reportgen.errors import CannotCheck
from reportgen.measure.pairs import Pairing, Side
from reportgen.model import Cause, Outcome
from reportgen.words import count, json_number, listed, number, percent, quoted

MOST_GROUPS = 100_000
MOST_TOLD = 5


class Group(NamedTuple):
    values: tuple[str, ...]  # already hidden where they are sensitive
    ours: Fraction | None  # None where that side has no such group
    theirs: Fraction | None

    @property
    def difference(self) -> Fraction:
        return (self.ours or Fraction()) - (self.theirs or 0)

    @property
    def name(self) -> str:
        return " / ".join(
            value if value == HIDDEN else quoted(value, 40) if value else "(empty)" for value in self.values
        )


class Groups(NamedTuple):
    compared: int
    off: list[Group]  # beyond the tolerance, largest first
    gross: Fraction | None  # every group's gap without its sign, in percent of the ledger; None against zero

    def grade(self, limits: Reconciliation) -> Outcome:
        if not self.off:
            return Outcome.PASS
        too_large = self.gross is None or self.gross > max(limits.tolerance, limits.stop_at)
        return Outcome.STOP if too_large else Outcome.WARN


def compare(subject: Subject, ours: Side, theirs: Side, day: date, cut: int | None, tolerance: Fraction) -> Groups:
    pairing = Pairing.of(day, (ours.probe, ours.by), (theirs.probe, theirs.by))
    hidden = hidden_parts(subject, ours.by, theirs.by)
    keep = not any(hidden) and not hides_amounts(subject, ours, theirs)
    own, other = (_totals(side, pairing, day, cut, keep) for side in (ours, theirs))
    texts, off, gross = sorted(own.keys() | other.keys()), [], Fraction()
    for text in texts:
        gap = abs(own.get(text, Fraction()) - other.get(text, 0))
        gross += gap
        if gap * 100 > abs(other.get(text, Fraction())) * tolerance:
            values = shown_parts(pairing.values(text, subject.as_of.tzinfo), hidden)
            off.append(Group(values, own.get(text), other.get(text)))
    size = Fraction(sum(abs(total) for total in other.values()))
    off.sort(key=lambda group: -abs(group.difference))
    return Groups(len(texts), off, gross * 100 / size if size else None if gross else Fraction())


def hidden_parts(subject: Subject, ours: Sequence[str], theirs: Sequence[str]) -> list[bool]:
    """A pair of columns is sensitive under either side's name for it."""
    return [any(map(subject.is_sensitive, pair)) for pair in zip(ours, theirs, strict=True)]


def shown_parts(values: Sequence[str], hidden: Sequence[bool]) -> tuple[str, ...]:
    return tuple(HIDDEN if hide else value for value, hide in zip(values, hidden, strict=True))


def hides_amounts(subject: Subject, *sides: Side) -> bool:
    """The total of a few rows can be one row's value."""
    return any(side.sum and subject.is_sensitive(side.sum) for side in sides)


def cause(groups: Groups, by: Sequence[str], cancel: bool, hide_amounts: bool) -> Cause:
    told = groups.off[:MOST_TOLD]
    text = f"By {listed(by)}, {number(len(groups.off))} of {count(groups.compared, 'group')} "
    text += f"{'is' if len(groups.off) == 1 else 'are'} off: {'; '.join(_told(group, hide_amounts) for group in told)}"
    text += f"; and {len(groups.off) - len(told):,} more." if len(groups.off) > len(told) else "."
    over = sum(group.difference for group in groups.off if group.difference > 0)
    under = -sum(group.difference for group in groups.off if group.difference < 0)
    if cancel and over and under:
        amounts = "" if hide_amounts else f" ({number(over)} too much, {number(under)} too little)"
        text += f" These errors cancel in the total{amounts}."
    figures = {
        "groups": groups.compared,
        "off": len(groups.off),
        "only_ours": sum(group.theirs is None for group in groups.off),
        "only_theirs": sum(group.ours is None for group in groups.off),
    }
    amounts_shown = {} if hide_amounts else {"over": json_number(over) or 0, "under": json_number(under) or 0}
    values = tuple(" / ".join(group.values) for group in told)
    return Cause(kind="groups", text=text, column=", ".join(by), values=values, figures={**figures, **amounts_shown})


def _told(group: Group, hide_amounts: bool) -> str:
    ours, theirs = (HIDDEN if hide_amounts else number(figure or 0) for figure in (group.ours, group.theirs))
    if group.ours is None:
        return f"{group.name} is only in the system of record ({theirs})"
    if group.theirs is None:
        return f"{group.name} is not in the system of record ({ours} here)"
    size = f"{percent(abs(group.difference * 100 / group.theirs))} " if group.theirs else ""
    figures = "" if hide_amounts else f" ({ours} against {theirs})"
    return f"{group.name} is {size}{'above' if group.difference > 0 else 'below'}{figures}"


def _totals(side: Side, pairing: Pairing, day: date, cut: int | None, keep: bool) -> dict[str, Fraction]:
    """`keep` lets the groups' names and totals into the cache."""

    def take(days: list[date]) -> dict[date, list[list[str]]]:
        rows = side.probe.rows(days, cut)
        found = rows.query(f"""
            SELECT {pairing.text(rows, side.by)}, CAST({side.total(rows)} AS VARCHAR)
            FROM day_rows GROUP BY 1 LIMIT {MOST_GROUPS + 1}""")
        if len(found) > MOST_GROUPS:
            raise CannotCheck(f"`by` makes over {MOST_GROUPS:,} groups; use `key` to compare single rows")
        return {day: [list(row) for row in found]}

    if not side.probe.row_count(day):
        return {}
    name = f"totals of {side.sum} by {side.by} as {pairing} before {cut}"
    found = side.probe.by_day(name, [day], take) if keep else take([day])
    return {text: Fraction(total) for text, total in found[day]}
