"""Learn a table's columns, and turn its values into `Cells` by what was learnt."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from whytree.data.cells import Cells
from whytree.data.frames import Frame
from whytree.data.limits import MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS, require_at_most
from whytree.data.series import Coded, Moments, Numbers, Series, coded, merged_integers
from whytree.errors import WhytreeError
from whytree.text.wording import number_text
from whytree.tree import Array, Column, Label, Schema
from whytree.tree.spelling import UNSEEN_CODE
from whytree.tree.time_zone import zone_mismatch

DAY = 86_400_000_000
# Searches and ensembles fit the same columns again and again.
_number_column = lru_cache(1024)(Column)


def learn_columns(frame: Frame, categorical: Any = None) -> tuple[tuple[Column, ...], Cells]:
    """Type each column of a training table. `categorical` names those that hold codes."""
    require_at_most(frame.n_rows, MAX_ROWS, "rows", "Pass a Dask frame.")
    require_at_most(frame.n_columns, MAX_COLUMNS, "columns", "Leave some out.")
    declared = _declared(frame, categorical)
    matrix = None if declared else frame.matrix(frame.n_columns)
    if matrix is not None:
        names = frame.names or map(frame.name, range(frame.n_columns))
        return tuple(map(_number_column, names)), Cells(matrix, frame.n_rows)
    columns, values = [], {}
    for position, series in enumerate(frame.every_series()):
        if position in declared and not isinstance(series, Moments):
            series = coded(series)
        columns.append(learn_column(frame.name(position), series))
        values[position] = _encode_learnt(columns[-1], series)
    return tuple(columns), Cells(values, frame.n_rows)


def _encode_learnt(column: Column, series: Series) -> Array:
    """As `encode_column`, where the categories came from these values and so need no matching."""
    if not isinstance(series, Coded):
        return encode_column(column, series)
    code = {label: at for at, label in enumerate(column.categories)}
    held = [code.get(label, np.nan) for label in _labels(series.distinct)]
    return np.array([*held, np.nan], np.float32).take(series.codes)


def _declared(frame: Frame, categorical: Any) -> set[int]:
    """The positions that `categorical_features` gives by name, by position or as a mask."""
    if categorical is None:
        return set()
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        categorical = [categorical]
    given = list(categorical)
    if len(given) == frame.n_columns and all(isinstance(one, bool | np.bool_) for one in given):
        return set(np.flatnonzero(given).tolist())
    known: dict[Any, int] = {frame.name(at): at for at in range(frame.n_columns)}
    known |= {at: at for at in range(frame.n_columns)}
    for one in given:
        if one not in known or isinstance(one, bool | np.bool_):
            raise WhytreeError(
                f"categorical_features has {one!r}, which is not a column of X. Give names, "
                f"positions below {frame.n_columns}, or one boolean per column."
            )
    return {known[one] for one in given}


def learn_column(name: str, series: Series) -> Column:
    if isinstance(series, Numbers):
        _require_exact(name, series.values)
        return _number_column(name, unit=series.unit)
    if isinstance(series, Moments):
        if series.mixed:
            raise WhytreeError(
                f"Only some date-times of {name!r} have a time zone. Give all of them one, or none."
            )
        known = series.values[~np.isnat(series.values)].view(np.int64)
        has_times = series.utc or bool(np.any(known % DAY))
        ends = np.array([known.min(), known.max()] if len(known) else [], "datetime64[us]")
        years = tuple((ends.astype("datetime64[Y]").view(np.int64) + 1970).tolist())
        return Column(name, "datetime" if has_times else "date", utc=series.utc, years=years)
    require_at_most(len(series.distinct), MAX_CATEGORIES, f"categories in {name!r}", "Drop it.")
    labels = _labels(series.distinct)
    if series.ordered:
        return Column(name, "ordered", tuple(dict.fromkeys(labels)))
    used = np.bincount(np.add(series.codes, 1, dtype=np.intp))[1:].tolist()
    return Column(name, "category", tuple(sorted(set(compress(labels, used)))))


def _require_exact(name: str, values: Array) -> None:
    large = values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) > 1 << 53
    if large and len(np.unique(values)) > len(np.unique(values.astype(float))):
        raise merged_integers(name)


def _labels(distinct: list[Any]) -> list[Any]:
    """The values as all text, all booleans or all numbers, with `1.0` as `1`."""
    kinds = set(map(type, distinct))
    if kinds in ({str}, {bool}, {int}):
        return distinct
    if kinds <= {int, float} and np.isfinite(np.array(distinct, float)).all():
        return [int(v) if float(v).is_integer() and abs(v) < 1 << 63 else v for v in distinct]
    return [number_text(v) if isinstance(v, float) else str(v) for v in distinct]


def encode(schema: Schema, X: Any, features: Sequence[int] | Array | None = None) -> Cells:
    """Hold a table as a fitted model expects it. Only `features` are read, if given."""
    if isinstance(X, Cells):
        return X
    frame = X if isinstance(X, Frame) else Frame(X)
    by_name = schema.named and frame.names is not None and frame.names != schema.names
    if not by_name and frame.n_columns != len(schema.columns):
        raise WhytreeError(
            f"X has {frame.n_columns} features, but whytree is expecting {len(schema.columns)} "
            "features as input. Columns without names are matched by position."
        )
    n_wanted = len(schema.columns if features is None else features)
    if schema.all_numbers and not by_name and (matrix := frame.matrix(n_wanted)) is not None:
        return Cells(matrix, frame.n_rows)
    wanted = range(len(schema.columns)) if features is None else [int(at) for at in features]
    positions = _positions(schema, frame, wanted) if by_name else wanted
    values = {
        feature: encode_column(schema.columns[feature], frame.series(position))
        for feature, position in zip(wanted, positions, strict=True)
    }
    return Cells(values, frame.n_rows)


def _positions(schema: Schema, frame: Frame, wanted: Sequence[int]) -> list[int]:
    found = {name: position for position, name in enumerate(frame.names or ())}
    names = [schema.names[feature] for feature in wanted]
    if absent := [name for name in names if name not in found]:
        raise WhytreeError(
            f"The table lacks {', '.join(map(repr, absent))}, which the model needs. "
            "Columns are matched by name."
        )
    return [found[name] for name in names]


def encode_column(column: Column, series: Series) -> Array:
    """One column's values as contiguous floats."""
    if isinstance(series, Moments):
        return _encode_moments(column, series)
    if isinstance(series, Numbers) and not column.is_categorical:
        return _unmarked(column, _encode_numbers(column, series))
    series = coded(series)
    if column.is_categorical:
        held = np.array([*map(column.code_of, _labels(series.distinct)), np.nan], np.float32)
        for at in np.flatnonzero(held == UNSEEN_CODE).tolist():
            # Text in another row has turned this one's number into text.
            if isinstance(series.distinct[at], int | float):
                held[at] = column.code_of(series.distinct[at])
    else:
        held = np.array([*(_parsed(column, value) for value in series.distinct), np.nan])
    return _unmarked(column, held)[series.codes]


def _unmarked(column: Column, values: Array) -> Array:
    if not column.marked_numbers:
        return values
    return np.where(np.isin(values, column.marked_numbers), np.nan, values)


def _encode_numbers(column: Column, series: Numbers) -> Array:
    narrow = series.values.dtype.itemsize <= (4 if series.values.dtype.kind == "f" else 2)
    values = np.ascontiguousarray(series.values, np.float32 if narrow else np.float64)
    if series.missing is not None:
        values[series.missing] = np.nan
    if column.kind != "number" and not np.isnan(values).all():
        raise WhytreeError(f"Column {column.name!r} holds numbers, but it held dates in training.")
    if series.unit not in ("", column.unit) and not np.isnan(values).all():
        raise WhytreeError(
            f"Column {column.name!r} holds durations, but it held numbers in training. "
            "Turn them into numbers of the same unit."
        )
    return values


def _encode_moments(column: Column, series: Moments) -> Array:
    moments, missing = series.values, np.isnat(series.values)
    if column.is_categorical:
        distinct, codes = np.unique(moments, return_inverse=True)
        levels = [moment for moment in distinct.tolist() if moment is not None]
        return encode_column(column, Coded(levels, np.where(missing, -1, codes)))
    if missing.all():
        return np.full(len(moments), np.nan)
    if column.kind == "number":
        raise WhytreeError(f"Column {column.name!r} holds dates, but it held numbers in training.")
    if column.kind == "date":
        days = (series.clock() if series.clock else moments).view(np.int64) // DAY
        return np.where(missing, np.nan, days)
    if series.utc != column.utc or series.mixed:
        raise WhytreeError(
            f"A value of {column.name!r} ",
            zone_mismatch(column),
            " when reading the file. In a data frame, convert the column.",
        )
    return np.where(missing, np.nan, moments.view(np.int64))


def _parsed(column: Column, value: Label) -> float:
    """A number or date that arrives as text, or as one object among others."""
    if isinstance(value, str) and value.strip() in ("", *map(str.strip, column.missing_markers)):
        return np.nan
    try:
        if column.kind == "number":
            if column.point_groups and isinstance(value, str) and "." in value:
                raise ValueError(value)
            return float(value)
        moment = datetime.fromisoformat(str(value).strip())
    except (ValueError, TypeError):
        expected = "a number" if column.kind == "number" else "a date such as 2024-01-31"
        raise WhytreeError(
            f"Column {column.name!r} holds {value!r}, where the model expects {expected}. "
            "read_table(path, model=model) reads a file's notation."
        ) from None
    offset = moment.utcoffset()
    clock = np.array([moment.replace(tzinfo=None)], "datetime64[us]")
    utc = clock - np.timedelta64(offset) if offset else clock
    return _encode_moments(column, Moments(utc, offset is not None, lambda: clock))[0]
