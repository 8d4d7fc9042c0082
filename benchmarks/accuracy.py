"""The default tree's accuracy, size and cost on the reference folds, beside other tools'."""

from functools import cache

import numpy as np
import pandas as pd
import sklearn.tree
from scipy.stats import gmean
from suite import reference, require_suite, table
from timing import print_header, print_row

from whytree import AutoTreeClassifier, AutoTreeRegressor

PEERS = {
    "sklearn_ccp_cv": "scikit-learn, `ccp_alpha` tuned",
    "c50": "C5.0",
    "rpart_min_xerror": "rpart at its least CV error",
}
RARE_COST, COST_LEAVES = 5, 12


@cache
def is_regression(name):
    return pd.api.types.is_numeric_dtype(table(name)[1])


def cross_validated(model, X, y, name, measure=None):
    """The mean score and number of leaves over the table's five folds."""
    folds, results = np.array(reference("folds")[name]), []
    for held in (folds == fold for fold in range(5)):
        model.fit(X[~held], y[~held])
        score = (
            measure(y[held], model.predict(X[held])) if measure else model.score(X[held], y[held])
        )
        results.append((score, model.get_n_leaves()))
    return np.mean(results, axis=0)


def auto(names, **options):
    kinds = {
        name: AutoTreeRegressor if is_regression(name) else AutoTreeClassifier for name in names
    }
    return {name: cross_validated(kinds[name](**options), *table(name), name) for name in names}


def recorded(peer):
    found = {name: peers.get(peer) for name, peers in reference("accuracy").items()}
    return {name: (one["score"], one["leaves"]) for name, one in found.items() if one}


def print_summary(title, results, names):
    cells = []
    for regression in (False, True):
        own = np.array(
            [results[n] for n in names if n in results and is_regression(n) == regression]
        )
        cells += [f"{own[:, 0].mean():.4f}", f"{gmean(own[:, 1]):.1f}"] if len(own) else ["", ""]
    print_row(title, *cells)


def accuracy():
    names = list(reference("folds"))
    ours = auto(names)
    print_header("", "Accuracy, 17 tables", "Leaves", "R², 3 tables", "Leaves")
    print_summary("whytree Auto", ours, names)
    for peer, title in PEERS.items():
        print_summary(title, recorded(peer), names)
    print_row("Target", "0.890", "20 at most", "0.700", "41 at most")
    print_summary("whytree Auto, `max_depth=3`", auto(names, max_depth=3), names)
    print_summary("scikit-learn, `max_depth=3`", recorded("sklearn_depth3"), names)
    print_row("Target at depth 3", "0.850", "", "", "")
    print_header("Table", "Score", "Leaves")
    for name, (score, leaves) in ours.items():
        print_row(name, f"{score:.4f}", f"{leaves:.1f}")


def costs():
    print_header(
        f"Cost per row, rare class at {RARE_COST}, {COST_LEAVES} leaves",
        "whytree Auto",
        "scikit-learn, `class_weight`",
    )
    for name in ("bank_marketing", "adult", "diabetes"):
        X, y = table(name)
        rare = y.value_counts().idxmin()

        def cost(actual, predicted, rare=rare):
            return np.mean((actual != predicted) * np.where(actual == rare, RARE_COST, 1))

        ours = AutoTreeClassifier(costs={rare: RARE_COST}, max_leaf_nodes=COST_LEAVES)
        theirs = sklearn.tree.DecisionTreeClassifier(
            class_weight={rare: RARE_COST}, max_leaf_nodes=COST_LEAVES, random_state=0
        )
        pairs = (ours, X), (theirs, pd.get_dummies(X))
        print_row(
            name,
            *(f"{cross_validated(model, rows, y, name, cost)[0]:.4f}" for model, rows in pairs),
        )


if __name__ == "__main__":
    require_suite()
    accuracy()
    costs()
