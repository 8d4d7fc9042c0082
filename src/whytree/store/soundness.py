"""Check a model from a file before anything trusts it. Kernels do not check their indices."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from whytree.data.encoding import DAY
from whytree.data.limits import MAX_CLASSES
from whytree.tree import LEAF, SPREAD, STOP, Array, Column, Model, PruningTable, Tree
from whytree.tree.plan import checked_name, checked_plan


def _require(condition: Any, fault: str) -> None:
    if not np.all(condition):
        raise ValueError(fault)


def check_model(model: Model) -> None:
    """Raise ValueError, naming the fault, unless every part of the model fits the others."""
    tree, columns = model.tree, model.schema.columns
    _require(
        columns and len(set(model.schema.names)) == len(columns), "column names repeat or lack"
    )
    for column in columns:
        _check_column(column)
    _check_shape(tree, len(columns))
    _check_splits(tree, columns)
    _check_statistics(model)
    _check_options(model)
    for node, name in model.node_names.items():
        _require(0 <= node < tree.node_count, "a name has no node")
        checked_name(name, f"node {node}")
    _require(model.shown_class in (None, *range(len(model.target.classes))), "no such class")
    if model.pruning is not None:
        _check_pruning(model.pruning)


def _check_options(model: Model) -> None:
    """Those that a fit stores in a settled form. The algorithm checks the rest when it is made."""
    if (plan := model.params.get("plan")) is not None:
        checked_plan(plan)  # Text would be taken for the path of a file to read.
    _require(isinstance(model.params.get("group", ""), str), "the group is not a column's name")
    if (directions := model.params.get("monotonic_cst")) is not None:
        ordered = {column.name for column in model.schema.columns if column.kind != "category"}
        are_valid = isinstance(directions, dict) and all(
            name in ordered and sign in (-1, 1) for name, sign in directions.items()
        )
        _require(are_valid and model.target.width <= 2, "the directions are not valid")


def _check_column(column: Column) -> None:
    categories = column.categories
    kinds = {float if type(category) is int else type(category) for category in categories}
    fault = f"the categories of {column.name!r} repeat or are of mixed types"
    _require(len(kinds) <= column.is_categorical and len(set(categories)) == len(categories), fault)


def _check_shape(tree: Tree, n_columns: int) -> None:
    n_nodes = tree.node_count
    sizes = {"cut_start": n_nodes + 1, "code_start": n_nodes + 1, "cuts": None, "codes": None}
    sizes["code_branch"] = len(tree.codes)
    for name, array in tree.arrays().items():
        _require(sizes.get(name, n_nodes) in (None, len(array)), f"{name} has the wrong length")
    _require(n_nodes > 0 and tree.is_leaf | (tree.n_children >= 2), "a split has too few branches")
    _require(tree.n_children.sum(dtype=np.int64) == n_nodes - 1, "the nodes do not form one tree")
    _require(tree.parent < np.arange(n_nodes), "a node comes before its parent")
    in_range = (tree.feature >= 0) & (tree.feature < n_columns)
    _require(np.where(tree.is_leaf, tree.feature == LEAF, in_range), "a split has no such column")
    for start, items in ((tree.cut_start, tree.cuts), (tree.code_start, tree.codes)):
        covers = start[0] == 0 and start[-1] == len(items)
        _require(covers and np.diff(start) >= 0, "a split's cuts or categories are out of range")


def _ascend_within(items: Array, owner: Array) -> Array:
    return (owner[:-1] != owner[1:]) | (items[:-1] < items[1:])


def _check_splits(tree: Tree, columns: tuple[Column, ...]) -> None:
    nodes, feature, splits = np.arange(tree.node_count), tree.feature.clip(0), ~tree.is_leaf
    categorical = np.array([column.is_categorical for column in columns])[feature] & splits
    n_cuts, n_codes = np.diff(tree.cut_start), np.diff(tree.code_start)
    _require((n_codes > 0) == categorical, "a split's categories do not suit its column")
    _require((n_cuts == 0) | (splits & ~categorical), "a split's cuts do not suit its column")
    _require((n_cuts < tree.n_children) | ~splits, "a split has more intervals than branches")
    for route in (tree.missing, tree.unseen):
        _require((route < tree.n_children) | (route == STOP), "a default branch is out of range")
    _require(tree.unseen != SPREAD, "an unseen category cannot be spread")

    cut_owner, code_owner = np.repeat(nodes, n_cuts), np.repeat(nodes, n_codes)
    _require(_ascend_within(tree.cuts, cut_owner), "a split's cuts do not ascend")
    _require(_ascend_within(tree.codes, code_owner), "a split's categories do not ascend")
    per_day = np.array([{"date": 1, "datetime": DAY}.get(one.kind, 0) for one in columns], float)
    unit = per_day[feature[cut_owner]]
    moments, unit = tree.cuts[unit > 0], unit[unit > 0]
    in_calendar = np.abs(moments) * (DAY / unit) < 2.0**63  # As NumPy's microseconds.
    _require(in_calendar & (moments == np.floor(moments)), "a cut is not a date")
    n_categories = np.array([len(column.categories) for column in columns])[feature[code_owner]]
    _require((tree.codes >= 0) & (tree.codes < n_categories), "a split has no such category")
    branch = tree.code_branch
    _require((branch >= 0) & (branch < tree.n_children[code_owner]), "a branch is out of range")

    reached = (
        nodes - tree.first_child[tree.parent] <= np.where(categorical, -1, n_cuts)[tree.parent]
    )
    reached[tree.first_child[code_owner] + branch] = True
    reached[(tree.first_child + tree.missing)[splits & (tree.missing >= 0)]] = True
    _require(reached[1:], "no value leads to one of the branches")


def _check_statistics(model: Model) -> None:
    tree = model.tree
    width = model.target.width
    _require(tree.outcome.shape[1:] == (width,), "the outcomes do not match the classes")
    if tree.value is not None:
        _require(tree.value.shape[1:] == (width,), "the values do not match the classes")
        _require(abs(tree.value) < 1e101, "a value is out of range")
    if tree.dispersion is not None:
        _require((tree.dispersion > 0) & (tree.dispersion < 1e200), "a dispersion is out of range")
    # A refit may leave a node without rows.
    is_empty = (tree.weight == 0) & (tree.n_rows == 0) & (tree.parent >= 0)
    has_weight = (tree.weight > 0) & (tree.weight < 1e100)
    _require(has_weight | is_empty, "a node's weight is not positive")
    _require((tree.impurity >= 0) & (tree.impurity < 1e205), "an impurity is out of range")
    _require(abs(tree.outcome) < 1e101, "an outcome is out of range")
    _require(abs(tree.split_gains(tree.weight)) <= 1e-6 * tree.weight, "the weights do not add up")
    if not model.is_classifier:
        _require(model.costs is None and not tree.spreads, "a regression has costs or spreads rows")
        _require(model.class_factors is None, "a regression has class weights")
        return
    labels = model.classes.tolist()
    _require(
        width <= MAX_CLASSES and all(a < b for a, b in pairwise(labels)),
        "the classes are not sorted",
    )
    adds_up = np.isclose(tree.outcome.sum(axis=1), tree.weight, rtol=1e-6, atol=0)
    _require(adds_up & (tree.outcome >= 0).all(axis=1), "the class counts do not add up")
    are_shares = np.isclose(model.values.sum(axis=1), 1) & (model.values >= 0).all(axis=1)
    _require(are_shares, "the probabilities do not add up")
    if (factors := model.class_factors) is not None:
        are_factors = factors.shape == (width,) and (factors >= 0) & (factors < 1e100)
        _require(are_factors, "the class weights are not valid")
    if model.costs is not None:
        _require(
            model.costs.shape == (width, width) and model.costs >= 0, "the costs are not valid"
        )


def _check_pruning(table: PruningTable) -> None:
    lists = (table.alpha, table.training_loss, table.unseen_loss, table.standard_error)
    fits = all(len(one) == len(table.leaves) and all(map(math.isfinite, one)) for one in lists)
    _require(fits and 0 <= table.chosen < len(table.leaves), "the pruning table is not valid")
