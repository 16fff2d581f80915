"""Quarantined rows and the audit log, as text, CSV and JSON."""

import re
from collections import UserString
from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec

from reportgen.model import encoding
from reportgen.render import terminal
from reportgen.render.spreadsheet import as_csv
from reportgen.state.quarantine import Batch, Entry, Held
from reportgen.words import count, duration, quoted

MOST_SHOWN = 200  # lines in a terminal

Logs = Sequence[tuple[Batch, Sequence[Entry]]]


def table(rows: Sequence[Held], as_of: datetime) -> str:
    if not rows:
        return "No rows are waiting in quarantine."
    lines = [("Id", "Pipeline", "Day", "Key", "Status", "Why")]
    for each in rows[:MOST_SHOWN]:
        why = " ".join(f"{rule}: {reason}" for rule, reason in each.row.reasons.items())
        why += f" Closed by {each.closure.by}: {each.closure.reason}" if each.closure else ""
        status = (
            f"open {duration(max(as_of - each.batch.time, timedelta(0)))}" if each.status == "open" else each.status
        )
        lines.append((each.id, each.batch.pipeline, str(each.batch.day), each.row.key or "", status, why))
    return f"{terminal.table(lines)}\n\n{count(len(rows), 'row')}{_rest(len(rows))}"


def as_json(rows: Sequence[Held], values: bool) -> str:
    records = [
        {
            "id": each.id,
            "pipeline": each.batch.pipeline,
            "batch": each.batch.id,
            "day": each.batch.day,
            "held_at": each.batch.time,
            "row": each.row.row,
            "key": each.row.key,
            "status": each.status,
            "reasons": each.row.reasons,
            "closed": each.closure
            and {"time": each.closure.time, "by": each.closure.by, "reason": each.closure.reason},
            **({"values": each.row.values} if values else {}),
        }
        for each in rows
    ]
    return _json({"schema": "reportgen.held.v1", "rows": records})


def csv(rows: Sequence[Held]) -> str:
    columns = list(dict.fromkeys(name for each in rows for name in each.row.values))
    lines: list[Sequence[object]] = [[*columns, "_id", "_day", "_status", "_rules", "_reasons"]]
    for each in rows:
        values, reasons = (_figure(each.row.values.get(name)) for name in columns), each.row.reasons
        lines.append([*values, each.id, each.batch.day, each.status, ", ".join(reasons), " ".join(reasons.values())])
    return as_csv(lines)


def audit_table(logs: Logs) -> str:
    told = []
    for batch, entries in logs:
        fate = (
            "stopped, so none of this was done" if batch.stopped else f"{batch.rows_in - batch.quarantined:,} included"
        )
        head = f"{batch.pipeline} for {batch.day}, gated {batch.time:%Y-%m-%d %H:%M}: "
        head += f"{count(batch.rows_in, 'row')}, {fate}."
        lines = [("Row", "Key", "Action", "Rule", "Reason")]
        for entry in entries[:MOST_SHOWN]:
            change = f" It is now {quoted(entry.after)}." if entry.action == "standardise" else ""
            lines.append((f"{entry.row:,}", entry.key or "", entry.action, entry.rule, entry.reason + change))
        told += [terminal.plain(head), *([terminal.table(lines)] if entries else [])]
        told.append(count(len(entries), "entry", "entries") + _rest(len(entries)))
    return "\n\n".join(told) or "The gate has logged no such batch."


def audit_json(logs: Logs) -> str:
    return _json({"schema": "reportgen.audit.v1", "batches": [{"batch": batch, "entries": log} for batch, log in logs]})


def audit_csv(logs: Logs) -> str:
    lines: list[Sequence[object]] = [["batch", "day", "stopped", *Entry.__struct_fields__]]
    for batch, entries in logs:
        lines += [[batch.id, batch.day, batch.stopped, *map(_figure, msgspec.structs.astuple(e))] for e in entries]
    return as_csv(lines)


def _figure(value: object) -> object:
    """A negative number is no formula, and keeps its spelling."""
    return UserString(value) if isinstance(value, str) and re.fullmatch(r"-\d+([.,]\d+)*", value) else value


def _rest(size: int) -> str:
    return f", of which the first {MOST_SHOWN} are shown; --format json gives all." if size > MOST_SHOWN else "."


def _json(value: object) -> str:
    return encoding.as_json(value).decode().rstrip()
