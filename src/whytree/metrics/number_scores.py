"""A regression's scores."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, ClassVar, Self

import numpy as np

from whytree.data.series import Series
from whytree.data.training import target_numbers
from whytree.metrics.scores import (
    Interval,
    ScoreLine,
    Scores,
    Truth,
    normal_interval,
    ratio_error,
    score_text,
)
from whytree.predict import Located, answers_of
from whytree.text.wording import rounded_text
from whytree.tree import Array, Model
from whytree.tree.target import NumberTarget


@dataclass(frozen=True, eq=False, repr=False)
class NumberScores(Scores):
    """R² is NaN when the rows' target is constant."""

    constant: ClassVar[str] = "mean"
    """What the baseline answers."""

    total_weight: float
    mean: float
    """Of the rows' target."""
    variation: float
    """The target's weighted squares about that mean."""
    squared: Array
    """Weighted squared errors: of the tree, then of always answering the training mean."""
    absolute: Array
    """The same for absolute errors."""
    products: Array
    """For R²'s standard error: sums of the pairwise products of five weighted terms per row. They
    are those two squared errors, then the target's distance from `mean` to the powers 2, 1, 0."""
    losses: Array
    """As `squared`, under the target's own loss."""
    loss_products: Array
    """As `products`, of those two losses."""

    @staticmethod
    def truth(model: Model, name: str, series: Series) -> Truth:
        return Truth(target_numbers(name, series))

    @staticmethod
    def amounts(truth: Truth, focus: int) -> Array:
        return truth.target

    @classmethod
    def of(cls, model: Model, located: Located, truth: Truth, prior: Array) -> Self:
        actual = truth.target
        weights = np.ones(len(actual)) if truth.weights is None else truth.weights
        weight = float(weights.sum())
        # Measured from a row of its own, a constant target has a variation of exactly 0.
        origin = actual[weights.argmax()] if weight else 0.0
        mean = float(origin + weights @ (actual - origin) / (weight or 1.0))
        answers = np.array([answers_of(model, located), np.full(len(actual), prior[0])])
        assert isinstance(model.target, NumberTarget)
        errors, losses = abs(actual - answers), model.target.divergence(actual, answers)
        distance = actual - mean
        terms = np.vstack([errors**2, distance**2, distance, np.ones(len(actual))])
        with np.errstate(over="ignore", invalid="ignore"):
            products, loss_products = (
                (one if truth.variances is None else one * truth.variances) @ one.T
                for one in (terms, losses)
            )
        sums = terms[:3] @ weights
        return cls(
            *(truth.n_cases, weight, mean, float(sums[2]), sums[:2], errors @ weights, products),
            *(losses @ weights, loss_products),
        )

    @classmethod
    def of_leaves(cls, model: Model) -> Self:
        """Two rows stand for each leaf, with its mean and variance. They cannot tell the MAE."""
        tree, leaves = model.tree, np.flatnonzero(model.tree.is_leaf)
        spread = np.sqrt(tree.impurity[leaves] if model.target.impurity == "variance" else np.nan)
        target = np.ravel([model.observed[leaves, 0] + side * spread for side in (-1, 1)])
        truth = Truth(target, np.tile(tree.weight[leaves] / 2, 2))
        scores = cls._of_stand_ins(model, np.tile(leaves, 2), truth)
        assert isinstance(model.target, NumberTarget)
        each = tree.impurity + model.target.divergence(model.observed, model.values)[:, 0]
        losses = np.array([tree.weight[leaves] @ each[leaves], tree.weight[0] * tree.impurity[0]])
        return replace(scores, absolute=np.full(2, np.nan), losses=losses)

    def widened(self, design_effect: float) -> Self:
        with np.errstate(over="ignore"):
            products, of_losses = self.products * design_effect, self.loss_products * design_effect
        return replace(self, products=products, loss_products=of_losses)

    @classmethod
    def pooled(cls, folds: list[Self], model: Model) -> Self:
        return reduce(add, folds)

    def __add__(self, other: Self) -> Self:
        weight = self.weight + other.weight
        step, share = other.mean - self.mean, other.weight / (weight or 1.0)
        return type(self)(
            self.n_rows + other.n_rows,
            weight,
            self.mean + step * share,
            self.variation + other.variation + step * step * self.weight * share,
            self.squared + other.squared,
            self.absolute + other.absolute,
            self._products_about(step * share) + other._products_about(step * (share - 1)),
            self.losses + other.losses,
            self.loss_products + other.loss_products,
        )

    def _products_about(self, shift: float) -> Array:
        """`products` with distances measured from `mean + shift`."""
        moved = np.eye(5)
        moved[2, 3:], moved[3, 4] = (-2 * shift, shift * shift), -shift
        with np.errstate(over="ignore", invalid="ignore"):
            return moved @ self.products @ moved.T

    @property
    def baseline(self) -> Self:
        """The scores of always answering the training mean."""
        return replace(
            self,
            stability=None,
            squared=self.squared[[1, 1]],
            absolute=self.absolute[[1, 1]],
            products=self.products[np.ix_([1, 1, 2, 3, 4], [1, 1, 2, 3, 4])],
            losses=self.losses[[1, 1]],
            loss_products=self.loss_products[np.ix_([1, 1], [1, 1])],
        )

    @property
    def weight(self) -> float:
        return self.total_weight

    @property
    def squared_errors(self) -> Array:
        return self.squared

    @property
    def r2(self) -> float:
        return float(1 - self.squared[0] / self.variation) if self.variation else np.nan

    @property
    def r2_error(self) -> float:
        """One standard error."""
        return ratio_error(self.products, [1, 0, self.r2 - 1, 0, 0], self.variation)

    @property
    def skill_error(self) -> float:
        return ratio_error(self.products, [1, self.skill - 1, 0, 0, 0], self.squared[1])

    @property
    def explained(self) -> float:
        """The share of the constant answer's loss that the tree removes, by the tree's own loss."""
        return float(1 - self.losses[0] / self.losses[1]) if self.losses[1] else np.nan

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.squared[0] / self.weight))

    @property
    def mae(self) -> float:
        return float(self.absolute[0] / self.weight)

    @property
    def intervals(self) -> dict[str, Interval]:
        error = ratio_error(self.loss_products, [1, self.explained - 1], self.losses[1])
        return {
            "explained": normal_interval(self.explained, error, -np.inf, 1),
            "r2": normal_interval(self.r2, self.r2_error, -np.inf, 1),
            "skill": normal_interval(self.skill, self.skill_error, -np.inf, 1),
        }

    def _plain(self) -> dict[str, Any]:
        baseline = {name: getattr(self.baseline, name) for name in ("r2", "rmse", "mae")}
        names = ("r2", "r2_error", "skill", "skill_error", "rmse", "mae", "explained")
        return {name: getattr(self, name) for name in names} | {"baseline": baseline}

    @property
    def headline(self) -> str:
        return f"R² {score_text(self.r2, '{:z.2f}'.format)}"

    def lines(self) -> list[ScoreLine]:
        errors = [ScoreLine(name.upper(), name, rounded_text) for name in ("rmse", "mae")]
        return [ScoreLine("R²", "r2", "{:z.3f}".format), *errors]

    def validation_lines(self) -> list[ScoreLine]:
        first, *rest = self.lines()
        return [first, *[ScoreLine("skill", "skill", first.as_text)] * (first.name == "r2"), *rest]

    def rivals(self) -> dict[str, Self]:
        return {f"always the {self.constant}": self.baseline}
