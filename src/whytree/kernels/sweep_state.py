"""What a sweep over one span works with. `sweeping` explains the method."""

from typing import NamedTuple

from whytree.kernels.compiling import routine
from whytree.kernels.scoring import Basis
from whytree.tree.structure import Array

CEILING = 0
"""A block's row holds the statistics of all that lies below it, and here its ceiling."""


class Sweep(NamedTuple):
    span: Array
    weights: Array
    basis: Basis
    node: Array
    """The node's statistics, in the terms of `Targets`."""
    both: Array
    """Those of the rows on the two sides together."""
    first: int
    end: int
    """A threshold may follow the entries from `first` up to but not including `end`."""
    min_weight: float


class Cut(NamedTuple):
    gain: float
    after: int
    """The entry that the threshold follows, or -1 for none."""
    low_weight: float


@routine
def differ(entry: int, other: int) -> bool:
    """Whether two entries hold different values."""
    return (entry ^ other) >> 32 != 0


@routine
def allows(sweep: Sweep, after: int, low_weight: float, high_weight: float) -> bool:
    lighter = min(low_weight, high_weight)
    return after >= sweep.first and lighter > 0 and lighter >= sweep.min_weight


@routine
def can_cut(sweep: Sweep, first: int, end: int) -> bool:
    """Whether a block holds any place for a threshold."""
    return end > sweep.first and differ(sweep.span[first], sweep.span[end])
