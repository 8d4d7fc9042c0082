"""A table's named cells before they are typed, whatever format they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

import polars as pl

from whytree.data.limits import require_few_columns
from whytree.data.reading.options import ColumnType
from whytree.errors import WhytreeError
from whytree.text.messages import Option, advice
from whytree.text.wording import counted, quoted
from whytree.tree import Column


@dataclass(frozen=True)
class Header:
    """The column names, one for each position in a row, and what the file says of them."""

    written: list[str]
    """As the file has them: perhaps blank, perhaps repeated."""
    row: int = 0
    """The row that held them, counted from 1; 0 for none."""
    n_below: int = 0
    """Rows below that one which are part of the header."""
    types: Mapping[int, ColumnType] = field(default_factory=dict)
    roles: Mapping[int, str] = field(default_factory=dict)
    """`class`, `weight`, `meta` or `ignore`."""

    @property
    def end(self) -> int:
        return self.row + self.n_below

    @cached_property
    def names(self) -> list[str]:
        """Distinct names: `column_3` for a blank one, and `age_2` for the second `age`."""
        taken, names = set(self.written), dict[str, None]()
        for position, written in enumerate(self.written, 1):
            name = stem = written or f"column_{position}"
            if not written or written in names:
                numbered = (f"{stem}_{copy}" for copy in count(2))
                name = next(free for free in chain([stem], numbered) if free not in taken)
            taken.add(name)
            names[name] = None
        return list(names)

    def renamed(self, where: str, names: Sequence[str]) -> "Header":
        """With any names that the user gave."""
        require_few_columns(len(self.written), where)
        for name in names or self.written:
            if name.startswith("^") and name.endswith("$"):
                problem = f"Polars would take the column name {quoted(name)} as a pattern"
                fix = advice("Rename it, or name every column with {}.", Option("names"))
                raise WhytreeError(f"{where}: {problem}. ", fix)
        extra = self.written[len(names) :]
        if names and (len(names) > len(self.written) or any(extra)):
            has = f"{where} has {counted(len(self.written), 'column')}, but "
            raise WhytreeError(has, Option("names", list(names)), f" names {len(names)}.")
        return replace(self, written=[*names, *extra])


class Verbatim(NamedTuple):
    """The rows below the header of a text file whose numbers were parsed as it was split."""

    cells: pl.LazyFrame
    """As text, named by position."""
    lines: pl.LazyFrame | None
    """None if a row takes several."""
    rows: pl.Series

    def among(self, kept: pl.Series, every: pl.LazyFrame) -> pl.LazyFrame:
        is_all = len(kept) == len(self.rows)
        return every if is_all else every.filter(self.rows.is_in(kept.implode()))


@dataclass(frozen=True)
class Grid:
    where: str
    """What messages call the file."""
    header: Header
    cells: pl.DataFrame
    """Text, but for columns whose type the format gives or that hold nothing but plain numbers."""
    rows: pl.Series
    """Each row's number in the file."""
    form: str
    """The format in a few words, such as `semicolon-separated`."""
    delimiter: str = ""
    laid_out: bool = True
    """A person may have arranged it, with empty rows and totals; not so Parquet or JSON."""
    notes: list[str] = field(default_factory=list)
    formats: dict[str, Column] = field(default_factory=dict)
    """How a text file wrote the columns that are already numbers."""
    blank_lines: Sequence[int] = ()
    """The rows that have not even separators."""
    bad_rows: dict[int, str] = field(default_factory=dict)
    """What is wrong with each row that could not be split."""
    bad_columns: dict[str, str] = field(default_factory=dict)
    """What is wrong with each column that cannot be used, and the remedy."""
    verbatim: Verbatim | None = None

    def written_cells(self) -> pl.DataFrame:
        """`cells`, with a text file's numbers as it wrote them."""
        if not self.verbatim or not self.formats:
            return self.cells
        positions = {name: str(at) for at, name in enumerate(self.header.names)}
        parsed = [name for name in self.cells.columns if name in self.formats]
        text = self.verbatim.among(
            self.rows, self.verbatim.cells.select(map(positions.get, parsed))
        )
        return self.cells.with_columns(map(pl.Series.alias, text.collect(), parsed))

    def written_lines(self) -> pl.LazyFrame | None:
        """Each row as one line of the file, if that line holds just these cells."""
        file = self.verbatim
        if file is None or file.lines is None or self.cells.columns != self.header.names:
            return None
        return file.among(self.rows, file.lines)

    def filter(self, kept: pl.Series) -> "Grid":
        return replace(self, cells=self.cells.filter(kept), rows=self.rows.filter(kept))


def row_numbers(first: int, n_rows: int) -> pl.Series:
    last = first + n_rows
    return pl.int_range(first, last, dtype=pl.UInt32 if last < 1 << 32 else pl.Int64, eager=True)


def stored_column(values: Sequence[Any], as_text: Callable[[Any], str | None]) -> pl.Series:
    """Python objects of one type keep it. A mixture becomes text, for the rules that type CSV."""
    types = set(map(type, values)) - {type(None)}
    if types == {int} and max(map(abs, filter(None, values)), default=0) < 1 << 63:
        return pl.Series(values, dtype=pl.Int64)
    if types in ({float}, {int, float}):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if types in ({str}, {bool}, {date}, {datetime}):
        return pl.Series(values)
    if types == {date, datetime}:
        return pl.Series(values, dtype=pl.Datetime("us"), strict=False)
    return pl.Series([None if one is None else as_text(one) for one in values], dtype=pl.String)


def whole_if_exact(values: pl.Series) -> pl.Series:
    """For formats that store 3 as 3.0."""
    if not values.dtype.is_float() or (values.first() or 0) % 1:  # type: ignore[operator]
        return values
    is_whole = ((values.floor() == values) & (values.abs() <= 2**53)).all()
    return values.cast(pl.Int64) if is_whole else values
