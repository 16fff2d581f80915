"""What a backtest says: how often each check would have spoken up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

import msgspec

from reportgen.model import Outcome, PipelineReport, Reliance

SCHEMA = "reportgen.backtest.v1"
Entries = Mapping[date, Sequence[PipelineReport]]


class Tally(msgspec.Struct):
    """One kind of check of one pipeline. Each date counts once, by the worst outcome of that kind."""

    pipeline: str
    kind: str
    outcomes: dict[Outcome, int]
    dates: list[date]  # with a warn, a stop or an error


def tallies(entries: Entries) -> list[Tally]:
    found: dict[str, dict[str, Tally]] = {}
    for day, pipelines in entries.items():
        for entry in pipelines:
            kinds, worst = found.setdefault(entry.name, {}), dict[str, Outcome]()
            for check in entry.checks:
                if check.kind not in worst or check.outcome.rank > worst[check.kind].rank:
                    worst[check.kind] = check.outcome
            for kind, outcome in worst.items():
                if kind not in kinds:
                    kinds[kind] = Tally(entry.name, kind, dict.fromkeys(Outcome, 0), [])
                kinds[kind].outcomes[outcome] += 1
                kinds[kind].dates += [day] if outcome.is_problem else []
    return [tally for kinds in found.values() for tally in kinds.values()]


def reliances(entries: Entries) -> dict[str, Counter[Reliance]]:
    found: dict[str, Counter[Reliance]] = {}
    for pipelines in entries.values():
        for entry in pipelines:
            found.setdefault(entry.name, Counter())[entry.reliance] += 1
    return found


def as_json(entries: Entries, snapshots: Sequence[str], faults: Sequence[str]) -> bytes:
    days = [{"date": day, **msgspec.structs.asdict(entry)} for day, each in entries.items() for entry in each]
    heading = {"schema": SCHEMA, "from": min(entries), "to": max(entries), "not_replayed": snapshots, "faults": faults}
    return msgspec.json.encode(heading | {"summary": tallies(entries), "days": days})
