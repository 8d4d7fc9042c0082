"""What an algorithm tells the engine: how to split, when to stop, and how to write the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from whytree.grow.thresholds import shortest_cuts
from whytree.kernels.types import Nodes, SplitParams, Splits, StopParams
from whytree.tree import Array, Column

Progress: TypeAlias = Callable[[float], None]
Bounds: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
"""Given columns and ranks: the lowest and the highest value that each stands for."""


class Limits(NamedTuple):
    max_depth: int | None = None
    min_split_rows: int = 2
    min_split_weight: float = 0.0
    min_gain: float = 0.0
    """The fall in weight times impurity that a split must bring."""
    max_leaves: int | None = None
    max_features: int | None = None
    seed: int = 0

    @property
    def deepest(self) -> int:
        """The depth that no node passes."""
        by_leaves = None if self.max_leaves is None else self.max_leaves - 1
        return min(int(one) for one in (self.max_depth, by_leaves, 1 << 62) if one is not None)


@dataclass(frozen=True, eq=False)
class Recipe:
    rule: Any
    """A split rule: see `kernels.split_gain`."""
    params: SplitParams
    limits: Limits = Limits()  # noqa: RUF009
    two_way: bool = True
    """No split has more than two branches."""
    stops_at_unknown: bool = False
    """A value that a split never saw stops there. Otherwise it takes the heaviest branch."""
    ties_go_high: bool = False
    """Of a threshold's equal sides, an unknown missing value takes the high one, not the low."""
    place_cuts: Callable[[tuple[Column, ...], Array, Array, Array], Array] = shortest_cuts
    """From the columns and each cut's column, lower and upper neighbour, the stored cuts."""
    tests: Callable[[Splits, Nodes], Array] | None = None
    """From a whole tree's splits and nodes, each node's row of `Tree.test`."""

    def undrawn(self) -> "Recipe":
        """The same, with each column offering its best split where it would draw one."""
        return replace(self, rule=getattr(self.rule, "judge", self.rule))

    @property
    def n_drawn(self) -> int:
        """The columns that each node draws, or 0 if it has them all."""
        wanted = self.limits.max_features or 0
        return wanted if wanted < len(self.rule.grouped) else 0

    @cached_property
    def stop(self) -> StopParams:
        limits, params = self.limits, self.params
        min_rows = max(limits.min_split_rows, 2 * params.min_rows)
        min_weight = max(limits.min_split_weight, 2 * params.min_weight)
        return StopParams(limits.deepest, min_rows, float(min_weight), float(limits.min_gain))


class Rows(Protocol):
    """The rows of one level of a tree, in memory or on a cluster."""

    @property
    def nodes(self) -> Nodes: ...

    @property
    def bounds(self) -> Bounds: ...

    def scan(self, recipe: Recipe, scanned: Array, skipped: Array | None = None) -> Splits:
        """The best split of each column at these nodes, in order of node.

        `skipped` marks the pairs to leave out, by node and column.
        """

    def partition(self, splits: Splits) -> Self:
        """The next level: these splits' children, in order."""
