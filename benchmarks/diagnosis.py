"""How often diagnosis names the true cause of a seeded fault, and how often it invents one.

    python benchmarks/diagnosis.py [--seed 3000] [--faults 240]

Every fault goes through the daily run, from files. Seeds under 3000 were used while the method was worked out.
"""

import argparse
import csv
import tempfile
from collections import Counter
from pathlib import Path

import duckdb
import msgspec
import yaml
from diagnosis_faults import DIFFUSE, LOCALISED, TODAY, Case, World

from reportgen.config.project import load
from reportgen.jobs import daily
from reportgen.model import Cause, Report


def write(rows: list[dict], path: Path, parquet: bool) -> None:
    with path.with_suffix(".csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    if parquet:
        duckdb.sql(f"FROM '{path.with_suffix('.csv')}'").to_parquet(str(path.with_suffix(".parquet")))


def run(case: Case, parquet: bool) -> Report:
    suffix = "parquet" if parquet else "csv"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write([row for row in case.rows if row["day"] == TODAY], folder / "part_b", parquet)
        if earlier := [row for row in case.rows if row["day"] != TODAY]:
            write(earlier, folder / "part_a", parquet)
        if case.ledger:
            write(case.ledger, folder / "ledger", parquet)
            case.settings["reconciliation"]["against"]["source"] = f"ledger.{suffix}"
        pipeline = {"source": f"part_*.{suffix}", "day": "day", **case.settings}
        (folder / "checks.yaml").write_text(yaml.safe_dump({"pipelines": {"sales": pipeline}}))
        project = load(folder / "checks.yaml")
        return daily.run(project, project.moment(TODAY))


def is_true(cause: Cause, truth: dict) -> bool:
    """Values and figures must be exact. Hours may be out by one at each end, since quiet ones hold few rows."""
    told = msgspec.to_builtins(cause) | cause.figures
    for name, wanted in truth.items():
        if name == "values":
            if len(set(wanted) ^ set(cause.values)) > (2 if cause.kind == "hours" else 0):
                return False
        elif told.get(name) != wanted:
            return False
    return bool(truth)


def mark(case: Case, report: Report) -> tuple[set[str], list[str]]:
    """Any of `failed` (so there was something to diagnose), `named` and `invented`; and what was said."""
    if case.check == "remarks":
        said = [remark.text for remark in report.remarks]
        return {"failed", *(["named"] if any(case.truth["text"] in text for text in said) else [])}, said
    checks = [check for check in report.pipelines[0].problems if check.kind == case.check]
    causes, marks = [cause for check in checks for cause in check.causes], {"failed"} if checks else set()
    marks |= {"named"} if any(is_true(cause, case.truth) for cause in causes) else set()
    false = [cause for cause in causes if not is_true(cause, case.truth) and cause.kind not in case.also_true]
    marks |= {"invented"} if false or any(check.slice for check in checks) else set()
    return marks, [
        fact.text for check in checks for fact in check.evidence if fact.label in ("Diagnosis", "Hypothesis")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=3000)
    parser.add_argument("--faults", type=int, default=240, help="with a localised cause, and as many without")
    parser.add_argument("--only", default="", help="the makers of faults whose names hold this")
    parser.add_argument("--misses", action="store_true", help="print each fault that was not diagnosed rightly")
    arguments = parser.parse_args()
    print(f"{'Fault':<30}{'Seeded':>8}{'Failed':>8}{'Named':>8}{'Wrong':>8}")
    for title, makers in (("With a localised cause", LOCALISED), ("With none", DIFFUSE)):
        whole = Counter()
        for make in (make for make in makers if arguments.only in make.__name__):
            tally = Counter()
            for n in range(arguments.faults // len(makers)):
                world = World(f"{arguments.seed} {make.__name__} {n}")
                case = make(world)
                marks, said = mark(case, run(case, parquet=case.check == "remarks" or n % 2 == 0))
                tally.update({"seeded", *marks})
                if arguments.misses and ("invented" in marks or (case.truth and marks == {"failed"})):
                    print(f"  #{n}, {world.size} rows, noise {world.mix_noise}: {case.truth} {said}")
            print(
                f"{make.__name__:<30}",
                *(f"{tally[k]:>7}" for k in ("seeded", "failed", "named", "invented")),
                flush=True,
            )
            whole += tally
        if failed := whole["failed"]:
            named, wrong = (f"{whole[name]} ({whole[name] / failed:.1%})" for name in ("named", "invented"))
            print(f"{title}: {failed} faults, the true cause named in {named}, a wrong one in {wrong}\n")


if __name__ == "__main__":
    main()
