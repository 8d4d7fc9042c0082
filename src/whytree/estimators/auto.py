"""The small, accurate tree with nothing to tune, as scikit-learn estimators."""

from typing import Any

from whytree.estimators.base import TreeClassifier, TreeEstimator, TreeRegressor
from whytree.tree import PruningTable


class _Auto(TreeEstimator):
    _algorithm = "auto"

    @property
    def pruning_table_(self) -> PruningTable | None:
        """The sizes that were tried and their held-out loss; None for a table too small to fold."""
        return self._fitted.pruning


class AutoTreeClassifier(_Auto, TreeClassifier):
    """A two-way tree whose size, and whether to look ahead, are chosen by cross-validation.

    `max_leaf_nodes` asks for the best tree of at most that size. `random_state` deals the folds.
    The other parameters are those of `DecisionTreeClassifier`.
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        max_leaf_nodes: int | None = None,
        costs: Any = None,
        random_state: Any = 0,
        categorical_features: Any = None,
        max_bins: int = 255,
        n_jobs: int | None = None,
    ) -> None:
        self._remember(locals())


class AutoTreeRegressor(_Auto, TreeRegressor):
    """The same for a number target. Unless given, `min_samples_leaf` is chosen with the size."""

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        max_leaf_nodes: int | None = None,
        random_state: Any = 0,
        categorical_features: Any = None,
        max_bins: int = 255,
        n_jobs: int | None = None,
    ) -> None:
        self._remember(locals())
