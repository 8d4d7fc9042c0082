"""One column of text on its way to a type, and the markers that mean a value is missing."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import polars as pl

from whytree.data.reading.options import ColumnType, ReadOptions, type_option
from whytree.errors import WhytreeError
from whytree.text.messages import Option, advice, joined
from whytree.text.wording import quoted
from whytree.tree import Column
from whytree.tree.spelling import MARKERS

_AMONG_FIGURES = frozenset(
    case(marker)
    for marker in (*MARKERS, "-", "--", "–", "—", ".", "none", "n.a.", "-nan")
    for case in (str, str.lower, str.upper, str.title, str.capitalize)
)
PADDING = " \t\r\n\0\u00a0\u202f\u3000\u200b\ufeff"
FEW = 10
"""So few distinct values make a good category, so `36 months` and `08:30` stay as typed."""
_SAMPLE, _LONG = 100, 50_000
_MOST_ADVISED = 20


def figure_markers(given: Iterable[str] = ()) -> frozenset[str]:
    """What is missing among numbers or dates. Among words, `-` and `None` are words."""
    return _AMONG_FIGURES.union(marker.strip() for marker in given)


@dataclass(frozen=True)
class TypedColumn:
    values: pl.Series
    source_format: Column
    """The spellings, markers and notation met. Its kind and categories are not filled in."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TextColumn:
    """A column's text. The rules see each distinct text once, in the order of the file."""

    where: str
    raw: pl.Series
    rows: pl.Series
    asked: ColumnType
    options: ReadOptions
    shown: Callable[[], set[str]] = set
    """Gives the decimal marks and date orders that the rest of the file shows."""

    @property
    def name(self) -> str:
        return self.raw.name

    @property
    def is_free(self) -> bool:
        """Nobody has said what it is, so it may turn out to be text."""
        return self.asked.kind == "auto"

    @cached_property
    def markers(self) -> Collection[str]:
        return figure_markers([*self.options.missing, *self.asked.trained.missing_markers])

    @cached_property
    def sample(self) -> set[str]:
        """Some texts from all the way down, less the markers. They only show a quicker way."""
        texts = self.raw if len(self.raw) > _LONG else self.distinct
        some = texts if len(texts) < _SAMPLE else texts.gather_every(len(texts) // _SAMPLE)
        return {text.strip(PADDING) for text in some.to_list() if text}.difference(self.markers)

    def is_mostly(self, pattern: str, share: float = 0.8) -> bool:
        """False rules a type out: too few texts look like it for the others to be slips."""
        n_like = len(list(filter(re.compile(pattern).search, self.sample)))
        if n_like > share * len(self.sample):
            return True
        if not n_like and len(self.raw) <= _LONG and len(self.distinct) < _SAMPLE:
            return False
        if not (is_like := self.figures.str.contains(pattern)).any():
            return False
        like, unlike = self._texts.filter(is_like), self._texts.filter(~is_like)
        if unlike.n_unique() <= FEW:
            return True
        good, bad = self._n_cells(like), self._n_cells(unlike)
        return good > share * (good + bad)

    def _n_cells(self, texts: pl.Series) -> int:
        return len(texts) if self._texts is self.raw else int(self.raw.is_in(texts.implode()).sum())

    @cached_property
    def distinct(self) -> pl.Series:
        texts = self.raw.unique(maintain_order=True)
        return texts.drop_nulls() if texts.has_nulls() else texts

    @cached_property
    def _texts(self) -> pl.Series:
        """Finding the distinct ones does not pay where hardly any repeats, as with timestamps."""
        is_varied = len(self.raw) > _LONG and cast(int, self.raw.approx_n_unique()) > _LONG // 2
        return self.raw if is_varied else self.distinct

    @cached_property
    def figures(self) -> pl.Series:
        """The texts that would have to be numbers or dates, unpadded; null for a marker."""
        text = self._texts.str.strip_chars(PADDING)
        is_marker = text.is_in(list(self.markers))
        return text.set(is_marker.fill_null(False), None) if is_marker.any() else text

    def typed(self, values: pl.Series, **notation: object) -> TypedColumn:
        """The whole column, given a value for each of `figures`."""
        met = tuple(sorted(self._texts.filter(self.figures.is_null()).drop_nulls().unique()))
        if self._texts is not self.raw:
            values = self.spread(self._texts, values)
        written = Column(self.name, missing_markers=met, **notation)  # type: ignore[arg-type]
        return TypedColumn(values.alias(self.name), written)

    def spread(self, texts: pl.Series, values: pl.Series) -> pl.Series:
        """Each cell's value, given that of each distinct text."""
        if texts.is_empty():
            return values.extend_constant(None, len(self.raw)).alias(self.name)
        return self.raw.replace_strict(texts, values, default=None, return_dtype=values.dtype)

    def among(self, texts: pl.Series) -> pl.Series:
        """Which of `figures` were written as one of these."""
        return self._texts.is_in(texts.implode())

    def refusal(self, is_wrong: pl.Series, *problem: str | Option) -> WhytreeError:
        """An error that points to the first of `figures` that is wrong."""
        raw = self._texts.filter(is_wrong)[0]
        place = f"row {self.rows[self.raw.index_of(raw) or 0]}, column {quoted(self.name)}"
        return WhytreeError(f"{self.where}, {place}: {quoted(raw)} ", *problem, ".")

    def ambiguity(self, is_unsure: pl.Series, doubt: str, *types: str) -> WhytreeError:
        """The refusal of cells that could be read in several ways, with the type for each way."""
        choices = joined(" or ", (type_option(self.name, one) for one in types))
        return self.refusal(is_unsure, f"{doubt}. Use ", choices)

    def accepts(self, is_read: pl.Series, expected: str) -> bool:
        """Whether every figure was read. Slips are refused; a column of text just gives False."""
        is_read = is_read.fill_null(False)
        is_wrong = self.figures.is_not_null() & ~is_read
        if not is_wrong.any():
            return True
        if self.is_free and not self._are_slips(is_read, is_wrong):
            return False
        raise self.stray(is_wrong, expected)

    def _are_slips(self, is_read: pl.Series, is_wrong: pl.Series) -> bool:
        """Ticket codes and `2, 4, more` are text. Measurements with an `unknown` are not."""
        read, wrong = self._texts.filter(is_read), self._texts.filter(is_wrong)
        good, bad = self._n_cells(read), self._n_cells(wrong)
        read, wrong = read.unique(), wrong.unique()
        if len(read) > FEW or (len(read) > 2 and read.str.contains(r"\S[^\w\s]|[^\w\s]\S").any()):
            return len(wrong) <= max(1, min(3, len(read) // 3)) or bad * 9 <= good
        return bad * 19 <= good or (bad == 1 and good >= 3) or (len(wrong) == 1 and len(read) > 5)

    def stray(self, is_wrong: pl.Series, expected: str) -> WhytreeError:
        """The refusal of cells that are not like the rest. Each remedy covers them all."""
        wrong = self._texts.filter(is_wrong).unique(maintain_order=True)
        rows = self.rows.filter(self.raw.is_in(wrong.implode()).fill_null(False))
        fixes: list[str] = ["Correct it" + f" and {len(rows) - 1:,} more" * (len(rows) > 1)]
        if len(wrong) <= _MOST_ADVISED and len(rows) < self.raw.count():
            markers = [*self.options.missing, *wrong.str.strip_chars(PADDING)]
            fixes.append(advice("take it as missing with {}", Option("missing", markers)))
        if len(rows) <= _MOST_ADVISED and len(rows) < len(self.raw):
            skipped = sorted({*self.options.skip_rows, *rows})
            fixes.append(advice("leave it out with {}", Option("skip_rows", skipped)))
        if not (self.asked.by_user or self.asked.trained.name):
            fixes.append(advice("read the column as text with {}", type_option(self.name, "text")))
        return self.refusal(is_wrong, f"is not {expected}. ", joined(", or ", fixes))
