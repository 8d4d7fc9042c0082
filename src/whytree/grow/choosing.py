"""Ways to choose among the columns' best splits."""

import numpy as np

from whytree.kernels.records import CHI_SQUARE, WEIGHT, Candidates, Nodes, Rules
from whytree.tree import TIE, Array


def first_best(score: Array, slack: Array | float) -> Array:
    """For each node, the first column within `slack` of the best; -1 where none has a score."""
    best = score.max(axis=0)
    return np.where(best > -np.inf, (score >= best - slack).argmax(axis=0), -1)


def gain_slack(rules: Rules, nodes: Nodes) -> Array:
    return TIE * (nodes.stats[:, WEIGHT] if rules.criterion == CHI_SQUARE else nodes.loss)


def by_gain(rules: Rules, nodes: Nodes, found: Candidates) -> Array:
    return first_best(found.score, gain_slack(rules, nodes))


def gain_ratios(nodes: Nodes, found: Candidates) -> Array:
    gains = found.score / nodes.stats[:, WEIGHT]
    return np.divide(gains, found.information, out=gains, where=found.information > 0)


def by_gain_ratio(rules: Rules, nodes: Nodes, found: Candidates) -> Array:
    return first_best(gain_ratios(nodes, found), TIE)
