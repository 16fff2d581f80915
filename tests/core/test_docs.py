"""The manual stays true: its reference is made from the code, and its examples run."""

import json
import re
import runpy
import shlex
import shutil
import textwrap

import jsonschema
import msgspec
import pytest
import yaml

from reportgen.cli import COMMANDS, build_parser
from reportgen.config.notes import Notes
from reportgen.config.settings import Config, Pipeline

from support import ROOT, TODAY, orders, past

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])


def blocks(language):
    return [
        pytest.param(textwrap.dedent(text), id=f"{page.name}-{n}")
        for page in PAGES
        for n, text in enumerate(re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text()))
    ]


def keys_of(kind):
    return {field.encode_name for field in msgspec.structs.fields(kind)}


def schema(name):
    return json.loads((ROOT / f"docs/schemas/{name}.json").read_text())


def test_the_reference_is_up_to_date():
    for name, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run: python docs/generate.py"


@pytest.mark.parametrize("text", [block for block in blocks("yaml") if "runs-on:" not in block.values[0]])
def test_config_examples_are_valid(desk, monkeypatch, text):
    for variable in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(variable, "example")
    given = yaml.safe_load(text)
    named = {name: {"source": "x.csv"} for name in ["orders_daily", *re.findall(r"pipeline: (\w+)", text)]}
    if given.keys() <= keys_of(Notes):
        rules = {name: {"column": "x", "present": True} for name in re.findall(r"rule: (\w+)", text)}
        desk.config({name: {"source": "x.csv", "rules": dict(rules)} for name in named}, given)
    elif given.keys() <= keys_of(Config):
        domains = {
            name
            for entry in given.get("deliver", [])
            for name in [*entry.get("domains", []), *entry.get("mention", [])]
        }
        named |= {name: {"source": "x.csv"} for name in domains}
        desk.write(given.get("notes", "notes.yaml"), "")
        desk.write("checks.yaml", text if "pipelines" in given else text + yaml.safe_dump({"pipelines": named}))
    else:
        assert given.keys() <= keys_of(Pipeline)
        desk.config({"orders_daily": {"source": "x.csv", **given}})
    assert desk.call("validate") == 0, desk.err


@pytest.mark.parametrize("text", [block for block in blocks("(?:sh|bash|console)") if "reportgen " in block.values[0]])
def test_commands_in_examples_exist(text):
    parser = build_parser(list(COMMANDS))
    for line in re.findall(r"(?m)^(?:\$ )?reportgen (.*)", text.replace("\\\n", " ")):
        assert parser.parse_args(shlex.split(re.split(r" [|>&#]", line)[0])).execute


def test_the_python_example_runs(desk, monkeypatch, capsys):
    shutil.copy(ROOT / "checks.yaml", desk.root)
    shutil.copytree(ROOT / "sample_data", desk.root / "sample_data")
    monkeypatch.chdir(desk.root)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())[1], {})
    assert "312 rows" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_page_is_listed_and_every_key_explained():
    written = {page.name: page.read_text() for page in PAGES if page.parent.name == "docs"}
    assert [name for name in written if f"docs/{name}" not in (ROOT / "README.md").read_text()] == []
    explained = " ".join(text for name, text in written.items() if name != "keys.md")
    assert [key for key in re.findall(r"(?m)^\| `(\w+)`", written["keys.md"]) if key not in explained] == []


def test_the_schemas_fit_what_is_read_and_written(desk):
    jsonschema.validate(yaml.safe_load((ROOT / "checks.yaml").read_text()), schema("checks"))
    jsonschema.validate(yaml.load((ROOT / "sample_data/notes.yaml").read_text(), yaml.BaseLoader), schema("notes"))
    desk.csv("in.csv", orders(rows=9))
    assert desk.one(past()).call("gate", "orders", "in.csv", "--as-of", f"{TODAY}T02:45") == 1
    jsonschema.validate(desk.receipts()[0], schema("receipt"))
    jsonschema.validate(desk.run().report, schema("report"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"pipelines": {"orders": {"source": "x.csv", "volume": {"tolerance": 25}}}}, schema("checks")
        )
