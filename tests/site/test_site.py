import html
import json
import re
import shutil
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.render import pages
from reportgen.site.names import stems

from support import TODAY, ago, orders, past

AWKWARD = ["Orders", "orders", "../up", "a/b", "a b", "CON", "売上", "<b>&\"'\x01", "x" * 300, "x" * 301, ".", "Café"]


def text(desk, name):
    return (desk.root / "reports" / name).read_text(encoding="utf-8")


def read(desk, name):
    return json.loads(text(desk, name))


def calendar(desk, pipeline="orders"):
    """The signs in the pipeline's row of the index, oldest first, with a dot for a day with no report."""
    row = re.search(rf'<tr><th scope="row">{pipeline}</th>(.*?)</tr>', text(desk, "index.html").partition("by day")[2])
    return "".join(re.sub("<.*?>", "", cell) or "." for cell in re.findall(r"<td.*?>(.*?)</td>", row[1])).lstrip(".")


def links(desk):
    found = re.findall(r'(?:href|src)="([^"#]+)', text(desk, "index.html"))
    return {html.unescape(link) for link in found} - {"data:,"}


def test_a_domain_says_how_old_its_data_is_and_when_that_was_checked(desk):
    desk.one(past(5), domain="Web sales").run()
    status = read(desk, "status/web-sales.json")
    assert (status["reliance"], status["date"], status["data_as_of"]) == ("dated", str(TODAY), str(ago(1)))
    assert status["text"] == f"Behind, not wrong · data as of {ago(1)} · checked {TODAY}"
    assert status["text"] in "".join(ElementTree.fromstring(text(desk, status["badge"])).itertext())
    assert read(desk, "status.json")["domains"] == [status]
    assert all(text(desk, f"latest.{suffix}") == desk.page(suffix) for suffix in ("html", "md", "json"))


def test_an_old_date_fills_the_calendar_and_leaves_the_latest(desk):
    desk.one(past(20, sizes={2: 1})).run(as_of=ago(4)).run(as_of=ago(1))
    before = {name: text(desk, name) for name in ("latest.html", "status.json", "status/orders.svg")}
    desk.run(as_of=ago(2)).run(as_of=ago(40))
    assert {name: text(desk, name) for name in before} == before
    assert calendar(desk) == "✓.✕▲"
    assert f"{ago(40)}/report.html" in links(desk)
    assert all((desk.root / "reports" / link).is_file() for link in links(desk))


def test_a_rerun_of_the_latest_date_replaces_it(desk):
    desk.one(past(5)).run()
    desk.one(past(5) + orders(rows=5)).run()
    assert (calendar(desk), read(desk, "status/orders.json")["reliance"]) == ("✓", "reliable")


def test_no_old_report_is_read(desk, monkeypatch):
    desk.one(past(5)).run(as_of=ago(2))
    monkeypatch.delattr(pages, "read")
    assert calendar(desk.run()) == "✓.◔"


def test_any_name_has_files_of_its_own(desk):
    desk.csv("orders.csv", orders(rows=5))
    desk.config(
        {f"p{n}": {"source": "orders.csv", "day": "day", "domain": name} for n, name in enumerate(AWKWARD)}
    ).run()
    domains = read(desk, "status.json")["domains"]
    assert sorted(read(desk, each["status"])["domain"] for each in domains) == sorted(AWKWARD)
    assert len(list((desk.root / "reports/status").iterdir())) == 2 * len(AWKWARD)
    for each in domains:
        tags = {element.tag.partition("}")[2] for element in ElementTree.fromstring(text(desk, each["badge"])).iter()}
        assert tags == {"svg", "title", "rect", "path", "g", "text"}
    assert "<b>" not in text(desk, "index.html")


@given(st.lists(st.lists(st.sampled_from(AWKWARD) | st.text("aA -/é", max_size=3), max_size=6), max_size=4))
def test_file_names_are_safe_distinct_and_never_change(configs):
    given_out = {}
    for names in configs:
        before, given_out = given_out, stems(names, given_out)
        assert before.items() <= given_out.items() and set(names) <= given_out.keys()
    assert len(set(given_out.values())) == len(given_out)
    assert all(re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,79}", stem) and stem != "con" for stem in given_out.values())


def test_a_domain_that_is_gone_stops_vouching(desk):
    desk.one(past(5), domain="Old").run(as_of=ago(2))
    desk.one(past(5), domain="New").run(as_of=ago(1))
    assert read(desk, "status/old.json")["reliance"] == "unknown"
    assert "No longer checked" in text(desk, "status/old.svg")


@pytest.mark.parametrize(
    "content", [None, "", "{", "[]", '{"schema": "reportgen.calendar.v1", "stems": {"a": "../a"}}']
)
def test_a_lost_calendar_is_rebuilt_from_the_reports(desk, content):
    desk.one(past(5)).run(as_of=ago(3)).run()
    path = desk.root / "reports/calendar.json"
    path.unlink() if content is None else path.write_text(content)
    desk.run(as_of=ago(1))
    assert (calendar(desk), read(desk, "latest.json")["date"]) == ("✓.✓◔", str(TODAY))


def test_deleted_reports_leave_the_site(desk):
    desk.one(past(5)).run(as_of=ago(4)).run(as_of=ago(2)).run()
    for day in (ago(4), TODAY):
        shutil.rmtree(desk.root / "reports" / str(day))
    desk.run(as_of=ago(3))
    assert (calendar(desk), read(desk, "latest.json")["date"]) == ("✓✓", str(ago(2)))
    assert all((desk.root / "reports" / link).is_file() for link in links(desk))


def test_a_mistyped_year_gives_way_to_a_live_run(desk):
    desk.one(past(5)).run(as_of="2926-08-04")
    assert desk.call("run") == 0
    assert read(desk, "latest.json")["date"] <= str(datetime.now(UTC).date())


def test_someone_elses_index_is_left_alone(desk, caplog):
    desk.write("reports/index.html", "mine")
    desk.one(past(5)).run().run()
    assert text(desk, "index.html") == "mine" and "index.html is not reportgen's" in caplog.text


def test_a_newer_calendar_is_left_alone_and_the_report_is_still_written(desk, caplog):
    desk.one(past(5)).run(as_of=ago(1)).write("reports/calendar.json", '{"schema": "reportgen.calendar.v2"}')
    desk.run()
    assert read(desk, "calendar.json") == {"schema": "reportgen.calendar.v2"} and "newer reportgen" in caplog.text


def test_runs_side_by_side_lose_no_day(desk):
    desk.one(past(5))
    running = [desk.spawn("run", "--as-of", ago(back)) for back in (1, 4, 2, 3)]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 4
    assert (calendar(desk), read(desk, "latest.json")["date"]) == ("✓✓✓✓", str(ago(1)))
