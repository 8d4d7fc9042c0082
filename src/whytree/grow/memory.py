"""Rows in memory, a level at a time. Threads share out the columns."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from whytree.data.training import Training
from whytree.grow.ranks import RankedTable, root_layout
from whytree.grow.recipe import Bounds, Recipe
from whytree.grow.splits import (
    blank_nodes,
    blank_splits,
    by_node,
    first_splits,
    joined,
    numbered_children,
)
from whytree.grow.workspace import workspace_for
from whytree.kernels import grower, histogram, partition
from whytree.kernels.column_scan import GrowerTable, build_histograms
from whytree.kernels.criteria import x_log_x_table
from whytree.kernels.grower import Orders, Sizes
from whytree.kernels.histogram import CLASS_COUNTS, RESIDUALS, RawFormat
from whytree.kernels.node_statistics import NodeRows, summarise_nodes
from whytree.kernels.threads import Threads
from whytree.kernels.types import (
    MISSING_SPREADS,
    SUMS,
    TASK,
    Histograms,
    Layout,
    Nodes,
    Splits,
    Workspace,
)
from whytree.tree import Array

_BATCH_CELLS, _BATCH_COLUMNS = 1 << 16, 5
"""Columns are partitioned and scanned in batches of at least this size, where there are enough."""
CANDIDATES_AT_ONCE = 1 << 16
NOT_WANTED, NO_GAINS, NONE_SKIPPED = np.zeros(1, bool), np.empty(0), np.empty((0, 0), bool)


@dataclass(eq=False)
class Growth:
    """What all the levels and subtrees of one tree share."""

    training: Training
    ranked: RankedTable
    recipe: Recipe
    threads: Threads
    _scratch: dict[int, tuple[Any, Workspace]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        training, ranks, params = self.training, self.ranked.ranks, self.recipe.params
        self.width = SUMS + training.schema.target.n_sums
        self.spreads = params.missing == MISSING_SPREADS and self.ranked.has_missing
        weighted = training.weights is not None or self.spreads
        kind, n_channels = histogram.raw_channels(params, self.width, weighted)
        start = np.empty(len(ranks.storage) + 1, np.int64)
        self.most_groups, most_listed = histogram.plan_histograms(
            ranks, self.recipe.rule.grouped, n_channels, start
        )
        self.table = GrowerTable(params, ranks, RawFormat(kind, n_channels, start), most_listed)

    def scratch(self, thread: int) -> tuple[Any, Workspace]:
        """One thread's split rule and workspace."""
        if thread not in self._scratch:
            training, ranked, form = self.training, self.ranked, self.table.form
            n_rows, subtracts = training.n_rows, form.kind in (CLASS_COUNTS, RESIDUALS)
            n_scanned = n_rows * bool(len(ranked.presorted))
            n_logs = n_scanned if form.kind == CLASS_COUNTS and self.width > SUMS + 2 else 0
            workspace = workspace_for(
                *(self.width, self.most_groups, n_scanned),
                n_columns=len(ranked.ranks.storage),
                n_entries=max(n_rows, len(ranked.stored)),
                # The smaller child is grown first, so each histogram that waits halves the rows.
                histograms=(n_rows.bit_length() if subtracts else 1, form.start[-1]),
                x_log_x=x_log_x_table(self.recipe.params.criterion, n_logs),
            )
            rule = self.recipe.rule.for_thread(self.most_groups, self.width, ranked)
            self._scratch[thread] = rule, workspace
        return self._scratch[thread]

    def gathered(self, layout: Layout, tasks: Array, active: Array, spare: int = 0) -> Layout:
        """A copy of these nodes' rows, with room for `spare` more. The tasks now point into it."""
        sizes = tasks["end"] - tasks["start"] + tasks["spread_end"] - tasks["spread_start"]
        n_rows = int(sizes.sum()) + spare
        new = Layout(
            np.empty(n_rows, np.int64),
            np.empty(n_rows),
            np.empty(n_rows * bool(len(layout.weights))),
            np.empty(n_rows * bool(len(layout.counts))),
            np.empty((len(layout.presorted), n_rows), np.int64),
            np.empty((tasks["stored_end"] - tasks["stored_start"]).sum(), np.int64),
            np.empty(n_rows, np.uint32),
            np.empty(n_rows, np.uint32),
        )
        partition.gather_nodes(self.ranked.ranks, layout, tasks, active, new)
        return new


class MemoryRows:
    """One level's rows. Its presorted indexes follow its parent's split when first needed."""

    is_summable = True
    """Whether statistics give a group's loss, as histograms and the compiled grower need."""

    def __init__(self, growth: Growth, layout: Layout, tasks: Array, nodes: Nodes) -> None:
        self.growth, self.layout, self.tasks, self.nodes = growth, layout, tasks, nodes
        self._pending: tuple[Array, Splits] | None = None

    @classmethod
    def root(cls, training: Training, recipe: Recipe, threads: Threads) -> Self:
        """All the training rows as one node."""
        ranked, layout = root_layout(training, threads)
        growth, n_rows = Growth(training, ranked, recipe, threads), training.n_rows
        if growth.spreads and not len(layout.weights):
            layout = layout._replace(weights=np.ones(n_rows))
        tasks, nodes = np.zeros(1, TASK), blank_nodes(1, growth.width)
        task = tasks[0]
        task["end"] = task["free"] = n_rows
        task["priority"] = np.inf
        task["stored_end"], task["n_active"] = len(layout.stored), len(ranked.varying)
        summarise_nodes(
            recipe.params.criterion, NodeRows(*layout[:4]), np.array([0, n_rows]), nodes
        )
        return cls(growth, layout, tasks, nodes)

    @property
    def bounds(self) -> Bounds:
        values = self.growth.ranked.values
        return lambda column, rank: (own := values(column, rank), own)

    @property
    def sizes(self) -> Array:
        """Each node's rows."""
        return self.tasks["end"] - self.tasks["start"]

    def scan(self, recipe: Recipe, scanned: Array, skipped: Array | None = None) -> Splits:
        """`recipe` may differ from the root's in its criterion, and in `best_only`."""
        growth, found = self.growth, {}
        table = growth.table._replace(params=recipe.params)
        best_gain = np.zeros(len(self.tasks))
        skipped = NONE_SKIPPED if skipped is None else skipped
        orders = Orders(recipe.stop, False, NOT_WANTED, best_gain, skipped, 0, NO_GAINS, 0.0)
        batches, n_cells = self._batches(int(self.sizes[scanned].sum()))

        def scan_batch(batch: int, thread: int) -> None:
            self._follow(batches[batch], thread)
            found[batch] = self._candidates(table, orders, scanned, batches[batch], thread)

        growth.threads.each(scan_batch, range(len(batches)), n_cells)
        self._pending = None
        whole = joined([part for batch in sorted(found) for part in found[batch]])
        return by_node(whole) if len(batches) > 1 else whole

    def _batches(self, n_rows: int) -> tuple[list[Array], int]:
        """The columns, in batches for the threads, and how many cells they hold."""
        ranked = self.growth.ranked
        columns, n_cells = ranked.varying, n_rows * len(ranked.varying)
        n_threads = self.growth.threads.worth(n_cells)
        # Coded columns are summed together, and sparse ones share an index.
        wanted = min(n_cells // _BATCH_CELLS, len(ranked.presorted) // _BATCH_COLUMNS)
        n_batches = min(len(columns), max(1, wanted // n_threads) * n_threads)
        n_batches = 1 if ranked.cells.is_sparse else max(n_batches, 1)
        # Interleaved, since neighbouring columns tend to be alike in cost.
        return [columns[at::n_batches].copy() for at in range(n_batches)], n_cells

    def _candidates(
        self, table: GrowerTable, orders: Orders, scanned: Array, columns: Array, thread: int
    ) -> list[Splits]:
        rule, workspace = self.growth.scratch(thread)
        tasks = np.empty(len(scanned) + 1, TASK)
        tasks[:-1] = self.tasks[scanned[::-1]]
        tasks["n_active"] = len(columns)
        n_tasks, parts = len(scanned), []
        while n_tasks:
            n_nodes = max(1, min(n_tasks, CANDIDATES_AT_ONCE // len(table.ranks.storage)))
            splits = blank_splits(n_nodes * len(table.ranks.storage), n_nodes * table.most_listed)
            arrays = (self.layout, tasks, columns, self.nodes, splits, workspace)
            n_tasks, _, n_splits, _ = grower.grow(
                rule, table, orders, *arrays, Sizes(n_tasks, 0, 0, 0)
            )
            parts.append(first_splits(splits, n_splits))
        return parts

    def histograms(self, node: Array, column: Array) -> Histograms:
        self.settle()
        growth, n_ranks = self.growth, self.growth.ranked.ranks.n_ranks
        room = int(np.minimum(self.sizes[node], n_ranks[column] + 1).sum()) + 2
        start, rank = np.empty(len(node) + 1, np.int64), np.empty(room, np.int32)
        found = Histograms(node, column, start, rank, np.empty((room, growth.width)))
        workspace, active = growth.scratch(0)[1], np.empty(len(n_ranks), np.int64)
        tasks = self.tasks.copy()
        build_histograms(growth.table, self.layout, tasks, self.nodes, active, found, workspace)
        return found._replace(rank=rank[: start[-1]], stats=found.stats[: start[-1]])

    def partition(self, splits: Splits, *, keep: bool = False) -> Self:
        """The next level. It takes over this one's memory, unless told to `keep` it usable.

        A node may then be split in several ways at once. No split may spread rows.
        """
        self.settle()
        growth, layout, tasks = self.growth, self.layout, self.tasks.take(splits.records["node"])
        if keep:
            layout = growth.gathered(layout, tasks, growth.ranked.varying)
        n_children = numbered_children(splits)
        children = np.repeat(tasks, splits.records["n_children"])
        children["node"] = np.arange(n_children)
        children["depth"] += 1
        rows = type(self)(growth, layout, children, blank_nodes(n_children, growth.width))
        criterion, n_rows = (
            growth.recipe.params.criterion,
            int((tasks["end"] - tasks["start"]).sum()),
        )
        step = -(-len(tasks) // (4 * growth.threads.worth(n_rows) - 3))

        def move(first: int, thread: int) -> None:
            own = slice(first, first + step)
            partition.partition_level_rows(
                *(criterion, growth.ranked.ranks, layout, tasks[own]),
                *(splits._replace(records=splits.records[own]), (rows.nodes, children)),
                growth.scratch(thread)[1],
            )

        growth.threads.each(move, range(0, len(tasks), step), n_rows)
        rows._pending = tasks, splits
        return rows

    def _follow(self, columns: Array, thread: int) -> None:
        if self._pending is not None:
            ranks, workspace = self.growth.ranked.ranks, self.growth.scratch(thread)[1]
            partition.partition_level_columns(
                ranks, self.layout, *self._pending, self.tasks, columns, workspace
            )

    def settle(self) -> None:
        """Bring every presorted index up to date."""
        if self._pending is not None:
            self.growth.threads.each(self._follow, *self._batches(int(self.sizes.sum())))
            self._pending = None
