import re
from html import unescape

import numpy as np
import polars as pl
import pytest
from estimator_lists import ESTIMATORS, REGRESSORS
from random_trees import random_model
from sklearn.metrics import confusion_matrix
from tables import EXAMPLES, shared

import whytree
from whytree import WhytreeError, export_html
from whytree.metrics.honest import HonestScores


def part(page, element_id):
    """The words of one section or template, with a space for every tag."""
    found = re.search(rf'<(section|template) id="{element_id}">(.*?)</\1>', page, re.DOTALL)
    return found and " ".join(unescape(re.sub("<[^>]*>", " ", found[2])).split())


def test_a_model_alone_leaves_out_what_needs_rows(penguins):
    page = export_html(penguins[0])
    assert all(part(page, name) for name in ("summary", "segments", "importances", "sql"))
    assert not any(part(page, name) for name in ("scores", "confusion", "working-0"))


def test_scores_say_which_rows_they_are_from(penguins):
    _, X, y = penguins
    model = whytree.DecisionTreeClassifier(max_depth=2).fit(X[::2], y[::2])
    seen, new = export_html(model, X[::2], y[::2]), export_html(model, X[1::2], y[1::2])
    assert "On the 172 training rows" in part(seen, "scores")
    assert "On the 172 rows given" in part(new, "scores")
    assert f"{model.score(X[1::2], y[1::2]):.0%}" in part(new, "scores")
    assert "need the training table" in part(new, "working-absent")
    counts = re.findall(r"(?<= )\d+(?= )", part(new, "confusion").partition("Share found")[2])
    assert list(map(int, counts)) == list(confusion_matrix(y[1::2], model.predict(X[1::2])).flat)


def test_honest_scores_lead(penguins):
    model, X, y = penguins
    scores = HonestScores(whytree.evaluate(model, X, y), whytree.evaluate(model, X[:9], y[:9]), 5)
    page = export_html(model, X, y, scores=scores)
    assert part(page, "scores").startswith("Scores On unseen rows (5-fold)")
    assert "On unseen rows (5-fold). Actual" in part(page, "confusion")
    assert "Adelie 9 0 0" in part(page, "confusion")


def test_runners_up_and_arithmetic_match_the_textbook():
    table = whytree.read_table(EXAMPLES / "weather.csv").drop("Day")
    X, y = table.drop("Play"), table["Play"]
    names = {"feature_names": ["Sky", *X.columns[1:]], "class_names": ["Stay", "Go"]}
    root = part(export_html(whytree.ID3Classifier().fit(X, y), X, y, **names), "working-0")
    assert re.search(
        r"Sky .*? 0\.40* Wind .*?0\.1245 Temperature .*?0\.1145 Humidity .*?0\.0349", root
    )
    assert "P(Go) = 5 10 = 0.5" in root
    assert "0.9183" in root


def test_weighted_training_rows_are_recognised(penguins):
    _, X, y = penguins
    weights = 1 + np.arange(len(y)) % 3
    model = whytree.DecisionTreeClassifier(max_depth=2, class_weight={"Adelie": 2})
    page = export_html(model.fit(X, y, weights), X, y, weights, class_names=list("abc"))
    assert "training rows" in part(page, "scores")
    assert "The arithmetic" in part(page, "working-0")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_training_value_reaches_the_page(estimator):
    group, row = np.arange(120) % 2, np.arange(120)
    # Each private column nearly predicts the target, and so is a runner-up.
    nearly = np.where(row < 2, 1 - group, group)
    X = pl.DataFrame({
        "group": [f"g{n}" for n in group],
        "name": [f"SECRET-{n}" for n in row // 2 * 2 + nearly],
        "patient": [f"SECRET-{n}" for n in row // 40 * 2 + nearly],
        "town": [f"SECRET-town-{n}" if n < 4 else f"town {n % 2}" for n in row],
        "salary": np.where(row == 0, 987_650_000, 1),
    })  # fmt: skip
    y = group * 1000.0 + np.where(row == 0, 7.4321, 7) if estimator in REGRESSORS else group
    for columns in (X, X.drop("name", "patient", "town")):
        model = estimator(max_depth=1, max_leaf_nodes=2).fit(columns, y)
        assert model.tree_.used_features.tolist() == [0]
        page = export_html(model, columns, y)
        assert "The arithmetic" in part(page, "working-0")
        words = " ".join(part(page, f"working-{node}") for node in range(3))
        assert "SECRET" not in page
        assert not re.search(r"\d{9}|987,650|\b7\.4321|Rows? \d+, \d+", words)


@pytest.mark.parametrize("estimator", [whytree.DecisionTreeClassifier, whytree.ID3Classifier])
def test_names_stay_out_even_when_the_tree_splits_on_them(estimator):
    X, y = {"name": [f"SECRET{n}" for n in range(40)]}, np.arange(40) % 2
    model = estimator().fit(X, y)
    assert model.get_n_leaves() > 1
    for page in (export_html(model), export_html(model, X, y)):
        assert "SECRET" not in page
        assert "name, whose values identify rows" in part(page, "summary")
    assert "The arithmetic" in part(page, "working-0")


@pytest.mark.parametrize("estimator", [whytree.DecisionTreeClassifier, whytree.ID3Classifier])
def test_names_stay_out_when_most_rows_have_none(estimator):
    X, y = {"name": [f"SECRET{n}" for n in range(30)] + [None] * 70}, np.arange(100) % 2
    model = estimator().fit(X, y)
    for page in (export_html(model), export_html(model, X, y)):
        assert "name, whose values identify rows" in part(page, "summary")
        assert "SECRET" not in page


def test_the_form_offers_only_categories_that_the_tree_lists():
    X = {"kind": list("aaaabb"), "who": ["ann", "ann", "bob", "bob", "SECRET1", "SECRET2"]}
    y = list("xxyyzz")
    model = whytree.ID3Classifier(criterion="gain_ratio").fit(X, y)
    assert model.tree_.feature[0] == 0
    page = export_html(model, X, y)
    assert ">ann</option>" in page
    assert "SECRET" not in page


@pytest.mark.parametrize("table", ["penguins", "adult", "primary_tumor"])
def test_thirty_two_leaves_have_all_their_arithmetic_within_1_mb(table):
    if table == "penguins":
        rows = whytree.read_table(EXAMPLES / "penguins.csv").drop_nulls()
        X, y = rows.drop("sex"), rows["sex"]
    else:
        rows = whytree.read_table(shared(f"suite/{table}.csv"))
        X, y = rows[:, :-1], rows[:, -1]
    model = whytree.DecisionTreeClassifier(max_leaf_nodes=32).fit(X, y)
    page = export_html(model, X, y)
    assert model.get_n_leaves() == 32
    assert len(page.encode()) < 1_000_000
    assert "page has no room" not in page
    splits = np.flatnonzero(~model.tree_.is_leaf)
    assert all("The arithmetic" in part(page, f"working-{node}") for node in splits)


def test_the_textbooks_rivals_are_worked_as_steps_works_them():
    table = whytree.read_table(EXAMPLES / "weather.csv").drop("Day")
    X, y = table.drop("Play"), table["Play"]
    model = whytree.ID3Classifier().fit(X, y)
    page = export_html(model, X, y)
    assert "category #" not in page
    assert "figures of small groups are shown" in page
    for node in whytree.steps(model, X, y).nodes:
        for rival in node.candidates:
            words = part(page, f"working-{node.node}")
            assert f"{rival.column} {rival.split}" in words
            for group in rival.groups:
                assert f"Entropy({group.label}) =" in words


def test_a_small_group_is_withheld_with_another_and_the_rest_are_shown():
    y = np.arange(60) % 2
    X = {"x": y, "team": ["SECRET"] * 2 + ["few"] * 6 + ["north"] * 22 + ["south"] * 30}
    model = whytree.ID3Classifier(max_depth=1).fit(X, y)
    page = export_html(model, X, y)
    words = part(page, "working-0")
    assert "north 11 11 22" in words and "south 15 15 30" in words
    assert "Withheld, but counted in the sums: rare category #1; few." in words
    assert "SECRET" not in page and "few 3 3" not in words
    assert "withholds the figures of groups under 5 rows." in page
    whole = export_html(model, X, y, show_all=True)
    assert "SECRET 1 1 2" in part(whole, "working-0")
    assert "made to show everything" in part(whole, "summary")


def test_the_one_executives_salary_needs_the_option(tmp_path):
    job, years = ["Chief Executive"] + ["Clerk"] * 22, [10, *range(22)]
    table = pl.DataFrame({"job": job, "years": years, "pay": [987_654, *range(30_000, 30_022)]})
    path = tmp_path / "report.html"
    for show_all in (False, True):
        whytree.fit(table, report=path, show_all=show_all)
        page = path.read_text("utf-8")
        assert bool(re.search("Chief Executive|987,?654", page)) == show_all
    with pytest.raises(WhytreeError, match="applies only with report"):
        whytree.fit(table, show_all=True)


@pytest.mark.filterwarnings("ignore:The tree splits on name")
@pytest.mark.parametrize(("heading", "is_used"), [("name", True), ("name", False), ("who", False)])
def test_names_that_repeat_stay_out(heading, is_used):
    person = np.arange(150) // 5
    names = [f"Ann Secret{'abcdef'[n // 5]}{'abcde'[n % 5]}" for n in person]
    X = {"x": person % 2 * (not is_used), heading: names}
    model = whytree.DecisionTreeClassifier().fit(X, person % 2)
    assert model.tree_.used_features.tolist() == [is_used]
    assert "Secret" not in export_html(model, X, person % 2)
    assert "Secret" in export_html(model, X, person % 2, show_all=True)


def test_the_rate_of_a_few_new_rows_is_withheld():
    model = whytree.DecisionTreeRegressor().fit([[0]] * 9 + [[1]] * 9, [1] * 9 + [2] * 9)
    new = [[0]] * 6 + [[1]], [555] * 6 + [777]
    assert re.search(r" 1 withheld .* 6 555$", part(export_html(model, *new), "segments"))
    assert " 1 777 " in part(export_html(model, *new, show_all=True), "segments")


@pytest.fixture(scope="module")
def loans():
    """A quarter of the rows are 40% bad, and the others 10%."""
    X = {"late": ["yes"] * 50 + ["no"] * 150}
    return X, ["bad"] * 20 + ["good"] * 30 + ["bad"] * 15 + ["good"] * 135


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"costs": {"bad": 3}}])
def test_the_summary_and_the_gains_have_the_observed_figures(loans, options):
    page = export_html(whytree.DecisionTreeClassifier(**options).fit(*loans), *loans)
    summary = part(page, "summary")
    assert re.search(
        r"Highest rate of bad 40% · 50 rows.* late = yes Lowest .* 10% · 150 rows", summary
    )
    assert (
        f"AUC on training rows {(20 * 135 + (20 * 30 + 15 * 135) / 2) / (35 * 165):.3f}" in summary
    )
    assert " 50 25% 40% " in part(page, "segments")
    assert f'points="0.0,0.0 25.0,{100 * 20 / 35:.1f} 100.0,100.0"' in page
    # The arithmetic weighs the classes, and its Gini must be the only one.
    assert ("Gini 0.289" in page) == (not options)
    assert ("make a row count as" in page) == bool(options)


def test_the_gains_of_unseen_rows_agree_with_their_lift(tmp_path):
    path = tmp_path / "report.html"
    result = whytree.fit(
        EXAMPLES / "penguins.csv", "sex", algorithm="cart", max_depth=2, report=path
    )
    curve = re.findall(r"<polyline stroke.*? 10\.0,([\d.]+) ", path.read_text("utf-8"))[-1]
    assert float(curve) == pytest.approx(10 * result.scores.unseen.lift, abs=0.06)


def test_a_negative_mean_has_no_lift_and_no_gains():
    page = export_html(whytree.DecisionTreeRegressor().fit([[0], [1]] * 5, [1, -4] * 5))
    assert not re.search("Lift|gain", part(page, "segments"))
    assert not part(page, "gains")


def test_settings_names_and_dictated_splits_are_shown(loans):
    plan = {"split": "late", "groups": [["no"], ["yes"]], "branches": [{}, {"leaf": "Refer"}]}
    page = export_html(whytree.DecisionTreeClassifier(min_samples_leaf=7, plan=plan).fit(*loans))
    assert "Fewest rows in a leaf min_samples_leaf 7" in part(page, "settings")
    assert "Dictated plan 1 of 1 split" in part(page, "settings")
    assert all("Refer: late = yes" in part(page, name) for name in ("summary", "segments"))


def test_one_leaf_says_why():
    X, y = [[1], [2]], ["a", "a"]
    page = export_html(whytree.ID3Classifier().fit(X, y), X, y)
    assert "Nothing was split" in part(page, "summary")


def test_mistakes_are_named(penguins):
    model, X, _ = penguins
    for options, message in [
        ({"X": X}, "both X and y"),
        ({"class_names": ["one"]}, "class_names"),
        ({"feature_names": ["one"]}, "feature_names"),
        ({"dialect": "cobol"}, "dialect"),
    ]:
        with pytest.raises(WhytreeError, match=message):
            export_html(model, **options)
    with pytest.raises(WhytreeError, match="limit is 20,000"):
        export_html(random_model(0, n_splits=20_000))


def test_the_notes_on_a_plan_list_no_identifiers():
    X, y = pl.DataFrame({"customer_name": [f"Ann Lee{at}" for at in range(60)]}), [0, 1] * 30
    plan = {"split": "customer_name", "groups": [["Ann Lee0"], ["Ann Lee1"]]}
    model = whytree.DecisionTreeClassifier(plan=plan, max_depth=1).fit(X, y)
    assert "Ann Lee" in part(export_html(model, show_all=True), "summary")
    assert "Ann Lee" not in export_html(model, X, y)
