"""A site that is fed from machines whose output folders start empty."""

import json
import shutil

import pytest

from reportgen import site
from reportgen.render.pages import Renderer

from storage_support import bucket  # noqa: F401
from support import TODAY, ago, past


def test_merging_gives_what_one_folder_would_have_held(desk):
    desk.one(past(20, sizes={2: 1}))
    theirs = {}
    for back in (4, 1, 2, 0, 40):
        desk.run(as_of=ago(back))
        assert desk.call("run", "--as-of", ago(back), "--out", f"alone{back}") == 0
        out = desk.root / f"alone{back}"
        own = {name: (out / name).read_bytes() for name in ("calendar.json", "index.html")}
        theirs |= site.merged(out, theirs.get("calendar.json", b""), Renderer()) or own
    assert {"latest.html", "index.html", "status/orders.svg"} <= theirs.keys()
    assert all(content == (desk.root / "reports" / name).read_bytes() for name, content in theirs.items())


@pytest.mark.servers
def test_an_old_date_from_a_new_machine_leaves_the_buckets_latest(desk, bucket):  # noqa: F811
    desk.one(past(5), top={"publish": bucket.url}).run("--send")
    shutil.rmtree(desk.root / "reports")
    desk.write(f"reports/trial/{TODAY}/report.html", "with rules off")
    desk.run("--send", as_of=ago(1))
    for name in ("latest.json", "status.json", "status/orders.json"):
        assert json.load(bucket.get(name)["Body"])["date"] == str(TODAY)
    index = bucket.get("index.html")["Body"].read().decode()
    assert f"{TODAY}/report.html" in index and f"{ago(1)}/report.html" in index
    assert not [key for key in bucket.keys() if key.startswith("trial/")]  # noqa: SIM118
