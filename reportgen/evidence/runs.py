"""A scheduler's log: how many runs there were, and what became of each pipeline's latest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, NamedTuple

from reportgen.config.outside import Runs
from reportgen.errors import CannotCheck
from reportgen.evidence.standing import Standing
from reportgen.measure.probe import Probe
from reportgen.model import Fact, Outcome, Stop
from reportgen.schedule import DAY
from reportgen.sources.layout import fold
from reportgen.sources.table import Table
from reportgen.words import count, duration, listed, quoted

KIND = "runs"
KNOWN_FOR = 62 * DAY  # a job with no run in this time is taken not to be this scheduler's

End = Literal["succeeded", "crashed", "refused", "running", "skipped"]
WORDS: dict[End, str] = {
    "succeeded": "success succeeded successful ok done completed complete passed published",
    "crashed": "failed failure fail error errored crashed killed timeout timed_out cancelled canceled aborted",
    "refused": "refused rejected stopped blocked failed_closed",
    "running": "running started in_progress retrying up_for_retry restarting deferred",
    "skipped": "skipped upstream_failed queued scheduled pending",
}


class Run(NamedTuple):
    start: datetime
    end: datetime | None
    outcome: End | None  # None for a word that is not known
    word: str
    message: str


@dataclass(frozen=True)
class Log:
    runs: dict[str, list[Run]]  # by folded name, oldest first; a job that has not run lately has none

    @classmethod
    def read(cls, table: Table, settings: Runs, since: date, as_of: datetime) -> "Log":
        """Raises CannotCheck. A run is as it stood at `as_of`: one that ended later is still running."""
        probe, census = Probe(table), table.census(since - KNOWN_FOR)
        if unreadable := [quoted(example) for example in census.undated_examples if example.strip()]:
            raise CannotCheck(f"{settings.start} does not always read as a time: {listed(unreadable)}")
        days = sorted(day for day in census.rows if since - KNOWN_FOR <= day <= as_of.date())
        found: dict[str, list[Run]] = {}
        if earlier := [day for day in days if day < since]:
            rows = probe.rows(earlier)
            names = rows.query(f"SELECT DISTINCT {rows.value(settings.pipeline)} FROM day_rows")
            found = {fold(str(name)): [] for (name,) in names}
        if recent := [day for day in days if day >= since]:
            for name, run in _runs(probe, settings, recent, as_of):
                found.setdefault(name, []).append(run)
        return cls({name: sorted(runs, key=lambda run: run.start.timestamp()) for name, runs in found.items()})


def _runs(probe: Probe, settings: Runs, days: Sequence[date], as_of: datetime) -> list[tuple[str, Run]]:
    rows, columns = probe.rows(days), probe.columns(days[-1])
    ended = settings.end or ("end" if "end" in columns else None)
    message = settings.message or ("message" if "message" in columns else None)
    starts, ends = rows.clock(settings.start), rows.clock(ended) if ended else None
    selected = [rows.value(settings.pipeline), rows.value(settings.outcome), rows.value(message) if message else "NULL"]
    selected += [f"epoch_us({starts.sql})", f"epoch_us({ends.sql})" if ends else "NULL"]
    meanings = {word: end for end, words in WORDS.items() for word in words.split()}
    meanings |= {_plain(word): end for end in WORDS for word in getattr(settings, end)}
    found = []
    for name, written, said, started, finished in rows.query(f"SELECT {', '.join(selected)} FROM day_rows"):
        start, end, word = starts.moment(started), ends.moment(finished) if ends else None, _plain(written)
        if start and start.timestamp() <= as_of.timestamp():
            if (end and end.timestamp() > as_of.timestamp()) or not (word or end):
                run = Run(start, None, "running", word, "")
            else:
                run = Run(start, end, meanings.get(word), word, str(said or ""))
            found.append((fold(str(name)), run))
    return found


def _plain(word: object) -> str:
    return re.sub(r"[- ]", "_", "" if word is None else str(word).strip().lower())


def job(standing: Standing) -> str:
    return fold(standing.pipeline.job or standing.name)


def weigh(standing: Standing, log: Log, counted: bool) -> None:
    """`counted` says that another pipeline of the same job has already put its runs in the header."""
    if job(standing) not in log.runs and not standing.pipeline.job:
        return
    runs = [run for run in log.runs.get(job(standing), []) if (run.end or run.start) >= standing.run_began]
    started = [run for run in runs if run.outcome != "skipped"]
    latest, succeeded = (started or runs)[-1] if runs else None, [run for run in runs if run.outcome == "succeeded"]
    if latest and not latest.outcome:
        standing.unproven()
        summary = f"Its job ended with the unknown outcome {quoted(latest.word)}; list that under `runs`"
        standing.add(KIND, Outcome.ERROR, f"{summary} as {listed(WORDS, joiner='or')}", "unknown outcome")
    elif standing.landed or not standing.readable or (succeeded and standing.found.arrived):
        _beside_data(standing, latest, started, bool(succeeded))
    else:
        cause, text = _told(standing, latest)
        if not (standing.found.refused or standing.found.absence):  # the gate or dbt says more than an exit code
            _tell_refusal(standing, latest)
            standing.withhold(cause, text, refused=bool(latest and latest.outcome == "refused"))
        said = standing.quoting("Its message", latest and latest.message)
        standing.add(KIND, Outcome.WATCH, f"By the scheduler's log, {text}", cause, evidence=said)
    standing.update(runs=0 if counted else len(started))


def unreadable(standing: Standing, reason: str) -> None:
    if not (standing.shows_its_age or standing.built):
        standing.unproven()
        standing.add(KIND, Outcome.ERROR, f"Nothing shows that it ran, since {reason}", "could not run")


def _told(standing: Standing, run: Run | None) -> tuple[str, str]:
    if run is None:
        return "did not run", "its job did not run"
    start, end = standing.clock(run.start), standing.clock(run.end or run.start)
    return {
        "crashed": ("ran and crashed", f"its job started at {start} and crashed"),
        "refused": ("refused its input", f"its job refused its input at {end}"),
        "running": ("still running", f"its job started at {start} and has not finished"),
        "succeeded": ("ran but delivered nothing", f"its job reported success at {end}, but delivered nothing new"),
    }.get(run.outcome or "", ("did not run", f"its job did not run: the scheduler has it as {quoted(run.word)}"))


def _beside_data(standing: Standing, latest: Run | None, started: Sequence[Run], succeeded: bool) -> None:
    """The data is there, but a run that never finished well may have written only a part of it."""
    crashes = sum(run.outcome == "crashed" for run in started)
    if latest and latest.outcome == "succeeded":
        took = f", taking {duration(latest.end - latest.start)}" if latest.end and latest.end > latest.start else ""
        time = standing.clock(latest.end or latest.start)
        summary = f"Its job succeeded at {time}{took}"
        summary += f", after {count(crashes, 'run')} that crashed" if crashes else ""
        brief = time if len(started) == 1 else f"{len(started):,} runs" + (f", {crashes:,} crashed" if crashes else "")
        standing.add(KIND, Outcome.WATCH if crashes else Outcome.PASS, summary, brief, value=len(started), unit="runs")
        return
    cause, text = _told(standing, latest)
    unfinished = bool(latest and latest.outcome in ("crashed", "running")) and not (succeeded or standing.built)
    partial = standing.landed and unfinished
    if not standing.found.stops:
        _tell_refusal(standing, latest)
    summary = f"By the scheduler's log, {text}" + (", so the data may be incomplete" if partial else "")
    said = standing.quoting("Its message", latest and latest.message)
    standing.add(KIND, Outcome.WARN if partial else Outcome.WATCH, summary, cause, evidence=said)


def _tell_refusal(standing: Standing, run: Run | None) -> None:
    if run and run.outcome == "refused":
        time = run.end or run.start
        facts = (
            Fact("Time", standing.clock(time)),
            *standing.quoting("Trigger", run.message),
            Fact("Check that caught it", "The job's own"),
            Fact("Action taken", "The job refused its input."),
        )
        stop = Stop(time=time, day=standing.found.expected_day, overridden=False, facts=facts)
        standing.update(stops=(*standing.found.stops, stop))
