"""How many times more a node's figure varies than the textbook's interval supposes.

That supposes independent rows, and for counts that events come one at a time. The *dispersion* is
the cluster-robust variance over the textbook's: a survey's design effect, or the quasi-Poisson φ.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whytree.data.training import Training
from whytree.grow.refit import Summable, located_in
from whytree.predict import Located
from whytree.tree import Array, Counts, Model, Tree
from whytree.tree.target import Medians

_POOLED_SAY = 10
"""In groups or events: how much the whole tree's estimate counts beside a node's own."""
_T_OVER_Z = (2.0, 1.3, 1.44, 1.21, 1.0)
"""Student's 97.5% quantile over the normal one, in powers of 1 ÷ its degrees of freedom."""
_MOST_CELLS = 1_000_000
"""Kept when partitions are added. Past this many, a sample of the groups stands for all."""
_ROWS, _WEIGHT, _TOTAL, _SQUARES, _WW, _WT, _TT, _FRACTIONS = range(8)
"""Sums over rows of 1, w, wy and wy²; of w², w·wy and (wy)²; and of the wy that are not whole."""


def is_grouped(model: Model) -> bool:
    """Whether its training rows came in groups, or as copies."""
    return bool(model.params.get("group") or model.params.get("copies"))


def with_dispersion(model: Model, source: Summable, supposed: Array | None = None) -> Model:
    """With that of these rows, which gave its figures, where the textbook's may not hold.

    It is at least `supposed`, if the rows do not say what their groups are.
    """
    if not (is_grouped(model) or isinstance(model.target, Counts)):
        return model
    tree, ends = model.tree, source.summed(partial(_of_training, model))
    if ends.group is None:
        dispersion = ends.dispersion(model, tree.subtree_sums(ends.moments(tree.node_count)))
        dispersion = dispersion if supposed is None else np.maximum(dispersion, supposed)
    else:
        dispersion = ends.dispersion(model, ends.subtree_moments(tree))
    return replace(model, tree=replace(tree, dispersion=dispersion))


def _of_training(model: Model, rows: Training) -> "GroupSums":
    return GroupSums.of(model, located_in(model.tree, rows), rows)


@dataclass(frozen=True, eq=False)
class GroupSums:
    """A *cell* is the rows of one group that end at one node. Partitions add up with `+`."""

    node: Array
    group: Any
    """By cell, a hash. None where each row stands alone, and then a cell is a whole node."""
    sums: Array
    """A column for each cell."""
    limit: int = 2**64 - 1
    """Groups with a greater hash have been left out."""

    @classmethod
    def of(cls, model: Model, located: Located, rows: Any) -> "GroupSums":
        """`rows` have a `Training`'s target, weights, counts and groups."""
        size, whole = model.tree.node_count, (slice(None), located.node, np.ones(len(located.node)))
        row, node, share = located.parts() if model.tree.spreads else whole
        y = _amounts(model, rows.target[row], node)
        return cls._of_parts(rows, row, node.astype(np.intp), share, y, size)

    @classmethod
    def of_target(cls, model: Model, rows: Any) -> "GroupSums":
        """Of the whole table as one node, for its `design_effect`."""
        y = rows.target - (0 if model.is_classifier else model.observed[0, 0])
        return cls._of_parts(rows, slice(None), np.zeros(len(y), np.intp), np.ones(len(y)), y, 1)

    @classmethod
    def _of_parts(
        cls, rows: Any, row: Any, node: Array, share: Array, y: Array, size: int
    ) -> "GroupSums":
        weight = share if rows.weights is None else share * rows.weights[row]
        counts = weight > 0 if rows.counts is None else rows.counts[row]
        each, total = weight / np.maximum(counts, 1), weight * y
        events = each * y
        terms = [counts, weight, total, total * y, each * weight, each * total, events * total]
        terms.append(abs(events - events.round()) > 1e-6)
        if rows.groups is None:
            sums = np.array([np.bincount(node, one, size) for one in terms], float)
            return cls(np.arange(size), None, sums)
        return _merged(node, rows.groups[row], terms)

    def __add__(self, other: "GroupSums") -> "GroupSums":
        if self.group is None or other.group is None:
            size = len((self if self.group is None else other).node)
            return GroupSums(np.arange(size), None, self._by_node(size) + other._by_node(size))
        node, group = np.append(self.node, other.node), np.append(self.group, other.group)
        limit = min(self.limit, other.limit)
        if len(group) > _MOST_CELLS:
            limit = min(limit, int(np.partition(group, _MOST_CELLS)[_MOST_CELLS]))
        kept, sums = group <= limit, np.hstack([self.sums, other.sums])
        return replace(_merged(node[kept], group[kept], sums[:, kept]), limit=limit)

    def _by_node(self, size: int) -> Array:
        return np.array([np.bincount(self.node, one, size) for one in self.sums], float)

    def moments(self, size: int) -> Array:
        """A row per node: its rows' sums; then its groups' number, and their three products."""
        if self.group is None:
            return self.sums[[*range(len(self.sums)), _ROWS, _WW, _WT, _TT]].T
        sums = self._by_node(size)
        weight, total = self.sums[_WEIGHT], self.sums[_TOTAL]
        terms = weight > 0, weight * weight, weight * total, total * total
        return np.vstack([sums, *(np.bincount(self.node, one, size) for one in terms)]).T

    def subtree_moments(self, tree: Tree) -> Array:
        """The same of all the rows that pass through each node."""
        group, by_level = np.unique(self.group, return_inverse=True)[1], []
        cells = GroupSums(self.node[:0], group[:0], self.sums[:, :0])
        for level in reversed(tree.levels):
            own = slice(*self.node.searchsorted([level.start, level.stop]))
            node = np.append(self.node[own], tree.parent[cells.node])
            sums = np.hstack([self.sums[:, own], cells.sums])
            cells = _merged(node, np.append(group[own], cells.group), sums, len(group))
            by_level.append(
                replace(cells, node=cells.node - level.start).moments(level.stop - level.start)
            )
        return np.vstack(by_level[::-1])

    def dispersion(self, model: Model, moments: Array | None = None) -> Array:
        """By node. One with few groups or events leans on the leaves' pooled estimate."""
        moments = self.moments(model.tree.node_count) if moments is None else moments
        sums, (n_groups, ww, wt, tt) = moments.T[:-4], moments.T[-4:]
        n_rows, weight = sums[_ROWS], sums[_WEIGHT].clip(1e-300)
        mean, freedom = sums[_TOTAL] / weight, (n_groups - 1).clip(0)
        robust = (tt - 2 * mean * wt + mean**2 * ww).clip(0) * n_groups / freedom.clip(1)
        pools, least = model.tree.is_leaf & (freedom > 0), 1.0
        if isinstance(model.target, Counts):
            usual = sums[_TOTAL].clip(0)
            pooled = _ratio(robust[pools].sum(), usual[pools].sum())
            # Amounts that are not whole have a unit, so Poisson's variance is no floor for them.
            least = min(1.0, pooled or 1.0) if sums[_FRACTIONS].any() else 1.0
            evidence = np.minimum(freedom, usual / max(pooled, least))
        else:
            variance = (sums[_SQUARES] / weight - mean**2).clip(0)
            usual = variance * sums[_WW] * n_rows / (n_rows - 1).clip(1)
            # Kish's 1 + ρ(m − 1), for groups of m rows with a correlation of ρ within them.
            others = (ww / sums[_WW].clip(1e-300) - 1).clip(0)
            within = _ratio((robust - usual)[pools].sum(), (usual * others)[pools].sum())
            pooled = 1 + others * min(1.0, max(0.0, within))
            events = n_rows * variance / pooled if model.is_classifier else np.inf
            evidence = np.minimum(freedom, events) * (usual > 0)
        own = np.divide(robust, usual, out=np.zeros(len(usual)), where=evidence > 0)
        blend = (evidence * own + _POOLED_SAY * pooled) / (evidence + _POOLED_SAY)
        excess = (np.maximum(own, blend) - least).clip(0)
        # As Korn and Graubard do, for a variance that few groups estimate.
        n_telling = np.minimum(freedom + _POOLED_SAY / 2, max(1, freedom[pools].sum()))
        return least + excess * np.polyval(_T_OVER_Z, 1 / n_telling) ** 2

    def design_effect(self) -> float:
        """How many times more one node's mean varies than if its rows were independent."""
        whole = self.sums.sum(axis=1)
        n_groups, mean = np.count_nonzero(self.sums[_WEIGHT]), _ratio(whole[_TOTAL], whole[_WEIGHT])
        apart = whole[_TT] - 2 * mean * whole[_WT] + mean**2 * whole[_WW]
        if n_groups < 2 or apart <= 1e-12 * whole[_TT]:
            return _ratio(whole[_ROWS], float(n_groups))
        errors = self.sums[_TOTAL] - mean * self.sums[_WEIGHT]
        return max(1.0, errors @ errors / apart * n_groups / (n_groups - 1))

    def residuals(self, size: int) -> Any:
        """A sparse row per node, by group. The product of two is their figures' correlation."""
        from scipy.sparse import csr_array

        sums = self._by_node(size)
        mean = sums[_TOTAL] / sums[_WEIGHT].clip(1e-300)
        errors = self.sums[_TOTAL] - mean[self.node] * self.sums[_WEIGHT]
        errors /= np.sqrt(np.bincount(self.node, errors**2, size)).clip(1e-300)[self.node]
        groups, group = np.unique(self.group, return_inverse=True)
        return csr_array((errors, (self.node, group)), (size, len(groups)))

    def dispersion_of_shares(self) -> float:
        """Rao and Scott's mean design effect of the nodes' shares of the weight."""
        weight, by_node = self.sums[_WEIGHT], np.bincount(self.node, self.sums[_WEIGHT])
        by_group = np.bincount(np.unique(self.group, return_inverse=True)[1], weight)
        robust = weight**2 @ (weight.sum() / by_node[self.node].clip(1e-300)) - by_group @ by_group
        return max(1.0, _ratio(robust, self.sums[_WW].sum() * (np.count_nonzero(by_node) - 1)))


def _amounts(model: Model, target: Array, node: Array) -> Array:
    """The outcomes whose mean varies as a node's figure does."""
    if model.is_classifier:
        return target == model.class_of_interest
    if isinstance(model.target, Medians):
        return target > model.observed[node, 0]
    # Sums about 0 would lose the digits of a target that varies little beside its size.
    return target if isinstance(model.target, Counts) else target - model.observed[0, 0]


def _merged(node: Array, group: Array, terms: Any, n_groups: int | None = None) -> GroupSums:
    """In order of node. Given `n_groups`, the groups are numbers below that, and not hashes."""
    if n_groups is None:
        hashes, group = np.unique(group, return_inverse=True)
        merged = _merged(node, group, terms, len(hashes))
        return replace(merged, group=hashes[merged.group])
    cells, cell = np.unique(node * n_groups + group, return_inverse=True)
    node, group = np.divmod(cells, n_groups)
    return GroupSums(node, group, np.array([np.bincount(cell, one) for one in terms], float))


def _ratio(numerator: float, denominator: float) -> float:
    """1 where nothing tells."""
    return float(numerator / denominator) if denominator > 0 else 1.0
