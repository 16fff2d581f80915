"""Backtests a volume check: how often it speaks up as things are, and how often it would with rows lost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction

from reportgen.checks import volume
from reportgen.checks.baseline import Volumes
from reportgen.jobs.backtest import Replay
from reportgen.jobs.subjects import Sources

NOISE = 0.01  # of the days: a difference in alarms that decides nothing


@dataclass
class Trial:
    days: int = 0
    learned: int = 0  # days that had a learned band
    alarms: list[date] = field(default_factory=list)
    caught: Counter[int] = field(default_factory=Counter)  # days, by the percentage lost

    def beats(self, other: "Trial") -> bool:
        more, noise = len(self.alarms) - len(other.alarms), max(1, NOISE * self.days)
        return more < -noise or (more <= noise and self.caught.total() > other.caught.total())


def trial(sources: Sources, replay: Replay, losses: Sequence[int]) -> Trial:
    """Each loss is tried on one day at a time, against the past as it really was."""
    found = Trial()
    for subject, assessed in replay.days(sources):
        day, volumes = subject.as_of.date(), Volumes(subject)
        for check in assessed.checks:
            if check.kind == volume.KIND and check.day == day and check.baseline is not None:
                found.days += 1
                found.alarms += [day] if check.outcome.is_problem else []
                for loss in losses:
                    left = volumes.held(day) * Fraction(100 - loss, 100)
                    weighed = volume.weigh(volumes, day, left if volumes.held(day) % 1 else round(left))
                    found.caught[loss] += weighed.outcome.is_problem
                    found.learned += loss == losses[0] and weighed.expected.learned_from > 0
    return found
