"""Runs the checks of a day's rows. The report, the gate and a replay all judge through here."""

import importlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol, cast

from reportgen.checks.subject import Period, Subject
from reportgen.config.settings import Pipeline
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Metric
from reportgen.model import Check

# Each is a key of a pipeline's settings and a module of this package, which is imported only where it is on.
KINDS = ("volume", "uniqueness", "nulls", "reconciliation", "rules")


class Kind(Protocol):
    def metrics(self, subject: Subject, period: Period) -> list[Metric[object]]:
        """Its share of the day's scan."""

    def judge(self, subject: Subject, period: Period) -> list[Check]:
        """May raise CannotCheck."""

    def describe(self, pipeline: Pipeline) -> str:
        """Its thresholds, in words."""


def kinds_on(pipeline: Pipeline) -> dict[str, Kind]:
    on = [kind for kind in KINDS if getattr(pipeline, kind)]
    return {kind: cast(Kind, importlib.import_module(f"reportgen.checks.{kind}")) for kind in on}


def measure(subject: Subject, periods: Sequence[Period], also: Sequence[Metric[object]] = ()) -> None:
    """One scan for what all the checks will ask of these periods, which share a cut."""
    metrics = list(also)
    for kind in kinds_on(subject.pipeline).values():
        with suppress(CannotCheck):  # `judge` will meet it again, and report it
            metrics += kind.metrics(subject, periods[-1])
    subject.probe.measure(metrics, [period.day for period in periods], periods[-1].row_cut)


def judge(subject: Subject, period: Period, only: Sequence[str] = KINDS) -> list[Check]:
    """A check that cannot run spoils only itself."""
    checks = []
    for name, kind in kinds_on(subject.pipeline).items():
        try:
            if name in only and subject.looks_headerless(period.day):
                raise CannotCheck("it has none of the day before's column names, so its header row may be missing")
            checks += kind.judge(subject, period) if name in only else []
        except CannotCheck as error:
            checks.append(subject.failure(name, period.day, error))
    return checks
