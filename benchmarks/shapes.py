"""CART on many shapes of table and through each library, beside scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from engine import both_trees
from generated import numeric_table, sparse_table
from timing import (
    best_time,
    duration,
    peak_bytes,
    print_header,
    print_race,
    print_race_header,
    print_row,
    warm_time,
)

import whytree


def shapes():
    """(name, X, y, options). scikit-learn gets text as ordinal codes, its quickest encoding."""
    rng = np.random.default_rng(0)
    yield "10,000 × 10", *numeric_table(10_000, 10), {}
    yield "200 × 10", *numeric_table(200, 10), {}
    yield "5,000 × 2,000", *numeric_table(5000, 2000), {}
    yield "Sparse, 50,000 × 5,000, depth 10", *sparse_table(50_000, 5000, 0.004), {"max_depth": 10}
    yield "50 classes", *numeric_table(100_000, 20, 50), {}
    X, y = numeric_table(100_000, 20)
    yield "30% missing", np.where(rng.random(X.shape) < 0.3, np.nan, X), y, {}
    yield "Five values a column", np.round(X / 2).clip(-2, 2), y, {}
    yield "Two values a column", (X > 0).astype(np.float32), y, {}
    order = np.lexsort((X[:, 0], y))
    yield "Sorted input", X[order], y[order], {}
    yield "`max_leaf_nodes=100`", X, y, {"max_leaf_nodes": 100}
    yield "`max_features='sqrt'`", X, y, {"max_features": "sqrt"}
    yield "A pandas frame", pd.DataFrame(X).add_prefix("x"), pd.Series(y), {}
    yield "A Polars frame", pl.DataFrame(X), pl.Series(y), {}
    code = rng.integers(0, 10_000, len(y))
    frame = pd.DataFrame(X[:, :9]).add_prefix("x").assign(code=[f"c{one}" for one in code])
    yield "10,000 categories", frame, y ^ (code % 7 == 0), {}
    yield "A chain 6,000 levels deep", np.arange(6000.0)[:, None], np.arange(6000) % 2, {}
    X = rng.random((20_000, 10))
    yield "A lopsided tree, 20,000 × 10", X, (X[:, 0].argsort().argsort() // 40) % 2, {}


def encoded(X):
    return X.assign(code=pd.factorize(X["code"])[0]) if "code" in getattr(X, "columns", ()) else X


def race_shapes():
    print_race_header()
    for name, X, y, options in shapes():
        ours, theirs = both_trees(**options)
        our_time = warm_time(partial(ours.fit, X, y), 0.5)
        their_time = best_time(lambda X=X, y=y, theirs=theirs: theirs.fit(encoded(X), y), 0.5)
        print_race(name, our_time, "scikit-learn", their_time)


def race_frames():
    X, y = numeric_table(1_000_000, 20)
    print_race_header()
    for library, frame in (
        ("pandas", pd.DataFrame(X).add_prefix("x")),
        ("Polars", pl.DataFrame(X)),
    ):
        trees = [tree.fit(frame[:100_000], y[:100_000]) for tree in both_trees(max_depth=10)]
        for job, rows in (("a million rows", frame), ("one row", frame[:1])):
            ours, theirs = (warm_time(partial(tree.predict, rows), 0.5) for tree in trees)
            print_race(f"Predict {job} of {library}", ours, "scikit-learn", theirs)


def sparse_memory():
    print_header("Sparse, depth 10", "Stored values", "Fit", "Predict", "Peak bytes per value")
    for shape, density in (((50_000, 5000), 0.004), ((20_000, 50_000), 0.002)):
        X, y = sparse_table(*shape, density)
        model = whytree.DecisionTreeClassifier(max_depth=10)
        jobs = partial(model.fit, X, y), partial(model.predict, X)
        times = [duration(warm_time(job, 0.3)) for job in jobs]
        peak = f"{peak_bytes(jobs[0]) / X.nnz:.0f}"
        print_row("{:,} × {:,}".format(*shape), f"{X.nnz:,}", *times, peak)


if __name__ == "__main__":
    race_shapes()
    race_frames()
    sparse_memory()
