"""The exact rectangles that a tree cuts from the plane of two columns."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import TypeAlias

import numpy as np

from whytree.tree import STOP, Model

Span: TypeAlias = tuple[float, float]


def regions(model: Model, window: Mapping[int, Span]) -> Iterator[tuple[int, dict[int, Span]]]:
    """Each node that answers for part of `window`, with that part.

    `window` gives the span of each drawn column, in which a category takes the unit around its
    code. A split on any other column is followed down its heaviest branch.
    """
    tree = model.tree
    waiting = [(0, dict(window))]
    while waiting:
        node, spans = waiting.pop()
        feature = int(tree.feature[node])
        if tree.is_leaf[node]:
            yield node, spans
            continue
        if feature in spans:
            pieces = [(b, spans | {feature: s}) for b, s in _pieces(model, node, spans[feature])]
        else:
            pieces = [(int(tree.heaviest_branch[node]), spans)]
        for branch, part in pieces:
            if branch == STOP:
                yield node, part
            else:
                waiting.append((int(tree.first_child[node]) + branch, part))


def _pieces(model: Model, node: int, span: Span) -> Iterator[tuple[int, Span]]:
    """A span, cut into the longest stretches that take one branch."""
    tree, (low, high) = model.tree, span
    if model.schema.columns[tree.feature[node]].is_categorical:
        listed = tree.branch_by_code(node)
        tops = np.arange(low + 1, high + 0.5).tolist()
        branches = [listed.get(round(top - 0.5), int(tree.unseen[node])) for top in tops]
    else:
        tops = [*(cut for cut in tree.node_cuts(node).tolist() if low < cut < high), high]
        branches = np.searchsorted(tree.node_cuts(node), tops).tolist()
    for branch, run in groupby(zip(branches, tops, strict=True), key=lambda pair: pair[0]):
        top = list(run)[-1][1]
        yield branch, (low, top)
        low = top
