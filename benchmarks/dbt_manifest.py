"""Times a large dbt project: python benchmarks/dbt_manifest.py [MODELS]

The artifacts are generated, with four tests and twelve described columns for each model, and up to three parents. One
early test fails. The warehouse is one that reportgen cannot read, so the daily run's time is that of dbt's results.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from reportgen.evidence.dbt.artifacts import Manifest, load

TESTS = [("unique", "c0"), ("not_null", "c0"), ("not_null", "c1"), ("accepted_values", "c2")]


def node(kind: str, name: str, parents: list[str], **more: object) -> dict[str, object]:
    sql = f"select {', '.join(f'column_{n}' for n in range(40))} from somewhere"
    config = {"materialized": "table" if kind == "model" else "test", **{f"setting_{n}": None for n in range(25)}}
    place = {"resource_type": kind, "name": name, "database": "shop", "schema": "main", "config": config}
    return place | {"depends_on": {"nodes": parents}, "raw_code": sql, "compiled_code": sql} | more


def write(target: Path, models: int) -> None:
    chance, nodes, statuses = random.Random(0), {}, {}
    columns = {f"c{n}": {"name": f"c{n}", "description": "What this column holds. " * 4} for n in range(12)}
    stopped: set[str] = set()
    for number in range(models):
        key = f"model.shop.m{number}"
        parents = sorted({f"model.shop.m{chance.randrange(number)}" for _ in range(min(number, 3))})
        nodes[key] = node("model", f"m{number}", parents, columns=columns, group=f"group_{number % 50}")
        skipped = bool(stopped.intersection(parents))
        statuses[key] = "skipped" if skipped else "success"
        if skipped or number == models // 50:
            stopped.add(key)
        for name, column in TESTS:
            test, generic = f"{name}_m{number}_{column}", {"name": name, "kwargs": {"column_name": column}}
            nodes[f"test.shop.{test}"] = node(
                "test", test, [key], attached_node=key, column_name=column, test_metadata=generic
            )
            statuses[f"test.shop.{test}"] = "skipped" if skipped else "fail" if key in stopped else "pass"
    results = [{"unique_id": key, "status": status} for key, status in statuses.items()]
    target.mkdir()
    for name, content in (("manifest", {"nodes": nodes}), ("run_results", {"results": results})):
        version = f"https://schemas.getdbt.com/dbt/{name.replace('_', '-')}/v12.json"
        metadata = {"dbt_schema_version": version, "generated_at": f"{datetime.now(UTC)}", "adapter_type": "snowflake"}
        (target / f"{name}.json").write_text(json.dumps({"metadata": metadata, "args": {"which": "build"}, **content}))


def timed(folder: Path, *command: str) -> None:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-m", "reportgen", *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"reportgen {' '.join(command)}: {time.perf_counter() - start:.1f} s, {cpu:.1f} s of CPU")


def main() -> None:
    models = int(sys.argv[1]) if sys.argv[1:] else 5000
    with tempfile.TemporaryDirectory() as scratch:
        folder, manifest = Path(scratch), Path(scratch, "target/manifest.json")
        write(folder / "target", models)
        start = time.process_time()
        tests = sum(map(len, load(manifest, Manifest).tests.values()))
        size, cpu = manifest.stat().st_size / 2**20, time.process_time() - start
        print(f"{models:,} models and {tests:,} tests in {size:.0f} MB: loaded in {cpu:.1f} s of CPU")
        timed(folder, "init", "--dbt", "target")
        timed(folder, "run")


if __name__ == "__main__":
    main()
