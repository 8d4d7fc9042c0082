"""A split made on a node's rows, and the `Group` records of its branches."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whytree.data.training import Training
from whytree.grow.refit import refit, routed
from whytree.predict import Located, route
from whytree.reasoning.steps.records import Group
from whytree.tree import SPREAD, STOP, Array, Model, Split, Tree, TreeBuilder

MOST_GROUPS = 100
"""Of one split. An identifier can have a group for every row."""
FEW_VALUES = 12


def stump_tree(split: Split | None, width: int) -> Tree:
    """Rows that the split would spread over its branches stay at the root."""
    builder = TreeBuilder()
    if split is not None:
        builder.split(0, replace(split, missing=STOP) if split.missing == SPREAD else split)
    return builder.tree(width)


@dataclass(frozen=True, eq=False)
class Stump:
    """A `stump_tree` with the figures of one node's rows."""

    rows: Training
    split: Split | None = None

    @cached_property
    def _shape(self) -> Tree:
        return stump_tree(self.split, self.rows.schema.target.width)

    @cached_property
    def _located(self) -> Located:
        return route(self._shape, self.rows.cells, None)

    @cached_property
    def ends(self) -> Array:
        """The node at which each row ends."""
        return self._located.node.astype(np.intp)

    @cached_property
    def model(self) -> Model:
        rows = routed(self.rows, self._located)
        return Model(refit(self._shape, rows, rows.schema.target), rows.schema)

    @cached_property
    def stats(self) -> Array:
        """The branches' statistics, as `kernels.types` describes them."""
        tree = self.model.tree
        sums = tree.outcome
        if not self.model.is_classifier:
            excess = tree.outcome[:, 0] - tree.outcome[0, 0]
            sums = tree.weight[:, None] * np.column_stack([excess, tree.impurity + excess**2])
        return np.column_stack([tree.n_rows, tree.weight, sums])[1:]

    @property
    def gain(self) -> float:
        """The fall in impurity."""
        return float(self.model.tree.split_gains()[0] / self.model.tree.weight[0])

    def groups_alike(self, other: "Stump") -> bool:
        """Whether the two put the same rows together."""
        n_nodes = self._shape.node_count
        if n_nodes != other._shape.node_count:
            return False
        twin = np.zeros(n_nodes, np.int64)
        twin[self.ends] = other.ends
        return np.array_equal(twin[self.ends], other.ends)

    def group(self, label: str, node: int, *, with_values: bool = False) -> Group:
        """If asked, a group of a small node lists its values of a number target."""
        tree, rows = self.model.tree, self.rows
        sums = label, int(tree.n_rows[node]), float(tree.weight[node]), float(tree.impurity[node])
        if self.model.is_classifier:
            return Group(*sums, counts=tree.outcome[node].tolist())
        values = None
        if with_values and rows.n_rows <= FEW_VALUES and rows.weights is None:
            values = rows.target[self.ends == node].tolist()
        return Group(*sums, mean=float(tree.outcome[node, 0]), values=values)
