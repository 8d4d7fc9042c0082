"""Stop a column from winning merely because it has many categories.

Among all the subsets of many categories, some fit noise well. So a subset split is charged for the
bits that it takes to name the subset, and a column with very many categories must beat what chance
alone could give it.
"""

from dataclasses import replace

import numpy as np

from whytree.grow.choosing import first_best, gain_slack
from whytree.grow.recipe import Recipe
from whytree.kernels.records import (
    ENTROPY,
    ROWS,
    SUMS,
    WEIGHT,
    Candidates,
    Nodes,
    Rules,
    Scored,
    Tables,
)
from whytree.tree import Array, Schema

MANY_CATEGORIES = 32
_ROWS_PER_CATEGORY = 4
_CHI_SQUARE_PER_BIT = 2 * np.log(2)
_BITS_PER_CATEGORY = 0.5
"""What the best subset gains on pure noise, per category: 2/π of a chi-square degree of freedom."""


def _bit(rules: Rules, nodes: Nodes) -> Array:
    """What one bit of evidence adds to a gain at each node, under entropy or squared error."""
    scale = (
        nodes.stats[:, WEIGHT] if rules.criterion == ENTROPY else _CHI_SQUARE_PER_BIT * nodes.loss
    )
    return scale / nodes.stats[:, ROWS]


def too_sparse(schema: Schema, n_rows: int) -> tuple[int, ...]:
    """Columns with so few rows to a category that a split on one could only list rows."""
    most = max(MANY_CATEGORIES, n_rows // _ROWS_PER_CATEGORY)
    return tuple(
        feature
        for feature, column in enumerate(schema.columns)
        if column.kind == "category" and len(column.categories) > most
    )


def guarded(recipe: Recipe, schema: Schema, n_rows: int) -> Recipe:
    """The same recipe with the guards. A table's `information` becomes its charge, in bits."""
    tabled, scan_tables = recipe.scan.tabled, recipe.scan.tables
    if not tabled.any():
        return recipe
    many = np.array([len(column.categories) > MANY_CATEGORIES for column in schema.columns])

    def scan(rules: Rules, nodes: Nodes, tables: Tables) -> Scored:
        scored, n_groups = scan_tables(rules, nodes, tables), np.diff(tables.start)
        scored.information[:] = _BITS_PER_CATEGORY * (n_groups - 2)
        if len(at := np.flatnonzero(many[tables.column])):
            node, freedom = tables.node[at], 1.0
            if schema.classes is not None:
                freedom = np.count_nonzero(nodes.stats[node, SUMS:], axis=1) - 1.0
            # A tail bound on the largest of 2**groups chi-square statistics.
            by_chance = (np.sqrt(n_groups[at]) + np.sqrt(freedom / _CHI_SQUARE_PER_BIT) + 1) ** 2
            scored.score[at[scored.score[at] < by_chance * _bit(rules, nodes)[node]]] = -np.inf
        return scored

    def charge(rules: Rules, nodes: Nodes, found: Candidates) -> Array:
        return found.information * tabled[:, None] * _bit(rules, nodes)

    def choose(rules: Rules, nodes: Nodes, found: Candidates) -> Array:
        return first_best(found.score - charge(rules, nodes, found), gain_slack(rules, nodes))

    scanning = replace(recipe.scan, tables=scan, ignored=too_sparse(schema, n_rows))
    return replace(recipe, scan=scanning, choose=choose, handicap=charge)
