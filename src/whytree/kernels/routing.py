"""Send rows down a fitted tree.

Cells come as one flat array: row `r`'s value for a node is at `r * row_step + offset[node]`, which
serves row-major and column-major tables alike.
"""

from typing import NamedTuple

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.tree.structure import SPREAD, STOP, Array

LANES = 64
"""Rows that descend in lockstep, so that their memory reads overlap."""
MET_UNSEEN, MET_SPREAD = 1, 2
"""Bits of a row's flags."""


class Hops(NamedTuple):
    """Splits as arithmetic, by node. A value that this cannot place hops to the node itself."""

    cut: Array
    low: Array
    missing: Array
    """At a lone threshold: go to `low`, plus one if above `cut`. Anywhere: or to `missing`."""
    usual_depth: int
    """The hops that all rows take before any is asked whether it has arrived."""
    start: Array
    last: Array
    to: Array
    """Where a tree splits on categories, this table stands in for `low`. From a node's `start`, it
    has a threshold's two sides, or where each code from -1 to the node's `last` goes."""


class Routes(NamedTuple):
    """A tree's arrays as routing reads them. `Tree` describes most of them."""

    n_children: Array
    first_child: Array
    cut_start: Array
    cuts: Array
    code_start: Array
    codes: Array
    code_branch: Array
    missing: Array
    unseen: Array
    heaviest: Array
    share: Array
    """Each node's part of its parent's weight."""
    hops: Hops


@routine
def branch_of(routes: Routes, node: int, value: float) -> tuple[int, int]:
    """The branch that a value takes, or `SPREAD` or `STOP`, and the flag that it raises."""
    if np.isnan(value):
        return routes.missing[node], MET_SPREAD if routes.missing[node] == SPREAD else 0
    low, end = routes.code_start[node], routes.code_start[node + 1]
    if low == end:
        branch = 0
        for at in range(routes.cut_start[node], routes.cut_start[node + 1]):
            branch += value > routes.cuts[at]
        return branch, 0
    size = end - low
    while size > 1:
        half = size >> 1
        low += half * (routes.codes[low + half] <= value)
        size -= half
    if routes.codes[low] == value:
        return routes.code_branch[low], 0
    return routes.unseen[node], MET_UNSEEN


@routine
def _next_node(hops: Hops, node: int, value: float, by_table: bool) -> int:
    """Where a value hops to, without branching."""
    above = np.uint32(value > hops.cut[node])
    if by_table:
        code = value if value < hops.last[node] else hops.last[node]
        place = hops.start[node] + above + np.int32(code if code > -1 else -1.0) + 1
        child = hops.to[np.uint64(place)]
    else:
        child = np.uint32(hops.low[node] + above)
    return child if value == value else hops.missing[node]


@routine
def _hop(
    routes: Routes, table: tuple[Array, int, Array], nodes: Array, lanes: Array, by_table: bool
) -> None:
    """Take a few rows past every split that they can hop, together."""
    cells, row_step, offset = table
    # Asking at every hop whether a row has arrived would nearly double the time.
    for _ in range(routes.hops.usual_depth):
        for lane in range(len(nodes)):
            value = cells[np.uint64(lane * row_step + offset[nodes[lane]])]
            nodes[lane] = _next_node(routes.hops, nodes[lane], value, by_table)
    n_moving = 0
    for lane in range(len(nodes)):
        lanes[np.uint64(n_moving)] = lane
        n_moving += routes.n_children[nodes[lane]] > 0
    while n_moving:
        moving, n_moving = lanes[:n_moving], 0
        for lane in moving:
            node = nodes[lane]
            value = cells[np.uint64(lane * row_step + offset[node])]
            nodes[lane], lanes[np.uint64(n_moving)] = (
                _next_node(routes.hops, node, value, by_table),
                lane,
            )
            n_moving += nodes[lane] != node


@kernel
def route(
    routes: Routes,
    cells: Array,
    row_step: int,
    offset: Array,
    lanes: Array,
    ends: Array,
    flags: Array,
) -> None:
    """Find where each row ends. A row that a split spreads follows the heaviest branch.

    `ends` and `flags` arrive as zeros. `lanes` is scratch, for `LANES` rows.
    """
    for start in range(0, len(ends), LANES):
        nodes, table = ends[start : start + LANES], (cells[start * row_step :], row_step, offset)
        # Two calls, so that each is compiled for its own case.
        if len(routes.hops.to):
            _hop(routes, table, nodes, lanes, True)
        else:
            _hop(routes, table, nodes, lanes, False)
        for lane in range(len(nodes)):
            if routes.n_children[nodes[lane]]:
                row = cells[(start + lane) * row_step :]
                nodes[lane], flags[start + lane] = _descend(routes, row, offset, int(nodes[lane]))


@routine
def _descend(routes: Routes, row: Array, offset: Array, node: int) -> tuple[int, int]:
    """Where one row ends, and its flags."""
    met = 0
    while routes.n_children[node]:
        branch, flag = branch_of(routes, node, row[offset[node]])
        met |= flag
        if branch == STOP:
            break
        node = routes.first_child[node] + (routes.heaviest[node] if branch < 0 else branch)
    return node, met


@kernel
def route_sparse(
    routes: Routes,
    stored: tuple[Array, Array, Array],
    column: Array,
    row: Array,
    ends: Array,
    flags: Array,
) -> None:
    """The same for a CSR matrix's three arrays. `row` is room for one, and arrives as zeros."""
    start, stored_column, value = stored
    for at in range(len(ends)):
        for cell in range(start[at], start[at + 1]):
            row[stored_column[cell]] = value[cell]
        ends[at], flags[at] = _descend(routes, row, column, 0)
        for cell in range(start[at], start[at + 1]):
            row[stored_column[cell]] = 0.0


@kernel
def route_in_parts(
    routes: Routes,
    cells: Array,
    row_step: int,
    offset: Array,
    rows: Array,
    waiting: tuple[Array, Array],
    found: tuple[Array, Array, Array],
    flags: Array,
) -> tuple[int, int]:
    """List the (row, node, share) of every end that `rows` reach, while `found` has room.

    `waiting` is a stack with a place per node. Returns the rows done and the ends listed.
    """
    waiting_node, waiting_share = waiting
    found_row, found_node, found_share = found
    n_found = 0
    for done in range(len(rows)):
        if n_found + len(waiting_node) > len(found_row):
            return done, n_found
        row = rows[done]
        waiting_node[0], waiting_share[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, share = waiting_node[n_waiting], waiting_share[n_waiting]
            branch = STOP
            if routes.n_children[node]:
                branch, flag = branch_of(routes, node, cells[row * row_step + offset[node]])
                flags[row] |= flag
            if branch == STOP:
                found_row[n_found], found_node[n_found], found_share[n_found] = row, node, share
                n_found += 1
                continue
            first = routes.first_child[node] + max(branch, 0)
            last = first + routes.n_children[node] - 1 if branch == SPREAD else first
            for child in range(last, first - 1, -1):
                waiting_node[n_waiting] = child
                waiting_share[n_waiting] = share * (routes.share[child] if branch < 0 else 1.0)
                n_waiting += 1
    return len(rows), n_found


@kernel
def list_paths(parent: Array, ends: Array, starts: Array, nodes: Array) -> None:
    """From each row's start, the nodes from the root down to its end."""
    for row in range(len(ends)):
        node = ends[row]
        for at in range(starts[row + 1] - 1, starts[row] - 1, -1):
            nodes[np.uint64(at)], node = node, parent[np.uint64(node)]
