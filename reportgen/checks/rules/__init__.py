"""Rules: each named test of a field is a check of its own, with a score."""

from contextlib import suppress
from fractions import Fraction

from msgspec.structs import replace

from reportgen.checks.rules.base import PARTS, NothingToJudgeBy, Tally, Test
from reportgen.checks.rules.kinds import test_of
from reportgen.checks.subject import Period, Subject
from reportgen.config.rules import DIMENSIONS, Rule
from reportgen.config.settings import Pipeline
from reportgen.errors import CannotCheck
from reportgen.measure.metrics import Metric
from reportgen.model import Check, Conformity, Fact, Outcome
from reportgen.sources.rows import Rows
from reportgen.words import count, listed, percent, quoted, rounded, sentence

KIND = "rules"


def grade(tally: Tally, rule: Rule) -> Outcome:
    share = Fraction(100 * tally.bad, tally.of)
    if share <= rule.limit or tally.excused:
        return Outcome.WATCH if tally.doubt else Outcome.PASS
    return Outcome.STOP if rule.stop_at is not None and share > rule.stop_at else Outcome.WARN


def metrics(subject: Subject, period: Period) -> list[Metric[object]]:
    found: list[Metric[object]] = []
    for test in _tests(subject, period):
        if test.reads and (subject.probe.table or subject.probe.batch):
            test.table.readings.surveyor.expected.append((test.column, test.reads))
        with suppress(CannotCheck):  # `judge` will meet it again
            found += [test.metric()] if test.shares_scan else []
    return found


def judge(subject: Subject, period: Period) -> list[Check]:
    return [_check(test) for test in _tests(subject, period)]


def describe(pipeline: Pipeline) -> str:
    return "each rule has its own limits, and by default any failure is a warning"


def bad_rows(subject: Subject, period: Period, name: str) -> tuple[Rows, str] | None:
    """The day's rows, and the condition on `day_rows` that marks the rule's bad ones. None if it is not assessed."""
    if subject.probe.row_count(period.day):
        test = test_of(name, subject, period)
        with suppress(NothingToJudgeBy):
            rows = test.rows()
            return rows, test.marks(rows).bad
    return None


def _tests(subject: Subject, period: Period) -> list[Test]:
    return [test_of(name, subject, period) for name in subject.pipeline.rules]


def _check(test: Test) -> Check:
    subject, rule, day = test.subject, test.rule, test.period.day
    conformity = Conformity(
        name=test.name,
        dimension=rule.dimension or DIMENSIONS[rule.kind],
        grain=test.grain,
        words=rule.words or test.words + (f", where {' '.join(rule.where.split())}" if rule.where else ""),
        fields=rule.fields,
        scored=rule.scored,
    )
    unjudged = Check(
        id=f"{subject.name}.{KIND}.{test.name}",
        kind=KIND,
        column=test.column if len(rule.column) == 1 else None,
        day=day,
        outcome=Outcome.NOT_ASSESSED,
        summary="",
        rule=conformity,
    )
    try:
        if not subject.probe.row_count(day) and not rule.not_assessed:
            raise NothingToJudgeBy("the day has no rows")
        tally = test.tally()
        if not tally.of:
            raise NothingToJudgeBy(test.uncovered)
    except NothingToJudgeBy as reason:
        summary = sentence(f"The rule {test.name} is not assessed: {reason}")
        return replace(unjudged, summary=summary, brief=f"{test.name} not assessed")
    except CannotCheck as error:
        failed = subject.failure(KIND, day, error)
        summary = failed.summary.replace("Could not", f"The rule {test.name} could not", 1)
        return replace(unjudged, outcome=failed.outcome, summary=summary, brief=f"{test.name} could not run")
    return _judged(test, tally, unjudged, conformity)


def _judged(test: Test, tally: Tally, check: Check, conformity: Conformity) -> Check:
    rule, share, outcome = test.rule, Fraction(100 * tally.bad, tally.of), grade(tally, test.rule)
    limits = (rule.limit, rule.stop_at or 0)
    shown, field = percent(share, *limits, places=1), f" on {listed(rule.fields)}" if rule.fields else ""
    if rule.drift:
        gist = f"The mix of {test.column} has moved by {shown}"
    elif tally.bad:
        verb = "fails" if tally.bad == 1 else "fail"
        gist = f"{tally.bad:,} of {tally.of:,} {test.grain} ({shown}) {verb} the rule {test.name}{field}"
    else:
        gist = f"{tally.of:,} of {tally.of:,} {test.grain} meet the rule {test.name}{field}"
    summary = [f"{gist} ({conformity.words.rstrip('.')})", tally.doubt]
    if outcome.is_problem and not rule.drift and rule.limit:
        summary[0] += f"; the limit is {percent(rule.limit)}"
    if outcome == Outcome.STOP:
        summary.append(f"It is a stop beyond {percent(rule.stop_at or 0)}")
    if tally.bad and test.period.at_gate and rule.last_resort == "quarantine":
        outcome = Outcome.STOP
        summary.append("They are still in the batch: the gate quarantines only from a file that it publishes")
    facts = [Fact("Such as", quoted(tally.example.replace(PARTS, ", ")))] if tally.example else []
    rows = test.subject.probe.row_count(test.period.day)
    if not rule.grain and test.period.row_cut is None and tally.of < rows:
        facts.append(Fact("Not covered", count(rows - tally.of, "row")))
    score = float(rounded(100 - share))
    check = replace(
        check,
        outcome=outcome,
        value=float(rounded(share, *limits)),
        threshold=float(rule.limit),
        unit="percent",
        summary=" ".join(sentence(part) for part in summary if part),
        gist=sentence(tally.doubt + field if outcome == Outcome.WATCH and not rule.drift else gist),
        brief=f"{test.name} {shown}" if tally.bad else test.name,
        rule=replace(conformity, passed=tally.of - tally.bad, of=tally.of, score=score),
        evidence=(*facts, *tally.facts),
    )
    return test.subject.allowances.waived(check, test.period.on, share)
