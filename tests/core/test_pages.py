import html
import re
from html.parser import HTMLParser

import markdown
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reportgen.render import markup

from support import ago, orders, past

HOSTILE = "A|B <script>x</script> [l](javascript:x) {{7*7}} *b* `c` &amp; @all \\"
RENDERERS = [
    lambda text: markdown.markdown(text, extensions=["tables"]),
    MarkdownIt("js-default", {"html": True}).render,
]


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.links, self.text = [], [], ""
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.names.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_both_pages_keep_the_order_that_readers_need(desk):
    notes = {"disputes": [{"title": "Active", "owner": "Finance", "opened": ago(3)}]}
    desk.one(past() + orders(rows=70), notes, {"reported_to": ["Data team"]}).run()
    parts = [
        "Data team",
        "be relied on?",
        "Use orders with care",
        "The checks",
        "±25% of the median",
        "published with a marker",
        "no check can catch",
        "Actions",
    ]
    for page in (desk.page("md"), desk.page("html").partition("<body>")[2]):
        places = [page.index(part) for part in parts]
        assert places == sorted(places)


def test_data_and_notes_stay_text(desk):
    prose = "<img src=x onerror=y> [l](javascript:y) ![i](https://example.com/i.png) [ok](https://example.com/a)"
    notes = {"disputes": [{"title": HOSTILE, "owner": HOSTILE, "opened": ago(1), "text": prose}]}
    today = orders(shop=lambda n: HOSTILE if n % 10 == 3 else ..., kind=lambda n: "" if n % 10 == 3 else ...)
    desk.one(past() + today, notes, {"title": HOSTILE}, domain=HOSTILE).run()
    for page in (desk.page("html"), *(render(desk.page("md")) for render in RENDERERS)):
        tags = Tags(page)
        assert not {"script", "img"} & set(tags.names) and f"“{HOSTILE}”" in tags.text
        assert [link for link in tags.links if not link.startswith(("#", "data:,"))][-1:] == ["https://example.com/a"]
        assert not any("javascript" in link for link in tags.links)


PIECES = [*"<>[]()!*_`~|#&\\-+:. a1\n$@=", "&lt;", "javascript:", "http://a.b", "<b>", "](", "]: ", "&#106;", "    "]
TEXT = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=500)
@given(TEXT)
def test_any_text_comes_through_a_markdown_table_whole(text):
    for render in RENDERERS:
        tags = Tags(render(f"| h |\n|---|\n| {markup.markdown_text(text)} |\n").partition("<tbody>")[2])
        assert tags.names == ["tr", "td"] and tags.text.strip() == " ".join(text.split())


@settings(max_examples=500)
@given(TEXT)
def test_no_prose_makes_html_or_a_script_link(text):
    text = f"[a]({text}javascript:x) {text}"
    for page in (markup.prose_html(text), *(render(str(markup.prose_markdown(text))) for render in RENDERERS)):
        tags = Tags(str(page))
        assert not {"b", "img"} & set(tags.names)
        assert not any(re.match(r"\s*javascript:", html.unescape(link)) for link in tags.links)


def test_a_users_template_can_replace_or_extend_the_built_in_one(desk):
    desk.write("ours/report.md.j2", "{{ report.summary.reliance }}")
    desk.write("ours/page.css", "{% include 'built-in/page.css' %} h1 { color: teal }")
    desk.one(past(), top={"templates": "ours"}).run()
    assert desk.page("md") == "dated" and "teal" in desk.page("html") and "--paper" in desk.page("html")


@pytest.mark.parametrize("template", ["{% if %}", "{{ report.absent }}", "{{ 1 / 0 }}"])
def test_a_broken_template_is_a_clear_error(desk, template):
    desk.write("ours/report.md.j2", template)
    assert desk.one(past(), top={"templates": "ours"}).call("run") == 2 and "report.md.j2" in desk.err


def test_data_cannot_drive_the_terminal(desk):
    desk.one(
        past() + orders(shop=lambda n: "\x1b[2J" if n % 10 == 3 else ..., kind=lambda n: "" if n % 10 == 3 else ...)
    )
    assert "[2J" in desk.run().out and "\x1b" not in desk.out
