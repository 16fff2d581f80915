"""Gates on workers and the report on another host meet in a bucket."""

import pytest

from storage_support import require_no_secret
from support import AS_OF, Desk, ago, orders, past

pytestmark = pytest.mark.servers


@pytest.fixture
def hosts(tmp_path, bucket):
    worker, reporter = Desk(tmp_path / "worker"), Desk(tmp_path / "reporter")
    worker.daily_files(past(20, 14))
    bucket.upload(worker.root, "data")
    for desk in (worker, reporter):
        desk.config({"orders": {"source": f"{bucket.url}/data", "day": "day"}}, receipts=f"{bucket.url}/receipts")
    return worker, reporter


def gate(desk, rows):
    desk.csv("batch.csv", orders(rows=rows))
    return desk.call("gate", "orders", "batch.csv", "--as-of", AS_OF, "--publish-to", "published.csv")


def test_the_report_shows_a_stop_made_elsewhere(hosts, bucket):
    worker, reporter = hosts
    assert gate(worker, 2) == 1
    (receipt,) = [key for key in bucket.keys() if key.startswith("receipts/")]  # noqa: SIM118
    assert bucket.get(receipt)["ContentType"] == "application/json"
    bucket.put(f"receipts/{ago(30)}T093000_orders.json", b"too old to be opened")
    assert reporter.run().verdict() == ("failed-closed", "dated")
    assert not worker.receipts()


def test_a_damaged_receipt_is_a_fault_and_the_others_still_count(hosts, bucket):
    worker, reporter = hosts
    gate(worker, 2)
    bucket.put("receipts/other.json", b"")
    assert reporter.run(exit=3).verdict()[0] == "failed-closed"
    assert "other.json cannot be read" in reporter.page("md")


def test_without_its_receipt_nothing_is_published(hosts, bucket):
    worker, _ = hosts
    bucket.store.meddle = lambda method, key: method == "PUT" and "AccessDenied"
    assert gate(worker, 20) == 2
    assert "access is denied" in worker.err
    assert not (worker.root / "published.csv").exists()
    require_no_secret(worker)
