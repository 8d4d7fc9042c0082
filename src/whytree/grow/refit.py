"""Fill in any tree's figures from rows, in memory or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from whytree.data.training import Training
from whytree.predict import route
from whytree.tree import Array, Target, Tree

T = TypeVar("T")


class Summable(Protocol):
    """Any `Source`, or other rows that are encoded for the tree."""

    def summed(self, measure: Callable[[Training], T]) -> T: ...


def refit(tree: Tree, source: Summable, target: Target, *, only_leaves: bool = False) -> Tree:
    """The same splits with these rows' figures. A node that no row reaches has a weight of 0.

    A row that is spread is shared out by the weights that the tree already has. With `only_leaves`,
    one that stops at a split is left out.
    """
    centre = np.zeros(tree.node_count)
    for _ in range(target.n_passes):
        sums = source.summed(partial(_end_sums, tree, target, centre, only_leaves))
        outcome, loss = target.figures(tree, sums.sizes[:, 1], sums.of_target, centre)
        centre = outcome[:, 0]
    n_rows, weight = tree.subtree_sums(sums.sizes).T
    return replace(
        tree,
        n_rows=np.rint(n_rows).astype(np.int64),
        weight=weight.copy(),
        outcome=outcome,
        impurity=loss / weight.clip(1e-300),
        value=None,
        dispersion=None,
    )


@dataclass(frozen=True)
class _EndSums:
    """Of the rows that end at each node."""

    sizes: Array
    """Their number and their weight."""
    of_target: Any

    def __add__(self, other: "_EndSums") -> "_EndSums":
        return _EndSums(self.sizes + other.sizes, self.of_target + other.of_target)


def _end_sums(
    tree: Tree, target: Target, centre: Array, only_leaves: bool, rows: Training
) -> _EndSums:
    def sums_of(row: Any, node: Array, share: Array) -> _EndSums:
        share = share * tree.is_leaf[node] if only_leaves else share
        counts = share if rows.counts is None else share * rows.counts[row]
        weights = share if rows.weights is None else share * rows.weights[row]
        sizes = [np.bincount(node, one, tree.node_count) for one in (counts, weights)]
        own = target.sums(rows.target[row], weights, node.astype(np.intp), centre)
        return _EndSums(np.column_stack(sizes).astype(float), own)

    none = sums_of(slice(0), np.empty(0, np.intp), np.empty(0))
    return sum((sums_of(*batch) for batch in route(tree, rows.cells, None).batches()), none)
