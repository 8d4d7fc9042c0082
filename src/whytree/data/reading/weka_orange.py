"""The text formats that declare their columns: Weka's ARFF, and Orange's three header rows."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from whytree.data.limits import require_few_columns
from whytree.data.reading.grid import Grid, Header, whole_if_exact
from whytree.data.reading.options import ColumnType, ReadOptions
from whytree.data.reading.records import stored_grid
from whytree.data.reading.source import MEMORY_PER_OBJECT, require_room
from whytree.errors import WhytreeError
from whytree.text.wording import printable, quoted

_ARFF_START = re.compile(rb"\s*+(?:%[^\r\n]*+\s*+)*+@(?:relation|attribute)\s", re.I)
_WORD = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^\s,{}%'"][^\s,{}%]*+"""
_SIMPLE_VALUE = r"""^\s*(?:'([^'\\]*)'|"([^"\\]*)"|([^\s'"{}%?]+))\s*$"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_WORD})\s*(?:\{{(.*)\}}|(\w+)\s*({_WORD})?)", re.I)
_ARFF_TYPES = {"numeric": "number", "real": "number", "integer": "number", "string": "text"}
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%B", "MM": "%m", "M": "%m"}
_JAVA_DATE |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S"}
_JAVA_DATE |= {"SSS": "%3f", "a": "%p", "EEE": "%a", "Z": "%#z", "XXX": "%#z", "X": "%#z"}

_ORANGE_TYPES = {"continuous": "number", "discrete": "text", "string": "text", "time": "auto"}
_ORANGE_TYPES |= {word[0]: kind for word, kind in _ORANGE_TYPES.items()}
_ORANGE_TYPES |= {"numeric": "number", "n": "number", "categorical": "text", "text": "text"}
_ORANGE_ROLES = {role[:n]: role for role in ("class", "meta", "ignore", "weight") for n in (1, 9)}


def is_arff(data: bytes) -> bool:
    return bool(_ARFF_START.match(data))


def read_arff(where: str, data: bytes, options: ReadOptions) -> Grid:
    """Rows are numbered by their lines in the file."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    line, number = pl.col("line"), pl.col("number")
    lines = (
        pl.read_lines(data, row_index_name="number", row_index_offset=1)
        .with_columns(line.str.strip_chars())
        .filter(~line.str.contains("(?i)^($|%|@relation)"))
        .filter(~number.cast(pl.Int64).is_in(list(options.skip_rows)))
    )
    n_head = lines["line"].str.contains("(?i)^@data").arg_max() or len(lines)
    head, body = lines.head(n_head + 1), lines.slice(n_head + 1)
    require_few_columns(n_head, where)
    found, types = _decoded(where, head)
    declared = dict(found["attributes"])
    schema = {name: pl.Float64 if one == "REAL" else pl.String for name, one in declared.items()}
    # A sparse row is short, and yet is held in full.
    require_room(where, len(body) * len(schema))
    frame = _split_at_commas(body["line"], schema, declared)
    if frame is None:
        require_room(where, len(body) * len(schema), MEMORY_PER_OBJECT)
        frame = pl.DataFrame(_decoded(where, lines)[0]["data"], schema, orient="row")
    frame = pl.DataFrame(list(map(whole_if_exact, frame)))
    return replace(stored_grid(where, frame, "ARFF", options, types=types), rows=body["number"])


def _split_at_commas(
    lines: pl.Series, schema: dict[str, Any], declared: dict[str, Any]
) -> pl.DataFrame | None:
    """None unless every row is dense and right, and no value holds a comma or an escape."""
    if (lines.str.count_matches(",", literal=True) != len(schema) - 1).any():
        return None
    lines.to_frame().write_csv(text := io.BytesIO(), include_header=False, quote_style="never")
    how = dict[str, Any](has_header=False, quote_char=None, null_values=["?", " ?"])
    try:
        frame = pl.read_csv(text.getvalue(), schema=schema, **how)
    except pl.exceptions.PolarsError:
        return None
    columns = frame.to_dict()
    for name in (name for name, dtype in schema.items() if dtype == pl.String):
        written = columns[name].unique().drop_nulls()
        parts = written.str.extract_groups(_SIMPLE_VALUE).struct.unnest()
        values = parts.select(pl.coalesce(pl.all())).to_series()
        is_nominal = isinstance(declared[name], list)
        if values.has_nulls() or (is_nominal and not values.is_in(declared[name]).all()):
            return None
        if not values.equals(written):
            columns[name] = columns[name].replace_strict(written, values, default=None)
    return pl.DataFrame(columns)


def _decoded(where: str, lines: pl.DataFrame) -> tuple[dict[str, Any], list[ColumnType]]:
    """What the library makes of these numbered lines, and the type of each attribute."""
    import arff

    types, at = list[ColumnType](), 0

    def translated() -> Iterator[str]:
        """In the library's dialect, which lacks dates, and comments and tabs within a line."""
        nonlocal at
        yield "@relation table"
        for number, line in lines.iter_rows():
            at = number
            if line.lower().startswith("@attribute"):
                line, declared = _attribute(line)
                types.append(declared)
            elif not line.startswith("@"):
                line = re.sub(rf"({_WORD})|%.*", r"\1", line) if "%" in line else line
                line = line if re.search("[,{]", line) else ",".join(re.findall(_WORD, line))
            yield line

    try:
        return arff.load(translated()), types
    except (arff.ArffException, ValueError) as error:
        # The library's own text fails on a row that holds a per cent sign.
        fault = re.sub(r",? (at|in) line %d", "", getattr(error, "message", "") or str(error))
        problem = f"{where}, row {at} is not valid ARFF: {printable(fault[:200]).rstrip('.')}."
        raise WhytreeError(f"{problem} Correct it.") from None


def _attribute(line: str) -> tuple[str, ColumnType]:
    """A declaration in its plainest form, and the type that it gives."""
    if not (found := _ATTRIBUTE.match(line)):
        raise ValueError(f"{quoted(line)} is not a name and a type")
    name, levels, word = found[1], found[2], (found[3] or "").lower()
    if levels is not None:
        listing = ",".join(re.findall(_WORD, levels))
        return f"@attribute {name} {{{listing}}}", ColumnType("verbatim")
    if word == "date":
        pattern = re.sub("^(['\"])(.*)\\1$", r"\2", found[4] or "")
        pieces = re.findall(r"'([^']*)'|(([A-Za-z])\3*|.)", pattern)
        form = "".join(text or _JAVA_DATE.get(code, code) for text, code, _ in pieces)
        form = "" if form.startswith("%Y-%m-%d") else form  # The usual rules know more zones.
        return f"@attribute {name} string", ColumnType("dated", date_format=form)
    if word not in _ARFF_TYPES:
        raise ValueError(f"a table has no place for the type {quoted(word)}")
    kind: Any = _ARFF_TYPES[word]
    return f"@attribute {name} {'real' if kind == 'number' else 'string'}", ColumnType(kind)


def with_orange_rows(header: Header, below: Sequence[Sequence[str]]) -> Header | None:
    """The header with the types and roles in the two rows below it, if that is what they hold."""
    if len(below) < 2 or max(map(len, below[:2])) > len(header.written):
        return None
    types = [cell.strip().lower() for cell in below[0]]
    flags = [[word for word in re.split(r"(?<!\\) ", cell) if word] for cell in below[1]]
    marks = {at: word for at, words in enumerate(flags) for word in words if "=" not in word}
    # A type may be a list of the categories, with spaces between them.
    are_types = all(cell in _ORANGE_TYPES or " " in cell or not cell for cell in types)
    if not are_types or not set(marks.values()) <= set(_ORANGE_ROLES):
        return None
    # Single letters could be data, but not above a row that is partly blank.
    is_spelt = any(word[1:] for word in [*marks.values(), *filter(_ORANGE_TYPES.get, types)])
    if not (is_spelt or (all(map(_ORANGE_TYPES.get, types)) and len(marks) < len(flags) > 1)):
        return None
    kinds: list[Any] = [_ORANGE_TYPES.get(cell, "text" if cell else "auto") for cell in types]
    roles = {at: _ORANGE_ROLES[word] for at, word in marks.items()}
    return replace(header, n_below=2, types=dict(enumerate(map(ColumnType, kinds))), roles=roles)
