"""What the gate's rules do to rows, in each format."""

import csv
import gzip
import io
import json
import re
import tempfile
import zipfile
from pathlib import Path

import duckdb
import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules_support import gate, gated, quarantine
from support import AS_OF, Desk

HOLD = {"column": "state", "one_of": "ok", "action": "quarantine"}
UPPER = {"column": "code", "matches": "[A-Z ,]+", "action": "standardise", "to": "upper(code)"}
RULES = {"state_ok": HOLD, "code_upper": UPPER}


def test_with_no_row_changed_the_very_bytes_are_published(desk):
    content = b'\xef\xbb\xbfid;state;code\r\n1;"ok";A\r\n\r\n2;ok;9'
    desk.write("in.csv", content)
    assert gate(gated(desk, RULES)).read_bytes() == content
    assert [(entry["key"], entry["action"]) for entry in quarantine(desk, "audit")] == [("2", "flag")]


@pytest.mark.parametrize(
    ("suffix", "encoding", "source"),
    [
        ("csv", "utf-8", {}),
        ("csv", "utf-8-sig", {}),
        ("csv", "utf-16", {}),
        ("csv", "cp1252", {"encoding": "windows-1252"}),
        ("csv.gz", "utf-8", {}),
    ],
)
def test_text_is_kept_as_it_was_written(desk, suffix, encoding, source):
    top, first, held = (
        "Orders for é\r\n\r\nid;note;state;code\r\n",
        '01;"two\r\nlines; ""é""";ok;%s\r\n;;;\r\n',
        "2;é;no;b\r\n",
    )
    last = '3; 1,50 ;"ok";"%s"'
    pack, unpack = (gzip.compress, gzip.decompress) if suffix.endswith("gz") else (bytes, bytes)
    desk.write(f"in.{suffix}", pack((top + first % "a" + held + last % "c").encode(encoding)))
    published = gate(gated(desk, RULES, suffix, source=source), suffix=suffix)
    assert unpack(published.read_bytes()) == (top + first % "A" + last % "C").encode(encoding)
    (kept,) = desk.root.glob(f".reportgen/quarantine/*/*/held.{suffix}")
    assert unpack(kept.read_bytes()) == (top + ";;;\r\n" + held).encode(encoding)


def test_json_lines_keep_their_other_values_spelling(desk):
    lines = ['{"id": 1, "state": "ok", "code": "a", "n": 1.10, "deep": {"x": [1e2]}}', '{"id":2,"state":"no","only":1}']
    desk.write("in.jsonl", "\n".join([*lines, "", '{ "id" : 3, "state": "ok", "code": "C" }\n']))
    assert gate(gated(desk, RULES, "jsonl"), suffix="jsonl").read_text() == (
        '{"id":1,"state":"ok","code":"A","n":1.10,"deep":{"x": [1e2]}}\n\n{ "id" : 3, "state": "ok", "code": "C" }\n'
    )


def test_parquet_keeps_its_types_and_order(desk):
    select = """SELECT 130000 - range AS id, if(range % 1000 = 7, 'no', 'ok') AS state,
        if(range = 8, '{}', 'A') AS code, (range / 7)::FLOAT AS f,
        make_timestamp_ns(range * 1001) AS t, [range, NULL] AS l, 1.25::DECIMAL(30, 9) AS "d ""q"
        FROM range(130000)"""
    desk.parquet("in.parquet", select.format("b"))
    published = gate(gated(desk, RULES, "parquet"), suffix="parquet")
    expected, sql = f"FROM ({select.format('B')}) WHERE state = 'ok'", duckdb.connect().sql
    assert sql(f"FROM '{published}'").types == sql(expected).types
    differing = f"SELECT count(*) FROM '{published}' a POSITIONAL JOIN ({expected}) b WHERE a IS DISTINCT FROM b"
    assert sql(differing).fetchall() == [(0,)]
    assert len(quarantine(desk, "list")) == 130


def test_a_workbook_closes_up_and_keeps_its_other_sheets(desk):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["kept"])
    sheet = book.create_sheet("Orders")
    rows = [[1, "no", "A", 1.5], [2, "ok", "b", 0.1], [], [3, "no", "C", 2], [4, "ok", "D", "007"], [5, "no", "E", 1]]
    for row in [["Orders"], [], ["id", "state", "code", "n"], *rows]:
        sheet.append([None, *row])
    book.save(desk.root / "in.xlsx")
    book = openpyxl.load_workbook(gate(gated(desk, RULES, "xlsx", source={"sheet": "Orders"}), suffix="xlsx"))
    assert [row[1:] for row in book["Orders"].values][3:] == [(2, "ok", "B", 0.1), (None,) * 4, (4, "ok", "D", "007")]
    assert book["Notes"]["A1"].value == "kept"


def test_standardising_needs_the_fact_fills_no_blank_and_must_mend_the_row(desk):
    desk.write("in.csv", "id,amount,currency\n1,5,AUD\n2,5,\n3,,AUD\n4,five,AUD\n5,AUD 7,AUD\n")
    to = "coalesce(currency, 'AUD') || ' ' || coalesce(amount, '0')"
    rule = {"column": "amount", "matches": r"[A-Z]{3} \d+", "action": "standardise", "to": to}
    published = gate(gated(desk, {"it": rule | {"otherwise": "unresolved"}}))
    assert published.read_text() == "id,amount,currency\n1,AUD 5,AUD\n2,5,\n3,,AUD\n4,five,AUD\n5,AUD 7,AUD\n"
    assert [(e["key"], e["action"], e["before"], e["after"]) for e in quarantine(desk, "audit")] == [
        ("1", "standardise", "5", "AUD 5"),
        ("2", "unresolved", "5", "5"),
        ("4", "unresolved", "five", "five"),
    ]
    gate(gated(desk, {"it": rule | {"to": "'AUD 0'"}}), exit=1)
    assert "names no column" in " ".join(desk.out.split())


def test_the_first_sound_copy_stays(desk):
    desk.write("in.csv", "id,state,code\n1,no,A\n2,ok,A\n3,ok,A\n4,ok,\n5,ok,\n")
    rules = {"once": {"column": "code", "unique": True, "action": "quarantine"}, "state_ok": HOLD}
    assert gate(gated(desk, rules)).read_text() == "id,state,code\n2,ok,A\n4,ok,\n5,ok,\n"


def test_linkage_holds_a_match_and_only_logs_the_review_band(desk):
    desk.write("in.csv", "id,a,b\n1,x,y\n2,x,y\n3,x,z\n4,q,y\n")
    rule = {"link": {"weights": {"a": 0.7, "b": 0.3}, "block_by": "a"}, "grain": "id", "action": "quarantine"}
    assert gate(gated(desk, {"it": rule})).read_text() == "id,a,b\n1,x,y\n3,x,z\n4,q,y\n"
    log = [(entry["key"], entry["action"]) for entry in quarantine(desk, "audit")]
    assert log == [("1", "flag"), ("2", "quarantine"), ("3", "flag")]


def test_rows_outside_the_sources_where_are_left_alone(desk):
    desk.write("in.csv", "id,state,code\n1,no,a\n2,no,b\n3,ok,c\n")
    published = gate(gated(desk, RULES, source={"where": "id > 1"}))
    assert published.read_text() == "id,state,code\n1,no,a\n3,ok,C\n"


def test_too_large_a_share_stops_the_batch(desk):
    def feed(bad):
        desk.write("in.csv", "id,state\n" + "".join(f"{n},{'no' if n < bad else 'ok'}\n" for n in range(100)))

    feed(5)
    before = gate(gated(desk, {"it": HOLD}, quarantine={})).read_bytes()
    feed(6)
    assert gate(desk, exit=1).read_bytes() == before
    assert len(quarantine(desk, "list")) == 5 and len(quarantine(desk, "audit")) == 6
    gate(desk, "--override", "known")
    assert desk.run().verdict() == ("degraded", "unreliable")


def test_the_cleaned_batch_is_what_is_checked(desk):
    desk.write("in.csv", "id,day,state\n1,2026-08-04,ok\n1,1900-01-01,no\n")
    assert gate(gated(desk, {"it": HOLD}, day="day", uniqueness="id")).read_text() == "id,day,state\n1,2026-08-04,ok\n"
    desk.write("in.csv", "id,day,state\n1,2026-08-04,no\n")
    gate(gated(desk, {"it": HOLD}, day="day", volume="on"), exit=1)


def test_a_batch_with_rows_to_hold_does_not_pass_uncleaned(desk):
    desk.write("in.csv", "id,state\n1,ok\n2,no\n")
    assert gated(desk, {"it": HOLD}).call("gate", "orders", "in.csv", "--as-of", AS_OF) == 1
    assert quarantine(desk, "list") == []


def test_nothing_is_published_if_held_rows_cannot_be_kept(desk):
    desk.write("in.csv", "id,state\n1,ok\n2,no\n"), desk.write(".reportgen/quarantine", "in the way")
    assert not gate(gated(desk, {"it": HOLD}), exit=2).exists()
    assert desk.receipts() == []


CELL = st.text(' ab,;"\n\r\té=\\', max_size=5)
ROW = st.tuples(st.sampled_from(["ok", "no", ""]), st.sampled_from(["A", "b", "a, b", "9", ""]), CELL)


def _write(path, rows):
    records = [dict(zip(("id", "state", "code", "note"), row, strict=True)) for row in rows]
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([records[0], *rows])
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    else:
        duckdb.connect().execute(f"COPY (SELECT unnest(r) FROM unnest(?) t(r)) TO '{path}'", [records])


def _read(path):
    if path.suffix == ".csv":
        return list(map(tuple, csv.reader(io.StringIO(path.read_bytes().decode(), newline=""))))[1:]
    if path.suffix == ".jsonl":
        return [tuple(json.loads(line).values()) for line in path.read_text().splitlines()]
    return duckdb.connect().execute(f"FROM '{path}'").fetchall()


@settings(max_examples=15, deadline=None)
@given(st.lists(ROW, max_size=8), st.sampled_from(["csv", "jsonl", "parquet"]))
def test_rows_in_are_rows_published_and_rows_held(drawn, suffix):
    rows = [(f"k{n}", *row) for n, row in enumerate([*drawn, ("ok", "A", "x")])]
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder))
        _write(desk.root / f"in.{suffix}", rows)
        published = _read(gate(gated(desk, RULES, suffix), suffix=suffix))
        held = [row for path in desk.root.glob(".reportgen/quarantine/*/*/held.*") for row in _read(path)]
        assert published == [(key, state, code.upper(), note) for key, state, code, note in rows if state != "no"]
        assert held == [row for row in rows if row[1] == "no"]
        assert [row["key"] for row in quarantine(desk, "list")] == [row[0] for row in held]


@pytest.mark.parametrize(
    ("top", "kept", "held", "end"),
    [
        ("id, state, code\n", "2, ok, B\n", "1, no, A\n", ""),
        ("id|state|code\n--|-----|----\n", "2|ok|B\n", "1|no|A\n", "\n(2 rows affected)\n"),
    ],
)
def test_rows_are_numbered_as_the_checks_read_them(desk, top, kept, held, end):
    desk.write("in.csv", top + held + kept + end)
    assert gate(gated(desk, RULES)).read_text() == top + kept + end


def test_int96_is_copied_only_where_it_has_no_nanoseconds_to_lose(desk):
    def feed(nanoseconds, metadata):
        times = pyarrow.array([nanoseconds] * 2, pyarrow.timestamp("ns"))
        table = pyarrow.table({"id": [1, 2], "state": ["ok", "no"], "at": times}, metadata=metadata)
        pyarrow.parquet.write_table(table, desk.root / "in.parquet", use_deprecated_int96_timestamps=True)
        return gated(desk, {"it": HOLD}, "parquet")

    assert not gate(feed(1_001, None), suffix="parquet", exit=1).exists()
    assert "at is stored as INT96" in " ".join(desk.out.split())
    published = gate(feed(1_000, {"org.apache.spark.version": "3.5.1"}), suffix="parquet")
    assert duckdb.connect().sql(f"""SELECT epoch_ns("at") FROM '{published}'""").fetchall() == [(1_000,)]


def _book(*more):
    book = openpyxl.Workbook()
    for row in (["id", "state", "n"], [1, "no", 1], [2, "ok", 2], *more):
        book.active.append(row)
    return book


@pytest.mark.parametrize("what", ["a chart", "a formula that was never calculated"])
def test_a_workbook_that_a_copy_would_damage_is_stopped(desk, what):
    book = _book()
    if what == "a chart":
        book.active.add_chart(openpyxl.chart.BarChart())
    else:
        book.create_sheet("Total").append(["=SUM(Sheet!C:C)"])
    book.save(desk.root / "in.xlsx")
    assert not gate(gated(desk, {"it": HOLD}, "xlsx"), suffix="xlsx", exit=1).exists()
    assert f"the workbook has {what}" in " ".join(desk.out.split())
    untouched = gate(gated(desk, {"it": HOLD | {"one_of": ["ok", "no"]}}, "xlsx"), suffix="xlsx")
    assert untouched.read_bytes() == (desk.root / "in.xlsx").read_bytes()


def test_a_workbook_keeps_every_digit_and_each_rows_link(desk):
    stored = ["0.30000000000000004", "12345678901234567", "46238.123456789123"]
    book = _book(*([n, "ok", digits] for n, digits in enumerate(stored, 3)))
    for (cell,) in book.active["C4:C6"]:
        cell.data_type = "n"
    book.active["C6"].number_format, book.active["A3"].hyperlink = "yyyy-mm-dd hh:mm", "https://shop.example/2"
    book.save(desk.root / "in.xlsx")
    published = gate(gated(desk, {"it": HOLD}, "xlsx"), suffix="xlsx")
    with zipfile.ZipFile(published) as archive:
        kept = re.findall(r'<c r="C[3-5]"[^>]*><v>([^<]*)', archive.read("xl/worksheets/sheet1.xml").decode())
    assert (list(map(float, kept)), kept[1]) == (list(map(float, stored)), stored[1])
    sheet = openpyxl.load_workbook(published).active
    assert (sheet["A2"].hyperlink.target, sheet["A3"].hyperlink) == ("https://shop.example/2", None)
    assert sheet["C5"].is_date


@pytest.mark.parametrize("rows", ["", "2,2026-08-04,no\n"])
def test_an_empty_batch_is_stopped_with_volume_off_unless_it_is_allowed(desk, rows):
    before = desk.write("out.csv", "id,day,state\n1,2026-08-03,ok\n").read_bytes()
    desk.write("in.csv", f"id,day,state\n{rows}")
    assert gate(gated(desk, {"it": HOLD}), exit=1).read_bytes() == before
    assert "The batch has no rows" in desk.out
    arguments = ("gate", "orders", "in.csv", "--publish-to", "out2.csv", "--as-of", AS_OF)
    for allowed, code in ((0, 1), (1, 0)):
        gated(desk, {"it": HOLD}, source={"path": "out*.csv"}, day="day", max_empty_days=allowed)
        assert desk.call(*arguments) == code, desk.out + desk.err
