"""Turn the levels that growth yields into a `Tree`."""

import numpy as np

from whytree.grow.loop import Level, Splitter, grow_levels
from whytree.grow.recipe import Progress, Recipe, Rows, Values
from whytree.grow.splits import blank_splits, joined, ranges
from whytree.kernels.records import (
    BRANCH,
    GAPS_SPREAD,
    HIGH_KEY,
    LOW_KEY,
    MISSING_KEY,
    ROWS,
    SUMS,
    WEIGHT,
    Nodes,
    Splits,
)
from whytree.prune import best_first, keep_splits
from whytree.tree import LEAF, SPREAD, STOP, Array, Column, Schema, Tree
from whytree.tree.structure import heaviest_branches


def grow_tree(
    rows: Rows,
    schema: Schema,
    recipe: Recipe,
    splitter: Splitter | None = None,
    progress: Progress | None = None,
) -> Tree:
    """Grow a tree from the root in `rows`, within the recipe's limits."""
    root, values = rows.nodes, rows.values
    growth = grow_levels(rows, recipe, splitter, progress=progress)
    del rows
    levels = list(growth)
    tree = standing(assemble(root, levels, values, schema, recipe), levels)
    max_leaves = recipe.limits.max_leaves
    return tree if max_leaves is None else best_first(tree, max_leaves)


def standing(tree: Tree, levels: list[Level]) -> Tree:
    """The tree less the splits whose gain fell short."""
    if not levels or levels[0].stands is None:
        return tree
    stands = ~tree.is_leaf
    stands[~tree.is_leaf] = np.concatenate([level.stands for level in levels])
    return keep_splits(tree, stands)


def assemble(
    root: Nodes, levels: list[Level], values: Values, schema: Schema, recipe: Recipe
) -> Tree:
    nodes = Nodes(
        *map(np.concatenate, zip(root, *(level.children for level in levels), strict=True))
    )
    splits, n_nodes = _numbered_splits(levels), len(nodes.loss)
    weight = nodes.stats[:, WEIGHT].copy()
    feature, n_children = np.full(n_nodes, LEAF, np.int32), np.zeros(n_nodes, np.int32)
    feature[splits.node], n_children[splits.node] = splits.column, splits.n_children

    unseen = np.full(n_nodes, STOP, np.int32)
    if not recipe.stops_at_unknown:
        unseen[splits.node] = heaviest_branches(n_children, weight)[splits.node]
    missing, missing_learned = unseen.copy(), np.zeros(n_nodes, bool)
    if recipe.scan.rules.gaps == GAPS_SPREAD:
        missing[splits.node] = SPREAD
    runs = splits.runs.take(ranges(splits.first_run, splits.n_runs), axis=0)
    owner = np.repeat(splits.node, splits.n_runs)
    if (gaps := runs[:, LOW_KEY] == MISSING_KEY).any():
        missing[owner[gaps]], missing_learned[owner[gaps]] = runs[gaps, BRANCH], True
        runs, owner = runs.compress(~gaps, axis=0), owner[~gaps]

    return Tree(
        feature,
        n_children,
        *_cuts_and_codes(runs, owner, feature, values, schema.columns, recipe),
        missing=missing,
        missing_learned=missing_learned,
        unseen=unseen,
        n_rows=nodes.stats[:, ROWS].astype(np.int64),
        weight=weight,
        outcome=nodes.mean[:, None] if schema.classes is None else nodes.stats[:, SUMS:].copy(),
        impurity=nodes.loss / weight,
        test=None if recipe.tests is None else recipe.tests(splits, nodes),
    )


def _numbered_splits(levels: list[Level]) -> Splits:
    """Every level's splits, with nodes numbered through the whole tree."""
    parts, first, end = [blank_splits(np.empty(0, np.int64), np.empty(0, np.int64), 0)], 0, 1
    for level in levels:
        parts.append(level.splits._replace(node=level.splits.node + first))
        first, end = end, end + len(level.children.loss)
    return joined(parts)


def _cuts_and_codes(
    runs: Array,
    owner: Array,
    feature: Array,
    values: Values,
    columns: tuple[Column, ...],
    recipe: Recipe,
) -> tuple[Array, Array, Array, Array, Array]:
    """`Tree`'s five arrays of cuts and codes, from the runs that hold values and their nodes."""
    column, branch = feature[owner], runs[:, BRANCH]

    def starts(owners: Array, sizes: Array | None = None) -> Array:
        return (
            np.bincount(owners + 1, sizes, len(feature) + 1).cumsum().astype(np.int64, copy=False)
        )

    categorical = np.array([one.is_categorical for one in columns])[column]
    changes = (owner[:-1] == owner[1:]) & (branch[:-1] != branch[1:])
    at = np.flatnonzero(changes & ~categorical[1:])
    lower, upper = values(column[at], runs[at, HIGH_KEY]), values(column[at], runs[at + 1, LOW_KEY])
    cuts = recipe.place_cuts(columns, column[at], lower, upper)
    listed = np.flatnonzero(categorical)
    codes, sizes = _code_stretches(
        runs[listed], owner[listed], column[listed], values, columns, recipe
    )
    return (
        starts(owner[at]),
        cuts,
        starts(owner[listed], sizes),
        ranges(codes, sizes).astype(np.int32),
        np.repeat(branch[listed], sizes).astype(np.int32),
    )


def _code_stretches(
    runs: Array,
    owner: Array,
    column: Array,
    values: Values,
    columns: tuple[Column, ...],
    recipe: Recipe,
) -> tuple[Array, Array]:
    """Each run's first code and number of codes.

    A threshold on an ordered column also places the levels that its node never saw.
    """
    if not len(runs):
        return owner, owner
    low, high = (values(column, runs[:, key]).astype(np.int64) for key in (LOW_KEY, HIGH_KEY))
    swept = ~recipe.scan.tabled[column]
    if swept.any():
        n_levels = np.array([len(one.categories) for one in columns])[column]
        follows = np.append(False, owner[:-1] == owner[1:])
        first = np.where(follows, (np.roll(high, 1) + low) // 2 + 1, 0)
        last = np.where(np.roll(follows, -1), np.roll(first, -1), n_levels) - 1
        low, high = np.where(swept, first, low), np.where(swept, last, high)
    return low, high - low + 1
