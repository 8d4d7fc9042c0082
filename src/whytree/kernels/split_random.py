"""The split rule of `splitter="random"` (Geurts, Ernst and Wehenkel, 2006).

Each column offers one split, drawn at random, and the highest gain wins. A column is first reduced
to its two sides and its missing values, so that the usual scan of those three groups applies the
limits and directions, and places the missing values.

A draw is a hash of the seed, the column and the node's impurity, and not the next number of a
stream. So it cannot depend on the order in which threads reach the nodes, and `steps` repeats it
from a node's rows alone.
"""

from typing import Any, NamedTuple

import numpy as np

from whytree.kernels.column_draws import mixed
from whytree.kernels.compiling import routine, with_methods
from whytree.kernels.criteria import Basis, is_for_numbers
from whytree.kernels.node_statistics import MANY_CLASSES, Parent, amount_at
from whytree.kernels.split_exact import ExactScan
from whytree.kernels.split_gain import GainRule, Request
from whytree.kernels.split_histogram import each_group
from whytree.kernels.types import MISSING_RANK, POSITION, ROWS, WEIGHT, Scored, Workspace
from whytree.tree.structure import Array

_LOW, _HIGH, _MISSING = range(3)


class Draws(NamedTuple):
    seed: int = 0
    values: Array = np.empty(0)
    """By `first_rank + rank`. Empty where nothing is drawn."""
    first_rank: Array = np.empty(0, np.int64)


@with_methods
class RandomRule(NamedTuple):
    """`split_gain` describes the methods."""

    grouped: Array
    judge: GainRule
    """It scores the splits that are drawn."""
    draws: Draws
    sides: Array = np.empty((0, 0))
    """Scratch: the statistics of the three groups."""

    def for_thread(self, n_groups: int, width: int, table: Any) -> "RandomRule":
        draws = Draws(self.draws.seed, table.all_values, table.ranks.first_rank)
        return self._replace(draws=draws, sides=np.empty((3, width)))

    def scan_presorted(self, request: Request, scan: ExactScan, workspace: Workspace) -> Scored:
        entries, parent, sides = scan.items, request.parent, self.sides
        n_low, n_known = drawn_cut(self.draws, request.column, _key(parent.basis), entries, 32)
        n_sides = _list_sides(entries, 32, n_low, n_known, request.rank)
        ends = 0, n_low, n_known if n_sides == 3 else len(entries), len(entries)
        _clear(sides)
        for side in range(n_sides):
            _add_entries(scan, entries[ends[side] : ends[side + 1]], parent.channel, sides[side])
        # These sums are in reduced form: of the classes present, or of residuals.
        reduced = Parent(parent.basis, parent.totals, parent.totals, parent.channel, 0.0)
        params, _, column, needed, rank, branch = request
        request = Request(params, reduced, column, needed, rank, branch)
        return self.judge.scan_histogram(request, sides[:n_sides], workspace)

    def scan_histogram(self, request: Request, groups: Array, workspace: Workspace) -> Scored:
        if self.grouped[request.column]:
            return _drawn_subsets(self, request, groups)
        rank, sides = request.rank[: len(groups)], self.sides
        n_low, n_known = drawn_cut(self.draws, request.column, _key(request.parent.basis), rank, 0)
        _clear(sides)
        for at in range(len(groups)):
            _add(groups[at], sides[(at >= n_low) + (at >= n_known > n_low)])
        n_sides = _list_sides(rank, 0, n_low, n_known, request.rank)
        return self.judge.scan_histogram(request, sides[:n_sides], workspace)

    def choose(self, parent: Parent, candidates: Array, merits: Array) -> int:
        return self.judge.choose(parent, candidates, merits)


@routine
def drawn_cut(draws: Draws, column: int, key: float, items: Array, shift: int) -> tuple[int, int]:
    """How many items lie at or below a threshold that is uniform over their range, and how many
    have a value. An item's rank is in its bits from `shift` on.

    If there is only one value, it is all on the low side.
    """
    values, n_known = draws.values[draws.first_rank[column] :], len(items)
    while items[n_known - 1] >> shift == MISSING_RANK:
        n_known -= 1
    # An infinity stays with its neighbour for as long as the finite values differ.
    first, last = 0, n_known - 1
    while first < last and values[items[first] >> shift] == -np.inf:
        first += 1
    while first < last and values[items[last] >> shift] == np.inf:
        last -= 1
    lowest, highest = values[items[first] >> shift], values[items[last] >> shift]
    share = (_bits(draws, column, key) >> np.uint64(11)) * 2.0**-53
    cut = lowest * (1 - share) + highest * share
    cut = cut if lowest < cut < highest else lowest
    if cut == values[items[n_known - 1] >> shift]:
        cut = values[items[0] >> shift]
    n_low, end = 1, n_known
    while n_low < end:
        middle = (n_low + end) // 2
        is_low = values[items[middle] >> shift] <= cut
        n_low, end = (middle + 1, end) if is_low else (n_low, middle)
    return n_low, n_known


@routine
def _list_sides(items: Array, shift: int, n_low: int, n_known: int, rank: Array) -> int:
    """Give each side the rank nearest the cut, and return how many sides there are."""
    lower, upper = items[n_low - 1] >> shift, items[n_low] >> shift
    rank[_LOW], rank[_HIGH], rank[_MISSING] = lower, upper, MISSING_RANK
    return 2 + (n_low < n_known < len(items))


@routine
def draw_branches(draws: Draws, column: int, key: float, branch: Array) -> None:
    """For two groups or more. Every way to divide them in two is as likely as any other."""
    bits, branch[0], n_high = _bits(draws, column, key), 0, 0
    while not n_high:
        for at in range(1, len(branch)):
            bits = mixed(bits)
            branch[at] = bits >> np.uint64(63)
            n_high += branch[at]


@routine
def _drawn_subsets(rule: RandomRule, request: Request, groups: Array) -> Scored:
    branch = request.branch[: len(groups)]
    draw_branches(rule.draws, request.column, _key(request.parent.basis), branch)
    _clear(rule.sides)
    for at in range(len(groups)):
        _add(groups[at], rule.sides[branch[at]])
    second = branch[1]  # Scoring the two sides lists them over the first two groups.
    scored = each_group(request.params, request.parent, rule.sides[:2], branch)
    branch[1] = second
    return Scored(scored.score, scored.information, 2, len(groups))


@routine
def _key(basis: Basis) -> float:
    """What tells a node from the others: its impurity, to scale.

    A count of rows would be exact, but a weight of 2 must act as a repeated row does.
    """
    # Under chi-square the tolerance goes by weight alone, so classes also give their rarest share.
    return basis.tolerance / basis.weight * (1.0 if is_for_numbers(basis.criterion) else basis.mean)


@routine
def _bits(draws: Draws, column: int, key: float) -> Any:
    """64 random bits for a column, at the node with this positive key."""
    # Rounded, so that the order in which rows were summed cannot change it.
    node = int(np.log(min(max(key, 1e-300), 1e300)) * 4096 + 2**22 + 0.5)
    return mixed(mixed(mixed(np.uint64(draws.seed)) ^ np.uint64(column)) ^ np.uint64(node))


@routine
def _add_entries(scan: ExactScan, entries: Array, channel: int, side: Array) -> None:
    rows, weight, residual = 0.0, 0.0, 0.0
    for at in range(len(entries)):
        position = entries[at] & POSITION
        rows += amount_at(scan.counts, position)
        weight += amount_at(scan.weights, position)
        if channel == MANY_CLASSES:
            side[scan.label[position]] += amount_at(scan.weights, position)
        else:
            residual += scan.residual[position]
    side[ROWS], side[WEIGHT] = rows, weight
    if channel != MANY_CLASSES:
        side[channel] = residual


@routine
def _clear(sides: Array) -> None:
    for side in range(len(sides)):
        for at in range(sides.shape[1]):
            sides[side, at] = 0.0


@routine
def _add(group: Array, side: Array) -> None:
    for at in range(len(side)):
        side[at] += group[at]
