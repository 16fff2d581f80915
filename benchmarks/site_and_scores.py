"""What scores and the static site add to a daily run: python benchmarks/site_and_scores.py [PIPELINES] [DIR]"""

import datetime as dt
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reportgen import site
from reportgen.config.project import load
from reportgen.jobs import daily
from reportgen.model import Reliance
from reportgen.model.encoding import as_json
from reportgen.render import pages
from reportgen.scores.scoring import score
from reportgen.site import memory
from reportgen.state.history import History
from reportgen.state.past import DayRecord

TODAY = dt.date(2026, 8, 4)
YEARS = 5
REPEATS = 15


def measure(what, work):
    cpu, wall = [], []
    for _ in range(REPEATS):
        started = time.process_time(), time.perf_counter()
        work()
        cpu.append(time.process_time() - started[0])
        wall.append(time.perf_counter() - started[1])
    print(f"{what}: {statistics.median(cpu) * 1000:.1f} ms of CPU, {statistics.median(wall) * 1000:.1f} ms in all")


def project_in(folder, pipelines):
    """Each pipeline has seven columns and is a domain of its own, which makes the most files."""
    rows = (f"{TODAY - dt.timedelta(back)},{n},a,b,c,d,e\n" for back in range(29) for n in range(20))
    (folder / "rows.csv").write_text("day,id,a,b,c,d,e\n" + "".join(rows))
    entries = (f"  pipeline_{n}: {{source: rows.csv, day: day, uniqueness: id}}\n" for n in range(pipelines))
    (folder / "checks.yaml").write_text("pipelines:\n" + "".join(entries))
    return load(folder / "checks.yaml")


def age(out):
    """Makes the site look years old, with a fault on one pipeline-day in twenty."""
    known, chance = memory.read(out), random.Random(0)
    for back in range(1, YEARS * 365):
        day = TODAY - dt.timedelta(back)
        (out / str(day)).mkdir(exist_ok=True)
        known.reports[day] = chance.choices(list(Reliance), [30, 2, 2, 1, 1])[0]
    for name in known.pipelines:
        known.pipelines[name] = "".join(chance.choices("rdcux", [76, 1, 1, 1, 1], k=memory.CALENDAR_DAYS))
    (out / site.MEMORY).write_bytes(msgspec.json.encode(known))


def main(folder, pipelines):
    project = project_in(folder, pipelines)
    daily.run(project, project.moment(TODAY - dt.timedelta(1)))
    report, renderer = daily.run(project, project.moment(TODAY)), pages.Renderer.of(project)
    days = {name: [DayRecord(day=TODAY, rows=20)] for name in project.config.pipelines}
    age(project.output)
    with History(project.state) as history:
        measure("Scoring", lambda: score(report, project.config, days, history))
        stored = len(msgspec.json.encode(score(report, project.config, days, history).results))
    measure("The report alone", lambda: pages.write(report, project.output, renderer))
    measure("The report and the site", lambda: site.publish(report, project.output, renderer))
    size, bare = len(as_json(report)), len(as_json(replace(report, scores=None)))
    print(
        f"Scores are {(size - bare) / size:.0%} of report.json, and {stored // pipelines} bytes a pipeline in history"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[2] if sys.argv[2:] else scratch), int(sys.argv[1]) if sys.argv[1:] else 100)
