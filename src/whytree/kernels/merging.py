"""CHAID's scan: merge a count table's most alike groups until those left differ significantly."""

import math
from typing import NamedTuple

import numpy as np

from whytree.kernels.categories import Bench, node_basis, order_groups, sorting_channel
from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import MISSING_KEY, WEIGHT, Nodes, Rules, Scored, Tables
from whytree.kernels.significance import FLOATING, NOMINAL, ORDINAL, difference, log_multiplier
from whytree.tree.structure import Array

MOST_GROUPS = 128
"""Testing every pair takes quadratic time, so a larger table is first thinned to this size."""
SCREENED_ABOVE = 10
"""A nominal column with more categories than this must also be significant before merging."""
LOG_P_TIE = 1e-9
"""Logarithms of p-values tie within this, plus this share of their size."""

ALIKE, TOO_SMALL, TOO_MANY, SEARCH = range(4)
"""Why a pair merged: it did not differ, one was under the least size, there were more than
`MOST_GROUPS`, or exhaustive search went on."""


class Merging(NamedTuple):
    """CHAID's settings."""

    classify: bool
    exhaustive: bool
    log_alpha_merge: float
    log_alpha_split: float
    ordinal: Array
    """By column: whether its groups have an order."""


class Desk(NamedTuple):
    """Scratch for one table at a time."""

    bench: Bench
    """`bench.order` opens with the groups that are left, in order."""
    groups: Array
    """Statistics. A merged group's are in the row of its first member."""
    pair: Array
    alike: Array
    """The log p-value of each pair of groups left, NaN until it is needed."""
    links: Array
    """Four integers for each group."""
    merges: Array
    """A row per merge: the group kept, the group taken in, the `Test`, and the cause."""
    verdict: Array
    """The merges made and those that stand, the final `Test`, the multiplier's logarithm, and
    the log p-value before merging if the column was screened."""


@routine
def _exceeds(log_p: float, other: float) -> bool:
    return log_p - LOG_P_TIE * (1 - log_p) > other


@routine
def _merge(classify: bool, desk: Desk, kept: int, taken: int, cause: int) -> None:
    desk.pair[0], desk.pair[1] = kept, taken
    test, row = difference(classify, desk.groups, desk.pair), desk.merges[int(desk.verdict[0])]
    row[0], row[1], row[5] = kept, taken, cause
    row[2], row[3], row[4] = test
    desk.verdict[0] += 1
    for at in range(desk.groups.shape[1]):
        desk.groups[kept, at] += desk.groups[taken, at]


@routine
def _replay_match(log_p: Array, winners: Array, match: int) -> None:
    one, other = winners[2 * match], winners[2 * match + 1]
    first, second = min(one, other), max(one, other)
    winners[match] = second if _exceeds(log_p[second], log_p[first]) else first


@routine
def _thin(classify: bool, desk: Desk, n: int, n_left: int) -> None:
    """Merge the most alike neighbours among the first n groups in order, until `n_left` remain.

    A tournament over the places, each standing for itself and its next, keeps the best pair.
    """
    order, log_p = desk.bench.order, desk.bench.rank
    before, after, winners = desk.links[:n], desk.links[n : 2 * n], desk.links[2 * n : 4 * n]
    for place in range(n):
        before[place], after[place], winners[n + place] = place - 1, place + 1, place
        log_p[place] = -np.inf
    for match in range(n - 1, 0, -1):
        _replay_match(log_p, winners, match)
    # Each place is entered in turn; from then on each step is a merge, which changes three.
    for step in range(2 * n - n_left):
        changed = (step, -1, -1)
        if step >= n:
            kept = winners[1]
            taken = after[kept]
            _merge(classify, desk, order[kept], order[taken], TOO_MANY)
            after[kept], after[taken], order[taken] = after[taken], n, -1
            if after[kept] < n:
                before[after[kept]] = kept
            changed = (kept, taken, before[kept])
        for place in changed:
            if place >= 0:
                _retest(classify, desk, place, after[place], winners)


@routine
def _retest(classify: bool, desk: Desk, place: int, following: int, winners: Array) -> None:
    n, log_p = len(winners) // 2, desk.bench.rank
    log_p[place] = -np.inf
    if following < n:
        desk.pair[0], desk.pair[1] = desk.bench.order[place], desk.bench.order[following]
        log_p[place] = difference(classify, desk.groups, desk.pair).log_p
    match = (n + place) >> 1
    while match:
        _replay_match(log_p, winners, match)
        match >>= 1


@routine
def _close_up(order: Array) -> int:
    """Drop the groups marked -1, and return how many are left."""
    n_left = 0
    for group in order:
        order[n_left] = group
        n_left += int(group >= 0)
    return n_left


@routine
def _most_alike(
    classify: bool, desk: Desk, live: Array, kind: int, under: float
) -> tuple[int, int, float]:
    """The places of the most alike pair that may merge and has a group of weight `under` this."""
    best = (-1, -1, -np.inf)
    for one in range(len(live) - 1):
        for other in range(one + 1, len(live)):
            floats = kind == FLOATING and other == len(live) - 1
            lighter = min(desk.groups[live[one], WEIGHT], desk.groups[live[other], WEIGHT])
            if not (kind == NOMINAL or other == one + 1 or floats) or lighter >= under:
                continue
            if np.isnan(desk.alike[one, other]):
                desk.pair[0], desk.pair[1] = live[one], live[other]
                desk.alike[one, other] = difference(classify, desk.groups, desk.pair).log_p
            if _exceeds(desk.alike[one, other], best[2]):
                best = (one, other, desk.alike[one, other])
    return best


@routine
def _forget(alike: Array, n: int, kept: int, taken: int) -> None:
    """Remove one of n places from the table of pairs, and blank the pairs of another."""
    for one in range(n - 2):
        for other in range(one + 1, n - 1):
            known = alike[one + int(one >= taken), other + int(other >= taken)]
            alike[one, other] = np.nan if kept in (one, other) else known


@routine
def _next_merge(
    rules: Rules, merging: Merging, desk: Desk, live: Array, kind: int
) -> tuple[int, int, int]:
    """The places of the next pair, and the cause. `SEARCH` means that Kass would stop."""
    best = (-1, -1, SEARCH)
    for cause in (ALIKE, TOO_SMALL):
        under = np.inf if cause == ALIKE else rules.min_weight
        one, other, log_p = _most_alike(merging.classify, desk, live, kind, under)
        if one >= 0 and (cause == TOO_SMALL or log_p > merging.log_alpha_merge):
            return one, other, cause
        if cause == ALIKE:
            best = (one, other, SEARCH)
    return best


@routine
def _all_large_enough(rules: Rules, groups: Array, live: Array) -> bool:
    lightest = np.inf
    for group in live:
        lightest = min(lightest, groups[group, WEIGHT])
    return lightest >= rules.min_weight


@routine
def _merge_pairs(
    rules: Rules, merging: Merging, desk: Desk, kind: int, n_categories: int, n_left: int
) -> float:
    """Merge on from `n_left` groups, fill in the verdict, and return its adjusted log p-value."""
    best, verdict, may_merge = np.inf, desk.verdict, kind
    for one in range(n_left):
        for other in range(n_left):
            desk.alike[one, other] = np.nan
    for n in range(n_left, 1, -1):
        live, one, other, cause = desk.bench.order[:n], 0, 1, SEARCH
        if n > 2:
            one, other, cause = _next_merge(rules, merging, desk, live, may_merge)
        if (cause == SEARCH or merging.exhaustive) and _all_large_enough(rules, desk.groups, live):
            test = difference(merging.classify, desk.groups, live)
            ways = log_multiplier(kind, merging.exhaustive, n_categories, n, desk.bench.rank)
            # Of stages that tie, the later has fewer groups.
            if test.log_p + ways <= best + LOG_P_TIE * (1 - test.log_p):
                best, verdict[1], verdict[5] = test.log_p + ways, verdict[0], ways
                verdict[2], verdict[3], verdict[4] = test
        if n == 2 or (cause == SEARCH and not merging.exhaustive):
            break
        _merge(merging.classify, desk, live[one], live[other], cause)
        _forget(desk.alike, n, one, other)
        live[other] = -1
        _close_up(live)
        if may_merge == FLOATING and other == n - 1:
            may_merge = ORDINAL
    if best == np.inf:
        verdict[1] = verdict[0]
    return best


@routine
def _number_branches(desk: Desk, branch: Array) -> None:
    """Apply the merges that stand. Branches are numbered in the order of their first groups."""
    leader, number = desk.links[: len(branch)], desk.links[len(branch) :]
    for group in range(len(branch)):
        leader[group], number[group] = group, -1
    for at in range(int(desk.verdict[1]) - 1, -1, -1):
        leader[int(desk.merges[at, 1])] = leader[int(desk.merges[at, 0])]
    n_branches = 0
    for group in range(len(branch)):
        if number[leader[group]] < 0:
            number[leader[group]], n_branches = n_branches, n_branches + 1
        branch[group] = number[leader[group]]


@routine
def _start_table(desk: Desk, groups: Array) -> None:
    for group in range(len(groups)):
        desk.bench.order[group] = group
        for at in range(groups.shape[1]):
            desk.groups[group, at] = groups[group, at]
    for at in range(len(desk.verdict)):
        desk.verdict[at] = 0.0 if at < 2 else np.nan


@kernel
def scan_merged(
    rules: Rules, merging: Merging, nodes: Nodes, tables: Tables, desk: Desk, scored: Scored
) -> None:
    """The score is minus the logarithm of the adjusted p-value, which is not yet capped at 1."""
    for pair in range(len(tables.node)):
        node, first, end = tables.node[pair], tables.start[pair], tables.start[pair + 1]
        groups, n = tables.stats[first:end], end - first
        scored.score[pair], scored.information[pair] = -math.inf, 0.0
        _start_table(desk, groups)
        if n < 2:
            continue
        kind = FLOATING if tables.key[end - 1] == MISSING_KEY else ORDINAL
        kind = kind if merging.ordinal[tables.column[pair]] else NOMINAL
        if kind == NOMINAL and n > SCREENED_ABOVE:
            desk.verdict[6] = difference(merging.classify, groups, desk.bench.order[:n]).log_p
        if n > MOST_GROUPS:
            if kind == NOMINAL:
                basis, whole = node_basis(rules, nodes, node), nodes.stats[node]
                order_groups(basis, groups, whole, sorting_channel(basis, whole), desk.bench)
            floating = int(kind == FLOATING)
            _thin(merging.classify, desk, n - floating, MOST_GROUPS - floating)
        log_p = _merge_pairs(rules, merging, desk, kind, n, _close_up(desk.bench.order[:n]))
        _number_branches(desk, scored.branch[first:end])
        if not desk.verdict[6] > merging.log_alpha_split:
            scored.score[pair] = -log_p
