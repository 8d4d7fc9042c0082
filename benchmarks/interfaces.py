"""Every algorithm through NumPy, pandas, Polars and the command, with its defaults."""

import logging
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import sklearn.tree
from command import WHYTREE, process
from generated import mixed_table
from real import as_codes
from scipy.stats import gmean
from suite import real_tables, require_suite
from timing import best_time, duration, peak_bytes, print_header, print_row, warm_time

import whytree
from whytree.algorithms import ALGORITHMS

INTERFACES = ("NumPy", "pandas", "Polars")
BUDGET = 0.03


def forms(X, y):
    """For each interface: X, y, and what scikit-learn needs done to X."""
    return [
        (as_codes(X), y.factorize()[0], np.asarray),
        (X, y, pd.get_dummies),
        (frame := pl.from_pandas(X), pl.from_pandas(y), partial(polars_dummies, frame.schema)),
    ]


def polars_dummies(schema, X):
    text = [name for name, dtype in schema.items() if not dtype.is_numeric()]
    return X.to_dummies(text) if text else X


def classifier(algorithm):
    return getattr(whytree, f"{ALGORITHMS[algorithm].estimator}Classifier")()


def fit_and_predict(model, X, y, encode=lambda X: X):
    fit = warm_time(lambda: model.fit(encode(X), y), BUDGET)
    return fit, warm_time(lambda: model.predict(encode(X)), BUDGET / 3)


def race_real(tables):
    """The yardstick is one unlimited scikit-learn tree, with the one-hot encoding that it needs."""
    inputs = [forms(X, y) for X, y in tables.values() if y.dtype.kind not in "fi"]
    peer = sklearn.tree.DecisionTreeClassifier(random_state=0)
    theirs = np.array([[fit_and_predict(peer, *form) for form in table] for table in inputs])
    print_header(f"{len(inputs)} real tables: time, times faster (at worst)", *INTERFACES)
    for algorithm in ALGORITHMS:
        model = classifier(algorithm)
        ours = np.array([[fit_and_predict(model, *form[:2]) for form in one] for one in inputs])
        for at, job in enumerate(("fit", "predict")):
            cells = (
                f"{duration(gmean(own))}, {gmean(other / own):.2g}× ({min(other / own):.2g}×)"
                for own, other in zip(ours[..., at].T, theirs[..., at].T, strict=True)
            )
            print_row(f"{algorithm}, {job}", *cells)


def time_large():
    """With a limit on depth, or the trees would grow with the table."""
    small, large = (forms(*mixed_table(n_rows)) for n_rows in (100_000, 1_000_000))
    print_header("1,000,000 × 20: time, times that of 100,000", *INTERFACES, "Peak bytes a cell")
    for algorithm in ALGORITHMS:
        model = classifier(algorithm).set_params(max_depth=5 if algorithm == "id3" else 10)
        few, many = (
            np.array([fit_and_predict(model, *form[:2]) for form in one]) for one in (small, large)
        )
        X, y, _ = large[1]
        for at, job in enumerate((partial(model.fit, X, y), partial(model.predict, X))):
            cells = map("{}, {:.0f}×".format, map(duration, many[:, at]), (many / few)[:, at])
            peak = f"{peak_bytes(job) / X.size:.0f}"
            print_row(f"{algorithm}, {job.func.__name__}", *cells, peak)


def time_command(tables, folder):
    """`fit` also scores the tree on unseen rows, and saves it."""
    chosen = {name: tables[name] for name in ("telco_churn", "adult") if name in tables}
    chosen["generated"] = mixed_table(1_000_000)
    for name, (X, y) in chosen.items():
        pl.from_pandas(X.assign(y=y)).write_csv(folder / f"{name}.csv", float_precision=6)
    print_header(
        "Command: fit; predict", *(f"{len(X):,} × {X.shape[1]}" for X, _ in chosen.values())
    )
    for algorithm in ALGORITHMS:
        cells = []
        for name in chosen:
            data, model = folder / f"{name}.csv", folder / "model.json"
            fit = process(*WHYTREE, "fit", data, "-t", "y", "-a", algorithm, "--save", model)
            predict = process(*WHYTREE, "predict", model, data, "-o", folder / "answers.csv")
            cells.append("; ".join(duration(best_time(job, 1.5)) for job in (fit, predict)))
        print_row(algorithm, *cells)


if __name__ == "__main__":
    require_suite()
    logging.disable()
    warnings.simplefilter("ignore")
    real = real_tables(sys.argv[1:])
    race_real(real)
    time_large()
    with tempfile.TemporaryDirectory() as name:
        time_command(real, Path(name))
