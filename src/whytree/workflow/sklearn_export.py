"""A model as scikit-learn's own tree, for the tools that take nothing else."""

import logging
from dataclasses import replace
from decimal import Decimal
from typing import Any, NoReturn

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED

from whytree.errors import WhytreeError
from whytree.predict import Located, locate
from whytree.text.wording import counted, listed, quoted
from whytree.tree import SPREAD, STOP, Array, Column, Model, as_model

_CRITERIA = {"Gini": "gini", "entropy": "entropy", "variance": "squared_error"}
_CRITERIA |= {"half deviance": "poisson", "absolute error": "absolute_error"}
"""By impurity, which scikit-learn's plots label with the criterion."""


def to_sklearn(model: Any, X: Any = None) -> DecisionTreeClassifier | DecisionTreeRegressor:
    """A fitted scikit-learn tree with the same answers, or an error that says why there is none.

    It reads numbers as float32. With `X`, each threshold is set so that those rows keep their
    answers all the same, and this is checked. Without, a warning names the columns in which that
    rounding can move a row.
    """
    model = as_model(model)
    _require_plain_splits(model)
    located = None if X is None else locate(model, X)
    columns = model.schema.columns
    # It would fail on text even in a column that it never tests.
    kept = [at for at, one in enumerate(columns) if _is_numeric(one) or not model.schema.named]
    if not kept:
        _refuse("none of its columns holds numbers.")
    kind = DecisionTreeClassifier if model.is_classifier else DecisionTreeRegressor
    # A fit of one row has whatever private state this version of scikit-learn expects.
    estimator = kind(criterion=_CRITERIA[model.target.impurity]).fit(np.zeros((1, len(kept))), [1])
    with np.errstate(over="ignore", invalid="ignore"):
        binary = _BinaryTree(model, _thresholds(model, located))
        tree = binary.tree(kept, estimator.tree_)
        if located is not None:
            _require_same_leaves(tree, binary.source, located, kept)
        else:
            _warn_of_rounding(model)
    estimator.tree_, estimator.max_depth = tree, tree.max_depth or None
    if model.schema.named:
        estimator.feature_names_in_ = np.array([columns[at].name for at in kept], object)
    if model.is_classifier:
        estimator.classes_, estimator.n_classes_ = model.classes.copy(), np.intp(model.target.width)
    return estimator


def _refuse(reason: str) -> NoReturn:
    raise WhytreeError(
        f"scikit-learn's tree cannot hold this one: {reason} "
        "whytree's own shap_values, pictures and exports take it as it is."
    )


def _is_numeric(column: Column) -> bool:
    return column.kind == "number" or column.category_type is bool


def _require_plain_splits(model: Model) -> None:
    tree, columns = model.tree, model.schema.columns
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        column, missing = columns[tree.feature[node]], tree.missing[node]
        if not _is_numeric(column):
            holds = "categories" if column.is_categorical else "dates"
            _refuse(f"it splits on the {holds} of {quoted(column.name)}, not on numbers.")
        if missing in (SPREAD, STOP):
            way = "goes down every branch" if missing == SPREAD else "stops at the split"
            _refuse(f"a row that lacks {quoted(column.name)} {way}, instead of taking one branch.")
        for marker in column.marked_numbers:
            if np.searchsorted(tree.node_cuts(node), marker) != missing:
                _refuse(f"{column.text(marker)} in {quoted(column.name)} means a missing value.")


def _decisive_values(model: Model) -> Array:
    """The nodes' values, such that the first of the largest is the class that each predicts."""
    if not model.is_classifier:
        return model.values
    likeliest = replace(model, costs=None).decisions
    if n_changed := np.count_nonzero((likeliest != model.decisions) & model.tree.is_leaf):
        leaves = counted(int(n_changed), "leaf", "leaves")
        _refuse(f"its costs choose another class than the likeliest in {leaves}.")
    values = model.values.copy()
    # A tie within rounding becomes an exact one.
    values[np.arange(len(values)), likeliest] = values.max(axis=1)
    return values


# Float32.


def _thresholds(model: Model, located: Located | None) -> Array:
    """For each cut, the threshold that a float32 is compared with.

    Values on both sides of a cut can round to one float32. That goes low, so that a value on the
    cut does, unless the rows have such values only above the cut.
    """
    tree = model.tree
    rounded = _narrowed(tree.cuts)
    thresholds = np.maximum(tree.cuts, rounded)
    feature = np.repeat(tree.feature, np.diff(tree.cut_start))
    for at in np.unique(feature).tolist():
        own = np.flatnonzero(feature == at)
        if located is None:
            for cut in tree.cuts[own].tolist():
                _require_coarse(model.schema.columns[at], cut)
            continue
        below, above = map(_narrowed, neighbours(located.cells.column(at), tree.cuts[own]))
        high = own[(above == rounded[own]) & (below != rounded[own])]
        thresholds[high] = np.minimum(tree.cuts[high], np.nextafter(rounded[high], -np.inf))
    return thresholds


def _narrowed(values: Any) -> Array:
    return np.asarray(values, np.float32).astype(float)


def neighbours(values: Array, cuts: Array) -> tuple[Array, Array]:
    """The nearest of these values at or below each cut, and above it. Infinite if there is none."""
    ordered = np.concatenate(([-np.inf], np.sort(values[np.isfinite(values)]), [np.inf]))
    above = np.searchsorted(ordered, cuts, "right").clip(1, len(ordered) - 1)
    return ordered[above - 1], ordered[above]


def _require_coarse(column: Column, cut: float) -> None:
    """A cut has as many digits as it took to part two training values."""
    rounded, next_up = _narrowed([cut, np.nextafter(cut, np.inf)])
    last_digit = Decimal(repr(cut)).normalize().as_tuple().exponent
    is_coarse = isinstance(last_digit, int) and 10.0**last_digit >= np.spacing(np.float32(abs(cut)))
    parts_whole_numbers = rounded == cut and cut % 1 == 0.5
    if not (is_coarse or parts_whole_numbers or rounded != next_up):
        _refuse(
            f"it cuts {quoted(column.name)} at {column.text(cut)}, more finely than float32 tells "
            "numbers apart. Pass X, to have the answers checked on those rows instead."
        )


def _warn_of_rounding(model: Model) -> None:
    """No threshold parts a cut from the numbers just above it that have the same float32."""
    tree, columns = model.tree, model.schema.columns
    feature = np.repeat(tree.feature, np.diff(tree.cut_start))
    is_whole = np.array([column.whole for column in columns])[feature]
    above = np.where(is_whole, np.floor(tree.cuts) + 1, np.nextafter(tree.cuts, np.inf))
    if len(blurred := np.unique(feature[_narrowed(above) == _narrowed(tree.cuts)])):
        names = listed((quoted(columns[at].name) for at in blurred), 3)
        logging.getLogger("whytree").warning(
            f"scikit-learn rounds numbers to float32, so a value of {names} that is above a "
            "threshold by under 1 part in 8 million may go low. Pass X to have its rows checked."
        )


def _require_same_leaves(tree: Any, source: Array, located: Located, kept: list[int]) -> None:
    rows = np.zeros((located.cells.n_rows, len(kept)), np.float32)
    for at in located.tree.used_features.tolist():
        rows[:, kept.index(at)] = located.cells.column(at)
    if n_moved := np.count_nonzero(source[tree.apply(rows)] != located.node):
        _refuse(
            f"as float32, {counted(int(n_moved), 'row')} of X would reach another leaf. Fit on "
            "float32 numbers, or take a constant off a column of large ones."
        )


# The tree.


class _BinaryTree:
    """Numbered depth first, as scikit-learn's are. A multiway split becomes a chain of tests."""

    def __init__(self, model: Model, thresholds: Array) -> None:
        self._model, self._thresholds = model, thresholds
        self._node_values, size = _decisive_values(model), 2 * model.tree.n_leaves - 1
        self._nodes = np.zeros(size, NODE_DTYPE)
        self._nodes["left_child"] = self._nodes["right_child"] = TREE_LEAF
        self._nodes["feature"] = self._nodes["threshold"] = TREE_UNDEFINED
        self._values, self._depth = np.zeros((size, 1, model.target.width)), np.zeros(size, int)
        self.source = np.zeros(size, np.intp)
        """The model's own node, for each leaf."""
        # Siblings that are yet to be told apart, the thresholds between them, and their parent.
        waiting: list[tuple[list[int], list[float], int]] = [([0], [], -1)]
        for at in range(size):
            siblings, between, parent = waiting.pop()
            if at:
                self._nodes["left_child" if at == parent + 1 else "right_child"][parent] = at
                self._depth[at] = self._depth[parent] + 1
            self._describe(at, siblings)
            if not between and not model.tree.is_leaf[siblings[0]]:
                siblings, between = self._branches(siblings[0])
            if between:
                self._test(at, siblings[0], between[0])
                waiting += [(siblings[1:], between[1:], at), (siblings[:1], [], at)]

    def _branches(self, split: int) -> tuple[list[int], list[float]]:
        """A split's children from low to high, and the thresholds between them."""
        tree = self._model.tree
        column = self._model.schema.columns[tree.feature[split]]
        between = self._thresholds[tree.cut_start[split] : tree.cut_start[split + 1]].tolist()
        branches = list(range(len(between) + 1))
        if column.is_categorical:
            by_code, unseen = tree.branch_by_code(split), int(tree.unseen[split])
            taken = (by_code.get(int(column.code_of(truth)), unseen) for truth in (False, True))
            branches = list(dict.fromkeys(taken))
            between = [0.5] * (len(branches) - 1)
        if tree.missing[split] not in branches:
            branches, between = [*branches, int(tree.missing[split])], [*between, np.inf]
        return [tree.children(split)[branch] for branch in branches], between

    def _test(self, at: int, low: int, threshold: float) -> None:
        tree, node = self._model.tree, self._nodes[at]
        split = tree.parent[low]
        node["feature"], node["threshold"] = tree.feature[split], threshold
        node["missing_go_to_left"] = tree.first_child[split] + tree.missing[split] == low

    def _describe(self, at: int, siblings: list[int]) -> None:
        tree, node = self._model.weighted_tree, self._nodes[at]
        weight, values = tree.weight[siblings], self._node_values[siblings]
        node["n_node_samples"] = tree.n_rows[siblings].sum()
        node["weighted_n_node_samples"], self.source[at] = weight.sum(), siblings[0]
        node["impurity"], self._values[at] = tree.impurity[siblings[0]], values[0]
        if siblings[1:] and weight.any():
            self._values[at] = weight @ values / weight.sum()
            node["impurity"] = self._pooled_loss(siblings) / weight.sum()

    def _pooled_loss(self, siblings: list[int]) -> float:
        target: Any = self._model.target
        tree = self._model.weighted_tree
        outcome, weight = tree.outcome[siblings], tree.weight[siblings]
        if self._model.is_classifier:
            return target.loss_of(outcome.sum(axis=0, keepdims=True))[0]
        between = target.divergence(outcome[:, 0], weight @ outcome / weight.sum())
        return weight @ (tree.impurity[siblings] + between)

    def tree(self, kept: list[int], like: Any) -> Any:
        """Over these of the model's columns, as the tree that it is `like` is."""
        nodes, is_split = self._nodes.copy(), self._nodes["feature"] >= 0
        nodes["feature"][is_split] = np.searchsorted(kept, nodes["feature"][is_split])
        if "split_kind" in NODE_DTYPE.names:  # From scikit-learn 1.10. A threshold is 0.
            nodes["split_kind"][~is_split] = TREE_LEAF
        kind, (n_features, _, *others), _ = like.__reduce__()
        tree = kind(n_features, np.array([self._model.target.width], np.intp), *others)
        sizes = {"max_depth": int(self._depth.max()), "node_count": len(nodes)}
        tree.__setstate__(sizes | {"nodes": nodes, "values": self._values})
        return tree
