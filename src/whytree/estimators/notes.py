"""What an estimator notices in its rows, and how its notes reach its user."""

import logging
import traceback
import warnings
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from whytree.algorithms.base import Algorithm
from whytree.algorithms.design import copies_together, fit_minding_time
from whytree.algorithms.dispersion import with_dispersion
from whytree.data.hashing import row_hashes
from whytree.data.headings import identifier_heading
from whytree.data.training import Training
from whytree.grow.source import Source
from whytree.text.wording import printable
from whytree.tree import Array, Model

if TYPE_CHECKING:
    from whytree.data.identifiers import Identifier

_LOGGER = logging.getLogger("whytree")
_FIT_MANY = ("sklearn.model_selection", "sklearn.ensemble", "sklearn.feature_selection")
_printed: set[str] = set()


def fit_and_tell(algorithm: Algorithm, source: Source, rows: Training) -> Model:
    """`rows` are those of `source`, or a sample of them."""
    model = _sized(algorithm, source, rows) if algorithm.cross_validates else algorithm.fit(source)
    _log(model.notes)
    for at in model.tree.used_features.tolist() if rows.schema.named else ():
        if _identifier(rows, at):
            note = (
                f"The tree splits on {printable(rows.schema.names[at])}, which looks like an "
                "identifier, so it may only have memorised these rows. Drop that column, or use "
                "whytree.fit, which sets it aside."
            )
            # Unlike the other notes, this one means that a search's scores are wrong too.
            warnings.warn(note, UserWarning, stacklevel=3)
            model = replace(model, notes=(*model.notes, note))
    return model


def _sized(algorithm: Algorithm, source: Source, rows: Training) -> Model:
    """Fit with folds that keep people and copies together, and time in order.

    The segments' intervals then allow for those groups, as those of `whytree.fit` do.
    """
    names, ways, params = rows.schema.names if rows.schema.named else [], [], dict[str, Any]()
    headed = (
        (at, _identifier(rows, at)) for at in range(len(names)) if identifier_heading(names[at])
    )
    if people := {at: one.n_groups for at, one in headed if one and one.is_person and one.n_groups}:
        person = max(people, key=people.__getitem__)
        source, params["group"] = source.grouped_by(partial(_person_key, person)), names[person]
        ways.append(f"rows with the same {printable(names[person])} held out together")
    elif together := copies_together(source):
        source, params["copies"] = together, True
        ways.append("copies of a row held out together")
    model, _, date = fit_minding_time(algorithm.fit, source, cross_validates=True)
    if params:
        model = with_dispersion(replace(model, params=model.params | params), source)
    ways += [] if date is None else [f"the later rows by {printable(date)} held out"]
    note = f"The size of the tree was chosen with {', and '.join(ways)}."
    return replace(model, notes=(*model.notes, note)) if ways and model.pruning else model


def _person_key(feature: int, rows: Training) -> Array:
    nobody = np.isnan(rows.cells.column(feature))
    return row_hashes(rows.cells, [feature]) + nobody * np.arange(rows.n_rows, dtype=np.uint64)


def _identifier(rows: Training, feature: int) -> "Identifier | None":
    column = rows.schema.columns[feature]
    if not rows.schema.named or len(rows.schema.columns) == 1 or column.kind.startswith("date"):
        return None
    values = rows.cells.column(feature)
    if not identifier_heading(column.name):
        # Most columns are ruled out here, without the cost of importing Polars.
        first = values[:32].tolist()
        if len(set(first)) < len(first) - 1 or not all(one.is_integer() for one in first):
            return None
        if len(set(values[:1000].tolist())) < 0.9 * len(values[:1000]) - 1:
            return None
    import polars as pl

    from whytree.data.identifiers import as_identifier

    series = pl.Series(values, nan_to_null=True)
    if column.is_categorical:
        series = pl.Series(column.categories, strict=False).gather(series.cast(pl.Int64))
    return as_identifier(series.alias(column.name))


def _log(notes: tuple[str, ...]) -> None:
    """As warnings, but not from the many fits of a search or an ensemble; and printed only once."""
    if not notes:
        return
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    is_one_of_many = any(str(caller).startswith(_FIT_MANY) for caller in callers)
    for note in notes:
        if is_one_of_many:
            _LOGGER.info(note)
        elif _LOGGER.hasHandlers() or note not in _printed:
            _printed.add(note)
            _LOGGER.warning(note)
