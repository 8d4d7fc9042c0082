"""Grow a tree a level at a time, so that Python runs per level and never per node."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from whytree.data.limits import require_room_for_counts
from whytree.grow.recipe import Limits, Progress, Recipe, Rows, some_nodes
from whytree.kernels.records import ROWS, SUMS, WEIGHT, Candidates, Nodes, Splits
from whytree.tree import TIE, Array


class Level(NamedTuple):
    """The splits made at one depth, and the children that they have."""

    splits: Splits
    children: Nodes
    stands: Array | None
    """By split: False where its gain, once known, fell short of a limit. None if all stand."""


Splitter: TypeAlias = Callable[[Rows, Array, int], Splits | None]
"""Given a level's rows, its open nodes and its depth: their splits, in the order of the nodes."""


def greedy(recipe: Recipe) -> Splitter:
    """Give each node the split that the recipe likes best there."""
    n_columns = len(recipe.scan.tabled)
    n_drawn = recipe.limits.max_features or n_columns
    rng = np.random.default_rng(recipe.limits.seed) if n_drawn < n_columns else None

    def split(rows: Rows, scanned: Array, _depth: int) -> Splits | None:
        if rng is None:
            found = rows.scan(recipe.scan, scanned)
        else:
            draws = rng.random((n_columns, len(scanned))).argsort(axis=0)
            found = _scan_drawn(rows, recipe, scanned, draws >= n_drawn)
        column = recipe.choose(recipe.scan.rules, some_nodes(rows.nodes, scanned), found)
        at = (column >= 0).nonzero()[0]
        if not len(at):
            return None
        return rows.splits(recipe.scan, scanned[at], column[at], found.low_rows[column[at], at])

    return split


def _scan_drawn(rows: Rows, recipe: Recipe, scanned: Array, skipped: Array) -> Candidates:
    """Scan the columns drawn for each node, and the rest wherever those offer no split."""
    found = rows.scan(recipe.scan, scanned, skipped)
    barren = np.flatnonzero(found.score.max(axis=0) == -np.inf)
    if len(barren):
        for whole, part in zip(found, rows.scan(recipe.scan, scanned[barren]), strict=True):
            whole[:, barren] = part
    return found


def open_nodes(nodes: Nodes, recipe: Recipe) -> Array:
    """Which nodes are impure and large enough to split."""
    rules, limits = recipe.scan.rules, recipe.limits
    is_open = (nodes.loss > 0) & (
        nodes.stats[:, ROWS] >= max(limits.min_split_rows, 2 * rules.min_rows)
    )
    if least_weight := max(limits.min_split_weight, 2 * rules.min_weight):
        is_open &= nodes.stats[:, WEIGHT] >= least_weight
    return is_open


def deepest(limits: Limits) -> int:
    """The depth that no node passes."""
    by_leaves = 1 << 62 if limits.max_leaves is None else limits.max_leaves - 1
    return by_leaves if limits.max_depth is None else min(limits.max_depth, by_leaves)


def grow_levels(
    rows: Rows,
    recipe: Recipe,
    splitter: Splitter | None = None,
    depth: int = 0,
    progress: Progress | None = None,
) -> Iterator[Level]:
    """Grow on from the nodes of `rows`, which lie at `depth`."""
    split = splitter or greedy(recipe)
    judge = _Judge(recipe, len(rows.nodes.loss))
    is_open, max_depth = open_nodes(rows.nodes, recipe), deepest(recipe.limits)
    # Lookahead's trial subtrees start lower down, and are bounded by their work.
    n_nodes, n_sums = 1, (rows.nodes.stats.shape[1] - SUMS) * (depth == 0)
    n_rows, done = rows.nodes.stats[:, ROWS].sum(), 0.0
    while depth < max_depth and len(scanned := is_open.nonzero()[0]):
        if (splits := split(rows, scanned, depth)) is None:
            return
        n_nodes += int(splits.n_children.sum())
        require_room_for_counts(n_nodes, n_sums)
        parents, rows, depth = rows.nodes, rows.divide(splits), depth + 1
        is_open, stands = open_nodes(rows.nodes, recipe), judge.stands(parents, splits, rows.nodes)
        if stands is not None:
            is_open &= np.repeat(stands, splits.n_children)
        yield Level(splits, rows.nodes, stands)
        if progress is not None:
            # A node of n rows has about log2(n) levels to go.
            sizes = rows.nodes.stats[is_open, ROWS]
            done += parents.stats[scanned, ROWS].sum() / n_rows
            left = (sizes * np.minimum(np.log2(sizes), max_depth - depth)).sum() / n_rows
            progress(done / (done + left))


class _Judge:
    """Applies the limits that need a split's gain, so that no work goes into a doomed subtree."""

    def __init__(self, recipe: Recipe, n_nodes: int) -> None:
        self._min_gain = recipe.limits.min_gain
        # With multiway splits, one that is skipped for its size can make room for a poor one.
        self._max_leaves = recipe.limits.max_leaves if recipe.two_way else None
        self._priority, self._best = np.full(n_nodes, np.inf), np.empty(0)

    def stands(self, parents: Nodes, splits: Splits, children: Nodes) -> Array | None:
        if not self._min_gain and self._max_leaves is None:
            return None
        loss = parents.loss[splits.node]
        gain = loss - np.add.reduceat(children.loss, splits.n_children.cumsum() - splits.n_children)
        stands = gain >= self._min_gain - TIE * loss
        if self._max_leaves is not None:
            # Taken best first, a split comes no earlier than the poorest one on its path.
            priority = np.minimum(gain, self._priority[splits.node])
            self._best = np.sort(np.append(self._best, priority[stands]))[-self._max_leaves :]
            if len(self._best) == self._max_leaves:
                stands &= priority >= self._best[0] - TIE * loss
            self._priority = np.repeat(priority, splits.n_children)
        return stands
