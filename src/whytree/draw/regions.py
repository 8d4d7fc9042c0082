"""The exact rectangles that a tree cuts from the plane of two columns."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import TypeAlias

import numpy as np

from whytree.tree import STOP, Model

Span: TypeAlias = tuple[float, float]


def regions(
    model: Model, window: Mapping[int, Span], held: Mapping[int, float]
) -> Iterator[tuple[int, dict[int, Span]]]:
    """Each node that answers for part of `window`, with that part.

    `window` gives the span of each drawn column, in which a category takes the unit around its
    code. `held` gives the value of every other column that the tree uses.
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
            pieces = [(_branches(model, node, [held[feature]])[0], spans)]
        for branch, part in pieces:
            if branch == STOP:
                yield node, part
            else:
                waiting.append((int(tree.first_child[node]) + branch, part))


def _branches(model: Model, node: int, values: list[float]) -> list[int]:
    tree = model.tree
    if not model.schema.columns[tree.feature[node]].is_categorical:
        return np.searchsorted(tree.node_cuts(node), values).tolist()
    listed = dict(zip(*(array.tolist() for array in tree.node_codes(node)), strict=True))
    return [listed.get(value, int(tree.unseen[node])) for value in values]


def _pieces(model: Model, node: int, span: Span) -> Iterator[tuple[int, Span]]:
    """A span, cut into the longest stretches that take one branch."""
    low, high = span
    if model.schema.columns[model.tree.feature[node]].is_categorical:
        tops = np.arange(low + 1, high + 0.5).tolist()
        branches = _branches(model, node, [top - 0.5 for top in tops])
    else:
        tops = [*(cut for cut in model.tree.node_cuts(node).tolist() if low < cut < high), high]
        branches = _branches(model, node, tops)
    for branch, run in groupby(zip(branches, tops, strict=True), key=lambda pair: pair[0]):
        top = list(run)[-1][1]
        yield branch, (low, top)
        low = top
