from dataclasses import replace

import numpy as np
import pytest
from random_trees import random_model
from sklearn.dummy import DummyRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

from whytree import DecisionTreeClassifier, DecisionTreeRegressor, fit, segments
from whytree.algorithms import configured
from whytree.data.folds import folds
from whytree.data.training import training_set
from whytree.metrics.cost_text import cost_sentence
from whytree.metrics.honest import honest_scores


def scored(training, test_size=None, **options):
    refit = configured("cart", **options).fit
    return honest_scores(refit(training), training, refit, folds(training, test_size=test_size))


def classes(*sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return training_set(np.random.default_rng(0).random((len(y), 2)), y, classify=True)


@pytest.mark.parametrize("classify", [True, False])
def test_scores_match_scikit_learns_cross_validation(classify):
    rng = np.random.default_rng(0)
    X = rng.random((200, 3))
    y = X[:, 0] + rng.normal(0, 0.2, 200)
    y = y > 0.5 if classify else y
    training = training_set(X, y, classify=classify)
    numbered = replace(training, weights=np.arange(200))
    pairs = [[part.weights for part in pair] for pair in folds(numbered)]
    tree = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(max_depth=3)
    answers, unseen = cross_val_predict(tree, X, y, cv=pairs), scored(training, max_depth=3).unseen
    if classify:
        assert unseen.accuracy == pytest.approx(np.mean(answers == y))
        answers = cross_val_predict(tree, X, y, cv=pairs, method="predict_proba")[:, 1]
        areas = [roc_auc_score(y[held], answers[held]) for _, held in pairs]
        n_pairs = [y[held].sum() * (~y[held]).sum() for _, held in pairs]
        assert unseen.auc == pytest.approx(np.average(areas, weights=n_pairs))
    else:
        assert unseen.r2 == pytest.approx(r2_score(y, answers))
    means = cross_val_predict(DummyRegressor(), X, y * 1.0, cv=pairs)
    assert unseen.skill == pytest.approx(1 - ((y - answers) ** 2).sum() / ((y - means) ** 2).sum())


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_one_leaf_ranks_nothing_however_the_folds_differ(class_weight):
    unseen = scored(classes(93, 8), min_samples_leaf=100, class_weight=class_weight).unseen
    assert (unseen.auc, unseen.lift) == pytest.approx((0.5, 1))
    # Balanced classes give every row even odds, against a rate of 8 in 101.
    expected = 1 - 0.25 / (93 * 8 / 101**2) if class_weight else 0
    assert unseen.skill == pytest.approx(expected, abs=0.02)


def test_memorised_noise_scores_as_chance():
    scores = scored(classes(300, 300))
    assert scores.training.accuracy == 1
    assert abs(scores.unseen.accuracy - 0.5) < 3 * scores.unseen.accuracy_error


def test_tiny_tables_and_classes_of_one_row_get_a_remark():
    assert scored(classes(1)).unseen is None
    assert "too few" in str(scored(classes(1)))
    scores = scored(classes(1, 2, 1))
    assert (scores.folds, scores.unseen.recall[2]) == (4, 0)
    assert "never right about" in str(scores)
    assert "0 (25%), 2 (25%)." in str(scores)


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ([[0, 5], [1, 0]], 'Answering "class 1" when target is "class 0" costs 5; the opposite '
         'mistake costs 1. So the tree answers "class 0" wherever its chance is over 16.7%'),
        ([[0, 1], [4, 1]], 'Answering "class 0" when target is "class 1" costs 4; answering '
         '"class 1" when target is "class 1" costs 1; any other mistake costs 1. So the tree '
         'answers "class 1" wherever its chance is over 25%'),
        ([[0, 1, 3], [2, 0, 2], [1, 1, 0]], 'Answering "class 2" when target is "class 0" costs 3; '
         'any wrong answer when target is "class 1" costs 2; any other mistake costs 1. So each '
         "leaf gives its cheapest answer"),
    ],
)  # fmt: skip
def test_costs_in_words(costs, words):
    model = replace(random_model(0, n_classes=len(costs)), costs=np.array(costs, float))
    assert cost_sentence(model) == words


@pytest.mark.parametrize("options", [{}, {"group": "who"}, {"algorithm": "cart"}])
def test_a_fold_without_events_costs_the_score_and_not_the_fit(options):
    table = {"x": np.linspace(0, 1, 60), "who": np.arange(60) // 2, "years": np.full(60, 0.5)}
    result = fit(table | {"claims": np.eye(60)[7] * 3}, exposure="years", **options)
    leaves = segments(result)
    assert (leaves["events"].sum(), leaves["exposure"].sum()) == pytest.approx((3, 30))
    assert result.scores.unseen is None
    assert ["events are too few" in note for note in result.scores.remarks] == [True]
