"""One small job of each kind. Between them they call every kernel with every signature."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from whytree import predict
from whytree.algorithms import algorithm_class, configured
from whytree.data.partitions import partitions_of
from whytree.data.training import training_set
from whytree.predict.routing import paths_to
from whytree.reasoning.contributions import shap_values
from whytree.reasoning.steps import steps
from whytree.tree import Array
from whytree.workflow.fitting import fit

_ROWS = 240
_OPTIONS: tuple[dict[str, Any], ...] = (
    {"max_leaf_nodes": 4},
    {"max_depth": 2},
    {"max_features": 2, "ccp_alpha": 0.01},
    {"splitter": "random"},
    {"splitter": "lookahead", "max_depth": 2},
    {"costs": {1: 3}},
)
"""Those that take a fit to other kernels. An algorithm is run with each that it has."""


def run_jobs(name: str) -> None:
    kind, random = algorithm_class(name), np.random.default_rng(0)
    numbers = random.normal(size=(_ROWS, 4))
    numbers[:, 1] = random.integers(0, 4, _ROWS)
    signal = numbers[:, 0] + numbers[:, 1] * (numbers[:, 2] > 0)
    for task in kind.tasks:
        classify = task == "classification"
        y = np.digitize(signal, [0, 2]) if classify else signal
        for X, weights in product(_tables(numbers), (None, random.uniform(1, 2, _ROWS))):
            _use(name, X, y, weights, classify)
        for options in _OPTIONS:
            if options.keys() <= {*kind.option_names()} and (classify or "costs" not in options):
                _use(name, _frame(numbers), y, None, classify, **options)
        if "criterion" in kind.option_names() and not classify:
            _use(name, _frame(numbers), y, None, classify, criterion="absolute_error")
        if "max_features" in kind.option_names() and not classify:
            _use(name, _frame(numbers), y, None, False, criterion="absolute_error", max_features=2)
        fit(_frame(numbers).with_columns(y=y), algorithm=name, task=task)
        # C4.5 needs its rows at hand.
        if find_spec("distributed") and name != "c45":
            _fit_on_dask(name, numbers, y, classify)
    if find_spec("distributed") and name == "cart":
        _fit_wide_bins()


def _tables(numbers: Array) -> Iterator[Any]:
    for dtype in (np.float32, np.float64):
        yield _with_missing(numbers).astype(dtype)
        yield csr_array(numbers.clip(0).astype(dtype))
    yield _frame(numbers)


def _with_missing(numbers: Array) -> Array:
    return np.where(np.arange(numbers.size).reshape(numbers.shape) % 13, numbers, np.nan)


def _frame(numbers: Array) -> pl.DataFrame:
    frame = pl.DataFrame(_with_missing(numbers), list("abcd"), orient="row", nan_to_null=True)
    return frame.with_columns(pl.col("b").cast(pl.String))


def _use(name: str, X: Any, y: Array, weights: Any, classify: bool, **options: Any) -> None:
    model = configured(name, **options).fit(training_set(X, y, weights, classify=classify))
    (predict.predict_proba if classify else predict.predict)(model, X)
    steps(model, X, y, weights)
    shap_values(model, X)
    paths_to(model.tree, predict.apply(model, X))


def _fit_on_dask(name: str, numbers: Array, y: Array, classify: bool) -> None:
    for dtype in (np.float32, np.float64):
        configured(name, max_depth=2).fit(_on_dask(numbers.astype(dtype), y, classify))


def _fit_wide_bins() -> None:
    """A cluster holds a bin's number in one byte, two or four."""
    for n_bins, dtype in product((1 << 8, 1 << 16), (np.float32, np.float64)):
        X = np.arange(2 * n_bins + 2, dtype=dtype).reshape(-1, 2)
        configured("cart", max_depth=2).fit(_on_dask(X, X[:, 0] % 7 < 3, True, 2 * n_bins))


def _on_dask(X: Array, y: Array, classify: bool, max_bins: int = 255) -> Any:
    from dask.array.core import from_array

    from whytree.cluster.source import cluster_source

    n_rows = len(X) // 2 + 1
    partitions = partitions_of(from_array(X, (n_rows, -1)), from_array(y, n_rows))
    return cluster_source(partitions, classify, None, max_bins)
