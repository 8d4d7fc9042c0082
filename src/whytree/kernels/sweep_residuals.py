"""Sweep a span whose target is one running sum: a number, or two classes."""

import numpy as np

from whytree.kernels.compiling import routine
from whytree.kernels.records import (
    CHI_SQUARE,
    ENTROPY,
    ERRORS,
    GINI,
    POISSON,
    POSITION,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
)
from whytree.kernels.scoring import BITS, Basis, residual_merit, term_ceiling
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_state import CEILING, Cut, Sweep, allows, can_cut, differ
from whytree.tree.structure import Array

_WIDTH = SUMS + 1


@routine
def residual_block(n_entries: int) -> int:
    """Entries in a block. The longer the span, the less one block's uncertainty matters."""
    return 32 if n_entries < 2048 else 128


@routine
def _ceiling(basis: Basis, least: float, most: float, weight: float) -> float:
    """The most that a group of this weight or more can merit, with its residuals in a range."""
    criterion, mean = basis.criterion, basis.mean
    if weight <= 0:
        return np.inf
    if criterion == ERRORS:
        lead = weight * (2 * mean - 1)
        return max(most + min(lead, 0.0), -least - max(lead, 0.0))
    ceiling = term_ceiling(criterion, least, most, weight, mean)
    if criterion >= SQUARED_ERROR:
        return ceiling
    return ceiling + term_ceiling(criterion, -most, -least, weight, 1 - mean)


@routine
def bound_residual_blocks(sweep: Sweep, residual: Array, blocks: Array) -> None:
    """Fill in every block's row, from the statistics in the first."""
    weight, total = blocks[WEIGHT], blocks[SUMS]
    all_weight, all_total = sweep.both[WEIGHT], sweep.both[SUMS]
    size = residual_block(sweep.end)
    for block in range((sweep.end + size - 1) // size):
        row = blocks[block * _WIDTH :]
        row[WEIGHT], row[SUMS] = weight, total
        first = block * size
        end = min(first + size, sweep.end)
        # Sums start afresh in each block, so that the processor can overlap neighbours.
        added, least, most, added_weight = 0.0, 0.0, 0.0, float(end - first)
        for at in range(end - first):
            added += residual[sweep.span[np.uint64(first + at)] & POSITION]
            least = least if least < added else added
            most = most if most > added else added
        if len(sweep.weights):
            added_weight = 0.0
            for at in range(end - first):
                added_weight += sweep.weights[sweep.span[np.uint64(first + at)] & POSITION]
        least, most = total + least, total + most
        low = _ceiling(sweep.basis, least, most, weight)
        weight, total = weight + added_weight, total + added
        high = _ceiling(sweep.basis, all_total - most, all_total - least, all_weight - weight)
        row[CEILING] = low + high if can_cut(sweep, first, end) else -np.inf


@routine
def _steepness(basis: Basis) -> float:
    """A factor for which no merit exceeds `factor * residual**2 / weight`."""
    criterion, mean = basis.criterion, basis.mean
    if criterion == GINI:
        return 2.0
    if criterion == SQUARED_ERROR:
        return 1.0
    if criterion == POISSON:
        return 1 / mean
    if criterion == CHI_SQUARE:
        return 1 / (mean * (1 - mean))
    if criterion == ENTROPY:
        return BITS * (1 / min(mean, 1 - mean) + 0.5 / max(mean, 1 - mean))
    return 1e60


@routine
def best_residual_cut(
    sweep: Sweep, residual: Array, below: Array, first: int, end: int, needed: float
) -> Cut:
    """The best threshold in a block, if its gain is above `needed`."""
    best = Cut(-np.inf, -1, 0.0)
    weight, total = below[WEIGHT], below[SUMS]
    all_weight, all_total = sweep.both[WEIGHT], sweep.both[SUMS]
    flatness = 1 / _steepness(sweep.basis)
    span = sweep.span[first:]
    for at in range(end - first):
        position = span[at] & POSITION
        total += residual[position]
        weight += weight_at(sweep.weights, position)
        rest, rest_weight = all_total - total, all_weight - weight
        # A test with no division, which almost every place fails.
        promise = total * total * rest_weight + rest * rest * weight
        promising = promise >= needed * flatness * (weight * rest_weight)
        if promising & differ(span[at], span[at + 1]) and allows(
            sweep, first + at, weight, rest_weight
        ):
            gain = residual_merit(sweep.basis, total, weight)
            gain += residual_merit(sweep.basis, rest, rest_weight)
            if gain > needed:
                best, needed = Cut(gain, first + at, weight), gain + sweep.basis.slack
    return best
