"""The tree's decisions over two columns, with rows on top."""

from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D

from whytree.data.cells import Cells
from whytree.data.encoding import encode
from whytree.draw.axes import axes_for, literal, tidy
from whytree.draw.confusion import headline
from whytree.draw.palette import HUES, INK, OTHER, PAPER, SOFT_INK, Palette, fill_of
from whytree.draw.points import point_area, thinned
from whytree.draw.regions import Span, regions
from whytree.errors import WhytreeError
from whytree.scoring.evaluation import evaluate
from whytree.scoring.truth import truth_of
from whytree.tree import Array, Column, Model, as_model
from whytree.tree.naming import renamed
from whytree.tree.wording import counted, rounded_text

_MARKERS = dict(zip((*HUES, OTHER), "o^sDvPX*.", strict=True))
"""Shapes, so that colour is not all that tells classes apart."""
_MOST_TICKS = 30
_MOST_HELD_NAMED = 6
_DAY = 86_400_000_000
_TARGET = -1
"""In place of a second column, for a model that has only one."""


class _Panel(NamedTuple):
    title: str
    cells: Cells
    target: Array

    def values(self, feature: int) -> Array:
        return self.target if feature == _TARGET else self.cells.column(feature)


def plot_boundary(
    model: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    columns: Any = None,
    feature_names: Any = None,
    class_names: Any = None,
    ax: Any = None,
) -> Any:
    """Draw the leaves' exact rectangles over two columns, and the rows as points.

    `columns` gives the two by name or position; by default they are the most important. Any other
    column that the tree uses is held at its median or commonest value in `X`, and the plot says so.
    With test rows there are two plots side by side, so `ax` and the result are pairs of axes.
    """
    fitted = as_model(model)
    if (X_test is None) != (y_test is None):
        raise WhytreeError("Give both X_test and y_test, or neither.")
    model = renamed(fitted, feature_names)
    drawn = _drawn_features(model, columns)
    tables = [("Rows", X, y)]
    if X_test is not None:
        tables = [("Training rows", X, y), ("Test rows", X_test, y_test)]
    panels = [_panel(fitted, drawn, *table) for table in tables]
    palette = Palette(model, class_names)
    shown = [_column(palette, feature) for feature in drawn]
    window = {
        feature: _span(column, [panel.values(feature) for panel in panels])
        for feature, column in zip(drawn, shown, strict=True)
    }
    others = sorted(set(model.tree.used_features) - set(drawn), key=lambda f: -model.importances[f])
    held = {f: _typical(model.schema.columns[f], panels[0].values(f)) for f in others}
    parts = list(regions(model, window, held))

    axes = axes_for(ax, (1.6 + 4.6 * len(panels), 4.8), len(panels))
    targets = np.concatenate(
        [panel.target for panel in panels] + [model.answers] * (not palette.names)
    )
    scale = ScalarMappable(Normalize(targets.min(), targets.max()), "cividis")
    for one, panel in zip(axes, panels, strict=True):
        _draw_regions(one, palette, scale, parts, drawn, shown)
        remark = _draw_points(one, palette, scale, panel, drawn, shown)
        for axis, feature, column in zip((one.xaxis, one.yaxis), drawn, shown, strict=True):
            _label_axis(axis, column, window[feature])
        if note := _held_note(model, held) + remark:
            place: dict[str, Any] = {"xycoords": one.xaxis.label, "textcoords": "offset points"}
            one.annotate(
                fill(note, 68),
                (0.5, 0),
                (0, -6),
                **place,
                ha="center",
                va="top",
                color=SOFT_INK,
                fontsize="small",
            )
    _draw_key(axes, palette, scale)
    for one, panel in zip(axes, panels, strict=True):
        tidy(one, panel.title)
    return axes[0] if len(axes) == 1 else tuple(axes)


def _drawn_features(model: Model, columns: Any) -> list[int]:
    names = model.schema.names
    if columns is None:
        is_unused = ~np.isin(np.arange(len(names)), model.tree.used_features)
        is_category = np.array([column.is_categorical for column in model.schema.columns])
        best = np.lexsort((-model.importances, is_category, is_unused))[:2].tolist()
        return sorted(best) if len(best) == 2 else [best[0], _TARGET]
    known: dict[Any, int] = {key: at for at, name in enumerate(names) for key in (name, at)}
    given = [columns] if isinstance(columns, str | int) else list(columns)
    for one in given:
        if one not in known:
            raise WhytreeError(f"columns has {one!r}, which is not one of the model's columns.")
    if len(given) != 2 or known[given[0]] == known[given[1]]:
        raise WhytreeError(f"columns must name two different columns, not {given!r}.")
    return [known[one] for one in given]


def _panel(model: Model, drawn: list[int], name: str, X: Any, y: Any) -> _Panel:
    cells = encode(model.schema, X, sorted({*drawn, *model.tree.used_features} - {_TARGET}))
    title = f"{name}: {headline(evaluate(model, cells, y))} on {cells.n_rows:,}"
    return _Panel(title, cells, truth_of(model, y, None, cells.n_rows).target)


def _column(palette: Palette, feature: int) -> Column:
    schema = palette.model.schema
    if feature != _TARGET:
        return schema.columns[feature]
    return Column(schema.target.name, "category" if palette.names else "number", (*palette.names,))


def _span(column: Column, values: list[Array]) -> Span:
    if column.is_categorical:
        return -0.5, len(column.categories) - 0.5
    known = np.concatenate([one[np.isfinite(one)] for one in values])
    if not len(known):
        raise WhytreeError(f"Column {column.name!r} has no values to draw. Choose other columns.")
    low, high = float(known.min()), float(known.max())
    margin = (high - low) / 25 or max(abs(low) / 1e6, 0.5)
    return low - margin, high + margin


def _typical(column: Column, values: Array) -> float:
    known = values[values >= 0 if column.is_categorical else np.isfinite(values)]
    if not len(known):
        raise WhytreeError(f"Column {column.name!r} has no known value to hold it at.")
    if column.is_categorical:
        return float(np.bincount(known.astype(np.intp)).argmax())
    return float(np.quantile(known, 0.5, method="lower"))


def _held_note(model: Model, held: dict[int, float]) -> str:
    if not held:
        return ""
    named = []
    for feature, value in list(held.items())[:_MOST_HELD_NAMED]:
        column = model.schema.columns[feature]
        text = rounded_text(value) if column.kind == "number" else column.text(value)
        named.append(literal(f"{column.name} = {text}"))
    rest = len(held) - len(named)
    more = f" and {counted(rest, 'other typical value')}" * bool(rest)
    return f"Regions for {', '.join(named)}{more}; points are rows with any values there. "


def _on_axis(column: Column, held: Any) -> Array:
    """Matplotlib counts time in days."""
    return np.asarray(held, float) / (_DAY if column.kind == "datetime" else 1)


def _draw_regions(
    ax: Axes,
    palette: Palette,
    scale: ScalarMappable,
    parts: list[tuple[int, dict[int, Span]]],
    drawn: list[int],
    shown: list[Column],
) -> None:
    nodes = [node for node, _ in parts]
    across, up = (
        _on_axis(column, [spans[feature] for _, spans in parts])
        for feature, column in zip(drawn, shown, strict=True)
    )
    corners = np.stack([across[:, [0, 1, 1, 0]], up[:, [0, 0, 1, 1]]], axis=-1)
    if palette.names:
        fills: Any = [fill_of(palette.hue(node), 0.1 + palette.purity(node) / 3) for node in nodes]
    else:
        fills = scale.to_rgba(palette.model.answers[nodes])
        if drawn[1] == _TARGET:
            fills[:, 3] = 0.2
            ax.hlines(palette.model.answers[nodes], across[:, 0], across[:, 1], INK, zorder=3)
    ax.add_collection(PolyCollection(list(corners), facecolors=fills, edgecolors=PAPER, lw=0.7))


def _draw_points(
    ax: Axes,
    palette: Palette,
    scale: ScalarMappable,
    panel: _Panel,
    drawn: list[int],
    shown: list[Column],
) -> str:
    """Returns a sentence about any rows that were left out."""
    jitter = np.random.default_rng(0).uniform(-0.35, 0.35, (2, panel.cells.n_rows))
    places = np.empty_like(jitter)
    for at, (feature, column) in enumerate(zip(drawn, shown, strict=True)):
        places[at] = _on_axis(column, panel.values(feature))
        if column.is_categorical:
            places[at] = np.where(places[at] >= 0, places[at] + jitter[at], np.nan)
    known = np.flatnonzero(np.isfinite(places).all(axis=0))
    rows = thinned(known)
    look: dict[str, Any] = {"s": point_area(len(rows)), "edgecolors": PAPER, "linewidths": 0.4}
    if palette.names:
        classes = panel.target[rows].astype(np.intp).clip(max=len(palette.hues))
        hues = np.array([*palette.hues, OTHER])[classes]
        for hue, marker in _MARKERS.items():
            if len(own := rows[hues == hue]):
                ax.scatter(*places[:, own], color=hue, marker=marker, **look)
    else:
        ax.scatter(*places[:, rows], color=scale.to_rgba(panel.target[rows]), **look)
    lacking = panel.cells.n_rows - len(known)
    remark = f"Not drawn, for a gap: {counted(lacking, 'row')}. " * bool(lacking)
    return remark + f"A sample of {len(rows):,} rows is drawn." * (len(rows) < len(known))


def _label_axis(axis: Axis, column: Column, span: Span) -> None:
    axis.set_label_text(literal(column.name))
    name = axis.axis_name  # type: ignore[attr-defined]
    if column.is_categorical:
        count = len(column.categories)
        codes = range(0, count, -(-count // _MOST_TICKS))
        texts = [literal(column.text(code), 110) for code in codes]
        slanted = name == "x" and len(texts) * max(map(len, texts)) > 45
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axis.set_ticks(codes, texts, **(slant if slanted else {}))
    elif column.kind != "number":
        axis.set_major_locator(locator := AutoDateLocator(maxticks=8))
        axis.set_major_formatter(ConciseDateFormatter(locator))
    axis.axes.set(**{f"{name}lim": _on_axis(column, span)})


def _draw_key(axes: list[Axes], palette: Palette, scale: ScalarMappable) -> None:
    target = literal(palette.model.schema.target.name)
    if not palette.names:
        axes[-1].figure.colorbar(scale, ax=axes, label=target, aspect=30).outline.set_visible(False)
        return
    key = palette.key()
    marks = [Line2D([], [], color=hue, marker=_MARKERS[hue], ls="") for hue, _ in key]
    names = [literal(name) for _, name in key]
    axes[-1].legend(marks, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
