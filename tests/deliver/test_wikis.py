import pytest
from deliver_services import storage
from hypothesis import given
from hypothesis import strategies as st

from reportgen.deliver import prose
from reportgen.deliver.outline import clipped

from deliver_support import HOSTILE, Repository, load, shop
from support import TODAY, ago

NOTES = {"incidents": [{"pipeline": "sales_daily", "date": TODAY, "cause": HOSTILE, "text": "See #12 &copy;  \n&no;"}]}


@pytest.mark.parametrize("edition", ["cloud", "datacenter"])
def test_confluence_has_a_page_a_day_and_a_latest_updated_in_place(desk, services, to, edition):
    shop(desk, [to[edition] | {"title": "DQ", "parent_id": 5}], notes=NOTES).run("--send", as_of=f"{ago(1)}T09:30")
    desk.run("--send")
    load(desk, "sales", "doubled")
    lookups = [None] * (2 if edition == "cloud" else 1)
    services.script = {name: [*lookups, (409, "")] for name in ("wiki", "confluence")}
    desk.run("--send", as_of=f"{TODAY}T11:00")
    versions = {title: page["version"]["number"] for title, page in services.pages.items()}
    assert versions == {f"DQ {ago(1)}": 1, f"DQ {TODAY}": 2, "DQ latest": 3}
    latest = services.pages["DQ latest"]
    assert latest.get("parentId") == "5" or latest["ancestors"] == [{"id": "5"}]
    text = "".join(storage(latest["value"]).itertext())
    assert all(words in text for words in (str(TODAY), "Do not rely on Sales", "Correction", "<b>&x;</b>", "©"))


@pytest.mark.parametrize("edition", ["cloud", "datacenter"])
def test_a_wrong_space_is_named(desk, to, edition):
    shop(desk, [to[edition] | {"space": "NONE"}]).run("--send", exit=4)
    assert "NONE" in desk.err and "this account" in desk.err


@given(
    st.lists(st.sampled_from([*"*_`[]()<>&#;\n !-\\", "&#1;", "&nbsp;", "    ", "a", "](http://a?b&c)"]) | st.text())
)
def test_any_note_is_well_formed_xml(pieces):
    assert storage(prose.xhtml(clipped("".join(pieces), 1000))).tag == "page"


@pytest.mark.parametrize(
    ("flavor", "branch", "name"),
    [
        ("github", "master", "Data-quality-2026-08-04.md"),
        ("gitlab", "main", "Data-quality-2026-08-04.md"),
        ("azure", "wikiMaster", "Data-quality-2026%2D08%2D04.md"),
    ],
)
def test_a_git_wiki_is_updated_on_its_own_branch(desk, flavor, branch, name):
    wiki = Repository(desk.root / "wiki.git", branch)
    shop(desk, [{"type": "git_wiki", "url": str(wiki.path), "flavor": flavor}], notes=NOTES)
    desk.run("--send", as_of=f"{ago(1)}T09:30").run("--send")
    load(desk, "sales", "doubled")
    desk.run("--send", as_of=f"{TODAY}T11:00")
    files = wiki.files()
    assert (len(files), wiki.commits(), wiki.git("branch").split()) == (3, 3, ["*", branch])
    assert all(words in files["Data-quality-latest.md"] for words in ("Correction", "Do not rely on Sales"))
    assert files[name].startswith(f'---\ntitle: "Data quality {TODAY}"') == (flavor == "gitlab")
    assert ("See #12" in files[name]) == (flavor != "azure")


def test_pushes_that_race_all_land(desk, repository):
    shop(desk, [{"type": "git_wiki", "url": "wiki.git", "domains": [name]} for name in ("Sales", "Finance")])
    desk.run("--send")
    assert (len(repository.files()), repository.commits()) == (4, 2)


def test_a_git_token_goes_in_a_header(desk, services):
    services.script["hook"] = [(403, "")]
    shop(desk, [{"type": "git_wiki", "url": f"{services.url}/hook/w.git", "token": "${KEY}"}]).run("--send", exit=4)
    (call,) = services.calls
    assert call.headers["Authorization"].startswith("Basic eC1hY2Nlc3MtdG9rZW46")  # x-access-token:
