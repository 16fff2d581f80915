"""A source made of files. Each file is counted once, and again only when it changes."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date

from reportgen.config.source import Day, DayInFilename
from reportgen.errors import CannotCheck
from reportgen.sources import glance, listing
from reportgen.sources.cache import Tally
from reportgen.sources.clock import Clock
from reportgen.sources.formats.parquet import Parquet, RowGroup
from reportgen.sources.layout import Column, Part, fold, unknown_column
from reportgen.sources.reader import Failures, FileReader, grouped
from reportgen.sources.readings import Readings
from reportgen.sources.spelling import dates
from reportgen.sources.surveyor import as_text
from reportgen.sources.table import Census, Table, count_bucket


class FileTable(Table):
    reader: FileReader

    def __init__(
        self,
        readings: Readings,
        parts: Sequence[Part],
        day: Day,
        relist: Callable[[], list[Part]],
        figures: Collection[str],
    ) -> None:
        """`figures` are the columns, by their folded names, that may be read as numbers or times."""
        super().__init__(readings, parts, day)
        self._figures = figures
        self._relist = relist
        self._census = Census()
        self._uncounted = list(parts)
        self._counted_since = date.max
        self._holders: dict[date, dict[Part, date | None]] = {}
        self._with_rows: list[Part] = []
        self._failure: CannotCheck | None = None
        readings.surveyor.recheck_borrowed()

    def census(self, since: date) -> Census:
        if since < self._counted_since:
            self._counted_since = since
            due = [part for part in self._uncounted if not self._can_wait(part)]
            self._uncounted = [part for part in self._uncounted if self._can_wait(part)]
            try:
                self._count(due)
            except CannotCheck as error:
                self._failure = error
        if self._failure:
            raise self._failure
        return self._census

    def latest_before(self, day: date) -> date | None:
        census = self.census(day)
        days = [*census.rows, *census.files, *filter(None, map(self._declared_day, self._uncounted))]
        latest = max((earlier for earlier in days if earlier < day), default=None)
        unopened = max(filter(None, map(self._last_day, self._uncounted)), default=None)
        if unopened and unopened > (latest or date.min):  # `where` may leave none of that day's rows
            self.census(unopened)
            return self.latest_before(day)
        return latest

    def parts_of(self, day: date) -> dict[Part, date | None]:
        self.census(day)
        return self._holders.get(day, {})

    def whole(self, day: date) -> dict[Part, date | None]:
        self.census(date.min)
        return dict.fromkeys(self._with_rows, day)

    def changed(self) -> bool:
        if self.parts[0].format == "sqlite" or self.parts[0].logged:  # read in one transaction, or at one version
            return False
        try:
            return [part.fingerprint for part in self._relist()] != [part.fingerprint for part in self.parts]
        except CannotCheck:
            return True

    def same_bytes(self, one: Part, other: Part) -> bool:
        return bool(one.etag and one.etag == other.etag) or self._sha256(one) == self._sha256(other)

    def _sha256(self, part: Part) -> bytes:
        facts = self.cache.file(part.fingerprint)
        if not facts.sha256:
            try:
                with self.reader.format(part).local(part).open("rb") as file:
                    facts.sha256 = hashlib.file_digest(file, "sha256").digest()
            except OSError as error:
                raise CannotCheck(f"{part.name} cannot be read: {error.strerror}") from error
        return facts.sha256

    def null_counts(self, column: str, days: Sequence[date]) -> dict[date, int]:
        whole = {day: parts for day in days if (parts := self.parts_of(day)) and all(parts.values())}
        nulls: dict[Part, int] = {}
        for group in grouped([part for parts in whole.values() for part in parts], self.reader.alike):
            format_, found = self.reader.format(group[0]), self.reader.column(group[0], column)
            if isinstance(format_, Parquet) and found and not self.reader.source.where:
                for part, row_groups in format_.row_groups(group, found).items():
                    if all(row_group.nulls is not None for row_group in row_groups):
                        nulls[part] = sum(row_group.nulls or 0 for row_group in row_groups)
        return {day: sum(nulls[part] for part in parts) for day, parts in whole.items() if parts.keys() <= nulls.keys()}

    def _declared_day(self, part: Part) -> date | None:
        """The file's day where its path decides that, so that it need not be opened unless the day is wanted."""
        by_path = isinstance(self.day, DayInFilename) or (part.keys and listing.day_key(part.keys, self.day))
        return part.named_day if by_path else None

    def _last_day(self, part: Part) -> date | None:
        return self._declared_day(part) or self.cache.file(part.fingerprint).last_day

    def _can_wait(self, part: Part) -> bool:
        """Whether all its rows are known to be older than any day that has been asked for."""
        return (self._last_day(part) or date.max) < self._counted_since

    def _count(self, parts: Sequence[Part]) -> None:
        unknown = [part for part in parts if self.cache.file(part.fingerprint).tally is None]
        failures: Failures = self.reader.each(unknown, self._tally)
        for part, failure in failures.items():
            if self.day is None or part.named_day is None:
                raise failure
            self._census.unreadable.setdefault(part.named_day, failure)
        for part in parts:
            if self._can_wait(part):
                self._uncounted.append(part)
            elif tally := self.cache.file(part.fingerprint).tally:
                self._enter(part, tally)
        if failures and not self._with_rows and not self._uncounted:
            raise failures[max(failures, key=lambda part: part.named_day or date.min)]

    def _enter(self, part: Part, tally: Tally) -> None:
        self._census.add(tally)
        if tally.days or tally.undated:
            self._with_rows.append(part)
        for day in tally.days:
            self._holders.setdefault(day, {})[part] = day if len(tally.days) == 1 and not tally.undated else None
        if part.named_day and not tally.undated and tally.days.keys() <= {part.named_day}:
            self._census.files.setdefault(part.named_day, []).append(part)

    def _tally(self, parts: Sequence[Part]) -> None:
        tallies = {part: Tally() for part in parts}
        if len(parts) == 1 and (glanced := self._tally_at_a_glance(parts[0])):
            tallies[parts[0]] = glanced
        elif self.reader.layout(parts[0]).columns:
            by_column = [part for part in parts if self.day_column and not self._declared_day(part)]
            by_name = self._row_counts([part for part in parts if part not in by_column])
            tallies |= {part: self._tally_of_rows(part, rows) for part, rows in by_name.items()}
            self._tally_by_column({part: tallies[part] for part in by_column})
        for part, tally in tallies.items():
            if not self._can_wait(part):
                self.cache.file(part.fingerprint).tally = tally

    def _tally_at_a_glance(self, part: Part) -> Tally | None:
        """Counts a text file and surveys it in one pass, if its spellings are plain."""
        source, declared = self.reader.source, self._declared_day(part)
        if source.where:
            return None
        guesses, clock = glance.guesses(self.reader, part, self._figures, self.readings.missing), None
        day_key = f"time:{fold(self.day_column)}" if self.day_column and not declared else None
        if not guesses or (day_key and day_key not in guesses):
            return None
        if day_key:
            text, zone = self.reader.columns(part)[fold(self.day_column or "")][0].sql, self.readings.zone
            survey = guesses[day_key].survey
            reading = dates.reading(text, survey, survey.conventions[0], source.date_format, zone.key)
            clock = Clock(*reading, zone, self.readings.business)
        buckets = self.reader.query(f"""
            SELECT {f"epoch_us(max({clock.sql}))" if clock else "NULL"}, count(*),
                {", ".join(guess.holds for guess in guesses.values())}
            FROM {self.reader.relation([part], wary=True)} {f"GROUP BY {clock.day_bucket}" if clock else ""}""")
        held = [key for place, key in enumerate(guesses, 2) if all(bucket[place] for bucket in buckets)]
        self.cache.file(part.fingerprint).surveys |= {key: guesses[key].survey for key in held}
        if not clock:
            return self._tally_of_rows(part, buckets[0][1])
        tally = Tally()
        for newest, rows, *_ in buckets:
            count_bucket(tally, clock, newest, rows)
        return tally if day_key in held and not tally.undated else None

    def _filtered(self, parts: Sequence[Part], named: str) -> str:
        where = self.reader.source.where
        relation = self.reader.relation(parts, wary=True)
        return f"(SELECT * FROM (SELECT *{named} FROM {relation}) WHERE ({where}\n))" if where else relation

    def _named(self, parts: Sequence[Part]) -> dict[Part, str]:
        return dict(zip(parts, self.readings.named(parts, [self.reader.source.where or ""]), strict=True))

    def _tally_of_rows(self, part: Part, rows: int) -> Tally:
        day = self._declared_day(part)
        return Tally() if not rows else Tally({day: rows}) if day else Tally(undated=rows, examples=[part.name])

    def _row_counts(self, parts: Sequence[Part]) -> dict[Part, int]:
        if parts and isinstance(format_ := self.reader.format(parts[0]), Parquet) and not self.reader.source.where:
            return format_.row_counts(parts)
        named, found = self._named(parts), dict[Part, int]()
        for group in grouped(parts, lambda part: (self.reader.alike(part), named[part])):
            counts = f"SELECT _part, count(*) FROM {self._filtered(group, named[group[0]])} GROUP BY ALL"
            found |= {group[position]: rows for position, rows in self.reader.query(counts)}
        return found

    def _tally_by_column(self, tallies: dict[Part, Tally]) -> None:
        parts, name = list(tallies), self.day_column or ""
        if not parts:
            return
        column = self.reader.column(parts[0], name)
        if column is None:
            raise unknown_column(name, (same[0].name.strip() for same in self.reader.columns(parts[0]).values()))
        if column.is_text and len(parts) > 1:  # a single new file is surveyed anyway, for all its columns at once
            parts = self._tally_if_iso(tallies, column)
        clocks = dict(zip(parts, self.readings.clocks(parts, name), strict=True))
        if column.is_time and isinstance(format_ := self.reader.format(parts[0]), Parquet):
            for part, row_groups in format_.row_groups(parts, column).items():
                if self._tally_by_footer(part, row_groups, clocks[part], tallies[part]) or self._can_wait(part):
                    parts.remove(part)
        named = self._named(parts)
        for group in grouped(parts, lambda part: (self.reader.alike(part), clocks[part], named[part])):
            clock = clocks[group[0]]
            rows = self._filtered(group, named[group[0]])
            self._scan_days([tallies[part] for part in group], rows, column.sql, clock)
            if any(tallies[part].undated for part in group):
                for position, examples in self.reader.query(f"""
                    SELECT _part, list_sort(list(DISTINCT left(coalesce({as_text(column)}, ''), 120)))[:3]
                    FROM {rows} WHERE {clock.unreadable} GROUP BY ALL"""):
                    tallies[group[position]].examples = examples

    def _tally_if_iso(self, tallies: dict[Part, Tally], column: Column) -> list[Part]:
        """Counts files whose days are all in one ISO form without first surveying them. Returns the others."""
        parts, source, text = list(tallies), self.reader.source, as_text(column)
        if source.where or source.date_format:
            return parts
        first = self.reader.query(f"SELECT {text} FROM {self.reader.relation(parts[:1])} LIMIT 1")
        if not (first and (reading := dates.iso_reading(text, first[0][0] or ""))):
            return parts
        clock, counted = Clock(*reading, self.readings.zone, self.readings.business), [Tally() for _ in parts]
        self._scan_days(counted, self._filtered(parts, ""), column.sql, clock)
        for part, tally in zip(parts, counted, strict=True):
            if not tally.undated:
                tallies[part].days, tallies[part].timed = tally.days, tally.timed
        return [part for part, tally in zip(parts, counted, strict=True) if tally.undated]

    def _tally_by_footer(self, part: Part, row_groups: list[RowGroup], clock: Clock, tally: Tally) -> bool:
        """False where the footer cannot count each day's rows. It may still tell the file's last day."""
        spans = [span for each in row_groups if (span := _days_spanned(clock, each))]
        if len(spans) < len(row_groups):
            return False
        if self.reader.source.where or any(first != last for first, last in spans):
            self.cache.file(part.fingerprint).last_day = max(last for _, last in spans)
            return False
        for each in row_groups:
            count_bucket(tally, clock, each.high, each.rows)
        return True

    def _scan_days(self, tallies: list[Tally], rows: str, column: str, clock: Clock) -> None:
        if clock.kind == "date":  # there are few distinct dates, so each is parsed once
            rows = f"(SELECT _part, {column}, count(*) AS _rows FROM {rows} GROUP BY ALL)"
        else:
            rows, clock = f"(SELECT _part, {clock.sql} AS _when, 1 AS _rows FROM {rows})", replace(clock, sql="_when")
        for position, newest, count in self.reader.query(
            f"SELECT _part, epoch_us(max({clock.sql})), sum(_rows) FROM {rows} GROUP BY _part, {clock.day_bucket}"
        ):
            count_bucket(tallies[position], clock, newest, count)


def _days_spanned(clock: Clock, row_group: RowGroup) -> tuple[date, date] | None:
    """None unless every row is known to have a day."""
    first, last = clock.moment(row_group.low), clock.moment(row_group.high)
    return (first.date(), last.date()) if first and last and row_group.nulls == 0 else None
