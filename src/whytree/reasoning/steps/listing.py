"""What a textbook prints around its arithmetic: the rows before it, and the tree after it."""

import math
from collections.abc import Iterator

from whytree.data.training import Training
from whytree.reasoning.steps.records import TreeLine
from whytree.text.wording import number_text
from whytree.tree import Column, Model
from whytree.tree.category_lists import MOST_IN_FULL
from whytree.tree.condition import EVERY_ROW, shown_branches
from whytree.tree.figures import Figures, figures_of
from whytree.tree.naming import class_texts

MOST_COLUMNS = 10
MOST_LINES = 100


def row_table(model: Model, rows: Training, numbers: list[int]) -> list[list[str]] | None:
    """None for a table too wide to read."""
    if len(rows.schema.columns) > MOST_COLUMNS:
        return None
    classes = class_texts(model)
    columns = [
        ["#", *map(str, numbers)],
        *(
            [column.name, *(_cell(column, held) for held in rows.cells.column(at))]
            for at, column in enumerate(rows.schema.columns)
        ),
        [model.target.name, *(classes[int(y)] if classes else number_text(y) for y in rows.target)],
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _cell(column: Column, held: float) -> str:
    if math.isnan(held):
        return "missing"
    # By way of its own shortest text, so that a float32 does not show its widening.
    return column.text(float(str(held)) if column.kind == "number" else held)


def tree_lines(model: Model) -> Iterator[TreeLine]:
    """In reading order, for as many levels as are worth a page."""
    tree, figures = model.tree, figures_of(model)
    deepest = sum(level.stop <= MOST_LINES for level in tree.levels) - 1
    branches = shown_branches(model, deepest)
    for node in tree.preorder(deepest):
        depth, outcome = int(tree.depth[node]), ""
        if tree.is_leaf[node]:
            outcome = _leaf_outcome(figures, node)
        elif depth == deepest:
            outcome = f"{tree.leaves_below[node]:,} leaves, not shown"
        words = branches[node].describe(max_categories=MOST_IN_FULL) if node else EVERY_ROW
        if node or outcome:
            yield TreeLine(node, depth, words, outcome)


def _leaf_outcome(figures: Figures, node: int) -> str:
    answer, *facts = figures.leaf_captions(node)
    if figures.names and not (figures.model.tree.impurity[node] or figures.has_estimates):
        facts = []
    return f"{answer} ({', '.join([figures.counted_rows(node), *facts])})"
