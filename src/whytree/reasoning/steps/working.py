"""Work one node out: its rows, its candidates, and why the tree does what it does there."""

from dataclasses import dataclass

import numpy as np

from whytree.kernels.compiling import job_of
from whytree.kernels.records import ROWS
from whytree.kernels.threads import Threads
from whytree.reasoning.steps.candidates import MOST_GROUPS, group_of, listed, worked
from whytree.reasoning.steps.labels import Labels
from whytree.reasoning.steps.reasons import why_closed, why_not_best, why_not_split
from whytree.reasoning.steps.records import Branch, NodeSteps
from whytree.reasoning.steps.replay import Replay
from whytree.reasoning.steps.scanning import Division, NodeScan
from whytree.tree import Array, branch_condition
from whytree.tree.wording import printable

FEW_ROWS = 30
MOST_RANKED = 10


@dataclass(frozen=True)
class Worker:
    replay: Replay
    labels: Labels
    threads: Threads
    max_candidates: int

    def work(self, node: int, rule: str) -> NodeSteps:
        rows, table = self.replay.rows_at(node)
        with job_of(table.n_cells):
            scan = NodeScan(self.replay, table, self.threads)
            steps = self._summary(scan, node, rule)
            if len(rows) <= FEW_ROWS and not self.labels.anonymous:
                self._list_rows(steps, scan, rows)
            if not steps.branches:
                steps.reason = why_closed(scan, steps.depth)
            if not steps.reason:
                scan.run()
                self._compare(steps, scan)
        return steps

    def _summary(self, scan: NodeScan, node: int, rule: str) -> NodeSteps:
        model, classes = self.replay.model, self.replay.method.classes
        tree, total = model.tree, group_of("all", scan.nodes, 0, bool(classes))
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
                )
                for child in tree.children(node)[:MOST_GROUPS]
            ],
        )

    def _list_rows(self, steps: NodeSteps, scan: NodeScan, rows: Array) -> None:
        steps.row_numbers = self.replay.row_numbers[rows].tolist()
        if scan.table.weights is not None and np.any(scan.table.weights != 1):
            steps.row_weights = scan.table.weights.tolist()
        if not scan.table.n_classes:
            steps.values = scan.table.target.tolist()

    def _compare(self, steps: NodeSteps, scan: NodeScan) -> None:
        names, ranking, constant = scan.table.schema.names, scan.ranking(), scan.is_constant()
        steps.n_candidates = len(ranking)
        steps.constant = [printable(names[at]) for at in np.flatnonzero(constant)]
        barred = ~constant & (scan.scores == -np.inf)
        steps.barred = [printable(names[at]) for at in np.flatnonzero(barred)]
        # At a leaf, the best of the splits that were not made is enough.
        leading = ranking[: self.max_candidates if steps.branches else 1]
        divisions = scan.divisions(leading) if leading else []
        candidates = [worked(scan, division, self.labels) for division in divisions]
        candidates += [listed(scan, feature) for feature in ranking[len(leading) : MOST_RANKED]]
        for candidate in candidates[1:]:
            candidate.tied = abs(candidate.score - candidates[0].score) <= scan.slack
        steps.candidates = candidates
        if steps.branches:
            self._mark_chosen(steps, scan, ranking, divisions)
        else:
            steps.reason = why_not_split(scan, steps, divisions)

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
            own = best._replace(model=model, node=steps.node)
            is_worked = rank < len(divisions) and not self.labels.anonymous
            chosen = candidates[rank] if is_worked else worked(scan, own, self.labels)
            chosen.tied = rank > 0 and abs(chosen.score - candidates[0].score) <= scan.slack
            candidates[rank : rank + 1] = [chosen]
        else:
            chosen = worked(scan, scan.own_division(steps.node), self.labels, best=False)
            place = sum(other.score >= chosen.score - scan.slack for other in candidates)
            candidates.insert(place, chosen)
        chosen.chosen = True
        if chosen is not candidates[0]:
            steps.reason = why_not_best(self.replay, steps.node)

    def _is_own(self, division: Division, node: int) -> bool:
        """Whether a split of the tree's column at this node divides the rows as the tree does."""
        tree, other = self.replay.model.tree, division.model.tree
        return (
            np.array_equal(division.groups.stats[:, ROWS], tree.n_rows[tree.children(node)])
            and all(map(np.array_equal, tree.node_codes(node), other.node_codes(division.node)))
            and tree.missing[node] == other.missing[division.node]
        )
