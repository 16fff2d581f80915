from xml.etree import ElementTree

from support import orders, past


def test_each_check_is_a_case_and_nothing_amiss_is_green(desk):
    desk.csv("orders.csv", orders(**{"a<\x01>": "x"}) + orders(rows=1, **{"a<\x01>": "x"}))
    desk.csv("good.csv", past() + orders())
    pipelines = {
        "orders": {"source": "orders.csv", "day": "day", "uniqueness": ["id"]},
        "built": {"source": "good.csv", "day": "day", "depends_on": ["orders"]},
        "good": {"source": "good.csv", "day": "day"},
        "gone": {"source": "gone.csv"},
    }
    desk.config(pipelines).run("--junit", "ci/checks.xml", exit=3)
    root = ElementTree.parse(desk.root / "ci/checks.xml").getroot()
    cases = {(case.get("classname"), case.get("name")): case[0] for case in root.iter("testcase")}
    assert (cases["orders", "uniqueness"].tag, cases["orders", "uniqueness"].get("type")) == ("failure", "stop")
    assert "exact copy" in cases["orders", "uniqueness"].text
    assert cases["orders", "volume"].tag == "skipped"
    assert cases["orders", "nulls.a<\ufffd>"].tag == "system-out"
    assert cases["built", "reliance"].get("message") == "Do not rely: it is built on orders."
    counts = {suite.get("name"): (suite.get("failures"), suite.get("errors")) for suite in root}
    assert counts == {"orders": ("1", "0"), "built": ("1", "0"), "good": ("0", "0"), "gone": ("0", "3")}
    assert (root.get("tests"), root.get("failures")) == (str(len(cases)), "2")
