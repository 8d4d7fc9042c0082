"""What an algorithm's recipe measures, and what a textbook calls it."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from whytree.algorithms.base import Algorithm
from whytree.grow.average_gain import AverageGain
from whytree.grow.choosing import by_gain_ratio
from whytree.grow.recipe import Recipe
from whytree.kernels.records import CHI_SQUARE, ENTROPY, POISSON, SQUARED_ERROR
from whytree.tree import Model
from whytree.tree.naming import class_texts

Impurity: TypeAlias = Literal["entropy", "Gini", "variance", "deviance"]
Score: TypeAlias = Literal["gain", "net gain", "gain ratio", "chi-square", "adjusted p"]

_IMPURITIES: dict[int, Impurity] = {
    ENTROPY: "entropy",
    SQUARED_ERROR: "variance",
    POISSON: "deviance",
}


@dataclass(frozen=True)
class Method:
    algorithm: str
    impurity: Impurity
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

    @property
    def tests(self) -> bool:
        """Whether splits are judged by a test's statistic, and not by a fall in impurity."""
        return self.score in ("chi-square", "adjusted p")


def method_of(algorithm: Algorithm, recipe: Recipe, model: Model) -> Method:
    rules = recipe.scan.rules
    criterion = rules.criterion
    method = Method(
        algorithm.title,
        _IMPURITIES.get(criterion, "Gini"),
        "chi-square" if criterion == CHI_SQUARE else "gain",
        model.schema.target.name,
        class_texts(model),
        round(max(rules.min_rows, rules.min_weight), 4),
    )
    if (merging := algorithm.merging(model.schema)) is not None:
        return replace(
            method,
            score="adjusted p",
            alpha_merge=float(f"{math.exp(merging.log_alpha_merge):.12g}"),
            alpha_split=float(f"{math.exp(merging.log_alpha_split):.12g}"),
            exhaustive=merging.exhaustive,
        )
    if (pessimism := algorithm.pessimism()) is not None:
        method = replace(method, confidence=pessimism.confidence, z=pessimism.z + 0.0)
    if recipe.handicap is not None:
        return replace(method, score="net gain")
    if isinstance(recipe.choose, AverageGain):
        return replace(method, score="gain ratio", needs_average_gain=True)
    return replace(method, score="gain ratio") if recipe.choose is by_gain_ratio else method
