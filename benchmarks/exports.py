"""Exports and other views beside their peers, on scikit-learn's tree of the same table.

Needs the extra `benchmarks`. Run: python benchmarks/exports.py
"""

import logging
import sys
import tempfile
from functools import partial
from pathlib import Path

import joblib
import m2cgen
import numpy as np
import pandas as pd
import skl2onnx
import sklearn.tree
from generated import numeric_table
from suite import EVERYDAY, table
from timing import duration, print_header, print_race, print_race_header, print_row, warm_time

import whytree

BUDGET = 0.3
VIEWS = ("export_text", "export_graphviz", "export_python", "export_sql", "export_pmml")
VIEWS += ("export_plan", "segments")


def race(label, X, y, leaves, folder):
    """scikit-learn's tree has the categories one-hot, so it has no spellings to write."""
    numbers = pd.get_dummies(X).astype(np.float32) if isinstance(X, pd.DataFrame) else X
    ours = whytree.DecisionTreeClassifier(max_leaf_nodes=leaves).fit(X, y)
    theirs = sklearn.tree.DecisionTreeClassifier(max_leaf_nodes=leaves).fit(numbers, y)
    saved, pickled, frame = folder / "m.json", folder / "m.joblib", whytree.segments(ours)
    # m2cgen's Python is the nearest job to SQL, and to PMML: sklearn2pmml refuses new releases
    # of scikit-learn.
    to_python = "m2cgen", partial(m2cgen.export_to_python, theirs)
    jobs = {
        ("export_python", ours): to_python,
        ("export_sql", ours): to_python,
        ("export_pmml", ours): to_python,
        ("export_onnx", ours): (
            "skl2onnx",
            partial(skl2onnx.to_onnx, theirs, np.asarray(numbers[:1])),
        ),
        ("export_graphviz", ours): ("scikit-learn", partial(sklearn.tree.export_graphviz, theirs)),
        ("export_text", ours): (
            "scikit-learn",
            partial(sklearn.tree.export_text, theirs, max_depth=theirs.get_depth()),
        ),
        ("export_excel", ours, folder / "a.xlsx"): (
            "Polars, of the segments alone",
            partial(frame.write_excel, folder / "b.xlsx"),
        ),
        ("save", ours, saved): ("joblib", partial(joblib.dump, theirs, pickled)),
        ("load", saved): ("joblib", partial(joblib.load, pickled)),
    }
    for (name, *arguments), (peer, job) in jobs.items():
        seconds = warm_time(partial(getattr(whytree, name), *arguments), BUDGET)
        title = f"`{name}`, {label}, {ours.get_n_leaves():,} leaves"
        print_race(title, seconds, peer, warm_time(job, BUDGET))


def scaling(X, y):
    """Each pair of lines has ten times the leaves, depth, categories or rows."""
    rows = np.arange(20_000)
    cases = {}
    for size in (200, 2000):
        cart = whytree.DecisionTreeClassifier
        steps, words = rows[:size, None], pd.DataFrame({"x": (rows % size).astype(str)})
        cases[f"{size:,} leaves"] = cart(max_leaf_nodes=size).fit(X, y), X[:10_000]
        cases[f"{size:,} levels"] = cart().fit(steps, rows[:size] % 2), steps
        cases[f"{size:,} branches"] = whytree.ID3Classifier().fit(words, rows % size % 3), words
        cases[f"{size * 50:,} rows"] = cart(max_leaf_nodes=16).fit(X, y), X[: size * 50]
    print_header("Tree", *(f"`{name}`" for name in (*VIEWS, "reasons", "explain")))
    for label in sorted(cases, key=lambda label: label.split()[1]):
        model, given = cases[label]
        jobs = [partial(getattr(whytree, name), model) for name in VIEWS]
        jobs += [partial(whytree.reasons, model, given), partial(whytree.explain, model, given[:1])]
        print_row(label, *map(timed, jobs))


def timed(job):
    try:
        return duration(warm_time(job, BUDGET))
    except whytree.WhytreeError:
        return "refused"


def hand_offs(X, y):
    print_header("Leaves", "`to_sklearn`", "With X", "`from_sklearn`", "With X")
    for leaves in (16, 1_000, 10_000):
        ours = whytree.DecisionTreeClassifier(max_leaf_nodes=leaves).fit(X, y)
        theirs = whytree.to_sklearn(ours, X)
        ways = (whytree.to_sklearn, ours), (whytree.from_sklearn, theirs)
        print_row(
            f"{leaves:,}", *(timed(partial(*way, rows)) for way in ways for rows in (None, X))
        )


def weighted_sums(X, y):
    """C4.5's SQL has a term for every leaf, so it is the one export that outgrows its tree."""
    print_header("C4.5 leaves", "`export_sql`", "Characters", "`export_python`", "Characters")
    for rows in (1_000, 20_000, len(X)):
        model = whytree.C45Classifier().fit(X[:rows], y[:rows])
        cells = []
        for export in (whytree.export_sql, whytree.export_python):
            cells += [timed(partial(export, model)), f"{len(export(model)):,}"]
        print_row(f"{model.get_n_leaves():,}", *cells)


def main():
    logging.disable()
    sys.setrecursionlimit(10_000)  # m2cgen recurses over the tree.
    X, y = numeric_table(100_000, 10)
    y = np.where(np.random.default_rng(0).random(len(y)) < 0.1, 1 - y, y)
    print_race_header()
    with tempfile.TemporaryDirectory() as folder:
        for name in ("telco_churn", "hpc_jobs") if EVERYDAY.is_dir() else ():
            race(name, *table(name), 16, Path(folder))
        for leaves in (16, 10_000):
            race("numbers", X, y, leaves, Path(folder))
    scaling(X, y)
    hand_offs(X, y)
    weighted_sums(X, y)


if __name__ == "__main__":
    main()
