"""The report's tables, as text that is ready to show."""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

from whytree.draw.matrix import matrix_of
from whytree.draw.palette import Palette
from whytree.metrics.class_scores import ClassScores
from whytree.report.tree_view import MOST_CATEGORIES, given_name
from whytree.text.wording import capital, count_text, percent_text, printable
from whytree.tree import Model
from whytree.tree.condition import rule_texts

_LONG_RULE = 600


class SegmentColumn(NamedTuple):
    heading: str
    as_text: Callable[[float], str]
    is_running: bool = False
    """It adds up the segments above, so it follows their order."""
    is_main: bool = False


class SegmentRow(NamedTuple):
    node: int
    name: str
    rule: str
    answer: str
    hue: str
    figures: list[tuple[str | None, str]]
    """Each as a value to sort by or to add up, and as text."""


class SegmentView(NamedTuple):
    columns: list[SegmentColumn]
    rows: list[SegmentRow]
    has_classes: bool


class MatrixView(NamedTuple):
    remark: str
    rows: list[tuple[str, list[tuple[str, str]], str]]
    """An actual class, the text and fill of each cell, and the share caught."""


def segment_view(
    palette: Palette, table: pl.DataFrame, focus: int | None, fewest_rows: int
) -> SegmentView:
    """`focus` is the class that `table` is ranked by, or None if no class matters more."""
    model, figures = palette.model, palette.figures()
    if focus is None and palette.names:
        table = _by_size(model, table)
    known = _columns(palette, focus)
    shown = [name for name in known if name in table.columns and table[name].count()]
    cells = {name: _cells(table[name], known[name]) for name in shown}
    if given := cells.get(f"new_{model.target.statistic}"):
        for at in table["new_rows"].is_between(0, fewest_rows, "none").arg_true():
            given[at] = None, "withheld"
    rows = [
        SegmentRow(
            node,
            given_name(model, node),
            rule,
            figures.decision(node),
            palette.hues[model.decisions[node]] if palette.names else "",
            own,
        )
        for node, rule, *own in zip(
            table["node"], _rules(model, table), *cells.values(), strict=True
        )
    ]
    return SegmentView([known[name] for name in shown], rows, bool(palette.names))


def _columns(palette: Palette, focus: int | None) -> dict[str, SegmentColumn]:
    figures, statistic = palette.figures(), palette.model.target.statistic
    if focus is not None:
        what = f"Rate of {palette.names[focus]}"
    else:
        what = "Correct" if palette.names else capital(figures.subject)
    return {
        "rows": SegmentColumn("Rows", count_text),
        "weight": SegmentColumn("Weight", count_text),
        "exposure": SegmentColumn("Exposure", count_text),
        "share": SegmentColumn("Share", percent_text),
        **{name: SegmentColumn(name.capitalize(), count_text) for name in figures.tallies(0)},
        statistic: SegmentColumn(what, figures.text, is_main=True),
        "estimate": SegmentColumn(figures.estimate_name.capitalize(), figures.text),
        "lift": SegmentColumn("Lift", "{:,.2f}".format),
        "cumulative_share": SegmentColumn("Cumulative share", percent_text, is_running=True),
        "cumulative_gain": SegmentColumn("Cumulative gain", percent_text, is_running=True),
        "new_rows": SegmentColumn("Rows given", count_text),
        f"new_{statistic}": SegmentColumn(f"{statistic.capitalize()} in rows given", figures.text),
    }


def _by_size(model: Model, table: pl.DataFrame) -> pl.DataFrame:
    """The largest first, each with the share of its own prediction for a rate."""
    nodes = table["node"].to_numpy()
    sizes = table.select("^(node|rule|rows|weight|share|new_rows)$")
    own = nodes, model.decisions[nodes]
    sizes = sizes.with_columns(rate=model.observed[own], estimate=model.values[own])
    sizes = sizes if "estimate" in table.columns else sizes.drop("estimate")
    return sizes.sort("share", descending=True, maintain_order=True)


def _rules(model: Model, table: pl.DataFrame) -> list[str]:
    """The table's rules, with very long lists of categories shortened."""
    rules = dict(zip(table["node"], table["rule"], strict=True))
    long = [n for n, rule in rules.items() if len(rule) > _LONG_RULE and model.tree.is_leaf[n]]
    if long:
        rules |= zip(long, rule_texts(model, long, max_categories=MOST_CATEGORIES), strict=True)
    return list(rules.values())


def _cells(values: pl.Series, column: SegmentColumn) -> list[tuple[str | None, str]]:
    own = values - values.shift(fill_value=0) if column.is_running else values
    return [
        (None, "–") if shown is None else (f"{value:.12g}", column.as_text(shown))
        for value, shown in zip(own, values, strict=True)
    ]


def importance_rows(model: Model) -> list[tuple[str, float, str]]:
    """Each used column, the length of its bar in per cent, and its share."""
    shares = model.importances
    longest = shares.max(initial=0) or 1
    return [
        (
            printable(model.schema.names[at]),
            round(100 * shares[at] / longest, 1),
            percent_text(shares[at]),
        )
        for at in model.ranked_features
    ]


def matrix_view(model: Model, scores: ClassScores, source: str, class_names: Any) -> MatrixView:
    matrix = matrix_of(model, scores, class_names)
    rows = [
        (
            name,
            [
                (count_text(count) if count or len(counts) <= 6 else "", matrix.fill(row, at))
                for at, count in enumerate(counts)
            ],
            percent_text(matrix.shares[row, row]) if any(counts) else "–",
        )
        for row, (name, counts) in enumerate(zip(matrix.names, matrix.counts.tolist(), strict=True))
    ]
    return MatrixView(f"{source}. {matrix.note}".strip(), rows)
