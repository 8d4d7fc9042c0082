"""Where C4.5 lets a threshold go. Its gain pays for the choice among those places."""

from whytree.kernels.compiling import routine
from whytree.kernels.dividing import count_known
from whytree.kernels.records import POSITION, Rules
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_state import differ
from whytree.tree.structure import Array

ROUNDING = 1e-6
"""C4.5 takes weights, and gains in bits, that are closer than this to be equal."""
LARGEST_SIDE = 25
"""However large the node, a side of this weight is enough."""


@routine
def least_side(rules: Rules, span: Array, weights: Array, weight: float) -> float:
    """The weight of known values that each side needs, at a node of this weight."""
    for at in range(count_known(span), len(span)):
        weight -= weight_at(weights, span[at] & POSITION)
    return max(rules.min_weight, min(rules.side_share * weight, LARGEST_SIDE) - ROUNDING)


@routine
def admissible_cuts(span: Array, weights: Array, least: float) -> tuple[int, int, int]:
    """`Sweep.first` and `Sweep.end`, gaps counted in, and the thresholds between them."""
    known = count_known(span)
    first, end, low, high = -1, known, 0.0, 0.0
    while low < least and first + 1 < known:
        first += 1
        low += weight_at(weights, span[first] & POSITION)
    while high < least and end > first:
        end -= 1
        high += weight_at(weights, span[end] & POSITION)
    lower, upper, n_cuts = span[first:end], span[first + 1 :], 0
    for at in range(len(lower)):
        n_cuts += int(differ(lower[at], upper[at]))
    return first, end + len(span) - known, n_cuts
