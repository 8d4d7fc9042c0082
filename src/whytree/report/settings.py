"""How the tree was fitted, so that a reader can judge it or fit it again."""

from typing import Any, NamedTuple

import numpy as np

from whytree.algorithms import algorithm_class
from whytree.text.wording import counted, listed, number_text, printable
from whytree.tree import Model
from whytree.tree.naming import label_text

_MOST_LISTED = 30
_NAMES = {
    "criterion": "Criterion",
    "max_depth": "Greatest depth",
    "max_leaf_nodes": "Most leaves",
    "min_samples_leaf": "Fewest rows in a leaf",
    "min_samples_split": "Fewest rows to split",
    "min_weight_fraction_leaf": "Least share of the weight in a leaf",
    "min_impurity_decrease": "Least gain",
    "max_features": "Columns drawn at each split",
    "splitter": "Choice of split",
    "ccp_alpha": "Cost-complexity pruning",
    "confidence": "Confidence of pruning",
    "alpha_merge": "Significance to stay apart",
    "alpha_split": "Significance to split",
    "exhaustive": "Exhaustive merging",
    "max_bins": "Most bins for a column",
    "shrinkage": "Shrinkage, in rows",
    "monotonic_cst": "Directions",
    "costs": "Costs",
    "class_weight": "Class weights",
    "weight": "Column of weights",
    "exposure": "Column of exposure",
    "count": "Column of counts",
    "group": "Column of groups",
    "copies": "Copies of a row are a group",
    "categorical_features": "Taken as categories",
    "random_state": "Seed",
    "imported": "Grown by scikit-learn",
}
_UNSHOWN = ("n_jobs", "plan")
"""Threads do not change the tree, and a plan may list values that identify rows."""
_LIMITS = ("max_depth", "max_leaf_nodes")


class Setting(NamedTuple):
    label: str
    value: str
    option: str = ""
    """Its name in Python."""


def settings_of(model: Model) -> list[Setting]:
    tree, names = model.tree, model.schema.names
    rows = [Setting("Algorithm", algorithm_class(model.algorithm).title, "algorithm")]
    for name, value in model.params.items():
        if name not in _UNSHOWN and (value is not None or name in _LIMITS):
            label = _NAMES.get(name, name.replace("_", " ").capitalize())
            rows.append(Setting(label, "not set" if value is None else _text(value), name))
    if model.pruning is not None:
        how = "a hold-out" if model.pruning.folds == 1 else "cross-validation"
        rows.append(Setting("Size chosen by", how))
    if n_dictated := np.count_nonzero(tree.is_dictated):
        splits = counted(tree.node_count - tree.n_leaves, "split")
        rows.append(Setting("Dictated", f"{n_dictated:,} of {splits}", "plan"))
    if unused := np.setdiff1d(np.arange(len(names)), tree.used_features).tolist():
        rows.append(Setting("Columns not used", _text([names[at] for at in unused])))
    return rows


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, dict):
        return listed((f"{_key(key)}: {_text(one)}" for key, one in value.items()), _MOST_LISTED)
    if isinstance(value, list | tuple | np.ndarray):
        return listed(map(_text, value), _MOST_LISTED)
    return "given" if isinstance(value, np.random.RandomState) else printable(str(value))


def _key(key: Any) -> str:
    """A class, or the actual and the predicted class of a mistake."""
    return printable(" taken for ".join(map(label_text, key if isinstance(key, tuple) else [key])))
