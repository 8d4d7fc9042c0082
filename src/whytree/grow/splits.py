"""Put `Splits` together and take them apart."""

from collections.abc import Sequence

import numpy as np

from whytree.kernels.records import Splits
from whytree.tree import Array


def blank_splits(node: Array, column: Array, runs_each: int) -> Splits:
    n_children, first_run, n_runs = np.empty((3, len(node)), np.int64)
    runs = np.empty((runs_each * len(node), 4), np.int64)
    return Splits(node, column, n_children, first_run, n_runs, runs)


def joined(parts: Sequence[Splits]) -> Splits:
    if len(parts) == 1:
        return parts[0]
    shifted, n_runs = [], 0
    for part in parts:
        shifted.append(part._replace(first_run=part.first_run + n_runs))
        n_runs += len(part.runs)
    return Splits(*map(np.concatenate, zip(*shifted, strict=True)))


def some_splits(splits: Splits, which: Array) -> Splits:
    return Splits(*(by_split[which] for by_split in splits[:-1]), splits.runs)  # type: ignore[call-arg]


def ranges(first: Array, sizes: Array) -> Array:
    """`range(first, first + size)` for each pair, end to end."""
    ends = np.cumsum(sizes)
    return np.repeat(first - (ends - sizes), sizes) + np.arange(ends[-1] if len(ends) else 0)
