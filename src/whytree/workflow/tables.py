"""A table as pieces to work on, and the rows of a piece with their roles.

A table in memory is one piece. `cluster_table` has the same methods for many.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
import polars as pl

from whytree.cluster import require_extra
from whytree.data.frames import Frame
from whytree.data.headings import identifier_heading
from whytree.data.identifiers import group_keys
from whytree.data.partitions import is_dask
from whytree.data.reading import ReadOptions, Table, matching_names, read
from whytree.data.sampling import are_counts
from whytree.data.series import Coded, Moments, Series
from whytree.errors import WhytreeError
from whytree.text.messages import Option
from whytree.text.wording import counted, listed, quoted
from whytree.tree import Array
from whytree.tree.plan import Plan

if TYPE_CHECKING:
    # Predicting has no need of the engine.
    from whytree.grow.source import Source

T = TypeVar("T")

FEW_NEW = 3
"""The new categories that a note names."""
_MOST_REMARKS = 8


class Roles(NamedTuple):
    """Names of columns."""

    features: Sequence[str]
    target: str | None = None
    weight: str | None = None
    counts: str | None = None
    group: str | None = None
    time: str | None = None
    exposure: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.features, *filter(None, self[1:])]))


@dataclass(frozen=True)
class Log:
    """What the user should know of some pieces. Adds up."""

    n_rows: int = 0
    summary: str = ""
    """How the first was read."""
    remarks: tuple[str, ...] = ()
    events: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The words before and after a number of rows, and that number."""
    new_categories: tuple[tuple[str, str], ...] = ()
    """A few that training never had, each after its column."""
    empty: frozenset[str] = frozenset()
    """The columns that are missing in every row."""
    lacking: frozenset[str] = frozenset()
    """The fit's columns of weights or counts that a piece does not have."""

    def __add__(self, other: "Log") -> "Log":
        empty = [log.empty for log in (self, other) if log.n_rows] or [self.empty]
        return Log(
            self.n_rows + other.n_rows,
            self.summary,
            tuple(dict.fromkeys(self.remarks + other.remarks))[:_MOST_REMARKS],
            self.events + other.events,
            tuple(dict.fromkeys(self.new_categories + other.new_categories)),
            frozenset.intersection(*empty),
            self.lacking | other.lacking,
        )

    def silent_on(self, identifiers: Iterable[str]) -> "Log":
        """Without what the reader says of these columns, which may quote their values."""
        names = list(map(quoted, identifiers))
        kept = (one for one in self.remarks if not any(name in one for name in names))
        return replace(self, remarks=tuple(kept))

    def sentences(self) -> list[str]:
        events = self.events.items()
        found = [*self.remarks, *(a + counted(n, "row") + b for (a, b), n in events if n)]
        if new := [f"{quoted(one)} in {quoted(at)}" for at, one in self.new_categories]:
            words = listed(new) if len(new) <= FEW_NEW else f"{', '.join(new[:FEW_NEW])} and others"
            found.append(f"Training never had {words}.")
        if self.empty and self.n_rows > 1:
            names = listed(map(quoted, sorted(self.empty)), 5)
            found.append(f"{names}: missing in all {self.n_rows:,} rows.")
        return found + [
            f"The fit weighed its rows by {quoted(name)}. Rows without that column count once."
            for name in sorted(self.lacking)
        ]


@dataclass(frozen=True)
class TableRows:
    """A piece's rows with their roles, less those with no target or no weight."""

    X: pl.DataFrame
    y: Any
    survey_weights: Array | None
    counts: Array | None
    groups: Array | None
    times: Array | None
    log: Log
    positions: pl.Series | None
    """If rows were dropped, where each of the rest stood, counted from 1."""
    exposure: Array | None = None
    """Where there is one, `y` has been divided by it."""

    @property
    def weights(self) -> Array | None:
        """With the counts in them; or the exposure."""
        if self.exposure is not None:
            return self.exposure
        if self.survey_weights is None or self.counts is None:
            return self.counts if self.survey_weights is None else self.survey_weights
        return self.survey_weights * self.counts


def with_roles(table: Table, roles: Roles, piece: int = 0) -> TableRows:
    frame, numbers, positions, events = table.frame, table.rows, None, Counter[tuple[str, str]]()

    def keep(kept: pl.Series, *words: str) -> None:
        nonlocal frame, numbers, positions
        if not kept.all():
            events[words[0], words[1]] += len(kept) - int(kept.sum())
            frame, numbers = frame.filter(kept), numbers.filter(kept)
            positions = kept.arg_true() + 1 if positions is None else positions.filter(kept)

    if roles.target is not None:
        where = f" where {quoted(roles.target)} is missing."
        keep(frame[roles.target].is_not_null(), "Dropped ", where)
    for name, option in ((roles.weight, "weight"), (roles.counts, "count")):
        if name is not None:
            keep(_checked(frame[name], numbers, option) > 0, "Left out ", f" with a {option} of 0.")
    y = None if roles.target is None else frame[roles.target]
    if roles.exposure is not None:
        is_exposed = _checked(frame[roles.exposure], numbers, "exposure") > 0
        keep(is_exposed, "Left out ", " with an exposure of 0.")
        if roles.target is not None:
            y = _rates(frame[roles.target], frame[roles.exposure], numbers)

    def array(name: str | None, convert: Callable[[pl.Series], Array]) -> Array | None:
        return None if name is None else convert(frame[name])

    return TableRows(
        # A tree of one leaf reads no column, yet its rows have to be counted.
        frame[list(roles.features)] if roles.features else numbers.to_frame(),
        y,
        array(roles.weight, lambda weights: weights.cast(pl.Float64).to_numpy()),
        array(roles.counts, lambda counts: counts.cast(pl.Int64).to_numpy()),
        array(roles.group, lambda groups: group_keys(groups, piece)),
        array(roles.time, _times),
        Log(len(table.rows), table.notes[0], tuple(table.notes[1:]), events),
        positions,
        array(roles.exposure, lambda exposure: exposure.cast(pl.Float64).to_numpy()),
    )


def _rates(events: pl.Series, exposure: pl.Series, numbers: pl.Series) -> pl.Series:
    name = quoted(events.name)
    if not (events.is_empty() or events.dtype.is_numeric() or events.dtype == pl.Boolean):
        raise WhytreeError(
            Option("exposure"),
            f" needs a target that counts events, and {name} holds {quoted(events[0])}.",
        )
    counts = events.cast(pl.Float64)
    if (wrong := counts < 0).any():
        raise WhytreeError(
            f"Row {numbers.filter(wrong)[0]}, column {name}: a count of events cannot be "
            f"{events.filter(wrong)[0]}."
        )
    return counts / exposure.cast(pl.Float64)


def _checked(weights: pl.Series, numbers: pl.Series, option: str) -> pl.Series:
    if not (weights.is_empty() or weights.dtype.is_numeric()):
        name = quoted(weights.name)
        raise WhytreeError(Option(option), f" needs a column of numbers, and {name} is not.")
    floats = weights.cast(pl.Float64)
    if (wrong := ~floats.is_between(0, 1e30).fill_null(False)).any():
        weight = weights.filter(wrong)[0]
        raise WhytreeError(
            f"Row {numbers.filter(wrong)[0]}, column {quoted(weights.name)}: the {option} is "
            f"{'missing' if weight is None else weight}. Give every row "
            f"{'an' if option == 'exposure' else 'a'} {option} from 0 to 1e30."
        )
    if option == "count" and not are_counts(floats.to_numpy()):
        raise WhytreeError(
            Option("count"),
            f" needs whole numbers that add up to less than 2⁵³, and {quoted(weights.name)} has "
            "others. If they are weights, use ",
            Option("weight", weights.name),
            ".",
        )
    return floats


def _times(values: pl.Series) -> Array:
    if values.dtype == pl.Date:
        values = values.cast(pl.Datetime("us"))
    dtype = values.dtype
    if values.count() and not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Enum):
        raise WhytreeError(
            Option("time"),
            f" needs dates, numbers or ordered categories, and {quoted(values.name)} has text. "
            "Give it a type with ",
            Option("types"),
            " or ",
            Option("ordered"),
            ".",
        )
    return values.to_physical().cast(pl.Float64).fill_null(-np.inf).to_numpy()


class Preparation(NamedTuple):
    """How the pieces become rows to learn from."""

    rows: Callable[[Table, int], TableRows]
    """Given a piece, and its position."""
    in_memory: Callable[[TableRows], "Source"]
    needs_memory: bool
    """The rows may have counts, which only a `Training` holds."""
    classify: bool
    categorical: Any
    weight_scale: float
    has_sampling: bool
    """The rows have groups or times."""
    plan: Plan | None
    """A cluster's bins must not straddle its cuts."""
    exposure: str | None = None


class Pieces:
    """A file or a frame, in memory."""

    n_jobs: int | None = None
    """The threads that work on one piece."""

    def __init__(self, data: Any, options: ReadOptions) -> None:
        self.options, self._piece = options, data
        self.names = [os.fspath(data) if is_path(data) and data != "-" else "The table"]
        # A frame from `read_table` has been typed, and knows how its file was written.
        self._was_read = hasattr(type(data), "remember") and not options.missing
        if self._was_read:
            texts = [name for name, dtype in data.schema.items() if dtype == pl.String]
            self.options = _verbatim(options, texts)

    def summed(self, work: Callable[[Any], T]) -> T:
        """The sum of `work` on each piece."""
        return work(self._piece)

    def kept(self, work: Callable[[Any], Any]) -> Self:
        """With the result of `work` in place of each piece, to be `summed` more than once."""
        other = copy(self)
        other._piece = work(self._piece)
        return other

    def in_order(self, work: Callable[[Any], T]) -> Iterator[T]:
        yield work(self._piece)

    def notes(self, log: Log) -> list[str]:
        return [log.summary, *log.sentences()]

    def _opening(self, options: ReadOptions, columns: list[str] | None, drop: list[str]) -> Table:
        return read(self._piece, options, columns=columns, drop=drop)

    def opening(self, columns: list[str] | None, drop: list[str]) -> Table:
        """Enough of the first rows to tell what the columns are for."""
        if self.is_stream:
            # `with_verbatim` could not go back for these.
            kept = [name for name in drop if identifier_heading(name)]
            self.options = _verbatim(self.options, kept)
            drop = [name for name in drop if name not in kept]
        self._table = self._opening(self.options, columns, drop)
        return self._table

    @property
    def marks_target(self) -> bool:
        """The file says which column is the target."""
        return "class" in self._table.roles.values()

    @property
    def is_stream(self) -> bool:
        """It can be read only once."""
        return is_path(self._piece) and not Path(self._piece).expanduser().is_file()

    def with_verbatim(self, names: list[str]) -> Table:
        """The `opening` with these columns too, as they are written, if they can be read."""
        options = _verbatim(self.options, names)
        with suppress(WhytreeError):
            more = self._opening(options, names, []).frame
            self._table = replace(self._table, frame=self._table.frame.hstack(more))
            self.options = options
        return self._table

    def surveyed(self, columns: list[str], work: Callable[[Table], T]) -> T:
        """The sum of `work` on these columns of each piece, whose notation it also settles."""
        return work(self._table)

    def has_room_for_counts(self, n_rows: int, counts: str | None) -> bool:
        """Whether so many rows can each stand for several. If they must, and cannot, refuses."""
        return True

    def source(self, how: Preparation) -> tuple["Source", TableRows | None]:
        """The rows to learn from; and the same as they were read, if they are at hand."""
        rows = how.rows(self._table, 0)
        source: Any = how.in_memory(rows)
        origin = self._piece if self._was_read else self._table
        return replace(
            source, schema=origin.remember(source.schema).with_exposure(how.exposure)
        ), rows


def _verbatim(options: ReadOptions, names: list[str]) -> ReadOptions:
    return replace(options, types={**dict.fromkeys(names, "verbatim"), **options.types})


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def files_of(data: Any, cluster: str | None) -> list[str]:
    """The files that a job will read."""
    if not is_path(data):
        return []
    if cluster is not None:
        require_extra()
        from whytree.data.reading.pieces import matching_files

        return matching_files(os.fspath(data))
    if "*" in os.fspath(data) and not Path(data).expanduser().exists():
        raise WhytreeError(
            f"{quoted(data)} is a pattern. To read many files as one, add ",
            Option("cluster", "local"),
            ".",
        )
    return [os.fspath(data)]


@contextmanager
def opened(
    data: Any, options: ReadOptions, cluster: str | None, target: str | None = None, bins: int = 0
) -> Iterator[Pieces]:
    """A path or a frame. `target` and a cluster's `bins` are for a fit."""
    if cluster is None and not is_dask(data):
        yield Pieces(data if is_path(data) else as_polars(data, target), options)
        return
    require_extra()
    from whytree.cluster.connecting import connected
    from whytree.workflow.cluster_table import ClusterPieces

    with connected(cluster):
        yield ClusterPieces(data, options, target, bins)


def as_polars(data: Any, target: str | None) -> pl.DataFrame:
    """Any table that an estimator takes, as the reader takes a Parquet file's."""
    if isinstance(data, pl.DataFrame):
        return data
    frame = Frame(data)
    names = [frame.name(at) for at in range(frame.n_columns)]
    targets = names[-1:] if target is None else matching_names(target, names)
    columns = []
    for at, name in enumerate(names):
        try:
            series = frame.series(at)
        except (WhytreeError, TypeError):
            # The reader refuses such a column only if it is wanted.
            columns.append(pl.Series(name, [None] * frame.n_rows, pl.Binary))
        else:
            columns.append(_as_series(series, name in targets).alias(name))
    return pl.DataFrame(columns)


def _as_series(series: Series, is_target: bool) -> pl.Series:
    if isinstance(series, Moments):
        return pl.Series(series.values).dt.replace_time_zone("UTC" if series.utc else None)
    if not isinstance(series, Coded):
        values = pl.Series(series.values, nan_to_null=True)
        if series.unit:
            values = (values * 3.6e9).round().cast(pl.Int64).cast(pl.Duration("us"))
        return values if series.missing is None else values.set(pl.Series(series.missing), None)
    kinds, texts = set(map(type, series.distinct)), list(map(str, series.distinct))
    if kinds == {bool} or (is_target and kinds <= {int, float}):
        distinct = pl.Series(series.distinct, strict=False)
    elif series.ordered:
        distinct = pl.Series(texts, dtype=pl.Enum(list(dict.fromkeys(texts))))
    else:
        # Numbers that were declared to be categories must not be read as numbers again.
        distinct = pl.Series(texts, dtype=pl.String if str in kinds else pl.Categorical)
    return distinct.gather(pl.Series(series.codes).set(pl.Series(series.codes < 0), None))
