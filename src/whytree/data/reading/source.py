"""The bytes of a file or of standard input: unpacked, decoded, and within this machine's limits."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from whytree.errors import WhytreeError
from whytree.text.messages import Message, Option, advice

MEMORY_PER_BYTE = 3
"""The least memory that reading takes, for each byte of text."""
MEMORY_PER_CELL = 8
"""For each cell, however little of the file it takes."""
MEMORY_PER_OBJECT = 64
"""For each cell of a format whose library returns Python objects."""
SMALL = 64 << 20
"""No limit applies below this many bytes."""
MAX_EXPANSION = 300
"""Real tables shrink 3 to 50 times when packed; a file built to exhaust memory, 1,000 times."""
CODE_PAGE_NOTE = "The file is not UTF-8"
"""How the note on a guessed code page begins."""
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_OTHER_SCRIPTS = [
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "cp932",
    "gb18030",
    "cp949",
    "big5",
]
"""Tried only on whole words beyond ASCII, since a few accents pass for any of them."""
_CGROUPS = Path("/sys/fs/cgroup")


def file_bytes(path: str | os.PathLike[str], where: str) -> bytes:
    try:
        if path == "-":
            data = _drained(sys.stdin.buffer, where)
        else:
            with Path(path).expanduser().open("rb") as stream:
                size = os.fstat(stream.fileno()).st_size  # 0 for a pipe.
                require_memory(where, size * MEMORY_PER_BYTE)
                data = stream.read() if size else _drained(stream, where)
    except OSError as error:
        raise WhytreeError(f"Cannot read {where}: {error.strerror or error}.") from error
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _drained(gzip.GzipFile(fileobj=io.BytesIO(data)), where, packed=len(data))
    except (OSError, EOFError, zlib.error) as error:
        raise WhytreeError(f"{where} is a damaged gzip file: {error}.") from error


def _drained(stream: IO[bytes] | gzip.GzipFile, where: str, packed: int = 0) -> bytes:
    """Everything in a stream of unknown length, stopping as soon as it passes a limit."""
    held = io.BytesIO()
    while block := stream.read(16 << 20):
        held.write(block)
        if packed:
            require_ordinary_expansion(where, packed, held.tell())
        require_memory(where, held.tell() * MEMORY_PER_BYTE)
    return held.getvalue()


def as_utf8(where: str, data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text as UTF-8 without a byte-order mark, and a note where the encoding was a guess."""
    if not encoding and data.isascii() and b"\0" not in data:
        return data, []  # The same in every candidate, and asking would double the time taken.
    import chardet

    likely = _ENCODINGS + _OTHER_SCRIPTS * bool(re.search(rb"[\x81-\xfe]{4}", data[: 1 << 20]))
    limits = {"max_bytes": len(data) or 1, "include_encodings": likely, "compat_names": False}
    name = encoding or chardet.detect(data, **limits)["encoding"]  # type: ignore[arg-type]
    if name is None:
        raise WhytreeError(
            f"{where} is a binary file of a kind that whytree does not read. Unpack it if it is "
            "an archive, or save it as CSV, Excel or Parquet."
        )
    try:
        # In blocks, since one emoji makes Python hold a whole text at four bytes a letter.
        blocks = (data[start : start + (1 << 20)] for start in range(0, len(data), 1 << 20))
        texts = codecs.iterdecode(blocks, name)
        if codecs.lookup(name).name.startswith("utf-8"):
            deque(texts, maxlen=0)
        else:
            data = b"".join(map(str.encode, texts))
    except (LookupError, TypeError):
        raise WhytreeError(Option("encoding", name), " is not an encoding of text.") from None
    except UnicodeError as error:
        fix = advice("Name its encoding, as in {}.", Option("encoding", "cp1251"))
        raise WhytreeError(f"{where} is not {name} text ({error}). ", fix) from error
    fix = advice("If letters look wrong, name its code page with {}.", Option("encoding"))
    note: str = Message(f"{CODE_PAGE_NOTE}, so it was read as {name}. ", fix)
    is_guess = not encoding and not name.startswith(("utf", "ascii"))
    return data.removeprefix(codecs.BOM_UTF8), [note] * is_guess


def count_byte(data: bytes, sign: str, start: int = 0) -> int:
    """Several times quicker than `bytes.count`."""
    blocks = np.array_split(np.frombuffer(data, np.uint8)[start:], 1 + len(data) // (1 << 20))
    return sum(int(np.count_nonzero(block == ord(sign))) for block in blocks)


def require_ordinary_expansion(where: str, packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL, packed * MAX_EXPANSION):
        raise WhytreeError(
            f"{where} unpacks to over {MAX_EXPANSION} times its size, which ordinary tables do "
            "not. If you trust it, unpack it or save it as plain CSV first."
        )


def require_room(where: str, n_cells: int, each: int = MEMORY_PER_CELL) -> None:
    require_memory(f"{where}, with {n_cells:,} cells,", n_cells * each)


def require_memory(where: str, needed: int) -> None:
    if needed > SMALL and needed > (memory := machine_memory()):
        raise WhytreeError(
            f"{where} needs at least {needed / 1e9:,.1f} GB of memory, and there is "
            f"{memory / 1e9:,.1f} GB. ",
            advice("Plain CSV or Parquet can be fitted in parts: {}.", Option("cluster", "local")),
        )


def machine_memory() -> int:
    """The machine's memory in bytes, or the container's or the process's where that is less."""
    import psutil

    caps = [psutil.virtual_memory().total]
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):  # Versions 2 and 1 of cgroups.
        with suppress(OSError, ValueError):
            caps.append(int((_CGROUPS / limit).read_text()))
    if hasattr(psutil, "RLIMIT_AS"):
        caps.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(cap for cap in caps if cap > 0)
