"""The first table and the headline: what can be relied on, in the readers' own terms."""

from collections.abc import Mapping, Sequence
from datetime import date

from reportgen.config.settings import Config, Domain
from reportgen.model import Check, DomainReport, Fact, Outcome, PipelineReport, Reliance, Status
from reportgen.schedule import DAY
from reportgen.words import count, listed

MOST_PIPELINES = 3  # told in one row; the rest are counted
MOST_FINDINGS = 2
_UPSTREAM = {
    Reliance.DATED: "is behind",
    Reliance.CAVEAT: "needs care",
    Reliance.UNKNOWN: "could not be checked",
    Reliance.UNRELIABLE: "must not be relied on",
}
_UNASSESSED = {"dbt": "its dbt tests", "nulls": "missing values"}
_PASSED = {"volume": "row count", "uniqueness": "keys", "nulls": "other columns", "reconciliation": "total"}


def rows(config: Config, pipelines: Sequence[PipelineReport], today: date) -> tuple[DomainReport, ...]:
    """Worst first."""
    members: dict[str, list[PipelineReport]] = {}
    for pipeline in pipelines:
        members.setdefault(pipeline.domain, []).append(pipeline)
    found = [_row(name, config.domains.get(name, Domain()), each, today) for name, each in members.items()]
    return tuple(sorted(found, key=lambda row: (-row.reliance.rank, not row.affected)))


def headline(domains: Sequence[DomainReport], pipelines: Sequence[PipelineReport]) -> str:
    named = {level: [domain.name for domain in domains if domain.reliance == level] for level in Reliance}
    worst = Reliance.worst(domain.reliance for domain in domains)
    waived = list(dict.fromkeys(p.domain for p in pipelines if any(check.waiver for check in p.checks)))
    if worst == Reliance.RELIABLE:
        unjudged = any(_unassessed(pipeline) or _is_old(pipeline) for pipeline in pipelines)
        text = "Today's numbers can be relied on" + (" as far as they could be assessed" if unjudged else "")
        return f"{text}, with a waived breach in {listed(waived, 3)}." if waived else f"{text}."
    text = "; ".join(_clauses(named))
    # A total that is off, or a day that failed, is a wrong figure even where it is tolerated.
    doubted = [c for p in pipelines for c in p.findings if c.found.is_problem and c.kind not in ("freshness", "nulls")]
    if worst.rank <= Reliance.CAVEAT.rank and not doubted:
        return f"No check found a published figure wrong, but {text}."
    if rest := len(named[Reliance.RELIABLE]):
        text += f"; the other {'domain' if rest == 1 else count(rest, 'domain')} can be relied on"
        if waived := [name for name in waived if name in named[Reliance.RELIABLE]]:
            text += f" ({listed(waived, 3)} under a waiver)"
    return f"{text[0].upper()}{text[1:]}." if text.startswith(("do not", "use ")) else f"{text}."


def _clauses(named: Mapping[Reliance, Sequence[str]]) -> list[str]:
    forms = {
        Reliance.UNRELIABLE: "do not rely on {names}",
        Reliance.UNKNOWN: "{names} could not be checked",
        Reliance.CAVEAT: "use {names} with care",
        Reliance.DATED: "{names} {verb} behind",
    }
    return [
        form.format(names=listed(named[level], 3), verb="is" if len(named[level]) == 1 else "are")
        for level, form in forms.items()
        if named[level]
    ]


def _row(name: str, settings: Domain, members: list[PipelineReport], today: date) -> DomainReport:
    reliance = Reliance.worst(pipeline.reliance for pipeline in members)
    worst_first = sorted(members, key=lambda pipeline: -pipeline.reliance.rank)
    told = [(pipeline, text) for pipeline in worst_first if (text := _affected(pipeline))]
    texts = [text if len(members) == 1 else f"{pipeline.name}: {text}" for pipeline, text in told[:MOST_PIPELINES]]
    if len(told) > MOST_PIPELINES:
        texts.append(f"See also {listed((pipeline.name for pipeline, _ in told[MOST_PIPELINES:]), 5)}.")
    waived = any(check.waiver for pipeline in members for check in pipeline.checks)
    if settings.affects and (reliance != Reliance.RELIABLE or waived):
        texts.append(f"Affects {listed(settings.affects)}.")
    days = [pipeline.data_as_of for pipeline in members]
    return DomainReport(
        name=name,
        reliance=reliance,
        label=_label(reliance, members, waived, today),
        affected=" ".join(texts),
        unaffected=_unaffected(members) if reliance != Reliance.RELIABLE else "",
        owner=settings.owner,
        affects=settings.affects,
        links=tuple(Fact(*link) for link in settings.links.items()),
        pipelines=tuple(pipeline.name for pipeline in members),
        data_as_of=min(filter(None, days)) if all(days) else None,
    )


def _label(reliance: Reliance, members: list[PipelineReport], waived: bool, today: date) -> str:
    if reliance == Reliance.DATED and {p.data_as_of for p in members if p.reliance == reliance} == {today - DAY}:
        return "Yesterday's data"
    if reliance == Reliance.RELIABLE and waived:
        return "Reliable, with a waiver"
    if reliance == Reliance.RELIABLE and any(_unassessed(each) or _is_old(each) for each in members):
        return "Reliable as far as assessed"
    return reliance.label


def _is_old(pipeline: PipelineReport) -> bool:
    """With freshness off, nothing else would say that the figures are not today's."""
    held, expected = pipeline.data_as_of, pipeline.expected_day
    return bool(held and expected and held < expected) and all(check.kind != "freshness" for check in pipeline.checks)


def _unassessed(pipeline: PipelineReport) -> list[Check]:
    return [c for c in pipeline.checks if c.outcome == Outcome.NOT_ASSESSED and c.kind in (*_PASSED, "dbt", "evidence")]


def _affected(pipeline: PipelineReport) -> str:
    texts = [] if pipeline.arrived else [_behind(pipeline)]
    if _is_old(pipeline):
        texts.append(f"Shows {pipeline.data_as_of}; freshness is not checked.")
    if pipeline.origin:
        texts.insert(0, f"Built on {pipeline.origin}, which {_UPSTREAM[pipeline.reliance]}.")
    findings = [c for c in pipeline.findings if c.found.is_problem and (pipeline.arrived or c.kind != "freshness")]
    findings.sort(key=lambda check: (-check.found.rank, check.kind == "coverage"))  # today's before earlier days'
    shown = [check for place, check in enumerate(findings) if place < MOST_FINDINGS or check.waiver]
    for check in shown:
        text = check.gist or check.summary
        texts.append(
            text.replace("Could not be checked:", "Reason:", 1) if pipeline.reliance == Reliance.UNKNOWN else text
        )
        texts += [f"Waived until {check.waiver.until}."] if check.waiver else []
    if len(findings) > len(shown):
        texts.append(f"{count(len(findings) - len(shown), 'more finding is', 'more findings are')} in its section.")
    if unassessed := _unassessed(pipeline):
        what = (
            f"missing values in {check.column}"
            if check.kind == "nulls" and check.column
            else _UNASSESSED.get(check.kind, check.kind)
            for check in unassessed
        )
        texts.append(f"Not assessed, with nothing to judge by: {listed(dict.fromkeys(what), 3)}.")
    return " ".join(texts)


def _behind(pipeline: PipelineReport) -> str:
    held, expected = pipeline.data_as_of, pipeline.expected_day
    stopped = pipeline.status == Status.FAILED_CLOSED
    if pipeline.absence and (held or pipeline.absence.undated):
        newest = pipeline.arrived_at and f"data up to {pipeline.arrived_at:%H:%M on %Y-%m-%d}"
        return f"Shows {newest or held or 'earlier data, of unknown date'}: {pipeline.absence.text}."
    if held is None:
        return "It holds no data" + (": its only batch was stopped." if stopped else ".")
    if pipeline.arrived_at:
        newest = f"The newest data is from {pipeline.arrived_at:%H:%M on %Y-%m-%d}"
        return f"{newest}: a later batch was stopped." if stopped else f"{newest}."
    why = (
        f"the batch for {expected} was stopped before it was published"
        if stopped
        else f"the data for {expected} has not arrived"
    )
    return f"Shows {held}: {why}."


def _unaffected(members: list[PipelineReport]) -> str:
    if sound := [pipeline.name for pipeline in members if pipeline.reliance == Reliance.RELIABLE]:
        return f"Not affected: {listed(sound, 5)}."
    if len(members) > 1 or members[0].origin:
        return ""
    (only,) = members
    if only.reliance == Reliance.DATED:
        return "What it shows passed its checks."
    if only.reliance == Reliance.CAVEAT and all(check.kind == "nulls" for check in only.problems):
        doubtful = {c.kind for c in only.checks if c.found != Outcome.PASS and c not in only.problems}
        passed = dict.fromkeys(
            _PASSED[c.kind] for c in only.checks if c.kind in _PASSED.keys() - doubtful and c.found == Outcome.PASS
        )
        return f"Its {listed(passed)} passed." if passed else ""
    return ""
