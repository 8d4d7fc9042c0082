"""Before and after NumPy's vectorised sort, which orders each column once.

Floats arrive as their bits, flat: a cell is at `row * row_step + column * column_step`.
"""

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.kernels.records import MISSING_KEY, POSITION
from whytree.tree.structure import Array

_NAN = 0x7FFF_FFFF_0000_0000
_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_ROWS_AT_ONCE = 512
"""A row-major table is turned over in blocks that fit the cache."""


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
    rows: tuple[int, int],
    mask: int,
    packed: Array,
    rounded: Array,
) -> None:
    """Write each value's leading bits above its row number, and note columns that lost bits."""
    row_step, column_step = steps
    for first in range(rows[0], rows[1], _ROWS_AT_ONCE):
        for column in range(len(packed)):
            block = packed[column, first : min(first + _ROWS_AT_ONCE, rows[1])]
            lost = 0
            for offset in range(len(block)):
                row = first + offset
                ordered = _ordered(bits, row * row_step + column * column_step)
                lost |= ordered
                block[offset] = (ordered & ~mask) | row
            if lost & mask:
                rounded[column] = True


@routine
def _key_exact(entries: Array, mask: int) -> None:
    previous, key = ~entries[0], 0
    for at in range(len(entries)):
        row = entries[at] & mask
        leading = entries[at] - row
        key += (row - key) * int(leading != previous)
        previous = leading
        entries[at] = key << 32 | row


@routine
def _key_rounded(entries: Array, mask: int, bits: Array, row_step: int) -> bool:
    """Finish the sort among values with the same leading bits. Gives up if that takes long."""
    previous, first, patience = ~entries[0], 0, 8 * len(entries)
    for at in range(len(entries)):
        row = entries[at] & mask
        leading = entries[at] - row
        place, key = at, row
        if leading != previous:
            previous, first = leading, at
        else:
            value = _ordered(bits, row * row_step)
            while place > first:
                before = _ordered(bits, (entries[place - 1] >> 32) * row_step)
                if before <= value:
                    key = entries[place - 1] >> 32 if before == value else row
                    break
                entries[place] = entries[place - 1]
                place -= 1
            patience -= at - place
            if patience < 0:
                return False
        entries[place] = key << 32 | row
    return True


@kernel
def make_entries(
    bits: Array, steps: tuple[int, int], mask: int, packed: Array, rounded: Array, n_keys: Array
) -> None:
    """Turn sorted columns into entries, and count their keys: 0 if one needs an exact sort."""
    row_step, column_step = steps
    for column in range(len(packed)):
        entries, own = packed[column], bits[column * column_step :]
        n_keys[column] = 0
        if not rounded[column]:
            _key_exact(entries, mask)
        elif not _key_rounded(entries, mask, own, row_step):
            continue
        last_key, at = entries[-1] >> 32, len(entries) - 1
        if _ordered(own, last_key * row_step) == _NAN:
            while at >= 0 and entries[at] >> 32 == last_key:
                entries[at] = MISSING_KEY << 32 | entries[at] & POSITION
                at -= 1
        count = 1
        for at in range(len(entries) - 1):
            count += int(entries[at] >> 32 != entries[at + 1] >> 32)
        n_keys[column] = count
