"""Measure and wrap the text of a tree picture, with no canvas to draw it on."""

import re
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

FONT = "DejaVu Sans"
"""Matplotlib ships it. Few fonts are wider, so text still fits where a browser takes another."""
SIZE = 10.0
LINE = 13.0
BASELINE = 10.0
"""From the top of a line."""
_LONGEST_WORD = 240.0
"""Room for any number or real word, so that none is broken across lines."""
_UNKNOWN_GLYPH = 1.2 * SIZE
_WORD_BREAK = re.compile(r"(?<![≤≥>=≠]) (?!more\b|\[\d+\])")
_JOINT = re.compile(r"(?<=[^\W_]{2}[_./-])(?=[^\W\d_]{2})|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")


@cache
def _font(bold: bool) -> "FT2Font":
    # Imported here, so that the DOT export can share the palette without loading Matplotlib.
    import matplotlib
    from matplotlib.ft2font import FT2Font

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)))


@cache
def _advance(char: str, bold: bool) -> float:
    from matplotlib.ft2font import LoadFlags

    font = _font(bold)
    if not font.get_char_index(ord(char)):
        return _UNKNOWN_GLYPH
    return font.load_char(ord(char), LoadFlags.NO_SCALE).horiAdvance * SIZE / font.units_per_EM


@lru_cache(maxsize=4096)
def text_width(text: str, bold: bool = False) -> float:
    return sum(_advance(char, bold) for char in text)


@lru_cache(maxsize=4096)
def _fitting(text: str, room: float, bold: bool) -> int:
    """How many of the first characters fit."""
    for count, char in enumerate(text):
        room -= _advance(char, bold)
        if room < 0:
            return count
    return len(text)


def shortened(text: str, room: float, bold: bool = False) -> str:
    """The text, less its middle if it is too wide: long names tend to differ at their ends."""
    if _fitting(text, room, bold) == len(text):
        return text
    head, tail = _fitting(text, room * 0.55, bold), _fitting(text[::-1], room * 0.35, bold)
    return f"{text[:head]}…{text[len(text) - tail :]}"


def wrapped(text: str, room: float, bold: bool = False) -> list[str]:
    """Lines no wider than `room`, but for single words. A list breaks between its items."""
    if text_width(text, bold) <= room:
        return [text]
    lines: list[str] = []
    items = re.split(r"(?<=,) ", text)
    parts = ([one] if text_width(one, bold) <= room else _WORD_BREAK.split(one) for one in items)
    for word in chain.from_iterable(parts):
        if lines and text_width(joined := f"{lines[-1]} {word}", bold) <= room:
            lines[-1] = joined
            continue
        lines += _pieces(word, room, bold)
    return lines


def _pieces(word: str, room: float, bold: bool) -> list[str]:
    """A name such as `total_day_calls` breaks at its joints, and elsewhere only if it must."""
    pieces = [""]
    for part in _JOINT.split(word):
        if pieces[-1] and text_width(pieces[-1] + part, bold) > room:
            pieces.append("")
        pieces[-1] += part
        while (count := _fitting(pieces[-1], max(room, _LONGEST_WORD), bold)) < len(pieces[-1]):
            pieces[-1:] = pieces[-1][:count], pieces[-1][count:]
    return pieces
