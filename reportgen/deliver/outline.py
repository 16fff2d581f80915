"""A message as a list of plain blocks, verdict first, cut to size with what was left out counted.

Each channel only spells the blocks in its own markup.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from reportgen.deliver.channel import Message
from reportgen.model import Fact, PipelineReport, Reliance, Report
from reportgen.words import count, listed, sentence

T = TypeVar("T")
Tone = Literal["good", "note", "care", "blind", "bad"]
SIGNS: dict[Tone, str] = {"good": "✅", "note": "🕒", "care": "⚠️", "blind": "❓", "bad": "❌"}
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("reliable", "pass"), "good"),
    **dict.fromkeys(("dated", "watch"), "note"),
    **dict.fromkeys(("caveat", "warn"), "care"),
    **dict.fromkeys(("unknown", "error"), "blind"),
    **dict.fromkeys(("unreliable", "stop"), "bad"),
}
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # in XML or a header
MOST_LISTED = 12  # changes, and score alerts
MOST_FACTS = 16  # for one pipeline
ROWS_TO_A_SECTION = 20  # a row of checks is far shorter, so more of them are kept
LONGEST_NAME = 200


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone | None = None

    @property
    def signed(self) -> str:
        """For where there is no colour."""
        return f"{SIGNS[self.tone]} {self.text}" if self.tone else self.text


@dataclass(frozen=True)
class Block:
    """`facts` are rows of a label and its text, `prose` is the notes' Markdown, and a `banner` is a verdict."""

    kind: Literal["title", "heading", "subheading", "banner", "paragraph", "aside", "prose", "link", "table", "facts"]
    text: str = ""
    tone: Tone | None = None
    url: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Text]] = ()

    @property
    def signed(self) -> str:
        return Text(self.text, self.tone).signed


def clipped(text: str, longest: int) -> str:
    text = _UNWRITABLE.sub(" ", text)
    return text if len(text) <= longest else f"{text[:longest]}… [{count(len(text) - longest, 'more character')}]"


def one_line(text: str, longest: int = LONGEST_NAME) -> str:
    return clipped(" ".join(text.split()), longest)


def subject(message: Message) -> str:
    """The verdict on one line, with its worst part first, where an inbox will not cut it off."""
    report, level = message.report, message.report.summary.reliance
    worst = (domain.name for domain in report.domains if domain.reliance == level)
    verdict = (
        report.summary.headline.rstrip(".") if level == Reliance.RELIABLE else f"{level.label}: {listed(worst, 3)}"
    )
    start = ("Correction: " if message.corrects else "") + ("Incomplete run. " if report.faults else "")
    alerts = f"; {count(len(report.alerts), 'score alert')}" if report.alerts else ""
    return f"{start}{one_line(verdict)}{alerts} | {one_line(report.title, 100)} {report.date}"


def correction(message: Message) -> list[Block]:
    if not message.corrects:
        return []
    if message.corrects == message.report.summary.headline:
        return [Block("banner", "Correction. The findings have changed since this was first sent.", "care")]
    return [
        Block("banner", f"Correction. This replaces what was sent earlier: “{one_line(message.corrects, 400)}”", "care")
    ]


def largest(top: int, make: Callable[[int], T], fits: Callable[[T], bool]) -> tuple[int, T]:
    """The most items, up to `top`, with which the result fits; and that result."""
    if fits(whole := make(top)):
        return top, whole
    most = max(0, bisect_left(range(top), True, key=lambda most: not fits(make(most))) - 1)
    return most, make(most)


class Outline:
    """`longest` bounds each text. `checks` adds the table of checks and the thresholds, for a page."""

    def __init__(self, message: Message, longest: int, *, checks: bool = False) -> None:
        self.message, self.report, self.longest, self.checks = message, message.report, longest, checks
        report = message.report
        self.top = max(map(len, (report.pipelines, report.disputes, report.actions, report.alerts, report.remarks)))

    def fit_first(self, spell: Callable[[list[Block]], T], fits: Callable[[T], bool]) -> T:
        return largest(self.top, lambda most: spell(self.first(most)), fits)[1]

    def fit_detail(self, spell: Callable[[list[Block]], T], fits: Callable[[T], bool]) -> T:
        return largest(self.top, lambda most: spell(self.detail(most)), fits)[1]

    def fit_whole(self, spell: Callable[[list[Block]], T], fits: Callable[[T], bool]) -> T:
        """Detail gets only the room that the first table leaves."""
        rows, _ = largest(self.top, lambda most: spell(self.first(most) + self.detail(0)), fits)
        return largest(self.top, lambda most: spell(self.first(rows) + self.detail(most)), fits)[1]

    def first(self, most: int) -> list[Block]:
        """The verdict, the first table, and what is new."""
        report, summary, few = self.report, self.report.summary, min(most, MOST_LISTED)
        checked = f"{count(len(report.pipelines), 'pipeline')} checked at {report.as_of:%H:%M} {report.timezone}"
        blocks = [
            Block("title", f"{one_line(report.title, 100)}, {report.date:%A %Y-%m-%d}"),
            Block("banner", one_line(summary.headline, 600), _TONES[summary.reliance]),
            *correction(self.message),
        ]
        if report.faults:
            faults = one_line(listed(report.faults, 2), 400)
            blocks.append(Block("banner", f"This run is incomplete: {sentence(faults)}", "blind"))
        blocks += self._domains(most)
        if alerts := report.alerts[: most if self.checks else few]:
            blocks += [Block("subheading", "Score alerts"), self._facts(Fact(a.domain, a.text) for a in alerts)]
        if changes := report.changes[: most if self.checks else few]:
            facts = (Fact(change.label, f"{change.pipeline}, {change.text}") for change in changes)
            blocks += [Block("subheading", f"Since {report.previous_date}"), self._facts(facts)]
        blocks += _left_out(
            (len(report.alerts) - len(alerts), "score alert"), (len(report.changes) - len(changes), "change")
        )
        blocks.append(Block("aside", f"{summary.overall}. {checked}."))
        if self.message.link:
            blocks.append(Block("link", "Open the full report", url=self.message.link))
        return blocks

    def detail(self, most: int) -> list[Block]:
        """Each pipeline's account, the disputes and the actions."""
        report, sections = self.report, self.report.sections
        blocks = list(self._checks(most * ROWS_TO_A_SECTION)) if self.checks else []
        for pipeline in sections[:most]:
            blocks += self._section(pipeline)
        if report.disputes[:most]:
            blocks.append(Block("heading", "What no check can catch"))
        for dispute in report.disputes[:most]:
            blocks.append(Block("subheading", one_line(dispute.title)))
            blocks.append(Block("aside", f"With {one_line(dispute.owner)}, open for {count(dispute.age_days, 'day')}."))
            blocks += self._prose(dispute.text)
        if rows := [
            (
                self._text(action.action),
                Text(one_line(action.owner or "Unassigned")),
                Text(f"{action.due}, overdue", "bad") if action.overdue else Text(str(action.due or "")),
            )
            for action in report.actions[:most]
        ]:
            blocks += [Block("heading", "Actions"), Block("table", columns=("Action", "Owner", "By"), rows=rows)]
        return blocks + _left_out(
            (len(sections) - most, "pipeline section"),
            (len(report.disputes) - most, "dispute"),
            (len(report.actions) - most, "action"),
        )

    def _domains(self, most: int) -> Iterator[Block]:
        domains = self.report.domains
        told = [domain for domain in domains if domain.affected or domain.reliance != Reliance.RELIABLE]
        quiet = domains[len(told) :]
        rows = [
            (Text(one_line(d.name)), Text(d.label, _TONES[d.reliance]), self._text(f"{d.affected} {d.unaffected}"))
            for d in (told[:most] if len(quiet) > 1 else domains[:most])
        ]
        if len(quiet) > 1:
            name = count(len(quiet), "more domain") if told else f"All {count(len(quiet), 'domain')}"
            rows.append((Text(name), Text("Reliable", "good"), self._text(listed((d.name for d in quiet), 12))))
        if rows:
            yield Block("table", columns=("Domain", "Reliance", "What is affected"), rows=rows)
        if rest := (told if len(quiet) > 1 else domains)[most:]:
            levels = Counter(domain.reliance.label for domain in rest)
            tally = ", ".join(f"{amount:,} “{label}”" for label, amount in levels.items())
            yield Block("paragraph", f"Left out: {count(len(rest), 'more domain')} ({tally}).")

    def _checks(self, most: int) -> Iterator[Block]:
        report = self.report
        shown = worst_first(report)[:most] if most < len(report.pipelines) else report.pipelines
        rows = [
            (Text(one_line(each.name)), *(Text(one_line(c.text), _TONES.get(c.outcome or "")) for c in each.cells))
            for each in shown
        ]
        if rows:
            yield Block("heading", "The checks")
            yield Block("table", columns=("Pipeline", *map(str.capitalize, report.check_kinds)), rows=rows)
        for title, facts in (("Thresholds in force", report.thresholds), ("Also worth knowing", report.remarks[:most])):
            if facts:
                yield from (Block("subheading", title), self._facts(facts))
        yield from _left_out((len(report.pipelines) - most, "pipeline"), (len(report.remarks) - most, "remark"))

    def _section(self, pipeline: PipelineReport) -> Iterator[Block]:
        section = pipeline.section
        assert section
        facts = [fact for stop in section.stops[-2:] for fact in stop.facts]
        for check in pipeline.told:
            facts.append(Fact(check.kind.capitalize(), check.summary))
            if waiver := check.waiver:
                facts.append(Fact("Waiver", f"By {waiver.owner}, until {waiver.until}. {waiver.reason}"))
            evidence = check.evidence if self.checks else [cause.fact for cause in check.causes[:1]]
            facts += [fact for fact in evidence if not fact.code]
        most = MOST_FACTS * (10 if self.checks else 1)
        notes = section.incidents[:3]
        causes = [fact for note in notes for fact in (Fact("Cause", note.cause), Fact("Fix", note.fix)) if fact.text]
        yield Block("heading", f"{one_line(pipeline.name)}: {section.title}")
        yield Block("paragraph", self._text(section.opening).text)
        if shown := [*facts[:most], *section.facts, *causes]:
            yield self._facts(shown)
        for note in notes:
            yield from self._prose(note.text)
        yield from _left_out(
            (len(section.stops) - 2, "stop"), (len(facts) - most, "finding"), (len(section.incidents) - 3, "note")
        )

    def _text(self, text: str) -> Text:
        return Text(one_line(text, self.longest))

    def _facts(self, facts: Iterable[Fact]) -> Block:
        return Block("facts", rows=[(Text(one_line(fact.label)), self._text(fact.text)) for fact in facts])

    def _prose(self, text: str) -> list[Block]:
        return [Block("prose", clipped(text.strip(), self.longest))] if text.strip() else []


def worst_first(report: Report) -> list[PipelineReport]:
    return sorted(report.pipelines, key=lambda pipeline: -pipeline.reliance.rank)


def _left_out(*amounts: tuple[int, str]) -> list[Block]:
    counted = [count(amount, f"more {noun}") for amount, noun in amounts if amount > 0]
    return [Block("paragraph", f"Left out: {listed(counted)}.")] if counted else []
