"""One call of the gate, on a file or a table, with the evidence that was asked for."""

from pathlib import Path

from reportgen.jobs.gate import gate_file
from reportgen.jobs.request import Gated, Request


def decide(
    request: Request,
    candidate: str,
    publish_to: str | None,
    *,
    table: bool = False,
    evidence_dir: Path | None = None,
    route: str | None = None,
    label: str | None = None,
) -> Gated:
    attest = None
    if evidence_dir or route:  # first, so that a mistake in them publishes nothing
        from reportgen.jobs.attest import writer

        attest = writer(request.project, evidence_dir, route)
    if table:
        from reportgen.jobs.table_gate import gate_table

        gated = gate_table(request, candidate, publish_to)
    else:
        gated = gate_file(request, Path(candidate), Path(publish_to) if publish_to else None, label)
    if attest:
        attest(gated.receipt)
    return gated
