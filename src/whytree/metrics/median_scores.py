"""The scores and the segments of a tree of medians."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from whytree.metrics.node_sums import QUARTILES, MeanSums
from whytree.metrics.number_scores import NumberScores
from whytree.metrics.scores import Z_95, ScoreLine, score_text
from whytree.text.wording import rounded_text
from whytree.tree import Array, Model
from whytree.tree.target import medians_of

_FEWEST_FOR_INTERVAL = 6
"""The median lies outside the range of five values more often than one time in twenty."""


@dataclass(frozen=True, eq=False, repr=False)
class MedianScores(NumberScores):
    constant = "median"

    @classmethod
    def of_leaves(cls, model: Model) -> Self:
        """They tell the absolute error only where each leaf predicts its own median."""
        scores = super().of_leaves(model)
        losses = scores.losses * [1 if model.tree.value is None else np.nan, 1]
        return replace(scores, absolute=losses, losses=losses)

    @property
    def headline(self) -> str:
        return f"MAE {score_text(self.mae, rounded_text)}"

    def lines(self) -> list[ScoreLine]:
        r2, rmse, mae = super().lines()
        return [ScoreLine("absolute error explained", "explained", r2.as_text), mae, rmse, r2]


@dataclass(frozen=True, eq=False)
class MedianSums(MeanSums):
    """Once `finished`, `mean` holds the medians."""

    has_total = False
    method = (
        "A median's 95% interval runs between two of the rows' values, and assumes no shape of "
        "their distribution. Medians are compared by a z test, with errors taken from those "
        "intervals, or for a saved model from its mean absolute errors."
    )

    bounds: Any = None
    """Two rows. A model does not record them, since each is one row's outcome."""
    error: Any = None
    """One standard error of each median, were the rows independent."""

    @classmethod
    def of_model(cls, model: Model) -> Self:
        sums = super().of_model(model)
        # As for normal errors. Heavier tails make this too large, and so the tests cautious.
        n_rows = sums.effective_rows * sums.dispersion
        return replace(sums, error=np.pi / 2 * model.tree.impurity / np.sqrt(n_rows))

    def finished(self) -> Self:
        if self.values is None:
            return self
        node, target, weight = self.values.in_order()
        medians = medians_of(target, weight, node.astype(np.intp), len(self.rows))
        n_rows = self.effective_rows
        bounds = self.values.at_shares(0.5 + np.outer([-1, 1], _reach(n_rows)), self.weight)
        bounds[:, ~(n_rows >= _FEWEST_FOR_INTERVAL)] = np.nan
        return replace(
            super().finished(),
            mean=np.where(self.weight > 0, medians, np.nan),
            bounds=bounds,
            error=(bounds[1] - bounds[0]) / (2 * Z_95 * np.sqrt(self.dispersion)),
        )

    def figures(self) -> dict[str, Array]:
        figures = {"median": self.mean}
        if self.quartiles is None:
            return figures
        # The ends of the interval are rows' values, so they are withheld when the quartiles are.
        low, high = np.where(np.isnan(self.quartiles[0]), np.nan, self.bounds)
        quartiles = dict(zip(QUARTILES, self.quartiles, strict=True)) | figures
        return figures | {"median_low": low, "median_high": high} | quartiles

    def p_values(self, nodes: Array, other: Self, its_nodes: Array) -> Array:
        from scipy.special import ndtr

        own, its = self.mean[nodes], other.mean[its_nodes]
        errors = [one.error * np.sqrt(one.dispersion) for one in (self, other)]
        error = np.hypot(errors[0][nodes], errors[1][its_nodes]) + 1e-12 * abs(own) + 1e-150
        return np.nan_to_num(2 * ndtr(-abs(own - its) / error), nan=1.0)


def _reach(n_rows: Array) -> Array:
    """The share of the rows from a median to either end of its interval, by the sign test."""
    from scipy.special import bdtrik

    n_beyond = np.floor(bdtrik(0.025, np.nan_to_num(n_rows).round().clip(1), 0.5))
    return 0.5 - (n_beyond + 0.5) / n_rows
