"""Sum up each node of a level, and put its target in the form that sweeps read."""

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import POISSON, ROWS, SUMS, WEIGHT, Layout, Nodes, Targets
from whytree.kernels.scoring import class_loss
from whytree.tree.structure import Array


@routine
def weight_at(weights: Array, position: int) -> float:
    return weights[position] if len(weights) else 1.0


@routine
def _start_totals(targets: Targets, node: int, stats: Array, width: int, centre: float) -> None:
    targets.totals[node, ROWS], targets.totals[node, WEIGHT] = stats[ROWS], stats[WEIGHT]
    targets.width[node], targets.centre[node] = width, centre


@kernel
def summarise_numbers(
    criterion: int, which: tuple[int, int], layout: Layout, nodes: Nodes, targets: Targets
) -> None:
    for node in range(which[0], which[1]):
        first, end = layout.start[node], layout.start[node + 1]
        target, weights = layout.target[first:end], layout.weights[first:end]
        # Summing distances from one value keeps a large offset out of the sum.
        origin, weight, distance = target[0], 0.0, 0.0
        for at in range(len(target)):
            weight += weight_at(weights, at)
            distance += weight_at(weights, at) * (target[at] - origin)
        mean = origin + distance / weight
        residual, total, squares = targets.residual[first:end], 0.0, 0.0
        for at in range(len(target)):
            deviation = target[at] - mean
            residual[at] = weighted = weight_at(weights, at) * deviation
            total += weighted
            squares += weighted * deviation
        stats = nodes.stats[node]
        stats[ROWS], stats[WEIGHT], stats[SUMS], stats[SUMS + 1] = (
            len(target),
            weight,
            total,
            squares,
        )
        nodes.mean[node], nodes.loss[node] = mean, squares
        if criterion == POISSON and squares > 0:
            nodes.loss[node] = _half_deviance(target, weights, mean)
        _start_totals(targets, node, stats, SUMS + 1, mean)
        targets.totals[node, SUMS] = total


@routine
def _half_deviance(target: Array, weights: Array, mean: float) -> float:
    deviance = 0.0
    for at in range(len(target)):
        excess = target[at] - mean
        divergence = target[at] * np.log(target[at] / mean) - excess if target[at] > 0 else mean
        deviance += weight_at(weights, at) * divergence
    return max(deviance, 0.0)


@routine
def add_classes(stats: Array, target: Array, weights: Array) -> None:
    """Add these rows' weights to their classes."""
    if len(stats) == SUMS + 2:
        # In registers: adding to one cell of memory again and again is four times slower.
        first, second = 0.0, 0.0
        for at in range(len(target)):
            second += weight_at(weights, at) * target[at]
            first += weight_at(weights, at) * (1 - target[at])
        stats[SUMS], stats[SUMS + 1] = first, second
    else:
        for at in range(len(target)):
            stats[np.uint64(SUMS + int(target[at]))] += weight_at(weights, at)


@kernel
def summarise_classes(
    criterion: int, which: tuple[int, int], layout: Layout, nodes: Nodes, targets: Targets
) -> None:
    """`nodes.stats` arrives as zeros."""
    for node in range(which[0], which[1]):
        first, end = layout.start[node], layout.start[node + 1]
        target, weights = layout.target[first:end], layout.weights[first:end]
        stats, totals = nodes.stats[node], targets.totals[node]
        add_classes(stats, target, weights)
        n_present, last = 0, 0
        for at in range(SUMS, len(stats)):
            stats[WEIGHT] += stats[at]
            # For now, `totals` maps each class to its place among those present.
            totals[at] = n_present
            if stats[at] > 0:
                n_present, last = n_present + 1, at
        stats[ROWS] = len(target)
        nodes.loss[node] = class_loss(criterion, stats)
        share = stats[last] / stats[WEIGHT]
        _start_totals(targets, node, stats, SUMS + (n_present if n_present > 2 else 1), share)
        if n_present == 2:
            residual = targets.residual[first:end]
            for at in range(len(target)):
                residual[at] = weight_at(weights, at) * (int(target[at] == last - SUMS) - share)
            totals[SUMS] = 0.0
        elif n_present > 2:
            _relabel(target, stats, targets.label[first:end], totals)


@routine
def _relabel(target: Array, stats: Array, label: Array, totals: Array) -> None:
    for at in range(len(target)):
        label[at] = SUMS + int(totals[np.uint64(SUMS + int(target[at]))])
    place = SUMS
    for at in range(SUMS, len(stats)):
        if stats[at] > 0:
            totals[place] = stats[at]
            place += 1
