"""The tree itself: immutable parallel arrays with one entry per node.

Nodes are numbered level by level from the root, 0, so parents come before their children and
siblings are adjacent. A *branch* is a child's position among its siblings.

A split on a number or date column is a list of ascending *cuts*: a value takes the branch numbered
by how many cuts lie below it, so `x <= cut` goes low. A split on a category column lists category
*codes*, ascending, each with its branch. Either kind also says where a missing value goes, and a
category split where a code that it does not list goes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

LEAF = -2
"""The `feature` of a node with no split, as in scikit-learn."""
SPREAD = -1
"""In place of a branch: the row goes down every branch, in proportion to their weights."""
STOP = -2
"""In place of a branch: the row takes this node's own answer."""
TIE = 1e-10
"""Scores, weights and probabilities closer than this share of their scale are equal."""


class Origin(IntEnum):
    """Where a split came from."""

    GREEDY = 0
    """The algorithm's own rule chose it, from the node's rows alone."""
    SEARCH = 1
    """A search chose it over that one, for the tree that it leads to."""
    DICTATED = 2
    """The user asked for it."""


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree. The module's docstring defines the terms."""

    feature: Array
    """int32: the column split on, or `LEAF`."""
    n_children: Array
    """int32: 0 at a leaf. One more than the intervals if missing values have their own."""
    cut_start: Array
    """int64, one longer than the nodes: each node's slice of `cuts`."""
    cuts: Array
    """float64."""
    code_start: Array
    """int64, one longer than the nodes: each node's slice of `codes` and `code_branch`."""
    codes: Array
    """int32."""
    code_branch: Array
    """int32."""
    missing: Array
    """int32: the branch of a missing value, `SPREAD` or `STOP`."""
    missing_learned: Array
    """bool: training rows with a missing value reached this split."""
    unseen: Array
    """int32: the branch of a category that the split does not list, or `STOP`."""
    n_rows: Array
    """int64: training rows that reached the node, wholly or in part."""
    weight: Array
    """float64: their total weight. It is 0 only where no row of a refit reached the node."""
    outcome: Array
    """float64, a row per node: the observed weight of each class, or the mean or median."""
    impurity: Array
    """float64, per unit of weight: as the target's `impurity` names it."""
    test: Array | None = None
    """float64, a row per node: a significance test's statistic, degrees of freedom and the
    natural logarithm of its adjusted p-value. Zeros at leaves."""
    origin: Array | None = None
    """int8: each split's `Origin`. None where all are greedy."""
    value: Array | None = None
    """float64, a row per node: what it predicts. None where that is just what it observed."""
    unseen_learned: Array | None = None
    """bool: training rows took the `unseen` branch, their categories being too rare to list."""
    dispersion: Array | None = None
    """float64: how many times groups of rows, or of events, multiply the variance of `outcome`."""

    def __post_init__(self) -> None:
        for array in self.arrays().values():
            array.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that copies are read-only too and caches stay behind.
        return Tree, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"Tree({self.node_count} nodes, {self.n_leaves} leaves, depth {self.max_depth})"

    def arrays(self) -> dict[str, Array]:
        """The stored arrays by field name, less the optional ones that are absent."""
        named = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return {name: array for name, array in named if array is not None}

    @property
    def node_count(self) -> int:
        return len(self.feature)

    @cached_property
    def is_leaf(self) -> Array:
        return self.n_children == 0

    @cached_property
    def is_dictated(self) -> Array:
        origin = np.zeros(self.node_count) if self.origin is None else self.origin
        return origin == Origin.DICTATED

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @cached_property
    def first_child(self) -> Array:
        """Each node's first child. At a leaf, where its children would begin."""
        return np.cumsum(self.n_children, dtype=np.int64) - self.n_children + 1

    @cached_property
    def parent(self) -> Array:
        """Each node's parent; -1 at the root."""
        return np.concatenate(([-1], np.repeat(np.arange(self.node_count), self.n_children)))

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth, for passes that work down or up a whole level at a time."""
        levels = [slice(0, 1)]
        while (start := levels[-1].stop) < self.node_count:
            levels.append(slice(start, int(self.first_child[start])))
        return levels

    @cached_property
    def depth(self) -> Array:
        sizes = [level.stop - level.start for level in self.levels]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def max_depth(self) -> int:
        return len(self.levels) - 1

    @cached_property
    def leaves_below(self) -> Array:
        """How many leaves lie under each node; 1 at a leaf."""
        return self.subtree_sums(self.is_leaf.astype(np.int64))

    @cached_property
    def used_features(self) -> Array:
        """The columns that some split reads, ascending."""
        return np.unique(self.feature[~self.is_leaf])

    @cached_property
    def heaviest_branch(self) -> Array:
        """Each split's branch of most weight, the first of any that tie."""
        return heaviest_branches(self.n_children, self.weight)

    @cached_property
    def spreads(self) -> bool:
        """Whether a row with a missing value can reach more than one leaf."""
        return bool(np.any(self.missing[~self.is_leaf] == SPREAD))

    @cached_property
    def branch_share(self) -> Array:
        """Each node's share of a row that its parent spreads. Even, if the parent has no rows."""
        whole = self.weight[self.parent]
        even = 1 / self.n_children[self.parent].clip(1)
        return np.divide(self.weight, whole, out=even, where=whole > 0)

    def all_dictated(self) -> "Tree":
        return replace(self, origin=~self.is_leaf * np.int8(Origin.DICTATED))

    def inherited(self, by_node: Array) -> Array:
        """The same, with its parent's entry for each node that has no rows."""
        if self.weight.all():
            return by_node
        source = np.arange(self.node_count)
        for level in self.levels[1:]:
            source[level] = np.where(self.weight[level], source[level], source[self.parent[level]])
        return by_node[source]

    def subtree_sums(self, by_node: Array) -> Array:
        """Each node's own value plus those of all the nodes under it."""
        sums = by_node.copy()
        for level in self.levels[:0:-1]:
            # Given a view of `sums`, NumPy would copy all of it at every level.
            np.add.at(sums, self.parent[level], sums[level].copy())
        return sums

    def split_gains(self, loss: Array | None = None) -> Array:
        """How far each split lowers a loss by node, by default weight times impurity."""
        loss = self.weight * self.impurity if loss is None else loss
        below = np.bincount(self.parent[1:], loss[1:], self.node_count)
        return np.where(self.is_leaf, 0.0, loss - below)

    def children(self, node: int) -> range:
        first = self.first_child.item(node)
        return range(first, first + self.n_children.item(node))

    def node_cuts(self, node: int) -> Array:
        return self.cuts[self.cut_start[node] : self.cut_start[node + 1]]

    def node_codes(self, node: int) -> tuple[Array, Array]:
        """The category codes that a split lists, and the branch of each."""
        listed = slice(self.code_start[node], self.code_start[node + 1])
        return self.codes[listed], self.code_branch[listed]

    def listed_codes(self, feature: int) -> list[int]:
        """The categories of a column that some split lists."""
        owner = np.repeat(self.feature, np.diff(self.code_start))
        return np.unique(self.codes[owner == feature]).tolist()

    def branch_by_code(self, node: int) -> dict[int, int]:
        codes, branches = self.node_codes(node)
        return dict(zip(codes.tolist(), branches.tolist(), strict=True))

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`, both included."""
        nodes = [int(node)]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def preorder(self, max_depth: int | None = None) -> Iterator[int]:
        """Nodes in reading order: each one, then all that lies under it."""
        waiting = [0]
        while waiting:
            node = waiting.pop()
            yield node
            if self.n_children.item(node) and (max_depth is None or self.depth[node] < max_depth):
                waiting.extend(reversed(self.children(node)))

    @cached_property
    def first_cut(self) -> Array:
        """Each node's lowest cut, or NaN if it has none."""
        first_cut = np.full(self.node_count, np.nan)
        has_cut = np.diff(self.cut_start) > 0
        first_cut[has_cut] = self.cuts[self.cut_start[:-1][has_cut]]
        return first_cut


def heaviest_branches(n_children: Array, weight: Array) -> Array:
    """Each node's branch of most weight, the first of any that tie; 0 at a leaf."""
    heaviest = np.zeros(len(n_children), np.int32)
    splits = np.flatnonzero(n_children)
    if 2 * len(splits) + 1 == len(weight):
        # Every split has two branches, which is ten times quicker to settle.
        heaviest[splits] = weight[1::2] < weight[2::2] * (1 - TIE)
    else:
        sizes = n_children[splits]
        first = np.cumsum(sizes) - sizes
        most = np.repeat(np.maximum.reduceat(weight[1:], first), sizes)
        tied = np.flatnonzero(weight[1:] >= most * (1 - TIE))
        heaviest[splits] = tied[np.searchsorted(tied, first)] - first
    return heaviest
