"""Find the header among a file's first rows, below any title."""

import re
from collections import Counter
from collections.abc import Sequence

from whytree.data.reading.grid import Header, filled
from whytree.data.reading.options import ReadOptions, listed, option, quoted
from whytree.errors import WhytreeError

Row = Sequence[str]

_FIGURE = re.compile(r"\s*[-+−(]?[$€£]?\.?\d[\d.,:/ TZ+-]*([eE][-+]?\d+)?[%)]?\s*")
_GAPS = frozenset({"", "?", "na", "n/a", "nan", "null"})


def find_header(where: str, head: list[Row], options: ReadOptions) -> Header:
    rows = {
        number: row
        for number, row in enumerate(head, 1)
        if filled(row) and number not in options.skip_rows
    }
    if not rows:
        raise WhytreeError(f"{where} is empty.")
    if options.header == 0:
        return Header([""] * len(next(iter(rows.values())))).renamed(where, options)
    number = _below_titles(rows) if options.header is None else options.header
    if number not in rows:
        raise WhytreeError(
            f"{where} has no names in row {number}. Check {option('header', number)}."
        )
    below = [row for later, row in rows.items() if later > number]
    if options.header is None and _is_data(rows[number], below):
        raise WhytreeError(
            f"{where} seems to have no header: row {number} holds "
            f"{listed((quoted(cell) for cell in rows[number]), 4)}, like the rows below it. Add a "
            f"row of names or use {option('header', 0)}, with --names to name the columns. If "
            f"these are the names, use {option('header', number)}."
            + " If the rows are split in the wrong places, use --delimiter."
            * (number > 1)
        )
    return Header([cell.strip() for cell in rows[number]], number).renamed(where, options)


def _below_titles(rows: dict[int, Row]) -> int:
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
        follows_gap = numbers[at] - numbers[at - 1] > 1
        is_full = len({cell.strip() for cell in cells[at]} - {""}) >= width
        if is_full and (above_is_partial or follows_gap) and _heads_figures(cells[at:]):
            return numbers[at]
        if is_full and above_is_partial and follows_gap and not _heads_figures(cells[first:]):
            return numbers[at]
        if is_full or not above_is_partial:
            break
    return numbers[first]


def _could_be_header(rows: list[Row], width: int) -> bool:
    row, used = rows[0], filled(rows[0])
    is_detail = len(used) == 2 and [row[at].rstrip().endswith(":") for at in used] == [True, False]
    if row[0].lower().startswith("sep=") or (is_detail and not _heads_figures(rows)):
        return False
    has_unnamed_index = used == list(range(1, width))
    return len(used) > width / 2 or has_unnamed_index or (len(used) > 1 and _heads_figures(rows))


def _heads_figures(rows: list[Row]) -> bool:
    """Whether the first row is all words, and stands over columns of numbers or dates."""
    first, *rest = rows
    columns = _figure_columns(rest[:20], len(first))
    return (
        bool(columns)
        and not any(map(_is_figure, first))
        and all(re.search(r"\w", first[at]) and not _is_gap(first[at]) for at in columns)
    )


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _is_gap(cell: str) -> bool:
    return cell.strip().lower() in _GAPS


def _figure_columns(rows: list[Row], width: int) -> list[int]:
    columns = zip(*(row for row in rows if len(row) >= width), strict=False)
    values = ([cell for cell in column if not _is_gap(cell)] for column in columns)
    return [
        at for at, seen in enumerate(values) if at < width and seen and all(map(_is_figure, seen))
    ]


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether the supposed header is just another row."""
    below = [other for other in below if other != row and len(other) >= len(row)]
    figures = [row[at] for at in _figure_columns(below[:20], len(row)) if not _is_gap(row[at])]
    if figures:
        return all(map(_is_figure, figures)) and not _counts_up(figures)
    if not below:
        return all(map(_is_figure, row))
    recurring = sum(any(other[at] == row[at] for other in below) for at in filled(row))
    return recurring > len(filled(row)) / 2


def _counts_up(cells: list[str]) -> bool:
    """Whether these are names such as 0, 1, 2 or 2022, 2023, 2024."""
    if len(cells) < 3 or not re.fullmatch(r"0|(19|20)\d\d", cells[0]):
        return False
    return cells == [str(int(cells[0]) + step) for step in range(len(cells))]
