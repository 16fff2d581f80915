"""What the notes allow one pipeline: days left out, a new normal, and waivers."""

from datetime import date
from fractions import Fraction

from msgspec.structs import replace

from reportgen.config.notes import Notes, Waiver
from reportgen.model import Check, Outcome, Waived
from reportgen.sources.layout import fold

_STEP_DOWN = {Outcome.STOP: Outcome.WARN, Outcome.WARN: Outcome.WATCH}


class Allowances:
    def __init__(self, notes: Notes, pipeline: str) -> None:
        baselines = [note for note in notes.baselines if note.pipeline == pipeline]
        self.excluded = {day for note in baselines for day in note.exclude}
        self._starts = [note.start for note in baselines if note.start]
        self._waivers = [waiver for waiver in notes.waivers if waiver.pipeline == pipeline]

    def start(self, day: date) -> date:
        """The first day that this day's baselines may use."""
        return max((start for start in self._starts if start <= day), default=date.min) if self._starts else date.min

    def waived(self, check: Check, on: date, size: Fraction | None = None) -> Check:
        """`size` is the percentage that `up_to` bounds. With none, only a waiver that has no bound applies."""
        for waiver in self._waivers if check.outcome in _STEP_DOWN else ():
            within = waiver.up_to is None or (size is not None and abs(size) <= waiver.up_to)
            if within and _names(waiver, check) and (waiver.opened or on) <= on <= waiver.until:
                waived = Waived(check.outcome, waiver.owner, waiver.reason, waiver.until)
                return replace(check, outcome=_STEP_DOWN[check.outcome], waiver=waived)
        return check


def _names(waiver: Waiver, check: Check) -> bool:
    if waiver.rule and not (check.rule and check.rule.name == waiver.rule):
        return False
    return waiver.check == check.kind and (waiver.column is None or fold(waiver.column) == fold(check.column or ""))
