"""Schema: columns added, removed, retyped or probably renamed."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from reportgen.checks.nulls import HISTORY_DAYS
from reportgen.checks.subject import Period, Subject
from reportgen.diagnose import columns_on
from reportgen.diagnose.causes import budget
from reportgen.diagnose.likeness import Profile, likeness
from reportgen.errors import CannotCheck
from reportgen.measure.columns import types
from reportgen.model import Cause, Check
from reportgen.sources.layout import WRITTEN, fold
from reportgen.words import listed

SAMPLE_ROWS = 2_000
MOST_PAIRED = 50  # columns gone, or new; past that the table is another one


class Rename(NamedTuple):
    old: str
    new: str
    why: str


class Unmatched(NamedTuple):
    """A column that only one of the two days has."""

    name: str
    type: str
    after: str | None  # the nearest column before it that both days have
    profile: Profile
    sampled: bool


class Changes(NamedTuple):
    added: list[str]
    removed: list[str]
    retyped: list[str]  # each with its two types
    renamed: list[Rename]


def remarks(subject: Subject, earlier: date, day: date, before: Mapping[str, str]) -> tuple[str, ...]:
    with budget(subject):
        found = changes(subject, earlier, day, before)
    told = {
        "added": found.added,
        "removed": found.removed,
        "retyped": found.retyped,
        "probably renamed": [f"{rename.old} to {rename.new}" for rename in found.renamed],
    }
    text = "; ".join(f"{what} {listed(names, 12)}" for what, names in told.items() if names)
    return (f"Its columns changed between {earlier} and {day}: {text}.",) if text else ()


def causes(subject: Subject, period: Period, check: Check) -> Iterator[Cause]:
    """For a nulls check whose column is absent."""
    if not check.column or fold(check.column) in subject.probe.columns(period.day):
        return
    for earlier in itertools.islice(subject.days_before(period.day), HISTORY_DAYS):
        before = columns_on(subject, earlier)
        if fold(check.column) in map(fold, before):
            for old, new, why in changes(subject, earlier, period.day, before).renamed:
                if fold(old) == fold(check.column):
                    text = f"{old} was probably renamed to {new}, which is new since {earlier}: {why}."
                    yield Cause(kind="renamed", text=text, hypothesis=True, column=old, values=(new,))
                    return
            text = f"The column was last there on {earlier}, and no new one resembles it."
            yield Cause(kind="removed", text=text, column=check.column)
            return


def changes(subject: Subject, earlier: date, day: date, before: Mapping[str, str]) -> Changes:
    known: dict[date, Changes] = subject.past.memo(("columns changed since", earlier))  # each absent column asks
    if day not in known:
        now, present = types(subject.probe, day), subject.probe.columns(day)
        was = {fold(name): kind for name, kind in before.items()}
        gone, new = [name for name in before if fold(name) not in present], [n for n in now if fold(n) not in was]
        retyped = [
            f"{name} (from {was[fold(name)].lower()} to {kind.lower()})"
            for name, kind in now.items()
            if was.get(fold(name), kind) != kind and WRITTEN not in (kind, was[fold(name)])
        ]
        renamed = []
        if gone and new and max(len(gone), len(new)) <= MOST_PAIRED:
            renamed = _paired(_unmatched(subject, earlier, before, gone), _unmatched(subject, day, now, new))
        known[day] = Changes(
            [name for name in new if name not in {rename.new for rename in renamed}],
            [name for name in gone if name not in {rename.old for rename in renamed}],
            retyped,
            sorted(renamed, key=lambda rename: gone.index(rename.old)),
        )
    return known[day]


def _unmatched(subject: Subject, day: date, columns: Mapping[str, str], names: Sequence[str]) -> list[Unmatched]:
    samples, found, after = _sample(subject, day, names), [], None
    for name, kind in columns.items():
        if name in names:
            found.append(Unmatched(name, kind, after, Profile(name, samples.get(name, [])), name in samples))
        else:
            after = fold(name)
    return found


def _paired(gone: Sequence[Unmatched], new: Sequence[Unmatched]) -> list[Rename]:
    """The likeliest pairs first, and no column twice."""
    pairs, chosen = [], list[Rename]()
    for old, other in itertools.product(gone, new):
        score, why = likeness(old.profile, other.profile, old.after == other.after)
        if not why and not old.sampled and old.after == other.after and old.type == other.type != WRITTEN:
            why = "it stands in the same place, with the same type"
        pairs += [(score, Rename(old.name, other.name, why))] if why else []
    for _, rename in sorted(pairs, key=lambda pair: -pair[0]):
        if not any(rename.old == taken.old or rename.new == taken.new for taken in chosen):
            chosen.append(rename)
    return chosen


def _sample(subject: Subject, day: date, names: Sequence[str]) -> dict[str, list[str]]:
    """Nothing, for a column that the source no longer has."""
    with suppress(CannotCheck):
        if held := [
            name for name in names if subject.probe.row_count(day) and fold(name) in subject.probe.columns(day)
        ]:
            rows = subject.probe.rows([day])
            texts = (
                f"CASE WHEN NOT {rows.missing(name)} THEN CAST({rows.value(name)} AS VARCHAR) END" for name in held
            )
            found = rows.query(f"SELECT {', '.join(texts)} FROM day_rows LIMIT {SAMPLE_ROWS}")
            return {name: [row[n] for row in found if row[n] is not None] for n, name in enumerate(held)}
    return {}
