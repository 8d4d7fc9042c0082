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
