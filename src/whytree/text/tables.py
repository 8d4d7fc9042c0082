"""Rows of cells as aligned text, or as a notebook's table."""

import re
from collections.abc import Container, Sequence
from html import escape
from itertools import zip_longest

from rich.cells import cell_len

TextRows = Sequence[Sequence[str]]

WIDEST = 100
"""A longer cell pushes its own line out, so that padding stays in proportion to the text."""
NOT_MATHS = "tex2jax_ignore mathjax_ignore"
"""These classes keep a notebook from typesetting `$5 to $9` as mathematics."""
_UNUSUAL = re.compile("[^ -~≤≥≠─│├└]")
"""Any character but those of most trees, which take one terminal cell each."""


def aligned(rows: TextRows, left: Container[int] = (0,)) -> list[str]:
    """A line per row. The columns in `left` align left and the rest right, in terminal cells."""
    columns = []
    for at, cells in enumerate(zip_longest(*rows, fillvalue="")):
        sizes = [len(cell) if cell.isascii() else _width(cell) for cell in cells]
        width = max((size for size in set(sizes) if size <= WIDEST), default=0)
        pad = str.ljust if at in left else str.rjust
        pairs = zip(cells, sizes, strict=True)
        columns.append([pad(cell, width + len(cell) - size) for cell, size in pairs])
    return ["  ".join(line).rstrip(" ") for line in zip(*columns, strict=True)]


def _width(cell: str) -> int:
    return cell_len(cell) if _UNUSUAL.search(cell) else len(cell)


def html_table(rows: TextRows, left: Container[int] = (0,)) -> str:
    """The same rows for a notebook. The first is the header."""

    def line(row: Sequence[str], tag: str) -> str:
        cells = (
            f'<{tag} style="text-align:{"left" if at in left else "right"}">{escape(cell)}</{tag}>'
            for at, cell in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line(row, "td") for row in rows[1:])
    return f'<table class="{NOT_MATHS}">{line(rows[0], "th")}{body}</table>'


def html_text(text: str) -> str:
    """Aligned lines for a notebook, which would otherwise wrap them or close up their spaces."""
    style = "font-family:monospace;white-space:pre;overflow-x:auto"
    return f'<pre class="{NOT_MATHS}" style="{style}">{escape(text)}</pre>'
