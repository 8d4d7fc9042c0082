"""Breiman's cost-complexity pruning. Losses and penalties are per unit of the root's weight."""

from typing import NamedTuple

import numpy as np

from whytree.kernels.ccp import weakest_links
from whytree.prune.subtrees import keep_splits
from whytree.tree import TIE, Array, Tree


class PruningPath(NamedTuple):
    """The nested subtrees that some penalty makes best, from the whole tree to its root."""

    alpha: Array
    """The least penalty per leaf that gives each."""
    loss: Array
    leaves: Array


def collapse_alphas(tree: Tree, loss: Array | None = None) -> Array:
    """The penalty at which each split is pruned: 0 at a leaf, and infinite if it was dictated.

    `loss` is each node's as a leaf, by default its weight times its impurity.
    """
    gain, extra = tree.split_gains(loss) / tree.weight[0], (tree.n_children - 1.0).clip(0)
    alpha, heaps = np.zeros(tree.node_count), np.full((tree.node_count, 3), -1)
    gain[tree.is_dictated] = np.inf
    weakest_links(tree.parent, gain, extra, heaps, alpha)
    return alpha


def alpha_for_size(alphas: Array, max_leaves: int) -> float:
    """The least penalty that leaves a two-way tree with these alphas at most that many leaves."""
    return float(np.sort(alphas)[-max_leaves]) if max_leaves <= len(alphas) else 0.0


def prune_at(tree: Tree, alpha: float) -> Tree:
    return keep_splits(tree, collapse_alphas(tree) > alpha * (1 + TIE)) if alpha else tree


def pruning_path(tree: Tree) -> PruningPath:
    loss = tree.weight * tree.impurity
    alphas = collapse_alphas(tree, loss)
    order = np.flatnonzero(~tree.is_leaf & (alphas < np.inf))
    order = order[np.argsort(alphas[order])]
    alpha = alphas[order]
    last = np.flatnonzero(np.append(alpha[1:], np.inf)[: len(alpha)] > alpha * (1 + TIE))
    added = np.cumsum(tree.split_gains(loss)[order])[last]
    removed = np.cumsum(tree.n_children[order] - 1)[last]
    return PruningPath(
        np.append(0.0, alpha[last]),
        (loss[tree.is_leaf].sum() + np.append(0.0, added)) / tree.weight[0],
        tree.n_leaves - np.append(0, removed),
    )
