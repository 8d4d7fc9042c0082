"""Write one table that arrives in parts, without ever holding more than one."""

import gzip
import sys
import tempfile
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import polars as pl

from whytree.data.atomic import replacing
from whytree.data.writing import TEXT_SUFFIXES, as_numbers, check_table_path, neutralised
from whytree.errors import WhytreeError


def check_parts_path(path: str | None) -> str:
    if (suffix := check_table_path(path)) == ".xlsx":
        raise WhytreeError("A workbook cannot be written in parts. Write .csv or .parquet instead.")
    return suffix


def write_parts(
    parts: Iterable[pl.DataFrame], path: str | None, delimiter: str, untyped: Collection[str]
) -> list[str]:
    """As `write_table` would write the parts end to end."""
    suffix = check_parts_path(path)
    delimiter = TEXT_SUFFIXES.get(suffix) or delimiter or ","
    if path is None or path == "-":
        sys.stdout.flush()
        return _write_text(parts, sys.stdout.buffer, delimiter)
    with ExitStack() as exits:
        stream = exits.enter_context(replacing(path))
        if suffix == ".parquet":
            # Beside the output, since the temporary folder may be small, or in memory.
            folder = exits.enter_context(tempfile.TemporaryDirectory(dir=Path(path).parent))
            _write_parquet(parts, stream, Path(folder), untyped)
            return []
        if Path(path).suffix.lower() == ".gz":
            packing = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
            return _write_text(parts, exits.enter_context(packing), delimiter)
        return _write_text(parts, stream, delimiter)


def _write_text(
    parts: Iterable[pl.DataFrame], stream: BinaryIO | gzip.GzipFile, delimiter: str
) -> list[str]:
    defused = False
    for at, part in enumerate(parts):
        part, notes = neutralised(part, for_terminal=stream.isatty())
        stream.write(part.write_csv(separator=delimiter, include_header=not at).encode())
        defused |= bool(notes)
    stream.flush()
    note = "Put an apostrophe before each cell that a spreadsheet would run as a formula."
    return [note] * defused


def _write_parquet(
    parts: Iterable[pl.DataFrame], stream: BinaryIO, folder: Path, untyped: Collection[str]
) -> None:
    """A column's type is known only after the last part, so the parts wait on disk."""
    scans, met = [], {name: set[pl.DataType]() for name in untyped}
    for at, part in enumerate(parts):
        for name in untyped:
            if part[name].count():
                met[name].add(as_numbers(part[name]).dtype)
        part.write_ipc(folder / str(at), compression="lz4")
        scans.append(pl.scan_ipc(folder / str(at), glob=False))
    numbers = {
        name: pl.Int64 if all(one.is_integer() for one in types) else pl.Float64
        for name, types in met.items()
        if types and all(one.is_numeric() for one in types)
    }
    pl.concat(scans, how="vertical_relaxed").cast(numbers).sink_parquet(stream)  # type: ignore[arg-type]
