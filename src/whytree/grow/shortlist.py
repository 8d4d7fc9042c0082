"""The splits that lookahead tries at each node."""

from functools import lru_cache

import numpy as np

from whytree.grow.memory import MemoryRows
from whytree.grow.recipe import Scan
from whytree.grow.splits import joined, ranges, some_splits
from whytree.kernels.records import BRANCH, SIZE, Candidates, Splits
from whytree.kernels.shortlisting import thresholds_along
from whytree.tree import Array

_ALL_SUBSETS = 5


def alternatives(
    rows: MemoryRows, scan: Scan, scanned: Array, found: Candidates, count: int
) -> Splits:
    """Up to `count` splits for each node, more of them on its better columns.

    A column offers its best split first. A number column then offers thresholds that halve its
    values ever more finely, and a category column every subset of up to five categories, or
    else each category against the rest.
    """
    ranking = np.argsort(-_coarse(found.score), axis=0, kind="stable")
    rank, variant = _nearest_pairs(len(ranking), count)
    column = ranking[rank].T
    n_values = np.minimum(np.diff(rows.layout.start)[scanned, None], rows.n_keys[column])
    n_variants = np.where(scan.tabled[column], _n_subsets(n_values), 2 * n_values - 3)
    offered = (variant == 0) | ((variant <= n_variants) & (n_values > 2))
    offered &= found.score[column, np.arange(len(scanned))[:, None]] > -np.inf
    at, pair = np.nonzero(offered & (offered.cumsum(axis=1) <= count))
    column, variant = column[at, pair], variant[pair]
    node, low_rows = scanned[at], found.low_rows[column, at]

    moved = np.flatnonzero((variant > 0) & ~scan.tabled[column])
    if len(moved):
        places = low_rows[moved]
        along = _ever_finer(variant[moved])
        thresholds_along(rows.entries, rows.layout.start, node[moved], column[moved], along, places)
        low_rows[moved] = places
    splits = rows.splits(scan, node, column, low_rows)
    return _other_subsets(splits, np.where(scan.tabled[column], variant, 0))


def _coarse(score: Array) -> Array:
    """Scores with their last digits dropped, so that rounding cannot reorder equal columns."""
    best = score.max(axis=0)
    return np.round(score / np.where(best > 0, best, 1), 9)


@lru_cache(maxsize=256)
def _nearest_pairs(n_columns: int, count: int) -> tuple[Array, Array]:
    """(column rank, variant) pairs in the order to try them, with some to spare."""
    rank, variant = np.indices((min(n_columns, count), count)).reshape(2, -1)
    distance = (rank + 3) * (variant + 1) * (1 + (variant > 0))
    nearest = np.argsort(distance, kind="stable")[: 4 * count]
    return rank[nearest], variant[nearest]


def _n_subsets(n_categories: Array) -> Array:
    few = np.minimum(n_categories, _ALL_SUBSETS)
    return np.where(n_categories == few, (1 << few - 1) - 1, n_categories)


def _ever_finer(step: Array) -> Array:
    """1/2, 1/4, 3/4, 1/8, … for 1, 2, 3, 4, …: the bits of each, mirrored."""
    bits = np.arange(int(step.max()).bit_length())
    return (step[:, None] >> bits & 1) @ 0.5 ** (bits + 1)


def _other_subsets(splits: Splits, variant: Array) -> Splits:
    """Where `variant` is n > 0, make a split on categories take its nth subset, if it has one."""
    offered = variant <= _n_subsets(splits.n_runs)
    changed = np.flatnonzero(offered & (variant > 0))
    first, n_runs = splits.first_run[changed], splits.n_runs[changed]
    runs = ranges(first, n_runs)
    place, nth, size = (
        runs - first.repeat(n_runs),
        variant[changed].repeat(n_runs),
        n_runs.repeat(n_runs),
    )
    alone = (place == nth - 1) != (nth == 1)
    # Either way, the first category stays on the first branch.
    splits.runs[runs, BRANCH] = np.where(
        size <= _ALL_SUBSETS, 2 * nth >> place.clip(0, 62) & 1, alone
    )
    return some_splits(splits, offered)


def distinct(parts: list[Splits]) -> Splits:
    """These splits in order of node, less any that repeats an earlier one."""
    splits = joined(parts)
    runs = splits.runs[ranges(splits.first_run, splits.n_runs)]
    first = np.cumsum(splits.n_runs) - splits.n_runs
    # A hash of which runs go where. A collision only shortens the list.
    place = np.arange(len(runs)) - np.repeat(first, splits.n_runs)
    marks = (runs[:, SIZE] * 1_000_003 + place + 1) ** 3 * runs[:, BRANCH]
    marks = np.add.reduceat(marks, first) * 1_000_033 + splits.column
    order = np.lexsort((marks, splits.node))
    repeats = (np.diff(marks[order]) == 0) & (np.diff(splits.node[order]) == 0)
    kept = np.sort(order[np.append(True, ~repeats)])
    return some_splits(splits, kept[np.argsort(splits.node[kept], kind="stable")])
