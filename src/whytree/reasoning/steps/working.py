"""Work one node out: its rows, its candidates, and why the tree does what it does there."""

from dataclasses import dataclass, replace

import numpy as np

from whytree.errors import WhytreeError
from whytree.kernels.compiling import job_of
from whytree.kernels.records import ROWS
from whytree.kernels.threads import Threads
from whytree.reasoning.steps.candidates import add_search, listed, worked
from whytree.reasoning.steps.groups import MOST_GROUPS, group_of
from whytree.reasoning.steps.labels import Labels
from whytree.reasoning.steps.pruning import PruningHistory
from whytree.reasoning.steps.reasons import why_closed, why_not_best, why_not_split
from whytree.reasoning.steps.records import Branch, Candidate, NodeSteps
from whytree.reasoning.steps.replay import Replay
from whytree.reasoning.steps.scanning import Division, NodeScan
from whytree.tree import Array, branch_condition

FEW_ROWS = 30
MOST_RANKED = 10


@dataclass(frozen=True)
class Worker:
    replay: Replay
    labels: Labels
    threads: Threads
    max_candidates: int
    history: PruningHistory | None

    def work(self, node: int, rule: str) -> NodeSteps:
        rows, table = self.replay.rows_at(node)
        with job_of(table.n_cells):
            scan = NodeScan(self.replay, table, self.threads, self.labels.anonymous)
            steps = self._summary(scan, node, rule)
            if len(rows) <= FEW_ROWS and not self.labels.anonymous:
                self._list_rows(steps, scan, rows)
            if self.history is not None:
                own_only = self.labels.anonymous
                steps.pruning, steps.n_pruning = self.history.at(node, own_only=own_only)
            if not steps.branches:
                steps.reason = why_closed(scan, steps.depth)
            if not steps.reason:
                scan.run()
                self._compare(steps, scan)
        return steps

    def _summary(self, scan: NodeScan, node: int, rule: str) -> NodeSteps:
        model, classes = self.replay.model, self.replay.method.classes
        tree, rows = model.tree, None if self.labels.anonymous else scan.rows.layout
        total = group_of("all", scan.nodes, 0, bool(classes), rows)
        costs = None if model.costs is None else model.probabilities[node] @ model.costs
        return NodeSteps(
            node=node,
            depth=int(tree.depth[node]),
            rule=rule,
            total=total,
            probabilities=total.counts and [count / total.weight for count in total.counts],
            prediction=classes[model.decisions[node]] if classes else float(model.answers[node]),
            expected_costs=None if costs is None else costs.tolist(),
            branches=[
                Branch(
                    child,
                    self.labels.of(branch_condition(model, child), named=True, public=True),
                    int(tree.n_rows[child]),
                    self.replay.weight_at(child),
                )
                for child in tree.children(node)[:MOST_GROUPS]
            ],
        )

    def _list_rows(self, steps: NodeSteps, scan: NodeScan, rows: Array) -> None:
        steps.row_numbers = self.replay.row_numbers[rows].tolist()
        if scan.table.weights is not None and np.any(scan.table.weights != 1):
            steps.row_weights = scan.table.weights.tolist()

    def _compare(self, steps: NodeSteps, scan: NodeScan) -> None:
        names, ranking, constant = scan.table.schema.names, scan.ranking(), scan.is_constant()
        steps.n_candidates = len(ranking)
        if (test := scan.gain_test) is not None and test.averaged.any():
            steps.average_gain = float(test.average[0])
            steps.averaged_gains = test.gain[test.averaged].tolist()
            aside = np.flatnonzero(test.offered & ~test.averaged)
            steps.many_valued = [names[at] for at in aside]
        steps.constant = [names[at] for at in np.flatnonzero(constant)]
        barred = ~constant & (scan.scores == -np.inf)
        steps.barred = [names[at] for at in np.flatnonzero(barred)]
        # At a leaf, the best of the splits that were not made is enough.
        n_worked = self.max_candidates if steps.branches else 1
        leading = ranking[: max(n_worked, 0 if self.labels.anonymous else MOST_RANKED)]
        divisions = scan.divisions(leading) if leading else []
        steps.candidates = [worked(scan, division, self.labels) for division in divisions]
        steps.candidates += [listed(scan, at) for at in ranking[len(leading) : MOST_RANKED]]
        if steps.branches:
            self._mark_chosen(steps, scan, ranking, divisions)
        else:
            steps.reason = why_not_split(scan, steps, divisions, self.history)
        for rank, candidate in enumerate(steps.candidates):
            candidate.tied = rank > 0 and scan.ties(candidate, steps.candidates[0])
            if rank >= n_worked and not candidate.chosen:
                _drop_working(candidate)
            elif candidate.is_column_best and not (self.labels.anonymous or candidate.grouping):
                add_search(scan, candidate)

    def _mark_chosen(
        self, steps: NodeSteps, scan: NodeScan, ranking: list[int], divisions: list[Division]
    ) -> None:
        """Find the tree's own split among the candidates, or add it to them."""
        model, candidates = self.replay.model, steps.candidates
        feature = int(model.tree.feature[steps.node])
        rank = ranking.index(feature) if feature in ranking else len(ranking)
        best = divisions[rank] if rank < len(divisions) else None
        if best is None and feature in ranking:
            best = scan.divisions([feature])[0]
        if best is not None and self._is_own(best, steps.node):
            chosen = worked(scan, best._replace(model=model, node=steps.node), self.labels)
            candidates[rank : rank + 1] = [chosen]
        elif self.replay.method.score == "adjusted p":
            raise WhytreeError(
                f"Merging these rows does not give the groups at node {steps.node}. The fit had "
                "other values, or took its bins from a cluster's sample: fit again in memory."
            )
        else:
            chosen = worked(scan, scan.own_division(steps.node), self.labels, best=False)
            place = sum(
                other.score >= chosen.score - scan.slack and not other.excluded
                for other in candidates
            )
            candidates.insert(place, chosen)
        chosen.chosen = True
        if chosen is not candidates[0] or feature != scan.winner or not chosen.is_column_best:
            steps.reason = why_not_best(self.replay, steps.node)

    def _is_own(self, division: Division, node: int) -> bool:
        """Whether a split of the tree's column at this node divides the rows as the tree does."""
        tree, other = self.replay.model.tree, division.model.tree
        return (
            np.array_equal(
                division.groups.stats[:, ROWS] + division.n_spread, tree.n_rows[tree.children(node)]
            )
            and all(map(np.array_equal, tree.node_codes(node), other.node_codes(division.node)))
            and tree.missing[node] == other.missing[division.node]
        )


def _drop_working(candidate: Candidate) -> None:
    """Keep only the figures that the ranking shows."""
    candidate.groups = []
    if candidate.test is not None:
        candidate.test = replace(candidate.test, expected=None)
    if candidate.grouping is not None:
        candidate.grouping = replace(candidate.grouping, categories=[], merges=[])
