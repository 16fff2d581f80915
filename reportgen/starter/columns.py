"""What a sample of rows, and the columns' names, suggest that each column is for."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from reportgen.errors import CannotCheck
from reportgen.measure.metrics import DistinctHashes, IncompleteKeys
from reportgen.measure.probe import Probe
from reportgen.sources.engine import OutOfTime
from reportgen.sources.layout import Column
from reportgen.starter.draft import name_from

SAMPLE_ROWS = 2_000
MOST_COLUMNS = 200
MOST_TRIED = 4  # days or keys, each of which costs a scan
KEY_COLUMNS = 10

_DATE = re.compile(
    r"(?i)\s*([a-z]{3,9}\W+)?(\d{1,4}[-/. 年]\s?\d\d?[-/. 月]\s?\d{1,4}(?![\d.-])"
    r"|(\d{1,4}\w{0,2}\W*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d)"
)
_DATE_AS_NUMBER = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|([3-6]\d{4}|[12]\d{9}(\d{3}){0,3})(\.\d+)?")
_FRACTION = re.compile(r"\W{0,3}[\d\s.,']*\d[.,]\d+\W{0,3}")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{'|'.join(patterns)})(?:_|$)")


_DAY = _words(r"\w*date", "day", "dt", "ds", "datum", "tag", "fecha", "jour", "dia", "data")
_TIME = _words(r"\w*time", r"\w*stamp", "ts", "at", "on", "month", "week", "period", r"created\w*")
_LOAD = _words(
    r"(?:up)?load\w*|ingest\w*|etl|insert\w*|sync\w*|extract\w*|import\w*|export\w*|batch|land(?:ed|ing)|snapshot",
    r"refresh\w*|written",
)
_CHANGE = _words(r"(?:last)?updat\w*|(?:last)?modif\w*|processed|received|arrived|published")
_NOT_A_DAY = _words(r"\w*birth\w*|dob|born|expir\w*|due|valid|until|end|deadline|renew\w*|next")
_LATER_EVENT = _words(r"ship\w*|deliver\w*|paid|closed|cancel\w*|return\w*|delet\w*|last|first|signup|since")
_ID = _words(r"id|uuid|guid|key|pk|sku|code|ref|reference|no|nr|num|number|nummer|line|seq")
_MEASURE = _words(r"amount|total|price|cost|value|qty|quantity|count|sum|revenue|balance|rate|score|lat|long?")
_PERSONAL = _words(
    r"e_?mail|phone|mobile|ssn|passport|iban|password|token|secret|dob|\w*birth\w*date|date_of_birth|salary|address",
    r"(?:first|last|full|sur)_?name|card_?(?:number|no)",
)


@dataclass(frozen=True)
class Sampled:
    column: Column
    values: Sequence[str | None]  # None where it is missing

    @property
    def name(self) -> str:
        return self.column.name.strip()

    def is_named(self, words: re.Pattern[str]) -> bool:
        return bool(words.search(name_from(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.name))))

    def mostly(self, spelling: re.Pattern[str], whole: bool = True) -> bool:
        present = [value for value in self.values if value is not None][:200]
        fits = sum(bool(spelling.fullmatch(value) if whole else spelling.match(value)) for value in present)
        return fits * 5 > len(present) * 4

    @property
    def holds_times(self) -> bool:
        if self.column.is_time or self.mostly(_DATE, whole=False):
            return True
        return (self.is_named(_DAY) or self.is_named(_TIME)) and self.mostly(_DATE_AS_NUMBER)

    @property
    def is_stamp(self) -> bool:
        return self.is_named(_LOAD) or self.is_named(_CHANGE)

    @property
    def is_measure(self) -> bool:
        return not self.is_named(_ID) and (self.mostly(_FRACTION) or self.is_named(_MEASURE))


def sample(probe: Probe, day: date) -> list[Sampled]:
    rows, readable = probe.rows([day]), []
    for name in list(probe.columns(day).values())[:MOST_COLUMNS]:
        try:
            column = rows.column(name)
        except CannotCheck:  # two columns share the name
            continue
        if not re.search(r"NESTED|BLOB|[\[(].*[A-Za-z\]]", column.type) and "${" not in name:
            readable.append(column)
    texts = [f"CASE WHEN NOT {rows.missing(c.name)} THEN CAST({rows.value(c.name)} AS VARCHAR) END" for c in readable]
    found = rows.query(f"SELECT {', '.join(texts)} FROM day_rows LIMIT {SAMPLE_ROWS}") if texts else []
    return [Sampled(column, [row[index] for row in found]) for index, column in enumerate(readable)]


def days(columns: Sequence[Sampled]) -> list[Sampled]:
    """Those that may say which day a row belongs to, likeliest first."""

    def doubt(each: Sampled) -> tuple[bool, ...]:
        patchy = each.values.count(None) * 10 > len(each.values)
        return patchy, each.is_stamp, each.is_named(_LATER_EVENT), not each.is_named(_DAY)

    possible = [each for each in columns if each.holds_times and not each.is_named(_NOT_A_DAY)]
    return sorted((each for each in possible if not each.is_named(_CHANGE)), key=doubt)[:MOST_TRIED]


def stamps(columns: Sequence[Sampled]) -> list[Sampled]:
    """Those that may say when a row was loaded, likeliest first."""
    found = [each for each in columns if each.is_stamp and each.holds_times]
    return sorted(found, key=lambda each: not each.is_named(_LOAD))[:MOST_TRIED]


def is_load_stamp(column: Sampled) -> bool:
    return column.is_named(_LOAD)


def personal(columns: Sequence[Sampled]) -> list[str]:
    return [each.name for each in columns if each.is_named(_PERSONAL)]


def numbers(columns: Sequence[Sampled]) -> list[str]:
    return [each.name for each in columns if not each.holds_times and not each.is_named(_ID) and each.mostly(_NUMBER)]


def key(probe: Probe, columns: Sequence[Sampled], recent: Sequence[date], table: str, day: object) -> tuple[str, ...]:
    """The likeliest columns that tell rows apart on most of these days. One bad load must not hide a key."""
    own = {"id", "uuid", "key", "pk", *(f"{word.removesuffix('s')}_id" for word in table.split("_"))}
    parts = [c for c in columns if not c.is_measure and (not c.holds_times or (c.name == day and not c.is_stamp))]
    parts.sort(key=lambda each: (name_from(each.name) not in own, not each.is_named(_ID)))
    parts = [each for each in parts if each.values.count(None) * 50 <= len(each.values)][:KEY_COLUMNS]
    rows = len(columns[0].values) if columns else 0
    # Whole numbers and free text are often unique by chance, so alone they need a name or a place that says so.
    first = [each for each in columns if each.name != day][:1]
    alone = [(each,) for each in parts if each.is_named(_ID) or each.name == day or each in first]
    coded = [each for each in parts if each.is_named(_ID) or (_distinct([each]) < rows and not each.mostly(_NUMBER))]
    coded += [each for each in parts if each.name == day and each not in coded]
    hopeful: list[tuple[Sampled, ...]] = [each for each in alone if _distinct(each) * 2 >= rows]
    hopeful += [pair for pair in itertools.combinations(coded, 2) if _distinct(pair) * 50 >= rows * 49]
    keys = [tuple(each.name for each in option) for option in hopeful[: 2 * MOST_TRIED]]
    probe.measure([metric for each in keys for metric in (DistinctHashes(each), IncompleteKeys(each))], recent)
    for option in keys:
        named = len(option) == 1 and name_from(option[0]) in own
        try:
            shares = [probe.value(DistinctHashes(option), each) / probe.row_count(each) for each in recent]
            whole = [not probe.value(IncompleteKeys(option), each) for each in recent]
        except OutOfTime:
            raise
        except CannotCheck:
            continue
        clean = sum(share == 1 and filled for share, filled in zip(shares, whole, strict=True))
        if len(recent) - clean <= (len(recent) + 2) // 7 or (named and sum(shares) >= 0.98 * len(recent)):
            return option
    return ()


def _distinct(columns: Sequence[Sampled]) -> int:
    return len(set(zip(*(each.values for each in columns), strict=True)))
