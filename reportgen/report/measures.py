"""A pipeline's rules as figures in words, and how they differ between two runs."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from reportgen.model import Check, Conformity
from reportgen.words import count, number, rounded


class Move(NamedTuple):
    measure: str
    before: str
    after: str

    @property
    def moved(self) -> bool:
        return self.before != self.after


def score(rule: Conformity) -> str:
    """Never rounded up to 100%."""
    return f"{rounded(_ratio(rule), places=1)}%" if rule.of else ""


def blend(checks: Sequence[Check]) -> str:
    """The plain mean of the rules' ratios, never without the weakest of them."""
    rules = [check.rule for check in checks if check.rule and check.rule.of and check.rule.scored]
    if not rules:
        return ""
    mean, weakest = sum(map(_ratio, rules), Fraction()) / len(rules), min(rules, key=_ratio)
    beside = f"; the weakest is {weakest.name}, {score(weakest)}" if mean < 100 else ""
    return f"{rounded(mean, places=1)}% over {count(len(rules), 'ratio')}{beside}"


def of(checks: Sequence[Check]) -> dict[str, str]:
    found = {}
    for done in (check.backlog for check in checks if check.backlog):
        found["Rows included"], found["Rows quarantined"] = number(done.published), number(done.quarantined)
        found["Rows with an unresolved defect"] = number(done.unresolved)
    for check in checks:
        if rule := check.rule:
            figures = f"{score(rule)} ({rule.passed:,} of {rule.of:,})" if rule.of else ""
            found[f"Rule {rule.name}"] = figures or check.outcome.replace("_", " ")
    mean, _, weakest = blend(checks).partition("; the weakest is ")
    return found | {"Blend": mean, "Weakest": weakest}


def moves(before: Mapping[str, str], after: Mapping[str, str]) -> list[Move]:
    return [Move(name, before.get(name, ""), after.get(name, "")) for name in {**before, **after}]


def _ratio(rule: Conformity) -> Fraction:
    return Fraction(100 * (rule.passed or 0), rule.of or 1)
