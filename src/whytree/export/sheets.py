"""Styled tables, paragraphs and charts on the sheets of an Excel workbook."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple

_HEADING = {"bold": True, "text_wrap": True, "valign": "bottom", "bottom": 1}
_RULED = {"valign": "top", "bottom": 1, "bottom_color": "#DDDDDD"}
_TOTAL = {"bold": True, "top": 1}
GREY = "#EDEDED"
_LINE_POINTS, _TALLEST = 15, 409


class SheetColumn(NamedTuple):
    heading: str
    cells: Sequence[Any]
    """Text, numbers, or None for a blank."""
    number_format: str | list[str] | None = None
    """One for the column, or one for each cell. None for a column of text."""
    width: float = 12
    total: Any = None
    tint: str = GREY
    """Of its heading."""


class Sheet:
    """It is written from the top down, and prints one page wide."""

    def __init__(self, book: Any, name: str) -> None:
        self.book, self.name, self.row = book, name, 0
        self._formats: dict[tuple[Any, ...], Any] = {}
        self.sheet = sheet = book.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.set_margins(0.4, 0.4, 0.6, 0.75)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer("&L&A&RPage &P of &N")

    def _format(self, **style: Any) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self.book.add_format(style)
        return self._formats[key]

    def _write(self, at: int, value: Any, style: Any) -> None:
        if isinstance(value, str) and value:
            self.sheet.write_string(self.row, at, value, style)
        elif value is None or value == "" or not math.isfinite(value):
            self.sheet.write_blank(self.row, at, None, style)
        else:
            self.sheet.write_number(self.row, at, value, style)

    def _fit_row(self, cells: Iterable[tuple[Any, float]]) -> None:
        """To cells with these widths. Not every program would fit it when the file is opened."""
        lines = (_n_lines(one[:2000], int(width)) for one, width in cells if isinstance(one, str))
        self.sheet.set_row(self.row, min(_TALLEST, _LINE_POINTS * max([1, *lines]) + 2))

    def title(self, text: str, size: int = 12) -> list[Any]:
        """Returns its cell, for a chart, which could take a text of its own for a formula."""
        self.row += bool(self.row)
        self._write(0, text, self._format(bold=True, font_size=size))
        self.row += 1
        return [self.name, self.row - 1, 0]

    def paragraphs(self, texts: Iterable[str], n_columns: int, width: float) -> None:
        """Each across this many columns, which are this wide in all."""
        for text in filter(None, texts):
            self._fit_row([(text, width)])
            if n_columns > 1:
                self.sheet.merge_range(self.row, 0, self.row, n_columns - 1, None)
            self._write(0, text, self._format(text_wrap=True, valign="top"))
            self.row += 1

    def table(self, columns: Sequence[SheetColumn], *, is_long: bool = True) -> None:
        """A long one keeps its headings in view, and on every printed page."""
        if is_long:
            self.sheet.freeze_panes(self.row + 1, 1)
            self.sheet.repeat_rows(self.row)
        widths = [
            max(one.width, min(max(map(len, one.heading.split())) + 2, 30)) for one in columns
        ]
        self._fit_row(zip((column.heading for column in columns), widths, strict=True))
        for at, column in enumerate(columns):
            self.sheet.set_column(at, at, widths[at])
            style = self._format(**_HEADING | _style(column, None), bg_color=column.tint)
            self._write(at, column.heading, style)
        styles = [self._styles(column) for column in columns]
        for cells in zip(*(column.cells for column in columns), strict=True):
            self.row += 1
            self._fit_row(zip(cells, widths, strict=True))
            for at, cell in enumerate(cells):
                self._write(at, cell, next(styles[at]))
        if any(column.total is not None for column in columns):
            self.row += 1
            for at, column in enumerate(columns):
                self._write(at, column.total, self._format(**_TOTAL, **_style(column, 0)))
        self.row += 1

    def _styles(self, column: SheetColumn) -> Iterator[Any]:
        """For each cell in turn."""
        lines = range(len(column.number_format) if isinstance(column.number_format, list) else 1)
        return cycle([self._format(**_RULED, **_style(column, line)) for line in lines])


def _n_lines(text: str, width: int) -> int:
    """When it is wrapped between words, or inside one that is too long."""
    return len(re.findall(rf"\S.{{0,{width - 1}}}(?!\S)|\S{{{width}}}", text))


def _style(column: SheetColumn, line: int | None) -> dict[str, Any]:
    if (formats := column.number_format) is None:
        return {"text_wrap": True, "align": "left", "indent": 1}
    if line is None:
        return {"align": "right", "indent": 1}
    return {
        "num_format": formats if isinstance(formats, str) else formats[line],
        "align": "right",
        "indent": 1,
    }


def finish_chart(chart: Any, title: list[Any], x: dict[str, Any], y: dict[str, Any]) -> None:
    """`x` and `y` are XlsxWriter's options for the axes."""
    quiet = {"name_font": {"bold": False}, "line": {"color": "#999999"}}
    grid = {"major_gridlines": {"visible": True, "line": {"color": "#E5E5E5"}}}
    chart.set_title({"name": title, "name_font": {"size": 11}})
    chart.set_x_axis(quiet | x)
    chart.set_y_axis(quiet | grid | y)
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 640, "height": 400})
