"""Holds artifacts to the thresholds, and applies their waivers. It reads nothing and writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

import msgspec
from msgspec.structs import replace

from reportgen.evidence.artifact import UNAPPROVED, WARNING, Artifact, Claim
from reportgen.evidence.fields import exact
from reportgen.evidence.scorecard import Exceptions, Finding, Kind, Route, Thresholds, Waiver
from reportgen.words import count, duration, listed, number, rounded, sentence

HOUR = timedelta(hours=1)
CLOCK_DRIFT = timedelta(minutes=5)  # between the machine that wrote a file and this one
MOST_QUOTED = 200  # of one file's own messages; the rest are counted in one more


@dataclass(frozen=True)
class Policy:
    route: Route | None
    thresholds: Thresholds
    now: datetime

    def findings(self, artifact: Artifact) -> list[Finding]:
        """Everything that is amiss with one artifact, except for its score."""
        found = [*self._unproven(artifact), *self._failed(artifact), *self._backlog(artifact), *self._doubts(artifact)]
        return [finding(artifact.name, *each) for each in dict.fromkeys(found)]

    def score_findings(self, name: str, score: Fraction) -> list[Finding]:
        least, wanted = self.thresholds.min_score, self.thresholds.warning_score
        scores = f"scores {number(self.shown(score))}"
        if score < exact(least):
            return [finding(name, "failed", "score_below_min", f"{scores}, below the minimum of {number(least)}")]
        if score < exact(wanted):
            return [finding(name, "warning", "score_below_warning", f"{scores}, short of {number(wanted)}")]
        return []

    def shown(self, score: Fraction) -> float:
        return float(rounded(score, exact(self.thresholds.min_score), exact(self.thresholds.warning_score), places=2))

    def passes(self, claim: Claim) -> bool:
        by_score = claim.score is None or claim.score >= self.thresholds.min_score
        return not claim.blockers and (by_score if claim.passed is None else claim.passed)

    def exceptions(self, artifact: Artifact) -> Exceptions:
        """Rows that were open when the file was written have aged since."""
        given = artifact.exceptions
        if not (given.count and given.max_age_hours is not None and artifact.dated and artifact.written):
            return given
        minutes = max(0, (self.now.timestamp() - artifact.written.timestamp()) // 60)
        return replace(given, max_age_hours=round(given.max_age_hours + minutes / 60, 6))

    def waive(self, findings: Sequence[Finding], artifacts: Sequence[Artifact]) -> list[Finding]:
        """Marks the findings that a waiver lifts, and adds one for each waiver that is needed or is void."""
        findings, waivers = list(findings), []
        discredited = {each.evidence for each in findings if each.kind == "unproven"}
        for artifact in artifacts:
            name, approval = artifact.name, artifact.approval
            needed = bool(approval and approval.required) or bool(UNAPPROVED & set(artifact.statuses))
            if needed:
                findings.append(finding(name, "unapproved", "waiver_required", "needs a steward's approval"))
            if not approval or not approval.approved or name in discredited:
                continue
            lifts = [code if "." in code.partition(":")[0] else f"{name}.{code}" for code in approval.lifts]
            lifts += [f"{name}.waiver_required"] if needed else []
            needs = {"approver": approval.approver, "end date (`until`)": approval.until, "blocker to lift": lifts}
            if not (approval.approver and approval.until and lifts):
                lacks = listed((what for what, given in needs.items() if not given), joiner="or")
                findings.append(finding(name, "warning", "waiver_invalid", f"has a waiver that names no {lacks}"))
            elif approval.until < self.now:
                ended = f"has a waiver that ended at {approval.until:%H:%M on %Y-%m-%d}"
                findings.append(finding(name, "warning", "waiver_expired", ended))
            else:
                waivers.append(
                    Waiver(approver=approval.approver, until=approval.until, lifts=tuple(lifts), reason=approval.reason)
                )
        by_code = {code: waiver for waiver in waivers for code in waiver.lifts}
        return [
            each if each.kind in ("unproven", "warning") else replace(each, waiver=by_code.get(each.code))
            for each in findings
        ]

    def _unproven(self, artifact: Artifact) -> Iterator[tuple[Kind, str, str]]:
        if artifact.missing and not artifact.required:
            yield "warning", "optional_missing", "is missing, but is not required"
            return
        yield from (("unproven", code, text) for code, text in artifact.flaws)
        for route in artifact.routes if self.route else ():
            named = zip(msgspec.structs.astuple(route), msgspec.structs.astuple(self.route or route), strict=True)
            if any(theirs and theirs != ours for theirs, ours in named):
                yield "unproven", "route_mismatch", f"is for another route, {route}"
                break
        if artifact.written and not artifact.only_a_waiver:
            age = timedelta(seconds=self.now.timestamp() - artifact.written.timestamp())
            written = f"was written at {artifact.written.astimezone(self.now.tzinfo):%H:%M on %Y-%m-%d}"
            if age / HOUR > self.thresholds.max_evidence_age_hours:
                yield "unproven", "too_old", f"is too old to prove anything: it {written}, {duration(age)} ago"
            elif age < -CLOCK_DRIFT:
                yield "unproven", "from_future", f"{written}, after the time that it is judged for"

    def _failed(self, artifact: Artifact) -> Iterator[tuple[Kind, str, str]]:
        yield from _quoted("failed", "reported", artifact.blockers)
        if artifact.failed:
            why = f": {artifact.summary}" if artifact.summary and not artifact.blockers else ""
            yield "failed", "not_passed", f"did not pass{why}"
        for claim in artifact.claims:
            if not self.passes(claim):
                score = "" if claim.score is None else f", at {number(claim.score)}"
                why = f": {listed(claim.blockers, 5)}" if claim.blockers else ""
                yield "failed", f"dimension_failed:{claim.name}", f"fails on {claim.name}{score}{why}"
        if differing := [count(rows, f"{way} row") for way, rows in artifact.differences.items() if rows]:
            yield "failed", "rows_differ", f"found {listed(differing)}"

    def _backlog(self, artifact: Artifact) -> Iterator[tuple[Kind, str, str]]:
        found, limits = self.exceptions(artifact), self.thresholds
        for what, figure, most, words in (
            ("count", found.count, limits.max_quarantine_rows, "a count of rejected rows of {}"),
            ("ratio", found.ratio, limits.max_exception_ratio, "a ratio of rejected rows of {}"),
            ("age", found.max_age_hours, limits.max_exception_age_hours, "rejected rows that are {} hours old"),
        ):
            if figure is None:
                if 0 < (found.count or 0) <= limits.max_quarantine_rows:
                    yield "warning", f"exception_{what}_unknown", f"has rejected rows, and does not give their {what}"
            elif figure > most:
                shown = words.format(number(rounded(exact(figure), exact(most))))
                yield "backlog", f"exception_{what}_exceeded", f"has {shown}, over the limit of {number(most)}"

    def _doubts(self, artifact: Artifact) -> Iterator[tuple[Kind, str, str]]:
        said = [*artifact.warnings, *(warning for claim in artifact.claims for warning in claim.warnings)]
        yield from _quoted("warning", "warning", said)
        if not said and WARNING & set(artifact.statuses):
            yield "warning", "warning", "passed with a warning"


def finding(name: str, kind: Kind, code: str, text: str) -> Finding:
    return Finding(code=f"{name}.{code}", kind=kind, evidence=name, text=sentence(f"{name} {text}"))


def _quoted(kind: Kind, code: str, messages: Sequence[str]) -> Iterator[tuple[Kind, str, str]]:
    distinct = list(dict.fromkeys(messages))
    yield from ((kind, f"{code}:{message}", f"reports: {message}") for message in distinct[:MOST_QUOTED])
    if rest := len(distinct[MOST_QUOTED:]):
        yield kind, f"{code}:{rest}_more", f"reports {count(rest, 'more message')}"
