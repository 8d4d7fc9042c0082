"""Tables that the benchmarks make for themselves."""

import numpy as np
import pandas as pd
from scipy.sparse import random_array
from sklearn.datasets import make_classification, make_friedman1


def numeric_table(n_rows, n_columns, n_classes=2, dtype=np.float32, seed=0):
    """scikit-learn's own generators, half the columns informative. 0 classes is a regression."""
    if n_classes:
        X, y = make_classification(
            n_rows,
            n_columns,
            n_informative=min(n_columns // 2, 20) if n_classes < 16 else min(n_columns - 2, 20),
            n_classes=n_classes,
            flip_y=0.05,
            random_state=seed,
        )
    else:
        X, y = make_friedman1(n_rows, n_columns, noise=1, random_state=seed)
    return np.ascontiguousarray(X, dtype), y


def mixed_table(n_rows):
    """A frame of 8 columns of amounts, 6 of small counts and 6 of text, with some missing."""
    X, y = numeric_table(n_rows, 20, dtype=np.float64)
    frame, rng = pd.DataFrame(X.round(3)).add_prefix("x"), np.random.default_rng(0)
    for name in frame.columns[8:14]:
        frame[name] = frame[name].abs().round().astype(int)
    for name, n_levels in zip(frame.columns[14:], (2, 3, 5, 8, 12, 30), strict=True):
        levels = rng.permutation([f"level {at}" for at in range(n_levels)])
        frame[name] = pd.qcut(frame[name], n_levels, levels).astype(str)
    for name in ("x0", "x1", "x16"):
        frame[name] = frame[name].mask(rng.random(n_rows) < 0.05)
    return frame, pd.Series(np.array(["no", "yes"])[y])


def sparse_table(n_rows, n_columns, density):
    """Uniform values, and two classes from a weighted sum of all the columns."""
    rng = np.random.default_rng(0)
    X = random_array((n_rows, n_columns), density=density, format="csr", dtype=np.float32, rng=rng)
    signal = X @ rng.normal(size=n_columns)
    return X, signal > np.median(signal)
