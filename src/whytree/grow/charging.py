"""C4.5's thresholds: what a gain pays for one, and the training value that stands for it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from whytree.data.cells import Cells
from whytree.data.training import Training
from whytree.grow.recipe import blank_candidates
from whytree.grow.thresholds import shortest_cuts
from whytree.kernels.admissible import FineColumns, charge_thresholds, distinct
from whytree.kernels.records import WEIGHT, Candidates, Entries, Layout, Nodes, Rules
from whytree.tree import Array, Column

_Level: TypeAlias = tuple[Entries, Layout, Nodes]


class Bill(NamedTuple):
    least_side: float
    """The weight of rows with a value that each side of a threshold needs."""
    n_cuts: int
    """The thresholds that leave it."""
    bits: float
    """log2(n_cuts) over the node's weight. Add it to `GainTest.gain` for the uncharged gain."""


@dataclass(frozen=True, eq=False)
class ThresholdCharge:
    """Charges the thresholds that sweeps find in one table."""

    training: Training

    @cached_property
    def fine(self) -> FineColumns:
        cells, columns = self.training.cells, self.training.schema.columns
        is_fine = np.array(
            [one.kind == "number" and _is_fine(cells.column(at)) for at, one in enumerate(columns)]
        )
        values = np.empty((np.count_nonzero(is_fine), cells.n_rows))
        for copy, at in zip(values, np.flatnonzero(is_fine).tolist(), strict=True):
            copy[:] = cells.column(at)
        return FineColumns(values, np.where(is_fine, is_fine.cumsum() - 1, -1))

    def apply(
        self, columns: Array, scanned: Array, rules: Rules, level: _Level, found: Candidates
    ) -> None:
        charge_thresholds(columns, scanned, rules, level, self.fine, found, np.empty(2))

    def bill(self, column: int, node: int, rules: Rules, level: _Level, low_rows: int) -> Bill:
        found, last = blank_candidates(column + 1, 1), np.zeros(2)
        found.low_rows[column] = low_rows
        columns, scanned = np.array([column]), np.array([node])
        charge_thresholds(columns, scanned, rules, level, self.fine, found, last)
        bits = math.log2(max(last[1], 1)) / float(level[2].stats[node, WEIGHT])
        return Bill(float(last[0]), int(last[1]), bits)


def _is_fine(values: Array) -> bool:
    values = np.sort(values).astype(float)
    lower, upper = values[:-1], values[1:]
    return bool(np.any((lower < upper) & ~distinct(lower, upper)))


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
