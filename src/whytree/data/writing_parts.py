"""Write one table that arrives in parts, without ever holding more than one."""

import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from whytree.data.atomic import replacing
from whytree.data.writing import TEXT_SUFFIXES, as_numbers, check_table_path, write_text
from whytree.errors import WhytreeError


def check_parts_path(path: str | None) -> str:
    if (suffix := check_table_path(path)) == ".xlsx":
        raise WhytreeError("A workbook cannot be written in parts. Write .csv or .parquet instead.")
    return suffix


def write_parts(
    parts: Iterable[pl.DataFrame], path: str | None, delimiter: str, untyped: Collection[str]
) -> list[str]:
    """As `write_table` would write the parts end to end."""
    if check_parts_path(path) in TEXT_SUFFIXES:
        return write_text(parts, path, delimiter)
    assert path is not None
    # The parts wait beside the output, since the temporary folder may be small, or in memory.
    with replacing(path) as stream, tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        _write_parquet(parts, stream, Path(folder), untyped)
    return []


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
