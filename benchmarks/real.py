"""Fits of the 42 real tables, warm and with input conversion included, beside scikit-learn's."""

import logging
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import sklearn.tree
from scipy.stats import gmean
from suite import real_tables, require_suite
from timing import duration, print_header, print_row, warm_time

import whytree

BUDGET = 0.08
PAIR = whytree, sklearn.tree
OPTIONS = (
    {"max_depth": 4},
    {"max_leaf_nodes": 16},
    {"min_samples_leaf": 20},
    {"ccp_alpha": 0.002},
    {"class_weight": "balanced"},
    {"criterion": "entropy"},
    {"criterion": "poisson"},
    {"criterion": "absolute_error", "max_depth": 6},
    {"max_features": "sqrt"},
    {"splitter": "random"},
)
METHODS = ("predict", "predict_proba", "score", "decision_path", "cost_complexity_pruning_path")


def one_hot(X):
    return pd.get_dummies(X).to_numpy(np.float32)


def as_codes(X):
    codes = X.apply(lambda c: c if c.dtype.kind in "fiub" else c.factorize(sort=True)[0])
    return np.ascontiguousarray(codes, np.float64)


def kind_and_target(y):
    if y.dtype.kind in "fi":
        return "DecisionTreeRegressor", y.to_numpy()
    return "DecisionTreeClassifier", y.factorize()[0]


def times(X, y):
    """Ours and scikit-learn's: on a one-hot array, on an array of codes, and on the frame."""
    name, target = kind_and_target(y)
    ours, theirs = getattr(whytree, name)(), getattr(sklearn.tree, name)(random_state=0)
    jobs = [
        lambda tree=tree, array=array: tree.fit(array, target)
        for array in (one_hot(X), as_codes(X))
        for tree in (ours, theirs)
    ]
    jobs += [lambda: ours.fit(X, y), lambda: theirs.fit(pd.get_dummies(X), y)]
    return np.reshape([warm_time(job, BUDGET) for job in jobs], (3, 2))


def race_cart(tables):
    print_header("Unlimited CART", "Rows × columns", "One-hot array", "Array of codes", "Frame")
    ratios = []
    for name, (X, y) in tables.items():
        taken = times(X, y)
        ratios.append(taken[:, 1] / taken[:, 0])
        cells = (f"{duration(ours)}, {theirs / ours:.1f}×" for ours, theirs in taken)
        print_row(name, f"{len(X):,} × {X.shape[1]}", *cells)
    for title, summary in (("Geometric mean", gmean), ("Median", np.median), ("Worst", np.min)):
        print_row(title, "", *(f"{ratio:.1f}×" for ratio in summary(ratios, axis=0)))


def race_options(tables):
    """Other jobs, on the arrays of codes."""
    print_header("Job", "Tables", "Geometric mean", "Times faster", "At worst")
    arrays = [(as_codes(X), *kind_and_target(y)) for X, y in tables.values()]
    jobs = {f"`{options}`": (options, "fit") for options in OPTIONS}
    jobs |= {f"`{method}`": ({}, method) for method in METHODS}
    for title, (options, method) in jobs.items():
        taken = np.array(
            [
                [method_time(getattr(library, name)(**options), method, X, y) for library in PAIR]
                for X, name, y in arrays
                if suits(name, y, options, method)
            ]
        )
        ratios = taken[:, 1] / taken[:, 0]
        cells = duration(gmean(taken[:, 0])), f"{gmean(ratios):.1f}×", f"{ratios.min():.1f}×"
        print_row(title, len(taken), *cells)


def suits(name, y, options, method):
    criterion = options.get("criterion")
    if name.endswith("Classifier"):
        return criterion in (None, "entropy")
    is_for_classes = criterion == "entropy" or "class_weight" in options or "proba" in method
    return not is_for_classes and (criterion != "poisson" or y.min() >= 0)


def method_time(tree, method, X, y):
    tree.fit(X, y)
    arguments = (X, y) if method in ("fit", "score", "cost_complexity_pruning_path") else (X,)
    return warm_time(partial(getattr(tree, method), *arguments), BUDGET / 8)


if __name__ == "__main__":
    require_suite()
    logging.disable()
    warnings.simplefilter("ignore")
    chosen = real_tables(sys.argv[1:])
    race_cart(chosen)
    race_options(chosen)
