"""Coverage: is the week behind the latest day whole? A good day must not hide a bad one before it."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.checks import batch, records
from reportgen.checks.baseline import LIKE_DAYS
from reportgen.checks.freshness import is_allowed_empty
from reportgen.checks.subject import Period, Subject
from reportgen.model import Check, Fact, Outcome
from reportgen.schedule import DAY
from reportgen.state.past import DayRecord
from reportgen.words import count, listed, sentence, yaml_text

KIND = "coverage"
DAYS = 7
BASELINE_REACH = 28


class Finding(NamedTuple):
    outcome: Outcome
    text: str
    brief: str
    detail: str = ""  # follows the text, but not in the first table
    days: Sequence[date] = ()  # that need reloading or excluding


def judge(subject: Subject, period: Period) -> tuple[Check, list[DayRecord]]:
    """Also gives the records of the days that it judged again."""
    days = [day for back in range(DAYS, 0, -1) if (day := period.day - DAY * back) not in subject.allowances.excluded]
    stops, rejudged = _stopped_days(subject, period, days)
    findings = [
        *_unreadable_files(subject, period.day),
        *_gaps(subject, period.day, days),
        *stops,
        *_empty_hours(subject, period),
        *_repeated_files(subject, [*days, period.day]),
        *_undated(subject, period.day),
    ]
    if not findings:
        summary, held = "No gap or stop in the seven days before", filter(subject.probe.row_count, days)
        if not all((record := subject.past.get(day)) and record.signature for day in held):
            summary += "; those that no run has judged were checked for volume alone"
        return subject.check(KIND, period.day, Outcome.PASS, f"{summary}."), rejudged
    worst = max(findings, key=lambda finding: finding.outcome.rank)
    summary = " ".join(sentence(each.text + each.detail) for each in findings)
    gist = " ".join(sentence(each.text) for each in findings) if any(each.detail for each in findings) else ""
    evidence = []
    if bad := sorted({day for each in findings for day in each.days}):
        note = f"baselines:\n  - {{pipeline: {yaml_text(subject.name)}, exclude: [{', '.join(map(str, bad))}]}}"
        label = f"To clear this, reload {'the day' if len(bad) == 1 else 'those days'} or add to the notes"
        evidence.append(Fact(label, note, code=True))
    check = subject.check(
        KIND, period.day, worst.outcome, summary, gist=gist, brief=worst.brief, evidence=tuple(evidence)
    )
    return subject.allowances.waived(check, period.on), rejudged


def _unreadable_files(subject: Subject, day: date) -> Iterator[Finding]:
    unreadable = subject.probe.census(day - DAY * BASELINE_REACH).unreadable
    days = [named for named in sorted(unreadable) if 0 < (day - named).days <= BASELINE_REACH]
    if days := [named for named in days if named not in subject.allowances.excluded]:
        reason = subject.failure(KIND, day, unreadable[days[-1]]).summary.partition(": ")[2]
        yield Finding(Outcome.ERROR, f"The data for {listed(days)} cannot be read", "unreadable file", f": {reason}")


def _gaps(subject: Subject, latest: date, days: list[date]) -> Iterator[Finding]:
    probe, table = subject.probe, subject.probe.table
    gaps = [
        day
        for day in days
        if table
        and subject.pipeline.freshness
        and not probe.row_count(day)
        and subject.schedule.runs_on(day)
        and day not in probe.census(day).unreadable
        and table.latest_before(day)
        and not is_allowed_empty(subject, day, latest)
    ]
    if gaps:
        brief = f"{count(len(gaps), 'day')} missing"
        yield Finding(Outcome.WARN, f"There are no rows for {listed(gaps)}", brief, days=gaps)


def _stopped_days(subject: Subject, period: Period, days: list[date]) -> tuple[list[Finding], list[DayRecord]]:
    probe, past, schedule = subject.probe, subject.past, subject.schedule
    days = [day for day in days if probe.row_count(day) and schedule.runs_on(day)]
    periods = {day: Period(day, min(schedule.run_date(day), period.on), explain=False) for day in days}
    again, signatures = _to_judge_again(subject, period.day, days)
    if again:
        batch.measure(subject, [periods[day] for day in again])
    reasons, rejudged = {}, []
    for day in days:
        # Volume costs no scan, so even a day from before the first run is held to that.
        checks = batch.judge(
            subject, periods[day], batch.KINDS if day in again else () if day in signatures else ["volume"]
        )
        if day < subject.allowances.start(period.on):
            checks = [check for check in checks if check.kind not in ("volume", "nulls")]
        record, stops = past.get(day), [check.summary for check in checks if check.outcome == Outcome.STOP]
        if not stops and record and record.stopped and any(check.outcome == Outcome.ERROR for check in checks):
            stops = ["It could not be checked again."]
        if stops:
            reasons[day] = stops[0]
        if day in again:
            fresh = records.judged(subject, periods[day], checks, signatures[day])
            types = (record and record.types) or fresh.types  # an altered table forgets what its columns were
            rejudged.append(replace(fresh, stopped=bool(stops), undated=record and record.undated, types=types))
            past.add(rejudged[-1:])  # a fault that is found now must not widen the next day's limits
    if not reasons:
        return [], rejudged
    latest = max(reasons)
    text = f"The data for {listed(reasons)} failed a check and should not be relied on"
    detail = f": {reasons[latest]}" if len(reasons) == 1 else f". On {latest}: {reasons[latest]}"
    return [Finding(Outcome.WARN, text, count(len(reasons), "bad day"), detail, list(reasons))], rejudged


def _to_judge_again(subject: Subject, latest: date, days: list[date]) -> tuple[list[date], dict[date, str]]:
    """The days that need every check, and the signatures of all that are or have been judged."""
    last_run = subject.past.latest(latest, lambda record: record.signature)
    known = {day: record for day in days if (record := subject.past.get(day))}
    again = {day for day in days if last_run and day > last_run.day}
    again |= {day for day, record in known.items() if record.rows != subject.probe.row_count(day)}
    again |= {
        day for day, each in known.items() if each.fingerprint and each.fingerprint != subject.probe.fingerprint(day)
    }
    signatures = records.signatures(subject, [d for d in days if d in again or (d in known and known[d].signature)])
    for day, record in known.items():
        if record.signature and (record.stopped or record.partial or record.signature != signatures[day]):
            again.add(day)
    return sorted(again), signatures


def _empty_hours(subject: Subject, period: Period) -> Iterator[Finding]:
    if not subject.pipeline.hourly or not subject.pipeline.freshness:
        return
    end = datetime.combine(period.day, time()) + timedelta(hours=24 if period.cut is None else period.cut)
    hours = [(end - timedelta(hours=back)).replace(tzinfo=subject.as_of.tzinfo) for back in range(24, 0, -1)]
    like_days = {
        day: [
            like
            for like in itertools.islice(subject.schedule.like_days(day), LIKE_DAYS)
            if like >= subject.allowances.start(day) and _is_ordinary(subject, like)
        ]
        for day in {hour.date() for hour in hours}
        if _is_ordinary(subject, day)
    }
    counts = subject.probe.rows_by_hour([*like_days, *itertools.chain(*like_days.values())])
    empty = []
    for hour in hours:
        usual = [counts[like][hour.hour] for like in like_days.get(hour.date(), ()) if like in counts]
        exists = hour.astimezone(UTC).astimezone(hour.tzinfo).hour == hour.hour  # the clocks may have skipped it
        if exists and len(usual) > 1 and all(usual) and not counts.get(hour.date(), [0] * 24)[hour.hour]:
            empty.append(f"{hour:%H:00 on %Y-%m-%d}")
    if empty:
        text = f"There are no rows for the {'hour' if len(empty) == 1 else 'hours'} from {listed(empty, 4)}"
        yield Finding(Outcome.WARN, text, f"{count(len(empty), 'hour')} missing")


def _is_ordinary(subject: Subject, day: date) -> bool:
    return day not in subject.allowances.excluded and subject.schedule.holiday(day) is None


def _repeated_files(subject: Subject, days: list[date]) -> Iterator[Finding]:
    table, repeats = subject.probe.table, []
    if not table or subject.pipeline.may_repeat:
        return
    files = table.census(days[0] - DAY * DAYS).files
    for day in days:
        ours, before = files.get(day, ()), files.get(subject.schedule.step(day, -1), ())
        pairs = (pair for pair in itertools.product(ours, before) if pair[0].size == pair[1].size)
        wanted = subject.probe.row_count(day) and day not in subject.allowances.excluded
        if wanted and any(table.same_bytes(*pair) for pair in pairs):
            repeats.append(day)
    if repeats:
        yield Finding(Outcome.WARN, f"The file for {listed(repeats)} is a copy of the day before's", "repeated file")


def _undated(subject: Subject, day: date) -> Iterator[Finding]:
    census, column = subject.probe.census(day), subject.pipeline.day
    if not census.undated:
        return
    name = column if isinstance(column, str) else ""
    examples = listed(subject.shown(name, text) if text.strip() else "an empty one" for text in census.undated_examples)
    text = f"{count(census.undated, 'row has', 'rows have')} no readable day and so cannot be checked ({examples})"
    before = subject.past.latest(day, lambda record: record.undated is not None)
    grown = before is None or census.undated > (before.undated or 0)
    text += "" if grown else "; that is no more than before"
    yield Finding(Outcome.WARN if grown else Outcome.WATCH, text, count(census.undated, "undated row"))
