"""Whether a new column is an old one under another name, going by the names and a sample of each one's values."""

import bisect
import difflib
import re
from collections import Counter
from collections.abc import Sequence

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Profile:
    def __init__(self, name: str, sample: Sequence[str]) -> None:
        self.letters = re.sub(r"[\W_]", "", name.casefold())
        self.values, self.forms = Counter(sample), Counter(re.sub(r"[0-9]+", "9", value) for value in sample)
        self.numbers = sorted(map(float, sample)) if all(map(_NUMBER.fullmatch, sample)) else []
        self.varied = len(self.values) * 2 > len(sample) > 20
        self.serial = len(self.values) == len(sample) and all(map(str.isdecimal, sample))

    def share_up_to(self, number: float) -> float:
        return bisect.bisect(self.numbers, number) / len(self.numbers)


def likeness(old: Profile, new: Profile, same_place: bool) -> tuple[float, str]:
    """How alike two columns are, and why they are taken for one; no reason, if they are not."""
    one, other = sorted((old.letters, new.letters), key=len)
    spelling = difflib.SequenceMatcher(None, one, other).ratio()
    seen, numeric = bool(old.values and new.values), bool(old.numbers and new.numbers)
    # Small numbers recur in unrelated columns, so for them the frequencies must agree too.
    values = (_overlap if numeric else _recurring)(old.values, new.values) if seen else 0
    forms = _overlap(old.forms, new.forms)
    score = 2 * (one == other) + spelling + values + forms / 2 + same_place / 2
    if one == other:
        return score, "the names differ only in punctuation"
    if values >= (0.75 if numeric else 0.6) and (len(old.values) > 2 or same_place):
        return score, "it holds much the same values"
    if (spelling >= 0.8 or (len(one) > 2 and one in other)) and (forms >= 0.5 or numeric or not seen):
        return score, "the names are alike" + (", and so is the form of the values" if seen else "")
    # Values that rarely recur, such as amounts or references, can be alike only in form and size.
    if same_place and old.varied and new.varied and forms >= 0.8 and (not numeric or _same_sizes(old, new)):
        return score, "it stands in the same place, and its values are of the same kind"
    return score, ""


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    """The share that two samples' distributions have in common."""
    size, other_size = one.total(), other.total()
    return sum(min(one[value] / size, other[value] / other_size) for value in one.keys() & other.keys())


def _recurring(one: Counter[str], other: Counter[str]) -> float:
    """The share of each sample, at least, whose values the other has too."""
    shared = one.keys() & other.keys()
    return min(sum(sample[value] for value in shared) / sample.total() for sample in (one, other))


def _same_sizes(old: Profile, new: Profile) -> bool:
    """Serial numbers move on from day to day. Other numbers must be spread alike."""
    gaps = (abs(old.share_up_to(number) - new.share_up_to(number)) for number in old.numbers + new.numbers)
    return (old.serial and new.serial) or all(gap < 0.2 for gap in gaps)
