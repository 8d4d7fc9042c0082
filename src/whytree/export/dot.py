"""A tree in Graphviz's DOT language, with scikit-learn's arguments."""

import colorsys
import os
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np

from whytree.data.atomic import replacing
from whytree.errors import WhytreeError
from whytree.tree import Array, Model, as_model, branch_condition
from whytree.tree.naming import class_texts, renamed
from whytree.tree.wording import printable

_COLOURS = ("E69F00", "56B4E9", "009E73", "CC79A7", "F0E442", "D55E00", "0072B2")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_MOST_CATEGORIES = 12
_LINE_WIDTH = 40


def export_graphviz(
    model: Any,
    out_file: str | os.PathLike[str] | TextIO | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Any = None,
    label: str = "all",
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
    """
    model = renamed(as_model(model), feature_names)
    if label not in ("all", "root", "none"):
        raise WhytreeError(f"label must be 'all', 'root' or 'none', not {label!r}.")
    for argument, value in (("max_depth", max_depth or 0), ("precision", precision)):
        if not isinstance(value, int | np.integer) or value < 0:
            raise WhytreeError(f"{argument} must be a whole number from 0 up, not {value!r}.")
    classes = [printable(text) for text in class_texts(model, class_names)]
    facts = _Facts(model, classes, label, impurity, node_ids, proportion, precision)
    font = f"fontname={_quoted([printable(fontname)])}"
    style = ",".join(["filled"] * filled + ["rounded"] * rounded) or "solid"
    lines = [
        "digraph Tree {",
        f"graph [rankdir={'LR' if rotate else 'TB'}, ordering=out];",
        f'node [shape=box, style="{style}", {font}];',
        f"edge [{font}];",
        *_statements(facts, max_depth, _fills(model) if filled else None, leaves_parallel),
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
    facts: "_Facts", max_depth: int | None, fills: list[str] | None, leaves_parallel: bool
) -> Iterator[str]:
    model, tree = facts.model, facts.model.tree
    is_leaf, parent, depth = tree.is_leaf.tolist(), tree.parent.tolist(), tree.depth.tolist()
    bottom = []
    for node in tree.preorder(None if max_depth is None else max_depth + 1):
        is_hidden = max_depth is not None and depth[node] > max_depth
        text = _quoted(["(...)"] if is_hidden else facts.lines(node))
        fill = f', fillcolor="#{"C0C0C0" if is_hidden else fills[node]}"' if fills else ""
        yield f"{node} [label={text}{fill}];"
        if node:
            words = branch_condition(model, node).describe(
                named=False, max_categories=_MOST_CATEGORIES
            )
            yield f"{parent[node]} -> {node} [label={_quoted([f' {words} '])}];"
        if is_hidden or is_leaf[node]:
            bottom.append(f"{node}; ")
    if leaves_parallel:
        yield f"{{rank=same; {''.join(bottom)}}}"


@dataclass(frozen=True)
class _Facts:
    """What a node's box says."""

    model: Model
    classes: list[str]
    label: str
    impurity: bool
    node_ids: bool
    proportion: bool
    precision: int

    def lines(self, node: int) -> Iterator[str]:
        tree = self.model.tree
        is_labelled = self.label == "all" or (self.label == "root" and not node)
        if self.node_ids:
            yield f"{'node ' * is_labelled}#{node}"
        if not tree.is_leaf[node]:
            yield printable(self.model.schema.names[tree.feature[node]])
        for name, text in self._statistics(node):
            yield f"{name} = {text}" if is_labelled else text

    def _statistics(self, node: int) -> Iterator[tuple[str, str]]:
        model, tree = self.model, self.model.tree
        if self.impurity:
            yield _impurity_name(model), self._rounded(float(tree.impurity[node]))
        rows = int(tree.n_rows[node])
        yield "samples", f"{rows / tree.n_rows[0]:.1%}" if self.proportion else str(rows)
        if not self.classes:
            yield "value", self._rounded(float(model.answers[node]))
            return
        values = (model.probabilities if self.proportion else tree.outcome)[node].tolist()
        yield "value", f"[{', '.join(map(self._rounded, values))}]"
        yield "class", self.classes[model.decisions[node]]

    def _rounded(self, value: float) -> str:
        rounded = round(value, self.precision)
        if not rounded and not self.classes and self.precision:
            # A target in small units would otherwise be 0 in every box.
            return f"{value:.{self.precision}g}"
        return repr(rounded + 0.0).removesuffix(".0")


def _impurity_name(model: Model) -> str:
    criterion = model.params.get("criterion")
    if not model.is_classifier:
        return "poisson" if criterion == "poisson" else "squared_error"
    if criterion is None:
        return "entropy" if model.algorithm in ("id3", "c45") else "gini"
    return "entropy" if criterion in ("entropy", "log_loss", "gain_ratio") else "gini"


def _fills(model: Model) -> list[str]:
    """The colour of each node's answer, paler where it is less sure or its mean is lower."""
    if model.is_classifier:
        n_classes = len(model.classes)
        share = model.probabilities[np.arange(model.tree.node_count), model.decisions]
        strength = ((share * n_classes - 1) / max(n_classes - 1, 1)).clip(0)
        colours = _palette(n_classes)[model.decisions]
    else:
        strength = (model.answers - model.answers.min()) / (np.ptp(model.answers) or 1)
        colours = _palette(1)
    # Never at full strength, so that black text stays legible.
    mixed = np.rint(255 - (255 - colours) * 0.75 * strength[:, None]).astype(int)
    return [f"{colour:06X}" for colour in (mixed @ [1 << 16, 1 << 8, 1]).tolist()]


def _palette(size: int) -> Array:
    if size <= len(_COLOURS):
        return np.array([list(bytes.fromhex(colour)) for colour in _COLOURS[:size]])
    return 255 * np.array([colorsys.hsv_to_rgb(at / size, 0.7, 0.9) for at in range(size)])


def _quoted(lines: Iterable[str]) -> str:
    """Lines as one DOT string. Graphviz obeys backslashes and HTML's entities even there."""
    short = (
        piece
        for line in lines
        for piece in (textwrap.wrap(line, _LINE_WIDTH) if len(line) > _LINE_WIDTH else [line])
    )
    text = "\n".join(short).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + text.replace("\n", "\\n") + '"'
