"""The first reading of the partitions: what each column holds, and whether they all agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from whytree.cluster.connecting import capacity
from whytree.cluster.sketch import Sketch, merged, sketch_of
from whytree.data.encoding import DAY, learn_column
from whytree.data.limits import MAX_CATEGORIES, MAX_CLASSES, require_at_most
from whytree.data.partitions import Partition, on_each, started, summed_lazily, task
from whytree.data.series import Coded
from whytree.data.training import row_weights, training_set
from whytree.errors import WhytreeError
from whytree.tree import Array, Column, Schema

HELD_SHARE = 0.1
"""Of the workers' memory: the most that is spent on not reading partitions twice."""
_HOLDS = {
    "number": "numbers",
    "category": "categories",
    "ordered": "ordered categories",
    "date": "dates",
    "datetime": "dates",
}


class Seen(NamedTuple):
    """One column in some partitions."""

    column: Column
    sketch: Sketch
    where: str = ""
    """The first of them that has a value in it."""


@dataclass(frozen=True, eq=False)
class Survey:
    """What some adjacent partitions hold."""

    lengths: tuple[int, ...]
    where: str = ""
    """The first of them that has rows."""
    columns: tuple[Seen, ...] = ()
    first: Schema | None = None
    """That partition's schema, with the classes of them all."""
    weighted: bool = False

    @property
    def schema(self) -> Schema:
        if self.first is None:
            raise WhytreeError("Every partition is empty, so there is nothing to learn from.")
        return replace(self.first, columns=tuple(_settled(seen.column) for seen in self.columns))


def survey(
    partitions: Sequence[Partition], classify: bool, categorical: Any, size: int
) -> tuple[Survey, list[Partition]]:
    """Read every partition once. Sketches hold up to `size` values.

    The partitions come back for the second reading, held on the workers where there is ample room.
    """
    look = partial(_look, classify=classify, categorical=categorical, size=size)
    parts = zip(partitions, on_each(partitions, look), strict=True)
    named = [task(_named, part, where=partition.name) for partition, part in parts]
    room = capacity().memory * HELD_SHARE / len(partitions)
    held = [task(_if_within, partition.rows, room=room) for partition in partitions]
    found = summed_lazily(named, partial(_both, size=size))
    flags = summed_lazily([task(_is_held, rows) for rows in held])
    found, flags, *held = started([found, flags, *held])
    again = [
        partition._replace(rows=rows) if is_held else partition
        for partition, rows, is_held in zip(partitions, held, flags.compute(), strict=True)
    ]
    return found.compute(), again


def _if_within(rows: tuple[Any, ...], room: float) -> tuple[Any, ...] | None:
    sizes = (
        one.estimated_size() if hasattr(one, "estimated_size") else sizeof(one) for one in rows
    )
    return rows if sum(sizes) <= room else None


def _is_held(rows: tuple[Any, ...] | None) -> list[bool]:
    return [rows is not None]


def _look(X: Any, y: Any, weights: Any, classify: bool, categorical: Any, size: int) -> Survey:
    if not len(X) and (y is None or not len(y)):
        return Survey((0,))
    training = training_set(X, y, classify=classify, categorical=categorical)
    columns = tuple(
        Seen(
            column,
            sketch_of(training.cells.column(at)[: 0 if column.is_categorical else None], size),
        )
        for at, column in enumerate(training.schema.columns)
    )
    weighted = weights is not None and bool(np.any(row_weights(weights, len(X)) != 1))
    return Survey((len(X),), "", columns, replace(training.schema, columns=()), weighted)


def _named(part: Survey, where: str) -> Survey:
    columns = tuple(
        seen._replace(where=where) if seen.column.categories or len(seen.sketch.values) else seen
        for seen in part.columns
    )
    return replace(part, where=where, columns=columns)


def _both(one: Survey, other: Survey, size: int) -> Survey:
    lengths = one.lengths + other.lengths
    if one.first is None or other.first is None:
        return replace(other if one.first is None else one, lengths=lengths)
    theirs = {seen.column.name: seen for seen in other.columns}
    if odd := theirs.keys() ^ {seen.column.name for seen in one.columns}:
        name = min(odd)
        has, lacks = (other, one) if name in theirs else (one, other)
        raise WhytreeError(
            f"Column {name!r} is in {has.where} but not in {lacks.where}. Leave it out."
        )
    return Survey(
        lengths,
        one.where,
        tuple(_both_columns(seen, theirs[seen.column.name], size) for seen in one.columns),
        one.first.with_classes(_both_classes(one, other)),
        one.weighted or other.weighted,
    )


def _both_classes(one: Survey, other: Survey) -> Array | None:
    assert one.first and other.first
    if one.first.classes is None or other.first.classes is None:
        return None
    name, classes = one.first.target.name, (one.first.classes, other.first.classes)
    holds = [
        {"O": "text", "U": "text", "b": "booleans"}.get(c.dtype.kind, "numbers") for c in classes
    ]
    if holds[0] != holds[1]:
        raise disagreement(name, (holds[0], one.where), (holds[1], other.where))
    both = np.union1d(*classes)
    require_at_most(len(both), MAX_CLASSES, f"classes in {name!r}", "Is it a regression?")
    return both


def disagreement(name: str, one: tuple[str, str], other: tuple[str, str]) -> WhytreeError:
    return WhytreeError(
        f"Column {name!r} holds {one[0]} in {one[1]}, but {other[0]} in {other[1]}. "
        "Give it one type throughout, or leave it out."
    )


def _both_columns(one: Seen, other: Seen, size: int) -> Seen:
    if not (one.where and other.where):
        # A column of missing values fits any type.
        return other if other.where else one
    mine, theirs = one.column, other.column
    holds = [_HOLDS[column.kind] + " with a time zone" * column.utc for column in (mine, theirs)]
    if holds[0] != holds[1]:
        raise disagreement(mine.name, (holds[0], one.where), (holds[1], other.where))
    if mine.kind == "ordered":
        return _longer_order(one, other)
    if mine.kind == "category":
        both = tuple({*mine.categories, *theirs.categories})
        require_at_most(len(both), MAX_CATEGORIES, f"categories in {mine.name!r}", "Drop it.")
        return one._replace(column=replace(mine, categories=both))
    if mine.kind != theirs.kind:
        one, other = _with_times(one), _with_times(other)
    if years := mine.years + theirs.years:
        one = one._replace(column=replace(one.column, years=(min(years), max(years))))
    return one._replace(sketch=merged(one.sketch, other.sketch, size))


def _with_times(seen: Seen) -> Seen:
    if seen.column.kind == "datetime":
        return seen
    sketch = seen.sketch._replace(values=seen.sketch.values * DAY)
    return Seen(replace(seen.column, kind="datetime"), sketch, seen.where)


def _longer_order(one: Seen, other: Seen) -> Seen:
    shorter, longer = sorted((one, other), key=lambda seen: len(seen.column.categories))
    levels = iter(longer.column.categories)
    if not all(level in levels for level in shorter.column.categories):
        raise WhytreeError(
            f"Column {one.column.name!r} has its categories in one order in {one.where}, and in "
            f"another in {other.where}. Give it the same ordered categories throughout."
        )
    return longer


def _settled(column: Column) -> Column:
    """With its categories typed and sorted as if they had come in one piece."""
    if column.kind != "category":
        return column
    labels = list(column.categories)
    return learn_column(column.name, Coded(labels, np.arange(len(labels))))
