"""The tables of the solution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from whytree.reasoning.steps.document import Tabular
from whytree.reasoning.steps.formulas import Formulas
from whytree.reasoning.steps.records import (
    Candidate,
    Group,
    Grouping,
    NodeSteps,
    Pruned,
    Significance,
)

MOST_LINES = 20
MOST_CLASSES = 8
LONGEST_SPLIT = 32
_ACTIONS = {"kept": "keep", "leaf": "prune", "raised": "raise", "collapsed": "undo"}


def shown_classes(total: Group) -> list[int]:
    """The classes that a node's tables show: those present, or the commonest of very many."""
    counts = total.counts or []
    present = [at for at, count in enumerate(counts) if count]
    return sorted(sorted(present, key=lambda at: -counts[at])[:MOST_CLASSES])


def _table(rows: list[dict[str, str]], words: Sequence[str], n_more: int = 0) -> Tabular:
    """From a cell per heading for each row. The first column and those in `words` align left."""
    head = list(dict.fromkeys(name for row in sorted(rows, key=len)[::-1] for name in row))
    head = [name for name in head if any(row.get(name) for row in rows)]
    cells = [[row.get(name, "") for name in head] for row in rows]
    left = (0, *(at for at, name in enumerate(head) if name in words))
    return Tabular(_and_more([head, *cells], n_more), left)


def _and_more(rows: list[list[str]], n_more: int) -> list[list[str]]:
    return rows + [[f"and {n_more:,} more", *[""] * (len(rows[0]) - 1)]] * (n_more > 0)


@dataclass(frozen=True)
class Tables:
    formulas: Formulas

    def groups(
        self,
        total: Group,
        column: str,
        groups: list[Group],
        n_groups: int,
        test: Significance | None,
    ) -> Tabular:
        """Counts by class, beside those that a test expects; or a number target's means."""
        formulas, method, classes = self.formulas, self.formulas.method, shown_classes(total)
        expected = test and test.expected
        size = method.size_name.capitalize()
        has_impurity = not (method.tests and classes)
        head = [method.classes[at] + " (expected)" * bool(expected) for at in classes]
        head += ["Total"] if classes else [size, method.statistic.capitalize()]
        rows = [[column, *head, *[formulas.impurity_name] * has_impurity]]
        for place, group in enumerate(groups[:MOST_LINES]):
            cells = [formulas.count((group.counts or [])[at]) for at in classes]
            if expected:
                pairs = zip(cells, classes, strict=True)
                cells = [f"{cell} ({formulas.count(expected[place][at])})" for cell, at in pairs]
            cells.append(formulas.count(group.weight))
            if group.mean is not None:
                cells.append(formulas.count(group.mean))
            rows.append([group.label, *cells, *[formulas.number(group.impurity)] * has_impurity])
        if groups[0].row_numbers is None:
            return Tabular(_and_more(rows, n_groups - MOST_LINES))
        members = (", ".join(map(str, group.row_numbers or ())) for group in groups)
        rows = [[*row, last] for row, last in zip(rows, ["Row numbers", *members], strict=False)]
        return Tabular(_and_more(rows, n_groups - MOST_LINES), (0, len(rows[0]) - 1))

    def trials(self, candidate: Candidate) -> Tabular:
        number, name = self.formulas.number, "χ²" if candidate.test else "Gain"
        best = max(trial.score for trial in candidate.trials)
        rows = [
            {
                "Threshold": trial.split,
                name: number(trial.score),
                "": "best" if trial.best else "tie" * (trial.score >= best * (1 - 1e-9)),
            }
            for trial in candidate.trials
        ]
        return _table(rows, [""])

    def _test_cells(self, test: Significance) -> dict[str, str]:
        return {
            "χ²" if self.formulas.method.classes else "F": self.formulas.number(test.statistic),
            "df": f"{test.df:,}",
            "p": self.formulas.from_log(test.log_p),
        }

    def merges(self, grouping: Grouping) -> Tabular:
        rows = [
            {"One group": merge.first, "The other": merge.second}
            | self._test_cells(merge.test)
            | {"": merge.outcome}
            for merge in grouping.merges
        ]
        return _table(rows, ["The other", ""])

    def ranking(self, steps: NodeSteps) -> Tabular:
        return _table([self._ranked(one) for one in steps.candidates], ["Split", ""])

    def _ranked(self, candidate: Candidate) -> dict[str, str]:
        formulas, method = self.formulas, self.formulas.method
        figures = {f"Weighted {method.impurity}": candidate.weighted_impurity}
        if method.score == "gain ratio":
            figures = {"Gain": candidate.gain, "Split information": candidate.split_information}
        cells = {name: formulas.number(it) for name, it in figures.items() if it is not None}
        if method.tests:
            cells = self._test_cells(candidate.test) if candidate.test else {}
        if candidate.grouping is not None:
            cells["Multiplier"] = formulas.from_log(candidate.grouping.log_multiplier)
        split, sides = candidate.split, candidate.split.split(" | ")
        if len(split) > LONGEST_SPLIT and len(sides) == candidate.n_groups == 2:
            split = f"{min(sides, key=len)} | the rest"
        if len(split) > LONGEST_SPLIT and candidate.n_groups:
            split = f"{candidate.n_groups:,} groups"
        score = "χ²" if method.score == "chi-square" else method.score.capitalize()
        return {
            "Column": candidate.column,
            "Split": split,
            **cells,
            score: formulas.score(candidate),
            "": "chosen" if candidate.chosen else candidate.excluded or "tie" * candidate.tied,
        }

    def pruning(self, decisions: list[Pruned]) -> Tabular:
        number, count = self.formulas.number, self.formulas.count
        rows = [
            {
                "Where": one.where,
                "Split on": one.column,
                "N": count(one.weight),
                "E": count(one.errors),
                "As a leaf": number(one.as_leaf),
                "With it": number(one.as_subtree),
                "Raised": "" if one.as_raised is None else number(one.as_raised),
                "": _ACTIONS[one.action],
            }
            for one in decisions
        ]
        return _table(rows, ["Split on", ""])

    def branches(self, steps: NodeSteps, n_branches: int) -> Tabular:
        size = self.formulas.method.size_name.capitalize()
        is_weighted = any(not math.isclose(branch.weight, branch.rows) for branch in steps.branches)
        rows = [
            {
                "Branch": branch.condition,
                "Rows": f"{branch.rows:,}",
                size: self.formulas.count(branch.weight) * is_weighted,
                "": f"→ node {branch.node}",
            }
            for branch in steps.branches[:MOST_LINES]
        ]
        return _table(rows, [""], n_branches - MOST_LINES)
