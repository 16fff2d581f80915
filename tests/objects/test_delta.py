"""Delta tables: the rows of the current version, or a refusal."""

import json
import struct
import uuid
import zlib
from base64 import b85encode
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from storage_support import read, report, require_no_secret
from support import TODAY, ago


def write(desk, amounts, day=TODAY, partition_by=("day", "shop"), mode="append", configuration=None, **more):
    columns = {"day": day, "shop": "a b/%é", **more}
    rows = pa.table({"amount": amounts} | {name: [value] * len(amounts) for name, value in columns.items()})
    options = {"mode": mode, "configuration": configuration, "schema_mode": "merge"}
    write_deltalake(desk.root / "lake", rows, partition_by=list(partition_by), **options)
    return DeltaTable(desk.root / "lake")


def last(desk, kind):
    lines = [
        line for path in sorted(desk.root.glob("lake/_delta_log/*.json")) for line in path.read_text().splitlines()
    ]
    return [action[kind] for action in map(json.loads, lines) if kind in action][-1]


def commit(desk, **actions):
    """What deltalake can read and cannot write is written to the log here."""
    version = len(list(desk.root.glob("lake/_delta_log/*.json")))
    desk.write(f"lake/_delta_log/{version:020}.json", "".join(json.dumps({k: v}) + "\n" for k, v in actions.items()))


def protocol(*features):
    return {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}


def delete_by_vector(desk, *rows):
    """A roaring bitmap of one array container, in a file that the log names by a UUID in Z85."""
    bitmap = struct.pack(f"<IQIIIHHI{len(rows)}H", 1681511377, 1, 0, 12346, 1, 0, len(rows) - 1, 16, *rows)
    name = uuid.UUID(int=sum(rows))
    stored = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    desk.write(f"lake/deletion_vector_{name}.bin", stored)
    z85 = b85encode(name.bytes).decode().translate(TO_Z85)
    vector = {
        "storageType": "u",
        "pathOrInlineDv": z85,
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": len(rows),
    }
    file = last(desk, "add")
    commit(desk, protocol=protocol("deletionVectors"), remove=file, add=file | {"deletionVector": vector})


DIGITS, UPPER, LOWER = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz"
TO_Z85 = str.maketrans(
    DIGITS + UPPER + LOWER + "!#$%&()*+-;<=>?@^_`{|}~", DIGITS + LOWER + UPPER + ".-:+=^!/*?&<>()[]{}@%$#"
)


@pytest.mark.parametrize("partition_by", [(), ("day", "shop")])
def test_removed_files_are_not_read(desk, partition_by):
    write(desk, [100], partition_by=partition_by)
    write(desk, [1, 2], partition_by=partition_by, mode="overwrite")
    table = write(desk, [4], partition_by=partition_by)
    assert read(desk, None, "lake") == (3, 7)
    table.delete("amount = 2")
    table.optimize.compact()
    table.create_checkpoint()
    assert read(desk, None, "lake", where="shop = 'a b/%é'") == (2, 5)


def test_partition_values_come_from_the_log(desk):
    late = datetime(2026, 8, 3, 23, 30, tzinfo=UTC)  # already the 4th in London
    write(desk, [1, 2, 3], day=late)
    write(desk, [1], day=late, shop=pa.scalar(None, pa.string()))
    pipeline = {"source": "lake", "day": "day", "lag_days": 0, "nulls": {"columns": ["shop"]}}
    desk.config({"orders": pipeline}, timezone="Europe/London").run()
    assert (desk.check("volume")["value"], desk.check("nulls", "shop")["value"]) == (4, 25)


def test_a_column_added_later_is_missing_from_earlier_files(desk):
    write(desk, [1])
    write(desk, [1], note="new")
    assert read(desk, None, "lake") == (2, 2)
    assert desk.check("nulls", "note")["value"] == 50


@pytest.mark.parametrize("partition_by", [(), ("day", "shop")])
def test_rows_in_a_deletion_vector_are_not_read(desk, partition_by):
    write(desk, [1, 2, 4, 8, 16], partition_by=partition_by)
    assert read(desk, None, "lake") == (5, 31)
    delete_by_vector(desk, 1)
    assert read(desk, None, "lake") == (4, 29)
    delete_by_vector(desk, 0, 1, 4)
    assert read(desk, None, "lake") == (2, 12)


def test_mapped_columns_go_by_their_present_names(desk):
    write(desk, [100], price=3, configuration={"delta.columnMapping.mode": "name"})
    assert read(desk, None, "lake") == (1, 100)
    metadata = last(desk, "metaData")
    schema = json.loads(metadata["schemaString"])
    schema["fields"] = [field for field in schema["fields"] if field["name"] != "amount"]
    commit(desk, metaData=metadata | {"schemaString": json.dumps(schema).replace('"price"', '"amount"')})
    assert read(desk, None, "lake") == (1, 3)


def test_what_cannot_be_read_rightly_is_refused(desk):
    write(desk, [1], configuration={"delta.columnMapping.mode": "name"})
    assert "name the table's own folder" in read(desk, None, "lake/**/*.parquet")
    metadata = last(desk, "metaData")
    commit(desk, metaData=metadata | {"configuration": metadata["configuration"] | {"delta.columnMapping.mode": "id"}})
    assert "column mapping by id" in read(desk, None, "lake")
    commit(desk, protocol=protocol("columnMapping", "somethingNew"))
    assert "somethingNew" in read(desk, None, "lake")


def test_a_damaged_table_is_unverified(desk):
    write(desk, [1])
    next(desk.root.glob("lake/**/*.parquet")).unlink()
    assert ".parquet cannot be read" in read(desk, None, "lake")
    desk.write(f"lake/_delta_log/{1:020}.json", '{"add": ')
    assert "log cannot be read" in read(desk, None, "lake")


def test_an_emptied_table_is_stale_and_unreliable(desk):
    write(desk, [1]).delete()
    report(desk.config({"orders": {"source": "lake", "day": "day"}}))
    assert desk.verdict() == ("stale", "unreliable")


@pytest.mark.servers
def test_a_table_on_s3(desk, bucket):
    write(desk, [50], mode="overwrite")
    write(desk, [7], day=ago(100), mode="overwrite")
    for n in range(1, 30):
        write(desk, [n], day=ago(n))
    write(desk, [1, 2, 4])
    delete_by_vector(desk, 1)
    bucket.upload(desk.root, "lake")
    assert read(desk, None, f"{bucket.url}/lake") == (2, 5)
    assert not [each for each in bucket.exchanges("GET") if str(ago(100)) in each.key]
    for inside in ("*/*/*.parquet", "day=*/*/*.parquet", f"day={TODAY}"):
        assert "name the table's own folder" in read(desk, None, f"{bucket.url}/lake/{inside}")

    bucket.store.meddle = lambda method, key: "_delta_log" in key and "AccessDenied"
    assert "log cannot be read" in read(desk, None, f"{bucket.url}/lake")
    require_no_secret(desk)
