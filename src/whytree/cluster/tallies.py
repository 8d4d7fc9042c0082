"""Sum the blocks' counts, in batches of bounded size, and lay them out as count tables."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from whytree.cluster.blocks import Blocks
from whytree.data.cells import read_only
from whytree.data.partitions import begin_sum, task
from whytree.grow.splits import ranges
from whytree.kernels import counting
from whytree.kernels.counting import Block, Numbering, Placement, Request, Tally
from whytree.kernels.records import ROWS, SUMS, Nodes, Tables
from whytree.tree import Array

R = TypeVar("R", Block, Placement, Request, Tally)

BATCH_FLOATS = 1 << 22
"""The most that one batch's count tables hold, unless a single table is larger."""
GRID_CELLS = 1 << 15
"""Columns are counted in ranges of about this many cells, which stay in the processor's cache."""


class Siblings(NamedTuple):
    """Two-way splits: each one's node in the level above, and its children in this one."""

    parent: Array
    smaller: Array
    larger: Array


def frozen(record: R) -> R:
    """Arrays that have crossed a network may be read-only, and kernels should compile once."""
    return type(record)(*map(read_only, record))


def every_column(blocks: Blocks, node: Array, mean: Array) -> Request:
    start = blocks.numbering.start
    first = np.flatnonzero(np.diff(start[:-1] // GRID_CELLS, prepend=-1))
    end = np.append(first[1:], len(start) - 1)
    each = np.repeat(node, len(first))
    return Request(each, np.tile(first, len(node)), np.tile(end, len(node)), mean[each])


def batches(blocks: Blocks, nodes: Nodes, request: Request) -> Iterator[tuple[slice, Request]]:
    start, n_labels = blocks.numbering
    n_cells = nodes.stats[request.node, ROWS] * (request.end - request.first)
    n_groups = np.minimum(n_cells, (start[request.end] - start[request.first]) // n_labels)
    batch = (n_groups.cumsum() - n_groups) * nodes.stats.shape[1] // BATCH_FLOATS
    ends = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(batch)]
    for own in map(slice, ends, ends[1:]):
        yield own, Request(*(array[own] for array in request))


def begin_tally(blocks: Blocks, placements: Sequence[Any], request: Request) -> Callable[[], Tally]:
    parts = [
        task(_count, block, placement, numbering=blocks.numbering, request=request)
        for block, placement in zip(blocks.lazy, placements, strict=True)
    ]
    wait = begin_sum(parts, _add)
    return lambda: _wide(wait())


def _count(block: Block, placement: Placement, numbering: Numbering, request: Request) -> Tally:
    numbering = numbering._replace(start=read_only(numbering.start))
    n_sums = SUMS + 2 if len(block.number) else 1 + bool(len(block.weights))
    n_cells = numbering.start[request.end] - numbering.start[request.first]
    n_rows = placement.start[request.node + 1] - placement.start[request.node]
    room = int(np.minimum(n_cells, n_rows * (request.end - request.first)).sum())
    tally, most = _blank(room, n_sums), int(n_cells.max())
    scratch = np.zeros((most, n_sums)), np.zeros(most // counting.STRETCH + 2, bool)
    size = counting.count(
        frozen(block), frozen(placement), numbering, frozen(request), scratch, tally
    )
    return _narrow(Tally(tally.cell[:size], tally.sums[:size]))


def _add(one: Tally, other: Tally) -> Tally:
    return _narrow(_sum(_wide(one), _wide(other)))


def _sum(one: Tally, other: Tally) -> Tally:
    both = _blank(len(one.cell) + len(other.cell), one.sums.shape[1])
    size = counting.add_tallies(frozen(one), frozen(other), both)
    return frozen(Tally(both.cell[:size], both.sums[:size]))


def with_siblings(blocks: Blocks, counted: Tally, parents: Tally, pairs: Siblings) -> Tally:
    """Add the larger of each pair of siblings: its parent's counts less the smaller one's."""
    n_cells = blocks.numbering.start[-1]

    def as_larger(tally: Tally, node: Array, sign: float) -> Tally:
        first, end = tally.cell.searchsorted(np.stack([node, node + 1]) * n_cells)
        at, shift = ranges(first, end - first), (pairs.larger - node) * n_cells
        return Tally(tally.cell[at] + np.repeat(shift, end - first), sign * tally.sums.take(at, 0))

    larger = _sum(as_larger(parents, pairs.parent, 1), as_larger(counted, pairs.smaller, -1))
    return _sum(counted, larger)


def _blank(room: int, n_sums: int) -> Tally:
    return Tally(np.empty(room, np.int64), np.empty((room, n_sums)))


def _narrow(tally: Tally) -> Tally:
    """The form that travels: steps between cells, and plain counts, in the fewest bytes."""
    steps, sums = np.diff(tally.cell, prepend=0), tally.sums
    exact = np.min_scalar_type(int(sums.max(initial=0))) if sums.shape[1] == 1 else float
    return Tally(steps.astype(np.min_scalar_type(steps.max(initial=0))), sums.astype(exact))


def _wide(tally: Tally) -> Tally:
    return frozen(Tally(tally.cell.cumsum(dtype=np.int64), np.asarray(tally.sums, float)))


def tables_of(blocks: Blocks, tally: Tally, factors: Array, node: Array, column: Array) -> Tables:
    """The count tables of some (node, column) pairs that the tally covers."""
    start = blocks.numbering.start
    spans = tally.cell.searchsorted(node * start[-1] + start[np.stack([column, column + 1])])
    room = int(np.minimum(spans[1] - spans[0], blocks.n_bins[column]).sum())
    stats = np.zeros((room, SUMS + (len(factors) or 2)))
    tables = Tables(
        node, column, np.empty(len(node) + 1, np.int64), np.empty(room, np.int64), stats
    )
    counting.tabulate_tally(tally, spans, blocks.numbering, factors, tables)
    return tables
