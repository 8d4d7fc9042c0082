"""Carry the sorted columns from one level over to the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whytree.kernels import dividing
from whytree.kernels.records import Entries, Splits
from whytree.tree import Array

_STRETCH_ROWS = 1 << 14
"""Nodes are taken about this many rows at a time, across several columns, so that what the columns
look up by row is read from the cache."""


@dataclass(frozen=True, eq=False)
class Carry:
    """A division whose rows have moved, and whose columns have yet to follow."""

    division: dividing.Division
    old: Entries
    new: Entries
    """The same as `old` where the columns stay in their table."""

    def stretches(self, columns: Array, is_open: Array, thread: int) -> Iterator[int]:
        """Carry these columns over, pausing after each stretch to yield the children now done."""
        plan, sources = self.division.plan, self.old.slot[columns]
        if self.new is self.old:
            # Each column is written over the one before it, and the first to the thread's spare
            # slot, so nothing is copied back. Rows only move down, so nothing unread is lost.
            spare = -1 - thread
            self.new.slot[columns[0]], self.new.slot[columns[1:]] = (
                self.new.slot[spare],
                sources[:-1],
            )
            self.new.slot[spare] = sources[-1]
        moved = (self.old.table, sources), (self.new.table, self.new.slot[columns])
        cursor = np.empty(len(is_open), np.int64)
        for which in even_shares(plan, plan.start[-1] // _STRETCH_ROWS):
            dividing.divide_columns(which, self.division, is_open, *moved, cursor)
            yield plan.first_child[which[1]]


def planned(splits: Splits, start: Array) -> tuple[dividing.Plan, bool]:
    """Where the children will lie, and whether every split is a plain two-way one."""
    by_split = np.zeros((3, len(splits.node) + 1), np.int64)
    child_start = np.zeros(int(splits.n_children.sum()) + 1, np.int64)
    plan = dividing.Plan(by_split[0], by_split[1], by_split[2], child_start)
    return plan, dividing.plan_children(splits, start, plan)


def even_shares(plan: dividing.Plan, count: int) -> list[tuple[int, int]]:
    """At most `count` stretches of splits, with about equal numbers of rows."""
    first_move = plan.first_move
    if count <= 1:
        return [(0, len(first_move) - 1)]
    ends = first_move.searchsorted(np.arange(count + 1) * first_move[-1] // count).tolist()
    return [(first, end) for first, end in pairwise(ends) if first < end]


def branch_by_position(plan: dividing.Plan, n_children: Array) -> Array:
    branch = np.arange(len(plan.start) - 1) - np.repeat(plan.first_child[:-1], n_children)
    return np.repeat(branch.astype(np.int32), np.diff(plan.start))
