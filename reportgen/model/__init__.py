"""The results, as plain frozen values.

Every string is plain text, to be escaped by whatever shows it, except the fields marked as Markdown.
"""

from reportgen.model.check import Backlog, Cause, Check, Conformity, Fact, Point, Slice, Waived
from reportgen.model.grades import Outcome, Reliance, Status
from reportgen.model.report import (
    Absence,
    Action,
    Cell,
    Change,
    ChangeKind,
    Dispute,
    DomainReport,
    Incident,
    PipelineReport,
    Report,
    Section,
    Stop,
    Summary,
)

__all__ = [
    "Absence",
    "Action",
    "Backlog",
    "Cause",
    "Cell",
    "Change",
    "ChangeKind",
    "Check",
    "Conformity",
    "Dispute",
    "DomainReport",
    "Fact",
    "Incident",
    "Outcome",
    "PipelineReport",
    "Point",
    "Reliance",
    "Report",
    "Section",
    "Slice",
    "Status",
    "Stop",
    "Summary",
    "Waived",
]
