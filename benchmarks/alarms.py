"""False alarms and catches of the volume check, fixed and learned, on public and generated series.

    python benchmarks/alarms.py [--births US_births_2000-2014_SSA.csv] [--taxi nyc_taxi.csv]

Each series becomes a pipeline, and the backtest's replay judges it day by day. A warn or stop on the series as it
stands is a false alarm. Each day is then judged once more with a share of its figure removed, against the same past,
and a warn or stop is a catch. No day is left out of either count: holidays are in both.
"""

import argparse
import csv
import math
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

from reportgen.config.project import load
from reportgen.jobs.backtest import Replay
from reportgen.jobs.losses import Trial, trial
from reportgen.jobs.subjects import reading
from reportgen.sources.engine import Engine

Series = dict[date, int]
LOSSES = (20, 50)
WEEK = (1.0, 1.05, 1.05, 1.0, 0.95, 0.6, 0.5)
START, DAYS, WARM_UP = date(2021, 1, 4), 730, 112


def rates(series: Series, first: date, last: date, tolerance: str, holidays: str = "none") -> Trial:
    with tempfile.TemporaryDirectory() as name, Engine(folder := Path(name)) as engine:
        (folder / "s.csv").write_text("day,n\n" + "".join(f"{day},{n}\n" for day, n in series.items()))
        (folder / "checks.yaml").write_text(
            f"holidays: {holidays}\n"
            f"pipelines: {{s: {{source: s.csv, day: day, nulls: off, volume: {{sum: n, tolerance: {tolerance}}}}}}}"
        )
        project = load(folder / "checks.yaml")
        replay = Replay.of(project, first, last)
        return reading(project, "s", engine, lambda sources: trial(sources, replay, LOSSES), cached=False)


def births(path: Path) -> Series:
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        return {date(int(r["year"]), int(r["month"]), int(r["date_of_month"])): int(r["births"]) for r in rows}


def taxi(path: Path) -> Series:
    totals = Counter[date]()
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            totals[date.fromisoformat(row["timestamp"][:10])] += int(row["value"])
    return totals


def poisson(chance: random.Random, mean: float) -> int:
    events, elapsed = 0, chance.expovariate(1)
    while elapsed < mean:
        events, elapsed = events + 1, elapsed + chance.expovariate(1)
    return max(1, events)


def generated(seed: int) -> Iterator[tuple[str, Series]]:
    chance, days = random.Random(seed), [START + timedelta(n) for n in range(DAYS)]
    walk = [0.0]
    for _ in days:
        walk.append(walk[-1] + chance.gauss(0, 0.01))

    def noisy(spread: float) -> float:
        return 10_000 * math.exp(chance.gauss(0, spread))

    def heavy_tailed() -> float:
        return chance.gauss(0, 1) / math.sqrt(chance.gammavariate(2, 0.5))  # Student's t, 4 degrees of freedom

    shapes: dict[str, Callable[[int, date, float], float]] = {
        "steady: 2% noise": lambda n, day, week: week * noisy(0.02),
        "noisy: 5%": lambda n, day, week: week * noisy(0.05),
        "noisy: 15%": lambda n, day, week: week * noisy(0.15),
        "heavy tails: 2% times t(4)": lambda n, day, week: week * 10_000 * math.exp(0.02 * heavy_tailed()),
        "growing 0.5% a day, 3% noise": lambda n, day, week: week * noisy(0.03) * 1.005**n,
        "growing 1.5% a day, 3% noise": lambda n, day, week: week * noisy(0.03) * 1.015**n,
        "shrinking 0.4% a day, 3% noise": lambda n, day, week: week * noisy(0.03) * 0.996**n,
        "wandering 1% a day, 2% noise": lambda n, day, week: week * noisy(0.02) * math.exp(walk[n]),
        "seasons of ±20%, 3% noise": lambda n, day, week: week * noisy(0.03) * (1 + 0.2 * math.sin(n / 58.1)),
        "month ends doubled, 3% noise": lambda n, day, week: week * noisy(0.03) * (1 + (days[n + 1].day == 1)),
        "small counts: Poisson, 400 a day": lambda n, day, week: poisson(chance, 400 * week),
        "small counts: Poisson, 50 a day": lambda n, day, week: poisson(chance, 50 * week),
        "small counts: Poisson, 10 a day": lambda n, day, week: poisson(chance, 10 * week),
    }
    for name, shape in shapes.items():
        yield name, {day: round(shape(n, day, WEEK[day.weekday()])) for n, day in enumerate(days[:-1])}


def show(name: str, setting: str, trials: list[Trial], list_alarms: bool = False) -> None:
    days, alarms = sum(each.days for each in trials), [day for each in trials for day in each.alarms]
    shares = " | ".join(f"{sum(each.caught[loss] for each in trials) / days:.1%}" for loss in LOSSES)
    print(f"| {name} | {setting} | {days:,} | {len(alarms) / days:.2%} ({len(alarms)}) | {shares} |", flush=True)
    if list_alarms:
        print("  ", *alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--births", type=Path, help="FiveThirtyEight's US_births_2000-2014_SSA.csv")
    parser.add_argument("--years", type=int, nargs=2, default=[2010, 2014], help="of the births to judge")
    parser.add_argument("--taxi", type=Path, help="the Numenta Anomaly Benchmark's nyc_taxi.csv")
    parser.add_argument("--seeds", type=int, nargs="*", default=[101, 102], help="of the generated series")
    parser.add_argument("--list", action="store_true", help="print the days of the public series' alarms")
    arguments = parser.parse_args()
    print(f"| Series | Setting | Days | Alarms | {' | '.join(f'{loss}% losses caught' for loss in LOSSES)} |")
    print("|---" * (4 + len(LOSSES)) + "|")
    public = []
    if arguments.births:
        first, last = arguments.years
        series, span = births(arguments.births), (date(first, 1, 1), date(last, 12, 31))
        public.append((f"US births, {first}-{last}", series, *span))
        recent = {day: n for day, n in series.items() if (span[0] - day).days <= WARM_UP}
        public.append((f"The same, with only {WARM_UP} days before", recent, *span))
    if arguments.taxi:
        public.append(("NYC taxi", taxi(arguments.taxi), date(2014, 7, 29), date(2015, 1, 31)))
    for name, series, first, last in public:
        for tolerance, holidays in (("25%", "none"), ("25%", "US"), ("auto", "none"), ("auto", "US")):
            setting = tolerance + (", holidays" if holidays == "US" else "")
            show(name, setting, [rates(series, first, last, tolerance, holidays)], arguments.list)
    totals: dict[tuple[str, str], list[Trial]] = {}
    for seed in arguments.seeds:
        for name, series in generated(seed):
            for tolerance in ("25%", "auto"):
                found = rates(series, START + timedelta(WARM_UP), max(series), tolerance)
                totals.setdefault((name, tolerance), []).append(found)
    for (name, tolerance), trials in totals.items():
        show(name, tolerance, trials)


if __name__ == "__main__":
    main()
