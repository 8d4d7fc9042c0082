"""The tree as indented text: conditions in words, with rows and rates in aligned columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from whytree.errors import require_whole
from whytree.text.tables import aligned
from whytree.text.wording import count_text, counted, printable
from whytree.tree import SPREAD, STOP, TIE, Array, Model, Tree, unwrap
from whytree.tree.category_lists import LongLists
from whytree.tree.condition import EVERY_ROW, shown_branches
from whytree.tree.figures import Figures, figures_of
from whytree.tree.naming import renamed, showing
from whytree.tree.unwrapping import either_name

MOST_INDENTS = 24
"""Deeper lines give their depth as a number, so that the text grows linearly with the tree."""


def export_text(
    model: Any = None,
    *,
    decision_tree: Any = None,
    feature_names: Any = None,
    class_names: Any = None,
    target_class: Any = None,
    max_depth: int | None = None,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
    show_nodes: bool = False,
    max_categories: int | None = None,
    exact: bool = False,
) -> str:
    """The tree as text.

    Args:
        model: A fitted estimator.
        decision_tree: scikit-learn's name for `model`.
        feature_names: Other names for the columns: one each, or a mapping from old to new.
        class_names: Other names for the classes: one each, or a mapping from label to name.
        target_class: The class whose rate to show.
        max_depth: Show only this many levels of splits.
        spacing: The width of one indent.
        decimals: Of rates and means. Thresholds are always printed exactly.
        show_weights: Give figures for every node, with the weight of each class.
        show_nodes: Give each node's number.
        max_categories: Shorten any longer list of categories, and give it whole beneath.
        exact: Say on each branch whether missing values and unseen categories take it.
    """
    model = showing(
        renamed(unwrap(either_name(model, decision_tree)).model, feature_names), target_class
    )
    require_whole("max_depth", max_depth, 0, or_none=True)
    require_whole("spacing", spacing, 1)
    require_whole("decimals", decimals, 0, or_none=True)
    require_whole("max_categories", max_categories, 1, or_none=True)
    tree, figures = model.tree, figures_of(model, class_names, decimals)
    every_node = show_weights or show_nodes or tree.test is not None
    size = counted(tree.n_leaves, "leaf", "leaves")
    rows = [[size, *["node"] * show_nodes, *_header(figures, show_weights)]]
    branches, long_lists = shown_branches(model, max_depth), LongLists()
    for node, indent in _indented(tree, max_depth, spacing):
        is_leaf = tree.is_leaf.item(node)
        is_cut = not is_leaf and tree.depth.item(node) == max_depth
        label = EVERY_ROW
        if node:
            label = indent + branches[node].describe(
                exact=exact, max_categories=max_categories, long_lists=long_lists
            )
        if is_leaf or is_cut or every_node:
            last = f"… {tree.leaves_below[node]:,} leaves" if is_cut else _last_cell(figures, node)
            cells = _cells(figures, node, show_weights)
            rows.append([label + _marks(model, node), *[str(node)] * show_nodes, *cells, last])
        elif node:
            rows.append([label + _marks(model, node)])
    lines = aligned(rows, left=(0, len(rows[0]) - 1))
    return (
        "\n".join([*lines, *long_lists.footnotes, *figures.footnotes, *_footnotes(model, exact)])
        + "\n"
    )


def _marks(model: Model, node: int) -> str:
    """That its branch was dictated, and its name."""
    tree, name = model.tree, model.node_names.get(node)
    is_dictated = node > 0 and tree.is_dictated.item(tree.parent.item(node))
    return " *" * is_dictated + (f" → {printable(name)}" if name else "")


def _header(figures: Figures, with_counts: bool) -> list[str]:
    sizes = ["rows", *[figures.weight_name] * figures.weighted, "share", *figures.tallies(0)]
    counts = [f"# {name}" for name in figures.names] * with_counts
    estimate = [figures.estimate_name] * figures.has_estimates
    return [
        *sizes,
        *counts,
        figures.heading,
        *figures.doubts(0),
        *estimate,
        "decision" * bool(figures.names),
    ]


def _cells(figures: Figures, node: int, with_counts: bool) -> list[str]:
    weight = [count_text(float(figures.model.tree.weight[node]))] if figures.weighted else []
    counts = map(count_text, figures.class_counts(node) if with_counts else ())
    sizes = [
        figures.rows(node),
        *weight,
        figures.share(node),
        *figures.tallies(node).values(),
        *counts,
    ]
    return [
        *sizes,
        figures.observed(node),
        *figures.doubts(node).values(),
        *figures.estimates(node, "{}"),
    ]


def _last_cell(figures: Figures, node: int) -> str:
    """A leaf's decision, or the test behind a split."""
    model, tree = figures.model, figures.model.tree
    if tree.is_leaf[node]:
        return figures.decision(node)
    name = printable(model.schema.columns[tree.feature[node]].name)
    return "" if tree.test is None else f"({name}: {figures.test(node)})"


def _indented(tree: Tree, max_depth: int | None, spacing: int) -> Iterator[tuple[int, str]]:
    """Each node in reading order, with the lines that lead to it."""
    margins, dash = [""] * (MOST_INDENTS + 2), "─" * (spacing - 2) + " " * (spacing > 1)
    is_last = (np.diff(tree.parent, append=-2) != 0).tolist()
    for node in tree.preorder(max_depth):
        depth, fork = tree.depth.item(node), "└" if is_last[node] else "├"
        if depth > MOST_INDENTS:
            yield node, f"{margins[-1]}[depth {depth}] {fork}{dash}"
            continue
        yield node, margins[depth] + fork + dash
        if node:
            margins[depth + 1] = margins[depth] + ("" if is_last[node] else "│").ljust(spacing)


def _footnotes(model: Model, exact: bool) -> list[str]:
    return ["* Dictated, not learnt."] * bool(model.tree.is_dictated.any()) + _defaults(
        model, exact
    )


def _defaults(model: Model, exact: bool) -> list[str]:
    """Where the values go that no branch mentions."""
    tree = model.tree
    by_category = np.diff(tree.code_start) > 0
    unsaid = ~tree.is_leaf & ~(tree.missing_learned & (tree.missing >= 0))
    missing = _fate(tree, tree.missing, unsaid, exact)
    unseen = _fate(tree, tree.unseen, by_category, exact)
    other = "Any other" if np.any(~tree.is_leaf & ~unsaid) else "A"
    if missing and missing == unseen:
        return [f"{other} missing value, or an unseen category, {missing}."]
    fates = {f"{other} missing value": missing, "An unseen category": unseen}
    return [f"{what} {fate}." for what, fate in fates.items() if fate]


def _fate(tree: Tree, route: Array, splits: Array, exact: bool) -> str:
    taken = splits & (route >= 0) & (not exact)
    first = tree.first_child[taken]
    most = tree.weight[first + tree.heaviest_branch[taken]]
    to_heaviest = bool(np.all(tree.weight[first + route[taken]] >= most * (1 - TIE)))
    fates = {
        "takes the larger branch": taken.any() and to_heaviest,
        "takes its split's default branch": not to_heaviest,
        "goes down every branch, by weight": np.any(route[splits] == SPREAD),
        "stops at its split, with that node's answer": np.any(route[splits] == STOP),
    }
    return " or ".join(fate for fate, happens in fates.items() if happens)
