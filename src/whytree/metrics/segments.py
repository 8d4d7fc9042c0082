"""A tree as a table of segments, best first: a marketer's gains table."""

from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError, require_whole
from whytree.metrics.evaluation import stability_on
from whytree.metrics.kinds import sums_type
from whytree.metrics.segment_table import SegmentTable, segment_columns
from whytree.tree import unwrap
from whytree.tree.category_lists import LongLists
from whytree.tree.naming import showing


def segments(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    *,
    target_class: Any = None,
    exact: bool = False,
    max_categories: int | None = None,
) -> pl.DataFrame:
    """One row per leaf, from the highest rate of `target_class`, or the highest mean, down.

    The columns are `node`, `name` (if any has one), `rule`, `prediction`, `rows`, `weight` (if rows
    are weighted) and `share`; `events`, `rate`, `rate_low` and `rate_high`, or `mean`, `mean_low`
    and `mean_high`; `lift`, `cumulative_share` and `cumulative_gain`, all as observed; and
    `estimate`, if the tree predicts another rate or mean than it observed. There is no lift or gain
    if a mean is negative.

    With `X` the same figures for its rows follow, named `new_rows` and so on, then `psi` and
    `flags`; the rates need `y`. Rows of `X` that stop at a split make a segment of their own.
    `target_class` defaults to the class that is costliest to miss, or else the rarest. With
    `exact`, rules also say where missing values and unseen categories go. `max_categories` shortens
    any longer list of categories, which then prints whole beneath the table.
    """
    fitted = unwrap(model)
    model, X = showing(fitted.model, target_class), fitted.rows(X)
    if X is None and (y is not None or sample_weight is not None):
        raise WhytreeError("segments was given y or weights but no X. Give the rows too.")
    require_whole("max_categories", max_categories, 1, or_none=True)
    wording: dict[str, Any] = {"exact": exact, "max_categories": max_categories}
    if X is not None:
        return stability_on(model, X, y, sample_weight).table(**wording)
    trained = sums_type(model).of_model(model)
    columns = segment_columns(model, trained, long_lists=(lists := LongLists()), **wording)
    return SegmentTable.of(model, columns, lists)


def matches_training(table: pl.DataFrame) -> bool:
    """Whether the new rows of a `segments` table fill every segment as the training rows did."""
    names = [name for name in ("rows", "share", "rate", "mean", "median") if name in table.columns]
    return all(np.allclose(table[name], table[f"new_{name}"], 1e-6, 1e-9, True) for name in names)
