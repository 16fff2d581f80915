"""The output folder, published to a bucket."""

import pytest

from storage_support import require_no_secret
from support import TODAY, orders, past

pytestmark = pytest.mark.servers


@pytest.fixture
def site(desk, bucket):
    return desk.one(past(10, 14) + orders(rows=10), top={"publish": f"{bucket.url}/dq"})


def test_every_file_goes_up_with_its_type(site, bucket):
    site.write("reports/.secret", "kept back")
    site.run("--send")
    assert not [key for key in bucket.keys() if "/." in key]  # noqa: SIM118
    for name, kind in {
        f"{TODAY}/report.html": "text/html; charset=utf-8",
        f"{TODAY}/report.md": "text/markdown; charset=utf-8",
        "status.json": "application/json",
        "status/orders.svg": "image/svg+xml",
    }.items():
        found = bucket.get(f"dq/{name}")
        assert (found["ContentType"], found["Body"].read()) == (kind, (site.root / "reports" / name).read_bytes())


def test_only_what_differs_goes_up(site, bucket):
    site.run("--send")
    bucket.put("dq/latest.md", "changed in the bucket")
    bucket.put("dq/other.html", "not ours")
    bucket.exchanges("PUT")
    site.run("--send")
    assert [each.key for each in bucket.exchanges("PUT")] == ["dq/latest.md"]
    assert bucket.get("dq/other.html")["Body"].read() == b"not ours"


def test_nothing_goes_up_unasked(site, bucket):
    site.run()
    assert bucket.keys() == []


def test_a_failed_upload_exits_4_and_keeps_the_report(site, bucket):
    bucket.store.meddle = lambda method, key: method == "PUT" and "InvalidAccessKeyId"
    assert site.run("--send", exit=4).verdict() == ("clean", "reliable")
    assert "does not know the access key" in site.out + site.err
    require_no_secret(site)


def test_an_output_folder_that_holds_the_project_is_not_published(site, bucket):
    assert site.call("run", "--send", "--out", ".") == 4
    assert bucket.keys() == []
