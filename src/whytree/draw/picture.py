"""The tree picture, on Matplotlib axes or as SVG."""

from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

from whytree.draw.lettering import SIZE
from whytree.draw.scene import MAX_LEAVES, tree_scene
from whytree.draw.svg import scene_svg
from whytree.errors import WhytreeError
from whytree.tree import as_model

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    max_leaves: int = MAX_LEAVES,
    feature_names: Any = None,
    class_names: Any = None,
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
    """Draw a fitted tree, and return the axes. A figure too small for it grows.

    Args:
        decision_tree: A fitted estimator, or a loaded model.
        max_depth: Cut the picture at this depth, 40 if not given. A cut picture says so.
        max_leaves: Cut it at the last depth that has no more leaves than this.
        feature_names: One name per column, in place of the model's own.
        class_names: One name per class, or a mapping from label to name.
        row: One row, as a mapping or a sequence, whose path to highlight.
        direction: Which way the tree grows. By default down, and right past 12 leaves.
        label: Which nodes name their sizes, impurities, counts and numbers.
        filled: Colour each node by its decision.
        rounded: Round the nodes' corners.
        impurity: Show each node's Gini, entropy or variance.
        counts: Show each node's count of every class, in the legend's order.
        node_ids: Show each node's number.
        proportion: Show sizes and counts as percentages.
        precision: Decimals of impurities and means. Thresholds are always exact.
        fontsize: In points. By default 10, or up to 20 on axes with room to spare.
        ax: Axes, or an empty figure. By default pyplot's current axes if they are empty.
    """
    # Drawing with Matplotlib takes a while to import, and SVG does without it.
    from whytree.draw.artist import paint

    scale = None if fontsize is None else _scale(fontsize)
    scene = tree_scene(
        as_model(decision_tree),
        max_depth=max_depth,
        max_leaves=max_leaves,
        feature_names=feature_names,
        class_names=class_names,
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
    return paint(scene, ax, scale)


def export_svg(model: Any, *, fontsize: float = SIZE, **options: Any) -> str:
    """The tree picture as an SVG document. It takes the options of `plot_tree`, but for `ax`."""
    return scene_svg(tree_scene(as_model(model), **options), _scale(fontsize))


def _scale(fontsize: Any) -> float:
    if not isinstance(fontsize, Real) or not 1 <= float(fontsize) <= 100:
        raise WhytreeError(f"fontsize must be from 1 to 100 points, not {fontsize!r}.")
    return float(fontsize) / SIZE
