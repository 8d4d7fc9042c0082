"""Prepare a table's columns once, as ranks. Folds and other subsets of its rows share them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whytree.data.cells import Cells, read_only
from whytree.data.training import Training
from whytree.kernels import presort
from whytree.kernels.threads import Threads
from whytree.kernels.types import CODED, MISSING_RANK, SPARSE, Layout, Ranks
from whytree.tree import Array

MOST_CODES, MOST_CODED_SUMS = 120, 700
"""A column is coded if it has at most this many values, and at most this many times the classes.
Past that, visiting its empty bins at every small node costs more than a presorted index does."""
_ROWS_PER_CODE, _FEW_CODES = 60, 32
"""That comes sooner where most nodes are small: in a small table, or for a number target."""
_SMALL_CELLS = 1 << 21
"""Up to this size, a table's columns are copied side by side, and its presorted indexes kept."""
_PACKED_CELLS, _SORTED_CELLS = 1 << 18, 1 << 15
_NO_FLOATS, _NO_INTEGERS = np.empty(0), np.empty(0, np.int64)
_NO_CODES, _NO_ROWS = np.empty((0, 0), np.uint8), np.empty((0, 0), np.int32)


@dataclass(eq=False)
class RankedTable:
    ranks: Ranks
    varying: Array
    """The columns that may have two values."""
    presorted: Array
    stored: Array
    cells: Cells
    row_of_rank: Array
    """By slot and rank: a row with that value."""
    lowest: Array
    """By column with no slot, which holds whole numbers: the value of rank 0."""
    sparse_values: Array | None = None

    def values(self, column: Array, rank: Array) -> Array:
        """What these ranks stand for. NaN for `MISSING_RANK`."""
        if self.sparse_values is not None:
            return self.sparse_values[self.ranks.first_rank[column] + rank]
        values, rows = np.empty(len(rank)), np.empty(len(rank), np.int64)
        known = self.ranks.slot, self.lowest, self.row_of_rank
        if presort.find_values(*known, column, rank, values, rows):
            return np.where(rows < 0, values, self.cells.at(column, rows))
        return values

    def values_at(self, places: Array) -> Array:
        """The same for ranks that are given as `first_rank + rank`."""
        column = self.ranks.first_rank.searchsorted(places, "right") - 1
        return self.values(column, (places - self.ranks.first_rank[column]).astype(np.int32))

    @cached_property
    def has_missing(self) -> bool:
        coded = self.ranks.codes[:, self.ranks.storage == CODED] if self.ranks.codes.size else None
        in_codes = coded is not None and not coded.all()
        return in_codes or bool(np.any(self.presorted[:, -1] >> 32 == MISSING_RANK))

    @cached_property
    def all_values(self) -> Array:
        """By `first_rank + rank`."""
        if self.sparse_values is not None:
            return self.sparse_values[: self.ranks.first_rank[-1]]
        values, known = np.empty(self.ranks.first_rank[-1]), (self.lowest, self.row_of_rank)
        for floats, steps, first, end in _parts(self.cells, len(self.ranks.storage)):
            presort.list_values(floats, steps, (first, end), self.ranks, *known, values)
        return values


def root_layout(
    training: Training, threads: Threads, *, keep: bool = False
) -> tuple[RankedTable, Layout]:
    """The rows as one node. Told to `keep` it, the caller must not partition that layout."""
    cells, rows = training.cells, None
    if cells.origin is not None and _is_worth_sharing(*cells.origin):
        cells, rows = cells.origin
    table = cells.memo.get("ranked") or _ranked(cells, training, threads)
    presorted, stored = table.presorted, table.stored
    # Otherwise nothing will ask again, and growth may use up the presorted indexes.
    if keep or cells.n_taken or training.n_cells <= _SMALL_CELLS or "ranked" in cells.memo:
        cells.memo["ranked"] = table
        if rows is not None:
            presorted, stored = _selected(table, rows)
        elif not keep:
            presorted, stored = presorted.copy(), stored.copy()
    n_rows, counts = training.n_rows, training.counts
    return table, Layout(
        np.arange(n_rows) if rows is None else rows.astype(np.int64),
        training.target.copy(),
        _NO_FLOATS if training.weights is None else training.weights.astype(float),
        _NO_FLOATS if counts is None else counts.astype(float),
        presorted,
        stored,
        np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.uint32),
    )


def rank_weights(table: RankedTable, layout: Layout) -> Array:
    """By `first_rank + rank`: the weight of the rows that have it."""
    weight = np.zeros(table.ranks.first_rank[-1])
    presort.weigh_ranks(table.ranks, layout, weight)
    return weight


def _is_worth_sharing(whole: Cells, rows: Array) -> bool:
    """Picking rows out of a presorted index is some five times quicker than sorting."""
    is_reused = whole.n_taken > 1 or "ranked" in whole.memo
    return is_reused and 5 * len(rows) >= whole.n_rows and bool(np.all(rows[:-1] < rows[1:]))


def _selected(table: RankedTable, rows: Array) -> tuple[Array, Array]:
    position = np.full(table.cells.n_rows, -1, np.int32)
    position[rows] = np.arange(len(rows))
    presorted, stored = np.empty((len(table.presorted), len(rows)), np.int64), table.stored.copy()
    presort.select_entries(table.presorted, position, presorted)
    return presorted, stored[: presort.select_entries(table.stored[None], position, stored[None])]


def _ranked(cells: Cells, training: Training, threads: Threads) -> RankedTable:
    n_columns = len(training.schema.columns)
    if cells.is_sparse:
        return _ranked_sparse(cells)
    values = cells.values
    if isinstance(values, dict) and cells.n_rows * n_columns <= _SMALL_CELLS:
        values = np.array([values[at] for at in range(n_columns)]).T
    # A new object, so that the one which remembers this table is not kept alive by it.
    cells = Cells(values, cells.n_rows)
    most = max(_FEW_CODES, cells.n_rows // _ROWS_PER_CODE if training.n_classes else 0)
    most = min(most, MOST_CODES, MOST_CODED_SUMS // training.schema.target.width)
    n_ranks, slot, storage, varying, lowest = np.full((5, n_columns), -1)
    parts = _parts(cells, n_columns)
    codes, to_sort = _whole_codes(parts, (cells.n_rows, n_columns), most, lowest, n_ranks)
    presorted, row_of_rank = np.empty((len(to_sort), cells.n_rows), np.int64), _NO_ROWS
    if len(to_sort):
        slot[to_sort], row_of_rank = np.arange(len(to_sort)), np.empty(presorted.shape, np.int32)
        n_ranks[to_sort] = _Presort(cells, parts, to_sort, presorted, row_of_rank).run(threads)
    first_rank = np.empty(n_columns + 1, np.int64)
    ranks = Ranks(storage, n_ranks, first_rank, codes, slot, _NO_INTEGERS, _NO_INTEGERS)
    varying = varying[: presort.settle_storage(ranks, presorted, most, varying)]
    if n_ranks.max() <= most:
        presorted = presorted[:0]
    return RankedTable(ranks, varying, presorted, _NO_INTEGERS, cells, row_of_rank, lowest)


class _Part(NamedTuple):
    """Adjacent columns that lie in one array, as the kernels read them."""

    floats: Array
    steps: tuple[int, int]
    first: int
    end: int

    @property
    def bits(self) -> Array:
        return self.floats.view(np.int32 if self.floats.itemsize == 4 else np.int64)


def _parts(cells: Cells, n_columns: int) -> list[_Part]:
    values = cells.values
    if isinstance(values, dict):
        return [_Part(read_only(values[at]), (1, 0), at, at + 1) for at in range(n_columns)]
    steps = (n_columns, 1) if values.flags.c_contiguous else (1, cells.n_rows)
    return [_Part(read_only(values.ravel("K")), steps, 0, n_columns)]


def _whole_codes(
    parts: list[_Part], shape: tuple[int, int], most: int, lowest: Array, n_ranks: Array
) -> tuple[Array, Array]:
    """Code the columns that span few whole numbers, with no sort. Also lists the other columns."""
    n_cells, fits = shape[0] * shape[1], np.empty(shape[1], bool)
    flat = np.empty(n_cells + presort.ROWS_AT_ONCE, np.uint8)
    for floats, steps, first, end in parts:
        presort.code_whole_numbers(floats, steps, most, flat, first, fits[first:end], shape)
    if np.count_nonzero(fits):
        ends = np.empty((2, 32 * shape[1]), np.uint8)
        presort.count_from_lowest(flat[:n_cells], ends, lowest, n_ranks)
        fits &= n_ranks <= most
    return flat[:n_cells].reshape(shape), (~fits).nonzero()[0]


@dataclass(frozen=True)
class _Presort:
    """Sorts some columns into their slots."""

    cells: Cells
    parts: list[_Part]
    columns: Array
    presorted: Array
    row_of_rank: Array

    def run(self, threads: Threads) -> Array:
        """Returns each one's number of ranks."""
        (n_slots, n_rows), n_cells = self.presorted.shape, self.presorted.size
        rounded, n_ranks = np.zeros(n_slots, bool), np.empty(n_slots, np.int64)
        step = 1 if len(self.parts) > 1 else max(1, _SORTED_CELLS // n_rows)
        # A large row-major table is packed all together, so that it is read once.
        is_packed = self.parts[0].steps[0] > 1 and n_cells > _PACKED_CELLS

        def pack(slots: slice, rows: tuple[int, int]) -> None:
            presort.pack(*self._source(slots), rows, self.presorted[slots], rounded[slots])

        def rank(slots: slice) -> None:
            arrays = (self.presorted, rounded, self.row_of_rank, n_ranks)
            presort.rank_sorted(*self._source(slots), *(array[slots] for array in arrays))

        def sort(first: int, _thread: int) -> None:
            slots = slice(first, first + step)
            if not is_packed:
                pack(slots, (0, n_rows))
            self.presorted[slots].sort()
            rank(slots)

        if is_packed:
            size = max(512, _PACKED_CELLS // n_slots)
            stretches = [(first, min(first + size, n_rows)) for first in range(0, n_rows, size)]
            threads.each(lambda rows, _: pack(slice(0, n_slots), rows), stretches, n_cells)
        threads.each(sort, range(0, n_slots, step), n_cells)
        for slot in (n_ranks < 0).nonzero()[0].tolist():
            # Many values differ only in the bits that the row number displaced.
            self.presorted[slot] = np.argsort(self.cells.column(int(self.columns[slot])))
            rank(slice(slot, slot + 1))
        return n_ranks

    def _source(self, slots: slice) -> tuple[Array, tuple[int, int], Array]:
        columns = self.columns[slots]
        part = self.parts[columns[0] if len(self.parts) > 1 else 0]
        return part.bits, part.steps, columns


def _ranked_sparse(cells: Cells) -> RankedTable:
    matrix, n_columns = cells.values, cells.values.shape[1]
    row = np.repeat(np.arange(cells.n_rows, dtype=np.int32), np.diff(matrix.indptr))
    column, stored = matrix.indices.astype(np.int32), np.empty(matrix.nnz, np.int64)
    first_rank = np.zeros(n_columns + 1, np.int64)
    np.cumsum(np.bincount(column, minlength=n_columns), out=first_rank[1:])
    n_ranks, zero_rank = np.empty((2, n_columns), np.int64)
    values, column_of = np.empty(matrix.nnz + n_columns), np.empty(matrix.nnz + n_columns, np.int64)
    storage, slot = np.full(n_columns, SPARSE), np.full(n_columns, -1)
    ranks = Ranks(storage, n_ranks, first_rank, _NO_CODES, slot, zero_rank, column_of)
    order = np.argsort(matrix.data)
    presort.rank_sparse(order, (matrix.data.astype(float), row, column), ranks, stored, values)
    presorted = np.empty((0, cells.n_rows), np.int64)
    whole = Cells(matrix, cells.n_rows)
    every = np.arange(n_columns)
    return RankedTable(ranks, every, presorted, stored, whole, _NO_ROWS, _NO_INTEGERS, values)
