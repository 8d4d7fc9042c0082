"""The rows that an algorithm learns from: at hand in a `Training`, or `Distant` on a cluster."""

from collections.abc import Callable
from typing import Protocol, Self, TypeAlias

from whytree.data.training import Training
from whytree.grow.memory import MemoryRows
from whytree.grow.recipe import Rows
from whytree.kernels.threads import Threads
from whytree.tree import Array, Schema


class Distant(Protocol):
    """Rows that can only be summed, so they allow neither lookahead nor fractional rows.

    A member that `Training` also has means the same here.
    """

    @property
    def schema(self) -> Schema: ...

    @property
    def n_rows(self) -> int: ...

    @property
    def n_cells(self) -> int: ...

    @property
    def n_classes(self) -> int: ...

    @property
    def total_weight(self) -> float: ...

    @property
    def class_weights(self) -> Array: ...

    def reweighted_by_class(self, factors: Array) -> Self: ...

    def summed(self, measure: Callable[[Training], Array]) -> Array: ...

    def hold_out(self, share: float, seed: int) -> tuple[Self, Self]:
        """The rows to learn from, and about `share` of all rows, drawn at random, to judge on."""

    def root(self, criterion: int) -> Rows: ...


Source: TypeAlias = Training | Distant


def root_rows(source: Source, criterion: int, threads: Threads) -> Rows:
    """All the rows as one node. Impurities will be measured by `criterion`."""
    if isinstance(source, Training):
        return MemoryRows.root(source, criterion, threads)
    return source.root(criterion)
