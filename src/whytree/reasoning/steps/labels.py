"""What to call a candidate's groups, and which categories may be named at all."""

from copy import copy

import numpy as np

from whytree.data.training import Training
from whytree.text.wording import counted, printable
from whytree.tree import Array, Condition, Model, branch_condition, path_conditions
from whytree.tree.category_lists import FEW_CATEGORIES, MOST_IN_FULL
from whytree.tree.condition import AND, EVERY_ROW, clause

SMALL_VOCABULARY, COMMON_ROWS = 12, 5


def rule_of(model: Model, node: int, below: int | None = None) -> str:
    """What is true of a node's rows; or only the last conditions, of those `below` an ancestor."""
    if below is None:
        conditions = path_conditions(model, node)
    else:
        steps = model.tree.path(node)[model.tree.depth[below] + 1 :]
        conditions = [branch_condition(model, step) for step in steps[-2:]]
    clauses = [clause(one, max_categories=FEW_CATEGORIES) for one in conditions]
    return "… " * (below is not None and len(steps) > 2) + AND.join(clauses) or EVERY_ROW


class Labels:
    """If `anonymous`, a category that could single out a training row is counted, never named."""

    def __init__(self, training: Training, anonymous: bool) -> None:
        self._training, self.anonymous = training, anonymous
        self._common: dict[int, Array] = {}
        self._reaching: dict[int, Condition] = {}
        self.row_numbers: Array | None = None
        """Of a node's rows, where its groups are to list them."""

    def at(self, model: Model, node: int, row_numbers: Array | None) -> "Labels":
        """The same for the groups of one node, which only some values can reach."""
        labels = copy(self)
        labels._reaching = {one.feature: one for one in path_conditions(model, node)}
        labels.row_numbers = row_numbers
        return labels

    def common(self, feature: int) -> Array:
        """By category: whether it is shared widely enough in the whole table to be named."""
        if feature not in self._common:
            cells = self._training.cells.column(feature)
            known, each = ~np.isnan(cells), self._training.counts
            counts = np.bincount(
                cells[known].astype(np.intp), None if each is None else each[known]
            )
            n_present = np.count_nonzero(counts)
            near_unique = 2 * n_present > counts.sum()
            is_vocabulary = n_present <= SMALL_VOCABULARY and not near_unique
            self._common[feature] = counts >= (0 if is_vocabulary else COMMON_ROWS)
        return self._common[feature]

    def of(self, condition: Condition, *, named: bool = False, public: bool = False) -> str:
        """A group's label. One that is `public` is in the tree already, for anyone to read."""
        condition = condition.within(self._reaching.get(condition.feature))
        if not condition.unseen_learned:
            condition = condition._replace(excluded=None)
        if self.anonymous and not public and condition.codes:
            condition = condition._replace(others=None)
            common = self.common(condition.feature)
            codes = frozenset(
                code for code in condition.codes if common[min(code, len(common) - 1)]
            )
            if n_rare := len(condition.codes) - len(codes):
                rare = counted(n_rare, "rare category", "rare categories")
                rest = condition._replace(codes=codes)
                said = codes or (rest.missing and rest.missing_learned)
                words = f"{self.of(rest)}, and {rare}" if said else rare
                return f"{printable(condition.column.name)}: {words}" if named else words
        # The branches that the tree does take are where its lists stand whole.
        most = MOST_IN_FULL if named and public else FEW_CATEGORIES
        return condition.describe(named=named, max_categories=most)
