"""Split delimited text into cells.

Polars splits text that is well quoted and has rows of one length. Python's `csv` takes the rest,
since it reads stray quotes as a spreadsheet does and can tell which row is wrong.
"""

import importlib.util
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain, islice, pairwise, starmap, takewhile
from typing import Any

import numpy as np
import polars as pl

from whytree.data.limits import require_few_columns
from whytree.data.reading.dates import is_date
from whytree.data.reading.grid import Grid, Header, Verbatim, row_numbers
from whytree.data.reading.layout import HEAD_ROWS, MOST_SKIPPED, Row, filled, find_header, is_figure
from whytree.data.reading.numbers import PlainNumbers
from whytree.data.reading.options import ReadOptions
from whytree.data.reading.source import count_byte, require_room
from whytree.errors import WhytreeError
from whytree.text.messages import Option, advice
from whytree.text.wording import counted, quoted

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
"""In order of preference, since a cell more often holds a comma than a tab."""
_SAMPLE_BYTES = 100_000
_BATCH_CELLS = 500_000
_BLOCK_BYTES = 1 << 20


@cache
def _csv() -> Any:
    """A copy of the `csv` parser, since lifting its limit on a cell would affect every user."""
    spec: Any = importlib.util.find_spec("_csv")
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)
    return parser


@dataclass(frozen=True)
class _DelimitedText:
    where: str
    data: bytes
    delimiter: str
    above: int
    """Rows of the file that a piece of it leaves out, above its own."""

    @cached_property
    def n_lines(self) -> int:
        return count_byte(self.data, "\n") + (not self.data.endswith(b"\n"))

    def records(self, n_bytes: int | None = None) -> Iterator[list[str]]:
        """`n_bytes` is how far to look for quotes that follow padding."""
        is_aligned, lines = self.delimiter == " ", list[str]()
        is_padded = is_aligned or f'{self.delimiter} "'.encode() in self.data[:n_bytes]
        dialect = {"delimiter": self.delimiter, "skipinitialspace": is_padded}

        def remembered() -> Iterator[str]:
            # One more line, so that a quote left open in the last one runs on too.
            for line in chain(io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline=""), "\n"):
                lines.append(line.replace("\t", " ").strip() + "\n" if is_aligned else line)
                yield lines[-1]

        for number, record in enumerate(_csv().reader(remembered(), **dialect), 1 + self.above):
            try:  # A quote left open would swallow the rows after it.
                if len(lines) > 1:
                    list(_csv().reader(lines, **dialect, strict=True))
            except _csv().Error:
                raise WhytreeError(
                    f"{self.where}, row {number}: a quotation mark in {quoted(lines[0].rstrip())} "
                    "is never closed. Close it or remove it."
                ) from None
            require_few_columns(len(record), self.where)
            lines.clear()
            yield record


def read_delimited(
    where: str,
    data: bytes,
    options: ReadOptions,
    as_text: Callable[[Header], Collection[str]],
    above: int = 0,
) -> Grid:
    """`as_text` picks the columns that must stay text even if they hold only numbers."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    delimiter = _delimiter(data, options.delimiter)
    if delimiter == " ":
        data = _aligned_plainly(where, data)
    if data.endswith(delimiter.encode()):  # Polars would overlook a last separator too many.
        data += b"\n"
    text = _DelimitedText(where, data, delimiter, above)
    n_head = HEAD_ROWS + max(0, options.header or 0)
    head: list[Row] = list(islice(text.records(_SAMPLE_BYTES), n_head))
    header = find_header(where, head, options)
    body = [row for row in head[header.end :] if any(map(str.strip, row))]
    n_named = max(len(header.written), len(options.names))
    width = _row_length(where, header, body, n_named)
    require_room(where, text.n_lines * width)  # A blank or short row is held in full.
    header = replace(header, written=(header.written + [""] * width)[:width])
    header = header.renamed(where, options.names)
    spelt = {sign: word for word, sign in DELIMITERS.items()}.get(text.delimiter)
    form = f"{spelt or quoted(text.delimiter)}-separated"
    grid = Grid(where, header, pl.DataFrame(), pl.Series(), form, text.delimiter)
    spare, plain = header.names[n_named:], {}
    texts = {*as_text(header), *spare}
    columns = zip(*(row for row in body if len(row) == width), strict=True)
    for name, cells in zip(header.names, columns, strict=False):
        if name not in texts and (numbers := PlainNumbers.of(name, set(cells))):
            plain[name] = numbers
    lines_above = sum(1 + "".join(row).count("\n") for row in head[: header.end])
    split = _split_by_polars(text, grid, lines_above, plain)
    if split is None or any(split.cells[name].str.contains(r"\S").any() for name in spare):
        return _split_by_csv(text, grid, n_named, options.skip_rows)
    return split


def _delimiter(data: bytes, given: str | None) -> str:
    """The sign that splits rows evenly from highest up, since the header has no decimal commas."""
    if given is not None:
        delimiter = {**DELIMITERS, r"\t": "\t"}.get(given.lower(), given)
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
            raise WhytreeError(Option("delimiter", given), " must be one ASCII character, or tab.")
        return delimiter
    sample = data[: data.find(b"\n", _SAMPLE_BYTES) % (len(data) + 1)].decode()
    if '"' in sample:
        sample = re.sub(r'"(?<![^\s,;|]")(?:[^"]++|"")*+"', "x", sample)
    lines = list(islice(filter(str.strip, sample.replace("\r", "\n").split("\n")), HEAD_ROWS))
    starts = {sign: _even_from([line.count(sign) for line in lines]) for sign in "\t;,|"}
    if _is_aligned(lines):
        even = {" ": _even_from([len(line.split()) - 1 for line in lines])}
        starts = even | starts if re.search(r"\d +[-.\d]+  +[-.\d]", lines[-1]) else starts | even
    if len({line.count("\t") for line in lines}) > 1 == len({len(line.split()) for line in lines}):
        starts["\t"], starts[" "] = HEAD_ROWS, min(starts["\t"], starts.get(" ", HEAD_ROWS))
    if starts[","] == 1 and all(re.fullmatch(r"-?[\d.]+,\d+", line) for line in lines[1:]):
        return ";"  # One column, with decimal commas.
    sign = min(starts, key=starts.__getitem__)
    in_header = max([*",;\t|", "  "], key="".join(lines[:1]).strip(" ").count)[0]
    return sign if starts[sign] < HEAD_ROWS else in_header


def _even_from(counts: list[int]) -> int:
    """The line from which most lines hold a sign equally often; HEAD_ROWS if they do not."""
    lower = counts[len(counts) // 2 :]
    usual, times = Counter(lower).most_common(1)[0] if lower else (0, 0)
    if not usual or times * 2 < len(lower):
        return HEAD_ROWS
    runs = (at for at in range(len(counts)) if set(counts[at : at + 3]) == {usual})
    return next(runs, counts.index(usual))


def _is_aligned(lines: list[str]) -> bool:
    """Whether spaces may separate cells, as they do not in `New York` or `31 Jan 2024`."""
    if not lines or is_date(last := lines[-1].strip()):
        return False
    n_figures, n_words = sum(map(is_figure, last.split())), len(last.split())
    is_even = len({len(line.split()) for line in lines}) == 1
    has_rival = re.search("[\t;|]", last)
    return "  " in last or (not has_rival and (n_figures > 1 or (is_even and n_words > 2)))


def _aligned_plainly(where: str, data: bytes) -> bytes:
    """Without comments above it, and with quotes around cells that only their places tell apart."""
    lines = data.decode().split("\n")
    if n_comments := len(list(takewhile(lambda line: line.startswith("#"), lines[:-1]))):
        last, width = lines[n_comments - 1], len(lines[n_comments].split())
        if len(last.split()) != width:  # NumPy writes the names as a comment.
            lines[:n_comments] = [""] * (n_comments - 1) + [
                last[1:] * (len(last[1:].split()) == width)
            ]
    if not re.search(b'["\t]', data) and (places := _column_places(lines)):
        require_room(where, len(lines) * len(places))
        lines = [
            " ".join(f'"{line[place].strip()}"' for place in places) if line.strip() else ""
            for line in lines
        ]
    return "\n".join(lines).encode()


def _column_places(lines: list[str]) -> list[slice]:
    """Where rows differ in their numbers of words: the stretches between spaces that all have."""
    lines = [line.rstrip() for line in lines if line.strip()]
    if len({len(line.split()) for line in lines}) < 2:
        return []
    width = max(map(len, lines[:HEAD_ROWS]))
    used = bytearray(b" " * width)
    for start, end in {
        word.span() for line in lines for word in re.finditer("[^ ]+", line[:width])
    }:
        used[start:end] = b"x" * (end - start)
    for stretch in (b"x+", b"x+( x+)*") if b"  " in used.strip() else ():
        starts = [found.start() for found in re.finditer(stretch, used)]
        places = list(starmap(slice, pairwise([*starts, None])))
        if all(len(lines[0][place].split()) == 1 for place in places):
            return places
    return []


def _row_length(where: str, header: Header, body: list[Row], n_named: int) -> int:
    """The header's length, unless the rows differ from it only by a trailing separator."""
    lengths = Counter(map(len, body))
    usual = lengths.most_common(1)[0][0] if body else len(header.written)
    spare = [header.written[usual:], *(row[n_named:] for row in body if len(row) == usual)]
    if not any(map(filled, spare)):
        return usual
    if len(lengths) == 1 and len(body) > 1:
        # R writes no name above its row names.
        names = ["row", *header.written] if usual == n_named + 1 else None
        raise WhytreeError(
            f"{where}, row {header.end + 1} and those below it have {counted(usual, 'cell')}, "
            f"under {counted(n_named, 'name')}. ",
            advice("Name every column with {}, ", Option("names", names)),
            advice("or the separator with {}.", Option("delimiter")),
        )
    return len(header.written)


def _split_by_polars(
    text: _DelimitedText, grid: Grid, lines_above: int, plain: dict[str, PlainNumbers]
) -> Grid | None:
    """None unless every row is well quoted and of full length."""
    data, is_quoted = text.data, b'"' in text.data
    start = sum(map(len, islice(io.BytesIO(data), lines_above)))
    if b"\r" in data and re.search(rb"\r[^\n]", data):
        return None
    if is_quoted and not _is_well_quoted(np.frombuffer(data, np.uint8)[start:], text.delimiter):
        return None
    scan = partial(
        pl.scan_csv, data, has_header=False, separator=text.delimiter, skip_lines=lines_above
    )
    # Polars would take a point for a decimal comma, so a file that has any must be checked.
    mark = "." if text.delimiter == "," or data.find(b".", start) >= 0 else ","
    cells = _scanned(scan, grid.header.names, plain, mark)
    if cells is None and plain:
        cells, plain = _scanned(scan, grid.header.names, {}, mark), {}
    if cells is None:
        return None
    formats = {name: numbers.source_format for name, numbers in plain.items()}
    rows = row_numbers(text.above + grid.header.end + 1, len(cells))
    has_breaks = text.n_lines - lines_above > len(cells)
    lines = pl.scan_lines(data, name="line").slice(lines_above)
    verbatim = Verbatim(scan(schema=_all_text(cells.width)), None if has_breaks else lines, rows)
    grid = replace(grid, cells=cells, rows=rows, formats=formats, verbatim=verbatim)
    if not cells.to_series(-1).has_nulls():
        return grid
    # Polars pads a short row, so the separators have to be counted.
    blank = pl.Series(dtype=pl.Int64)
    if _has_empty_rows(cells):
        if has_breaks:
            return None
        blank = rows.filter(lines.select(pl.col("line") == "").collect().to_series())
    in_cells = pl.col(pl.String).str.count_matches(text.delimiter, literal=True).sum()
    expected = (len(cells) - len(blank)) * (cells.width - 1)
    expected += sum(sum(counts) for counts in cells.select(in_cells)) if is_quoted else 0
    is_whole = count_byte(data, text.delimiter, start) == expected
    return replace(grid, blank_lines=blank.to_list()) if is_whole else None


def _is_well_quoted(codes: np.ndarray, delimiter: str) -> bool:
    """Whether quotes open and close in turn, each at the edge of a cell or beside another."""
    is_edge, n_met = np.isin(np.arange(256), list(f'{delimiter}"\r\n'.encode())), 0
    for start in range(0, len(codes), _BLOCK_BYTES):
        places = start + np.flatnonzero(codes[start : start + _BLOCK_BYTES] == ord('"'))
        places[n_met % 2 :: 2] -= 1
        places[1 - n_met % 2 :: 2] += 1
        if not is_edge[codes.take(places, mode="clip")].all():
            return False
        n_met += len(places)
    return n_met % 2 == 0


def _has_empty_rows(cells: pl.DataFrame) -> bool:
    is_possible = all(column.has_nulls() for column in cells)
    return is_possible and cells.select(pl.all_horizontal(pl.all().is_null()).any()).item()


def _all_text(width: int) -> dict[str, Any]:
    """Columns go by position, since Polars takes the name * as a pattern."""
    return dict.fromkeys(map(str, range(width)), pl.String)


def _scanned(
    scan: Callable[..., pl.LazyFrame], names: list[str], plain: dict[str, PlainNumbers], mark: str
) -> pl.DataFrame | None:
    """Plain numbers are parsed on the way, which takes a third of the memory that text does."""
    parsed = {str(at): plain[name] for at, name in enumerate(names) if name in plain}
    direct = {key: pl.Float64 for key, one in parsed.items() if one.needs_no_check(mark)}
    markers = {key: numbers.marker for key, numbers in parsed.items() if numbers.marker}
    checked = (parsed[key].parse(pl.col(key)).alias(key) for key in parsed if key not in direct)
    rows = scan(
        schema=_all_text(len(names)) | direct,
        null_values=markers or None,
        decimal_comma=mark == ",",
    )
    try:
        cells = rows.with_columns(checked).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    # Parsing must not lose the spelling of a NaN, or make a row of markers look empty.
    has_nan = any(cells[key].is_nan().any() for key in parsed if parsed[key].decimal_mark)
    cells.columns = names
    return None if has_nan or (markers and _has_empty_rows(cells)) else cells


def _split_by_csv(text: _DelimitedText, grid: Grid, n_named: int, skip: Collection[int]) -> Grid:
    names, blank_lines, bad_rows = grid.header.names, list[int](), dict[int, str]()
    width = len(names)

    def checked() -> Iterator[list[str]]:
        for number, row in islice(enumerate(text.records(), 1 + text.above), grid.header.end, None):
            is_sound = len(row) == width and not (n_named < width and filled(row[n_named:]))
            if len(row) < 2 and not filled(row):
                blank_lines.append(number)
            elif not is_sound and filled(row) and number not in skip:
                bad_rows[number] = _raggedness(row, names[:n_named], width)
            yield row if is_sound else [""] * width
            if len(bad_rows) > MOST_SKIPPED:
                return

    rows, schema = checked(), dict.fromkeys(names, pl.String)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
        batches.append(pl.DataFrame(batch, schema, orient="row"))
    cells = pl.concat(batches).select(pl.all().replace("", None))
    numbers = row_numbers(text.above + grid.header.end + 1, len(cells))
    return replace(grid, cells=cells, rows=numbers, blank_lines=blank_lines, bad_rows=bad_rows)


def _raggedness(row: Row, names: list[str], width: int) -> str:
    if len(row) < len(names):
        fault = f"it ends at {quoted(row[-1])}, before column {quoted(names[len(row)])}"
    elif len(row) < width:
        fault = "it lacks the separator that ends the other rows"
    else:
        fault = f"{quoted(row[len(names)])} comes after the last column, {quoted(names[-1])}"
    expected = len(names) if len(row) == width else width
    return f"has {counted(len(row), 'cell')} instead of {expected}: {fault}"
