"""Partition a node's rows among its children, in place, and keep every presorted index in order.

Rows are renumbered so that each child's are adjacent. Every later read of a node's target then
falls in one small stretch of memory, which fits the cache after a few levels.

Rows that go down every branch are put after the last child's. A child that shares them is
*gathered*, with them, into free room when its turn comes, so they are never copied for all at once.
"""

from typing import Any

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.criteria import class_loss
from whytree.kernels.node_statistics import rows_of, summarise
from whytree.kernels.split_exact import differ
from whytree.kernels.types import (
    CODED,
    POSITION,
    PRESORTED,
    ROWS,
    SUMS,
    WEIGHT,
    Layout,
    Nodes,
    Ranks,
    Splits,
    Workspace,
)
from whytree.tree.structure import SPREAD, Array


@routine
def partition_rows(
    criterion: int,
    ranks: Ranks,
    layout: Layout,
    task: Any,
    split: Any,
    splits: Splits,
    nodes: Nodes,
    workspace: Workspace,
) -> None:
    """Move the rows, and sum up the children from `split.child` on, with room for one node more.

    `workspace.order` gets the *bounds*: where each child's positions begin, then the spread rows',
    then their end.
    """
    start, end, n_children = task.start, task.end, split.n_children
    listed = splits.rank[split.start : split.end], splits.branch[split.start : split.end]
    branch, moves = layout.branch[start:end], layout.moves[start:end]
    _find_branches(ranks, layout, task, split, listed, branch, workspace.entries)
    bounds = workspace.order[: n_children + 2]
    _number_rows(branch, moves, bounds)
    _move(layout.row[start:end], moves, workspace.entries)
    for values in (layout.target, layout.weights, layout.counts):
        _move(values[start:end].view(np.int64), moves, workspace.entries)
    for child in range(n_children + (bounds[n_children] < end - start)):
        rows = rows_of(layout, start + bounds[child], start + bounds[child + 1])
        summarise(criterion, rows, nodes, split.child + child)


@routine
def _find_branches(
    ranks: Ranks,
    layout: Layout,
    task: Any,
    split: Any,
    listed: tuple[Array, Array],
    branch: Array,
    by_code: Array,
) -> None:
    (rank, own), column = listed, split.column
    if ranks.storage[column] == CODED:
        branches_by_rank(rank, own, by_code[1 : ranks.n_ranks[column] + 1])
        by_code[0] = split.n_children if own[-1] == SPREAD else own[-1]
        rows = layout.row[task.start : task.end]
        for position in range(len(rows)):
            branch[position] = by_code[ranks.codes[np.uint64(rows[position]), np.uint64(column)]]
        return
    entries, first = layout.stored[task.stored_start : task.stored_end], ranks.first_rank[column]
    if ranks.storage[column] == PRESORTED:
        entries, first = layout.presorted[ranks.slot[column], task.start : task.end], 0
    else:
        entries = entries[
            count_below(entries, first) : count_below(entries, ranks.first_rank[column + 1])
        ]
        branch[:] = own[int(rank[1] <= ranks.zero_rank[column])]
    done = 0
    for at in range(len(rank)):
        end = count_below(entries, first + rank[at + 1]) if at + 1 < len(rank) else len(entries)
        side = split.n_children if own[at] == SPREAD else own[at]
        for entry in entries[done:end]:
            branch[entry & POSITION] = side
        done = end


@routine
def branches_by_rank(rank: Array, branch: Array, by_rank: Array) -> None:
    """Spell out a split's list for every rank from 0."""
    at = 0
    for own in range(len(by_rank)):
        at += at + 1 < len(rank) and rank[at + 1] <= own
        by_rank[own] = branch[at]


@routine
def count_below(entries: Array, rank: int) -> int:
    """How many entries have a lower rank."""
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if entries[middle] >> 32 < rank else (low, middle)
    return low


@routine
def _number_rows(branch: Array, moves: Array, bounds: Array) -> None:
    """Give each row its new position, keeping the order within each branch."""
    n_high, highest = 0, 0
    for at in range(len(branch)):
        n_high, highest = n_high + branch[at], highest | branch[at]
    bounds[:] = len(branch)
    if highest <= 1:
        low, high = 0, len(branch) - n_high
        bounds[0], bounds[1] = low, high
        for at in range(len(branch)):
            moves[at] = high if branch[at] else low
            low, high = low + 1 - branch[at], high + branch[at]
        return
    bounds[:] = 0
    for at in range(len(branch)):
        moves[at] = bounds[np.uint64(branch[at] + 1)]
        bounds[np.uint64(branch[at] + 1)] += 1
    for at in range(1, len(bounds)):
        bounds[at] += bounds[at - 1]
    for at in range(len(branch)):
        moves[at] += bounds[np.uint64(branch[at])]


@routine
def _move(values: Array, moves: Array, scratch: Array) -> None:
    for at in range(len(values)):
        scratch[moves[at]] = values[at]
    _copy(scratch, values)


@routine
def _copy(source: Array, out: Array) -> None:
    for at in range(len(out)):
        out[at] = source[at]


@routine
def add_spread_rows(criterion: int, nodes: Nodes, split: Any, child: int) -> float:
    """Add a child's share of the spread rows to its statistics, and return that share."""
    stats, spread = nodes.stats[split.child + child], nodes.stats[split.child + split.n_children]
    share = stats[WEIGHT] / (nodes.stats[split.node, WEIGHT] - spread[WEIGHT])
    stats[ROWS], stats[WEIGHT] = stats[ROWS] + spread[ROWS], 0.0
    for at in range(SUMS, len(stats)):
        stats[at] += share * spread[at]
        stats[WEIGHT] += stats[at]
    nodes.loss[split.child + child] = class_loss(criterion, stats)
    return share


@routine
def partition_columns(
    ranks: Ranks, layout: Layout, task: Any, active: Array, bounds: Array, workspace: Workspace
) -> int:
    """Let the presorted indexes follow the rows. Returns the first child's stored cells."""
    branch, moves = layout.branch[task.start : task.end], layout.moves[task.start : task.end]
    scratch = workspace.entries
    for column in active:
        if ranks.storage[column] == PRESORTED:
            entries = layout.presorted[ranks.slot[column], task.start : task.end]
            # Nothing reads more of an index with one value than its ranks.
            if not differ(entries[0], entries[-1]):
                continue
            if bounds[2] == len(entries):
                _in_two(entries, moves, bounds[1], scratch)
            else:
                _in_many(entries, branch, moves, bounds, workspace)
    return _in_two(layout.stored[task.stored_start : task.stored_end], moves, bounds[1], scratch)


@routine
def _in_two(entries: Array, moves: Array, n_low: int, scratch: Array) -> int:
    """Each entry is written to both sides, so that no branch depends on the data."""
    low: Any = 0
    for at in range(len(entries)):
        entry = entries[at]
        position = entry & POSITION
        moved = np.int64(moves[position])
        entries[np.uint64(low)] = scratch[np.uint64(at - low)] = entry - position + moved
        low += moved < n_low
    high = entries[low:]
    for at in range(len(high)):
        high[at] = scratch[at] - n_low
    return low


@routine
def _in_many(
    entries: Array, branch: Array, moves: Array, bounds: Array, workspace: Workspace
) -> None:
    cursor, scratch = workspace.sort_key.view(np.int64), workspace.entries
    _copy(bounds, cursor[: len(bounds)])
    for at in range(len(entries)):
        position = entries[at] & POSITION
        side = np.uint64(branch[position])
        scratch[np.uint64(cursor[side])] = entries[at] - position + moves[position] - bounds[side]
        cursor[side] += 1
    _copy(scratch, entries)


@routine
def size_of(task: Any) -> int:
    return task.end - task.start + task.spread_end - task.spread_start


@routine
def gather(ranks: Ranks, old: Layout, task: Any, active: Array, new: Layout, start: int) -> None:
    """Copy a node's own rows and those that it shares to `start`, and point its task there."""
    own, spread = slice(task.start, task.end), slice(task.spread_start, task.spread_end)
    n_own, end = task.end - task.start, start + size_of(task)
    middle = start + n_own
    _copy(old.row[own], new.row[start:middle])
    _copy(old.row[spread], new.row[middle:end])
    for was, values in (
        (old.target, new.target),
        (old.weights, new.weights),
        (old.counts, new.counts),
    ):
        _copy(was[own], values[start:middle])
        _copy(was[spread], values[middle:end])
    shared = new.weights[middle:end]
    for at in range(len(shared)):
        shared[at] *= task.share
    for column in active:
        if ranks.storage[column] == PRESORTED:
            entries, out = old.presorted[ranks.slot[column]], new.presorted[ranks.slot[column]]
            _merge(entries[own], entries[spread], out[start:end])
    task.start, task.end, task.spread_start, task.spread_end, task.free = start, end, 0, 0, end


@routine
def _merge(own: Array, spread: Array, out: Array) -> None:
    """One presorted index from two. The second's rows follow the first's."""
    at, other = 0, 0
    while at < len(own) and other < len(spread):
        entry, shared = own[np.uint64(at)], spread[np.uint64(other)] + len(own)
        out[np.uint64(at + other)] = min(entry, shared)
        at, other = at + (entry < shared), other + (entry >= shared)
    _copy(own[at:], out[at + other : len(own) + other])
    rest = out[len(own) + other :]
    for at in range(len(rest)):
        rest[at] = spread[other + at] + len(own)


@kernel
def gather_nodes(ranks: Ranks, old: Layout, tasks: Array, active: Array, new: Layout) -> None:
    """Copy these nodes, one after another, into a layout of their own."""
    start, n_stored = 0, 0
    for at in range(len(tasks)):
        task = tasks[at]
        gather(ranks, old, task, active, new, start)
        start, stored = task.end, old.stored[task.stored_start : task.stored_end]
        task.stored_start, task.stored_end = n_stored, n_stored + len(stored)
        _copy(stored, new.stored[task.stored_start : task.stored_end])
        n_stored += len(stored)


@kernel
def partition_level_rows(
    criterion: int,
    ranks: Ranks,
    layout: Layout,
    tasks: Array,
    splits: Splits,
    children: tuple[Nodes, Array],
    workspace: Workspace,
) -> None:
    """Make these splits, each of the task beside it, and give the children their rows."""
    nodes, child_tasks = children
    for at in range(len(tasks)):
        task, split = tasks[at], splits.records[at]
        partition_rows(criterion, ranks, layout, task, split, splits, nodes, workspace)
        bounds = workspace.order
        for branch in range(split.n_children):
            child = child_tasks[split.child + branch]
            child.start, child.end = task.start + bounds[branch], task.start + bounds[branch + 1]


@kernel
def partition_level_columns(
    ranks: Ranks,
    layout: Layout,
    tasks: Array,
    splits: Splits,
    child_tasks: Array,
    active: Array,
    workspace: Workspace,
) -> None:
    """Then let these columns follow."""
    for at in range(len(tasks)):
        task, split = tasks[at], splits.records[at]
        children = child_tasks[split.child : split.child + split.n_children]
        bounds = workspace.order[: len(children) + 2]
        bounds[:] = task.end - task.start
        for branch in range(len(children)):
            bounds[branch] = children[branch].start - task.start
        middle = task.stored_start + partition_columns(
            ranks, layout, task, active, bounds, workspace
        )
        children[0].stored_start, children[0].stored_end = task.stored_start, middle
        children[1].stored_start, children[1].stored_end = middle, task.stored_end
