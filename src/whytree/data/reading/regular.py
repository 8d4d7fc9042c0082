"""Split regular delimited text with Polars, and tell when the text is not regular."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from whytree.data.reading.cells import MARKERS
from whytree.data.reading.numbers import plain_type


@dataclass(frozen=True)
class Body:
    """The rows below a header."""

    data: bytes
    delimiter: str
    lines_above: int
    names: list[str]


@dataclass(frozen=True)
class Plain:
    """A column that starts as plain numbers. It is quicker and smaller parsed as such."""

    dtype: type[pl.DataType]
    marker: str


def plain_columns(
    names: list[str], rows: Sequence[Sequence[str]], as_text: Collection[str]
) -> dict[str, Plain]:
    columns = zip(*(row for row in rows if len(row) == len(names)), strict=True)
    plain = {}
    for name, cells in zip(names, map(set, columns), strict=False):
        marker = max(cells & MARKERS, default="")
        if name not in as_text and (dtype := plain_type(cells - {marker})):
            plain[name] = Plain(dtype, marker)
    return plain


def split_regular(body: Body, plain: dict[str, Plain]) -> pl.DataFrame | None:
    """The cells, or None unless every row is well quoted and of full length."""
    has_quotes = b'"' in body.data
    if b"\r" in body.data and re.search(rb"\r[^\n]", body.data):
        return None
    if has_quotes and not _is_regular(body):
        return None
    cells = _split(body, plain)
    if plain and (cells is None or _hides_markers(cells, plain)):
        cells = _split(body, {})
    if cells is None or has_quotes or not cells[body.names[-1]].has_nulls():
        return cells
    return cells if _is_regular(body) else None


def _hides_markers(cells: pl.DataFrame, plain: dict[str, Plain]) -> bool:
    """Whether parsing lost the spelling of a NaN, or made a row of markers look empty."""
    if any(cells[name].is_nan().any() for name in plain if plain[name].dtype is pl.Float64):
        return True
    is_marked = any(column.marker for column in plain.values())
    return is_marked and cells.select(pl.all_horizontal(pl.all().is_null()).any()).item()


def _split(body: Body, plain: dict[str, Plain]) -> pl.DataFrame | None:
    # Columns go by position here, since Polars takes the name * as a pattern.
    parsed = {str(at): plain[name] for at, name in enumerate(body.names) if name in plain}
    whole = [key for key in parsed if parsed[key].dtype is pl.Int64]
    schema = dict.fromkeys(map(str, range(len(body.names))), pl.String) | {
        key: column.dtype for key, column in parsed.items() if column.dtype is pl.Float64
    }
    scan = pl.scan_csv(
        body.data,
        has_header=False,
        separator=body.delimiter,
        skip_lines=body.lines_above,
        schema=schema,
        null_values={key: column.marker for key, column in parsed.items() if column.marker} or None,
    )
    try:
        cells = scan.with_columns(map(_whole_numbers, whole)).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    cells.columns = body.names
    return cells


def _whole_numbers(key: str) -> pl.Expr:
    """They pass through text, so that a late code such as 007 fails the cast."""
    text = pl.col(key)
    is_code = text.str.starts_with("0") & (text != "0")
    return pl.when(is_code).then(pl.lit("code")).otherwise(text).cast(pl.Int64).alias(key)


def _is_regular(body: Body) -> bool:
    width = len(body.names)
    sign, line = rf"\x{ord(body.delimiter):02x}", pl.col("line")
    cell = rf'(?:"(?:[^"]|"")*"|[^"{sign}]*)'
    if width <= 100:
        fits = line.str.contains(rf"^(?:{cell}(?:{sign}{cell}){{{width - 1}}})?$")
    else:  # A counted repeat would outgrow the regular expression engine.
        signs = line.str.replace_all('"[^"]*"', "").str.count_matches(body.delimiter, literal=True)
        fits = line.str.contains(rf"^{cell}(?:{sign}{cell})*$") & (
            (signs == width - 1) | (line == "")
        )
    misfits = pl.scan_lines(body.data, name="line").slice(body.lines_above).filter(~fits)
    # What is left is regular only if it joins up into rows whose cells hold line breaks.
    is_odd = line.str.count_matches('"', literal=True) % 2
    row = ((is_odd.cum_sum() - is_odd) % 2 == 0).cum_sum()
    joined = misfits.collect(engine="streaming").group_by(row=row).agg(line.str.join("\n"))
    return bool(joined.select(fits.all()).item())
