"""CHAID's parts of a recipe: its scan, its choice of column, and the tests that a tree keeps."""

from typing import Literal, NamedTuple

import numpy as np

from whytree.grow.choosing import first_best
from whytree.grow.table_scans import bench_for, blank_scored
from whytree.kernels import significance
from whytree.kernels.merging import LOG_P_TIE, MOST_GROUPS, Desk, Merging, scan_merged
from whytree.kernels.records import (
    LOW_KEY,
    MISSING_KEY,
    SUMS,
    WEIGHT,
    Candidates,
    Nodes,
    Rules,
    Scored,
    Splits,
    Tables,
)
from whytree.kernels.significance import FLOATING, NOMINAL, ORDINAL, Test
from whytree.tree import Array


def merged_groups(merging: Merging, rules: Rules, nodes: Nodes, tables: Tables) -> Scored:
    """With `merging` bound, a `Scan.tables`."""
    scored = blank_scored(tables)
    scan_merged(rules, merging, nodes, tables, _desk_for(tables), scored)
    return scored


def _desk_for(tables: Tables) -> Desk:
    n_groups = int(np.diff(tables.start).max())
    side = min(n_groups, MOST_GROUPS)
    return Desk(
        bench_for(tables),
        groups=np.empty((n_groups, tables.stats.shape[1])),
        pair=np.empty(2, np.int64),
        alike=np.empty((side, side)),
        links=np.empty(4 * n_groups, np.int64),
        merges=np.empty((n_groups, 6)),
        verdict=np.empty(7),
    )


def by_significance(merging: Merging, rules: Rules, nodes: Nodes, found: Candidates) -> Array:
    """With `merging` bound, a `Recipe.choose`: the least adjusted p-value, if it is significant."""
    best = found.score.max(axis=0).clip(0)
    column = first_best(found.score, LOG_P_TIE * (1 + best))
    return np.where(-best <= merging.log_alpha_split, column, -1)


def _kinds(merging: Merging, column: Array, last_key: Array) -> Array:
    ordinal = np.where(last_key == MISSING_KEY, FLOATING, ORDINAL)
    return np.where(merging.ordinal[column], ordinal, NOMINAL)


def split_tests(merging: Merging, splits: Splits, nodes: Nodes) -> Array:
    """With `merging` bound, a `Recipe.tests`."""
    tests, stats = np.zeros((len(nodes.loss), 3)), nodes.stats[1:].copy()
    if not len(splits.node):
        return tests
    if not merging.classify:
        # Each child's sums are about its own mean, and the test needs them about one.
        shift = nodes.mean[1:] - np.repeat(nodes.mean[splits.node], splits.n_children)
        stats[:, SUMS + 1] += shift * (2 * stats[:, SUMS] + shift * stats[:, WEIGHT])
        stats[:, SUMS] += shift * stats[:, WEIGHT]
    start = np.append(0, splits.n_children.cumsum())
    children = Tables(splits.node, splits.column, start, np.arange(len(stats)), stats)
    last_key = splits.runs[splits.first_run + splits.n_runs - 1, LOW_KEY]
    merged_from = (_kinds(merging, splits.column, last_key), splits.n_runs)
    room = np.empty(MOST_GROUPS + 1)
    significance.adjusted_tests(
        merging.classify, merging.exhaustive, children, merged_from, room, tests
    )
    return tests


Cause = Literal["alike", "too small", "too many", "search"]
_CAUSES: tuple[Cause, ...] = ("alike", "too small", "too many", "search")


class Merge(NamedTuple):
    """Two groups, each named by the position in the table of one of its members."""

    kept: int
    taken: int
    """From here on its members belong to `kept`."""
    test: Test
    cause: Cause
    """Their p-value was above `alpha_merge`; one was under the least size; there were more than
    `MOST_GROUPS`; or exhaustive search went on where plain CHAID stops."""


class MergeHistory(NamedTuple):
    kind: str
    """"nominal", "ordinal" or "floating"."""
    merges: list[Merge]
    n_standing: int
    """Exhaustive search merges down to two groups, and then keeps only this many merges."""
    branch: Array
    """By group of the table."""
    test: Test | None
    """Of the final groups, unadjusted. None if they do not all have the least size."""
    log_multiplier: float
    score: float
    """As in `Candidates`: -(test.log_p + log_multiplier), or -inf if the column has no split."""


def merge_history(
    merging: Merging, rules: Rules, nodes: Nodes, tables: Tables, pair: int = 0
) -> MergeHistory:
    """Every merge and the final test of one of these tables, by the scan itself. Serves `steps`."""
    own, groups = slice(pair, pair + 1), slice(tables.start[pair], tables.start[pair + 1])
    key = tables.key[groups]
    start = np.array([0, len(key)])
    table = Tables(tables.node[own], tables.column[own], start, key, tables.stats[groups])
    desk, scored = _desk_for(table), blank_scored(table)
    scan_merged(rules, merging, nodes, table, desk, scored)
    n_made, n_standing, *test, multiplier, _ = desk.verdict.tolist()
    merges = [
        Merge(int(kept), int(taken), Test(*pair_test), _CAUSES[int(cause)])
        for kept, taken, *pair_test, cause in desk.merges[: int(n_made)].tolist()
    ]
    kind = _kinds(merging, table.column, key.max(initial=0))[0]
    tested = not np.isnan(multiplier)
    return MergeHistory(
        ("nominal", "ordinal", "floating")[kind],
        merges,
        int(n_standing),
        scored.branch,
        Test(*test) if tested else None,
        multiplier if tested else 0.0,
        float(scored.score[0]),
    )
