"""What the scores of every kind of target share: the truth, intervals, plain data and text.

Scores are kept as sums, so that a table's partitions add up with `+` and its folds with `pooled`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import msgspec
import numpy as np

from whytree.data.cells import Cells
from whytree.data.series import Series
from whytree.data.training import Training
from whytree.predict import Located
from whytree.text.tables import TextRows, aligned, html_table, html_text
from whytree.text.wording import counted
from whytree.tree import Array, Label, Model

if TYPE_CHECKING:
    from whytree.metrics.stability import Stability

Interval: TypeAlias = tuple[float, float]

Z_95 = 1.959963984540054
_STRETCHES = 10
"""Rows in time are alike within stretches, as others are within groups."""


@dataclass(frozen=True, eq=False)
class Truth:
    """The actual outcomes of some rows. The first four fields are as in a `Training`."""

    target: Array
    weights: Array | None = None
    counts: Array | None = None
    groups: Array | None = None
    new_labels: tuple[Label, ...] = ()
    """Labels that the model was never taught. In `target` they come after its classes."""
    is_known: bool = True
    """False for rows that have only their weights."""

    @classmethod
    def of(cls, rows: Training) -> "Truth":
        groups = rows.groups
        if groups is None and rows.times is not None:
            groups = np.sort(rows.times).searchsorted(rows.times) * _STRETCHES // rows.n_rows
        return cls(rows.target, rows.weights, rows.counts, groups)

    @property
    def n_cases(self) -> int:
        return len(self.target) if self.counts is None else int(self.counts.sum())

    @cached_property
    def variances(self) -> Array | None:
        """What each row adds to the variance of a weighted sum, per unit. None for 1 each."""
        if self.weights is None:
            return None
        return self.weights**2 / (1 if self.counts is None else self.counts.clip(1))


class ScoreLine(NamedTuple):
    """A line of a table of scores."""

    label: str
    name: str
    """Of the attribute, and of its entry in `intervals`."""
    as_text: Callable[[float], str]


@dataclass(frozen=True, eq=False, repr=False)
class Scores(ABC):
    n_rows: int
    remarks: tuple[str, ...] = field(default=(), kw_only=True)
    stability: "Stability | None" = field(default=None, kw_only=True)
    """These rows beside the training rows, segment by segment. Folds have no such thing."""

    @staticmethod
    @abstractmethod
    def truth(model: Model, name: str, series: Series) -> Truth:
        """A column of outcomes, held as the model holds its target."""

    @staticmethod
    @abstractmethod
    def amounts(truth: Truth, focus: int) -> Array:
        """What each row adds to entry `focus` of a node's observed value."""

    @classmethod
    @abstractmethod
    def of(cls, model: Model, located: Located, truth: Truth, prior: Array) -> Self:
        """`prior` is the value, such as the training mean, against which skill is measured."""

    @classmethod
    @abstractmethod
    def of_leaves(cls, model: Model) -> Self:
        """The scores on its training rows, as far as a model's leaves tell them. No intervals."""

    @classmethod
    def _of_stand_ins(cls, model: Model, nodes: Array, truth: Truth) -> Self:
        """Of rows that end at these nodes, and stand for the training rows."""
        located = Located(model.tree, Cells({}, len(nodes)), nodes, np.zeros(len(nodes), np.uint8))
        scores = cls.of(model, located, truth, model.observed[0])
        return replace(scores, n_rows=int(model.tree.n_rows[0]))

    @abstractmethod
    def __add__(self, other: Self) -> Self:
        """The scores of one model on the rows of both."""

    @abstractmethod
    def widened(self, design_effect: float) -> Self:
        """With variances this many times those of independent rows."""

    @classmethod
    @abstractmethod
    def pooled(cls, folds: list[Self], model: Model) -> Self:
        """The scores of refits of `model`, each on its own fold."""

    @property
    @abstractmethod
    def weight(self) -> float: ...

    @property
    @abstractmethod
    def squared_errors(self) -> Array:
        """Weighted sums: the tree's, then the prior's."""

    @property
    def skill(self) -> float:
        """The share of the prior's squared error that the tree removes."""
        own, prior = self.squared_errors
        return float(1 - own / prior) if prior else np.nan

    @property
    def psi(self) -> float:
        """How far the segments' shares of these rows lie from those of the training rows."""
        return np.nan if self.stability is None else self.stability.psi

    @property
    @abstractmethod
    def intervals(self) -> dict[str, Interval]:
        """Of 95%, by the name of the score."""

    @abstractmethod
    def lines(self) -> list[ScoreLine]:
        """What tells most about the tree comes first."""

    @abstractmethod
    def validation_lines(self) -> list[ScoreLine]:
        """Those, with the others that a validation asks for."""

    @abstractmethod
    def rivals(self) -> dict[str, Self]:
        """The scores of constant answers, by what a table calls them."""

    @abstractmethod
    def _plain(self) -> dict[str, Any]: ...

    def require_meaning(self) -> None:  # noqa: B027
        """Refuse scores that would mean nothing."""

    def cautions(self, sample: str) -> list[str]:
        """What the rows of that name hold that the model knows nothing of."""
        return []

    def warnings(self, unseen: Self | None) -> list[str]:
        """What these scores on training rows, and those on unseen rows, could hide."""
        return []

    def comparison(self, title: str, intervals: bool = True) -> list[list[str]]:
        """The tree beside constant answers, as rows of text. The first is a header."""
        return self._compared(title, self.lines(), self.rivals(), intervals)

    def _compared(
        self, title: str, lines: list[ScoreLine], rivals: Mapping[str, "Scores"], intervals: bool
    ) -> list[list[str]]:
        rows = [[title, "this tree", *["95% interval"] * intervals, *rivals]]
        for line in lines:
            span, others = self.interval_text(line), (one.text(line) for one in rivals.values())
            rows.append([f"  {line.label}", self.text(line), *[span] * intervals, *others])
        return rows

    def text(self, line: ScoreLine) -> str:
        return score_text(getattr(self, line.name), line.as_text)

    def interval_text(self, line: ScoreLine) -> str:
        ends = self.intervals.get(line.name, (np.nan,))
        return " to ".join(map(line.as_text, ends)) if np.isfinite(ends).all() else ""

    def tables(self) -> list[TextRows]:
        """Everything worth reading, but for the segments."""
        title = f"On {counted(self.n_rows, 'row')}"
        if self.stability is None:
            return [self.comparison(title)]
        rivals = {**self.rivals(), "(on training rows)": self.stability.old_scores}
        return [self._compared(title, self.validation_lines(), rivals, intervals=True)]

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON holds them, with None for one that is undefined."""
        plain = {"rows": self.n_rows} | self._plain() | {"intervals": self.intervals}
        plain |= {} if self.stability is None else self.stability.to_dict()
        return msgspec.json.decode(
            msgspec.json.encode(plain, enc_hook=lambda array: array.tolist())
        )

    def __repr__(self) -> str:
        tables = ("\n".join(aligned(table)) for table in self.tables())
        segments = [] if self.stability is None else [self.stability.text()]
        return "\n\n".join([*tables, *segments, *self.remarks])

    def _repr_html_(self) -> str:
        tables = "".join(map(html_table, self.tables()))
        segments = "" if self.stability is None else html_text(self.stability.text())
        return tables + segments + "".join(html_table([[remark]]) for remark in self.remarks)


def score_text(score: float, as_text: Callable[[float], str]) -> str:
    return as_text(score) if np.isfinite(score) else "n/a"


def ratio_error(products: Array, slope: list[float], denominator: float) -> float:
    """One standard error of a ratio of two sums, by the delta method."""
    if not (denominator and np.isfinite(products).all()):
        return np.nan
    return float(np.sqrt(np.maximum(0.0, slope @ products @ slope)) / denominator)


def normal_interval(score: float, error: float, least: float, most: float) -> Interval:
    """NaN where the rows show no spread, since a perfect score on them is still no certainty."""
    if error < 1e-12:
        return np.nan, np.nan
    low, high = np.clip([score - Z_95 * error, score + Z_95 * error], least, most).tolist()
    return low, high


def wilson_bounds(rate: Any, n_rows: Any) -> tuple[Any, Any]:
    """Of numbers or arrays. Unlike a normal interval, it has some width at 0 and at 1."""
    pull = Z_95**2 / n_rows
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * np.maximum(0.0, rate * (1 - rate)) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return np.clip(centre - reach, 0, np.minimum(rate, 1)), np.clip(centre + reach, rate, 1)


def wilson_interval(rate: float, n_rows: float) -> Interval:
    low, high = wilson_bounds(rate, n_rows)
    return float(low), float(high)
