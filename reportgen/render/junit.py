"""The report as JUnit XML, for CI: a suite for each pipeline, and a case for each check."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reportgen import atomic
from reportgen.model import Check, Outcome, PipelineReport, Reliance, Report

_TAGS = {Outcome.WARN: "failure", Outcome.STOP: "failure", Outcome.ERROR: "error", Outcome.NOT_ASSESSED: "skipped"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(report: Report, path: Path) -> None:
    root = Element("testsuites", name=report.title)
    suites = [(pipeline.name, list(_cases(pipeline))) for pipeline in report.pipelines]
    if report.faults:
        faults = enumerate(report.faults, 1)
        suites.append(("reportgen", [_case("reportgen", f"run.{n}", "error", "error", fault) for n, fault in faults]))
    for name, cases in suites:
        suite = SubElement(root, "testsuite", name=name, timestamp=f"{report.as_of:%Y-%m-%dT%H:%M:%S}")
        suite.extend(cases)
        _count(suite)
    _count(root)
    indent(root)
    atomic.write(path, _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=True)) + "\n")


def _cases(pipeline: PipelineReport) -> Iterator[Element]:
    for check in pipeline.checks:
        name = check.id.removeprefix(f"{pipeline.name}.")
        yield _case(pipeline.name, name, _TAGS.get(check.outcome), check.outcome, check.summary, _details(check))
    # Its own checks may all pass while it is built on bad data, and CI must not show that as green.
    if pipeline.reliance != Reliance.RELIABLE and (pipeline.origin or not pipeline.problems):
        why = f": it is built on {pipeline.origin}" if pipeline.origin else ""
        tag = "error" if pipeline.reliance == Reliance.UNKNOWN else "failure"
        yield _case(pipeline.name, "reliance", tag, pipeline.reliance, f"{pipeline.reliance.label}{why}.")


def _details(check: Check) -> str:
    waiver = check.waiver
    waived = [f"Waived by {waiver.owner} until {waiver.until}: {waiver.reason}"] if waiver else []
    return "\n".join([*waived, *(f"{fact.label}: {fact.text}" for fact in check.evidence)])


def _case(suite: str, name: str, tag: str | None, kind: str, message: str, details: str = "") -> Element:
    case, text = Element("testcase", classname=suite, name=name, time="0"), f"{message}\n{details}".strip()
    if tag == "skipped":
        SubElement(case, tag, message=message)
    elif tag:
        SubElement(case, tag, type=str(kind), message=message).text = text
    else:
        SubElement(case, "system-out").text = text
    return case


def _count(element: Element) -> None:
    for name, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        element.set(name, str(sum(1 for _ in element.iter(tag))))
    element.set("time", "0")
