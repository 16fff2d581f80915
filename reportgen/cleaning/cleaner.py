"""Applies a pipeline's rules to a batch: standardise, then quarantine, then flag what is left."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reportgen.checks.rules.base import PARTS, NothingToJudgeBy, Test, concatenated, filled, text
from reportgen.checks.rules.kinds import test_of
from reportgen.checks.subject import HIDDEN, Period, Subject
from reportgen.cleaning.contents import checksum, columns_of, values_of
from reportgen.cleaning.rewrite import Changes, rewrite
from reportgen.errors import CannotCheck
from reportgen.sources.engine import OutOfTime
from reportgen.sources.layout import WRITTEN, fold
from reportgen.sources.rows import Rows
from reportgen.sources.sql import identifier, literal
from reportgen.sources.table import Table
from reportgen.state.quarantine import Entry, HeldRow
from reportgen.words import listed, quoted, sentence

POSITION = "row_number() OVER ()"


class Failure(NamedTuple):
    test: Test
    row: int  # in the candidate
    key: str | None
    value: str | None
    entity: str | None


@dataclass
class Cleaned:
    path: Path  # the candidate itself, if no row changed
    rows_in: int
    audit: list[Entry] = field(default_factory=list)
    held: list[HeldRow] = field(default_factory=list)
    held_path: Path | None = None


class Cleaner:
    """`open_file` gives a subject whose batch is every row of that file. `new_file` gives a path to write one to."""

    def __init__(
        self, candidate: Path, period: Period, open_file: Callable[[Path], Subject], new_file: Callable[[], Path]
    ) -> None:
        self.period, self.open_file, self.new_file = period, open_file, new_file
        self.original = self.subject = open_file(candidate)
        self.result = Cleaned(candidate, self.original.probe.row_count(period.day))
        self.dropped: set[int] = set()
        self.edits: dict[int, dict[int, str]] = {}
        self.kept: Sequence[int] = range(1, self.result.rows_in + 1)

    def clean(self, may_change: Collection[str]) -> Cleaned:
        """Only the rules in `may_change` alter rows. Raises CannotCheck, and then nothing is to be published."""
        rules = self.subject.pipeline.rules
        acting = [name for name in rules if name in may_change]
        for name in acting:
            if rules[name].to:
                self._standardise(name)
        holding = [name for name in acting if rules[name].last_resort == "quarantine"]
        # Duplicates come last, so that the copy that stays is not one that another rule takes.
        copies = [name for name in holding if rules[name].unique or rules[name].link]
        for names in ([name for name in holding if name not in copies], *([name] for name in copies)):
            self._quarantine(names)
        logged = [name for name, rule in rules.items() if rule.last_resort != "none" and not rule.drift]
        # A linkage rule that holds its matches still has a review band to log.
        for failure in self._failures([name for name in logged if name not in holding or rules[name].link]):
            action = "unresolved" if failure.test.rule.last_resort == "unresolved" else "flag"
            self._log(failure, action, failure.test.reason(failure.entity), failure.value)
        if self.dropped or self.edits:
            self._set_aside()
        self.result.audit.sort(key=lambda entry: entry.row)
        return self.result

    def _standardise(self, name: str) -> None:
        """A new value stands only if the row then meets the rule."""
        failures = self._failures([name])
        if not failures:
            return
        test = failures[0].test
        try:
            facts, proposed = self._proposals(test)
        except CannotCheck as error:
            raise CannotCheck(f"the rule {name} could not standardise: {error}") from error
        place = [fold(column.name) for column in columns_of(_table(self.original))].index(fold(test.column))
        earlier = self.edits
        while proposed:
            self.edits = earlier | {row: earlier.get(row, {}) | {place: new} for row, new in proposed.items()}
            self._apply()
            refused = {failure.row for failure in self._failures([name])} | self._blanks(test.column)
            if not refused & proposed.keys():
                break
            proposed = {row: new for row, new in proposed.items() if row not in refused}
        if not proposed and self.edits is not earlier:
            self.edits = earlier
            self._apply()
        for failure in failures:
            if failure.row in proposed:
                reason = f"it was rewritten from the row's own {listed(facts)}"
                hidden = any(map(self.subject.is_sensitive, facts))
                self._log(failure, "standardise", reason, HIDDEN if hidden else proposed[failure.row])

    def _proposals(self, test: Test) -> tuple[list[str], dict[int, str]]:
        """The columns that `to` draws on, and its value for each bad row that has all of them."""
        rows, columns, sql = test.rows(), self.subject.probe.columns(self.period.day), test.rule.to or ""
        code = re.sub(r"'[^']*'", "", sql).casefold()
        facts = [name for folded, name in columns.items() if re.search(rf"(?<!\w){re.escape(folded)}(?![\w(])", code)]
        if not facts:
            raise CannotCheck("its `to` names no column, and a value may come only from what the row records")
        column = rows.column(test.column)
        if column.type == "NESTED" or column not in columns_of(_table(self.subject)):
            raise CannotCheck(f"{test.column} is not a plain column of the file")
        new = f"({sql}\n)" if column.type == WRITTEN else f"CAST(({sql}\n) AS {column.type})"
        named = ", ".join(f"{rows.value(name)} AS {identifier(name)}" for name in facts)
        usable = f"{test.marks(rows).bad} AND {filled(rows, [test.column, *facts])}"
        found = rows.query(f"""SELECT _position, CASE WHEN _usable THEN {text(new)} END FROM (
            SELECT {rows.expression(POSITION)} AS _position, {usable} AS _usable, {named} FROM day_rows)
            WHERE _usable""")
        return facts, {self.kept[position - 1]: new for position, new in found if new and new.strip()}

    def _blanks(self, column: str) -> set[int]:
        rows = self.subject.probe.rows([self.period.day])
        found = rows.query(f"SELECT {rows.expression(POSITION)} FROM day_rows WHERE {rows.missing(column)}")
        return {self.kept[position - 1] for (position,) in found}

    def _quarantine(self, names: list[str]) -> None:
        failures = self._failures(names, to_hold=True)
        for failure in failures:
            self._log(failure, "quarantine", failure.test.reason(failure.entity), None)
        if failures:
            self.dropped |= {failure.row for failure in failures}
            self._apply()

    def _apply(self) -> None:
        """Always from the candidate, so that a row is rewritten once."""
        self.kept = [row for row in range(1, self.result.rows_in + 1) if row not in self.dropped]
        self.subject, self.result.path = self.original, Path(_table(self.original).parts[0].path)
        if self.dropped or self.edits:
            self.result.path = self.new_file()
            self.subject = self._written(Changes(self.dropped, self.edits), self.result.path)

    def _written(self, changes: Changes, path: Path) -> Subject:
        rewrite(_table(self.original), changes, path)
        subject = self.open_file(path)
        try:
            rows = subject.probe.row_count(self.period.day)
        except CannotCheck as error:
            raise CannotCheck(f"a copy with some rows left out cannot be read back ({error})") from error
        if rows != self.result.rows_in - len(changes.dropped):
            raise CannotCheck("its rows could not be copied one for one, so none is held or changed")
        return subject

    def _failures(self, names: list[str], to_hold: bool = False) -> list[Failure]:
        """In one scan, and rule by rule only to name the one that cannot run."""
        if not names or not self.kept:
            return []
        try:
            return list(self._scan([test_of(name, self.subject, self.period) for name in names], to_hold))
        except OutOfTime:
            raise
        except CannotCheck as error:
            if len(names) == 1:
                raise CannotCheck(f"the rule {names[0]} could not be applied: {error}") from error
        return [failure for name in names for failure in self._failures([name], to_hold)]

    def _scan(self, tests: list[Test], to_hold: bool) -> Iterator[Failure]:
        rows = tests[0].rows()
        position, found = rows.expression(POSITION), {}
        for test in tests:
            try:
                bad = test.to_hold(rows, position) if to_hold else test.marks(rows).bad
            except NothingToJudgeBy:
                continue
            entity = test.entity(rows) if test.rule.link else "NULL"
            found[test] = f"CASE WHEN {bad} THEN [{_written(rows, test.rule.fields)}, {entity}] END"
        if not found:
            return
        marks = ", ".join(f"{sql} AS m{index}" for index, sql in enumerate(found.values()))
        any_marked = " OR ".join(f"m{index} IS NOT NULL" for index in range(len(found)))
        for at, key, *marked in rows.query(
            f"FROM (SELECT {position}, {self._key(rows)}, {marks} FROM day_rows) WHERE {any_marked}"
        ):
            for test, mark in zip(found, marked, strict=True):
                if mark:
                    yield Failure(test, self.kept[at - 1], key, *mark)

    def _key(self, rows: Rows) -> str:
        pipeline = self.subject.pipeline
        key = pipeline.quarantine.key or (pipeline.uniqueness.key if pipeline.uniqueness else ())
        return literal(HIDDEN) if any(map(self.subject.is_sensitive, key)) else _written(rows, key)

    def _log(self, failure: Failure, action: str, reason: str, after: str | None) -> None:
        test = failure.test
        key, before, after = (value and value.replace(PARTS, ", ") for value in (failure.key, failure.value, after))
        if test.hidden:
            before, after = before and HIDDEN, after and HIDDEN
        fields = ", ".join(test.rule.fields)
        if fields:
            reason = f"{fields} is {'blank' if not before else HIDDEN if test.hidden else quoted(before)}; {reason}"
        self.result.audit.append(Entry(failure.row, key, test.name, action, fields, sentence(reason), before, after))

    def _set_aside(self) -> None:
        """Writes the held rows as they arrived, and proves that with the published ones they make up the candidate."""
        result, parts = self.result, [self.subject]
        result.audit = [e for e in result.audit if e.action == "quarantine" or e.row not in self.dropped]
        if self.dropped:
            result.held_path = self.new_file()
            parts.append(self._written(Changes(set(self.kept)), result.held_path))
            reasons: dict[int, list[Entry]] = {row: [] for row in sorted(self.dropped)}
            for entry in result.audit:
                reasons.get(entry.row, []).append(entry)
            for (row, entries), values in zip(reasons.items(), values_of(_table(parts[1])), strict=True):
                why = {entry.rule: entry.reason for entry in entries}
                result.held.append(HeldRow(row, entries[0].key, why, values))
        original = _table(self.original)
        columns = columns_of(original)
        edited = {columns[place].name for values in self.edits.values() for place in values}
        if checksum(original, edited) != sum(checksum(_table(part), edited) for part in parts):
            raise CannotCheck("its other values could not be copied exactly, so no row is held or changed")


def _table(subject: Subject) -> Table:
    assert subject.probe.batch
    return subject.probe.batch[1]


def _written(rows: Rows, columns: Sequence[str]) -> str:
    if len(columns) > 1:
        return concatenated(f"coalesce({text(rows.value(name))}, '')" for name in columns)
    return text(rows.value(columns[0]) if columns else "NULL")
