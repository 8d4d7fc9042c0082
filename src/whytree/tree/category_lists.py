"""Lists of a column's categories in words, and the whole of those that a view had to shorten."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable
from itertools import accumulate

from whytree.text.wording import first_few, printable
from whytree.tree.column import Column

FEW_CATEGORIES = 6
"""Those listed where a rule shares its line with figures."""
MOST_IN_FULL = 60
"""Nobody reads a longer list, even beneath a tree."""
_LETTERS_EACH, _LETTERS_KEPT = 12, 8
"""For each category allowed: the letters that make a list long, and those that it then keeps."""


class LongLists:
    """Numbers each shortened list, and gives them whole as footnotes."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, column: Column, texts: list[str]) -> str:
        """What follows the shortened list."""
        if len(texts) > MOST_IN_FULL:
            return ""
        whole = f"{printable(column.name[:60])}: {', '.join(texts)}"
        return f" [{self._numbers.setdefault(whole, len(self._numbers) + 1)}]"

    def footnotes_to(self, text: str) -> list[str]:
        """Only those that this part of a view refers to."""
        cited = set(re.findall(r" more (\[\d+\])", text))
        return [line for line in self.footnotes if line.partition(" ")[0] in cited]

    @property
    def footnotes(self) -> list[str]:
        return [f"[{number}] {whole}" for whole, number in self._numbers.items()]


def is_long(column: Column, codes: Collection[int], limit: int | None) -> bool:
    if limit is None:
        return False
    return len(codes) > limit or sum(len(column.text(at)) for at in codes) > _LETTERS_EACH * limit


def category_list(
    column: Column, codes: Iterable[int], limit: int | None, long_lists: LongLists | None
) -> str:
    return _shortened(column, [_text(column, code) for code in sorted(codes)], limit, long_lists)


def runs_of(codes: Iterable[int]) -> list[range]:
    """Ascending codes as stretches of neighbours."""
    runs: list[range] = []
    for code in codes:
        start = runs.pop().start if runs and runs[-1].stop == code else code
        runs.append(range(start, code + 1))
    return runs


def level_list(
    column: Column, runs: list[range], limit: int | None, long_lists: LongLists | None
) -> str:
    """`low to high`, for each run of an ordered column's levels."""
    ends = (sorted({run[0], run[-1]}) for run in runs)
    texts = [" to ".join(_text(column, code) for code in pair) for pair in ends]
    return _shortened(column, texts, limit, long_lists)


def _shortened(
    column: Column, texts: list[str], limit: int | None, long_lists: LongLists | None
) -> str:
    if limit is not None and long_lists is not None and len(texts) <= MOST_IN_FULL:
        # With the whole list beneath, long names may give up more of the line.
        letters = list(accumulate(map(len, texts[: limit + 1])))
        if letters[-1] > _LETTERS_EACH * (limit + 1):
            limit = max(1, bisect(letters, _LETTERS_KEPT * limit))
    if limit is None or len(texts) <= limit + 1:
        return ", ".join(texts)
    mark = "" if long_lists is None else long_lists.mark(column, texts)
    return first_few(texts, limit) + mark


def _text(column: Column, code: int) -> str:
    """In quotes where it could be read as two, as none, as a run or as a missing value."""
    text = printable(column.text(code))
    is_plain = text == text.strip() and text not in ("", "missing") and "," not in text
    is_like_a_run = column.kind == "ordered" and " to " in text
    return text if is_plain and not is_like_a_run else f'"{text}"'
