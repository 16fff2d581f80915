"""The evidence files that a pipeline lists, as checks in the daily report."""

from collections.abc import Sequence
from datetime import datetime, time
from pathlib import Path

from reportgen.config.outside import Evidence
from reportgen.evidence.artifact import Artifact, read
from reportgen.evidence.policy import HOUR, Policy
from reportgen.evidence.promotion import open_scorecards
from reportgen.evidence.scorecard import Finding, Route, Thresholds
from reportgen.evidence.standing import Standing
from reportgen.model import Fact, Outcome, Waived
from reportgen.words import count

KIND = "evidence"
MOST_SHOWN = 10
# Rejected rows are absent from the data rather than wrong in it, so a backlog is short of a stop.
_OUTCOMES = {
    "unproven": Outcome.ERROR,
    "failed": Outcome.STOP,
    "unapproved": Outcome.STOP,
    "backlog": Outcome.WARN,
    "warning": Outcome.WATCH,
}
_BRIEFS = {Outcome.STOP: "failed", Outcome.WARN: "over its limit", Outcome.WATCH: "warns"}


def weigh(standing: Standing, settings: Evidence, folder: Path) -> None:
    day, zone = standing.found.data_as_of or standing.found.expected_day, standing.as_of.tzinfo
    assert zone
    artifacts = {
        file.label: read(
            file.label, folder / Path(file.path.replace("{day}", str(day))).expanduser(), file.required, zone
        )
        for file in settings.files
    }
    open_scorecards(artifacts)
    policy, weighed = _policy(standing, settings), []
    for artifact in artifacts.values():
        if other := _of_other_data(standing, artifact):
            summary = f"{artifact.name} is about {other}, so it says nothing of what readers see"
            standing.add(KIND, Outcome.NOT_ASSESSED, summary, "of another batch", artifact.name)
        else:
            weighed.append(artifact)
    findings = []
    for artifact in weighed:
        own, score = policy.findings(artifact), artifact.given_score
        findings += own if score is None else own + policy.score_findings(artifact.name, score)
    findings = policy.waive(findings, weighed)
    for artifact in weighed:
        _add(standing, artifact, [finding for finding in findings if finding.evidence == artifact.name])


def _policy(standing: Standing, settings: Evidence) -> Policy:
    oldest, held = standing.oldest_proof(settings.max_age), standing.found.data_as_of
    if held and not standing.found.arrived:  # evidence as old as the data that readers see will do
        oldest = min(oldest, datetime.combine(held, time(), standing.as_of.tzinfo).timestamp())
    thresholds = Thresholds(
        min_score=settings.min_score,
        warning_score=settings.warning_score,
        max_quarantine_rows=settings.max_quarantine_rows,
        max_exception_ratio=float(settings.max_exception_ratio / 100),
        max_exception_age_hours=settings.max_exception_age / HOUR,
        max_evidence_age_hours=max(0, standing.as_of.timestamp() - oldest) / HOUR.seconds,
    )
    return Policy(Route.parse(settings.route) if settings.route else None, thresholds, standing.as_of)


def _of_other_data(standing: Standing, artifact: Artifact) -> str | None:
    """A batch that was kept out must not condemn the data that stayed, nor may a later batch vouch for it."""
    batch, found = artifact.batch, standing.found
    if batch and batch.pipeline == standing.name:
        if batch.stopped and batch.day and batch.day >= (found.data_as_of or batch.day):
            return "a batch that the gate stopped"
        if batch.day and found.data_as_of and batch.day > found.data_as_of:
            return f"the batch for {batch.day}"
        if batch.day and found.data_as_of and batch.day < found.data_as_of:
            artifact.flaws.append(("other_day", f"is about the batch for {batch.day}, not {found.data_as_of}"))
    elif found.refused and not found.arrived and artifact.written and artifact.written >= standing.run_began:
        return "the run that was stopped"
    return None


def _add(standing: Standing, artifact: Artifact, findings: Sequence[Finding]) -> None:
    name = artifact.name
    if not findings:
        written = f", as of {standing.clock(artifact.written)}" if artifact.written else ""
        if not artifact.only_a_waiver:
            standing.add(KIND, Outcome.PASS, f"{name} passed{written}", "passed", name)
        return
    # Evidence that cannot be taken is no proof of a failure either.
    unproven = [finding for finding in findings if finding.kind == "unproven"]
    worst, *rest = unproven or sorted(findings, key=lambda finding: -_outcome(finding).rank)
    found = _OUTCOMES[worst.kind]
    summary, facts = worst.text, [Fact("Also", finding.text) for finding in rest[:MOST_SHOWN]]
    facts += [Fact("Also", f"{count(len(rest) - MOST_SHOWN, 'more finding')}.")] if len(rest) > MOST_SHOWN else []
    if standing.pipeline.sensitive:  # the file's own words may quote any value
        summary, facts = f"{name}: {worst.code.removeprefix(f'{name}.').partition(':')[0].replace('_', ' ')}", []
    waiver = worst.waiver and Waived(found, worst.waiver.approver, worst.waiver.reason, worst.waiver.until.date())
    brief = f"{name} {_BRIEFS[found]}" if found != Outcome.ERROR else f"no proof from {name}"
    standing.add(KIND, _outcome(worst), f"The evidence {summary}", brief, name, evidence=tuple(facts), waiver=waiver)


def _outcome(finding: Finding) -> Outcome:
    """A waiver takes a finding one step down, as one in the notes does."""
    found = _OUTCOMES[finding.kind]
    return found if not finding.waiver else Outcome.WARN if found == Outcome.STOP else Outcome.WATCH
