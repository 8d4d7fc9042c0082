"""What the grower does for `max_leaf_nodes` and `max_features` while it goes depth first."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from whytree import DecisionTreeClassifier, DecisionTreeRegressor
from whytree.prune import best_first


def rules(tree):
    return [one.tolist() for one in (tree.feature, tree.cuts, tree.n_rows)]


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("n_rows", [300, 40_000])
@pytest.mark.parametrize("options", [{}, {"max_features": 2}], ids=str)
def test_a_limit_on_leaves_gives_the_best_part_of_the_whole_tree(kind, n_rows, options):
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 4, (n_rows, 4)), rng.random((n_rows, 2))]
    y = (X[:, 0] + X[:, 1] + (rng.random(n_rows) < 0.1)) % 2 + (X[:, 4] > 0.9)
    whole = kind(**options, n_jobs=1).fit(X, y).model_.tree
    for leaves in (2, 5, 17, 60):
        limited = kind(**options, max_leaf_nodes=leaves, n_jobs=3).fit(X, y).model_.tree
        assert rules(limited) == rules(best_first(whole, leaves))


def test_splits_that_gain_nothing_are_taken_in_order():
    X = np.indices([2] * 6).reshape(6, -1).T
    y = X.sum(axis=1) % 2
    whole = DecisionTreeClassifier().fit(X, y).model_.tree
    for leaves in (3, 9, 40):
        limited = DecisionTreeClassifier(max_leaf_nodes=leaves).fit(X, y).model_.tree
        assert rules(limited) == rules(best_first(whole, leaves))


def test_each_node_draws_its_columns_evenly_and_on_its_own():
    # The columns are equal, so the earlier of the two drawn wins: 3, 2 and 1 of the 6 pairs.
    X, y = np.arange(64.0)[:, None].repeat(4, axis=1), np.arange(64.0)
    trees = (DecisionTreeRegressor(max_features=2, random_state=seed) for seed in range(40))
    won = np.array([tree.fit(X, y).tree_.feature[1:63] for tree in trees]).reshape(-1, 2)
    siblings, chance = Counter(map(tuple, won.tolist())), np.array([3, 2, 1]) / 6
    found = [siblings[one, other] for one in range(3) for other in range(3)]
    assert chisquare(found, len(won) * np.outer(chance, chance).ravel()).pvalue > 0.01
