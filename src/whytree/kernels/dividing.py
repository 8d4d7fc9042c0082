"""Move a level's rows into its children.

Rows are renumbered so that each child's are adjacent. Every later read of a node's target then
falls in one small stretch of memory, which fits the cache after a few levels.
"""

from typing import NamedTuple

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import (
    BRANCH,
    GAPS_APART,
    GAPS_JOIN,
    HIGH_KEY,
    LOW_KEY,
    MISSING_KEY,
    POSITION,
    SIZE,
    Entries,
    Layout,
    Splits,
)
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_state import differ
from whytree.tree.structure import SPREAD, Array


class Plan(NamedTuple):
    """Where the children of some splits lie. A node may be split in several ways at once."""

    first_child: Array
    first_move: Array
    """One longer than the splits: each one's children, and its part of `moves`."""
    n_spread: Array
    """By split: rows that go down every branch. They take each child's last positions."""
    start: Array
    """The children's `Layout.start`."""


@routine
def _set_run(run: Array, span: Array, first: int, end: int, branch: int) -> int:
    if first == end:
        return 0
    run[LOW_KEY], run[HIGH_KEY] = span[first] >> 32, span[end - 1] >> 32
    run[SIZE], run[BRANCH] = end - first, branch
    return 1


@routine
def count_known(span: Array) -> int:
    known = len(span)
    while known and span[known - 1] >> 32 == MISSING_KEY:
        known -= 1
    return known


@kernel
def threshold_runs(
    gaps: int, entries: Entries, start: Array, low_rows: Array, splits: Splits
) -> None:
    """Complete `splits`, given their nodes, columns and `Candidates.low_rows`."""
    for at in range(len(low_rows)):
        node = splits.node[at]
        span = entries.table[entries.slot[splits.column[at]], start[node] : start[node + 1]]
        low, known, runs = abs(low_rows[at]), count_known(span), splits.runs[3 * at :]
        n_runs = _set_run(runs[0], span, 0, low, 0)
        n_runs += _set_run(runs[1], span, low, known, 1)
        branch = SPREAD
        if gaps in (GAPS_JOIN, GAPS_APART):
            branch = n_runs if gaps == GAPS_APART else int(low_rows[at] > 0)
        n_runs += _set_run(runs[n_runs], span, known, len(span), branch)
        splits.first_run[at], splits.n_runs[at] = 3 * at, n_runs
        splits.n_children[at] = n_runs if gaps == GAPS_APART else 2


@kernel
def plan_children(splits: Splits, start: Array, plan: Plan) -> bool:
    """Fill in `plan`, which arrives as zeros. Returns whether all are plain two-way splits."""
    plain = True
    for at in range(len(splits.node)):
        first, node = plan.first_child[at], splits.node[at]
        plan.first_child[at + 1] = first + splits.n_children[at]
        plan.first_move[at + 1] = plan.first_move[at] + start[node + 1] - start[node]
        for run in range(splits.first_run[at], splits.first_run[at] + splits.n_runs[at]):
            if splits.runs[run, BRANCH] == SPREAD:
                plan.n_spread[at] = splits.runs[run, SIZE]
            else:
                plan.start[first + splits.runs[run, BRANCH] + 1] += splits.runs[run, SIZE]
        for child in range(first, plan.first_child[at + 1]):
            plan.start[child + 1] += plan.start[child] + plan.n_spread[at]
        plain = plain and splits.n_children[at] == 2 and plan.n_spread[at] == 0
    return plain


@routine
def _move_run(run: Array, old: Layout, new: Layout, first: int, moves: Array, shift: int) -> None:
    target, weights = new.target[first:], new.weights[first:]
    for at in range(len(run)):
        position = run[at] & POSITION
        moves[np.uint64(position + shift)] = first + at
        target[at] = old.target[position]
        if len(new.weights):
            weights[at] = weight_at(old.weights, position)


@routine
def _spread_run(
    run: Array, old: Layout, new: Layout, ends: Array, moves: Array, shift: int
) -> None:
    """Give every child the run's rows, at its share of the weight of the rows already placed."""
    placed = 0.0
    for child in range(len(ends) - 1):
        placed += _sum(new.weights[ends[child] : ends[child + 1] - len(run)])
    for child in range(len(ends) - 1):
        first = ends[child + 1] - len(run)
        share = _sum(new.weights[ends[child] : first]) / placed
        for at in range(len(run)):
            position = run[at] & POSITION
            moves[position + shift] = at - len(run)
            new.target[first + at] = old.target[position]
            new.weights[first + at] = share * weight_at(old.weights, position)


@routine
def _sum(values: Array) -> float:
    total = 0.0
    for at in range(len(values)):
        total += values[at]
    return total


@kernel
def move_rows(
    which: tuple[int, int],
    splits: Splits,
    plan: Plan,
    entries: Entries,
    old: Layout,
    new: Layout,
    moves: Array,
    cursor: Array,
) -> None:
    """Lay out the children's rows, and note in `moves` each row's new position.

    A row that is spread gets a negative one, which counts back from the end of every child.
    `cursor` arrives as a copy of `plan.start`.
    """
    for at in range(which[0], which[1]):
        node, first_child = splits.node[at], plan.first_child[at]
        span = entries.table[entries.slot[splits.column[at]], old.start[node] :]
        shift, done = plan.first_move[at] - old.start[node], 0
        for run in range(splits.first_run[at], splits.first_run[at] + splits.n_runs[at]):
            size, branch = splits.runs[run, SIZE], splits.runs[run, BRANCH]
            if branch == SPREAD:
                ends = plan.start[first_child : plan.first_child[at + 1] + 1]
                _spread_run(span[done : done + size], old, new, ends, moves, shift)
            else:
                _move_run(
                    span[done : done + size], old, new, cursor[first_child + branch], moves, shift
                )
                cursor[first_child + branch] += size
            done += size


@routine
def _divide_in_two(span: Array, moves: Array, shift: int, ends: Array, out: Array) -> None:
    """No branch depends on the data, so none is mispredicted."""
    low, high, middle = ends[0], ends[1], ends[1]
    for at in range(len(span)):
        position = span[at] & POSITION
        moved = np.int64(moves[np.uint64(position + shift)])
        is_low = (moved - middle) >> 63
        out[np.uint64(high ^ ((low ^ high) & is_low))] = span[at] - position + moved
        low -= is_low
        high += 1 + is_low


@routine
def _divide_in_many(
    span: Array, moves: Array, shift: int, ends: Array, out: Array, branch_at: Array, cursor: Array
) -> None:
    for branch in range(len(ends) - 1):
        cursor[branch] = ends[branch]
    for at in range(len(span)):
        position = span[at] & POSITION
        moved = np.int64(moves[np.uint64(position + shift)])
        if moved >= 0:
            branch = branch_at[moved]
            out[np.uint64(cursor[branch])] = span[at] - position + moved
            cursor[branch] += 1
        else:
            for branch in range(len(ends) - 1):
                out[cursor[branch]] = span[at] - position + ends[branch + 1] + moved
                cursor[branch] += 1


class Division(NamedTuple):
    """All that carrying a column over to the next level needs."""

    node: Array
    old_start: Array
    plan: Plan
    moves: Array
    branch_at: Array
    """By new position: the branch it lies in. Empty when every split is a plain two-way one."""


@kernel
def divide_columns(
    which: tuple[int, int],
    division: Division,
    is_open: Array,
    old: tuple[Array, Array],
    new: tuple[Array, Array],
    cursor: Array,
) -> None:
    """Deal each span's entries, in order, to the children, unless none of them is open.

    `old` and `new` are each a table of entries and the slots that the columns have in it.
    """
    plan = division.plan
    for at in range(which[0], which[1]):
        ends = plan.start[plan.first_child[at] : plan.first_child[at + 1] + 1]
        if not _sum(is_open[plan.first_child[at] : plan.first_child[at + 1]]):
            continue
        first, end = (
            division.old_start[division.node[at]],
            division.old_start[division.node[at] + 1],
        )
        shift, is_plain = plan.first_move[at] - first, len(ends) == 3 and plan.n_spread[at] == 0
        for column in range(len(old[1])):
            span, out = old[0][old[1][column], first:end], new[0][new[1][column]]
            if not differ(span[0], span[-1]):
                # Nothing reads more of a one-valued span than its two ends.
                for branch in range(len(ends) - 1):
                    out[ends[branch]] = out[ends[branch + 1] - 1] = span[0]
            elif is_plain:
                _divide_in_two(span, division.moves, shift, ends, out)
            else:
                _divide_in_many(span, division.moves, shift, ends, out, division.branch_at, cursor)
