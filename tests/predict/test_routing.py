from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from random_trees import STYLES, random_model, random_rows

from whytree import C45Classifier, DecisionTreeClassifier, ID3Classifier, WhytreeError
from whytree.predict import apply, locate, predict, predict_proba
from whytree.tree import LEAF, Column, branch_condition, path_conditions


def passes(condition, value):
    """Whether a raw value meets a condition, from the condition's fields alone."""
    column = condition.column
    value = column.spellings.get(value, value)
    if value is None or value in column.missing_markers:
        return condition.missing
    if column.is_categorical:
        if condition.excluded is not None:
            return value not in [column.categories[code] for code in condition.excluded]
        return value in [column.categories[code] for code in condition.codes]
    above = condition.lower is None or value > column.decode(condition.lower)
    below = condition.upper is None or value <= column.decode(condition.upper)
    return condition.present and above and below


def naive_ends(model, row):
    """{node: share}, by testing each branch's condition in turn."""
    tree, ends, waiting = model.tree, {}, [(0, 1.0)]
    while waiting:
        node, share = waiting.pop()
        taken = []
        for child in tree.children(node):
            condition = branch_condition(model, child)
            value = row[condition.column.name]
            if condition.spread and (value is None or value in condition.column.missing_markers):
                taken.append((child, share * tree.weight[child] / tree.weight[node]))
            elif passes(condition, value):
                taken.append((child, share))
        waiting += taken
        if not taken:
            ends[node] = share
    return ends


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(5))
def test_routing_agrees_with_the_conditions(style, seed):
    model = random_model(seed, style)
    rows = random_rows(model, seed, 150)
    ends = [naive_ends(model, row) for row in rows.to_dicts()]
    expected = [sum(model.probabilities[n] * share for n, share in end.items()) for end in ends]
    np.testing.assert_allclose(predict_proba(model, rows), expected)
    assert all(node in end for node, end in zip(apply(model, rows), ends, strict=True))
    parts = locate(model, rows).parts()
    assert set(zip(parts.row, parts.node, strict=True)) == {
        (row, node) for row, end in enumerate(ends) for node in end
    }


@pytest.mark.parametrize("style", ["cart", "id3", "chaid"])
def test_a_merged_rule_holds_for_exactly_the_rows_of_its_leaf(style):
    model = random_model(3, style, n_splits=40)
    rows = random_rows(model, 3, 200)
    ends = apply(model, rows)
    for leaf in np.flatnonzero(model.tree.is_leaf):
        rule = path_conditions(model, leaf)
        matched = [all(passes(c, row[c.column.name]) for c in rule) for row in rows.to_dicts()]
        assert matched == list(ends == leaf)


def test_every_library_gets_the_same_answers():
    model = random_model(1, n_splits=40)
    rows = random_rows(model, 1)
    expected = predict(model, rows)
    others = [rows.to_pandas(), rows.to_arrow(), rows.lazy(), rows.rows(), rows.to_dicts()]
    others += [rows.to_pandas(use_pyarrow_extension_array=True), rows.to_dict(as_series=False)]
    for table in others:
        assert list(predict(model, table)) == list(expected)


@pytest.mark.parametrize("order", "CF")
def test_many_rows_in_threads_match_few_rows_alone(order):
    model = random_model(2, n_classes=0, n_splits=60, columns=[Column(name) for name in "abc"])
    X = np.random.default_rng(0).uniform(-50, 50, (100_000, 3)).astype(np.float32, order=order)
    X[::7, 1] = np.nan
    assert list(apply(model, X, n_jobs=2)[::997]) == list(apply(model, X[::997].tolist()))


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier, ID3Classifier])
def test_splits_that_list_few_of_many_categories(estimator):
    rng = np.random.default_rng(0)
    shop, till = rng.integers(0, 900, (2, 3000))
    X = pl.DataFrame({"shop": shop, "till": till % 300, "age": rng.random(3000)})
    X = X.with_columns(pl.col("shop", "till").cast(pl.String))
    model = estimator().fit(X[:1500], rng.integers(0, 3, 1500)).model_
    rows = X[1400:1700]
    assert list(apply(model, rows)) == [min(naive_ends(model, row)) for row in rows.to_dicts()]


@pytest.mark.parametrize("library", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("n_rows", [50, 25_000])
def test_a_frame_of_several_number_types_is_read_exactly(library, n_rows):
    count = (1 << 24) + np.arange(n_rows, dtype=np.int32) % 2
    X = library({"share": np.zeros(n_rows, np.float32), "count": count, "n": np.ones(n_rows, int)})
    model = DecisionTreeClassifier().fit(X, count % 2)
    assert model.model_.tree.cuts.tolist() == [(1 << 24) + 0.5]
    assert list(model.predict(X)) == list(count % 2)
    with pytest.raises(WhytreeError, match="above 2"):
        model.fit(library({"share": np.zeros(2), "id": (1 << 53) + np.arange(2)}), [0, 1])


def test_dates_print_as_dates():
    assert Column("d", "date").decode(19_723) == date(2024, 1, 1)
    assert Column("t", "datetime").decode(1e6) == datetime(1970, 1, 1, 0, 0, 1)
    assert Column("t", "datetime", utc=True).text(3.6e9) == "1970-01-01 01:00 UTC"


def test_an_unseen_category_counts_on_any_branch_that_a_gap_spreads_to():
    X = {"a": list("p" * 12 + "q" * 8), "b": list("uv" * 6 + "uuuuvvvv")}
    model = C45Classifier().fit(X, list("n" * 12 + "yyyyzzzz")).model_
    # Only the lighter branch of a, which is q, goes on to ask for b.
    assert model.tree.feature[:3].tolist() == [0, LEAF, 1]
    located = locate(model, {"a": [None, None, "p"], "b": ["new", "u", "new"]})
    assert located.met_unseen.tolist() == [True, False, False]
