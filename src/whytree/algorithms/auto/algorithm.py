"""Auto's options, and the steps of its fit."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from whytree.algorithms import options
from whytree.algorithms.auto import notes, working_target
from whytree.algorithms.auto.cuts import settled
from whytree.algorithms.auto.ensemble import Ensemble, cross_fitted
from whytree.algorithms.auto.greedy import Greedy
from whytree.algorithms.auto.sample import sample_of
from whytree.algorithms.auto.search import BestTrees, SearchLimits, best_trees, root_loss
from whytree.algorithms.auto.shrinkage import shrunk
from whytree.algorithms.auto.size import (
    STRENGTHS,
    CrossValidation,
    FoldTree,
    best_strength,
    unchecked_size,
    without_idle_splits,
)
from whytree.algorithms.auto.table import BinnedTable, Fold, binned_table
from whytree.algorithms.base import Algorithm, Run, first_split
from whytree.algorithms.cart import Cart
from whytree.algorithms.dictated import Dictated
from whytree.algorithms.monotonic import pooled, signs_of, without_ties
from whytree.data.sampling import copies_key
from whytree.data.training import Training
from whytree.grow.recipe import Recipe
from whytree.grow.source import Source
from whytree.kernels.boosting import IDENTITY
from whytree.kernels.tree_search import SearchRows
from whytree.prune import best_first, keep_splits
from whytree.tree import Array, Means, Model, PruningTable, Schema, Split, Target, Tree
from whytree.tree.split import TreeBuilder

DEEPEST, READABLE_LEAVES, FOLDS = 30, 32, 4
FEWEST_TO_FOLD = 25
"""Distinct rows, in a table of `FEW_ROWS`."""
FLOOR, FEW_ROWS, FLOOR_OF_FEW_ROWS = 5, 50, 3
"""The rows of a leaf or a named category, so that neither gives away one row's outcome."""
_LEAST_WORK, _WORK_PER_CELL, _MOST_WORK = 6e7, 1000, 1e9
"""The search's bounds, in cells visited."""
_ROWS_OVER_ENSEMBLE = 10_000
"""At this signal-to-noise ratio, a row's own target counts as much as the ensemble's prediction."""
_REPEATED_ROWS, _MOST_REPEATS, _MOST_REPEATS_OF_MANY = 6000, 3, 5
"""A small table has time to draw its folds several times, which steadies every choice. An ensemble
of many classes is noisier, since each of its trees sees one mixture of them."""
_CLEAR_GAIN = 10
"""In variances: about what the best of a few hundred splits gains by chance."""
_LARGER, _LARGEST = 4, 512
"""The folds also try trees of this many times the leaves, up to this many."""


@dataclass(frozen=True, kw_only=True)
class Auto(Algorithm):
    name = "auto"
    title = "Auto"
    criteria = Means.criteria
    cross_validates = True
    checks: ClassVar = options.CHECKS | {
        "min_samples_leaf": (options.whole(1), options.SHARE, options.NONE),
        "shrinkage": (options.between(0, 10**9), options.NONE),
    }

    criterion: str | None = None
    """For a number target. By default squared error."""
    min_samples_leaf: float | None = None  # type: ignore[assignment]
    shrinkage: float | None = None
    monotonic_cst: Any = None
    random_state: Any = 0
    plan: Any = None

    def criterion_for(self, target: Target) -> str:
        if self.criterion is not None:
            return self.criterion
        # Gini is the Brier score of the observed rates. Version 1 model files have entropy.
        return "entropy" if target.impurity == "entropy" else target.criteria[0]

    def leaf_rows(self, training: Source) -> int:
        if self.min_samples_leaf is not None:
            return options.row_count(self.min_samples_leaf, training.n_cases)
        return FLOOR if training.table_rows >= FEW_ROWS else FLOOR_OF_FEW_ROWS

    def most_leaves(self, training: Source) -> int:
        return self.max_leaf_nodes or max(READABLE_LEAVES, 2 * training.n_classes)

    def fewest_named(self, training: Source) -> int:
        return min(self.leaf_rows(training), FLOOR)

    def recipe(self, training: Source) -> Recipe:
        """The greedy rule that `steps` compares each split with."""
        criterion, max_depth = self.criterion_for(training.schema.target), self.max_depth or DEEPEST
        cart = Greedy(
            criterion=criterion,
            monotonic_cst=self.monotonic_cst,
            max_depth=max_depth,
            min_samples_leaf=self.leaf_rows(training),
        )
        return cart.recipe(training)

    def weighted(self, training: Source, costs: Array | None) -> Source:
        return Cart().weighted(training, costs)

    def learn(self, training: Source, costs: Array | None, run: Run) -> Model:
        fit = _Fit(self, training, costs, run)
        tree, strength, pruning, _ = fit.result()
        model = replace(self._finished(tree, strength, training, costs), pruning=pruning)
        return notes.noted(model, training, fit.sample)

    def learn_below(
        self, dictated: Dictated, training: Source, costs: Array | None, run: Run
    ) -> Model:
        """Each open leaf is searched and sized as a table of its own, and the best splits of them
        all share the leaves."""
        top, most, results = dictated.tree, self.most_leaves(training), {}
        spare, sample = most - top.n_leaves + 1, None
        limits: dict[str, Any] = {"max_leaf_nodes": self.max_leaf_nodes and spare}
        limits["min_samples_leaf"] = self.leaf_rows(training)
        for leaf, rows in dictated.open_rows(training, training):
            if spare > 1 and (depth := (self.max_depth or DEEPEST) - int(top.depth[leaf])) > 0:
                fit = _Fit(replace(self, max_depth=depth, **limits), rows, costs, Run(run.threads))
                results[leaf] = fit.result()
                sample = max(sample or fit.sample, fit.sample, key=lambda one: one.thinning)
        tree = dictated.with_subtrees({leaf: one.tree for leaf, one in results.items()})
        strength = (self.plan or {}).get("shrinkage") if self.shrinkage is None else self.shrinkage
        losses = {leaf: one.losses for leaf, one in results.items() if one.losses is not None}
        if strength is None and 2 * top.n_rows[list(losses)].sum() >= top.n_rows[0]:
            strength = best_strength(STRENGTHS, sum(losses.values()))
        elif strength is None:
            # Too few rows have had a say, so it is the one that the table has without a plan.
            fit = _Fit(self, training, costs, run)
            strength, sample = fit.result().strength, fit.sample
        model = self._finished(best_first(tree, most), strength, training, costs)
        return notes.noted(model, training, sample)

    def _finished(
        self, tree: Tree, strength: float, training: Source, costs: Array | None
    ) -> Model:
        leaf_rows, schema = self.min_samples_leaf or self.leaf_rows(training), training.schema
        chosen = replace(self, min_samples_leaf=leaf_rows, shrinkage=strength)
        tree = chosen.estimated(tree, schema)
        while self.monotonic_cst and (fewer := without_ties(tree)).n_leaves < tree.n_leaves:
            # Estimated afresh, as its plan, its editor or a refit would estimate it.
            tree = chosen.estimated(replace(fewer, value=None), schema)
        return chosen.model(tree, schema, costs)

    def best_split(self, whole: Recipe, run: Run, rows: Source, feature: int) -> Split | None:
        """A round cut, or groups that name no rare category, if the column has any."""
        stump = replace(self, plan=None, max_depth=1, min_samples_leaf=whole.params.min_rows)
        tree = _Fit(stump, rows, None, Run(run.threads)).stump()
        return first_split(tree) or super().best_split(whole, run, rows, feature)

    def greedy(self, training: Source, costs: Array | None) -> Algorithm:
        """CART within the same limits, for as long as its gains are beyond chance."""
        rows = self.weighted(training, costs)
        variance = self.refitted(TreeBuilder().tree(rows.schema.target.width), rows).impurity[0]
        return Greedy(
            fewest=self.fewest_named(training),
            criterion=self.criterion,
            max_depth=self.max_depth or DEEPEST,
            max_leaf_nodes=self.most_leaves(training),
            min_samples_leaf=self.leaf_rows(training),
            min_impurity_decrease=float(_CLEAR_GAIN * variance / training.n_cases),
            monotonic_cst=self.monotonic_cst,
        )

    def estimated(self, tree: Tree, schema: Schema) -> Tree:
        values = tree.inherited(schema.target.observed(tree.outcome))
        if tree.node_count == 1 or not (self.shrinkage or self.monotonic_cst):
            return tree
        if self.shrinkage:
            values = shrunk(tree, values, self.shrinkage)
        if self.monotonic_cst:
            values = pooled(tree, values, signs_of(self.monotonic_cst, schema))
        return replace(tree, value=values)

    def method(self) -> dict[str, Any]:
        return {"shrinkage": self.shrinkage or 0.0, "directed": bool(self.monotonic_cst)}

    def why_pruned(self, model: Model) -> str:
        return "no split here adds enough to be worth another leaf"

    def why_one_leaf(self, tree: Tree) -> str:
        least = options.row_count(self.min_samples_leaf or 1, tree.n_rows[0])
        if tree.impurity[0] and tree.n_rows[0] < 2 * least:
            return f"each leaf needs {least:,} rows"
        return super().why_one_leaf(tree)

    def why_no_split(self) -> str:
        return "no column predicts the target clearly better than chance"


class _Result(NamedTuple):
    tree: Tree
    """With its observed figures."""
    strength: float
    pruning: PruningTable | None = None
    losses: Array | None = None
    """On held-out rows, by strength."""


class _Fit:
    def __init__(self, auto: Auto, training: Source, costs: Array | None, run: Run) -> None:
        self.auto, self.training, self.costs, self.run = auto, training, costs, run
        self.seed, self.leaf_rows = options.seed_of(auto.random_state), auto.leaf_rows(training)
        self.sample = sample_of(auto.weighted(training, costs), self.seed, run.threads)
        self.loss_name = training.schema.target.squared_error
        if auto.criterion is not None and working_target.has_working_target(auto.criterion):
            rows = working_target.with_working_target(self.sample.rows, auto.criterion, run.threads)
            self.sample, self.loss_name = self.sample._replace(rows=rows), working_target.LOSS
        # A sample only estimates a leaf's rows, so it must show some to spare.
        least, thinning = self.leaf_rows, self.sample.thinning
        min_rows = max(min(least, FLOOR) * thinning, least + 3 * math.sqrt(least * (thinning - 1)))
        max_leaves = min(auto.most_leaves(training), self.sample.rows.n_rows + 1)
        self.limits = SearchLimits(max_leaves, auto.max_depth or DEEPEST, min_rows)

    def _table(self) -> BinnedTable | None:
        """None where there is nothing to split."""
        sample, auto, training = self.sample, self.auto, self.training
        if not len(sample.features) or not np.ptp(sample.rows.target):
            return None
        floor, signs = auto.fewest_named(training), signs_of(auto.monotonic_cst, training.schema)
        return binned_table(
            training, sample, floor, self.limits.max_leaves, signs, self.run.threads
        )

    def _folds(self, table: BinnedTable) -> list[Fold]:
        most = _MOST_REPEATS_OF_MANY if self.training.n_classes > 2 else _MOST_REPEATS
        n_repeats = int(np.clip(_REPEATED_ROWS // len(table.weights), 1, most))
        return table.folds(FOLDS, n_repeats, self.seed) if self._can_fold() else []

    def result(self) -> _Result:
        table, given = self._table(), self.auto.shrinkage
        if table is None:
            return _Result(self._refitted(TreeBuilder()), given or 0.0)
        if folds := self._folds(table):
            return self._cross_validated(table, folds)
        rows, trees = self._searched(table, table.outputs.values)
        size, strength = unchecked_size(trees.gains, root_loss(rows))
        return _Result(
            self._settled(table, rows, trees, size), strength if given is None else given
        )

    def stump(self) -> Tree:
        """One split, however little it gains."""
        if (table := self._table()) is None:
            return self._refitted(TreeBuilder())
        outputs = table.outputs.values
        if folds := self._folds(table):
            ensemble = cross_fitted(table, folds, self.seed, self.run.threads, self._advance)
            if ensemble.has_signal:
                outputs = self._smoothed(table, ensemble, ensemble.smoothed)
        rows, trees = self._searched(table, outputs)
        return self._settled(table, rows, trees, int(trees.gains.argmax()) + 1)

    def _can_fold(self) -> bool:
        """Judged by the whole table, so that a fold of it does as the table does."""
        rows, table_rows = self.sample.rows, self.training.table_rows
        if table_rows >= FEW_ROWS:
            return True
        return len(np.unique(copies_key(rows))) * table_rows >= FEWEST_TO_FOLD * rows.n_cases

    def _cross_validated(self, table: BinnedTable, folds: list[Fold]) -> _Result:
        ensemble = cross_fitted(table, folds, self.seed, self.run.threads, self._advance)
        given = self.auto.shrinkage
        strengths = STRENGTHS if given is None else np.array([float(given)])
        judged = CrossValidation(
            table, ensemble, self._fold_trees(table, folds, ensemble), strengths
        )
        if ensemble.has_signal:
            rows, trees = self._searched(table, self._smoothed(table, ensemble, ensemble.smoothed))
            size = judged.size(trees.gains, has_limit=self.auto.max_leaf_nodes is not None)
            tree = without_idle_splits(self._settled(table, rows, trees, size))
        else:
            tree = self._refitted(TreeBuilder())
        strength = best_strength(strengths, losses := judged.losses_near(tree.n_leaves))
        pruning = judged.pruning_table(tree.n_leaves, strength, self.loss_name)
        return _Result(tree, strength, pruning, losses)

    def _fold_trees(
        self, table: BinnedTable, folds: list[Fold], ensemble: Ensemble
    ) -> list[FoldTree]:
        most, trees = self.limits.max_leaves, {}
        limits = self.limits._replace(max_leaves=max(most, min(_LARGER * most, _LARGEST)))

        def grow(at: int, _thread: int) -> None:
            outputs = self._smoothed(table, ensemble, ensemble.by_fold[at])
            trees[at] = FoldTree(table, folds[at], outputs, limits)

        self.run.threads.each(grow, range(len(folds)), table.bins.size)
        return [trees[at] for at in range(len(folds))]

    def _searched(self, table: BinnedTable, outputs: Array) -> tuple[SearchRows, BestTrees]:
        rows = table.search_rows(outputs)
        work = min(_LEAST_WORK + _WORK_PER_CELL * table.bins.size, _MOST_WORK)
        return rows, best_trees(rows, self.limits, work, self.run.threads)

    def _settled(self, table: BinnedTable, rows: SearchRows, trees: BestTrees, size: int) -> Tree:
        source = self.training
        edges = {} if isinstance(source, Training) else source.learn_bins(source.n_rows)
        return self._refitted(settled(table, rows, trees.tree(size), self.limits.min_rows, edges))

    def _refitted(self, builder: TreeBuilder) -> Tree:
        tree = self.auto.refitted(builder.tree(self.training.schema.target.width), self.training)
        too_small = tree.parent[1:][tree.n_rows[1:] < self.leaf_rows]
        return keep_splits(tree, ~np.isin(np.arange(tree.node_count), too_small))

    def _advance(self, share: float) -> None:
        if self.run.progress is not None:
            self.run.progress(0.8 * share)

    def _smoothed(self, table: BinnedTable, ensemble: Ensemble, predicted: Array) -> Array:
        """The ensemble's predictions, moved towards the rows' own targets where those are clean."""
        if self.costs is not None and table.outputs.link != IDENTITY:
            predicted = _sharpened(predicted, table.weights)
        signal = table.weights.sum() * (ensemble.base_loss - ensemble.loss)
        share = signal / (signal + _ROWS_OVER_ENSEMBLE * ensemble.variance) if signal else 0.0
        return predicted + share * (table.outputs.values - predicted)


def _sharpened(rates: Array, weights: Array) -> Array:
    """Rates with the same spread, but most of it near where the decision changes."""
    squares = rates**2
    others = (1 - rates) ** 2 if rates.shape[1] == 1 else 0
    sharp = squares / (squares.sum(axis=1, keepdims=True) + others)
    means = [np.average(one, axis=0, weights=weights) for one in (rates, sharp)]
    wanted, spread = (
        weights @ ((one - mean) ** 2).sum(axis=1)
        for one, mean in zip((rates, sharp), means, strict=True)
    )
    return means[0] + (sharp - means[1]) * np.sqrt(wanted / spread) if spread else rates
