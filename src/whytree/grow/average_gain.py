"""C4.5's parts of a recipe: its scan of categories, its choice of column, and its thresholds."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whytree.data.cells import Cells
from whytree.grow.choosing import gain_ratios
from whytree.grow.memory import MemoryRows
from whytree.grow.table_scans import blank_scored
from whytree.grow.thresholds import shortest_cuts
from whytree.kernels.admissible import ROUNDING, admissible_cuts, least_side
from whytree.kernels.compiling import kernel
from whytree.kernels.known_groups import scan_known_groups
from whytree.kernels.records import WEIGHT, Candidates, Nodes, Rules, Scored, Tables
from whytree.kernels.sweep_state import differ
from whytree.tree import Array, Column

AVERAGE_SLACK = 1e-3
"""A gain this far below the average still reaches it."""
_count_cuts = kernel(admissible_cuts)


def known_groups(rules: Rules, nodes: Nodes, tables: Tables) -> Scored:
    """One branch for each category, with the gaps spread over them."""
    scored = blank_scored(tables)
    scan_known_groups(rules, nodes, tables, np.empty(tables.stats.shape[1]), scored)
    return scored


class GainTest(NamedTuple):
    """By column and node, but for `average`, which is by node."""

    gain: Array
    """In bits, after any charge for the threshold. -inf where a column has no split."""
    offered: Array
    """The column has a split and, if that is a threshold, a gain left after the charge."""
    averaged: Array
    average: Array
    """Infinite where no column counts towards it."""
    passes: Array
    ratio: Array


@dataclass(frozen=True, eq=False)
class AverageGain:
    """A `Recipe.choose`: the best gain ratio among the columns of at least average gain."""

    swept: Array
    """By column: it is split at a threshold."""
    many_valued: Array
    """By column: it has so many categories that its gain would distort the average."""

    def test(self, nodes: Nodes, found: Candidates) -> GainTest:
        """The figures behind the choice. Also serves `steps`."""
        gain = found.score / nodes.stats[:, WEIGHT]
        offered = gain > np.where(self.swept, ROUNDING, -np.inf)[:, None]
        averaged = offered & ~self.many_valued[:, None]
        count = averaged.sum(axis=0)
        average = np.where(count, gain.sum(axis=0, where=averaged) / count.clip(1), np.inf)
        passes = offered & (gain >= average - AVERAGE_SLACK)
        return GainTest(gain, offered, averaged, average, passes, gain_ratios(nodes, found))

    def __call__(self, rules: Rules, nodes: Nodes, found: Candidates) -> Array:
        test = self.test(nodes, found)
        # The gain of a branch with hardly any rows is rounding error, and so is its ratio.
        ratio = np.where(test.passes & (found.score > ROUNDING), test.ratio, 0.0)
        best = ratio.max(axis=0)
        return np.where(best > ROUNDING, (ratio >= best - ROUNDING).argmax(axis=0), -1)


class Charge(NamedTuple):
    least_side: float
    """The weight of rows with a value that each side of a threshold needs."""
    n_cuts: int
    """The thresholds that leave it."""
    bits: float
    """log2(n_cuts) over the node's weight. Add it to `GainTest.gain` for the uncharged gain."""


def threshold_charge(rules: Rules, rows: MemoryRows, node: int, column: int) -> Charge:
    """What the sweep charged a number column at a node of a scanned level. Serves `steps`."""
    start, weights = rows.layout.start, rows.layout.weights
    span = rows.entries.table[rows.entries.slot[column], start[node] : start[node + 1]]
    weight = float(rows.nodes.stats[node, WEIGHT])
    if not differ(span[0], span[-1]):
        return Charge(rules.min_weight + ROUNDING, 0, 0.0)
    least = least_side(rules, span, weights, weight)
    n_cuts = _count_cuts(span, weights, least)[2]
    return Charge(float(least) + ROUNDING, n_cuts, math.log2(max(n_cuts, 1)) / weight)


def training_values(
    cells: Cells, columns: tuple[Column, ...], feature: Array, lower: Array, upper: Array
) -> Array:
    """With `cells` bound, a `Recipe.place_cuts`: the table's last value not above the midpoint."""
    with np.errstate(all="ignore"):
        # The midpoint of 0.1 and 0.7 is 0.4, though in floats it falls just short.
        middle = lower / 2 + upper / 2 + np.spacing(np.maximum(abs(lower), abs(upper)))
    middle = np.where(middle < upper, middle, lower)
    cuts = np.empty(len(feature))
    for at in np.unique(feature).tolist():
        values, own = np.sort(cells.column(at)), feature == at
        cuts[own] = values[values.searchsorted(middle[own], "right") - 1]
    if (endless := np.isinf(cuts)).any():
        cuts[endless] = shortest_cuts(columns, feature[endless], lower[endless], upper[endless])
    return cuts + 0.0
