"""Reconciliation: the day boundary, and the rows that differ. Groups are compared by the check itself."""

from collections.abc import Iterator

from reportgen.checks.reconciliation import Sides
from reportgen.checks.subject import Period, Subject
from reportgen.diagnose import boundary
from reportgen.model import Cause, Check


def causes(subject: Subject, period: Period, check: Check) -> Iterator[Cause | str]:
    sides = Sides(subject, period)
    if found := boundary.cause(sides):
        yield found
    if sides.settings.key:
        from reportgen.diagnose.differences import Differences

        yield from Differences(sides).causes()
