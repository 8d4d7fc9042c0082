"""C4.5's split rule: the best gain ratio among the columns of at least average gain.

A gain is that among the rows with a value. A threshold needs a least weight on each side, and pays
an MDL penalty for the choice among the places that have it (Quinlan, 1996).
"""

from typing import Any, NamedTuple

import numpy as np

from whytree.kernels.compiling import kernel, routine, with_methods
from whytree.kernels.criteria import ENTROPY, Basis, class_merit, information
from whytree.kernels.node_statistics import Parent, parent_of
from whytree.kernels.split_exact import ExactScan
from whytree.kernels.split_gain import Request, first_best, gain_ratio, highest
from whytree.kernels.split_histogram import histogram_scan
from whytree.kernels.split_threshold import best_threshold, list_threshold
from whytree.kernels.types import MISSING_RANK, WEIGHT, Nodes, Scored, SplitParams, Workspace
from whytree.tree.structure import SPREAD, Array

ROUNDING = 1e-6
"""C4.5 takes weights, and gains in bits, that are closer than this to be equal."""
RESOLUTION = 1e-5
LARGEST_SIDE = 25
"""However large the node, a side of this weight is enough."""
AVERAGE_TOLERANCE = 1e-3
"""A gain this far below the average still reaches it."""


@with_methods
class C45Rule(NamedTuple):
    """A split rule, as in `split_gain`."""

    grouped: Array
    many_valued: Array
    """By column: it has so many categories that its gain would distort the average."""
    side_share: float
    """Of the weight with a value: what each side of a threshold needs."""
    is_fine: Array = np.empty(0, bool)
    """By column: some of its neighbouring values are not `distinct`."""
    first_rank: Array = np.empty(0, np.int64)
    values: Array = np.empty(0)
    """By `first_rank + rank`."""

    def for_thread(self, n_groups: int, width: int, table: Any) -> "C45Rule":
        first_rank, values = table.ranks.first_rank, table.all_values
        is_fine = np.zeros(len(self.grouped), bool)
        _mark_fine(values, first_rank, is_fine)
        return self._replace(is_fine=is_fine, first_rank=first_rank, values=values)

    def scan_presorted(self, request: Request, scan: ExactScan, workspace: Workspace) -> Scored:
        return _scan_thresholds(self, request, scan, workspace)

    def scan_histogram(self, request: Request, groups: Array, workspace: Workspace) -> Scored:
        if self.grouped[request.column]:
            return _scan_categories(request, groups, workspace.known)
        scan = histogram_scan(request.parent, request.rank, groups)
        return _scan_thresholds(self, request, scan, workspace)

    def choose(self, parent: Parent, candidates: Array, merits: Array) -> int:
        average = average_gain(self, parent, candidates)
        for at in range(len(candidates)):
            # The gain of a branch with hardly any rows is rounding error, and so is its ratio.
            competes = (
                reaches(self, parent, candidates[at], average) and candidates[at].score > ROUNDING
            )
            merits[at] = gain_ratio(candidates[at], parent) if competes else 0.0
        return first_best(candidates, merits, ROUNDING) if highest(merits) > ROUNDING else -1


@routine
def is_offered(rule: C45Rule, parent: Parent, candidate: Any) -> bool:
    """A threshold must have some gain left after its penalty."""
    return rule.grouped[candidate.column] or candidate.score / parent.basis.weight > ROUNDING


@routine
def is_averaged(rule: C45Rule, parent: Parent, candidate: Any) -> bool:
    return is_offered(rule, parent, candidate) and not rule.many_valued[candidate.column]


@routine
def average_gain(rule: C45Rule, parent: Parent, candidates: Array) -> float:
    """Infinite where no column counts towards it."""
    total, count = 0.0, 0
    for at in range(len(candidates)):
        if is_averaged(rule, parent, candidates[at]):
            total, count = total + candidates[at].score / parent.basis.weight, count + 1
    return total / count if count else np.inf


@routine
def reaches(rule: C45Rule, parent: Parent, candidate: Any, average: float) -> bool:
    gain = candidate.score / parent.basis.weight
    return is_offered(rule, parent, candidate) and gain >= average - AVERAGE_TOLERANCE


@routine
def _scan_categories(request: Request, groups: Array, known: Array) -> Scored:
    """A branch for each, of which two must have the least weight. `known` is scratch."""
    whole, n_known = request.parent.stats, len(groups)
    n_known -= request.rank[n_known - 1] == MISSING_RANK
    n_large = 0
    for group in range(n_known):
        n_large += groups[group, WEIGHT] >= request.params.min_weight
    if n_large < 2:
        return Scored(-np.inf, 0.0, 0, 0)
    gain, bits = 0.0, 0.0
    for group in range(len(groups)):
        bits += information(groups[group, WEIGHT], whole[WEIGHT])
        request.branch[group] = group if group < n_known else SPREAD
        if group < n_known:
            gain += class_merit(ENTROPY, groups[group], whole)
    if n_known < len(groups):
        for at in range(len(whole)):
            known[at] = whole[at] - groups[n_known, at]
        gain -= class_merit(ENTROPY, known, whole)
    return Scored(gain, bits, n_known, len(groups))


@routine
def _scan_thresholds(rule: C45Rule, request: Request, scan: Any, workspace: Workspace) -> Scored:
    """The gain is after the penalty, and so may be below 0."""
    given, own = request.params, request.parent.basis
    least, first, end = _admissible(rule, given, scan, own.weight)
    params = SplitParams(given.criterion, given.missing, given.min_rows, least, False, False, 0.0)
    basis = Basis(own.criterion, own.weight, own.mean, ROUNDING * own.weight, own.steepness)
    threshold = best_threshold(scan, params, basis, -3 * basis.tolerance, workspace)
    if threshold.cut.after < 0:
        return Scored(-np.inf, 0.0, 0, 0)
    n_cuts = _count_cuts(rule, request.column, scan, (first, end), threshold.cut.after)
    gain, bits, n_children, n_listed = list_threshold(
        scan, params, threshold, request.rank, request.branch
    )
    return Scored(gain - np.log2(max(n_cuts, 1)), bits, n_children, n_listed)


@routine
def _admissible(
    rule: C45Rule, params: SplitParams, scan: Any, weight: float
) -> tuple[float, int, int]:
    """The weight that each side needs, and the items that a threshold may then follow."""
    end = len(scan.items)
    while scan.rank_at(end - 1) == MISSING_RANK:
        end -= 1
        weight -= scan.weight_at(end)
    least = max(params.min_weight, min(rule.side_share * weight, LARGEST_SIDE) - ROUNDING)
    first, low, high = -1, 0.0, 0.0
    while low < least and first + 1 < end:
        first += 1
        low += scan.weight_at(first)
    while high < least and end > first:
        end -= 1
        high += scan.weight_at(end)
    return least, first, end


@routine
def distinct(lower: float, upper: float) -> bool:
    """Whether values differ by more than C4.5's resolution, which here shrinks with small ones."""
    return lower + RESOLUTION * min(abs(lower), 1.0) < upper


@kernel
def _mark_fine(values: Array, first_rank: Array, is_fine: Array) -> None:
    for column in range(len(is_fine)):
        for at in range(first_rank[column] + 1, first_rank[column + 1]):
            if not distinct(values[at - 1], values[at]):
                is_fine[column] = True
                break


@kernel
def values_not_above(
    values: Array, weight: Array, first_rank: Array, feature: Array, cuts: Array
) -> None:
    """Lower each cut to the nearest of its column's values that has some weight."""
    for at in range(len(cuts)):
        low, high = first_rank[feature[at]], first_rank[feature[at] + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if values[middle] <= cuts[at] else (low, middle)
        while not weight[low]:
            low -= 1
        cuts[at] = values[low]


@routine
def _count_cuts(rule: C45Rule, column: int, scan: Any, within: tuple[int, int], best: int) -> int:
    """The thresholds after these items, given the item that the best one follows.

    C4.5 sees none between values that are not distinct. We do, but count them only if one wins.
    """
    n_cuts, values = 0, rule.values[rule.first_rank[column] :]
    if rule.is_fine[column] and distinct(
        values[scan.rank_at(best)], values[scan.rank_at(best + 1)]
    ):
        for at in range(within[0], within[1]):
            n_cuts += distinct(values[scan.rank_at(at)], values[scan.rank_at(at + 1)])
    else:
        for at in range(within[0], within[1]):
            n_cuts += scan.rank_at(at) != scan.rank_at(at + 1)
    return n_cuts


@kernel
def penalty_terms(
    rule: C45Rule,
    params: SplitParams,
    nodes: Nodes,
    column: int,
    histogram: tuple[Array, Array],
    best: int,
    totals: Array,
) -> tuple[float, int]:
    """For `steps`: at the first node, the weight that a side needs and the thresholds paid for."""
    parent = parent_of(params.criterion, nodes, 0, totals)
    scan = histogram_scan(parent, histogram[0], histogram[1])
    least, first, end = _admissible(rule, params, scan, parent.basis.weight)
    return least + ROUNDING, _count_cuts(rule, column, scan, (first, end), best)
