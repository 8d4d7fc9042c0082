"""`splitter="random"`: fair draws, the best of them, and one tree for one seed."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import chisquare

import whytree
from whytree import DecisionTreeClassifier, DecisionTreeRegressor, WhytreeError

CRITERIA = ["gini", "entropy", "gain_ratio", "chi_square", "squared_error", "poisson"]
CRITERIA += ["absolute_error"]


def random_tree(criterion="gini", **options):
    kind = DecisionTreeRegressor if CRITERIA.index(criterion) >= 4 else DecisionTreeClassifier
    return kind(criterion=criterion, splitter="random", **options)


def table(n_rows=400, n_classes=2):
    """Columns that are held in every way. With no classes, the target is a positive number."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=n_rows), "b": random.exponential(size=n_rows)})
    X["few"], X["kind"] = random.integers(0, 5, n_rows), random.choice(list("pqrst"), n_rows)
    y = np.exp((X.a + X.few / 3 + (X.kind < "r") + random.normal(size=n_rows)) / 3).to_numpy()
    y = y if not n_classes else pd.qcut(y**2, 3, labels=False).clip(max=n_classes - 1)
    return X.mask(random.random(X.shape) < [0, 0.1, 0.1, 0.1]), y, random.uniform(0.5, 2, n_rows)


def rules(model):
    tree = model.model_.tree
    return [one.tolist() for one in (tree.feature, tree.cuts, tree.code_branch, tree.missing)]


@pytest.mark.parametrize("criterion", ["gini", "absolute_error"])
@pytest.mark.parametrize("n_near_zero", [0, 60], ids=["histogram", "presorted"])
def test_a_threshold_is_uniform_over_the_range_and_not_over_the_rows(n_near_zero, criterion):
    x = np.append(np.linspace(0, 1e-6, n_near_zero + 1), [1, 3, 10])
    stumps = (random_tree(criterion, max_depth=1, random_state=seed) for seed in range(300))
    cuts = [one.fit(x[:, None], np.arange(len(x)) % 2).tree_.threshold[0] for one in stumps]
    assert chisquare(np.histogram(cuts, [0, 1, 3, 10])[0], [30, 60, 210]).pvalue > 0.001


@pytest.mark.parametrize("criterion", ["gini", "absolute_error"])
def test_every_division_of_categories_is_as_likely(criterion):
    X, y = np.array([["a"], ["b"], ["c"], [None]] * 2, object), [0, 1, 0, 1, 1, 1, 0, 0]
    stumps = (
        random_tree(criterion, max_depth=1, random_state=seed).fit(X, y) for seed in range(210)
    )
    drawn = Counter(tuple(one.apply(X[:4])) for one in stumps)
    assert len(drawn) == 2**3 - 1
    assert chisquare(list(drawn.values())).pvalue > 0.01


def test_columns_draw_apart_and_the_best_draw_wins():
    # Of k uniform draws, the nearest to the middle is on average 1 / (2k + 2) from it.
    x = np.linspace(0, 1, 500)
    stumps = (random_tree(max_depth=1, random_state=seed) for seed in range(150))
    cuts = np.array([one.fit(np.c_[x, x, x, x], x > 0.5).tree_.threshold[0] for one in stumps])
    assert abs(cuts - 0.5).mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [(one, n) for one in CRITERIA[:4] for n in (2, 3)] + [(one, 0) for one in CRITERIA[4:]],
)
def test_steps_repeats_every_draw_with_the_gains_that_the_rows_give(criterion, n_classes):
    X, y, weights = table(n_classes=n_classes)
    model = random_tree(criterion, max_depth=3, random_state=np.random.RandomState(3))
    worked = whytree.steps(model.fit(X, y, weights), X, y, weights, max_nodes=15)
    splits = [node for node in worked.nodes if node.branches]
    assert len(splits) >= 3
    for node in splits:
        assert node.candidates[0].chosen
        assert not node.reason
        for one in node.candidates if criterion != "chi_square" else ():
            assert one.gain == pytest.approx(node.total.impurity - one.weighted_impurity, abs=1e-9)
    assert "this one was drawn" in worked.to_text()
    assert "is the best" not in worked.to_text()


@pytest.mark.parametrize("options", [{}, {"max_features": 2}, {"max_leaf_nodes": 40}], ids=str)
@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("gini", 3), ("squared_error", 0), ("absolute_error", 0)]
)
def test_only_the_seed_changes_the_tree(criterion, n_classes, options):
    X, y, weights = table(30_000, n_classes)
    order = np.random.default_rng(1).permutation(len(y))
    model = random_tree(criterion, random_state=5, n_jobs=1, min_samples_leaf=3, **options)
    expected = rules(model.fit(X, y, weights))
    assert rules(model.set_params(n_jobs=3).fit(X, y, weights)) == expected
    assert rules(model.fit(X.iloc[order], y[order], weights[order])) == expected
    assert rules(model.set_params(random_state=6).fit(X, y, weights)) != expected


@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [("gini", 2), ("entropy", 3), ("squared_error", 0), ("absolute_error", 0)],
)
def test_sparse_rows_give_the_dense_tree_and_weights_that_of_repeated_rows(criterion, n_classes):
    X, y, _ = table(n_classes=n_classes)
    X, counts = X[["a", "b", "few"]].fillna(0).to_numpy(), np.arange(len(y)) % 3 + 1
    X = np.where(abs(X) < 0.4, 0, X)
    expected = rules(random_tree(criterion).fit(X, y, counts))
    assert rules(random_tree(criterion).fit(csr_array(X), y, counts)) == expected
    assert rules(random_tree(criterion).fit(X.repeat(counts, 0), y.repeat(counts))) == expected


@pytest.mark.parametrize("n_ordinary", [0, 1, 80])
def test_it_can_tell_any_two_values_apart(n_ordinary):
    odd = [-np.inf, -1.7e308, 5e-324, 1e-323, np.nextafter(1, 2), 1.7e308, np.inf, np.nan]
    for x in (odd, [-np.inf, np.inf], [np.inf, np.nan], [-np.inf]):
        X = np.append(x, np.arange(n_ordinary))[:, None]
        y = np.arange(len(X))
        np.testing.assert_array_equal(random_tree("squared_error").fit(X, y).predict(X), y)


def test_limits_on_size_hold():
    X, y, weights = table()
    tree = random_tree(min_samples_leaf=9, min_weight_fraction_leaf=0.03).fit(X, y, weights).tree_
    assert tree.n_leaves > 8
    assert tree.n_node_samples.min() >= 9
    assert tree.weighted_n_node_samples.min() >= 0.03 * weights.sum()


@pytest.mark.parametrize("column", ["a", "few"])
@pytest.mark.parametrize("flipped", [False, True])
def test_a_direction_bars_the_draws_that_go_against_it(column, flipped):
    X, y, _ = table(2000)
    X, y = X[[column]].fillna(2), y ^ flipped
    sign = -1 if flipped else 1
    model = random_tree(monotonic_cst=[sign], max_depth=4).fit(X, y)
    rates = model.predict_proba(X.sort_values(column))[:, 1]
    assert model.get_n_leaves() > 1
    assert np.all(sign * np.diff(rates) >= 0)
    y = (X[column] > 1) ^ flipped
    against = whytree.steps(model.set_params(monotonic_cst=[-sign]).fit(X, y), X, y)
    assert "none of the splits drawn here" in against.nodes[0].reason


def test_a_plan_and_the_editor_still_find_a_columns_best_cut():
    X, y, _ = table()
    best = DecisionTreeClassifier(max_depth=1).fit(X[["a"]], y).tree_.threshold[0]
    planned = random_tree(plan={"split": "a"}, max_depth=3).fit(X, y)
    assert (planned.tree_.threshold[0], planned.get_depth()) == (best, 3)
    edited = whytree.edit(random_tree(max_depth=1).fit(X, y), X, y).split(0, "a")
    assert edited.model.tree_.threshold[0] == best


def test_a_cluster_refuses_it_with_the_reason():
    from_array = pytest.importorskip("dask.array").from_array
    with pytest.raises(WhytreeError, match="a cluster keeps only their bins"):
        random_tree().fit(from_array(np.eye(4)), from_array(np.arange(4) % 2))
