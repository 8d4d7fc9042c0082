"""How well one class's probabilities rank the rows: the sums behind AUC, KS and lift."""

from typing import NamedTuple

import numpy as np

from whytree.tree import Array

TOP_SHARE = 0.1
"""Of the rows: those that `lift` is about."""


class Ranking(NamedTuple):
    """Each distinct probability that one model gave one class, ascending, and sums of its rows."""

    probability: Array
    hits: Array
    """The weight of the rows that are of the class."""
    others: Array
    hit_variances: Array
    other_variances: Array

    @classmethod
    def of(cls, probability: Array, *sums: Array) -> "Ranking":
        distinct, group = np.unique(probability, return_inverse=True)
        return cls(distinct, *(np.bincount(group, one) for one in sums))

    def concordance(self) -> Array:
        """Pairs of a hit and another row; those in the right order; and DeLong's variance of that.

        A tie counts half.
        """
        n_hits, n_others = self.hits.sum(), self.others.sum()
        if not n_hits * n_others:
            return np.zeros(3)
        below = np.cumsum(self.others) - self.others / 2
        above = n_hits - np.cumsum(self.hits) + self.hits / 2
        right = self.hits @ below
        variance = _variance(below - right / n_hits, n_hits, self.hit_variances)
        variance += _variance(above - right / n_others, n_others, self.other_variances)
        return np.array([n_hits * n_others, right, variance])

    def separation(self) -> float:
        """The Kolmogorov-Smirnov distance of hits from other rows, times the pairs of the two."""
        hits, others = np.cumsum(self.hits), np.cumsum(self.others)
        return float(abs(hits * others[-1] - others * hits[-1]).max())

    def top_hits(self) -> float:
        """Those among the best `TOP_SHARE` of the rows. A segment on the edge counts in part."""
        hits, rows = (
            np.cumsum(np.r_[0, one[::-1]]) for one in (self.hits, self.hits + self.others)
        )
        return float(np.interp(TOP_SHARE * rows[-1], rows, hits))


def _variance(distances: Array, weight: float, variances: Array) -> float:
    """Of a weighted sum, from its terms' distances to their mean. NaN for a single term."""
    freedom = 1 - variances.sum() / weight**2
    return float(variances @ distances**2 / freedom) if freedom > 1e-9 else np.nan
