"""Quarantine: rows that were held back are missing from what is published, until someone has dealt with them."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from fractions import Fraction

from msgspec.structs import replace

from reportgen.checks.allowances import Allowances
from reportgen.config.rules import Quarantine
from reportgen.model import Backlog, Check, Fact, Outcome
from reportgen.words import count, duration, listed, percent, rounded

KIND = "quarantine"


def grade(share: Fraction, limits: Quarantine) -> Outcome:
    if share > limits.stop_at:
        return Outcome.STOP
    return Outcome.WARN if share > limits.max else Outcome.WATCH if share else Outcome.PASS


def of_batch(
    name: str, day: date, on: date, limits: Quarantine, done: Backlog, by_rule: Mapping[str, int], allowed: Allowances
) -> Check:
    """At the gate."""
    share = Fraction(100 * done.quarantined, done.rows_in or 1)
    summary = f"Of {count(done.rows_in, 'row')}, {_account(done, share, limits)}."
    if share > limits.stop_at:
        summary += f" No more than {percent(limits.stop_at)} may be held."
    facts = [Fact("Held by", listed(f"{rule} ({rows:,})" for rule, rows in by_rule.items()))] if by_rule else []
    check = _check(name, day, limits, done, share, summary, facts)
    return allowed.waived(replace(check, brief=f"{done.quarantined:,} held"), on, share)


def of_backlog(
    name: str,
    day: date | None,
    as_of: datetime,
    limits: Quarantine,
    backlog: Backlog,
    open_today: int,
    allowed: Allowances,
) -> Check:
    """In the report. `open_today` are the open rows of the day that readers see."""
    share, age = Fraction(100 * open_today, backlog.rows_in or 1), timedelta(hours=backlog.oldest_hours or 0)
    waiting = "No row is waiting in quarantine."
    if backlog.open:
        waiting = f"{count(backlog.open, 'row is', 'rows are')} held in quarantine, and so missing from the figures"
        waiting += f" ({backlog.ratio:g}% of the rows they came with); the oldest has waited {duration(age)}"
        waiting += f", and the limit is {duration(limits.max_age)}." if age > limits.max_age else "."
    held = Fraction(100 * backlog.quarantined, backlog.rows_in or 1)
    account = f" Of {count(backlog.rows_in, 'row')} for {day}, {_account(backlog, held, limits)}."
    facts = (
        [Fact("To review them", f"reportgen quarantine list {shlex.quote(name)}", code=True)] if backlog.open else []
    )
    check = _check(name, day, limits, backlog, share, waiting + (account if backlog.rows_in else ""), facts)
    overdue = Outcome.WARN if age > limits.max_age else Outcome.WATCH if backlog.open else Outcome.PASS
    check = replace(
        check,
        outcome=Outcome.worst([check.outcome, overdue]),
        gist=f"{count(backlog.open, 'row is', 'rows are')} held in quarantine, and missing from the figures.",
        brief=f"{backlog.open:,} held" if backlog.open else "none held",
    )
    return allowed.waived(check, as_of.date(), max(share, Fraction(str(backlog.ratio))))


def _account(done: Backlog, share: Fraction, limits: Quarantine) -> str:
    held = f" ({percent(share, limits.max, limits.stop_at, places=1)})" if done.quarantined else ""
    return (
        f"{done.published:,} included and {done.quarantined:,} quarantined{held}; "
        f"{done.standardised:,} standardised and {done.unresolved:,} with an unresolved defect"
    )


def _check(
    name: str, day: date | None, limits: Quarantine, done: Backlog, share: Fraction, summary: str, facts: Sequence[Fact]
) -> Check:
    return Check(
        id=f"{name}.{KIND}",
        kind=KIND,
        day=day,
        outcome=grade(share, limits),
        value=float(rounded(share, limits.max, limits.stop_at)),
        threshold=float(limits.max),
        unit="percent",
        summary=summary,
        backlog=done,
        evidence=tuple(facts),
    )
