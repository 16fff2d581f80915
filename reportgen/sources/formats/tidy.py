"""Rewrites a delimited file as its table alone. A row that does not fit the header is refused by its line."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reportgen.errors import CannotCheck
from reportgen.sources.engine import Session
from reportgen.sources.formats.header import filled
from reportgen.words import count

# What psql and sqlcmd print around a table, and the end-of-file mark of Windows' `copy`.
_NO_ROW = re.compile(r"\(\d+ rows?( affected)?\)|\x1a")
_RULE = re.compile(r"-{2,}")


class _Misfit(CannotCheck):
    pass


def tidy(original: Path, copy: Path, delimiter: str, top: list[list[str]], session: Session, spaced: bool) -> None:
    """`top` is the rows down to the header. Another way of quoting is taken only if every row then fits."""

    def attempt(backslashes: bool = False, **dialect: Any) -> None:
        with (
            original.open(encoding="utf-8", newline="") as source,
            copy.open("w", encoding="utf-8", newline="") as file,
        ):
            above = csv.reader(source, delimiter=delimiter, skipinitialspace=delimiter != " ")
            list(itertools.islice(above, len(top)))
            lines = map(_without_backslashes, source) if backslashes else source
            writer = csv.writer(file, delimiter=delimiter)
            writer.writerow(range(len(top[-1])))
            rows = _rows(lines, above.line_num + 1, len(top[-1]), delimiter=delimiter, **dialect)
            while batch := list(itertools.islice(rows, 2_000)):
                session.check_time()
                writer.writerows(batch)

    try:
        attempt(skipinitialspace=spaced)
    except _Misfit as error:
        others: list[dict[str, Any]] = [{"skipinitialspace": delimiter != " "}, {"backslashes": True}]
        if delimiter in "\t\x01" and "expected after" in str(error):  # databases write these with no quoting at all
            others.append({"quoting": csv.QUOTE_NONE})
        for dialect in others:
            with suppress(_Misfit):
                return attempt(**dialect)
        raise


def _without_backslashes(line: str) -> str:
    """Spark and MySQL write a quote inside quotes with a backslash before it."""
    return re.sub(r'\\(?:(")|\\)', lambda match: '""' if match[1] else "\\", line) if '"' in line else line


def _rows(lines: Iterable[str], first: int, width: int, **dialect: Any) -> Iterator[list[str]]:
    reader, line, usual = csv.reader(lines, strict=True, **dialect), first, 0
    try:
        for row in reader:
            if len(row) == usual == width and row[0].strip():
                yield row
            elif is_row(row, width, is_first=not usual):
                usual = usual or max(width, len(row))  # a delimiter may end every row, but not only some
                if len(row) != usual or filled(row[width:]):
                    raise _Misfit(f"line {line} has {count(len(row), 'field')}, where {_expected(width, usual, row)}")
                yield row[:width]
            line = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise CannotCheck(
                f"line {line} has an unclosed quote, or a value of more than {csv.field_size_limit():,} characters"
            ) from error
        raise _Misfit(f"line {line} has a quote that is unclosed or misplaced ({error})") from error


def is_row(row: list[str], width: int, is_first: bool) -> bool:
    if not filled(row):
        return width == 1 and row == [""]  # written as "", so it is an empty value and not an empty line
    return not (len(row) == 1 and _NO_ROW.fullmatch(row[0])) and not (is_first and all(map(_RULE.fullmatch, row)))


def _expected(width: int, usual: int, row: list[str]) -> str:
    return f"the rows above it have {usual}" if len(row) == width else f"the header has {width}"
