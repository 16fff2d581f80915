"""`validate` on the patterns and SQL of rules."""

import pytest

from support import ROOT

TOP = "pipelines:\n  orders:\n    source: SOURCE\n    rules:\n      it:\n        column: a\n"


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        (["matches: '[A-Z'"], "7: matches: is not a regular expression of RE2's (missing ]"),
        (["matches: '(?!x).*'"], "7: matches: is not a regular expression"),  # Python's `re` takes this
        (["sql: a >"], "7: sql: is not a SQL expression"),
        (["present: true", "where: a = 'x"], "8: where: is not a SQL expression"),
        (["matches: x", "action: standardise", "to: upper(a"], "9: to: is not a SQL expression"),
        (["in_table:", "  source:", "    path: b.csv", "    where: b IN"], "10: where: is not a SQL expression"),
    ],
)
def test_what_cannot_be_parsed_is_named_by_its_line(desk, lines, problem):
    desk.write("checks.yaml", TOP.replace("SOURCE", "a.csv") + "".join(f"        {line}\n" for line in lines))
    assert desk.call("validate") == 2
    assert f"checks.yaml:{problem}" in desk.err


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("a.csv", r"matches: '\p{Lu}+'"),
        ("a.csv", "sql: a <= {as_of} AND error('never run') -- a remark"),
        ("{connection: db, table: t}", "matches: '(?!x).*'"),
    ],
)
def test_what_its_engine_takes_is_valid(desk, source, line):
    desk.write("checks.yaml", f"connections: {{db: '${{DB}}'}}\n{TOP.replace('SOURCE', source)}        {line}\n")
    assert desk.call("validate") == 0, desk.err


def test_the_example_is_valid(desk):
    assert desk.call("validate", "-c", ROOT / "examples/rules/checks.yaml") == 0, desk.err
