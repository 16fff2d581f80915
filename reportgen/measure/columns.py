"""A day's columns and their types, which its layouts give without a scan."""

from datetime import date

from reportgen.errors import CannotCheck
from reportgen.measure.probe import Probe


def types(probe: Probe, day: date) -> dict[str, str]:
    """By name, in the source's order. Empty for a day with no rows; a name that two columns share is left out."""
    found = {}
    if probe.row_count(day):
        rows = probe.rows([day])
        for name in probe.columns(day).values():
            try:
                kind = rows.column(name).type
            except CannotCheck:
                continue
            found[name] = "ENUM" if "ENUM(" in kind else kind  # which would spell out its values
    return found
