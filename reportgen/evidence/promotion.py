"""The evidence gate's verdict: every artifact of one route, gathered and summed up as a scorecard."""

import os
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC
from fractions import Fraction
from pathlib import Path

from reportgen.evidence.artifact import Artifact, read
from reportgen.evidence.policy import Policy
from reportgen.evidence.scorecard import (
    NAME,
    SCHEMA,
    STANDARD,
    Backlog,
    Dimension,
    Entry,
    Exceptions,
    Finding,
    Kind,
    Scorecard,
    Status,
)
from reportgen.words import listed

_STATUSES: dict[Kind, Status] = {  # the first that applies wins
    "backlog": "quarantine_sla_breached",
    "unapproved": "waiver_required",
    "unproven": "blocked",
    "failed": "blocked",
}
_ACTIONS: dict[Kind, str] = {
    "unproven": "Produce fresh, readable evidence for this route, and attach it as {}.",
    "failed": "Mend what is reported by {}, then rerun the tool that wrote it.",
    "backlog": "Mend and reload the rejected rows counted by {}, or attach a waiver that names each limit exceeded.",
    "unapproved": "Have a steward approve a waiver for {}, with their name and an end date.",
    "warning": "Read the warnings from {} before promoting.",
}


def gather(paths: Mapping[str, Path], require: Collection[str], checksums: Mapping[str, str]) -> list[Artifact]:
    """The attached artifacts, those that an attached scorecard rests on, and those that are required and absent."""
    required = dict.fromkeys([*STANDARD, *require, *checksums])
    found = {name: read(name, path, name in required, UTC) for name, path in paths.items()}
    open_scorecards(found)
    for name in required:
        found.setdefault(name, read(name, None, True, UTC)).required = True
        if name in checksums and found[name].sha256 not in (None, checksums[name].lower()):
            found[name].flaws.append(("checksum_mismatch", "does not have the SHA-256 that was given for it"))
    return list(found.values())


def open_scorecards(found: dict[str, Artifact]) -> None:
    """A scorecard is not taken at its word: its artifacts must be unchanged, and join the rest to be judged again."""
    for card in [artifact for artifact in found.values() if artifact.scorecard]:
        _open_scorecard(card, found)


def _open_scorecard(card: Artifact, found: dict[str, Artifact]) -> None:
    assert card.scorecard and card.path
    for entry in card.scorecard.evidence:
        if entry.path is None or entry.sha256 is None:
            continue
        artifact = found.get(entry.name)
        if artifact is None or artifact.scorecard:
            artifact = read(entry.name, card.path.resolve().parent / entry.path, entry.required, UTC)
            found.setdefault(entry.name, artifact)
        if artifact.sha256 != entry.sha256:
            change = "has changed since" if artifact.sha256 else "is no longer where it was"
            card.flaws.append((f"checksum_mismatch:{entry.name}", f"rests on {entry.name}, which {change}"))


def judge(artifacts: Sequence[Artifact], policy: Policy, folder: Path) -> Scorecard:
    """`folder` is where the scorecard will be kept."""
    assert policy.route
    own = {artifact.name: policy.findings(artifact) for artifact in artifacts}
    scores = {artifact.name: _score(artifact, own[artifact.name]) for artifact in artifacts}
    weight = sum(artifact.weight for artifact in artifacts)
    score = Fraction(sum(scores[artifact.name] * artifact.weight for artifact in artifacts), weight or 1)
    findings = [finding for each in own.values() for finding in each]
    findings = policy.waive([*findings, *policy.score_findings(NAME, score)], artifacts)
    findings.sort(key=lambda finding: not finding.blocks)
    blocking = {finding.kind for finding in findings if finding.blocks}
    mildest: Status = "warning" if findings else "passed"
    failing = {finding.evidence for finding in findings if finding.blocks}
    entries = {
        artifact.name: Entry(
            name=artifact.name,
            path=_relative(artifact.path, folder) if artifact.path else None,
            required=artifact.required,
            missing=artifact.missing,
            passed=not artifact.missing and artifact.name not in failing,
            sha256=artifact.sha256,
            generated_at=artifact.written and artifact.written.replace(microsecond=0),
            score=policy.shown(scores[artifact.name]) if artifact.weight else None,
            weight=float(artifact.weight),
            summary=artifact.summary,
        )
        for artifact in artifacts
    }
    return Scorecard(
        schema=SCHEMA,
        generated_at=policy.now.replace(microsecond=0),
        route=policy.route,
        status=next((status for kind, status in _STATUSES.items() if kind in blocking), mildest),
        passed=not blocking,
        score=policy.shown(score),
        thresholds=policy.thresholds,
        required_evidence=tuple(artifact.name for artifact in artifacts if artifact.required),
        evidence=tuple(entries.values()),
        dimensions=tuple(each for item in artifacts for each in _dimensions(item, entries[item.name], policy)),
        exceptions=_backlog({artifact.name: policy.exceptions(artifact) for artifact in artifacts}),
        blockers=tuple(finding.code for finding in findings if finding.blocks),
        warnings=tuple(finding.code for finding in findings if finding.kind == "warning"),
        waived=tuple(finding.code for finding in findings if finding.waiver),
        findings=tuple(findings),
        next_actions=_next_actions(findings),
    )


def _score(artifact: Artifact, findings: Sequence[Finding]) -> Fraction:
    """What proves nothing scores nothing, whatever it says of itself."""
    kinds = {finding.kind for finding in findings}
    if "unproven" in kinds:
        return Fraction(0)
    given = artifact.given_score
    return Fraction(0 if "failed" in kinds else 100) if given is None else given


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _dimensions(artifact: Artifact, entry: Entry, policy: Policy) -> list[Dimension]:
    name = artifact.name
    if entry.score is not None and not artifact.claims:
        return [Dimension(name=name, evidence=name, score=entry.score, passed=entry.passed, weight=entry.weight)]
    return [
        Dimension(
            name=claim.name,
            evidence=name,
            score=100 * policy.passes(claim) if claim.score is None else claim.score,
            passed=policy.passes(claim),
            weight=claim.weight,
            summary=claim.summary,
        )
        for claim in artifact.claims
    ]


def _backlog(by_evidence: Mapping[str, Exceptions]) -> Backlog:
    given = {name: each for name, each in by_evidence.items() if each != Exceptions()}
    return Backlog(
        count=max((each.count or 0 for each in given.values()), default=0),
        max_ratio=max((each.ratio or 0 for each in given.values()), default=0),
        max_age_hours=max((each.max_age_hours or 0 for each in given.values()), default=0),
        by_evidence=given,
    )


def _next_actions(findings: Sequence[Finding]) -> tuple[str, ...]:
    standing = [f for f in findings if not f.waiver and not f.code.startswith(f"{NAME}.score_below")]
    actions = [
        action.format(listed(names))
        for kind, action in _ACTIONS.items()
        if (names := dict.fromkeys(finding.evidence for finding in standing if finding.kind == kind))
    ]
    if any(f.code.startswith(f"{NAME}.score_below") and not f.waiver for f in findings) and not actions:
        actions.append("Raise the score, starting with the lowest of its dimensions.")
    if ends := [finding.waiver.until for finding in findings if finding.waiver]:
        actions.append(f"Mend what is waived before {min(ends):%Y-%m-%d} is out, when it blocks again.")
    if not any(finding.blocks for finding in findings):
        actions.append("Keep this scorecard and its artifacts with the release.")
    return tuple(actions)
