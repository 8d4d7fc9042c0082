"""Fill in any tree's figures from rows, in memory or on a cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial, reduce
from itertools import starmap
from operator import add
from typing import Any, Protocol, TypeVar

import numpy as np

from whytree.data.training import Training
from whytree.predict import Located, route
from whytree.tree import Array, Target, Tree

T = TypeVar("T")


class Summable(Protocol):
    """Any `Source`, or other rows that are encoded for the tree."""

    def summed(self, measure: Callable[[Training], T]) -> T: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Routed(Training):
    """Rows that have been sent down a tree once, for several passes."""

    located: Located


def located_in(tree: Tree, rows: Training) -> Located:
    # A tree with other figures keeps the very arrays of its splits.
    if isinstance(rows, Routed) and rows.located.tree.feature is tree.feature:
        return rows.located
    return route(tree, rows.cells, None)


def routed(rows: Training, located: Located) -> Routed:
    return Routed(*(getattr(rows, one.name) for one in fields(Training)), located=located)


def ends_of(located: Located) -> Iterator[tuple[Any, Array, Array | None]]:
    """`Located.batches`, but with no index or share to apply where no row is spread."""
    if located.tree.spreads:
        return ((row, node.astype(np.intp), share) for row, node, share in located.batches())
    return iter([(slice(None), located.node.astype(np.intp), None)])


def part_of(by_row: Array | None, row: Any, share: Array | None) -> Any:
    """For one of those batches. None stands for 1 in every row."""
    if by_row is None:
        return share
    return by_row[row] if share is None else by_row[row] * share


def refit(tree: Tree, source: Summable, target: Target, *, only_leaves: bool = False) -> Tree:
    """The same splits with these rows' figures. A node that no row reaches has a weight of 0.

    A row that is spread is shared out by the weights that the tree already has. With `only_leaves`,
    one that stops at a split is left out.
    """
    centre = np.zeros(tree.node_count)
    if isinstance(source, Training) and target.n_passes > 1:
        source = routed(source, located_in(tree, source))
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
    def sums_of(row: Any, node: Array, share: Array | None) -> _EndSums:
        if only_leaves and not (is_kept := tree.is_leaf[node]).all():
            share = is_kept * (1.0 if share is None else share)
        counts, weights = (part_of(one, row, share) for one in (rows.counts, rows.weights))
        n_rows = np.bincount(node, counts, tree.node_count)
        weight = n_rows if weights is counts else np.bincount(node, weights, tree.node_count)
        weights = np.ones(len(node)) if weights is None else weights
        own = target.sums(rows.target[row], weights, node, centre)
        return _EndSums(np.column_stack([n_rows, weight]).astype(float), own)

    return reduce(add, starmap(sums_of, ends_of(located_in(tree, rows))))
