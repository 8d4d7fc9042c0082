"""Read the formats that name and type their own columns: Parquet and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from whytree.data.reading.grid import Grid, Header, row_numbers, stored_column
from whytree.data.reading.options import ColumnType, ReadOptions
from whytree.data.reading.source import MEMORY_PER_OBJECT, count_byte, require_memory, require_room
from whytree.errors import WhytreeError
from whytree.text.wording import quoted

_JSON_BLOCK = 1 << 16
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*("(\\.|[^"\\])*"\s*:|\})')


def is_parquet(data: bytes) -> bool:
    return data.startswith((b"PAR1\x15", b"PAR1\x00")) or data[:4] == data[-4:] == b"PAR1"


def is_json(data: bytes, name: str) -> bool:
    return bool(_JSON_START.match(data[:10_000])) or name.lower().endswith((".jsonl", ".ndjson"))


@contextmanager
def reading_parquet(where: str) -> Iterator[None]:
    try:
        yield
    except WhytreeError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise WhytreeError(f"{where} is a damaged Parquet file: {error}") from error


def read_parquet(
    where: str, file: bytes | Path, options: ReadOptions, above: int = 0, n_rows: int | None = None
) -> Grid:
    with reading_parquet(where):
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False).slice(above, n_rows)
        require_room(where, scan.select(pl.len()).collect().item() * len(scan.collect_schema()))
        stored = _arrow_file(file)
        if stored and n_rows is None:
            groups = map(stored.metadata.row_group, range(stored.num_row_groups))
            require_memory(where, sum(group.total_byte_size for group in groups))
        frame = _with_orders(scan.collect(), stored) if stored else scan.collect()
        return stored_grid(where, frame, "Parquet", options, above)


def _arrow_file(file: bytes | Path) -> Any:
    """Polars tells neither how large the texts are, nor the order of categories."""
    with suppress(ImportError, NotImplementedError):  # Arrow lacks some of Polars's types.
        import pyarrow.parquet as pq

        return pq.ParquetFile(io.BytesIO(file) if isinstance(file, bytes) else file)
    return None


def _with_orders(frame: pl.DataFrame, stored: Any) -> pl.DataFrame:
    for name in (one.name for one in stored.schema_arrow if getattr(one.type, "ordered", False)):
        if frame[name].dtype == pl.Categorical and len(frame):
            levels = stored.read_row_group(0, [name])[name].chunk(0).dictionary.to_pylist()
            if set(frame[name].drop_nulls().unique()) <= set(levels):
                frame = frame.with_columns(frame[name].cast(pl.String).cast(pl.Enum(levels)))
    return frame


def read_json(where: str, data: bytes, options: ReadOptions, above: int) -> Grid:
    """One object on each line, or one array of objects."""
    try:
        frame = pl.read_ndjson(data, schema=_json_schema(where, data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        # Python's parser takes the NaN that Python writes, and says where a fault is.
        objects = _objects(where, data.decode())
        keys = dict.fromkeys(key for found in objects for key in found)
        require_room(where, len(objects) * len(keys), MEMORY_PER_OBJECT)
        columns = ([found.get(key) for found in objects] for key in keys)
        frame = pl.DataFrame({key: _column(c) for key, c in zip(keys, columns, strict=True)})
    return stored_grid(where, frame, "JSON", options, above)


def _json_schema(where: str, data: bytes) -> pl.Schema:
    """That of every row. Blocks go on all cores, and show early if the keys never end."""

    def schema_of(lines: bytes) -> pl.Schema:
        return pl.scan_ndjson(lines, infer_schema_length=None).collect_schema()

    stream = io.BytesIO(data)
    blocks = list(iter(lambda: stream.read(_JSON_BLOCK) + stream.readline(), b""))
    n_rows, examples, keys = count_byte(data, "\n"), dict[str, bytes](), set[str]()
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for block, text in zip(blocks, map(str, pool.map(schema_of, blocks)), strict=True):
            if examples.setdefault(text, block) is block:
                keys.update(re.findall(r"'[^']*'", text))  # Those of nested objects too.
                require_room(where, n_rows * len(keys))
    return schema_of(b"".join(examples.values()))


def _objects(where: str, text: str) -> list[dict[str, Any]]:
    is_array = text.lstrip().startswith("[")
    objects: list[Any] = []
    for number, line in enumerate([text] if is_array else re.split(r"\r\n?|\n", text), 1):
        try:
            if line.strip():
                objects += json.loads(line) if is_array else [json.loads(line)]
        except (ValueError, RecursionError) as error:
            row = number + getattr(error, "lineno", 1) - 1
            raise WhytreeError(
                f"{where}, row {row} is not valid JSON ({getattr(error, 'msg', 'too large')}): "
                f"{quoted(line)}. Write one object on each line."
            ) from None
    for number, found in enumerate(objects, 1):
        if not isinstance(found, dict):
            raise WhytreeError(f"{where}, row {number}: {quoted(found)} is not a JSON object.")
    return objects


def _column(values: list[Any]) -> pl.Series:
    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return stored_column([None if value != value else value for value in values], text)


def stored_grid(
    where: str,
    frame: pl.DataFrame,
    form: str,
    options: ReadOptions,
    above: int = 0,
    types: Sequence[ColumnType] = (),
) -> Grid:
    """The grid of a format that has no layout."""
    if not frame.width:
        raise WhytreeError(f"{where} is empty.")
    header = Header(frame.columns, types=dict(enumerate(types))).renamed(where, options.names)
    frame.columns = header.names
    nested = {
        name: f"holds {dtype.base_type()} cells, which a tree cannot split on. Save the table "
        "with one record for each row and one value in each cell"
        for name, dtype in frame.schema.items()
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object)
    }
    rows = row_numbers(above + 1, len(frame))
    return Grid(where, header, frame, rows, form, laid_out=False, bad_columns=nested)
