"""Find a table on its page: the header below any title, and the rows that are no data."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress, count, islice

import polars as pl

from whytree.data.reading.grid import Grid, Header
from whytree.data.reading.options import ReadOptions
from whytree.data.reading.text_column import figure_markers
from whytree.data.reading.weka_orange import with_orange_rows
from whytree.errors import WhytreeError
from whytree.text.messages import Message, Option, advice, joined
from whytree.text.wording import counted, listed, quoted

Row = Sequence[str]

HEAD_ROWS = 200
"""How many rows decide the separator and the header."""
MOST_SKIPPED = 100
"""More bad rows than this are no slips, so leaving them out is no advice."""

_TELLING_ROWS = 20
_FIGURE = re.compile(r"\s*[-+−(]?[$€£]?\.?\d[\d.,:/ TZ+-]*([eE][-+]?\d+)?[%)]?\s*|-?inf")
_TOTALS = "((grand|sub|overall)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|итого|合計|合计)"
_TOTAL = re.compile(rf"\W*{_TOTALS}\W*", re.I)
_AVERAGE = re.compile(r"\W*(average|mean|totals? .*)\W*", re.I)


def filled(row: Row) -> list[int]:
    """The positions of the cells that hold something."""
    return list(compress(count(), map(str.strip, row)))


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(_FIGURE.fullmatch(cell))


def find_header(where: str, head: list[Row], options: ReadOptions) -> Header:
    # To these rules a missing value is one word, however it is marked.
    marks = dict.fromkeys(figure_markers(options.missing) - {""}, "?")
    stripped = enumerate((list(map(str.strip, row)) for row in head), 1)
    rows = {
        number: list(map(marks.get, row, row))
        for number, row in stripped
        if any(row) and number not in options.skip_rows
    }
    if not rows:
        raise WhytreeError(f"{where} is empty.")
    if options.header == 0:
        return Header([""] * len(next(iter(rows.values()))))
    first = options.header or min(rows)
    if first in rows and not {first + 1, first + 2} & set(options.skip_rows):
        names = Header([cell.strip() for cell in head[first - 1]], first)
        if declared := with_orange_rows(names, head[first:]):
            return declared
    number = _below_titles(rows) if options.header is None else options.header
    if number not in rows:
        problem = f"{where} has no names in row {number}. Check "
        raise WhytreeError(problem, Option("header", number), ".")
    below = [row for later, row in rows.items() if later > number]
    if options.header is None and _is_data(rows[number], below):
        fixes = [Option("header", 0)]
        if number > min(rows):
            fixes.append(Option("skip_rows", sorted({*options.skip_rows, *range(1, number)})))
        raise WhytreeError(
            f"{where} seems to have no header: row {number} holds "
            f"{listed(map(quoted, head[number - 1]), 4)}, like the rows below it. Use ",
            joined(" and ", fixes),
            advice(", with {} to name the columns. ", Option("names")),
            advice("If these are the names, use {}.", Option("header", number)),
        )
    return Header([cell.strip() for cell in head[number - 1]], number)


def _below_titles(rows: dict[int, list[str]]) -> int:
    """The number of the first row that is not a title, an export's details or group headings."""
    numbers, cells = list(rows), list(rows.values())
    # The lower rows show how wide the table is, since titles do not reach that far down.
    lower = cells[len(cells) // 2 :]
    length = Counter(map(len, lower)).most_common(1)[0][0]
    width = len({at for row in lower if len(row) == length for at in filled(row)})
    first = next((at for at in range(len(cells)) if _could_be_header(cells[at:], width)), 0)
    # A wide title passes that test too. It gives way to a row below that is plainly the header.
    for at in range(first + 1, min(first + 10, len(cells) - 1)):
        above_is_partial = len(filled(cells[at - 1])) < width
        follows_space = numbers[at] - numbers[at - 1] > 1
        is_full = len(set(cells[at]) - {""}) >= width
        is_new = is_full and not _recurring(cells[at], cells[at + 1 :])
        if is_new and (above_is_partial or follows_space) and _heads_figures(cells[at:]):
            return numbers[at]
        if is_full and above_is_partial and follows_space and not _heads_figures(cells[first:]):
            return numbers[at]
        if is_full or not above_is_partial:
            break
    return numbers[first]


def _could_be_header(rows: Sequence[Row], width: int) -> bool:
    row, used = rows[0], filled(rows[0])
    is_detail = len(used) == 2 and [row[at].endswith(":") for at in used] == [True, False]
    if row[0].lower().startswith("sep=") or (is_detail and not _heads_figures(rows)):
        return False
    has_unnamed_index = used == list(range(1, width))
    return len(used) > width / 2 or has_unnamed_index or (len(used) > 1 and _heads_figures(rows))


def _heads_figures(rows: Sequence[Row]) -> bool:
    """Whether the first row is all words, and stands over columns of numbers or dates."""
    columns = _figure_columns(rows[1:], len(rows[0]))
    is_named = all(re.search(r"\w", rows[0][at]) for at in columns)
    return bool(columns) and is_named and not any(map(is_figure, rows[0]))


def _figure_columns(rows: Sequence[Row], width: int) -> list[int]:
    columns = zip(*(row[:width] for row in rows[:_TELLING_ROWS] if len(row) >= width), strict=True)
    values = ([cell for cell in column if cell not in ("", "?")] for column in columns)
    return [at for at, seen in enumerate(values) if seen and all(map(is_figure, seen))]


def _recurring(row: Row, below: Sequence[Row]) -> int:
    """How many of a row's cells come again in their columns. A copy of the row does not count."""
    others = [other for other in below if other != row and len(other) >= len(row)]
    return sum(any(other[at] == row[at] for other in others) for at in filled(row))


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether the supposed header is just another row."""
    below = [other for other in below if other != row and len(other) >= len(row)]
    figures = [row[at] for at in _figure_columns(below, len(row)) if row[at].strip("?")]
    if len(figures) > 2 and re.fullmatch(r"0|(19|20)\d\d", figures[0]):
        counts_up = [str(int(figures[0]) + step) for step in range(len(figures))]
        if figures == counts_up:  # Names such as 0, 1, 2 or 2022, 2023, 2024.
            return False
    if figures or not below:
        return all(map(is_figure, figures or row))
    return _recurring(row, below) > len(filled(row)) / 2


def data_rows(grid: Grid, options: ReadOptions, for_model: bool) -> Grid:
    """The grid without its empty rows and columns. Other rows that are no data are refused."""
    if left_out := [*options.skip_rows, *grid.bad_rows]:
        grid = grid.filter(~grid.rows.cast(pl.Int64).is_in(left_out))
    if not grid.laid_out:
        return grid
    if options.header is None and grid.header.row > 1:
        took = f"Took row {grid.header.row} as the header and skipped what is above it; "
        grid.notes.append(Message(took, Option("header"), " chooses another row."))
    grid = _without_empty_columns(grid)
    values = _without_empty_rows(grid)
    _refuse_odd_rows(values, options)
    is_kept = for_model and grid.delimiter
    return _with_rows_of_separators(grid, values) if is_kept else _noting_empty(values, grid)


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return (cells.str.strip_chars() == "").fill_null(True)


def _without_empty_columns(grid: Grid) -> Grid:
    """A column with a name stays, since a model may ask for it."""
    named = dict(zip(grid.header.names, grid.header.written, strict=True))
    kept = [
        name
        for name in named
        if named[name] or name in grid.bad_columns or not _is_blank(grid.cells[name]).all()
    ]
    if grid.header.row and (unnamed := [quoted(name) for name in kept if not named[name]]):
        grid.notes.append(f"Columns without a name were called {listed(unnamed, 5)}.")
    if len(kept) == len(named):
        return grid
    return replace(grid, cells=pl.DataFrame([grid.cells[name] for name in kept]))


def _without_empty_rows(grid: Grid) -> Grid:
    empty = pl.repeat(True, len(grid.cells), eager=True)
    for cells in sorted(grid.cells, key=lambda cells: cells.dtype == pl.String):
        empty &= _is_blank(cells)
        if not empty.any():
            return grid
    if grid.cells.width == 1 and not empty.all():  # There an empty row is a missing value.
        empty &= grid.rows > grid.rows.filter(~empty)[-1]
    return grid.filter(~empty)


def _with_rows_of_separators(grid: Grid, values: Grid) -> Grid:
    """Every row gets a prediction, even `,,`. Several of those at the end are only padding."""
    if len(values.rows) == len(grid.rows):
        return grid
    kept = grid.rows.is_in(values.rows.implode()) | ~grid.rows.is_in(list(grid.blank_lines))
    if len(values.rows) and (n_last := int((kept & (grid.rows > values.rows[-1])).sum())) > 1:
        kept &= grid.rows <= values.rows[-1]
        grid.notes.append(f"Skipped {n_last:,} rows of only separators at the end.")
    if n_empty := int(kept.sum()) - len(values.rows):
        grid.notes.append(f"Took {counted(n_empty, 'empty row')} as missing in every column.")
    return _noting_empty(grid.filter(kept), grid)


def _noting_empty(kept: Grid, whole: Grid) -> Grid:
    if len(kept.rows) and (n := int((whole.rows <= kept.rows[-1]).sum()) - len(kept.rows)):
        kept.notes.append(f"Skipped {counted(n, 'empty row')}.")
    return kept


def _refuse_odd_rows(grid: Grid, options: ReadOptions) -> None:
    """One error names them all, so that following its advice leaves nothing but data."""
    totals = {} if options.keep_totals else _totals(grid)
    repeats = _repeated_headers(grid) if options.header is None else {}
    faults = totals | _units(grid, options.missing, {*totals, *repeats}) | repeats | grid.bad_rows
    if not faults:
        return
    first, *others = sorted(faults)
    problem = f"{grid.where}, row {first} {faults[first]}. "
    if len(faults) > MOST_SKIPPED or len(grid.bad_rows) > max(1, len(grid.rows)):
        fix = advice("Correct them, or name the separator with {}.", Option("delimiter"))
        raise WhytreeError(problem, "Too many rows are wrong to be slips. ", fix)
    problem += f"Other rows that are not data: {listed(map(str, others))}. " * bool(others)
    skipped = Option("skip_rows", sorted({*options.skip_rows, *faults}))
    keep = advice(" If it is data, use {}.", Option("keep_totals", True))
    fix = advice("Correct the file, or use {}.", skipped)
    raise WhytreeError(problem, fix, keep if faults.keys() == totals.keys() else "")


def _repeated_headers(grid: Grid) -> dict[int, str]:
    """Joining files end to end leaves their headers among the rows."""
    written = dict(zip(grid.header.names, grid.header.written, strict=True))
    named = [name for name in grid.cells.columns if written[name] and not is_figure(written[name])]
    if grid.cells.width < 2 or not named:
        return {}
    repeats = pl.repeat(True, len(grid.rows), eager=True)
    for name in named:
        is_text = grid.cells[name].dtype == pl.String
        if not is_text or not (repeats := repeats & (grid.cells[name] == written[name])).any():
            return {}
    return dict.fromkeys(grid.rows.filter(repeats).head(MOST_SKIPPED + 1), "repeats the header")


def _units(grid: Grid, missing: Collection[str], odd: set[int]) -> dict[int, str]:
    """A first row that has only words, over columns of figures. It is judged on every column."""
    markers = figure_markers(missing)

    def texts(row: tuple[object, ...]) -> Row:
        cells = ("" if cell is None else str(cell).strip() for cell in row)
        return ["" if cell in markers else cell for cell in cells]

    if min(grid.cells.shape) < 2 or any(map(is_figure, row := texts(grid.cells.row(0)))):
        return {}
    if not any(row) and "-" not in missing and None in grid.cells.row(0):  # A dash is "no unit".
        row = ["-" * (cell == "-") for cell in grid.cells.row(0)]
    lower = zip(grid.rows[1:HEAD_ROWS].to_list(), grid.cells[1:HEAD_ROWS].rows(), strict=True)
    rest, used = (texts(cells) for number, cells in lower if number not in odd), filled(row)
    below = list(islice(rest, _TELLING_ROWS))
    units = [at for at in _figure_columns(below, len(row)) if row[at]]
    units = [at for at in units if not re.search(r"\d\d|^\d(?!/\D)", row[at])]
    # One word beside a name may be a slip, which matters only if its column is used.
    words = [at for at in used if at not in units and not re.fullmatch(r"[(\[].*[)\]]", row[at])]
    if not units or (len(units) == 1 and words) or _recurring(row, [*below, *rest]):
        return {}
    example = f"{quoted(row[units[0]])} in column {quoted(grid.cells.columns[units[0]])}"
    return {grid.rows[0]: f"looks like a row of units or labels: it has {example}"}


def _totals(grid: Grid) -> dict[int, str]:
    """Totals come last, or just above a footnote or an average. Subtotals lie among the rows."""
    for at in range(len(grid.cells) - 1, max(1, len(grid.cells) - 4), -1):
        if evidence := _totals_evidence(grid.cells, at):
            labels = pl.col(pl.String).str.contains(r"(?i)^\W*sub[ -]?totals?\b|\w total\W*$")
            is_total = grid.cells.select(pl.any_horizontal(False, labels)).to_series()
            subtotals = grid.rows.filter(is_total.fill_null(False)).to_list()
            faults = dict.fromkeys([*subtotals, *grid.rows[at:]], "looks like a subtotal")
            return faults | {grid.rows[at]: f"looks like a totals row: {evidence}"}
    return {}


def _totals_evidence(cells: pl.DataFrame, at: int) -> str:
    row, before = cells.row(at, named=True), cells.row(at - 1, named=True)
    is_partial = any(row[name] is None and before[name] is not None for name in row)
    texts = {name: cell for name, cell in row.items() if isinstance(cell, str)}
    labels = [
        name
        for name, cell in texts.items()
        if (_TOTAL.fullmatch(cell) or _AVERAGE.fullmatch(cell)) and cell not in cells[name][:at]
    ]
    if not labels and not (is_partial and at == len(cells) - 1):
        return ""
    sums = [name for name in row if _is_sum(cells[name], at)]
    for name in labels:
        # Total is also a company, and Average a rating, so the word alone is not enough.
        if sums or (_TOTAL.fullmatch(row[name]) and (is_partial or name == cells.columns[0])):
            return f"column {quoted(name)} holds {quoted(row[name])}"
    if sums and not any(re.search(r"[^\W\d]", cell) for cell in texts.values()):
        return f"{quoted(row[sums[0]])} in column {quoted(sums[0])} is the sum of the rows above"
    return ""


def _is_sum(cells: pl.Series, at: int) -> bool:
    if cells.dtype == pl.String and is_figure((cells[at] or "").strip(" $€£")):
        cells = cells.str.replace(",", ".", literal=True).str.strip_chars(" $€£")
    elif cells[at] is None or not cells.dtype.is_numeric():
        return False
    numbers = cells.cast(pl.Float64, strict=False)
    above, last = numbers.head(at), numbers[at]
    # Small counts add up by chance: 1, 0, 1, 2.
    is_telling = last is not None and abs(last) > 9 and (above != 0).sum() > 2
    return is_telling and math.isclose(above.sum(), last, rel_tol=1e-6)
