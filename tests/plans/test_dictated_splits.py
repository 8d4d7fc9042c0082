import dask.dataframe as dd
import numpy as np
import pytest
from loans import KINDS, estimates, loans
from scipy import stats
from sklearn.base import clone

import whytree
from whytree import (
    AutoTreeClassifier,
    AutoTreeRegressor,
    CHAIDClassifier,
    CHAIDRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    WhytreeError,
)

PLAN = {
    "split": "Records",
    "groups": [["no"], ["yes"]],
    "branches": [{"split": "Years", "at": [2, 10]}, {"leaf": "Refer"}],
}
LEAF = {"leaf": True}


def stump(n_branches=2, **step):
    return step | {"branches": [LEAF] * n_branches}


@pytest.mark.parametrize("kind", KINDS)
def test_the_top_is_dictated_and_the_rest_shares_one_limit(kind, tmp_path):
    X, y = loans(kind)
    whytree.save(kind(plan=PLAN, max_leaf_nodes=7).fit(X, y), tmp_path / "model.json")
    model = whytree.load(tmp_path / "model.json")
    tree, no = model.model_.tree, X["Records"] == "no"
    sizes = np.bincount(np.digitize(X["Years"][no], [2, 10], right=True))
    assert tree.n_rows[1:6].tolist() == [no.sum(), (~no).sum(), *sizes]
    assert tree.is_dictated.nonzero()[0].tolist() == [0, 1]
    assert 4 < tree.n_leaves <= 7
    assert set(model.apply(X[~no])) == {2} and model.model_.node_names == {2: "Refer"}
    assert estimates(clone(model).fit(X, y), X) == pytest.approx(estimates(model, X))


@pytest.mark.parametrize(
    "options", [{}, {"costs": {"bad": 4}}, {"class_weight": {"bad": 2, "good": 1}}]
)
def test_an_open_branch_is_the_tree_of_its_own_rows(options):
    X, y = loans()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    options = options | {"min_samples_leaf": 12}
    whole = DecisionTreeClassifier(plan={"split": "Phone"}, max_depth=4, **options)
    whole.fit(X, y, weights)
    assert whole.model_.tree.weight[0] == pytest.approx(weights.sum())
    for own in (X["Phone"], ~X["Phone"]):
        part = DecisionTreeClassifier(max_depth=3, **options).fit(X[own], y[own], weights[own])
        assert whole.predict_proba(X[own]) == pytest.approx(part.predict_proba(X[own]))
        assert list(whole.predict(X[own])) == list(part.predict(X[own]))


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, CHAIDClassifier, whytree.ID3Classifier])
@pytest.mark.parametrize("column", ["Income", "Home", "Grade"])
def test_a_column_alone_is_split_as_if_it_were_the_only_one(kind, column):
    X, y = loans(kind)
    planned = kind(plan={"split": column}, max_depth=1).fit(X, y)
    assert list(planned.apply(X)) == list(kind(max_depth=1).fit(X[[column]], y).apply(X[[column]]))


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_that_says_nothing_is_split_all_the_same(kind):
    X, y = loans(kind)
    for column in ("Phone", "Day"):
        assert kind(plan={"split": column}, max_depth=1).fit(X, y).tree_.feature[0] == list(
            X
        ).index(column)


def test_pruning_and_limits_never_remove_what_was_dictated():
    X, y = loans()
    assert DecisionTreeClassifier(plan=PLAN, ccp_alpha=1.0).fit(X, y).get_n_leaves() == 4
    path = DecisionTreeClassifier(plan=PLAN).cost_complexity_pruning_path(X, y)
    assert np.isfinite(path.ccp_alphas).all()
    for kind in (DecisionTreeClassifier, AutoTreeClassifier, CHAIDClassifier):
        model = kind(plan=PLAN, max_leaf_nodes=2, max_depth=1, min_samples_leaf=0.3).fit(X, y)
        assert model.get_n_leaves() == 4
        assert sum("in spite of" in note for note in model.notes_) == 3


@pytest.mark.parametrize(
    ("step", "branch_of"),
    [
        (stump(split="Income", at=40, missing=1), lambda X: ~(X.Income <= 40)),
        # Rows with no income are the riskiest, as are those with a low one.
        (stump(split="Income", at=40), lambda X: X.Income > 40),
        (
            stump(3, split="Income", at=[40], missing=2),
            lambda X: (X.Income > 40) + 2 * X.Income.isna(),
        ),
        (stump(split="Income", at=[]), lambda X: X.Income.isna()),
        (stump(split="Day", at="2024-02-01"), lambda X: X.Day > "2024-02-01"),
        (stump(split="grade", at=["B"]), lambda X: X.Grade > "B"),
        (stump(split="Home", groups=[["rent"]], missing=1), lambda X: X.Home != "rent"),
        (stump(split="Home", groups=["007", "own"], other=0, missing=0), lambda X: X.Home == "own"),
        (stump(split="Phone", groups=[[True], [False]]), lambda X: ~X.Phone),
    ],
)
def test_each_way_to_write_a_split(step, branch_of):
    X, y = loans()
    assert list(DecisionTreeClassifier(plan=step).fit(X, y).apply(X)) == list(1 + branch_of(X))


def test_categories_that_the_groups_leave_out_get_a_note():
    X, y = loans()
    plan = stump(split="Home", groups=[["own", "parents"], ["rent"]])
    model = DecisionTreeClassifier(plan=plan).fit(X, y)
    assert set(model.apply(X[X.Home == "007"])) == {1} and 'leave out "007"' in model.notes_[0]


def test_then_is_for_every_branch_that_has_no_entry():
    X, y = loans()
    plan = {"split": "Grade", "at": ["A", "B"], "branches": [LEAF], "then": stump(split="Phone")}
    tree = DecisionTreeClassifier(plan=plan).fit(X, y).model_.tree
    assert tree.feature.tolist() == [4, -2, 6, 6, -2, -2, -2, -2]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"split": "Yeers"}, r'no column "Yeers"\. Did you mean "Years"'),
        ({"split": "Home", "groups": [["owm"], ["rent"]]}, 'no category "owm". Did you mean "own"'),
        ({"split": "Home", "groups": [["own"], ["own"]]}, "listed twice"),
        ({"split": "Income", "at": [500]}, r'branch 1 of "Income" \(above 500\) is empty'),
        ({"split": "Records", "groups": [["no"], ["yes"]]}, r'branch 0 of "Records" \("no"\)'),
        ({"split": "Records"}, 'no split of "Records"'),
        ({"split": "Years", "at": [9, 3]}, "must ascend"),
        ({"split": "Years", "at": ["soon"]}, '"soon" is not a cut'),
        ({"split": "Years", "groups": [[1], [2]]}, "give its cuts"),
        ({"split": "Years", "at": 3, "missing": 7}, "missing is 7"),
        ({"split": "Years", "at": 3, "missing": 2}, r"\(missing\) is empty"),
        (stump(3, split="Years", at=3), "has 2 branches, but branches lists 3"),
    ],
)
def test_a_fault_is_placed(step, words):
    with pytest.raises(WhytreeError, match=r"At plan\.branches\[1\] \(Records = yes\): .*" + words):
        DecisionTreeClassifier(plan={"split": "Records", "branches": [None, step]}).fit(*loans())


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, AutoTreeRegressor])
@pytest.mark.parametrize("first", [{"split": "Phone"}, {"split": "Years", "at": [5, 12, 20]}])
@pytest.mark.parametrize("sign", [1, -1])
def test_directions_hold_across_dictated_splits(kind, first, sign):
    X, y = loans(kind)
    model = kind(plan=first, monotonic_cst={"Years": sign}, min_samples_leaf=10).fit(X, y)
    swept = np.array([model.predict(X.assign(Years=years)) for years in range(30)])
    assert (sign * np.diff(swept, axis=0)).min() >= 0
    assert model.model_.tree.is_dictated[0]
    assert any("go against" in note for note in model.notes_) == ("at" in first and sign == 1)


def test_auto_shrinks_dictated_splits_too():
    X, y = loans(AutoTreeRegressor)
    model = AutoTreeRegressor(plan=stump(split="Records"), shrinkage=300).fit(X, y)
    step = y.groupby(X["Records"]).transform("mean") - y.mean()
    assert model.predict(X) == pytest.approx(y.mean() + step / (1 + 300 / len(y)))


def test_chaid_tests_a_dictated_split_as_it_stands():
    X, y = loans()
    plan, band = {"split": "Years", "at": [2, 10]}, np.digitize(X["Years"], [2, 10], right=True)
    found = stats.chi2_contingency(stats.contingency.crosstab(band, y.to_numpy(str)).count)
    test = CHAIDClassifier(plan=plan).fit(X, y).model_.tree.test[0]
    assert test == pytest.approx([found.statistic, 2, np.log(found.pvalue)])
    X, y = loans(CHAIDRegressor)
    found = stats.f_oneway(*(y[band == at] for at in range(3)))
    test = CHAIDRegressor(plan=plan).fit(X, y).model_.tree.test[0]
    assert test == pytest.approx([found.statistic, 2, np.log(found.pvalue)])


def test_folds_replay_the_plan_and_pass_over_what_they_cannot_fill():
    X, y = loans()
    X.loc[0, "Years"] = 99
    result = whytree.fit(
        X.assign(Status=y), plan=stump(3, split="Years", at=[10, 50]), algorithm="cart"
    )
    # Without the plan, CART fits its rows exactly and does far better than one column can.
    assert 0.55 < result.scores.unseen.auc < result.scores.training.auc + 0.02 < 0.75
    assert "by eye" in str(result) and result.model.get_n_leaves() == 3


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_cluster(kind):
    X, y = loans(kind)
    plan = {"split": "Income", "at": [33.3], "branches": [{"split": "Home"}, PLAN]}
    lazy = dd.from_pandas(X.assign(y=y), npartitions=2)
    model = kind(plan=plan, max_depth=4).fit(lazy.drop(columns="y"), lazy["y"])
    local = kind(plan=plan, max_depth=4).fit(X, y)
    assert list(model.model_.node_names.values()) == ["Refer"]
    if "Auto" not in kind.__name__:
        assert estimates(model, X) == pytest.approx(estimates(local, X))
    assert model.model_.tree.n_rows[:3].tolist() == local.model_.tree.n_rows[:3].tolist()


def test_a_clusters_bins_do_not_blur_a_dictated_cut():
    X = np.random.default_rng(0).random((2000, 1))
    lazy = dd.from_array(np.hstack([X, X]), columns=["x", "y"], chunksize=700)
    model = DecisionTreeRegressor(
        plan={"split": "x", "at": [0.123, 0.124, 0.999]}, max_bins=8, max_depth=2
    )
    tree = model.fit(lazy[["x"]], lazy["y"]).model_.tree
    assert list(tree.n_rows[1:5]) == list(np.bincount(np.digitize(X[:, 0], [0.123, 0.124, 0.999])))
    assert list(np.bincount(model.apply(X))[tree.is_leaf]) == list(tree.n_rows[tree.is_leaf])


@pytest.mark.parametrize("groups", [[["own"]], [["own"], ["rent"]]])
def test_auto_names_no_rare_category_that_a_plan_leaves_out(groups):
    X, y = loans(AutoTreeClassifier)
    X.loc[3, "Home"] = "Ann Lee's"
    plan = {"split": "Home", "groups": groups, "then": LEAF}
    model = AutoTreeClassifier(plan=plan).fit(X, y)
    edited = whytree.edit(model, X, y).split(0, "Home", groups=groups).model
    for one in (model, edited):
        assert "Ann Lee" not in whytree.export_html(one, X, y) + whytree.export_plan(one)
        assert one.tree_.n_node_samples[1:].tolist() == np.bincount(one.apply(X))[1:].tolist()
    noise = np.random.default_rng(0).random(len(X))
    by_column = AutoTreeRegressor(plan={"split": "Home", "then": LEAF}).fit(X, noise)
    assert "Ann Lee" not in whytree.export_plan(by_column)
    assert "Ann Lee" in whytree.export_plan(DecisionTreeClassifier(plan=plan).fit(X, y))


def test_auto_rounds_the_cut_of_a_dictated_column_that_tells_nothing():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1000, (600, 2))
    plan = {"split": "x0", "at": [500], "then": {"split": "x1", "then": {"leaf": True}}}
    model = whytree.AutoTreeRegressor(plan=plan).fit(X, rng.normal(X[:, 0] > 500))
    cuts = model.model_.tree.cuts
    assert len(cuts) == 3 and np.all(cuts % 5 == 0)


def test_autos_plan_gives_the_same_estimates_unless_told_another_shrinkage(tmp_path):
    X, y = loans(whytree.AutoTreeRegressor)
    model = whytree.AutoTreeRegressor(plan={"split": "Records"}, shrinkage=7).fit(X, y)
    (path := tmp_path / "plan.yaml").write_text(whytree.export_plan(model))
    same, other = (whytree.AutoTreeRegressor(plan=path, shrinkage=one) for one in (None, 70))
    assert same.fit(X, y).predict(X) == pytest.approx(model.predict(X))
    assert other.fit(X, y).predict(X).std() < model.predict(X).std()
    for plan in ({"shrinkage": -1}, {"split": "Records", "then": {"shrinkage": 1}}):
        with pytest.raises(WhytreeError, match=r"At plan.*shrinkage"):
            whytree.AutoTreeRegressor(plan=plan).fit(X, y)
