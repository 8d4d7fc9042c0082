import re
import sqlite3
from dataclasses import replace

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot
from agreement import balanced, chain, check_sql
from engines import connected
from random_trees import AWKWARD, STYLES, random_model, random_rows
from sqlglot import exp

from whytree import DecisionTreeClassifier, WhytreeError, export_sql, read_table
from whytree.export.sql import DIALECTS, spread
from whytree.predict import predict
from whytree.tree import SPREAD, Column

CASELESS = {"duckdb": "TEXT COLLATE NOCASE", "sqlite": "TEXT COLLATE NOCASE"}


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def engine(request):
    with connected(request.param) as opened:
        yield opened


def deepest_case(sql):
    words = re.findall(r"\b(?:CASE|END)\b", sql)
    return np.cumsum([1 if word == "CASE" else -1 for word in words]).max()


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("style", STYLES)
def test_every_dialect_parses_as_one_select(dialect, style):
    model = random_model(7, style, n_classes=4, n_splits=9)
    (query,) = sqlglot.parse(export_sql(model, dialect, "shop.orders", leaf=True), dialect)
    assert query.named_selects == ["*", "prediction", "leaf"]
    assert [part.name for part in query.args["from_"].this.parts] == ["shop", "orders"]
    read = {column.name for column in query.find_all(exp.Column) if not column.table}
    assert read - {"merit"} == {model.schema.names[at] for at in model.tree.used_features}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_awkward_text_reads_back_in_every_dialect(dialect):
    for text in (*AWKWARD, "a`b]", "\\'; DROP TABLE t; --"):
        model = chain([1.0], column=Column(text), classes=(text, "other"))
        case = sqlglot.parse_one(export_sql(model, dialect), dialect)
        assert case.find(exp.Column).name == text
        if text.isprintable() and "\\" not in text:
            assert case.args["ifs"][-1].args["true"].name in (text, "other")
            assert text in {found.name for found in case.find_all(exp.Literal, exp.National)}
        assert "\x1b" not in export_sql(chain([1.0], classes=(text, "other")), dialect)


@pytest.mark.parametrize("style", ["cart", "c45"])
def test_a_case_insensitive_column_is_compared_exactly(engine, style):
    if engine.dialect == "postgres":
        engine.connection.execute(
            "CREATE COLLATION IF NOT EXISTS caseless "
            "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    columns = [Column("word", "category", ("Aa", "aA", "aa")), Column("amount")]
    model = random_model(1, style, n_classes=5, columns=columns)
    words = pl.DataFrame({"word": ["Aa", "aA", "aa", "AA", None]})
    rows = words.join(pl.DataFrame({"amount": [None, -40.0, 40.0]}), how="cross")
    check_sql(
        engine, model, rows, types={"word": CASELESS.get(engine.dialect, "TEXT COLLATE caseless")}
    )


def test_decimal_columns(engine):
    rows = pl.DataFrame({"x": [0.0015, 0.0016, 1.8999, 1.9, 1.9001]})
    check_sql(engine, chain([0.0015, 1.9]), rows, types={"x": "DECIMAL(12, 4)"})


@pytest.mark.parametrize("style", ["cart", "c45"])
def test_typed_columns_need_no_parsing(engine, style):
    model = random_model(2, style)
    marked = tuple(replace(column, missing_markers=("?",)) for column in model.schema.columns)
    rows = random_rows(model, 2)
    model = replace(model, schema=replace(model.schema, columns=marked))
    check_sql(engine, model, rows, typed=True)
    assert "TRIM(CAST" not in export_sql(model, engine.dialect, typed=True)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("style", ["cart", "c45"])
def test_the_bare_expression_fits_in_any_query(engine, style, n_classes):
    model = random_model(0, style, n_classes, n_splits=6)
    engine.load(rows := random_rows(model, 0))
    found = engine.run(
        f"SELECT \"at\" FROM t WHERE {export_sql(model, engine.dialect)} = 'class 1'"
    )
    assert found["at"] == np.flatnonzero(predict(model, rows) == "class 1").tolist() != []


@pytest.mark.parametrize("table", ["select", "my table", "t; DROP TABLE t", "it's", "Mixed"])
def test_a_table_name_stays_a_name(engine, table):
    engine.load(pl.DataFrame({"x": [0.0, 2.0]}), table)
    assert engine.run(export_sql(chain([1.0]), engine.dialect, table))["prediction"] == ["a", "b"]


def test_a_dot_inside_a_table_name():
    assert export_sql(chain([1.0]), "tsql", 'dbo."a.b"').endswith("FROM [dbo].[a.b]")


def test_added_columns_avoid_the_names_the_model_knows(engine):
    engine.load(pl.DataFrame({"Prediction": [0.0, 2.0]}))
    model = chain([1.0], column=Column("Prediction"))
    result = engine.run(export_sql(model, engine.dialect, "t", proba=True))
    assert list(result)[1:] == ["Prediction", "prediction_2", "probability_a", "probability_b"]
    assert engine.run(export_sql(model, engine.dialect, "t", name="risk"))["risk"] == ["a", "b"]


def test_other_names_for_columns_and_classes(engine):
    engine.load(pl.DataFrame({"age": [0.0, 2.0]}))
    names = {"feature_names": ["age"], "class_names": {"b": "old"}}
    result = engine.run(export_sql(chain([1.0]), engine.dialect, "t", proba=True, **names))
    assert result["prediction"] == ["a", "old"]
    assert result["probability_old"] == [0.25, 0.75]


def test_sqlite_reports_an_absent_column():
    with connected("sqlite") as engine, pytest.raises(sqlite3.Error, match="no such column"):
        engine.load(pl.DataFrame({"y": [1.0]}))
        engine.run(export_sql(chain([1.0]), "sqlite", "t"))


def test_sqlite_reads_iso_text_in_any_form():
    model = chain([1.7e15], column=Column("x", "datetime"))
    texts = ["2023-11-14T22:13:20Z", "2023-11-14 23:13:20.000001+01:00", "2023-11-14 22:14"]
    with connected("sqlite") as engine:
        check_sql(engine, model, pl.DataFrame({"x": [*texts, "2023-11-14", "2023-11-15"]}))


def test_duckdb_on_a_file_whose_yes_and_no_it_takes_for_booleans(tmp_path):
    (path := tmp_path / "late.csv").write_text("late,left\nYes,gone\nNo,stayed\n,stayed\n")
    frame = read_table(path)
    model = DecisionTreeClassifier().fit(frame.drop("left"), frame["left"])
    with duckdb.connect() as connection:
        assert connection.read_csv(str(path), header=True).to_view("t").types[0] == "BOOLEAN"
        rows = connection.sql(export_sql(model, table="t")).fetchall()
    assert [row[-1] for row in rows] == ["gone", "stayed", "stayed"]


@pytest.mark.parametrize("missing", [1, SPREAD])
def test_sql_server_never_gets_more_than_ten_nested_cases(missing):
    column = Column("x", missing_markers=("?", "-1"))
    sql = export_sql(balanced(12, column=column, missing=missing), "tsql")
    assert "NULLIF(CASE" in sql
    # SQL Server rewrites NULLIF as one more CASE.
    assert deepest_case(sql) + 1 <= 10


def test_size_grows_with_the_tree():
    def per_leaf(model):
        return len(export_sql(model)) / model.tree.n_leaves

    assert per_leaf(balanced(13)) < 1.3 * per_leaf(balanced(8))
    assert per_leaf(chain(range(6000))) < 1.3 * per_leaf(chain(range(60)))


def test_a_comment_names_columns_written_in_a_notation():
    sql = export_sql(chain([1.0], column=Column("price */ x", unit="$")))
    assert sql.splitlines()[0].endswith("text: price    x */")


def test_a_weighted_sum_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(spread, "MAX_CHARACTERS", 5000)
    with pytest.raises(WhytreeError, match="smaller tree"):
        export_sql(random_model(0, "c45"))


@pytest.mark.parametrize("name", ["PostgreSQL", "SQL Server", "mssql", "DuckDB"])
def test_dialects_go_by_their_usual_names(name):
    assert export_sql(chain([1.0]), name).startswith("CASE")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "oracle"}, "Choose from duckdb"),
        ({"proba": True}, "need a table"),
        ({"table": "a..b"}, "not a table's name"),
        ({"table": ""}, "not a table's name"),
        ({"feature_names": ["a", "b"]}, "has 2 names"),
        ({"class_names": ["a"]}, "has 1 name"),
        ({"feature_names": ["${x}"], "dialect": "spark"}, "another name"),
        ({"class_names": ["\0", "b"], "dialect": "postgres"}, "NUL"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(WhytreeError, match=message):
        export_sql(chain([1.0]), **options)


def test_a_number_has_no_probabilities():
    with pytest.raises(WhytreeError, match="predicts a number"):
        export_sql(random_model(0, n_classes=0), table="t", proba=True)
