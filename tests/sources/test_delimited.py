"""CSV and TSV as their writers really write them: the clean file's figures, or a message that names the cause."""

import gzip

import pytest

from storage_support import read

D = "2026-08-04"
HEAD, ROW = "day,amount,note\n", f"{D},1.5,é\n"
CLEAN = HEAD + ROW * 2

TWO_ROWS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "two boms": "\ufeff\ufeff" + CLEAN,
    "excel unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "excel sep line": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "excel empty rows": HEAD + ROW + ",,\n" + ROW + ", ,\n,,\n",
    "title": "Orders, by day\nAccount:,12\n\n" + CLEAN,
    "commas in the title and the figures": f"Orders, by day\nday;amount\n{D};1,5\n{D};1,5\n",
    "padded title": "Orders,,\n,,\n" + CLEAN,
    "comments": "# made 2026-08-04, by cron\n" + CLEAN,
    "mixed line ends": HEAD + ROW.replace("\n", "\r\n") + ROW.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "end of file mark": CLEAN + "\x1a",
    "pipes": CLEAN.replace(",", "|"),
    "hive": CLEAN.replace(",", "\x01"),
    "a delimiter ends each row": HEAD + ROW.replace("\n", ",\n") * 2,
    "recased and reordered": " Note ,AMOUNT,Day\n" + f"a,1.5,{D}\n" * 2,
    "line break in the header": 'day,amount,"a\nnote"\r\n' + f"{D},1.5,a\r\n" * 2,
    "line break in a value": HEAD + f'{D},1.5,"a\r\n{D},9,b"\n' + ROW,
    "spaces before quotes": "Title\n\nday, amount, note\n" + f'{D}, 1.5, "a, b"\n' * 2,
    "inches": HEAD + f'{D},1.5,5" pipe\n' * 2,
    "pandas index": ",day,amount\n" + f"0,{D},1.5\n1,{D},1.5\n",
    "r write.csv2": '"";"day";"amount"\n' + f'"1";{D};1,5\n"2";{D};15e-01\n',
    "r write.table": '"day"\t"amount"\n' + f'"1"\t{D}\t1.5\n"2"\t{D}\t1.5\n',
    "spark": HEAD + f'{D},1.5,"5\\", or \\"so\\""\n' + ROW,
    "unquoted tsv": f'day\tamount\tnote\n{D}\t1.5\t"Big" one\n{D}\t1.5\t\\N\n',
    "psql": CLEAN.replace(",", "|") + "(2 rows)\n",
    "sqlcmd": HEAD + "---,------,----\n" + ROW * 2 + "\n(2 rows affected)\n",
    "long value": HEAD + f'{D},1.5,"{"x," * 200_000}"\n' + ROW,
    "gzip in two members": gzip.compress((HEAD + ROW).encode()) + gzip.compress(ROW.encode()),
}


@pytest.mark.parametrize("habit", TWO_ROWS)
def test_a_habit_reads_as_the_clean_file(desk, habit):
    assert read(desk, TWO_ROWS[habit]) == (2, 3)


REFUSED = {
    "short row": (CLEAN + f"{D},1", "in.csv: line 4 has 2 fields"),
    "wider rows": (CLEAN + f"{D},1,a,b\n" * 300, "line 4 has 4 fields"),
    "wider rows past any sample": (HEAD + ROW * 30_000 + f"{D},1,a,b\n" * 30_000, "line 30002 has 4 fields"),
    "a wider table below": (f"note,day,amount\na,{D},1\n\nnote,day,amount,b\n" + f"a,{D},1,b\n" * 9, "line 4 has 4"),
    "wider rows below a gap": (f"note,day,amount\na,{D},1\n\n" + f"a,{D},1,b\n" * 9, "line 4 has 4"),
    "unquoted thousands": (CLEAN + f"{D},1,234,\n", "line 4 has 4 fields"),
    "unclosed quote": (HEAD + f'{D},1,"a\n' + ROW * 3, "line 2 has a quote"),
    "cut off in a quote": (CLEAN + f'{D},1,"a', "line 4 has a quote"),
    "no header": (ROW * 3, "no header row"),
    "no header, and text first": (f"a,{D},1\nb,{D},2\n", "no header row"),
    "one name twice": (f"day,amount,Amount\n{D},1,2\n", "2 columns named “amount”"),
    "windows-1252": (CLEAN.encode("cp1252"), "set `encoding`"),
    "windows-1252 far down": ((HEAD + f"{D},1,a\n" * 30_000 + ROW).encode("cp1252"), "set `encoding`"),
    "utf-16 with no bom": (CLEAN.replace("é", "e").encode("utf-16-le"), "UTF-16"),
    "a workbook": (b"PK\x03\x04\x14\0\0\0", "set `format`"),
    "a value past the limit": (CLEAN + f"{D},1,{'x' * 2_100_000}\n", "more than 2,000,000 characters"),
    "a total row": (CLEAN + "Total,3,\n", "1 row has no readable day"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_named(desk, fault):
    content, words = REFUSED[fault]
    assert words in read(desk, content)


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
        (CLEAN.encode("utf-16-le"), {"encoding": "utf-16le"}),
        (CLEAN.replace("é", "表").encode("cp932"), {"encoding": "cp932"}),
        (CLEAN.replace(",", "~"), {"delimiter": "~"}),
        (f"day;amount\n{D};1.000\n{D};-997\n", {"decimal": ","}),
        (f"day,amount\n{D},3\n{D},-\n", {"null_values": ["-"]}),
        ("day,amount\n08/04/2026,1\n8/4/2026,2\n", {"date_format": "%m/%d/%Y"}),
        (CLEAN + f"{D},50,test\n,,\n", {"where": "note <> 'test' AND amount < 10"}),
    ],
)
def test_a_setting_settles_it(desk, content, settings):
    assert read(desk, content, **settings) == (2, 3)


@pytest.mark.parametrize("name", ["a[1].csv", "o'neil.CSV", "in.tsv", "unpacked.csv.gz"])
def test_any_name_is_read(desk, name):
    assert read(desk, CLEAN, name) == (2, 3)


def test_a_file_of_one_column_keeps_its_quoted_empty_values(desk):
    desk.write("a.csv", 'email\na\n""\n\nb\n""\n')
    desk.config({"orders": {"source": "a.csv", "freshness": "off", "nulls": {"columns": ["email"]}}}).run()
    assert (desk.check("volume")["value"], desk.check("nulls")["value"]) == (4, 50)


def test_one_untidy_file_among_many_is_tidied_alone(desk):
    for n in range(4):
        desk.write(f"data/{n}.csv", CLEAN + ",,\n" * (n == 2))
    desk.write("data/_SUCCESS", "")
    desk.write("data/~$0.csv", "locked")
    assert read(desk, None, "data") == (8, 12)
