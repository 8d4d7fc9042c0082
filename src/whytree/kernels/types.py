"""The records that the growing kernels pass around, and the words for them.

A value's *rank* stands for it while a tree grows: ranks ascend as the column's values do, and a
missing value has `MISSING_RANK`. A node's rows are adjacent in a `Layout`, and a row's *position*
is its place among them. A *presorted index* lists a node's rows in the order of one column, each as
an *entry*, `rank << 32 | position`.

*Statistics* are sums over some rows: their number, their weight, and from `SUMS` on either the
weight of each class, or the weighted sum and squares of the target less its node's mean. A
*histogram* has a *group* of statistics for each rank that occurs in a node, in ascending order.
"""

from typing import NamedTuple

import numpy as np

from whytree.tree.structure import Array

ROWS, WEIGHT, SUMS = 0, 1, 2
POSITION = 0xFFFF_FFFF
MISSING_RANK = 0x7FFF_FFFF

MISSING_JOINS, MISSING_APART, MISSING_SPREADS = range(3)
"""At a threshold, missing values join the better side, get a branch, or go down every branch."""

CODED, PRESORTED, SPARSE = range(3)
"""How a column is held: as a byte for each row, as a presorted index, or as its non-zero cells."""


class SplitParams(NamedTuple):
    """What makes a split good, and what makes it allowed."""

    criterion: int
    missing: int = MISSING_JOINS
    min_rows: int = 1
    min_weight: float = 0.0
    best_only: bool = True
    """Only the highest gain of a node matters, so a column that cannot reach it may give up."""
    needs_squares: bool = False
    """Each group of a number target must have its sum of squares."""
    direction: float = 0.0
    """Of the column in hand: 1 or -1 if the residual above a threshold must have that sign."""


class StopParams(NamedTuple):
    """Which nodes are *open*: worth a scan."""

    max_depth: int
    min_rows: int
    min_weight: float
    min_gain: float
    """The fall in loss that a split must bring."""


class Ranks(NamedTuple):
    """A table's columns, as all its subsets of rows share them."""

    storage: Array
    """By column: `CODED`, `PRESORTED` or `SPARSE`."""
    n_ranks: Array
    """By column, missing values aside. Some ranks may not occur."""
    first_rank: Array
    """One longer than the columns: the ranks of all the columns before each."""
    codes: Array
    """uint8, by row and column. In a coded column, one more than the rank; 0 if missing."""
    slot: Array
    """By presorted column: its row of `Layout.presorted`."""
    zero_rank: Array
    """By sparse column: the rank of the cells that are not stored."""
    column_of: Array
    """By `first_rank + rank`, in a sparse table: the column."""


class Layout(NamedTuple):
    """Rows, node after node. A split partitions its node's part of each array in place."""

    row: Array
    """The row of `Ranks.codes`."""
    target: Array
    weights: Array
    """Empty when every row weighs 1."""
    counts: Array
    """Empty when every row stands for one."""
    presorted: Array
    stored: Array
    """Of a sparse table: one presorted index of all its columns, by `first_rank + rank`."""
    branch: Array
    moves: Array
    """While a node is partitioned: each row's branch, and its new position in the node."""


class Nodes(NamedTuple):
    stats: Array
    mean: Array
    """Of a number target; 0 for classes."""
    loss: Array
    """Weight times impurity. Exactly 0 where the target has one value."""


TASK = np.dtype(
    [
        ("node", "i8"),
        ("depth", "i8"),
        # Its part of the layout, and of `Layout.stored`.
        ("start", "i8"),
        ("end", "i8"),
        ("stored_start", "i8"),
        ("stored_end", "i8"),
        # How many of the grower's active columns may still vary here.
        ("n_active", "i8"),
        # Where the histograms of its coded columns go, and whether they are there already.
        ("histogram", "i8"),
        ("is_filled", "i8"),
        # Rows that it shares with its siblings, and its share of their weight.
        ("spread_start", "i8"),
        ("spread_end", "i8"),
        ("share", "f8"),
        # From here on the layout is free for it to gather those rows and its own in.
        ("free", "i8"),
        # See `column_draws`.
        ("key", "u8"),
        # The least gain of the splits above it. Under a limit on leaves, none below comes sooner.
        ("priority", "f8"),
    ]
)
"""A node that waits to be split."""

SPLIT = np.dtype(
    [
        ("node", "i8"),
        ("column", "i8"),
        ("n_children", "i8"),
        # The node of its first child, once it has been made.
        ("child", "i8"),
        # Its part of `Splits.rank` and `Splits.branch`.
        ("start", "i8"),
        ("end", "i8"),
        # The gain times the node's weight, unless a split rule says otherwise.
        ("score", "f8"),
        # The entropy of the branch weights, in bits. Not known under `SplitParams.best_only`.
        ("information", "f8"),
    ]
)


class Splits(NamedTuple):
    """Splits, or candidates for them. Each lists some ascending ranks, with a branch for each.

    Any other rank goes with the nearest listed one below it, or else with the first. So a threshold
    lists just its two neighbours. `MISSING_RANK` is listed wherever it occurs.
    """

    records: Array
    """Of the type `SPLIT`."""
    rank: Array
    branch: Array
    """Numbered from 0 with none left out; or `SPREAD`."""


class Scored(NamedTuple):
    """A column's best split. `SPLIT` describes the first three; the score is -inf for none."""

    score: float
    information: float
    n_children: int
    n_listed: int


class Histograms(NamedTuple):
    """One for each of some (node, column) pairs."""

    node: Array
    column: Array
    start: Array
    """One longer than the pairs: each one's groups."""
    rank: Array
    stats: Array


class Workspace(NamedTuple):
    """One thread's scratch, since kernels cannot allocate. `grow.workspace` sizes it."""

    totals: Array
    missing: Array
    known: Array
    low: Array
    high: Array
    """Statistics: a node's in reduced form, its rows' without and with a value, and two sides'."""
    groups: Array
    """The statistics of one histogram."""
    sort_key: Array
    order: Array
    """A float and an integer for each group, and two more."""
    residual: Array
    label: Array
    """By position: the target in reduced form. See `node_statistics.parent_of`."""
    blocks: Array
    """The statistics below each block of an exact scan."""
    x_log_x: Array
    """`x * log2(x)` for whole x, where every weight is 1 and that is needed; else empty."""
    histograms: Array
    """The coded columns' raw histograms, a row for each node that holds some."""
    per_column: Array
    """Two integers for each column."""
    undrawn: Array
    """A flag for each column."""
    entries: Array
    """An integer for each position, or each stored cell."""
