"""C4.5's parts of a recipe: its scan of categories and its choice of column."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whytree.grow.choosing import gain_ratios
from whytree.grow.table_scans import blank_scored
from whytree.kernels.admissible import ROUNDING
from whytree.kernels.known_groups import scan_known_groups
from whytree.kernels.records import WEIGHT, Candidates, Nodes, Rules, Scored, Tables
from whytree.tree import Array

AVERAGE_SLACK = 1e-3
"""A gain this far below the average still reaches it."""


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
