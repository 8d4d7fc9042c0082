"""One level's rows on the workers, as the growth loop asks for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whytree.cluster.blocks import Blocks
from whytree.cluster.summaries import class_nodes, number_nodes
from whytree.cluster.tallies import (
    Siblings,
    batches,
    begin_tally,
    every_column,
    frozen,
    tables_of,
    with_siblings,
)
from whytree.data.cells import read_only
from whytree.data.partitions import started, task
from whytree.grow.recipe import Scan, Values, blank_candidates
from whytree.grow.splits import joined, ranges, some_splits
from whytree.grow.table_scans import one_threshold, table_splits
from whytree.kernels.counting import Block, Placement, Request, Tally, place_children
from whytree.kernels.records import (
    BRANCH,
    HIGH_KEY,
    LOW_KEY,
    MISSING_KEY,
    ROWS,
    SIZE,
    Candidates,
    Nodes,
    Scored,
    Splits,
    Tables,
)
from whytree.tree import Array


@dataclass(frozen=True, eq=False)
class Growth:
    """What all the levels of one tree share."""

    blocks: Blocks
    criterion: int
    factors: Array
    """What each class's weights are multiplied by. Empty for a number target."""


class ClusterRows:
    """Placements are results of tasks, so Dask works them out again if their worker dies."""

    def __init__(self, growth: Growth, placements: Sequence[Any], nodes: Nodes) -> None:
        self._growth, self._unstarted, self.nodes = growth, placements, nodes
        self._kept: tuple[Request, Tally] | None = None
        self._inherited: tuple[Tally, Siblings] | None = None

    @cached_property
    def _placements(self) -> Sequence[Any]:
        """Started only when needed, as the last level's never are."""
        placements, self._unstarted = started(self._unstarted), ()
        return placements

    @property
    def values(self) -> Values:
        return self._growth.blocks.values

    def _tallies(self, request: Request) -> Iterator[tuple[slice, Tally]]:
        """A request's tally, batch by batch. The workers count one while the last is scanned."""
        if self._kept and self._has_counted(request):
            yield slice(None), self._kept[1]
            return
        blocks = self._growth.blocks
        parts = list(batches(blocks, self.nodes, request))
        wait = begin_tally(blocks, self._placements, parts[0][1])
        for at, (own, part) in enumerate(parts, 1):
            self._kept = part, wait()
            if at < len(parts):
                wait = begin_tally(blocks, self._placements, parts[at][1])
            yield own, self._kept[1]

    def _count_by_difference(self, scanned: Array, request: Request) -> None:
        """If the request is one batch, meet it without counting the larger of two siblings."""
        blocks, inherited, self._inherited = self._growth.blocks, self._inherited, None
        if inherited is None or len(list(batches(blocks, self.nodes, request))) > 1:
            return
        parents, pairs = inherited
        wanted = np.isin(pairs.larger, scanned)
        pairs = Siblings(*(nodes[wanted] for nodes in pairs))
        counted = np.union1d(np.setdiff1d(scanned, pairs.larger), pairs.smaller)
        wait = begin_tally(blocks, self._placements, every_column(blocks, counted, self.nodes.mean))
        self._kept = request, with_siblings(blocks, wait(), parents, pairs)

    def _bequest(self, splits: Splits, children: Nodes) -> tuple[Tally, Siblings] | None:
        """What the next level can subtract from. Only plain counts subtract without rounding."""
        two_way = splits.n_children == 2
        whole = every_column(self._growth.blocks, splits.node[two_way], self.nodes.mean)
        if not (self._kept and self._kept[1].sums.shape[1] == 1 and self._has_counted(whole)):
            return None
        first = (splits.n_children.cumsum() - splits.n_children)[two_way]
        is_larger = children.stats[first, ROWS] > children.stats[first + 1, ROWS]
        return self._kept[1], Siblings(splits.node[two_way], first + is_larger, first + ~is_larger)

    def _has_counted(self, wanted: Request) -> bool:
        if self._kept is None:
            return False
        counted, n_nodes = self._kept[0], len(self.nodes.loss)
        first, end = np.full(n_nodes, np.iinfo(int).max), np.zeros(n_nodes, int)
        np.minimum.at(first, counted.node, counted.first)
        np.maximum.at(end, counted.node, counted.end)
        return bool(np.all((first[wanted.node] <= wanted.first) & (wanted.end <= end[wanted.node])))

    def _tables(self, tally: Tally, node: Array, column: Array) -> Tables:
        return tables_of(self._growth.blocks, tally, self._growth.factors, node, column)

    def _scanned(
        self, scan: Scan, tally: Tally, node: Array, column: Array
    ) -> Iterator[tuple[Array, Tables, Scored]]:
        """Which of these pairs, their tables and their best splits: thresholds, then the rest."""
        for tabled, scanner in ((False, one_threshold), (True, scan.tables)):
            if len(pairs := np.flatnonzero(scan.tabled[column] == tabled)):
                tables = self._tables(tally, node[pairs], column[pairs])
                yield pairs, tables, scanner(scan.rules, self.nodes, tables)

    def scan(self, scan: Scan, scanned: Array, skipped: Array | None = None) -> Candidates:
        found = blank_candidates(len(scan.tabled), len(scanned))
        request = every_column(self._growth.blocks, scanned, self.nodes.mean)
        self._count_by_difference(scanned, request)
        for own, tally in self._tallies(request):
            n_columns = request.end[own] - request.first[own]
            at = np.repeat(scanned.searchsorted(request.node[own]), n_columns)
            column = ranges(request.first[own], n_columns)
            if skipped is not None:
                at, column = at[drawn := ~skipped[column, at]], column[drawn]
            for pairs, _, scored in self._scanned(scan, tally, scanned[at], column):
                found.score[column[pairs], at[pairs]] = scored.score
                found.information[column[pairs], at[pairs]] = scored.information
        found.score[list(scan.ignored)] = -np.inf
        return found

    def _one_column_each(self, node: Array, column: Array) -> Iterator[tuple[slice, Tally]]:
        return self._tallies(Request(node, column, column + 1, self.nodes.mean[node]))

    def splits(self, scan: Scan, node: Array, column: Array, low_rows: Array) -> Splits:
        parts = []
        for own, tally in self._one_column_each(node, column):
            for pairs, tables, scored in self._scanned(scan, tally, node[own], column[own]):
                splits = table_splits(tables, scored)
                splits.runs[:, HIGH_KEY] |= 1
                parts.append(splits if scan.tabled[column[own][pairs[0]]] else _as_ranges(splits))
        splits = joined(parts)
        return some_splits(splits, splits.node.argsort())

    def divide(self, splits: Splits) -> "ClusterRows":
        growth, blocks = self._growth, self._growth.blocks
        placements = [
            task(_placed, block, old, n_bins=blocks.n_bins, splits=splits)
            for block, old in zip(blocks.lazy, self._placements, strict=True)
        ]
        if len(growth.factors):
            nodes = class_nodes(growth.criterion, self._children(splits))
        else:
            placements = started(placements)
            nodes = number_nodes(growth.criterion, blocks, placements)
        children = ClusterRows(growth, placements, nodes)
        children._inherited = self._bequest(splits, nodes)
        return children

    def _children(self, splits: Splits) -> Array:
        """The children's statistics, which for classes are sums of their parents' groups."""
        stats = np.zeros((int(splits.n_children.sum()), self.nodes.stats.shape[1]))
        first_child = splits.n_children.cumsum() - splits.n_children
        for own, tally in self._one_column_each(splits.node, splits.column):
            tables = self._tables(tally, splits.node[own], splits.column[own])
            groups = tables.stats[: tables.start[-1]]
            runs = splits.runs[ranges(splits.first_run[own], splits.n_runs[own])]
            child = np.repeat(first_child[own], splits.n_runs[own]) + runs[:, BRANCH]
            run = runs[:, SIZE].cumsum().searchsorted(groups[:, ROWS].cumsum())
            np.add.at(stats, child[run], groups)
        return stats


def _as_ranges(splits: Splits) -> Splits:
    """Thresholds with one run for each side and one for gaps, in place of one for each bin."""
    runs = splits.runs
    begins = (np.diff(runs[:, BRANCH], prepend=-1) != 0) | (runs[:, LOW_KEY] == MISSING_KEY)
    begins[splits.first_run] = True
    first = np.flatnonzero(begins)
    fewer = runs[first]
    fewer[:, HIGH_KEY] = np.maximum.reduceat(runs[:, HIGH_KEY], first)
    fewer[:, SIZE] = np.add.reduceat(runs[:, SIZE], first)
    first_run = first.searchsorted(splits.first_run)
    return splits._replace(
        first_run=first_run, n_runs=np.diff(first_run, append=len(first)), runs=fewer
    )


def _placed(block: Block, old: Placement, n_bins: Array, splits: Splits) -> Placement:
    n_rows = (old.start[splits.node + 1] - old.start[splits.node]).sum()
    new = Placement(np.empty(n_rows, np.uint32), np.zeros(splits.n_children.sum() + 2, np.int64))
    fixed = Splits(*(read_only(np.ascontiguousarray(array)) for array in splits))
    branch_of = np.zeros(n_bins.max(), np.uint32)
    place_children(read_only(block.bins), read_only(n_bins), fixed, frozen(old), new, branch_of)
    return new._replace(start=new.start[:-1])
