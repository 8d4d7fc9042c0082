"""Judge every pruned form of a tree on held-out rows, and pick a size.

All trees are pruned at one ladder of penalties, so that folds can be added up rung by rung.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from whytree.data.training import Training
from whytree.grow.source import Source
from whytree.predict import route
from whytree.prune import collapse_alphas
from whytree.tree import TIE, Array, Model, PruningTable

RUNGS = np.logspace(0.05, -6, 122)
"""Penalties per leaf as shares of the root's loss, twenty to a factor of ten."""
_BLUR = np.exp(-0.5 * (np.arange(-8, 9) / 2.5) ** 2)
"""Neighbouring rungs are averaged, since the lowest point of a ragged curve is mostly luck."""
MARGIN = 0.25
"""Standard errors by which a tree that is harder to explain must win."""
LEAF_SHARE, LEAF_MISTAKES = 0.001, 0.1
"""Each leaf is more to read, so it must save this share of the held-out loss, and this part of one
average mistake. The second matters where the table is small or the loss is near nothing."""


def node_losses(model: Model) -> Array:
    """What each node would lose on its training rows as a leaf: errors, cost or squared error."""
    tree = model.tree
    if not model.is_classifier:
        return tree.weight * tree.impurity
    if model.costs is None:
        return tree.weight - tree.outcome.max(axis=1)
    return (tree.outcome @ model.costs).min(axis=1)


def pruning_losses(model: Model) -> Array:
    """The same, with a little impurity to rank the many subtrees that make equally many errors."""
    losses, tree = node_losses(model), model.tree
    impurity = tree.weight * tree.impurity
    return losses + 1e-3 * losses[0] / impurity[0] * impurity if impurity[0] else losses


class Ladder:
    """One tree, pruned at each of some descending penalties."""

    def __init__(self, model: Model, penalties: Array) -> None:
        self.model, self.penalties = model, penalties
        tree = model.tree
        self.alphas = collapse_alphas(tree, pruning_losses(model))
        # A subtree that changes no decision only ever adds to the reading.
        if model.is_classifier:
            losses = node_losses(model)
            self.alphas[collapse_alphas(tree, losses) <= TIE * losses[0] / tree.weight[0]] = 0
        self._order = np.argsort(-self.alphas)
        self._n_splits = np.searchsorted(-self.alphas[self._order], -penalties)
        self.leaves = self._n_splits + 1

    def total(self, by_node: Array) -> Array:
        """At each penalty, the sum of `by_node` over the leaves."""
        saved = np.cumsum(self.model.tree.split_gains(by_node)[self._order])
        return (by_node[0] - np.append(0.0, saved)[self._n_splits]).clip(0)


class Trial(NamedTuple):
    """Sums over held-out rows and over folds, at each penalty."""

    loss: Array
    squares: Array
    """Of each row's weighted loss."""
    n_mistakes: Array
    """Rows with any loss."""
    leaves: Array
    weight: float
    n_rows: int
    n_folds: int

    def mean_loss(self) -> Array:
        padded = np.pad(self.loss / self.weight, len(_BLUR) // 2, "edge")
        return np.convolve(padded, _BLUR / _BLUR.sum(), "valid")

    def standard_error(self) -> Array:
        return np.sqrt((self.squares - self.loss**2 / self.n_rows).clip(0)) / self.weight

    def priced(self) -> Array:
        """The held-out loss with the price of size, which is what the choice minimises."""
        loss, mistake = self.mean_loss(), self.loss[0] / max(self.n_mistakes[0], 1) / self.weight
        return loss + (LEAF_SHARE * loss + LEAF_MISTAKES * mistake) * self.leaves / self.n_folds

    def clearly_beats(self, other: "Trial") -> bool:
        rung = other.best_rung()
        margin = MARGIN * other.standard_error()[rung]
        return bool(self.priced().min() < (other.priced()[rung] - margin) * (1 - 1e-6))

    def best_rung(self) -> int:
        priced = self.priced()
        return int(np.argmax(priced <= priced.min() * (1 + 1e-6)))


def trial(ladder: Ladder, held: Source) -> Trial:
    loss, squares, n_mistakes = map(
        ladder.total, held.summed(partial(_held_out_losses, ladder.model))
    )
    return Trial(loss, squares, n_mistakes, ladder.leaves, held.total_weight, held.n_rows, 1)


def added(trials: list[Trial]) -> Trial:
    return Trial(*map(sum, zip(*trials, strict=True)))  # type: ignore[arg-type]


def _held_out_losses(model: Model, held: Training) -> Array:
    """For each node as a leaf, its rows' weighted losses: their sum, squares and count."""
    tree = model.tree
    sums = np.zeros((3, tree.node_count))
    node = route(tree, held.cells).node.astype(np.intp)
    target = held.target.astype(np.intp) if model.is_classifier else held.target
    weights = np.ones(held.n_rows) if held.weights is None else held.weights
    while len(node):
        if not model.is_classifier:
            loss = weights * (target - model.answers[node]) ** 2
        elif model.costs is None:
            loss = weights * (target != model.decisions[node])
        else:
            loss = weights * model.costs[target, model.decisions[node]]
        sums += [np.bincount(node, part, tree.node_count) for part in (loss, loss * loss, loss > 0)]
        on = np.flatnonzero(node)
        node, target, weights = tree.parent[node[on]], target[on], weights[on]
    return sums


def pruning_table(ladder: Ladder, judged: Trial) -> PruningTable:
    """A line for each size on the ladder, at the rung where the folds' trees are most like it."""
    best, unlike = judged.best_rung(), abs(judged.leaves / judged.n_folds - ladder.leaves)
    unlike[best] = -1
    order = np.lexsort((unlike, ladder.leaves))
    rungs = order[np.flatnonzero(np.diff(ladder.leaves[order], prepend=0))]
    training_loss = ladder.total(node_losses(ladder.model)) / ladder.model.tree.weight[0]
    columns = (
        ladder.leaves,
        ladder.penalties,
        training_loss,
        judged.loss / judged.weight,
        judged.standard_error(),
    )
    leaves, alpha, seen, unseen, error = (tuple(column[rungs].tolist()) for column in columns)
    return PruningTable(
        leaves, alpha, seen, unseen, error, rungs.tolist().index(best), judged.n_folds
    )
