"""What each kind of rule means. A rule is defined once, by its bad rows, for the count, the gate and `explain`."""

from collections.abc import Callable

from reportgen.checks.rules import references, values
from reportgen.checks.rules.base import Test
from reportgen.checks.rules.copies import Link, Unique
from reportgen.checks.rules.spread import Drift, Share
from reportgen.checks.subject import Period, Subject

_TESTS: dict[str, Callable[[str, Subject, Period], Test]] = {
    "present": values.Present,
    "one_of": values.OneOf,
    "in_table": references.InTable,
    "range": values.InRange,
    "matches": values.Matches,
    "max_age": values.Recent,
    "unique": Unique,
    "agrees_with": references.Agrees,
    "verified_by": references.Agrees,
    "max_share": Share,
    "drift": Drift,
    "sql": values.Predicate,
    "link": Link,
    "not_assessed": values.Untestable,
}


def test_of(name: str, subject: Subject, period: Period) -> Test:
    return _TESTS[subject.pipeline.rules[name].kind](name, subject, period)
