import sys

import numpy as np
import polars as pl
import pytest
from agreement import chain, check_onnx, run_onnx
from random_trees import random_model, random_rows

from whytree import DecisionTreeRegressor, WhytreeError, export_onnx
from whytree.export.onnx import onnx_inputs
from whytree.export.onnx_tree import MAX_DEPTH
from whytree.predict import apply
from whytree.tree import Column


def test_a_model_fitted_on_a_matrix_takes_that_matrix():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((300, 4)) < 0.1, np.nan, rng.normal(size=(300, 4)))
    X[:, 1] = 0
    model = DecisionTreeRegressor().fit(X, rng.normal(size=300))
    assert run_onnx(export_onnx(model), {"X": X})[0].tolist() == model.predict(X).tolist()
    np.testing.assert_array_equal(onnx_inputs(model, X)["X"], X)


def test_inputs_made_by_hand():
    model = chain([19000.0], column=Column("x", "date"), missing=1)
    names = {"feature_names": ["day"], "class_names": ["early", "late"]}
    exported = export_onnx(model, **names)
    assert [one.name for one in exported.graph.output] == ["prediction", "probabilities", "leaf"]
    answers = run_onnx(exported, {"day": np.array([19000.9, 19001, np.nan])})[0]
    assert answers.tolist() == ["early", "late", "late"]


def test_numeric_markers_are_gaps():
    model = chain([0.0], column=Column("x", missing_markers=("-999",)), missing=1)
    assert run_onnx(export_onnx(model), {"x": np.array([-999.0, -998])})[0].tolist() == ["b", "a"]


def test_empty_text_as_a_category_is_not_the_gap():
    model = random_model(0, "id3", columns=[Column("", "category", ("", "a"))], n_splits=1)
    rows = pl.DataFrame({"": ["", "a", None, "b"]})
    assert onnx_inputs(model, rows)["(unnamed)"].tolist() == ["", "a", "(missing)", "(unseen)"]
    leaves = run_onnx(export_onnx(model), onnx_inputs(model, rows))[-1]
    assert leaves.tolist() == apply(model, rows).tolist()


def test_thousands_of_categories():
    column = Column("word", "category", tuple(f"w{at:04}" for at in range(3000)))
    model = random_model(0, "cart", columns=[column], n_splits=5)
    check_onnx(model, random_rows(model, 0, 2000))


def test_the_deepest_tree_loads_and_a_deeper_one_is_refused():
    check_onnx(chain(range(MAX_DEPTH)), pl.DataFrame({"x": [0, MAX_DEPTH]}))
    with pytest.raises(WhytreeError, match="max_depth"):
        export_onnx(chain(range(MAX_DEPTH + 1)))


def test_the_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(WhytreeError, match="pip install onnx"):
        export_onnx(chain([1.0]))
