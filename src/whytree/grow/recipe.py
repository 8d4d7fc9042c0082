"""What an algorithm tells the growth loop: how to scan, how to choose, and when to stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, Self, TypeAlias

import numpy as np

from whytree.grow.thresholds import shortest_cuts
from whytree.kernels.records import Candidates, Nodes, Rules, Scored, Splits, Tables
from whytree.tree import Array, Column

TableScan: TypeAlias = Callable[[Rules, Nodes, Tables], Scored]
Choose: TypeAlias = Callable[[Rules, Nodes, Candidates], Array]
"""Given the scanned nodes and their candidates: each one's column, or -1 to leave it a leaf."""
Values: TypeAlias = Callable[[Array, Array], Array]
"""Given columns and keys, the values that the keys stand for."""
Progress: TypeAlias = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Scan:
    """How to find one column's best split."""

    rules: Rules
    tabled: Array
    """By column: scanned as a count table. The others are swept for a threshold."""
    tables: TableScan
    ignored: tuple[int, ...] = ()
    """Columns that are never split on."""


@dataclass(frozen=True)
class Limits:
    max_depth: int | None = None
    min_split_rows: int = 2
    min_split_weight: float = 0.0
    min_gain: float = 0.0
    """The fall in weight times impurity that a split must bring."""
    max_leaves: int | None = None
    max_features: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Recipe:
    scan: Scan
    choose: Choose
    limits: Limits = field(default_factory=Limits)
    two_way: bool = True
    """No split has more than two branches."""
    stops_at_unknown: bool = False
    """A value that a split never saw stops there. Otherwise it takes the heaviest branch."""
    place_cuts: Callable[[tuple[Column, ...], Array, Array, Array], Array] = shortest_cuts
    """From the columns and each cut's column, lower and upper neighbour, the stored cuts."""
    tests: Callable[[Splits, Nodes], Array] | None = None
    """From a whole tree's splits and nodes, its `Tree.test`."""
    handicap: Choose | None = None
    """For `steps`: what `choose` takes off each candidate's score, by column and node."""


class Rows(Protocol):
    """The rows of one level, wherever they live."""

    @property
    def nodes(self) -> Nodes: ...

    def scan(self, scan: Scan, scanned: Array, skipped: Array | None = None) -> Candidates:
        """Score every column at these nodes, but for the (column, node) pairs in `skipped`."""

    def splits(self, scan: Scan, node: Array, column: Array, low_rows: Array) -> Splits:
        """Spell out some of the candidates that `scan` found."""

    def divide(self, splits: Splits) -> Self:
        """The next level: these splits' children, in order."""

    @property
    def values(self) -> Values: ...


def blank_candidates(n_columns: int, n_nodes: int) -> Candidates:
    shape = (n_columns, n_nodes)
    return Candidates(np.full(shape, -np.inf), np.zeros(shape), np.zeros(shape, np.int32))


def some_nodes(nodes: Nodes, which: Array) -> Nodes:
    return Nodes(nodes.stats.take(which, axis=0), nodes.mean[which], nodes.loss[which])
