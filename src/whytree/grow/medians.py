"""Rows in memory under absolute error: in the order of their target, and with medians for means."""

from typing import Self

import numpy as np

from whytree.data.training import Training
from whytree.grow.memory import CANDIDATES_AT_ONCE, MemoryRows
from whytree.grow.recipe import Recipe
from whytree.grow.splits import blank_splits, first_splits
from whytree.kernels import split_median
from whytree.kernels.column_scan import GrowerTable
from whytree.kernels.grower import Orders
from whytree.kernels.median_subsets import MOST_WAITING, Groups, SubsetScratch
from whytree.kernels.split_median import MedianScratch
from whytree.kernels.split_random import Draws, RandomRule
from whytree.kernels.threads import Threads
from whytree.kernels.types import Splits
from whytree.tree import Array

_CODES = 256


class MedianRows(MemoryRows):
    """Their `histograms` tell only the rows and weight of each group."""

    is_summable = False

    @classmethod
    def root(cls, training: Training, recipe: Recipe, threads: Threads) -> Self:
        ascending = training.take(np.argsort(training.target, kind="stable"))
        return super().root(ascending, recipe, threads)._with_medians()

    def partition(self, splits: Splits, *, keep: bool = False) -> Self:
        return super().partition(splits, keep=keep)._with_medians()

    def _with_medians(self) -> Self:
        split_median.summarise_medians(self.layout, self.tasks, self.nodes)
        return self

    def _candidates(
        self, table: GrowerTable, orders: Orders, scanned: Array, columns: Array, thread: int
    ) -> list[Splits]:
        rule, draws, sizes, parts = self.growth.recipe.rule, Draws(), self.sizes, []
        if isinstance(rule, RandomRule):
            rule, draws = rule.judge, self.growth.scratch(thread)[0].draws
        n_grouped = table.ranks.n_ranks[columns[rule.grouped[columns]]] + 1
        scratch = _scratch(int(sizes.max()), has_groups=bool(len(n_grouped)))
        step = max(1, CANDIDATES_AT_ONCE // max(1, len(columns)))
        for some in np.split(scanned, range(step, len(scanned), step)):
            n_splits = len(some) * len(columns)
            n_listed = 3 * n_splits + int(np.minimum(sizes[some, None], n_grouped).sum())
            splits = blank_splits(n_splits, n_listed)
            n_splits = split_median.scan_medians(
                *(rule, draws, table.params, table.ranks, self.layout, self.tasks[some]),
                *(self.nodes, columns, orders.skipped, splits, scratch),
            )
            parts.append(first_splits(splits, n_splits))
        return parts


def _scratch(n_rows: int, *, has_groups: bool) -> MedianScratch:
    size, grouped = n_rows + _CODES, (n_rows + 1) * has_groups
    of_row, start, member, is_high, undecided, until = np.empty((6, grouped), np.int64)
    value, weight, total, median, swept = np.empty((5, grouped))
    settled, steps = np.empty((2, 2, grouped))
    stack = np.empty((MOST_WAITING, 6), np.int64), np.empty(MOST_WAITING)
    return MedianScratch(
        entries=np.empty((2, size), np.int64),
        links=np.empty((size, 2), np.uint32),
        loss=np.empty((2, size)),
        median=np.empty((2, size)),
        order=np.empty(size, np.int64),
        groups=Groups(value, of_row, start, member, weight, total, median),
        subsets=SubsetScratch(is_high, undecided, until, settled, steps, swept, *stack),
    )
