"""The best threshold of a count table whose groups ascend, by the rules of `sweeping`."""

import numpy as np

from whytree.kernels.categories import (
    Bench,
    large_enough,
    move_group,
    node_basis,
    sides_gain,
    start_sides,
)
from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import GAPS_APART, MISSING_KEY, WEIGHT, Nodes, Rules, Scored, Tables
from whytree.kernels.scoring import Basis, information, merit
from whytree.tree.structure import Array


@routine
def _first_best(
    rules: Rules, basis: Basis, groups: Array, whole: Array, bench: Bench, needed: float
) -> tuple[float, int]:
    """Move the groups to the low side in turn: the best gain above `needed`, and after how many."""
    gain, n_low = -np.inf, 0
    for group in range(len(groups)):
        move_group(bench, groups[group], 1.0)
        found = sides_gain(rules, basis, bench, whole)
        if found > needed:
            gain, n_low, needed = found, group + 1, found + basis.slack
    return gain, n_low


@routine
def _gaps_joining(
    rules: Rules, basis: Basis, groups: Array, whole: Array, bench: Bench
) -> tuple[float, int, int]:
    """The gain, the groups on the low side, and the branch of the gaps, which come last."""
    start_sides(bench, whole)
    gain, n_low = _first_best(rules, basis, groups[:-1], whole, bench, -np.inf)
    start_sides(bench, whole)
    move_group(bench, groups[-1], 1.0)
    other, n_other = _first_best(rules, basis, groups[:-2], whole, bench, gain - basis.slack)
    if n_other and (n_other < n_low or other > gain + basis.slack):
        return other, n_other, 0
    return gain, n_low, 1


@routine
def _gaps_apart(
    rules: Rules, basis: Basis, groups: Array, whole: Array, bench: Bench
) -> tuple[float, int, int]:
    gaps = groups[-1]
    for at in range(len(whole)):
        bench.low[at], bench.high[at] = 0.0, whole[at] - gaps[at]
    if not (large_enough(rules, gaps) and large_enough(rules, bench.high)):
        return -np.inf, 0, 0
    bonus, joint = merit(basis, gaps, whole), merit(basis, bench.high, whole)
    gain, n_low = _first_best(rules, basis, groups[:-2], whole, bench, -np.inf)
    # Failing any threshold, the gaps alone make a split.
    return (gain + bonus, n_low, 2) if n_low else (joint + bonus, len(groups) - 1, 1)


@kernel
def scan_thresholds(
    rules: Rules, nodes: Nodes, tables: Tables, bench: Bench, scored: Scored
) -> None:
    for pair in range(len(tables.node)):
        node, first, end = tables.node[pair], tables.start[pair], tables.start[pair + 1]
        scored.score[pair], scored.information[pair] = -np.inf, 0.0
        if end - first < 2:
            continue
        basis, whole = node_basis(rules, nodes, node), nodes.stats[node]
        groups, branch = tables.stats[first:end], scored.branch[first:end]
        if tables.key[end - 1] != MISSING_KEY:
            start_sides(bench, whole)
            gain, n_low = _first_best(rules, basis, groups[:-1], whole, bench, -np.inf)
            last_branch = 1
        elif rules.gaps == GAPS_APART:
            gain, n_low, last_branch = _gaps_apart(rules, basis, groups, whole, bench)
        else:
            gain, n_low, last_branch = _gaps_joining(rules, basis, groups, whole, bench)
        for group in range(len(groups)):
            branch[group] = group >= n_low
        branch[-1], scored.score[pair] = last_branch, gain
        for side in range(0 if rules.best_only else 3):
            weight = 0.0
            for group in range(len(groups)):
                weight += groups[group, WEIGHT] * (branch[group] == side)
            scored.information[pair] += information(weight, whole[WEIGHT])
