"""Read many pieces of files by the rules for one, so that they agree on types and spellings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from whytree.data.partitions import begin_sum, task
from whytree.data.reading import ReadOptions, Table, matching_names, read, type_option
from whytree.data.reading.columns import ColumnReader
from whytree.data.reading.dates import ORDERS, century_start
from whytree.data.reading.grid import Grid, Header, row_numbers
from whytree.data.reading.numbers import is_measure, may_be_versions, telling_versions
from whytree.data.reading.options import ColumnType, parse_type
from whytree.data.reading.pieces import Piece, pieces_of
from whytree.data.reading.text_column import PADDING
from whytree.errors import WhytreeError
from whytree.text.messages import Option, advice, joined
from whytree.text.wording import printable, quoted
from whytree.tree import Column, Schema

_RESPELT_ROWS = 2_000_000
_NOTATIONS = {"decimal_mark": "decimal mark", "unit": "unit", "date_format": "form"}


def pieces_in(files: Sequence[str], options: ReadOptions) -> list[Piece]:
    """Workers look into the files, and so must find them under the same paths."""
    found = [
        task(pieces_of, path=Path(file).absolute(), name=printable(file), options=options)
        for file in files
    ]
    pieces: list[Piece] = begin_sum(found)()
    if not pieces:
        raise WhytreeError(f"{printable(files[0])} is empty.")
    return pieces


def knowing(texts: Sequence[Column] = ()) -> Schema:
    """Makes the reader spell these columns one way, and accept a piece that has no rows."""
    return Schema(tuple(texts)).with_target_column(Column(""))


class Notation(NamedTuple):
    """How some pieces write one column."""

    holds: str
    """Empty where it has no value."""
    where: str
    written: Column
    """Its source format."""
    asked: ColumnType
    words: pl.DataFrame | None
    """Of text, and of decimals that may be versions: each `raw` spelling, and its `count`."""


@dataclass(frozen=True)
class Notations:
    by_name: dict[str, Notation]

    @classmethod
    def of(cls, piece: Any, where: str, options: ReadOptions, table: Table) -> "Notations":
        # A column that looks empty here may be text elsewhere, as with the code NA.
        texts = [one.name for one in table.frame if one.dtype == pl.String or not one.count()]
        raw, formats = table.frame, table.formats
        # Only all the pieces together tell whether 1.10 stands beside 1.9.
        pointed = (one for one in raw if formats[one.name].decimal_mark == ".")
        free = (one for one in pointed if _asked(one.name, options).kind == "auto")
        texts += (versions := [one.name for one in free if one.count() and may_be_versions(one)])
        if versions or any(formats[n].spellings or formats[n].missing_markers for n in texts):
            verbatim = replace(options, types=dict.fromkeys(texts, "verbatim"))
            raw = read(piece, verbatim, columns=texts, schema=knowing()).frame
        return cls(
            {
                one.name: Notation(
                    _holds(one.dtype) if one.count() else "",
                    where,
                    formats[one.name],
                    _asked(one.name, options),
                    _words(raw[one.name]) if one.name in texts else None,
                )
                for one in table.frame
            }
        )

    def __add__(self, other: "Notations") -> "Notations":
        shared = self.by_name.keys() & other.by_name.keys()
        both = {name: _both(self.by_name[name], other.by_name[name]) for name in sorted(shared)}
        return Notations(self.by_name | other.by_name | both)

    def settled(self, options: ReadOptions) -> tuple[dict[str, Column], list[str]]:
        """Each column's source format over all the pieces, with any categories; and notes."""
        formats, notes = {name: own.written for name, own in self.by_name.items()}, []
        for name, own in self.by_name.items():
            if own.holds == "numbers" and own.words is not None:
                _refuse_versions(own.written, own.words["raw"])
            if own.holds == "text" and own.words is not None and own.asked.kind != "verbatim":
                raw = _as_one_column(own.words).alias(name)
                grid = Grid(own.where, Header([name]), raw.to_frame(), row_numbers(1, len(raw)), "")
                typed = ColumnReader(grid, options).read(name, ColumnType("text"))
                words = tuple(typed.values.drop_nulls().unique().sort())
                formats[name] = replace(typed.source_format, kind="category", categories=words)
                notes += typed.notes
        return formats, notes


def _refuse_versions(column: Column, raw: pl.Series) -> None:
    figures = raw.filter(~raw.is_in(list(column.missing_markers))).str.strip_chars(PADDING)
    if pair := telling_versions(set(figures)):
        choices = joined(" or ", (type_option(column.name, one) for one in ("text", "number")))
        both = " and ".join(map(quoted, pair))
        doubt = f"Column {quoted(column.name)}: {both} could be versions or decimals. Use "
        raise WhytreeError(doubt, choices, ".")


def _asked(name: str, options: ReadOptions) -> ColumnType:
    given = (parse_type(n, text) for n, text in options.types.items() if matching_names(n, [name]))
    return next(given, ColumnType())


def _holds(dtype: pl.DataType) -> str:
    if dtype.is_numeric() or dtype.is_temporal():
        return "numbers" if dtype.is_numeric() else "dates"
    return "text" if dtype == pl.String else f"the type {dtype.base_type()}"


def _words(raw: pl.Series) -> pl.DataFrame:
    return raw.alias("raw").drop_nulls().cast(pl.String).value_counts().cast({"count": pl.Int64})


def _as_one_column(words: pl.DataFrame) -> pl.Series:
    """Every spelling, about as often as its share, since the commonest is the one that is kept."""
    times = (pl.col("count") / (pl.sum("count") / _RESPELT_ROWS).clip(1)).ceil().cast(pl.Int64)
    return words.sort("raw").select(pl.col("raw").repeat_by(times).explode()).to_series()


def _both(one: Notation, other: Notation) -> Notation:
    name = one.written.name
    if not one.holds:
        one, other = other, one
    if other.holds not in ("", one.holds):
        raise WhytreeError(
            f"Column {quoted(name)} holds {one.holds} in {one.where}, but {other.holds} in "
            f"{other.where if other.where != one.where else 'a later part of it'}. ",
            advice("Correct it, or give it one type, as in {}.", type_option(name, "text")),
        )
    written = replace(
        one.written,
        missing_markers=tuple(
            sorted({*one.written.missing_markers, *other.written.missing_markers})
        ),
        grouped=one.written.grouped or other.written.grouped,
    )
    if other.holds:
        written = replace(written, **_notation_of_both(one, other))
    if one.words is None or other.words is None:
        return one._replace(written=written, words=None)
    words = pl.concat([one.words, other.words]).group_by("raw").sum()
    return one._replace(written=written, words=words)


def _notation_of_both(one: Notation, other: Notation) -> dict[str, Any]:
    """What would be refused within one file is refused between two, with the same remedies."""
    name, both = one.written.name, dict[str, Any]()

    def refusal(problem: str, *types: str) -> WhytreeError:
        fixes: list[str | Option] = ["Write it one way throughout"]
        fixes += [type_option(name, text) for text in types]
        return WhytreeError(f"Column {quoted(name)} {problem}. ", joined(", or use ", fixes), ".")

    for field, called in _NOTATIONS.items():
        mine, theirs = getattr(one.written, field), getattr(other.written, field)
        met = {mine, theirs}
        both[field] = "h:mm" if "h:mm" in met else mine or theirs
        problem = f"has one {called} in {one.where} ({mine or 'none'}) "
        problem += f"and another in {other.where} ({theirs or 'none'})"
        if field == "unit":
            may_be_bare = "" in met and "%" not in met and not is_measure(both[field])
            if len(met) > 1 and not may_be_bare and not one.asked.by_user:
                raise refusal(problem, *["fraction"] * ("%" in met), "number")
        elif len(met - {""}) > 1 and "h:mm" not in met:
            raise refusal(problem, *["h:mm", "m:ss"] * ("0:00" in met))
    spans = [notation.written.years for notation in (one, other) if notation.written.years]
    if years := {year for first, last in spans for year in range(first, last + 1)}:
        first, both["years"] = century_start(name, years), (min(years), max(years))
        if not one.asked.first_year and not first <= min(years) <= max(years) < first + 100:
            problem = f"has two-digit years whose century differs in {one.where} and {other.where}"
            raise refusal(problem, f"{ORDERS.get(both['date_format'], 'date')}:{first}")
    return both
