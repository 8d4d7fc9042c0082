"""Thresholds for lookahead to try besides a column's best one."""

from whytree.kernels.compiling import kernel
from whytree.kernels.dividing import count_known
from whytree.kernels.records import Entries
from whytree.kernels.sweep_state import differ
from whytree.tree.structure import Array


@kernel
def thresholds_along(
    entries: Entries, start: Array, node: Array, column: Array, along: Array, low_rows: Array
) -> None:
    """Move thresholds to these fractions of the way along their nodes' distinct values.

    Gaps stay on the side that the sign of `low_rows` gives them.
    """
    for at in range(len(node)):
        span = entries.table[entries.slot[column[at]], start[node[at]] : start[node[at] + 1]]
        span = span[: count_known(span)]
        n_places = 0
        for place in range(len(span) - 1):
            n_places += int(differ(span[place], span[place + 1]))
        to_pass = int(along[at] * n_places)
        for place in range(len(span) - 1):
            to_pass -= int(differ(span[place], span[place + 1]))
            if to_pass < 0:
                low_rows[at] = place + 1 if low_rows[at] > 0 else -place - 1
                break
