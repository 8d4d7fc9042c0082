"""The columns that `max_features` draws at a node.

They follow from its *key*, a hash of the seed and of the branches that lead to it. So they do not
depend on the order in which nodes are grown, or on which thread grows them.
"""

from typing import Any

import numpy as np

from whytree.kernels.compiling import kernel, routine
from whytree.tree.structure import Array


@routine
def mixed(bits: Any) -> Any:
    """One step of SplitMix64, on a uint64 or an array of them."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def root_keys(seed: int) -> Array:
    return mixed(np.array([seed % 2**64], np.uint64))


@routine
def child_key(key: Any, branch: Any) -> Any:
    return mixed(~key + branch)


@routine
def skip_undrawn(key: Any, n_drawn: int, skipped: Array) -> None:
    """Floyd's algorithm."""
    skipped[:] = True
    for last in range(len(skipped) - n_drawn, len(skipped)):
        key = mixed(key)
        column = np.int64(key >> np.uint64(32)) * (last + 1) >> 32
        skipped[column if skipped[column] else last] = False


@kernel
def skip_undrawn_by_node(keys: Array, n_drawn: int, skipped: Array) -> None:
    for node in range(len(keys)):
        skip_undrawn(keys[node], n_drawn, skipped[node])
