"""Every row's merged rule, for a whole table at once.

Rows that end at one node share its rule, unless it does not mention a row's missing value, unseen
category or fraction among whole numbers. For that row, that one condition is reworded to be true.
"""

import numpy as np
import polars as pl

from whytree.predict import Located
from whytree.tree import Array, Condition, Model, merged_rules
from whytree.tree.condition import (
    AND,
    EVERY_ROW,
    admitting_missing,
    admitting_unseen,
    clause,
    stop_clause,
)

MOST_CATEGORIES = 20
"""A longer list is shortened, or a million reasons could run to gigabytes."""
MOST_PARTS = 3
"""A spread row gives the rules of this many of its leaves, heaviest first."""


def row_reasons(model: Model, located: Located) -> Array:
    """`row_rules` as an array, in which the rows that share a rule share one text."""
    if located.was_spread.any():
        return row_rules(model, located).to_numpy()
    texts, of_row = _wordings_at(model, located, slice(None), located.node)
    return np.array(texts, object)[of_row]


def row_rules(model: Model, located: Located) -> pl.Series:
    """A rule for each row that is true of it. For a spread row, `62%: rule; 38%: rule`."""
    spread = np.flatnonzero(located.was_spread)
    if not len(spread):
        return _rules_at(model, located, slice(None), located.node).alias("reason")
    whole = np.flatnonzero(~located.was_spread)
    nodes, shares, sizes = _heaviest_parts(located)
    rows = np.r_[np.tile(spread, MOST_PARTS), whole]
    texts = _rules_at(model, located, rows, np.r_[nodes.ravel(), located.node[whole]])
    percents = pl.Series(["<1%", *(f"{percent}%" for percent in range(1, 100)), ">99%"])
    pieces = []
    for rank, share in enumerate(shares):
        labels = "; " * (rank > 0) + percents + ": "
        own = (
            labels.gather(np.rint(share * 100).astype(int)),
            texts.slice(rank * len(spread), len(spread)),
        )
        pieces += [pl.when(pl.Series(sizes > rank)).then(piece) for piece in own]
    more = pl.format("; {} more", pl.Series(sizes - MOST_PARTS))
    pieces.append(pl.when(pl.Series(sizes > MOST_PARTS)).then(more))
    joined = pl.select(pl.concat_str(pieces, ignore_nulls=True)).to_series()
    place = np.empty(len(located.node), np.int64)
    place[np.r_[spread, whole]] = np.arange(len(place))
    return joined.append(texts.slice(nodes.size)).gather(place).alias("reason")


def _heaviest_parts(located: Located) -> tuple[Array, ...]:
    """The spread rows' nodes and shares, by rank and then row; and each row's count of parts."""
    batches = []
    for row, node, share in located.spread_parts():
        first = np.flatnonzero(np.diff(row, prepend=-1))
        sizes, left, picks = np.diff(first, append=len(row)), share.copy(), []
        # A few passes for the largest are far quicker than sorting every part.
        for _ in range(MOST_PARTS):
            largest = np.flatnonzero(left == np.repeat(np.maximum.reduceat(left, first), sizes))
            picks.append(largest[np.searchsorted(largest, first)])
            left[picks[-1]] = -1
        batches.append((node[np.array(picks)], share[np.array(picks)], sizes))
    return tuple(np.concatenate(arrays, axis=-1) for arrays in zip(*batches, strict=True))


def _rules_at(model: Model, located: Located, rows: Array | slice, nodes: Array) -> pl.Series:
    """The rule of each node, as worded for the row beside it."""
    texts, of_row = _wordings_at(model, located, rows, nodes)
    return pl.Series(texts, dtype=pl.String).gather(of_row)


def _wordings_at(
    model: Model, located: Located, rows: Array | slice, nodes: Array
) -> tuple[list[str], Array]:
    wordings = _Wordings(model, nodes)
    met_unseen = located.met_unseen[rows]
    for feature in model.tree.used_features.tolist():
        values = located.cells.column(feature)[rows]
        wordings.reword(feature, np.flatnonzero(np.isnan(values)), "missing")
        if model.schema.columns[feature].is_categorical:
            suspects = np.flatnonzero(met_unseen & ~np.isnan(values))
            wordings.reword_unseen(feature, suspects, values[suspects])
        elif model.schema.columns[feature].whole:
            wordings.reword(feature, np.flatnonzero(np.floor(values) < values), "unseen")
    texts = [AND.join(clauses.values()) or EVERY_ROW for clauses in wordings.clauses]
    return texts, wordings.of_row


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
            admitting = {"missing": admitting_missing, "unseen": admitting_unseen}.get(case)
            worded = admitting(condition) if admitting else condition
            exact = case == "unseen"
            self._words[key] = clause(worded, exact=exact, max_categories=MOST_CATEGORIES)
        return self._words[key]

    def reword(self, feature: int, rows: Array, case: str) -> None:
        """Give these rows a wording whose condition on `feature` is true of them."""
        if not len(rows):
            return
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
