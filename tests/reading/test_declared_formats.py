"""ARFF, Orange, SPSS, Stata and SAS files, read with the types and labels that they declare."""

import gzip
import sys
import zipfile
from datetime import date, datetime, time
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyreadstat
import pytest

import whytree
from whytree import WhytreeError, read_table
from whytree.data.reading import ReadOptions, pieces, read, source

ARFF = """% Plants, 100% made up
@RELATION 'pot plants'

@attribute 'water ml'\tREAL
@ATTRIBUTE\tleaves integer [0,50] % counted by hand
@attribute bed{1, 2, 10}
@attribute soil { clay, 'sandy loam', NA, 'it\\'s, 5%' }
@attribute tag string
@attribute sown date "dd/MM/yyyy"
@attribute seen DATE
@data
61.5,3,1,clay,007,01/02/2024,2024-03-01T10:30:00
% A comment among the rows
?, 4, 10, 'sandy loam', '12', '03/02/2024', ?  % and one beside
7\t5\t2\tNA\t9\t?\t?
{1 6, 3 "it's, 5%", 4 1, 5 ?, 6 ?}
"""
PLANTS = {
    "water ml": [61.5, None, 7, 0],
    "leaves": [3, 4, 5, 6],
    "bed": ["1", "10", "2", "1"],
    "soil": ["clay", "sandy loam", "NA", "it's, 5%"],
    "tag": ["007", "12", "9", "1"],
    "sown": [date(2024, 2, 1), date(2024, 2, 3), None, None],
    "seen": [datetime(2024, 3, 1, 10, 30), None, None, None],
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plants.arff", ARFF),
        ("plants.csv", ARFF.replace("\n", "\r\n").encode("utf-8-sig")),
        ("plants.txt", ARFF.encode("utf-16")),
        ("plants", gzip.compress(ARFF.encode())),
    ],
    ids=lambda value: str(value)[:10],
)
def test_arff_under_any_ending(saved, name, content):
    table = read(saved(content, name))
    assert table.frame.to_dict(as_series=False) == PLANTS
    assert table.rows.to_list() == [12, 14, 15, 16]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("61.5,3,1,clay", "61.5,3,1,peat", "row 12 .*peat"),
        ("61.5,3,1,clay", "61.5,'5%'", "row 12 "),
        ("61.5,", "lots,", "row 12 .*numerical"),
        ("tag string", "tag relational", 'row 8 .*"relational"'),
        ("@data", "", "ARFF"),
        ("01/02/2024", "2024", 'row 12, column "sown"'),
    ],
)
def test_a_fault_in_arff_is_located(saved, old, new, words):
    with pytest.raises(WhytreeError, match=words):
        read_table(saved(ARFF.replace(old, new)))


DENSE_HEAD = "@relation r\n@attribute n real\n@attribute k {a, 'b c', '?'}\n@attribute s string\n"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("1.5, 'b c' , x", (1.5, "b c", "x")),
        ("?, ?,?", (None, None, None)),
        ("2,'?',\"it's\"", (2, "?", "it's")),
        ("2,a,'x, y'", (2, "a", "x, y")),
        ("2,a,'it\\'s'", (2, "a", "it's")),
        ("2,a,'5%'", (2, "a", "5%")),
        ("2,a,x%y", (2, "a", "x")),
        ("2 ,a,?  ", (2, "a", None)),
        ("{0 2, 1 'b c', 2 x}", (2, "b c", "x")),
        ("2,z,x", None),
        ("2,a", None),
        ("2,'a,x'", None),
        ("2,a,x y", None),
        ("2,a,x,{3}", None),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r"])
def test_any_row_among_plain_ones_in_arff(saved, row, expected, end):
    path = saved(f"{DENSE_HEAD}@data\n1,a,w\n\n% 1,a,w\n{row}\n3,a,w".replace("\n", end))
    if expected is None:
        with pytest.raises(WhytreeError, match="row 9 "):
            read(path)
        assert read(path, ReadOptions(skip_rows=[9])).rows.to_list() == [6, 10]
    else:
        table = read(path)
        assert table.frame.rows() == [(1, "a", "w"), expected, (3, "a", "w")]
        assert table.rows.to_list() == [6, 9, 10]


ORANGE = [
    ["name", "renewed", "plan", "age", "w", "note"],
    ["string", "no yes", "d", "continuous", "c", ""],
    ["meta", "class", "", "unit=years", "weight", "ignore"],
    *([f"n{n}", ["no", "yes"][n % 2], str(n % 2), str(n), "1.5", "x"] for n in range(40)),
]


@pytest.mark.parametrize("sign", ["\t", ",", None])
def test_orange_declares_types_and_roles(saved, sign):
    path = saved("\n".join(map(sign.join, ORANGE)) if sign else ORANGE)
    assert read_table(path).row(1) == ("n1", "yes", "1", 1, 1.5, "x")
    result = whytree.fit(path)
    schema = getattr(result.model, "model_", result.model).schema
    assert (schema.target.name, schema.names) == ("renewed", ["plan", "age"])
    assert "last column" not in str(result) and any('"w"' in note for note in result.notes)


@pytest.mark.parametrize("flags", ["\t\tclass", "\t\t", "\t\tc"])
def test_orange_with_single_letters(saved, flags):
    frame = read_table(saved(f"a\tb\ty\nd\tc\td\n{flags}\n1\t2\tno\n"))
    assert frame.rows() == [("1", 2, "no")]


def test_letters_that_are_data_stay_data(saved):
    assert read_table(saved("cap,stem\nc,d\nc,w\ns,t\n")).height == 3


def test_pieces_keep_the_declarations(saved, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 200)
    for text, is_divided in ((ARFF, False), ("\n".join(map("\t".join, ORANGE)), True)):
        found = pieces.pieces_of(path := saved(text), "t", ReadOptions())
        assert (len(found) > 1) == is_divided
        assert pl.concat(read(piece).frame for piece in found).equals(read(path).frame)


SURVEY = pd.DataFrame(
    {
        "sex": [1.0, 2.0, 2.0, None],
        "mood": [3.0, 1.0, 2.0, 3.0],
        "age": [31.0, 99.0, 45.0, 52.0],
        "pay": [1.5, 2.25, None, 4.0],
        "zip": ["12345", "54321", "", "12345"],
        "day": [date(2024, 1, n) for n in (1, 2, 3, 4)],
    }
)
LABELS = {
    "sex": {1: "male", 2: "female"},
    "mood": {1: "low", 2: "mid", 3: "high"},
    "age": {99: "refused"},
}
LABELLED = {
    "sex": ["male", "female", "female", None],
    "mood": ["high", "low", "mid", "high"],
    "age": [31, 99, 45, 52],
    "pay": [1.5, 2.25, None, 4.0],
    "zip": ["12345", "54321", None, "12345"],
    "day": [date(2024, 1, n) for n in (1, 2, 3, 4)],
}
CODED = LABELLED | {"sex": [1, 2, 2, None], "mood": [3, 1, 2, 3]}
WRITERS = {
    "sav": lambda path: pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS),
    "zsav": lambda path: pyreadstat.write_sav(
        SURVEY, path, compress=True, variable_value_labels=LABELS
    ),
    "dta": lambda path: pyreadstat.write_dta(SURVEY, path, variable_value_labels=LABELS),
    "old dta": lambda path: SURVEY.astype({"day": "datetime64[s]"}).to_stata(
        path, write_index=False, convert_dates={"day": "td"}, value_labels=LABELS, version=114
    ),
    "xpt": lambda path: pyreadstat.write_xport(SURVEY, path),
    "por": lambda path: pyreadstat.write_por(SURVEY, path),
}


@pytest.mark.parametrize("form", WRITERS)
def test_statistical_files_under_any_name(tmp_path, form):
    WRITERS[form](path := tmp_path / "survey")
    table = read(path)
    found = table.frame.rename(str.lower).to_dict(as_series=False)
    assert found == (CODED if form in ("xpt", "por") else LABELLED)
    if found == LABELLED:
        assert '99 ("refused")' in table.notes[1] and "missing=['99']" in table.notes[1]
        frame = read_table(path, missing=["99"], types={"sex": "number"})
        assert (frame["age"][1], frame["sex"][1]) == (None, 2)
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(WhytreeError, match="survey"):
        read_table(path)


def test_spss_measures_and_user_missing_values(tmp_path):
    pyreadstat.write_sav(
        SURVEY,
        path := tmp_path / "survey.sav",
        variable_value_labels={"mood": LABELS["mood"]},
        variable_measure={"sex": "nominal", "mood": "ordinal", "age": "scale"},
        missing_ranges={"age": [99]},
    )
    frame = read_table(path)
    assert frame["mood"].dtype == pl.Enum(["low", "mid", "high"])
    assert frame["sex", "mood", "age"].row(1) == ("2", "low", None)


def test_stored_times_are_hours(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"at": [time(8, 30), None]}), path := tmp_path / "t.sav")
    assert read_table(path)["at"].to_list() == [8.5, None]


def test_only_a_code_for_no_answer_is_advised_as_missing(tmp_path):
    labels = {"mood": {1: "low"}, "age": {99: "refused"}}
    pyreadstat.write_sav(SURVEY, path := tmp_path / "survey.sav", variable_value_labels=labels)
    mood, age = read(path).notes[1:]
    assert "missing" not in mood and "missing=['99']" in age


def test_the_model_decides_between_codes_and_labels(tmp_path):
    WRITERS["sav"](path := tmp_path / "all.sav")
    table = read_table(path)
    model = whytree.DecisionTreeClassifier().fit(table["sex", "age"], list("abab"))
    pyreadstat.write_sav(SURVEY[1:2], path, variable_value_labels=LABELS)
    assert read_table(path, model=model).rows() == [("female", 99)]


def test_sas_takes_labels_from_the_catalog_beside_it(tmp_path, monkeypatch):
    pyreadstat.write_xport(SURVEY, path := tmp_path / "survey.xpt", variable_format={"sex": "SEXF"})
    (tmp_path / "formats.sas7bcat").touch()
    # Only SAS itself writes catalogs.
    catalog = SimpleNamespace(value_labels={"SEXF": {1.0: "male", 2.0: "female"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: ({}, catalog))
    assert read_table(path).to_dict(as_series=False) == CODED | {"sex": LABELLED["sex"]}


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    WRITERS["dta"](path := tmp_path / "survey.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(WhytreeError, match=r"Stata.*pip install pyreadstat"):
        read_table(path)


def test_parquet_of_a_type_that_arrow_lacks(tmp_path):
    frame = pl.DataFrame({"n": pl.Series([1, 2], dtype=pl.Int128), "y": ["a", "b"]})
    frame.write_parquet(path := tmp_path / "table.parquet")
    assert read_table(path).equals(frame)


def test_a_workbook_that_understates_its_extent(saved, monkeypatch):
    with (
        zipfile.ZipFile(saved([["a", "b"], *[[]] * 2000, [None] * 99 + [1]])) as book,
        zipfile.ZipFile(path := saved(b"", "edited.xlsx"), "w") as edited,
    ):
        for name in book.namelist():
            edited.writestr(name, book.read(name).replace(b"A1:CV2002", b"A1:B2"))
    monkeypatch.setattr(source, "SMALL", 1000)
    monkeypatch.setattr(source, "machine_memory", lambda: 1_000_000)
    with pytest.raises(WhytreeError, match="with 200,200 cells"):
        read_table(path)


def test_limits_count_cells_and_not_bytes(saved, tmp_path, monkeypatch):
    header = "@relation r\n" + "".join(f"@attribute a{n} real\n" for n in range(100))
    zeros = pd.DataFrame({"x": [0.0] * 50_000})
    pyreadstat.write_sav(zeros, packed := tmp_path / "zeros.sav", compress=True)
    pl.DataFrame({"x": ["a" * 2_000_000]}).write_parquet(long := tmp_path / "p", statistics=False)
    monkeypatch.setattr(source, "SMALL", 1000)
    monkeypatch.setattr(source, "machine_memory", lambda: 1_000_000)
    names = [f'"a{n}"' for n in range(400)]
    texts = [
        header + "@data\n" + "{}\n" * 1000,
        header + "@data\r" + "{}\r" * 1000,
        ",".join(names) + "\n" + "1," * 399 + "1" + "\n" * 1000,
        "\n".join(f"{{{name}: 1}}" for name in names),
        "[" + ",".join(f"{{{name}: 1}}" for name in names) + "]",
        "\n".join(f'{{"x": {{{name}: 1}}}}' for name in names),
    ]
    for path in (*(saved(text, str(at)) for at, text in enumerate(texts)), packed, long):
        assert path.stat().st_size < 10_000
        with pytest.raises(WhytreeError, match="of memory"):
            read_table(path)
