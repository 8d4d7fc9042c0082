"""The top of the page: the tree in a few figures, and the groups at its two ends."""

from typing import NamedTuple

import numpy as np
import polars as pl

from whytree.algorithms import algorithm_class
from whytree.draw.palette import Palette
from whytree.metrics.cost_text import cost_sentence
from whytree.report.privacy import Privacy
from whytree.report.scores import ScoreView
from whytree.report.tree_view import given_name
from whytree.text.wording import counted, printable
from whytree.tree.category_lists import FEW_CATEGORIES
from whytree.tree.condition import rule_texts


class Extreme(NamedTuple):
    node: int
    heading: str
    figure: str
    facts: str
    rule: str


class SummaryView(NamedTuple):
    figures: list[tuple[str, str]]
    sentences: list[str]
    extremes: list[Extreme]


def summary_of(
    palette: Palette,
    segments: pl.DataFrame,
    focus: int | None,
    scores: ScoreView | None,
    privacy: Privacy,
) -> SummaryView:
    model, tree = palette.model, palette.model.tree
    figures = [
        ("training rows", f"{tree.n_rows[0]:,}"),
        ("leaf" if tree.n_leaves == 1 else "leaves", f"{tree.n_leaves:,}"),
        ("algorithm", algorithm_class(model.algorithm).title),
    ]
    for line in scores.best.lines() if scores else ():
        if scores and line.name in ("auc", "r2", "explained"):
            figures.insert(2, (f"{line.label} on {scores.rows}", scores.best.text(line)))
            break
    costs = [f"{cost_sentence(palette.named_model)}."] if model.costs is not None else []
    sentences = [palette.figures().overview(), *costs, *map(printable, privacy.notes(model))]
    sentences += [
        f"The tree splits on {printable(model.schema.names[at])}, whose values identify rows, so "
        "this page numbers them and its form does not offer them. Such a split seldom holds for "
        "new rows: consider dropping the column."
        for at in privacy.identifiers
    ]
    return SummaryView(figures, sentences, _extremes(palette, segments, focus, privacy.fewest_rows))


def _extremes(
    palette: Palette, segments: pl.DataFrame, focus: int | None, fewest_rows: int
) -> list[Extreme]:
    """The first and last segments. Of many classes, the leaves most and least often right."""
    model, figures, tree = palette.model, palette.figures(), palette.model.tree
    leaves = segments["node"].to_numpy()
    leaves = leaves[tree.is_leaf[leaves]]
    if len(leaves) < 2:
        return []
    # A handful of rows would take either end by chance.
    if len(large := leaves[tree.n_rows[leaves] >= fewest_rows]) >= 2:
        leaves = large
    shown = np.array([figures.shown(node) if focus is None else focus for node in leaves])
    values, weights = model.values[leaves, shown], tree.weight[leaves]
    highest = int(np.lexsort((weights, values))[-1])
    lowest = next(at for at in np.lexsort((-weights, values)).tolist() if at != highest)
    ends = [highest, lowest]
    rules = rule_texts(model, leaves[ends].tolist(), max_categories=FEW_CATEGORIES)
    extremes = []
    for at, rule, is_top in zip(ends, rules, (True, False), strict=True):
        node = int(leaves[at])
        facts = [counted(int(tree.n_rows[node]), "row")]
        if figures.has_estimates:
            facts.append(f"{figures.estimate_name} {figures.text(values[at])}")
        described = ": ".join(filter(None, [given_name(model, node), rule]))
        observed = figures.text(model.observed[node, shown[at]])
        heading = _heading(palette, focus, node, is_top)
        extremes.append(Extreme(node, heading, observed, " · ".join(facts), described))
    return extremes


def _heading(palette: Palette, focus: int | None, node: int, is_top: bool) -> str:
    figures, end = palette.figures(), "Highest" if is_top else "Lowest"
    if focus is not None:
        return f"{end} rate of {palette.names[focus]}"
    if palette.names:
        return f"{'Surest' if is_top else 'Least sure'} group: {figures.decision(node)}"
    return f"{end} {figures.subject}"
