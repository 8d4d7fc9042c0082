"""Grow whole subtrees with the compiled grower. An idle thread takes one from a busy one."""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from whytree.grow.memory import NO_GAINS, NONE_SKIPPED, Growth, MemoryRows
from whytree.grow.splits import blank_nodes, blank_splits, first_splits, some_nodes
from whytree.kernels import grower
from whytree.kernels.column_draws import root_keys
from whytree.kernels.grower import Orders, Sizes
from whytree.kernels.threads import WorkQueue
from whytree.kernels.types import TASK, Layout, Nodes, Splits, StopParams
from whytree.tree import TIE, Array

_FLOATS_AT_ONCE = 1 << 19
"""The statistics of the nodes that one call can make."""
_SPARE_CELLS, _SPARE_NODES = 1 << 19, 1 << 16
_COST_FOR_CLASSES, _COST_FOR_NUMBERS = 0.25, 1.0
"""What a cell of a subtree counts for towards another thread, which must repay about 0.3 ms."""

Record = Callable[[Array, Splits, Nodes], Array]
"""Takes the numbers of some nodes, splits of those and of further nodes, and the further nodes.
Gives the numbers of them all."""


class _Job(NamedTuple):
    """Some open nodes. Each task's `node` is its number in the whole tree."""

    layout: Layout
    tasks: Array
    nodes: Nodes
    active: Array
    priorities: Array


def grow_subtrees(
    rows: MemoryRows, scanned: Array, numbers: Array, stop: StopParams, record: Record
) -> None:
    """Grow all that lies under these nodes of a level, which have these `numbers` in the tree."""
    rows.settle()
    growth, tasks = rows.growth, rows.tasks.take(scanned)
    tasks["node"] = numbers
    limits, priorities = growth.recipe.limits, NO_GAINS
    if limits.max_leaves and growth.recipe.two_way and not tasks["depth"][0]:
        priorities = np.full(min(limits.max_leaves, len(rows.layout.row)), -np.inf)
    if n_drawn := growth.recipe.n_drawn:
        tasks["key"] = root_keys(limits.seed)
    active = growth.ranked.varying.copy()
    first = _Job(rows.layout, tasks, some_nodes(rows.nodes, scanned), active, priorities)
    queue: WorkQueue[_Job] = WorkQueue()
    tolerance = 3 * TIE * float(rows.nodes.loss[0])
    orders = Orders(
        stop, True, queue.is_wanted, NO_GAINS, NONE_SKIPPED, n_drawn, NO_GAINS, tolerance
    )

    def work(job: _Job, thread: int) -> None:
        while len(job.tasks) and not queue.is_stopped:
            job = _advanced(growth, orders, job, thread, record)
            if len(job.tasks) > 1 and queue.is_wanted[0]:
                job = _handed_over(growth, job, queue)
            if growth.spreads and _lacks_room(job):
                # The others wait ungathered, or each would hold its own copy of the spread rows.
                job, rest = _apart(growth, job, slice(-1, None)), _part(job, slice(-1))
                queue.put(rest)

    queue.put(_apart(growth, first, slice(None)) if growth.spreads else first)
    n_cells = len(rows.layout.stored) or growth.training.n_cells
    cost = _COST_FOR_CLASSES if growth.training.n_classes else _COST_FOR_NUMBERS
    growth.threads.drain(work, queue, int(cost * n_cells))


def _advanced(growth: Growth, orders: Orders, job: _Job, thread: int, record: Record) -> _Job:
    """What is left of a job after one call of the grower."""
    (rule, workspace), table, n_tasks = growth.scratch(thread), growth.table, len(job.tasks)
    n_spare = len(workspace.groups) + 1
    n_made = min(2 * len(job.layout.row), _FLOATS_AT_ONCE // growth.width)
    nodes = blank_nodes(n_tasks + n_made + n_spare, growth.width)
    for whole, part in zip(nodes, job.nodes, strict=True):
        whole[:n_tasks] = part
    tasks = np.empty(n_tasks + 64 + 2 * n_spare, TASK)
    tasks[:n_tasks] = job.tasks
    tasks["node"][:n_tasks] = np.arange(n_tasks)
    splits = blank_splits(n_made // 2 + len(table.ranks.storage), 2 * n_made + table.most_listed)
    arrays = (job.layout, tasks, job.active, nodes, splits, workspace)
    orders = orders._replace(priorities=job.priorities)
    sizes = grower.grow(rule, table, orders, *arrays, Sizes(n_tasks, n_tasks, 0, 0))
    made = some_nodes(nodes, slice(n_tasks, sizes.n_nodes))
    splits = first_splits(splits, sizes.n_splits)
    if growth.spreads or n_made - sizes.n_nodes > _SPARE_NODES:
        # Views would keep all the spare room of every call.
        made, splits = deepcopy((made, splits))
    numbers = record(job.tasks["node"], splits, made)
    left = tasks[: sizes.n_tasks]
    if sizes.n_tasks:
        nodes, left["node"] = some_nodes(nodes, left["node"]), numbers[left["node"]]
    return _Job(job.layout, left, nodes, job.active, job.priorities)


def _part(job: _Job, which: slice) -> _Job:
    return job._replace(tasks=job.tasks[which], nodes=some_nodes(job.nodes, which))


def _handed_over(growth: Growth, job: _Job, queue: WorkQueue[_Job]) -> _Job:
    """Give away the bottom of the stack, which holds the largest nodes: up to half of the rows."""
    rows = (job.tasks["end"] - job.tasks["start"]).cumsum()
    n_given = 1 if growth.spreads else max(1, int(rows.searchsorted(rows[-1] / 2, "right")))
    queue.put(_apart(growth, job, slice(n_given)))
    return _part(job, slice(n_given, None))


def _lacks_room(job: _Job) -> bool:
    if not len(job.tasks) or not (top := job.tasks[-1])["spread_end"]:
        return False
    return bool(top["free"] + _size(top) > len(job.layout.row))


def _size(task: Array) -> int:
    return int(task["end"] - task["start"] + task["spread_end"] - task["spread_start"])


def _apart(growth: Growth, job: _Job, which: slice) -> _Job:
    """Some tasks as a job that any thread can take. One that spreads rows gets its own layout."""
    part = _part(job, which)
    layout, tasks, active = job.layout, part.tasks.copy(), job.active.copy()
    tasks["histogram"] = tasks["is_filled"] = 0
    if growth.spreads:
        size = _size(tasks[0])
        spare = max(2 * size, min(16 * size, _SPARE_CELLS // (len(layout.presorted) + 4)))
        layout = growth.gathered(layout, tasks, active[: tasks[0]["n_active"]], spare)
    return _Job(layout, tasks, part.nodes, active, job.priorities.copy())
