"""Choose the columns to read, and give each its type. The same rules serve every format."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from whytree.data.reading import categories, dates, numbers
from whytree.data.reading.grid import Grid, Header
from whytree.data.reading.options import (
    ColumnType,
    ReadOptions,
    matching_names,
    parse_type,
    resolve_name,
)
from whytree.data.reading.text_column import TextColumn, TypedColumn
from whytree.data.series import HOURS
from whytree.errors import WhytreeError
from whytree.text.messages import Option, advice, joined
from whytree.text.wording import quoted
from whytree.tree import Column, Schema

Wanted = dict[str, tuple[str, ColumnType]]
"""For each column of the result: its name in the file, and its type."""

_ROWS_FOR_THREADS = 50_000


@dataclass(frozen=True)
class ColumnRequest:
    """Which of a file's columns the caller wants. `read` describes the fields."""

    types: Mapping[str, str]
    columns: Sequence[str] | None
    optional: Sequence[str]
    drop: Sequence[str]
    schema: Schema | None

    def resolve(self, where: str, header: Header, names: list[str]) -> Wanted:
        """The wanted columns, under the model's names if there is one and else the file's."""
        given = {resolve_name(n, names, where): parse_type(n, t) for n, t in self.types.items()}
        declared = {header.names[at]: one for at, one in header.types.items()}
        dropped = {resolve_name(name, names, where) for name in self.drop}
        found = self._found(where, names)
        if self.schema is None:
            kept = set(found.values())
            found = {name: name for name in names if name in kept}
        trained = _model_types(self.schema) if self.schema else {}
        return {
            name: (own, _combined(given.get(own), trained.get(name), declared.get(own)))
            for name, own in found.items()
            if own not in dropped
        }

    def _found(self, where: str, names: list[str]) -> dict[str, str]:
        schema = self.schema
        required = self.columns if self.columns is not None else schema.names if schema else names
        known = {name: name for name in names}
        if schema and not schema.named and not set(required) <= set(names):
            if len(names) - len(schema.names) not in (0, 1):
                raise WhytreeError(
                    f"{where} has {len(names)} columns. The model was fitted on "
                    f"{len(schema.names)} with no names, so give it those in the same order, with "
                    "any target last."
                )
            known |= dict(zip([*schema.names, schema.target.name], names, strict=False))
        # A column that the model knows by its exact name is no other spelling of a second one.
        taken = set(schema.names if schema else ())
        spare = [name for name in names if name not in taken]
        optional = [name for name in self.optional if name in known or matching_names(name, spare)]
        return {
            name: known.get(name)
            or resolve_name(name, spare if matching_names(name, names) else names, where)
            for name in (*required, *optional)
        }


def _model_types(schema: Schema) -> dict[str, ColumnType]:
    """How to read each of a model's columns, and its target."""

    def type_of(column: Column) -> ColumnType:
        if column.kind == "date" or column.kind == "datetime":
            return ColumnType(column.kind, trained=column)
        example = next(iter(column.categories), "" if column.is_categorical else 0)
        return ColumnType("text" if isinstance(example, str | bool) else "number", trained=column)

    labels = schema.target.classes
    kind = "category" if labels else "number"
    target = replace(schema.target.column, kind=kind, categories=labels)  # type: ignore[arg-type]
    return {column.name: type_of(column) for column in (target, *schema.columns)}


def _combined(
    given: ColumnType | None, model: ColumnType | None, declared: ColumnType | None
) -> ColumnType:
    """The user's word comes before the model's, and that before the file's."""
    chosen = given or model or declared or ColumnType()
    if model:
        kind = model.kind if chosen.kind == "dated" and model.is_dated else chosen.kind
        chosen = replace(chosen, kind=kind, trained=model.trained)
    if declared and chosen.is_dated and declared.is_dated and not chosen.date_format:
        chosen = replace(chosen, date_format=declared.date_format)
    return replace(chosen, labels=declared.labels) if declared else chosen


def require_usable(grid: Grid, wanted: Wanted, drop: Sequence[str]) -> None:
    """Only a wanted column can cause a refusal. One error names all that must be left out."""
    used, first = {own for own, _ in wanted.values()}, dict[str, int]()
    faults = {name: fault for name, fault in grid.bad_columns.items() if name in used}
    for at, (written, name) in enumerate(zip(grid.header.written, grid.header.names, strict=True)):
        is_second = written and first.setdefault(written, at) != at and written in used
        if is_second and not any(matching_names(one, [name]) for one in drop):
            faults[name] = (
                f"has a duplicate name: columns {first[written] + 1} and {at + 1} are both "
                f"{quoted(written)}. Rename one"
            )
    for name, fault in faults.items():
        fixes = [f"{grid.where}, column {quoted(name)} {fault}"]
        if name not in grid.bad_columns:
            fixes.append(advice("name every column with {}", Option("names")))
        is_needed = any(own in faults and one.trained.name for own, one in wanted.values())
        if used - set(faults) and not is_needed:
            fixes.append(advice("leave it out with {}", Option("drop", [*drop, *faults])))
        raise WhytreeError(joined(", or ", fixes), ".")


def _labelled(values: pl.Series, asked: ColumnType) -> pl.Series:
    is_labelled = asked.labels and asked.kind in ("text", "verbatim")
    return categories.as_text(values).replace(dict(asked.labels)) if is_labelled else values


def labelled_cells(grid: Grid) -> pl.DataFrame:
    """The cells as the program that wrote them shows them."""
    labelled = {grid.header.names[at]: one for at, one in grid.header.types.items() if one.labels}
    cells = grid.written_cells()
    return cells.with_columns(_labelled(cells[name], one) for name, one in labelled.items())


@dataclass(frozen=True)
class ColumnReader:
    """Types the columns of one grid. Where one is ambiguous, the others may settle it."""

    grid: Grid
    options: ReadOptions

    def read_all(self, wanted: Wanted) -> dict[str, TypedColumn]:
        if len(self.grid.cells) < _ROWS_FOR_THREADS:
            return {name: self.read(*column) for name, column in wanted.items()}
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            typed = pool.map(lambda column: self.read(*column), wanted.values())
            return dict(zip(wanted, typed, strict=True))

    def read(self, name: str, asked: ColumnType) -> TypedColumn:
        values = _labelled(self.grid.cells[name], asked)
        typed = self._as_stored(values, asked) or self._from_text(values, asked)
        if typed.values.dtype == pl.Datetime and (zone := self.options.time_zone) is not None:
            return replace(typed, values=dates.in_zone(typed.values, zone, asked.trained))
        if not typed.values.dtype.is_numeric():
            return typed
        typed = self._without_marked_numbers(typed, asked)
        if asked.scale == "percent" and values.dtype.is_numeric():
            percents = numbers.rescaled(typed.values, False, asked.scale)
            return TypedColumn(percents, replace(typed.source_format, unit="%"))
        if asked.kind == "auto" and not typed.source_format.unit:
            typed.notes.extend(dates.serial_notes(typed.values))
        unit = "" if asked.by_user or typed.source_format.unit else asked.trained.unit
        if numbers.is_measure(unit) and typed.values.count():
            typed.notes.append(f"Took the bare numbers of {quoted(name)} to be in {quoted(unit)}.")
        return typed

    def _as_stored(self, values: pl.Series, asked: ColumnType) -> TypedColumn | None:
        """A column that already has a type, unless another is asked for."""
        dtype, kind = values.dtype, asked.kind
        written = self.grid.formats.get(values.name) or Column(values.name)
        if dtype.is_numeric() and kind in ("auto", "number"):
            values = values.cast(pl.Float64) if dtype.is_decimal() else values
            has_nan = dtype.is_float() and not self.grid.delimiter and values.is_nan().any()
            return TypedColumn(values.fill_nan(None) if has_nan else values, written)
        if dtype in (pl.Date, pl.Datetime) and (kind == "auto" or asked.is_dated):
            if kind == "datetime" and dtype == pl.Date:
                values = values.cast(pl.Datetime("us"))
            return TypedColumn(values.dt.date() if kind == "date" else values, written)
        if dtype in (pl.Duration, pl.Time) and kind in ("auto", "number"):
            return TypedColumn(dates.in_hours(values), replace(written, unit=HOURS))
        if dtype == pl.Boolean and kind == "number":
            return TypedColumn(values.cast(pl.Int64), written)
        is_category = dtype in (pl.Enum, pl.Categorical, pl.Boolean)
        return TypedColumn(values, written) if is_category and kind == "auto" else None

    def _from_text(self, values: pl.Series, asked: ColumnType) -> TypedColumn:
        text = categories.as_text(values)
        column = TextColumn(
            self.grid.where, text, self.grid.rows, asked, self.options, lambda: self._shown
        )
        example = next(iter(asked.trained.categories), None)
        if asked.kind == "verbatim":
            return TypedColumn(text, Column(text.name))
        if asked.kind == "text" and isinstance(example, bool):
            return categories.read_booleans(column)
        if asked.kind == "text" and isinstance(example, str):
            stored = values if values.dtype.is_numeric() or values.dtype == pl.Boolean else text
            return categories.read_for_model(stored, asked.trained, self.options.missing)
        typed = None
        if asked.kind in ("auto", "number"):
            typed = dates.read_times(column)
            typed = typed or numbers.read_numbers(column, self.grid.delimiter)
        if asked.kind == "auto" or asked.is_dated:
            typed = typed or dates.read_dates(column)
        if typed is None:
            typed = categories.read_categories(column)
            typed.notes.extend(numbers.text_notes(column) if column.is_free else ())
        return typed

    def _without_marked_numbers(self, typed: TypedColumn, asked: ColumnType) -> TypedColumn:
        """A marker such as -999 is missing however it is written."""
        values, met = typed.values, set(typed.source_format.missing_markers)
        for marker in (*self.options.missing, *asked.trained.missing_markers):
            for number in Column("", missing_markers=(marker,)).marked_numbers:
                if (is_marked := (values == number).fill_null(False)).any():
                    values, met = values.set(is_marked, None), met | {marker}
        written = replace(typed.source_format, missing_markers=tuple(sorted(met)))
        return replace(typed, values=values, source_format=written)

    @cached_property
    def _shown(self) -> set[str]:
        """The decimal marks and date orders that the user gave, or that any column proves."""
        grid = self.grid
        given = [parse_type(name, text) for name, text in self.options.types.items()]
        met = list(grid.formats.values())
        for text in grid.cells.select(pl.col(pl.String)):
            column = TextColumn("", text, grid.rows, ColumnType(), self.options)
            with suppress(WhytreeError):  # Under semicolons, neither mark is taken on trust.
                typed = numbers.read_numbers(column, ";") or dates.read_dates(column)
                met += [typed.source_format] if typed else []
        marks = {one.decimal_mark for one in given} - {""} or {one.decimal_mark for one in met}
        orders = {one.date_format for one in given} & {"dmy", "mdy"}
        return marks | (orders or {one.date_format for one in met})
