"""Whether a new column is an old one under another name, going by the names and a sample of each one's values."""

import bisect
import difflib
import re
from collections import Counter
from collections.abc import Sequence

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def likeness(old: str, new: str, were: list[str], are: list[str], same_place: bool) -> tuple[float, str]:
    """How alike two columns are, and why they are taken for one; no reason, if they are not."""
    one, other = sorted((re.sub(r"[\W_]", "", name.casefold()) for name in (old, new)), key=len)
    spelling, seen = difflib.SequenceMatcher(None, one, other).ratio(), bool(were and are)
    numeric = seen and all(map(_NUMBER.fullmatch, [*were, *are]))
    # Small numbers recur in unrelated columns, so for them the frequencies must agree too.
    values = _overlap(were, are) if numeric or not seen else min(_found_in(were, are), _found_in(are, were))
    forms = _overlap(*([re.sub(r"[0-9]+", "9", value) for value in sample] for sample in (were, are)))
    score = 2 * (one == other) + spelling + values + forms / 2 + same_place / 2
    if one == other:
        return score, "the names differ only in punctuation"
    if values >= (0.75 if numeric else 0.6) and (len(set(were)) > 2 or same_place):
        return score, "it holds much the same values"
    if (spelling >= 0.8 or (len(one) > 2 and one in other)) and (forms >= 0.5 or numeric or not seen):
        return score, "the names are alike" + (", and so is the form of the values" if seen else "")
    # Values that rarely recur, such as amounts or references, can be alike only in form and size.
    varied = all(len(set(sample)) * 2 > len(sample) > 20 for sample in (were, are))
    if same_place and varied and forms >= 0.8 and (not numeric or _same_sizes(were, are)):
        return score, "it stands in the same place, and its values are of the same kind"
    return score, ""


def _overlap(one: Sequence[str], other: Sequence[str]) -> float:
    """The share that two samples' distributions have in common."""
    counts = Counter(other)
    return sum(min(n / len(one), counts[value] / len(other)) for value, n in Counter(one).items()) if other else 0


def _found_in(one: Sequence[str], other: Sequence[str]) -> float:
    return sum(map(set(other).__contains__, one)) / len(one)


def _same_sizes(were: Sequence[str], are: Sequence[str]) -> bool:
    """Serial numbers move on from day to day. Other numbers must be spread alike."""
    if all(len(set(sample)) == len(sample) and all(map(str.isdecimal, sample)) for sample in (were, are)):
        return True
    one, other = sorted(map(float, were)), sorted(map(float, are))
    return all(abs(bisect.bisect(one, x) / len(one) - bisect.bisect(other, x) / len(other)) < 0.2 for x in one + other)
