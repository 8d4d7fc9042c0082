"""What every estimator does. A subclass names its algorithm and lists its parameters."""

import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.metadata_routing import UNUSED

from whytree import predict
from whytree.algorithms import algorithm_class, configured
from whytree.algorithms.base import Algorithm
from whytree.algorithms.options import check_option, whole
from whytree.cluster import require_extra
from whytree.data.partitions import is_dask, partitions_of
from whytree.data.sampling import SAMPLE_ROWS, counted_rows, holds_counts
from whytree.data.training import training_set
from whytree.errors import WhytreeError
from whytree.estimators.notes import fit_and_tell
from whytree.estimators.tree_arrays import TreeArrays, arrays_of
from whytree.grow.source import MAX_BINS, Source
from whytree.metrics.evaluation import evaluate
from whytree.predict.routing import paths_to
from whytree.tree import Array, Model


class NotFittedError(WhytreeError, exceptions.NotFittedError):
    """Code that catches either library's error catches this."""


class TreeEstimator(BaseEstimator):
    """`check_input` is taken, as in scikit-learn, and ignored: input is always checked."""

    __metadata_request__fit: ClassVar = {"check_input": UNUSED}
    __metadata_request__predict: ClassVar = {"check_input": UNUSED}

    _algorithm: ClassVar[str]
    categorical_features: Any
    max_bins: int = MAX_BINS
    n_jobs: int | None
    model_: Model

    def _remember(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, each under its own name."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Learn a tree. `X` may hold numbers, text, booleans, dates and missing values."""
        algorithm, source = self._configured(), self._training(X, y, sample_weight)
        rows: Any = source.sample(SAMPLE_ROWS) if is_dask(X) else source
        params = {"max_bins": self.max_bins} if is_dask(X) else {}
        if algorithm.cross_validates and holds_counts(rows, rows.weights):
            # Its folds must divide such weights, if they are to equal repeated rows.
            source, params = (
                counted_rows(replace(rows, weights=None), rows.weights),
                {"count": True},
            )
        if self.categorical_features is not None:
            params["categorical_features"] = self.categorical_features
        model = fit_and_tell(algorithm, source, rows)
        model.params.update(params)
        return self._adopt(model)

    def _configured(self) -> Algorithm:
        kind: Any = type(self)
        if self.max_bins != MAX_BINS:
            check_option("max_bins", self.max_bins, (whole(2),))
        options = {name: getattr(self, name) for name in _option_names(kind)}
        return configured(self._algorithm, **options)

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Source:
        if isinstance(y, np.ndarray) and y.ndim == 2 and y.shape[1] == 1:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected.",
                exceptions.DataConversionWarning,
                stacklevel=3,
            )
        classify, categorical = is_classifier(self), self.categorical_features
        if not is_dask(X):
            return training_set(X, y, sample_weight, classify=classify, categorical=categorical)
        require_extra()
        from whytree.cluster.source import cluster_source

        algorithm, partitions = self._configured(), partitions_of(X, y, sample_weight)
        max_bins = algorithm.cluster_bins(self.max_bins)
        return cluster_source(partitions, classify, categorical, max_bins, algorithm.given_plan)

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.n_features_in_, self.n_outputs_ = len(model.schema.columns), 1
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    @property
    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            raise self._not_fitted(self)
        return self.model_

    @staticmethod
    def _not_fitted(estimator: Any) -> NotFittedError:
        name = type(estimator).__name__
        return NotFittedError(
            f"This {name} instance is not fitted yet. Call fit first, or use whytree.load."
        )

    def _answer(self, answer: Callable[..., Array], X: Any, name: str, **options: Any) -> Array:
        """At once, or for a Dask frame or array lazily, with one thread for each partition."""
        if not is_dask(X):
            return answer(self._fitted, X, n_jobs=self.n_jobs, **options)
        require_extra()
        from whytree.cluster.predicting import lazy_answers

        return lazy_answers(partial(answer, n_jobs=1, **options), self._fitted, X, name)

    def predict(self, X: Any, unseen: Any = None, *, check_input: bool = True) -> Array:
        """Each row's label or number; `unseen`, if given, where a row meets an unseen category."""
        return self._answer(predict.predict, X, "prediction", unseen=unseen)

    def apply(self, X: Any, check_input: bool = True) -> Array:
        """The node where each row ends. A row that C4.5 spreads follows the heaviest branch."""
        return self._answer(predict.apply, X, "leaf")

    def predict_segment(self, X: Any) -> Array:
        """The name of each row's leaf, or of the nearest named node above it, or `leaf 7`."""
        return self._answer(_segment_names, X, "segment")

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix with a 1 for each node on each row's way to the node of `apply`."""
        return paths_to(self._fitted.tree, np.asarray(self.apply(X)))

    def get_depth(self) -> int:
        return self._fitted.tree.max_depth

    def get_n_leaves(self) -> int:
        return self._fitted.tree.n_leaves

    @property
    def notes_(self) -> list[str]:
        """What its user should know of the fit, such as why nothing was split."""
        return list(self._fitted.notes)

    @property
    def tree_(self) -> TreeArrays:
        return arrays_of(self._fitted)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the splits remove."""
        return self._fitted.importances.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if "model_" not in vars(self):
            return super()._repr_html_
        return lambda: self._repr_mimebundle_()["text/html"]

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """A notebook shows a fitted tree as its picture."""
        if "model_" not in vars(self):
            return super()._repr_mimebundle_(**kwargs)
        from whytree.draw.picture import notebook_picture

        return {"text/plain": repr(self), **notebook_picture(self.model_)}


def _segment_names(model: Model, X: Any, n_jobs: int | None) -> Array:
    return model.segment_names[predict.apply(model, X, n_jobs=n_jobs)]


@cache
def _option_names(kind: Any) -> list[str]:
    # Cached, since reading a signature takes a twentieth of a small fit.
    options = {field.name for field in fields(algorithm_class(kind._algorithm))}
    return [name for name in kind._get_param_names() if name in options]


class TreeClassifier(ClassifierMixin, TreeEstimator):
    __metadata_request__predict_proba: ClassVar = {"check_input": UNUSED}

    def _adopt(self, model: Model) -> Self:
        self.classes_, self.n_classes_ = model.classes, len(model.classes)
        return super()._adopt(model)

    def predict_proba(self, X: Any, check_input: bool = True) -> Array:
        """The probability of each class where each row ends, in the order of `classes_`."""
        return self._answer(predict.predict_proba, X, "probability")

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        if not is_dask(X):
            return super().score(X, y, sample_weight)
        return evaluate(self._fitted, X, y, sample_weight).accuracy


class TreeRegressor(RegressorMixin, TreeEstimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². For a constant target, 1 if every prediction is right and otherwise 0."""
        if not is_dask(X):
            return super().score(X, y, sample_weight)
        scores = evaluate(self._fitted, X, y, sample_weight)
        return scores.r2 if scores.variation else float(not scores.squared[0])
