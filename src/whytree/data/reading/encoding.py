"""Turn a file's bytes into UTF-8."""

import codecs

from whytree.data.reading.options import option
from whytree.data.reading.source import Source
from whytree.errors import WhytreeError

CP1252_NOTE = (
    "The file is not UTF-8, so it was read as Windows-1252 (cp1252). If letters look wrong, name "
    f"its code page, as in {option('encoding', 'cp1251')}."
)
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def as_utf8(source: Source, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text as UTF-8 without a byte-order mark, and a note where the encoding was a guess."""
    data, notes = source.data, list[str]()
    if not encoding and data.isascii() and b"\0" not in data:
        return data, notes  # The same in every candidate, and asking would double the time taken.
    import chardet

    name = (
        encoding
        or chardet.detect(
            data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
    )
    if name is None:
        raise WhytreeError(
            f"{source.name} is a binary file, not CSV, Excel, Parquet or JSON Lines. If it is "
            f"text, name its encoding, as in {option('encoding', 'utf-16')}."
        )
    if name == "cp1252" and not encoding:
        notes.append(CP1252_NOTE)
    try:
        if encoding or name != "ascii":
            data = _transcoded(data, name)
    except LookupError:
        raise WhytreeError(
            f"{option('encoding', name)} is not an encoding that Python knows."
        ) from None
    except UnicodeError as error:
        raise WhytreeError(
            f"{source.name} is not {name} text ({error}). Name its encoding, as in "
            f"{option('encoding', 'cp1251')}."
        ) from error
    return data.removeprefix(codecs.BOM_UTF8), notes


def _transcoded(data: bytes, encoding: str) -> bytes:
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        return data.decode(encoding).encode()
    # Checked in blocks, since one emoji makes Python hold a whole text at four bytes a letter.
    blocks = (data[start : start + (1 << 20)] for start in range(0, len(data), 1 << 20))
    for _ in codecs.iterdecode(blocks, "utf-8"):
        pass
    return data
