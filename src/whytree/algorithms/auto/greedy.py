"""What the editor offers and grows where Auto does not search, within Auto's rules."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from whytree.algorithms.base import Run
from whytree.algorithms.cart import Cart
from whytree.algorithms.dictated import Dictated, leaves_of
from whytree.data.cells import Cells
from whytree.data.training import Training
from whytree.grow.recipe import Recipe
from whytree.grow.source import Source
from whytree.grow.thresholds import whole_cuts
from whytree.tree import Array, Split, Tree, TreeBuilder


@dataclass(frozen=True, kw_only=True)
class Greedy(Cart):
    fewest: int = 1
    """The rows that a category needs at a node, to be named there."""

    def recipe(self, training: Source) -> Recipe:
        return replace(super().recipe(training), place_cuts=whole_cuts)

    def grow_below(self, dictated: Dictated, training: Source, run: Run) -> Tree:
        assert isinstance(training, Training)
        pooled, hosts = without_rare_categories(training, self.fewest)
        tree = super().grow_below(dictated, pooled, run)
        if not (hosts or len(tree.codes)):
            return tree
        return self.refitted(self._naming_none_rare(tree, training, hosts), training)

    def _naming_none_rare(self, tree: Tree, training: Training, hosts: dict[int, int]) -> Tree:
        """A category that is common in the table may still be rare at a node."""
        builder, waiting = TreeBuilder(), deque([(0, 0, np.arange(training.n_rows))])
        while waiting:
            node, built, row = waiting.popleft()
            if tree.is_leaf[node]:
                continue
            split, is_free = Split.at(tree, node), not tree.is_dictated[node]
            rows = training.only(split.feature).take(row)
            if is_free and rows.schema.columns[0].kind == "category":
                split = _with_common_groups(split, _sizes(rows, 0), self.fewest, hosts)
            stump = TreeBuilder()
            stump.split(0, replace(split, feature=0))
            branch = leaves_of(stump.tree(1), rows).astype(np.intp) - 1
            sizes = np.bincount(branch + 1, rows.counts, split.n_branches + 1)[1:]
            if is_free and (sizes.min() < self.min_samples_leaf or not all(split.groups)):
                waiting.append((tree.children(node)[sizes.argmax()], built, row))
            else:
                pairs = zip(tree.children(node), builder.split(built, split), strict=True)
                waiting += ((*pair, row[branch == at]) for at, pair in enumerate(pairs))
        return builder.tree(training.schema.target.width)


def _with_common_groups(split: Split, sizes: Array, fewest: int, hosts: dict[int, int]) -> Split:
    groups = tuple(tuple(code for code in one if sizes[code] >= fewest) for one in split.groups)
    n_named = sum(sizes[list(group)].sum() for group in groups)
    if n_named == sizes.sum():
        return replace(split, groups=groups)
    return hosting(replace(split, groups=groups, unseen_learned=True), hosts)


def hosting(split: Split, hosts: dict[int, int]) -> Split:
    """A split of `without_rare_categories`, for the rows as they were."""
    for branch, group in enumerate(split.groups):
        if hosts.get(split.feature) in group:
            return replace(split, unseen=branch, unseen_learned=True)
    return split


def without_rare_categories(rows: Training, fewest: int) -> tuple[Training, dict[int, int]]:
    """Those of under `fewest` rows join their column's commonest, whose code is also given."""
    hosts, columns = {}, {}
    for at, column in enumerate(rows.schema.columns if fewest > 1 else ()):
        if column.kind == "category":
            sizes = _sizes(rows, at)
            if len(rare := np.flatnonzero((sizes > 0) & (sizes < fewest))):
                hosts[at], codes = int(sizes.argmax()), rows.cells.column(at)
                columns[at] = np.where(np.isin(codes, rare), hosts[at], codes).astype(codes.dtype)
    if not hosts:
        return rows, hosts
    given = {at: rows.cells.column(at) for at in range(len(rows.schema.columns))}
    return replace(rows, cells=Cells(given | columns, rows.n_rows)), hosts


def _sizes(rows: Training, at: int) -> Array:
    codes = np.fmax(rows.cells.column(at) + 1, 0).astype(np.intp)
    return np.bincount(codes, rows.counts, len(rows.schema.columns[at].categories) + 1)[1:]
