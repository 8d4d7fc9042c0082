"""The best split of a count table whose groups have no order. Gaps are one more group."""

from typing import NamedTuple

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import ROWS, SQUARED_ERROR, SUMS, WEIGHT, Nodes, Rules, Scored, Tables
from whytree.kernels.scoring import Basis, basis_of, information, merit
from whytree.tree.structure import Array

EXHAUSTIVE_GROUPS = 10
"""With three classes or more, every subset is tried up to this many groups."""
_POWER_STEPS = 8


class Bench(NamedTuple):
    """Scratch for one table at a time."""

    low: Array
    high: Array
    """Room for the statistics of two sides."""
    rank: Array
    order: Array
    """A float and an integer for each group."""


@routine
def node_basis(rules: Rules, nodes: Nodes, node: int) -> Basis:
    return basis_of(rules.criterion, nodes.stats[node, WEIGHT], nodes.mean[node], nodes.loss[node])


@routine
def large_enough(rules: Rules, stats: Array) -> bool:
    return stats[ROWS] >= rules.min_rows and stats[WEIGHT] >= rules.min_weight and stats[WEIGHT] > 0


@kernel
def scan_each_group(rules: Rules, nodes: Nodes, tables: Tables, scored: Scored) -> None:
    """One branch for each group."""
    for pair in range(len(tables.node)):
        node, first, end = tables.node[pair], tables.start[pair], tables.start[pair + 1]
        basis, whole = node_basis(rules, nodes, node), nodes.stats[node]
        gain, bits = 0.0 if end - first > 1 else -np.inf, 0.0
        for group in range(first, end):
            stats = tables.stats[group]
            gain += merit(basis, stats, whole) if large_enough(rules, stats) else -np.inf
            bits += information(stats[WEIGHT], whole[WEIGHT])
            scored.branch[group] = group - first
        scored.score[pair], scored.information[pair] = gain, bits


@routine
def move_group(bench: Bench, stats: Array, sign: float) -> None:
    """Move a group from the high side to the low one, or with a sign of -1 back."""
    for at in range(len(stats)):
        bench.low[at] += sign * stats[at]
        bench.high[at] -= sign * stats[at]


@routine
def start_sides(bench: Bench, whole: Array) -> None:
    for at in range(len(whole)):
        bench.low[at], bench.high[at] = 0.0, whole[at]


@routine
def sides_gain(rules: Rules, basis: Basis, bench: Bench, whole: Array) -> float:
    if not (large_enough(rules, bench.low) and large_enough(rules, bench.high)):
        return -np.inf
    return merit(basis, bench.low, whole) + merit(basis, bench.high, whole)


@routine
def _sort(rank: Array, order: Array) -> None:
    """Shell sort by rank and then by number, since kernels cannot allocate."""
    for at in range(len(order)):
        order[at] = at
    step = len(order)
    while step > 1:
        step = max(1, step * 5 // 11) if step > 8 else 1
        for at in range(step, len(order)):
            group, place = order[at], at
            while place >= step:
                before = order[place - step]
                if rank[before] < rank[group] or (rank[before] == rank[group] and before < group):
                    break
                order[place] = before
                place -= step
            order[place] = group


@routine
def _project(groups: Array, whole: Array, axis: Array, rank: Array) -> None:
    """Each group's class shares, less the node's, along an axis."""
    centre = 0.0
    for at in range(SUMS, len(whole)):
        centre += axis[at] * whole[at]
    for group in range(len(groups)):
        along = 0.0
        for at in range(SUMS, len(whole)):
            along += axis[at] * groups[group, at]
        rank[group] = along / groups[group, WEIGHT] - centre / whole[WEIGHT]


@routine
def _rank_by_principal_component(groups: Array, whole: Array, axis: Array, rank: Array) -> None:
    """Coppersmith, Hong and Hosking's order, by power iteration."""
    for at in range(SUMS, len(whole)):
        axis[at] = np.sqrt(at) * (whole[at] / whole[WEIGHT]) * (1 - 2 * (at & 1))
    for step in range(_POWER_STEPS + 1):
        _project(groups, whole, axis, rank)
        if step == _POWER_STEPS:
            return
        length = 0.0
        for at in range(SUMS, len(whole)):
            axis[at] = 0.0
        for group in range(len(groups)):
            for at in range(SUMS, len(whole)):
                axis[at] += rank[group] * groups[group, at]
        for at in range(SUMS, len(whole)):
            length = max(length, abs(axis[at]))
        for at in range(SUMS, len(whole)):
            axis[at] = axis[at] / length if length > 1e-12 * whole[WEIGHT] else 0.0


@routine
def order_groups(basis: Basis, groups: Array, whole: Array, channel: int, bench: Bench) -> None:
    """Order by the mean of one sum or, for a `channel` of -1, by all the classes."""
    rank, scale = bench.rank[: len(groups)], 1.0
    if channel < 0:
        _rank_by_principal_component(groups, whole, bench.low, rank)
    else:
        for group in range(len(groups)):
            rank[group] = groups[group, channel] / groups[group, WEIGHT]
    if basis.criterion >= SQUARED_ERROR:
        scale = max(np.sqrt(whole[SUMS + 1] / whole[WEIGHT]), 1e-300)
    for group in range(len(groups)):
        # Rounded, so that the order in which rows were summed cannot reorder equal groups.
        rank[group] = np.floor(rank[group] / scale * 2.0**30 + 0.5)
    _sort(rank, bench.order[: len(groups)])


@routine
def sorting_channel(basis: Basis, whole: Array) -> int:
    """The one sum that orders the groups, or -1 where the node has three classes or more."""
    if basis.criterion >= SQUARED_ERROR:
        return SUMS
    n_present, last = 0, SUMS
    for at in range(SUMS, len(whole)):
        if whole[at] > 0:
            n_present, last = n_present + 1, at
    return last if n_present <= 2 else -1


@routine
def _best_subset(
    rules: Rules, basis: Basis, groups: Array, whole: Array, bench: Bench, branch: Array
) -> tuple[float, float]:
    """The gain and one side's weight. Writes each group's branch."""
    channel = sorting_channel(basis, whole)
    exhaustive = len(groups) == 2 or (channel < 0 and len(groups) <= EXHAUSTIVE_GROUPS)
    if not exhaustive:
        order_groups(basis, groups, whole, channel, bench)
    start_sides(bench, whole)
    best, best_step, weight = -np.inf, 0, 0.0
    for step in range(1, 1 << (len(groups) - 1) if exhaustive else len(groups)):
        group, sign = bench.order[0 if exhaustive else step - 1], 1.0
        if exhaustive:
            # A Gray code visits every subset by moving one group at a time.
            group = 0
            while not step >> group & 1:
                group += 1
            sign = 1.0 if (step ^ step >> 1) >> group & 1 else -1.0
        move_group(bench, groups[group], sign)
        gain = sides_gain(rules, basis, bench, whole)
        if gain > best + basis.slack:
            best, best_step, weight = gain, step, bench.low[WEIGHT]
    for at in range(len(groups)):
        if exhaustive:
            branch[at] = (best_step ^ best_step >> 1) >> at & 1
        else:
            branch[bench.order[at]] = int(at < best_step)
    # The first category is always on the first branch.
    flip = branch[0]
    for at in range(len(groups)):
        branch[at] ^= flip
    return best, weight


@kernel
def scan_subsets(rules: Rules, nodes: Nodes, tables: Tables, bench: Bench, scored: Scored) -> None:
    """The best two subsets of the groups."""
    for pair in range(len(tables.node)):
        node, first, end = tables.node[pair], tables.start[pair], tables.start[pair + 1]
        scored.score[pair], scored.information[pair] = -np.inf, 0.0
        if end - first < 2:
            continue
        basis, whole = node_basis(rules, nodes, node), nodes.stats[node]
        scored.score[pair], weight = _best_subset(
            rules, basis, tables.stats[first:end], whole, bench, scored.branch[first:end]
        )
        if not rules.best_only:
            bits = information(whole[WEIGHT] - weight, whole[WEIGHT])
            scored.information[pair] = bits + information(weight, whole[WEIGHT])
