"""Read categories: drop padding, take markers as missing, and merge spellings of one word."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any
from unicodedata import is_normalized

import polars as pl

from whytree.data.reading.text_column import PADDING, TextColumn, TypedColumn
from whytree.text.messages import Message, Option
from whytree.text.wording import listed, quoted
from whytree.tree import Column
from whytree.tree.spelling import MARKERS, UNSEEN_CODE

SPELLING_NOTE = "In "
"""How a note about one column's spellings begins."""
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí", "да"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_CAPITAL_WORDS = ["YES", "TRUE", "FALSE", "OFF", "LOW", "HIGH", "MALE", "BAD", "GOOD"]


def read_categories(column: TextColumn) -> TypedColumn:
    """Each text as the commonest spelling of its word, or as the level that it spells."""
    raw, levels, notes = column.distinct, column.asked.levels, list[str]()
    few = raw.to_list() if len(raw) < 2000 and not levels else []
    is_tidy = few and _are_tidy(few)
    text = raw if is_tidy else raw.str.strip_chars(PADDING).str.normalize("NFC")
    markers = (MARKERS - set(levels)) | {marker.strip() for marker in column.options.missing}
    has_na = "NA" in (few if is_tidy else text)
    if has_na and not levels and "NA" not in column.options.missing and _is_na_a_code(text):
        markers -= {"NA"}
        kept = f"Kept NA in {quoted(column.name)} as a code; "
        notes.append(Message(kept, Option("missing", "NA"), " drops it."))
    if is_tidy:
        met = tuple(sorted(markers.intersection(few)))
        values = column.raw.replace(met, None) if met else column.raw
        return TypedColumn(values, Column(column.name, missing_markers=met), notes)
    key, is_missing = _key(text), text.is_in(list(markers))
    words = pl.DataFrame({"raw": raw, "text": text, "key": key}).filter(~is_missing)
    merges, apart = _merges(column, words) if levels or key.n_unique() < len(key) else ({}, [])
    meant = words["text"].replace(merges) if merges else words["text"]
    if levels and len(strange := words["raw"].filter(~meant.is_in(list(levels)))):
        raise column.stray(column.among(strange), f"one of {listed(map(quoted, levels))}")
    notes += _spelling_notes(column.name, merges)
    if apart:
        kept = f"kept {listed(apart, 3)} apart, as codes."
        notes.append(f"{SPELLING_NOTE}{quoted(column.name)}, {kept}")
    changed = words["raw"] != meant
    spellings = dict(sorted(zip(words["raw"].filter(changed), meant.filter(changed), strict=True)))
    met = tuple(sorted(raw.filter(is_missing)))
    values = column.spread(words["raw"], meant) if spellings or met else column.raw
    written = Column(column.name, spellings=spellings, missing_markers=met)
    return TypedColumn(values.cast(pl.Enum(levels)) if levels else values, written, notes)


def read_for_model(values: pl.Series, trained: Column, missing: Collection[str]) -> TypedColumn:
    """Each value as the category that the model takes it for. One that it does not know stays."""
    given, distinct = {marker.strip() for marker in missing}, values.unique().drop_nulls().sort()
    meant: dict[Any, Any] = {}
    for value, text in zip(distinct, as_text(distinct), strict=True):
        code, bare = trained.code_of(value), text.strip(PADDING)
        if math.isnan(code) or bare in given:
            meant[value] = None
        else:
            meant[value] = text if code == UNSEEN_CODE else trained.categories[int(code)]
    met = tuple(str(value) for value in meant if meant[value] is None)
    merges = {raw: word for raw, word in meant.items() if word and str(raw).strip(PADDING) != word}
    if values.dtype != pl.String or any(raw != word for raw, word in meant.items()):
        words = pl.Series(list(meant.values()), dtype=pl.String)
        values = values.replace_strict(distinct, words, default=None, return_dtype=pl.String)
    notes = _spelling_notes(values.name, merges)
    return TypedColumn(values, Column(values.name, missing_markers=met), notes)


def read_booleans(column: TextColumn) -> TypedColumn:
    """For a model that was given real booleans. Nothing else reads text as true or false."""
    truth = {"true": True, "false": False, "1": True, "0": False, "1.0": True, "0.0": False}
    text = column.figures.str.to_lowercase()
    values = text.replace_strict(truth, default=None, return_dtype=pl.Boolean)
    column.accepts(values.is_not_null(), "true or false")
    return column.typed(values)


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars")
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _are_tidy(words: list[str]) -> bool:
    """Whether no rule could respell them, which is quicker to see than the rules are to run."""
    whole = "|".join(["", *words, ""])
    if not (whole.isprintable() and is_normalized("NFKC", whole)) or re.search(r" [ |]|\| ", whole):
        return False
    return len({word.casefold().rstrip(".") for word in words}) == len(words)


def _is_na_a_code(text: pl.Series) -> bool:
    """Whether NA is at home here, as North America, Namibia or sodium."""
    if (others := text.filter(~text.is_in(list(MARKERS)))).is_empty():
        return False
    if not others.str.contains("^[A-Z]{2,5}$").all() or others.is_in(_CAPITAL_WORDS).any():
        return False
    return bool((others.str.len_bytes() <= 3).any() or others.is_in(["EMEA", "APAC"]).any())


def _key(text: pl.Series) -> pl.Series:
    """What two spellings of one word have in common."""
    key = text.str.normalize("NFKC").str.to_lowercase()
    for pattern, plain in ((r"\s{2,}|[^\S ]", " "), (r"(\p{L}{3})\.$", "$1")):
        if key.str.contains(pattern).any():  # Far quicker than replacing nothing.
            key = key.str.replace_all(pattern, plain)
    return key


def _is_one_word(key: str, spellings: Sequence[str], initials: bool) -> bool:
    """Whether case is only style here. In `Aa`, `AaBb`, `mW` or `x7Qp` it is meaning."""
    if initials or key in _SHORT_WORDS or len(set(map(str.lower, spellings))) == len(spellings):
        return True
    is_genotype = re.fullmatch(r"(?:(.)\1+)+", key)
    is_identifier = re.search(r"\d", key) and not re.search(r"[\W_]", key)
    mixed = sum(bool(re.search("[a-z][A-Z]", word)) for word in spellings)
    return bool(re.search(r"[^\W\d_]{3}", key)) and not (is_genotype or is_identifier or mixed > 1)


def _merges(column: TextColumn, words: pl.DataFrame) -> tuple[dict[str, str], list[str]]:
    """The spelling that each rarer one becomes, and the look-alikes that stay apart."""
    counted = words.join(column.raw.alias("raw").value_counts(), on="raw").cast({"count": int})
    levels = pl.Series("text", column.asked.levels, pl.String).to_frame()
    levels = levels.with_columns(key=_key(levels["text"]), count=pl.lit(1 << 40, pl.Int64))
    every = pl.concat([counted.drop("raw"), levels]).group_by("key", "text").sum()
    # A tie must not depend on the order of the rows. It goes to Sunny, then sunny.
    ranked = every.filter(pl.col("key").is_duplicated()).sort(
        "key", -pl.col("count"), ~pl.col("text").str.contains(r"\p{Ll}"), "text"
    )
    groups, merges, apart = defaultdict[str, list[str]](list), dict[str, str](), []
    for key, text, _ in ranked.iter_rows():
        groups[key].append(text)
    initials = every["key"].n_unique() == 2 and set(every["key"]) in _INITIALS
    for key, spellings in groups.items():
        if _is_one_word(key, spellings, initials):
            rarer = [word for word in spellings[1:] if word not in column.asked.levels]
            merges |= dict.fromkeys(rarer, spellings[0])
        else:
            apart.append("/".join(map(quoted, spellings)))
    return merges, apart


def _spelling_notes(name: str, merges: dict[str, str]) -> list[str]:
    pairs = [f"{quoted(written)} as {quoted(meant)}" for written, meant in merges.items()]
    return [f"{SPELLING_NOTE}{quoted(name)}, read {listed(pairs, 3)}."] if pairs else []
