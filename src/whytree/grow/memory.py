"""Rows held in memory, with every column kept sorted within every node."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from whytree.data.training import Training
from whytree.grow.carrying import Carry, branch_by_position, even_shares, planned
from whytree.grow.charging import Bill, ThresholdCharge
from whytree.grow.recipe import Scan, Values, blank_candidates
from whytree.grow.sorting import sorted_entries
from whytree.grow.splits import blank_splits, joined, require_room_to_spread, some_splits
from whytree.grow.table_scans import table_splits
from whytree.kernels import dividing, summarising, sweeping
from whytree.kernels.records import (
    ENTROPY,
    SUMS,
    Candidates,
    Entries,
    Layout,
    Nodes,
    Rules,
    Splits,
    Tables,
    Targets,
)
from whytree.kernels.sweep_classes import Classes
from whytree.kernels.tabulating import tabulate
from whytree.kernels.threads import Threads
from whytree.tree import Array

_BATCH_CELLS, _BATCH_COLUMNS = 1 << 16, 5
"""Columns are divided and scanned in batches of at least this size, where there are enough."""
_TABLE_FLOATS = 1 << 21
_NONE = np.empty(0)


@dataclass(frozen=True, eq=False)
class _Table:
    """What all the levels of one fit share."""

    training: Training
    criterion: int
    threads: Threads
    n_keys: Array
    x_log_x: Array
    charge: ThresholdCharge

    @property
    def width(self) -> int:
        return SUMS + (self.training.n_classes or 2)


class MemoryRows:
    """One level's rows. Its columns are carried over from its parent when it is first scanned."""

    def __init__(self, table: _Table, layout: Layout, entries: Entries) -> None:
        self._table, self.layout, self.entries = table, layout, entries
        self._pending: Carry | None = None
        n_nodes, n_positions = len(layout.start) - 1, len(layout.target)
        self.nodes = Nodes(np.zeros((n_nodes, table.width)), np.zeros(n_nodes), np.empty(n_nodes))
        self._targets = Targets(
            np.empty(n_positions),
            np.empty(n_positions if table.training.n_classes > 2 else 0, np.uint16),
            np.empty((n_nodes, table.width)),
            np.empty(n_nodes, np.int64),
            np.empty(n_nodes),
        )

    @classmethod
    def root(cls, training: Training, criterion: int, threads: Threads) -> "MemoryRows":
        """All the training rows as one node. Impurities will be measured by `criterion`."""
        entries, n_keys = sorted_entries(training.cells, len(training.schema.columns), threads)
        x_log_x = _NONE
        if criterion == ENTROPY and training.n_classes > 2:
            whole = np.arange(training.n_rows + 1.0)
            x_log_x = whole * np.log2(whole.clip(1))
        target = np.require(training.target, requirements="W")
        weights = _NONE if training.weights is None else training.weights
        layout = Layout(np.array([0, training.n_rows]), target, weights)
        table = _Table(training, criterion, threads, n_keys, x_log_x, ThresholdCharge(training))
        rows = cls(table, layout, entries)
        rows._summarise(0, 1)
        return rows

    def _summarise(self, first: int, end: int) -> None:
        classify = self._table.training.n_classes > 0
        summarise = summarising.summarise_classes if classify else summarising.summarise_numbers
        summarise(self._table.criterion, (first, end), self.layout, self.nodes, self._targets)

    def scan(self, scan: Scan, scanned: Array, skipped: Array | None = None) -> Candidates:
        found = blank_candidates(len(scan.tabled), len(scanned))
        if skipped is not None:
            found.score[skipped] = np.nan
        is_open = np.zeros(len(self.nodes.loss), bool)
        bars = np.zeros(len(scanned)), np.full(len(scanned), np.inf)
        is_open[scanned] = True
        if scan.rules.side_share:
            # Worked out here, since Ctrl-C cannot interrupt another thread.
            _ = self._table.charge.fine

        def scan_batch(columns: Array, thread: int) -> None:
            tabled = scan.tabled[columns]
            swept = columns[~tabled]
            scratch, first = self._scratch() if len(swept) else None, 0
            for n_done in self._carried(columns, is_open, thread):
                end = int(scanned.searchsorted(n_done))
                if scratch is not None:
                    sweeping.sweep_columns(
                        swept,
                        scanned,
                        (first, end),
                        scan.rules,
                        self.entries,
                        *scratch,
                        bars,
                        found,
                    )
                first = end
            if scan.rules.side_share:
                self._table.charge.apply(swept, scanned, scan.rules, self._level, found)
            if len(swept) < len(columns):
                self._scan_tables(scan, columns[tabled], scanned, found)

        self._table.threads.each(scan_batch, *self._batches(scan))
        self._pending = None
        if skipped is not None:
            found.score[skipped] = -np.inf
        return found

    def _batches(self, scan: Scan) -> tuple[list[Array], int]:
        """The columns to scan, in batches for the threads, and how many cells they hold."""
        varies = self._table.n_keys > 1
        if scan.ignored:
            varies[list(scan.ignored)] = False
        columns = varies.nonzero()[0]
        n_cells = len(self.layout.target) * len(columns)
        n_threads = self._table.threads.worth(n_cells)
        wanted = min(n_cells // _BATCH_CELLS, len(columns) // _BATCH_COLUMNS)
        n_batches = min(len(columns), max(1, wanted // n_threads) * n_threads)
        # Interleaved, since neighbouring columns tend to be alike in cost.
        return [columns[at::n_batches] for at in range(n_batches)], n_cells

    def _carried(self, columns: Array, is_open: Array, thread: int) -> Iterable[int]:
        if self._pending is None:
            return [len(is_open)]
        return self._pending.stretches(columns, is_open, thread)

    def _scratch(self) -> tuple[tuple[Layout, Nodes, Targets], Classes | None, sweeping.Room]:
        """What one thread's sweeps read besides the entries, and their room to work in."""
        table, classes = self._table, None
        sums = np.empty((4, table.width))
        if table.training.n_classes > 2:
            x_log_x = _NONE if len(self.layout.weights) else table.x_log_x
            classes = Classes(self._targets.label, x_log_x, sums[0], sums[1])
        blocks = np.empty(table.training.n_rows // (4 if classes else 10) + 3 * table.width)
        level = self.layout, self.nodes, self._targets
        return level, classes, sweeping.Room(blocks, sums[2], sums[3])

    def bill(self, rules: Rules, node: int, column: int, low_rows: int) -> Bill:
        """What C4.5 charged a scanned threshold, given `Candidates.low_rows`. Serves `steps`."""
        return self._table.charge.bill(column, node, rules, self._level, low_rows)

    @property
    def _level(self) -> tuple[Entries, Layout, Nodes]:
        return self.entries, self.layout, self.nodes

    def _scan_tables(self, scan: Scan, columns: Array, scanned: Array, found: Candidates) -> None:
        which, at = np.nonzero(~np.isnan(found.score[columns]))
        column = columns[which]
        for pairs, tables in self.tables(scanned[at], column):
            scored = scan.tables(scan.rules, self.nodes, tables)
            found.score[column[pairs], at[pairs]] = scored.score
            found.information[column[pairs], at[pairs]] = scored.information

    def tables(self, node: Array, column: Array) -> Iterator[tuple[slice, Tables]]:
        """Count tables for (node, column) pairs of a scanned level, in batches of bounded size."""
        table, start = self._table, self.layout.start
        room = np.minimum(start[node + 1] - start[node], table.n_keys[column]).cumsum()
        first, used = 0, 0
        while first < len(node):
            end = max(first + 1, int(room.searchsorted(used + _TABLE_FLOATS // table.width)))
            pairs, n_groups = slice(first, end), int(room[end - 1]) - used
            tables = Tables(
                *(node[pairs], column[pairs], np.empty(end - first + 1, np.int64)),
                key=np.empty(n_groups, np.int64),
                stats=np.empty((n_groups, table.width)),
            )
            tabulate(table.training.n_classes, self.entries, self.layout, self.nodes, tables)
            yield pairs, tables
            first, used = end, used + n_groups

    def splits(self, scan: Scan, node: Array, column: Array, low_rows: Array) -> Splits:
        tabled = scan.tabled[column]
        if not tabled.any():
            return self._threshold_splits(scan.rules, node, column, low_rows)
        parts = [
            table_splits(tables, scan.tables(scan.rules, self.nodes, tables))
            for _, tables in self.tables(node[tabled], column[tabled])
        ]
        if tabled.all():
            return joined(parts)
        swept = ~tabled
        parts.insert(
            0, self._threshold_splits(scan.rules, node[swept], column[swept], low_rows[swept])
        )
        return some_splits(joined(parts), tabled.argsort(kind="stable").argsort())

    def _threshold_splits(
        self, rules: Rules, node: Array, column: Array, low_rows: Array
    ) -> Splits:
        splits = blank_splits(node, column, 3)
        dividing.threshold_runs(rules.gaps, self.entries, self.layout.start, low_rows, splits)
        return splits

    def divide(self, splits: Splits, *, keep: bool = False) -> "MemoryRows":
        """The next level. It takes over this one's memory, unless told to `keep` it usable."""
        old, (plan, plain) = self.layout, planned(splits, self.layout.start)
        start = plan.start
        n_positions, cursor = int(start[-1]), start.copy()
        spreads = not plain and plan.n_spread.any()
        if spreads and n_positions > 4 * self._table.training.n_rows:
            require_room_to_spread(self._table.training.schema, splits, plan)
        weighted = len(old.weights) or spreads
        layout = Layout(start, np.empty(n_positions), np.empty(n_positions) if weighted else _NONE)
        moves = np.empty(plan.first_move[-1], np.int32)
        if not keep:
            del self._targets
        entries = self._new_entries(n_positions) if keep or spreads else self.entries
        child = MemoryRows(self._table, layout, entries)

        def move(which: tuple[int, int], _thread: int) -> None:
            dividing.move_rows(which, splits, plan, self.entries, old, layout, moves, cursor)
            child._summarise(int(plan.first_child[which[0]]), int(plan.first_child[which[1]]))

        threads = self._table.threads
        threads.each(move, even_shares(plan, 4 * threads.worth(n_positions) - 3), n_positions)
        branch_at = moves[:0] if plain else branch_by_position(plan, splits.n_children)
        division = dividing.Division(splits.node, old.start, plan, moves, branch_at)
        child._pending = Carry(division, self.entries, child.entries)
        return child

    def _new_entries(self, n_positions: int) -> Entries:
        n_columns = len(self._table.n_keys)
        n_slots = n_columns + self._table.threads.worth(n_positions * n_columns)
        return Entries(np.empty((n_slots, n_positions), np.int64), np.arange(n_slots))

    @property
    def n_keys(self) -> Array:
        """Each column's number of distinct values in the whole table, gaps counting as one."""
        return self._table.n_keys

    @property
    def values(self) -> Values:
        return self._table.training.cells.at
