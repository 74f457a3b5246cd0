import csv
import datetime
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from unhint.errors import InputError
from unhint.sources.files import read_bytes
from unhint.sources.names import suggestion
from unhint.sources.tables import read_rows

ROWS = [
    {"id": "007", "notes": "Возможен эффект новизны, нужен срок", "gold": "N/A"},
    {"id": "008", "notes": 'Он сказал "стоп";\nи ушёл', "gold": "None"},
]
same_folder = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(name, content, encoding="utf-8"):
    Path(name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return fields_in(name)


def fields_in(name):
    return [row.fields for row in read_rows(Path(name))]


def delimited(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    "title", ["", "Отчёт за март\n\n", "Отчёт{0}{0}\nДата:{0}1 марта{0}\n{0}{0}\n"]
)
def test_a_table_reads_the_same_however_it_was_saved(encoding, separator, title):
    text = title.format(separator) + delimited(ROWS, delimiter=separator) + f"\n{separator * 2}\n"
    assert read("cases.csv", text, encoding) == ROWS


def test_windows_1252():
    rows = [{"id": "1", "notes": "Le café était fermé à Noël"}]
    assert read("cases.csv", delimited(rows), "cp1252") == rows


@pytest.mark.parametrize("text", ["搽熬竿咎" * 40, "cafÃ© Ã¼", "aбcдeфgх", "\x1b[31mé\x07", "да"])
def test_odd_unicode_is_never_taken_for_a_code_page(text):
    assert read("cases.jsonl", f'{{"a": {json.dumps(text, ensure_ascii=False)}}}') == [{"a": text}]


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nid;days;notes\n1;7;a\n",
        " id , days , notes \r1 , 7 , a \r",
        "id,days,notes,,\n1,7,a,,\nid,days,notes,,\n",
        "id,days,notes\n1,7,a\nTotal,7,\n",
        ",id,days,notes\n,1,7,a\n",
        "id,days,notes\n,-,-\n1,7,a\n",
        "| id | days | notes |\n|---|--:|:--|\n| 1 | 7 | a |\n",
    ],
)
def test_stray_lines_columns_and_spaces_are_no_cases(text):
    assert read("cases.csv", text) == [{"id": "1", "days": "7", "notes": "a"}]


def test_a_single_column_may_hold_semicolons():
    rows = [{"question": text} for text in ("Why?", "Stop; go?", "When?", "Who?")]
    assert read("cases.csv", delimited(rows)) == rows


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps({"version": 1, "data": ROWS}, indent=2),
        json.dumps(dict(zip("ab", ROWS, strict=True))),
        "\r\n\r\n".join(map(json.dumps, ROWS)),
    ],
)
def test_every_shape_of_json(text):
    assert read("cases.json", text) == ROWS


def test_a_line_separator_inside_a_string_is_not_a_line_end():
    assert read("cases.jsonl", '{"a": "x\u2028y", "b": NaN}\n') == [{"a": "x\u2028y", "b": None}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.jsonl", '{"a": 1}\n\n{"a": }\n', r"c.jsonl, line 3, column 7: Expecting value"),
        ("c.jsonl", '{"a": 1}\n{"a": 2}\n{"a": 3\n{"a": 4}\n', r"line 3: the object is not closed"),
        ("c.jsonl", '{"a": 1}\n[1]\n', r"line 2: a case must be a JSON object"),
        ("c.jsonl", '{"a": "\\ud83d"}', r"line 1: .* half of a Unicode character"),
        ("c.json", '{"x": {"a": 1}, "x": {"a": 2}}', r"'x' appears twice"),
        ("c.json", '{"train": [{}], "test": [{}]}', r"'train' and 'test' each hold"),
        ("c.csv", "a,b\n1,2\n3,4,5\n", r"line 3: 3 cells, but the header \(line 1\) has 2"),
        ("c.csv", 'a,b\n1,2\n3,"4\n5,6\n', r"line 3: .*quote"),
        ("c.csv", "a,a\n1,2\n", r"2 columns are named 'a'"),
        ("c.csv", "a,b\n", r"no cases"),
        ("c.csv", b"PK\x03\x04" + bytes(50), r"not text"),
        ("c.xlsx", "a,b\n", r"not a readable .xlsx"),
        ("c.parquet", "a,b\n1,2\n", r"not a readable Parquet"),
        ("c.pem", "a,b\n1,2\n", r"cases are read from .csv"),
        pytest.param("c.json", "[" * 200_000, r"50 levels", id="past the parser's depth"),
        pytest.param("c.jsonl", '{"a":' * 60 + "1" + "}" * 60, r"50 levels", id="deep"),
        pytest.param("c.jsonl", f'{{"a": "{"x" * 10_000_001}"}}', r"characters in a f", id="long"),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_file_over_the_limit_is_not_read():
    with Path("cases.csv").open("wb") as file:
        file.truncate(1_000_000_001)
    with pytest.raises(InputError, match="1,000,000,000 bytes"):
        fields_in("cases.csv")


def test_a_sheet_reads_as_it_is_shown():
    row = [7, 3.0, 0.1 + 0.2, 0.047, datetime.date(2024, 3, 1), True, "N/A"]
    book = workbook(About=[["Our cases"], ["March"]], Data=[["Report"], [], list("abcdefg"), row])
    book["Data"]["A4"].number_format = "000"
    book["Data"]["D4"].number_format = "0.0%"
    book.save("cases.xlsx")
    shown = ["007", "3", "0.3", "4.7%", "2024-03-01", "true", "N/A"]
    assert fields_in("cases.xlsx") == [dict(zip("abcdefg", shown, strict=True))]


def test_of_several_tables_only_the_sheet_named_cases_is_read():
    old, new = [["a", "b"], [1, 2]], [["a", "b"], [3, 4]]
    workbook(Old=old, New=new).save("two.xlsx")
    with pytest.raises(InputError, match="'Old' and 'New' each hold a table"):
        fields_in("two.xlsx")
    workbook(Old=old, Cases=new).save("two.xlsx")
    assert fields_in("two.xlsx") == [{"a": "3", "b": "4"}]


def test_an_inflated_workbook_is_refused():
    workbook(Data=[["a", "b"], [1, 2]]).save("cases.xlsx")
    with zipfile.ZipFile("cases.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 20_000_000)
    with pytest.raises(InputError, match="unpacked bytes"):
        fields_in("cases.xlsx")


def test_parquet_reads_as_json_does():
    row = {"id": "007", "n": 1.5, "notes": {"tags": ["a", "b"], "turns": [{"role": "user"}]}}
    table = pyarrow.Table.from_pylist([row | {"day": datetime.date(2024, 3, 1)}] * 3)
    parquet.write_table(table, "cases.parquet", row_group_size=2)
    assert fields_in("cases.parquet") == [row | {"day": "2024-03-01"}] * 3


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_that_repeats_one_long_string_is_refused(nested):
    column = pyarrow.DictionaryArray.from_arrays([0] * 5000, ["x" * 500_000])
    column = pyarrow.ListArray.from_arrays([0, 5000], column) if nested else column
    parquet.write_table(pyarrow.table({"a": column}), "cases.parquet", store_schema=False)
    with pytest.raises(InputError, match="unpacked bytes"):
        fields_in("cases.parquet")


cells = st.text("ab1 ,;|\t\n\"'я\u2028", min_size=1).map(lambda text: f"x{text}x")


@same_folder
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_cells_survive_a_round_trip(pairs, separator):
    rows = [{"first": first, "second": second} for first, second in pairs]
    assert read("cases.csv", delimited(rows, delimiter=separator)) == rows


@same_folder
@given(
    st.text('a1 ,;\t\n\r"{}[]:\\\0é') | st.binary(), st.sampled_from(["c.csv", "c.json", "c.jsonl"])
)
def test_any_content_gives_rows_or_a_message(content, name):
    try:
        assert read(name, content)
    except InputError as error:
        assert name in str(error)


def test_a_short_name_is_not_offered_for_an_unrelated_one():
    assert suggestion("kind", ["id", "gold"]) == "there are: id, gold"


@pytest.mark.parametrize("last", ["Fine.", 'It is 5"', '"Stop", she said.'])
def test_a_quote_that_never_closes_swallows_no_row_of_a_tsv_file(last):
    texts = ['"He left', "Calm.", last]
    content = "text\tgold\n" + "".join(f"{text}\tyes\n" for text in texts)
    assert read("cases.tsv", content) == [{"text": text, "gold": "yes"} for text in texts]


def test_a_quoted_cell_of_a_tsv_file_may_have_several_lines():
    assert read("cases.tsv", delimited(ROWS, delimiter="\t")) == ROWS


@pytest.mark.parametrize(
    ("name", "text"),
    [("c.csv.gz", delimited(ROWS)), ("c.JSON.GZ", json.dumps({"data": ROWS}))],
)
def test_gzip(name, text):
    packed = gzip.compress(text.encode())
    assert read(name, packed) == ROWS
    Path(name).write_bytes(gzip.compress(bytes(100_000)))
    with pytest.raises(InputError, match="unpacked bytes"):
        read_bytes(Path(name), limit=10_000)
    for damaged in (packed[:-9], text):
        with pytest.raises(InputError, match="not a readable gzip"):
            read(name, damaged)
