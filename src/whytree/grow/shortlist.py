"""The splits that lookahead tries at each node."""

import numpy as np

from whytree.grow.memory import MemoryRows
from whytree.grow.recipe import Scan
from whytree.grow.splits import joined, ranges, some_splits
from whytree.kernels.records import BRANCH, SIZE, Candidates, Splits
from whytree.kernels.shortlisting import thresholds_along
from whytree.tree import Array


def alternatives(
    rows: MemoryRows, scan: Scan, scanned: Array, found: Candidates, count: int
) -> Splits:
    """Up to `count` splits for each node, more of them on its better columns.

    A column offers its best split first. A number column then offers thresholds that halve its
    values ever more finely, and a category column each category against the rest.
    """
    ranking = np.argsort(-_coarse(found.score), axis=0, kind="stable")
    rank, variant = _best_pairs(len(ranking), count)
    at = np.repeat(np.arange(len(scanned)), len(rank))
    column, variant = ranking[rank].T.ravel(), np.tile(variant, len(scanned))
    n_rows = np.diff(rows.layout.start)[scanned[at]]
    n_variants = np.minimum(n_rows, rows.n_keys[column])
    offered = (found.score[column, at] > -np.inf) & (variant <= n_variants * 2)
    at, column, variant = at[offered], column[offered], variant[offered]
    node, low_rows = scanned[at], found.low_rows[column, at]

    moved = np.flatnonzero((variant > 0) & ~scan.tabled[column])
    if len(moved):
        places = low_rows[moved]
        along = _ever_finer(variant[moved])
        thresholds_along(rows.entries, rows.layout.start, node[moved], column[moved], along, places)
        low_rows[moved] = places
    splits = rows.splits(scan, node, column, low_rows)
    return _one_against_the_rest(splits, np.where(scan.tabled[column], variant, 0))


def _coarse(score: Array) -> Array:
    """Scores with their last digits dropped, so that rounding cannot reorder equal columns."""
    best = score.max(axis=0)
    return np.round(score / np.where(best > 0, best, 1), 9)


def _best_pairs(n_columns: int, count: int) -> tuple[Array, Array]:
    """The `count` (column rank, variant) pairs that are nearest to (0, 0)."""
    rank, variant = np.indices((min(n_columns, count), count)).reshape(2, -1)
    nearest = np.argsort((rank + 3) * (variant + 1) * (1 + (variant > 0)), kind="stable")[:count]
    return rank[nearest], variant[nearest]


def _ever_finer(step: Array) -> Array:
    """1/2, 1/4, 3/4, 1/8, … for 1, 2, 3, 4, …: the bits of each, mirrored."""
    bits = np.arange(int(step.max()).bit_length())
    return (step[:, None] >> bits & 1) @ 0.5 ** (bits + 1)


def _one_against_the_rest(splits: Splits, lone: Array) -> Splits:
    """Where `lone` is n > 0, set the nth category against the others, if there is one."""
    offered = lone <= splits.n_runs
    changed = np.flatnonzero(offered & (lone > 0))
    first, n_runs = splits.first_run[changed], splits.n_runs[changed]
    splits.runs[ranges(first, n_runs), BRANCH] = np.repeat(lone[changed] == 1, n_runs)
    splits.runs[first + lone[changed] - 1, BRANCH] = lone[changed] > 1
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
