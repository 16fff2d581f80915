"""dbt's results for each pipeline, as checks in the daily report."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from reportgen.checks.batch import kinds_on
from reportgen.config.outside import Dbt
from reportgen.errors import CannotCheck
from reportgen.evidence.dbt.artifacts import Manifest, Node, in_utc, load
from reportgen.evidence.dbt.record import Done, Failure, Lineage, Record, is_unit
from reportgen.evidence.policy import CLOCK_DRIFT
from reportgen.evidence.standing import Standing
from reportgen.model import Fact, Outcome, Reliance, Stop
from reportgen.schedule import DAY
from reportgen.words import count, duration, listed, quoted

KIND = "dbt"
_TESTS = {"fail": Outcome.STOP, "warn": Outcome.WARN, "error": Outcome.ERROR}
_INHERITED = {Reliance.CAVEAT: Outcome.WARN, Reliance.UNRELIABLE: Outcome.STOP}


def weigh(standings: Mapping[str, Standing], settings: Dbt, folder: Path) -> list[str]:
    """Returns what is wrong with the run as a whole."""
    folders = [folder / Path(target).expanduser() for target in settings.target]
    wanting = [standing for standing in standings.values() if standing.pipeline.dbt]
    paths = [each / "manifest.json" for each in folders]
    try:
        manifest = load(next((path for path in paths if path.exists()), paths[0]), Manifest)
        keys = _match(manifest, wanting)
    except CannotCheck as error:
        for standing in wanting:  # with no manifest, any of them may be dbt's
            _unproven(standing, str(error))
        return [str(error)]
    results, sources = Record.read(folders, "run_results.json"), Record.read(folders, "sources.json")
    lineage = Lineage(manifest, results.done, {key: name for name, key in keys.items()})
    for name, key in keys.items():
        Case(standings[name], key, manifest, results, sources, lineage, settings.max_age).weigh()
    return [] if keys else ["no pipeline is a node of dbt's manifest; give each its `dbt` node"]


def _match(manifest: Manifest, standings: list[Standing]) -> dict[str, str]:
    """A name that is given must be one node's. A pipeline that gives none need not be dbt's at all."""
    named: dict[str, set[str]] = {}
    for key, node in manifest.data.items():
        for name in (key, node.title, node.table, f"{node.schema}.{node.table}") if node.is_relation else ():
            named.setdefault(name.casefold(), set()).add(key)
    found = {}
    for standing in standings:
        given, table = standing.pipeline.dbt and standing.pipeline.dbt.node, standing.pipeline.source.table or ""
        names = [given] if given else [".".join(table.split(".")[-2:]), standing.name]
        keys = next((named[name.casefold()] for name in names if name.casefold() in named), set())
        if len(keys) == 1:
            (found[standing.name],) = keys
        elif keys:
            _unproven(standing, f"it may be {listed(sorted(keys), 4, 'or')}; say which with `dbt`")
        elif given:
            _unproven(standing, f"dbt's manifest has no table or view {quoted(given)}")
    return found


def _unproven(standing: Standing, why: str, outcome: Outcome = Outcome.ERROR, part: str = "") -> None:
    standing.unproven()
    standing.add(KIND, outcome, f"dbt does not vouch for it: {why}", "no proof", part)


@dataclass
class Case:
    standing: Standing
    key: str
    manifest: Manifest
    results: Record
    sources: Record
    lineage: Lineage
    max_age: timedelta | None

    @property
    def node(self) -> Node:
        return self.manifest.data[self.key]

    def weigh(self) -> None:
        pipeline, expected = self.standing.pipeline, self.standing.found.expected_day
        if pipeline.source.connection and not (pipeline.freshness or kinds_on(pipeline) or self.standing.readable):
            # With no check of its own, a table in a warehouse that cannot be read is judged by dbt alone.
            self.standing.update(checks=(), data_as_of=expected)
        is_source = self.node.resource_type == "source"
        if is_source:
            self._freshness()
            if not self.manifest.tests[self.key]:
                return
        if why := self._unusable(self.results):
            if is_source:
                self.standing.add(KIND, Outcome.ERROR, f"dbt does not vouch for it: {why}", "no proof")
            else:
                _unproven(self.standing, why)
            return
        built = self._current(self.results, self.key)
        said = "" if is_source else self._build(built)
        if said is not None:
            self._tests(built, said)
            self._upstream()

    def _unusable(self, record: Record) -> str | None:
        if record.fault or not record.written or self._is_current(record.written):
            return record.fault
        why = "after the time of this report" if record.written > self.standing.as_of else "which is too old"
        return f"{record.name} is from {self.standing.clock(record.written)}, {why}"

    def _is_current(self, written: datetime) -> bool:
        latest = (self.standing.as_of + CLOCK_DRIFT).timestamp()
        return self.standing.oldest_proof(self.max_age) <= written.timestamp() <= latest

    def _current(self, record: Record, key: str) -> Done | None:
        done = record.done.get(key)
        return done if done and self._is_current(done.written) else None

    def _freshness(self) -> None:
        standing, promised = self.standing, self.node.promised
        done, why = self._current(self.sources, self.key), self._unusable(self.sources)
        newest = done and done.result.max_loaded_at and in_utc(done.result.max_loaded_at)
        if not promised or promised.limit is None:
            if not standing.shows_its_age:
                summary = "Its age is not known: dbt sets no freshness for it"
                standing.add(KIND, Outcome.NOT_ASSESSED, summary, "age unknown", "freshness")
        elif why:
            if not standing.shows_its_age:
                _unproven(standing, why, part="freshness")
            elif not self.sources.absent:  # a team that never asks dbt leaves it to the pipeline's own check
                _unproven(standing, why, Outcome.NOT_ASSESSED, "freshness")
        elif not done or not newest or done.status not in ("pass", "warn", "error"):
            _unproven(standing, "`dbt source freshness` left it out, as it does one that fails", part="freshness")
        elif done.status == "pass":
            standing.built, time = True, standing.clock(newest)
            standing.add(KIND, Outcome.PASS, f"dbt found it fresh, with rows from {time}", "fresh", "freshness")
        else:
            text = f"dbt found nothing newer than {standing.clock(newest)}, and allows {duration(promised.limit)}"
            loaded_since = standing.found.arrived_at and standing.found.arrived_at > newest + timedelta(seconds=1)
            if not (standing.landed and loaded_since):
                standing.withhold("late by dbt's limit", text, newest=newest.astimezone(standing.as_of.tzinfo))
            standing.add(KIND, Outcome.WATCH, text, "late", "freshness")

    def _build(self, done: Done | None) -> str | None:
        """The start of a sentence about its tests, or None where those have nothing to add."""
        standing, needs_no_build = self.standing, self.node.is_view or self.node.resource_type == "seed"
        if not done or done.status == "no-op":
            standing.update(runs=standing.found.runs if standing.shows_its_age else 0)
            if not needs_no_build:
                why = "its last command did not build it; use `dbt build`, or a `--target-path` for each command"
                _unproven(standing, why, Outcome.NOT_ASSESSED if standing.shows_its_age else Outcome.ERROR, "build")
            return ""
        time, said = standing.clock(done.time), standing.quoting("dbt's message", str(done.result.message or ""))
        if done.status == "skipped":
            self._skipped()
        elif done.status == "error":
            text = f"dbt failed to build it at {time}"
            held = not needs_no_build and self._hold("ran and crashed", text)
            standing.add(KIND, Outcome.WATCH if held else Outcome.WARN, text, "crashed", "build", evidence=said)
        elif done.status == "partial success":
            summary = f"dbt built only some of its batches at {time}, so it is incomplete"
            standing.add(KIND, Outcome.WARN, summary, "partly built", "build", evidence=said)
        elif done.status not in ("success", "reused"):
            _unproven(standing, f"it has the unknown status {quoted(done.status)}", part="build")
        ran = done.status not in ("skipped", "reused")
        standing.update(runs=max(int(ran), standing.found.runs if standing.landed else 0))
        standing.built = done.status in ("success", "reused")
        if done.status == "reused":
            return f"dbt found it up to date at {time}"
        if done.status != "success":
            return "" if done.status == "partial success" or (self.node.is_view and standing.found.arrived) else None
        if not standing.shows_its_age and standing.found.arrived:
            standing.update(arrived_at=done.time.astimezone(standing.as_of.tzinfo))
        seconds = min(max(1, round(done.result.execution_time or 0)), 10**9)
        return f"dbt built it at {time}, in {duration(timedelta(seconds=seconds))}"

    def _skipped(self) -> None:
        standing, cause = self.standing, self.lineage.stopped_by.get(self.key)
        text = f"dbt skipped it because {_failed(cause)}" if cause else "dbt skipped it"
        refused = bool(cause and cause.test)
        if self.node.is_view and any(each.done.status == "fail" for each in self.lineage.fed[self.key].values()):
            summary = f"{text}, but it is a view, so it shows that data all the same"
            standing.add(KIND, Outcome.WATCH, summary, "skipped, but a view", "build")
            return
        self._hold("skipped by dbt", text, refused)
        standing.add(KIND, Outcome.WATCH, text, "skipped", "build")
        if cause and cause.test and self.key not in self.lineage.waiting:  # a stop is told once, however far it reaches
            facts = (
                Fact("Time", standing.clock(cause.done.time)),
                Fact("Trigger", f"In dbt, {_failed(cause)}{_amount(cause.done)}."),
                Fact("Check that caught it", cause.test.name),
                Fact("Action taken", "dbt did not rebuild it, and what was already there was left as it was."),
            )
            time = cause.done.time.astimezone(standing.as_of.tzinfo)
            stop = Stop(time=time, day=standing.found.expected_day, overridden=False, facts=facts)
            standing.update(stops=(*standing.found.stops, stop))

    def _hold(self, cause: str, text: str, refused: bool = False) -> bool:
        """Unless the data shows that an earlier run delivered it. What was wrong with the old data still is."""
        standing, before = self.standing, self.standing.before
        if standing.landed:
            return False
        standing.withhold(cause, text, refused=refused)
        if self.node.is_view:
            return True
        standing.update(untouched_since=standing.found.data_as_of or standing.found.expected_day - DAY)
        for check in before.checks if before else ():
            if check.kind == KIND and check.found in _INHERITED.values():
                part = check.id.removeprefix(f"{standing.name}.{KIND}.")
                standing.add(KIND, check.found, check.summary, check.brief, part, evidence=check.evidence)
        if before and before.arrived and any(c.kind == KIND and c.outcome == Outcome.ERROR for c in before.checks):
            summary = "Readers see a build that dbt's results did not vouch for"
            standing.add(KIND, Outcome.WARN, summary, "last build unproven", "unproven")
        if before and before.origin and before.arrived and before.reliance in _INHERITED:
            summary = f"It was last built on data from {before.origin} that was marked “{before.reliance.label}”"
            standing.add(KIND, _INHERITED[before.reliance], summary, "built on doubtful data", "inherited")
        return True

    def _tests(self, built: Done | None, said: str) -> None:
        standing, passed, idle = self.standing, 0, []
        for key, test in self.manifest.tests[self.key].items():
            done = self._current(self.results, key)
            superseded = done and built and built.status == "success" and done.written < built.written
            if not done or done.status == "skipped" or superseded:
                idle += [] if is_unit(test) else [test.name]
            elif done.status == "pass":
                passed += 1
            else:
                self._finding(test, done)
        if idle:
            summary = f"dbt did not run {count(len(idle), 'test')} of this data: {listed(idle, 5)}"
            standing.add(KIND, Outcome.NOT_ASSESSED, summary, f"{count(len(idle), 'test')} not run", "tests")
        tests = f"{count(passed, 'test')} passed" if passed else ""
        if said or tests:
            time = standing.clock(built.time) if said and built else ""
            summary = "; ".join(filter(None, [said, tests])) if said else f"In dbt, {tests}"
            standing.add(KIND, Outcome.PASS, summary, ", ".join(filter(None, [time, tests])))

    def _finding(self, test: Node, done: Done) -> None:
        standing, outcome = self.standing, _TESTS.get(done.status, Outcome.ERROR)
        facts = standing.quoting("dbt's message", str(done.result.message or ""))
        if outcome == Outcome.ERROR:
            summary = f"dbt's test {test.name} could not run"
            summary += "" if done.status == "error" else f": it has the unknown status {quoted(done.status)}"
        else:
            how = "fails" if outcome == Outcome.STOP else "draws a warning from"
            summary = f"The published data {how} dbt's test {test.name}{_amount(done)}"
            if sql := (done.result.compiled_code or "").strip():
                facts = (Fact("The test's SQL", "\n".join(filter(str.strip, sql.splitlines())), code=True),)
        value = done.result.failures
        standing.add(KIND, outcome, summary, test.name, test.name, value=value, unit="failures", evidence=facts)

    def _upstream(self) -> None:
        """A failure in data that it is built on, where no pipeline that it depends on carries that down to it."""
        fed = self.lineage.fed[self.key].items()
        uncovered = [each for via, each in fed if via not in self.standing.pipeline.depends_on]
        current = [each for each in uncovered if self._is_current(each.done.written)]
        if failure := max(current, key=lambda each: each.rank, default=None):
            summary = f"It is built on data that dbt objects to: {_failed(failure)}{_amount(failure.done)}"
            self.standing.add(KIND, _TESTS[failure.done.status], summary, f"{failure.node.title} failed", "upstream")


def _failed(failure: Failure) -> str:
    if not failure.test:
        return f"{failure.node.title} could not be built"
    if failure.done.status == "error":
        return f"the test {failure.test.name} of {failure.node.title} could not run"
    return f"{failure.node.title} failed its test {failure.test.name}"


def _amount(done: Done) -> str:
    return f", with {count(done.result.failures, 'failure')}" if done.result.failures else ""
