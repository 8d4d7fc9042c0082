"""The criteria, on summed statistics.

A split's gain is the sum of its groups' *merits*, and a group's merit measures how far its sums
lie from what its weight would lead one to expect at the node. In that form every criterion is one
small formula per class, and nothing large is subtracted from anything large.
"""

import math
from typing import NamedTuple

import numpy as np

from whytree.kernels.compiling import routine
from whytree.kernels.records import (
    CHI_SQUARE,
    ENTROPY,
    ERRORS,
    GINI,
    POISSON,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
)
from whytree.tree.structure import TIE, Array

BITS = 1 / math.log(2)


class Basis(NamedTuple):
    """The node that merits are measured against."""

    criterion: int
    weight: float
    mean: float
    """Of a number target, or the share of the second of two classes."""
    slack: float
    """Gains closer than this tie."""


@routine
def basis_of(criterion: int, weight: float, mean: float, loss: float) -> Basis:
    return Basis(criterion, weight, mean, TIE * (weight if criterion == CHI_SQUARE else loss))


@routine
def _term(criterion: int, excess: float, weight: float, share: float) -> float:
    """One class's part of a merit, when a group holds `excess` more of it than `share` predicts."""
    if criterion in (GINI, SQUARED_ERROR):
        return excess * excess / weight
    expected = weight * share
    if criterion == CHI_SQUARE:
        return excess * excess / expected
    observed = expected + excess
    divergence = (observed * np.log(observed / expected) if observed > 0 else 0.0) - excess
    return divergence * BITS if criterion == ENTROPY else divergence


@routine
def term_ceiling(criterion: int, least: float, most: float, weight: float, share: float) -> float:
    """The most that a term can be for an excess in a range, at this weight or more. No logs."""
    largest = max(most, -least)
    if criterion in (GINI, SQUARED_ERROR):
        return largest * largest / weight
    expected = weight * share
    if criterion == CHI_SQUARE:
        return largest * largest / expected
    # o·ln(o/e) − (o − e) ≤ (o − e)² / (e + min(o, e))
    short = min(least, 0.0)
    ceiling = max(
        largest * largest / (2 * expected), short * short / (expected + max(expected + short, 0.0))
    )
    return ceiling * BITS if criterion == ENTROPY else ceiling


@routine
def residual_merit(basis: Basis, residual: float, weight: float) -> float:
    """A group's merit from its sum of residuals: a number target, or two classes."""
    criterion, mean = basis.criterion, basis.mean
    if criterion == ERRORS:
        return max(residual + weight * mean, weight * (1 - mean) - residual) - weight * max(
            mean, 1 - mean
        )
    if criterion == POISSON and residual + weight * mean <= TIE * basis.weight * mean:
        return -np.inf  # a leaf must not predict 0
    merit = _term(criterion, residual, weight, mean)
    if criterion >= SQUARED_ERROR:
        return merit
    return merit + _term(criterion, -residual, weight, 1 - mean)


@routine
def class_merit(criterion: int, group: Array, node: Array) -> float:
    """A group's merit from its statistics and its node's."""
    merit, commonest = 0.0, 0.0
    per_weight = 1 / node[WEIGHT]
    for at in range(SUMS, len(node)):
        share = node[at] * per_weight
        if criterion == ERRORS:
            merit, commonest = max(merit, group[at]), max(commonest, share)
        elif share > 0:
            merit += _term(criterion, group[at] - group[WEIGHT] * share, group[WEIGHT], share)
    return merit - group[WEIGHT] * commonest


@routine
def merit(basis: Basis, group: Array, node: Array) -> float:
    """A group's merit under any criterion."""
    if basis.criterion >= SQUARED_ERROR:
        return residual_merit(basis, group[SUMS], group[WEIGHT])
    return class_merit(basis.criterion, group, node)


@routine
def class_loss(criterion: int, stats: Array) -> float:
    """Weight times impurity: entropy under that criterion, and Gini under the others."""
    weight, loss = 0.0, 0.0
    for at in range(SUMS, len(stats)):
        # Gini as a sum over pairs of classes, which is exactly 0 for one class.
        loss += 2 * stats[at] * weight
        weight += stats[at]
    if criterion != ENTROPY or loss == 0:
        return loss / weight
    bits = 0.0
    for at in range(SUMS, len(stats)):
        bits += information(stats[at], weight)
    return bits * weight


@routine
def information(part: float, whole: float) -> float:
    """One part's contribution to the entropy of a division, in bits."""
    return -part / whole * np.log(part / whole) * BITS if part > 0 else 0.0
