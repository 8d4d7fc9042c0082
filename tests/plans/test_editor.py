import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from loans import KINDS, estimates, loans
from sklearn.base import clone

import whytree
from whytree import AutoTreeRegressor, DecisionTreeClassifier, DecisionTreeRegressor, WhytreeError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_candidates_are_scikit_learns_stumps_in_order():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 50, (600, 4)).astype(float)
    y, weights = X @ [1, 3, 0, 2] + rng.normal(0, 20, 600), rng.uniform(0.5, 2, 600)
    editor = whytree.edit(DecisionTreeRegressor(max_depth=2).fit(X, y, weights), X, y, weights)
    own = editor.model.decision_path(X)[:, 1].toarray().ravel() > 0
    rivals = editor.candidates(1)
    assert [one.score for one in rivals] == sorted((one.score for one in rivals), reverse=True)
    assert len(rivals) == 4 and len(editor.candidates(1, most=2)) == 2
    for rival in rivals:
        column = X[own][:, [int(rival.column[1:])]]
        tree = (
            sklearn.tree.DecisionTreeRegressor(max_depth=1).fit(column, y[own], weights[own]).tree_
        )
        gain = tree.impurity[0] - np.average(
            tree.impurity[1:], weights=tree.weighted_n_node_samples[1:]
        )
        assert (rival.score, *rival.at) == pytest.approx((gain, tree.threshold[0]))
        assert [one.rate for one in rival.branches] == pytest.approx(tree.value[1:].ravel())
        assert [one.rows for one in rival.branches] == list(tree.n_node_samples[1:])


def test_rates_are_the_observed_ones_whatever_the_costs():
    X, y = loans()
    editor = whytree.edit(DecisionTreeClassifier(max_depth=1, costs={"bad": 5}).fit(X, y), X, y)
    [rival] = [one for one in editor.candidates(0) if one.column == "Records"]
    rates = (y == "bad").groupby(X["Records"]).mean()
    assert [one.rate for one in rival.branches] == pytest.approx([rates[a] for [a] in rival.groups])
    assert f"{rates['yes']:.0%}" in editor.candidates(0)._repr_html_()


@pytest.mark.parametrize("kind", KINDS)
def test_any_run_of_actions_keeps_the_figures_true_and_can_be_undone(kind, tmp_path):
    X, y = loans(kind, 400)
    rng = np.random.default_rng(1)
    whytree.save(kind(max_leaf_nodes=8).fit(X, y), tmp_path / "model.json")
    editor = whytree.edit(whytree.load(tmp_path / "model.json"), X, y)
    shown = []
    for action in ["split", "grow", "name", "split", "prune", "split"] * 3:
        node = int(rng.integers(editor.model_.tree.node_count))
        if action == "split" and not (rivals := editor.candidates(node)):
            continue
        shown.append(repr(editor))
        if action == "split":
            rival = rivals[rng.integers(len(rivals))]
            tree = editor.split(node, rival.column).model_.tree
            assert list(tree.n_rows[tree.children(node)]) == [one.rows for one in rival.branches]
        else:
            getattr(editor, action)(node, *[f"N{node}"] * (action == "name"))
        whytree.save(editor, tmp_path / "edited.json")
        model = whytree.load(tmp_path / "edited.json")
        target = (y == "good") if hasattr(model, "classes_") else y
        means = target.groupby(model.apply(X)).mean()
        assert model.model_.observed[means.index, -1] == pytest.approx(means.to_numpy())
    again = clone(model).fit(X, y)
    assert again.plan == editor.plan and estimates(again, X) == pytest.approx(estimates(model, X))
    assert list(again.predict_segment(X)) == list(model.predict_segment(X))
    assert whytree.steps(model, X, y).nodes
    assert [repr(editor.undo()) for _ in shown] == shown[::-1]
    with pytest.raises(WhytreeError, match="nothing to undo"):
        editor.undo()


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_leaf_nodes=9, costs={"bad": 3}),
        DecisionTreeClassifier(ccp_alpha=0.004, class_weight="balanced"),
        whytree.CHAIDClassifier(),
    ],
)
def test_what_was_pruned_grows_back(model):
    X, y = loans()
    editor = whytree.edit(model.fit(X, y), X, y)
    for node in (0, 1):
        assert editor.prune(node).model.get_n_leaves() < model.get_n_leaves()
        assert whytree.export_text(editor.grow(node)) == whytree.export_text(model)


def test_growing_keeps_dictated_splits_and_names_and_directions():
    X, y = loans(AutoTreeRegressor)
    model = AutoTreeRegressor(max_leaf_nodes=8, monotonic_cst={"Years": -1}).fit(X, y)
    editor = whytree.edit(model, X, y).split(0, "Years", at=[3, 20]).name(3, "Settled")
    for search in (False, True):
        grown = editor.grow(0, search=search).model
        assert grown.get_n_leaves() == 8 and editor.plan["at"] == [3, 20]
        assert set(grown.apply(X[X["Years"] > 20])) == {3}
        swept = np.array([grown.predict(X.assign(Years=years)) for years in range(30)])
        assert np.diff(swept, axis=0).max() <= 0
    assert "Nothing was grown" in repr(editor.grow(3))
    assert editor.grow(3, max_leaf_nodes=10).model.get_n_leaves() == 10
    assert set(editor.model.predict_segment(X[X["Years"] > 20])) == {"Settled"}
    assert "Settled" in editor._repr_mimebundle_()["image/svg+xml"]


def test_other_rows_give_other_figures():
    X, y = loans()
    model = whytree.CHAIDClassifier(max_depth=1).fit(X, y)
    tree = whytree.edit(model, X[:300], y[:300]).model_.tree
    assert list(tree.n_rows[1:]) == list(np.bincount(model.apply(X[:300]))[1:])
    assert tree.test[0, 0] < model.model_.tree.test[0, 0] / 2


def test_a_mistake_is_placed_and_changes_nothing():
    X, y = loans()
    model = DecisionTreeClassifier(max_depth=2).fit(X, y)
    editor = whytree.edit(model, X, y)
    for action, words in [
        (lambda: editor.split(9, "Years"), "no node 9"),
        (lambda: editor.split(1, "Yeers"), 'At node 1: .* Did you mean "Years"'),
        (lambda: editor.split(1, "Years", at=99), "At node 1: branch 1 .* is empty"),
        (lambda: editor.name(1, "a\nb"), "one line"),
        (lambda: editor.grow(1, costs={"bad": 2}), "whole tree"),
        (lambda: editor.grow(1, depth=2), "no option depth"),
        (lambda: whytree.edit(model, X, None), "the target y is None"),
        (lambda: whytree.edit(model, X[:2], y[:2]), "No row reaches node"),
        (lambda: whytree.edit(whytree.C45Classifier().fit(X, y), X, y), "cannot be edited"),
    ]:
        with pytest.raises(WhytreeError, match=words):
            action()
    assert whytree.export_text(editor) == whytree.export_text(model)


def test_an_auto_tree_keeps_whole_cuts_for_whole_numbers():
    X, y = loans(AutoTreeRegressor)
    X = X[["Years", "Income"]]
    editor = whytree.edit(AutoTreeRegressor(max_leaf_nodes=6).fit(X, y), X, y)
    cuts = [cut for rival in editor.candidates(0) for cut in rival.at]
    cuts += editor.prune(0).grow(0).model_.tree.cuts.tolist()
    noise = AutoTreeRegressor(plan={"split": "Years"}).fit(X, np.random.default_rng(0).random(900))
    cuts += noise.model_.tree.cuts.tolist()
    assert len(cuts) > 5 and cuts == np.floor(cuts).tolist()


def towns(n_rows=1500):
    """Many towns have few rows, and those are the ones that a greedy split would love."""
    rng = np.random.default_rng(0)
    town, x = rng.zipf(1.3, n_rows) % 150, rng.normal(size=n_rows)
    y = 3 * (x > 0) + 2 * rng.normal(size=150)[town] + rng.normal(size=n_rows)
    return pd.DataFrame({"town": [f"t{one}" for one in town], "x": x}), y


def test_autos_candidates_name_no_rare_category_and_split_as_they_say():
    X, y = towns()
    editor = whytree.edit(AutoTreeRegressor(plan={"leaf": True}).fit(X, y), X, y)
    editor.split(0, "x", at=[0])
    [rival] = [one for one in editor.candidates(1) if one.column == "town"]
    sizes = X["town"][X["x"] <= 0].value_counts()
    assert {town for group in rival.groups for town in group} == set(sizes.index[sizes >= 5])
    leaf = editor.split(1, "town").model.apply(X)
    assert [one.rows for one in rival.branches] == [np.sum(leaf == 3), np.sum(leaf == 4)]
    assert [one.rate for one in rival.branches] == pytest.approx(
        [y[leaf == at].mean() for at in (3, 4)]
    )


def test_autos_greedy_growth_names_no_category_that_is_rare_at_its_node():
    X, y = towns()
    model = whytree.edit(AutoTreeRegressor(max_leaf_nodes=2).fit(X, y), X, y)
    model = model.grow(0, max_leaf_nodes=16).model
    tree, names = model.model_.tree, model.model_.schema.columns[0].categories
    reached, by_town = model.decision_path(X).toarray() > 0, np.flatnonzero(tree.feature == 0)
    assert len(by_town) > 3 and reached.sum(axis=0).min() >= 5
    for node in by_town:
        sizes = X["town"][reached[:, node]].value_counts()
        assert min(sizes.get(names[code], 0) for code in tree.node_codes(node)[0]) >= 5
