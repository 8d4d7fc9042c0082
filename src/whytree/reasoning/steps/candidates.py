"""The figures of one candidate split."""

import math

import numpy as np

from whytree.kernels.categories import EXHAUSTIVE_GROUPS, large_enough, node_basis
from whytree.kernels.records import GAPS_JOIN, ROWS, SUMS, WEIGHT, Nodes
from whytree.kernels.scoring import information, merit
from whytree.reasoning.steps.groups import MOST_GROUPS, group_of
from whytree.reasoning.steps.labels import Labels
from whytree.reasoning.steps.records import Candidate, Trial
from whytree.reasoning.steps.scanning import Division, NodeScan
from whytree.reasoning.steps.significance import add_grouping, chi_square
from whytree.tree import Array, Condition, branch_condition
from whytree.tree.wording import counted, printable

MOST_TRIALS = 15


def listed(scan: NodeScan, feature: int) -> Candidate:
    """A candidate with its score alone."""
    score = scan.tidy(float(scan.scores[feature]))
    if scan.replay.method.score == "adjusted p":
        score = math.exp(min(0.0, -score))
    return Candidate(
        column=printable(scan.table.schema.names[feature]), position=feature, score=score
    )


def worked(scan: NodeScan, division: Division, labels: Labels, *, best: bool = True) -> Candidate:
    """A candidate with its figures. The scan scored it only if it is its column's `best`."""
    groups, tree, method = division.groups, division.model.tree, scan.replay.method
    feature, public = int(tree.feature[division.node]), division.model is scan.replay.model
    if best:
        score, bits = float(scan.found.score[feature, 0]), scan.found.information[feature, 0]
    else:
        score = _summed_merit(scan, groups.stats + _shift(scan, groups))
        bits = sum(information(part, scan.weight) for part in groups.stats[:, WEIGHT])
    children = tree.children(division.node)
    conditions = [branch_condition(division.model, child) for child in children[:MOST_GROUPS]]
    rows = None if labels.anonymous else division.layout
    candidate = Candidate(
        column=printable(scan.table.schema.names[feature]),
        position=feature,
        score=scan.tidy(score / scan.unit),
        is_column_best=best,
        n_groups=len(children),
        groups=[
            group_of(labels.of(one, public=public), groups, at, bool(method.classes), rows)
            for at, one in enumerate(conditions)
        ],
        weighted_impurity=float(groups.loss.sum()) / scan.weight,
    )
    candidate.split = _split_text(candidate, conditions[0])
    if method.score == "adjusted p":
        add_grouping(scan, candidate, groups, labels)
    elif method.score == "chi-square":
        candidate.test = chi_square(candidate.score, groups.stats)
    else:
        candidate.gain = candidate.score
    if method.score == "gain ratio":
        candidate.split_information = float(bits)
        candidate.gain_ratio = candidate.score = candidate.score / (float(bits) or 1.0)
    return candidate


def _split_text(candidate: Candidate, first: Condition) -> str:
    """A few words that tell this split from another of its column."""
    labels = [group.label for group in candidate.groups]
    if not first.column.is_categorical and candidate.n_groups == 2:
        return labels[0]
    if candidate.n_groups > 4:
        return counted(candidate.n_groups, "group")
    return " | ".join(labels)


def _shift(scan: NodeScan, groups: Nodes) -> Array:
    """Groups sum a number target from their own means, and merits need it from the node's."""
    shift = np.zeros_like(groups.stats)
    shift[:, SUMS] = groups.stats[:, WEIGHT] * (groups.mean - scan.nodes.mean[0])
    return shift


def _summed_merit(scan: NodeScan, groups: Array) -> float:
    basis = node_basis(scan.rules, scan.nodes, 0)
    return float(sum(merit(basis, stats, scan.nodes.stats[0]) for stats in groups))


def add_search(scan: NodeScan, candidate: Candidate) -> None:
    """Say what else the column offered."""
    feature = candidate.position
    counts = scan.counts(feature)
    stats, values = counts.stats[: counts.start[1]], scan.values(counts)
    if not scan.scan.tabled[feature]:
        if len(values) > 2:
            candidate.search = f"{len(values) - 1:,} thresholds between neighbouring values"
        if 2 < len(values) <= MOST_TRIALS + 1:
            candidate.trials = _trials(scan, feature, stats, values)
    elif candidate.n_groups < len(stats):
        n_classes = np.count_nonzero(scan.nodes.stats[0, SUMS:]) if scan.table.n_classes else 0
        if n_classes > 2 and len(stats) <= EXHAUSTIVE_GROUPS:
            ways = f"{2 ** (len(stats) - 1) - 1} ways to divide its {len(stats)} values in two"
        else:
            order = "class shares" if n_classes else "mean"
            ways = f"{len(stats) - 1:,} ways to cut its {len(stats):,} values, sorted by {order}"
        candidate.search = ways


def _trials(scan: NodeScan, feature: int, stats: Array, values: Array) -> list[Trial]:
    """Each threshold that the size limits allow, with the gaps wherever they do best."""
    columns, known, gaps = scan.table.schema.columns, stats[: len(values)], stats[len(values) :]
    trials, low_rows = [], abs(scan.found.low_rows[feature, 0])
    for cut, low in zip(scan.cuts(feature, values).tolist(), known.cumsum(axis=0), strict=False):
        high = known.sum(axis=0) - low
        ways = [[low, high, *gaps]]
        if len(gaps) and scan.rules.gaps == GAPS_JOIN:
            ways = [[low + gaps[0], high], [low, high + gaps[0]]]
        allowed = [way for way in ways if all(large_enough(scan.rules, part) for part in way)]
        score = max((_summed_merit(scan, np.array(way)) for way in allowed), default=-np.inf)
        if score > -np.inf:
            split = f"≤ {printable(columns[feature].text(cut))}"
            trials.append(Trial(split, scan.tidy(score / scan.unit), bool(low[ROWS] == low_rows)))
    return trials
