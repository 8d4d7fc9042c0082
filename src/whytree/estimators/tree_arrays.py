"""An estimator's `tree_`: the tree under scikit-learn's names, for code that walks its trees."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np

from whytree import predict
from whytree.errors import WhytreeError
from whytree.predict.routing import paths_to
from whytree.tree import LEAF, Array, Model


def _refuse_writing() -> NoReturn:
    raise WhytreeError(
        "tree_ cannot be edited: the figures, rules and exports would no longer agree with its "
        "splits. To split or prune by hand, use whytree.edit(model, X, y)."
    )


class _Frozen(np.ndarray):
    """A read-only array that says why. Its copies, and what is computed from it, are plain."""

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            _refuse_writing()
        super().__setitem__(key, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def _frozen(array: Array) -> Array:
    view = array.view(_Frozen)
    view.setflags(write=False)
    return view


class TreeArrays:
    """Any other attribute is the `Tree`'s own."""

    def __init__(self, model: Model) -> None:
        width = model.values.shape[1]
        # A copy of the model, so that `_made` does not keep its own key alive.
        vars(self).update(_model=replace(model), _tree=model.weighted_tree, _values=model.values)
        vars(self).update(
            capacity=model.tree.node_count,
            n_features=len(model.schema.columns),
            n_outputs=1,
            n_classes=_frozen(np.array([width], np.intp)),
            max_n_classes=width,
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._tree, name)
        return _frozen(found) if isinstance(found, np.ndarray) else found

    def __setattr__(self, name: str, value: Any) -> None:
        _refuse_writing()

    def __repr__(self) -> str:
        return repr(self._tree)

    @cached_property
    def children_left(self) -> Array:
        return _frozen(np.where(self.is_leaf, -1, self.first_child))

    @cached_property
    def children_right(self) -> Array:
        return _frozen(np.where(self.is_leaf, -1, self.first_child + self.n_children - 1))

    @cached_property
    def threshold(self) -> Array:
        """Each node's first cut: -2 at a leaf, NaN for categories, inf for missing values alone."""
        cut = np.where(np.diff(self.code_start + self.cut_start), self.first_cut, np.inf)
        return _frozen(np.where(self.is_leaf, float(LEAF), cut))

    @cached_property
    def missing_go_to_left(self) -> Array:
        """1 where a missing value takes the first branch, and only that."""
        return _frozen((~self.is_leaf & (self.missing == 0)).astype(np.uint8))

    @property
    def value(self) -> Array:
        """Shaped (nodes, 1, outcomes): the probability of each class, or the number predicted."""
        return _frozen(self._values[:, None])

    @property
    def n_node_samples(self) -> Array:
        return self.n_rows

    @property
    def weighted_n_node_samples(self) -> Array:
        return self.weight

    def apply(self, X: Any) -> Array:
        return predict.apply(self._model, X)

    def decision_path(self, X: Any) -> Any:
        return paths_to(self._tree, self.apply(X))

    def predict(self, X: Any) -> Array:
        """Shaped (rows, outcomes): the `value` of the node where each row ends."""
        return self._values[self.apply(X)]

    def compute_node_depths(self) -> Array:
        """1 at the root."""
        return self.depth + 1

    def compute_feature_importances(self, normalize: bool = True) -> Array:
        """Each column's share of the impurity removed, or that impurity for each unit of weight."""
        whole = 1.0 if normalize else self._tree.split_gains().sum() / self.weight[0]
        return self._model.importances * whole


_made: WeakKeyDictionary[Model, TreeArrays] = WeakKeyDictionary()


def arrays_of(model: Model) -> TreeArrays:
    """Made once for each model, since a walk reads `tree_` at every node."""
    if model not in _made:
        _made[model] = TreeArrays(model)
    return _made[model]
