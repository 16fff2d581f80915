"""Sources on S3 give what the same files give on disk, and fetch no more than they need."""

import gzip
import zlib

import pytest

from reportgen.sources.downloads import FOOTER_GUESS

from storage_support import SECRETS, figures, read, report, require_no_secret
from support import TODAY, ago, orders, past

pytestmark = pytest.mark.servers
ROWS = f"day,amount\n{TODAY},1.5\n"


def bulky(desk, name, day, dated=True, days=1):
    """A Parquet file that is many times the size of its footer."""
    column = f"DATE '{day}' - (n % {days})::INT AS day," if dated else ""
    return desk.parquet(name, f"SELECT {column} n AS id, md5(n || '{day}') AS code FROM range(3000) AS t(n)")


def fetched(bucket):
    """The objects that were fetched whole, and those of which only the end was."""
    sizes = {}
    for _, key, size in bucket.exchanges("GET"):
        sizes[key] = sizes.get(key, 0) + size
    whole = {key for key, size in sizes.items() if size > FOOTER_GUESS}
    return whole, sizes.keys() - whole


@pytest.mark.parametrize("path", ["data", "data/", "data/*.csv", "d?ta/**/2026-0[78]-*.csv"])
def test_a_source_reads_as_it_does_on_disk(desk, bucket, path):
    desk.daily_files(past(20, 14) + orders(rows=9, id=1, kind=""))
    desk.write("data/_SUCCESS", "")
    desk.write("data/.draft.csv", "no table")
    desk.write("data_old/2026-08-04.csv", "no table")
    bucket.upload(desk.root, ".")
    checks = {"day": "day", "uniqueness": {"key": ["id"]}}
    desk.config({"orders": {"source": f"{bucket.url}/{path}", **checks}, "disk": {"source": path, **checks}}).run()
    assert figures(desk) == figures(desk, "disk")
    assert desk.check("uniqueness")["value"] == 8


def test_one_object_with_an_awkward_name(desk, bucket):
    bucket.put("a b+é [1].csv.gz", gzip.compress(ROWS.encode()))
    bucket.put("a b+é [1].csv.gz.old", b"no table")
    assert read(desk, None, f"{bucket.url}/a b+é [1].csv.gz") == (1, 1.5)


def test_hive_partitions_cost_a_footer_within_the_window_and_nothing_before_it(desk, bucket):
    for n in (*range(30), 100, 400):
        bulky(desk, f"data/day={ago(n)}/0.parquet", ago(n), dated=False)
    bucket.upload(desk.root, "data")
    desk.config({"orders": {"source": f"{bucket.url}/data", "day": "day", "may_repeat": True}}).run()
    assert (desk.verdict(), desk.check("volume")["baseline"]) == (("clean", "reliable"), 3000)
    whole, footers = fetched(bucket)
    assert whole == {f"data/day={TODAY}/0.parquet"}
    assert footers == {f"data/day={ago(n)}/0.parquet" for n in range(1, 30)}

    desk.run()
    assert bucket.exchanges("GET") == []

    bucket.put(f"data/day={ago(-1)}/0.parquet", bulky(desk, "new", ago(-1), dated=False).read_bytes())
    desk.run(as_of=f"{ago(-1)}T09:30")
    assert [each.key for each in bucket.exchanges("GET")] == [f"data/day={ago(-1)}/0.parquet"] * 2


def test_files_with_no_day_in_their_names_are_placed_by_their_footers(desk, bucket):
    for n in range(30):
        bulky(desk, f"data/part-{n}.parquet", ago(n))
    bulky(desk, "data/archive.parquet", ago(200), days=30)
    bucket.upload(desk.root, "data")
    desk.config({"orders": {"source": f"{bucket.url}/data/*.parquet", "day": "day"}}).run()
    whole, footers = fetched(bucket)
    assert (whole, len(footers)) == ({"data/part-0.parquet"}, 30)


def test_a_long_footer_takes_a_second_request(desk, bucket):
    columns = ", ".join(f"{n} AS column_with_a_long_name_{n}" for n in range(500))
    bucket.put("in.parquet", desk.parquet("a", f"SELECT DATE '{TODAY}' AS day, 2 AS amount, {columns}").read_bytes())
    assert read(desk, None, f"{bucket.url}/in.parquet") == (1, 2)
    assert len(bucket.exchanges("GET")) == 3


def test_csv_days_before_the_window_are_not_fetched(desk, bucket):
    for n in (*range(30), 100):
        bucket.put(f"data/{ago(n)}.csv", f"id\n{n:03}\n")
    report(desk.config({"orders": {"source": f"{bucket.url}/data", "day": {"filename": "%Y-%m-%d"}}}))
    assert sorted(each.key for each in bucket.exchanges("GET")) == [f"data/{ago(n)}.csv" for n in range(29, -1, -1)]


def test_a_restated_object_is_read_again(desk, bucket):
    for amount in (1.5, 2.5):
        bucket.put("in.csv", ROWS.replace("1.5", str(amount)))
        assert read(desk, None, f"{bucket.url}/in.csv") == (1, amount)


def test_an_object_replaced_after_it_was_listed_is_listed_again(desk, bucket):
    def replace_once(method, key):
        if key == "in.csv":
            bucket.store.meddle = None
            bucket.put("in.csv", ROWS + f"{TODAY},1\n")

    bucket.put("in.csv", ROWS)
    bucket.store.meddle = replace_once
    assert read(desk, None, f"{bucket.url}/in.csv") == (2, 2.5)


@pytest.mark.parametrize("refused", ["", "in.csv"])
def test_a_refusal_spoils_only_its_pipeline_and_shows_no_secret(desk, bucket, refused):
    bucket.put("in.csv", ROWS)
    desk.write("in.csv", ROWS)
    bucket.store.meddle = lambda method, key: key == refused and "SignatureDoesNotMatch"
    desk.config(
        {"orders": {"source": f"{bucket.url}/in.csv", "day": "day"}, "disk": {"source": "in.csv", "day": "day"}}
    )
    desk.run(exit=3)
    assert (desk.verdict(), desk.verdict("disk")) == (("unverified", "unknown"), ("clean", "reliable"))
    assert "the secret key is wrong" in desk.page("md")
    require_no_secret(desk)


def test_the_cache_holds_no_secret(desk, bucket):
    bucket.put("in.csv", ROWS)
    read(desk, None, f"{bucket.url}/in.csv")
    kept = b"".join(zlib.decompress(path.read_bytes()) for path in desk.root.glob(".reportgen/cache/*"))
    assert b"in.csv" in kept
    assert not any(secret.encode() in kept for secret in SECRETS.values())


def test_what_is_not_there_is_named(desk, bucket):
    assert "no file matches" in read(desk, None, f"{bucket.url}/data/*.csv")
    assert "no such bucket" in read(desk, None, f"{bucket.url}-x/in.csv")


@pytest.mark.parametrize("key", ["source", "receipts", "publish"])
def test_an_address_with_credentials_is_refused_and_not_repeated(desk, bucket, key):
    address = f"s3://{SECRETS['AWS_ACCESS_KEY_ID']}:{SECRETS['AWS_SECRET_ACCESS_KEY']}@{bucket.name}/a"
    top = {} if key == "source" else {key: address}
    assert desk.config({"orders": {"source": "a.csv" if top else address}}, **top).call("validate") == 2
    assert "AWS_*" in desk.err
    assert not any(secret in desk.err for secret in SECRETS.values())
