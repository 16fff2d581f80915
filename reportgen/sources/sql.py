"""The only places where a name or a value becomes SQL."""

import re
from collections.abc import Iterable


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def name_parts(dotted: str) -> list[str]:
    """`analytics.orders` as its two names. One that holds a dot is written in double quotes."""
    found = re.findall(r'\s*(?:"((?:[^"]|"")+)"\s*|([^.]+))', dotted)
    return [quoted.replace('""', '"') or bare.strip() for quoted, bare in found] or [dotted]


def literal(value: str | None) -> str:
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'"


def literals(values: Iterable[str | None]) -> str:
    return f"[{', '.join(map(literal, values))}]"


def count_where(condition: str) -> str:
    return f"coalesce(count_if({condition}), 0)"  # FILTER would copy every column once for each aggregate
