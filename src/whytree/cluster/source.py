"""Rows on a cluster, as an algorithm asks for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from whytree.algorithms.given_splits import planned_cuts
from whytree.algorithms.options import check_option, whole
from whytree.cluster.blocks import (
    Blocks,
    as_training,
    blocks_of,
    count_missing,
    one_column,
    rebinned,
)
from whytree.cluster.draws import Draw, Sampling
from whytree.cluster.node_statistics import class_nodes, number_nodes
from whytree.cluster.rows import ClusterGrowth, ClusterRows
from whytree.cluster.survey import survey
from whytree.data.partitions import Partition, begin_sum, started, task
from whytree.data.training import Training, concatenated, no_weight
from whytree.grow.binning import Bins, even_bins
from whytree.grow.recipe import Recipe
from whytree.kernels.block_histogram import Block, RowOrder
from whytree.kernels.types import ROWS, SUMS, WEIGHT
from whytree.tree import Array, Schema
from whytree.tree.plan import Plan

T = TypeVar("T")

_DECODED_CELLS = 1 << 22
_SKETCH_PER_BIN = 8


class Selection(NamedTuple):
    """Which rows take part, and with what weight."""

    factors: Array
    """What each class's weights are multiplied by. Empty for a number target."""
    draws: tuple[Draw, ...] = ()

    def rows(self, block: Block, first_row: int, groups: Any, times: Any) -> Array:
        kept = block.weights > 0 if len(block.weights) else np.ones(len(block.bins), bool)
        if not self.factors.all():
            kept &= (self.factors > 0)[block.label]
        for depth, draw in enumerate(self.draws):
            kept &= draw.takes(depth, range(first_row, first_row + len(kept)), groups, times)
        return np.flatnonzero(kept).astype(np.uint32)

    def weights(self, block: Block, rows: Array) -> Array | None:
        own = block.weights[rows] if len(block.weights) else None
        if np.all(self.factors == 1):
            return own
        return self.factors[block.label[rows]] * (1 if own is None else own)


@dataclass(frozen=True, eq=False)
class ClusterSource:
    """The `Distant` rows of `grow.source`. Its variants all share the same blocks."""

    blocks: Blocks
    selection: Selection
    sampling: Sampling = Sampling()  # noqa: RUF009
    taken_from: int | None = None
    within: tuple[Sequence[Any], int] | None = None
    """Each block's marks, and the mark of the rows that take part."""

    @property
    def schema(self) -> Schema:
        return self.blocks.schema

    @property
    def n_classes(self) -> int:
        return len(self.selection.factors)

    @property
    def n_rows(self) -> int:
        return int(self._totals[ROWS])

    @property
    def n_cases(self) -> int:
        return self.n_rows

    @property
    def table_rows(self) -> int:
        return self.taken_from or self.n_rows

    @property
    def n_cells(self) -> int:
        return self.n_rows * len(self.schema.columns)

    @property
    def total_weight(self) -> float:
        return float(self._totals[WEIGHT])

    @property
    def class_weights(self) -> Array:
        return self._totals[SUMS:].copy()

    @cached_property
    def _orders(self) -> Sequence[Any]:
        pairs = zip(self.blocks.lazy, self.blocks.first_row, strict=True)
        lazy = [
            task(_root, block, *self.sampling.of_block(at), first=first, selection=self.selection)
            for at, (block, first) in enumerate(pairs)
        ]
        if self.within is not None:
            marks, mark = self.within
            lazy = [task(_with_mark, *pair, mark=mark) for pair in zip(lazy, marks, strict=True)]
        return started(lazy)

    def _sum(self, work: Callable[..., T], **constants: Any) -> T:
        pairs = zip(self.blocks.lazy, self._orders, strict=True)
        parts = [task(work, *pair, selection=self.selection, **constants) for pair in pairs]
        return begin_sum(parts)()

    @cached_property
    def _totals(self) -> Array:
        return self._sum(_totals)

    @property
    def whole(self) -> "ClusterSource":
        return replace(
            self, selection=self.selection._replace(draws=()), taken_from=None, within=None
        )

    def reweighted_by_class(self, factors: Array) -> "ClusterSource":
        factors = factors * self.selection.factors
        return replace(self, selection=self.selection._replace(factors=factors))

    def missing_counts(self) -> tuple[Array, int]:
        return count_missing(self.blocks)

    def sample(self, n_cases: int) -> Training:
        some = self._drawn(Draw(0, high=n_cases / (self.n_rows or 1)))
        rows = concatenated(replace(some, sampling=Sampling()).summed(lambda rows: [rows]))
        return replace(rows, weights=None)

    def marked(self, key: Callable[[Training], Array]) -> list[Any]:
        constants = {"key": key, "schema": self.schema, "bins": self.blocks.bins}
        return started([task(_keyed, block, **constants) for block in self.blocks.lazy])

    def where(self, marks: Any, mark: int) -> "ClusterSource":
        return replace(self, within=(marks, mark), taken_from=None)

    def only(self, feature: int) -> "ClusterSource":
        return replace(self, blocks=one_column(self.blocks, feature))

    def grouped_by(self, key: Callable[[Training], Array]) -> "ClusterSource":
        return replace(self, sampling=self.sampling._replace(groups=self.marked(key)))

    def timed_by(self, key: Callable[[Training], Array]) -> "ClusterSource":
        return replace(self, sampling=self.sampling._replace(times=self.marked(key)))

    def divisions(self, n_folds: int, share: float, seed: int) -> list[Callable[[], Any]]:
        """One hold-out, however many folds are asked for."""
        pair = tuple(map(self._drawn, self.sampling.hold_out(self.selection.draws, share, seed)))
        return [lambda: pair] if pair and all(part.n_rows for part in pair) else []

    def _drawn(self, draw: Draw) -> "ClusterSource":
        selection = self.selection._replace(draws=(*self.selection.draws, draw))
        return replace(self, selection=selection, taken_from=self.table_rows)

    def summed(self, measure: Callable[[Training], T]) -> T:
        """`measure` sees each number as the lowest in its bin."""
        if not self.n_rows:
            raise no_weight()
        constants: Any = {"measure": measure, "schema": self.schema, "bins": self.blocks.bins}
        pairs = enumerate(zip(self.blocks.lazy, self._orders, strict=True))
        work = partial(_measured, selection=self.selection, **constants)
        parts = [task(work, *pair, *self.sampling.of_block(at)) for at, pair in pairs]
        return begin_sum(parts, _either_or_sum)()

    def learn_bins(self, max_bins: int) -> dict[int, Bins]:
        """Each number and date column's own bins, joined into at most `max_bins`."""
        numbers = [at for at, column in enumerate(self.schema.columns) if not column.is_categorical]
        size, coarser = int(self.blocks.n_bins[numbers].max(initial=0)), {}
        for at, weight in zip(
            numbers, self._sum(_bin_weights, columns=numbers, size=size), strict=True
        ):
            used = np.flatnonzero(weight[: self.blocks.n_bins[at] - 1])
            lowest, highest = (ends[used] for ends in self.blocks.bins[at])
            joined = even_bins(lowest, weight[used], max_bins)
            coarser[at] = Bins(joined.lowest, highest[lowest.searchsorted(joined.highest)])
        return coarser

    def binned(self, bins: Mapping[int, Bins]) -> "ClusterSource":
        return replace(self, blocks=rebinned(self.blocks, dict(bins)))

    def root(self, recipe: Recipe) -> ClusterRows:
        criterion = recipe.params.criterion
        if not self.n_rows:
            raise no_weight()
        if self.n_classes:
            nodes = class_nodes(criterion, self._totals[None].copy())
        else:
            nodes = number_nodes(criterion, self.blocks, self._orders)
        growth = ClusterGrowth(self.blocks, criterion, self.selection.factors)
        return ClusterRows(growth, self._orders, nodes)


def cluster_source(
    partitions: Sequence[Partition],
    classify: bool,
    categorical: Any,
    max_bins: int,
    plan: Plan | None = None,
) -> ClusterSource:
    """Go over the partitions twice, and leave them on the workers as bins.

    No bin straddles a cut of the `plan`.
    """
    check_option("max_bins", max_bins, (whole(2),))
    found, partitions = survey(partitions, classify, categorical, _SKETCH_PER_BIN * max_bins)
    blocks = blocks_of(partitions, found, max_bins, planned_cuts(plan, found.schema))
    classes = blocks.schema.classes
    return ClusterSource(blocks, Selection(np.ones(0 if classes is None else len(classes))))


def _root(block: Block, groups: Any, times: Any, first: int, selection: Selection) -> RowOrder:
    rows = selection.rows(block, first, groups, times)
    return RowOrder(rows, np.array([0, len(rows)]))


def _with_mark(root: RowOrder, marks: Array, mark: int) -> RowOrder:
    rows = root.order[marks[root.order] == mark]
    return RowOrder(rows, np.array([0, len(rows)]))


def _totals(block: Block, root: RowOrder, selection: Selection) -> Array:
    rows, weights = root.order, selection.weights(block, root.order)
    labels = block.label[rows] if len(block.label) else block.label
    by_class = np.bincount(labels, weights if len(labels) else None, len(selection.factors))
    return np.array([len(rows), len(rows) if weights is None else weights.sum(), *by_class], float)


def _bin_weights(
    block: Block, root: RowOrder, selection: Selection, columns: list[int], size: int
) -> Array:
    weights = selection.weights(block, root.order)
    return np.array([np.bincount(block.bins[root.order, at], weights, size) for at in columns])


def _measured(
    block: Block,
    root: RowOrder,
    groups: Any,
    times: Any,
    selection: Selection,
    measure: Callable[[Training], Any],
    schema: Schema,
    bins: Sequence[Bins],
) -> Any:
    step = max(1, _DECODED_CELLS // len(bins))
    pieces = (root.order[at : at + step] for at in range(0, len(root.order), step))
    trainings = (
        replace(
            as_training(block, own, selection.weights(block, own), schema, bins),
            groups=None if groups is None else groups[own],
            times=None if times is None else times[own],
        )
        for own in pieces
    )
    return reduce(_either_or_sum, map(measure, trainings), None)


def _keyed(
    block: Block, key: Callable[[Training], Array], schema: Schema, bins: Sequence[Bins]
) -> Array:
    n_pieces = 1 + block.bins.size // _DECODED_CELLS
    pieces = np.array_split(np.arange(len(block.bins)), n_pieces)
    return np.concatenate([key(as_training(block, own, None, schema, bins)) for own in pieces])


def _either_or_sum(one: Any, other: Any) -> Any:
    """A block with no chosen row has no measure."""
    return other if one is None else one if other is None else one + other
