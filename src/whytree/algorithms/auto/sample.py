"""The rows and columns that splits are sought in: all of them, unless the table is large."""

import zlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whytree.algorithms.cart import Cart
from whytree.data.cells import Cells
from whytree.data.hashing import row_hashes
from whytree.data.training import Training, concatenated
from whytree.grow.source import Source, root_rows
from whytree.kernels.threads import Threads
from whytree.tree import Array, Schema

MOST_COLUMNS = 200
MOST_CELLS, FEWEST_ROWS, MOST_ROWS = 2_000_000, 20_000, 100_000
_MANY_CATEGORIES, _ROWS_PER_CATEGORY = 32, 4


class Sample(NamedTuple):
    rows: Training
    """Weighted to stand for the table, and with only these of its columns:"""
    features: Array
    sizes: Array
    """By row: the cases of the table that it stands for."""
    thinning: float
    """At most one row in this many was taken."""


def too_sparse(schema: Schema, table_rows: int) -> list[int]:
    """Columns with so few rows to a category that a split on one could only list rows."""
    most = max(_MANY_CATEGORIES, table_rows // _ROWS_PER_CATEGORY)
    crowded = np.flatnonzero(schema.n_categories > most).tolist()
    return [at for at in crowded if schema.columns[at].kind == "category"]


def sample_of(source: Source, seed: int, threads: Threads) -> Sample:
    features = _best_columns(source, threads)
    n_wanted = np.clip(MOST_CELLS // max(1, len(features)), FEWEST_ROWS, MOST_ROWS)
    rates = _sampling_rates(source, n_wanted)
    rows = concatenated(parts := source.summed(partial(_drawn, features, rates, seed)))
    # The draw has already put one part in the order of all its columns.
    if len(parts) > 1 or rates.min() == 1 or len(features) < len(source.schema.columns):
        rows = rows.take(_order_by_content(rows, np.arange(len(features))))
    each = 1 / rates[_strata(rows)]
    sizes = each if rows.counts is None else each * rows.counts
    return Sample(rows.reweighted(each), features, sizes, float(1 / rates.min()))


def _best_columns(source: Source, threads: Threads) -> Array:
    """Of too many, those whose best split of the whole table gains most."""
    is_usable = np.ones(len(source.schema.columns), bool)
    is_usable[too_sparse(source.schema, source.table_rows)] = False
    if is_usable.sum() <= MOST_COLUMNS:
        return np.flatnonzero(is_usable)
    recipe = Cart().recipe(source)
    recipe = replace(recipe, params=recipe.params._replace(best_only=False))
    found = root_rows(source, recipe, threads).scan(recipe, np.zeros(1, np.int64)).records
    found = found[is_usable[found["column"]]]
    return np.sort(found["column"][np.argsort(-found["score"], kind="stable")[:MOST_COLUMNS]])


def _strata(rows: Training) -> Array:
    return rows.target.astype(np.intp) if rows.n_classes else np.zeros(rows.n_rows, np.intp)


def _stratum_sizes(rows: Training) -> Array:
    return np.bincount(_strata(rows), minlength=rows.n_classes)


def _sampling_rates(source: Source, n_wanted: int) -> Array:
    """By class. Each gives as many rows, or all that it has, so that a rare one is not lost."""
    if source.n_rows <= n_wanted:
        return np.ones(max(1, source.n_classes))
    sizes = source.summed(_stratum_sizes)
    ascending = np.sort(sizes)
    quota = (n_wanted - (ascending.cumsum() - ascending)) / np.arange(len(sizes), 0, -1)
    return np.minimum(1.0, quota.max() / sizes.clip(1))


def _order_by_content(rows: Training, features: Array) -> Array:
    """Folds and samples are drawn by position, and must not follow the order that rows came in."""
    ties = (rows.groups, rows.times, rows.counts, rows.weights, rows.target)
    hashes = row_hashes(rows.cells, features.tolist())
    return np.lexsort([*(one for one in ties if one is not None), hashes])


def _drawn(features: Array, rates: Array, seed: int, rows: Training) -> list[Training]:
    if rates.min() < 1:
        order = _order_by_content(rows, features)
        # Each partition of a cluster draws differently.
        rng = np.random.default_rng([seed, zlib.crc32(rows.target[order].tobytes())])
        rows = rows.take(order[rng.random(rows.n_rows) < rates[_strata(rows)[order]]])
    if len(features) == len(rows.schema.columns) and not rows.cells.is_sparse:
        return [rows]
    schema = replace(rows.schema, columns=tuple(rows.schema.columns[at] for at in features))
    columns = {at: np.ascontiguousarray(rows.cells.column(own)) for at, own in enumerate(features)}
    return [replace(rows, schema=schema, cells=Cells(columns, rows.n_rows))]
