"""Find in new rows the groups that a model's training rows came in."""

from typing import Any

import polars as pl

from whytree.data.cells import Cells
from whytree.data.frames import Frame
from whytree.data.identifiers import group_keys
from whytree.data.series import Coded, Numbers, Series, library_of
from whytree.data.training import Training
from whytree.text.wording import quoted
from whytree.tree import Array, Model


def grouping_columns(model: Model) -> list[str]:
    """Those in which the rows of a group agree. None, if its rows were independent."""
    if group := model.params.get("group"):
        return [group]
    return model.schema.names if model.params.get("copies") else []


def groups_in(model: Model, X: Any) -> Array | None:
    """A key for each row, if `X` has those columns."""
    if not (names := grouping_columns(model)) or isinstance(X, Cells | Training):
        return None
    if library_of(X) == "scipy":
        return None  # Every column would have to be made dense.
    frame = Frame(X)
    own = frame.names if model.schema.named and frame.names else model.schema.names
    if not set(names) <= (position := {name: at for at, name in enumerate(own)}).keys():
        return None
    columns = {name: _values(frame.series(position[name])) for name in names}
    if model.params.get("group"):
        return group_keys(columns[names[0]])
    return pl.DataFrame(columns).hash_rows().to_numpy()


def _values(series: Series) -> pl.Series:
    if isinstance(series, Coded):
        return pl.Series([*map(str, series.distinct), None], dtype=pl.String).gather(series.codes)
    values = pl.Series(series.values, nan_to_null=True)
    if isinstance(series, Numbers) and series.missing is not None:
        return values.set(pl.Series(series.missing), None)
    return values


def without_groups(model: Model, sample: str) -> str:
    """A caution for rows in which `groups_in` found none."""
    group = model.params.get("group")
    unknown = f"Their column {quoted(group)} is" if group else "Their copies are"
    return (
        f"The {sample} rows' intervals and flags suppose that they come in groups just as the "
        f"fit's did. {unknown} not at hand."
    )
