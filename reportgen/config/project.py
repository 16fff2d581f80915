"""Loads checks.yaml and its notes, and checks the names by which they refer to each other."""

import graphlib
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from reportgen import s3
from reportgen.config import document
from reportgen.config.decode import decode, switch
from reportgen.config.document import Document, Node
from reportgen.config.notes import Notes
from reportgen.config.settings import Config, Pipeline
from reportgen.config.values import expand
from reportgen.errors import ConfigError, UsageError
from reportgen.words import nearest, quoted

When = str | date | datetime | None


@dataclass(frozen=True)
class Project:
    config: Config
    notes: Notes
    folder: Path

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.config.timezone)

    @property
    def state(self) -> Path:
        return self.path(self.config.state)

    @property
    def receipts(self) -> Path | str:
        """A folder, or an s3:// address."""
        if self.config.receipts and s3.is_url(self.config.receipts):
            return self.config.receipts
        return self.path(self.config.receipts) if self.config.receipts else self.state / "receipts"

    @property
    def output(self) -> Path:
        return self.path(self.config.output)

    def path(self, written: str) -> Path:
        return self.folder / Path(written).expanduser()

    def pipeline(self, name: str) -> Pipeline:
        if name not in self.config.pipelines:
            raise UsageError(f"unknown pipeline {quoted(name)}{nearest(name, self.config.pipelines)}")
        return self.config.pipelines[name]

    def moment(self, when: When) -> datetime:
        return moment(when, self.zone)


def moment(when: When, zone: tzinfo) -> datetime:
    """An `--as-of` in that zone: now if there is none, and a date's last instant."""
    if isinstance(when, str):
        try:
            when = date.fromisoformat(when) if len(when) <= len("2026-08-04") else datetime.fromisoformat(when)
        except ValueError:
            raise UsageError(f"{quoted(when)} is not a date or time such as 2026-08-04T09:30") from None
    if when is None:
        when = datetime.now(UTC)
    elif not isinstance(when, datetime):
        when = datetime.combine(when, time.max)
    if not 1900 <= when.year <= 2999:
        raise UsageError(f"the year {when.year} is outside 1900 to 2999")
    return when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)


def load(path: str | os.PathLike[str] = "checks.yaml") -> Project:
    """Raises ConfigError with every problem in the config and the notes."""
    path = Path(path)
    checks = document.read(path)
    pipelines = checks.root["pipelines"].entries
    for name, pipeline in pipelines.items():
        _check_timing(checks, pipeline)
        pipelines[name] = _with_defaults(pipeline, checks.root)
    config = decode(checks, Config, environment=True)
    _check_dependencies(checks)
    _check_connections(checks, checks.root["pipelines"])
    _check_deliveries(checks)
    notes, problems = _load_notes(checks, path.parent)
    if config is None or notes is None or checks.problems or problems:
        raise ConfigError(checks.problems + problems)
    return Project(config, notes, path.absolute().parent)


def _check_timing(checks: Document, pipeline: Node) -> None:
    """A setting that the schedule would ignore must not look as though it were in force."""
    freshness = pipeline["freshness"]
    if str(pipeline["schedule"].value).lower() != "hourly":
        if not freshness["max_age"].null:
            checks.complain(freshness["max_age"].line, "max_age: is for `schedule: hourly`; set `due` instead")
        return
    for key, node in (("due", freshness["due"]), ("lag_days", pipeline["lag_days"])):
        if not node.null and node.value != "0":
            checks.complain(node.line, f"{key}: is not for `schedule: hourly`; set `max_age` instead")


def _with_defaults(pipeline: Node, root: Node) -> Node:
    defaults = root["defaults"]
    if not isinstance(pipeline.value, dict):
        return pipeline
    merged = dict(pipeline.value)
    if pipeline["holidays"].null:
        merged["holidays"] = root["holidays"]
    for check in defaults.entries.keys() & {"freshness", "volume", "nulls", "uniqueness", "reconciliation"}:
        own, default = pipeline[check], defaults[check]
        if own.null:
            if check not in ("uniqueness", "reconciliation"):  # these are on only where a pipeline declares them
                merged[check] = default
        elif isinstance(own.value, dict) or switch(own):
            merged[check] = Node(default.entries | own.entries, own.line)
        elif check == "uniqueness" and switch(own) is None:
            merged[check] = Node(default.entries | {"key": own}, own.line)
    return Node(merged, pipeline.line)


def _check_names(file: Document, node: Node, known: Collection[str], noun: str) -> list[str]:
    names = [(item.value, item.line) for item in node.items if isinstance(item.value, str)]
    for name, line in names:
        if name not in known:
            file.complain(line, f"unknown {noun} {quoted(name)}{nearest(name, known)}")
    return [name for name, _ in names]


def _check_dependencies(checks: Document) -> None:
    pipelines = checks.root["pipelines"].entries
    graph = {name: _check_names(checks, node["depends_on"], pipelines, "pipeline") for name, node in pipelines.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        checks.complain(pipelines[cycle[0]]["depends_on"].line, f"a dependency cycle: {' -> '.join(cycle)}")


def _domains(checks: Document) -> set[str]:
    """Those that have a pipeline."""
    pipelines = checks.root["pipelines"].entries
    return {name if node["domain"].null else str(node["domain"].value) for name, node in pipelines.items()}


def _check_deliveries(checks: Document) -> None:
    domains, names = _domains(checks), set()
    owners = {str(node["owner"].value) for node in checks.root["domains"].entries.values() if not node["owner"].null}
    for entry in checks.root["deliver"].items:
        _check_names(checks, entry["domains"], domains, "domain")
        for key, node in entry["mention"].entries.items():
            if key not in domains | owners:
                checks.complain(node.line, f"unknown domain or owner {quoted(key)}{nearest(key, domains | owners)}")
        if isinstance(name := entry["name"].value, str) and not entry["name"].null:
            if name in names:
                checks.complain(entry["name"].line, f"name: another entry is also called {quoted(name)}")
            names.add(name)


def _check_connections(checks: Document, node: Node) -> None:
    """In every source, however deep: a pipeline's own, a ledger's or a rule's."""
    for child in node.value if isinstance(node.value, list) else node.entries.values():
        _check_connections(checks, child)
    if not (named := node["source"]["connection"]).null and "${" not in str(named.value):
        _check_names(checks, named, checks.root["connections"].entries, "connection")


def _load_notes(checks: Document, folder: Path) -> tuple[Notes | None, list[str]]:
    named, path = checks.root["notes"], None
    if not named.null and isinstance(named.value, str):
        with suppress(UsageError):  # an unset variable is already on the config's list
            path = folder / Path(expand(named.value)).expanduser()
    if path is None:
        return Notes(), []
    if not path.exists():
        checks.complain(named.line, f"notes: there is no file {path}")
        return None, []
    try:
        file = document.read(path)
    except ConfigError as error:
        return None, error.problems
    notes = decode(file, Notes, environment=False)
    pipelines, domains = checks.root["pipelines"].entries, _domains(checks)
    for section in file.root.entries.values():
        for note in section.items:
            for name in _check_names(file, note["pipeline"], pipelines, "pipeline"):
                if name in pipelines:
                    _check_names(file, note["rule"], pipelines[name]["rules"].entries, "rule")
            _check_names(file, note["domains"], domains | checks.root["domains"].entries.keys(), "domain")
    return notes, file.problems
