"""Which categories the page may name. The rest are numbered before any wording sees them."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from whytree.data.cells import Cells
from whytree.tree import Column, Model, Schema, Tree

_FEWEST_IDENTIFIERS = 10


def listed_codes(tree: Tree, feature: int) -> list[int]:
    """The categories of a column that some split lists."""
    owner = np.repeat(tree.feature, np.diff(tree.code_start))
    return np.unique(tree.codes[owner == feature]).tolist()


def identifiers(model: Model, cells: Cells | None) -> list[int]:
    """The used columns in which most rows have a value of their own, as with names.

    The tree does not record how many rows had a gap. Where `cells` may be its rows, those tell.
    """
    n_rows, found = model.tree.n_rows[0], []
    for at in model.tree.used_features.tolist():
        n_known = n_rows
        if cells is not None and cells.n_rows == n_rows:
            n_known = np.count_nonzero(~np.isnan(cells.column(at)))
        size = len(model.schema.columns[at].categories)
        if size >= _FEWEST_IDENTIFIERS and size > n_known / 2:
            found.append(at)
    return found


def anonymised(model: Model, withheld: list[int]) -> Model:
    """The same tree, with numbers for the values of these columns."""
    columns = list(model.schema.columns)
    for at in withheld:
        columns[at] = _numbered(columns[at], columns[at], ())
    return replace(model, schema=replace(model.schema, columns=tuple(columns)))


def public_schema(model: Model, training: Schema) -> Schema:
    """A training table's schema, with no names but those that `model`'s own splits show."""
    used = set(model.tree.used_features.tolist())
    columns = tuple(
        _numbered(column, shown, set(listed_codes(model.tree, at)) if at in used else ())
        for at, (column, shown) in enumerate(
            zip(training.columns, model.schema.columns, strict=True)
        )
    )
    return replace(training, columns=columns)


def _numbered(column: Column, shown: Column, named: Container[int]) -> Column:
    names = (
        shown.text(code) if code in named else f"category #{code + 1}"
        for code in range(len(column.categories))
    )
    return replace(column, name=shown.name, categories=tuple(names), spellings={})
