"""How much of the target the best segments hold."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from whytree.draw.axes import axes_for, literal, tidy
from whytree.draw.palette import HUES, SOFT_INK, class_labels
from whytree.errors import WhytreeError
from whytree.metrics.segment_table import has_gains
from whytree.metrics.segment_text import gains_finding
from whytree.metrics.segments import matches_training, segments
from whytree.tree import Array, unwrap
from whytree.tree.figures import figures_of
from whytree.tree.naming import showing

_MOST_MARKED = 40


def plot_gains(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    target_class: Any = None,
    class_names: Any = None,
    ax: Any = None,
) -> Axes:
    """The share of a class, or of a number target's total, against the share of rows taken.

    Segments are taken in the order of `segments`. With `X` and `y`, a second curve shows those
    rows, unless they are the training rows. A target with negative means has no shares, so each
    segment's mean is drawn instead.
    """
    fitted = unwrap(model)
    model, X = fitted.model, fitted.rows(X)
    if X is not None and y is None:
        raise WhytreeError("plot_gains was given X but no y. Give both, or neither.")
    table = segments(model, X, y, sample_weight, target_class=target_class)
    names = class_labels(model, class_names) or [model.target.name]
    what = literal(names[showing(model, target_class).class_of_interest])

    def from_zero(name: str) -> Array:
        return np.r_[0, table[name].to_numpy()]

    curves = [("", "training rows", HUES[0])]
    if X is not None and not matches_training(table):
        curves.append(("new_", "given rows", HUES[4]))
    [axes] = axes_for(ax, (5.8, 4.8))
    statistic, size_name = model.target.statistic, figures_of(model).size_name
    has_shares = has_gains(model)
    for prefix, name, colour in curves:
        taken = from_zero(f"{prefix}cumulative_share")
        if has_shares:
            marker = "o" if len(table) <= _MOST_MARKED else ""
            gained = from_zero(f"{prefix}cumulative_gain")
            axes.plot(taken, gained, marker=marker, ms=4, color=colour, label=name, clip_on=False)
        else:
            means = table[prefix + statistic].to_numpy()
            axes.stairs(means, taken, baseline=None, color=colour, label=name, lw=1.5)
    if has_shares:
        axes.plot([0, 1], [0, 1], color=SOFT_INK, lw=1, ls="--", label="taken at random")
        axes.set(ylabel=f"Share of all {what}", ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        title = gains_finding(taken, gained, what, model.is_classifier, size_name)
    else:
        axes.set(ylabel=f"{statistic.capitalize()} {what}")
        title = f"Each segment's {statistic}"
    axes.set(
        xlabel=f"Share of {size_name}, from the segment of highest {statistic} down", xlim=(0, 1)
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="lower right" if has_shares else "upper right")
    tidy(axes, title, "both")
    return axes
