"""Turn spans into count tables."""

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import POSITION, ROWS, SUMS, WEIGHT, Entries, Layout, Nodes, Tables
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_state import differ
from whytree.tree.structure import Array


@routine
def _sum_numbers(span: Array, layout: Layout, mean: float, stats: Array) -> int:
    at, weight, total, squares = 0, 0.0, 0.0, 0.0
    while at < len(span) and not differ(span[at], span[0]):
        position = span[at] & POSITION
        deviation, own = layout.target[position] - mean, weight_at(layout.weights, position)
        weight, total, squares = weight + own, total + own * deviation, squares + own * deviation**2
        at += 1
    stats[WEIGHT], stats[SUMS], stats[SUMS + 1] = weight, total, squares
    return at


@routine
def _sum_two_classes(span: Array, layout: Layout, stats: Array) -> int:
    at, first, second = 0, 0.0, 0.0
    while at < len(span) and not differ(span[at], span[0]):
        position = span[at] & POSITION
        own = weight_at(layout.weights, position)
        first, second = (
            first + own * (1 - layout.target[position]),
            second + own * layout.target[position],
        )
        at += 1
    stats[WEIGHT], stats[SUMS], stats[SUMS + 1] = first + second, first, second
    return at


@routine
def _sum_classes(span: Array, layout: Layout, stats: Array) -> int:
    for at in range(len(stats)):
        stats[at] = 0.0
    at, weight = 0, 0.0
    while at < len(span) and not differ(span[at], span[0]):
        position = span[at] & POSITION
        own = weight_at(layout.weights, position)
        stats[np.uint64(SUMS + int(layout.target[position]))] += own
        weight += own
        at += 1
    stats[WEIGHT] = weight
    return at


@kernel
def tabulate(
    n_classes: int, entries: Entries, layout: Layout, nodes: Nodes, tables: Tables
) -> None:
    """Fill in `tables` for its pairs. A column with one value in a node gets an empty table."""
    group = tables.start[0] = 0
    for pair in range(len(tables.node)):
        node = tables.node[pair]
        own = entries.table[entries.slot[tables.column[pair]]]
        span = own[layout.start[node] : layout.start[node + 1]]
        done = 0 if differ(span[0], span[-1]) else len(span)
        while done < len(span):
            stats = tables.stats[group]
            if n_classes == 0:
                size = _sum_numbers(span[done:], layout, nodes.mean[node], stats)
            elif n_classes == 2:
                size = _sum_two_classes(span[done:], layout, stats)
            else:
                size = _sum_classes(span[done:], layout, stats)
            tables.key[group], stats[ROWS] = span[done] >> 32, size
            group, done = group + 1, done + size
        tables.start[pair + 1] = group
