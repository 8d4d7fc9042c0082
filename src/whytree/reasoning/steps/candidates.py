"""The figures of one candidate split."""

import math
from dataclasses import replace

import numpy as np

from whytree.kernels.c45_split import ROUNDING, penalty_terms
from whytree.kernels.criteria import information
from whytree.kernels.split_histogram import EXHAUSTIVE_GROUPS
from whytree.kernels.split_threshold import large_enough
from whytree.kernels.types import MISSING_JOINS, MISSING_SPREADS, SUMS, WEIGHT
from whytree.reasoning.steps.groups import MOST_GROUPS, Stump
from whytree.reasoning.steps.labels import Labels
from whytree.reasoning.steps.records import Candidate, MdlPenalty, TriedCut
from whytree.reasoning.steps.scanning import NodeScan
from whytree.reasoning.steps.significance import add_grouping, add_stored_test, chi_square
from whytree.text.wording import counted, printable
from whytree.tree import SPREAD, Condition
from whytree.tree.condition import branch_conditions

MOST_TRIALS = 15


def listed(scan: NodeScan, feature: int) -> Candidate:
    """A column's best split, with its score alone."""
    score = scan.tidy(float(scan.scores[feature]))
    if scan.method.score == "adjusted p":
        score = math.exp(min(0.0, -score))
    name = scan.table.schema.names[feature]
    return Candidate(
        column=name, position=feature, score=score, excluded=scan.why_excluded(feature)
    )


def worked(scan: NodeScan, stump: Stump, labels: Labels, *, chosen: bool = False) -> Candidate:
    """A column's best split, with its figures."""
    feature = int(stump.model.tree.feature[0])
    candidate, offer = listed(scan, feature), scan.offers[feature]
    candidate.chosen = chosen
    _add_groups(scan, candidate, stump, labels)
    if scan.method.score == "adjusted p":
        add_grouping(scan, candidate, stump, labels)
    else:
        _add_score(scan, candidate, stump, float(offer.score) / scan.unit, float(offer.information))
    return candidate


def worked_apart(scan: NodeScan, stump: Stump, labels: Labels, node: int) -> Candidate:
    """The tree's split at a node, where that is not the one that its column offers."""
    feature = int(stump.model.tree.feature[0])
    name = scan.table.schema.names[feature]
    candidate = Candidate(column=name, position=feature, score=0, chosen=True, is_column_best=False)
    _add_groups(scan, candidate, stump, labels)
    if scan.method.score == "adjusted p":
        add_stored_test(scan, candidate, stump, node)
        return candidate
    parts = stump.stats[:, WEIGHT].tolist()
    parts += [scan.weight - candidate.known.weight] if candidate.known else []
    gain = scan.gain_of(stump.stats) if scan.rows.is_summable else -np.inf
    gain -= candidate.penalty.bits if candidate.penalty else 0.0
    if gain == -np.inf:
        # No sums give medians, and Poisson's criterion bars a branch of zeros that was dictated.
        gain = stump.gain
    bits = float(sum(information(part, scan.weight) for part in parts))
    _add_score(scan, candidate, stump, gain, bits)
    return candidate


def _add_groups(scan: NodeScan, candidate: Candidate, stump: Stump, labels: Labels) -> None:
    assert stump.split is not None
    tree, feature = stump.model.tree, candidate.position
    children = tree.children(0)
    conditions = branch_conditions(stump.model, 0, slice(MOST_GROUPS))
    candidate.n_groups = len(children)
    candidate.groups = [
        stump.group(labels.of(one, public=candidate.chosen), at, with_values=not labels.anonymous)
        for at, one in enumerate(conditions, 1)
    ]
    if (numbers := labels.row_numbers) is not None:
        candidate.groups = [
            replace(group, row_numbers=numbers[stump.ends == at].tolist())
            for at, group in enumerate(candidate.groups, 1)
        ]
    candidate.split = _split_text(candidate, conditions[0])
    candidate.weighted_impurity = float(tree.impurity[1:] @ tree.weight[1:] / tree.weight[1:].sum())
    if stump.split.missing == SPREAD and tree.n_rows[1:].sum() < tree.n_rows[0]:
        candidate.known = Stump(scan.table.take(np.flatnonzero(stump.ends))).group(
            "with a value", 0
        )
    if scan.method.needs_average_gain and stump.split.cuts:
        candidate.penalty = _mdl_penalty(scan, feature, stump.split.cuts[0])


def _mdl_penalty(scan: NodeScan, feature: int, cut: float) -> MdlPenalty:
    histogram, (rule, workspace) = scan.histogram(feature), scan.rows.growth.scratch(0)
    last_low = int(scan.values(feature, histogram.rank).searchsorted(cut, "right")) - 1
    groups = histogram.rank, histogram.stats
    least, n_cuts = penalty_terms(
        rule, scan.params, scan.nodes, feature, groups, last_low, workspace.totals
    )
    return MdlPenalty(least, n_cuts, math.log2(max(n_cuts, 1)) / scan.weight)


def _add_score(
    scan: NodeScan, candidate: Candidate, stump: Stump, gain: float, bits: float
) -> None:
    candidate.score = scan.tidy(gain)
    if scan.method.score == "chi-square":
        candidate.test = chi_square(candidate.score, stump.stats)
    else:
        candidate.gain = candidate.score
    if scan.method.score == "gain ratio":
        candidate.split_information = bits
        candidate.gain_ratio = candidate.score = candidate.score / (bits or 1.0)


def _split_text(candidate: Candidate, first: Condition) -> str:
    """A few words that tell this split from another of its column."""
    labels = [group.label for group in candidate.groups]
    if not first.column.is_categorical and candidate.n_groups == 2:
        return labels[0]
    if candidate.n_groups > 4:
        return counted(candidate.n_groups, "group")
    return " | ".join(labels)


def add_search(scan: NodeScan, candidate: Candidate) -> None:
    """Say what else the column offered."""
    distinct = np.unique(scan.table.cells.column(candidate.position))
    n_groups, n_values = len(distinct), len(distinct) - int(np.isnan(distinct[-1]))
    if not scan.recipe.rule.grouped[candidate.position]:
        n_cuts = candidate.penalty.n_cuts if candidate.penalty else n_values - 1
        if n_cuts > 1:
            where = "that allow this" if candidate.penalty else "between neighbouring values"
            candidate.search = f"{n_cuts:,} thresholds {where}"
        if n_cuts > 1 and n_values <= MOST_TRIALS + 1 and not scan.method.drawn:
            candidate.trials = _trials(scan, candidate)
    elif candidate.n_groups < n_groups and scan.recipe.two_way:
        n_classes = np.count_nonzero(scan.nodes.stats[0, SUMS:]) if scan.table.n_classes else 0
        tries_all = (n_classes > 2 or not scan.rows.is_summable) and n_groups <= EXHAUSTIVE_GROUPS
        if tries_all and not scan.method.drawn:
            ways = f"{2 ** (n_groups - 1) - 1} ways to divide its {n_groups} values in two"
        elif scan.method.drawn or not scan.rows.is_summable:
            ways = f"ways to divide its {n_groups:,} values in two"
        else:
            order = "class shares" if n_classes else "mean"
            ways = f"{n_groups - 1:,} ways to cut its {n_groups:,} values, sorted by {order}"
        candidate.search = ways


def _trials(scan: NodeScan, candidate: Candidate) -> list[TriedCut]:
    """Each threshold that the size limits allow, with the missing values wherever they do best."""
    feature, params = candidate.position, scan.params
    _, _, _, rank, stats = scan.histogram(feature)
    values, column = scan.values(feature, rank), scan.table.schema.columns[feature]
    if candidate.penalty is not None:
        params = params._replace(min_weight=candidate.penalty.least_side - ROUNDING)
    known, missing, best_rank = (
        stats[: len(values)],
        stats[len(values) :],
        scan.listed(feature)[0][0],
    )
    trials = []
    for at, cut in enumerate(scan.cuts(feature, values[:-1], values[1:]).tolist()):
        low, high = known[: at + 1].sum(axis=0), known[at + 1 :].sum(axis=0)
        ways = [[low, high] if params.missing == MISSING_SPREADS else [low, high, *missing]]
        if len(missing) and params.missing == MISSING_JOINS:
            ways = [[low + missing[0], high], [low, high + missing[0]]]
        score = -np.inf
        for branch, way in enumerate(ways):
            if not all(large_enough(params, part) for part in way):
                continue
            if scan.rows.is_summable:
                score = max(score, scan.gain_of(np.array(way)))
            else:
                listed = np.append(rank[at : at + 2], rank[len(values) :])
                branches = np.array([0, 1, branch])[: len(listed)]
                score = max(score, scan.stump(feature, listed, branches).gain)
        if score > -np.inf:
            split = f"≤ {printable(column.text(cut))}"
            trials.append(TriedCut(split, scan.tidy(score), bool(rank[at] == best_rank)))
    return trials
