"""A model's columns type the files that it predicts."""

from datetime import date, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from whytree import WhytreeError, read_table
from whytree.data.reading import ReadOptions, read
from whytree.tree import Classes, Column, Means, Model, Schema


def category(*categories, **written):
    return Column("x", "category", categories, **written)


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        (category("12", "A7"), ["12", "13"], ["12", "13"]),
        (category("007", "12"), ["007", "7", "07"], ["007", "007", "07"]),
        (category("EU", "NA"), ["NA", "?"], ["NA", None]),
        (category("red"), ["NA", "EU"], [None, "EU"]),
        (category("Sunny", spellings={"Sol": "Sunny"}), ["Sol", "Snow"], ["Sunny", "Snow"]),
        (category("AA", "Aa", "BB"), ["aa", "bb"], ["aa", "BB"]),
        (category(" a", "?"), [" a", "?"], [" a", "?"]),
        (category("a", missing_markers=("gone",)), ["gone"], [None]),
        (category(1, 2), ["1.0", "2"], [1, 2]),
        (category(False, True), ["TRUE", "false", "1", "?"], [True, False, True, None]),
        (Column("x"), ["007"], [7]),
        (Column("x"), ["?", ""], [None, None]),
        (Column("x"), [""], [None]),
        (Column("x", missing_markers=("-999",)), ["-999", "1"], [None, 1]),
        (Column("x", unit="kg"), ["5 kg"], [5]),
        (Column("x", unit="h:mm"), ["8:30"], [8.5]),
        (Column("x", "date"), ["45322", "2024-01-31 13:00"], [date(2024, 1, 31)] * 2),
        (Column("x", "date"), [""], [None]),
        (Column("x", "date", date_format="dmy"), ["1/31/2024"], [date(2024, 1, 31)]),
        (Column("x", "datetime"), ["2024-01-31"], [datetime(2024, 1, 31)]),
    ],
    ids=lambda value: "" if isinstance(value, Column) else ascii(value),
)
def test_the_model_types_the_cells(one_column, column, cells, values):
    assert read(one_column(cells), schema=Schema((column,))).frame["x"].to_list() == values


def test_the_model_alone_decides_what_a_text_means(one_column):
    column = category("12", "Rain", "Sunny")
    cells = ["SUNNY", "sunny", " Sunny", "Rain", "rain.", "12.0", "Snow", "SNOW", "SNOW"]
    values = read(one_column(cells), schema=Schema((column,))).frame["x"]
    assert list(map(column.code_of, values)) == list(map(column.code_of, cells))
    assert values[-3:].to_list() == cells[-3:]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        (Column("x"), "many"),
        (Column("x"), "5 kg"),
        (Column("x", decimal_mark="."), "1,234"),
        (Column("x", unit="$"), "€5"),
        (Column("x", decimal_mark=",", grouped=True), "1.234"),
        (Column("x", "date"), "01/02/2024"),
        (Column("x", "date"), "soon"),
        (category(False, True), "maybe"),
    ],
)
def test_what_the_model_cannot_read_is_refused(one_column, column, cell):
    with pytest.raises(WhytreeError, match='row 2, column "x"'):
        read(one_column([cell]), schema=Schema((column,)))


@pytest.mark.parametrize(
    ("kind", "training"),
    [
        ("number", "x;y\n1,234;a\n0,5;b\n"),
        ("number", "x;y\n1.234;a\n1.234,5;b\n"),
        ("number", "x;y\n1.234;a\n0.5;b\n"),
        ("date", "x,y\n01/02/2024,a\n31/01/2024,b\n"),
        ("date", "x,y\n01/02/2024,a\n01/31/2024,b\n"),
    ],
)
def test_one_ambiguous_row_reads_as_it_did_in_training(saved, kind, training):
    table = read(saved(training))
    schema = table.remember(Schema((Column("x", kind),)))
    one_row = saved("".join(training.splitlines(keepends=True)[:2]))
    assert read(one_row, schema=schema).frame["x"][0] == table.frame["x"][0]


def test_the_schema_remembers_raw_spellings_and_markers(saved):
    table = read(saved("x,y\nSunny,Yes\nSunny,Yes\nSUNNY,yes\n Sunny,?\n NA,No\n"))
    schema = table.remember(Schema((category("Sunny"),), target=Means(column=Column("y"))))
    assert schema.columns[0].spellings == {"SUNNY": "Sunny", " Sunny": "Sunny"}
    assert schema.columns[0].missing_markers == (" NA",)
    target = schema.target.column
    assert (target.spellings, target.missing_markers) == ({"yes": "Yes"}, ("?",))


def test_names_follow_the_model_and_cells_stay_untouched(saved):
    schema = Schema(
        (Column("Age"), Column("unused")),
        target=Classes(column=Column("Y"), labels=np.array(["1", "x"])),
    )
    path = saved("id;age;y\n007; 1,50 ;1\n=A1;?;1\n")
    table = read(path, schema=schema, columns=["Age"], optional=["Y", "weight"], keep_cells=True)
    assert table.frame.to_dict(as_series=False) == {"Age": [1.5, None], "Y": ["1", "1"]}
    assert table.grid.written_cells().rows() == [("007", " 1,50 ", "1"), ("=A1", "?", "1")]
    assert read(path, schema=schema, columns=["Age"]).grid is None
    with pytest.raises(WhytreeError, match='no column "unused"'):
        read(path, schema=schema)


def test_one_column_does_not_stand_in_for_two(saved):
    with pytest.raises(WhytreeError, match='no column "A"'):
        read(saved("a,b\n1,2\n"), schema=Schema((Column("a"), Column("A"))))


def test_a_model_without_names_reads_by_position(saved):
    schema = Schema((Column("x0"), Column("x1")), named=False)
    assert read(saved("p,q\n1,2\n"), schema=schema, columns=["x1"]).frame.rows() == [(2,)]


def test_a_given_type_overrides_the_format_of_training(saved):
    schema = Schema((Column("x", "date", date_format="dmy"),))
    table = read(saved("x\n01/02/2024\n"), ReadOptions(types={"x": "month-first"}), schema=schema)
    assert table.frame["x"][0] == date(2024, 1, 2)


def test_a_taught_model_reads_files_as_its_training_file(saved):
    table = read(saved("x,y\n31/01/2024,1\n01/02/2024,2\n"))
    estimator = SimpleNamespace(model_=Model(None, Schema((Column("x", "date"),))))
    assert table.teach(estimator) is estimator.model_
    assert read_table(saved("X,z\n03/04/2024,?\n"), model=estimator).rows() == [(date(2024, 4, 3),)]


@pytest.mark.parametrize("stray", ["", '"'])
@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ("1,a\n,\n\n3,b\n", [1, None, 3]),
        (",\n1,a\n3,b\n,\n\n", [None, 1, 3, None]),
        (",\n,\n", [None, None]),
        ("1,a\n3,b\n,\n,\n,\n", [1, 3]),
    ],
)
def test_a_row_of_only_separators_is_a_row_to_predict(saved, body, numbers, stray):
    path = saved("x,z\n" + body.replace("a", f"a{stray}a"))
    table = read(path, schema=Schema((Column("x"),)))
    assert table.frame["x"].to_list() == numbers
    assert ("Skipped 3 rows of only separators at the end." in table.notes) == (numbers == [1, 3])


@pytest.mark.parametrize(
    "units", [",kg,", ",-,-", "-,kg,cm", "text,kg,cm", "(kind),(kg),", ",m3,1/s"]
)
def test_a_row_of_units_is_refused_whichever_columns_are_used(saved, units):
    path, schema = saved(f"x,mass,size\n{units}\nred,5,6\nblue,7,8\n"), Schema((category("red"),))
    with pytest.raises(WhytreeError, match=r"row 2 looks like a row of units.*skip_rows=\[2\]"):
        read(path, schema=schema)
    path = saved("x,mass,size\nred,unknown,1\nred,5,6\nblue,7,8\n")
    assert read(path, schema=schema).frame.height == 3
