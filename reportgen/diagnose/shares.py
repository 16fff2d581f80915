"""Tests whether a part of a day's rows accounts for its change in volume, or only shared in it.

A part is named only if it holds most of the change, the rest is about as usual, and its share of the day has moved
by far more than chance and the baseline days' own scatter allow, given how many parts were tried.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

MOST_VALUES = 5
LEAST_EXPLAINED = 0.7
MOST_REST_CHANGE = 0.25
CHANCE = 1 / 2000  # of naming a part of one column that is no different from the rest
STARK = 3  # times; a part that has moved this much more than the rest is no day-to-day wobble
CHANCE_IF_STARK = 1 / 2
THRIFT = 1.5  # above 1, a value must do more than luck would to be added to a part

Totals = Mapping[str, float]


class Part(NamedTuple):
    values: tuple[str, ...]
    found: float
    usual: float
    rest_found: float
    rest_usual: float
    strength: float  # the likelihood-ratio statistic, less what searching for the part would give by chance

    @property
    def explained(self) -> float:
        """Its share of the whole change."""
        own = self.found - self.usual
        return own / (own + self.rest_found - self.rest_usual)


class Shares:
    """One column's totals by value, today and on the baseline days. `unit` is what one row weighs, or else 0."""

    def __init__(self, today: Totals, before: Sequence[Totals], usual: float, unit: float) -> None:
        self.today, self.before, self.usual, self.unit = today, before, usual, unit
        self.total, self.sizes = sum(today.values()), [sum(day.values()) for day in before]
        self.pooled: dict[str, float] = {}
        for day in before:
            for value, amount in day.items():
                self.pooled[value] = self.pooled.get(value, 0) + amount
        self.pool = sum(self.sizes)

    def best_values(self) -> Part | None:
        sign = 1 if self.total > self.usual else -1

        def surprise(value: str) -> float:
            found, expected = self.today.get(value, 0), self.pooled.get(value, 0) * self.total / self.pool
            return sign * (found - expected) / math.sqrt(found + expected or 1)

        if not self._is_testable():
            return None
        values = sorted(sorted({*self.today, *self.pooled}), key=surprise, reverse=True)
        sizes = range(1, min(MOST_VALUES, len(values) - 1) + 1)
        return self._best((values[:size], math.comb(len(values), size)) for size in sizes)

    def best_run(self, ring: Sequence[str]) -> Part | None:
        """Among stretches of values that follow one another, such as hours."""
        twice = [*ring, *ring]
        runs = [twice[start : start + size] for size in range(1, len(ring)) for start in range(len(ring))]
        return self._best((run, len(runs)) for run in runs) if self._is_testable() else None

    def _is_testable(self) -> bool:
        amounts = (amount for day in (self.today, *self.before) for amount in day.values())
        return min(self.total, self.usual, *self.sizes) > 0 and self.total != self.usual and min(amounts) >= 0

    def _best(self, candidates: Iterator[tuple[Sequence[str], int]]) -> Part | None:
        """Each candidate comes with the number of others like it that could have been chosen."""
        scatter, freedom = self._scatter()
        parts = [(self._part(values, 2 * THRIFT * math.log(tried) * scatter), tried) for values, tried in candidates]
        moved = [each for each in parts if self._moved_with_the_change(each[0])]
        if not moved:
            return None
        part, tried = max(moved, key=lambda each: round(each[0].strength, 6))
        statistic = self._part(part.values, 0).strength
        scatter = max(scatter, self._scatter_of(part.values))
        # Scatter that is estimated from few figures may be far too low: this is Student's t on the chi-squared scale.
        surprise = (freedom + 1) * math.log1p(max(statistic, 0) / scatter / freedom)
        low, high = sorted((part.found * part.rest_usual, part.rest_found * part.usual))
        stark = high >= STARK * low and statistic > 2 * math.log(tried / CHANCE) * self.unit
        chance = CHANCE_IF_STARK if stark else CHANCE
        return part if surprise > 2 * math.log(tried / chance) and self._accounts(part) else None

    def _moved_with_the_change(self, part: Part) -> bool:
        return (part.found / self.total - part.usual / self.usual) * (self.total - self.usual) > 0

    def _accounts(self, part: Part) -> bool:
        if part.rest_usual <= 0 or part.explained < LEAST_EXPLAINED:
            return False
        room = min(MOST_REST_CHANGE, abs(self.total / self.usual - 1) / 2) if part.explained < 1 else MOST_REST_CHANGE
        room += 2 * math.sqrt(self.unit / part.rest_usual) if part.rest_usual < part.usual else 0
        # Values that change every day, such as a batch number, leave no rest that could be called usual.
        familiar = sum(n for value, n in self.today.items() if value in self.pooled and value not in part.values)
        return abs(part.rest_found / part.rest_usual - 1) <= room and familiar >= 0.8 * part.rest_found

    def _part(self, values: Sequence[str], allowance: float) -> Part:
        found, pooled = _held(self.today, values), _held(self.pooled, values)
        cells = (found, self.total - found, pooled, self.pool - pooled)
        margins = (self.total, self.pool, found + pooled, self.total + self.pool - found - pooled)
        statistic = 2 * (sum(map(_x_log_x, cells)) - sum(map(_x_log_x, margins)) + _x_log_x(self.total + self.pool))
        usual = pooled * self.usual / self.pool
        return Part(tuple(values), found, usual, self.total - found, self.usual - usual, statistic - allowance)

    def _scatter(self) -> tuple[float, int]:
        """How much the baseline days' mixes differ from one another, and the degrees of freedom of that."""
        seen = {value: amount / self.pool for value, amount in self.pooled.items() if amount}
        freedom = max(1, (len(seen) - 1) * (len(self.before) - 1))
        squares = sum(
            (day.get(value, 0) - share * size) ** 2 / (share * size)
            for day, size in zip(self.before, self.sizes, strict=True)
            for value, share in seen.items()
        )
        # Whole rows scatter at least as chance has it, which is knowledge worth a few more degrees.
        return max(squares / freedom, self.unit, self.usual * 1e-6), freedom + (6 if self.unit else 0)

    def _scatter_of(self, values: Collection[str]) -> float:
        share = _held(self.pooled, values) / self.pool
        if not 1e-9 < share < 1 - 1e-9:
            return 0
        days = zip(self.before, self.sizes, strict=True)
        squares = sum((_held(day, values) - share * size) ** 2 / (share * (1 - share) * size) for day, size in days)
        return squares / (len(self.before) - 1)


def _held(totals: Totals, values: Collection[str]) -> float:
    return sum(totals.get(value, 0) for value in values)


def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0
