"""A tree in Graphviz's DOT language, with scikit-learn's arguments."""

import os
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO

from whytree.data.atomic import replacing
from whytree.draw.cards import Style
from whytree.draw.palette import TRACK, palette_of
from whytree.errors import require_whole
from whytree.text.wording import printable
from whytree.tree import LEAF, Array, unwrap
from whytree.tree.category_lists import LongLists
from whytree.tree.condition import shown_branches
from whytree.tree.figures import Figures, figures_of
from whytree.tree.naming import renamed, showing
from whytree.tree.unwrapping import either_name

_MOST_CATEGORIES = 12
_LINE_WIDTH = 40


def export_graphviz(
    model: Any = None,
    out_file: str | os.PathLike[str] | TextIO | None = None,
    *,
    decision_tree: Any = None,
    max_depth: int | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Any = None,
    target_class: Any = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int = 3,
    fontname: str = "helvetica",
) -> str | None:
    """The tree as DOT text, or None once it is written to `out_file`, a path or an open file.

    A node names the column it splits on, and each edge the values that take it. `precision` rounds
    statistics but never a threshold. `special_characters` changes nothing: they always show.
    `decision_tree` is scikit-learn's name for `model`.
    """
    model = showing(
        renamed(unwrap(either_name(model, decision_tree)).model, feature_names), target_class
    )
    shown = Style(label, filled, rounded, impurity, True, node_ids, proportion, precision)
    require_whole("max_depth", max_depth, 0, or_none=True)
    figures = figures_of(model, class_names)
    font = f"fontname={_quoted([printable(fontname)])}"
    style = ",".join(["filled"] * filled + ["rounded"] * rounded) or "solid"
    long_lists = LongLists()
    statements = list(_statements(figures, shown, max_depth, leaves_parallel, long_lists))
    footnotes = long_lists.footnotes + figures.footnotes
    lines = [
        "digraph Tree {",
        f"graph [rankdir={'LR' if rotate else 'TB'}, ordering=out];",
        f'node [shape=box, style="{style}", {font}];',
        f"edge [{font}];",
        *[f"graph [label={_quoted(footnotes, 100)}, {font}];"] * bool(footnotes),
        *statements,
        "}\n",
    ]
    text = "\n".join(lines)
    if out_file is None:
        return text
    if isinstance(out_file, str | os.PathLike):
        with replacing(out_file) as stream:
            stream.write(text.encode())
    else:
        out_file.write(text)
    return None


def _statements(
    figures: Figures,
    style: Style,
    max_depth: int | None,
    leaves_parallel: bool,
    long_lists: LongLists,
) -> Iterator[str]:
    model, tree = figures.model, figures.model.tree
    is_leaf, parent, depth = tree.is_leaf.tolist(), tree.parent.tolist(), tree.depth.tolist()
    palette, bottom = palette_of(model), []
    deepest = None if max_depth is None else max_depth + 1
    branches = shown_branches(model, deepest)
    for node in tree.preorder(deepest):
        is_hidden = max_depth is not None and depth[node] > max_depth
        text = _quoted(["(...)"] if is_hidden else _box_lines(figures, style, node))
        fill = ""
        if style.filled:
            fill = f', fillcolor="{TRACK if is_hidden else palette.fill(node)}"'
        yield f"{node} [label={text}{fill}];"
        if node:
            words = branches[node].describe(
                named=False, max_categories=_MOST_CATEGORIES, long_lists=long_lists
            )
            yield f"{parent[node]} -> {node} [label={_quoted([f' {words} '])}];"
        if is_hidden or is_leaf[node]:
            bottom.append(f"{node}; ")
    if leaves_parallel:
        yield f"{{rank=same; {''.join(bottom)}}}"


def _box_lines(figures: Figures, style: Style, node: int) -> list[str]:
    model, is_labelled = figures.model, style.is_labelled(node)
    lines = [f"{'node ' * is_labelled}#{node}"] if style.node_ids else []
    if (feature := model.tree.feature.item(node)) != LEAF:
        column = printable(model.schema.columns[feature].name)
        lines.append(column + " (dictated)" * model.tree.is_dictated.item(node))
    if node in model.node_names:
        lines.append(printable(model.node_names[node]))
    statistics = _statistics(figures, style, node)
    return lines + [f"{name} = {text}" if is_labelled else text for name, text in statistics]


def _statistics(figures: Figures, style: Style, node: int) -> list[tuple[str, str]]:
    model, tree, precision = figures.model, figures.model.tree, style.precision or 0

    def rounded(value: float) -> str:
        if not (short := round(value, precision)) and precision and not figures.names:
            # A target in small units would otherwise be 0 in every box.
            return f"{value:.{precision}g}"
        return repr(short + 0.0).removesuffix(".0")

    def listed(values: Array) -> str:
        text = ", ".join(map(rounded, values[node].tolist()))
        return f"[{text}]" if figures.names else text

    rows, found = tree.n_rows.item(node), []
    if style.impurity:
        found.append((model.target.impurity.lower(), rounded(tree.impurity.item(node))))
    found.append(("samples", f"{rows / tree.n_rows[0]:.1%}" if style.proportion else str(rows)))
    found.append(("value", listed(model.observed if style.proportion else tree.outcome)))
    if figures.has_estimates:
        found.append((figures.estimate_name, listed(model.values)))
    if figures.names:
        found.append(("class", figures.decision(node)))
    return found


def _quoted(lines: Iterable[str], width: int = _LINE_WIDTH) -> str:
    """Lines as one DOT string. Graphviz obeys backslashes and HTML's entities even there."""
    short = [
        textwrap.fill(line, width, break_long_words=False) if len(line) > width else line
        for line in lines
    ]
    text = "\n".join(short).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + text.replace("\n", "\\n") + '"'
