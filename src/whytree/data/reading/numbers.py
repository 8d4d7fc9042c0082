"""Read numbers: either decimal mark, thousands, currency, units and accountants' negatives.

Polars parses plain numbers. Any other notation is first rewritten as plain numbers.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from whytree.data.headings import heading_says, identifier_heading, words_of
from whytree.data.reading.options import type_option
from whytree.data.reading.text_column import FEW, TextColumn, TypedColumn
from whytree.text.messages import Message, advice
from whytree.text.wording import quoted
from whytree.tree import Column
from whytree.tree.spelling import MARKERS

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN))"
_MEASURES = r"(?:[kmcµμ]?[gm]|[mc]l|lbs?|oz|ft|mi|ms|min|[KMGT]B|k?W|k?Wh|°[CF]?)"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])?(?:(?<before>{_CURRENCY}) ?)?(?<inner>[-(])?"
    r"(?<digits>[0-9.,](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"
    rf"(?: ?(?<after>%|{_CURRENCY})|(?<word> [\p{{L}}°][\p{{L}}/23]{{0,11}}|{_MEASURES}))?"
    r"(?<close>[-)])?$"
)
_LIKE_NUMBER = (
    r"^\W*(?:[A-Z]{3}\W*|[A-Z]{1,2}[^\w\s-]\W*)?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\D{0,13}[23]?$"
)
_OTHER = {".": ",", ",": "."}
_WHOLE = "0|-?[1-9][0-9]{0,17}"
_DECIMAL = {mark: rf"-?[0-9]+(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?" for mark in _OTHER}
_EITHER_MARK = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_VERSION = r"^[0-9]{1,4}\.(?:0|[1-9][0-9]?)$"
_ROUND_VERSION = re.compile(r"\.[1-9]0$")
_VERSION_WORDS = "version|ver|release|firmware|build|revision|section|chapter"
_CODE_HEADING = r"code|zip|phone|\b(plz|fips|postal|sku)\b|\b(id|no|nr|num|number|account|key)$"


@dataclass(frozen=True)
class PlainNumbers:
    """A guess, from some cells, at a column's notation. Parsing fails on any that gainsays it."""

    name: str
    decimal_mark: str
    """Empty for whole numbers."""
    marker: str
    like_versions: bool

    @classmethod
    def of(cls, name: str, cells: set[str]) -> "PlainNumbers | None":
        marker = max(cells & MARKERS, default="")
        cells = cells - {marker, ""}
        if cells and _all_match(_WHOLE, cells):
            return cls(name, "", marker, False)
        for mark, pattern in _DECIMAL.items():
            shows_mark = any(mark in cell and not _EITHER_MARK.fullmatch(cell) for cell in cells)
            if shows_mark and _all_match(pattern, cells):
                versions = _all_match(_VERSION.strip("^$"), cells)
                is_text = versions and heading_says(name, _VERSION_WORDS)
                return None if is_text else cls(name, mark, marker, versions)
        return None

    def needs_no_check(self, parsed_mark: str) -> bool:
        return self.decimal_mark == parsed_mark and not self.like_versions

    @property
    def source_format(self) -> Column:
        markers = (self.marker,) if self.marker else ()
        return Column(self.name, missing_markers=markers, decimal_mark=self.decimal_mark)

    def parse(self, text: pl.Expr, strict: bool = True) -> pl.Expr:
        """The numbers. A later cell that needs the rules, such as `007` or `1.10`, fails."""
        if not self.decimal_mark:
            is_odd = text.str.starts_with("0") & (text != "0") | text.str.starts_with("+0")
        elif self.decimal_mark == ",":
            is_odd = text.str.contains(".", literal=True)
            text = text.str.replace(",", ".", literal=True)
        else:
            is_odd = text.str.ends_with("0") & ~text.str.ends_with(".0")
            is_odd &= text.str.contains(".", literal=True)
        if not self.needs_no_check("."):
            text = pl.when(is_odd).then(pl.lit("odd")).otherwise(text)
        return text.cast(pl.Float64 if self.decimal_mark else pl.Int64, strict=strict)


def _all_match(pattern: str, cells: set[str]) -> bool:
    return bool(re.fullmatch(f"(?:(?:{pattern})\n)*+", "\n".join([*cells, ""])))


def read_numbers(column: TextColumn, delimiter: str) -> TypedColumn | None:
    """The column as numbers, or None if it is not one."""
    if typed := _plain(column):
        return typed
    if column.is_free and not column.is_mostly(_LIKE_NUMBER):
        return None
    parts = _parts(column.figures)
    unit = column.asked.trained.unit
    expected = f"a number in {quoted(unit)}" if is_measure(unit) else "a number"
    if not column.accepts((parts["."] | parts[","]) & _has_usual_word(column, parts), expected):
        return None
    if column.is_free and _are_codes(column, parts):
        return None
    mark = _decimal_mark(column, parts, delimiter)
    digits = parts["digits"].str.replace_all(f"[{_OTHER[mark or '.']}' ]", "").str.replace(",", ".")
    signed = parts["sign"] + digits
    values = signed.cast(pl.Int64, strict=False)
    if values.count() < signed.count() or not values.count():
        values = signed.cast(pl.Float64)
    unit = _unit(column, parts["unit"], values)
    if scale := column.asked.scale:
        values, unit = rescaled(values, parts["unit"] == "%", scale), "%" * (scale == "percent")
    grouped = bool(mark) and parts["digits"].str.contains(_OTHER[mark], literal=True).any()
    return column.typed(values, decimal_mark=mark, grouped=grouped, unit=unit)


def _plain(column: TextColumn) -> TypedColumn | None:
    plain, asked = PlainNumbers.of(column.name, column.sample), column.asked
    if not plain or asked.scale or asked.decimal_mark not in ("", plain.decimal_mark):
        return None
    values = pl.select(plain.parse(pl.lit(column.raw), strict=False).fill_nan(None)).to_series()
    is_whole = values.count() == column.raw.count()
    rest = [] if is_whole else column.raw.filter(values.is_null()).drop_nulls().unique().to_list()
    if not set(rest) <= set(column.markers):
        return None
    written = replace(plain.source_format, missing_markers=tuple(sorted(rest)))
    return TypedColumn(values.alias(column.name), written)


def _written_with(mark: str) -> str:
    """The pattern of digits whose decimal mark is `mark`. India groups lakhs in twos."""
    groups = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]}' ][0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" * (mark == ".")
    digits = rf"(?:[0-9]+|{groups}{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return rf"^(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


def _parts(text: pl.Series) -> pl.DataFrame:
    """Each text's digits, sign and unit, and whether it is a number under each decimal mark."""
    plain = text.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    opens = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    minuses = pl.sum_horizontal(pl.col("sign", "inner", "close").eq_missing("-")) + opens
    is_sound = (opens == pl.col("close").eq_missing(")")) & (minuses <= 1)
    digits, groups = pl.col("digits"), plain.str.extract_groups(_PARTS).struct.unnest()
    return groups.select(
        digits,
        *((digits.str.contains(_written_with(mark)) & is_sound).alias(mark) for mark in _OTHER),
        sign=pl.when(minuses > 0).then(pl.lit("-")).otherwise(pl.lit("")),
        unit=pl.concat_str("before", "after", "word", ignore_nulls=True).str.strip_chars(),
        is_word=pl.col("word").is_not_null(),
    )


def _has_usual_word(column: TextColumn, parts: pl.DataFrame) -> pl.Series:
    """Which texts end in no word, or in the one word, such as `kg`, that is the column's unit."""
    usual = parts["unit"].filter(parts["is_word"]).mode().sort().first()
    if not (column.is_free or column.asked.by_user):
        usual = column.asked.trained.unit
    elif column.is_free:
        is_usual = (parts["unit"] == (usual or "")).sum() * 2 >= column.figures.count()
        usual = usual if is_usual and column.figures.drop_nulls().n_unique() > FEW else ""
    return ~parts["is_word"] | (parts["unit"] == (usual or ""))


def _are_codes(column: TextColumn, parts: pl.DataFrame) -> bool:
    """Leading zeros, more digits than a number holds, and versions such as 1.10."""
    text = column.figures
    if text.str.contains(_VERSION).all() and text.count():
        if heading_says(column.name, _VERSION_WORDS):
            return True
        if pair := telling_versions(set(text.drop_nulls().unique())):
            doubt = f"and {quoted(pair[1])} could be versions or decimals"
            raise column.ambiguity(text == pair[0], doubt, "text", "number")
    too_long = text.str.contains("^[0-9]{19,}$") & text.cast(pl.Int64, strict=False).is_null()
    is_code = text.str.contains(r"^\+?0[0-9]") | too_long
    return is_code.any() and text.str.contains(r"^\+?[0-9 ]+$").all()


def may_be_versions(values: pl.Series) -> bool:
    """Whether these decimals could all have been written as versions are."""
    hundredths = (values * 100).round(6)
    is_plain = (hundredths == hundredths.round()) & ~(hundredths % 100).is_between(1, 9)
    return bool((is_plain & values.is_between(0, 10_000)).all())


def telling_versions(texts: set[str]) -> tuple[str, str] | None:
    """Two that put in doubt a column which is all like versions.

    No program writes the decimal 1.10 beside 1.1 or 1.9, nor 2.20 beside both 2.2 and 2.19.
    """
    is_like = all(re.match(_VERSION, text) for text in texts)
    for text in sorted(filter(_ROUND_VERSION.search, texts)) if is_like else ():
        major, minor = text.split(".")
        signs = [text[:-1], f"{major}.{int(minor) - 1}"]
        found = [one for one in signs if one in texts]
        if len(found) > (minor != "10"):
            return text, found[0]
    return None


def text_notes(column: TextColumn) -> list[str]:
    """Why a column that looks like numbers was read as text."""
    if not column.is_mostly(_LIKE_NUMBER, share=0):
        return []
    text, read = column.figures.drop_nulls(), f"Read {quoted(column.name)} as text: it has "
    is_number = text.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    if len(text) > is_number.sum() >= len(text) / 2:
        return [f"{read}{quoted(text.filter(~is_number)[0])} among its numbers."]
    padded = text.filter(text.str.contains(r"^\+?0[0-9]"))
    is_code = re.search(_CODE_HEADING, words_of(column.name)) or identifier_heading(column.name)
    if not is_number.all() or padded.is_empty() or is_code:
        return []
    fix = advice("If they are amounts, use {}.", type_option(column.name, "number"))
    return [Message(f"{read}leading zeros, as codes do ({quoted(padded[0])}). ", fix)]


def _decimal_mark(column: TextColumn, parts: pl.DataFrame, delimiter: str) -> str:
    """The column's decimal mark, or nothing if no cell depends on it."""
    proven = [mark for mark in _OTHER if (parts[mark] & ~parts[_OTHER[mark]]).any()]
    usual = max(proven, key=lambda mark: (parts[mark].sum(), mark), default="")
    mark, unsure = column.asked.decimal_mark or usual, parts["digits"].str.contains("[.,]")
    if mark and not parts[mark].all():
        word = "point" if mark == "." else "comma"
        raise column.stray(~parts[mark], f"a number with a decimal {word}")
    if mark or not unsure.any():
        return mark
    signs = {sign for sign in _OTHER if parts["digits"].str.contains(sign, literal=True).any()}
    if mark := _settled_mark(signs, delimiter, column.shown() & {*_OTHER}, column.asked.trained):
        return mark
    doubt = "could hold thousands or decimals, and nothing in the file tells which"
    raise column.ambiguity(unsure, doubt, "decimal-point", "decimal-comma")


def _settled_mark(signs: set[str], delimiter: str, shown: set[str], trained: Column) -> str:
    """The decimal mark of a column of `1,234` or `1.234`: from the file, or else from training."""
    if signs == {"."} and delimiter != ";":
        # Outside semicolon files a point is a decimal point, unless something speaks against it.
        if "." in shown or not (shown or trained.point_groups):
            return "."
        if delimiter in (",", ""):
            return "," if shown and trained.decimal_mark == "," else ""
    if len(shown) == 1:
        return next(iter(shown))
    is_familiar = signs == {trained.decimal_mark} or trained.grouped or trained.decimal_mark == ","
    return trained.decimal_mark if is_familiar else ""


def is_measure(unit: str) -> bool:
    """Whether a unit has others that differ only in scale, as `kg` does and `$` does not."""
    return unit not in ("", "%") and not pl.Series([unit]).str.contains(f"^{_CURRENCY}$").item()


def is_same_scale(size: Any, least: Any, most: Any) -> Any:
    """A bare number ten times beyond those that have a unit is in some other unit."""
    return (size >= least / 10) & (size <= most * 10)


def _unit(column: TextColumn, units: pl.Series, values: pl.Series) -> str:
    """The one currency or unit in the column. Two cannot be compared."""
    unit = column.asked.trained.unit or str(units.filter(units != "").first() or "")
    differs, is_bare = (units != unit) & (units != ""), (units == "") & (values != 0)
    if (units == "%").any():  # Beside 5%, a bare 0.5 could be a half or half a percent.
        differs |= is_bare
    elif is_measure(unit) and len(known := values.filter(units == unit).abs()):
        differs |= is_bare & ~is_same_scale(values.abs(), known.min(), known.max())
    if differs.any() and not column.asked.by_user:
        doubt = f"is not in {quoted(unit)} like the column's other values"
        if "%" in (unit, *units.filter(differs).head(1)):
            doubt += ". If 5% is written 0.05 it is a fraction, and if 5 a number"
            raise column.ambiguity(differs, doubt, "fraction", "number")
        fix = advice("Convert it, or ignore the units with {}", type_option(column.name, "number"))
        raise column.refusal(differs, f"{doubt}. ", fix)
    return unit if (units == unit).any() else ""


def rescaled(values: pl.Series, has_sign: pl.Series | bool, scale: str) -> pl.Series:
    """On one scale: as a `fraction` 5% is 0.05, and in `percent` a bare 0.05 is 5."""
    value, signed = pl.lit(values).cast(pl.Float64), pl.lit(has_sign)
    # Rounded, since 0.07 * 100 is not 7.
    moved = (value / 100 if scale == "fraction" else value * 100).round_sig_figs(15)
    chosen = pl.when(signed if scale == "fraction" else ~signed).then(moved).otherwise(value)
    return pl.select(chosen.alias(values.name)).to_series()
