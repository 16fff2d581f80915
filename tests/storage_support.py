"""Helpers for the tests of sources: what a run reads from a file, and a store on loopback."""

import json
import shutil

from support import AS_OF, TODAY


def read(desk, content, name="in.csv", **settings):
    """(rows, total of `amount`) on TODAY as a run finds them, or the sentences that say why it cannot."""
    if content is not None:
        desk.write(name, content)
    desk.write("theirs.csv", f"day,total\n{TODAY},1\n")
    against = {"source": "theirs.csv", "day": "day", "sum": "total"}
    pipeline = {"source": {"path": name, **settings}, "day": "day", "lag_days": 0}
    desk.config({"orders": pipeline | {"reconciliation": {"sum": "amount", "against": against}}})
    checks = report(desk)["pipelines"][0]["checks"]
    if troubles := [
        each for each in checks if each["outcome"] == "error" or (each["kind"], each["outcome"]) == ("coverage", "warn")
    ]:
        return " ".join(each["summary"] for each in troubles)
    found = {each["kind"]: each["value"] for each in checks if each["day"] == str(TODAY)}
    if "volume" not in found:
        return "not arrived"
    return found["volume"], round(found["reconciliation"] / 100 + 1, 4)


def report(desk, as_of=AS_OF, cached=True):
    if not cached:
        shutil.rmtree(desk.root / ".reportgen" / "cache", ignore_errors=True)
    assert desk.call("run", "--as-of", as_of) in (0, 3), desk.err
    desk.folder = desk.root / "reports" / as_of[:10]
    desk.report = json.loads(desk.page("json"))
    return desk.report


def figures(desk, name="orders"):
    """What a pipeline's checks found, without the words, which may name a file or spell a column."""
    keys = ("day", "outcome", "value", "baseline")
    checks = desk.pipeline(name)["checks"]
    found = {(each["kind"], (each["column"] or "").lower()): [each[key] for key in keys] for each in checks}
    return desk.verdict(name), found
