"""The second reading of the partitions, which leaves them on the workers as blocks of bins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from whytree.cluster.connecting import capacity
from whytree.cluster.sketch import thinned
from whytree.cluster.survey import Survey
from whytree.data.cells import Cells, read_only
from whytree.data.encoding import encode
from whytree.data.partitions import Partition, begin_sum, on_each, started, task
from whytree.data.training import (
    Training,
    row_weights,
    target_labels,
    target_numbers,
    target_series,
)
from whytree.errors import WhytreeError
from whytree.grow.binning import Bins
from whytree.kernels.block_histogram import Block, CellIndex, find_bins
from whytree.tree import Array, Schema

BLOCK_BYTES = 32 << 20
"""Partitions are joined up to about this size, since every block costs tasks at every level."""
MAX_COLUMN_CELLS = 1 << 25
"""One column's histogram at one node must fit in a task's memory."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """A table on the workers, and all that the client knows of it."""

    schema: Schema
    bins: tuple[Bins, ...]
    """By column. Each category is a bin."""
    lazy: Sequence[Any]
    """A persisted `Delayed` for each `Block`."""
    first_row: Sequence[int]

    @cached_property
    def n_bins(self) -> Array:
        """By column, with one for missing values."""
        return np.array([len(own.lowest) + 1 for own in self.bins])

    @cached_property
    def cell_index(self) -> CellIndex:
        n_labels = 1 if self.schema.classes is None else len(self.schema.classes)
        return CellIndex(np.append(0, self.n_bins.cumsum()) * n_labels, n_labels)

    @cached_property
    def _ends(self) -> Array:
        return np.hstack([np.column_stack([own, [np.nan] * 2]) for own in map(np.array, self.bins)])

    def bounds(self, column: Array, rank: Array) -> tuple[Array, Array]:
        first = self.cell_index.start[column] // self.cell_index.n_labels
        lowest, highest = self._ends.take(first + np.minimum(rank, self.n_bins[column] - 1), axis=1)
        return lowest, highest


class _Extent(NamedTuple):
    """The lowest and highest value met in each bin of each column that has edges."""

    low: Array
    high: Array


def blocks_of(
    partitions: Sequence[Partition],
    found: Survey,
    max_bins: int,
    cuts: Mapping[int, Sequence[float]],
) -> Blocks:
    schema = found.schema
    edges = {
        at: thinned(seen.sketch, max_bins).values
        for at, seen in enumerate(found.columns)
        if not seen.column.is_categorical
    }
    for at, own in cuts.items():
        # The last bin has no upper edge, so the last value must stay apart from the cuts.
        edges[at] = np.append(np.union1d(edges[at][:-1], own), np.inf)
    sizes = [len(edges.get(at, column.categories)) for at, column in enumerate(schema.columns)]
    _require_countable(schema, sizes)
    work = partial(_binned, schema=schema, edges=edges, sizes=sizes, weighted=found.weighted)
    parts = on_each(partitions, work)
    lengths = np.array(found.lengths)
    groups = _groups(lengths, len(sizes) * np.min_scalar_type(max(sizes)).itemsize)
    joined = [
        task(_joined, *(parts[at] for at in group), n_rows=lengths[group].sum()) for group in groups
    ]
    both = started([own[at] for at in (0, 1) for own in joined])
    extent = begin_sum(both[len(groups) :], _wider)()
    bins = [Bins(*[np.arange(float(size))] * 2) for size in sizes]
    for place, at in enumerate(edges):
        bins[at] = Bins(extent.low[place, : sizes[at]], extent.high[place, : sizes[at]])
    first_row = [int(lengths[: group[0]].sum()) for group in groups]
    return Blocks(schema, tuple(bins), both[: len(groups)], first_row)


def _require_countable(schema: Schema, sizes: list[int]) -> None:
    n_classes, widest = 1 if schema.classes is None else len(schema.classes), int(np.argmax(sizes))
    if sizes[widest] * n_classes > MAX_COLUMN_CELLS:
        raise WhytreeError(
            f"Column {schema.names[widest]!r} has {sizes[widest]:,} categories or bins, and there "
            f"are {n_classes:,} classes. On a cluster their product can be at most "
            f"{MAX_COLUMN_CELLS:,}. Leave the column out."
        )


def _groups(lengths: Array, row_bytes: int) -> list[Array]:
    """The partitions that make up each block: as many blocks for each thread, if they can."""
    n_threads = capacity().threads
    n_blocks = n_threads * -(-int(lengths.sum()) * (row_bytes + 8) // (BLOCK_BYTES * n_threads))
    filled = np.flatnonzero(lengths)
    block = ((lengths.cumsum() - lengths / 2) * n_blocks // lengths.sum())[filled]
    return np.split(filled, np.flatnonzero(np.diff(block)) + 1)


def _binned(
    X: Any,
    y: Any,
    weights: Any,
    schema: Schema,
    edges: dict[int, Array],
    sizes: list[int],
    weighted: bool,
) -> tuple[Block, _Extent]:
    cells = encode(schema, X)
    shape = (len(edges), max(map(len, edges.values()), default=0) + 1)
    extent = _Extent(np.full(shape, np.inf), np.full(shape, -np.inf))
    bins = np.empty((len(sizes), cells.n_rows), np.min_scalar_type(max(sizes)))
    for place, (at, own) in enumerate(edges.items()):
        values = read_only(np.ascontiguousarray(cells.column(at)))
        low, high = (ends[place, : len(own) + 1] for ends in extent)
        find_bins(values, _search_tree(own[:-1]), bins[at], low, high)
    for at in sorted(set(range(len(sizes))) - edges.keys()):
        bins[at] = _known(np.nan_to_num(cells.column(at), nan=sizes[at]))
    held = row_weights(weights, cells.n_rows) if weighted else np.empty(0)
    return Block(np.ascontiguousarray(bins.T), *_target(schema, y, cells.n_rows), held), extent


def _search_tree(edges: Array) -> Array:
    """Ascending edges as `find_bins` reads them: level by level, from place 1."""
    depth = len(edges).bit_length()
    padded = np.concatenate([[np.nan], edges, np.full((1 << depth) - 1 - len(edges), np.inf)])
    return np.concatenate([padded[:1], *(padded[1 << up :: 2 << up] for up in range(depth)[::-1])])


def _target(schema: Schema, y: Any, n_rows: int) -> tuple[Array, Array]:
    name, series = target_series(y, n_rows)
    if schema.classes is None:
        return np.empty(0, np.uint16), target_numbers(name, series)
    labels = target_labels(name, series)
    position = {label: at for at, label in enumerate(schema.classes.tolist())}
    codes = np.array([position.get(label, -1) for label in labels.distinct])[labels.codes]
    return _known(codes).astype(np.uint16), np.empty(0)


def _known(codes: Array) -> Array:
    if codes.min(initial=0) < 0:
        raise _changed()
    return codes


def _changed() -> WhytreeError:
    return WhytreeError(
        "The rows changed between two readings. Call persist() on a table that is drawn at random, "
        "and do not write to its files during a fit."
    )


def _joined(*parts: tuple[Block, _Extent], n_rows: int) -> tuple[Block, _Extent]:
    blocks, extents = zip(*parts, strict=True)
    block = Block(*map(np.concatenate, zip(*blocks, strict=True)))
    if len(block.bins) != n_rows:
        raise _changed()
    return block, _wider(*extents)


def _wider(*extents: _Extent) -> _Extent:
    low, high = zip(*extents, strict=True)
    return _Extent(np.min(low, axis=0), np.max(high, axis=0))


def count_missing(blocks: Blocks) -> tuple[Array, int]:
    """Each column's missing values, and the rows that have any."""
    parts = [task(_missing_counts, block, missing_bin=blocks.n_bins - 1) for block in blocks.lazy]
    counts: Array = begin_sum(parts)()
    return counts[:-1], int(counts[-1])


def _missing_counts(block: Block, missing_bin: Array) -> Array:
    is_missing = block.bins == missing_bin.astype(block.bins.dtype)
    return np.append(is_missing.sum(axis=0), is_missing.any(axis=1).sum())


def one_column(blocks: Blocks, feature: int) -> Blocks:
    schema = replace(blocks.schema, columns=(blocks.schema.columns[feature],))
    lazy = started([task(_column_of, block, feature=feature) for block in blocks.lazy])
    return Blocks(schema, (blocks.bins[feature],), lazy, blocks.first_row)


def _column_of(block: Block, feature: int) -> Block:
    return block._replace(bins=block.bins[:, [feature]].copy())


def rebinned(blocks: Blocks, coarser: dict[int, Bins]) -> Blocks:
    """The same rows, where some columns hold the numbers of coarser bins."""
    bins, new_bin = list(blocks.bins), {}
    for at, own in coarser.items():
        new_bin[at] = np.append(own.numbers(bins[at].highest), len(own.lowest))
        bins[at] = Bins(*[np.arange(float(len(own.lowest)))] * 2)
    lazy = [task(_renumbered, block, new_bin=new_bin) for block in blocks.lazy]
    return Blocks(blocks.schema, tuple(bins), started(lazy), blocks.first_row)


def _renumbered(block: Block, new_bin: dict[int, Array]) -> Block:
    bins = block.bins.copy()
    for at, numbers in new_bin.items():
        bins[:, at] = numbers.astype(bins.dtype).take(bins[:, at])
    return block._replace(bins=bins)


def as_training(
    block: Block, rows: Array, weights: Array | None, schema: Schema, bins: Sequence[Bins]
) -> Training:
    """Some of a block's rows, with each bin's lowest value in place of their own."""
    own = block.bins[rows].T
    columns = {at: np.append(one.lowest, np.nan).take(own[at]) for at, one in enumerate(bins)}
    target = block.number[rows] if schema.classes is None else block.label[rows].astype(float)
    return Training(schema, Cells(columns, len(rows)), target, weights)
