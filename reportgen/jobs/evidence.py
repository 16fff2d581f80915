"""The evidence gate: judge other tools' results for one route, and write its scorecard."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from pathlib import Path

from reportgen import atomic
from reportgen.config.project import moment
from reportgen.errors import UsageError
from reportgen.evidence import promotion
from reportgen.evidence.policy import Policy
from reportgen.evidence.scorecard import NAME, Route, Scorecard, Thresholds
from reportgen.model.encoding import as_json
from reportgen.render import pages
from reportgen.words import quoted

_DEFAULT = Thresholds()


def evaluate_evidence(
    *,
    source: str,
    sink: str,
    strategy: str,
    artifacts: Mapping[str, str | os.PathLike[str]],
    output_dir: str | os.PathLike[str],
    require: Iterable[str] = (),
    sha256: Mapping[str, str] | None = None,
    as_of: str | date | datetime | None = None,
    min_score: float = _DEFAULT.min_score,
    warning_score: float = _DEFAULT.warning_score,
    max_quarantine_rows: int = _DEFAULT.max_quarantine_rows,
    max_exception_ratio: float = _DEFAULT.max_exception_ratio,
    max_exception_age_hours: float = _DEFAULT.max_exception_age_hours,
    max_evidence_age_hours: float = _DEFAULT.max_evidence_age_hours,
) -> Scorecard:
    """Writes route_data_quality.json and .md into `output_dir`. A route that may not be promoted has `passed` false."""
    thresholds = Thresholds(
        min_score=min_score,
        warning_score=warning_score,
        max_quarantine_rows=max_quarantine_rows,
        max_exception_ratio=max_exception_ratio,
        max_exception_age_hours=max_exception_age_hours,
        max_evidence_age_hours=max_evidence_age_hours,
    )
    required, folder = [require] if isinstance(require, str) else list(require), Path(output_dir)
    for name in (*artifacts, *required, *(sha256 or ())):
        if not re.fullmatch(r"[\w-]+", name):
            raise UsageError(f"{quoted(name)} cannot name evidence: use letters, digits, _ and -")
    policy = Policy(Route.parse(f"{source}:{sink}:{strategy}"), thresholds, moment(as_of, UTC))
    found = promotion.gather({name: Path(path) for name, path in artifacts.items()}, required, sha256 or {})
    json_path, markdown_path = folder / f"{NAME}.json", folder / f"{NAME}.md"
    for artifact in found:
        if artifact.path and artifact.path.resolve() in (json_path.resolve(), markdown_path.resolve()):
            raise UsageError(f"the scorecard would replace the evidence {artifact.name}; choose another output folder")
    card = promotion.judge(found, policy, folder)
    atomic.write(markdown_path, pages.Renderer().render(f"{NAME}.md.j2", card=card))
    atomic.write(json_path, as_json(card))
    return card
