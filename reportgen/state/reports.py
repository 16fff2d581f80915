"""What history keeps of each report, for the next one and for the review."""

import datetime as dt

import msgspec
from msgspec.structs import replace

from reportgen.model import Outcome, PipelineReport, Report
from reportgen.state.history import History

REPORT, PIPELINE = "report", "pipeline"


class Stamp(msgspec.Struct, frozen=True):
    as_of: dt.datetime


def kept(report: Report) -> dict[str, dict[str, object]]:
    """As `History.record` takes it."""
    return {REPORT: {"": Stamp(report.as_of)}, PIPELINE: {each.name: _trimmed(each) for each in report.pipelines}}


def pipelines(history: History, first: dt.date, last: dt.date) -> dict[dt.date, dict[str, PipelineReport]]:
    """By the report's date, oldest first. They lack charts, evidence, and the nulls checks that passed."""
    return history.results(PIPELINE, PipelineReport, first, last)


def latest_time(history: History, before: dt.date) -> dt.datetime | None:
    day = history.latest_date(REPORT, before)
    return history.results(REPORT, Stamp, day, day)[day][""].as_of if day else None


def _trimmed(pipeline: PipelineReport) -> PipelineReport:
    checks = (check for check in pipeline.checks if check.kind != "nulls" or check.outcome != Outcome.PASS)
    return replace(pipeline, checks=tuple(replace(check, evidence=(), trend=()) for check in checks), cells=())
