"""Find the best threshold of a sorted column, exactly, while scoring very few of them.

A first pass only adds up the target, in *blocks* of a few dozen entries. The sums at a block's two
ends give a *ceiling* on the gain of any threshold inside it. A second pass scores thresholds one by
one, but only in blocks whose ceiling reaches the best gain so far, in this column or any other.
The most promising block goes first, so that the bar is high from the start.
"""

from typing import NamedTuple

import numpy as np

from whytree.kernels.admissible import ROUNDING, admissible
from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import (
    CHI_SQUARE,
    ERRORS,
    GAPS_APART,
    GAPS_JOIN,
    MISSING_KEY,
    POSITION,
    ROWS,
    SUMS,
    WEIGHT,
    Candidates,
    Entries,
    Layout,
    Nodes,
    Rules,
    Targets,
)
from whytree.kernels.scoring import Basis, basis_of, class_merit, information, residual_merit
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_classes import Classes, best_class_cut, bound_class_blocks, class_block
from whytree.kernels.sweep_residuals import best_residual_cut, bound_residual_blocks, residual_block
from whytree.kernels.sweep_state import CEILING, Cut, Sweep, differ
from whytree.tree.structure import Array


class Room(NamedTuple):
    """One thread's scratch."""

    blocks: Array
    gaps: Array
    known: Array
    """Statistics of the rows without a value, and of those with one."""


@routine
def _bound_blocks(sweep: Sweep, residual: Array, classes: Classes | None, blocks: Array) -> int:
    """Fill in the blocks' rows, and return how many entries a block has."""
    if classes is not None and len(sweep.node) > SUMS + 1:
        size = class_block(len(sweep.node), sweep.end)
        if sweep.end > 3 * size:
            bound_class_blocks(sweep, classes, blocks)
            return size
    elif sweep.end > 3 * residual_block(0):
        bound_residual_blocks(sweep, residual, blocks)
        return residual_block(sweep.end)
    # The end blocks have no ceiling, so a short span gains nothing from a first pass.
    blocks[CEILING] = np.inf
    return sweep.end


@routine
def _best_cut(
    sweep: Sweep,
    residual: Array,
    classes: Classes | None,
    blocks: Array,
    needed: float,
    joint: float,
) -> Cut:
    """The first threshold of the highest gain above `needed`. `blocks` opens with the low side."""
    best, width = Cut(-np.inf, -1, 0.0), len(sweep.node)
    size = _bound_blocks(sweep, residual, classes, blocks)
    n_blocks = 1 if size == sweep.end else (sweep.end + size - 1) // size
    promising, highest = -1, needed
    for block in range(2, n_blocks - 2):
        if blocks[block * width + CEILING] > highest:
            promising, highest = block, blocks[block * width + CEILING]
    for step in range(0 if promising < 0 else -1, n_blocks):
        block = promising if step < 0 else step
        below = blocks[block * width :]
        if below[CEILING] < needed:
            continue
        first, end = block * size, min((block + 1) * size, sweep.end)
        if classes is not None and width > SUMS + 1:
            cut = best_class_cut(sweep, classes, below, first, end, needed, joint)
        else:
            cut = best_residual_cut(sweep, residual, below, first, end, needed)
        if step < 0:
            needed = max(needed, cut.gain - 2 * sweep.basis.slack)
        elif cut.after >= 0:
            best, needed = cut, cut.gain + sweep.basis.slack
    return best


@routine
def _merit(basis: Basis, classes: Classes | None, group: Array, node: Array) -> float:
    if classes is not None and len(node) > SUMS + 1:
        return class_merit(basis.criterion, group, node)
    return residual_merit(basis, group[SUMS], group[WEIGHT])


@routine
def _sum_gaps(span: Array, weights: Array, targets: Targets, node: Array, room: Room) -> None:
    for at in range(len(node)):
        room.gaps[at] = 0.0
    last, weight, residual = len(span) - 1, 0.0, 0.0
    while span[last] >> 32 == MISSING_KEY:
        position = span[last] & POSITION
        weight += weight_at(weights, position)
        if len(node) > SUMS + 1:
            room.gaps[targets.label[position]] += weight_at(weights, position)
        else:
            residual += targets.residual[position]
        last -= 1
    room.gaps[ROWS], room.gaps[WEIGHT] = len(span) - 1 - last, weight
    room.gaps[SUMS] += residual
    for at in range(len(node)):
        room.known[at] = node[at] - room.gaps[at]


@routine
def _best_split(
    sweep: Sweep, rules: Rules, targets: Targets, classes: Classes | None, room: Room, needed: float
) -> tuple[float, int, float, float]:
    """The gain, `Candidates.low_rows`, the low side's weight and the weight of gaps set apart."""
    span, weights, basis, node, both, first, end, min_weight = sweep
    n_gaps, n_passes, joint, bonus, apart = 0, 1, 0.0, 0.0, 0.0
    gain, low_rows, low_weight = -np.inf, 0, 0.0
    if span[-1] >> 32 == MISSING_KEY:
        _sum_gaps(span, weights, targets, node, room)
        n_gaps = int(room.gaps[ROWS])
        if rules.gaps == GAPS_JOIN:
            n_passes = 2
        else:
            both, end, apart = room.known[: len(node)], end - n_gaps, room.gaps[WEIGHT]
            joint = _merit(basis, classes, both, node)
            bonus = -joint
        if rules.gaps == GAPS_APART:
            if min(n_gaps, both[ROWS]) < rules.min_rows or min(apart, both[WEIGHT]) < min_weight:
                return gain, low_rows, low_weight, apart
            bonus = _merit(basis, classes, room.gaps, node)
            # Failing any threshold, the gaps alone make a split.
            gain, low_rows, low_weight = joint + bonus, len(span) - n_gaps, both[WEIGHT]
    for gaps_low in range(n_passes):
        if gaps_low:
            first, end = first - n_gaps, min(end - n_gaps, len(span) - n_gaps - 1)
        if end <= max(first, 0):
            continue
        for at in range(len(node)):
            room.blocks[at] = room.gaps[at] if gaps_low else 0.0
        sweep = Sweep(span, weights, basis, node, both, first, end, min_weight)
        cut = _best_cut(sweep, targets.residual, classes, room.blocks, needed - bonus, joint)
        lower = not gaps_low or cut.after + 1 < low_rows
        if cut.after >= 0 and (lower or cut.gain > gain + basis.slack):
            gain, low_weight = cut.gain + bonus, cut.low_weight
            low_rows = -(cut.after + 1) if gaps_low else cut.after + 1
            needed = max(needed, gain - basis.slack)
    return gain, low_rows, low_weight, apart


@routine
def _is_perfect(basis: Basis, gain: float, loss: float) -> bool:
    # Under the other two criteria, a gain is not a fall in this loss.
    return basis.criterion not in (CHI_SQUARE, ERRORS) and gain >= loss - basis.slack / 2


@kernel
def sweep_columns(
    columns: Array,
    scanned: Array,
    which: tuple[int, int],
    rules: Rules,
    entries: Entries,
    level: tuple[Layout, Nodes, Targets],
    classes: Classes | None,
    room: Room,
    bars: tuple[Array, Array],
    found: Candidates,
) -> None:
    """Fill in `found` for these columns at a stretch of `scanned`, except where it holds NaN.

    `bars` holds each node's best gain so far, and a column that splits it perfectly, which no later
    one can beat. Threads share them without a lock: whichever value they read is true of some
    split, so no winner is ever passed over.
    """
    bar, perfect = bars
    layout, nodes, targets = level
    # Columns vary fastest: loops of the same length, one after another, are predicted well.
    for at in range(which[0], which[1]):
        node = scanned[at]
        totals = targets.totals[node, : targets.width[node]]
        weight = totals[WEIGHT]
        basis = basis_of(rules.criterion, weight, targets.centre[node], nodes.loss[node])
        for column in columns:
            if perfect[at] < column:
                break
            span = entries.table[entries.slot[column], layout.start[node] : layout.start[node + 1]]
            if np.isnan(found.score[column, at]) or not differ(span[0], span[-1]):
                continue
            first, end = rules.min_rows - 1, len(span) - rules.min_rows
            if rules.side_share:
                _, first, end, n_gaps = admissible(rules, span, layout.weights, weight)
                end += n_gaps
                basis = Basis(basis.criterion, weight, basis.mean, ROUNDING * weight)
            sweep = Sweep(span, layout.weights, basis, totals, totals, first, end, rules.min_weight)
            needed = bar[at] - 3 * basis.slack
            gain, low_rows, low, apart = _best_split(sweep, rules, targets, classes, room, needed)
            if not low_rows:
                continue
            found.score[column, at], found.low_rows[column, at] = gain, low_rows
            if not rules.best_only:
                bits = information(low, weight) + information(apart, weight)
                found.information[column, at] = bits + information(weight - low - apart, weight)
            elif gain > bar[at]:
                bar[at] = gain
            if rules.best_only and _is_perfect(basis, gain, nodes.loss[node]):
                perfect[at] = column
