"""How a table's rows were sampled, as far as the rows tell: copies, counts and survey weights."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import isqrt, prod, sqrt
from typing import Any

import numpy as np

from whytree.data.hashing import cell_hashes, row_hashes
from whytree.data.training import Training
from whytree.tree import TIE, Array

COPIED_SHARE = 0.06
"""Of the distinct rows. Fewer copies than this move a score by less than its interval."""
SAMPLE_ROWS = 20_000
"""Enough to tell what a table is like."""
_FEWEST_COPIES, _FEWEST_SURVEYED = 12, 50
_ROWS_TO_A_CATEGORY = 5
_FIRST_COLUMNS, _MOST_SHUFFLED = 6, 40


def screening_size(n_cases: int) -> int:
    """A sample this large holds about a hundred pairs, if `COPIED_SHARE` of the rows are copies."""
    return max(SAMPLE_ROWS, 40 * isqrt(n_cases))


def copies_key(rows: Training) -> Array:
    """Equal for rows that a tree cannot tell apart."""
    return row_hashes(rows.cells, range(len(rows.schema.columns)))


def has_copies(sample: Training, n_cases: int) -> bool:
    """Whether rows repeat because they were copied. `sample` is drawn from a table of `n_cases`.

    Rows of a few categories repeat naturally, and then shuffling some column leaves about as many
    repeats. Copies come apart whichever column is shuffled.
    """
    n_columns, n_rows = len(sample.schema.columns), sample.n_rows
    first = row_hashes(sample.cells, range(min(n_columns, _FIRST_COLUMNS)))
    if n_rows - _n_distinct(first) < _FEWEST_COPIES:
        return False
    features = first + row_hashes(sample.cells, range(_FIRST_COLUMNS, n_columns))
    n_distinct = _n_distinct(features)
    if n_rows - n_distinct < _FEWEST_COPIES or _is_one_column(sample, n_distinct):
        return False
    least = max(
        _FEWEST_COPIES,
        COPIED_SHARE * n_distinct * n_rows / n_cases,
        3 * sqrt(min(n_distinct, n_rows - n_distinct)),
    )
    estimates = _copies_parted(sample, features)
    if (first_estimate := next(estimates, None)) is None:
        # Only the few rows of a rare class can tell, and roughly, so half of them must be copies.
        parted = _parted_by(sample, features, -1, TIE, np.random.default_rng(0))
        return parted is not None and parted >= max(least, n_rows / 4)
    return first_estimate >= least and all(n_copies >= least for n_copies in estimates)


def _is_one_column(sample: Training, n_distinct: int) -> bool:
    """Whether the distinct rows are just the well-filled categories of one column."""
    columns = sample.schema.columns
    is_widest = len(columns) == 1 or (
        all(column.is_categorical for column in columns)
        and any(len(column.categories) >= n_distinct for column in columns)
    )
    return is_widest and sample.n_rows >= _ROWS_TO_A_CATEGORY * n_distinct


def _copies_parted(sample: Training, features: Array) -> Iterator[float]:
    """The number of copied rows, as estimated by shuffling the target and then each column."""
    rng, n_columns = np.random.default_rng(0), len(sample.schema.columns)
    shuffled = rng.permutation(n_columns)[:_MOST_SHUFFLED].tolist() if n_columns > 1 else []
    for at in (-1, *shuffled):
        if (parted := _parted_by(sample, features, at, 0.05 if at < 0 else 0.25, rng)) is not None:
            yield parted


def _parted_by(
    sample: Training, features: Array, at: int, least_parting: float, rng: np.random.Generator
) -> float | None:
    """That estimate from one column, or -1 for the target. None if it is too nearly constant."""
    cells = cell_hashes(sample.target if at < 0 else sample.cells.column(at), at)
    whole, parting = features + cells if at < 0 else features, 1 - _collision(cells)
    if parting < least_parting:
        return None
    n_shuffles = min(20, 1 + 4000 // sample.n_rows)
    again = [_n_distinct(whole - cells + rng.permutation(cells)) for _ in range(n_shuffles)]
    return (sum(again) / n_shuffles - _n_distinct(whole)) / parting


def _n_distinct(hashes: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))


def _collision(hashes: Array) -> float:
    """The chance that two rows are equal in this."""
    shares = np.unique(hashes, return_counts=True)[1] / len(hashes)
    return float(shares @ shares)


def are_counts(weights: Array) -> bool:
    """Whether they could be: whole, and with a sum that a float holds exactly."""
    return bool(np.all(weights == np.rint(weights)) and weights.sum() < 2**53)


def holds_counts(training: Training, weights: Array | None, allow_repeats: bool = False) -> bool:
    """Whether these weights are whole, and the table plainly aggregated.

    It is if no row repeats, though rows of so few values would often be equal by chance; or if
    they stand for too few to be a survey's.
    """
    if weights is None or weights.max() <= 1 or not are_counts(weights):
        return False
    if weights.sum() < _FEWEST_SURVEYED:
        return True
    n_rows, n_columns = training.n_rows, len(training.schema.columns)
    sample = training.sample(SAMPLE_ROWS)
    columns = (sample.target, *map(sample.cells.column, range(n_columns)))
    pairs = prod((_collision(cell_hashes(one, 0)) for one in columns), start=n_rows**2 / 2)
    if pairs < min(5, n_rows / 2.5):
        return False
    whole = copies_key(training) + cell_hashes(training.target, -1)
    return allow_repeats or _n_distinct(whole) == n_rows


def counted_rows(training: Training, counts: Array) -> Training:
    """Rows that each stand for so many identical ones, which must be more than none."""
    return replace(training.reweighted(counts.astype(float)), counts=counts.astype(np.int64))


def weight_sums(weights: Array, counts: Array | None = None) -> Array:
    """Of the weights, and of their squares. The ratio scales them to the effective sample size."""
    each = weights if counts is None else weights * counts
    return np.array([each.sum(), each @ weights])


def surveyed_rows(training: Training, weights: Array) -> Training:
    """Rows with these weights, scaled to add up to Kish's effective sample size."""
    total, squares = weight_sums(weights, training.counts)
    is_even = weights.min() == weights.max()
    return training if is_even else training.reweighted(weights * (total / squares))


def as_fitted(training: Training, weights: Array, params: Mapping[str, Any]) -> Training:
    """The rows of some weight, with the weights taken as by the fit that had these `params`."""
    if not weights.any() or not ("count" in params or "weight" in params):
        return training.reweighted(weights)
    kept = training.reweighted((weights > 0).astype(float))
    weigh = surveyed_rows if "weight" in params else counted_rows
    return weigh(kept, weights[weights > 0])
