"""scikit-learn's parameters have scikit-learn's meanings: its trees are the oracle."""

import gc
import inspect
import weakref
from operator import attrgetter, methodcaller

import numpy as np
import pytest
import sklearn.tree
from naive import same_tree
from references import require_mended_scikit_learn
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline

import whytree
from whytree import DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

LIMITS = [
    {"max_depth": 4},
    {"min_samples_split": 150},
    {"min_samples_split": 0.2},
    {"min_samples_leaf": 25},
    {"min_samples_leaf": 0.06},
    {"min_weight_fraction_leaf": 0.05},
    {"max_leaf_nodes": 14},
    {"min_impurity_decrease": 0.006},
    {"ccp_alpha": 0.006},
    {"max_leaf_nodes": 9, "max_depth": 4, "min_impurity_decrease": 0.004},
]
CRITERIA = ["gini", "entropy", "log_loss", "squared_error", "poisson"]


def pair_and_table(criterion, **options):
    # Continuous weights leave no ties, which the two libraries break differently.
    weights = np.random.default_rng(0).uniform(0.5, 2, 900)
    if criterion in ("squared_error", "poisson"):
        name, (X, y) = "DecisionTreeRegressor", make_friedman1(900, 6, random_state=0)
        y = y / 8
    else:
        name = "DecisionTreeClassifier"
        X, y = make_classification(900, 6, n_informative=4, n_classes=3, flip_y=0.2, random_state=0)
    options = {"criterion": criterion, "min_samples_leaf": 8} | options
    pair = [getattr(library, name)(**options) for library in (whytree, sklearn.tree)]
    return *pair, (X.astype(np.float32), y, weights)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_limits(criterion, limits):
    ours, theirs, table = pair_and_table(criterion, **limits)
    ours.fit(*table), theirs.fit(*table)
    X = table[0]
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    np.testing.assert_allclose(ours.tree_.value[ours.apply(X)], theirs.tree_.value[theirs.apply(X)])
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    np.testing.assert_array_equal(
        ours.decision_path(X).sum(axis=1), theirs.decision_path(X).sum(axis=1)
    )


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3, 2: 0.5}, {0: 3, 1: 1, 2: 0.5, 7: 9}])
def test_class_weight(class_weight):
    ours, theirs, (X, y, _) = pair_and_table("gini", max_depth=3, class_weight=class_weight)
    np.testing.assert_allclose(ours.fit(X, y).predict_proba(X), theirs.fit(X, y).predict_proba(X))


def test_a_class_weight_for_no_class_is_refused_while_some_class_has_none():
    for tree in pair_and_table("gini", class_weight={0: 3, 7: 9})[:2]:
        with pytest.raises(ValueError, match="class_weight"):
            tree.fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("criterion", CRITERIA)
def test_pruning_path(criterion):
    ours, theirs, table = pair_and_table(criterion)
    found, expected = (tree.cost_complexity_pruning_path(*table) for tree in (ours, theirs))
    # scikit-learn also splits a pure node whose impurity rounds to just above 0.
    real = np.append(True, expected.ccp_alphas[1:] > 1e-15)
    np.testing.assert_allclose(found.ccp_alphas, expected.ccp_alphas[real])
    np.testing.assert_allclose(found.impurities, expected.impurities[real])
    leaves = [
        ours.set_params(ccp_alpha=alpha).fit(*table).get_n_leaves()
        for alpha in found.ccp_alphas[-5:]
    ]
    assert leaves == sorted(set(leaves), reverse=True)
    assert leaves[-1] == 1


def test_max_features_draws_columns_by_the_seed_and_looks_further_when_it_must():
    X, y = make_classification(300, 9, random_state=0)
    trees = [
        DecisionTreeClassifier(max_features=1, random_state=seed).fit(X, y) for seed in range(25)
    ]
    assert len({tree.tree_.feature[0] for tree in trees}) > 5
    same_tree(trees[0], DecisionTreeClassifier(max_features=1).fit(X, y))
    X[:, 1:] = 0
    assert DecisionTreeClassifier(max_features="sqrt").fit(X, y).score(X, y) == 1


def test_max_leaf_nodes_passes_over_a_split_with_too_many_branches():
    X = [["left", colour, "x"] for colour in "abcd" for _ in range(5)]
    X += [["right", "abcd"[at % 4], mark] for at, mark in enumerate("x" * 19 + "y")]
    y = [label for label in "pqpq" for _ in range(5)] + ["r"] * 19 + ["s"]
    assert list(ID3Classifier(max_leaf_nodes=5).fit(X, y).tree_.used_features) == [0, 1]
    assert list(ID3Classifier(max_leaf_nodes=4).fit(X, y).tree_.used_features) == [0, 2]


@pytest.mark.parametrize("name", ["threshold", "children_left", "value", "feature"])
def test_writing_to_the_tree_is_refused_with_the_reason(name):
    model = whytree.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    with pytest.raises(whytree.WhytreeError, match=r"cannot be edited.*whytree\.edit"):
        getattr(model.tree_, name)[0] = 1
    with pytest.raises(whytree.WhytreeError, match=r"cannot be edited.*whytree\.edit"):
        setattr(model.tree_, name, np.zeros(3))
    copy = getattr(model.tree_, name).copy()
    copy[0] = 7
    assert np.all(copy[0] == 7)
    assert model.predict([[0], [1]]).tolist() == [0, 1]


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
@pytest.mark.parametrize("max_features", [None, "sqrt", "log2", 4, 0.4])
def test_their_parameters_make_our_estimator(criterion, max_features):
    ours, theirs, table = pair_and_table(criterion, splitter="random", max_features=max_features)
    ours = type(ours)(**theirs.get_params())
    assert ours.get_params().items() >= theirs.get_params().items()
    assert not hasattr(ours, "max_features_")
    assert ours.fit(*table).max_features_ == theirs.fit(*table).max_features_


@pytest.mark.parametrize("criterion", ["entropy", "squared_error"])
def test_the_arrays_and_methods_of_the_tree(criterion):
    require_mended_scikit_learn()
    ours, theirs, (X, y, weights) = pair_and_table(criterion, max_depth=3)
    X[np.random.default_rng(1).random(X.shape) < 0.1] = np.nan
    ours, theirs = (one.fit(X, y, weights).tree_ for one in (ours, theirs))
    for name in ("n_features", "n_outputs", "n_classes", "max_n_classes", "capacity"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    # Nodes are numbered differently, but on any one path they ascend.
    on_paths = [one.decision_path(X).sorted_indices().indices for one in (ours, theirs)]
    for by_node in (attrgetter("missing_go_to_left"), methodcaller("compute_node_depths")):
        np.testing.assert_array_equal(by_node(ours)[on_paths[0]], by_node(theirs)[on_paths[1]])
    np.testing.assert_allclose(ours.value[ours.apply(X)], theirs.value[theirs.apply(X)])
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    for normalize in (True, False):
        np.testing.assert_allclose(
            *(one.compute_feature_importances(normalize) for one in (ours, theirs))
        )


def test_the_tree_does_not_keep_its_model_alive():
    fitted = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    tree, model = fitted.tree_, weakref.ref(fitted.model_)
    del fitted
    gc.collect()
    assert model() is None
    assert tree.apply([[0], [1]]).tolist() == [1, 2]


def test_a_split_on_missing_values_alone_has_an_infinite_threshold():
    X, y = [[1], [2], [np.nan], [np.nan]], [0, 0, 1, 1]
    for tree in (one.fit(X, y).tree_ for one in pair_and_table("gini", min_samples_leaf=1)[:2]):
        assert (tree.threshold[0], tree.missing_go_to_left[0]) == (np.inf, 0)
    assert np.isnan(DecisionTreeClassifier().fit([["a"], ["b"]], [0, 1]).tree_.threshold[0])


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [0, 0, 0, 1], [0, 1, 1, 1]])
def test_a_missing_value_that_training_never_saw_goes_their_way(y, tmp_path):
    X, pair = [[0], [1], [2], [3]], pair_and_table("gini", min_samples_leaf=1)[:2]
    ours, theirs = (one.fit(X, y) for one in pair)
    whytree.save(ours, tmp_path / "tree.json")
    for one in (ours, whytree.load(tmp_path / "tree.json")):
        assert one.predict([[np.nan]]) == theirs.predict([[np.nan]])
        assert "A missing value takes the larger branch." in whytree.export_text(one)


def test_friedman_mse_is_squared_error_with_a_warning():
    with pytest.warns(FutureWarning, match="friedman_mse") as caught:
        made = DecisionTreeRegressor(criterion="friedman_mse")
    with pytest.warns(FutureWarning, match="friedman_mse"):
        changed = DecisionTreeRegressor(criterion="poisson").set_params(criterion="friedman_mse")
    assert made.criterion == changed.criterion == "squared_error"
    assert caught[0].filename == __file__


def test_check_input_is_taken_but_neither_routed_nor_heeded():
    X, tree = np.array([[0.0], [1.0]]), DecisionTreeClassifier()
    tree.fit(X, [5, 7], check_input=False)
    for method in (tree.predict, tree.predict_proba, tree.apply, tree.decision_path):
        assert not (method(X, check_input=False) != method(X)).sum()
        with pytest.raises(whytree.WhytreeError, match="feature"):
            method(np.eye(2), check_input=False)
    assert "check_input" not in str(tree.get_metadata_routing())


@pytest.mark.parametrize("export", [whytree.export_text, whytree.export_graphviz])
def test_exports_take_their_name_for_the_model(export):
    tree = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    assert export(decision_tree=tree) == export(model=tree) == export(tree)
    for given in ({}, {"model": tree, "decision_tree": tree}):
        with pytest.raises(TypeError, match="Pass the fitted tree once"):
            export(**given)


@pytest.mark.parametrize(
    "name", [one for one in whytree.__all__ if one.startswith(("export_", "plot_", "save"))]
)
def test_an_unfitted_model_raises_their_error_and_ours(name):
    function, tree = getattr(whytree, name), DecisionTreeClassifier()
    _, *others = inspect.signature(function).parameters.values()
    needed = [
        "unused" for one in others if one.default is one.empty and one.kind != one.VAR_KEYWORD
    ]
    for unfitted in (tree, make_pipeline(tree), GridSearchCV(make_pipeline(tree), {})):
        with pytest.raises(NotFittedError, match="is not fitted yet") as caught:
            function(unfitted, *needed)
        assert isinstance(caught.value, whytree.WhytreeError)


def test_several_targets_are_pointed_to_a_wrapper_that_works():
    X, y = [["a"], ["b"]], np.array([[1.0, 2.0], [3.0, 4.0]])
    with pytest.raises(whytree.WhytreeError, match=r"one target.*MultiOutputRegressor"):
        DecisionTreeRegressor().fit(X, y)
    wrapped = MultiOutputRegressor(DecisionTreeRegressor()).fit(X, y)
    np.testing.assert_array_equal(wrapped.predict(X), y)
