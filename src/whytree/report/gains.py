"""The gains chart, as the points of its curves. Its frame is in the page's template."""

from typing import NamedTuple

import numpy as np
import polars as pl

from whytree.draw.palette import HUES, OTHER, Palette
from whytree.metrics.class_scores import ClassScores
from whytree.metrics.ranking import Ranking
from whytree.metrics.scores import Scores
from whytree.text.wording import percent_text
from whytree.tree import Array

_GRID = np.linspace(0, 1, 41)
_MOST_POINTS = 200
_QUOTED_SHARE = 0.2


class Curve(NamedTuple):
    name: str
    colour: str
    taken: Array
    gained: Array

    @property
    def points(self) -> str:
        """In per cent."""
        step = -(-len(self.taken) // _MOST_POINTS)
        kept = np.r_[0 : len(self.taken) - 1 : step, -1]
        pairs = zip(100 * self.taken[kept], 100 * self.gained[kept], strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs)


class GainsView(NamedTuple):
    what: str
    """What the upright axis is a share of."""
    finding: str
    curves: list[Curve]
    size_name: str = "rows"
    """What the level axis is a share of."""


def gains_view(
    palette: Palette,
    table: pl.DataFrame,
    focus: int | None,
    unseen: Scores | None,
    fewest_rows: int,
) -> GainsView | None:
    """`table` is of the segments. None where there is nothing to rank, or no total to share."""
    figures = palette.figures()
    if len(table) < 2 or not _has(table, "cumulative_gain"):
        return None
    if focus is None and palette.names:
        finding = "Each class's curve takes the segments from its highest rate down, in training."
        return GainsView("rows of the class", finding, _by_class(palette))
    curves = [_of_segments("training rows", HUES[0], table, "")]
    if _has(table, "new_cumulative_gain"):
        given = table.filter(_ends_a_stretch(table["new_rows"].to_numpy(), fewest_rows))
        curves.append(_of_segments("rows given", HUES[2], given, "new_"))
    if isinstance(unseen, ClassScores) and focus is not None:
        curves += _of_folds(unseen.rankings[focus])
    what = f"total {figures.target}" if focus is None else f"rows with {palette.names[focus]}"
    gained = percent_text(np.interp(_QUOTED_SHARE, curves[-1].taken, curves[-1].gained))
    size_name = figures.size_name
    taken = f"{size_name} of the " * (size_name != "rows") + curves[-1].name
    finding = (
        f"Taking {_QUOTED_SHARE:.0%} of the {taken}, from the highest segment down, "
        f"reaches {gained} of the {what}."
    )
    return GainsView(what, finding, curves, size_name)


def _has(table: pl.DataFrame, column: str) -> bool:
    return column in table.columns and table[column].count() > 0


def _curve(name: str, colour: str, weights: Array, amounts: Array) -> Curve:
    taken, gained = (np.cumsum(np.r_[0, one]) / one.sum() for one in (weights, amounts))
    return Curve(name, colour, taken, gained)


def _of_segments(name: str, colour: str, table: pl.DataFrame, prefix: str) -> Curve:
    shares = (table[f"{prefix}cumulative_{one}"].to_numpy() for one in ("share", "gain"))
    return Curve(name, colour, *(np.r_[0, one] for one in shares))


def _ends_a_stretch(rows: Array, fewest: int) -> Array:
    """The segments at which a curve may bend, so that no slope is that of a few rows."""
    return (rows >= fewest) & (rows.sum() - np.cumsum(rows) >= fewest) | (
        np.arange(len(rows)) == len(rows) - 1
    )


def _of_folds(folds: tuple[Ranking, ...]) -> list[Curve]:
    """Each fold is ranked by its own tree, and gives the same share of its rows."""
    found = np.zeros(len(_GRID))
    for fold in folds:
        if fold.hits.any():
            own = _curve("", "", (fold.hits + fold.others)[::-1], fold.hits[::-1])
            found += np.interp(_GRID, own.taken, own.gained) * fold.hits.sum()
    return [Curve("unseen rows", HUES[4], _GRID, found / found[-1])] if found[-1] else []


def _by_class(palette: Palette) -> list[Curve]:
    """Of the classes that have a colour of their own."""
    model, curves = palette.model, []
    tree, leaves = model.tree, np.flatnonzero(model.tree.is_leaf)
    for at, (name, hue) in enumerate(zip(palette.names, palette.hues, strict=True)):
        if hue != OTHER and tree.outcome[0, at]:
            order = leaves[np.argsort(-model.values[leaves, at], kind="stable")]
            curves.append(_curve(name, hue, tree.weight[order], tree.outcome[order, at]))
    return curves
