"""Any table that a caller passes as `X`, behind one small interface."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from whytree.data.cells import Cells
from whytree.data.limits import MAX_DENSE_CELLS, require_at_most
from whytree.data.series import Series, library_of, plain_series
from whytree.errors import WhytreeError
from whytree.tree import Array

_CELLS_PER_VISIT, _MOST_COPIED = 10_000, 1 << 21
"""Asking a frame for one column takes as long as copying this many cells."""
_FLOATS = (np.dtype("f4"), np.dtype("f8"))
_NUMBERS = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4"}
_POLARS_TYPES = {"Float32": "f4", "Float64": "f8", "Int32": "i4", "Int64": "i8"}


class Frame:
    """A NumPy array, list of rows, mapping of columns, or pandas, Polars or PyArrow frame."""

    def __init__(self, X: Any) -> None:
        self.names: list[str] | None = None
        self._is_pandas = False
        self._table: Any = X if type(X) is np.ndarray else self._unwrap(X)
        if isinstance(self._table, np.ndarray) and self._table.ndim != 2:
            raise WhytreeError(
                f"Expected a 2D table of rows and columns, got {self._table.ndim} dimension(s). "
                "Reshape your data: X.reshape(-1, 1) is one column, X.reshape(1, -1) one row."
            )
        self.n_rows, self.n_columns = self._table.shape
        if self.names is not None and len(set(self.names)) < len(self.names):
            repeated = Counter(self.names).most_common(1)[0][0]
            raise WhytreeError(f"Two columns are named {repeated!r}. Rename or drop one.")

    def _unwrap(self, X: Any) -> Any:
        library = library_of(X)
        if library == "scipy":
            return _sparse(X)
        if isinstance(X, Mapping | list | tuple):
            return self._from_python(X)
        if isinstance(X, np.ndarray):
            return (
                self._from_python({n: X[n] for n in X.dtype.names}) if X.dtype.names else _base(X)
            )
        if library != "pandas" and (library != "polars" or not hasattr(X, "to_series")):
            X = _collected(X)
        if not hasattr(X, "columns"):
            return np.asarray(X)
        self._is_pandas = library == "pandas"
        names = X.columns.tolist() if self._is_pandas else getattr(X, "column_names", X.columns)
        if any(isinstance(name, str) for name in names):
            self.names = [str(name) for name in names]
        return X

    def _from_python(self, X: Mapping[Any, Any] | list[Any] | tuple[Any, ...]) -> Array:
        if isinstance(X, Mapping) and any(map(_is_one_value, X.values())):
            X = [X]  # One row.
        if isinstance(X, Mapping):
            self.names = [str(name) for name in X]
            return _objects([list(column) for column in X.values()], "column").T
        if X and isinstance(X[0], Mapping):
            keys = list({key: None for row in X for key in row})
            self.names = [str(key) for key in keys]
            X = [[row.get(key) for key in keys] for row in X]
        return _objects(X, "row")

    def name(self, position: int) -> str:
        return f"x{position}" if self.names is None else self.names[position]

    def matrix(self, n_wanted: int) -> Any:
        """The table as one dense or sparse matrix of floats, or None to take it column by column.

        A table that would have to be copied is not, if visiting `n_wanted` columns is quicker.
        """
        table, n_cells = self._table, self.n_rows * self.n_columns
        if hasattr(table, "indptr"):
            return table
        may_copy = n_cells <= min(_CELLS_PER_VISIT * n_wanted, _MOST_COPIED)
        if type(table) is np.ndarray:
            if table.dtype in _FLOATS:
                return table if table.flags.forc else table.copy("K")
            is_wanted = may_copy or n_wanted == self.n_columns
            return _exact_floats(table) if is_wanted and table.dtype.kind in "iu" else None
        if not (self._is_pandas or (may_copy and hasattr(table, "to_series"))):
            return None
        dtypes = set(table.dtypes.to_numpy() if self._is_pandas else table.dtypes)
        types = {_plain_type(dtype) for dtype in dtypes}
        if types in ({"f4"}, {"f8"}):
            return Frame(table.to_numpy()).matrix(n_wanted)
        return _exact_floats(table.to_numpy()) if may_copy and types and types <= _NUMBERS else None

    def series(self, position: int) -> Series:
        table = self._table
        if isinstance(table, np.ndarray):
            column = _numbers_if_spelt(table[:, position])
        elif self._is_pandas:
            column = table[table.columns[position]]
        elif hasattr(table, "indptr"):
            column = Cells(table, self.n_rows).column(position)
        else:
            column = table.to_series(position) if hasattr(table, "to_series") else table[position]
        return plain_series(column, self.name(position))

    def every_series(self) -> Iterator[Series]:
        if not self._is_pandas:
            return map(self.series, range(self.n_columns))
        # Twice as quick as looking each one up.
        return (plain_series(one, self.name(at)) for at, (_, one) in enumerate(self._table.items()))


def _plain_type(dtype: Any) -> str:
    """NumPy's code for the type of a pandas or Polars column, if it has one."""
    if isinstance(dtype, np.dtype):
        return f"{dtype.kind}{dtype.itemsize}"
    return _POLARS_TYPES.get(type(dtype).__name__, "")


def _exact_floats(table: Array) -> Array | None:
    """None if it may hold integers that floats cannot tell apart."""
    largest = max(
        float(np.fmax.reduce(table, None, initial=0)),
        -float(np.fmin.reduce(table, None, initial=0)),
    )
    is_narrow = table.dtype.kind in "iu" and largest < 1 << 24
    return table.astype("f" if is_narrow else "d", copy=False) if largest < 1 << 53 else None


def one_row(row: Any) -> Frame:
    """A mapping, a sequence, a pandas row or a table of one row."""
    if hasattr(row, "factorize"):
        row = row.to_dict() if any(isinstance(name, str) for name in row.index) else row.tolist()
    is_flat = isinstance(row, list | tuple) and not any(
        isinstance(cell, Mapping | list | tuple | np.ndarray) for cell in row
    )
    if isinstance(row, np.ndarray) and row.ndim == 1 and not row.dtype.names:
        row = row[None]
    frame = Frame([row] if is_flat or isinstance(row, Mapping) else row)
    if frame.n_rows != 1:
        raise WhytreeError(
            f"Expected one row, such as {{'column': value}}, but was given {frame.n_rows:,}."
        )
    return frame


def _is_one_value(value: Any) -> bool:
    return isinstance(value, str | bytes) or not np.iterable(value)


def _base(array: Array) -> Array:
    return array if np.ma.is_masked(array) else np.asarray(array)


def _collected(X: Any) -> Any:
    """A PyArrow table as it is, and any other frame that narwhals knows as a Polars one."""
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return X
    return frame.to_native() if frame.implementation.is_pyarrow() else frame.to_polars()


def _objects(lists: Any, part: str) -> Array:
    """Python lists as a table of objects, so that numbers beside text stay numbers."""
    table = np.array(lists, dtype=object)
    if table.ndim == 1 and len(table) and isinstance(table[0], list | tuple | np.ndarray):
        raise WhytreeError(f"Every {part} of X must have the same length.")
    return table


def _numbers_if_spelt(column: Array) -> Array:
    """`np.array([[1.5, "a"]])` turns numbers into text. Undo that, but leave codes like 007."""
    if column.dtype.kind != "U":
        return column
    try:
        numbers = column.astype(float)
    except ValueError:
        return column
    is_code = np.strings.startswith(column, "0") & (np.abs(numbers) >= 1)
    return column if is_code.any() else numbers


def _sparse(X: Any) -> Any:
    """SciPy's CSR of floats, with each cell once and no stored zero. Dense if it has a NaN."""
    if X.ndim != 2 or X.dtype.kind == "c":
        return X.toarray()
    matrix = X.tocsr().astype(X.dtype if X.dtype.char in "fd" else float, copy=False)
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if not np.isnan(matrix.data).any():
        return matrix
    n_cells, what = int(np.prod(X.shape, dtype=float)), "cells in this sparse matrix with NaN"
    require_at_most(n_cells, MAX_DENSE_CELLS, what, "It would be made dense. Fill in the NaN.")
    return matrix.toarray()
