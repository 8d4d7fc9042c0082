"""A bounded summary of a column's values, which partitions can merge. Exact for few values."""

from typing import NamedTuple

import numpy as np

from whytree.grow.binning import even_bins
from whytree.tree import Array

_SAMPLE_PER_VALUE = 16


class Sketch(NamedTuple):
    values: Array
    """Ascending. Each stands for the values above the one before it."""
    counts: Array


def sketch_of(values: Array, size: int) -> Sketch:
    """With few distinct values, all of them. Otherwise quantiles, of a sample if quicker."""
    if len(values) > 2 * _SAMPLE_PER_VALUE * size:
        drawn = np.random.default_rng(0).integers(len(values), size=_SAMPLE_PER_VALUE * size)
        sample = np.sort(values[drawn])
        if np.count_nonzero(sample[:-1] < sample[1:]) > size:
            quantiles = _counted(sample[_SAMPLE_PER_VALUE // 2 :: _SAMPLE_PER_VALUE])
            return quantiles._replace(counts=quantiles.counts * len(values) / size)
    return thinned(_counted(values), size)


def _counted(values: Array) -> Sketch:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return Sketch(distinct.astype(float), counts.astype(float))


def merged(one: Sketch, other: Sketch, size: int) -> Sketch:
    values, at = np.unique(np.append(one.values, other.values), return_inverse=True)
    return thinned(Sketch(values, np.bincount(at, np.append(one.counts, other.counts))), size)


def thinned(sketch: Sketch, size: int) -> Sketch:
    """At most `size` values, with about equal counts."""
    if len(sketch.values) <= size:
        return sketch
    bins = even_bins(sketch.values, sketch.counts, size)
    return Sketch(
        bins.highest, np.add.reduceat(sketch.counts, sketch.values.searchsorted(bins.lowest))
    )
