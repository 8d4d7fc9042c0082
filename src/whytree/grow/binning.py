"""Replace numbers and dates by the numbers of their bins, and map cuts back to real values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.data.cells import Cells
from whytree.data.training import Training
from whytree.grow.thresholds import shortest_cuts
from whytree.tree import TIE, Array, Column


class Bins(NamedTuple):
    """One column's bins, ascending: the lowest and the highest training value in each."""

    lowest: Array
    highest: Array

    def numbers(self, values: Array) -> Array:
        """Each value's bin, as float32. Gaps stay gaps."""
        numbers = self.highest[:-1].searchsorted(values).astype(np.float32)
        numbers[np.isnan(values)] = np.nan
        return numbers


def even_bins(values: Array, weights: Array | None, max_bins: int) -> Bins:
    """Bins of about equal weight. Equal values share one, and gaps are left out."""
    known = ~np.isnan(values)
    if weights is None:
        distinct, weight = np.unique(values[known], return_counts=True)
    else:
        distinct, which = np.unique(values[known], return_inverse=True)
        weight = np.bincount(which, weights[known])
    if len(distinct) <= max_bins:
        return Bins(distinct.astype(float), distinct.astype(float))
    weight = np.minimum(weight, _bin_weight(weight, max_bins))
    below = weight.cumsum()
    # A value belongs to the bin that holds the middle of its weight.
    first = (below - weight / 2).searchsorted(
        np.arange(max_bins) * below[-1] / max_bins * (1 - TIE)
    )
    first = np.unique(first[first < len(distinct)])
    last = np.append(first[1:], len(distinct)) - 1
    return Bins(distinct[first].astype(float), distinct[last].astype(float))


def _bin_weight(weight: Array, n_bins: int) -> float:
    """One bin's share, where a very common value takes one bin and no more."""
    weight = np.sort(weight)
    return float((weight.cumsum()[-n_bins:] / np.arange(1, n_bins + 1)).min())


def learn_bins(training: Training, max_bins: int) -> dict[int, Bins]:
    """The bins of every number and date column, by position."""
    return {
        at: even_bins(training.cells.column(at), training.weights, max_bins)
        for at, column in enumerate(training.schema.columns)
        if not column.is_categorical
    }


def binned(training: Training, bins: Mapping[int, Bins]) -> Training:
    """The same rows, with bin numbers in the columns that have bins."""
    cells = training.cells
    columns = {
        at: bins[at].numbers(cells.column(at))
        if at in bins
        else np.ascontiguousarray(cells.column(at))
        for at in range(len(training.schema.columns))
    }
    return replace(training, cells=Cells(columns, cells.n_rows))


def cuts_between_bins(
    bins: Mapping[int, Bins],
    columns: tuple[Column, ...],
    feature: Array,
    lower: Array,
    upper: Array,
) -> Array:
    """With `bins` bound, the `Recipe.place_cuts` of a tree that is grown on bin numbers."""
    below, above = np.empty((2, len(feature)))
    for at in np.unique(feature).tolist():
        own = feature == at
        below[own] = bins[at].highest[lower[own].astype(np.intp)]
        above[own] = bins[at].lowest[upper[own].astype(np.intp)]
    return shortest_cuts(columns, feature, below, above)
