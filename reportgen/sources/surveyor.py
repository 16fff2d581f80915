"""Works out how each file spells the numbers or dates in a text column, from all of its values."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec.structs import replace

from reportgen.errors import CannotCheck
from reportgen.sources.layout import Column, Part, fold
from reportgen.sources.reader import Failures, Reader
from reportgen.sources.spelling import dates, numbers
from reportgen.sources.spelling.survey import Survey
from reportgen.sources.sql import literals
from reportgen.words import quoted

Use = Literal["number", "time"]
SPELLINGS = {"number": numbers, "time": dates}
WITNESSES = 62  # how many of the newest files an ambiguous one may take its convention from


def as_text(column: Column) -> str:
    return column.sql if column.type in ("WRITTEN", "VARCHAR") else f"CAST({column.sql} AS VARCHAR)"


def is_spelled(column: Column, use: Use) -> bool:
    return column.is_text or (use == "time" and not column.is_time)


def _places(text: str) -> str:
    """At least as many as the number has decimals, unless it has an exponent."""
    return f"max(length({text}) - nullif(greatest(strpos({text}, '.'), strpos({text}, ',')), 0))"


class Surveyor:
    def __init__(self, reader: Reader, parts: Sequence[Part], missing: Callable[[Column], str]) -> None:
        self.reader = reader
        self.parts = parts
        self.missing = missing
        self.expected: list[tuple[str, Use]] = []  # what will be asked for, so that one pass can serve it all
        self.elder: Surveyor | None = None  # for a candidate: the published files
        self._borrowed: dict[str, str] = {}
        self._possible: dict[Part, dict[str, list[Use]]] = {}

    def survey(self, parts: Sequence[Part], name: str, use: Use) -> None:
        if failures := self._survey(parts, name, use):
            raise next(iter(failures.values()))

    def possible(self, part: Part, names: Sequence[str]) -> dict[str, list[Use]]:
        """The readings of each column that its first values do not rule out. One pass will survey them all."""
        uses = self._possible.setdefault(part, {})
        if unknown := [name for name in names if name not in uses and self._is_wanted(part, name, "number")]:
            columns = [self.reader.columns(part)[name][0] for name in unknown]
            firsts = ", ".join(f"max(CASE WHEN NOT {self.missing(c)} THEN {as_text(c)} END)" for c in columns)
            (values,) = self.reader.query(
                f"SELECT {firsts} FROM (SELECT * FROM {self.reader.relation([part])} LIMIT 200) AS top"
            )
            for name, value in zip(unknown, values, strict=True):
                if re.fullmatch(r"[A-Za-z][A-Za-z _]*", value or ""):
                    uses[name] = []
                elif re.match(r"\d{4}-\d\d-\d\d", value or ""):
                    uses[name] = ["time"]
                else:
                    uses[name] = ["number", "time"]
                self.expected += [(name, use) for use in uses[name][:1]]
        return uses

    def found(self, part: Part, name: str, use: Use) -> Survey:
        return self.reader.cache.file(part.fingerprint).surveys[f"{use}:{fold(name)}"]

    def convention(self, part: Part, name: str, use: Use) -> str:
        """The decimal mark or the order of a date's parts. An ambiguous file follows the others, if they agree."""
        survey = self.found(part, name, use)
        if survey.conventions and (len(survey.conventions) == 1 or survey.example is None):
            return survey.conventions[0]
        key = f"{use}:{fold(name)}"
        if (agreed := self._agreed(key)) in survey.conventions:
            self.reader.cache.contents.borrowed[key] = agreed
            return agreed
        raise CannotCheck(f"{part.name}: {quoted(survey.example)} in {name} {SPELLINGS[use].doubt(survey)}")

    def recheck_borrowed(self) -> None:
        """What was measured on another file's word holds only while the files still agree."""
        cache = self.reader.cache
        if any(self._agreed(key) != convention for key, convention in cache.contents.borrowed.items()):
            cache.forget_measurements()

    def _agreed(self, key: str) -> str:
        if self.elder:
            return self.elder._agreed(key)
        if key not in self._borrowed:
            use, _, name = key.partition(":")
            witnesses = self.parts[-WITNESSES:]
            unreadable = self.reader.each(witnesses, lambda _: None)
            self._survey(
                [part for part in witnesses if part not in unreadable], name, "time" if use == "time" else "number"
            )
            surveys = (self.reader.cache.file(part.fingerprint).surveys.get(key) for part in witnesses)
            certain = {survey.conventions[0] for survey in surveys if survey and len(survey.conventions) == 1}
            self._borrowed[key] = certain.pop() if len(certain) == 1 else ""
        return self._borrowed[key]

    def _is_wanted(self, part: Part, name: str, use: Use) -> bool:
        columns = self.reader.columns(part).get(fold(name), [])
        surveyed = f"{use}:{fold(name)}" in self.reader.cache.file(part.fingerprint).surveys
        return len(columns) == 1 and is_spelled(columns[0], use) and not surveyed

    def _survey(self, parts: Sequence[Part], name: str, use: Use) -> Failures:
        wanted = [part for part in parts if self._is_wanted(part, name, use)]
        asked: list[tuple[str, Use]] = [(name, use)]
        if len(wanted) == 1:  # the day's new file, which every check is about to read
            asked += [
                other
                for other in dict.fromkeys(self.expected)
                if other != asked[0] and self._is_wanted(wanted[0], *other)
            ]
        return self.reader.each(wanted, lambda group: self._scan(group, asked)) if wanted else {}

    def _scan(self, parts: Sequence[Part], asked: list[tuple[str, Use]]) -> None:
        reader = self.reader
        columns = [reader.columns(parts[0])[fold(name)][0] for name, _ in asked]
        selected = ", ".join(
            f"{SPELLINGS[use].shape_sql(as_text(column), self.missing(column))}, min({as_text(column)}), "
            + (_places(as_text(column)) if use == "number" else "max(0)")
            for column, (_, use) in zip(columns, asked, strict=True)
        )
        rows = reader.query(f"SELECT _part, {selected} FROM {reader.relation(parts)} GROUP BY ALL")
        for index, (name, use) in enumerate(asked):
            shapes = [(row[0], row[3 * index + 1], row[3 * index + 2]) for row in rows if row[3 * index + 1]]
            places = [0] * len(parts)
            for row in rows:
                shape, example, most = row[3 * index + 1 : 3 * index + 4]
                most = 18 if shape and re.search(r"\d\.?[eE][+-]?\d", example) else min(most or 0, 18)
                places[row[0]] = max(places[row[0]], most)
            classified = self._classify({example for _, shape, example in shapes if shape.startswith("?")}, use)
            classes: list[dict[str, str]] = [{} for _ in parts]
            for position, shape, example in sorted(shapes, key=lambda found: found[2], reverse=True):
                classes[position][classified.get(example) or shape] = example
            for part, found, most in zip(parts, classes, places, strict=True):
                survey = SPELLINGS[use].summarise(found, reader.source, reader.layout(part))
                if survey.example and "," in survey.conventions:
                    survey = numbers.with_typed(survey, reader.marked(part, columns[index]))
                reader.cache.file(part.fingerprint).surveys[f"{use}:{fold(name)}"] = replace(survey, places=most)

    def _classify(self, examples: set[str], use: Use) -> dict[str, str]:
        if not examples:
            return {}
        sql = f"SELECT example, {SPELLINGS[use].class_sql('example')} FROM unnest({literals(examples)}) AS t(example)"
        return dict(self.reader.session.query(sql))
