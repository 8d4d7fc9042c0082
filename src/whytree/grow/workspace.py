"""One thread's scratch, sized from what the kernels ask for."""

import numpy as np

from whytree.kernels.split_exact import floats_for_blocks
from whytree.kernels.types import Workspace
from whytree.tree import Array

_NO_FLOATS = np.empty(0)


def workspace_for(
    width: int,
    n_groups: int,
    n_rows: int = 0,
    *,
    n_columns: int = 0,
    n_entries: int = 0,
    histograms: tuple[int, int] = (0, 0),
    x_log_x: Array = _NO_FLOATS,
) -> Workspace:
    """For statistics of this width, histograms of these groups and exact scans of these rows."""
    totals, missing, known, low, high = np.empty((5, width))
    # A histogram is built with two groups to spare, and a split has a bound before and after.
    return Workspace(
        *(totals, missing, known, low, high),
        groups=np.empty((n_groups + 2, width)),
        sort_key=np.empty(n_groups + 4),
        order=np.empty(n_groups + 4, np.int64),
        residual=np.empty(n_rows),
        label=np.empty(n_rows, np.uint16),
        blocks=np.empty(floats_for_blocks(n_rows, width)),
        x_log_x=x_log_x,
        histograms=np.empty(histograms),
        per_column=np.empty((2, n_columns), np.int64),
        undrawn=np.empty(n_columns, bool),
        # It also serves as a table by code.
        entries=np.empty(max(n_entries, 256), np.int64),
    )
