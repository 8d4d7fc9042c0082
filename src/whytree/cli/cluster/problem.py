"""From pieces of files and the options about their columns to rows that are ready to fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from whytree.algorithms.options import check_option, whole
from whytree.cli.cluster.notes import Log
from whytree.cli.growing import algorithm_for, takes
from whytree.cli.guessing import FEW_VALUES, as_target
from whytree.cli.options import Columns, Growing, Reading, split_lists
from whytree.cli.problem import Gaps, Problem, Roles, roles_in, wanted_columns
from whytree.cli.tables import Rows, read_options, with_roles
from whytree.cluster.blocks import count_gaps
from whytree.cluster.files import OPENING_ROWS, Notations, knowing, opening
from whytree.cluster.source import cluster_source
from whytree.data.partitions import Partition, begin_sum, task
from whytree.data.reading import ReadOptions, Table, read
from whytree.data.reading.habits import remembering
from whytree.data.reading.options import quoted
from whytree.data.reading.pieces import Piece
from whytree.data.reading.text import SPELLING_NOTE
from whytree.errors import WhytreeError
from whytree.grow.source import MAX_BINS
from whytree.tree import Schema


@dataclass(frozen=True)
class _Digest:
    """What some pieces hold. Adds up."""

    notations: Notations
    log: Log
    target: pl.Series
    """Enough of its values to tell classes from numbers."""

    def __add__(self, other: "_Digest") -> "_Digest":
        notations = self.notations + other.notations
        known = [one.to_frame() for one in (self.target, other.target) if len(one)]
        target = pl.concat(known, how="vertical_relaxed").to_series() if known else self.target
        return _Digest(notations, self.log + other.log, _telling(target))


def cluster_bins(name: str, growing: Growing) -> tuple[Growing, int]:
    """The options that are the algorithm's own, once checked, and the bins for each column."""
    asked = MAX_BINS if growing.max_bins is None else growing.max_bins
    check_option("--max-bins", asked, (whole(2),))
    if not takes(name, "max_bins"):
        growing = replace(growing, max_bins=None)
    return growing, algorithm_for(name, growing).cluster_bins(asked)


def problem_in(
    pieces: Sequence[Piece], reading: Reading, columns: Columns, growing: Growing, max_bins: int
) -> Problem:
    options = read_options(reading)
    roles = task(_roles, pieces=pieces, options=options, columns=columns).compute()
    digest: _Digest = begin_sum(
        [task(_digest, piece=piece, options=options, roles=roles) for piece in pieces]
    )()
    if digest.target.is_empty():
        raise WhytreeError(
            f"The target {quoted(roles.target)} has no values. Name it with --target."
        )
    _, classify, guesses = as_target(digest.target, columns.task, growing)
    habits, respellings = digest.notations.settled(options)
    texts = knowing([column for column in habits.values() if column.categories])
    constants = {"options": options, "roles": roles, "texts": texts, "classify": classify}
    partitions = [Partition(one.name, task(_rows, piece=one, **constants)) for one in pieces]
    source = cluster_source(partitions, classify, None, max_bins)
    source = replace(
        source, blocks=replace(source.blocks, schema=remembering(source.schema, habits))
    )
    # Spellings were settled over all the pieces, whatever each one made of them.
    notes = [one for one in digest.log.notes(pieces) if not one.startswith(SPELLING_NOTE)]
    notes = list(dict.fromkeys([*notes, *respellings, *guesses]))
    by_column, n_gappy = count_gaps(source.blocks)
    gaps = {name: int(n) for name, n in zip(roles.features, by_column, strict=True) if n}
    guessed = columns.target is None
    return Problem(None, source, guessed, roles.identifiers, Gaps(Counter(gaps), n_gappy), notes)


def _roles(pieces: Sequence[Piece], options: ReadOptions, columns: Columns) -> Roles:
    table = opening(pieces, options, wanted_columns(columns), split_lists(columns.drop))
    return roles_in(table, pieces[0].name, columns)


def _read(piece: Piece, options: ReadOptions, roles: Roles, texts: Schema) -> tuple[Table, Rows]:
    wanted = [*roles.features, roles.target, *filter(None, [roles.weight])]
    table = read(piece, options, columns=wanted, schema=texts)
    return table, with_roles(table, roles.features, roles.target, roles.weight)


def _digest(piece: Piece, options: ReadOptions, roles: Roles) -> _Digest:
    table, rows = _read(piece, options, roles, knowing())
    assert rows.y is not None
    notations, log = Notations.of(piece, options, table), Log.of(table, len(rows.y))
    return _Digest(notations, log, _telling(rows.y))


def _telling(y: pl.Series) -> pl.Series:
    """The first rows, the first few values, and any one that is not a whole number."""
    is_new = y.is_first_distinct()
    kept = is_new & (is_new.cum_sum() <= FEW_VALUES + 1)
    kept |= pl.int_range(len(y), eager=True) < OPENING_ROWS
    if y.dtype.is_float():
        odd = (y != y.floor()) | (y.abs() >= 2.0**53)
        kept |= odd & odd.is_first_distinct()
    return y.filter(kept)


def _rows(
    piece: Piece, options: ReadOptions, roles: Roles, texts: Schema, classify: bool
) -> tuple[Any, Any, Any]:
    _, rows = _read(piece, options, roles, texts)
    assert rows.y is not None
    y = rows.y.cast(pl.Int64) if classify and rows.y.dtype.is_float() else rows.y
    return rows.X, y, rows.weights
