"""One column at one node: its histogram or presorted index, and its best split.

The grower calls the routines. The kernels serve growth by levels, and clusters.
"""

from typing import Any, NamedTuple

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.histogram import (
    RawFormat,
    add_zeros,
    fill_raw,
    groups_of_entries,
    groups_of_raw,
)
from whytree.kernels.node_statistics import (
    NodeRows,
    Parent,
    parent_of,
    reduce_target,
    rows_of,
)
from whytree.kernels.split_exact import ExactScan, differ
from whytree.kernels.split_gain import Request
from whytree.kernels.types import (
    CODED,
    PRESORTED,
    SPARSE,
    Histograms,
    Layout,
    Nodes,
    Ranks,
    Scored,
    SplitParams,
    Splits,
    Workspace,
)
from whytree.tree.structure import Array


class GrowerTable(NamedTuple):
    """What stays the same while a tree grows."""

    params: SplitParams
    ranks: Ranks
    form: RawFormat
    most_listed: int
    """The ranks that one node's candidates can list."""


@routine
def prepare_node(
    table: GrowerTable,
    layout: Layout,
    task: Any,
    active: Array,
    parent: Parent,
    rows: NodeRows,
    workspace: Workspace,
) -> None:
    """What the scans of all a node's columns share."""
    if len(layout.presorted):
        reduce_target(parent, rows, workspace)
    if len(table.ranks.column_of):
        stored = layout.stored[task.stored_start : task.stored_end]
        task.n_active = _find_stored(table.ranks, stored, active, workspace.per_column)
    elif not task.is_filled:
        raw, mean = workspace.histograms[task.histogram], parent.basis.mean - parent.centre
        fill_raw(
            table.ranks, table.form, active[: task.n_active], rows, mean, raw, workspace.per_column
        )


@routine
def _find_stored(ranks: Ranks, stored: Array, active: Array, bounds: Array) -> int:
    """List the sparse columns that have a cell in a node, and note where each one's lie."""
    n_active, at = 0, 0
    while at < len(stored):
        column = active[n_active] = ranks.column_of[stored[at] >> 32]
        bounds[0, column], end = at, ranks.first_rank[column + 1] << 32
        while at < len(stored) and stored[np.uint64(at)] < end:
            at += 1
        bounds[1, column], n_active = at, n_active + 1
    return n_active


@routine
def scan_column(
    rule: Any,
    table: GrowerTable,
    layout: Layout,
    task: Any,
    rows: NodeRows,
    request: Request,
    workspace: Workspace,
) -> tuple[int, Scored]:
    """Its number of groups, of which any above 2 may count as 2, and its best split."""
    ranks, column, none = table.ranks, np.uint64(request.column), Scored(-np.inf, 0.0, 0, 0)
    if ranks.storage[column] == PRESORTED:
        entries = layout.presorted[np.uint64(ranks.slot[column]), task.start : task.end]
        if not differ(entries[0], entries[-1]):
            return 1, none
        if not rule.grouped[column]:
            totals, residual, label = request.parent.totals, workspace.residual, workspace.label
            scan = ExactScan(entries, totals, rows.weights, rows.counts, residual, label)
            return 2, rule.scan_presorted(request, scan, workspace)
    found = request.rank, workspace.groups
    n_groups = _histogram(
        table, layout, task, rows, request.parent, request.column, found, workspace
    )
    if n_groups < 2:
        return n_groups, none
    return n_groups, rule.scan_histogram(request, workspace.groups[:n_groups], workspace)


@routine
def _histogram(
    table: GrowerTable,
    layout: Layout,
    task: Any,
    rows: NodeRows,
    parent: Parent,
    column: int,
    found: tuple[Array, Array],
    workspace: Workspace,
) -> int:
    """Fill in the groups' ranks and statistics, and return their number."""
    ranks, (rank, groups), storage = table.ranks, found, table.ranks.storage[np.uint64(column)]
    if storage == CODED:
        raw = workspace.histograms[np.uint64(task.histogram)]
        return groups_of_raw(table.form, column, raw, rank, groups)
    if storage == SPARSE:
        bounds = workspace.per_column[:, column]
        entries = layout.stored[task.stored_start + bounds[0] : task.stored_start + bounds[1]]
    else:
        entries = layout.presorted[ranks.slot[column], task.start : task.end]
    criterion, mean = parent.basis.criterion, parent.basis.mean
    n_groups = groups_of_entries(criterion, entries, rows, mean, rank, groups)
    if storage == SPARSE:
        return add_zeros(ranks, column, parent.stats, n_groups, rank, groups)
    return n_groups


@routine
def record_split(split: Any, node: int, column: int, scored: Scored, start: int) -> None:
    split.node, split.column, split.n_children, split.child = node, column, scored.n_children, 0
    split.start, split.end = start, start + scored.n_listed
    split.score, split.information = scored.score, scored.information


@kernel
def build_histograms(
    table: GrowerTable,
    layout: Layout,
    tasks: Array,
    nodes: Nodes,
    active: Array,
    histograms: Histograms,
    workspace: Workspace,
) -> None:
    """Fill in `histograms` for its pairs, each of whose nodes has the task of that number."""
    group = histograms.start[0] = 0
    for pair in range(len(histograms.node)):
        task, column = tasks[histograms.node[pair]], histograms.column[pair]
        rows = rows_of(layout, task.start, task.end)
        parent = parent_of(table.params.criterion, nodes, task.node, workspace.totals)
        active[0], task.n_active, workspace.per_column[:, column] = column, 1, 0
        prepare_node(table, layout, task, active, parent, rows, workspace)
        found = histograms.rank[group:], histograms.stats[group:]
        group += _histogram(table, layout, task, rows, parent, column, found, workspace)
        histograms.start[pair + 1] = group


@kernel
def scan_histograms(
    rule: Any,
    params: SplitParams,
    nodes: Nodes,
    histograms: Histograms,
    splits: Splits,
    workspace: Workspace,
) -> int:
    """The best split of each histogram that has one. Returns how many do."""
    n_splits, n_listed = 0, 0
    for pair in range(len(histograms.node)):
        node, column = histograms.node[pair], histograms.column[pair]
        first, end = histograms.start[pair], histograms.start[pair + 1]
        if end - first < 2:
            continue
        parent, rank = (
            parent_of(params.criterion, nodes, node, workspace.totals),
            splits.rank[n_listed:],
        )
        for at in range(end - first):
            rank[at] = histograms.rank[first + at]
        needed, branch = -3 * parent.basis.tolerance, splits.branch[n_listed:]
        request = Request(params, parent, column, needed, rank, branch)
        scored = rule.scan_histogram(request, histograms.stats[first:end], workspace)
        if scored.score > -np.inf:
            record_split(splits.records[n_splits], node, column, scored, n_listed)
            n_splits, n_listed = n_splits + 1, n_listed + scored.n_listed
    return n_splits


@kernel
def choose_splits(
    rule: Any,
    criterion: int,
    nodes: Nodes,
    candidates: Array,
    totals: Array,
    merits: Array,
    winners: Array,
) -> int:
    """List the places of the winners among candidates that are in order of node; and how many."""
    first, n_winners = 0, 0
    for end in range(1, len(candidates) + 1):
        if end == len(candidates) or candidates[end].node != candidates[first].node:
            parent = parent_of(criterion, nodes, candidates[first].node, totals)
            winner = rule.choose(parent, candidates[first:end], merits[first:end])
            winners[n_winners] = first + winner
            first, n_winners = end, n_winners + (winner >= 0)
    return n_winners
