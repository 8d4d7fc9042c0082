"""A table's values as the engine holds them: floats, as `tree.schema` defines."""

from dataclasses import dataclass

import numpy as np

from whytree.tree import Array


@dataclass(frozen=True, eq=False)
class Cells:
    """Either the caller's own float matrix, uncopied, or a float array per column."""

    values: Array | dict[int, Array]
    """A contiguous float32 or float64 matrix, or contiguous columns by position. For prediction,
    only the columns that the tree uses need be there."""
    n_rows: int

    def column(self, feature: int) -> Array:
        return self.values[feature] if isinstance(self.values, dict) else self.values[:, feature]

    def at(self, features: Array, rows: Array) -> Array:
        """The cell in each of these columns and rows, as float64."""
        if not isinstance(self.values, dict):
            return self.values[rows, features].astype(float)
        found, order = np.empty(len(rows)), np.argsort(features)
        for own in (
            np.split(order, np.flatnonzero(np.diff(features[order])) + 1) if len(rows) else ()
        ):
            found[own] = self.values[int(features[own[0]])][rows[own]]
        return found

    def take(self, rows: Array) -> "Cells":
        """The rows at these positions."""
        if isinstance(self.values, dict):
            return Cells({at: column[rows] for at, column in self.values.items()}, len(rows))
        return Cells(np.take(self.values, rows, axis=0), len(rows))


def read_only(array: Array) -> Array:
    """A view that cannot be written to, so that kernels compile once for users' arrays."""
    view = array.view()
    view.setflags(write=False)
    return view
