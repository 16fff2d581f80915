"""What one evidence file says, under whichever of the usual field names it says it."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, tzinfo
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from reportgen.errors import CannotCheck, UsageError
from reportgen.evidence.fields import Fields, content, exact, parse
from reportgen.evidence.scorecard import NAME, SCHEMA, STANDARD, Exceptions, Route, Scorecard
from reportgen.words import listed, quoted

MOST_MB = 64
PASSING = {"passed", "pass", "ok", "success", "succeeded", "clean", "healthy"}
WARNING = {"warning", "warn"}
FAILING = {"failed", "fail", "failure", "blocked", "regression", "rollback_required", "quarantine_sla_breached"}
UNAPPROVED = {"waiver_required", "manual_approval_required"}
INCONCLUSIVE = {"error", "skipped", "not_assessed", "running", "pending"}
_COUNTS = ("exception_count", "quarantined_rows", "failed_rows", "summary.quarantined_rows", "summary.failed_rows")


class Claim(NamedTuple):
    """A dimension as its file gives it."""

    name: str
    score: float | None
    passed: bool | None
    weight: float
    summary: str
    blockers: list[str]
    warnings: list[str]


class Approval(NamedTuple):
    """A waiver as its file gives it, which may well be incomplete."""

    required: bool
    approved: bool
    approver: str
    until: datetime | None
    lifts: list[str]
    reason: str


class Batch(NamedTuple):
    """The batch that an artifact of reportgen's own gate is about."""

    pipeline: str
    day: date | None
    stopped: bool


@dataclass
class Artifact:
    name: str
    path: Path | None
    required: bool
    flaws: list[tuple[str, str]] = field(default_factory=list)  # why it proves nothing: a code, and words
    sha256: str | None = None
    written: datetime | None = None
    dated: bool = False  # the file gives its own time
    routes: list[Route] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)
    failed: bool = False
    stated_score: float | None = None
    claims: list[Claim] = field(default_factory=list)
    exceptions: Exceptions = field(default_factory=Exceptions)
    differences: dict[str, int] = field(default_factory=dict)
    blockers: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    summary: str = ""
    approval: Approval | None = None
    only_a_waiver: bool = False
    batch: Batch | None = None
    scorecard: Scorecard | None = None

    @property
    def missing(self) -> bool:
        return any(code == "missing" for code, _ in self.flaws)

    @property
    def given_score(self) -> Fraction | None:
        """Its own, or else the weighted mean of its dimensions'."""
        if self.stated_score is not None:
            return exact(self.stated_score)
        scored = [(exact(c.score), exact(c.weight)) for c in self.claims if c.score is not None and c.weight]
        return Fraction(sum(s * w for s, w in scored), sum(w for _, w in scored)) if scored else None

    @property
    def weight(self) -> Fraction:
        if self.only_a_waiver or self.scorecard or (self.missing and not self.required):
            return Fraction(0)
        return Fraction(sum(exact(claim.weight) for claim in self.claims) or 1)


def read(name: str, path: Path | None, required: bool, zone: tzinfo) -> Artifact:
    """Never raises: what is wrong with the file goes into `flaws`. `zone` is for times that have no offset."""
    found = Artifact(name, path, required)
    if path is None or not path.exists():
        found.flaws.append(("missing", "is missing" if path else "was not attached"))
        return found
    code = "unreadable"
    try:
        raw = content(path, MOST_MB)
        found.sha256 = hashlib.sha256(raw).hexdigest()
        found.written = datetime.fromtimestamp(path.stat().st_mtime, zone)
        code = "invalid_json"
        if not raw.strip():
            raise CannotCheck("is empty")
        values = parse(raw)
        code = "invalid_shape"
        if not isinstance(values, dict):
            raise CannotCheck("is not a JSON object")
        if str(values.get("schema")).startswith(f"reportgen.{NAME}."):
            _read_scorecard(found, values)
        else:
            _read_fields(found, Fields(values, []), zone)
    except CannotCheck as error:
        found.flaws.append((code, str(error)))
    return found


def _read_scorecard(found: Artifact, values: dict[str, Any]) -> None:
    if values["schema"] != SCHEMA:
        raise CannotCheck(f"is not {SCHEMA}; if a newer reportgen wrote it, upgrade this one")
    try:
        card = msgspec.convert(values, Scorecard)
    except (msgspec.ValidationError, UsageError, UnicodeError) as error:
        raise CannotCheck(f"is not a whole scorecard: {error}") from None
    found.scorecard, found.routes, found.statuses = card, [card.route], [card.status]
    found.written, found.dated = card.generated_at, True
    found.failed = not card.passed or bool(card.blockers) or card.status not in ("passed", "warning")


def _read_fields(found: Artifact, fields: Fields, zone: tzinfo) -> None:
    passed = fields.flag("passed")
    quality, _ = fields.inner("quality"), fields.inner("decision")
    statuses = fields.typed(str, "text", "status", "decision.status", nullable=False)
    found.statuses = [re.sub(r"[- ]", "_", status.strip().lower()) for status in statuses]
    found.stated_score = min(fields.figures("quality.score", "score", "decision.score", most=100), default=None)
    found.claims = _claims(found.name, quality) if quality else []
    found.exceptions = _exceptions(found.name, fields)
    found.differences = _differences(fields)
    found.blockers = fields.messages("blockers", "decision.blockers")
    found.warnings = fields.messages("warnings", "decision.warnings")
    # A tool that lists findings and still says that it passed has weighed them.
    (found.warnings if passed else found.blockers).extend(fields.messages("violations", "findings"))
    found.failed = passed is False or bool(found.blockers) or bool(FAILING & set(found.statuses))
    found.summary = fields.remark("summary", "message")
    found.routes = _routes(fields)
    if times := fields.moments("generated_at", "checked_at", "finished_at", "timestamp", "created_at", zone=zone):
        found.written, found.dated = times[0], True
    if str(fields.values.get("schema")).startswith("reportgen.") and (batch := fields.inner("batch")):
        day = next((moment.date() for moment in batch.moments("day", zone=zone)), None)
        found.batch = Batch(batch.text("pipeline"), day, batch.text("decision") == "stopped")
    waiver = fields.inner("waiver") or (fields if fields.has("lifts") else None)
    found.approval = _approval(waiver, zone) if waiver else None

    for status in found.statuses:
        if status in INCONCLUSIVE:
            found.flaws.append(("inconclusive", f"proves nothing, since its status is {quoted(status)}"))
        elif status not in PASSING | WARNING | FAILING | UNAPPROVED:
            found.flaws.append(("unknown_status", f"has the unknown status {status[:60]!a}"))
    if fields.complaints:
        found.flaws.append(("invalid_type", f"cannot be taken as it is: {listed(fields.complaints, 5)}"))
    elif not _has_result(found, fields):
        found.only_a_waiver = bool(waiver) and (not found.required or "waiver" in found.name)
        if not found.only_a_waiver:
            raise CannotCheck("gives no result: it needs `passed`, a `status`, a score or a count of exceptions")


def _has_result(found: Artifact, fields: Fields) -> bool:
    figures = (found.stated_score, found.exceptions.count, found.exceptions.ratio)
    said = fields.has("passed", "blockers", "violations", "findings") or found.statuses
    return bool(said or found.claims or found.differences or any(figure is not None for figure in figures))


def _claims(evidence: str, quality: Fields) -> list[Claim]:
    given = quality.values.get("dimensions")
    if isinstance(given, list):
        named = [(f"{evidence}_{place}", item) for place, item in enumerate(given, 1)]
    else:
        named = [pair for each in quality.typed(dict, "an object or a list", "dimensions") for pair in each.items()]
    claims = []
    for name, item in named:
        fields = Fields(item if isinstance(item, dict) else {"score": item}, quality.complaints, f"dimension {name}: ")
        if not fields.has("score", "passed"):
            quality.complain(f"dimensions.{name}", "a score, or an object with `score` or `passed`", item)
        claims.append(
            Claim(
                name=Fields({"name": name} | fields.values, []).remark("name"),
                score=next(iter(fields.figures("score", most=100)), None),
                passed=fields.flag("passed"),
                weight=next(iter(fields.figures("weight")), 1),
                summary=fields.remark("summary"),
                blockers=fields.messages("blockers"),
                warnings=fields.messages("warnings"),
            )
        )
    return claims


def _exceptions(name: str, fields: Fields) -> Exceptions:
    """Where a figure is given under several names, the largest counts."""
    counts = fields.amounts(*_COUNTS, "exceptions.count", "exceptions.total_count", rows=True)
    if not isinstance(fields.values.get("exceptions", {}), dict):
        counts += fields.amounts("exceptions", rows=True)
    if name == STANDARD[1] or (fields.has("entries") and fields.has("total_rows")):
        # An export of the quarantine itself: its rows are the exceptions, unless it counts those apart.
        counts = counts or fields.amounts("total_rows", "entries", rows=True)
    ratios = fields.amounts("exception_ratio", "failed_ratio", "exceptions.ratio", "exceptions.max_ratio", most=1)
    ages = fields.amounts("max_exception_age_hours", "exceptions.max_age_hours", "exceptions.age_hours")
    return Exceptions(
        count=int(max(counts)) if counts else None,
        ratio=max(ratios, default=None),
        max_age_hours=max(ages, default=None),
    )


def _differences(fields: Fields) -> dict[str, int]:
    """The rows on which a reconciliation's two sides disagree."""
    found = {}
    for way in ("missing", "extra", "mismatched"):
        paths = [f"{outer}{way}{ending}" for outer in ("", "summary.") for ending in ("_rows", "_count")]
        paths += [path for path, value in fields.each(way, f"summary.{way}") if type(value) in (int, list)]
        if counts := fields.amounts(*paths, rows=True):
            found[way] = int(max(counts))
    return found


def _routes(fields: Fields) -> list[Route]:
    """Each way in which the file names its route. A part that it leaves out is empty."""
    written = fields.values.get("route")
    route = Fields({"case_id": written}, []) if isinstance(written, str) else fields.inner("route")
    if route is None:
        return []
    found = [Route.of(route.text("source"), route.text("sink"), route.text("strategy"))]
    for name in filter(None, map(route.text, ("case_id", "colon_id"))):
        parts = re.fullmatch(r"(.+):(.+):(.+)", name) or re.fullmatch(r"(?i)(.+?)_to_(.+)__(.+)", name)
        if parts:
            found.append(Route.of(*parts.groups()))
        else:
            fields.complain("route", "named as SOURCE_to_SINK__STRATEGY or SOURCE:SINK:STRATEGY", name)
    return found


def _approval(waiver: Fields, zone: tzinfo) -> Approval:
    required, approved = bool(waiver.flag("required")), waiver.flag("approved")
    ends = waiver.moments("until", "expires_at", "expires", zone=zone, day_at=time.max)
    return Approval(
        required=required,
        approved=not required and bool(waiver.has("lifts")) if approved is None else approved,
        approver=waiver.text("approver", "approved_by"),
        until=min(ends, default=None),
        lifts=waiver.messages("lifts"),
        reason=waiver.remark("reason"),
    )
