"""Rows as points on a scatter plot."""

import numpy as np

from whytree.tree import Array

MOST_POINTS = 5000
"""More would only hide one another, and swell the file."""


def thinned(rows: Array) -> Array:
    """These rows, or a sample of them that is the same every time."""
    if len(rows) <= MOST_POINTS:
        return rows
    return np.random.default_rng(0).choice(rows, MOST_POINTS, replace=False)


def point_area(count: int) -> float:
    return float(np.clip(12_000 / max(count, 1), 5, 26))
