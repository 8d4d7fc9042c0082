"""What an algorithm's recipe measures, and what a textbook calls it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from whytree.algorithms.base import Algorithm
from whytree.grow.choosing import by_gain_ratio
from whytree.grow.recipe import Recipe
from whytree.kernels.records import CHI_SQUARE, ENTROPY, POISSON, SQUARED_ERROR

Impurity: TypeAlias = Literal["entropy", "Gini", "variance", "deviance"]
Score: TypeAlias = Literal["gain", "gain ratio", "chi-square"]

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
    class_factors: list[float] | None = None
    """What class weights and costs multiply each class's rows by."""


def measures(algorithm: Algorithm, recipe: Recipe) -> tuple[Impurity, Score]:
    criterion = recipe.scan.rules.criterion
    impurity = _IMPURITIES.get(criterion, "Gini")
    if criterion == CHI_SQUARE:
        return impurity, "chi-square"
    return impurity, "gain ratio" if recipe.choose is by_gain_ratio else "gain"
