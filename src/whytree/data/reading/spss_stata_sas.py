"""Read the files of SPSS, Stata and SAS, with their declared types and value labels."""

import io
import re
from pathlib import Path
from typing import Any

import polars as pl

from whytree.data.reading.grid import Grid, whole_if_exact
from whytree.data.reading.options import ColumnType, ReadOptions, type_option
from whytree.data.reading.records import stored_grid
from whytree.data.reading.source import MEMORY_PER_OBJECT, require_room
from whytree.errors import WhytreeError
from whytree.text.messages import Message, Option, advice
from whytree.text.wording import listed, number_text, quoted

_SIGNATURES = {
    rb"\$FL[23]@": ("SPSS", "read_sav"),
    rb"(?s).{0,200}ASCII SPSS PORT FILE.{200,500}SPSSPORT": ("SPSS", "read_por"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}
_MOST_CODES = 24
"""SPSS too takes more distinct numbers than this as a scale."""


def statistical_format(data: bytes) -> tuple[str, str] | None:
    """The program that wrote these bytes, and pyreadstat's function for them."""
    return next((found for start, found in _SIGNATURES.items() if re.match(start, data)), None)


def read_statistical(
    where: str, data: bytes, options: ReadOptions, path: Path, program: str, function: str
) -> Grid:
    try:
        import pyreadstat
    except ImportError:
        raise WhytreeError(
            f"{where} is a file of {program}. Reading it needs whytree's extra [stats]: "
            "pip install pyreadstat"
        ) from None
    read, how = getattr(pyreadstat, function), dict[str, Any](output_format="dict")
    how |= {"encoding": options.encoding} if options.encoding and function != "read_por" else {}
    try:
        about = read(io.BytesIO(data), metadataonly=True, **how)[1]
        # Where the rows are not counted, a cell takes at least a byte of the file.
        n_cells = (about.number_rows or 0) * about.number_columns or len(data)
        require_room(where, n_cells, MEMORY_PER_OBJECT)
        values = read(io.BytesIO(data), **how)[0]
        labels = about.variable_value_labels
        if program == "SAS" and (catalog := _catalog_beside(path)):
            formats = pyreadstat.read_sas7bcat(catalog, **how)[1].value_labels
            labels = {name: formats.get(own, {}) for name, own in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as e:
        problem = f"{where} cannot be read as a file of {program} ({e}). "
        fix = advice("Name its code page, as in {}.", Option("encoding", "cp1252"))
        is_text = isinstance(e, UnicodeError) or re.search("encoding|character set", str(e))
        raise WhytreeError(problem, fix if is_text else "Save it again.") from e
    columns = [whole_if_exact(pl.Series(name, values.pop(name))) for name in list(values)]
    types, notes = [], list[str]()
    for column in columns:
        measure = about.variable_measure.get(column.name)
        types.append(_declared(column, labels.get(column.name, {}), measure))
        notes += _label_notes(column, types[-1])
    grid = stored_grid(where, pl.DataFrame(columns), program, options, types=types)
    grid.notes.extend(notes)
    return grid


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    places = (path.parent / f"{stem}.sas7bcat" for stem in (path.stem, "formats"))
    return next(filter(Path.is_file, places), None)


def _declared(values: pl.Series, labels: dict[Any, str], measure: str | None) -> ColumnType:
    """Numbers are categories if they are nominal, or if all have labels and they are no scale."""
    if values.dtype != pl.String and not values.dtype.is_numeric():
        return ColumnType()
    is_text = values.dtype == pl.String
    if not labels and measure != "nominal":
        return ColumnType("text" if is_text else "number")
    codes = values.drop_nulls().unique()
    # A label on a code of another type is that of a missing value, such as Stata's .a.
    own = sorted(code for code in labels if isinstance(code, str) == is_text and code == code)
    words = {code if is_text else number_text(code): labels[code].strip() for code in own}
    words = {code: word for code, word in words.items() if word}
    is_few = values.dtype.is_integer() and len(codes) <= _MOST_CODES
    is_labelled = bool(words) and set(codes.cast(pl.String)) <= set(words) and measure != "scale"
    if not (is_text or is_labelled or (measure == "nominal" and is_few)):
        return ColumnType("number", labels=words)
    levels = tuple(dict.fromkeys(words.values())) if is_labelled and measure == "ordinal" else ()
    return ColumnType("text", labels=words, levels=levels)


def _label_notes(values: pl.Series, declared: ColumnType) -> list[str]:
    """A labelled code among quantities is often no quantity, as with 99 for `refused`."""
    if declared.kind != "number" or not declared.labels:
        return []
    met = [code for code in declared.labels if (values == float(code)).any()]
    pairs = listed((f"{code} ({quoted(declared.labels[code])})" for code in met), 3)
    # A marker holds for every column, so only the usual codes for no answer are advised.
    odd = [code for code in met if re.fullmatch(r"-\d+|9+[6-9]|9", code)]
    fix = advice("If such a code is no quantity, use {}; ", Option("missing", odd)) if odd else ""
    other = advice("{} gives categories.", type_option(values.name, "text"))
    read = f"Read {quoted(values.name)} as numbers, with {pairs}. "
    return [Message(read, fix, other)] if met else []
