"""The tree picture, on Matplotlib axes or as SVG: its options, and how much of it to draw."""

from base64 import b64encode
from functools import partial
from html import escape
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from whytree.data.frames import one_row
from whytree.draw.cards import Captions, Style
from whytree.draw.lettering import SIZE
from whytree.draw.palette import Palette, palette_of
from whytree.draw.scene import SLIDE, Composer, Frame
from whytree.draw.shapes import Scene, scene_svg
from whytree.errors import WhytreeError, require_whole
from whytree.text.messages import Option
from whytree.tree import Model, Tree, unwrap
from whytree.tree.naming import renamed, showing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_LEAVES = 250
MAX_LEVELS = 40
"""A picture is cut at the depth where it would pass either, unless the caller asks for more."""
MOST_TITLE_LETTERS = 300


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    max_leaves: int = MAX_LEAVES,
    feature_names: Any = None,
    class_names: Any = None,
    target_class: Any = None,
    title: str | None = None,
    row: Any = None,
    direction: Literal["down", "right"] | None = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = True,
    rounded: bool = True,
    impurity: bool = False,
    counts: bool = False,
    node_ids: bool = False,
    proportion: bool = False,
    precision: int | None = None,
    fontsize: float | None = None,
    ax: "Axes | Figure | None" = None,
) -> "Axes":
    """Draw a fitted tree, and return the axes. It fills any that it is given.

    Args:
        decision_tree: A fitted estimator, or a loaded model.
        max_depth: Cut the picture at this depth, 40 if not given. A cut picture says so.
        max_leaves: Cut it at the last depth that has no more leaves than this.
        feature_names: One name per column, or a mapping from old name to new.
        class_names: One name per class, or a mapping from label to name.
        target_class: The class whose rate the nodes show, and are coloured by.
        title: A heading above the tree.
        row: One row, as a mapping or a sequence, whose path to highlight.
        direction: Which way the tree grows. By default, whichever fits a slide or the axes.
        label: Which nodes name their sizes, impurities, counts and numbers.
        filled: Colour each node by its rate, mean or decision.
        rounded: Round the nodes' corners.
        impurity: Show each node's Gini, entropy or variance.
        counts: Show each node's count of every class, in the legend's order.
        node_ids: Show each node's number.
        proportion: Show sizes and counts as percentages.
        precision: Decimals of impurities and means. Thresholds are always exact.
        fontsize: In points. By default 10, or from 7 to 20 to suit the axes.
        ax: Axes, or an empty figure. By default pyplot's current axes if they are empty.
    """
    # Drawing with Matplotlib takes a while to import, and SVG does without it.
    from whytree.draw.artist import paint

    scale = None if fontsize is None else _scale(fontsize)
    scene_for = partial(
        tree_scene,
        decision_tree,
        max_depth=max_depth,
        max_leaves=max_leaves,
        feature_names=feature_names,
        class_names=class_names,
        target_class=target_class,
        title=title,
        row=row,
        direction=direction,
        label=label,
        filled=filled,
        rounded=rounded,
        impurity=impurity,
        counts=counts,
        node_ids=node_ids,
        proportion=proportion,
        precision=precision,
    )
    return paint(scene_for, ax, scale)


def export_svg(model: Any, *, fontsize: float = SIZE, **options: Any) -> str:
    """The tree picture as an SVG document. It takes the options of `plot_tree`, but for `ax`."""
    return scene_svg(tree_scene(model, **options), _scale(fontsize))


def notebook_picture(model: Any, **options: Any) -> dict[str, str]:
    """For `_repr_mimebundle_`. The HTML shrinks to the page's width while it stays legible."""
    scene = tree_scene(model, **options)
    svg = scene_svg(scene)
    source = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    style = f"width:100%;max-width:{scene.width:.0f}pt;min-width:{0.7 * scene.width:.0f}pt"
    image = f'<img alt="{escape(scene.title)}" style="{style}" src="{source}">'
    return {"image/svg+xml": svg, "text/html": image}


def _scale(fontsize: Any) -> float:
    if not isinstance(fontsize, Real) or not 1 <= float(fontsize) <= 100:
        raise WhytreeError(f"fontsize must be from 1 to 100 points, not {fontsize!r}.")
    return float(fontsize) / SIZE


def tree_scene(
    model: Any,
    frame: Frame | None = None,
    most_scale: float = 1,
    /,
    *,
    max_depth: int | None = None,
    max_leaves: int = MAX_LEAVES,
    feature_names: Any = None,
    class_names: Any = None,
    target_class: Any = None,
    title: str | None = None,
    direction: Literal["down", "right"] | None = None,
    row: Any = None,
    **style: Any,
) -> Scene:
    """The picture in the shape of `frame`, once enlarged by up to `most_scale`; or for a slide."""
    if direction not in (None, "down", "right"):
        raise WhytreeError(f"direction must be 'down' or 'right', not {direction!r}.")
    if not (title is None or (isinstance(title, str) and len(title) <= MOST_TITLE_LETTERS)):
        raise WhytreeError(Option("title"), f" must be text of up to {MOST_TITLE_LETTERS} letters.")
    fitted = unwrap(model)
    model, row = fitted.model, fitted.row(row)
    shown = showing(renamed(model, feature_names), target_class)
    palette, n_shown = (
        palette_of(shown, class_names),
        shown_nodes(model.tree, max_depth, max_leaves),
    )
    lit, notes = (set(), []) if row is None else _highlight(model, row, palette)
    notes += _cut_notes(model.tree, n_shown)
    captions = Captions(palette, Style(**style))
    composer = Composer(palette, captions, n_shown, lit, notes, title, direction)
    return composer.scene(frame or SLIDE, frame is not None, most_scale)


def shown_nodes(tree: Tree, max_depth: int | None, max_leaves: int) -> int:
    """How many nodes to draw. They are numbered by level, so a cut keeps the first so many."""
    require_whole("max_leaves", max_leaves, 2)
    require_whole("max_depth", deepest := MAX_LEVELS if max_depth is None else max_depth, 0)
    n_shown = 1
    for _ in range(deepest):
        if n_shown == tree.node_count:
            break
        deeper = int(tree.first_child[n_shown])
        n_ends = deeper - int(np.count_nonzero(tree.n_children[:n_shown]))
        if n_ends > max_leaves:
            # The root alone would show nothing, so it keeps its first branches.
            return n_shown if n_shown > 1 else 1 + max_leaves
        n_shown = deeper
    return n_shown


def _cut_notes(tree: Tree, n_shown: int) -> list[str]:
    if n_shown == tree.node_count:
        return []
    whole = f"The whole tree has {tree.n_leaves:,} leaves."
    if 1 < n_shown <= tree.n_children[0]:
        return [f"Cut to the first {n_shown - 1:,} of {tree.n_children[0]:,} branches. {whole}"]
    return [f"Cut at depth {tree.depth[n_shown - 1]:,} of {tree.max_depth:,}. {whole}"]


def _highlight(model: Model, row: Any, palette: Palette) -> tuple[set[int], list[str]]:
    """The nodes that one row passes through, and a sentence with its prediction."""
    # Routing loads Numba, which a plain picture does without.
    from whytree.predict import locate, probabilities_of

    located = locate(model, one_row(row))
    lit = {node for end in located.parts().node for node in model.tree.path(end)}
    answer = palette.answer(probabilities_of(model, located)[0])
    return lit, [f"The dark path is one row's. Prediction: {answer}."]
