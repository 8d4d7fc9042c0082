"""Answers for rows whose gaps send them down several branches, as weighted sums.

Each place where a row can end adds a term: what it predicts, times the share of the row that gets
there. That share is a product with one factor per column on the path, so the sums never nest.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from whytree.errors import WhytreeError
from whytree.export.decision_list import ways_out
from whytree.export.sql.conditions import ColumnSql, joined
from whytree.export.sql.dialects import Dialect
from whytree.tree import SPREAD, Array, Condition, Model

MAX_CHARACTERS = 200_000_000
_FEW_CLASSES = 3
"""Comparing sums in place repeats them, which is plainer than a subquery while they are few."""


class _Factor(NamedTuple):
    """All that a path asks of one column."""

    condition: Condition
    gap_share: float
    sql: str


class WeightedSums:
    def __init__(self, model: Model, columns: Mapping[int, ColumnSql], dialect: Dialect) -> None:
        self.model, self.columns, self.dialect = model, columns, dialect
        self._written = 0
        self._ends, self._shares = self._shares_of_ends()
        tree = model.tree
        spreading = np.unique(tree.feature[(tree.missing == SPREAD) & ~tree.is_leaf])
        self.applies = joined([columns[feature].is_gap for feature in spreading.tolist()], " OR ")
        """True of every row that might be spread."""

    def probability(self, position: int) -> str:
        return self._sum(self.model.probabilities[self._ends, position])

    def decision(self, labels: list[str]) -> str:
        """The label of the first class whose merit is within the model's slack of the best."""
        merits = self.model.merits(self.model.probabilities[self._ends])
        sums = [self._sum(merit) for merit in merits.T]
        once = self.dialect.once
        if once is None or len(labels) <= _FEW_CLASSES:
            self._count(sum(len(text) * position for position, text in enumerate(sums)))
            return self._first_best(sums, labels)
        names = [f"whytree_merit_{position}" for position in range(len(sums))]
        named = ",\n".join(f"{text} AS {name}" for text, name in zip(sums, names, strict=True))
        choice = self._first_best([f"whytree.{name}" for name in names], labels)
        return f"(SELECT {choice}\nFROM ({once.format(named)}) AS whytree)"

    def _first_best(self, merits: list[str], labels: list[str]) -> str:
        # A class that failed its test is not the best, so each need only face those after it.
        lines, margin = ["CASE"], self.dialect.near_double(self.model.slack)
        for position, label in enumerate(labels[:-1]):
            best = self._greatest(merits[position + 1 :])
            lines.append(f"WHEN {merits[position]} >= {best} - {margin} THEN {label}")
        return "\n".join([*lines, f"ELSE {labels[-1]} END"]) if len(labels) > 1 else labels[0]

    def _greatest(self, values: list[str]) -> str:
        if self.dialect.name == "tsql" and len(values) > 1:
            # GREATEST came only with SQL Server 2022.
            rows = ", ".join(f"({value})" for value in values)
            return f"(SELECT MAX(merit) FROM (VALUES {rows}) AS merits (merit))"
        while len(values) > 1:
            # SQLite's functions take 127 arguments at most.
            groups = [values[start : start + 100] for start in range(0, len(values), 100)]
            values = [
                self.dialect.greatest.format(", ".join(group)) if group[1:] else group[0]
                for group in groups
            ]
        return values[0]

    def _sum(self, values: Array) -> str:
        double = self.dialect.near_double
        pairs = zip(values.tolist(), self._shares, strict=True)
        terms = [f"{double(value)} * {share}" for value, share in pairs if value]
        self._count(sum(map(len, terms)))
        return "(" + joined(terms or [double(0.0)], "\n  + ") + ")"

    def _count(self, characters: int) -> None:
        self._written += characters
        if self._written > MAX_CHARACTERS:
            raise WhytreeError(
                f"Spreading gaps over this tree takes more than {MAX_CHARACTERS:,} characters of "
                "SQL. Fit a smaller tree or use another algorithm, or export it as Python."
            )

    def _shares_of_ends(self) -> tuple[list[int], list[str]]:
        """Each node at which a row can end, and the share of the row that does."""
        tree = self.model.tree
        ends, shares = [], []
        waiting: list[tuple[int, bool, dict[int, _Factor]]] = [(0, False, {})]
        while waiting:
            node, is_end, factors = waiting.pop()
            if is_end:
                ends.append(node)
                shares.append(joined([factor.sql for factor in factors.values()], " * "))
                self._count(len(shares[-1]))
                continue
            for way in reversed(ways_out(self.model, node)):
                condition, share = way.condition, float(way.condition.missing)
                if condition.spread:
                    share = float(tree.weight[way.node] / tree.weight[node])
                if earlier := factors.get(condition.feature):
                    condition, share = earlier.condition & condition, earlier.gap_share * share
                if condition.present or share:
                    factor = _Factor(condition, share, self._factor(condition, share))
                    waiting.append((way.node, way.ends, {**factors, condition.feature: factor}))
        return ends, shares

    def _factor(self, condition: Condition, gap_share: float) -> str:
        column = self.columns[condition.feature]
        gap = f" WHEN {column.is_gap} THEN {self.dialect.near_double(gap_share)}"
        return f"CASE{gap if gap_share else ''} WHEN {column.test(condition)} THEN 1 ELSE 0 END"
