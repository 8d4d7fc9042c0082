"""Split delimited text into cells.

Polars splits regular text. It pads short rows and stumbles on stray quotes, so anything irregular
goes through Python's `csv`, which reads it as a spreadsheet would or says which row is wrong.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import polars as pl

from whytree.data.reading.grid import HEAD_ROWS, Grid, Header, filled, row_numbers
from whytree.data.reading.layout import Row, find_header
from whytree.data.reading.numbers import plain_type
from whytree.data.reading.options import ReadOptions, option, quoted
from whytree.errors import WhytreeError
from whytree.tree.wording import counted

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_SAMPLE_BYTES = 100_000
_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class _Text:
    where: str
    data: bytes
    delimiter: str

    def records(self) -> Iterator[list[str]]:
        csv.field_size_limit(2**31 - 1)
        lines: list[str] = []

        def remembered() -> Iterator[str]:
            for line in io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline=""):
                lines.append(line)
                yield line

        padded = (
            f'{self.delimiter} "'.encode() in self.data[:_SAMPLE_BYTES] or self.delimiter == " "
        )
        reader = csv.reader(remembered(), delimiter=self.delimiter, skipinitialspace=padded)
        for number, record in enumerate(reader, 1):
            if len(lines) > 1:
                self._require_closed_quotes(number, lines, padded)
            lines.clear()
            yield record

    def _require_closed_quotes(self, number: int, lines: list[str], padded: bool) -> None:
        """A quote left open would swallow the rows after it."""
        try:
            list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=padded, strict=True))
        except csv.Error:
            raise WhytreeError(
                f"{self.where}, row {number}: a quotation mark in {quoted(lines[0].rstrip())} is "
                "never closed. Close it or remove it."
            ) from None


def read_delimited(
    where: str, data: bytes, options: ReadOptions, as_text: Callable[[Header], Collection[str]]
) -> Grid:
    """`as_text` picks the columns that must stay text even if they hold only numbers."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    text = _Text(where, data, _delimiter(data, options.delimiter))
    head: list[Row] = list(islice(text.records(), HEAD_ROWS + max(0, options.header or 0)))
    header = find_header(where, head, options)
    body = [row for row in head[header.row :] if filled(row)]
    named, width = len(header.written), _row_length(header, body)
    header = Header((header.written + [""] * width)[:width], header.row)
    lines_above = sum(1 + "".join(row).count("\n") for row in head[: header.row])
    plain = _plain_columns(header, body, as_text(header))
    cells = _split_regular(text, header.names, lines_above, plain)
    if cells is None or any(cells[name].str.contains(r"\S").any() for name in header.names[named:]):
        cells = _split_irregular(text, header, named, options.skip_rows)
    spelt = {sign: word for word, sign in DELIMITERS.items()}.get(text.delimiter)
    form = f"{spelt or quoted(text.delimiter)}-separated"
    return Grid(where, header, cells, row_numbers(header.row + 1, len(cells)), form, text.delimiter)


def _delimiter(data: bytes, given: str | None) -> str:
    if given is not None:
        delimiter = {**DELIMITERS, r"\t": "\t"}.get(given.lower(), given)
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
            raise WhytreeError(f"{option('delimiter', given)} must be one ASCII character, or tab.")
        return delimiter
    lines = data[:_SAMPLE_BYTES].decode(errors="ignore").split("\n")
    is_cut = len(data) > _SAMPLE_BYTES and len(lines) > 1
    sample = "\n".join(lines[: min(HEAD_ROWS, len(lines) - is_cut)])
    candidates = [sign for sign in ",;\t|" if sign in sample]
    if candidates in ([], [","]):
        return ","  # Nothing to choose between, which saves loading CleverCSV.
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or ","


def _row_length(header: Header, body: list[Row]) -> int:
    """The header's length, unless the rows differ from it only by a trailing separator."""
    named = len(header.written)
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else named
    spare = [header.written[usual:], *(row[named:] for row in body if len(row) == usual)]
    return named if any(map(filled, spare)) else usual


def _plain_columns(
    header: Header, body: list[Row], as_text: Collection[str]
) -> dict[str, type[pl.DataType]]:
    """The columns that start as plain numbers, which are quicker and smaller parsed as such."""
    columns = zip(*(row for row in body if len(row) == len(header.written)), strict=True)
    return {
        name: dtype
        for name, written, cells in zip(header.names, header.written, columns, strict=False)
        if (written or not header.row) and name not in as_text and (dtype := plain_type(cells))
    }


def _split_regular(
    text: _Text, names: list[str], lines_above: int, plain: dict[str, type[pl.DataType]]
) -> pl.DataFrame | None:
    """The cells below the header, or None unless every row is well quoted and of full length."""
    has_quotes = b'"' in text.data
    if b"\r" in text.data and re.search(rb"\r[^\n]", text.data):
        return None
    if has_quotes and not _is_regular(text, len(names), lines_above):
        return None
    cells = _split(text, names, lines_above, plain)
    if plain and (cells is None or any(cells[name].is_nan().any() for name in plain)):
        cells = _split(text, names, lines_above, {})
    if cells is None or has_quotes or not cells[names[-1]].has_nulls():
        return cells
    return cells if _is_regular(text, len(names), lines_above) else None


def _split(
    text: _Text, names: list[str], lines_above: int, plain: dict[str, type[pl.DataType]]
) -> pl.DataFrame | None:
    # Whole numbers pass through text, so that a late code such as 007 fails the cast.
    whole = [
        pl.when(pl.col(name).str.starts_with("0") & (pl.col(name) != "0"))
        .then(pl.lit("code"))
        .otherwise(pl.col(name))
        .cast(pl.Int64)
        .alias(name)
        for name in (str(at) for at, name in enumerate(names) if plain.get(name) is pl.Int64)
    ]
    schema = {
        str(at): pl.Float64 if plain.get(name) is pl.Float64 else pl.String
        for at, name in enumerate(names)
    }
    scan = pl.scan_csv(
        text.data, has_header=False, separator=text.delimiter, skip_lines=lines_above, schema=schema
    )
    try:
        cells = scan.with_columns(whole).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    cells.columns = names
    return cells


def _is_regular(text: _Text, width: int, lines_above: int) -> bool:
    sign, line = rf"\x{ord(text.delimiter):02x}", pl.col("line")
    cell = rf'(?:"(?:[^"]|"")*"|[^"{sign}]*)'
    if width <= 100:
        fits = line.str.contains(rf"^(?:{cell}(?:{sign}{cell}){{{width - 1}}})?$")
    else:  # A counted repeat would outgrow the regular expression engine.
        signs = line.str.replace_all('"[^"]*"', "").str.count_matches(text.delimiter, literal=True)
        fits = line.str.contains(rf"^{cell}(?:{sign}{cell})*$") & (
            (signs == width - 1) | (line == "")
        )
    misfits = (
        pl.scan_lines(text.data, name="line").slice(lines_above).with_row_index().filter(~fits)
    )
    # What is left is regular only if it joins up into rows whose cells hold line breaks.
    is_odd = line.str.count_matches('"', literal=True) % 2
    row = ((is_odd.cum_sum() - is_odd) % 2 == 0).cum_sum()
    joined = misfits.collect(engine="streaming").group_by(row=row).agg(line.str.join("\n"))
    return bool(joined.select(fits.all()).item())


def _split_irregular(
    text: _Text, header: Header, named: int, skip: Collection[int]
) -> pl.DataFrame:
    width = len(header.written)

    def checked() -> Iterator[list[str]]:
        for number, row in islice(enumerate(text.records(), 1), header.row, None):
            if len(row) == width and not (named < width and filled(row[named:])):
                yield row
            elif number in skip or not filled(row):
                yield [""] * width
            else:
                raise _ragged(text, number, row, header.names[:named], width)

    rows, schema = checked(), dict.fromkeys(header.names, pl.String)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
        batches.append(pl.DataFrame(batch, schema, orient="row"))
    return pl.concat(batches).select(pl.all().replace("", None))


def _ragged(text: _Text, number: int, row: Row, names: list[str], width: int) -> WhytreeError:
    if len(row) < len(names):
        fault = f"it ends at {quoted(row[-1])}, before column {quoted(names[len(row)])}"
    elif len(row) < width:
        fault = "it lacks the separator that ends the other rows"
    else:
        fault = f"{quoted(row[len(names)])} comes after the last column, {quoted(names[-1])}"
    expected = len(names) if len(row) == width else width
    return WhytreeError(
        f"{text.where}, row {number} has {counted(len(row), 'cell')} instead of {expected}: "
        f"{fault}. Correct the row, or leave it out with {option('skip_rows', [number])}. If "
        f"{quoted(text.delimiter)} is not the separator, name it with --delimiter."
    )
