"""The rows of some days as one relation, however many files, layouts and spellings they are in."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from reportgen.errors import CannotCheck
from reportgen.sources.clock import Clock
from reportgen.sources.engine import Row
from reportgen.sources.layout import Column, Part, unknown_column
from reportgen.sources.reader import grouped
from reportgen.sources.readings import Readings
from reportgen.sources.sql import identifier


class Rows:
    """Each method adds a column to the relation and returns its name, so read `sql` after calling them.

    `_day` is always there: the row's day as `date.toordinal`. This is the one place that filters by day.
    """

    def __init__(
        self, readings: Readings, parts: dict[Part, date | None], days: Sequence[date], day_column: str | None
    ) -> None:
        """`parts` maps each part to the day that all its rows belong to, or to None if `day_column` must decide."""
        self._readings = readings
        self._reader = readings.reader
        self._whole_days = parts
        self._parts = list(parts)
        self.days = sorted(days)
        self._day_column = day_column
        self._projections: dict[str, list[str]] = {}
        self._clocks: dict[str, Clock] = {}
        self._user_sql: list[str] = []
        self._conditions: list[str] = []

    @property
    def engine(self) -> str | None:
        """The connection, or None for the local DuckDB. Rows may share a statement only where this is equal."""
        return self._reader.source.connection

    def column(self, name: str) -> Column:
        """The column as the newest part that has it describes it."""
        for part in reversed(self._parts):
            if column := self._reader.column(part, name):
                return column
        known = {same[0].name.strip() for part in self._parts for same in self._reader.columns(part).values()}
        raise unknown_column(name, known)

    def variants(self, name: str) -> set[Column]:
        """The column as each part that has it describes it."""
        return {column for part in self._parts if (column := self._reader.column(part, name))}

    def value(self, name: str) -> str:
        """As written; as text where the files disagree on its type."""
        self.column(name)
        mixed = len({column.type for column in self.variants(name)}) > 1
        return self._each(name, lambda column: f"CAST({column.sql} AS VARCHAR)" if mixed else column.sql, "NULL", name)

    def missing(self, name: str) -> str:
        """NULL, NaN, blank, one of the source's `null_values`, or absent from its file."""
        return self._each(f"{name} is missing", self._readings.missing, "true", name)

    def blank(self, name: str) -> str:
        """Missing, though not NULL."""
        return self._each(f"{name} is blank", lambda column: self._readings.blank(column) or "false", "false", name)

    def number(self, name: str) -> str:
        """Exact, and NULL for what is not a number."""
        self.column(name)
        return self._project(f"{name} as number", self._readings.numbers(self._parts, name))

    def clock(self, name: str) -> Clock:
        if name not in self._clocks:
            self._clocks[name] = self._clock(name)
        return self._clocks[name]

    def _clock(self, name: str) -> Clock:
        self.column(name)
        clocks = self._readings.clocks(self._parts, name)
        if len({clock.kind for clock in clocks}) > 1:
            clocks = [clock.as_aware() for clock in clocks]
        return replace(clocks[0], sql=self._project(f"{name} as time", [clock.sql for clock in clocks]), written=None)

    def expression(self, sql: str) -> str:
        """A user's SQL, in the source's dialect. In formats with no types, each column's type is worked out."""
        if sql not in self._user_sql:
            self._user_sql.append(sql)
        return self._project(f"expression {self._user_sql.index(sql)}", [self._readings.users(sql)] * len(self._parts))

    def before_hour(self, column: str, hour: int) -> None:
        """Keeps each day's rows up to that hour of the business day."""
        clock = self.clock(column)
        if clock.kind == "date":
            raise CannotCheck(f"{column} holds dates, and an hourly pipeline needs times")
        ends = " ".join(f"WHEN {day.toordinal()} THEN {clock.start_of(day, hour)}" for day in self.days)
        self._conditions.append(f"coalesce({clock.sql} < CASE _day {ends} END, true)")

    def query(self, sql: str) -> list[Row]:
        """Runs SQL that selects from `day_rows`."""
        return self._reader.query(self._whole(sql))

    def statement(self, sql: str) -> str:
        """The whole statement, as someone could paste it into the source's engine."""
        return self._readings.spelled(self._whole(sql))

    def _whole(self, sql: str) -> str:
        """`sql` may start with a WITH of its own."""
        rest = f",{sql.lstrip()[4:]}" if sql.lstrip().startswith("WITH") else f"\n{sql}"
        return f"WITH day_rows AS NOT MATERIALIZED {self.sql}{rest}"

    @property
    def sql(self) -> str:
        parts, where = self._parts, self._reader.source.where
        named = self._readings.named(parts, [*self._user_sql, *filter(None, [where])])
        split = [part for part in parts if self._whole_days[part] is None]
        clocks = dict(zip(split, self._readings.clocks(split, self._day_column or ""), strict=True))

        def reading_of(index: int) -> tuple[object, ...]:
            projected = tuple(expressions[index] for expressions in self._projections.values())
            return self._reader.alike(parts[index]), clocks.get(parts[index]), named[index], projected

        selects = [
            self._select(group, clocks.get(parts[group[0]]), named[group[0]])
            for group in grouped(range(len(parts)), reading_of)
        ]
        union = "\nUNION ALL\n".join(selects)
        return (
            f"(SELECT * FROM ({union}) AS day_rows WHERE {' AND '.join(self._conditions)})"
            if self._conditions
            else f"({union})"
        )

    def _select(self, indexes: list[int], clock: Clock | None, named: str) -> str:
        parts, where = [self._parts[index] for index in indexes], self._reader.source.where
        conditions = [self._readings.users(where)] if where else []
        if clock:
            named += f", {clock.sql} AS _when"
            clock = replace(clock, sql="_when")
            conditions.append(clock.within(self.days))
            day = clock.ordinal(self.days)
        else:
            ordinals = [(self._whole_days[part] or date.min).toordinal() for part in parts]
            day = str(ordinals[0]) if len(set(ordinals)) == 1 else f"{ordinals}[_part + 1]"
        columns = "".join(f", {expressions[indexes[0]]} AS {alias}" for alias, expressions in self._projections.items())
        relation = self._reader.relation(parts)
        relation = f"(SELECT *{named} FROM {relation} AS source)" if named else relation
        filters = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return f"SELECT {day} AS _day{columns} FROM {relation} AS source{filters}"

    def _each(self, label: str, read: Callable[[Column], str], absent: str, name: str) -> str:
        columns = [self._reader.column(part, name) for part in self._parts]
        sql = {column: read(column) if column else absent for column in set(columns)}
        return self._project(label, [sql[column] for column in columns])

    def _project(self, label: str, expressions: list[str]) -> str:
        alias = identifier(f"_{label.strip().casefold()}_")  # unlike any column that a user's SQL may name
        self._projections[alias] = expressions
        return alias
