"""Fits of the 42 real tables, warm and with input conversion included, beside scikit-learn's."""

import logging
import sys
import warnings

import numpy as np
import pandas as pd
import sklearn.tree
from scipy.stats import gmean
from suite import real_tables, require_suite
from timing import duration, print_header, print_row, warm_time

import whytree

BUDGET = 0.08


def one_hot(X):
    return pd.get_dummies(X).to_numpy(np.float32)


def as_codes(X):
    codes = X.apply(lambda c: c if c.dtype.kind in "fiub" else c.factorize(sort=True)[0])
    return np.ascontiguousarray(codes, np.float64)


def times(X, y):
    """Ours and scikit-learn's: on a one-hot array, on an array of codes, and on the frame."""
    name = "DecisionTreeRegressor" if y.dtype.kind in "fi" else "DecisionTreeClassifier"
    ours, theirs = getattr(whytree, name)(), getattr(sklearn.tree, name)(random_state=0)
    target = y.to_numpy() if y.dtype.kind in "fi" else y.factorize()[0]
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


if __name__ == "__main__":
    require_suite()
    logging.disable()
    warnings.simplefilter("ignore")
    race_cart(real_tables(sys.argv[1:]))
