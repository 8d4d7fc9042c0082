"""Grow the greedy tree: a level at a time while that pays, and then by whole subtrees."""

import numpy as np

from whytree.grow.assembly import GrowingTree
from whytree.grow.levels import grow_levels
from whytree.grow.memory import MemoryRows
from whytree.grow.recipe import Progress, Recipe, Rows
from whytree.grow.subtrees import grow_subtrees
from whytree.kernels.grower import is_open
from whytree.kernels.types import ROWS, Nodes, Splits
from whytree.prune import best_first, keep_splits
from whytree.tree import Array, Schema, Tree

_SHARED_CELLS = 400_000
"""From this size, threads share a node's columns, if there are too few nodes to go round."""
_LEVELLED_CELLS, _FEW_CELLS = 2_000_000, 30_000
"""Under a limit on leaves, levels make the fewest splits that it will undo. That repays their cost
in a larger table than this, until its open nodes hold only a few cells."""


def grow_tree(rows: Rows, schema: Schema, recipe: Recipe, progress: Progress | None = None) -> Tree:
    """Grow a tree from the root in `rows`, within the recipe's limits."""
    grown, bounds, stop = GrowingTree(rows.nodes), rows.bounds, recipe.stop
    meter = _Meter(progress, rows.nodes, stop.max_depth)
    numbers = scanned = np.zeros(int(is_open(stop, rows.nodes, 0, 0)), np.int64)
    levels, fallen = grow_levels(rows, recipe), []
    while len(scanned) and _needs_levels(rows, recipe, scanned):
        if (level := next(levels, None)) is None:
            scanned = scanned[:0]
            break
        fallen.append(numbers[level.splits.records["node"][~level.stands]])
        numbers = grown.add_level(numbers, level.splits, level.children.nodes)
        meter.advance(level.children.nodes)
        rows, scanned, stop = level.children, level.scanned, stop._replace(min_gain=level.min_gain)

    def record(known: Array, splits: Splits, made: Nodes) -> Array:
        meter.advance(made)
        return grown.add(known, splits, made)

    if len(scanned) and isinstance(rows, MemoryRows):
        grow_subtrees(rows, scanned, numbers[scanned], stop, record)
    del rows, levels
    tree, order = grown.tree(bounds, schema, recipe)
    if any(map(len, fallen)):
        tree = keep_splits(tree, ~np.isin(order, np.concatenate(fallen)))
    max_leaves = recipe.limits.max_leaves
    return tree if max_leaves is None else best_first(tree, max_leaves)


def _needs_levels(rows: Rows, recipe: Recipe, scanned: Array) -> bool:
    if not (isinstance(rows, MemoryRows) and rows.is_summable):
        return True
    growth = rows.growth
    if growth.spreads or recipe.n_drawn or growth.training.n_cells <= _SHARED_CELLS:
        return False
    sizes = rows.sizes[scanned]
    if recipe.limits.max_leaves is not None and recipe.two_way:
        n_cells = sizes.sum() * len(recipe.rule.grouped)
        return bool(growth.training.n_cells > _LEVELLED_CELLS and n_cells > _FEW_CELLS)
    is_large = sizes.max() * len(growth.ranked.presorted) > _SHARED_CELLS
    return bool(is_large and sizes.max() * growth.threads.count > 1.5 * sizes.sum())


class _Meter:
    """Reports the rows partitioned so far, as a share of what a balanced tree would take."""

    def __init__(self, progress: Progress | None, root: Nodes, max_depth: int) -> None:
        self._progress, self._root, self._max_depth, self._done = progress, root, max_depth, 0.0

    def advance(self, made: Nodes) -> None:
        if self._progress is not None:
            n_rows = self._root.stats[0, ROWS]
            self._done += made.stats[:, ROWS].sum()
            self._progress(min(1.0, self._done / n_rows / min(np.log2(n_rows), self._max_depth)))
