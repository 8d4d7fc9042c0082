"""C4.5's pruning: drop the splits that are not expected to lower the errors on new rows."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from whytree.data.training import Training
from whytree.kernels import c45_prune
from whytree.kernels.c45_prune import Pessimism
from whytree.kernels.c45_relink import NO_ROOM_FOR_ITEMS, NONE, Items, Linked, Unpruned
from whytree.kernels.types import ROWS, SUMS, WEIGHT
from whytree.prune.subtrees import keep_splits
from whytree.tree import LEAF, SPREAD, STOP, Array, Tree

COLLAPSE_TOLERANCE = 1e-3
"""A subtree must lower the training errors by more than this."""
_NODES_PER_NODE, _ITEMS_PER_ROW = 2, 12
"""Room for a first attempt. Kernels cannot allocate, so one that runs out starts again."""

Action = Literal["kept", "leaf", "raised"]
_ACTIONS: tuple[Action, ...] = ("kept", "leaf", "raised")


class Collapse(NamedTuple):
    """A subtree that made no fewer training errors than a leaf, and became one."""

    node: int
    errors: float
    subtree_errors: float


class Decision(NamedTuple):
    """One comparison of estimated errors. Nodes are those of the unpruned tree."""

    node: int
    split: int
    """The node whose split stood here: another, once a branch has been raised to this place."""
    weight: float
    errors: float
    """Among the training rows, as a leaf."""
    as_leaf: float
    as_subtree: float
    as_raised: float
    """Infinite if raising is off."""
    action: Action
    """After "raised", the branch's nodes have new rows and are decided again."""


@dataclass(frozen=True, eq=False)
class Pruning:
    """A pruned tree, and how it came about. All but `tree` serves `steps`."""

    tree: Tree
    unpruned: Tree
    log: Array
    pessimism: Pessimism | None

    @cached_property
    def collapses(self) -> list[Collapse]:
        """The first stage, which also runs when pruning is off."""
        errors, below = _training_errors(self.unpruned)
        keep, reached = _lowers_errors(self.unpruned), np.ones(len(errors), bool)
        for level in self.unpruned.levels[1:]:
            reached[level] = (reached & keep)[self.unpruned.parent[level]]
        nodes = np.flatnonzero(reached & ~keep & ~self.unpruned.is_leaf).tolist()
        return [Collapse(node, float(errors[node]), float(below[node])) for node in nodes]

    @cached_property
    def decisions(self) -> list[Decision]:
        """The second stage, in the order of deciding."""
        return [
            Decision(int(node), int(split), *figures, _ACTIONS[int(action)])  # type: ignore[call-arg]
            for node, split, _largest_branch, *figures, action in self.log.tolist()
        ]


def pessimism_of(confidence: float, raises: bool) -> Pessimism:
    return Pessimism(float(confidence), -NormalDist().inv_cdf(confidence), bool(raises))


def prune_by_errors(tree: Tree, training: Training, pessimism: Pessimism | None) -> Pruning:
    """Prune a tree that C4.5 grew on `training`. Without `pessimism`, only collapse it."""
    keep = _lowers_errors(tree)
    if pessimism is None or not keep[0]:
        return Pruning(keep_splits(tree, keep), tree, np.empty((0, 9)), pessimism)
    grown, width = _grown(tree, keep, training), SUMS + training.n_classes
    n_nodes, n_items = _NODES_PER_NODE * tree.node_count, _ITEMS_PER_ROW * training.n_rows
    while True:
        linked, log = _linked(tree, keep, training.n_rows, n_nodes), np.empty((n_nodes, 9))
        items = _items(training, n_items)
        done = c45_prune.prune_by_errors(pessimism, grown, linked, items, np.empty(width), log)
        if done >= 0:
            return Pruning(_as_tree(linked, tree), tree, log[:done], pessimism)
        if done == NO_ROOM_FOR_ITEMS:
            n_items *= 4
        else:
            n_nodes *= 4


def _training_errors(tree: Tree) -> tuple[Array, Array]:
    """By node: as a leaf, and as it stands."""
    errors = tree.weight - tree.outcome.max(axis=1)
    return errors, tree.subtree_sums(np.where(tree.is_leaf, errors, 0.0))


def _lowers_errors(tree: Tree) -> Array:
    errors, below = _training_errors(tree)
    return below < errors - COLLAPSE_TOLERANCE


def _grown(tree: Tree, keep: Array, training: Training) -> Unpruned:
    used = np.unique(tree.feature[keep])
    cells = np.array([training.cells.column(feature) for feature in used.tolist()], float)
    target = training.target.astype(np.uint16)
    counts = np.empty(0) if training.counts is None else training.counts.astype(float)
    splits = used.searchsorted(tree.feature), tree.first_cut.copy()
    return Unpruned(*splits, cells, target, counts, np.isnan(cells).any(axis=0))


def _linked(tree: Tree, keep: Array, n_rows: int, room: int) -> Linked:
    n, nodes = tree.node_count, np.arange(tree.node_count)
    split, parent, child, sibling, code, first, end, top = np.empty((8, room), np.int64)
    split[:n], parent[:n], child[:n] = np.where(keep, nodes, NONE), tree.parent, tree.first_child
    sibling[:n] = np.where(tree.parent == np.append(tree.parent[1:], n), nodes + 1, NONE)
    code[:n] = nodes - tree.first_child[tree.parent]
    code[1:n][np.diff(tree.code_start)[tree.parent[1:]] > 0] = tree.codes
    first[0], end[0], top[0] = 0, n_rows, n_rows
    stats, settled = np.empty((2, room, SUMS + tree.outcome.shape[1]))
    return Linked(
        *(split, parent, child, sibling, code, stats, settled),
        estimate=np.empty(room),
        met_missing=np.zeros(room, bool),
        first=first,
        end=end,
        top=top,
        n_shared=np.empty(room, np.int64),
        known=np.empty(room),
        n_used=np.array([n]),
    )


def _items(training: Training, room: int) -> Items:
    """Every row at its full weight, and then room."""
    n_rows, row, weight = training.n_rows, np.empty(room, np.uint32), np.empty(room)
    row[:n_rows] = np.arange(n_rows)
    weight[:n_rows] = 1.0 if training.weights is None else training.weights
    n_codes = max(2, *(len(column.categories) for column in training.schema.columns))
    return Items(row, weight, np.empty(n_rows, np.int64), np.full(n_codes, NONE))


def _as_tree(linked: Linked, unpruned: Tree) -> Tree:
    room = linked.n_used[0]
    order, n_children, loss = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
    n_nodes = c45_prune.list_nodes(linked, order, n_children, loss)
    order, n_children = order[:n_nodes], n_children[:n_nodes]
    split, stats, splits = linked.split[order], linked.stats[order], n_children > 0
    cut = unpruned.first_cut[split]
    by_category, by_cut = splits & np.isnan(cut), splits & ~np.isnan(cut)
    listed = np.repeat(by_category, n_children)
    branch = np.arange(n_nodes - 1) - np.repeat(n_children.cumsum() - n_children, n_children)
    return Tree(
        feature=np.where(splits, unpruned.feature[split], LEAF).astype(np.int32),
        n_children=n_children,
        cut_start=np.append(0, by_cut.cumsum()),
        cuts=cut[by_cut],
        code_start=np.append(0, (n_children * by_category).cumsum()),
        codes=linked.code[order[1:]][listed].astype(np.int32),
        code_branch=branch[listed].astype(np.int32),
        missing=np.where(splits, SPREAD, STOP).astype(np.int32),
        missing_learned=splits & linked.met_missing[order],
        unseen=np.full(n_nodes, STOP, np.int32),
        n_rows=stats[:, ROWS].astype(np.int64),
        weight=stats[:, WEIGHT].copy(),
        outcome=stats[:, SUMS:].copy(),
        impurity=loss[:n_nodes] / stats[:, WEIGHT],
    )
