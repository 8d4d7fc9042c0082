"""Scan count tables, and turn the winners into splits. Tables may come from any source of rows."""

import numpy as np

from whytree.kernels import categories, table_thresholds
from whytree.kernels.records import (
    BRANCH,
    HIGH_KEY,
    LOW_KEY,
    ROWS,
    SIZE,
    Nodes,
    Rules,
    Scored,
    Splits,
    Tables,
)


def blank_scored(tables: Tables) -> Scored:
    n_pairs = len(tables.node)
    return Scored(np.empty(n_pairs), np.empty(n_pairs), np.empty(len(tables.key), np.int64))


def bench_for(tables: Tables) -> categories.Bench:
    width, n_groups = tables.stats.shape[1], len(tables.key)
    return categories.Bench(
        np.empty(width), np.empty(width), np.empty(n_groups), np.empty(n_groups, np.int64)
    )


def each_group(rules: Rules, nodes: Nodes, tables: Tables) -> Scored:
    """One branch for each category."""
    scored = blank_scored(tables)
    categories.scan_each_group(rules, nodes, tables, scored)
    return scored


def two_subsets(rules: Rules, nodes: Nodes, tables: Tables) -> Scored:
    """The best division of the categories in two."""
    scored = blank_scored(tables)
    categories.scan_subsets(rules, nodes, tables, bench_for(tables), scored)
    return scored


def one_threshold(rules: Rules, nodes: Nodes, tables: Tables) -> Scored:
    """The threshold that a sweep over the rows themselves would find."""
    scored = blank_scored(tables)
    table_thresholds.scan_thresholds(rules, nodes, tables, bench_for(tables), scored)
    return scored


def table_splits(tables: Tables, scored: Scored) -> Splits:
    """The splits of tables that all have one, with a run for each group."""
    n_groups, first = tables.start[-1], tables.start[:-1]
    runs = np.empty((n_groups, 4), np.int64)
    runs[:, LOW_KEY] = runs[:, HIGH_KEY] = tables.key[:n_groups]
    runs[:, SIZE], runs[:, BRANCH] = tables.stats[:n_groups, ROWS], scored.branch[:n_groups]
    n_children = np.maximum.reduceat(runs[:, BRANCH], first) + 1
    return Splits(tables.node, tables.column, n_children, first, tables.start[1:] - first, runs)
