"""The steps from a path to a typed table."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from whytree.data.reading import records
from whytree.data.reading.columns import ColumnReader, ColumnRequest, require_usable
from whytree.data.reading.delimited import read_delimited
from whytree.data.reading.grid import Grid, Header
from whytree.data.reading.layout import data_rows
from whytree.data.reading.options import ReadOptions, as_list
from whytree.data.reading.pieces import Piece
from whytree.data.reading.source import CODE_PAGE_NOTE, as_utf8, file_bytes
from whytree.data.reading.source_format import ReadFrame, described, remembering, require_same_scale
from whytree.data.reading.spss_stata_sas import read_statistical, statistical_format
from whytree.data.reading.weka_orange import is_arff, read_arff
from whytree.errors import WhytreeError
from whytree.text.messages import Option
from whytree.text.wording import counted, printable
from whytree.tree import Column, Model, Schema, as_model, unwrap

_MOST_COLUMN_NOTES = 6


@dataclass(frozen=True)
class Table:
    """A typed table, and how it was read."""

    frame: pl.DataFrame
    """The wanted columns, typed."""
    names: list[str]
    """Every column of the file, wanted or not."""
    rows: pl.Series
    """Each row's number in the file, for messages."""
    notes: list[str]
    """A summary of how the file was read, then anything else its user should know."""
    formats: dict[str, Column]
    """The source format of each column of `frame`: the spellings, markers and notation met."""
    grid: Grid | None = None
    """Every column, row for row with `frame`, if they were asked for."""
    delimiter: str = ""
    """The separator of a text file. Empty for other formats."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The columns that the file marks as its `class`, its `weight`, `meta` or to `ignore`."""

    def remember(self, schema: Schema) -> Schema:
        """`schema`, knowing how this file spelt its columns and its target."""
        return remembering(schema, self.formats)

    def teach(self, fitted: Any) -> Model:
        """The model, remembering this file's spellings. An estimator is updated in place."""
        model = as_model(fitted)
        model = replace(model, schema=self.remember(model.schema))
        if not isinstance(fitted, Model):
            unwrap(fitted).holder.model_ = model
        return model


def read(
    path: str | os.PathLike[str] | Piece | pl.DataFrame,
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] | None = None,
    optional: Sequence[str] = (),
    drop: Sequence[str] = (),
    schema: Schema | None = None,
    keep_cells: bool = False,
) -> Table:
    """Read a table, with notes on how.

    Only `columns` (by default all, or all of the schema's) and those of `optional` that exist are
    typed, less any in `drop`; no other column can cause a refusal. With a `schema`, the model types
    the columns it knows, its target included, and they come back under the model's names.
    """
    options = options or ReadOptions()
    if isinstance(path, Piece):
        options = path.settled(options)
    request = ColumnRequest(options.types, columns, optional, drop, schema)
    grid = _load_grid(path, options, request)
    grid = grid if keep_cells else replace(grid, verbatim=None)  # Frees the file's bytes.
    grid = data_rows(grid, options, for_model=schema is not None)
    if grid.cells.is_empty() and schema is None:
        raise WhytreeError(f"{grid.where} has column names but no rows.")
    wanted = request.resolve(grid.where, grid.header, grid.cells.columns)
    require_usable(grid, wanted, drop)
    typed = ColumnReader(grid, options).read_all(wanted)
    formats = {name: column.source_format for name, column in typed.items()}
    if isinstance(path, ReadFrame) and schema is None:
        formats |= path.formats_of(typed)
    size = f"{counted(len(grid.cells), 'row')} and {counted(grid.cells.width, 'column')}"
    summary = f"Read {size} from {grid.where} {described(grid.form, formats)}"
    remarks = [note for column in typed.values() for note in column.notes]
    if (more := len(remarks) - _MOST_COLUMN_NOTES) > 1:
        remarks[_MOST_COLUMN_NOTES:] = [f"There are {more:,} more such notes on other columns."]
    values = {name: column.values for name, column in typed.items()}
    return Table(
        frame=pl.DataFrame(values or None, height=len(grid.cells)),
        names=grid.cells.columns,
        rows=grid.rows,
        notes=[summary, *grid.notes, *remarks],
        formats=formats,
        grid=grid if keep_cells else None,
        delimiter=grid.delimiter,
        roles={grid.header.names[at]: role for at, role in grid.header.roles.items()},
    )


def _load_grid(path: Any, options: ReadOptions, request: ColumnRequest) -> Grid:
    """The format is told by the contents, since names mislead and standard input has none."""
    if isinstance(path, pl.DataFrame):
        return records.stored_grid("the table", pl.DataFrame(path), "a frame", options)
    if isinstance(path, Piece):
        where, above = path.name, path.rows_before
        if path.n_rows is not None:
            return records.read_parquet(where, path.path, options, above, path.n_rows)
    else:
        where, above = "standard input" if path == "-" else printable(os.fspath(path)), 0
    data = path.read_bytes() if isinstance(path, Piece) else file_bytes(path, where)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from whytree.data.reading.workbook import read_workbook

        return read_workbook(where, data, options)
    if options.sheet is not None:
        problem = f"{where} is not a workbook, so it has no sheets. Leave out "
        raise WhytreeError(problem, Option("sheet"), ".")
    if records.is_parquet(data):
        return records.read_parquet(where, data, options)
    if found := statistical_format(data):
        place = Path(getattr(path, "path", path)).expanduser()
        return read_statistical(where, data, options, place, *found)

    def as_text(header: Header) -> Sequence[str]:
        wanted = request.resolve(where, header, header.names).values()
        return [n for n, one in wanted if one.kind not in ("auto", "number") or one.decimal_mark]

    data, notes = as_utf8(where, data, options.encoding)
    if is_arff(data):
        grid = read_arff(where, data, options)
    elif records.is_json(data, where):
        grid = records.read_json(where, data, options, above)
    else:
        grid = read_delimited(where, data, options, as_text, above)
    grid.notes.extend(notes)
    return grid


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    missing: str | Sequence[str] = (),
    types: Mapping[str, str] | None = None,
    header: int | None = None,
    names: Sequence[str] = (),
    skip_rows: Sequence[int] = (),
    keep_totals: bool = False,
    time_zone: str | None = None,
    columns: Sequence[str] | None = None,
    drop: str | Sequence[str] = (),
    model: Any = None,
) -> pl.DataFrame:
    """Read a table into a typed Polars frame.

    It may be delimited or aligned text, Excel, Parquet, JSON Lines, ARFF, or a file of Orange,
    SPSS, Stata or SAS, gzipped or not.

    Where the file can be read in two ways, raises `WhytreeError` naming the row, the column and
    the option that settles it. A model fitted on the frame remembers the file's spellings, missing
    markers and notation.

    Args:
        path: The file, or "-" for standard input.
        sheet: A workbook's sheet, by name or counted from 1.
        delimiter: The separator, if not a comma, semicolon, tab, pipe or spaces.
        encoding: The encoding, if not UTF-8, UTF-16 or Windows-1252.
        missing: More markers of a missing value.
        types: For any column: "number", "decimal-point", "decimal-comma", "fraction", "percent",
            "h:mm", "m:ss", "text", "verbatim", "ordered:low,mid,high", "date", "datetime",
            "day-first", "month-first", "year-first", or a date format such as "%d/%m/%Y". A date's
            type may end in the earliest year that two digits can mean, as in "day-first:1930".
        header: The row that holds the names, counted from 1; 0 if there is none.
        names: A name for every column, in place of the file's.
        skip_rows: The numbers of rows to leave out.
        keep_totals: Take a last row that looks like totals as data.
        time_zone: The zone of date-times that have none, here or in the model's training.
        columns: Read only these columns.
        drop: Leave out these columns.
        model: Read this model's columns, and its target if present, as the model knows them.
    """
    types = types or {}
    options = ReadOptions(
        sheet, delimiter, encoding, missing, types, header, names, skip_rows, keep_totals, time_zone
    )
    schema = None if model is None else as_model(model).schema
    table = read(
        path,
        options,
        columns=None if columns is None else as_list(columns),
        optional=[schema.target.name] if schema and columns is None else (),
        drop=as_list(drop),
        schema=schema,
    )
    if model is not None:
        require_same_scale(as_model(model), table.frame, table.formats, options.types)
    for note in table.notes:
        # Only another code page can give wrong values that no rule would notice.
        level = logging.WARNING if note.startswith(CODE_PAGE_NOTE) else logging.INFO
        logging.getLogger("whytree").log(level, note)
    settled = list(options.types if model is None else table.formats)
    return ReadFrame.of(table.frame, table.formats, settled)
