"""Put `Splits` together and take them apart."""

from collections.abc import Sequence

import numpy as np

from whytree.data.limits import MAX_SPREAD_CELLS, require_at_most
from whytree.kernels.dividing import Plan
from whytree.kernels.records import Splits
from whytree.tree import Array, Schema


def blank_splits(node: Array, column: Array, runs_each: int) -> Splits:
    n_children, first_run, n_runs = np.empty((3, len(node)), np.int64)
    runs = np.empty((runs_each * len(node), 4), np.int64)
    return Splits(node, column, n_children, first_run, n_runs, runs)


def joined(parts: Sequence[Splits]) -> Splits:
    if len(parts) == 1:
        return parts[0]
    shifted, n_runs = [], 0
    for part in parts:
        shifted.append(part._replace(first_run=part.first_run + n_runs))
        n_runs += len(part.runs)
    return Splits(*map(np.concatenate, zip(*shifted, strict=True)))


def some_splits(splits: Splits, which: Array) -> Splits:
    return Splits(*(by_split[which] for by_split in splits[:-1]), splits.runs)  # type: ignore[call-arg]


def ranges(first: Array, sizes: Array) -> Array:
    """`range(first, first + size)` for each pair, end to end."""
    ends = np.cumsum(sizes)
    return np.repeat(first - (ends - sizes), sizes) + np.arange(ends[-1] if len(ends) else 0)


def require_room_to_spread(schema: Schema, splits: Splits, plan: Plan) -> None:
    """Refuse splits whose copies of the rows with gaps would exhaust memory."""
    copies = plan.n_spread[:-1] * (splits.n_children - 1)
    name = schema.names[np.bincount(splits.column, copies).argmax()]
    require_at_most(
        # A row's target and weight take as much room as four more columns.
        int(plan.start[-1]) * (len(schema.columns) + 4),
        MAX_SPREAD_CELLS,
        f"cells once the rows with gaps in {name!r} go down every branch",
        "Drop that column or fill its gaps, set max_depth, or use CART.",
    )
