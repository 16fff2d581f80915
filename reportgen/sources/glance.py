"""Guesses a file's spellings from its first rows. The pass that counts it then proves or refutes each, on every row.

Most files have only plain numbers and ISO dates, and are spared a survey. A refuted guess is never used.
"""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.sources.layout import WRITTEN, Column, Part
from reportgen.sources.reader import Reader
from reportgen.sources.spelling import dates, numbers
from reportgen.sources.spelling.survey import Survey

TOP_ROWS = 200
_WHOLE = r"-?(0|[1-9]\d*)"


class Guess(NamedTuple):
    survey: Survey
    holds: str  # an aggregate that is true if no row says otherwise


def guesses(reader: Reader, part: Part, names: Collection[str], missing: Callable[[Column], str]) -> dict[str, Guess]:
    """By the survey's key in the cache. `names` are folded."""
    columns = {
        name: same[0]
        for name, same in reader.layout(part).by_name.items()
        if name in names and len(same) == 1 and same[0].type == WRITTEN
    }
    if not columns:
        return {}
    present = ", ".join(f"CASE WHEN NOT {missing(column)} THEN {column.sql} END" for column in columns.values())
    top = reader.query(f"SELECT {present} FROM {reader.relation([part])} LIMIT {TOP_ROWS}")
    found = {}
    for place, (name, column) in enumerate(columns.items()):
        values = [row[place] for row in top if row[place]]
        for use, pattern, survey in _spellings(reader, part, values) if values else ():
            if all(re.fullmatch(pattern, value, re.ASCII) for value in values):
                fits = f"CASE WHEN regexp_full_match({column.sql}, '{pattern}') THEN true ELSE {missing(column)} END"
                found[f"{use}:{name}"] = Guess(survey, f"bool_and({fits})")
    return found


def _spellings(reader: Reader, part: Part, values: Sequence[str]) -> list[tuple[str, str, Survey]]:
    """Each use, a pattern, and the survey of a column that has these values and only others of that pattern."""
    source, layout = reader.source, reader.layout(part)
    found = [("time", iso, dates.summarise({f"{form}:": values[0]}, source, layout)) for form, iso in dates.ISO.items()]
    places = {len(value.partition(".")[2]): value for value in values}
    if not (most := max(places)):
        found.append(("number", _WHOLE, replace(numbers.summarise({"whole:11": values[0]}, source, layout), places=0)))
    elif (telling := places.keys() - {0, 3}) and most <= 18 and source.decimal != ",":  # 1.234 tells no mark
        survey = numbers.summarise({"plain:10": places[min(telling)]}, source, layout)
        found.append(("number", rf"{_WHOLE}(\.\d{{1,{most}}})?", replace(survey, places=most)))
    return found
