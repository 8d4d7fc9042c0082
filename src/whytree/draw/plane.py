"""One axis of the boundary plot: the stretch of a column that it spans, and where values go."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from whytree.data.encoding import DAY
from whytree.draw.axes import SLANTED, group_thousands, literal
from whytree.draw.regions import Span
from whytree.errors import WhytreeError
from whytree.tree import Array, Column

_LARGEST = 1e300
"""Matplotlib overflows on a wider axis, so larger values are left out, as infinities are."""
_MOST_TICKS = 30
_FEW_VALUES = 10
_JITTER = 0.35
"""Of the gap between neighbouring values."""


@dataclass(frozen=True, eq=False)
class Scale:
    feature: int
    column: Column
    span: Span
    jitter: float
    """How far a point may stray, so that rows with one value do not hide each other."""
    levels: Array | None = None
    """The values of a number column that has only a few."""

    @classmethod
    def of(cls, feature: int, column: Column, values: Array, cuts: Array) -> "Scale":
        if column.categories:
            return cls(feature, column, (-0.5, len(column.categories) - 0.5), _JITTER)
        known = values.astype(float)
        known = known[np.abs(known) < _LARGEST]
        if column.is_categorical:
            raise WhytreeError(
                f"The model has no categories of {column.name!r} to draw: a saved one keeps only "
                "those of the columns that it splits on. Choose another."
            )
        if not len(known):
            raise WhytreeError(f"Column {column.name!r} has no values to draw. Choose another.")
        low, high = float(known.min()), float(known.max())
        levels = np.unique(known)
        if column.kind == "number" and 1 < len(levels) <= min(_FEW_VALUES, len(known) / 5):
            gap = float(np.diff(levels).min())
            # No point may stray across a threshold.
            if np.abs(cuts[:, None] - levels).min(initial=np.inf) > _JITTER * gap:
                return cls(feature, column, (low - gap / 2, high + gap / 2), _JITTER * gap, levels)
        margin = (high - low) / 25 or max(abs(low) / 1e6, 0.5)
        return cls(feature, column, (low - margin, high + margin), 0)

    def place(self, held: Any) -> Array:
        """Values on the axis. Matplotlib counts time in days."""
        return np.asarray(held, float) / (DAY if self.column.kind == "datetime" else 1)

    def scatter(self, held: Array, rng: np.random.Generator) -> Array:
        """Rows on the axis; NaN for a gap or an unseen category."""
        places = self.place(held) + rng.uniform(-self.jitter, self.jitter, len(held))
        known = held >= 0 if self.column.is_categorical else np.abs(places) < _LARGEST
        return np.where(known, places, np.nan)

    def label(self, axis: Any) -> None:
        column = self.column
        axis.set_label_text(literal(column.name))
        if column.is_categorical:
            count = len(column.categories)
            codes = range(0, count, -(-count // _MOST_TICKS))
            texts = [literal(column.text(code), 110) for code in codes]
            crowded = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 45
            axis.set_ticks(codes, texts, **(SLANTED if crowded else {}))
        elif column.kind != "number":
            axis.set_major_locator(locator := AutoDateLocator(maxticks=8))
            axis.set_major_formatter(ConciseDateFormatter(locator))
        elif self.levels is not None:
            axis.set_ticks(self.levels)
        axis.axes.set(**{f"{axis.axis_name}lim": self.place(self.span)})
        if column.kind == "number":
            group_thousands(axis)
