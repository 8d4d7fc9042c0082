"""Find the files that a pattern names, and divide each into pieces that can be read alone."""

import codecs
import glob
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from whytree.data.reading.delimited import read_delimited
from whytree.data.reading.options import ReadOptions
from whytree.data.reading.records import is_json, is_parquet, reading_parquet
from whytree.data.reading.source import as_utf8, file_bytes
from whytree.data.reading.spss_stata_sas import statistical_format
from whytree.data.reading.weka_orange import is_arff
from whytree.errors import WhytreeError
from whytree.text.wording import printable

PIECE_BYTES = 32 << 20
PIECE_CELLS = 4_000_000
_LOOK_BYTES = 1 << 20
"""How far to look for the header, or for the end of a quoted cell."""
_PACKED = re.compile(rb"\x1f\x8b|PK\x03\x04|\xd0\xcf\x11\xe0|\s*\[\s*\{")
"""Gzip, workbooks and JSON arrays, which can only be read from their start."""


@dataclass(frozen=True)
class Piece:
    """A whole file, or some of its rows."""

    path: Path
    name: str
    """What messages call the file."""
    rows_before: int = 0
    """Rows of the file that the piece leaves out, below any header."""
    n_rows: int | None = None
    """Of a piece of Parquet."""
    span: tuple[int, int] | None = None
    """The bytes of a piece of text."""
    head: bytes = b""
    """The file's lines down to its header."""
    header: int | None = None
    delimiter: str | None = None

    def settled(self, options: ReadOptions) -> ReadOptions:
        """With what the start of the file showed, so that every piece is read alike."""
        if self.span is None or self.delimiter is None:
            return options
        is_last = self.span[1] == self.path.stat().st_size
        keep_totals = options.keep_totals or not is_last
        return replace(
            options, header=self.header, delimiter=self.delimiter, keep_totals=keep_totals
        )

    def read_bytes(self) -> bytes:
        if self.span is None:
            return file_bytes(self.path, self.name)
        with self.path.open("rb") as stream:
            stream.seek(self.span[0])
            return self.head + stream.read(self.span[1] - self.span[0])


def matching_files(pattern: str) -> list[str]:
    """The file, the files that a pattern matches, or those in a folder; sorted."""
    if pattern == "-":
        raise WhytreeError("A cluster cannot read standard input. Save it as a file first.")
    path = Path(pattern).expanduser()
    if path.is_file():
        return [str(path)]
    within = Path(glob.escape(str(path)), "**", "*") if path.is_dir() else path
    # Spark and others leave files and folders such as _SUCCESS and _temporary beside the data.
    named = {*path.parts}
    found = map(Path, glob.glob(str(within), recursive=True))  # noqa: PTH207
    files = sorted(
        str(one)
        for one in found
        if one.is_file() and not any(re.match("_[^=]*$", part) for part in {*one.parts} - named)
    )
    if not files:
        raise WhytreeError(f"No file matches {printable(pattern)}. Check the path or the pattern.")
    return files


def pieces_of(path: Path, name: str, options: ReadOptions) -> list[Piece]:
    whole = Piece(path, name)
    with path.open("rb") as stream:
        start = stream.read(_LOOK_BYTES)
        if not start:
            return []
        if is_parquet(start):
            return _row_groups(whole)
        if path.stat().st_size <= PIECE_BYTES or _is_indivisible(start):
            return [whole]
        if is_json(start, name):
            return list(_stretches(whole, stream, quoting=False))
        ends = np.append(0, _row_ends(start, quoting=True))
        data, _ = as_utf8(name, start[: ends[-1]] or start, options.encoding)
        grid = read_delimited(name, data, options, lambda header: header.names)
        head = start[: ends[grid.header.end]]
        whole = replace(whole, head=head, header=grid.header.row, delimiter=grid.delimiter)
        return list(_stretches(whole, stream, quoting=True))


def _is_indivisible(start: bytes) -> bool:
    """A zero byte marks UTF-16, where a line does not end at every byte that looks so."""
    is_declared = is_arff(start.removeprefix(codecs.BOM_UTF8)) or statistical_format(start)
    return bool(is_declared or _PACKED.match(start) or b"\0" in start)


def _row_groups(whole: Piece) -> list[Piece]:
    import pyarrow.parquet as pq

    with reading_parquet(whole.name):
        layout = pq.read_metadata(whole.path)
    pieces, first, end = [], 0, 0
    for group in range(layout.num_row_groups):
        end += layout.row_group(group).num_rows
        if (end - first) * layout.num_columns >= PIECE_CELLS and end < layout.num_rows:
            pieces.append(replace(whole, rows_before=first, n_rows=end - first))
            first = end
    return [*pieces, replace(whole, rows_before=first, n_rows=end - first)]


def _stretches(whole: Piece, stream: IO[bytes], quoting: bool) -> Iterator[Piece]:
    first, rows_before, size = len(whole.head), 0, stream.seek(0, io.SEEK_END)
    while first < size:
        stream.seek(first)
        text = stream.read(PIECE_BYTES) + stream.readline()
        ends = _row_ends(text, quoting)
        if len(text) - ends.max(initial=0) > _LOOK_BYTES:
            # No cell is so long, so a quotation mark stands for inches or the like.
            ends = _row_ends(text, quoting=False)
        is_last = first + len(text) == size or not len(ends)
        end = size if is_last else first + int(ends[-1])
        yield replace(whole, span=(first, end), rows_before=rows_before)
        first, rows_before = end, rows_before + len(ends)


def _row_ends(text: bytes, quoting: bool) -> np.ndarray:
    """The place after each line break that is not between quotation marks."""
    codes = np.frombuffer(text, np.uint8)
    breaks = np.flatnonzero(codes == ord("\n"))
    if quoting and b'"' in text:
        breaks = breaks[np.flatnonzero(codes == ord('"')).searchsorted(breaks) % 2 == 0]
    return breaks + 1
