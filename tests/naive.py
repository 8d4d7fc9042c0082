"""A slow, obvious splitter, written from the textbook formulas: the oracle for the engine."""

from itertools import combinations, pairwise

import numpy as np


def impurity(criterion, y, w):
    if criterion == "absolute_error":
        return (abs(y - y[:, None]) @ w).min() / w.sum()
    if criterion in ("squared_error", "poisson"):
        mean = np.average(y, weights=w)
        if criterion == "squared_error":
            return np.average((y - mean) ** 2, weights=w)
        if mean == 0:
            return np.inf
        return np.average(y * np.log(np.where(y > 0, y, 1) / mean) - y + mean, weights=w)
    shares = np.bincount(y, w) / w.sum()
    shares = shares[shares > 0]
    if criterion == "errors":
        return 1 - shares.max()
    return 1 - (shares**2).sum() if criterion == "gini" else -(shares * np.log2(shares)).sum()


def gain(criterion, groups, y, w):
    """The score of dividing the rows into these boolean masks."""
    if criterion == "chi_square":
        observed = np.array([np.bincount(y[g], w[g], y.max() + 1) for g in groups])
        observed = observed[:, observed.sum(axis=0) > 0]
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        return ((observed - expected) ** 2 / expected).sum() / w.sum()
    below = sum(w[g].sum() * impurity(criterion, y[g], w[g]) for g in groups)
    return impurity(criterion, y, w) - below / w.sum()


def split_information(groups, w):
    shares = np.array([w[g].sum() for g in groups]) / w.sum()
    return -(shares * np.log2(shares)).sum()


def divisions(x, categorical, multiway):
    """Every way to split one column, as lists of masks, in the order that breaks ties."""
    gaps = np.isnan(x)
    values = np.unique(x[~gaps])
    apart = [gaps] if gaps.any() else []
    if categorical:
        groups = [x == value for value in values] + apart
        if multiway:
            yield groups
            return
        for size in range(len(groups) - 1):
            for others in combinations(groups[1:], size):
                side = np.any([groups[0], *others], axis=0)
                yield [side, ~side]
        return
    for lower, _ in pairwise(values):
        low, high = x <= lower, x > lower
        if multiway:
            yield [low, high, *apart]
        else:
            yield [low, high | gaps]
            if apart:
                yield [low | gaps, high]
    if apart and len(values):
        yield [~gaps, gaps]


def best_split(X, y, w, categorical, criterion, multiway=False, min_rows=1, min_weight=0.0):
    """(column, masks, score) of the best split, or None."""
    best = None
    for column in range(X.shape[1]):
        own = None
        for groups in divisions(X[:, column], column in categorical, multiway):
            if len(groups) > 1 and all(
                g.sum() >= min_rows and w[g].sum() >= min_weight for g in groups
            ):
                score = gain(criterion, groups, y, w)
                if score > (own[2] + 1e-11 if own else -np.inf):
                    own = (column, groups, score)
        if own and criterion == "gain_ratio":
            own = (column, own[1], own[2] / split_information(own[1], w))
        if own and (best is None or own[2] > best[2] + 1e-11):
            best = own
    return best


def random_table(seed, n_rows, n_classes, gaps=True, weights=True):
    """X, y, weights and the categorical columns; `n_classes` of 0 gives a number target."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.normal(size=n_rows),
            rng.integers(0, 6, n_rows),
            rng.integers(0, 5, n_rows),
            rng.normal(size=n_rows).round(1),
            rng.integers(0, 2, n_rows),
            np.where(rng.random(n_rows) < 0.6, 0, rng.exponential(size=n_rows)),
        ]
    )
    signal = X[:, 0] * X[:, 3] + (X[:, 1] % 2) + np.sin(X[:, 2]) + X[:, 5]
    signal = rng.choice([0, 0.3, 2]) * signal + rng.normal(size=n_rows)
    if n_classes:
        y = np.searchsorted(np.quantile(signal, np.sort(rng.random(n_classes - 1))), signal)
    else:
        y = np.exp(signal / 4).round(1) * (rng.random(n_rows) < 0.8)
        y[0] += 1
    if gaps:
        X[rng.random(X.shape) < rng.choice([0, 0.05, 0.4], X.shape[1])] = np.nan
    return X, y, rng.uniform(0.1, 3, n_rows) if weights else np.ones(n_rows), [1, 4]


SUMMED = ("weight", "outcome", "impurity", "test", "dispersion")


def same_tree(one, other, close=SUMMED, ignore=()):
    """Assert that two fitted estimators have the same splits and, to rounding, the same sums."""
    ours, theirs = one.tree_.arrays(), other.tree_.arrays()
    for name in ours.keys() - set(ignore):
        if name in close:
            np.testing.assert_allclose(ours[name], theirs[name], 1e-7, 1e-10, err_msg=name)
        else:
            np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
