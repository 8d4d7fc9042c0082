"""The figures, against hand arithmetic, SciPy and a naive implementation."""

import json
import math

import naive
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import mean_poisson_deviance
from solutions import by_column, equations, evaluated, every_node, example, messy, solved, weather

import whytree
from whytree import (
    AutoTreeClassifier,
    AutoTreeRegressor,
    C45Classifier,
    CHAIDClassifier,
    CHAIDRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
)

# Gain, split information, gain ratio, weighted Gini, chi-square, df, p.
WEATHER = {
    "Weather": (0.400000, 1.570951, 0.254623, 0.283333, 4.333333, 2, 0.114559),
    "Temperature": (0.114525, 1.360964, 0.084150, 0.440000, 1.200000, 2, 0.548812),
    "Humidity": (0.034852, 0.881291, 0.039546, 0.476190, 0.476190, 1, 0.490153),
    "Wind": (0.124511, 0.970951, 0.128236, 0.416667, 1.666667, 1, 0.196706),
}
CRITERIA = ("entropy", "gini", "gain_ratio", "chi_square")
CASES = [
    *((ID3Classifier(criterion=name, max_depth=3), 3) for name in CRITERIA),
    *((DecisionTreeClassifier(criterion=name, max_depth=3), 3) for name in CRITERIA),
    (DecisionTreeClassifier(class_weight="balanced", costs={1: 3}, min_samples_leaf=5), 2),
    (DecisionTreeClassifier(splitter="lookahead", max_depth=3), 2),
    (DecisionTreeRegressor(max_depth=6), 0),
    (DecisionTreeRegressor(criterion="poisson", max_depth=6), 0),
    (DecisionTreeRegressor(criterion="absolute_error", max_depth=6), 0),
    (C45Classifier(), 2),
    (C45Classifier(confidence=0.1), 3),
    (CHAIDClassifier(), 3),
    (CHAIDClassifier(exhaustive=True), 2),
    (CHAIDRegressor(), 0),
    (AutoTreeClassifier(), 2),
    (AutoTreeRegressor(), 0),
]


def test_malware_at_full_precision():
    solution = solved(ID3Classifier(), *example("malware", "Data Exfiltrated"))
    root = json.loads(solution.to_json())["nodes"][0]
    assert root["probabilities"] == [11 / 16, 5 / 16]
    assert root["total"]["impurity"] == approx(0.8960382325345575, abs=1e-15)
    assert {one["column"]: one["gain"] for one in root["candidates"]} == approx(
        {
            "Attack Type": 0.30167729476412397,
            "Firewall Status": 0.0375796391902079,
            "Malware Detected": 0.06983317322995608,
        },
        abs=1e-15,
    )
    assert "= 5/16 = 0.3125" in str(solution)


def test_weather_under_every_criterion():
    roots = {name: solved(ID3Classifier(criterion=name), *weather()).nodes[0] for name in CRITERIA}
    assert roots["entropy"].total.impurity == approx(1)
    groups = roots["entropy"].candidates[0].groups
    assert {group.label: group.impurity for group in groups} == approx(
        {"Sunny": 0.918296, "Cloudy": 0, "Rainy": 0.811278}, abs=1e-6
    )
    for column, expected in WEATHER.items():
        gain, gini, ratio, chi = (by_column(roots[name])[column] for name in CRITERIA)
        found = gain.gain, ratio.split_information, ratio.gain_ratio, gini.weighted_impurity
        assert (*found, chi.test.statistic, chi.test.df, chi.test.p) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(("estimator", "n_classes"), CASES, ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_every_printed_line_adds_up_and_matches_the_tree(estimator, n_classes, weighted):
    X, y = messy(1, 150, n_classes)
    weights = np.arange(150) % 4 * 0.75 if weighted else None
    solution = every_node(estimator, X, y, weights, decimals=11, max_candidates=5)
    n_checked = 0
    for line in equations(solution):
        values = [value for value in map(evaluated, line.maths) if value is not None]
        assert values == approx(values[-1:] * len(values), rel=1e-6, abs=1e-7), line
        n_checked += len(values) > 1
    assert n_checked > 20
    tree = estimator.tree_
    for node in solution.nodes:
        assert node.total.rows == tree.n_rows[node.node]
        chosen = [one.position for one in node.candidates if one.chosen]
        assert chosen == ([] if tree.is_leaf[node.node] else [tree.feature[node.node]])
        assert "the fit" not in node.reason
        assert node.reason or node.candidates[0].chosen
    json.loads(solution.to_json())


@pytest.mark.parametrize(
    "criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"]
)
def test_each_columns_gain_is_the_naive_best(criterion):
    rng = np.random.default_rng(0)
    X, y, w = rng.integers(0, 9, (30, 3)), rng.integers(1, 4, 30), rng.random(30) + 0.5
    kind = DecisionTreeClassifier if criterion in CRITERIA else DecisionTreeRegressor
    for node in every_node(kind(criterion=criterion), X, y, w).nodes:
        rows = np.array(node.row_numbers) - 1
        assert node.total.impurity == approx(naive.impurity(criterion, y[rows], w[rows]), abs=1e-12)
        for one in node.candidates:
            x = X[rows, one.position]
            cuts = np.unique(x)[:-1]
            gains = [naive.gain(criterion, [x <= t, x > t], y[rows], w[rows]) for t in cuts]
            assert one.gain == approx(max(gains), abs=1e-9)
            assert [trial.score for trial in one.trials] == approx(
                gains * (len(cuts) > 1), abs=1e-9
            )


def test_chaid_tests_and_merges_match_scipy():
    X, y = example("penguins", "sex")
    model = CHAIDClassifier()
    root = solved(model, X, y, max_candidates=7).nodes[0]
    for one in root.candidates:
        test = stats.chi2_contingency([group.counts for group in one.groups], correction=False)
        assert (one.test.statistic, one.test.p, one.test.df) == approx(test[:3])
        assert np.array(one.test.expected) == approx(test.expected_freq)
        grouping = one.grouping
        assert grouping.n_categories - grouping.n_merges == one.n_groups
        counts = {group.label: group.counts for group in grouping.categories}
        first = grouping.merges[0]
        pair = stats.chi2_contingency([counts[first.first], counts[first.second]], correction=False)
        assert first.test.p == approx(pair.pvalue)
        if one.n_groups > 2:
            assert grouping.merges[-1].outcome == "keep apart"
            assert grouping.merges[-1].test.p <= 0.05
    assert root.candidates[0].score == approx(math.exp(model.tree_.test[0, 2]))


def test_f_test_matches_scipy():
    X, y = example("penguins", "body_mass_g")
    species = by_column(solved(CHAIDRegressor(), X.select("species"), y).nodes[0])["species"]
    assert [group.label for group in species.groups] == ["Adelie, Chinstrap", "Gentoo"]
    test = stats.f_oneway(y.filter(X["species"] == "Gentoo"), y.filter(X["species"] != "Gentoo"))
    assert (species.test.statistic, species.test.log_p) == approx((test[0], math.log(test[1])))
    assert species.grouping.log_adjusted_p == approx(math.log(3 * test[1]))


def test_a_p_value_below_the_smallest_float_is_still_shown():
    x = np.arange(4000) % 2
    exponent, rest = divmod(math.log10(2) + stats.norm.logsf(math.sqrt(4000)) / math.log(10), 1)
    assert f"= {10**rest:.2f}e{exponent:.0f}" in str(solved(CHAIDClassifier(), {"x": x}, x))


def test_c45_scales_the_gain_by_the_known_share_and_penalises_thresholds():
    x, y = [1, 2, 3, 4, 5, 6, 7, 8, None, None], list("aaaabbbbab")
    solution = solved(C45Classifier(), {"x": x}, y)
    (one,) = solution.nodes[0].candidates
    assert (one.known.rows, one.penalty.n_cuts, len(one.trials)) == (8, 5, 5)
    assert one.gain == approx(0.8 * 1 - math.log2(5) / 10)
    assert one.split_information == approx(stats.entropy([4, 4, 2], base=2))
    assert solution.nodes[1].row_weights == [1, 1, 1, 1, 0.5, 0.5]
    assert "(#1, #2, #3, #4, #9 × 0.5, #10 × 0.5), counting as 5" in str(solution)


def test_c45_passes_over_a_high_ratio_with_a_low_gain():
    X = {"rare": list("aa" + "b" * 22), "wide": list("ppppppqqqqqqrrrrrrssssss")}
    y = list("111110" + "000001" + "000001" + "111000")
    root = solved(C45Classifier(prune=False), X, y).nodes[0]
    wide, rare = root.candidates
    assert wide.chosen and rare.gain_ratio > wide.gain_ratio
    assert rare.excluded == "below average"
    assert root.average_gain == approx((wide.gain + rare.gain) / 2)


def test_c45_prunes_quinlans_example():
    # The education-spending subtree of his book: U(0, 6), U(0, 9) and U(0, 1).
    X, y = {"vote": list("n" * 6 + "y" * 9 + "u")}, list("d" * 15 + "r")
    (root,) = solved(C45Classifier(), X, y).nodes
    (decision,) = root.pruning
    assert decision.by_branch == approx([6 * 0.206, 0.75, 9 * 0.143], abs=5e-3)
    assert (decision.action, root.reason) == ("leaf", "its split was pruned")


@pytest.mark.parametrize("seed", [1, 2])
def test_every_pruning_decision_is_filed_under_a_node(seed):
    model = C45Classifier()
    nodes = every_node(model, *messy(seed, 300, 2)).nodes
    assert any(one.action == "raised" for node in nodes for one in node.pruning)
    for node in nodes:
        own = [one for one in node.pruning if not one.where]
        if node.branches:
            assert own[-1].action == "kept"
            assert own[-1].weight == approx(node.total.weight)
            assert own[-1].column == next(one.column for one in node.candidates if one.chosen)
        else:
            assert not own or own[-1].action in ("leaf", "collapsed")


def test_an_exposure_and_half_the_deviance_go_by_their_names():
    table = pd.DataFrame({"x": [0, 0, 1, 1], "years": [0.5, 1.5, 1, 2], "claims": [0, 1, 4, 5]})
    model = whytree.fit(table, "claims", exposure="years", algorithm="cart", no_scores=True).model
    rates, years = table["claims"] / table["years"], table["years"]
    text = " ".join(str(whytree.steps(model, table[["x"]], rates, years)).split())
    half = mean_poisson_deviance(rates, [2] * 4, sample_weight=years) / 2
    assert "#4 × 2), with an exposure of 5." in text
    assert f"/5 = {half:.4f} Split on x?" in text
    assert "x Exposure Rate Half deviance" in text


def test_the_ranking_names_one_side_of_a_long_split():
    X = pd.DataFrame({"x": ["short", "a category with a very long name indeed"] * 2, "z": range(4)})
    model = whytree.DecisionTreeClassifier().fit(X, [0, 1] * 2)
    assert "short | the rest" in str(whytree.steps(model, X, [0, 1] * 2))
