"""Files or a Dask frame as pieces on a cluster."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from whytree.cluster.connecting import capacity
from whytree.cluster.draws import Sampling, by_block
from whytree.cluster.files import Notations, knowing, pieces_in
from whytree.cluster.source import cluster_source
from whytree.data.partitions import Partition, begin_sum, is_dask, partitions_of, started, task
from whytree.data.reading import ReadOptions, Table, read
from whytree.data.reading.categories import SPELLING_NOTE
from whytree.data.reading.source_format import remembering
from whytree.errors import WhytreeError
from whytree.grow.source import Source
from whytree.text.messages import Option
from whytree.text.wording import counted
from whytree.workflow.tables import (
    Log,
    Pieces,
    Preparation,
    TableRows,
    as_polars,
    files_of,
    is_path,
)

T = TypeVar("T")

OPENING_ROWS, _MOST_OPENING_ROWS = 20_000, 200_000
MOST_COUNTED_ROWS = 1_000_000
"""A table of counts is fitted in the client's memory, since blocks hold only weights."""
_FRAME_ROWS = 1_000_000
_MOST_AHEAD = 16
"""Pieces that workers prepare while the client takes, one at a time, the earlier ones."""


@dataclass(frozen=True)
class _Surveyed:
    notations: Notations
    found: Any

    def __add__(self, other: "_Surveyed") -> "_Surveyed":
        return _Surveyed(self.notations + other.notations, self.found + other.found)


class ClusterPieces(Pieces):
    n_jobs, is_stream = 1, False

    def __init__(self, data: Any, options: ReadOptions, target: str | None, bins: int) -> None:
        self.options, self._bins, self._respellings = options, bins, list[str]()
        self._lazy: list[Any]
        if is_path(data):
            pieces = pieces_in(files_of(data, "any"), options)
            self.names, self._lazy = [one.name for one in pieces], pieces
            self._origin = counted(len(set(self.names)), "file")
        elif is_dask(data):
            partitions = partitions_of(data, None)
            self.names, self._origin = [one.name for one in partitions], "a Dask frame"
            self._lazy = [task(as_polars, one.rows[0], target=target) for one in partitions]
        else:
            self._lazy = list(as_polars(data, target).iter_slices(_FRAME_ROWS))
            self.names, self._origin = ["The table"] * len(self._lazy), "a frame"

    def _task(self, work: Callable[[Any], Any], at: int) -> Any:
        piece = self._lazy[at]
        # As a constant, Dask does not take a piece of a file apart to look for inputs.
        return task(work, piece) if is_dask(piece) else task(partial(work, piece))

    def _tasks(self, work: Callable[[Any], Any]) -> list[Any]:
        return [self._task(work, at) for at in range(len(self._lazy))]

    def summed(self, work: Callable[[Any], T]) -> T:
        return begin_sum(self._tasks(work))()

    def kept(self, work: Callable[[Any], Any]) -> Self:
        other = copy(self)
        other._lazy = started(self._tasks(work))
        return other

    def in_order(self, work: Callable[[Any], T]) -> Iterator[T]:
        lazy, ahead = self._tasks(work), min(_MOST_AHEAD, capacity().threads + 1)
        running = deque(started(lazy[:ahead]))
        for at in range(len(lazy)):
            result = running.popleft().compute()
            running.extend(started(lazy[at + ahead : at + ahead + 1]))
            yield result

    def notes(self, log: Log) -> list[str]:
        pieces = counted(len(self._lazy), "piece")
        if self._respellings:
            # They were settled over all the pieces, whatever each one made of them.
            own = (one for one in log.remarks if not one.startswith(SPELLING_NOTE))
            log = replace(log, remarks=tuple(dict.fromkeys([*own, *self._respellings])))
        return [
            f"Read {counted(log.n_rows, 'row')} from {self._origin}, in {pieces}.",
            *log.sentences(),
        ]

    def _opening(self, options: ReadOptions, columns: list[str] | None, drop: list[str]) -> Table:
        work, tables = partial(_head, options=options, columns=columns, drop=drop), list[Table]()
        for at in range(len(self._lazy)):
            tables += self._task(work, at).compute()
            if sum(len(table.frame) for table in tables) >= OPENING_ROWS:
                break
        if not tables:
            raise WhytreeError(f"{self.names[0]} has column names but no rows.")
        frames = [table.frame for table in tables]
        if len(frames) > 1:
            frames = [one.cast({pl.Enum: pl.String, pl.Categorical: pl.String}) for one in frames]
        return replace(tables[0], frame=pl.concat(frames, how="diagonal_relaxed"))

    def surveyed(self, columns: list[str], work: Callable[[Table], T]) -> T:
        look = partial(_surveyed, options=self.options, columns=columns, work=work)
        parts = [self._task(partial(look, where=name), at) for at, name in enumerate(self.names)]
        both: _Surveyed = begin_sum(parts)()
        self._formats, self._respellings = both.notations.settled(self.options)
        return both.found

    def has_room_for_counts(self, n_rows: int, counts: str | None) -> bool:
        if counts and n_rows > MOST_COUNTED_ROWS:
            raise WhytreeError(
                "On a cluster, ",
                Option("count"),
                f" takes at most {MOST_COUNTED_ROWS:,} rows, and there are {n_rows:,}. Fit the "
                "table in memory, add up the counts of equal rows, or take them as survey weights "
                "with ",
                Option("weight", counts),
                ".",
            )
        return n_rows <= MOST_COUNTED_ROWS

    def source(self, how: Preparation) -> tuple[Source, TableRows | None]:
        texts = knowing([column for column in self._formats.values() if column.categories])
        typed = partial(read, options=self.options, columns=list(self._formats), schema=texts)
        lazy = [task(how.rows, one, at) for at, one in enumerate(self._tasks(typed))]
        if how.needs_memory:
            rows = _joined(begin_sum([task(_alone, one) for one in lazy])())
            training: Any = how.in_memory(rows)
            if training.counts is not None:
                return replace(training, schema=remembering(training.schema, self._formats)), rows
        partitions = [
            Partition(name, task(_fitted_parts, one, scale=how.weight_scale))
            for name, one in zip(self.names, lazy, strict=True)
        ]
        source = cluster_source(partitions, how.classify, how.categorical, self._bins, how.plan)
        schema = remembering(source.schema, self._formats).with_exposure(how.exposure)
        blocks = replace(source.blocks, schema=schema)
        sampling = _sampling(lazy, blocks.first_row) if how.has_sampling else Sampling()
        return replace(source, blocks=blocks, sampling=sampling), None


def _head(piece: Any, options: ReadOptions, columns: Any, drop: list[str]) -> list[Table]:
    if not len(read(piece, options, columns=[], schema=knowing()).rows):
        return []
    table = read(piece, options, columns=columns, drop=drop)
    return [replace(table, frame=table.frame.head(_MOST_OPENING_ROWS), rows=table.rows.head(0))]


def _surveyed(
    piece: Any, options: ReadOptions, columns: list[str], work: Callable[[Table], Any], where: str
) -> _Surveyed:
    table = read(piece, options, columns=columns, schema=knowing())
    return _Surveyed(Notations.of(piece, where, options, table), work(table))


def _alone(rows: TableRows) -> list[TableRows]:
    return [rows] if len(rows.X) else []


def _joined(parts: list[TableRows]) -> TableRows:
    def frame(frames: Any) -> pl.DataFrame:
        return pl.concat(frames, how="vertical_relaxed")

    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("survey_weights", "counts", "groups", "times")
        if getattr(parts[0], name) is not None
    }
    X, y = frame(part.X for part in parts), frame(part.y.to_frame() for part in parts)
    return replace(parts[0], X=X, y=y.to_series(), positions=None, **arrays)  # type: ignore[arg-type]


def _fitted_parts(rows: TableRows, scale: float) -> tuple[Any, Any, Any]:
    return rows.X, rows.y, None if rows.weights is None else rows.weights * scale


def _sampling(lazy: list[Any], first_row: Any) -> Sampling:
    """It takes one more reading, since the blocks hold only the features."""
    marks = started([task(_marks, rows) for rows in lazy])
    sizes: Any = np.array(begin_sum([task(_sizes, one) for one in marks])())
    return Sampling(
        *(
            by_block([one[at] for one in marks], own, first_row) if own.any() else None
            for at, own in enumerate(sizes.T)
        )
    )


def _marks(rows: TableRows) -> tuple[Any, Any]:
    return rows.groups, rows.times


def _sizes(marks: tuple[Any, Any]) -> list[list[int]]:
    return [[0 if one is None else len(one) for one in marks]]
