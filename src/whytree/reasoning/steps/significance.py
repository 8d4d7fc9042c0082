"""The figures of significance tests, and of the merges that they decide."""

import math
from dataclasses import replace

import numpy as np

from whytree.grow.merging import Merge as EngineMerge
from whytree.grow.merging import MergeHistory, merge_history
from whytree.kernels import significance
from whytree.kernels.records import SUMS, WEIGHT, Nodes, Tables
from whytree.kernels.tails import log_chi_square_tail
from whytree.reasoning.steps.groups import MOST_GROUPS, group_of
from whytree.reasoning.steps.labels import Labels
from whytree.reasoning.steps.records import Candidate, Group, Grouping, Merge, Test
from whytree.reasoning.steps.scanning import NodeScan
from whytree.tree import Array, Condition

MOST_MERGES = 20

_OUTCOMES = {
    "alike": "merge",
    "too small": "merge: one is too small",
    "too many": "merge: too many groups",
    "search": "merge, to search on",
}


def chi_square(statistic: float, groups: Array) -> Test:
    df = (len(groups) - 1) * (int(np.count_nonzero(groups[:, SUMS:].sum(axis=0))) - 1)
    log_p = log_chi_square_tail(statistic, df)
    return Test(statistic, df, log_p, math.exp(log_p), _expected(groups))


def _expected(groups: Array) -> list[list[float]]:
    by_class = groups[:, SUMS:].sum(axis=0)
    return (np.outer(groups[:MOST_GROUPS, WEIGHT], by_class) / by_class.sum()).tolist()


def _test(test: significance.Test) -> Test:
    return Test(test.statistic, int(test.freedom), test.log_p, math.exp(test.log_p))


def add_grouping(scan: NodeScan, candidate: Candidate, groups: Nodes, labels: Labels) -> None:
    """Give a candidate its test, its adjusted p-value as its score, and the merges behind it."""
    merging = scan.replay.algorithm.merging(scan.table.schema)
    assert merging is not None
    counts = scan.counts(candidate.position)
    history = merge_history(merging, scan.rules, scan.nodes, counts)
    assert history.test is not None
    if merging.classify:
        candidate.test = replace(_test(history.test), expected=_expected(groups.stats))
    else:
        candidate.test = replace(_test(history.test), df_within=scan.weight - candidate.n_groups)
    candidate.score = math.exp(min(0.0, -history.score))
    categories, merges = [], []
    if not labels.anonymous:
        # Searching on past the last merge finds the pair that was kept apart.
        onward = merge_history(merging._replace(exhaustive=True), scan.rules, scan.nodes, counts)
        namer = _Namer(scan, counts, labels)
        merges = _merges(history, onward.merges, namer)
        if len(history.branch) <= MOST_MERGES:
            categories = _categories(scan, counts, namer)
    candidate.grouping = Grouping(
        history.kind,
        len(history.branch),
        history.log_multiplier,
        -history.score,
        len(history.merges),
        categories,
        merges,
    )


class _Namer:
    """Names any set of a count table's groups."""

    def __init__(self, scan: NodeScan, counts: Tables, labels: Labels) -> None:
        self._feature, self._labels = int(counts.column[0]), labels
        self._column, self._values = scan.table.schema.columns[self._feature], scan.values(counts)
        self._cuts = [None, *scan.cuts(self._feature, self._values).tolist(), None]

    def __call__(self, members: list[int]) -> str:
        known = [member for member in members if member < len(self._values)]
        has_gaps = len(known) < len(members)
        lower, upper, codes = None, None, frozenset[int]()
        if self._column.is_categorical:
            codes = frozenset(self._values[known].astype(int).tolist())
        elif known:
            lower, upper = self._cuts[min(known)], self._cuts[max(known) + 1]
        return self._labels.of(
            Condition(
                self._feature, self._column, lower, upper, bool(known), codes, None, has_gaps, True
            )
        )


def _categories(scan: NodeScan, counts: Tables, namer: _Namer) -> list[Group]:
    n_groups = int(counts.start[1])
    groups = scan.each_apart(counts)
    return [group_of(namer([at]), groups, at, scan.table.n_classes > 0) for at in range(n_groups)]


def _merges(history: MergeHistory, onward: list[EngineMerge], namer: _Namer) -> list[Merge]:
    members, merges = {at: [at] for at in range(len(history.branch))}, []
    n_made = len(history.merges)
    for at, merge in enumerate([*history.merges, *onward[n_made : n_made + 1]]):
        outcome = _OUTCOMES[merge.cause]
        if at >= history.n_standing:
            outcome = "keep apart" if at == n_made else "merge, later undone"
        if at >= n_made - MOST_MERGES:
            names = namer(members[merge.kept]), namer(members[merge.taken])
            merges.append(Merge(*names, _test(merge.test), outcome))
        members[merge.kept] += members.pop(merge.taken)
    return merges
