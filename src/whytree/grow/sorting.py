"""Sort every column of a table once, into the entries of the root."""

from typing import NamedTuple

import numpy as np

from whytree.data.cells import Cells, read_only
from whytree.kernels.records import Entries
from whytree.kernels.sorting import make_entries, pack
from whytree.kernels.threads import Threads
from whytree.tree import Array

_PACKED_CELLS = 1 << 18
_SORTED_CELLS = 1 << 14


class _Part(NamedTuple):
    """Adjacent columns that lie in one array, as the sorting kernels read them."""

    bits: Array
    steps: tuple[int, int]
    columns: slice


def sorted_entries(cells: Cells, n_columns: int, threads: Threads) -> tuple[Entries, Array]:
    """The entries, with a spare slot for each thread, and each column's number of keys."""
    n_rows, n_cells = cells.n_rows, cells.n_rows * n_columns
    n_slots = n_columns + threads.worth(n_cells)
    table = np.empty((n_slots, n_rows), np.int64)
    rounded, n_keys = np.zeros(n_columns, bool), np.empty(n_columns, np.int64)
    mask = (1 << n_rows.bit_length()) - 1

    def pack_rows(part: _Part, rows: tuple[int, int]) -> None:
        pack(part.bits, part.steps, rows, mask, table[part.columns], rounded[part.columns])

    def finish(part: _Part) -> None:
        own = part.columns
        make_entries(part.bits, part.steps, mask, table[own], rounded[own], n_keys[own])

    def sort(part: _Part, _thread: int) -> None:
        if not row_major:
            pack_rows(part, (0, n_rows))
        table[part.columns].sort()
        finish(part)

    row_major = isinstance(cells.values, np.ndarray) and cells.values.flags.c_contiguous
    if row_major:
        # All columns together, so that the table is read once and not once per column.
        whole, step = _part(cells, 0, n_columns), max(512, _PACKED_CELLS // n_columns)
        stretches = [(first, min(first + step, n_rows)) for first in range(0, n_rows, step)]
        threads.each(lambda rows, _: pack_rows(whole, rows), stretches, n_cells)
    step = 1 if isinstance(cells.values, dict) else max(1, _SORTED_CELLS // n_rows)
    parts = [_part(cells, at, min(at + step, n_columns)) for at in range(0, n_columns, step)]
    threads.each(sort, parts, n_cells)
    for column in np.flatnonzero(n_keys == 0).tolist():
        # Many values differ only in the bits that the row number displaced.
        table[column] = np.argsort(cells.column(column))
        finish(_part(cells, column, column + 1))
    return Entries(table, np.arange(n_slots)), n_keys


def _part(cells: Cells, first: int, end: int) -> _Part:
    if isinstance(cells.values, dict):
        flat, steps = cells.values[first], (1, 0)
    else:
        n_rows, n_columns = cells.values.shape
        steps = (n_columns, 1) if cells.values.flags.c_contiguous else (1, n_rows)
        flat = cells.values.ravel("K")[first * steps[1] :]
    bits = flat.view(np.int32 if flat.itemsize == 4 else np.int64)
    return _Part(read_only(bits), steps, slice(first, end))
