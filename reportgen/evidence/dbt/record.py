"""What dbt last did with each node, and how a failure spreads along its lineage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from reportgen.errors import CannotCheck
from reportgen.evidence.dbt.artifacts import Manifest, Node, Result, Results, in_utc, load

# The other commands that write run_results.json, such as `compile`, mark nodes as successes without running them.
EXECUTING = ("build", "run", "test", "seed", "snapshot", "retry")


class Done(NamedTuple):
    result: Result
    time: datetime  # when the node finished
    written: datetime  # when the command did

    @property
    def status(self) -> str:
        return self.result.status.lower()


@dataclass
class Record:
    """The latest result for each node, over all the folders."""

    name: str
    done: dict[str, Done] = field(default_factory=dict)
    written: datetime | None = None
    fault: str | None = None  # why none of it can be taken
    absent: bool = False

    @classmethod
    def read(cls, folders: Sequence[Path], name: str) -> "Record":
        record, idle = cls(name), None
        paths = [folder / name for folder in folders if (folder / name).exists()]
        try:
            files = [load(path, Results) for path in paths]
        except CannotCheck as error:
            return cls(name, fault=str(error))
        for file in sorted(files, key=lambda file: file.metadata.generated_at):
            if name == "run_results.json" and (why := _idle(file)):
                idle = f"{name} is from {why}"
                continue
            record.written = written = file.metadata.generated_at
            for result in file.results:
                ends = [in_utc(step.completed_at) for step in result.timing if step.completed_at]
                record.done[result.unique_id] = Done(result, max(ends, default=written), written)
        if not record.written:
            record.fault, record.absent = idle or f"dbt has written no {name}", not paths
        return record


def _idle(file: Results) -> str | None:
    command = file.args.which
    if command not in EXECUTING:
        shown = {"generate": "docs generate"}.get(command or "", command)
        return f"`dbt {shown}`, which runs nothing" if shown else "a command that it does not name"
    if file.args.empty or file.args.sample:
        return f"`dbt {command} --{'empty' if file.args.empty else 'sample'}`, which does not build the real data"
    return None if file.results else f"a `dbt {command}` that selected nothing"


class Failure(NamedTuple):
    node: Node  # the model or source that it is about
    test: Node | None  # None where the node itself could not be built
    done: Done

    @property
    def rank(self) -> int:
        return 0 if not self.test else {"fail": 3, "error": 2}.get(self.done.status, 1)


class Lineage:
    """`pipelines` names the pipeline of each node that has one."""

    def __init__(self, manifest: Manifest, done: Mapping[str, Done], pipelines: Mapping[str, str]) -> None:
        self.stopped_by: dict[str, Failure] = {}  # what would make dbt skip the node
        # The worst failed test of the data that flows into a node, by the last pipeline that it passed through.
        self.fed: dict[str, dict[str | None, Failure]] = {}
        self.waiting: set[str] = set()  # those below a pipeline's table that was skipped
        held: set[str] = set()
        stops: dict[str, Failure] = {}
        passes_on: dict[str, dict[str | None, Failure]] = {}
        for key, node in manifest.data.items():
            parents, own = manifest.parents(node), done.get(key)
            failed = [
                Failure(node, test, done[name])
                for name, test in manifest.tests[key].items()
                if name in done and done[name].status in ("fail", "error", "warn")
            ]
            crashed = [Failure(node, None, own)] if own and own.status == "error" else []
            above = [stops[parent] for parent in parents if parent in stops]
            halting = [failure for failure in failed if failure.done.status != "warn"]
            if cause := _worst([*above, *(each for each in halting if is_unit(each.test))]):
                self.stopped_by[key] = cause
            if cause := _worst([*above, *halting, *crashed]):
                stops[key] = cause
            if any(parent in held or parent in self.waiting for parent in parents):
                self.waiting.add(key)
            if own and own.status == "skipped" and key in pipelines and not node.is_view:
                held.add(key)
            fed = self.fed[key] = {}
            if node.is_view or not (own and own.status in ("skipped", "error")):
                for via, failure in (each for parent in parents for each in passes_on[parent].items()):
                    fed[via] = max(failure, fed.get(via, failure), key=lambda each: each.rank)
            bad = [each for each in failed if each.done.status != "error" and not is_unit(each.test)]
            if key in pipelines:
                worst = _worst([*bad, *fed.values()])
                passes_on[key] = {pipelines[key]: worst} if worst else {}
            else:
                worst = _worst([*bad, *([fed[None]] if None in fed else [])])
                passes_on[key] = fed | {None: worst} if worst else fed


def is_unit(test: Node | None) -> bool:
    """A unit test tries a model's logic before it is built, and reads none of its data."""
    return bool(test and test.resource_type == "unit_test")


def _worst(failures: Sequence[Failure]) -> Failure | None:
    return max(failures, key=lambda failure: failure.rank, default=None)
