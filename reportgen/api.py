"""The Python calls. They do what the commands do, and raise where those would exit with 1 or 2."""

import logging
import os
import tempfile
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.config.project import When, load
from reportgen.errors import ReportgenError
from reportgen.model import Report
from reportgen.state.receipts import Receipt

if TYPE_CHECKING:
    from pandas import DataFrame

    from reportgen.deliver.dispatch import Result

PathLike = str | os.PathLike[str]


class BatchStopped(ReportgenError):
    """The gate kept a batch from being published. `receipt` holds every check."""

    def __init__(self, receipt: Receipt) -> None:
        super().__init__(receipt)
        self.receipt = receipt

    def __str__(self) -> str:
        reasons = " ".join(check.summary for check in self.receipt.objections[:3])
        return f"{self.receipt.pipeline} for {self.receipt.day} was stopped: {reasons}"


class Undelivered(ReportgenError):
    """The report was written, but some deliveries failed. Sending again tries only those."""

    def __init__(self, report: Report, failures: list[str]) -> None:
        super().__init__(report, failures)
        self.report = report
        self.failures = failures

    def __str__(self) -> str:
        return "; ".join(self.failures)


def run(
    config: PathLike = "checks.yaml", *, as_of: When = None, out: PathLike | None = None, send: bool = False
) -> Report:
    """Checks every pipeline, records the run and writes the report. With `send`, it may raise Undelivered."""
    from reportgen.jobs import daily

    project, folder = load(config), Path(out) if out else None
    report = daily.run(project, project.moment(as_of), folder)
    if send:
        from reportgen.jobs import send as sending

        if failures := _failures(sending.report(project, report, folder)):
            raise Undelivered(report, failures)
    return report


def gate(
    pipeline: str,
    candidate: "PathLike | DataFrame",
    *,
    config: PathLike = "checks.yaml",
    as_of: When = None,
    day: date | str | None = None,
    publish_to: PathLike | None = None,
    table: bool = False,
    override: str | None = None,
    evidence_dir: PathLike | None = None,
    route: str | None = None,
    send: bool = False,
) -> Receipt:
    """Checks a file, a DataFrame or a `table`, and publishes it if it is fit to read. Else raises BatchStopped."""
    from reportgen.jobs.decide import decide
    from reportgen.jobs.request import Request

    project = load(config)
    request = Request(project, pipeline, project.moment(as_of), project.moment(day).date() if day else None, override)
    target, folder = os.fspath(publish_to) if publish_to else None, Path(evidence_dir) if evidence_dir else None
    if isinstance(candidate, str | os.PathLike):
        gated = decide(request, os.fspath(candidate), target, table=table, evidence_dir=folder, route=route)
    else:
        from reportgen import frames

        with tempfile.TemporaryDirectory(prefix="reportgen-") as scratch:
            written = frames.write(
                candidate, Path(scratch), Path(target) if target else None, project.pipeline(pipeline).source
            )
            gated = decide(
                request, str(written), target, table=table, evidence_dir=folder, route=route, label="a DataFrame"
            )
    receipt = gated.receipt
    if send:
        from reportgen.jobs import send as sending

        receipt, results = sending.decision(project, receipt)
        for failure in _failures(results):  # failing to page never changes the decision
            logging.getLogger("reportgen").error("%s", failure)
    if receipt.decision == "stopped":
        raise BatchStopped(receipt) from gated.unfiled
    return receipt


def _failures(results: Iterable["Result"]) -> list[str]:
    return [f"{result.entry} failed: {result.detail}" for result in results if result.failed]


def checks_frame(report: Report) -> "DataFrame":
    """One row for each check of a report."""
    from reportgen import frames

    return frames.checks({report.date: report.pipelines})


def history_frame(config: PathLike = "checks.yaml", *, first: date = date.min, last: date = date.max) -> "DataFrame":
    """One row for each check of each recorded report, less the nulls checks that passed."""
    from reportgen import frames
    from reportgen.state import reports
    from reportgen.state.history import History

    with History(load(config).state) as history:
        return frames.checks({day: each.values() for day, each in reports.pipelines(history, first, last).items()})
