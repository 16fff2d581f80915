"""checks.yaml and notes.yaml as people type and save them, and every mistake by its line."""

import pytest

from reportgen.config import document
from reportgen.config.project import load

ONE = "pipelines:\n  orders:\n    source: orders.csv\n"
FULL = "title: Qualité\n" + ONE + "    day: day\n    freshness:\n      column: no\n      due: 12:30\n"


def problems(desk, checks, notes=None):
    desk.write("checks.yaml", checks if notes is None else checks + "notes: notes.yaml\n")
    desk.write("notes.yaml", notes or "")
    assert desk.call("validate") == 2, desk.out
    return desk.err.splitlines()


@pytest.mark.parametrize(
    "saved",
    [
        FULL.encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.replace("\n", "\r\n"),
        FULL.replace("\n", "\r"),
        FULL.replace("\n", "  # why\n\n").rstrip(),
        FULL.replace("  ", "    "),
        f"---\n{FULL}...\n",
        f"{FULL}---\n",
        FULL.replace("day: day", "day: !!str day"),
        "x-base: &base {day: day, source: other.csv}\n" + FULL.replace("day: day", "<<: *base"),
    ],
)
def test_any_way_of_saving_reads_alike(desk, saved):
    assert load(desk.write("saved.yaml", saved)).config == load(desk.write("clean.yaml", FULL)).config


def test_values_mean_what_they_look_like(desk):
    keys = "    uniqueness: {key: [007, on, 1e3, 2026-08-04]}\n"
    pipeline = load(desk.write("checks.yaml", FULL + keys)).config.pipelines["orders"]
    assert (pipeline.freshness.column, str(pipeline.freshness.due)) == ("no", "12:30:00")
    assert pipeline.uniqueness.key == ("007", "on", "1e3", "2026-08-04")


def test_variables_come_from_the_environment(desk, monkeypatch):
    monkeypatch.setenv("DATA", "a: [b")
    config = load(desk.write("checks.yaml", ONE.replace("orders.csv", "${DATA}/x.csv"))).config
    assert config.pipelines["orders"].source.path == "a: [b/x.csv"


@pytest.mark.parametrize(
    ("checks", "line", "words"),
    [
        (ONE + "    volume: {tolerance: 0.1}\n", 4, "with its sign"),
        (ONE + "    uniquenes: {key: id}\n", 4, "the nearest is “uniqueness”"),
        (ONE + "    day: a\n    day: b\n", 5, "repeated from line 4"),
        (ONE + "  orders:\n    source: b.csv\n", 4, "repeated from line 2"),
        (ONE + "    depends_on: [order]\n", 4, "unknown pipeline “order”"),
        (ONE + "    depends_on: [orders]\n", 4, "cycle"),
        ("pipelines: {}\n", 1, "must not be empty"),
        ("", 1, "needs `pipelines`"),
        ("- orders\n", 1, "expected a mapping"),
        ("pipelines:\n  orders:\n    day: day\n", 2, "source"),
        (ONE.replace("orders.csv", "${NOT_SET_ANYWHERE}"), 3, "NOT_SET_ANYWHERE is not set"),
        (ONE.replace("orders.csv", "*.csv"), 3, "quote text"),
        (ONE.replace("orders.csv", r'"C:\data\orders.csv"'), 3, "backslash"),
        (ONE.replace("orders.csv", r'"exports\raw\0.csv"'), 3, "backslash"),
        (ONE.replace("orders.csv", "{path: a.csv, where: !cancelled }"), 3, "tags are not read"),
        (ONE + "    <<: base\n", 4, "takes a mapping"),
        (ONE + "\tday: day\n", 4, "not tabs"),
        (ONE + "    schedule: weekly\n", 4, "not “weekly”"),
        (ONE + "    lag_days: -1\n", 4, "whole number >= 0"),
        (ONE + "    freshness: {due: 3am}\n", 4, "such as 03:00"),
        (ONE + "timezone: Europe/Londn\n", 4, "Europe/London"),
        (ONE + "notes: gone.yaml\n", 4, "there is no file"),
        (ONE + "---\ntitle: x\n", 5, "second YAML document"),
        ((ONE + "title: Qualité des\n").encode("cp1252"), 4, "UTF-8"),
    ],
)
def test_a_mistake_is_told_with_its_line(desk, checks, line, words):
    assert any(each.startswith(f"checks.yaml:{line}: ") and words in each for each in problems(desk, checks)), desk.err


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        ("waivers:\n- {pipeline: orders, check: volume, until: 2026-08-06}", "needs `owner`"),
        ("waivers:\n- {pipeline: orders, check: volume, owner: Data}", "needs `until`"),
        ("waivers:\n- {pipeline: orders, check: nulls, owner: Data, until: 2026-08-06}", "needs its `column`"),
        ("incidents:\n- {pipeline: order, date: 2026-08-04}", "unknown pipeline"),
        ("incidents:\n- {pipeline: orders, date: 04/08/2026}", "such as 2026-08-04"),
        ("incidents:\n- {pipeline: orders, date: 2026-02-30}", "such as 2026-08-04"),
        ("actions:\n- {action: Fix it, then rerun, owner: Data}", "unknown key “then rerun”"),
    ],
)
def test_a_mistake_in_the_notes_is_told_with_its_line(desk, notes, words):
    (problem,) = problems(desk, ONE, notes)
    assert problem.startswith("notes.yaml:2: ")
    assert words in problem


def test_every_mistake_is_listed_at_once_and_no_report_is_written(desk):
    found = problems(desk, ONE + "    dya: day\n    lag_days: x\n    depends_on: nobody\n", "dispute: []\n")
    assert [each.split(": ")[0] for each in found] == [*(f"checks.yaml:{n}" for n in (4, 5, 6)), "notes.yaml:1"]
    assert desk.call("run") == 2
    assert not (desk.root / "reports").exists()


LAUGHS = "x-0: &0 [a, a]\n" + "".join(f"x-{n + 1}: &{n + 1} [*{n}, *{n}, *{n}, *{n}]\n" for n in range(20))
CHAIN = "x-0: &0 [a]\n" + "".join(f"x-{n + 1}: &{n + 1} [*{n}]\n" for n in range(40))
PAST_A_LIMIT = {
    "size": ("#" * (document.MAX_BYTES + 1), "larger than 4 MB"),
    "depth": ("x-a: " + "[" * 100_000, "32 levels"),
    "depth by aliases": (CHAIN, "32 levels"),
    "aliases": (LAUGHS, "500,000 values"),
    "a loop": ("x-a: &a [*a]", "no anchor"),
    "mistakes": ("".join(f"key{n}: 1\n" for n in range(5_000)), "stopped after 200"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(desk, limit):
    text, words = PAST_A_LIMIT[limit]
    assert words in problems(desk, ONE + text)[-1]
    assert words in problems(desk, ONE, text)[-1]


def test_a_thousand_pipelines_are_within_the_limits(desk):
    base = "x-base: &base {day: day, uniqueness: {key: [a, b]}, nulls: {columns: [c, d, e]}}\npipelines:\n"
    path = desk.write("checks.yaml", base + "".join(f"  p{n}: {{<<: *base, source: {n}.csv}}\n" for n in range(1000)))
    assert len(load(path).config.pipelines) == 1000
