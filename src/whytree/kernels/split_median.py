"""Splits under absolute error, whose loss no sums of the target can give.

Every node's rows lie in the order of their target, which partitioning keeps. So they start as a
sorted linked list, and as rows leave it one by one its median only steps to a neighbour. Two such
passes give the loss on either side of every threshold, with no heap and no sort.
"""

from typing import Any, NamedTuple

import numpy as np

from whytree.kernels.column_scan import record_split
from whytree.kernels.compiling import kernel, routine
from whytree.kernels.criteria import CRITERIA
from whytree.kernels.median_subsets import Groups, SubsetScratch, best_subsets, summarise_groups
from whytree.kernels.node_statistics import NodeRows, amount_at, rows_of
from whytree.kernels.partition import count_below
from whytree.kernels.sorting import sort_by
from whytree.kernels.split_exact import differ
from whytree.kernels.split_random import Draws, draw_branches, drawn_cut
from whytree.kernels.split_threshold import Cut, follows
from whytree.kernels.types import (
    CODED,
    MISSING_RANK,
    POSITION,
    PRESORTED,
    ROWS,
    WEIGHT,
    Layout,
    Nodes,
    Ranks,
    Scored,
    SplitParams,
    Splits,
)
from whytree.tree.structure import TIE, Array

ABSOLUTE_ERROR = max(CRITERIA.values()) + 1
"""To the other kernels, which only partition its rows, it is one more criterion for numbers."""


class MedianScratch(NamedTuple):
    """One thread's. Each array has a place for every row, and some to spare."""

    entries: Array
    """Two rows: a column's presorted index, and the same in another order."""
    links: Array
    """By position: the row before and the row after, in the list."""
    loss: Array
    median: Array
    """Two rows each: of the low side that ends at an entry, and the high side that starts there."""
    order: Array
    """Of a column's groups, or a count for each of its codes."""
    groups: Groups
    subsets: SubsetScratch


class _Node(NamedTuple):
    rows: NodeRows
    n_rows: float
    weight: float
    loss: float
    middle: int
    """The position of its lower median."""
    below: float
    """The weight before that."""


@routine
def _middle(weights: Array, n_rows: int, weight: float) -> tuple[int, float]:
    middle, below = 0, 0.0
    while middle + 1 < n_rows and below + amount_at(weights, middle) < weight * (0.5 - TIE):
        middle, below = middle + 1, below + amount_at(weights, middle)
    return middle, below


@routine
def _median(lower: float, upper: float, up_to: float, weight: float) -> float:
    """Halfway to the next value, if the weight `up_to` the lower one is exactly half."""
    return lower / 2 + upper / 2 if up_to <= weight * (0.5 + TIE) else lower


@kernel
def summarise_medians(layout: Layout, tasks: Array, nodes: Nodes) -> None:
    """Replace each node's mean by its median, and its loss by the absolute error about that."""
    for node in range(len(tasks)):
        rows, weight = (
            rows_of(layout, tasks[node].start, tasks[node].end),
            nodes.stats[node, WEIGHT],
        )
        target, loss = rows.target, 0.0
        middle, below = _middle(rows.weights, len(target), weight)
        for at in range(len(target)):
            loss += amount_at(rows.weights, at) * abs(target[at] - target[middle])
        upper, own = target[min(middle + 1, len(target) - 1)], amount_at(rows.weights, middle)
        nodes.mean[node] = _median(target[middle], upper, below + own, weight)
        nodes.loss[node] = loss


@kernel
def scan_medians(
    rule: Any,
    draws: Draws,
    params: SplitParams,
    ranks: Ranks,
    layout: Layout,
    tasks: Array,
    nodes: Nodes,
    columns: Array,
    skipped: Array,
    splits: Splits,
    scratch: MedianScratch,
) -> int:
    """The best, or drawn, split of each column that has one, task by task. Returns how many."""
    n_splits, n_listed = 0, 0
    for task in tasks:
        rows, stats = rows_of(layout, task.start, task.end), nodes.stats[task.node]
        middle, below = _middle(rows.weights, len(rows.target), stats[WEIGHT])
        node = _Node(rows, stats[ROWS], stats[WEIGHT], nodes.loss[task.node], middle, below)
        stored = layout.stored[task.stored_start : task.stored_end]
        for column in columns:
            if len(skipped) and skipped[task.node, column]:
                continue
            entries = scratch.entries[0][: len(rows.target)]
            if ranks.storage[column] == PRESORTED:
                entries = layout.presorted[ranks.slot[column]][task.start : task.end]
            elif ranks.storage[column] == CODED:
                _sort_codes(ranks, rows.row, column, scratch.order, entries)
            elif not _add_zeros(ranks, stored, column, scratch.entries[1], entries):
                continue
            if not differ(entries[0], entries[-1]):
                continue
            listed = splits.rank[n_listed:], splits.branch[n_listed:]
            if rule.grouped[column] and len(draws.values):
                gain, size = _drawn_subsets(node, params, (draws, column), entries, listed, scratch)
            elif rule.grouped[column]:
                gain, size = _subsets(node, params, entries, listed, scratch)
            else:
                if len(draws.values):
                    _draw_sides(node, draws, column, entries, scratch.entries[0])
                    entries = scratch.entries[0][: len(entries)]
                sign = rule.signs[column] if len(rule.signs) else 0.0
                gain, size = _threshold(node, params, sign, entries, listed, scratch)
            if size:
                scored = Scored(gain, 0.0, 2, size)
                record_split(splits.records[n_splits], task.node, column, scored, n_listed)
                n_splits, n_listed = n_splits + 1, n_listed + size
    return n_splits


@routine
def _sort_codes(ranks: Ranks, row: Array, column: int, starts: Array, entries: Array) -> None:
    """Fill in a coded column's presorted index."""
    n_ranks = ranks.n_ranks[column]
    starts[: n_ranks + 1] = 0
    for position in range(len(row)):
        starts[ranks.codes[row[position], column]] += 1
    n_known = 0
    for code in range(1, n_ranks + 1):
        starts[code], n_known = n_known, n_known + starts[code]
    starts[0] = n_known
    for position in range(len(row)):
        own = np.int64(ranks.codes[row[position], column])
        entries[starts[own]] = (own - 1 if own else MISSING_RANK) << 32 | position
        starts[own] += 1


@routine
def _add_zeros(ranks: Ranks, stored: Array, column: int, is_stored: Array, entries: Array) -> bool:
    """Fill in a sparse column's presorted index, unless the node has none of its cells."""
    first, zero = ranks.first_rank[column], ranks.zero_rank[column]
    stored = stored[count_below(stored, first) : count_below(stored, ranks.first_rank[column + 1])]
    if not len(stored):
        return False
    is_stored[: len(entries)] = 0
    n_negative, n_zeros = count_below(stored, first + zero), len(entries) - len(stored)
    for at in range(len(stored)):
        entries[at + n_zeros * (at >= n_negative)] = stored[at] - (first << 32)
        is_stored[stored[at] & POSITION] = 1
    at = n_negative
    for position in range(len(entries)):
        if not is_stored[position]:
            entries[at], at = zero << 32 | position, at + 1
    return True


@routine
def _side_losses(
    node: _Node, entries: Array, high: int, directed: bool, out: MedianScratch
) -> None:
    """Take the rows out of one side, from its far end, and note its loss before each leaves."""
    target, weights, n_rows = node.rows.target, node.rows.weights, len(entries)
    links, losses, medians = out.links, out.loss[high], out.median[high]
    # The place after the last row stands for both ends of the list.
    for position in range(n_rows):
        links[position, 0], links[position, 1] = position - 1, position + 1
    links[0, 0] = end = np.uint32(n_rows)
    middle: Any = np.uint32(node.middle)
    below, weight, loss = node.below, node.weight, node.loss
    own = amount_at(weights, middle)
    for step in range(n_rows):
        at = np.uint64(step if high else n_rows - 1 - step)
        losses[at] = loss
        if directed:
            upper = middle if links[middle, 1] == end else links[middle, 1]
            medians[at] = _median(target[middle], target[upper], below + own, weight)
        gone: Any = np.uint32(entries[at] & POSITION)
        amount, before, after = amount_at(weights, gone), links[gone, 0], links[gone, 1]
        links[before, 1], links[after, 0] = after, before
        loss -= amount * abs(target[gone] - target[middle])
        weight, below = weight - amount, below - amount * (gone < middle)
        own, half = own * (gone != middle), weight * (0.5 - TIE)
        while (below + own < half or own == 0) and links[middle, 1] != end:
            upper, below = links[middle, 1], below + own
            loss += (target[upper] - target[middle]) * (2 * below - weight)
            middle, own = upper, amount_at(weights, upper)
        while (below >= half or own == 0) and links[middle, 0] != end:
            lower = links[middle, 0]
            loss += (target[middle] - target[lower]) * (weight - 2 * below)
            middle, own = lower, amount_at(weights, lower)
            below -= own


@routine
def _allows(node: _Node, params: SplitParams, n_low: float, weight: float) -> bool:
    fewer, lighter = min(n_low, node.n_rows - n_low), min(weight, node.weight - weight)
    return fewer >= params.min_rows and lighter >= params.min_weight and lighter > 0


@routine
def _best_cut(
    node: _Node, params: SplitParams, sign: float, entries: Array, first: int, out: MedianScratch
) -> Cut:
    """The first cut of the highest gain, after the entry `first` or a later one.

    Among whole numbers, often no cut gains anything. Then it is the most even one, since the first
    would peel off one row at each of thousands of levels.
    """
    for high in range(2):
        _side_losses(node, entries, high, sign != 0, out)
    best, n_low, weight, tolerance = Cut(-np.inf, -1, 0.0), 0.0, 0.0, TIE * node.loss
    for at in range(len(entries) - 1):
        n_low += amount_at(node.rows.counts, entries[at] & POSITION)
        weight += amount_at(node.rows.weights, entries[at] & POSITION)
        gain = node.loss - out.loss[0, at] - out.loss[1, at + 1]
        is_evener = best.gain <= tolerance and weight + best.low_weight < node.weight * (1 - TIE)
        is_better = gain > best.gain + tolerance or is_evener
        is_better = is_better and differ(entries[at], entries[at + 1])
        if is_better and at >= first and _allows(node, params, n_low, weight):
            fall = out.median[0, at] - out.median[1, at + 1] if sign else 0.0
            if follows(sign, fall, entries[at + 1] >> 32):
                best = Cut(gain, at, weight)
    return best


@routine
def _threshold(
    node: _Node,
    params: SplitParams,
    sign: float,
    entries: Array,
    listed: tuple[Array, Array],
    scratch: MedianScratch,
) -> tuple[float, int]:
    """Its gain, and how many ranks it lists. Missing values join the better side."""
    n_known, tolerance, (rank, branch) = count_below(entries, MISSING_RANK), TIE * node.loss, listed
    n_missing, missing_branch = len(entries) - n_known, 1
    gain, after, _ = _best_cut(node, params, sign, entries, 0, scratch)
    if n_missing:
        turned = scratch.entries[1][: len(entries)]
        for at in range(len(entries)):
            turned[at] = entries[at - n_missing]
        low = _best_cut(node, params, sign, turned, n_missing, scratch)
        is_lower = low.after - n_missing < after and gain > tolerance
        if low.after >= 0 and low.gain > gain + (-tolerance if is_lower else tolerance):
            gain, after, missing_branch = low.gain, low.after - n_missing, 0
    if after < 0:
        return gain, 0
    rank[0], rank[1], branch[0], branch[1] = entries[after] >> 32, entries[after + 1] >> 32, 0, 1
    if after + 1 < n_known < len(entries):
        rank[2], branch[2] = MISSING_RANK, missing_branch
        return gain, 3
    return gain, 2


@routine
def _subsets(
    node: _Node,
    params: SplitParams,
    entries: Array,
    listed: tuple[Array, Array],
    scratch: MedianScratch,
) -> tuple[float, int]:
    """The best two subsets; or if one is too small, the best cut of the groups by their medians."""
    (rank, branch), groups, target = listed, scratch.groups, node.rows.target
    n_groups = summarise_groups(entries, node.rows, target[node.middle], rank, groups)
    order, by_median, at = scratch.order[:n_groups], scratch.entries[1][: len(entries)], 0
    for group in range(n_groups):
        order[group] = group
    sort_by(groups.median, order)
    for place in range(n_groups):
        for member in range(groups.start[order[place]], groups.start[order[place] + 1]):
            by_median[at], at = place << 32 | groups.member[member], at + 1
    gain, after, _ = _best_cut(node, params, 0.0, by_median, 0, scratch)
    for place in range(n_groups):
        branch[order[place]] = place > by_median[after] >> 32
    if n_groups > 2:
        loss = best_subsets(groups, n_groups, node.rows, node.middle, scratch.subsets)
        is_high, n_low, weight = scratch.subsets.is_high, 0.0, 0.0
        for position in range(len(entries)):
            if not is_high[groups.of_row[position]]:
                n_low += amount_at(node.rows.counts, position)
                weight += amount_at(node.rows.weights, position)
        if node.loss - loss > gain + TIE * node.loss and _allows(node, params, n_low, weight):
            gain = node.loss - loss
            for group in range(n_groups):
                branch[group] = is_high[group]
    for group in range(n_groups - 1, -1, -1):
        branch[group] ^= branch[0]
    return gain, n_groups * (gain > -np.inf)


@routine
def _draw_sides(node: _Node, draws: Draws, column: int, entries: Array, out: Array) -> None:
    """Copy an index, with one rank for all the values on each side of a drawn threshold."""
    n_low, n_known = drawn_cut(draws, column, node.loss / node.weight, entries, 32)
    lower, upper = entries[n_low - 1] >> 32, entries[n_low] >> 32
    for at in range(len(entries)):
        rank = lower if at < n_low else upper if at < n_known else MISSING_RANK
        out[at] = rank << 32 | entries[at] & POSITION


@routine
def _drawn_subsets(
    node: _Node,
    params: SplitParams,
    drawn: tuple[Draws, int],
    entries: Array,
    listed: tuple[Array, Array],
    scratch: MedianScratch,
) -> tuple[float, int]:
    """As `_subsets`, for the two that a column draws."""
    (rank, branch), groups, target = listed, scratch.groups, node.rows.target
    n_groups = summarise_groups(entries, node.rows, target[node.middle], rank, groups)
    draw_branches(drawn[0], drawn[1], node.loss / node.weight, branch[:n_groups])
    by_side, at = scratch.entries[1][: len(entries)], 0
    for side in range(2):
        for position in range(len(entries)):
            if branch[groups.of_row[position]] == side:
                by_side[at], at = side << 32 | position, at + 1
    gain = _best_cut(node, params, 0.0, by_side, 0, scratch).gain
    return gain, n_groups * (gain > -np.inf)
