"""Every page in headless Chromium, with scripts off except to measure."""

import shutil

import pytest

from support import ROOT, TODAY, Desk, orders, past, require

pytestmark = pytest.mark.servers
PHONE, LAPTOP = {"width": 360, "height": 740}, {"width": 1366, "height": 768}
PAGES = [f"{TODAY}/report.html", "index.html", f"reviews/{TODAY}/review.html"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    require(chromium := shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("sample"))
    shutil.copy(ROOT / "checks.yaml", desk.root)
    shutil.copytree(ROOT / "sample_data", desk.root / "sample_data")
    desk.run(as_of="2026-08-03T09:30").run()
    assert desk.call("review", "--as-of", TODAY) == 0
    return desk.root / "reports"


def opened(browser, path, **options):
    page = browser.new_page(offline=True, **options)
    page.goto(path.as_uri())
    return page


def height(page):
    return page.evaluate("document.body.offsetHeight")


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("viewport", "scheme"), [(LAPTOP, "light"), (LAPTOP, "dark"), (PHONE, "light")])
def test_pages_are_accessible_and_never_scroll_sideways(browser, sample, name, viewport, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = opened(browser, sample / name, viewport=viewport, color_scheme=scheme)
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_the_report_is_whole_with_no_script_and_no_other_file(browser, sample):
    page, fetched = browser.new_page(java_script_enabled=False, offline=True), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((sample / PAGES[0]).as_uri())
    assert len(fetched) == 1 and page.locator("script").count() == 0 and page.locator("figure svg").count() >= 2
    assert "Yesterday's data" in page.locator("table").first.inner_text()


def test_dark_mode_is_dark_but_prints_on_white(browser, sample):
    page = opened(browser, sample / PAGES[0], color_scheme="dark")
    ink = "Number(getComputedStyle(document.body).color.match(/\\d+/)[0])"
    assert page.evaluate(ink) > 200
    page.emulate_media(media="print")
    assert page.evaluate(ink) < 60


def test_a_clean_day_fits_on_one_screen(browser, sample):
    desk = Desk(sample.parent / "clean")
    desk.csv("orders.csv", past() + orders())
    desk.config({f"pipeline_{n}": {"source": "orders.csv", "day": "day"} for n in range(9)}).run()
    assert height(opened(browser, desk.folder / "report.html", viewport=LAPTOP)) <= LAPTOP["height"]


def test_three_hundred_pipelines_leave_the_problems_in_view(browser, desk):
    desk.csv("good.csv", past(10) + orders(rows=10))
    desk.csv("late.csv", past(10))
    desk.config({f"p{n}": {"source": "good.csv" if n % 100 else "late.csv", "day": "day"} for n in range(300)}).run()
    page = opened(browser, desk.folder / "report.html", viewport=LAPTOP)
    assert page.locator(".verdict").first.bounding_box()["y"] < 500 and height(page) < 3 * LAPTOP["height"]
