"""The compiled grower: scan a node's columns, split it, and go on depth first.

Its state is a stack of tasks, so it can stop after any node and be called again. That lets Python
give it more room, hand some tasks to another thread, report progress or heed Ctrl-C.

`active` lists the columns to scan. One that a node finds constant is swapped to the end, past the
`n_active` that the node's children inherit, so it costs their subtrees nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from whytree.kernels.column_draws import child_key, skip_undrawn
from whytree.kernels.column_scan import GrowerTable, prepare_node, record_split, scan_column
from whytree.kernels.compiling import kernel, routine
from whytree.kernels.criteria import is_perfect
from whytree.kernels.histogram import (
    CLASS_COUNTS,
    RESIDUALS,
    fill_raw,
    subtract_raw,
    subtract_residuals,
)
from whytree.kernels.node_statistics import (
    Parent,
    gain_bound,
    parent_of,
    rows_of,
)
from whytree.kernels.partition import (
    add_spread_rows,
    gather,
    partition_columns,
    partition_rows,
    size_of,
)
from whytree.kernels.sorting import replace_least
from whytree.kernels.split_gain import Request
from whytree.kernels.types import (
    ROWS,
    WEIGHT,
    Layout,
    Nodes,
    Scored,
    Splits,
    StopParams,
    Workspace,
)
from whytree.tree.structure import TIE, Array

_CELLS_PER_CALL = 50_000_000
"""A tenth of a second or so."""
_CELLS_TO_HAND_OVER = 10_000
"""A smaller subtree is grown sooner than another thread could take it."""


class Orders(NamedTuple):
    """What one call is to do."""

    stop: StopParams
    descend: bool
    """Otherwise the tasks are only scanned, and every candidate is kept."""
    is_wanted: Array
    """One flag, which another thread raises when it has nothing to do."""
    best_gain: Array
    """By node, or empty. Threads that scan one node share it without a lock: whichever value they
    read is true of some split, so no winner is ever passed over."""
    skipped: Array
    """By node and column, or empty."""
    n_drawn: int
    """The columns to draw at each node, or 0 to scan them all."""
    priorities: Array
    """Under a limit on leaves, a heap of that many of the highest so far; else empty."""
    tolerance: float
    """Priorities closer than this may tie."""


class Sizes(NamedTuple):
    """How much of each array is in use."""

    n_tasks: int
    n_nodes: int
    n_splits: int
    n_listed: int


@kernel
def grow(
    rule: Any,
    table: GrowerTable,
    orders: Orders,
    layout: Layout,
    tasks: Array,
    active: Array,
    nodes: Nodes,
    splits: Splits,
    workspace: Workspace,
    sizes: Sizes,
) -> Sizes:
    """Take tasks from the top of the stack. Its last place is scratch."""
    n_cells, task = 0, tasks[len(tasks) - 1]
    while sizes.n_tasks and _has_room(
        table, orders, layout, tasks, nodes, splits, workspace, sizes
    ):
        if n_cells and _should_return(orders, tasks, sizes, n_cells):
            break
        tasks[len(tasks) - 1] = tasks[sizes.n_tasks - 1]
        sizes = Sizes(sizes.n_tasks - 1, sizes.n_nodes, sizes.n_splits, sizes.n_listed)
        n_cells += _cells(task)
        if _is_outdone(orders, min(task.priority, nodes.loss[task.node])):
            continue
        if task.spread_end:
            gather(table.ranks, layout, task, active[: task.n_active], layout, task.free)
        parent = parent_of(table.params.criterion, nodes, task.node, workspace.totals)
        node = task, parent, nodes.loss[task.node]
        skipped = orders.skipped[task.node] if len(orders.skipped) else workspace.undrawn[:0]
        if orders.n_drawn:
            skipped = workspace.undrawn
            skip_undrawn(task.key, orders.n_drawn, skipped)
        while True:
            found = _scan(
                rule, table, orders, layout, node, active, skipped, splits, workspace, sizes
            )
            if found.n_splits > sizes.n_splits or not (orders.n_drawn and len(skipped)):
                break
            skipped = skipped[:0]  # No drawn column has a split, so all are tried.
        if not orders.descend:
            sizes = found
            continue
        candidates = splits.records[sizes.n_splits : found.n_splits]
        merits = workspace.per_column[0, : len(candidates)].view(np.float64)
        winner = rule.choose(parent, candidates, merits)
        if winner >= 0:
            _keep_only(splits, sizes.n_splits + winner, sizes)
            sizes = _split(table, orders, layout, tasks, active, nodes, splits, workspace, sizes)
    return sizes


@routine
def _cells(task: Any) -> int:
    if task.stored_end:
        return size_of(task) + task.stored_end - task.stored_start
    return size_of(task) * (task.n_active + 2)


@routine
def _has_room(
    table: GrowerTable,
    orders: Orders,
    layout: Layout,
    tasks: Array,
    nodes: Nodes,
    splits: Splits,
    workspace: Workspace,
    sizes: Sizes,
) -> bool:
    task, most_children = tasks[sizes.n_tasks - 1], len(workspace.groups) * orders.descend
    return (
        sizes.n_tasks + most_children < len(tasks)
        and sizes.n_nodes + most_children < len(nodes.loss)
        and sizes.n_splits + len(table.ranks.storage) <= len(splits.records)
        and sizes.n_listed + table.most_listed <= len(splits.rank)
        and (not task.spread_end or task.free + size_of(task) <= len(layout.row))
    )


@routine
def _should_return(orders: Orders, tasks: Array, sizes: Sizes, n_cells: int) -> bool:
    if n_cells > _CELLS_PER_CALL:
        return True
    if not orders.is_wanted[0] or sizes.n_tasks < 2:
        return False
    # Both threads must have enough, or a lopsided tree would pass to and fro at every level.
    return min(_cells(tasks[0]), _cells(tasks[1])) >= _CELLS_TO_HAND_OVER


@routine
def _scan(
    rule: Any,
    table: GrowerTable,
    orders: Orders,
    layout: Layout,
    node: tuple[Any, Parent, float],
    active: Array,
    skipped: Array,
    splits: Splits,
    workspace: Workspace,
    sizes: Sizes,
) -> Sizes:
    """Add each active column's best split to `splits`, and drop the constant columns."""
    task, parent, loss = node
    params, ranks, rows = table.params, table.ranks, rows_of(layout, task.start, task.end)
    prepare_node(table, layout, task, active, parent, rows, workspace)
    n_splits, n_listed, n_varying = sizes.n_splits, sizes.n_listed, 0
    best_gain, perfect_column, bound = 0.0, len(ranks.storage), gain_bound(parent, rows, loss)
    for at in range(task.n_active):
        column = active[at]
        n_groups, scored = 2, Scored(-np.inf, 0.0, 0, 0)
        if column < perfect_column and not (len(skipped) and skipped[column]):
            if len(orders.best_gain):
                best_gain = orders.best_gain[task.node] = max(
                    best_gain, orders.best_gain[task.node]
                )
            rank, branch = splits.rank[n_listed:], splits.branch[n_listed:]
            needed = best_gain - 3 * parent.basis.tolerance
            request = Request(params, parent, column, needed, rank, branch)
            n_groups, scored = scan_column(rule, table, layout, task, rows, request, workspace)
        if n_groups > 1:
            active[at], active[n_varying] = active[n_varying], column
            n_varying += 1
        if scored.score > -np.inf:
            record_split(splits.records[n_splits], task.node, column, scored, n_listed)
            n_splits, n_listed = n_splits + 1, n_listed + scored.n_listed
            if params.best_only:
                best_gain = max(best_gain, scored.score)
                if is_perfect(parent.basis, scored.score, bound):
                    perfect_column = column
    task.n_active = n_varying
    return Sizes(sizes.n_tasks, sizes.n_nodes, n_splits, n_listed)


@routine
def _keep_only(splits: Splits, winner: int, sizes: Sizes) -> None:
    """Move a node's chosen split down to where its candidates began."""
    splits.records[sizes.n_splits] = splits.records[winner]
    split = splits.records[sizes.n_splits]
    for at in range(split.end - split.start):
        splits.rank[sizes.n_listed + at] = splits.rank[split.start + at]
        splits.branch[sizes.n_listed + at] = splits.branch[split.start + at]
    split.start, split.end = sizes.n_listed, sizes.n_listed + split.end - split.start


@routine
def is_open(stop: StopParams, nodes: Nodes, node: int, depth: int) -> bool:
    stats = nodes.stats[node]
    is_large = stats[ROWS] >= stop.min_rows and stats[WEIGHT] >= stop.min_weight
    return is_large and nodes.loss[node] > 0 and depth < stop.max_depth


@routine
def _is_outdone(orders: Orders, priority: float) -> bool:
    """Whether enough splits are known that a limit on leaves takes before one of this priority."""
    return len(orders.priorities) > 0 and priority + orders.tolerance < orders.priorities[0]


@routine
def _stands(orders: Orders, task: Any, gain: float, loss: float) -> bool:
    """Whether a split gains enough. Its priority goes to `task`, and if so on the heap."""
    min_gain, task.priority = orders.stop.min_gain, min(task.priority, gain)
    if (min_gain and gain < min_gain - TIE * loss) or _is_outdone(orders, task.priority):
        return False
    if len(orders.priorities) and task.priority > orders.priorities[0]:
        replace_least(orders.priorities, task.priority)
    return True


@routine
def _split(
    table: GrowerTable,
    orders: Orders,
    layout: Layout,
    tasks: Array,
    active: Array,
    nodes: Nodes,
    splits: Splits,
    workspace: Workspace,
    sizes: Sizes,
) -> Sizes:
    """Make the next split of `splits` at the task in hand, and stack its open children."""
    task, split, ranks = tasks[len(tasks) - 1], splits.records[sizes.n_splits], table.ranks
    criterion, n_children, n_tasks = table.params.criterion, split.n_children, sizes.n_tasks
    split.child = sizes.n_nodes
    partition_rows(criterion, ranks, layout, task, split, splits, nodes, workspace)
    bounds = workspace.order[: n_children + 2]
    spreads, loss = bounds[n_children] < bounds[n_children + 1], nodes.loss[task.node]
    gain = loss
    for branch in range(n_children):
        tasks[n_tasks] = task
        child = tasks[n_tasks]
        child.node, child.depth, child.is_filled = split.child + branch, task.depth + 1, 0
        child.start, child.end = task.start + bounds[branch], task.start + bounds[branch + 1]
        child.key = child_key(task.key, np.uint64(branch))
        if spreads:
            child.spread_start, child.spread_end = task.start + bounds[n_children], task.end
            child.share = add_spread_rows(criterion, nodes, split, branch)
        gain -= nodes.loss[child.node]
        n_tasks += is_open(orders.stop, nodes, child.node, child.depth)
    if not _stands(orders, task, gain, loss):
        return sizes
    children = tasks[sizes.n_tasks : n_tasks]
    for at in range(len(children)):
        children[at].priority = task.priority
    if len(children):
        varying = active[: task.n_active]
        middle = task.stored_start + partition_columns(
            ranks, layout, task, varying, bounds, workspace
        )
        if n_children == 2 and not spreads:
            _share_stored(task, children, split.child, middle)
            _subtract(table, layout, task, varying, children, nodes, split.child, workspace)
            if len(children) == 2 and size_of(children[0]) < size_of(children[1]):
                # The smaller goes first, which keeps the stack and the histograms few.
                tasks[len(tasks) - 1] = children[0]
                children[0] = children[1]
                children[1] = task
    return Sizes(n_tasks, sizes.n_nodes + n_children, sizes.n_splits + 1, split.end)


@routine
def _share_stored(task: Any, children: Array, low: int, middle: int) -> None:
    for at in range(len(children)):
        is_low = children[at].node == low
        children[at].stored_start = task.stored_start if is_low else middle
        children[at].stored_end = middle if is_low else task.stored_end


@routine
def _subtract(
    table: GrowerTable,
    layout: Layout,
    task: Any,
    active: Array,
    children: Array,
    nodes: Nodes,
    low: int,
    workspace: Workspace,
) -> None:
    """Where it pays, give the larger of two siblings its parent's histograms less the other's."""
    raws, kind = workspace.histograms, table.form.kind
    larger = children[int(size_of(children[-1]) > size_of(children[0]))]
    if 2 * size_of(larger) < size_of(task) or task.histogram + 1 == len(raws):
        return
    # Rounding errors are on the scale of the node that was last summed afresh.
    is_precise = larger.depth % 6 != 0 and 16 * nodes.loss[larger.node] > nodes.loss[task.node]
    is_exact = kind == CLASS_COUNTS or (kind == RESIDUALS and is_precise)
    if not (is_exact and size_of(larger) * len(active) > raws.shape[1] > 0):
        return
    is_low = larger.node == low
    start, end = (larger.end, task.end) if is_low else (task.start, larger.start)
    raw, smaller, mean = raws[task.histogram], raws[task.histogram + 1], nodes.mean[low + is_low]
    rows = rows_of(layout, start, end)
    fill_raw(table.ranks, table.form, active, rows, mean, smaller, workspace.per_column)
    if kind == CLASS_COUNTS:
        subtract_raw(raw, smaller)
    else:
        shifts = mean - nodes.mean[task.node], nodes.mean[larger.node] - nodes.mean[task.node]
        subtract_residuals(raw, smaller, shifts)
    for at in range(len(children)):
        is_smaller = children[at].node != larger.node
        children[at].is_filled, children[at].histogram = 1, task.histogram + is_smaller
