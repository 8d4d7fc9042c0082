"""What an algorithm's recipe measures, and what a textbook calls it."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from whytree.algorithms.base import Algorithm
from whytree.grow.recipe import Recipe
from whytree.tree import Model, Origin
from whytree.tree.naming import class_texts

Score: TypeAlias = Literal["gain", "gain ratio", "chi-square", "adjusted p"]

_SCORES: dict[str, Score] = {"gain_ratio": "gain ratio", "chi_square": "chi-square"}


@dataclass(frozen=True)
class Method:
    algorithm: str
    impurity: str
    """`entropy`, `Gini`, `variance`, `absolute error` or `half deviance`."""
    score: Score
    target: str
    classes: list[str]
    """Empty for a number target."""
    least_branch: float
    """The rows, or else the weight, that a branch needs."""
    class_factors: list[float] | None = None
    """What class weights and costs multiply each class's rows by."""
    alpha_merge: float | None = None
    alpha_split: float | None = None
    exhaustive: bool = False
    needs_average_gain: bool = False
    confidence: float | None = None
    z: float | None = None
    """The normal deviate for pruning at that confidence."""
    searched: bool = False
    """A search over whole trees chose splits, so they need not be the greedy ones."""
    directed: bool = False
    """Some columns are monotonic."""
    drawn: bool = False
    """Each column offers a split drawn at random, and not its best."""
    statistic: str = "mean"
    """What a group's rows show: a `rate`, a `mean` or a `median`."""
    exposure: str | None = None
    """The column of which a unit has that rate of events."""
    shrinkage: float = 0.0
    """In rows: how strongly each node's value is drawn towards its parent's."""

    @property
    def size_name(self) -> str:
        """What a group's weight is called."""
        return "count" if self.exposure is None else "exposure"

    @property
    def tests(self) -> bool:
        """Whether splits are judged by a test's statistic, and not by a fall in impurity."""
        return self.score in ("chi-square", "adjusted p")


def method_of(algorithm: Algorithm, recipe: Recipe, model: Model) -> Method:
    method = Method(
        algorithm.title,
        model.target.impurity,
        _SCORES.get(algorithm.criterion_for(model.target), "gain"),
        model.target.name,
        class_texts(model),
        round(max(recipe.params.min_rows, recipe.params.min_weight), 4),
    )
    method = replace(method, statistic=model.target.statistic, exposure=model.target.exposure)
    origin = model.tree.origin
    method = replace(method, searched=origin is not None and Origin.SEARCH in origin)
    return replace(method, **algorithm.method())
