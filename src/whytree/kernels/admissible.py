"""Where C4.5 lets a threshold go, and what its gain pays for the choice among those places."""

from typing import NamedTuple

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.dividing import count_known
from whytree.kernels.records import POSITION, WEIGHT, Candidates, Entries, Layout, Nodes, Rules
from whytree.kernels.summarising import weight_at
from whytree.kernels.sweep_state import differ
from whytree.tree.structure import Array

ROUNDING = 1e-6
"""C4.5 takes weights, and gains in bits, that are closer than this to be equal."""
RESOLUTION = 1e-5
LARGEST_SIDE = 25
"""However large the node, a side of this weight is enough."""


class FineColumns(NamedTuple):
    """The columns in which some neighbouring values are not `distinct`."""

    values: Array
    slot: Array
    """By column: its row of `values`, or -1."""


@routine
def distinct(lower: Array, upper: Array) -> Array:
    """Whether values differ by more than C4.5's resolution, which here shrinks with small ones."""
    return lower + RESOLUTION * np.minimum(np.abs(lower), 1.0) < upper


@routine
def admissible(
    rules: Rules, span: Array, weights: Array, weight: float
) -> tuple[float, int, int, int]:
    """The known weight that each side needs, the `Sweep.first` and `end` for it, and the gaps."""
    known = count_known(span)
    for at in range(known, len(span)):
        weight -= weight_at(weights, span[at] & POSITION)
    least = max(rules.min_weight, min(rules.side_share * weight, LARGEST_SIDE) - ROUNDING)
    first, end, low, high = -1, known, 0.0, 0.0
    while low < least and first + 1 < known:
        first += 1
        low += weight_at(weights, span[first] & POSITION)
    while high < least and end > first:
        end -= 1
        high += weight_at(weights, span[end] & POSITION)
    return least, first, end, len(span) - known


@routine
def cuts_to_pay_for(span: Array, chosen: int, column: int, fine: FineColumns) -> int:
    """The thresholds in a stretch of entries, given the entry that the best one follows.

    C4.5 sees none between values that are not distinct. We do, but count them only if one wins.
    """
    n_cuts = 0
    if fine.slot[column] >= 0:
        values = fine.values[fine.slot[column]]
        if distinct(values[span[chosen] >> 32], values[span[chosen + 1] >> 32]):
            for at in range(len(span) - 1):
                n_cuts += int(distinct(values[span[at] >> 32], values[span[at + 1] >> 32]))
            return n_cuts
    for at in range(len(span) - 1):
        n_cuts += int(differ(span[at], span[at + 1]))
    return n_cuts


@kernel
def charge_thresholds(
    columns: Array,
    scanned: Array,
    rules: Rules,
    level: tuple[Entries, Layout, Nodes],
    fine: FineColumns,
    found: Candidates,
    last: Array,
) -> None:
    """Take from each gain the bits that name its threshold (Quinlan, 1996). It may go below 0.

    `last` gets the least side and the number of thresholds of the last split charged.
    """
    entries, layout, nodes = level
    for column in columns:
        own = entries.table[entries.slot[column]]
        for at in range(len(scanned)):
            node, low_rows = scanned[at], found.low_rows[column, at]
            if low_rows:
                span = own[layout.start[node] : layout.start[node + 1]]
                weight = nodes.stats[node, WEIGHT]
                least, first, end, _ = admissible(rules, span, layout.weights, weight)
                n_cuts = cuts_to_pay_for(span[first : end + 1], low_rows - 1 - first, column, fine)
                found.score[column, at] -= np.log2(n_cuts)
                last[0], last[1] = least + ROUNDING, n_cuts
