"""Trees go to scikit-learn and come from it with their answers, or are refused."""

import pickle
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from random_trees import COLUMNS, random_model, random_rows, with_estimates
from references import require_mended_scikit_learn
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from tables import EXAMPLES

import whytree
from whytree import WhytreeError, from_sklearn, to_sklearn
from whytree.predict import predict, predict_proba
from whytree.tree import Column

PENGUINS = pd.read_csv(EXAMPLES / "penguins.csv")
SIZES, SPECIES = PENGUINS.select_dtypes("number"), PENGUINS["species"]


def assert_same_answers(one, other, X, tolerance=1e-15):
    assert one.predict(X).tolist() == other.predict(X).tolist()
    if hasattr(one, "predict_proba"):
        np.testing.assert_allclose(one.predict_proba(X), other.predict_proba(X), atol=tolerance)


# To scikit-learn.


@pytest.mark.parametrize(
    "model",
    [
        whytree.DecisionTreeClassifier(criterion="gain_ratio", class_weight="balanced"),
        whytree.AutoTreeClassifier(),
        whytree.CHAIDClassifier(),
        whytree.AutoTreeRegressor(),
        whytree.CHAIDRegressor(),
        whytree.DecisionTreeRegressor(criterion="absolute_error", max_depth=4),
        whytree.DecisionTreeRegressor(criterion="poisson", max_depth=4),
    ],
    ids=repr,
)
def test_an_export_answers_and_ranks_columns_alike(model):
    if getattr(model, "criterion", None) == "absolute_error":
        require_mended_scikit_learn()
    y = SPECIES if hasattr(model, "predict_proba") else SIZES["body_mass_g"].fillna(4000)
    X = SIZES.drop(columns="body_mass_g").assign(male=PENGUINS["sex"] == "male")
    theirs = pickle.loads(pickle.dumps(to_sklearn(model.fit(X, y))))
    assert type(theirs).__module__.startswith("sklearn.tree")
    assert_same_answers(model, theirs, X)
    np.testing.assert_allclose(theirs.feature_importances_, model.feature_importances_, atol=1e-12)
    assert sklearn.tree.export_graphviz(theirs).count("->") == 2 * model.get_n_leaves() - 2


@pytest.mark.parametrize(("style", "n_classes"), [("cart", 2), ("chaid", 3), ("chaid", 0)])
def test_multiway_splits_booleans_and_values_on_a_threshold(style, n_classes):
    columns = [Column("a"), Column("b"), COLUMNS[4]]
    model = with_estimates(random_model(1, style, n_classes, n_splits=40, columns=columns))
    rows = random_rows(model, 0, 2000).to_pandas()
    rows[["a", "b"]] = rows[["a", "b"]].round(1)
    theirs, numbers = to_sklearn(model), rows.astype(float)
    assert theirs.predict(numbers).tolist() == predict(model, rows).tolist()
    if n_classes:
        np.testing.assert_allclose(theirs.predict_proba(numbers), predict_proba(model, rows))


def test_the_figures_of_a_chain_are_those_of_its_rows():
    X, y = np.repeat([[0.0], [1], [2]], 40, axis=0), np.repeat([0.0, 10, 30], 40) + [0, 1] * 60
    tree = to_sklearn(whytree.CHAIDRegressor().fit(X, y)).tree_
    assert tree.n_node_samples.tolist() == [120, 40, 80, 40, 40]
    assert [tree.value[2, 0, 0], tree.impurity[2]] == pytest.approx([y[40:].mean(), y[40:].var()])


def test_rates_per_unit_of_exposure():
    table = pd.read_csv(EXAMPLES / "claims" / "dev.csv").select_dtypes("number")
    model = whytree.fit(table, "claims", exposure="years").model
    X = table[model.feature_names_in_]
    assert model.get_n_leaves() > 1
    assert_same_answers(model, to_sklearn(model), X)
    found = whytree.shap_values(model, X)
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), model.predict(X))


def test_unused_text_is_left_out():
    X = PENGUINS[["sex", "flipper_length_mm"]]
    model = whytree.DecisionTreeClassifier(max_depth=1).fit(X, SPECIES)
    theirs = to_sklearn(model, X)
    assert theirs.feature_names_in_.tolist() == ["flipper_length_mm"]
    assert theirs.predict(X[theirs.feature_names_in_]).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("model", "values", "cause"),
    [
        (whytree.DecisionTreeClassifier(), ["a", "b"], "categories of"),
        (whytree.DecisionTreeClassifier(), [date(2024, 1, 1), date(2025, 1, 1)], "dates of"),
        (whytree.C45Classifier(), [1.0, 2], "every branch"),
        (whytree.ID3Classifier(), [1.0, 2], "stops"),
        (whytree.DecisionTreeClassifier(costs={1: 9}), [1.0, 2], "costs"),
        (whytree.DecisionTreeClassifier(), [1.7e9, 1.7e9 + 1], "more finely"),
    ],
)
def test_what_it_cannot_hold_is_refused(model, values, cause):
    model.fit(pd.DataFrame({"x": values * 20}), [0, 1] * 16 + [1, 1] * 4)
    with pytest.raises(WhytreeError, match=cause):
        to_sklearn(model)


def test_a_number_that_marks_a_missing_value_is_refused():
    columns = [Column("x", missing_markers=("-999",))]
    with pytest.raises(WhytreeError, match="-999"):
        to_sklearn(random_model(0, columns=columns))


def test_rows_settle_thresholds_finer_than_float32():
    X = (np.float32(1) + np.arange(40, dtype=np.float32) * np.spacing(np.float32(1)))[:, None]
    model = whytree.DecisionTreeClassifier().fit(X, np.arange(40) % 2)
    with pytest.raises(WhytreeError, match="Pass X"):
        to_sklearn(model)
    assert to_sklearn(model, X).predict(X).tolist() == [0, 1] * 20
    X = [[1.7e9], [1.7e9 + 1]]
    with pytest.raises(WhytreeError, match="1 row of X would reach another leaf"):
        to_sklearn(model.fit(X, [0, 1]), X)


def test_a_warning_tells_of_the_numbers_that_float32_moves(caplog):
    model = whytree.DecisionTreeClassifier().fit(pd.DataFrame({"x": [0.2, 0.4]}), [0, 1])
    rows = pd.DataFrame({"x": [0.1 + 0.2, 0.3 * (1 + 1 / 8e6)]})
    assert model.predict(rows).tolist() == [1, 1]
    exact = to_sklearn(model, rows)
    assert exact.predict(rows).tolist() == [1, 1]
    to_sklearn(from_sklearn(exact))
    assert not caplog.text
    assert to_sklearn(model).predict(rows).tolist() == [0, 1]
    assert 'float32, so a value of "x"' in caplog.text


# From scikit-learn.


def around_thresholds(tree, n_rows=3000):
    """Rows of numbers on and beside each threshold, its float32s and the points between those."""
    near = np.float32(tree.threshold[np.isfinite(tree.threshold)])
    low, high = (np.nextafter(near, np.float32(end)).astype(float) for end in (-np.inf, np.inf))
    points = np.concatenate([near, low, high, (low + near) / 2, (high + near) / 2, [np.nan] * 30])
    pool = np.concatenate([points, np.nextafter(points, -np.inf), np.nextafter(points, np.inf)])
    return np.random.default_rng(0).choice(pool, (n_rows, tree.n_features))


@pytest.mark.parametrize(
    "theirs",
    [
        sklearn.tree.DecisionTreeClassifier(class_weight="balanced", max_leaf_nodes=30),
        sklearn.tree.ExtraTreeClassifier(criterion="entropy", max_depth=6),
        sklearn.tree.DecisionTreeRegressor(max_depth=5),
        sklearn.tree.DecisionTreeRegressor(criterion="absolute_error", max_depth=5),
        sklearn.tree.DecisionTreeRegressor(criterion="poisson", max_depth=5),
    ],
    ids=repr,
)
def test_an_import_answers_alike_beside_every_threshold(theirs, tmp_path):
    if theirs.criterion == "absolute_error":
        require_mended_scikit_learn()
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2)), rng.integers(1, 4, 300)
    X[(y == 3) & (rng.random(300) < 0.5), 0] = np.nan
    theirs.set_params(random_state=0).fit(X, y)
    whytree.save(from_sklearn(theirs), tmp_path / "model.json")
    ours, rows = whytree.load(tmp_path / "model.json"), around_thresholds(theirs.tree_)
    assert_same_answers(ours, theirs, rows, 1e-9)
    assert_same_answers(to_sklearn(ours), theirs, rows, 1e-9)
    assert_same_answers(from_sklearn(theirs, rows), theirs, rows, 1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


def test_an_import_has_short_rules_pictures_and_sql():
    theirs = sklearn.tree.DecisionTreeClassifier(max_depth=2, random_state=0).fit(SIZES, SPECIES)
    ours = from_sklearn(theirs, SIZES)
    assert whytree.reasons(ours, SIZES)[0] == "flipper_length_mm ≤ 206.5 and bill_length_mm ≤ 43.35"
    assert ours.model_.tree.outcome[0].tolist() == [152, 68, 124]
    assert "43.35" in whytree.export_svg(ours)
    assert "43.35" in whytree.export_html(ours, SIZES, SPECIES)
    scored = duckdb.sql(whytree.export_sql(ours, table="SIZES")).df()
    assert scored["prediction"].tolist() == theirs.predict(SIZES).tolist()
    require_mended_scikit_learn()
    drawn = sklearn.tree.ExtraTreeClassifier(max_depth=2, random_state=0).fit(SIZES, SPECIES)
    worked = str(whytree.steps(from_sklearn(drawn), SIZES, SPECIES))
    assert "scikit-learn chose it" in " ".join(worked.split())


def test_a_class_that_leads_by_rounding_still_wins():
    theirs = sklearn.tree.DecisionTreeClassifier().fit([[0]] * 3, list("abb"), [0.3, 0.1, 0.2])
    assert from_sklearn(theirs).predict([[0]]) == theirs.predict([[0]]) == "b"


@pytest.mark.skipif(
    "categorical_features" not in sklearn.tree.DecisionTreeClassifier().get_params(),
    reason="needs scikit-learn 1.10",
)
def test_splits_on_categories_are_not_imported_as_thresholds():
    codes = np.arange(30)[:, None] % 3
    theirs = sklearn.tree.DecisionTreeClassifier(categorical_features=[0])
    with pytest.raises(whytree.WhytreeError, match="categorical_features"):
        whytree.from_sklearn(theirs.fit(codes, codes[:, 0] == 1))


def test_what_is_not_one_plain_tree_is_refused():
    X, y = np.arange(8.0)[:, None], [0.0, 5, 1, 9, 2, 3, 9, 9]
    with pytest.raises(WhytreeError, match=r"estimator\.estimators_\[0\]"):
        from_sklearn(RandomForestClassifier(2).fit(X, y))
    with pytest.raises(WhytreeError, match="2 targets"):
        from_sklearn(sklearn.tree.DecisionTreeRegressor().fit(X, np.c_[y, y]))
    with pytest.raises(NotFittedError):
        from_sklearn(sklearn.tree.DecisionTreeRegressor())
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.raises(WhytreeError, match="clipped"):
        from_sklearn(sklearn.tree.DecisionTreeRegressor(monotonic_cst=[1, 0]).fit(X, X.sum(axis=1)))
