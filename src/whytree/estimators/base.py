"""What every estimator does. A subclass names its algorithm and lists its parameters."""

import warnings
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from whytree import predict
from whytree.algorithms import configured
from whytree.algorithms.base import Algorithm
from whytree.data.training import Training, training_set
from whytree.tree import Array, Model, Tree


class TreeEstimator(BaseEstimator):
    _algorithm: ClassVar[str]
    categorical_features: Any
    n_jobs: int | None
    model_: Model

    def _remember(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, each under its own name."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree. `X` may hold numbers, text, booleans, dates and gaps as they come."""
        model = self._configured().fit(self._training(X, y, sample_weight))
        if self.categorical_features is not None:
            model.params["categorical_features"] = self.categorical_features
        return self._adopt(model)

    def _configured(self) -> Algorithm:
        kind: Any = type(self)
        options = {name: getattr(self, name) for name in _option_names(kind)}
        return configured(self._algorithm, **options)

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        if isinstance(y, np.ndarray) and y.ndim == 2 and y.shape[1] == 1:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.",
                DataConversionWarning,
                stacklevel=3,
            )
        categorical = self.categorical_features
        return training_set(
            X, y, sample_weight, classify=is_classifier(self), categorical=categorical
        )

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.n_features_in_, self.n_outputs_ = len(model.schema.columns), 1
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if model.is_classifier:
            self.classes_, self.n_classes_ = model.classes, len(model.classes)
        return self

    @property
    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            check_is_fitted(self, "model_")
        return self.model_

    def predict(self, X: Any, unseen: Any = None) -> Array:
        """Each row's label or number; `unseen`, if given, where a row meets an unseen category."""
        return predict.predict(self._fitted, X, unseen, self.n_jobs)

    def apply(self, X: Any) -> Array:
        """The node where each row ends. A row that C4.5 spreads follows the heaviest branch."""
        return predict.apply(self._fitted, X, self.n_jobs)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix with a 1 for each node on each row's way to the node of `apply`."""
        from scipy.sparse import csr_matrix

        tree, node = self.tree_, self.apply(X)
        starts = np.append(0, np.cumsum(tree.depth[node] + 1))
        indices, at = np.zeros(starts[-1], np.intp), starts[1:] - 1
        while len(node):
            indices[at] = node
            below_root = node > 0
            node, at = tree.parent[node[below_root]], at[below_root] - 1
        shape = (len(starts) - 1, tree.node_count)
        return csr_matrix((np.ones(len(indices), np.intp), indices, starts), shape)

    def get_depth(self) -> int:
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        return self.tree_.n_leaves

    @property
    def tree_(self) -> Tree:
        return self._fitted.tree

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the splits remove."""
        return self._fitted.importances.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """A notebook shows a fitted tree as its picture."""
        if "model_" not in vars(self):
            return super()._repr_mimebundle_(**kwargs)
        from whytree.draw.picture import export_svg

        return {"text/plain": repr(self), "image/svg+xml": export_svg(self.model_)}


@cache
def _option_names(kind: Any) -> list[str]:
    # Cached, since reading a signature takes a twentieth of a small fit.
    return [name for name in kind._get_param_names() if name != "categorical_features"]


class TreeClassifier(ClassifierMixin, TreeEstimator):
    def predict_proba(self, X: Any) -> Array:
        """The observed share of each class where each row ends, in the order of `classes_`."""
        return predict.predict_proba(self._fitted, X, self.n_jobs)

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class TreeRegressor(RegressorMixin, TreeEstimator):
    pass
