"""Grow a tree a level at a time: on a cluster, for searches, and at the top of a large table."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from whytree.grow.recipe import Recipe, Rows
from whytree.grow.splits import by_node, joined, some_splits
from whytree.kernels.column_draws import child_key, root_keys, skip_undrawn_by_node
from whytree.kernels.column_scan import choose_splits
from whytree.kernels.types import ROWS, WEIGHT, Nodes, Splits
from whytree.tree import TIE, Array

_BRANCHES = np.arange(2, dtype=np.uint64)
"""Only CART draws columns."""


class Level(NamedTuple):
    """The splits made at one depth, and the children that they have."""

    splits: Splits
    children: Rows
    stands: Array
    """By split: False where its gain, once known, fell short of a limit."""
    scanned: Array
    """The children that are open."""
    min_gain: float
    """What any later split must gain to stand."""


Splitter: TypeAlias = Callable[[Rows, Array, int], Splits]
"""Given a level's rows, its open nodes and its depth: their splits, in the order of the nodes."""


def chosen(recipe: Recipe, nodes: Nodes, candidates: Splits) -> tuple[Array, Array]:
    """The places of the winners, and what the split rule ranks each candidate by."""
    records = candidates.records
    winners, merits = np.empty(len(records), np.int64), np.empty(len(records))
    totals, criterion = np.empty(nodes.stats.shape[1]), recipe.params.criterion
    n_winners = choose_splits(recipe.rule, criterion, nodes, records, totals, merits, winners)
    return winners[:n_winners], merits


def greedy(recipe: Recipe) -> Splitter:
    """Give each node the split that the recipe likes best there.

    If it draws columns, it must be given every level from the root on.
    """
    keys = root_keys(recipe.limits.seed) if recipe.n_drawn else None

    def split(rows: Rows, scanned: Array, _depth: int) -> Splits:
        nonlocal keys
        found = (
            rows.scan(recipe, scanned) if keys is None else _scan_drawn(rows, recipe, scanned, keys)
        )
        splits = some_splits(found, chosen(recipe, rows.nodes, found)[0])
        if keys is not None:
            keys = child_key(keys[splits.records["node"], None], _BRANCHES).ravel()
        return splits

    return split


def _scan_drawn(rows: Rows, recipe: Recipe, scanned: Array, keys: Array) -> Splits:
    """Scan the columns drawn for each node, and the rest wherever those offer no split."""
    skipped = np.empty((len(keys), len(recipe.rule.grouped)), bool)
    skip_undrawn_by_node(keys, recipe.n_drawn, skipped)
    candidates, has_one = rows.scan(recipe, scanned, skipped), np.zeros(len(skipped), bool)
    has_one[candidates.records["node"]] = True
    barren = scanned[~has_one[scanned]]
    return by_node(joined([candidates, rows.scan(recipe, barren)])) if len(barren) else candidates


def open_nodes(nodes: Nodes, recipe: Recipe) -> Array:
    """Which nodes are impure and large enough to split."""
    stop, stats = recipe.stop, nodes.stats
    return (
        (nodes.loss > 0) & (stats[:, ROWS] >= stop.min_rows) & (stats[:, WEIGHT] >= stop.min_weight)
    )


def grow_levels(
    rows: Rows, recipe: Recipe, splitter: Splitter | None = None, depth: int = 0
) -> Iterator[Level]:
    """Grow on from the nodes of `rows`, which lie at `depth`."""
    split, limits = splitter or greedy(recipe), _GainLimits(recipe, len(rows.nodes.loss))
    scanned = open_nodes(rows.nodes, recipe).nonzero()[0]
    while depth < recipe.stop.max_depth and len(scanned):
        splits = split(rows, scanned, depth)
        if not len(splits.records):
            return
        parents, rows, depth = rows.nodes, rows.partition(splits), depth + 1
        stands = limits.stands(parents, splits, rows.nodes)
        is_open = open_nodes(rows.nodes, recipe) & np.repeat(stands, splits.records["n_children"])
        scanned = (is_open & (depth < recipe.stop.max_depth)).nonzero()[0]
        yield Level(splits, rows, stands, scanned, limits.min_gain)


class _GainLimits:
    """Applies the limits that need a split's gain, so that no work goes into a doomed subtree."""

    def __init__(self, recipe: Recipe, n_nodes: int) -> None:
        self.min_gain = self._given = recipe.stop.min_gain
        # With multiway splits, one that is skipped for its size can make room for a poor one.
        self._max_leaves = recipe.limits.max_leaves if recipe.two_way else None
        self._priority, self._best = np.full(n_nodes, np.inf), np.empty(0)

    def stands(self, parents: Nodes, splits: Splits, children: Nodes) -> Array:
        records = splits.records
        if not self._given and self._max_leaves is None:
            return np.ones(len(records), bool)
        loss = parents.loss[records["node"]]
        gain = loss - np.add.reduceat(children.loss, records["child"])
        stands = gain >= self._given - TIE * loss
        if self._max_leaves is not None:
            # Taken best first, a split comes no earlier than the poorest one on its path.
            priority = np.minimum(gain, self._priority[records["node"]])
            self._best = np.sort(np.append(self._best, priority[stands]))[-self._max_leaves :]
            if len(self._best) == self._max_leaves:
                stands &= priority >= self._best[0] - TIE * loss
                self.min_gain = max(self._given, float(self._best[0]))
            self._priority = np.repeat(priority, records["n_children"])
        return stands
