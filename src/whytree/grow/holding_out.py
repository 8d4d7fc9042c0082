"""Which rows to judge a tree on: five folds, or one hold-out where there are many rows."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from whytree.data.folds import fold_masks, hold_out_mask, undivided
from whytree.data.training import Training
from whytree.grow.source import Source
from whytree.tree import Array

LARGE_ROWS, LARGE_TEST_SIZE = 100_000, 0.2
"""Above this many rows one hold-out is as precise as anyone needs, at a fifth of the work."""


class Draw(NamedTuple):
    """A hold-out that rows on a cluster draw for themselves."""

    share: float
    seed: int


HeldOut: TypeAlias = Array | Draw


def held_out_rows(
    training: Source, test_size: float | None = None, seed: int = 0
) -> Sequence[HeldOut]:
    """For each refit, the rows that it is scored on. Classes are shared out evenly."""
    if not isinstance(training, Training):
        draw = Draw(LARGE_TEST_SIZE if test_size is None else test_size, seed)
        divides = all(part.n_rows for part in training.hold_out(*draw))
        if not divides and test_size is not None:
            raise undivided(test_size, training.n_rows)
        return [draw] * divides
    if test_size is None and training.n_rows > LARGE_ROWS:
        test_size = LARGE_TEST_SIZE
    if test_size is None:
        return fold_masks(training, seed)
    return [hold_out_mask(training, test_size, seed)]


def apart(training: Source, held: HeldOut) -> tuple[Source, Source]:
    """The rows to learn from, and those held out."""
    if not isinstance(training, Training):
        return training.hold_out(*held)
    mask = np.asarray(held)
    return training.take(np.flatnonzero(~mask)), training.take(np.flatnonzero(mask))
