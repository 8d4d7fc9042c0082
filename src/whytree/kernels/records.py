"""The records that the growing kernels pass around, and the words for them.

A *level* is the nodes at one depth. Its rows are laid out node after node, and a row's *position*
is its place in that layout. For each column, a node has a *span* of *entries* in ascending order
of value, gaps last. An entry is `key << 32 | position`. Equal values share a *key*: the number of
one training row that holds the value, which is how a threshold finds its value again.

*Statistics* are a row of sums over some rows: their count, their weight, and from `SUMS` on either
the weight of each class, or the weighted sum and squares of the target less its node's mean.
"""

from typing import NamedTuple

from whytree.tree.structure import Array

ROWS, WEIGHT, SUMS = 0, 1, 2
POSITION = 0xFFFF_FFFF
MISSING_KEY = 0x7FFF_FFFF

GINI, ENTROPY, CHI_SQUARE, ERRORS, SQUARED_ERROR, POISSON = range(6)
"""Criteria. Those from `SQUARED_ERROR` on are for a number target."""

GAPS_JOIN, GAPS_APART, GAPS_SPREAD = range(3)
"""At a threshold, rows with a gap join the better side, get a branch, or go down every branch."""


class Rules(NamedTuple):
    """What makes a split good, and what makes it allowed."""

    criterion: int
    gaps: int = GAPS_JOIN
    min_rows: int = 1
    min_weight: float = 0.0
    best_only: bool = True
    """Only the highest gain of a node matters, so a column that cannot reach it may give up."""
    side_share: float = 0.0
    """Above 0, thresholds follow C4.5: see `admissible`."""


class Nodes(NamedTuple):
    """The nodes of a level."""

    stats: Array
    mean: Array
    """Of a number target; 0 for classes."""
    loss: Array
    """Weight times impurity. Exactly 0 where the target has one value."""


class Layout(NamedTuple):
    """A level's rows, by position."""

    start: Array
    """One longer than the nodes: each node's positions."""
    target: Array
    weights: Array
    """Empty when every row counts once."""


class Targets(NamedTuple):
    """The target in the form that a sweep adds up quickest."""

    residual: Array
    """By position: weight times the target less the node's mean. Where a node has two classes,
    the target is 0 for the first and 1 for the second."""
    label: Array
    """By position, where a node has more classes: its class among those present in the node."""
    totals: Array
    """By node: statistics in those terms, the sum of residuals or the present classes' weights."""
    width: Array
    """By node: the length of those statistics."""
    centre: Array
    """By node: the mean that was subtracted."""


class Entries(NamedTuple):
    """Every column's entries. Column `c` lies in `table[slot[c]]`."""

    table: Array
    slot: Array


class Candidates(NamedTuple):
    """The best split of each column (first axis) at each scanned node (second axis)."""

    score: Array
    """The gain times the node's weight, unless a scan says otherwise. -inf where there is none."""
    information: Array
    """The entropy of the branch weights, in bits. Sweeps skip it under `Rules.best_only`."""
    low_rows: Array
    """For a threshold: the rows with a value at or below it. Negative if gaps join them."""


class Tables(NamedTuple):
    """Count tables, one per (node, column) pair, with a *group* for each value that is present.

    Groups ascend by value, and gaps come last under `MISSING_KEY`.
    """

    node: Array
    column: Array
    start: Array
    """One longer than the pairs: each table's groups."""
    key: Array
    stats: Array


class Scored(NamedTuple):
    """The best split of each table."""

    score: Array
    information: Array
    branch: Array
    """By group: its branch, or `SPREAD`. Branches are numbered from 0 with none left out."""


class Splits(NamedTuple):
    """Chosen splits. Each divides its node's span into *runs*, and gives each run a branch."""

    node: Array
    column: Array
    n_children: Array
    first_run: Array
    n_runs: Array
    runs: Array
    """A row per run, with the four fields below."""


LOW_KEY, HIGH_KEY, SIZE, BRANCH = range(4)
