import naive
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from references import require_mended_scikit_learn
from scipy.stats import quantile_test
from sklearn import metrics
from sklearn.tree import DecisionTreeRegressor as Reference

import whytree


def medians(**options):
    return whytree.DecisionTreeRegressor(criterion="absolute_error", **options)


def houses(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"area": rng.uniform(40, 200, n_rows), "town": rng.choice([*"abcd"], n_rows)})
    price = 2000 * X["area"] + 90_000 * (X["town"] == "b") + rng.normal(0, 25_000, n_rows)
    return X, price.round().rename("price")


@pytest.mark.parametrize("weighted", [False, True])
def test_the_tree_is_scikit_learns_where_no_splits_tie(weighted):
    if weighted:
        require_mended_scikit_learn()
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1500, 4)).astype(np.float32)
    y = 3 * X[:, 0] + X[:, 1] * X[:, 2] + rng.standard_t(2, len(X))
    w = rng.lognormal(size=len(y)) if weighted else None
    options = {"criterion": "absolute_error", "max_depth": 3, "min_samples_leaf": 20}
    ours = whytree.DecisionTreeRegressor(**options).fit(X, y, w)
    theirs = Reference(**options, random_state=0).fit(X, y, w)
    assert ours.predict(X) == approx(theirs.predict(X))
    assert ours.feature_importances_ == approx(theirs.feature_importances_)


@pytest.mark.parametrize("seed", range(30))
def test_the_best_subsets_are_found_among_many_categories(seed):
    rng = np.random.default_rng(seed)
    n_groups, n_rows = rng.integers(3, 60), rng.integers(60, 200)
    group = rng.integers(0, n_groups, n_rows)
    # Groups with two humps each, which their medians put in a misleading order.
    y = rng.normal(0, 3, (n_groups, 2))[group, rng.integers(0, 2, n_rows)] + rng.random(n_rows)
    y, w = y.round(seed % 3), rng.uniform(0.1, 3, n_rows) ** (seed % 2)
    by_group = (abs(y - y[:, None]) * w) @ np.eye(n_groups)[group]
    least = np.minimum(by_group, by_group[:, None]).sum(axis=2).min()
    model = medians(max_depth=1, categorical_features=[0]).fit(group[:, None], y, w)
    assert w @ abs(model.predict(group[:, None]) - y) == approx(least)


@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_and_the_order_of_rows_change_nothing(seed):
    X, y, _, categorical = naive.random_table(seed, 150, 0)
    rng = np.random.default_rng(seed)
    w = rng.integers(1, 4, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), w))
    one = medians(categorical_features=categorical).fit(X, y, w)
    other = medians(categorical_features=categorical).fit(X[rows], y[rows])
    naive.same_tree(one, other, ignore=["n_rows"])


def test_where_no_cut_gains_the_most_even_one_is_taken():
    x = np.arange(1000.0)
    model = medians().fit(x[:, None], x % 10 == 5)
    assert model.tree_.threshold[0] == 499.5 and model.get_depth() < 20
    assert model.predict(x[:, None]).tolist() == (x % 10 == 5).tolist()


def test_limits_on_leaves_and_directions_hold():
    X, y, w, categorical = naive.random_table(3, 450, 0, gaps=False)
    signs = [1, 0, 0, -1, 0, 0]
    model = medians(min_samples_leaf=9, monotonic_cst=signs, categorical_features=categorical)
    assert model.fit(X, y, w).get_n_leaves() > 5
    assert model.tree_.n_rows.min() >= 9
    moved = X + 0.7 * np.array(signs)
    assert np.all(model.predict(moved) >= model.predict(X))


def test_a_saved_model_a_plan_and_a_refit_have_the_medians_of_their_rows(tmp_path):
    (X, y), (later, later_y) = houses(), houses(seed=1)
    whytree.save(medians(max_depth=3, plan={"split": "area"}).fit(X, y), tmp_path / "m.json")
    model = whytree.load(tmp_path / "m.json")
    for one, rows, price in ((model, X, y), (whytree.refit(model, later, later_y), later, later_y)):
        assert one.predict(rows) == approx(price.groupby(one.apply(rows)).transform("median"))
    assert whytree.export_text(model).splitlines()[0].endswith("median")
    best = whytree.edit(model, X, y).candidates(0)[0]
    halves = y.groupby(X["area"] > best.at[0]).median()
    assert [branch.rate for branch in best.branches] == approx(halves.tolist())


def test_scores_and_segments_are_of_medians():
    (X, y), (later, later_y) = houses(), houses(seed=1)
    model = medians(max_depth=2).fit(X, y)
    scores = whytree.evaluate(model, later, later_y)
    error = metrics.mean_absolute_error(later_y, model.predict(later))
    assert scores.explained == approx(1 - error / abs(later_y - y.median()).mean())
    assert scores.stability.old_scores.mae == approx(abs(model.predict(X) - y).mean())
    assert not any(flag.kind == "moved" for flag in scores.stability.flags)
    leaf = model.apply(later)
    for row in whytree.segments(model, later, later_y).iter_rows(named=True):
        own = later_y[leaf == row["node"]]
        interval = quantile_test(own).confidence_interval(0.95)
        assert row["new_median"] == own.median() and "lift" not in row
        assert (row["new_median_low"], row["new_median_high"]) == interval
    dearer = whytree.segments(model, later, later_y + 60_000 * (leaf == 3))
    assert dearer.filter(dearer["flags"].str.contains("moved up"))["node"].to_list() == [3]


def test_the_default_fit_remarks_when_a_few_rows_carry_a_mean():
    X, y = houses()
    assert not any(
        "median" in note for note in whytree.fit(X.assign(price=y), no_scores=True).notes
    )
    y[X["area"].nlargest(60).index[::20]] *= 10
    result = whytree.fit(X.assign(price=y), no_scores=True)
    [note] = [note for note in result.notes if "median" in note]
    leaf = result.model.apply(X)
    assert f"the median is {y[leaf == leaf[y.argmax()]].median():,.0f}" in note
    assert "absolute_error" in note


def test_it_also_remarks_when_a_few_rows_make_most_of_the_error():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(3000), "y": rng.normal(size=3000)})
    table.loc[:1, "y"] = 60.0
    share = 2 * 60**2 / (table["y"] ** 2).sum()
    notes = whytree.fit(table, no_scores=True).notes
    assert any(f"{share:.0%} of the squared error comes from just 2 rows" in one for one in notes)
    assert "just 2" not in str(whytree.fit(table, criterion="absolute_error", no_scores=True))


def test_a_dask_frame_is_scored_and_refitted_as_one_in_memory():
    dask = pytest.importorskip("dask.dataframe")
    model, (X, y) = medians(max_depth=2).fit(*houses()), houses(seed=1)
    parts = dask.from_pandas(X, npartitions=3), dask.from_pandas(y, npartitions=3)
    assert str(whytree.evaluate(model, *parts)) == str(whytree.evaluate(model, X, y))
    assert whytree.refit(model, *parts).predict(X) == approx(whytree.refit(model, X, y).predict(X))
    with pytest.raises(whytree.WhytreeError, match="no sums give a median"):
        model.fit(*parts)


def test_a_cluster_refuses_medians_and_says_why():
    X, y = houses()
    with pytest.raises(whytree.WhytreeError, match="no sums give a median"):
        whytree.fit(X.assign(price=y), criterion="absolute_error", cluster="local")
