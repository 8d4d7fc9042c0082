"""Files that differ from a clean one only in how they were saved, and files that are refused."""

import csv
import gzip
import io
import json
import sys
import zipfile
from datetime import date, datetime
from unittest import mock

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import EXAMPLES, shared

from whytree import WhytreeError, read_table
from whytree.data.reading import ReadOptions, delimited, read, resolve_name, source
from whytree.tree import Schema

CLEAN = "city,size,rate\nKöln,10,1.5\nOslo,20,2.25\nRome,35,0.5\nBern,7,4\n"
EXPECTED = {
    "city": ["Köln", "Oslo", "Rome", "Bern"],
    "size": [10, 20, 35, 7],
    "rate": [1.5, 2.25, 0.5, 4.0],
}
ROWS = [list(EXPECTED), *map(list, zip(*EXPECTED.values(), strict=True))]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]

SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2).replace("\n", "\r\n", 1),
    "no last line end": CLEAN.strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Cities\n" + CLEAN,
    "padded title": "Cities,,\n,,\n" + CLEAN,
    "title with commas": "Cities, by size, 2024\n\n" + CLEAN,
    "title on two lines": '"Cities\nof Europe"\n' + CLEAN,
    "details": "Exported:,2024-01-31\nBy,me\n\n" + CLEAN,
    "group headings": "Place,Figures,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("Oslo", "\n  \n,,\nOslo") + "\n,,\n",
    "empty row under the header": CLEAN.replace("rate\n", "rate\n\n"),
    "empty columns": "".join(f",{line.replace(',', ',,')}\n" for line in CLEAN.split()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("rate,", "rate"),
    "trailing separator in the header": CLEAN.replace("rate", "rate,"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "padded quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.split()),
    "aligned": "".join("{:>6} {:>6} {:>6}  \n".format(*row) for row in ROWS),
    "aligned under a title": "Some cities\n\n" + "".join("{:8}{:<6}{}\n".format(*r) for r in ROWS),
    "aligned with decimal commas": CLEAN.replace(",", "   ").replace(".", ","),
    "single spaces": CLEAN.replace(",", " "),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "json array": json.dumps(OBJECTS, indent=1),
    "excel": ROWS,
    "excel with a title": [["Cities"], [], *ROWS],
    "excel with gaps": [
        [],
        *([None, *row] for row in ROWS[:3]),
        [],
        *([None, *r] for r in ROWS[3:]),
    ],
    "excel as text": [list(map(str, row)) for row in ROWS],
}


@pytest.mark.parametrize("form", SAVED)
def test_reads_as_the_clean_file(saved, form):
    assert read_table(saved(SAVED[form])).to_dict(as_series=False) == EXPECTED


def test_standard_input_parquet_and_a_name_like_a_pattern(saved, monkeypatch):
    stream = io.BytesIO()
    pl.DataFrame(EXPECTED).write_parquet(stream)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stream.getvalue())))
    assert read_table("-").to_dict(as_series=False) == EXPECTED
    assert read_table(saved(CLEAN, "data[1].csv")).to_dict(as_series=False) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1251", ["Москва", "Казань"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη"]),
        ("cp932", ["東京です", "大阪です"]),
        ("cp949", ["서울", "부산"]),
        ("cp1252", ["Å", "£ø"]),
    ],
)
def test_a_guessed_code_page_is_reported(saved, caplog, encoding, cities):
    path = saved("city,x\n{},1\n{},2\n".format(*cities).encode(encoding))
    assert read_table(path)["city"].to_list() == cities
    assert f"read as {encoding}" in caplog.text


def test_a_code_page_can_be_named(saved):
    assert read_table(saved("a,x\nŁódź,1\n".encode("cp1250")), encoding="cp1250")["a"][0] == "Łódź"


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (",x\n0,a\n1,b\n", ["column_1", "x"], 2),
        (",x,y\n0,1.5,a\n1,2.5,b\n", ["column_1", "x", "y"], 2),
        ("a,,c\nx,y,z\nu,v,w\n", ["a", "column_2", "c"], 2),
        ("a,b,c,d\n1,,,\n", list("abcd"), 1),
        ("a,b\n\nx,y\nu,v\n", ["a", "b"], 2),
        ("Report\nBy:,me\na,b,c\nx,y,z\nu,v,w\nx,v,z\n", list("abc"), 3),
        ("land,2022,2023,2024\nx,1,2,3\ny,4,5,6\n", ["land", "2022", "2023", "2024"], 2),
        ("a, net;b, kg\n1,5;2,5\n3,5;4,5\n", ["a, net", "b, kg"], 2),
        ("id,genres\n" + "1,a|b|c|d\n2,a|b|c|e\n", ["id", "genres"], 2),
        ("price\n1,5\n2,25\n", ["price"], 2),
        ("home town\nNew York\nSan Jose\n", ["home town"], 2),
        ("date of birth\n31 Jan 2024\n1 Feb 2024\n", ["date of birth"], 2),
        ('a  b  c\tname\n18.0   8   307.0\t"Ford  T"\n9.5   4   97.0\t"VW"\n', [*"abc", "name"], 2),
        ("a,b\nNA,NA\n1,2\n", ["a", "b"], 2),
        ("x\n1\n\n3\n\n", ["x"], 3),
        ('a,b\n5" pipe,1\n3" pipe,2\n', ["a", "b"], 2),
        ("maker,x\nShell,1\nBP,2\nTotal,4\nEni,5\nBP,6\nTotal,7\n", ["maker", "x"], 6),
    ],
)
def test_unusual_but_sound_layouts(saved, text, names, rows):
    frame = read_table(saved(text))
    assert (frame.columns, frame.height) == (names, rows)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a\tb\tc\n1\t2\t3\n4\t\t5\t6\n7\t8\t9\n", [(1, 2, 3), (4, 5, 6), (7, 8, 9)]),
        ("a   b   c\n1   2   3\n4       6\n7   8   9\n", [(1, 2, 3), (4, None, 6), (7, 8, 9)]),
        (
            "a         b  c\nAnn Lee  34  x\nBob       5  y\n",
            [("Ann Lee", 34, "x"), ("Bob", 5, "y")],
        ),
        ("# Run 4 of the day\n# a b c\n1 2 3\n4 5 6\n", [(1, 2, 3), (4, 5, 6)]),
        ("# Run 4 of the day\na b c\n1 2 3\n4 5 6\n", [(1, 2, 3), (4, 5, 6)]),
    ],
    ids=["doubled tab", "blank cell", "two words", "numpy", "comment"],
)
def test_aligned_columns(saved, text, rows):
    frame = read_table(saved(text))
    assert (frame.columns, frame.rows()) == (["a", "b", "c"], rows)


@pytest.mark.parametrize("marker", ["#N/A", "#DIV/0!", "-", "None", "n.a.", " NA", "unknown"])
@pytest.mark.parametrize("form", ["csv", "excel"])
def test_a_missing_value_does_not_make_the_first_row_a_header(saved, marker, form):
    rows = [
        ["", "score", "label"],
        ["Ann", marker, "maybe"],
        ["Bob", "1", "no"],
        ["Cy", "2", "yes"],
    ]
    path = saved(rows if form == "excel" else "\n".join(map(",".join, rows)))
    assert read_table(path, missing="unknown").to_dict(as_series=False) == {
        "column_1": ["Ann", "Bob", "Cy"],
        "score": [None, 1, 2],
        "label": ["maybe", "no", "yes"],
    }


def test_a_long_cell_is_read_without_lifting_the_limit_of_the_csv_module(saved):
    limit = csv.field_size_limit()
    assert limit < 200_000
    assert len(read_table(saved(f'a,b\n5" nail,{"x" * 200_000}\n'))["b"][0]) == 200_000
    assert csv.field_size_limit() == limit


LONG = "a,b\n" + "1,x\n" * 500
TOTAL = CLEAN + "Total,72,8.25\n"


@pytest.mark.parametrize(
    ("content", "words", "options", "rows"),
    [
        (
            CLEAN + "Bonn,3\n",
            ["row 6", "2 cells", '"rate"', "skip_rows=[6]"],
            {"skip_rows": [6]},
            4,
        ),
        (CLEAN + "Bonn,3,4,5\n", ["row 6", '"5"'], {"skip_rows": [6]}, 4),
        (LONG + "2\n3,y\n", ["row 502", '"b"'], {"skip_rows": [502]}, 501),
        (LONG + "2,y,z\n", ["row 502", '"z"'], {"skip_rows": [502]}, 500),
        (LONG + '"2"\n', ["row 502"], {"skip_rows": [502]}, 500),
        ("a,b\n" + "1,x,\n" * 500 + "1,x,y\n", ["row 502", '"y"'], {"skip_rows": [502]}, 500),
        ("a,b\n1,2,3\n4,5,6\n", ["row 2", "3 cells"], None, 0),
        (LONG + '1,"x\n2,y\n3,z\n', ["row 502", "never closed"], None, 0),
        (LONG + '1,"cut sh', ["row 502", "never closed"], None, 0),
        (TOTAL, ["row 6", '"city"', '"Total"', "keep_totals=True"], {"keep_totals": True}, 5),
        (CLEAN + ",72,\n", ["row 6", '"size"', "sum"], {"skip_rows": [6]}, 4),
        ([*ROWS, ["Grand total", 72]], ["row 6", "totals"], {"skip_rows": [6]}, 4),
        (CLEAN.split("\n", 1)[1], ["no header", "header=0"], {"header": 0}, 4),
        (ROWS[1:], ["no header"], {"header": 0, "names": ["a", "b", "c"]}, 4),
        ("red,no\nblue,yes\nred,yes\nblue,no\n", ["no header"], {"header": 1}, 3),
        (
            CLEAN.replace("rate", "size"),
            ['"size"', "2 and 3", "drop=['size_2']"],
            {"drop": "size_2"},
            4,
        ),
        (CLEAN.replace("rate", "size"), ["duplicate", "names"], {"columns": ["city"]}, 4),
        (CLEAN * 2, ["row 6", "repeats the header"], {"skip_rows": [6]}, 8),
        ("^a$,b\n1,2\n", ["pattern", "names"], {"names": ["a", "b"]}, 1),
        ("", ["empty"], None, 0),
        ([], ["empty"], None, 0),
        ("a,b\n", ["no rows"], None, 0),
        (bytes(range(256)) * 9, ["binary"], None, 0),
        (b"PK\x03\x04 not a workbook", ["workbook"], None, 0),
        (b"PAR1\x15 cut short", ["Parquet"], None, 0),
        (gzip.compress(CLEAN.encode())[:-9], ["gzip"], None, 0),
        ('{"a": 1}\n{"a": }\n', ["row 2", "JSON"], None, 0),
        ('{"a": 1, "b": [1]}\n', ['"b"', "drop=['b']"], {"drop": ["b"]}, 1),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_refusal_names_its_cause_and_an_option_settles_it(saved, content, words, options, rows):
    path = saved(content)
    with pytest.raises(WhytreeError) as refusal:
        read_table(path)
    assert [word for word in [path.name, *words] if word not in str(refusal.value)] == []
    if options:
        assert read_table(path, **options).height == rows


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "ascii"},
        {"delimiter": "::"},
        {"sheet": "a"},
        {"header": 99},
        {"names": ["a"]},
        {"types": {"size": "colour"}},
        {"types": {"size": "ordered:"}},
        {"types": {"size": "%Q"}},
        {"types": {"seize": "text"}},
    ],
    ids=str,
)
def test_bad_options_are_refused(saved, options):
    with pytest.raises(WhytreeError):
        read_table(saved(CLEAN), **options)


def test_names_resolve_or_suggest():
    names = ["Survived", "Home Port", "age", "Age"]
    wanted = ["survived", "home_port", "Age"]
    assert [resolve_name(name, names) for name in wanted] == ["Survived", "Home Port", "Age"]
    with pytest.raises(WhytreeError, match='Did you mean "Survived"'):
        resolve_name("survivd", names)
    with pytest.raises(WhytreeError, match='"age" and "Age"'):
        resolve_name("AGE", names)


def test_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    for title, rows in (("Data", ROWS), ("More", [["p", "q"], [1, 2]])):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    table = read(path)
    assert table.frame.columns == ROWS[0]
    assert 'sheet "Data"' in table.notes[0] and '"More"' in table.notes[1]
    assert read_table(path, sheet="more").rows() == read_table(path, sheet=3).rows() == [(1, 2)]


def test_excel_cells_keep_their_types(saved):
    noon = datetime(2024, 1, 2, 12)
    rows = [["d", "t", "n", "e"], [date(2024, 1, 2), noon, 1, "#N/A"], [None, noon.date(), 2.5, 3]]
    expected = [(date(2024, 1, 2), noon, 1.0, None), (None, datetime(2024, 1, 2), 2.5, 3)]
    assert read_table(saved(rows)).rows() == expected


@pytest.mark.parametrize("gap", ['"?"', "NaN", "null"])
def test_json_keeps_late_keys_and_takes_markers(saved, gap):
    frame = read_table(saved('{"a": 1.5}\n' * 300 + f'{{"a": {gap}, "b": "x"}}\n'))
    assert (frame.row(0), frame.row(-1)) == ((1.5, None), (None, "x"))


@pytest.mark.parametrize("last", ["NaN", "null"])
@pytest.mark.parametrize("form", ["{}\n{}\n{}", "[{}, {}, {}]"])
def test_json_booleans_and_long_integers_keep_their_types(saved, form, last):
    objects = '{"b": true, "n": 9007199254740993}', '{"b": false}', f'{{"b": {last}, "n": {last}}}'
    assert read_table(saved(form.format(*objects))).rows() == [
        (True, 9007199254740993),
        (False, None),
        (None, None),
    ]


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter", "calculated"])
def test_formulas_need_stored_values(saved, writer):
    rows = [["a", "b", "c"], [1, "=A2*2", "x"], [2, "=A3*2", "y"]]
    path = saved(rows)
    if writer != "openpyxl":
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet("Notes")
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
                if at and writer == "calculated":
                    sheet.write_formula(at, 1, row[1], value=2 * at)
    assert read_table(path, drop="b").rows() == [(1, "x"), (2, "y")]
    if writer == "calculated":
        assert read_table(path)["b"].to_list() == [2, 4]
    else:
        with pytest.raises(WhytreeError, match='"b" has a formula with no stored value in row 2'):
            read_table(path)


@pytest.mark.parametrize("formula", ['<f t="shared" si="0"/>', '<f t="dataTable" r1="A2"/>'])
def test_a_formula_without_text_needs_its_value_too(saved, formula):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(saved([["a", "b"], [1, "=A2"], [2, 3]])) as book,
        zipfile.ZipFile(packed, "w") as edited,
    ):
        for name in book.namelist():
            edited.writestr(name, book.read(name).replace(b"<f>A2</f>", formula.encode()))
    with pytest.raises(WhytreeError, match="no stored value in row 2"):
        read_table(saved(packed.getvalue()))


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_memory_limit_is_found(tmp_path, monkeypatch, name):
    monkeypatch.setattr(source, "_CGROUPS", tmp_path)
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text("max\n")
    assert source.machine_memory() > 123_456_789
    (tmp_path / name).write_text("123456789\n")
    assert source.machine_memory() == 123_456_789


def test_limits(saved, monkeypatch):
    monkeypatch.setattr(source, "SMALL", 1000)
    with pytest.raises(WhytreeError, match="300 times its size"):
        read_table(saved(gzip.compress(b"0" * 5_000_000)))
    with pytest.raises(WhytreeError, match="XFD1048576"):
        book = openpyxl.Workbook()
        book.active["A1"] = book.active["XFD1048576"] = 1
        book.save(path := saved(b"", "far.xlsx"))
        read_table(path)
    monkeypatch.setattr(source, "machine_memory", lambda: 2000)
    with pytest.raises(WhytreeError, match="cluster='local'"):
        read_table(saved(LONG))


CELL = st.text('ab1 ,;"\n\r.é', max_size=4)


@given(st.lists(st.tuples(CELL, CELL), max_size=6), st.sampled_from(",;"), st.booleans())
def test_cells_come_back_as_the_csv_module_wrote_them(tmp_path, rows, delimiter, quote_all):
    rows = [("k", *row) for row in [("v", "w"), *rows]]
    with (path := tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as stream:
        quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([("p", "q", "r"), *rows])
    options = ReadOptions(delimiter=delimiter, encoding="utf-8")
    grid = read(path, options, columns=[], keep_cells=True).grid
    assert grid.written_cells().fill_null("").rows() == rows


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["a", "a a", ",", ",", '"', '""', '"a,b"', "\n", "a,b\n", "\r\n"])))
def test_polars_splits_text_as_the_csv_module_does_or_not_at_all(saved, parts):
    def outcome():
        try:
            table = read(
                path, ReadOptions(delimiter=",", header=1), schema=Schema(()), keep_cells=True
            )
        except WhytreeError as refusal:
            return str(refusal)
        return table.grid.written_cells().fill_null("").rows(), table.rows.to_list()

    path = saved("p,q\nu,v\n" + "".join(parts))
    with mock.patch.object(delimited, "_BLOCK_BYTES", 3):
        either = outcome()
    with mock.patch.object(delimited, "_split_by_polars", return_value=None):
        assert outcome() == either


@pytest.mark.parametrize("folder", [None, "examples", "suite", "chaid"])
def test_clean_tables_keep_their_values(folder):
    paths = sorted((shared(folder) if folder else EXAMPLES).glob("*.csv"))
    assert paths
    for path in paths:
        expected = pl.read_csv(path, infer_schema_length=None, null_values="NA")
        expected = expected.with_columns(pl.col(pl.String).str.strip_chars())
        assert read_table(path).equals(expected), path.name
