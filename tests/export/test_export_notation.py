"""Text that `predict` refuses, or that an engine could misread, is an error in every export."""

import sqlite3

import duckdb
import polars as pl
import psycopg
import pytest
import sqlglot
from agreement import chain, module_of
from engines import connected

from whytree import WhytreeError, export_sql
from whytree.export.sql.dialects import DIALECTS
from whytree.predict import predict
from whytree.tree import Column

POINTS = Column("x", decimal_mark=",", grouped=True, missing_markers=(".",))
MISREADABLE = [
    (Column("x", unit="$", decimal_mark=".", grouped=True), "$1,200"),
    (Column("x", decimal_mark=","), "1,5"),
    (POINTS, "1.200"),
    (Column("x"), "many"),
    (Column("x", missing_markers=("?",)), "1,5"),
    (Column("x", "date", date_format="dmy"), "31/01/2024"),
    (Column("x", "date", date_format="dmy"), "01/02/2024"),
    (Column("x", "date"), "45322"),
    (Column("x", "date", missing_markers=("?",)), "2024-13-01"),
    (Column("x", "datetime"), "01-02-2024 10:00"),
]


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def engine(request):
    with connected(request.param) as engine:
        yield engine


@pytest.mark.parametrize(("column", "text"), MISREADABLE)
def test_sql_fails(engine, column, text):
    engine.load(pl.DataFrame({"x": [None, text]}))
    with pytest.raises(
        (
            duckdb.DataError,
            duckdb.InvalidInputException,
            sqlite3.OperationalError,
            psycopg.DataError,
        )
    ):
        engine.run(export_sql(chain([2.0], column=column), engine.dialect, "t"))


@pytest.mark.parametrize(("column", "text"), MISREADABLE)
def test_python_and_predict_fail(column, text):
    model = chain([2.0], column=column)
    with pytest.raises(ValueError, match=r"float|thousands|isoformat|month"):
        module_of(model)["predict"]({"x": text})
    with pytest.raises(WhytreeError, match="read_table"):
        predict(model, [{"x": text}])


@pytest.mark.parametrize("cells", [[1.5, 1200.0, None], ["1", "1200", "."]])
def test_numbers_and_markers_pass(engine, cells):
    model = chain([2.0], column=POINTS, missing=1, counts=[[1, 0], [0, 1]])
    engine.load(pl.DataFrame({"x": cells}))
    assert engine.run(export_sql(model, engine.dialect, "t"))["prediction"] == ["a", "b", "b"]
    assert [module_of(model)["predict"]({"x": cell}) for cell in cells] == ["a", "b", "b"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_guards_parse_in_every_dialect(dialect):
    for column in (POINTS, Column("x", "date", missing_markers=("?",))):
        case = sqlglot.parse_one(export_sql(chain([2.0], column=column), dialect), dialect)
        assert "holds text that is not" in case.args["ifs"][0].sql(dialect)
