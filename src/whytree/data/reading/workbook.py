"""Read one sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from datetime import timedelta
from functools import partial
from typing import Any
from xml.etree import ElementTree

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from whytree.data.reading.grid import Grid, row_numbers, stored_column, whole_if_exact
from whytree.data.reading.layout import HEAD_ROWS, find_header
from whytree.data.reading.options import ReadOptions, resolve_name
from whytree.data.reading.source import (
    MEMORY_PER_OBJECT,
    require_memory,
    require_ordinary_expansion,
    require_room,
)
from whytree.errors import WhytreeError
from whytree.text.messages import Message, Option
from whytree.text.wording import listed, number_text, quoted

_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,8})"')
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?'
)


def read_workbook(where: str, data: bytes, options: ReadOptions) -> Grid:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive:
            _require_ordinary_size(where, archive, len(data))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(where, book, options.sheet)
        n_rows, n_columns = (last + 1 for last in sheet.end or (0, 0))
        require_room(where, n_rows * n_columns, MEMORY_PER_OBJECT)  # Whatever extent it declared.
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        formulas = _uncalculated(archive, sheet.name) if archive else []
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise WhytreeError(
            f"{where} cannot be opened as a workbook ({error}). Unpack it if it is an "
            "archive, or save it again as .xlsx or CSV without a password."
        ) from error
    others = [quoted(name) for name in book.sheet_names if name != sheet.name]
    where = f"{where}, sheet {quoted(sheet.name)}" if others else where
    head = rows[: HEAD_ROWS + max(0, options.header or 0)]
    header = find_header(where, [list(map(_text, row)) for row in head], options)
    header = header.renamed(where, options.names)
    columns = list(zip(*rows[header.end :], strict=True)) or [()] * len(header.names)
    typed = (whole_if_exact(stored_column(values, _text)) for values in columns)
    cells = pl.DataFrame(dict(zip(header.names, typed, strict=True)))
    grid = Grid(where, header, cells, row_numbers(header.end + 1, len(cells)), "Excel")
    for row, at in reversed(formulas):
        if row > header.end and row not in options.skip_rows and at < cells.width:
            grid.bad_columns[header.names[at]] = (
                f"has a formula with no stored value in row {row}. Open the workbook in a "
                "spreadsheet program, recalculate it and save it"
            )
    if others and options.sheet is None:
        also = f"The workbook also has {listed(others, 5)}; choose a sheet with "
        grid.notes.append(Message(also, Option("sheet"), "."))
    return grid


def _position(letters: bytes) -> int:
    """0 for column A."""
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1])) - 1


def _uncalculated(archive: zipfile.ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row and column of each formula that a program wrote and nothing has worked out."""
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return []
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    about = next(one for one in book.iterfind(".//{*}sheet") if one.get("name") == sheet)
    key = next(value for name, value in about.items() if name.endswith("}id"))
    part = next(link.get("Target", "") for link in links if link.get("Id") == key)
    text = archive.read("xl/" + part.removeprefix("/").removeprefix("xl/"))
    found = _FORMULA.findall(text) if b"<f" in text else []
    # XlsxWriter stores 0 for every formula, and asks for them all to be worked out on opening.
    asks = book.find(".//{*}calcPr[@fullCalcOnLoad='1']") is not None
    are_stand_ins = asks and all(value in (b"", b"0") for *_, value in found)
    return [
        (int(row), _position(letters))
        for letters, row, attributes, value in found
        if are_stand_ins or not (value or b't="str"' in attributes)
    ]


def _require_ordinary_size(where: str, archive: zipfile.ZipFile, packed: int) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    require_ordinary_expansion(where, packed, unpacked)
    require_memory(where, unpacked)
    for name in archive.namelist():
        extent = name.startswith("xl/worksheets/") and _EXTENT.search(archive.open(name).read(4096))
        if extent:
            # A sheet is held as a full rectangle, however few of its cells are used.
            corner = f"{where}, whose cells reach {(extent[1] + extent[2]).decode()},"
            require_memory(corner, (_position(extent[1]) + 1) * int(extent[2]) * MEMORY_PER_OBJECT)


def _choose_sheet(where: str, book: CalamineWorkbook, wanted: str | int | None) -> Any:
    """The sheet asked for, or else the first visible one that is more than a few notes."""
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        if wanted not in names and str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            return load(names[int(wanted) - 1])
        return load(resolve_name(str(wanted), names, where, "sheet"))
    small = []
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = load(about.name)
            if sheet.width > 1 and sheet.height > 1:
                return sheet
            small.append(sheet)
    if not small:
        raise WhytreeError(f"{where} has no visible sheet. Name one with ", Option("sheet"), ".")
    return max(small, key=lambda sheet: sheet.height)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)
