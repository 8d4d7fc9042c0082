"""Run the engine's own scan at one node, and spell its candidates out into groups."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.data.training import Training
from whytree.grow.assembling import assemble
from whytree.grow.average_gain import AverageGain
from whytree.grow.choosing import gain_ratios, gain_slack
from whytree.grow.loop import Level
from whytree.grow.memory import MemoryRows
from whytree.grow.recipe import some_nodes
from whytree.grow.splits import some_splits
from whytree.grow.table_scans import table_splits
from whytree.grow.thresholds import shortest_cuts
from whytree.kernels.admissible import ROUNDING
from whytree.kernels.merging import LOG_P_TIE
from whytree.kernels.records import (
    BRANCH,
    MISSING_KEY,
    SIZE,
    WEIGHT,
    Layout,
    Nodes,
    Scored,
    Splits,
    Tables,
)
from whytree.kernels.threads import Threads
from whytree.reasoning.steps.records import Candidate
from whytree.reasoning.steps.replay import Replay
from whytree.tree import SPREAD, TIE, Array, Model

_ROOT = np.zeros(1, np.int64)


class Division(NamedTuple):
    """One way to divide a node's rows."""

    groups: Nodes
    layout: Layout
    n_spread: int
    """Rows with a gap that are in no group, since they would go down every branch."""
    model: Model
    node: int
    """A node of `model` that makes this split, to read the conditions from."""


class NodeScan:
    """A node's rows as the root of a table of their own, under the whole table's recipe."""

    def __init__(self, replay: Replay, table: Training, threads: Threads, anonymous: bool) -> None:
        self.replay, self.table, recipe = replay, table, replay.recipe
        self.rules = recipe.scan.rules._replace(best_only=False)
        self.scan = replace(recipe.scan, rules=self.rules)
        self._recipe = replace(recipe, tests=None)
        if anonymous and self.rules.side_share:
            # These thresholds would be values of training rows.
            self._recipe = replace(self._recipe, place_cuts=shortest_cuts)
        self.rows = MemoryRows.root(table, self.rules.criterion, threads)
        self.nodes = self.rows.nodes
        self.weight = float(self.nodes.stats[0, WEIGHT])

    def run(self) -> None:
        """Score every column, and let the recipe choose."""
        self.found = self.rows.scan(self.scan, _ROOT)
        self.winner = int(self.replay.recipe.choose(self.rules, self.nodes, self.found)[0])
        self.handicaps = np.zeros(len(self.scan.tabled))
        if self._recipe.handicap is not None:
            self.handicaps = (
                self._recipe.handicap(self.rules, self.nodes, self.found)[:, 0] / self.unit
            )
        self.scores = self.found.score[:, 0] / self.unit - self.handicaps
        self.slack = float(gain_slack(self.rules, self.nodes)[0]) / self.unit
        if self.replay.method.score == "gain ratio":
            self.scores, self.slack = gain_ratios(self.nodes, self.found)[:, 0], TIE
        self.gain_test = None
        if isinstance(self._recipe.choose, AverageGain):
            self.gain_test, self.slack = self._recipe.choose.test(self.nodes, self.found), ROUNDING
        if self.replay.method.score == "adjusted p":
            self.slack = LOG_P_TIE * (1 + max(0.0, float(self.scores.max())))

    @property
    def unit(self) -> float:
        """What the engine's sums are divided by to give the figure that a textbook shows."""
        return 1.0 if self.replay.method.tests else self.weight

    def tidy(self, score: float) -> float:
        """A score that ties with 0 is 0, and not a speck of rounding error."""
        return 0.0 if abs(score) <= self.slack else score

    def ties(self, one: Candidate, other: Candidate) -> bool:
        if one.excluded or other.excluded:
            return False
        if one.is_column_best and other.is_column_best:
            return bool(abs(self.scores[one.position] - self.scores[other.position]) <= self.slack)
        return abs(one.score - other.score) <= self.slack

    def ranking(self) -> list[int]:
        """The columns that have a split, best first, and of any that tie the earlier first."""
        order = np.argsort(-self.scores, kind="stable")
        order = order[self.scores[order] > -np.inf]
        falls = np.diff(self.scores[order], prepend=np.inf) < -self.slack
        is_out = order < 0 if self.gain_test is None else ~self.gain_test.passes[order, 0]
        return order[np.lexsort((order, np.cumsum(falls), is_out))].tolist()

    def why_excluded(self, feature: int) -> str:
        test = self.gain_test
        if test is None or test.passes[feature, 0]:
            return ""
        if not test.offered[feature, 0]:
            return "no gain left"
        return "below average" if test.averaged.any() else "too many values"

    def is_constant(self) -> Array:
        entries = self.rows.entries
        slots = entries.slot[: len(self.scan.tabled)]
        return entries.table[slots, 0] >> 32 == entries.table[slots, -1] >> 32

    def n_values(self, feature: int) -> tuple[int, bool]:
        """A column's distinct values, and whether it has gaps too. Cheaper than its `counts`."""
        entries = self.rows.entries
        keys = entries.table[entries.slot[feature], : self.table.n_rows] >> 32
        has_gaps = bool(keys[-1] == MISSING_KEY)
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + 1 - has_gaps, has_gaps

    def counts(self, feature: int) -> Tables:
        """A group for each of a column's values."""
        return next(self.rows.tables(_ROOT, np.array([feature])))[1]

    def values(self, counts: Tables) -> Array:
        """The values of those groups, less the gaps."""
        keys = counts.key[: counts.start[1]]
        return self.table.cells.column(int(counts.column[0]))[keys[keys != MISSING_KEY]] + 0.0

    def cuts(self, feature: int, values: Array) -> Array:
        """The threshold that the tree would store between each two of these ascending values."""
        columns, values = self.table.schema.columns, values.astype(float)
        if columns[feature].is_categorical:
            return values[:-1]
        features = np.full(len(values) - 1, feature)
        return self._recipe.place_cuts(columns, features, values[:-1], values[1:])

    def divisions(self, features: list[int]) -> list[Division]:
        """The best split of each of these columns."""
        columns, n_splits = np.array(features), len(features)
        splits = self.rows.splits(
            self.scan, np.zeros(n_splits, np.int64), columns, self.found.low_rows[columns, 0]
        )
        divided = [self._divide(some_splits(splits, np.array([at]))) for at in range(n_splits)]
        children = Nodes(*map(np.concatenate, zip(*(parts[0] for parts in divided), strict=True)))
        # One tree holds them all, each under a copy of the node, so that cuts are placed once.
        fan = Splits(_ROOT, _ROOT, np.array([n_splits]), _ROOT, _ROOT, splits.runs[:0])
        levels = [
            Level(fan, some_nodes(self.nodes, splits.node), None),
            Level(splits._replace(node=np.arange(n_splits)), children, None),
        ]
        schema, recipe = self.table.schema, self._recipe
        model = Model(assemble(self.nodes, levels, self.rows.values, schema, recipe), schema)
        return [Division(*parts, model, at + 1) for at, parts in enumerate(divided)]

    def _divide(self, split: Splits) -> tuple[Nodes, Layout, int]:
        runs = split.runs[split.first_run[0] :][: split.n_runs[0]].copy()
        n_spread = int(runs[-1, SIZE]) if runs[-1, BRANCH] == SPREAD else 0
        if n_spread:
            runs[-1, BRANCH] = split.n_children[0]
        apart = split._replace(
            n_children=split.n_children + bool(n_spread), first_run=_ROOT, runs=runs
        )
        children = self.rows.divide(apart, keep=True)
        return some_nodes(children.nodes, np.arange(split.n_children[0])), children.layout, n_spread

    def own_division(self, node: int) -> Division:
        """The split that the tree makes, which need not be its column's best."""
        tree = self.replay.model.tree
        counts = self.counts(int(tree.feature[node]))
        values, (codes, branches) = self.values(counts), tree.node_codes(node)
        branch = np.full(counts.start[1], tree.missing[node], np.int64)
        if len(codes):
            branch[: len(values)] = branches[codes.searchsorted(values)]
        else:
            branch[: len(values)] = tree.node_cuts(node).searchsorted(values.astype(float))
        return Division(*self._divide(_splits(counts, branch)), self.replay.model, node)

    def each_apart(self, counts: Tables) -> Nodes:
        """A count table's groups, as nodes."""
        return self._divide(_splits(counts, np.arange(counts.start[1])))[0]


def _splits(counts: Tables, branch: Array) -> Splits:
    return table_splits(counts, Scored(np.zeros(1), np.zeros(1), branch))
