"""Work one node out: its rows, its candidates, and why the tree does what it does there."""

from dataclasses import dataclass, replace

import numpy as np

from whytree.kernels.threads import Threads
from whytree.reasoning.steps.candidates import add_search, listed, worked, worked_apart
from whytree.reasoning.steps.groups import MOST_GROUPS, Stump
from whytree.reasoning.steps.labels import Labels
from whytree.reasoning.steps.listing import row_table
from whytree.reasoning.steps.pruning import PruningHistory
from whytree.reasoning.steps.reasons import why_closed, why_not_best, why_not_split
from whytree.reasoning.steps.records import Branch, Candidate, NodeSteps
from whytree.reasoning.steps.replay import NodeTable, Replay
from whytree.reasoning.steps.scanning import NodeScan
from whytree.reasoning.steps.shrinkage import shrinkage_at
from whytree.tree import Array, Split
from whytree.tree.condition import branch_conditions

FEW_ROWS = 30
ROWS_IN_GROUPS = 20
"""Up to this many, each group of a split lists its own."""
MOST_RANKED = 10


@dataclass(frozen=True)
class Worker:
    replay: Replay
    labels: Labels
    threads: Threads
    max_candidates: int
    history: PruningHistory | None
    prints_rows: bool

    def work(self, node: int, rule: str) -> NodeSteps:
        model, table = self.replay.model, self.replay.table_at(node)
        numbers = self.replay.row_numbers[table.rows]
        in_groups = numbers if self.prints_rows and len(numbers) <= ROWS_IN_GROUPS else None
        worker = replace(self, labels=self.labels.at(model, node, in_groups))
        steps = worker._worked(table, node, rule)
        if self.prints_rows:
            steps.table = row_table(model, table.observed, numbers.tolist())
        return steps

    def _worked(self, table: NodeTable, node: int, rule: str) -> NodeSteps:
        scan = NodeScan(self.replay, table, self.threads, self.labels.anonymous)
        steps = self._summary(scan, node, rule)
        if len(table.rows) <= FEW_ROWS and not self.labels.anonymous:
            self._list_rows(steps, scan, table.rows)
        if self.history is not None:
            steps.pruning, steps.n_pruning = self.history.at(node, own_only=self.labels.anonymous)
        if not steps.branches:
            steps.reason = why_closed(scan, steps.depth)
        if not steps.reason:
            scan.run()
            self._compare(steps, scan)
        return steps

    def _summary(self, scan: NodeScan, node: int, rule: str) -> NodeSteps:
        model, classes = self.replay.model, self.replay.method.classes
        tree = model.tree
        total = Stump(scan.table).group("all", 0, with_values=not self.labels.anonymous)
        costs = None if model.costs is None else model.probabilities[node] @ model.costs
        conditions = (
            [] if tree.is_leaf[node] else branch_conditions(model, node, slice(MOST_GROUPS))
        )
        return NodeSteps(
            node=node,
            depth=int(tree.depth[node]),
            rule=rule,
            total=total,
            probabilities=total.counts and [count / total.weight for count in total.counts],
            prediction=classes[model.decisions[node]] if classes else float(model.answers[node]),
            value=None if model.weighted_tree.value is None else model.values[node].tolist(),
            shrinkage=shrinkage_at(model, self.replay.method, node, total),
            expected_costs=None if costs is None else costs.tolist(),
            branches=[
                Branch(
                    child,
                    self.labels.of(condition, named=True, public=True),
                    int(tree.n_rows[child]),
                    self.replay.weight_at(child),
                )
                for child, condition in zip(tree.children(node), conditions, strict=False)
            ],
        )

    def _list_rows(self, steps: NodeSteps, scan: NodeScan, rows: Array) -> None:
        steps.row_numbers = self.replay.row_numbers[rows].tolist()
        if scan.table.weights is not None and np.any(scan.table.weights != 1):
            steps.row_weights = scan.table.weights.tolist()

    def _compare(self, steps: NodeSteps, scan: NodeScan) -> None:
        names, ranking = scan.table.schema.names, scan.ranking()
        steps.n_candidates = len(ranking)
        if scan.average_gain is not None and scan.average_gain < np.inf:
            _add_average(steps, scan)
        steps.constant, steps.barred = ([names[at] for at in one] for one in scan.without_split())
        # At a leaf, the best of the splits that were not made is enough.
        n_worked = self.max_candidates if steps.branches else 1
        leading = ranking[: max(n_worked, 0 if self.labels.anonymous else MOST_RANKED)]
        stumps = [scan.best_stump(feature) for feature in leading]
        steps.candidates = [worked(scan, stump, self.labels) for stump in stumps]
        steps.candidates += [listed(scan, at) for at in ranking[len(leading) : MOST_RANKED]]
        if steps.branches:
            self._mark_chosen(steps, scan, ranking, stumps)
        else:
            steps.reason = why_not_split(scan, steps, stumps, self.history)
        for rank, candidate in enumerate(steps.candidates):
            candidate.tied = rank > 0 and scan.ties(candidate, steps.candidates[0])
            if rank >= n_worked and not candidate.chosen:
                _drop_working(candidate)
            elif candidate.is_column_best and not (self.labels.anonymous or candidate.grouping):
                add_search(scan, candidate)

    def _mark_chosen(
        self, steps: NodeSteps, scan: NodeScan, ranking: list[int], stumps: list[Stump]
    ) -> None:
        """Find the tree's own split among the candidates, or add it to them."""
        split, candidates = Split.at(self.replay.model.tree, steps.node), steps.candidates
        own, feature = Stump(scan.table, split), split.feature
        rank = ranking.index(feature) if feature in ranking else None
        if rank is not None and own.groups_alike(
            stumps[rank] if rank < len(stumps) else scan.best_stump(feature)
        ):
            chosen = worked(scan, own, self.labels, chosen=True)
            candidates[rank : rank + 1] = [chosen]
        else:
            chosen = worked_apart(scan, own, self.labels, steps.node)
            candidates.insert(sum(_outranks(scan, one, chosen) for one in candidates), chosen)
        if self.replay.model.tree.is_dictated[steps.node]:
            steps.dictated, steps.reason = True, "it was dictated"
            best = next((one for one in candidates if one.is_column_best), None)
            if best is not None and scan.method.score != "adjusted p":
                steps.cost = scan.tidy(best.score - chosen.score)
        elif chosen is not candidates[0] or feature != scan.winner or not chosen.is_column_best:
            steps.reason = why_not_best(self.replay, steps.node)


def _outranks(scan: NodeScan, one: Candidate, other: Candidate) -> bool:
    if scan.method.score == "adjusted p":
        return one.score <= other.score
    return one.score >= other.score - scan.tolerance and not one.excluded


def _add_average(steps: NodeSteps, scan: NodeScan) -> None:
    offered, many = list(filter(scan.is_offered, sorted(scan.offers))), scan.recipe.rule.many_valued
    steps.average_gain = float(scan.average_gain or 0.0)
    steps.averaged_gains = [
        float(scan.offers[at].score) / scan.weight for at in offered if not many[at]
    ]
    steps.many_valued = [scan.table.schema.names[at] for at in offered if many[at]]


def _drop_working(candidate: Candidate) -> None:
    """Keep only the figures that the ranking shows."""
    candidate.groups = []
    if candidate.test is not None:
        candidate.test = replace(candidate.test, expected=None)
    if candidate.grouping is not None:
        candidate.grouping = replace(candidate.grouping, categories=[], merges=[])
