"""One column from any library, as plain arrays: numbers, moments, or codes into distinct values."""

import sys
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from whytree.errors import WhytreeError
from whytree.tree import Array

HOURS = "h:mm"
"""The unit of durations and times of day, which are held as a number of hours."""


class Numbers(NamedTuple):
    values: Array
    """Integers, or floats with NaN for a missing value."""
    missing: Array | None = None
    """Where integers are missing. They stay integers so that large ones are not rounded."""
    unit: str = ""
    """`HOURS` for durations and times of day."""


class Moments(NamedTuple):
    values: Array
    """datetime64[us], with NaT for a missing value."""
    utc: bool = False
    """Some had a time zone, and those are now in UTC."""
    clock: Callable[[], Array] | None = None
    """Gives those values as they were written, without their zones."""
    mixed: bool = False
    """Others had none."""


class Coded(NamedTuple):
    distinct: list[Any]
    codes: Array
    """Positions in `distinct`, or -1 for a missing value."""
    ordered: bool = False


Series: TypeAlias = Numbers | Moments | Coded

_LIBRARIES = frozenset({"pandas", "polars", "pyarrow", "scipy"})


def library_of(value: Any) -> str:
    """The package that a value's class comes from, or that it inherits from, as GeoPandas does."""
    for kind in type(value).__mro__:
        if (package := kind.__module__.partition(".")[0]) in _LIBRARIES:
            return package
    return ""


def plain_series(column: Any, name: str) -> Series:
    """Read a NumPy array, a list, or a pandas, Polars or PyArrow column."""
    library = library_of(column)
    if library == "pandas" and hasattr(column, "factorize"):
        return _from_pandas(column, name)
    if library == "polars":
        return _from_polars(column, name)
    if library == "pyarrow":
        return _from_arrow(column, name)
    return _from_numpy(column if isinstance(column, np.ndarray) else np.array(column, object), name)


def coded(series: Numbers | Coded) -> Coded:
    """The column as codes, with numbers taken for categories."""
    if isinstance(series, Coded):
        return series
    values = series.values
    missing = np.isnan(values) if values.dtype.kind == "f" else series.missing
    if missing is None or not missing.any():
        distinct, codes = _unique(values)
    else:
        codes = np.full(len(values), -1)
        distinct, codes[~missing] = _unique(values[~missing])
    return Coded(distinct.tolist(), codes)


def _unique(values: Array) -> tuple[Array, Array]:
    if values.dtype.kind in "iub" and len(values) and 0 <= values.min() <= values.max() < 1 << 16:
        # Counting small whole numbers is ten times quicker than sorting them.
        whole = values.astype(np.intp, copy=False)
        used = np.bincount(whole) > 0
        codes = whole if used.all() else (np.cumsum(used) - 1)[whole]
        return np.flatnonzero(used).astype(values.dtype), codes
    distinct = np.unique(values)
    return distinct, np.searchsorted(distinct, values)


def hours(durations: Array) -> Numbers:
    """timedelta64 values as hours, the same whatever their resolution."""
    return Numbers(durations / np.timedelta64(1, "h"), unit=HOURS)


def _from_numpy(values: Array, name: str) -> Series:
    kind = values.dtype.kind
    if np.ma.is_masked(values):
        return _from_objects(values.tolist(), name)
    values = np.asarray(values)
    if kind in "fiu":
        return Numbers(values)
    if kind == "b":
        return coded(Numbers(values))
    if kind == "M":
        return Moments(values.astype("datetime64[us]"))
    if kind == "m" and np.datetime_data(values.dtype)[0] not in ("Y", "M"):
        return hours(values)
    if kind in "OUST":
        return _from_objects((values.astype(str) if kind == "S" else values).tolist(), name)
    if kind == "c":
        raise WhytreeError(f"Complex data not supported: column {name!r} holds complex numbers.")
    raise _unsupported(name, values.dtype)


def _from_objects(values: list[Any], name: str) -> Series:
    positions: dict[Any, int] = {}
    try:
        codes = np.array([positions.setdefault(value, len(positions)) for value in values], int)
    except TypeError as error:
        raise TypeError(
            f"Column {name!r} holds a value that is not a single one ({error}). "
            "Each argument must be a string, a number, a boolean or a date."
        ) from None
    return _typed(values, list(positions), codes, name)


def _typed(values: Iterable[Any], distinct: list[Any], codes: Array, name: str) -> Series:
    """Find what a column of Python objects holds, from its distinct values."""
    if set(map(type, distinct)) == {str}:
        return Coded(distinct, codes)
    present = np.array([not is_missing(value) for value in distinct] + [False])
    if not present[:-1].all():
        codes = np.where(present, np.cumsum(present) - 1, -1)[codes]
        distinct = [value for value, kept in zip(distinct, present, strict=False) if kept]
    distinct = [_native(value) for value in distinct]
    kinds = set(map(type, distinct))
    if kinds <= {int} and all(abs(value) < 1 << 63 for value in distinct):
        return Numbers(np.array([*distinct, 0])[codes], codes < 0)
    if bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds):
        floats = np.array([*distinct, np.nan], float)
        if int in kinds and len(np.unique(floats)) < len(floats):
            raise merged_integers(name)
        return Numbers(floats[codes])
    if all(issubclass(kind, date) for kind in kinds):
        zoned = {getattr(value, "tzinfo", None) is not None for value in distinct}
        moments = np.array([*map(_naive_utc, distinct), None], "datetime64[us]")[codes]
        # Equal moments in two zones are one distinct value, but not one time on the clock.
        clock = partial(_clock, values) if True in zoned else None
        return Moments(moments, True in zoned, clock, len(zoned) > 1)
    if all(issubclass(kind, timedelta | time) for kind in kinds):
        return hours(np.array([*map(_elapsed, distinct), None], "timedelta64[us]")[codes])
    return Coded(distinct, codes)


def _elapsed(value: timedelta | time) -> timedelta:
    """A time of day as the time since midnight."""
    if isinstance(value, time):
        return datetime.combine(date.min, value, None) - datetime.min
    return value


def _native(value: Any) -> Any:
    if isinstance(value, np.timedelta64):
        value = value.astype("timedelta64[us]")
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    return value.item() if isinstance(value, np.generic) else value


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas's NA."""
    return (
        value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or value != value
    )


def _clock(values: Iterable[Any]) -> Array:
    known = (None if is_missing(value) else value for value in values)
    local = [one.replace(tzinfo=None) if isinstance(one, datetime) else one for one in known]
    return np.array(local, "datetime64[us]")


def _naive_utc(moment: date) -> date:
    if isinstance(moment, datetime) and moment.tzinfo is not None:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


def _from_pandas(column: Any, name: str) -> Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(column.to_numpy(), name)
    if dtype.name == "category":
        codes = np.asarray(getattr(column, "array", column).codes)
        return Coded([_native(level) for level in dtype.categories], codes, bool(dtype.ordered))
    if dtype.name.startswith("Sparse["):
        return _from_numpy(np.asarray(column), name)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(getattr(column, "array", column).__arrow_array__(), name)
    if dtype.kind in "iu":
        return Numbers(column.to_numpy(dtype.numpy_dtype, na_value=0), np.asarray(column.isna()))
    if dtype.kind == "f":
        return Numbers(column.to_numpy(float, na_value=np.nan))
    if getattr(dtype, "tz", None) is not None:
        times = getattr(column, "array", column)
        utc = column.to_numpy("datetime64[us]")
        return Moments(utc, True, lambda: times.tz_localize(None).to_numpy("datetime64[us]"))
    if getattr(dtype, "storage", None) == "pyarrow" and len(column):
        # Twice as quick as pandas's own way to the same call. PyArrow 21 fails with no rows.
        text = getattr(column, "array", column).__arrow_array__()
        found = text.dictionary_encode(null_encoding="encode").combine_chunks()
        return _typed(column, found.dictionary.to_pylist(), found.indices.to_numpy(), name)
    try:
        codes, distinct = column.factorize()
    except TypeError:
        return _from_objects(column.tolist(), name)
    return _typed(column, distinct.tolist(), codes, name)


def _from_polars(column: Any, name: str) -> Series:
    import polars as pl

    dtype = column.dtype
    if dtype == pl.String or dtype == pl.Categorical:
        # Categories of its own, since those that Polars shares hold every other column's too.
        levels = pl.Categories.random()
        column = (column if dtype == pl.String else column.cast(pl.String)).cast(
            pl.Categorical(levels)
        )
        found, codes = list(levels), _polars_codes(column.to_physical())
        return _typed(column, found, codes, name) if found else Coded([], codes)
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        missing = column.is_null().to_numpy() if column.has_nulls() else None
        return Numbers((column if missing is None else column.fill_null(0)).to_numpy(), missing)
    if dtype.is_float() or dtype == pl.Null:
        return Numbers((column if dtype == pl.Float32 else column.cast(pl.Float64)).to_numpy())
    if dtype in (pl.Date, pl.Datetime):
        moments = column.to_numpy().astype("datetime64[us]")
        if getattr(dtype, "time_zone", None) is None:
            return Moments(moments)
        local = partial(column.dt.replace_time_zone, None)
        return Moments(moments, True, lambda: local().to_numpy().astype("datetime64[us]"))
    if dtype in (pl.Duration, pl.Time):
        return hours((column.cast(pl.Duration("ns")) if dtype == pl.Time else column).to_numpy())
    if dtype == pl.Boolean:
        return Coded([False, True], _polars_codes(column.cast(pl.Int8)))
    if dtype == pl.Enum:
        return Coded(dtype.categories.to_list(), _polars_codes(column.to_physical()), True)
    if dtype.is_numeric() or dtype == pl.Object:
        return _from_objects(column.to_list(), name)
    raise _unsupported(name, dtype)


def _polars_codes(column: Any) -> Array:
    """Whole numbers, with -1 for a null. NumPy gets it as NaN, sooner than Polars could fill it."""
    codes = column.to_numpy()
    return (np.fmax(codes, -1) if codes.dtype.kind == "f" else codes).astype(np.int32)


def _from_arrow(column: Any, name: str) -> Series:
    import polars as pl
    import pyarrow as pa

    if not pa.types.is_dictionary(column.type):
        return _from_polars(pl.Series(column), name)
    # Each chunk has a dictionary of its own, which may hold a null or repeat a value.
    positions: dict[Any, int] = {}
    codes = [np.empty(0, np.int32)]
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        levels = chunk.dictionary.to_pylist()
        own = [-1 if is_missing(v) else positions.setdefault(v, len(positions)) for v in levels]
        indices = chunk.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        codes.append(np.array([*own, -1], np.int32)[indices])
    return Coded(list(positions), np.concatenate(codes), column.type.ordered)


def _unsupported(name: str, dtype: object) -> WhytreeError:
    return WhytreeError(
        f"Column {name!r} has the type {dtype}, which a tree cannot split. "
        "Turn it into numbers, text or dates, or leave it out."
    )


def merged_integers(name: str) -> WhytreeError:
    return WhytreeError(
        f"Column {name!r} has whole numbers above 2**53 that a float cannot tell apart. "
        "Subtract an offset, declare the column categorical, or leave it out."
    )
