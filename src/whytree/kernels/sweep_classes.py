"""Sweep a span that holds three classes or more."""

from typing import NamedTuple

import numpy as np

from whytree.kernels.compiling import routine
from whytree.kernels.records import CHI_SQUARE, ENTROPY, ERRORS, POSITION, SUMS, WEIGHT
from whytree.kernels.scoring import BITS, class_merit, term_ceiling
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_state import CEILING, Cut, Sweep, allows, can_cut, differ
from whytree.tree.structure import Array


class Classes(NamedTuple):
    """What only this kind of sweep needs."""

    label: Array
    x_log_x: Array
    """`x * log2(x)` for whole x, under entropy without weights; else empty."""
    low: Array
    high: Array
    """Room for the statistics of the two sides."""


@routine
def class_block(width: int, n_entries: int) -> int:
    """Entries in a block: enough that its ceiling, which visits every class, costs little."""
    return max(32, 6 * (width - SUMS)) * (1 if n_entries < 4096 else 3)


@routine
def _ceiling(sweep: Sweep, before: Array, after: Array) -> float:
    """The most that a threshold between two states of the low side can gain."""
    criterion, node, both = sweep.basis.criterion, sweep.node, sweep.both
    least_low, least_high = before[WEIGHT], both[WEIGHT] - after[WEIGHT]
    if criterion == ERRORS:
        low, high, commonest = 0.0, 0.0, 0.0
        for at in range(SUMS, len(node)):
            low, high = max(low, after[at]), max(high, both[at] - before[at])
            commonest = max(commonest, node[at])
        return low + high - commonest * both[WEIGHT] / node[WEIGHT]
    if min(least_low, least_high) <= 0:
        return np.inf
    ceiling, per_weight = 0.0, 1 / node[WEIGHT]
    for at in range(SUMS, len(node)):
        share, added = node[at] * per_weight, after[at] - before[at]
        # The excess is greatest if the block's rows of this class come first, least if last.
        most = after[at] - (before[WEIGHT] + added) * share
        least = before[at] - (after[WEIGHT] - added) * share
        excess = both[at] - both[WEIGHT] * share
        ceiling += term_ceiling(criterion, least, most, least_low, share)
        ceiling += term_ceiling(criterion, excess - most, excess - least, least_high, share)
    return ceiling


@routine
def bound_class_blocks(sweep: Sweep, classes: Classes, blocks: Array) -> None:
    """Fill in every block's row, from the statistics in the first."""
    width = len(sweep.node)
    size = class_block(width, sweep.end)
    for block in range((sweep.end + size - 1) // size):
        before, after = blocks[block * width :], blocks[(block + 1) * width :]
        for at in range(width):
            after[at] = 0.0
        first, end = block * size, min((block + 1) * size, sweep.end)
        span, weight = sweep.span[first:end], 0.0
        for at in range(len(span)):
            position = span[at] & POSITION
            after[classes.label[position]] += weight_at(sweep.weights, position)
        for at in range(SUMS, width):
            after[at] += before[at]
            weight += after[at]
        after[WEIGHT] = weight
        before[CEILING] = _ceiling(sweep, before, after) if can_cut(sweep, first, end) else -np.inf


@routine
def _x_log_x(classes: Classes, x: float) -> float:
    if len(classes.x_log_x):
        return classes.x_log_x[np.uint32(x)]
    return x * np.log(x) * BITS if x > 0 else 0.0


@routine
def _part(sweep: Sweep, classes: Classes, x: float, at: int) -> float:
    """One class's part of a side's purity, a sum that one moved row changes in one term."""
    if sweep.basis.criterion == ENTROPY:
        return _x_log_x(classes, x)
    return (
        x * x * (sweep.node[WEIGHT] / sweep.node[at] if sweep.basis.criterion == CHI_SQUARE else 1)
    )


@routine
def _purity(sweep: Sweep, classes: Classes, parts: float, weight: float) -> float:
    """A side's merit, up to terms that sum to the same for every threshold."""
    if sweep.basis.criterion == ENTROPY:
        return parts - _x_log_x(classes, weight)
    return parts / weight


@routine
def best_class_cut(
    sweep: Sweep, classes: Classes, below: Array, first: int, end: int, needed: float, joint: float
) -> Cut:
    """The best threshold in a block, if its gain is above `needed`.

    `joint` is the merit of both sides as one group.
    """
    best, criterion = Cut(-np.inf, -1, 0.0), sweep.basis.criterion
    low, high, both = classes.low, classes.high, sweep.both
    weight, low_parts, high_parts, all_parts = below[WEIGHT], 0.0, 0.0, 0.0
    for at in range(SUMS, len(both)):
        low[at], high[at] = below[at], both[at] - below[at]
        low_parts += _part(sweep, classes, low[at], at)
        high_parts += _part(sweep, classes, high[at], at)
        all_parts += _part(sweep, classes, both[at], at)
    base = _purity(sweep, classes, all_parts, both[WEIGHT]) - joint - sweep.basis.slack / 2
    span = sweep.span[first:]
    for at in range(end - first):
        position = span[at] & POSITION
        label, moved = classes.label[position], weight_at(sweep.weights, position)
        was_low, was_high = low[label], high[label]
        low[label], high[label] = was_low + moved, was_high - moved
        low_parts += _part(sweep, classes, was_low + moved, label) - _part(
            sweep, classes, was_low, label
        )
        high_parts += _part(sweep, classes, was_high - moved, label) - _part(
            sweep, classes, was_high, label
        )
        weight += moved
        rest = both[WEIGHT] - weight
        # The running sums only nominate a place: rounding builds up in them.
        purity = _purity(sweep, classes, low_parts, weight)
        purity += _purity(sweep, classes, high_parts, rest)
        promising = (purity - base >= needed) | (criterion == ERRORS)
        if promising & differ(span[at], span[at + 1]) and allows(sweep, first + at, weight, rest):
            low[WEIGHT], high[WEIGHT] = weight, rest
            gain = class_merit(criterion, low, sweep.node) + class_merit(
                criterion, high, sweep.node
            )
            if gain > needed:
                best, needed = Cut(gain, first + at, weight), gain + sweep.basis.slack
    return best
