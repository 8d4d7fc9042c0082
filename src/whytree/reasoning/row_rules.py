"""Every row's merged rule, for a whole table at once.

Rows that end at one node share its rule. The exceptions are rows with a gap or an unseen category
that the rule does not mention: for them, that one condition is reworded so as to be true.
"""

import numpy as np
import polars as pl

from whytree.predict import Located
from whytree.tree import Array, Condition, Model, merged_rules
from whytree.tree.rules import AND, EVERY_ROW, admitting_gap, admitting_unseen, clause, stop_clause

MOST_CATEGORIES = 20
"""A longer list is shortened, or a million reasons could run to gigabytes."""
MOST_PARTS = 3
"""A row that a gap spread gives the rules of this many of its leaves, heaviest first."""


def row_rules(model: Model, located: Located) -> pl.Series:
    """A rule for each row that is true of it. For a spread row, `62%: rule; 38%: rule`."""
    spread = located.was_spread
    whole = np.flatnonzero(~spread)
    if not spread.any():
        return _rules_at(model, located, whole, located.node).alias("reason")
    row, node, share, rank, others = _heaviest_parts(located)
    texts = _rules_at(model, located, np.r_[whole, row], np.r_[located.node[whole], node])
    percents = pl.Series(["<1%: ", *(f"{percent}%: " for percent in range(1, 100)), ">99%: "])
    parts = percents.gather(np.rint(share * 100).astype(int)) + texts[len(whole) :]
    first, beyond = np.flatnonzero(rank == 0), len(rank)
    # One more entry, a null, stands in where a row has fewer parts.
    parts, rank = parts.extend_constant(None, 1), np.r_[rank, [-1] * MOST_PARTS]
    slots = [
        parts.gather(np.where(rank[first + n] == n, first + n, beyond)) for n in range(MOST_PARTS)
    ]
    more = pl.when(pl.lit(pl.Series(others)) > 0).then(pl.format("{} more", pl.Series(others)))
    joined = pl.select(pl.concat_str(*slots, more, separator="; ", ignore_nulls=True)).to_series()
    place = np.empty(len(spread), np.int64)
    place[np.r_[whole, row[first]]] = np.arange(len(spread))
    return texts[: len(whole)].append(joined).gather(place).alias("reason")


def _heaviest_parts(located: Located) -> tuple[Array, ...]:
    """The row, node, share and rank of each part that is shown, and per row how many are not."""
    batches = []
    for row, node, share in located.spread_parts():
        order = np.lexsort((-share, row))
        first = np.flatnonzero(np.diff(row, prepend=-1))
        sizes = np.diff(first, append=len(row))
        rank = np.arange(len(row)) - np.repeat(first, sizes)
        shown = order[rank < MOST_PARTS]
        kept = row[shown], node[shown], share[shown], rank[rank < MOST_PARTS]
        batches.append((*kept, sizes - MOST_PARTS))
    return tuple(map(np.concatenate, zip(*batches, strict=True)))


def _rules_at(model: Model, located: Located, rows: Array, nodes: Array) -> pl.Series:
    """The rule of each node, as worded for the row beside it."""
    wordings = _Wordings(model, nodes)
    met_unseen = located.met_unseen[rows]
    for feature in model.tree.used_features.tolist():
        column = located.cells.column(feature)
        values = column if len(rows) == len(column) and not model.tree.spreads else column[rows]
        wordings.reword(feature, np.flatnonzero(np.isnan(values)), "gap")
        if model.schema.columns[feature].is_categorical:
            suspects = np.flatnonzero(met_unseen & ~np.isnan(values))
            wordings.reword_unseen(feature, suspects, values[suspects])
    texts = [AND.join(clauses.values()) or EVERY_ROW for clauses in wordings.clauses]
    return pl.Series(texts, dtype=pl.String).gather(wordings.of_row)


class _Wordings:
    """The distinct wordings of rules met so far, and which one each row has."""

    def __init__(self, model: Model, nodes: Array) -> None:
        self.conditions: list[dict[int, Condition]] = []
        self.clauses: list[dict[int, str]] = []
        """For each wording, by column: the condition, and its words."""
        self._words: dict[tuple[int, str], str] = {}
        reached = (np.bincount(nodes, minlength=model.tree.node_count) > 0).tolist()
        of_node = np.zeros(model.tree.node_count, np.int64)
        for node, rule in merged_rules(model):
            if reached[node]:
                of_node[node] = len(self.clauses)
                self.conditions.append({condition.feature: condition for condition in rule})
                self.clauses.append({one.feature: self._clause(one, "plain") for one in rule})
                if not model.tree.is_leaf[node]:
                    self.clauses[-1][-1] = stop_clause(model, node)
        self.of_row = of_node[nodes]

    def _clause(self, condition: Condition, case: str) -> str:
        # Rules share their ancestors' conditions, which `conditions` keeps alive.
        key = id(condition), case
        if key not in self._words:
            admitting = {"gap": admitting_gap, "unseen": admitting_unseen}.get(case)
            worded = admitting(condition) if admitting else condition
            exact = case == "unseen"
            self._words[key] = clause(worded, exact=exact, max_categories=MOST_CATEGORIES)
        return self._words[key]

    def reword(self, feature: int, rows: Array, case: str) -> None:
        """Give these rows a wording whose condition on `feature` is true of them."""
        current = self.of_row[rows]
        successor = np.arange(len(self.clauses))
        for old in np.flatnonzero(np.bincount(current)).tolist():
            if (condition := self.conditions[old].get(feature)) is not None:
                words = self._clause(condition, case)
                if words != self.clauses[old][feature]:
                    successor[old] = len(self.clauses)
                    self.conditions.append(self.conditions[old])
                    self.clauses.append(self.clauses[old] | {feature: words})
        self.of_row[rows] = successor[current]

    def reword_unseen(self, feature: int, rows: Array, codes: Array) -> None:
        """The same for those of these rows whose category the condition does not list."""
        width = int(codes.max(initial=0)) + 2
        pairs, pair = np.unique(
            self.of_row[rows] * width + codes.astype(int) + 1, return_inverse=True
        )
        unlisted = [
            feature in (rule := self.conditions[old]) and code - 1 not in rule[feature].codes
            for old, code in (divmod(one, width) for one in pairs.tolist())
        ]
        self.reword(feature, rows[np.array(unlisted, bool)[pair]], "unseen")
