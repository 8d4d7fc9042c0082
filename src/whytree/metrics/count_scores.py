"""The scores of a Poisson tree, and its segments where the rows have an exposure."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from whytree.metrics.node_sums import MeanSums, NodeSums, g_test
from whytree.metrics.number_scores import NumberScores
from whytree.metrics.scores import ScoreLine, Truth, score_text
from whytree.predict import Located
from whytree.text.wording import rounded_text
from whytree.tree import Array, Model
from whytree.tree.figures import poisson_bounds

_EXPLAINED = ScoreLine("deviance explained", "explained", "{:z.3f}".format)


@dataclass(frozen=True, eq=False, repr=False)
class CountScores(NumberScores):
    """The deviance is NaN if any count is negative."""

    @classmethod
    def of(cls, model: Model, located: Located, truth: Truth, prior: Array) -> Self:
        scores = super().of(model, located, truth, prior)
        return replace(scores, losses=np.full(2, np.nan)) if np.any(truth.target < 0) else scores

    @property
    def deviance(self) -> float:
        """Poisson's, for each unit of weight."""
        return float(2 * self.losses[0] / self.weight)

    def _plain(self) -> dict[str, Any]:
        return super()._plain() | {"deviance": self.deviance}

    @property
    def headline(self) -> str:
        return f"{_EXPLAINED.label} {score_text(self.explained, _EXPLAINED.as_text)}"

    def lines(self) -> list[ScoreLine]:
        return [_EXPLAINED, ScoreLine("mean deviance", "deviance", rounded_text), *super().lines()]


@dataclass(frozen=True, eq=False, repr=False)
class IncidenceScores(CountScores):
    constant = "overall rate"

    def lines(self) -> list[ScoreLine]:
        """The errors of single rows' rates tell mostly how short their exposures are."""
        return [_EXPLAINED, ScoreLine("deviance per unit", "deviance", rounded_text)]


@dataclass(frozen=True, eq=False)
class IncidenceSums(NodeSums):
    """The weight is the exposure, and the mean the events in a unit of it."""

    method = (
        "Events have the exact 95% interval of a Poisson count, and are compared by the G-test "
        "with Yates's correction. Where they vary more than Poisson counts would, both first "
        "divide the events and the exposure by that factor, as a quasi-Poisson model does."
    )

    def _bounds(self) -> tuple[Array, Array]:
        return poisson_bounds(self.mean, self.weight / self.dispersion)

    def figures(self) -> dict[str, Array]:
        low, high = self._bounds()
        return {"events": self.total, "rate": self.mean, "rate_low": low, "rate_high": high}

    def p_values(self, nodes: Array, other: Self, its_nodes: Array) -> Array:
        sides = (self, nodes), (other, its_nodes)
        exposure = np.array([(one.weight / one.dispersion)[own] for one, own in sides])
        events = exposure * [one.mean[own] for one, own in sides]
        return g_test(events, events.sum(axis=0) * exposure / exposure.sum(axis=0))


@dataclass(frozen=True, eq=False)
class CountSums(MeanSums):
    """Means with their quartiles, but the intervals and tests of rates."""

    method = IncidenceSums.method
    _bounds = IncidenceSums._bounds
    p_values = IncidenceSums.p_values

    def scaled(self) -> Self:
        """Poisson's variance grows as the weights do, and the real one as their square."""
        sums = super().scaled()
        return replace(sums, dispersion=self.dispersion * (sums.weight.sum() / self.weight.sum()))
