"""Turn columns into ranks: small whole numbers directly, the rest around NumPy's vectorised sort.

Cells arrive flat: one is at `row * row_step + column * column_step`.
"""

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.node_statistics import amount_at
from whytree.kernels.types import CODED, MISSING_RANK, POSITION, PRESORTED, Layout, Ranks
from whytree.tree.structure import TIE, Array

_NAN = 0x7FFF_FFFF_0000_0000
_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
ROWS_AT_ONCE = 512
"""A table is turned over in blocks that fit the cache."""
_LEAST, _NO_CODE = -64, 255
"""The lowest whole number that a byte can stand for, and the byte of any value that none does."""
_ROWS_TRIED = 32


@routine
def _write_bytes(values: Array, out: Array) -> None:
    """Whole numbers from `_LEAST` as 1 and up, and NaN as 0. With no branch, it is vectorised."""
    least, most = np.float32(_LEAST), np.float32(_LEAST + _NO_CODE - 1)
    for at in range(len(out)):
        value = values[at]
        above = value if value > least else least
        whole = np.int32(above if above < most else most)
        byte = np.uint8(whole + 1 - _LEAST) if np.float32(whole) == value else np.uint8(_NO_CODE)
        out[at] = byte if value == value else np.uint8(0)


@kernel
def code_whole_numbers(
    cells: Array,
    steps: tuple[int, int],
    most: int,
    flat: Array,
    first: int,
    may_fit: Array,
    shape: tuple[int, int],
) -> None:
    """Of the columns from `first` on, mark those whose first rows span under `most` whole numbers.

    These get their bytes in `flat`: a row-major table of this shape, and then `ROWS_AT_ONCE` spare.
    """
    (n_rows, n_columns), n_fit = shape, 0
    for column in range(len(may_fit)):
        low, high, is_whole = np.inf, -np.inf, True
        for row in range(min(n_rows, _ROWS_TRIED)):
            value = cells[row * steps[0] + column * steps[1]]
            if value == value:
                low, high = min(low, value), max(high, value)
                is_whole &= abs(value) < _NO_CODE and value == int(value)
        may_fit[column] = is_whole and high - low < most
        n_fit += may_fit[column]
    if steps[0] > 1:
        _write_bytes(cells, flat[: len(cells) if n_fit else 0])
        return
    for start in range(0, n_rows, ROWS_AT_ONCE):
        block = flat[n_rows * n_columns :][: min(ROWS_AT_ONCE, n_rows - start)]
        for column in range(len(may_fit)):
            if may_fit[column]:
                _write_bytes(cells[start + column * steps[1] :], block)
                out = flat[start * n_columns + first + column :]
                for row in range(len(block)):
                    out[np.uint64(row * n_columns)] = block[row]


@kernel
def count_from_lowest(flat: Array, ends: Array, lowest: Array, n_ranks: Array) -> None:
    """Turn each column's bytes into codes, and give the value of its first rank.

    `ends` is room for two runs of a few rows' bytes, which make loops long enough to vectorise.
    """
    low, high, n_columns = ends[0], ends[1], len(lowest)
    low[:], high[:] = _NO_CODE, 0
    for start in range(0, len(flat), len(low)):
        run = flat[start : start + len(low)]
        for at in range(len(run)):
            # A missing value wraps round, and so is never the lowest.
            low[at], high[at] = min(low[at], np.uint8(run[at] - 1)), max(high[at], run[at])
    for column in range(n_columns):
        least, most = low[column], high[column]
        for at in range(column, len(low), n_columns):
            least, most = min(least, low[at]), max(most, high[at])
        low[column::n_columns], lowest[column] = least, _LEAST + least
        n_ranks[column] = _NO_CODE if most == _NO_CODE else max(0, np.int64(most) - least)
    for start in range(0, len(flat), len(low)):
        run = flat[start : start + len(low)]
        for at in range(len(run)):
            run[at] = max(run[at], low[at]) - low[at]


@routine
def _ordered(bits: Array, at: int) -> int:
    """An integer that sorts as the float does, with -0 as 0 and every NaN last."""
    narrow = bits.itemsize == 4
    raw = int(np.int64(bits[np.uint64(at)])) << (32 if narrow else 0)
    magnitude = raw & _MAGNITUDE
    if magnitude > (0x7F80_0000_0000_0000 if narrow else 0x7FF0_0000_0000_0000):
        return _NAN
    return -magnitude if raw < 0 else magnitude


@kernel
def pack(
    bits: Array,
    steps: tuple[int, int],
    columns: Array,
    rows: tuple[int, int],
    packed: Array,
    rounded: Array,
) -> None:
    """Write each value's leading bits above its row number, and note columns that lost bits."""
    (row_step, column_step), mask = steps, _row_mask(packed.shape[1])
    for first in range(rows[0], rows[1], ROWS_AT_ONCE):
        for slot in range(len(packed)):
            block = packed[slot, first : min(first + ROWS_AT_ONCE, rows[1])]
            lost, start = 0, columns[slot] * column_step
            for offset in range(len(block)):
                row = first + offset
                ordered = _ordered(bits, start + row * row_step)
                lost |= ordered
                block[offset] = (ordered & ~mask) | row
            if lost & mask:
                rounded[slot] = True


@routine
def _row_mask(n_rows: int) -> int:
    mask = 1
    while mask < n_rows:
        mask = 2 * mask + 1
    return mask


@routine
def _finish_sort(entries: Array, mask: int, bits: Array, row_step: int) -> bool:
    """Order values with the same leading bits, and put one row of each value in their place.

    Gives up if that takes long.
    """
    previous, first, patience = ~entries[0], 0, 8 * len(entries)
    highest, highest_key = 0, 0
    for at in range(len(entries)):
        row = entries[at] & mask
        if entries[at] - row != previous:
            previous, first, highest_key, entries[at] = entries[at] - row, at, row, row << 32 | row
            continue
        if at == first + 1:
            highest = _ordered(bits, highest_key * row_step)
        value = _ordered(bits, row * row_step)
        # Most are ties. Settled from registers, their reads of the table can overlap.
        if value == highest:
            entries[at] = highest_key << 32 | row
            continue
        if value > highest:
            highest, highest_key = value, row
        patience -= _insert(entries[first : at + 1], row, bits, row_step)
        if patience < 0:
            return False
    return True


@routine
def _insert(entries: Array, row: int, bits: Array, row_step: int) -> int:
    """Put a row among ordered entries, the last of which is free. Returns how many it passed."""
    place, key, value = len(entries) - 1, row, _ordered(bits, row * row_step)
    while place:
        before = _ordered(bits, (entries[place - 1] >> 32) * row_step)
        if before <= value:
            key = entries[place - 1] >> 32 if before == value else row
            break
        entries[place] = entries[place - 1]
        place -= 1
    entries[place] = key << 32 | row
    return len(entries) - 1 - place


@kernel
def rank_sorted(
    bits: Array,
    steps: tuple[int, int],
    columns: Array,
    packed: Array,
    rounded: Array,
    row_of_rank: Array,
    n_ranks: Array,
) -> None:
    """Turn sorted columns into presorted indexes. `n_ranks` is -1 if one needs an exact sort."""
    row_step, column_step = steps
    for slot in range(len(packed)):
        entries, own, rows = packed[slot], bits[columns[slot] * column_step :], row_of_rank[slot]
        mask, n_ranks[slot] = _row_mask(len(entries)), -1
        if rounded[slot]:
            if not _finish_sort(entries, mask, own, row_step):
                continue
            mask = POSITION
        previous, rank = ~entries[0], -1
        for at in range(len(entries)):
            row = entries[at] & mask
            rank, previous = rank + (entries[at] - row != previous), entries[at] - row
            entries[at], rows[np.uint64(rank)] = rank << 32 | row, row
        n_ranks[slot], at = rank + 1, len(entries) - 1
        if _ordered(own, rows[rank] * row_step) == _NAN:
            n_ranks[slot] = rank
            while at >= 0 and entries[at] >> 32 == rank:
                entries[at], at = MISSING_RANK << 32 | entries[at] & POSITION, at - 1


@kernel
def settle_storage(ranks: Ranks, presorted: Array, most: int, varying: Array) -> int:
    """Code the presorted columns of at most `most` ranks, and complete `ranks`.

    Lists the columns that can have two values, and returns how many they are.
    """
    n_varying = ranks.first_rank[0] = 0
    for column in range(len(ranks.storage)):
        n_ranks, slot = ranks.n_ranks[column], ranks.slot[column]
        ranks.storage[column] = CODED if n_ranks <= most else PRESORTED
        if slot >= 0 and n_ranks <= most:
            for entry in presorted[slot]:
                rank = entry >> 32
                ranks.codes[entry & POSITION, column] = 0 if rank == MISSING_RANK else rank + 1
        ranks.first_rank[column + 1] = ranks.first_rank[column] + n_ranks
        varying[n_varying] = column
        n_varying += n_ranks > 0
    return n_varying


@kernel
def rank_sparse(
    order: Array, cells: tuple[Array, Array, Array], ranks: Ranks, stored: Array, values: Array
) -> int:
    """Fill in `stored`, `ranks` and each rank's value, and return how many ranks there are.

    `cells` are the non-zero values, their rows and their columns, and `order` sorts the values.
    `ranks.first_rank` arrives as where each column's cells are to begin.
    """
    (value, row, column_of), cursor = cells, ranks.first_rank
    for cell in order:
        stored[cursor[column_of[cell]]] = cell
        cursor[column_of[cell]] += 1
    n_ranks, start = 0, 0
    for column in range(len(ranks.storage)):
        end, ranks.first_rank[column], previous = cursor[column], n_ranks, -np.inf
        for at in range(start, end + 1):
            own = value[stored[at]] if at < end else np.inf
            if previous < 0 < own:
                ranks.zero_rank[column] = n_ranks - ranks.first_rank[column]
                values[n_ranks], ranks.column_of[n_ranks], n_ranks = 0.0, column, n_ranks + 1
            if at < end and (own != previous or at == start):
                values[n_ranks], ranks.column_of[n_ranks], n_ranks = own, column, n_ranks + 1
            if at < end:
                stored[at], previous = (n_ranks - 1) << 32 | row[stored[at]], own
        start, ranks.n_ranks[column] = end, n_ranks - ranks.first_rank[column]
    ranks.first_rank[-1] = n_ranks
    return n_ranks


@kernel
def select_entries(whole: Array, position: Array, part: Array) -> int:
    """The presorted indexes of some rows, given each one's new position and -1 for the others.

    Returns the length of the last.
    """
    size = 0
    for slot in range(len(whole)):
        entries, out, size = whole[slot], part[slot], 0
        for at in range(len(entries)):
            if size == len(out):
                break
            row = entries[at] & POSITION
            out[np.uint64(size)] = entries[at] - row + position[row]
            size += position[row] >= 0
    return size


@kernel
def find_values(
    slots: Array,
    lowest: Array,
    row_of_rank: Array,
    column: Array,
    rank: Array,
    values: Array,
    rows: Array,
) -> bool:
    """For each rank its value, or else a row that has it. Returns whether any has a row."""
    has_rows = False
    for at in range(len(rank)):
        slot, is_missing = slots[column[at]], rank[at] == MISSING_RANK
        values[at] = np.nan if is_missing else lowest[column[at]] + rank[at]
        rows[at] = -1 if is_missing or slot < 0 else row_of_rank[slot, rank[at]]
        has_rows |= rows[at] >= 0
    return has_rows


@kernel
def list_values(
    cells: Array,
    steps: tuple[int, int],
    columns: tuple[int, int],
    ranks: Ranks,
    lowest: Array,
    row_of_rank: Array,
    values: Array,
) -> None:
    """The value of every rank of a range of columns, by `first_rank + rank`."""
    for column in range(columns[0], columns[1]):
        own = values[ranks.first_rank[column] : ranks.first_rank[column + 1]]
        slot, held = ranks.slot[column], cells[(column - columns[0]) * steps[1] :]
        for rank in range(len(own)):
            if slot < 0:
                own[rank] = lowest[column] + rank
            else:
                own[rank] = held[np.uint64(row_of_rank[slot, rank] * steps[0])]


@kernel
def weigh_ranks(ranks: Ranks, layout: Layout, weight: Array) -> None:
    """Add each row's weight to `weight`, at the `first_rank + rank` of each of its values."""
    n_rows, whole = len(layout.row), 0.0
    for at in range(n_rows):
        whole += amount_at(layout.weights, at)
    for entry in layout.stored:
        weight[entry >> 32] += amount_at(layout.weights, entry & POSITION)
    for column in range(len(ranks.storage)):
        own = weight[ranks.first_rank[column] : ranks.first_rank[column + 1]]
        if ranks.storage[column] == CODED:
            for at in range(n_rows):
                code = ranks.codes[layout.row[at], column]
                if code:
                    own[np.uint64(code - 1)] += amount_at(layout.weights, at)
        elif ranks.storage[column] == PRESORTED:
            for entry in layout.presorted[ranks.slot[column]]:
                if entry >> 32 != MISSING_RANK:
                    own[np.uint64(entry >> 32)] += amount_at(layout.weights, entry & POSITION)
        else:
            rest = whole
            for rank in range(len(own)):
                rest -= own[rank]
            own[ranks.zero_rank[column]] = rest if rest > TIE * whole else 0.0
