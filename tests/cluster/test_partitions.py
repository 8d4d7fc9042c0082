"""Partitions that are empty, lack something or disagree; quantile bins; and lazy answers."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from estimator_lists import ESTIMATORS
from partitioned import assert_same_model, cut, in_pieces, mixed_table
from sklearn.base import clone, is_classifier

import whytree
from whytree import DecisionTreeClassifier, DecisionTreeRegressor
from whytree.cluster import survey
from whytree.cluster.source import cluster_source
from whytree.data.folds import folds
from whytree.data.partitions import partitions_of
from whytree.errors import WhytreeError
from whytree.workflow import cluster_table


def fit_pieces(*pieces, **options):
    frames = [pd.DataFrame(piece) for piece in pieces]
    X, y = (
        in_pieces([one.drop(columns="y") for one in frames]),
        in_pieces([one["y"] for one in frames]),
    )
    return DecisionTreeClassifier(**options).fit(X, y)


def test_empty_partitions_and_those_that_lack_a_class_or_a_category():
    X, targets = mixed_table(300)
    order = np.lexsort((X["shop"], targets["four"]))
    X, y, ends = X.iloc[order], targets["four"].iloc[order], [0, 0, 1, 40, 40, 150, 300]
    ours = DecisionTreeClassifier().fit(cut(X, ends), cut(y, ends))
    assert_same_model(ours, DecisionTreeClassifier().fit(X, y))


DAYS = pd.to_datetime(["2024-01-01", "2024-01-03"])
TIMES = pd.to_datetime(["2024-01-01 10:00", "2024-01-02 11:30"])


def levels(values, order):
    return pd.Categorical(values, list(order), ordered=True)


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ([1, 3], [1.5, 2.5], [1, 3, 1.5, 2.5]),
        ([np.nan, np.nan], ["a", "b"], [None, None, "a", "b"]),
        ([2, 1], [None, None], [2, 1, None, None]),
        ([None, None], [None, None], [None] * 4),
        (pd.Categorical(["c", "b"]), ["a", "b"], ["c", "b", "a", "b"]),
        (DAYS, TIMES, DAYS.append(TIMES)),
        (levels(["z", "a"], "za"), levels(["m", "a"], "zma"), levels(list("zama"), "zma")),
    ],
)
def test_types_that_fit_together(first, second, whole):
    ours = fit_pieces({"x": first, "y": [0, 1]}, {"x": second, "y": [2, 3]})
    expected = DecisionTreeClassifier().fit(
        pd.DataFrame({"x": whole}), pd.Series(range(4), name="y")
    )
    assert_same_model(ours, expected)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"x": ["a", "b"], "y": [0, 1]}, r"'x' holds numbers in partitions\[0\], but cat.*\[1\]"),
        ({"x": DAYS, "y": [0, 1]}, r"but dates in partitions\[1\]"),
        ({"x": [1, 2], "y": ["a", "b"]}, r"'y' holds numbers in .* but text in partitions\[1\]"),
        ({"x": [1, 2], "z": [1, 2], "y": [0, 1]}, r"'z' is in partitions\[1\] but not in"),
        ({"x": [1, 2], "y": [0, np.nan]}, r"In partitions\[1\]: The target 'y' contains NaN"),
    ],
)
def test_partitions_that_disagree_are_named(second, message):
    with pytest.raises(WhytreeError, match=message):
        fit_pieces({"x": [1, 2], "y": [0, 1]}, second)


def test_two_orders_of_the_same_categories_are_refused():
    with pytest.raises(WhytreeError, match=r"one order in partitions\[0\]"):
        fit_pieces(*({"x": levels(["a", "b"], order), "y": [0, 1]} for order in ("ab", "ba")))


def test_a_parquet_file_that_disagrees_is_named(tmp_path):
    for name, x in {"a": [1, 2], "b": [3, 4], "c": ["five", "six"]}.items():
        pd.DataFrame({"x": x, "unused": 0, "y": [0, 1]}).to_parquet(tmp_path / f"{name}.parquet")
    frame = dd.read_parquet(tmp_path)
    with pytest.raises(WhytreeError, match=r"in \S+a\.parquet, but categories in \S+c\.parquet"):
        DecisionTreeClassifier().fit(frame[["x"]], frame["y"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda X, y: (cut(X[:0], [0]), cut(y[:0], [0])), "Every partition is empty"),
        (lambda X, y: (cut(X, [5]), None), "requires y"),
        (lambda X, y: (cut(X, [5]), y[:-1]), "inconsistent numbers of samples: 20 and 19"),
        (lambda X, y: (cut(X, [5]), cut(y[1:], [6])), "inconsistent numbers of samples"),
        (lambda X, y: (cut(X, [5]), cut(y, [5]), np.zeros(20)), "weight of zero"),
        (lambda X, y: (cut(X, [5]), cut(y, [5]), -np.ones(20)), "must not be negative"),
        (lambda X, y: (cut(X["size"], [5]), cut(y, [5])), "2D"),
    ],
)
def test_bad_input(arguments, message):
    X, targets = mixed_table(20)
    with pytest.raises(WhytreeError, match=message):
        DecisionTreeClassifier().fit(*arguments(X, targets["two"]))


@pytest.mark.parametrize("ends", [[6, 90], [0, 0, 1, 199], [50], [200, 200]])
def test_a_target_in_partitions_of_other_lengths(ends):
    X, targets = mixed_table(200)
    y, weights, tree = targets["two"], pd.Series(np.arange(200) % 3), DecisionTreeClassifier()
    ours = clone(tree).fit(cut(X, [70, 70]), cut(y, ends), cut(weights, [9, 10]))
    assert_same_model(ours, clone(tree).fit(X, y, weights))
    assert_same_model(clone(tree).fit(cut(X, ends), y), tree.fit(X, y))
    assert tree.score(cut(X, [70, 70]), cut(y, ends)) == tree.score(X, y)


@pytest.mark.parametrize(
    ("apart", "is_paired"),
    [
        (lambda rows: (rows[["x"]], rows["y"]), True),
        (lambda rows: ((both := rows[["x", "y"]].values)[:, :1], both[:, 1]), True),
        (lambda rows: (rows[["x"]].values, rows["y"].values), False),
        (lambda rows: (rows[["x"]], rows["y"].repartition(npartitions=3)), False),
        (lambda rows: (rows[["x"]], rows["y"].compute()), False),
        (lambda rows: (rows[["x"]], rows["y"].persist()), False),
    ],
)
def test_columns_of_a_merged_frame_are_paired_or_refused(apart, is_paired):
    table = pd.DataFrame({"key": range(4000), "x": np.random.default_rng(0).integers(9, size=4000)})
    outcomes = table.assign(y=(table["x"] > 4) * 1).drop(columns="x").sample(frac=1, random_state=0)
    merged = dd.from_pandas(table, 4).merge(dd.from_pandas(outcomes, 4, sort=False), on="key")
    if not is_paired:
        with pytest.raises(WhytreeError, match=r"cannot be paired. Call persist\(\)"):
            DecisionTreeClassifier().fit(*apart(merged))
    tree = DecisionTreeClassifier().fit(*apart(merged if is_paired else merged.persist()))
    assert tree.tree_.impurity[1:].tolist() == [0, 0]


def test_categories_that_dask_does_not_know_yet():
    X, targets = mixed_table(200)
    X = X[["count", "shop", "day"]]
    model = DecisionTreeClassifier().fit(X, targets["two"])
    lazy = dd.from_pandas(X, npartitions=3).astype("category")
    assert not lazy["count"].cat.known
    assert model.predict(lazy).compute().tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(("share", "n_readings"), [(0, 2), (0.1, 1)])
def test_partitions_are_read_again_only_for_lack_of_room(monkeypatch, share, n_readings):
    monkeypatch.setattr(survey, "HELD_SHARE", share)
    readings = []

    def partition(at):
        readings.append(at)
        return pd.DataFrame({"x": [at / 2], "y": [at]})

    frame = dd.from_map(partition, range(6), meta={"x": float, "y": int})
    assert DecisionTreeRegressor().fit(frame[["x"]], frame["y"]).get_n_leaves() == 6
    assert sorted(readings) == sorted([*range(6)] * n_readings)


def test_rows_that_change_between_readings_are_refused(monkeypatch):
    monkeypatch.setattr(survey, "HELD_SHARE", 0)
    sizes = iter([30, 20])
    frame = dd.from_map(
        lambda _: pd.DataFrame({"x": 1.0, "y": range(next(sizes))}),
        [0],
        meta={"x": float, "y": int},
    )
    with pytest.raises(WhytreeError, match="changed between two readings"):
        DecisionTreeRegressor().fit(frame[["x"]], frame["y"])


def test_c45_refuses_before_reading_anything():
    unreadable = dd.from_map(lambda _: 1 / 0, [0], meta={"x": float, "y": int})
    with pytest.raises(WhytreeError, match="fractional rows and subtree raising"):
        whytree.C45Classifier().fit(unreadable[["x"]], unreadable["y"])


@pytest.fixture(scope="module")
def continuous():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300_000, 4))
    y = X[:, 0] * X[:, 1] + np.sin(3 * X[:, 2]) + rng.normal(size=len(X)) / 2 > 0
    X[:, 1] = np.exp(4 * X[:, 1])
    X[:, 2] = np.where(X[:, 2] < 0, 0, X[:, 2])
    X[::11, 0] = np.nan
    order = np.append(X[:150_000, 1].argsort(), np.arange(150_000, len(X)))
    return X[order], y[order]


def test_quantile_bins_lose_under_a_fifth_of_a_point(continuous):
    (X, unseen), (y, truth) = (np.split(array, 2) for array in continuous)
    exact = DecisionTreeClassifier(max_depth=7).fit(X, y)
    ours = clone(exact).fit(da.from_array(X, (70_000, 4)), y)
    assert ours.score(unseen, truth) >= exact.score(unseen, truth) - 0.002
    # No threshold falls inside a bin that its node holds, so the counts are those of real rows.
    reached = np.bincount(ours.apply(X), minlength=ours.tree_.node_count)
    np.testing.assert_array_equal(reached, ours.tree_.n_rows * ours.tree_.is_leaf)


def test_bins_hold_about_equal_numbers_of_rows(continuous):
    X, y = continuous
    bins = cluster_source(
        partitions_of(da.from_array(X, (70_000, 4)), y), True, None, 20
    ).blocks.bins
    sizes = np.bincount(bins[1].highest.searchsorted(X[:, 1]))
    np.testing.assert_allclose(sizes, len(X) / 20, rtol=0.2)
    # Half the rows hold 0, which takes one bin and leaves the others to the rest.
    assert len(bins[2].highest) == 20
    assert bins[2].highest[0] == 0


def test_a_hold_out_divides_the_rows_whatever_the_partitions():
    X, y = pd.DataFrame({"x": np.arange(2000) % 3}), pd.Series(np.arange(2000.0))

    def chosen(ends):
        source = cluster_source(partitions_of(cut(X, ends), cut(y, ends)), False, None, 255)
        return [part.summed(lambda rows: rows.target.tolist()) for part in folds(source, 1)[0]]

    kept, held = chosen([700, 900, 1500])
    assert sorted(kept + held) == y.tolist()
    assert 330 < len(held) < 470
    assert chosen([3]) == [kept, held]


@pytest.mark.parametrize("costs", [None, {1: 4}])
def test_auto_finds_the_planted_tree_and_says_what_it_left_out(caplog, costs):
    rng = np.random.default_rng(3)
    X = rng.integers(0, 10, (6000, 5))
    y = (((X[:, 0] > 4) & (X[:, 1] > 2)) ^ (rng.random(6000) < 0.1)).astype(int)
    ours = whytree.AutoTreeClassifier(costs=costs).fit(da.from_array(X, (1000, 5)), y)
    assert ours.get_n_leaves() == 3
    assert_same_model(ours, whytree.AutoTreeClassifier(costs=costs).fit(X, y))
    assert "On a cluster, cuts fall between bins" in caplog.text


def test_auto_regression_and_left_out_lookahead(caplog):
    rng = np.random.default_rng(4)
    X = rng.integers(0, 10, (3000, 3))
    y, lazy = 5.0 * (X[:, 2] > 6) + rng.normal(size=3000), da.from_array(X, (1000, 3))
    assert whytree.AutoTreeRegressor(max_depth=4).fit(lazy, y).tree_.feature.tolist() == [2, -2, -2]
    ours = DecisionTreeRegressor(splitter="lookahead", max_depth=3).fit(lazy, y)
    assert_same_model(ours, DecisionTreeRegressor(max_depth=3).fit(X, y))
    assert "Lookahead is left out" in caplog.text


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_answers_for_a_frame_are_lazy_and_the_same(kind):
    X, targets = mixed_table(200)
    X.index, model = X.index[::-1], kind(max_depth=3)
    y, weights = targets["two" if is_classifier(model) else "number"], np.linspace(0, 2, 200)
    model.fit(X, y)
    lazy = cut(X.iloc[:, ::-1], [0, 70, 70])
    for method in ("predict", "apply", "predict_proba", "predict_log_proba"):
        if hasattr(model, method):
            with np.errstate(divide="ignore"):
                answers = getattr(model, method)(lazy).compute(scheduler="sync")
            assert answers.index.equals(X.index)
            np.testing.assert_array_equal(answers, getattr(model, method)(X))
    assert model.score(lazy, y, weights) == pytest.approx(model.score(X, y, weights))


def test_answers_for_an_array_and_for_a_wrong_table():
    X = np.random.default_rng(5).normal(size=(100, 3))
    y = np.where(X[:, 0] > X[:, 1], "above", "below")
    model, lazy = DecisionTreeClassifier(max_depth=2).fit(X, y), da.from_array(X, (30, 2))
    np.testing.assert_array_equal(model.predict(lazy).compute(), model.predict(X), strict=True)
    assert model.predict_proba(lazy).shape == (100, 2)
    np.testing.assert_array_equal(model.predict_proba(lazy)[:, 1], model.predict_proba(X)[:, 1])
    assert str(whytree.evaluate(model, lazy, y)) == str(whytree.evaluate(model, X, y))
    with pytest.raises(WhytreeError, match="X has 2 features"):
        model.predict(lazy[:, :2])


def test_the_result_is_an_ordinary_model(tmp_path):
    X, targets = mixed_table(200)
    y = targets["two"]
    ours = DecisionTreeClassifier(max_depth=3, max_bins=100).fit(cut(X, [90]), cut(y, [90]))
    whytree.save(ours, tmp_path / "model.json")
    loaded, expected = whytree.load(tmp_path / "model.json"), clone(ours).fit(X, y)
    assert loaded.max_bins == 100
    for export in (whytree.export_sql, whytree.export_text, whytree.export_svg):
        assert export(loaded) == export(expected)


def test_counts_are_counts_or_refused(monkeypatch):
    table = pd.DataFrame({"x": [1, 1, 2, 2], "n": [90, 10, 20, 80], "y": list("abab")})
    options = {"count": "n", "algorithm": "cart", "min_samples_leaf": 100}
    monkeypatch.setattr(cluster_table, "MOST_COUNTED_ROWS", 4)
    sizes = whytree.fit(cut(table, [2]), "y", **options).model.tree_.n_node_samples
    assert sizes.tolist() == [200, 100, 100]
    monkeypatch.setattr(cluster_table, "MOST_COUNTED_ROWS", 3)
    with pytest.raises(WhytreeError, match=r"count.* at most 3 rows, and there are 4"):
        whytree.fit(cut(table, [2]), "y", **options)
