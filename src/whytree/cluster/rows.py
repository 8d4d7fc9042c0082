"""One level's rows on the workers, as the growth loop asks for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whytree.cluster.blocks import Blocks
from whytree.cluster.histograms import (
    Siblings,
    batches,
    begin_histogram,
    every_column,
    frozen,
    histograms_of,
    with_siblings,
)
from whytree.cluster.node_statistics import class_nodes, number_nodes
from whytree.data.cells import read_only
from whytree.data.partitions import started, task
from whytree.grow.recipe import Bounds, Recipe
from whytree.grow.splits import blank_splits, first_splits, joined, numbered_children
from whytree.grow.workspace import workspace_for
from whytree.kernels.block_histogram import (
    Block,
    CountRequest,
    RowOrder,
    SparseHistogram,
    partition_block,
)
from whytree.kernels.column_scan import scan_histograms
from whytree.kernels.types import ROWS, Histograms, Nodes, Splits
from whytree.tree import Array
from whytree.tree.grafting import ranges


@dataclass(frozen=True, eq=False)
class ClusterGrowth:
    """What all the levels of one tree share."""

    blocks: Blocks
    criterion: int
    factors: Array
    """What each class's weights are multiplied by. Empty for a number target."""


class ClusterRows:
    """Row orders are results of tasks, so Dask works them out again if their worker dies."""

    def __init__(self, growth: ClusterGrowth, orders: Sequence[Any], nodes: Nodes) -> None:
        self._growth, self._unstarted, self.nodes = growth, orders, nodes
        self._kept: tuple[CountRequest, SparseHistogram] | None = None
        self._inherited: tuple[SparseHistogram, Siblings] | None = None

    @cached_property
    def _orders(self) -> Sequence[Any]:
        """Started only when needed, as the last level's never are."""
        orders, self._unstarted = started(self._unstarted), ()
        return orders

    @property
    def bounds(self) -> Bounds:
        return self._growth.blocks.bounds

    def _counted(self, request: CountRequest) -> Iterator[tuple[slice, SparseHistogram]]:
        """A request's sparse histogram in batches. Workers count one while the last is scanned."""
        if self._kept and self._has_counted(request):
            yield slice(None), self._kept[1]
            return
        blocks = self._growth.blocks
        parts = list(batches(blocks, self.nodes, request))
        wait = begin_histogram(blocks, self._orders, parts[0][1])
        for at, (own, part) in enumerate(parts, 1):
            self._kept = part, wait()
            if at < len(parts):
                wait = begin_histogram(blocks, self._orders, parts[at][1])
            yield own, self._kept[1]

    def _count_by_difference(self, scanned: Array, request: CountRequest) -> None:
        """If the request is one batch, meet it without counting the larger of two siblings."""
        blocks, inherited, self._inherited = self._growth.blocks, self._inherited, None
        if inherited is None or len(list(batches(blocks, self.nodes, request))) > 1:
            return
        parents, pairs = inherited
        wanted = np.isin(pairs.larger, scanned)
        pairs = Siblings(*(nodes[wanted] for nodes in pairs))
        counted = np.union1d(np.setdiff1d(scanned, pairs.larger), pairs.smaller)
        wait = begin_histogram(blocks, self._orders, every_column(blocks, counted, self.nodes.mean))
        self._kept = request, with_siblings(blocks, wait(), parents, pairs)

    def _for_subtraction(
        self, splits: Splits, children: Nodes
    ) -> tuple[SparseHistogram, Siblings] | None:
        """What the next level can subtract from. Only plain counts subtract without rounding."""
        two_way = splits.records[splits.records["n_children"] == 2]
        node, first = two_way["node"].copy(), two_way["child"]
        whole = every_column(self._growth.blocks, node, self.nodes.mean)
        if not (self._kept and self._kept[1].sums.shape[1] == 1 and self._has_counted(whole)):
            return None
        is_larger = children.stats[first, ROWS] > children.stats[first + 1, ROWS]
        return self._kept[1], Siblings(node, first + is_larger, first + ~is_larger)

    def _has_counted(self, wanted: CountRequest) -> bool:
        if self._kept is None:
            return False
        counted, n_nodes = self._kept[0], len(self.nodes.loss)
        first, end = np.full(n_nodes, np.iinfo(int).max), np.zeros(n_nodes, int)
        np.minimum.at(first, counted.node, counted.first)
        np.maximum.at(end, counted.node, counted.end)
        return bool(np.all((first[wanted.node] <= wanted.first) & (wanted.end <= end[wanted.node])))

    def _histograms(self, sparse: SparseHistogram, node: Array, column: Array) -> Histograms:
        return histograms_of(self._growth.blocks, sparse, self._growth.factors, node, column)

    def scan(self, recipe: Recipe, scanned: Array, skipped: Array | None = None) -> Splits:
        request, parts = every_column(self._growth.blocks, scanned, self.nodes.mean), []
        self._count_by_difference(scanned, request)
        n_groups, width = int(self._growth.blocks.n_bins.max()), self.nodes.stats.shape[1]
        rule, workspace = (
            recipe.rule.for_thread(n_groups, width, None),
            workspace_for(width, n_groups),
        )
        for own, sparse in self._counted(request):
            n_columns = request.end[own] - request.first[own]
            node, column = (
                np.repeat(request.node[own], n_columns),
                ranges(request.first[own], n_columns),
            )
            if skipped is not None:
                node, column = node[drawn := ~skipped[node, column]], column[drawn]
            found = self._histograms(sparse, node, column)
            splits = blank_splits(len(node), len(found.rank) + len(node))
            n_splits = scan_histograms(rule, recipe.params, self.nodes, found, splits, workspace)
            parts.append(first_splits(splits, n_splits))
        return joined(parts)

    def partition(self, splits: Splits) -> "ClusterRows":
        n_children = numbered_children(splits)
        growth, blocks = self._growth, self._growth.blocks
        orders = [
            task(_partitioned, block, old, n_bins=blocks.n_bins, splits=splits)
            for block, old in zip(blocks.lazy, self._orders, strict=True)
        ]
        if len(growth.factors):
            nodes = class_nodes(growth.criterion, self._children(splits, n_children))
        else:
            orders = started(orders)
            nodes = number_nodes(growth.criterion, blocks, orders)
        children = ClusterRows(growth, orders, nodes)
        children._inherited = self._for_subtraction(splits, nodes)
        return children

    def _children(self, splits: Splits, n_children: int) -> Array:
        """The children's statistics, which for classes are sums of their parents' groups."""
        stats, records = np.zeros((n_children, self.nodes.stats.shape[1])), splits.records
        node, column, every = (
            records["node"].copy(),
            records["column"].copy(),
            np.arange(len(records)),
        )
        # Each listed rank, and then each group, as its split's number above its rank.
        listed = np.repeat(every, records["end"] - records["start"]) << 32 | splits.rank
        for own, sparse in self._counted(
            CountRequest(node, column, column + 1, self.nodes.mean[node])
        ):
            found = self._histograms(sparse, node[own], column[own])
            split, groups = np.repeat(every[own], np.diff(found.start)), slice(found.start[-1])
            nearest = listed.searchsorted(split << 32 | found.rank[groups], "right") - 1
            branch = splits.branch[np.maximum(nearest, records["start"][split])]
            np.add.at(stats, records["child"][split] + branch, found.stats[groups])
        return stats


def _partitioned(block: Block, old: RowOrder, n_bins: Array, splits: Splits) -> RowOrder:
    node, n_children = splits.records["node"], splits.records["n_children"].sum()
    n_rows = (old.start[node + 1] - old.start[node]).sum()
    new = RowOrder(np.empty(n_rows, np.uint32), np.zeros(n_children + 2, np.int64))
    branch_of = np.zeros(n_bins.max(), np.uint32)
    partition_block(
        read_only(block.bins), read_only(n_bins), frozen(splits), frozen(old), new, branch_of
    )
    return new._replace(start=new.start[:-1])
