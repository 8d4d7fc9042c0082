"""Choose the number of leaves, and the strength of the shrinkage.

Each fold grows a tree on its own ensemble's predictions, so that nothing which shaped that tree has
seen the rows that judge it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from whytree.algorithms.auto.ensemble import Ensemble
from whytree.algorithms.auto.search import SearchLimits, best_trees, node_sums, shape_of
from whytree.algorithms.auto.shrinkage import shrunk
from whytree.algorithms.auto.table import BinnedTable, Fold
from whytree.kernels.threads import Threads
from whytree.kernels.types import ROWS, SUMS, WEIGHT
from whytree.prune import collapse_alphas, keep_splits
from whytree.tree import TIE, Array, PruningTable, Tree

USUAL_STRENGTH = 40.0
STRENGTHS = USUAL_STRENGTH * 2.0 ** np.arange(-5, 4)
LEAF_PRICE = 0.3
"""What a leaf must gain, in variances, to make up for the noise in its value."""
DOUBLING_PRICE, DOUBLING_PRICE_WITHIN_LIMIT = 0.025, 0.003
"""The skill that twice the leaves must add, for each unit of √(skill × (1 − skill))."""
HELD_OUT_SAY = 0.3
"""The weight of the folds' losses, which are honest but ragged, beside the smoothed gains."""
UNCHECKED_SAVING = 0.1
"""With no rows to hold out, a leaf must save this share of the root's loss."""
_STRENGTH_PRIOR = 0.5
"""The price, in variances, of half or twice the usual strength. It grows as the square."""
_LISTED = 40


class FoldTree:
    """One fold's tree from a narrow search, pruned to one leaf, to two, and so on."""

    def __init__(
        self, table: BinnedTable, fold: Fold, outputs: Array, limits: SearchLimits
    ) -> None:
        smooth = table.search_rows(outputs, fold.learning)
        share = smooth.stats[:, ROWS].sum() / table.sample.sizes.sum()
        trees = best_trees(smooth, limits._replace(min_rows=limits.min_rows * share), 0, Threads(1))
        trees = trees.with_one_root()
        tree = trees.tree(int(trees.gains.argmax()) + 1)
        learning, self.held = (table.search_rows(table.outputs.values, shares) for shares in fold)
        shape = shape_of(tree)
        fitted, seen = (node_sums(rows, tree, shape)[0] for rows in (smooth, learning))
        self._unseen, self._held_leaf = node_sums(self.held, tree, shape)
        self.held_counts = (table.counts * fold.held)[fold.held > 0]
        self._shape = replace(shape, n_rows=seen[:, ROWS].copy(), weight=seen[:, WEIGHT].copy())
        self._observed = _means(seen)
        alphas = collapse_alphas(self._shape, _errors(fitted, _means(fitted)))
        splits = np.flatnonzero(tree.low)
        self._splits = splits[np.argsort(-alphas[splits], kind="stable")]
        self._steps = np.arange(limits.max_leaves).clip(max=len(splits))
        self.n_leaves = len(splits) + 1
        self.alpha = np.append(alphas[self._splits], 0)[self._steps]
        errors = self._by_size(_errors(seen, self._observed)) + learning.squares.sum()
        self.training_loss = errors.clip(0) / seen[0, WEIGHT]

    def _by_size(self, by_node: Array) -> Array:
        """Its sum over the leaves."""
        low = self._shape.first_child[self._splits]
        steps = by_node[..., low] + by_node[..., low + 1] - by_node[..., self._splits]
        return np.concatenate([by_node[..., :1], steps], axis=-1).cumsum(axis=-1)[..., self._steps]

    def held_out_losses(self, strengths: Array) -> Array:
        """By strength and size."""
        values = shrunk(self._shape, self._observed, strengths)
        return (self._by_size(_errors(self._unseen, values)) + self.held.squares.sum()).clip(0)

    def held_out_squares(self, strength: float) -> Array:
        """By size: the sum of the squares of each held-out case's weighted loss."""
        values, squares = (
            shrunk(self._shape, self._observed, strength),
            np.zeros(len(self._observed)),
        )
        row, node = np.arange(len(self._held_leaf)), self._held_leaf
        while len(row):
            loss = _errors(self.held.stats[row], values[node]) + self.held.squares[row]
            squares += np.bincount(node, loss**2 / self.held_counts[row], len(squares))
            row, node = row[node > 0], self._shape.parent[node[node > 0]]
        return self._by_size(squares)


def _means(sums: Array) -> Array:
    return sums[:, SUMS:] / sums[:, WEIGHT, None]


def _errors(sums: Array, values: Array) -> Array:
    """The squared error about these values, less the sum of squares."""
    return (values * (values * sums[:, WEIGHT, None] - 2 * sums[:, SUMS:])).sum(axis=-1)


class CrossValidation:
    """The folds' losses, each for a unit of weight, and the choices that follow from them."""

    def __init__(
        self, table: BinnedTable, ensemble: Ensemble, trees: list[FoldTree], strengths: Array
    ) -> None:
        self.table, self.ensemble, self.trees, self.strengths = table, ensemble, trees, strengths
        self._weight = sum(tree.held.stats[:, WEIGHT].sum() for tree in trees)
        self.losses = np.sum([tree.held_out_losses(strengths) for tree in trees], 0) / self._weight
        self._variance = ensemble.variance / table.weights.sum()

    def size(self, gains: Array, has_limit: bool) -> int:
        """`gains` are the search's, by size. A user's own limit says what is readable."""
        sizes, ensemble = np.arange(1, len(gains) + 1), self.ensemble
        smoothed = gains / self.table.weights.sum() - LEAF_PRICE * self._variance * sizes
        held_out = self.losses.min(axis=0)[: len(gains)]
        # The folds' searches are narrow, so they may still gain where the wide one has finished.
        left = (gains.max() - gains) / self.table.weights.sum()
        best = held_out.argmin()
        held_out[:best] = held_out[:best].clip(max=held_out[best] + 2 * left[:best])
        merit = (1 - HELD_OUT_SAY) * smoothed - HELD_OUT_SAY * held_out
        scale = np.sqrt(ensemble.loss * (ensemble.base_loss - ensemble.loss))
        merit -= (
            (DOUBLING_PRICE_WITHIN_LIMIT if has_limit else DOUBLING_PRICE) * scale * np.log2(sizes)
        )
        return int(merit.argmax()) + 1

    def losses_near(self, size: int) -> Array:
        """By strength, in variances, so that those of a table's parts add up."""
        losses = self.losses[:, size - 1 : size + size // 2].mean(axis=1)
        return (losses - losses.min()) / max(self._variance, 1e-100)

    def pruning_table(self, size: int, strength: float, loss_name: str) -> PruningTable:
        """Every small size, and the larger ones in steps of about a tenth."""
        largest = max(size, *(tree.n_leaves for tree in self.trees))
        spaced = np.geomspace(1, largest, int(10 * np.log(largest)) + 1).round().astype(int)
        sizes = np.unique([size, *range(1, min(largest, _LISTED) + 1), *spaced])
        loss = self.losses[self.strengths.tolist().index(strength)]
        n_cases = sum(tree.held_counts.sum() for tree in self.trees)
        squares = sum(tree.held_out_squares(strength) for tree in self.trees) / self._weight**2
        columns = (
            np.mean([tree.alpha for tree in self.trees], axis=0),
            np.mean([tree.training_loss for tree in self.trees], axis=0),
            loss,
            np.sqrt((squares - loss**2 / n_cases).clip(0)),
        )
        scale = self.table.outputs.scale
        alpha, seen, unseen, error = (tuple((scale * one[sizes - 1]).tolist()) for one in columns)
        return PruningTable(
            *(tuple(sizes.tolist()), alpha, seen, unseen, error),
            chosen=sizes.tolist().index(size),
            folds=len(self.trees),
            loss=loss_name,
            ensemble_loss=scale * self.ensemble.loss,
        )


def best_strength(strengths: Array, losses: Any) -> float:
    prior = _STRENGTH_PRIOR * np.log2(strengths.clip(TIE) / USUAL_STRENGTH) ** 2
    return float(strengths[(losses + prior).argmin()])


def without_idle_splits(tree: Tree) -> Tree:
    """Drop each last split whose sides differ, on the real rows, by less than noise would.

    The ensemble may believe in it, but it hardly moves a prediction, and no reader could defend it.
    """
    gains, noise = tree.split_gains(), tree.impurity * tree.weight / tree.n_rows.clip(1)
    is_kept = gains > noise
    for level in tree.levels[:0:-1]:
        is_kept[tree.parent[level][is_kept[level]]] = True
    # A root's split always stands, unless both its sides have the same median.
    is_kept[0] |= gains[0] > TIE * noise[0] * tree.n_rows[0]
    return keep_splits(tree, is_kept)


def unchecked_size(gains: Array, root_loss: float) -> tuple[int, float]:
    """The size and the strength where no rows can be held out. The worse the fit, the stronger."""
    left = (1 - gains / root_loss).clip(TIE)
    best = int(np.argmin(left + UNCHECKED_SAVING * np.arange(len(left))))
    return best + 1, float(STRENGTHS[abs(STRENGTHS - USUAL_STRENGTH * left[best] ** 2).argmin()])
