"""What some rows show in each segment of a tree: how many, their rate or mean, and how surely."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from whytree.grow.refit import ends_of, part_of
from whytree.metrics.scores import Truth, wilson_bounds
from whytree.predict import Located
from whytree.tree import Array, Counts, Model
from whytree.tree.figures import is_weighted

QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
_MOST_VALUES = 1_000_000
"""Kept for the quartiles when partitions are added. Past this many, they are thinned."""


@dataclass(frozen=True, eq=False)
class NodeSums(ABC):
    """Arrays with an entry per node, of the rows that end there. Partitions add up with `+`.

    A row that a missing value spreads counts in part at each end.
    """

    has_total: ClassVar[bool] = True
    """Whether the segments' outcomes add up to the table's, as lift and gain need."""
    method: ClassVar[str] = ""
    """For a reader who has no manual: how its intervals and tests differ from the usual ones."""

    rows: Array
    weight: Array
    squared_weight: Array
    mean: Array
    """The rate of one class, or the target's mean. NaN where it is not known."""
    dispersion: Array
    """How many times groups of rows, or of events, multiply the variance of `mean`."""
    has_outcomes: bool = True
    residuals: Any = None
    """Those of `GroupSums`, if the rows' groups are known."""
    dispersion_of_shares: float = 1.0

    @classmethod
    def of_rows(cls, located: Located, truth: Truth, amounts: Array) -> Self:
        size, weights, counts = located.tree.node_count, truth.weights, truth.counts
        per_row: list[Any] = [counts, amounts]
        if weights is not None:
            each = weights if counts is None else weights / counts.clip(1)
            rows = weights > 0 if counts is None else counts * (weights > 0)
            per_row = [rows, weights * amounts, weights, weights * each]
        sums = np.zeros((len(per_row), size))
        for row, node, share in ends_of(located):
            sums += [np.bincount(node, part_of(one, row, share), size) for one in per_row]
        rows, total, weight, squared = sums[[0, 1, 0, 0]] if weights is None else sums
        return cls(rows, weight, squared, _ratio(total, weight), np.ones(size))

    @classmethod
    def of_model(cls, model: Model) -> Self:
        """Those of its training rows, as far as a model records them."""
        tree = model.tree
        weight = tree.weight * tree.is_leaf
        rows = tree.n_rows * tree.is_leaf if is_weighted(model) else weight
        # Survey weights were scaled to the effective sample size. Of others, nothing is known.
        effective = rows * (weight.sum() / rows.sum() if "weight" in model.params else 1)
        mean = np.where(tree.weight > 0, model.observed[:, model.class_of_interest], np.nan)
        squared, dispersion = np.nan_to_num(_ratio(weight**2, effective)), tree.dispersion
        if dispersion is None and isinstance(model.target, Counts):
            # An imported or old model has none, and its mean deviance stands in for Pearson's.
            dispersion = (2 * tree.impurity * tree.weight / tree.n_rows.clip(1)).clip(1)
        dispersion = np.ones(len(mean)) if dispersion is None else dispersion
        return cls(rows.astype(float), weight, squared, mean, dispersion)

    def __add__(self, other: Self) -> Self:
        weight = self.weight + other.weight
        return replace(
            self,
            rows=self.rows + other.rows,
            weight=weight,
            squared_weight=self.squared_weight + other.squared_weight,
            mean=_ratio(self.total + other.total, weight),
        )

    def finished(self) -> Self:
        """With whatever needs every partition worked out, and no row's value left."""
        return self

    def for_tests(self) -> Self:
        """Without whatever `finished` would spend time on, and `p_values` does not need."""
        return self

    def scaled(self) -> Self:
        """With weights that add up to the effective sample size, as a fit's survey weights do."""
        factor = self.all_effective_rows / self.weight.sum()
        squared = self.squared_weight * factor**2
        return replace(self, weight=self.weight * factor, squared_weight=squared)

    def without_outcomes(self) -> Self:
        return replace(self, mean=np.full(len(self.mean), np.nan), has_outcomes=False)

    def withheld(self, fewest: int) -> Self:
        """Without the outcomes of any node of under `fewest` rows."""
        hidden = (self.rows > 0) & (self.rows < fewest)
        if 0 < self.rows[hidden].sum() < fewest:
            # Else the total, less every other segment, would give them away.
            hidden[np.where(hidden | (self.rows == 0), np.inf, self.rows).argmin()] = True
        return replace(self, mean=np.where(hidden, np.nan, self.mean))

    def without_quartiles_of_few(self, fewest: int) -> Self:
        """Of any node whose quarters have under `fewest` rows, or whose mean is withheld."""
        return self

    def matches(self, other: Self) -> bool:
        """Whether these may be the same rows."""
        pairs = (self.rows, other.rows), (self.total, other.total)
        return all(np.allclose(*pair, 1e-6, 1e-9) for pair in pairs)

    @property
    def share(self) -> Array:
        return self.weight / self.weight.sum()

    @property
    def all_effective_rows(self) -> float:
        return float(self.weight.sum() ** 2 / self.squared_weight.sum())

    @property
    def total(self) -> Array:
        """The weight of the class, or the weighted sum of the target."""
        return np.where(self.weight > 0, self.weight * self.mean, 0.0)

    @property
    def effective_rows(self) -> Array:
        """As many unweighted, independent rows would tell as much. NaN for none."""
        return _ratio(self.weight**2, self.squared_weight) / self.dispersion

    def paired_p_values(self, nodes: Array, others: Array) -> Array:
        """Of pairs of these nodes. What a group adds to both is no part of their difference."""
        if self.residuals is None:
            return self.p_values(nodes, self, others)
        correlation = self.residuals[nodes].multiply(self.residuals[others]).sum(axis=1)
        one, other = (self.dispersion[own] / self.weight[own] for own in (nodes, others))
        kept = 1 - 2 * correlation * np.sqrt(one * other) / (one + other)

        def side(own: Array) -> "NodeSums":
            dispersion = self.dispersion.copy()
            dispersion[own] = np.maximum(dispersion[own] * kept, dispersion[own].clip(max=1))
            return replace(self, dispersion=dispersion)

        return side(nodes).p_values(nodes, side(others), others)

    @abstractmethod
    def figures(self) -> dict[str, Array]:
        """The columns of `segments` that describe the outcomes."""

    @abstractmethod
    def p_values(self, nodes: Array, other: Self, its_nodes: Array) -> Array:
        """Two-sided, that each of `nodes` has the same true mean as its partner in `other`."""


@dataclass(frozen=True, eq=False)
class RateSums(NodeSums):
    def figures(self) -> dict[str, Array]:
        low, high = wilson_bounds(self.mean, self.effective_rows)
        return {"events": self.total, "rate": self.mean, "rate_low": low, "rate_high": high}

    def p_values(self, nodes: Array, other: Self, its_nodes: Array) -> Array:
        """By the G-test with Yates's correction. Pearson's raises false alarms on rare events."""
        sizes = np.array([self.effective_rows[nodes], other.effective_rows[its_nodes]])
        rates = np.array([self.mean[nodes], other.mean[its_nodes]])
        observed = sizes * np.array([rates, 1 - rates])
        expected = observed.sum(axis=1, keepdims=True) * sizes / sizes.sum(axis=0)
        return g_test(observed.reshape(4, len(nodes)), expected.reshape(4, len(nodes)))


def g_test(observed: Array, expected: Array) -> Array:
    """Each column's p-value on one degree of freedom, with Yates's correction."""
    observed = (observed + (expected - observed).clip(-0.5, 0.5)).clip(1e-300)
    half = (observed * (np.log(observed) - np.log(expected.clip(1e-300)))).sum(axis=0)
    # SciPy's chi-square would take a fifth of a short command to import.
    return np.array([*map(math.erfc, np.sqrt(half.clip(0)))])


class Values(NamedTuple):
    """Parallel arrays: where some rows end, their target, and their weight."""

    node: Array
    target: Array
    weight: Array

    def in_order(self) -> "Values":
        order = np.flatnonzero(self.weight)
        order = order[np.argsort(self.target[order])]
        order = order[np.argsort(self.node[order], kind="stable")]
        return Values(*(one[order] for one in self))

    def thinned(self, node_weight: Array) -> "Values":
        """Each node's values in slices of equal weight, each slice held as its middle value."""
        node, target, weight = self.in_order()
        n_slices = max(64, _MOST_VALUES // 4 // int(np.count_nonzero(node_weight)))
        piece = (np.cumsum(weight / node_weight[node]) * n_slices).astype(np.int64)
        first = np.flatnonzero(np.r_[True, (np.diff(piece) != 0) | (np.diff(node) != 0)])
        middle = (first + np.r_[first[1:], len(node)]) // 2
        return Values(node[middle], target[middle], np.add.reduceat(weight, first))

    def quartiles(self, rows: Array, node_weight: Array) -> Array:
        """A row for each. As NumPy's: interpolated, or for weighted rows by the inverted CDF."""
        shares = np.array([*QUARTILES.values()])[:, None]
        if not np.array_equal(rows, node_weight):
            return self.at_shares(np.tile(shares - 1e-9, len(rows)), node_weight)
        rank, fraction = np.divmod(shares * (rows - 1), 1)
        low, high = self.at_shares(np.array([rank + 0.5, rank + 1.5]) / rows.clip(1), node_weight)
        return low + fraction * (high - low)

    def at_shares(self, shares: Array, node_weight: Array) -> Array:
        """The values that these shares of each node's weight reach. The last axis is by node."""
        node, target, weight = self.in_order()
        found, filled = np.full(shares.shape, np.nan), np.flatnonzero(node_weight)
        first, end = (node.searchsorted(filled, side) for side in ("left", "right"))
        # Each node takes up a length of 1, so that a light one loses no precision.
        reached = np.cumsum(weight / node_weight[node])
        wanted = np.r_[0, reached][first] + shares[..., filled]
        found[..., filled] = target[reached.searchsorted(wanted).clip(first, end - 1)]
        return found


@dataclass(frozen=True, eq=False)
class MeanSums(NodeSums):
    variation: Any = None
    """The target's weighted squares about each mean."""
    values: Values | None = None
    quartiles: Array | None = None
    """A model does not record them, since each may be one row's outcome."""

    @classmethod
    def of_rows(cls, located: Located, truth: Truth, amounts: Array) -> Self:
        sums, size = super().of_rows(located, truth, amounts), located.tree.node_count
        weights = np.ones(len(amounts)) if truth.weights is None else truth.weights
        # A small type sorts by radix.
        node = located.node.astype(np.min_scalar_type(size))
        squares = (amounts - np.nan_to_num(sums.mean)[node]) ** 2
        variation = np.bincount(node, weights * squares, size)
        return replace(sums, variation=variation, values=Values(node, amounts, weights))

    @classmethod
    def of_model(cls, model: Model) -> Self:
        sums = super().of_model(model)
        return replace(sums, variation=sums.weight * model.tree.impurity)

    def __add__(self, other: Self) -> Self:
        both = super().__add__(other)
        between = (self.mean - other.mean) ** 2 * _ratio(self.weight * other.weight, both.weight)
        both = replace(both, variation=self.variation + other.variation + np.nan_to_num(between))
        if self.values is None or other.values is None:
            return both
        values = Values(*map(np.concatenate, zip(self.values, other.values, strict=True)))
        is_long = len(values.node) > _MOST_VALUES
        return replace(both, values=values.thinned(both.weight) if is_long else values)

    def finished(self) -> Self:
        if self.values is None:
            return self
        return replace(self, values=None, quartiles=self.values.quartiles(self.rows, self.weight))

    def for_tests(self) -> Self:
        return replace(self, values=None) if self.has_total else self

    def scaled(self) -> Self:
        sums = super().scaled()
        return replace(sums, variation=self.variation * (sums.weight.sum() / self.weight.sum()))

    def without_quartiles_of_few(self, fewest: int) -> Self:
        if self.quartiles is None:
            return self
        # The quartiles, mean and interval of five rows would give all five values.
        is_few = np.isnan(self.mean) | (self.rows < 4 * fewest)
        return replace(self, quartiles=np.where(is_few, np.nan, self.quartiles))

    @property
    def _squares(self) -> Array:
        """`variation`, for Kish's effective number of rows."""
        return _ratio(self.variation * self.weight, self.squared_weight)

    def _bounds(self) -> tuple[Array, Array]:
        from scipy.special import stdtrit

        freedom = _freedom(self.effective_rows * self.dispersion - 1)
        reach = stdtrit(freedom, 0.975) * np.sqrt(self._squares / freedom / self.effective_rows)
        return self.mean - reach, self.mean + reach

    def figures(self) -> dict[str, Array]:
        low, high = self._bounds()
        figures = {"mean": self.mean, "mean_low": low, "mean_high": high}
        if self.quartiles is None:
            return figures
        return figures | dict(zip(QUARTILES, self.quartiles, strict=True))

    def p_values(self, nodes: Array, other: Self, its_nodes: Array) -> Array:
        """By Student's t. Welch's would trust the spread of a handful of new rows."""
        from scipy.special import stdtr

        n_own, n_other = self.effective_rows[nodes], other.effective_rows[its_nodes]
        freedom = _freedom(
            n_own * self.dispersion[nodes] + n_other * other.dispersion[its_nodes] - 2
        )
        variance = (self._squares[nodes] + other._squares[its_nodes]) / freedom
        own, its = self.mean[nodes], other.mean[its_nodes]
        # Two means of one constant may differ by their rounding.
        error = np.sqrt(variance * (1 / n_own + 1 / n_other)) + 1e-12 * abs(own) + 1e-150
        return 2 * stdtr(freedom, -abs(own - its) / error)


def _ratio(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _freedom(degrees: Array) -> Array:
    """NaN for less than one, where a t interval has no useful end."""
    return np.where(degrees > 1 - 1e-9, degrees, np.nan)
